//! What is visible at a place in a generated process.

use std::cell::{Cell, RefCell};

use super::data::Sort;
use super::feature::Feature;
use super::plan::{Plan, Process, SERVER, Signal};

/// How a procedure is called.
#[derive(Clone)]
pub(super) struct Signature {
    pub name: String,
    /// Each sort, and whether the parameter is IN/OUT.
    pub parameters: Vec<(Sort, bool)>,
    pub result: Option<Sort>,
    /// The marks of a line that calls it.
    pub marks: String,
}

/// The body of a process, service or procedure.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub plan: &'a Plan,
    pub process: usize,
    /// In a service, sdlv refuses recursion and parts of variables as IN/OUT arguments if the procedure waits.
    pub is_service: bool,
    /// Only one service of a process may, since no two take the same signal, and that goes for replies too.
    pub may_call_remotely: bool,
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
    /// The anchor for free actions, where there may be any.
    pub ending: RefCell<Option<String>>,
    /// How many more signals the present transition may send within the system.
    pub outputs: Cell<usize>,
    /// The marks of each of its transitions.
    pub marks: String,
}

impl Scope<'_> {
    pub fn own(&self) -> &Process {
        &self.plan.processes[self.process]
    }

    pub fn variable(&self, sort: Sort) -> Option<String> {
        let (name, _) = self.plan.random.any(self.variables.iter().filter(|(_, own)| *own == sort))?;
        Some(name.clone() + &sort.marks(self.plan))
    }

    pub fn fresh_label(&self) -> String {
        format!("l{}", self.plan.fresh())
    }

    /// Whether it may use a feature that needs another process to serve it.
    pub fn is_client(&self, feature: Feature) -> bool {
        let server = &self.plan.processes[SERVER];
        let is_near = self.own().block == server.block && !server.typed.is_used();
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
