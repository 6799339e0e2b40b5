//! The system of each challenge.

use std::sync::{Arc, OnceLock};

use common::Severity;
use if_ir::{
    Environment, FindingKind, Model, Observe, Options, Properties, Property, PropertyKind, System, TooLarge,
};

use super::{Assumption, Challenge, ChallengeResult, Challenged, Outcome};
use crate::verdict::title;
use crate::{Finding, Interpreter};

/// The options that the user has set. Each is then their assumption, and is not challenged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stated {
    /// Whether transitions are atomic.
    pub interleave: bool,
    /// How many signals may be late.
    pub late: bool,
    /// How long a burst may be.
    pub burst: bool,
    /// How many signals of a burst may be impolite.
    pub impolite: bool,
}

/// What the challenges of one system are made from.
pub struct Challenges {
    model: Model,
    options: Options,
    properties: Properties,
    stated: Stated,
    /// It is closed once, though a large search needs it early and again later.
    interleaved: OnceLock<Result<System, TooLarge>>,
}

/// A system with more runs than the one that the user has asked about.
pub(crate) struct Widened {
    pub challenge: Challenge,
    /// Its properties are [`Challenges::invariants`].
    pub system: System,
    /// The options in which it differs, as the user would write them.
    options: String,
}

impl Challenges {
    /// Those of the system that is closed from these parts.
    pub fn new(model: Model, options: Options, properties: Properties, stated: Stated) -> Self {
        Self { model, options, properties, stated, interleaved: OnceLock::new() }
    }

    /// Whether the user has left it to sdlv to let others move within a transition.
    pub fn has_interleave(&self) -> bool {
        !self.stated.interleave && !self.options.interleave
    }

    /// The position of each property that asks for a condition in every state.
    pub(crate) fn invariants(&self) -> impl Iterator<Item = usize> {
        (0..self.properties.list.len()).filter(|at| self.as_invariant(&self.properties.list[*at]).is_some())
    }

    fn as_invariant(&self, property: &Property) -> Option<Property> {
        match property.kind {
            PropertyKind::Invariant => Some(property.clone()),
            PropertyKind::Ltl if self.options.severity(FindingKind::Ltl) == Severity::Error => {
                let formula = property.formula.implied_invariant()?;
                Some(Property { kind: PropertyKind::Invariant, formula, ..property.clone() })
            }
            _ => None,
        }
    }

    /// The system in which others move within a transition, unless that challenge is not made.
    pub(crate) fn interleaved(&self) -> Option<&System> {
        if self.has_interleave() { self.close_interleaved().as_ref().ok() } else { None }
    }

    fn close_interleaved(&self) -> &Result<System, TooLarge> {
        self.interleaved.get_or_init(|| {
            let mut options = Options { interleave: true, ..self.options.clone() };
            options.deny.retain(|kind| ![FindingKind::DeadCode, FindingKind::Vacuous].contains(kind));
            self.close(options)
        })
    }

    fn close(&self, options: Options) -> Result<System, TooLarge> {
        let list = self.properties.list.iter().filter_map(|it| self.as_invariant(it)).collect();
        let properties = Properties { list, ..self.properties.clone() };
        System::close(self.model.clone(), Options { observe: Observe::Findings, ..options }, properties)
    }

    /// Why `challenge` need not be made for the `main` system, if it need not.
    pub(crate) fn exemption(&self, challenge: Challenge, main: &System) -> Option<Outcome> {
        let Stated { late, burst, impolite, .. } = self.stated;
        let (is_stated, adds_no_run) = match challenge {
            Challenge::Interleave => (
                !self.has_interleave(),
                self.interleaved().is_some_and(|it| !it.pauses.can_add_runs(&it.model)),
            ),
            Challenge::Late => (late, !main.can_be_late()),
            Challenge::Environment => (
                burst && impolite || self.options.environment != Environment::Bursts,
                main.offers.iter().all(Option::is_none),
            ),
        };
        if is_stated { Some(Outcome::Stated) } else { adds_no_run.then_some(Outcome::Needless) }
    }

    /// The system of `challenge`, refined as far as the `main` one.
    pub(crate) fn widen(&self, challenge: Challenge, main: &System) -> Result<Widened, TooLarge> {
        let mut options = self.options.clone();
        // A late or impolite signal may well be discarded, or find a queue full.
        options.deny.retain(|kind| kind.default_severity() == Severity::Error);
        options.allow.insert(FindingKind::Discard);
        let mut system = match challenge {
            Challenge::Interleave => self.close_interleaved().clone(),
            Challenge::Late => self.close(Options { late: 1, ..options }),
            Challenge::Environment => {
                options.burst += u32::from(!self.stated.burst);
                options.impolite += u32::from(!self.stated.impolite);
                self.close(options)
            }
        }?;
        system.refine_as(&main.refinements);
        let (own, main) = (&system.options, &self.options);
        let flags = [
            (own.interleave != main.interleave).then(|| "--interleave".to_owned()),
            (own.late != main.late).then(|| format!("--late {}", own.late)),
            (own.burst != main.burst).then(|| format!("--env-burst {}", own.burst)),
            (own.impolite != main.impolite).then(|| format!("--env-impolite {}", own.impolite)),
        ];
        let options = Vec::from_iter(flags.into_iter().flatten()).join(" ");
        Ok(Widened { challenge, system, options })
    }
}

impl Widened {
    /// The line of the report for a search of it.
    pub fn result(&self, outcome: Outcome, states: u64) -> ChallengeResult {
        ChallengeResult { name: self.challenge, options: Some(self.options.clone()), outcome, states }
    }

    /// Makes its `findings` those of the properties that the user wrote, and names the assumption that each breaks.
    pub fn attribute(self, challenges: &Challenges, findings: &mut [Finding]) {
        let Self { challenge, mut system, .. } = self;
        for (own, at) in challenges.invariants().enumerate() {
            let property = &challenges.properties.list[at];
            system.properties.list[own].kind = property.kind;
            for finding in findings.iter_mut() {
                let is_violation =
                    finding.kind == FindingKind::Invariant && finding.place == Some(property.place);
                if is_violation && property.kind == PropertyKind::Ltl {
                    (finding.kind, finding.severity) = (FindingKind::Ltl, Severity::Error);
                    finding.message =
                        format!("{} is false of every run that begins like this", title(property));
                }
            }
        }
        let system = Arc::new(system);
        let interpreter = Interpreter::new(&system, None);
        for finding in findings {
            let broken =
                || Assumption::broken_by(challenge, &interpreter, &finding.trace, &challenges.options);
            let is_shown = finding.severity != Severity::Warning || finding.trace.is_cut();
            let assumption = if is_shown { common::on_deep_stack(broken) } else { None };
            finding.challenged = Some(Challenged { challenge, assumption, system: system.clone() });
        }
    }
}
