//! Instance sets: where their instances rest, and how they begin and end.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use common::Severity;
use if_ir::{
    Action, BodyId, Expr, FindingKind, Keep, Live, NodeId, Process, ProcessId, SignalId, State, StateId,
    System, VarId,
};

use super::pause::Activation;
use super::{Frame, Root};
use crate::cells::{Home, Role};
use crate::data::{ENVIRONMENT, Num, Val};
use crate::names::{Names, Scope};
use crate::syntax::{Block, Ex, FALSE, Label, Stmt, TRUE, ZERO};
use crate::writer::{Audience, Writer};

/// Spin runs at most 255 processes, and `init`, the clock, the channels and the environment take four.
const MAX_INSTANCES: u32 = 250;

type Keeps = BTreeMap<(BodyId, VarId), Keep>;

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
    lasting: Rc<BTreeSet<(BodyId, VarId)>>,
    /// Where an instance may rest, as far as that has been found. The first is before its start.
    pub locations: Vec<Location<'a>>,
    /// The position of each among them, by its body, its calls and its place there.
    location_numbers: BTreeMap<(BodyId, String), usize>,
    /// Where the initial instances rest.
    pub first: usize,
    /// What works out the conditions that no single expression can tell.
    pub conditions: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Start,
    Waiting(StateId),
    /// In the middle of a transition: before this node, or within the call that it makes.
    Paused(NodeId),
}

#[derive(Clone)]
pub struct Location<'a> {
    pub frame: Rc<Frame<'a>>,
    pub position: Position,
    /// The calls of other functions within which it is paused, outermost first.
    pub calls: Vec<Activation<'a>>,
    /// What the instance's state variable holds there.
    pub number: Ex,
    pub label: Label,
}

impl<'a> Location<'a> {
    pub fn table(&self) -> Option<&'a State> {
        if let Position::Waiting(state) = self.position { Some(&self.frame.body.states[state]) } else { None }
    }
}

impl<'a> Instances<'a> {
    /// Every set, with room for its capacity if Spin can run that many.
    pub fn all(
        system: &'a System,
        labelled: Option<&System>,
        names: &mut Names,
    ) -> Result<Vec<Self>, crate::Refusal> {
        let is_roomy = system.sets.iter().map(|set| set.capacity).sum::<u32>() <= MAX_INSTANCES;
        let (mut all, mut total, invoked) = (Vec::new(), 0, system.model.invoked());
        for ((id, process), set) in ProcessId::each(&system.model.processes).zip(&system.sets) {
            let slots = if is_roomy { set.capacity } else { set.slots };
            let first_pid = ENVIRONMENT + 1 + i64::from(total);
            total += slots;
            if total > MAX_INSTANCES {
                let message = format!(
                    "with {} the system has {total} instances; Spin runs {MAX_INSTANCES}",
                    process.name
                );
                return Err(crate::Refusal { place: process.place, message });
            }
            let [verified, simulated] = [system, labelled.unwrap_or(system)].map(|it| usage(it, id));
            let mut nodes = process.bodies.iter().flat_map(|body| &body.nodes);
            all.push(Self {
                process,
                name: names.get(Scope::File, format!("{id:?}"), &process.name),
                slots,
                first_pid,
                is_created: set.created,
                may_stop: nodes.any(|node| matches!(node.action, Action::Stop)),
                is_invoked: invoked.iter().any(|(callee, _)| *callee == id),
                arriving: BTreeSet::new(),
                timers: BTreeSet::new(),
                lasting: Rc::new(&verified.1 | &simulated.1),
                keeps: Rc::new([verified.0, simulated.0]),
                locations: Vec::new(),
                location_numbers: BTreeMap::new(),
                first: 0,
                conditions: Vec::new(),
            });
        }
        Ok(all)
    }

    pub fn leaves_stale_pids(&self) -> bool {
        self.is_created && self.may_stop
    }

    pub fn keep(&self, audience: Audience, root: Root) -> Keep {
        self.keeps[usize::from(audience == Audience::Simulator)]
            .get(&(root.body, root.var))
            .cloned()
            .unwrap_or_default()
    }

    pub fn is_lasting(&self, root: Root) -> bool {
        self.lasting.contains(&(root.body, root.var))
    }
}

