//! Instance sets: where their instances wait, and how they begin and end.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use common::Severity;
use if_ir::{
    Action, BodyId, Expr, FindingKind, Keep, Live, NodeId, Process, ProcessId, SignalId, State, StateId,
    System, VarId,
};

use super::frame::argument_for;
use super::pause::Activation;
use super::traversal::Visited;
use super::{Frame, Root};
use crate::Refusal;
use crate::cells::{Region, Role};
use crate::data::{ENVIRONMENT, Num, Val};
use crate::names::{Names, Scope};
use crate::syntax::{Block, FALSE, Label, Stmt, TRUE, Term, ZERO};
use crate::writer::{Mode, Request, Writer};

/// Spin runs at most 255 processes, and `init`, the clock, the channels and the environment take four.
const MAX_INSTANCES: u32 = 250;

type Keeps = BTreeMap<(BodyId, VarId), Keep>;

/// An instance set.
#[derive(Clone)]
pub struct Instances<'a> {
    pub process: &'a Process,
    pub name: Rc<str>,
    pub slots: u32,
    pub first_pid: i64,
    pub is_created: bool,
    pub may_stop: bool,
    /// Whether others run its procedures.
    pub is_invoked: bool,
    /// The signals that may enter its ports, and those of them that are its timers.
    pub arriving: BTreeSet<SignalId>,
    pub timers: BTreeSet<SignalId>,
    /// All that ever matters of each variable, in verification and in simulation.
    keeps: Rc<[Keeps; 2]>,
    /// The variables that may matter between two steps.
    persistent: Rc<BTreeSet<(BodyId, VarId)>>,
    /// Where an instance may wait, as far as that has been found. The first is before its start.
    pub locations: Vec<Location<'a>>,
    /// The position of each among them, by its body, its calls and its place there.
    location_numbers: BTreeMap<(BodyId, String), usize>,
    /// Where the initial instances wait.
    pub first: usize,
    /// What works out the conditions that no single expression can tell.
    pub conditions: Block,
}

/// An instance that is looked for in its set.
pub struct Lookup {
    pub exists: Term,
    pub position: Term,
}

/// Where in its body an instance is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Point {
    Start,
    Waiting(StateId),
    /// In the middle of a transition: before this node, or within the call that it makes.
    Paused(NodeId),
}

/// A control location: where an instance may be between two steps.
#[derive(Clone)]
pub struct Location<'a> {
    pub frame: Rc<Frame<'a>>,
    pub point: Point,
    /// The calls of other functions within which it is paused, outermost first.
    pub calls: Vec<Activation<'a>>,
    /// What the instance's state variable holds there.
    pub number: Term,
    pub label: Label,
}

impl<'a> Instances<'a> {
    /// Every set, with room for its capacity if Spin can run that many.
    pub fn all(request: Request<'a>, names: &mut Names) -> Result<Vec<Self>, Refusal> {
        let Request { system, labelled, .. } = request;
        let fits_in_spin = system.sets.iter().map(|set| set.capacity).sum::<u32>() <= MAX_INSTANCES;
        let (mut all, mut total, invoked) = (Vec::new(), 0, system.model.invoked());
        for ((id, process), set) in ProcessId::each(&system.model.processes).zip(&system.sets) {
            let slots = if fits_in_spin { set.capacity } else { set.slots };
            let first_pid = ENVIRONMENT + 1 + i64::from(total);
            total += slots;
            if total > MAX_INSTANCES {
                let name = &process.name;
                let message =
                    format!("with {name} the system has {total} instances; Spin runs {MAX_INSTANCES}");
                return Err(Refusal { place: process.place, message });
            }
            let (verified, persistent) = usage(system, id);
            let (simulated, shown) = usage(labelled.unwrap_or(system), id);
            all.push(Self {
                process,
                name: names.get(Scope::File, id, &process.name),
                slots,
                first_pid,
                is_created: set.created,
                may_stop: process.actions().any(|action| matches!(action, Action::Stop)),
                is_invoked: invoked.iter().any(|(callee, _)| *callee == id),
                arriving: BTreeSet::new(),
                timers: BTreeSet::new(),
                persistent: Rc::new(&persistent | &shown),
                keeps: Rc::new([verified, simulated]),
                locations: Vec::new(),
                location_numbers: BTreeMap::new(),
                first: 0,
                conditions: Vec::new(),
            });
        }
        Ok(all)
    }

