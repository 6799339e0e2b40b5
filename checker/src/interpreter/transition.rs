//! One transition of one instance. It changes only that instance, and lists its effects on the rest.

use if_ir::{
    Action, Argument, BodyId, Comparison, Expr, Fault, FindingKind, Key, NodeId, Observe, Pid, Place,
    ProcessId, Refinement, RouteId, SignalId, SignalKind, Target, Transition, Value, Var, VarId, compare,
};

use super::effect::{Effect, is_signal_of};
use super::eval::{Scope, resolve};
use super::invocation::Caller;
use super::loops::{Loops, out_of_fuel};
use super::pause::Stage;
use super::select::{LiveInstance, Trigger};
use super::tape::{Branch, Halt, MAX_ALTERNATIVES, Tape};
use super::{Interpreter, initial_values};
use crate::reached::{Stretch, within_stretch};
use crate::step::{Destination, Recorded};
use crate::{Frame, Instance, Message, Note, Position, Slot, State, Timer, TimerChange};

/// How many procedures may be running in one instance.
pub const MAX_CALL_DEPTH: usize = 1000;

/// The result of a transition.
#[derive(Clone, Debug)]
pub(crate) struct Reaction {
    /// The instance afterwards.
    pub instance: Instance,
    pub effects: Vec<Effect>,
    pub end: End,
}

#[derive(Clone, Debug)]
pub(crate) enum End {
    /// In a state, or in a pause.
    Rests,
    Stops,
    /// Its effects come first, since one of them may block the step or cut it earlier.
    Cut(Box<Note>),
}

impl LiveInstance<'_> {
    /// Every way in which the instance can react to `trigger`. It halts only with `NeedsWorld`, or past a limit.
    pub fn reactions(&self, trigger: &Trigger) -> Vec<Branch<Reaction>> {
        let (mut tape, mut loops, mut branches) = (Tape::new(), Loops::default(), Vec::new());
        let mut merged = crate::Log::default();
        let is_complete = loop {
            let result = self.react(trigger, &mut loops, &mut tape);
            let has_merged = matches!(result, Err(Halt::Blocked));
            loops.finish_run(!has_merged);
            let branch = Branch::take(&mut tape, result);
            if has_merged {
                merged.append(&crate::Log { events: 0, ..branch.log });
            } else {
                branches.push(branch);
            }
            if !tape.advance() {
                break true;
            }
            if tape.fuel == 0 || branches.len() >= MAX_ALTERNATIVES {
                break false;
            }
        };
        if !is_complete {
            let place = self.table().map_or(self.interpreter.process(self.slot).place, |it| it.place);
            branches.push(Branch::too_many(place));
        } else if let Some((choices, note)) = loops.endless_loop() {
            branches.push(Branch { choices, log: crate::Log::default(), result: Err(note.into()) });
        }
        // A run that met an earlier one has no step of its own, but the branches that it passed are not dead.
        branches.iter_mut().for_each(|branch| branch.log.append(&merged));
        branches
    }

    /// The one reaction that follows the choices on `tape`.
    pub fn reaction(&self, trigger: &Trigger, tape: &mut Tape) -> Result<Reaction, Halt> {
        self.react(trigger, &mut Loops::default(), tape)
    }

    fn react(&self, trigger: &Trigger, loops: &mut Loops, tape: &mut Tape) -> Result<Reaction, Halt> {
        let Self { interpreter, slot, world, .. } = *self;
        let (instance, stage) = (self.instance.clone(), interpreter.first_stage(slot, self.instance));
        let (callers, effects) = (Vec::new(), Vec::new());
        let mut run =
            Execution { interpreter, slot, world, instance, callers, effects, choices_at_call: 0, stage };
        let first = run.begin(self.table(), trigger, tape);
        let end = match first.and_then(|next| run.finish(next, loops, tape)) {
            Ok(end) => end,
            Err(Halt::Cut(note)) => End::Cut(note),
            Err(other) => return Err(other),
        };
        run.unwind();
        let Execution { mut instance, mut effects, .. } = run;
        match &end {
            End::Rests | End::Stops => {
                if matches!(end, End::Rests) {
                    interpreter.forget(slot, &mut instance);
                }
                for effect in &mut effects {
                    if let Effect::Update(slot, other) = effect {
                        interpreter.forget(*slot, other);
                    }
                }
            }
            // Whatever such a loop sends would fill some port first, and hide the real fault.
            End::Cut(note) if note.kind == FindingKind::EndlessTransition => effects.clear(),
            _ => {}
        }
        Ok(Reaction { instance, effects, end })
    }
}

