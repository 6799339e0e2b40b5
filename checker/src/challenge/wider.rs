//! The system of each challenge.

use std::sync::{Arc, OnceLock};

use common::Severity;
use if_ir::{
    Environment, FindingKind, Model, Observe, Options, Properties, Property, PropertyKind, System, TooLarge,
};

use super::{Assumption, Challenge, Challenged, Outcome, Refusal};
use crate::search::title;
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
    /// A large search may want this one early, and again later.
    interleaved: OnceLock<Result<System, TooLarge>>,
}

/// A system with more runs than the one that the user has asked about.
pub(super) struct Wider {
    pub challenge: Challenge,
    /// Its properties are [`Challenges::invariants`].
    pub system: System,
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
    pub(super) fn invariants(&self) -> impl Iterator<Item = usize> {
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
        self.closed_interleaved()?.as_ref().ok()
    }

    fn closed_interleaved(&self) -> Option<&Result<System, TooLarge>> {
        let close = || {
            let mut options = Options { interleave: true, ..self.options.clone() };
            options.deny.retain(|kind| ![FindingKind::DeadCode, FindingKind::Vacuous].contains(kind));
            self.close(options)
        };
        self.has_interleave().then(|| self.interleaved.get_or_init(close))
    }

    fn close(&self, options: Options) -> Result<System, TooLarge> {
        let list = self.properties.list.iter().filter_map(|it| self.as_invariant(it)).collect();
        let properties = Properties { list, ..self.properties.clone() };
        System::close(self.model.clone(), Options { observe: Observe::Findings, ..options }, properties)
    }

    /// The system of `challenge`, refined as far as the `main` one.
    pub(super) fn widen(&self, challenge: Challenge, main: &System) -> Result<Wider, Refusal> {
        let (stated, mut options) = (self.stated, self.options.clone());
        // A late or impolite signal may well be discarded, or find a queue full.
        options.deny.retain(|kind| kind.default_severity() == Severity::Error);
        options.allow.insert(FindingKind::Discard);
        let closed = match challenge {
            Challenge::Interleave => match self.closed_interleaved() {
                None => return Err(Refusal::Unneeded(Outcome::Stated)),
                Some(Ok(system)) if !system.pauses.can_add_runs(&system.model) => {
                    return Err(Refusal::Unneeded(Outcome::Needless));
                }
                Some(closed) => closed.clone(),
            },
            Challenge::Late if stated.late => return Err(Refusal::Unneeded(Outcome::Stated)),
            Challenge::Late if !main.can_be_late() => return Err(Refusal::Unneeded(Outcome::Needless)),
            Challenge::Late => self.close(Options { late: 1, ..options }),
            Challenge::Environment
                if stated.burst && stated.impolite || options.environment != Environment::Bursts =>
            {
                return Err(Refusal::Unneeded(Outcome::Stated));
            }
            Challenge::Environment if main.offers.iter().all(Option::is_none) => {
                return Err(Refusal::Unneeded(Outcome::Needless));
            }
            Challenge::Environment => {
                options.burst += u32::from(!stated.burst);
                options.impolite += u32::from(!stated.impolite);
                self.close(options)
            }
        };
        let mut system = closed.map_err(Refusal::TooLarge)?;
        system.refine_as(&main.refinements);
        Ok(Wider { challenge, system })
    }
}

impl Wider {
    /// The options in which it differs, as the user would write them.
    pub fn options(&self, challenges: &Challenges) -> String {
        let (own, main) = (&self.system.options, &challenges.options);
        let differences = [
            (own.interleave != main.interleave, "--interleave".to_owned()),
            (own.late != main.late, format!("--late {}", own.late)),
            (own.burst != main.burst, format!("--env-burst {}", own.burst)),
            (own.impolite != main.impolite, format!("--env-impolite {}", own.impolite)),
        ];
        let words: Vec<String> =
            differences.into_iter().filter(|(differs, _)| *differs).map(|it| it.1).collect();
        words.join(" ")
    }

    /// Its `findings` as those of the properties that the user wrote, each with the assumption that it breaks.
    pub fn tell(mut self, challenges: &Challenges, mut findings: Vec<Finding>) -> Vec<Finding> {
        for (own, at) in challenges.invariants().enumerate() {
            let property = &challenges.properties.list[at];
            self.system.properties.list[own].kind = property.kind;
            let violations = findings
                .iter_mut()
                .filter(|it| (it.kind, it.place) == (FindingKind::Invariant, Some(property.place)));
            for finding in violations.filter(|_| property.kind == PropertyKind::Ltl) {
                (finding.kind, finding.severity) = (FindingKind::Ltl, Severity::Error);
                finding.message = format!("{} is false of every run that begins like this", title(property));
            }
        }
        let system = Arc::new(self.system);
        common::on_deep_stack(|| {
            let interpreter = Interpreter::new(&system, None);
            for finding in &mut findings {
                let assumption =
                    (finding.severity != Severity::Warning || finding.trace.is_cut()).then(|| {
                        Assumption::broken_by(
                            self.challenge,
                            &interpreter,
                            &finding.trace,
                            &challenges.options,
                        )
                    });
                let (challenge, system) = (self.challenge, system.clone());
                finding.challenged = Some(Challenged { challenge, assumption: assumption.flatten(), system });
            }
        });
        findings
    }
}
