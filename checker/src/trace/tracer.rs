//! Follows a run twice over: as the search saw it, and with every value that the search forgot.

use std::collections::BTreeMap;

use if_ir::{BodyId, Decimal, FindingKind, Pid, Place, Rational, SortId, SortKind, Value, VariableKind};
use num_traits::CheckedAdd;

use super::{Change, Event, EventKind, Late, Signal, Trace, TraceStep};
use crate::interpreter::tape::{Halt, Journal, Tape};
use crate::interpreter::transition::End;
use crate::step::{Destination, Recorded};
use crate::{Actor, Frame, Instance, Interpreter, Label, Message, Slot, State, Step, StepId};

/// How many actions of a transition that never ends are shown.
const ENDLESS_FUEL: u64 = 40;

/// An array with more changed elements than this is shown whole.
const MAX_CHANGED_ELEMENTS: usize = 8;

/// Describes a run step by step. Clone it to go back.
#[derive(Clone)]
pub struct Tracer<'a> {
    interpreter: &'a Interpreter<'a>,
    unsliced: Interpreter<'a>,
    /// The present state of each of the two interpreters.
    state: State,
    shown: State,
    now: Rational,
    /// The name of the latest instance in each slot.
    names: Vec<String>,
    /// How many instances each set has had.
    made: Vec<u32>,
    /// The name behind each stale PId of `shown`.
    stale: BTreeMap<Pid, String>,
}

/// A step that was taken again, to see what happens in it.
struct Replayed {
    journal: Journal,
    /// The shown state after it, unless it is cut.
    after: Option<State>,
    /// The moving instance as it was when it stopped moving.
    instance: Option<Instance>,
}

/// The trace of these steps from the first state, up to the first that is not possible.
pub fn trace_of(interpreter: &Interpreter, steps: &[StepId]) -> Trace {
    let mut tracer = Tracer::new(interpreter);
    let steps = steps.iter().map_while(|id| interpreter.step(tracer.state(), id).map(|it| tracer.take(&it)));
    Trace { steps: steps.collect(), loop_start: None }
}

impl Trace {
    /// The trace of these steps from the first state.
    pub(crate) fn along(interpreter: &Interpreter, steps: &[Step]) -> Self {
        let mut tracer = Tracer::new(interpreter);
        Self { steps: steps.iter().map(|step| tracer.take(step)).collect(), loop_start: None }
    }
}

impl<'a> Tracer<'a> {
    /// A tracer at the first state.
    pub fn new(interpreter: &'a Interpreter<'a>) -> Self {
        let unsliced = interpreter.unsliced();
        let mut tracer = Self {
            interpreter,
            state: interpreter.initial(),
            shown: unsliced.initial(),
            unsliced,
            now: 0.into(),
            names: vec![String::new(); interpreter.slot_count()],
            made: vec![0; interpreter.model.processes.len()],
            stale: BTreeMap::new(),
        };
        for slot in 0..interpreter.slot_count() {
            if tracer.state.instances[slot].is_some() {
                tracer.name_instance(slot);
            }
        }
        tracer
    }

    /// The present state, as a search sees it.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The present state with every value, for [`Self::value`] and [`Self::signal`].
    pub fn shown(&self) -> &State {
        &self.shown
    }

    /// The time since the first state.
    pub fn now(&self) -> Rational {
        self.now
    }

    /// The name of the instance in `slot`.
    pub fn name(&self, slot: Slot) -> &str {
        &self.names[slot]
    }

    /// A value of the shown state as SDL text.
    pub fn value(&self, sort: SortId, value: &Value) -> String {
        let pids = |pid| self.pid(pid);
        self.interpreter.model.sorts.show(sort, value).at(self.now).naming(&pids).to_string()
    }

    /// A signal of the shown state.
    pub fn signal(&self, message: &Message) -> Signal {
        let signal = &self.interpreter.model.signals[message.signal];
        let values =
            signal.parameters.iter().zip(&message.arguments).map(|(sort, value)| self.value(*sort, value));
        Signal { name: signal.name.clone(), values: values.collect() }
    }

    /// The SDL state of the instance in `slot`, as `state` or `procedure.state`.
    pub fn state_name(&self, slot: Slot) -> Option<String> {
        let name = &self.interpreter.waiting_in(&self.state, slot)?.name;
        Some(self.qualified(slot, self.state.instances[slot].as_ref()?.body(), name))
    }

