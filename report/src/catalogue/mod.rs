//! What every code means: the one source of `sdlv explain`, of SARIF's rules, and of `docs/codes.md`.

pub mod charts;
mod findings;
pub mod graphs;

use common::{Code, Severity};
use if_ir::FindingKind;
use sdl_front::diagnostic;
use serde::Serialize;

use crate::codes;

/// A diagnostic's code or a finding's kind, with all that the manual says about it.
#[derive(Clone, Copy, Serialize)]
pub struct Entry {
    /// Its name in reports.
    pub code: &'static str,
    /// Whether a search finds it, rather than the reading of the text.
    pub is_finding: bool,
    /// Its severity unless the user asks for another.
    pub severity: Severity,
    /// What is wrong, in one line.
    pub summary: &'static str,
    /// Why it is wrong.
    pub explanation: &'static str,
    /// What provokes it: SDL, settings that start with `# sdlv.toml`, or a command line. SDL may start
    /// with a note that holds the command to run on it, and may be followed by a note such as `/* code.c */` and that file.
    pub example: &'static str,
    /// How to put it right.
    pub cure: &'static str,
}

impl Entry {
    /// The findings, then the diagnostics.
    pub fn all() -> impl Iterator<Item = Self> {
        let diagnostics = diagnostic::catalogue()
            .chain(codes::CODES.iter().chain(charts::CODES).chain(graphs::ALL).copied());
        let findings = FindingKind::ALL.iter().copied().map(findings::entry).chain(charts::findings());
        findings
            .chain(graphs::FINDINGS.iter().map(Self::of_finding))
            .chain(diagnostics.map(Self::of_diagnostic))
    }

    /// The entry of this name, in any letter case.
    pub fn find(name: &str) -> Option<Self> {
        Self::all().find(|entry| entry.code.eq_ignore_ascii_case(name))
    }

    fn of_finding(&(code, severity): &(&Code, Severity)) -> Self {
        Self { is_finding: true, severity, ..Self::of_diagnostic(code) }
    }

    fn of_diagnostic(code: &Code) -> Self {
        let Code { name, severity, summary, explanation, example, cure } = *code;
        Self { code: name, is_finding: false, severity, summary, explanation, example, cure }
    }
}
