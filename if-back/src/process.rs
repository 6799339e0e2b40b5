//! An SDL process as an IF process. Procedures and operators are written out at each call.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};

use crate::automaton::{Automaton, StateRef, TransitionRef};
use crate::declarations::{Declarations, Variant};
use crate::output::kind;
use if_ir::{
    Action, Body, Environment, NodeId, ProcessId, Receiver, SignalId, SortId, StateId, Value, Var, VarId,
    Variable, flow,
};

/// How deep calls may lie within one another, and how many one process may have once they are written out.
const MAX_CALL_DEPTH: usize = 100;
const MAX_CALLS: usize = 10_000;

/// The text of one process.
pub(super) fn write(system: &mut Declarations, id: ProcessId) -> String {
    let process = &system.model.processes[id];
    system.place = process.place;
    let name = system.processes[id.index()].clone();
    let mut out = Automaton::new(system, name);
    let address = out.system.address.clone();
    let me = out.declare("me", &address);
    let (arrivals, timers, probe, frames, frame, todo, scratch_names) = Default::default();
    let mut writer = Writer { out, id, me, arrivals, timers, probe, frames, frame, todo, scratch_names };
    writer.find_arrivals();
    writer.start();
    while let Some((frame, job)) = writer.todo.pop() {
        writer.frame = frame;
        match job {
            Job::Node(current, node) => writer.run(current, node),
            Job::State(entry, state) => writer.wait(entry, state),
        }
    }
    writer.out.text(process.initial)
}

/// The process's own body, or one call.
pub(super) struct Frame<'s> {
    pub body: &'s Body,
    /// What each variable is called here. An IN/OUT parameter is the caller's variable.
    pub variables: Vec<String>,
    pub caller: Option<usize>,
    pub exit: Option<Exit>,
    /// The nodes with several predecessors, and their states once they have one.
    pub joins: BTreeMap<NodeId, Option<StateRef>>,
    pub states: BTreeMap<StateId, StateRef>,
}

/// Where RETURN goes, and where it leaves the result.
#[derive(Clone)]
pub(super) struct Exit {
    pub after: StateRef,
    pub result: Option<String>,
}

/// What a parameter gets: a value, or for IN/OUT the caller's variable.
pub(super) enum Binding {
    Value(String),
    Reference(String),
}

/// What is yet to be written.
pub(super) enum Job {
    Node(TransitionRef, NodeId),
    State(StateRef, StateId),
}

/// A signal that an instance sends to itself and may take back. IF cannot remove one from a port, so
/// `stale` counts how many of the next to arrive must be dropped.
#[derive(Clone)]
pub(super) struct SelfSignal {
    pub signal: String,
    /// Whether one that still counts is in the port.
    pub queued: String,
    pub stale: String,
}

impl SelfSignal {
    /// Puts one into the port of the instance, whose address is `me`.
    pub fn send(&self, out: &mut Automaton, me: &str) {
        out.line(format!("output {}({me}) to self;", self.signal));
        out.task(&self.queued, "true");
    }
}

/// A timer: a clock that runs up to a length.
#[derive(Clone)]
pub(super) struct Timer {
    pub self_signal: SelfSignal,
    pub running: String,
    pub clock: String,
    pub length: String,
}

/// The translation of one process.
pub(super) struct Writer<'a, 's> {
    pub out: Automaton<'a, 's>,
    pub id: ProcessId,
    /// The variable that holds SELF.
    pub me: String,
    /// All that can come into its port.
    pub arrivals: Vec<(SignalId, Variant)>,
    pub timers: BTreeMap<SignalId, Timer>,
    /// Sent to find out whether the port is empty, which continuous signals wait for.
    pub probe: Option<SelfSignal>,
    pub frames: Vec<Frame<'s>>,
    /// The frame that is being written.
    pub frame: usize,
    pub todo: Vec<(usize, Job)>,
    /// Variables for each sort and purpose that hold nothing from one line to the next.
    scratch_names: BTreeMap<(String, SortId), String>,
}

impl<'a, 's> Deref for Writer<'a, 's> {
    type Target = Automaton<'a, 's>;

    fn deref(&self) -> &Self::Target {
        &self.out
    }
}

impl DerefMut for Writer<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.out
    }
}

