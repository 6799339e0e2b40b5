//! The labelled transition system of a closed system.

use std::fmt::{self, Display, Formatter};

use if_ir::{Decimal, Pid, Severity, System, Value};
use rustc_hash::FxHashMap;

use crate::search::{Progress, Search, on_deep_stack, refining};
use crate::store::{decode, encode};
use crate::{Interpreter, Label, Note, State, Stop};

/// The label of every step that the environment cannot see.
pub const HIDDEN: &str = "i";

/// A labelled transition system. State 0 is the first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Lts {
    /// The number of states.
    pub states: u32,
    /// The labels.
    pub labels: Vec<String>,
    /// Source, index of the label, and target.
    pub edges: Vec<(u32, u32, u32)>,
}

/// An [`Lts`], and what is missing from it.
#[derive(Clone, Debug, Default)]
pub struct Export {
    /// What was explored.
    pub lts: Lts,
    /// The dynamic errors and bounds at which paths are cut or left out, one for each kind and place.
    pub omissions: Vec<Note>,
    /// Why the exploration ended early, if it did.
    pub stop: Option<Stop>,
}

/// Explores a system that was closed with [`if_ir::Observe::Labels`].
pub fn lts(system: &mut System, search: &Search) -> Export {
    on_deep_stack(|| {
        refining(system, search, |interpreter| {
            let export = Builder::default().explore(interpreter, search);
            let shortfalls = export.omissions.iter().filter_map(|note| note.shortfall).collect();
            (export, shortfalls)
        })
    })
}

#[derive(Default)]
struct Builder {
    export: Export,
    labels: FxHashMap<String, u32>,
    ids: FxHashMap<Box<[u8]>, u32>,
    todo: std::collections::VecDeque<(u32, Box<[u8]>)>,
}

impl Builder {
    fn explore(mut self, interpreter: &Interpreter, search: &Search) -> Export {
        let system = interpreter.system();
        self.id(&interpreter.initial());
        for gap in &system.gaps {
            self.omit(&Note::new(if_ir::FindingKind::Approximate, gap.place, gap.description.clone()));
        }
        while let Some((source, bytes)) = self.todo.pop_front() {
            let first_edge = self.export.lts.edges.len();
            for step in interpreter.moves(&decode(&bytes)).steps {
                let bounds = step.log.notes.iter().filter(|it| it.kind.default_severity() == Severity::Bound);
                bounds
                    .chain(step.log.notes.last().filter(|_| step.target.is_none()))
                    .for_each(|it| self.omit(it));
                if let Some(target) = &step.target {
                    let labels: Vec<String> = step.log.labels.iter().map(|it| it.text(interpreter)).collect();
                    let target = self.id(target);
                    self.chain(source, &labels, target);
                }
            }
            let mut own = self.export.lts.edges.split_off(first_edge);
            own.sort_unstable();
            own.dedup();
            self.export.lts.edges.append(&mut own);
            let (states, transitions) = (self.ids.len() as u64, self.export.lts.edges.len() as u64);
            let is_full =
                states > search.max_states.unwrap_or(u64::MAX) || self.export.lts.states > i32::MAX as u32;
            let progress = Progress { states, transitions, depth: 0 };
            self.export.stop = is_full.then_some(Stop::States).or_else(|| search.monitor.poll(&progress));
            let mut shortfalls = self.export.omissions.iter().filter_map(|note| note.shortfall);
            if self.export.stop.is_some() || shortfalls.any(|it| system.can_refine(it)) {
                break;
            }
        }
        self.export
    }

    fn omit(&mut self, note: &Note) {
        if !self.export.omissions.iter().any(|it| (it.kind, it.place) == (note.kind, note.place)) {
            self.export.omissions.push(note.clone());
        }
    }

    fn fresh(&mut self) -> u32 {
        self.export.lts.states += 1;
        self.export.lts.states - 1
    }

    fn id(&mut self, state: &State) -> u32 {
        let bytes = encode(state).into_boxed_slice();
        self.ids.get(&bytes).copied().unwrap_or_else(|| {
            let id = self.fresh();
            self.ids.insert(bytes.clone(), id);
            self.todo.push_back((id, bytes));
            id
        })
    }

    /// A step with several labels is a chain of edges.
    fn chain(&mut self, mut source: u32, labels: &[String], target: u32) {
        let (last, earlier) = labels.split_last().map_or((HIDDEN, labels), |(last, earlier)| (last, earlier));
        for label in earlier {
            let between = self.fresh();
            self.edge(std::mem::replace(&mut source, between), label, between);
        }
        self.edge(source, last, target);
    }

    fn edge(&mut self, source: u32, label: &str, target: u32) {
        let lts = &mut self.export.lts;
        let label = *self.labels.entry(label.to_owned()).or_insert_with(|| {
            lts.labels.push(label.to_owned());
            lts.labels.len() as u32 - 1
        });
        lts.edges.push((source, label, target));
    }
}

impl Label {
    /// The label as `.aut` files have it: `?sig(1,true)`, `!sig` or `tick(2.5)`.
    pub fn text(&self, interpreter: &Interpreter) -> String {
        let (mark, signal, values): (_, _, &[Value]) = match self {
            Self::Tick(passed) => return format!("tick({})", Decimal(*passed)),
            Self::Input(signal, values) => ('?', signal, values),
            Self::Output(signal, values) => ('!', signal, values),
        };
        let model = interpreter.model;
        let pids = |pid| match pid {
            Pid::Instance(process, slot) => format!("{}[{}]", model.processes[process].name, slot + 1),
            _ => "stopped".to_owned(),
        };
        let signal = &model.signals[*signal];
        let shown = signal
            .parameters
            .iter()
            .zip(values)
            .map(|(sort, it)| model.sorts.show(*sort, it).naming(&pids).to_string());
        let shown = shown.collect::<Vec<_>>().join(",");
        if values.is_empty() {
            format!("{mark}{}", signal.name)
        } else {
            format!("{mark}{}({shown})", signal.name)
        }
    }
}

/// The Aldebaran format, `.aut`.
impl Display for Lts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "des (0, {}, {})", self.edges.len(), self.states)?;
        self.edges.iter().try_for_each(|(source, label, target)| {
            writeln!(f, "({source}, \"{}\", {target})", self.labels[*label as usize])
        })
    }
}