    /// Takes one of the steps of [`Self::state`]. A step that is cut leaves the tracer where it was.
    pub fn take(&mut self, step: &Step) -> TraceStep {
        let (actor, moving) = (step.id.actor, step.id.actor.instance());
        let passed =
            step.log.labels.iter().find_map(|it| if let Label::Tick(time) = it { Some(*time) } else { None });
        let (from, time, name) =
            (moving.and_then(|slot| self.state_name(slot)), Decimal(self.now).to_string(), self.actor(actor));
        let Replayed { journal, after, instance } = self.replay(step, passed.unwrap_or_default());
        let mut events = self.events(&journal, step);
        // A loop that never ends repeats its events.
        events.dedup_by(|a, b| step.target.is_none() && a == b);
        let mut changes =
            moving.zip(instance).map(|(slot, after)| self.changes(slot, &after)).unwrap_or_default();
        changes.extend(after.iter().flat_map(|after| self.changes_of_callees(&journal, moving, after)));
        if let Some((target, after)) = step.target.clone().zip(after) {
            for (_, entry) in &journal {
                if let Recorded::Retire(pid) = entry {
                    self.stale.insert(*pid, name.clone());
                }
            }
            self.now = passed.and_then(|passed| self.now.checked_add(&passed)).unwrap_or(self.now);
            (self.state, self.shown) = (target, after);
        }
        let is_cut = step.target.is_none();
        let to = moving.filter(|_| !is_cut).and_then(|slot| self.state_name(slot));
        let first = journal.iter().find(|(_, entry)| !matches!(entry, Recorded::Pick(..)));
        let place = first.and_then(|(place, _)| known(*place));
        TraceStep { id: step.id.clone(), time, actor: name, place, from, to, events, changes, is_cut }
    }

    /// Takes `step` with every value. Where that goes another way than the search, it takes it as the search did.
    fn replay(&self, step: &Step, passed: Rational) -> Replayed {
        let cause = step.log.notes.last().filter(|_| step.target.is_none()).map(|note| note.kind);
        let new_tape = || {
            let mut tape = Tape::following(&step.id.choices);
            if cause == Some(FindingKind::EndlessTransition) {
                tape.fuel = ENDLESS_FUEL;
            }
            tape
        };
        let follow = |interpreter: &Interpreter, state: &State| {
            let mut tape = new_tape();
            let after = interpreter.follow(state, step.id.actor, passed, &mut tape);
            (after, tape.journal.unwrap_or_default())
        };
        let positions =
            |state: &State| Vec::from_iter(state.instances.iter().map(|it| Some(it.as_ref()?.position)));
        // With every value at hand, the bounds on values are not where the search met them.
        if cause != Some(FindingKind::ValueBound) {
            let (after, journal) = follow(&self.unsliced, &self.shown);
            let agrees = match (&after, &step.target) {
                (Ok(after), Some(target)) => positions(after) == positions(target),
                (after, target) => matches!(after, Err(Halt::Cut(_))) && target.is_none(),
            };
            if agrees {
                let is_endless =
                    |end: &End| matches!(end, End::Cut(it) if it.kind == FindingKind::EndlessTransition);
                let reaction = self.unsliced.react_as(&self.shown, step.id.actor, &mut new_tape()).ok();
                let instance = reaction.and_then(|(_, it)| (!is_endless(&it.end)).then_some(it.instance));
                return Replayed { journal, after: after.ok(), instance };
            }
        }
        let (_, journal) = follow(self.interpreter, &self.state);
        Replayed { journal, after: step.target.clone(), instance: None }
    }

    /// Gives the new instance in `slot` its name.
    fn name_instance(&mut self, slot: Slot) -> &str {
        let (id, process) = (self.interpreter.owner(slot).index(), self.interpreter.process(slot));
        let set = self.interpreter.system.sets[id];
        self.made[id] += 1;
        let is_alone = set.capacity == 1 && !set.created;
        self.names[slot] =
            if is_alone { process.name.clone() } else { format!("{}[{}]", process.name, self.made[id]) };
        &self.names[slot]
    }

    fn pid(&self, pid: Pid) -> String {
        match pid {
            Pid::Null => "null".to_owned(),
            Pid::Environment => "env".to_owned(),
            Pid::Instance(process, at) => {
                self.names[self.interpreter.slots(process).start + at as usize].clone()
            }
            Pid::Stale(_) => self.stale.get(&pid).map_or("stopped", String::as_str).to_owned(),
        }
    }