impl<'s> Writer<'_, 's> {
    /// Finds what can arrive, and declares the timers.
    fn find_arrivals(&mut self) {
        let (model, me) = (self.model, Receiver::Process(self.id));
        let process = &model.processes[self.id];
        let mut arrivals = BTreeSet::new();
        for action in model.actions() {
            if let Action::Output { signal, routes, .. } = action
                && routes.iter().any(|route| model.routes[*route].receivers.contains(&me))
            {
                arrivals.insert((*signal, Variant::Internal));
            }
        }
        if self.system.closed.options.environment != Environment::None {
            for &signal in &process.from_environment {
                self.system.place = model.signals[signal].place;
                let name = self.system.signal(signal, Variant::External);
                self.out.system.via("env", &self.out.name, &name);
                arrivals.insert((signal, Variant::External));
            }
        }
        for action in process.actions() {
            if let Action::Set { timer, .. } = *action
                && arrivals.insert((timer, Variant::Internal))
            {
                self.declare_timer(timer);
            }
        }
        self.arrivals = arrivals.into_iter().collect();
        if process.states().any(|state| !state.continuous.is_empty()) {
            let address = self.system.address.clone();
            let signal = self.system.hidden_signal(&format!("{}_probe", process.name), &address);
            self.probe = Some(self.self_signal(signal));
        }
    }

    fn declare_timer(&mut self, id: SignalId) {
        let timer = &self.model.signals[id];
        self.system.place = timer.place;
        if !timer.parameters.is_empty() {
            self.refuse("a timer with parameters");
        }
        let signal = self.system.signal(id, Variant::Internal);
        let [running, clock, length] = [("running", "boolean"), ("clock", "clock"), ("length", "integer")]
            .map(|(part, type_name)| self.declare(&format!("{signal}_{part}"), type_name));
        let self_signal = self.self_signal(signal);
        self.timers.insert(id, Timer { self_signal, running, clock, length });
    }

    fn self_signal(&mut self, signal: String) -> SelfSignal {
        let queued = self.declare(&format!("{signal}_queued"), "boolean");
        SelfSignal { queued, stale: self.declare(&format!("{signal}_stale"), "integer"), signal }
    }

    fn start(&mut self) {
        let main = self.model.processes[self.id].main();
        let formal: Vec<_> = [VarId::PARENT].into_iter().chain(main.parameters.iter().copied()).collect();
        let mut variables = Vec::new();
        for (id, variable) in VarId::each(&main.variables) {
            self.system.place = variable.place;
            let Variable { name, sort, .. } = variable;
            let name =
                if formal.contains(&id) { self.system.names.local(name) } else { self.variable(name, *sort) };
            variables.push(name);
        }
        for id in formal {
            self.system.place = main.variables[id].place;
            let parameter =
                format!("{} {}", variables[id.index()], self.system.type_name(main.variables[id].sort));
            self.parameters.push(parameter);
        }
        let saves = self.saves(|_| true);
        let start = self.state("start", " #start", saves);
        self.begin(start, Vec::new());
        let (me, own) = (self.me.clone(), kind(Receiver::Process(self.id)));
        self.task(&format!("{me}.kind"), &own);
        self.task(&format!("{me}.instance"), "self");
        for (variable, name) in main.variables.iter().zip(&variables).skip(VarId::OFFSPRING.index() + 1) {
            self.initialise(name, variable);
        }
        self.enter(main, variables, None);
    }

    /// The names of the signals that can arrive and pass `is_saved`.
    pub fn saves(&mut self, is_saved: impl Fn(SignalId) -> bool) -> Vec<String> {
        let saved = self.arrivals.clone().into_iter().filter(|(signal, _)| is_saved(*signal));
        saved.map(|(signal, variant)| self.arrival(signal, variant)).collect()
    }

    /// The name of a signal that can arrive.
    pub fn arrival(&mut self, signal: SignalId, variant: Variant) -> String {
        self.system.place = self.model.signals[signal].place;
        self.system.signal(signal, variant)
    }

    pub fn initialise(&mut self, name: &str, variable: &Variable) {
        if variable.initial != Value::Undefined {
            self.system.place = variable.place;
            self.store(name, variable.sort, &variable.initial);
        }
    }

    /// Whether a call of `body` can be written out here. If not, it is refused.
    pub fn admits_call(&mut self, body: &Body) -> bool {
        let callers: Vec<_> = std::iter::successors(Some(self.frame), |at| self.frames[*at].caller).collect();
        let obstacle = if callers.iter().any(|at| std::ptr::eq(self.frames[*at].body, body)) {
            format!("the recursion of {}", body.name)
        } else if callers.len() > MAX_CALL_DEPTH || self.frames.len() > MAX_CALLS {
            format!("a process with more than {MAX_CALLS} calls, or calls more than {MAX_CALL_DEPTH} deep,")
        } else {
            return true;
        };
        self.refuse(obstacle);
        false
    }

    /// Goes on in the current transition with the start of `body`.
    pub fn enter(&mut self, body: &'s Body, variables: Vec<String>, exit: Option<Exit>) {
        let mut entries: Vec<_> = flow::predecessors(body).iter().map(Vec::len).collect();
        body.transitions().chain([&body.start]).for_each(|it| entries[it.entry.index()] += 1);
        // These are written more than once: for each truth of the conditions, and for each origin of a signal.
        for state in &body.states {
            let is_split = state.inputs.iter().any(|it| it.condition.is_some());
            let origins = |signal| self.arrivals.iter().filter(|(it, _)| *it == signal).count();
            let twice = state.inputs.iter().filter(|it| origins(it.signal) > 1).map(|it| &it.transition);
            let split = state.triggers().map(|(_, transition)| transition).filter(|_| is_split);
            twice.chain(split).for_each(|transition| entries[transition.entry.index()] += 1);
        }
        let joins =
            (0..entries.len()).filter(|at| entries[*at] > 1).map(|at| (NodeId::new(at), None)).collect();
        let caller = exit.is_some().then_some(self.frame);
        self.frames.push(Frame { body, variables, caller, exit, joins, states: BTreeMap::new() });
        self.todo.push((self.frames.len() - 1, Job::Node(self.current, body.start.entry)));
    }

    /// What a variable is called in the present frame.
    pub fn name_of(&self, var: Var) -> String {
        match var {
            Var::Process(id) => self.frames[0].variables[id.index()].clone(),
            Var::Local(id) => self.frames[self.frame].variables[id.index()].clone(),
        }
    }

    /// The one variable of a sort for this purpose.
    pub fn scratch(&mut self, purpose: &str, sort: SortId) -> String {
        let name = self.scratch_names.get(&(purpose.to_owned(), sort)).cloned();
        let name = name.unwrap_or_else(|| self.variable(purpose, sort));
        self.scratch_names.insert((purpose.to_owned(), sort), name.clone());
        name
    }

    pub fn cancel(&mut self, self_signal: &SelfSignal) {
        let SelfSignal { queued, stale, .. } = self_signal;
        self.only_if(queued, |this| {
            this.task(stale, &format!("{stale} + 1"));
            this.task(queued, "false");
        });
    }
}
