//! The findings and diagnostics about charts, explained.

use common::{Code, Severity};
use msc::FindingKind;
use msc::codes::{NAME, OUTSIDE, STRUCTURE, SYNTAX, UNMATCHED};

use super::Entry;

/// A chart of these lines, for `sdlv msc check`.
macro_rules! chart {
    ($($line:literal)+) => {
        concat!("/* sdlv msc check */\nmsc example;\n", $("  ", $line, "\n",)+ "endmsc;")
    };
}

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
    FindingKind::ALL.into_iter().filter_map(|(code, kind)| {
        let [summary, explanation, example, cure] = texts(kind)?;
        let severity = kind.severity();
        Some(Entry { code, is_finding: true, severity, summary, explanation, example, cure })
    })
}

/// The summary, the explanation, the example and the cure, unless a search has a kind of that name too.
fn texts(kind: FindingKind) -> Option<[&'static str; 4]> {
    Some(match kind {
        FindingKind::Race => [
            "A message of a chart may arrive before an event that is drawn above its input.",
            "An instance decides when it sends, but not when a message arrives. The drawn order holds only if a \
             chain of messages, or a FIFO, enforces it. `--architecture` says which FIFOs there are.",
            chart!("a: instance; b: instance; c: instance;" "a: out x to c; c: in x from a;" "b: out y to c; c: in y from b;"),
            "If either order will do, put both events in a coregion. Otherwise let the second sender wait for a \
             message that follows the first event.",
        ],
        FindingKind::Cycle => [
            "An event of a chart would have to come before itself.",
            "The order on each instance, the messages, creation and `before` form a cycle, so no system can run \
             the chart.",
            chart!("a: instance; b: instance;" "a: in y from b; a: out x to b;" "b: in x from a; b: out y to a;"),
            "Move one of the listed outputs above the input that it waits for.",
        ],
        FindingKind::Overtaking => [
            "A message of a chart passes an earlier one in the same FIFO.",
            "Two inputs are drawn in an order that their outputs do not have. With `--architecture process`, this \
             also holds for outputs of different instances, if one causes the other.",
            chart!("a: instance; b: instance;" "a: out x to b; a: out y to b;" "b: in y from a; b: in x from a;"),
            "Swap the inputs. If the medium reorders, or the receiver saves the first message, use \
             `--architecture none` or a coregion.",
        ],
        FindingKind::Timing => [
            "No times fit all the bounds and timers of a chart.",
            "On some way through the chart, the listed bounds contradict each other or the drawn order. An upper \
             bound across a loop with no limit on its rounds counts too, and so does the timeout of a timer that \
             no longer runs.",
            chart!("a: instance; b: instance;" "a: starttimer t [5];" "a: out x to b; time [4,6];" "b: in x from a; b: out y to a; time [2,3];" "a: in y from b; a: stoptimer t;"),
            "Compare the implied bounds that the report lists, and correct a bound or the order. Give a loop under \
             a deadline a greatest number of rounds.",
        ],
        FindingKind::NonLocalChoice => [
            "More than one instance can be the first to act after a choice in a chart.",
            "Each may then take another branch, and the system does what no path of the chart shows. It is only a \
             warning where one instance decides, but a branch is a chart in and after which nothing happens.",
            chart!("a: instance; b: instance;" "all: alt begin;" "  a: out x to b; b: in x from a;" "alt;" "  b: out y to a; a: in y from b;" "alt end;"),
            "Let one instance begin every branch, and the others wait for a message that follows. `--hide` leaves \
             out branches such as error handling, and `sdlv msc synthesize` shows what can go wrong.",
        ],
        FindingKind::UnreachableNode => [
            "No path from the start of a high-level chart leads to a node.",
            "Its charts are still checked, each by itself.",
            chart!("initial connect done;" "spare: reference empty connect done;" "done: final;"),
            "Connect the node, or remove it.",
        ],
        FindingKind::Deadlock | FindingKind::Limit => return None,
    })
}