/// All that ever matters of each variable of a process, and which of them matter between steps.
fn usage(system: &System, id: ProcessId) -> (Keeps, BTreeSet<(BodyId, VarId)>) {
    let (mut keeps, mut lasting) = (Keeps::new(), BTreeSet::new());
    let mut add = |live: &Live, is_rest: bool| {
        for (body, var, keep) in live.iter() {
            let known = keeps.entry((body, var)).or_default();
            *known = known.join(keep);
            lasting.extend(is_rest.then_some((body, var)));
        }
    };
    add(system.relevance.at_start(id), true);
    for (at, body) in BodyId::each(&system.model.processes[id].bodies) {
        StateId::each(&body.states)
            .for_each(|(state, _)| add(system.relevance.in_state(id, at, state), true));
        for (node, _) in NodeId::each(&body.nodes) {
            add(system.relevance.before(id, at, node), system.pauses.is_interaction(id, at, node));
        }
    }
    (keeps, lasting)
}

impl<'a> Writer<'a> {
    /// The set of the running instance.
    pub fn own(&self) -> ProcessId {
        self.step.source.map(|it| it.0).unwrap_or_default()
    }

    pub fn me(&self) -> Ex {
        if self.step.source.is_some_and(|it| self.sets[it.0.index()].slots > 1) { Ex::Me } else { ZERO }
    }

    pub fn own_pid(&self) -> Num {
        self.pid(self.own(), &self.me())
    }

    /// A number that each instance of a set has.
    pub fn member(&mut self, process: ProcessId, name: &str, high: i64, position: &Ex) -> Ex {
        let set = &self.sets[process.index()];
        self.helper(&format!("{}__{name}", set.name), &Home::State, set.slots, high).at(position)
    }

    /// The number of the location of an instance; 0 where there is none.
    pub fn state_of(&mut self, process: ProcessId, position: &Ex) -> Ex {
        self.member(process, "state", self.sets[process.index()].locations.len() as i64, position)
    }

    pub fn is_alive(&mut self, process: ProcessId, position: &Ex) -> Ex {
        match &self.sets[process.index()] {
            set if set.slots == 0 => FALSE,
            set if set.is_created || set.may_stop => self.state_of(process, position).is_not(0),
            _ => TRUE,
        }
    }

    /// Whether an instance rests in one of the locations that pass `test`.
    pub fn rests_in(&mut self, process: ProcessId, position: &Ex, test: impl Fn(&State) -> bool) -> Ex {
        let state = self.state_of(process, position);
        let locations =
            self.sets[process.index()].locations.iter().filter(|it| it.table().is_some_and(&test));
        Ex::any(locations.map(|it| state.is(&it.number)))
    }

    /// Whether `pid` belongs to a slot of a set, whether or not that is taken.
    pub fn is_of_set(&self, process: ProcessId, pid: &Num) -> Ex {
        let first = self.first_pid(process);
        pid.within(first, first + i64::from(self.sets[process.index()].slots) - 1)
    }

    /// The position in a set of the instance with this PId, and whether there is one.
    pub fn addressee(&mut self, process: ProcessId, pid: &Num) -> (Ex, Ex) {
        let is_inside = self.is_of_set(process, pid);
        let is_single = self.sets[process.index()].slots <= 1 || is_inside.is_false();
        let position = if is_single { ZERO } else { pid.ex.minus(self.pid(process, &ZERO).ex) };
        let is_alive = self.is_alive(process, &position);
        (position, is_inside.and(is_alive))
    }

    /// Whether the instance with this number in order of creation exists, and its position.
    pub fn numbered(&mut self, process: ProcessId, number: u32) -> (Ex, Ex) {
        if number == if_ir::ONLY_INSTANCE && self.sets[process.index()].slots > 0 {
            return (self.is_alive(process, &ZERO), ZERO);
        }
        let (set, number) = (&self.sets[process.index()], i64::from(number));
        let slots = i64::from(set.slots);
        if !set.is_created {
            let position = Ex::Int(number - 1);
            return if (1..=slots).contains(&number) {
                (self.is_alive(process, &position), position)
            } else {
                (FALSE, ZERO)
            };
        }
        let is_here: Vec<Ex> =
            (0..slots).map(|at| self.member(process, "number", number, &at.into()).is(number)).collect();
        let position =
            (0..).zip(&is_here).fold(ZERO, |others, (at, is_here)| is_here.select(Ex::Int(at), others));
        (Ex::any(is_here), position)
    }

