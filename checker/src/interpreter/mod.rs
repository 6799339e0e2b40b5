//! The plain interpreter, which defines what a step is.

mod atoms;
pub(crate) mod effect;
mod environment;
mod eval;
mod invocation;
pub(crate) mod late;
mod loops;
mod pause;
pub(crate) mod select;
pub(crate) mod steps;
mod summary;
pub(crate) mod tape;
pub(crate) mod time;
pub(crate) mod transition;

use std::ops::Range;
use std::sync::Arc;

pub use atoms::evaluate;
pub use if_ir::ExternalCode;
use if_ir::{
    Body, BodyId, ChannelId, Live, Model, NodeId, Pid, Process, ProcessId, System, Timers, Value, VarId,
};
use select::LiveInstance;
use summary::Summaries;
pub use transition::MAX_CALL_DEPTH;

use crate::reached::Stretches;
use crate::{Actor, Frame, Globals, Instance, Position, Slot, Split, State};

/// Runs a closed system.
#[derive(Clone)]
pub struct Interpreter<'a> {
    pub(crate) system: &'a System,
    pub(crate) model: &'a Model,
    /// Whether it computes and keeps every value, to show a step that a search has found.
    pub(crate) is_tracing: bool,
    external: Option<&'a dyn ExternalCode>,
    /// The first slot of each set, and then the number of slots.
    first_slots: Vec<Slot>,
    /// The set of each slot.
    owners: Vec<ProcessId>,
    properties_read_now: bool,
    summaries: Arc<Summaries>,
    uses_summaries: bool,
    pub(crate) stretches: Arc<Stretches<'a>>,
}

impl<'a> Interpreter<'a> {
    /// An interpreter whose states hold only what can matter.
    pub fn new(system: &'a System, external: Option<&'a dyn ExternalCode>) -> Self {
        let (mut first_slots, mut owners) = (vec![0], Vec::new());
        for (process, set) in system.sets.iter().enumerate() {
            owners.extend(std::iter::repeat_n(ProcessId::new(process), set.slots as usize));
            first_slots.push(owners.len());
        }
        let properties_read_now = system.properties_read_now();
        Self {
            system,
            model: &system.model,
            is_tracing: false,
            external: external.or(system.model.code.as_deref()),
            first_slots,
            owners,
            properties_read_now,
            summaries: Arc::new(Summaries::new(system)),
            uses_summaries: true,
            stretches: Arc::new(Stretches::new(&system.model)),
        }
    }

    /// A copy that runs every procedure step by step, to test the summaries against.
    pub(crate) fn plain(&self) -> Self {
        Self { uses_summaries: false, ..self.clone() }
    }

    /// A copy that forgets no value. It can only follow steps that this one has found.
    pub(crate) fn unsliced(&self) -> Self {
        Self { model: &self.system.unsliced, is_tracing: true, ..self.plain() }
    }