/// A transition under way, with one sequence of choices.
pub(super) struct Execution<'a> {
    pub interpreter: &'a Interpreter<'a>,
    /// The instance that runs. While it is invoked, `callers` lead to it from the one whose step it is.
    pub slot: Slot,
    pub callers: Vec<Caller>,
    pub world: Option<&'a State>,
    pub instance: Instance,
    pub effects: Vec<Effect>,
    pub stage: Stage,
    /// How many choices had been made at the latest call of a procedure.
    pub choices_at_call: usize,
}

pub(super) enum Next {
    Node(NodeId),
    End(End),
}

impl<'a> Execution<'a> {
    pub(super) fn scope(&self, place: Place) -> Scope<'_> {
        let own = Some((self.slot, &self.instance));
        Scope::new(self.interpreter, place, own, self.world).after(&self.effects)
    }

    pub(super) fn body(&self, id: BodyId) -> &'a if_ir::Body {
        &self.interpreter.process(self.slot).bodies[id]
    }

    /// A node of the running body.
    pub(super) fn node(&self, at: NodeId) -> &'a if_ir::Node {
        &self.body(self.instance.body()).nodes[at]
    }

    pub(super) fn enter(&self, transition: &Transition, tape: &mut Tape) -> Next {
        if let Some(part) = transition.part {
            tape.log.reach((self.interpreter.owner(self.slot), part));
        }
        Next::Node(transition.entry)
    }

    fn set_pid(&mut self, var: VarId, pid: Pid) {
        self.instance.frames[0].variables[var.index()] = Value::Pid(pid);
    }

    fn begin(
        &mut self,
        table: Option<&'a if_ir::State>,
        trigger: &Trigger,
        tape: &mut Tape,
    ) -> Result<Next, Halt> {
        let (transition, entry) = match (table, trigger, self.instance.position) {
            (Some(table), Trigger::Signal(message), _) => return self.consume(table, message, tape),
            (Some(table), Trigger::Continuous(at), _) => {
                (&table.continuous[*at].transition, Recorded::Continuous)
            }
            (Some(table), Trigger::Spontaneous(at), _) => {
                tape.log.events |= self.interpreter.spontaneous_events(self.interpreter.owner(self.slot));
                (&table.spontaneous[*at].transition, Recorded::Spontaneous)
            }
            (_, _, Position::Paused(node)) => return self.resume(node, tape),
            _ => (&self.body(BodyId::MAIN).start, Recorded::Start),
        };
        if table.is_some() {
            self.set_pid(VarId::SENDER, self.interpreter.pid(self.slot));
        }
        tape.record(transition.place, || entry);
        Ok(self.enter(transition, tape))
    }

    fn consume(&mut self, table: &'a if_ir::State, message: &Message, tape: &mut Tape) -> Result<Next, Halt> {
        self.set_pid(VarId::SENDER, message.sender);
        self.instance.timers.retain(|timer| !(timer.remaining.is_none() && is_signal_of(message, timer)));
        tape.log.taken = Some(message.signal);
        tape.log.queue = self.interpreter.has_interfaces().then_some((self.slot, message.signal));
        let input = table.input(message.signal);
        if let Some(input) = input.filter(|it| !it.discard) {
            tape.record(input.transition.place, || Recorded::Input(message.clone()));
            tape.log.events |= self.interpreter.received(message, input.transition.place)?;
        } else {
            tape.record(table.place, || Recorded::Discard(message.clone()));
            tape.log.is_discard = true;
            if self.interpreter.reports_discard(message) {
                let signal = &self.interpreter.model.signals[message.signal];
                let what = if signal.kind == SignalKind::Timer { "the timer " } else { "" };
                let (process, state) = (&self.interpreter.process(self.slot).name, &table.name);
                let text = format!("{process} discards {what}{} in state {state}", signal.name);
                tape.log.note(Note::distinct(FindingKind::Discard, table.place, text));
            }
        }
        let Some(input) = input else { return Ok(Next::End(End::Rests)) };
        let place = input.transition.place;
        for (var, value) in input.variables.iter().zip(&message.arguments) {
            if let Some(var) = var {
                self.store(place, *var, Vec::new(), value.clone(), tape)?;
            }
        }
        Ok(self.enter(&input.transition, tape))
    }

    /// Runs the transition from `next` to its end, and notes the nodes that it reaches.
    fn finish(&mut self, next: Next, loops: &mut Loops, tape: &mut Tape) -> Result<End, Halt> {
        let mut unfinished = None;
        let end = self.run_nodes(next, &mut unfinished, loops, tape);
        if let Some(stretch) = unfinished {
            self.interpreter.stretches.note_each(stretch, &mut tape.log);
        }
        end
    }

    fn run_nodes(
        &mut self,
        mut next: Next,
        stretch: &mut Option<Stretch>,
        loops: &mut Loops,
        tape: &mut Tape,
    ) -> Result<End, Halt> {
        let mut previous = None;
        loop {
            let at = match next {
                Next::Node(at) => at,
                Next::End(end) => return Ok(end),
            };
            let node = self.node(at);
            if tape.fuel == 0 {
                return Err(out_of_fuel(node.place, self.is_endless(at)).into());
            }
            tape.fuel -= 1;
            // Every cycle has a jump that does not go forward.
            if previous.replace(at).is_some_and(|previous| at <= previous) && !self.interpreter.is_tracing {
                // Runs do not meet within a computation, so that its summary gives the same steps.
                if self.is_computing(tape) {
                    loops.detect_cycle(self, at)?;
                } else {
                    loops.jump_back(self, at, tape)?;
                }
            }
            if let Some(end) = self.pause_before(at, tape)? {
                return Ok(end);
            }
            self.note_reached(stretch, at, &node.action, tape);
            next = self.act(at, node.place, &node.action, tape)?;
        }
    }

    /// Takes a node into the `open` stretch, and notes that if it ends there.
    pub(super) fn note_reached(
        &self,
        open: &mut Option<Stretch>,
        at: NodeId,
        action: &Action,
        tape: &mut Tape,
    ) {
        if self.interpreter.is_tracing {
            return;
        }
        let first =
            open.take().map_or((self.interpreter.owner(self.slot), self.instance.body(), at), |it| it.first);
        match within_stretch(at, action) {
            Some(_) => *open = Some(Stretch { first, last: at }),
            None => self.interpreter.stretches.note_whole(first, &mut tape.log),
        }
    }

    fn is_endless(&self, at: NodeId) -> bool {
        let bodies = &self.interpreter.process(self.slot).bodies;
        if_ir::flow::endless(bodies)[self.instance.body().index()][at.index()]
    }

    /// Carries out the action of the node `at`.
    pub(super) fn act(
        &mut self,
        at: NodeId,
        place: Place,
        action: &'a Action,
        tape: &mut Tape,
    ) -> Result<Next, Halt> {
        let scope = self.scope(place);
        let next = match action {
            Action::Join(next) => next,
            Action::Assign { target, value, next } => {
                let (path, value) = (scope.keys(target, tape)?, scope.value(value, tape)?);
                self.store(place, target.var, path, value, tape).map(|()| next)?
            }
            Action::Evaluate { checks, next } => scope.values(checks, tape).map(|_| next)?,
            Action::Write { values, next } => {
                let parts = values.iter().map(|it| it.sort).zip(scope.values(values, tape)?);
                tape.record(place, || Recorded::Write(parts.collect()));
                next
            }
            Action::Assert { condition, message, next } => {
                scope.assert(condition, message, tape).map(|()| next)?
            }
            Action::Output { signal, arguments, to, routes, next } => {
                let message = self.message(*signal, scope.values(arguments, tape)?);
                let to = to.as_ref().map(|to| scope.address(to, tape)).transpose()?;
                self.output(place, message, to, routes, tape).map(|()| next)?
            }
            Action::Announce { signal, arguments, next } => {
                let message = self.message(*signal, scope.values(arguments, tape)?);
                tape.log.events |= self.interpreter.sent(&message, place)?;
                next
            }
            Action::Set { time, timer, arguments, next } => {
                self.set(place, time, *timer, arguments, tape).map(|()| next)?
            }
            Action::Reset { timer, arguments, next } => {
                let message = self.message(*timer, scope.identity(arguments, tape)?);
                tape.record(place, || Recorded::Reset(message.clone()));
                self.reset(&message, tape);
                next
            }
            Action::Create { process, arguments, next } => {
                self.create(place, *process, arguments, tape).map(|()| next)?
            }
            Action::Call { procedure, arguments, .. } => {
                return self.call(at, place, *procedure, arguments, tape);
            }
            Action::Invoke { .. } => return self.invoke(at, tape),
            // A function that is paused will go to the state that its own transition names.
            Action::Enter { next, .. } if matches!(self.instance.position, Position::Paused(_)) => next,
            Action::Enter { state, next } => {
                if self.instance.position != Position::Waiting(*state) {
                    tape.record(place, || Recorded::Enter(self.slot, *state));
                }
                self.instance.position = Position::Waiting(*state);
                next
            }
            Action::Return(_) if self.is_invoked() => return self.reply(place, tape),
            Action::Return(value) => {
                let value = value.as_ref().map(|value| scope.value(value, tape)).transpose()?;
                return self.leave(place, value.unwrap_or_default(), tape);
            }
            Action::Decide { question, answers, otherwise } => {
                return Ok(self.enter(scope.decide(question, answers, otherwise.as_ref(), tape)?, tape));
            }
            Action::Choose { branches, informal } => {
                return Ok(self.enter(scope.choose(branches, *informal, tape), tape));
            }
            Action::NextState(state) => {
                self.instance.position = Position::Waiting(*state);
                return Ok(Next::End(End::Rests));
            }
            Action::SameState => return Err(scope.fault(&Fault::IllTyped)),
            Action::Stop => {
                tape.record(place, || Recorded::Stop);
                self.instance.timers.iter().for_each(|it| tape.log.timer(TimerChange::end(self.slot, it)));
                return Ok(Next::End(End::Stops));
            }
        };
        Ok(Next::Node(*next))
    }

    pub(super) fn store(
        &mut self,
        place: Place,
        var: Var,
        path: Vec<Key>,
        value: Value,
        tape: &mut Tape,
    ) -> Result<(), Halt> {
        let mut reference = resolve(&self.instance, var);
        reference.path.extend(path);
        let declared = &self.body(self.instance.frames[reference.frame].body).variables[reference.var];
        let whole = &mut self.instance.frames[reference.frame].variables[reference.var.index()];
        let scope = Scope::new(self.interpreter, place, None, None);
        scope.store(declared, whole, &reference.path, value, tape)
    }

    fn message(&self, signal: SignalId, arguments: Vec<Value>) -> Message {
        Message::new(signal, arguments, self.interpreter.pid(self.sender()))
    }

    fn output(
        &mut self,
        place: Place,
        message: Message,
        to: Option<Pid>,
        routes: &[RouteId],
        tape: &mut Tape,
    ) -> Result<(), Halt> {
        let interpreter = self.interpreter;
        let destinations = interpreter.destinations(routes, to);
        tape.log.events |= interpreter.sent(&message, place)?;
        tape.record(place, || Recorded::Send(message.clone()));
        // An output that nobody sees leaves no effect, so that a loop of them comes back to where it was.
        let is_watched = tape.journal.is_some() || interpreter.system.options.observe != Observe::Findings;
        if is_watched || destinations != [Destination::Environment] {
            self.effects.push(Effect::Send { place, message, to, destinations });
        }
        Ok(())
    }

    fn set(
        &mut self,
        place: Place,
        time: &Expr,
        timer: SignalId,
        arguments: &[Expr],
        tape: &mut Tape,
    ) -> Result<(), Halt> {
        let scope = self.scope(place);
        let time = scope.defined(time, tape)?;
        let message = self.message(timer, scope.identity(arguments, tape)?);
        let is_due =
            compare(Comparison::LessOrEqual, &time, &Value::Time(0.into())).map_err(|it| scope.fault(&it))?;
        let wait = if let (Value::Time(wait), false) = (&time, is_due) { *wait } else { 0.into() };
        tape.record(place, || Recorded::Set(message.clone(), wait));
        self.reset(&message, tape);
        let remaining = (!is_due).then(|| if self.interpreter.counts_time() { wait } else { 0.into() });
        let timer = Timer { signal: timer, arguments: message.arguments.clone(), remaining };
        if !is_due {
            tape.log.timer(TimerChange { is_set: true, ..TimerChange::end(self.slot, &timer) });
        }
        if !(is_due && self.interpreter.has_interfaces()) {
            self.instance.timers.push(timer);
        }
        self.instance.timers.sort_unstable();
        if is_due {
            tape.record(place, || Recorded::Expire(message.clone()));
            self.effects.push(Effect::to_port(place, message, self.slot));
        }
        Ok(())
    }

    fn reset(&mut self, message: &Message, tape: &mut Tape) {
        let Some(at) = self.instance.timers.iter().position(|timer| is_signal_of(message, timer)) else {
            return;
        };
        let timer = self.instance.timers.remove(at);
        tape.log.timer(TimerChange::end(self.slot, &timer));
        if timer.remaining.is_none() {
            self.effects.push(Effect::Withdraw(message.clone()));
        }
    }

    fn create(
        &mut self,
        place: Place,
        id: ProcessId,
        arguments: &[Expr],
        tape: &mut Tape,
    ) -> Result<(), Halt> {
        let (interpreter, world) = (self.interpreter, self.world.ok_or(Halt::NeedsWorld)?);
        let arguments = self.scope(place).values(arguments, tape)?;
        let is_free = |slot: &Slot| {
            world.instances[*slot].is_none() && self.effects.iter().all(|it| it.creates(*slot).is_none())
        };
        let slot = interpreter.slots(id).find(is_free);
        let (process, set) = (&interpreter.model.processes[id], interpreter.system.sets[id.index()]);
        match slot {
            Some(slot) => {
                let child = interpreter.spawn(slot, arguments, interpreter.pid(self.slot));
                self.effects.push(Effect::Create(slot, child));
            }
            None if process.maximum == Some(set.slots) => {}
            None => {
                let message = format!("{} would have more than {} instances", process.name, set.slots);
                let note = Note::new(FindingKind::InstanceBound, place, message);
                return Err(Note { refinement: Some(Refinement::Slots(id)), ..note }.into());
            }
        }
        tape.record(place, || Recorded::Create(id, slot));
        self.set_pid(VarId::OFFSPRING, slot.map_or(Pid::Null, |slot| interpreter.pid(slot)));
        Ok(())
    }

    fn call(
        &mut self,
        call: NodeId,
        place: Place,
        procedure: BodyId,
        arguments: &[Argument],
        tape: &mut Tape,
    ) -> Result<Next, Halt> {
        let (scope, callee) = (self.scope(place), self.body(procedure));
        if self.instance.frames.len() > MAX_CALL_DEPTH {
            let message = format!("procedures call each other more than {MAX_CALL_DEPTH} deep");
            let too_deep = Note::new(FindingKind::ValueBound, place, message);
            return Err(if self.is_endless(call) { super::loops::endless(place) } else { too_deep }.into());
        }
        let (mut values, mut references) = (Vec::new(), Vec::new());
        for (argument, parameter) in arguments.iter().zip(&callee.parameters) {
            values.push(match argument {
                Argument::Value(value) => scope.value(value, tape)?,
                Argument::Reference(target) => {
                    references.push((*parameter, self.reference(place, target, tape)?));
                    Value::Undefined
                }
            });
        }
        let variables = initial_values(callee, values);
        self.instance.frames.push(Frame { body: procedure, call, variables, references });
        self.begin_procedure(procedure, tape)
    }

    /// A bad index is an error at the call, whether or not the procedure uses the parameter.
    fn reference(&self, place: Place, target: &Target, tape: &mut Tape) -> Result<crate::Reference, Halt> {
        let (scope, sorts) = (self.scope(place), &self.interpreter.model.sorts);
        let keys = scope.keys(target, tape)?;
        let sort = self.interpreter.process(self.slot).variable(self.instance.body(), target.var).sort;
        let checked = keys.iter().try_fold(sort, |sort, key| Ok(sorts.part(sort, &Value::Undefined, key)?.0));
        checked.map_err(|fault| scope.fault(&fault))?;
        let mut reference = resolve(&self.instance, target.var);
        reference.path.extend(keys);
        Ok(reference)
    }

    /// The RETURN of a procedure of its own.
    pub(super) fn leave(&mut self, place: Place, value: Value, tape: &mut Tape) -> Result<Next, Halt> {
        let call = self.instance.frames.pop().map(|frame| &self.node(frame.call).action);
        let Some(Action::Call { result, next, .. }) = call else {
            return Err(self.scope(place).fault(&Fault::IllTyped));
        };
        if let Some(var) = result {
            self.store(place, *var, Vec::new(), value, tape)?;
        }
        Ok(Next::Node(*next))
    }
}
