//! The comparisons that are made on each system.

mod challenges;
mod cluster;
mod reductions;
mod relevance;
mod replay;
mod searches;
mod spelling;
mod spin;
mod walk;

use std::collections::BTreeSet;
use std::fmt::{self, Debug, Display};
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};

use checker::{Reductions, Report, Search};
use common::Verdict;
use if_ir::{FindingKind, Observe, System};

use crate::Sketch;
use crate::case::Case;

pub use self::walk::Coverage;

/// How systems are tried.
#[derive(Clone, Debug)]
pub struct Trial {
    /// A system with more states than this is not compared.
    pub max_states: u64,
    /// The comparisons to make.
    pub oracles: Vec<Oracle>,
}

/// What the fast search on one thread, without reductions, is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Oracle {
    /// The plain search, and the fast one on three threads.
    Searches,
    /// The reductions, in each order of search.
    Reductions,
    /// A search on three nodes, and one that is resumed from checkpoints.
    Cluster,
    /// The challenges, and a search with the options of each.
    Challenges,
    /// A search that forgets no value.
    Relevance,
    /// The same system without types, macros and packages.
    Spelling,
    /// Spin, on the Promela output.
    Spin,
}

impl Oracle {
    /// Those that need no other program.
    pub const OWN: [Self; 6] =
        [Self::Searches, Self::Reductions, Self::Cluster, Self::Challenges, Self::Relevance, Self::Spelling];
}

/// What all engines said of a system.
#[derive(Clone, Debug)]
pub struct Agreement {
    /// The verdict.
    pub verdict: Verdict,
    /// The number of states.
    pub states: u64,
    /// The kinds of finding.
    pub kinds: BTreeSet<FindingKind>,
    /// The reductions that left states out, and still agreed.
    pub reductions: Reductions,
    /// How many systems of challenges ended, and so were compared.
    pub wider_systems: usize,
    /// Whether the search that forgets nothing ended too, and so was compared.
    pub has_unsliced: bool,
    /// Whether it has a plain spelling, which was compared.
    pub is_respelled: bool,
    /// What its runs use, if some comparison has followed them all.
    pub coverage: Option<Coverage>,
    /// Whether Spin was compared.
    pub spin: Spin,
}

/// The part that Spin took in an agreement.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Spin {
    /// It was not asked.
    #[default]
    Absent,
    /// It gave the same findings and outputs.
    Agrees,
    /// The system lies past one of its limits, for this reason.
    Unable(String),
}

/// A fault in sdlv, or in the generator.
#[derive(Clone, Debug)]
pub struct Disagreement {
    /// What was compared. Shrinking keeps this the same.
    pub topic: String,
    /// What each side said.
    pub detail: String,
    /// The comparison that met it, unless the first search did.
    pub oracle: Option<Oracle>,
}

impl Trial {
    /// Compares the engines on a specification with a `flags:` comment. `None` if it has too many states.
    pub fn run(&self, sketch: &Sketch) -> Result<Option<Agreement>, Disagreement> {
        catch_unwind(AssertUnwindSafe(|| self.compare(sketch))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            Err(Disagreement::new("panic", message.or(panic.downcast_ref().copied()).unwrap_or_default()))
        })
    }

    /// A small system with the same kind of disagreement.
    pub fn shrink(&self, sketch: Sketch, disagreement: &Disagreement) -> Sketch {
        let oracles = disagreement.oracle.map_or_else(|| self.oracles.clone(), |it| vec![it]);
        let trial = Self { oracles, ..*self };
        sketch.shrink(|smaller| trial.run(smaller).is_err_and(|it| it.topic == disagreement.topic))
    }

    fn compare(&self, sketch: &Sketch) -> Result<Option<Agreement>, Disagreement> {
        let text = sketch.text();
        let case = Case::read(&text)?;
        let Some(checked) = self.check(&case, Observe::Findings, self.search(&case))? else {
            return Ok(None);
        };
        self.ask(Oracle::Searches, || searches::compare(self, &case, &checked.report))?;
        let reductions =
            self.ask(Oracle::Reductions, || reductions::compare(self, &case, &checked.report))?;
        self.ask(Oracle::Cluster, || cluster::compare(self, &case))?;
        let wider_systems = self.ask(Oracle::Challenges, || challenges::compare(self, &case))?;
        let needs_labels =
            self.oracles.iter().any(|it| matches!(it, Oracle::Relevance | Oracle::Spelling | Oracle::Spin));
        let labelled =
            if needs_labels { self.check(&case, Observe::Labels, self.search(&case))? } else { None };
        let walked = labelled.as_ref().map(|it| (it, walk::walk(&it.system)));
        let has_unsliced =
            self.ask(Oracle::Relevance, || relevance::compare(self, &case, &checked, walked.as_ref()))?;
        let is_respelled = self.ask(Oracle::Spelling, || match (&walked, sketch.plain_text()) {
            (Some((labelled, walk)), plain) if plain != text => {
                spelling::compare(self, &plain, labelled, walk).map(|()| true)
            }
            _ => Ok(false),
        })?;
        let spin = self.ask(Oracle::Spin, || match &walked {
            Some((labelled, walk)) => spin::compare(&text, &checked, labelled, walk),
            None => Ok(Spin::Unable("too many states with the values in labels".to_owned())),
        })?;
        let (report, coverage) = (checked.report, walked.map(|(_, walk)| walk.coverage));
        let (verdict, kinds) =
            (report.verdict(), report.findings.iter().map(|finding| finding.kind).collect());
        Ok(Some(Agreement {
            verdict,
            states: report.states,
            kinds,
            reductions,
            wider_systems,
            has_unsliced,
            is_respelled,
            coverage,
            spin,
        }))
    }

    /// Makes a comparison if it is wanted.
    fn ask<T: Default>(
        &self,
        oracle: Oracle,
        compare: impl FnOnce() -> Result<T, Disagreement>,
    ) -> Result<T, Disagreement> {
        let result = if self.oracles.contains(&oracle) { compare() } else { Ok(T::default()) };
        result.map_err(|it| Disagreement { oracle: Some(oracle), ..it })
    }

    fn search(&self, case: &Case) -> Search<'static> {
        Search {
            threads: NonZero::<usize>::MIN,
            all: true,
            reduce: false,
            max_states: Some(self.max_states),
            tuning: case.tuning,
            ..Search::default()
        }
    }

    /// A search that has ended by itself, and whose traces replay.
    fn check(&self, case: &Case, observe: Observe, search: Search) -> Result<Option<Checked>, Disagreement> {
        let mut system = case.close(observe)?;
        let report = checker::check(&mut system, &search);
        if let Some(finding) = report.findings.iter().find(|it| it.message.contains("bug in sdlv")) {
            return Err(Disagreement::new(
                "internal fault",
                format!("{:?}: {}", finding.place, finding.message),
            ));
        }
        replay::all(&system, &report)?;
        Ok(report.stop.is_none().then_some(Checked { system, report }))
    }
}

/// A system as a search has refined it, and the report of that search.
struct Checked {
    system: System,
    report: Report,
}

impl Disagreement {
    pub(crate) fn new(topic: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { topic: topic.into(), detail: detail.into(), oracle: None }
    }
}

impl Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.topic, self.detail)
    }
}

fn same<T: PartialEq + Debug>(topic: &str, one: T, other: T) -> Result<(), Disagreement> {
    if one == other { Ok(()) } else { Err(Disagreement::new(topic, format!("{one:?}\n{other:?}"))) }
}