    /// The instance, the channel, `env` or `time`.
    pub fn actor(&self, actor: Actor) -> String {
        match actor {
            Actor::Instance(slot) | Actor::Spontaneous(slot) | Actor::Timer(slot, _) => {
                self.names[slot].clone()
            }
            Actor::Channel(channel) => self.interpreter.model.channels[channel].name.clone(),
            Actor::Environment(..) => "env".to_owned(),
            Actor::Time => "time".to_owned(),
        }
    }

    fn destination(&self, destination: Destination) -> String {
        self.actor(match destination {
            Destination::Environment => return "env".to_owned(),
            Destination::Port(slot) => Actor::Instance(slot),
            Destination::Channel(channel, _) => Actor::Channel(channel),
        })
    }

    fn events(&mut self, journal: &Journal, step: &Step) -> Vec<Event> {
        let model = self.interpreter.model;
        let mut arrivals = journal.iter().filter_map(|(_, entry)| match *entry {
            Recorded::Arrival(to) => Some((to, false)),
            Recorded::Refusal(to) => Some((Some(to), true)),
            _ => None,
        });
        let mut events = Vec::new();
        for (place, entry) in journal {
            let kind = match entry {
                Recorded::Start => EventKind::Start,
                Recorded::Resume => EventKind::Resume,
                Recorded::Continuous => EventKind::Continuous,
                Recorded::Spontaneous => EventKind::Spontaneous,
                Recorded::Input(it) => {
                    EventKind::Input { signal: self.signal(it), sender: self.pid(it.sender) }
                }
                Recorded::Discard(it) => {
                    EventKind::Discard { signal: self.signal(it), sender: self.pid(it.sender) }
                }
                Recorded::Send(it) => {
                    let Some((to, is_refused)) = arrivals.next() else { continue };
                    let (sender, to) = (self.pid(it.sender), to.map(|to| self.destination(to)));
                    EventKind::Output { signal: self.signal(it), sender, to, is_refused }
                }
                Recorded::Expire(it) => EventKind::Expire {
                    timer: self.signal(it),
                    is_refused: arrivals.next().is_some_and(|(_, is_refused)| is_refused),
                },
                Recorded::Set(it, after) => {
                    EventKind::Set { timer: self.signal(it), after: Decimal(*after).to_string() }
                }
                Recorded::Reset(it) => EventKind::Reset { timer: self.signal(it) },
                Recorded::Create(process, slot) => {
                    let instance = slot.map(|slot| self.name_instance(slot).to_owned());
                    EventKind::Create { process: model.processes[*process].name.clone(), instance }
                }
                Recorded::Invoke(slot, body, values) => {
                    let callee = &self.interpreter.process(*slot).bodies[*body];
                    // What observers and their hidden helpers do shows in its results.
                    if callee.name.is_empty() {
                        continue;
                    }
                    let sorts = callee.parameters.iter().map(|id| callee.variables[*id].sort);
                    let values = sorts.zip(values).map(|(sort, value)| self.value(sort, value)).collect();
                    let procedure = Signal { name: callee.name.clone(), values };
                    EventKind::Call { procedure, instance: self.names[*slot].clone() }
                }
                Recorded::Enter(slot, state) => EventKind::Enter {
                    instance: self.names[*slot].clone(),
                    state: self.interpreter.process(*slot).main().states[*state].name.clone(),
                },
                Recorded::Stop => EventKind::Stop,
                Recorded::Branch { informal } => EventKind::Branch { informal: *informal },
                Recorded::Pick(sort, value, external) => {
                    let external = external.map(|id| model.externals[id].name.clone());
                    EventKind::Pick { value: self.value(*sort, value), external }
                }
                Recorded::Write(values) => EventKind::Write {
                    text: values.iter().map(|(sort, value)| model.sorts.written(*sort, value)).collect(),
                },
                Recorded::Tick(duration) => EventKind::Tick {
                    duration: Decimal(*duration).to_string(),
                    late: self.late_signals(step),
                },
                Recorded::Arrival(_) | Recorded::Refusal(_) | Recorded::Retire(_) => continue,
            };
            let is_refusal = matches!(
                kind,
                EventKind::Output { is_refused: true, .. } | EventKind::Expire { is_refused: true, .. }
            );
            events.push(Event { kind, place: known(*place) });
            if is_refusal && self.interpreter.system.options.on_full == if_ir::OnFull::Cut {
                break;
            }
        }
        events
    }