    /// The place of rest at `position` in `frame`, which is added if it is new.
    pub fn location(&mut self, process: ProcessId, frame: &Rc<Frame<'a>>, position: Position) -> usize {
        self.location_within(process, frame, position, Vec::new())
    }

    /// The same for an instance that is paused within `calls`.
    pub fn location_within(
        &mut self,
        process: ProcessId,
        frame: &Rc<Frame<'a>>,
        position: Position,
        calls: Vec<Activation<'a>>,
    ) -> usize {
        let set = &self.sets[process.index()];
        let within = calls.iter().map(|call| format!(" {:?} {:?}", call.frame.calls(), call.node));
        let key = format!("{:?} {position:?}{}", frame.calls(), within.collect::<String>());
        let identity = (frame.id, key.clone());
        if let Some(known) = set.location_numbers.get(&identity) {
            return *known;
        }
        let table =
            if let Position::Waiting(state) = position { Some(&frame.body.states[state]) } else { None };
        let name = match (position, table) {
            (Position::Paused(node), _) => format!("paused_{}", frame.body.nodes[node].place.line),
            (_, Some(table)) if frame.id == BodyId::MAIN => table.name.clone(),
            (_, Some(table)) => format!("{}_{}", frame.body.name, table.name),
            _ => "start".to_owned(),
        };
        let is_end = self.system.options.severity(FindingKind::Deadlock) != Severity::Error
            || table.is_some_and(|table| self.system.is_end_state(process, table));
        let constant = self.facts.names.get(Scope::Process(process.0), key.clone(), &format!("in_{name}"));
        let number = Ex::Named(format!("{}__{constant}", set.name).into(), set.locations.len() as i64 + 1);
        let label = self.facts.names.label(process.0, key, &name, is_end);
        let set = &mut self.sets[process.index()];
        set.location_numbers.insert(identity, set.locations.len());
        set.locations.push(Location { frame: frame.clone(), position, calls, number, label });
        set.locations.len() - 1
    }

    /// Finds the first locations of a set. A start transition that only names a state is taken at once,
    /// unless a property might see that, since every order of such starts would be further states.
    pub fn begin_set(&mut self, process: ProcessId) {
        let set = &self.sets[process.index()];
        let (frame, is_static) = (
            Frame::main(set.process),
            !set.is_created
                && self.system.properties.list.is_empty()
                && self.system.properties.filters.is_empty()
                && self.system.model.runtime.is_standard(),
        );
        self.location(process, &frame, Position::Start);
        for state in self.entered_states(process) {
            self.location(process, &frame, Position::Waiting(state));
        }
        let state = |system: &System| {
            let body = system.model.processes[process].main();
            let mut actions =
                if_ir::flow::reachable(body, body.start.entry).into_iter().map(|it| &body.nodes[it].action);
            let first = actions.find(|action| !matches!(action, Action::Join(_)));
            if let Some(Action::NextState(state)) = first { Some(*state) } else { None }
        };
        if let Some(state) = state(self.labelled.unwrap_or(self.system)).filter(|_| is_static) {
            self.sets[process.index()].first = self.location(process, &frame, Position::Waiting(state));
        }
    }

