//! The diagnostics and findings of `lts`, `conform`, `testgen`, `test` and `check --mcl`.

use common::{Code, Severity};
use lts::codes::{AUT, MCL_DOUBT, MCL_FORMULA};

/// Their diagnostics.
pub const ALL: &[&Code] = &[AUT, MCL_FORMULA, MCL_DOUBT, CONSTRAINT, UNIT, PURPOSE, SUITE];

/// Their findings, which `check` never reports, each with its severity.
pub const FINDINGS: &[(&Code, Severity)] = &[
    (NON_CONFORMANCE, Severity::Error),
    (STATIC_CONFORMANCE, Severity::Error),
    (UNTESTABLE, Severity::Error),
    (TEST_FAILED, Severity::Error),
    (TEST_INCONCLUSIVE, Severity::Bound),
];

common::codes! {
    CONSTRAINT = Error "constraint" {
        summary: "The values of the EXTERNAL synonyms break a constraint.",
        explanation: "A specification with options stands for one system for each allowed combination of them. \
            `--constraint`, or `constraint` in `sdlv.toml`, says which those are. Any other is not searched.",
        example: "/* sdlv check --define window=9 --constraint \"window <= 7\" */\nSYSTEM s;\n  \
            SYNONYM window Integer = EXTERNAL;\n  BLOCK b;\n    PROCESS p (1, 1);\n      START; STOP;\n    \
            ENDPROCESS;\n  ENDBLOCK;\nENDSYSTEM;",
        cure: "Choose other values with `--define`.",
    }
    UNIT = Error "unit" {
        summary: "A process or block cannot be taken out of its system.",
        explanation: "The tester stands for all that lies outside the unit, and can only send and receive signals. \
            It cannot stand for a process that the unit creates, views or calls synchronously, nor pass the \
            parameters of CREATE.",
        example: "/* sdlv testgen --unit p --format json */\nSYSTEM s;\n  BLOCK b;\n    PROCESS p (1, 1);\n      \
            START; CREATE q; STOP;\n    ENDPROCESS;\n    PROCESS q (0, 1);\n      START; STOP;\n    ENDPROCESS;\n  \
            ENDBLOCK;\nENDSYSTEM;",
        cure: "Take the block around both processes as the unit.",
    }
    PURPOSE = Error "purpose" {
        summary: "A chart cannot serve as a test purpose.",
        explanation: "It may have at most 64 ways through it. Each needs a message between the system \
            and the tester. The tester is the frame of the chart, and every instance that is not named after the \
            system or a part of it.",
        example: "sdlv testgen spec.pr --purpose a.msc --format json\n/* a.msc */\n\
            msc idle; instance Bulb; action 'nothing'; endinstance; endmsc;",
        cure: "Add the messages from and to `env` that the test is to show.",
    }
    SUITE = Error "suite" {
        summary: "A file is no test suite, or one that does not fit the system.",
        explanation: "A suite is the JSON that `sdlv testgen` writes. Each step may lead only to later ones. A suite \
            that observes time cannot be run against an `.aut` file that has ticks of its own.",
        example: "sdlv test a.json spec.pr --format json\n/* a.json */\n{ \"version\": 1 }",
        cure: "Correct the marked place, or write the suite again.",
    }
    NON_CONFORMANCE = Error "non-conformance" {
        summary: "An implementation is not in the required relation to its specification.",
        explanation: "Both can do all of the trace but its last label. `quiescence` means that no output comes \
            before time passes or a further input is sent. For bisimilarity, both may have the whole trace, but \
            one can get into a state in which it lacks the last label.",
        example: "sdlv conform a.aut spec.pr --relation includes --format json\n/* a.aut */\ndes (0, 0, 1)",
        cure: "Follow the trace in both systems. If the difference does not matter, hide it with `--hide` or \
            `--time hidden`.",
    }
    STATIC_CONFORMANCE = Error "static-conformance" {
        summary: "An implementation claims a combination of options that its specification does not allow.",
        explanation: "The options are the values of the EXTERNAL synonyms. `conform` checks the constraints on them \
            first, and compares no behaviour if one is false.",
        example: "/* sdlv conform --relation ioco --define window=9 --constraint \"window <= 7\" --format json spec.pr */\n\
            SYSTEM s;\n  SYNONYM window Integer = EXTERNAL;\n  BLOCK b;\n    PROCESS p (1, 1);\n      START; STOP;\n    \
            ENDPROCESS;\n  ENDBLOCK;\nENDSYSTEM;",
        cure: "Choose other values with `--define`.",
    }
    UNTESTABLE = Error "untestable" {
        summary: "No run of the specification shows a test purpose.",
        explanation: "After any preamble, the messages of the chart must follow each other with no other input or \
            output between them. Time may pass.",
        example: "sdlv testgen spec.pr --purpose a.msc --format json\n/* a.msc */\n\
            msc wrong; instance Bulb; in switch_on from env; out glow(7) to env; endinstance; endmsc;",
        cure: "Add the outputs that the specification sends in between, or correct the names and values.",
    }
    TEST_FAILED = Error "test-failed" {
        summary: "In some run of a test, the system does what the specification forbids.",
        explanation: "Every run of the test against the system is explored. The trace is what the tester sends and \
            sees in one that fails.",
        example: "sdlv test a.json spec.pr --format json\n/* a.json */\n\
            { \"version\": 1, \"system\": \"s\", \"tests\": [{ \"name\": \"speaks\", \"steps\": [\n  \
            { \"action\": \"observe\", \"then\": \"fail\", \"outputs\": { \"!hello\": \"pass\" }, \"otherwise\": \"fail\" }] }] }",
        cure: "Follow the trace in the system. If the specification has changed, generate the suite again.",
    }
    TEST_INCONCLUSIVE = Error "test-inconclusive" {
        summary: "No run of a test fails, but it has not shown what it is for.",
        explanation: "The specification leaves a choice, and the system never takes the way that the test is after; \
            or a bound or a dynamic error cuts a run.",
        example: "sdlv test a.json spec.pr --format json\n/* a.json */\n\
            { \"version\": 1, \"system\": \"s\", \"tests\": [{ \"name\": \"may_speak\", \"steps\": [\n  \
            { \"action\": \"observe\", \"then\": \"inconclusive\", \"outputs\": { \"!hello\": \"pass\" }, \"otherwise\": \"fail\" }] }] }",
        cure: "A system need not take every choice. To decide conformance, use `sdlv conform --relation ioco`.",
    }
}
