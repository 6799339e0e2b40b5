//! The findings and diagnostics about charts, explained.

use common::{Code, Severity};

use msc::codes::{NAME, OUTSIDE, STRUCTURE, SYNTAX, UNMATCHED};

use super::Entry;

/// A system of one process `p` that takes `go`, and a chart with these lines on `p`.
macro_rules! requirement {
    ($lines:literal) => {
        concat!(
            "/* sdlv check --msc run.msc */\nSYSTEM s;\n  SIGNAL go;\n  BLOCK b;\n    PROCESS p (1, 1);\n      ",
            "START; OUTPUT go TO SELF; NEXTSTATE idle;\n      STATE idle; INPUT go; STOP;\n    ENDPROCESS;\n  ENDBLOCK;\n",
            "ENDSYSTEM;\n/* run.msc */\nmsc run;\n  instance p; ", $lines, " endinstance;\nendmsc;"
        )
    };
}

/// Every diagnostic about charts.
pub const CODES: &[&Code] = &[SYNTAX, NAME, STRUCTURE, UNMATCHED, OUTSIDE, REQUIREMENT, UNCHECKED];

/// A chart that is no requirement on this system.
pub const REQUIREMENT: &Code = &Code {
    name: "chart-requirement",
    severity: Severity::Error,
    summary: "A chart of `--msc` does not fit the system, or cannot be checked.",
    explanation: "Each instance must stand for a process, a block, the system or the environment, and each message \
        and timer must be one of the system's. A property chart holds only its conditions and messages. A scenario \
        can be run only by `sdlv check`. A property with `When` judges only the first occurrence of its messages.",
    example: requirement!("out ready to env;"),
    cure: "Use the system's names. `sdlv simulate --chart run.msc` writes a chart that has them.",
};

/// A part of a chart that is not checked.
pub const UNCHECKED: &Code = &Code {
    name: "chart-unchecked",
    severity: Severity::Warning,
    summary: "A part of a chart of `--msc` is not checked.",
    explanation: "A condition is checked only on an instance that has a state of that name. A scenario in the \
        settings is run only by `sdlv check`.",
    example: requirement!("condition resting shared; stop;"),
    cure: "If the condition is meant as a state, spell it as the process does.",
};

/// The kinds that only `sdlv msc check` finds.
pub fn findings() -> impl Iterator<Item = Entry> {
    msc::codes::findings::CODES.iter().map(|code| Entry { is_finding: true, ..Entry::of_diagnostic(code) })
}