    /// All that ever matters of a variable.
    pub fn keep(&self, mode: Mode, root: Root) -> Keep {
        let keeps = &self.keeps[usize::from(mode == Mode::Simulation)];
        keeps.get(&(root.body, root.var)).cloned().unwrap_or_default()
    }

    pub fn is_persistent(&self, root: Root) -> bool {
        self.persistent.contains(&(root.body, root.var))
    }
}

/// All that ever matters of each variable of a process, and which of them matter between steps.
fn usage(system: &System, id: ProcessId) -> (Keeps, BTreeSet<(BodyId, VarId)>) {
    let relevance = &system.relevance;
    let (mut between_steps, mut within_steps) = (vec![relevance.at_start(id)], Vec::new());
    for (at, body) in BodyId::each(&system.model.processes[id].bodies) {
        between_steps.extend(StateId::each(&body.states).map(|(state, _)| relevance.in_state(id, at, state)));
        within_steps.extend(NodeId::each(&body.nodes).map(|(node, _)| relevance.before(id, at, node)));
    }
    between_steps.extend(system.pauses.of(id).map(|(body, node)| relevance.before(id, body, node)));
    let mut keeps = Keeps::new();
    for (body, var, keep) in between_steps.iter().chain(&within_steps).flat_map(|live| live.iter()) {
        let known = keeps.entry((body, var)).or_default();
        *known = known.join(keep);
    }
    (keeps, between_steps.into_iter().flat_map(Live::iter).map(|(body, var, _)| (body, var)).collect())
}

impl<'a> Writer<'a> {
    /// The set of the running instance.
    pub fn own(&self) -> ProcessId {
        self.step.source.map(|(process, _)| process).unwrap_or_default()
    }

    /// The position of the running instance in its set.
    pub fn me(&self) -> Term {
        self.step.source.map_or(ZERO, |(process, _)| self.me_in(process))
    }

    /// The same within the proctype of `process`.
    pub fn me_in(&self, process: ProcessId) -> Term {
        if self.slots(process) > 1 { Term::Me } else { ZERO }
    }

    /// How many instances a set has room for.
    pub fn slots(&self, process: ProcessId) -> i64 {
        self.sets[process.index()].slots.into()
    }

    /// Whether the running instance is where the present step starts.
    pub fn is_at_source(&mut self) -> Term {
        let Some((process, at)) = self.step.source else { return TRUE };
        self.state_of(process, &self.me()).is(&self.sets[process.index()].locations[at].number)
    }

    pub fn own_pid(&self) -> Num {
        self.pid(self.own(), &self.me())
    }

    /// A number that each instance of a set has.
    pub fn member(&mut self, process: ProcessId, name: &str, high: i64, position: &Term) -> Term {
        let set = &self.sets[process.index()];
        self.helper(&format!("{}__{name}", set.name), &Region::State, set.slots, high).at(position)
    }

    /// The number of the location of an instance; 0 where there is none.
    pub fn state_of(&mut self, process: ProcessId, position: &Term) -> Term {
        self.member(process, "state", self.sets[process.index()].locations.len() as i64, position)
    }

    pub fn is_alive(&mut self, process: ProcessId, position: &Term) -> Term {
        match &self.sets[process.index()] {
            set if set.slots == 0 => FALSE,
            set if set.is_created || set.may_stop => self.state_of(process, position).is_not(0),
            _ => TRUE,
        }
    }

    /// Whether an instance waits in one of the locations that pass `test`.
    pub fn waits_in(&mut self, process: ProcessId, position: &Term, test: impl Fn(&State) -> bool) -> Term {
        let state = self.state_of(process, position);
        let passes =
            |it: &&Location| matches!(it.point, Point::Waiting(id) if test(&it.frame.body.states[id]));
        let locations = self.sets[process.index()].locations.iter().filter(passes);
        Term::any(locations.map(|it| state.is(&it.number)))
    }

