//! The results of a batch, and what they amount to.

use common::{Severity, Verdict};
use if_ir::FindingKind;
use serde::Serialize;

use crate::details::Details;
use crate::document::{Document, Finding, VERSION};

/// The result that a system is known to have.
#[derive(Clone, Debug, Default)]
pub struct Expectation {
    /// Its verdict.
    pub verdict: Option<Verdict>,
    /// Kinds that must be among its findings.
    pub findings: Vec<FindingKind>,
}

/// The result of one system.
#[derive(Serialize)]
pub struct Row {
    /// Its path within the folder of the batch.
    pub name: String,
    /// Its files.
    pub files: Vec<String>,
    /// Its verdict.
    pub verdict: Verdict,
    /// The verdict that its settings expect.
    pub expected: Option<Verdict>,
    /// How it departs from what its settings expect.
    pub mismatch: Option<String>,
    /// What it counts as: `pass` if it is as expected, `fail` if not, and otherwise its verdict.
    pub outcome: Verdict,
    /// How long it took.
    pub seconds: f64,
    /// Its report. If its process gave none, this has one `limit` finding that says why.
    pub report: Document,
}

impl Row {
    /// Compares the `result` of a system with what is expected of it.
    pub fn new(
        name: String,
        files: Vec<String>,
        expect: &Expectation,
        result: Result<Document, String>,
        seconds: f64,
    ) -> Self {
        let has_report = result.is_ok();
        let report = result.unwrap_or_else(|why| unfinished(&name, &why));
        let verdict = report.verdict;
        let is_missing = |kind: &&FindingKind| !report.findings.iter().any(|it| it.kind == **kind);
        let mismatch = match (expect.verdict, expect.findings.iter().find(is_missing)) {
            (Some(expected), _) if expected != verdict || !has_report => Some(format!("expected {expected}")),
            (_, Some(kind)) => Some(format!("expected the finding {kind}")),
            _ => None,
        };
        let outcome = match (&mismatch, expect.verdict) {
            (Some(_), _) => Verdict::Fail,
            (None, Some(_)) => Verdict::Pass,
            (None, None) => verdict,
        };
        Self { name, files, verdict, expected: expect.verdict, mismatch, outcome, seconds, report }
    }

    /// Whether its settings expect another verdict than `pass`.
    pub(crate) fn expects_failure(&self) -> bool {
        self.expected.is_some_and(|it| it != Verdict::Pass)
    }
}

fn unfinished(name: &str, why: &str) -> Document {
    let mut document = Document::new(Details::default());
    let message = format!("the run of {name} {why}");
    document.add_findings([Finding::new(FindingKind::Limit.name(), Severity::Bound, message)]);
    document
}

/// The result of a batch.
#[derive(Serialize)]
pub struct Summary {
    version: u32,
    /// The worst outcome: `fail` before `invalid` before `inconclusive`.
    pub verdict: Verdict,
    /// How long it all took.
    pub seconds: f64,
    /// The systems, in the order of their names.
    pub systems: Vec<Row>,
}

impl Summary {
    /// Sums up.
    pub fn new(systems: Vec<Row>, seconds: f64) -> Self {
        let bad = systems.iter().map(|row| row.outcome).filter(|outcome| *outcome != Verdict::Pass);
        let verdict = bad.min_by_key(|outcome| outcome.exit_status()).unwrap_or(Verdict::Pass);
        Self { version: VERSION, verdict, seconds, systems }
    }

    /// How many systems have each verdict, such as `3 pass, 1 fail`.
    pub(crate) fn verdicts(&self) -> String {
        let count = |verdict| self.systems.iter().filter(|row| row.verdict == verdict).count();
        super::counts(Verdict::ALL.map(|(name, verdict)| (name, count(verdict))))
    }
}