    /// The system that it runs.
    pub fn system(&self) -> &'a System {
        self.system
    }

    /// The state before the first step.
    pub fn initial(&self) -> State {
        let mut instances = vec![None; self.slot_count()];
        let mut numbered = Vec::new();
        for ((id, process), set) in ProcessId::each(&self.model.processes).zip(&self.system.sets) {
            for (number, slot) in (1..=process.initial).zip(self.slots(id)) {
                let number = if number <= set.numbered { number } else { 0 };
                instances[slot] = Some(Instance { number, ..self.spawn(slot, Vec::new(), Pid::Null) });
            }
            numbered.push(process.initial.min(set.numbered));
        }
        let queues = vec![Vec::new(); self.unit_count()];
        State { instances, queues, globals: Globals { numbered, ..Globals::default() } }
    }

    /// How many instances a state has room for.
    pub fn slot_count(&self) -> usize {
        self.owners.len()
    }

    /// Whether each instance has one port, and no filter or order of starts holds a step back. No signal is late,
    /// and the environment is polite.
    pub(crate) fn has_plain_steps(&self) -> bool {
        let runtime = &self.model.runtime;
        runtime.interfaces.is_none()
            && runtime.start_order.is_empty()
            && self.system.properties.filters.is_empty()
            && self.system.options.late == 0
            && self.system.options.impolite == 0
    }

    /// Whether an atom looks into a port.
    pub(crate) fn properties_read_ports(&self) -> bool {
        let mut parts = self.system.properties.expressions().flat_map(if_ir::Expr::walk);
        parts.any(|part| matches!(part.kind, if_ir::ExprKind::Queued(..)))
    }

    /// How many units there are: the slots, and then the channels. Each has one queue.
    pub(crate) fn unit_count(&self) -> usize {
        self.slot_count() + self.model.channels.len()
    }

    /// The position of a channel among the units and queues.
    pub(crate) fn queue_of(&self, channel: ChannelId) -> usize {
        self.slot_count() + channel.index()
    }

    /// The unit that a step is of, or that the environment sends to.
    #[inline]
    pub(crate) fn unit(&self, actor: Actor) -> Option<usize> {
        match actor {
            Actor::Instance(slot)
            | Actor::Spontaneous(slot)
            | Actor::Timer(slot, _)
            | Actor::Environment(slot, _) => Some(slot),
            Actor::Channel(channel) => Some(self.queue_of(channel)),
            Actor::Time => None,
        }
    }

    /// The slot that `value` is the PId of.
    pub(crate) fn slot_of(&self, value: &Value) -> Option<Slot> {
        let Value::Pid(Pid::Instance(process, nth)) = value else { return None };
        self.slots(*process).nth(*nth as usize)
    }

    /// The slots of a set.
    pub fn slots(&self, process: ProcessId) -> Range<Slot> {
        self.first_slots[process.index()]..self.first_slots[process.index() + 1]
    }

    /// The set that a slot belongs to.
    pub fn owner(&self, slot: Slot) -> ProcessId {
        self.owners[slot]
    }

    /// The definition of the instances in a slot.
    pub fn process(&self, slot: Slot) -> &'a Process {
        &self.model.processes[self.owner(slot)]
    }

    /// The SDL state in which the instance in `slot` waits.
    pub fn waiting_in(&self, state: &State, slot: Slot) -> Option<&'a if_ir::State> {
        let instance = state.instances[slot].as_ref()?;
        let Position::Waiting(id) = instance.position else { return None };
        Some(&self.process(slot).bodies[instance.body()].states[id])
    }

    /// Whether each signal has a queue of its own. A port is then sorted by signal, and else by arrival.
    pub(crate) fn has_interfaces(&self) -> bool {
        self.model.runtime.interfaces.is_some()
    }

    /// The instance that must start before anything else happens.
    pub(crate) fn starter(&self, state: &State) -> Option<Slot> {
        let mut slots = self.model.runtime.start_order.iter().map(|id| self.slots(*id).start);
        slots.find(|slot| state.instances[*slot].as_ref().is_some_and(|it| it.position == Position::Start))
    }

    pub(crate) fn pid(&self, slot: Slot) -> Pid {
        let process = self.owner(slot);
        Pid::Instance(process, (slot - self.first_slots[process.index()]) as u32)
    }

    pub(crate) fn counts_time(&self) -> bool {
        self.system.options.timers == Timers::Discrete
    }

    pub(crate) fn live_instance<'s>(&'s self, state: &'s State, slot: Slot) -> Option<LiveInstance<'s>> {
        let instance = state.instances[slot].as_ref()?;
        Some(LiveInstance { interpreter: self, slot, instance, world: Some(state) })
    }

    /// A new instance, before its start transition.
    fn spawn(&self, slot: Slot, arguments: Vec<Value>, parent: Pid) -> Instance {
        let mut variables = initial_values(self.process(slot).main(), arguments);
        variables[VarId::PARENT.index()] = Value::Pid(parent);
        let frames =
            vec![Frame { body: BodyId::MAIN, call: NodeId::default(), variables, references: Vec::new() }];
        let (position, split) = (Position::Start, Split::default());
        let mut instance = Instance { position, frames, timers: Vec::new(), number: 0, split };
        self.forget(slot, &mut instance);
        instance
    }

    /// Clears what cannot matter where the instance now rests.
    fn forget(&self, slot: Slot, instance: &mut Instance) {
        let (relevance, process, body) = (&self.system.relevance, self.owner(slot), instance.body());
        let live = match instance.position {
            Position::Start => relevance.at_start(process),
            Position::Waiting(state) => relevance.in_state(process, body, state),
            Position::Paused(node) => relevance.before(process, body, node),
        };
        if self.is_tracing {
            return;
        }
        keep_only(live, &mut instance.frames);
        for call in &mut instance.split.calls {
            keep_only(relevance.before(self.owner(call.slot), call.body(), call.node), &mut call.frames);
        }
    }
}

fn keep_only(live: &Live, frames: &mut [Frame]) {
    for frame in frames {
        for (at, value) in frame.variables.iter_mut().enumerate().filter(|(_, it)| **it != Value::Undefined) {
            *value = live.get(frame.body, VarId::new(at)).apply(value);
        }
    }
}

/// The variables of a new activation of `body`.
fn initial_values(body: &Body, arguments: Vec<Value>) -> Vec<Value> {
    let mut variables: Vec<Value> = body.variables.iter().map(|variable| variable.initial.clone()).collect();
    for (parameter, argument) in body.parameters.iter().zip(arguments) {
        variables[parameter.index()] = argument;
    }
    variables
}