    /// Whether `pid` belongs to a slot of a set, whether or not that is taken.
    pub fn is_of_set(&self, process: ProcessId, pid: &Num) -> Term {
        let first = self.sets[process.index()].first_pid;
        pid.within(first, first + self.slots(process) - 1)
    }

    /// The instance of a set that has this PId.
    pub fn addressee(&mut self, process: ProcessId, pid: &Num) -> Lookup {
        let is_inside = self.is_of_set(process, pid);
        let is_single = self.slots(process) <= 1 || is_inside.is_false();
        let position = if is_single { ZERO } else { pid.term.minus(self.pid(process, &ZERO).term) };
        Lookup { exists: is_inside.and(self.is_alive(process, &position)), position }
    }

    /// The instance with this number in order of creation.
    pub fn numbered(&mut self, process: ProcessId, number: u32) -> Lookup {
        if number == if_ir::ONLY_INSTANCE && self.slots(process) > 0 {
            return self.in_slot(process, 0);
        }
        let (number, slots) = (i64::from(number), self.slots(process));
        if !self.sets[process.index()].is_created {
            let absent = Lookup { exists: FALSE, position: ZERO };
            return if (1..=slots).contains(&number) { self.in_slot(process, number - 1) } else { absent };
        }
        let is_here: Vec<Term> =
            (0..slots).map(|at| self.member(process, "number", number, &at.into()).is(number)).collect();
        let position =
            (0..).zip(&is_here).fold(ZERO, |others, (at, is_here)| is_here.select(Term::Int(at), others));
        Lookup { exists: Term::any(is_here), position }
    }

    pub fn in_slot(&mut self, process: ProcessId, slot: i64) -> Lookup {
        Lookup { exists: self.is_alive(process, &slot.into()), position: slot.into() }
    }