    /// The signals that become late in a step of time.
    fn late_signals(&self, step: &Step) -> Vec<Late> {
        let mut late = Vec::new();
        for (queue, after) in step.target.iter().flat_map(|target| target.queues.iter().enumerate()) {
            let within = self.actor(match queue.checked_sub(self.interpreter.slot_count()) {
                Some(channel) => Actor::Channel(if_ir::ChannelId::new(channel)),
                None => Actor::Instance(queue),
            });
            let (before, shown) = (&self.state.queues[queue], &self.shown.queues[queue]);
            for ((before, after), shown) in before.iter().zip(after).zip(shown) {
                if after.is_late && !before.is_late {
                    late.push(Late { signal: self.signal(shown), within: within.clone() });
                }
            }
        }
        late
    }

    fn qualified(&self, slot: Slot, body: BodyId, name: &str) -> String {
        match body {
            BodyId::MAIN => name.to_owned(),
            _ => format!("{}.{name}", self.interpreter.process(slot).bodies[body].name),
        }
    }

    fn changes(&self, slot: Slot, after: &Instance) -> Vec<Change> {
        let before: &[Frame] = self.shown.instances[slot].as_ref().map_or(&[], |it| &it.frames);
        let mut changes = Vec::new();
        for (depth, frame) in after.frames.iter().enumerate() {
            let earlier = before.get(depth).filter(|it| (it.body, it.call) == (frame.body, frame.call));
            let declared = self.interpreter.process(slot).bodies[frame.body].variables.iter().enumerate();
            for (at, variable) in declared.filter(|(_, it)| it.kind == VariableKind::Declared) {
                let old = earlier.map_or(&variable.initial, |earlier| &earlier.variables[at]);
                let name = self.qualified(slot, frame.body, &variable.name);
                self.compare(name, variable.sort, old, &frame.variables[at], &mut changes);
            }
        }
        changes
    }

    fn changes_of_callees(&self, journal: &Journal, moving: Option<Slot>, after: &State) -> Vec<Change> {
        let caller = moving.and_then(|slot| self.state.instances[slot].as_ref());
        let is_called = |slot| {
            journal.iter().any(|(_, it)| matches!(it, Recorded::Invoke(callee, ..) if *callee == slot))
                || caller.is_some_and(|it| it.split.calls.iter().any(|call| call.slot == slot))
        };
        let mut all = Vec::new();
        for slot in (0..after.instances.len()).filter(|&slot| Some(slot) != moving && is_called(slot)) {
            let own = after.instances[slot].iter().flat_map(|instance| self.changes(slot, instance));
            let name = &self.names[slot];
            all.extend(own.map(|it| Change { variable: format!("{name}.{}", it.variable), ..it }));
        }
        all
    }

    /// Lists the parts that differ, or the whole where most of it does.
    fn compare(&self, name: String, sort: SortId, old: &Value, new: &Value, changes: &mut Vec<Change>) {
        if old == new {
            return;
        }
        let sorts = &self.interpreter.model.sorts;
        let parts: Vec<(String, SortId)> = match &sorts[sort].kind {
            SortKind::Struct(fields) if sorts.variants(sort).is_none() => {
                fields.iter().map(|it| (format!("{name}!{}", it.name), it.sort)).collect()
            }
            SortKind::Array(index, item) if matches!(new, Value::List(_)) => {
                let indices =
                    sorts[*index].ordinals().into_iter().flatten().flat_map(|(low, high)| low..=high);
                indices.map(|n| (format!("{name}({})", self.value(*index, &Value::Int(n))), *item)).collect()
            }
            _ => Vec::new(),
        };
        let part = |whole: &Value, at: usize| {
            if let Value::List(all) = whole { all[at].clone() } else { whole.clone() }
        };
        let changed: Vec<usize> = (0..parts.len()).filter(|&at| part(old, at) != part(new, at)).collect();
        if changed.len() == parts.len() || changed.len() > MAX_CHANGED_ELEMENTS {
            return changes.push(Change { variable: name, value: self.value(sort, new) });
        }
        for at in changed {
            let (name, sort) = parts[at].clone();
            self.compare(name, sort, &part(old, at), &part(new, at), changes);
        }
    }
}

/// A place in the source, unless it is the default that stands for none.
fn known(place: Place) -> Option<Place> {
    (place.line > 0).then_some(place)
}
