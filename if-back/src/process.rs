//! An SDL process as an IF process. Procedures and operators are written out at each call.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};

use super::automaton::{Automaton, Cursor, Label};
use super::declarations::{Declarations, Leg};
use super::output::kind;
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
    let mut writer = Writer {
        out,
        id,
        me,
        arrivals: Vec::new(),
        timers: BTreeMap::new(),
        probe: None,
        frames: Vec::new(),
        frame: 0,
        todo: Vec::new(),
        spares: BTreeMap::new(),
    };
    writer.survey();
    writer.start();
    while let Some((frame, job)) = writer.todo.pop() {
        writer.frame = frame;
        match job {
            Job::Node(cursor, node) => writer.run(cursor, node),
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
    /// Where RETURN goes, and where it leaves the result.
    pub exit: Option<(Label, Option<String>)>,
    /// The nodes with more than one way in, and their states once they have one.
    pub joins: BTreeMap<NodeId, Option<Label>>,
    pub states: BTreeMap<StateId, Label>,
}

/// What is yet to be written.
pub(super) enum Job {
    Node(Cursor, NodeId),
    State(Label, StateId),
}

/// A signal that an instance sends to itself and may take back. IF cannot remove one from a port, so
/// `stale` counts how many of the next to arrive must be dropped.
#[derive(Clone)]
pub(super) struct Reminder {
    pub signal: String,
    /// Whether one that still counts is in the port.
    pub queued: String,
    pub stale: String,
}

impl Reminder {
    /// Puts one into the port of the instance, whose address is `me`.
    pub fn send(&self, out: &mut Automaton, me: &str) {
        out.line(format!("output {}({me}) to self;", self.signal));
        out.task(&self.queued, "true");
    }
}

/// A timer: a clock that runs up to a length.
#[derive(Clone)]
pub(super) struct Timer {
    pub reminder: Reminder,
    pub running: String,
    pub clock: String,
    pub length: String,
}

/// The translation of one process.
pub(super) struct Writer<'a, 's> {
    out: Automaton<'a, 's>,
    pub id: ProcessId,
    /// The variable that holds SELF.
    pub me: String,
    /// All that can come into its port.
    pub arrivals: Vec<(SignalId, Leg)>,
    pub timers: BTreeMap<SignalId, Timer>,
    /// Sent to find out whether the port is empty, which continuous signals wait for.
    pub probe: Option<Reminder>,
    pub frames: Vec<Frame<'s>>,
    /// The frame that is being written.
    pub frame: usize,
    pub todo: Vec<(usize, Job)>,
    /// Variables for each sort and purpose that hold nothing from one line to the next.
    spares: BTreeMap<(String, SortId), String>,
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
    fn survey(&mut self) {
        let (model, me) = (self.system.model, Receiver::Process(self.id));
        let process = &model.processes[self.id];
        let mut arrivals = BTreeSet::new();
        for node in model.bodies().flat_map(|body| &body.nodes) {
            if let Action::Output { signal, routes, .. } = &node.action
                && routes.iter().any(|route| model.routes[*route].receivers.contains(&me))
            {
                arrivals.insert((*signal, Leg::Inside));
            }
        }
        if self.system.closed.options.environment != Environment::None {
            for &signal in &process.from_environment {
                self.system.place = model.signals[signal].place;
                let name = self.system.signal(signal, Leg::Outside);
                self.out.system.route("env", &self.out.name, &name);
                arrivals.insert((signal, Leg::Outside));
            }
        }
        for node in process.bodies.iter().flat_map(|body| &body.nodes) {
            if let Action::Set { timer, .. } = node.action
                && arrivals.insert((timer, Leg::Inside))
            {
                self.declare_timer(timer);
            }
        }
        self.arrivals = arrivals.into_iter().collect();
        if process.states().any(|state| !state.continuous.is_empty()) {
            let address = self.system.address.clone();
            let signal = self.system.hidden_signal(&format!("{}_probe", process.name), &address);
            self.probe = Some(self.reminder(signal));
        }
    }

    fn declare_timer(&mut self, id: SignalId) {
        let timer = &self.system.model.signals[id];
        self.system.place = timer.place;
        if !timer.parameters.is_empty() {
            self.system.refuse("a timer with parameters");
        }
        let signal = self.system.signal(id, Leg::Inside);
        let [running, clock, length] = [("running", "boolean"), ("clock", "clock"), ("length", "integer")]
            .map(|(part, type_name)| self.declare(&format!("{signal}_{part}"), type_name));
        let reminder = self.reminder(signal);
        self.timers.insert(id, Timer { reminder, running, clock, length });
    }

    fn reminder(&mut self, signal: String) -> Reminder {
        let queued = self.declare(&format!("{signal}_queued"), "boolean");
        Reminder { queued, stale: self.declare(&format!("{signal}_stale"), "integer"), signal }
    }

    fn start(&mut self) {
        let main = self.system.model.processes[self.id].main();
        let formal: Vec<_> = [VarId::PARENT].into_iter().chain(main.parameters.iter().copied()).collect();
        let mut variables = Vec::new();
        for (id, variable) in VarId::each(&main.variables) {
            self.system.place = variable.place;
            let name = &variable.name;
            variables.push(if formal.contains(&id) {
                self.system.names.local(name)
            } else {
                self.variable(name, variable.sort)
            });
        }
        for id in formal {
            self.system.place = main.variables[id].place;
            let parameter =
                format!("{} {}", variables[id.index()], self.system.type_name(main.variables[id].sort));
            self.parameters.push(parameter);
        }
        let saves =
            self.arrivals.clone().into_iter().map(|(signal, leg)| self.arrival(signal, leg)).collect();
        let start = self.state("start", " #start", saves);
        self.cursor = self.transition(start, Vec::new());
        let (me, own) = (self.me.clone(), kind(Receiver::Process(self.id)));
        self.task(&format!("{me}.kind"), &own);
        self.task(&format!("{me}.instance"), "self");
        for (variable, name) in main.variables.iter().zip(&variables).skip(VarId::OFFSPRING.index() + 1) {
            self.initialise(name, variable);
        }
        self.enter(main, variables, None);
    }

    /// The name of a signal that can arrive.
    pub fn arrival(&mut self, signal: SignalId, leg: Leg) -> String {
        self.system.place = self.system.model.signals[signal].place;
        self.system.signal(signal, leg)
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
        self.system.refuse(obstacle);
        false
    }

    /// Goes on at the cursor with the start of `body`.
    pub fn enter(&mut self, body: &'s Body, variables: Vec<String>, exit: Option<(Label, Option<String>)>) {
        let mut ways_in: Vec<_> = flow::predecessors(body).iter().map(Vec::len).collect();
        let triggers =
            body.states.iter().flat_map(|state| state.triggers()).map(|(_, transition)| transition);
        triggers.chain([&body.start]).for_each(|transition| ways_in[transition.entry.index()] += 1);
        // These are written more than once: for each truth of the conditions, and for each origin of a signal.
        for state in &body.states {
            let is_split = state.inputs.iter().any(|it| it.condition.is_some());
            let origins = |signal| self.arrivals.iter().filter(|it| it.0 == signal).count();
            let twice = state.inputs.iter().filter(|it| origins(it.signal) > 1).map(|it| &it.transition);
            let split = state.triggers().map(|(_, transition)| transition).filter(|_| is_split);
            twice.chain(split).for_each(|transition| ways_in[transition.entry.index()] += 1);
        }
        let joins =
            (0..ways_in.len()).filter(|at| ways_in[*at] > 1).map(|at| (NodeId::new(at), None)).collect();
        let caller = exit.is_some().then_some(self.frame);
        self.frames.push(Frame { body, variables, caller, exit, joins, states: BTreeMap::new() });
        self.todo.push((self.frames.len() - 1, Job::Node(self.cursor, body.start.entry)));
    }

    /// What a variable is called in the present frame.
    pub fn name_of(&self, var: Var) -> String {
        match var {
            Var::Process(id) => self.frames[0].variables[id.index()].clone(),
            Var::Local(id) => self.frames[self.frame].variables[id.index()].clone(),
        }
    }

    /// The one variable of a sort for this purpose.
    pub fn spare(&mut self, purpose: &str, sort: SortId) -> String {
        let name = self.spares.get(&(purpose.to_owned(), sort)).cloned();
        let name = name.unwrap_or_else(|| self.variable(purpose, sort));
        self.spares.insert((purpose.to_owned(), sort), name.clone());
        name
    }

    pub fn remind(&mut self, reminder: &Reminder) {
        reminder.send(&mut self.out, &self.me);
    }

    pub fn take_back(&mut self, Reminder { queued, stale, .. }: &Reminder) {
        self.only_if(queued, |this| {
            this.task(stale, &format!("{stale} + 1"));
            this.task(queued, "false");
        });
    }
}
