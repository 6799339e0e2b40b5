//! The results of a batch, and what they amount to.

use common::{Severity, Verdict};
use if_ir::FindingKind;
use serde::Serialize;

use crate::document::{self, Document, Location, VERSION};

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
    /// Holds the `result` of a system against what is expected of it.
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

    /// The code, message and place of what decided the verdict.
    pub fn first_finding(&self) -> Option<(&str, &str, &Location)> {
        let refusal = self.report.diagnostics.iter().find(|it| it.severity == Severity::Error);
        let finding = self.report.findings.iter().find(|it| it.severity != Severity::Warning);
        let finding = finding.map(|it| (it.kind.name(), it.message.as_str(), &it.at));
        refusal.map(|it| (it.code.as_str(), it.message.as_str(), &it.at)).or(finding)
    }
}

fn unfinished(name: &str, why: &str) -> Document {
    let finding = document::Finding {
        kind: FindingKind::Limit,
        severity: Severity::Bound,
        message: format!("the run of {name} {why}"),
        at: Location::default(),
        help: None,
        assumes: Vec::new(),
        trace: Vec::new(),
        loop_start: None,
        property: None,
        challenge: None,
    };
    Document {
        version: VERSION,
        verdict: Verdict::Inconclusive,
        findings: vec![finding],
        ..Document::default()
    }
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
}
