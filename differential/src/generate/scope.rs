//! What is visible at a place in a generated process.

use std::cell::{Cell, RefCell};

use super::data::Sort;
use super::plan::{Feature, Plan, SERVER, Signal};

/// How a procedure is called.
#[derive(Clone)]
pub(super) struct Signature {
    pub name: String,
    /// Each sort, and whether the parameter is IN/OUT.
    pub parameters: Vec<(Sort, bool)>,
    pub result: Option<Sort>,
}

/// The body of a process, service or procedure.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub plan: &'a Plan,
    pub process: usize,
    /// sdlv refuses a service that waits in a procedure or for a remote reply.
    pub is_service: bool,
    pub variables: Vec<(String, Sort)>,
    pub timers: Vec<Signal>,
    /// The signals that its states may name.
    pub signals: Vec<Signal>,
    pub procedures: Vec<Signature>,
    pub states: Vec<String>,
    /// The procedure whose body this is.
    pub within: Option<Signature>,
    /// The labels of earlier transitions. JOIN goes only there, and so makes no loop by chance.
    pub labels: RefCell<Vec<String>>,
    pub label_count: Cell<usize>,
}

impl Scope<'_> {
    pub fn variable(&self, sort: Sort) -> Option<String> {
        self.plan.dice.any(self.variables.iter().filter(|it| it.1 == sort)).map(|it| it.0.clone())
    }

    pub fn fresh_label(&self) -> String {
        format!("l{}", self.label_count.replace(self.label_count.get() + 1))
    }

    /// Whether it may use a feature that needs another process to serve it.
    pub fn is_client(&self, feature: Feature) -> bool {
        let processes = &self.plan.processes;
        let is_near = processes[self.process].block == processes[SERVER].block && !processes[SERVER].is_typed;
        self.plan.has(feature) && self.process != SERVER && (feature != Feature::View || is_near)
    }
}

/// Each line of `text` begins with its line break.
pub(super) fn indent(text: impl AsRef<str>) -> String {
    text.as_ref().replace('\n', "\n  ")
}

/// Arguments in parentheses, or nothing.
pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<String> = items.into_iter().collect();
    if items.iter().all(String::is_empty) { String::new() } else { format!("({})", items.join(", ")) }
}