    /// The number of the location at `point` in `frame`, within `calls` if it is paused. It is added if it is new.
    pub fn location(&mut self, frame: &Rc<Frame<'a>>, point: Point, calls: &[Activation<'a>]) -> usize {
        let process = self.own();
        let set = &self.sets[process.index()];
        let within = calls.iter().map(|call| format!(" {:?} {:?}", call.frame.calls(), call.node));
        let key = format!("{:?} {point:?}{}", frame.calls(), within.collect::<String>());
        let identity = (frame.id, key.clone());
        if let Some(known) = set.location_numbers.get(&identity) {
            return *known;
        }
        let (name, table) = match point {
            Point::Start => ("start".to_owned(), None),
            Point::Paused(node) => (format!("paused_{}", frame.body.nodes[node].place.line), None),
            Point::Waiting(state) => {
                let table = &frame.body.states[state];
                let prefix =
                    if frame.id == BodyId::MAIN { String::new() } else { format!("{}_", frame.body.name) };
                (prefix + &table.name, Some(table))
            }
        };
        let is_end = self.options.severity(FindingKind::Deadlock) != Severity::Error
            || table.is_some_and(|table| self.system.is_end_state(process, table));
        let constant = self.facts.names.get(Scope::Process(process.0), &key, &format!("in_{name}"));
        let number = Term::Named(format!("{}__{constant}", set.name).into(), set.locations.len() as i64 + 1);
        let label = self.facts.names.label(process.0, &key, &name, is_end);
        let set = &mut self.sets[process.index()];
        set.location_numbers.insert(identity, set.locations.len());
        set.locations.push(Location { frame: frame.clone(), point, calls: calls.into(), number, label });
        set.locations.len() - 1
    }

    /// Finds the first locations of a set. A start transition that only names a state is taken at once,
    /// unless a property might see that, since every order of such starts would be further states.
    pub fn begin_set(&mut self, process: ProcessId) {
        let (set, properties) = (&self.sets[process.index()], &self.system.properties);
        let is_unobserved = properties.list.is_empty() && properties.filters.is_empty();
        let may_skip_start = !set.is_created && is_unobserved && self.model.runtime.is_standard();
        let frame = Frame::main(set.process);
        self.step.source = Some((process, 0));
        self.location(&frame, Point::Start, &[]);
        for state in self.entered_states(process) {
            self.location(&frame, Point::Waiting(state), &[]);
        }
        let body = self.request.labelled.unwrap_or(self.system).model.processes[process].main();
        let nodes = if_ir::flow::reachable(body, body.start.entry).into_iter();
        let first = nodes.map(|it| &body.nodes[it].action).find(|it| !matches!(it, Action::Join(_)));
        if may_skip_start && let Some(&Action::NextState(state)) = first {
            self.sets[process.index()].first = self.location(&frame, Point::Waiting(state), &[]);
        }
        self.step.source = None;
    }

    pub fn live(&self, process: ProcessId, location: &Location) -> &'a Live {
        let relevance = &self.observed().relevance;
        match location.point {
            Point::Start => relevance.at_start(process),
            Point::Waiting(state) => relevance.in_state(process, location.frame.id, state),
            Point::Paused(node) => relevance.before(process, location.frame.id, node),
        }
    }

    /// Puts a new instance into an empty slot.
    pub fn spawn(&mut self, process: ProcessId, position: &Term, arguments: &[Val], parent: Option<Num>) {
        let set = &self.sets[process.index()];
        let (location, main) = (set.locations[set.first].clone(), set.process.main());
        let live = self.live(process, &location).iter();
        for (_, var, keep) in live.filter(|(body, ..)| *body == BodyId::MAIN) {
            let argument = argument_for(main, var, arguments);
            let parent = parent.clone().filter(|_| var == VarId::PARENT).map(Val::Num);
            let variable = &main.variables[var];
            let (given, around) = (argument.or(parent), self.at.place);
            if given.is_none() {
                self.at.place = variable.place;
            }
            let val = given.unwrap_or_else(|| self.constant(variable.sort, &variable.initial));
            let store = self.storage(process, Root::main(var), position, keep);
            self.store(&store, &val);
            self.at.place = around;
        }
        let state = self.state_of(process, position);
        self.set(&state, location.number);
        let most = i64::from(self.system.sets[process.index()].numbered);
        if most > 0 {
            let name = format!("{}__made", self.sets[process.index()].name);
            let made = self.helper(&name, &Region::State, 1, most).at(ZERO);
            let number = self.member(process, "number", most, position);
            self.when(&made.below(most), |w| {
                w.set(&made, made.plus(1));
                w.set(&number, &made);
            });
        }
    }

    pub fn create(&mut self, process: ProcessId, arguments: &[Expr]) {
        let (arguments, slot) = (self.values(arguments), self.temporary(0));
        let set = &self.sets[process.index()];
        let (slots, definition) = (i64::from(set.slots), set.process);
        let is_taken = slot.below(slots).and(self.is_alive(process, &slot));
        self.emit(Stmt::While(is_taken, vec![Stmt::set(&slot, slot.plus(1))]));
        let has_room = if definition.maximum.map(i64::from) == Some(slots) {
            slot.below(slots)
        } else {
            let message = format!("{} would have more than {slots} instances", definition.name);
            self.check(slot.below(slots), FindingKind::InstanceBound, &message);
            TRUE
        };
        let make = |w: &mut Self| {
            w.spawn(process, &slot, &arguments, Some(w.own_pid()));
            w.set_pid(VarId::OFFSPRING, w.pid(process, &slot));
        };
        self.either(&has_room, make, |w| w.set_pid(VarId::OFFSPRING, Num::constant(0)));
    }

    /// Ends the step, and clears what cannot matter at `point` of the running body.
    pub fn end_in(&mut self, point: Point) {
        let Some(frame) = self.at.frame.clone() else { return };
        let at = self.location(&frame, point, &[]);
        self.end_at(at);
    }

    /// The same at the location with this number.
    pub fn end_at(&mut self, at: usize) {
        let Some((process, source)) = self.step.source else { return };
        let target = self.sets[process.index()].locations[at].clone();
        self.for_both(|w| w.forget(Some(&target)));
        let state = self.state_of(process, &self.me());
        if at != source || !self.entered_states(process).is_empty() {
            self.set(&state, target.number);
        }
        self.end_step(Some(at));
    }

    /// Leaves the step with the instance at the location `target`, or stopped.
    pub fn end_step(&mut self, target: Option<usize>) {
        self.step.targets.insert(target);
        self.emit(Stmt::Goto(self.step.done.clone()));
    }

    /// Clears what the step may have left in variables that are dead at `target`.
    fn forget(&mut self, target: Option<&Location>) {
        let Some((process, source)) = self.step.source else { return };
        let set = &self.sets[process.index()];
        let source = set.locations[source].clone();
        let mut held = BTreeMap::new();
        for (body, var, keep) in self.live(process, &source).iter() {
            let frames = source.frame.chain().filter(|frame| frame.id == body);
            held.extend(frames.map(|frame| (frame.root(var), keep.clone())));
        }
        let written = self.facts.written.get(&self.step.key).into_iter().flatten();
        for &root in written.filter(|root| set.is_persistent(**root)) {
            held.insert(root, set.keep(self.at.mode, root));
        }
        for (root, keep) in held {
            let target = target.filter(|it| it.frame.chain().any(|frame| frame.root(root.var) == root));
            let kept = target.map_or(&Keep::Nothing, |it| self.live(process, it).get(root.body, root.var));
            let [store, kept] = [&keep, kept].map(|keep| self.storage(process, root, &self.me(), keep));
            self.trim(&store, &kept.form, 1);
        }
    }

    pub fn stop(&mut self) {
        let (process, me) = (self.own(), self.me());
        self.for_both(|w| w.forget(None));
        self.at.frame.clone().iter().flat_map(|frame| frame.chain()).for_each(|frame| self.clear_keys(frame));
        for timer in self.sets[process.index()].timers.clone() {
            self.each_timer(process, timer, &me).iter().for_each(|it| self.log_end_if_running(it));
            let store = self.timer(process, timer, &me);
            self.clear(&store);
        }
        for (port, signals) in self.ports(process, &me) {
            self.flush(&port);
            if let Some(&signal) = signals.first() {
                let is_late = self.late_in_queue(signal);
                self.set(&is_late, false);
            }
        }
        let state = self.state_of(process, &me);
        self.set(&state, 0);
        if self.system.sets[process.index()].numbered > 0 {
            let number = self.member(process, "number", 1, &me);
            self.set(&number, 0);
        }
        if self.sets[process.index()].is_created {
            self.for_both(Self::make_pid_stale);
        }
        self.end_step(None);
    }

    /// Makes the PId of the stopping instance a stale one, and numbers all stale PIds by their first
    /// occurrence. So they differ from each other and from every live one, and their numbers stay small.
    fn make_pid_stale(&mut self) {
        let (own, first, last) = (self.own_pid().term, self.first_stale(), self.last_pid());
        let stale = self.helper("sdl__stale", &Region::Table, (last - first + 1) as u32, last);
        let (count, at) = (self.register("stale_count"), self.register("stale_at"));
        let renumber = self.block(|w| {
            w.visit_state(|role| role == Role::Pid, &|w, Visited { cell, value: pid, .. }| {
                if let Some(id) = cell {
                    w.facts.cells.widen(id, (0, last), (0, last));
                }
                w.when(&pid.is(&own).or(pid.at_least(first).and(pid.at_most(last))), |w| {
                    w.set(&at, 0);
                    let next = vec![Stmt::set(&at, at.plus(1))];
                    w.emit(Stmt::While(at.below(&count).and(stale.at(&at).is_not(&pid)), next));
                    w.bound(at.at_most(last - first), "too many PIds of stopped instances are remembered");
                    w.set(&stale.at(&at), &pid);
                    w.set(&count, at.is(&count).select(count.plus(1), &count));
                    w.set(&pid, at.plus(first));
                });
            });
        });
        if !renumber.is_empty() {
            self.set(&count, 0);
            self.extend(renumber);
        }
    }

    /// Every slot of every set.
    pub fn positions(&self) -> Vec<(ProcessId, Term)> {
        let sets = (0..self.sets.len()).map(ProcessId::new);
        sets.flat_map(|id| (0..self.slots(id)).map(move |at| (id, Term::Int(at)))).collect()
    }
}