    pub fn live(&self, process: ProcessId, location: &Location) -> &'a Live {
        let relevance = &self.observed().relevance;
        match location.position {
            Position::Start => relevance.at_start(process),
            Position::Waiting(state) => relevance.in_state(process, location.frame.id, state),
            Position::Paused(node) => relevance.before(process, location.frame.id, node),
        }
    }

    /// Puts a new instance into an empty slot.
    pub fn spawn(&mut self, process: ProcessId, position: &Ex, arguments: &[Val], parent: Option<Num>) {
        let set = &self.sets[process.index()];
        let (location, main) = (set.locations[set.first].clone(), set.process.main());
        for (_, var, keep) in self.live(process, &location).iter().filter(|it| it.0 == BodyId::MAIN) {
            let argument =
                main.parameters.iter().zip(arguments).find(|it| *it.0 == var).map(|it| it.1.clone());
            let parent = parent.clone().filter(|_| var == VarId::PARENT).map(Val::Num);
            let variable = &main.variables[var];
            let (given, around) = (argument.or(parent), self.place);
            if given.is_none() {
                self.place = variable.place;
            }
            let val = given.unwrap_or_else(|| self.constant(variable.sort, &variable.initial));
            let store = self.storage(process, Root::main(var), position, keep);
            self.store(&store, &val);
            self.place = around;
        }
        let state = self.state_of(process, position);
        self.set(&state, location.number);
        let most = i64::from(self.system.sets[process.index()].numbered);
        if most > 0 {
            let name = format!("{}__made", self.sets[process.index()].name);
            let (made, number) = (
                self.helper(&name, &Home::State, 1, most).at(ZERO),
                self.member(process, "number", most, position),
            );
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
        self.emit(Stmt::While(is_taken, vec![Stmt::Assign(slot.clone(), slot.plus(1))]));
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

    /// Ends the step, and clears what cannot matter at `position` of the running body.
    pub fn rest(&mut self, position: Position) {
        let Some(frame) = self.frame.clone() else { return };
        let at = self.location(self.own(), &frame, position);
        self.rest_at(at);
    }

    /// The same at the location with this number.
    pub fn rest_at(&mut self, at: usize) {
        let Some((process, source)) = self.step.source else { return };
        let target = self.sets[process.index()].locations[at].clone();
        self.for_both(|w| w.forget(Some(&target)));
        let state = self.state_of(process, &self.me());
        if at != source || !self.entered_states(process).is_empty() {
            self.set(&state, target.number);
        }
        self.end_step(Some(at));
    }

    pub fn end_step(&mut self, target: Option<usize>) {
        self.step.targets.insert(target);
        self.emit(Stmt::Goto(self.step.done.clone()));
    }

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
        held.extend(
            written.filter(|root| set.is_lasting(**root)).map(|root| (*root, set.keep(self.audience, *root))),
        );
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
        self.frame.clone().iter().flat_map(|frame| frame.chain()).for_each(|frame| self.clear_keys(frame));
        for timer in self.sets[process.index()].timers.clone() {
            self.each_timer(process, timer, &me).iter().for_each(|it| self.tell_if_running(it));
            let store = self.timer(process, timer, &me);
            self.clear(&store);
        }
        for (port, signals) in self.ports(process, &me) {
            self.flush(&port);
            if let Some(is_late) = signals.first().and_then(|signal| self.late_in_queue(*signal)) {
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
            self.for_both(Self::retire_pid);
        }
        self.end_step(None);
    }

    /// Makes the PId of the stopping instance a stale one, and numbers all stale PIds by their first
    /// occurrence. So they differ from each other and from every live one, and their numbers stay small.
    fn retire_pid(&mut self) {
        let (own, first, last) = (self.own_pid().ex, self.first_stale(), self.last_pid());
        let stale = self.helper("sdl__stale", &Home::Table, (last - first + 1) as u32, last);
        let (count, at) = (self.register("stale_count"), self.register("stale_at"));
        let renumber = self.block(|w| {
            w.sweep(|role| role == Role::Pid, &|w, id, pid| {
                if let Some(id) = id {
                    w.facts.cells.admit(id, (0, last), (0, last));
                }
                w.when(&pid[0].is(&own).or(pid[0].at_least(first).and(pid[0].at_most(last))), |w| {
                    w.set(&at, 0);
                    let next = vec![Stmt::Assign(at.clone(), at.plus(1))];
                    w.emit(Stmt::While(at.below(&count).and(stale.at(&at).is_not(&pid[0])), next));
                    w.bound(at.at_most(last - first), "too many PIds of stopped instances are remembered");
                    w.set(&stale.at(&at), &pid[0]);
                    w.set(&count, at.is(&count).select(count.plus(1), &count));
                    w.set(&pid[0], at.plus(first));
                });
            });
        });
        if !renumber.is_empty() {
            self.set(&count, 0);
            self.extend(renumber);
        }
    }
}
