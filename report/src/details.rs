//! The part of a report that only one command has.
#![expect(missing_docs, reason = "the manual describes each field of the JSON")]

use std::collections::BTreeMap;
use std::path::PathBuf;

use common::Verdict;
use if_ir::Rational;
use lts::testing::Suite;
use serde::Serialize;

use crate::assumptions::Topic;
use crate::document::{Location, Note};

/// The command that a report is of. JSON has its fields beside those of the [`Document`](crate::document::Document).
#[derive(Clone, Debug, Default, Serialize)]
#[serde(untagged)]
pub enum Details {
    /// `lint`, or any command that refuses its input.
    #[default]
    Diagnostics,
    /// `check` of an SDL system, which may have `stopped_at_error` before it decided every property.
    #[serde(skip)]
    Search { challenges: Vec<Topic>, stopped_at_error: bool },
    /// `check` of an `.aut` file.
    Formulas,
    /// `lts`, which may have `written` a file.
    Graph {
        #[serde(skip_serializing_if = "BTreeMap::is_empty")]
        answers: BTreeMap<Question, Answer>,
        #[serde(skip)]
        written: Option<PathBuf>,
    },
    /// `conform`.
    Conformance { relation: &'static str },
    /// `conform` with values of synonyms that break a constraint, so that nothing was searched.
    StaticConformance,
    /// `test`.
    Tests { tests: Vec<TestResult> },
    /// `testgen`. Text lists the tests if no file was asked for, and else the files that were `written`.
    Suite {
        suite: Suite,
        #[serde(skip_serializing_if = "Option::is_none")]
        coverage: Option<TestCoverage>,
        #[serde(skip)]
        tick: Option<Rational>,
        #[serde(skip)]
        written: Option<Vec<PathBuf>>,
    },
    /// `msc check`.
    Charts { bounds: Vec<ImpliedBound> },
}

/// What `lts --query` can be asked about a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Question {
    States,
    Transitions,
    Radius,
    Deadlocks,
    Cycles,
    Livelocks,
    Nondeterminism,
    Labels,
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Answer {
    Number(usize),
    /// The states of some kind.
    States {
        count: usize,
        #[serde(flatten)]
        nearest: Option<NearestState>,
    },
    /// How many transitions have each label.
    Labels(BTreeMap<String, usize>),
}

/// A state, with a shortest path to it.
#[derive(Clone, Debug, Serialize)]
pub struct NearestState {
    pub state: lts::State,
    pub path: Vec<String>,
    #[serde(flatten)]
    pub evidence: Option<Evidence>,
}

/// What shows that a state lies on a cycle, or is nondeterministic.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    Cycle(Vec<String>),
    Label(String),
}

/// What all runs of one test come to.
#[derive(Clone, Debug, Serialize)]
pub struct TestResult {
    pub name: String,
    pub verdict: Verdict,
    pub may_be_inconclusive: bool,
}

/// How many transitions and branches a suite covers.
#[derive(Clone, Debug, Serialize)]
pub struct TestCoverage {
    pub total: usize,
    pub covered: usize,
    pub complete: bool,
    pub uncovered: Vec<String>,
}

/// When an event of a chart can happen.
#[derive(Clone, Debug, Serialize)]
pub struct ImpliedBound {
    pub chart: String,
    pub event: String,
    pub interval: String,
    #[serde(flatten)]
    pub at: Location,
}

/// The chart of a finding, the way through it, and the other events that take part.
#[derive(Clone, Debug, Serialize)]
pub struct ChartContext {
    pub chart: String,
    pub way: Vec<String>,
    pub related: Vec<Note>,
}
