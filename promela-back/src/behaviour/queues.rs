//! Ports and delaying channels, which are Promela's channels.
//!
//! All signals share the fields of a channel. A message passes through one buffer, unless its values can go
//! straight from their expressions or into their variables.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use if_ir::{Action, ChannelId, Expr, FindingKind, OnFull, ProcessId, Receiver, RouteId, SignalId};

use super::Step;
use super::instances::Lookup;
use super::properties::Event;
use crate::Mover;
use crate::cells::{MAX_INT, Queue, Region, Type};
use crate::data::{ENVIRONMENT, Num, Store, Val};
use crate::names::Scope;
use crate::syntax::{Access, Block, CellId, Stmt, TRUE, Term, ZERO, walk};
use crate::writer::Writer;

/// Spin has no more channels.
const MAX_CHANNELS: usize = 255;

/// What a pass knows of the ports and channels.
#[derive(Default)]
pub struct Queues {
    /// The signals that each delaying channel may hold.
    pub carried: Vec<BTreeSet<SignalId>>,
    /// The position in the buffer of each cell of a message.
    offsets: BTreeMap<CellId, u32>,
    /// How many flags tell of a step that a full port blocks, and how many of the first belong to instances.
    pub blocked_flags: u32,
    pub instance_flags: u32,
    /// What brings the flags of the channels up to date.
    pub dry_runs: Block,
}

/// A message as the value of each field, by the place of that field in the buffer. Any other field is 0.
type Message = [(Term, Term)];

#[derive(Clone, Copy, PartialEq)]
enum QueueKind {
    Port,
    /// A port that the environment sends to.
    OpenPort,
    Channel,
}

#[derive(Clone)]
enum Destination {
    Environment,
    Port(ProcessId, Term),
    Channel(ChannelId, RouteId),
}

/// Destinations, each with the condition under which a signal may go there.
type Destinations = Vec<(Term, Destination)>;

impl Writer<'_> {
    /// Finds the signals that each port and channel may hold, and lays out their messages.
    pub fn lay_out_queues(&mut self) {
        let model = self.model;
        self.queues.carried = vec![BTreeSet::new(); model.channels.len()];
        for (id, process) in ProcessId::each(&model.processes) {
            let offered =
                process.from_environment.iter().filter(|it| self.system.offers[it.index()].is_some());
            self.sets[id.index()].arriving.extend(offered);
            process.actions().for_each(|action| self.note_traffic(id, action));
        }
        let mut widths = BTreeMap::new();
        for (id, cell) in self.facts.cells.iter().filter(|(_, cell)| !cell.is_constant()) {
            if let Region::Message(signal) = cell.region {
                let width = widths.entry(signal).or_insert(0);
                self.queues.offsets.insert(id, std::mem::replace(width, *width + cell.size));
            }
        }
        let mut count = 0;
        for (id, process) in ProcessId::each(&model.processes) {
            self.at.place = process.place;
            for (port, signals) in self.ports(id, &ZERO) {
                let from_environment = signals.iter().any(|it| process.from_environment.contains(it));
                count += if signals.is_empty() { 0 } else { self.sets[id.index()].slots as usize };
                let kind = if from_environment { QueueKind::OpenPort } else { QueueKind::Port };
                self.lay_out(&port, &signals, kind, count);
            }
        }
        for (id, channel) in ChannelId::each(&model.channels) {
            let (signals, queue) = (self.queues.carried[id.index()].clone(), self.channel(id));
            self.at.place = channel.place;
            count += usize::from(!signals.is_empty());
            self.lay_out(&queue, &signals, QueueKind::Channel, count);
        }
    }

    fn note_traffic(&mut self, owner: ProcessId, action: &Action) {
        match action {
            Action::Set { timer, .. } => {
                self.sets[owner.index()].arriving.insert(*timer);
                self.sets[owner.index()].timers.insert(*timer);
            }
            Action::Output { signal, routes, .. } => {
                for route in routes.iter().map(|id| &self.model.routes[*id]) {
                    route.channels.iter().for_each(|id| _ = self.queues.carried[id.index()].insert(*signal));
                    for receiver in &route.receivers {
                        if let Receiver::Process(id) = receiver {
                            self.sets[id.index()].arriving.insert(*signal);
                        }
                    }
                }
            }
            _ => {}
        }
    }

    /// Fixes the fields of a queue's messages. `count` is how many channels of Promela there are with this one.
    fn lay_out(&mut self, queue: &Term, signals: &BTreeSet<SignalId>, kind: QueueKind, count: usize) {
        if count > MAX_CHANNELS {
            self.refuse(format!("this needs port or channel number {count}; Spin has {MAX_CHANNELS}"));
        }
        let (relevance, pid) =
            (&self.request.labelled.unwrap_or(self.system).relevance, Type::of(0, self.last_pid() + 1));
        let (mut fields, is_open) = (Vec::new(), kind == QueueKind::OpenPort);
        if is_open || signals.iter().any(|it| relevance.signals[it.index()].sender) {
            fields.push((self.register("sender"), pid));
        }
        if is_open {
            fields.extend(self.unexpected_field().map(|field| (field, Type::Bit)));
        }
        if kind == QueueKind::Channel {
            let routes = self.model.routes.len() as i64;
            fields.extend([(self.register("route"), Type::of(0, routes)), (self.register("address"), pid)]);
        }
        let mut columns = BTreeMap::new();
        for (id, column) in signals.iter().flat_map(|signal| self.columns(*signal)) {
            let known = columns.entry(column).or_insert(Type::Bit);
            *known = self.facts.cells[id].kind().max(*known);
        }
        for (column, kind) in columns {
            fields.push((self.data(column + 1, &i64::from(column).into()), kind));
        }
        let (mut buffer, types): (Vec<_>, _) = fields.into_iter().unzip();
        buffer.insert(0, self.register("signal"));
        let capacity = signals.first().map_or(self.options.queue, |it| self.system.queue_size(*it)).max(1);
        if let Some(id) = queue.cell() {
            self.facts.cells[id].region = Region::Queue(Queue { capacity, types, buffer });
        }
    }

    /// The cells of a signal's values, once for each field that they take.
    pub fn columns(&self, signal: SignalId) -> Vec<(CellId, u32)> {
        let cells = &self.facts.cells;
        let own = self.queues.offsets.iter().filter(|(id, _)| cells[**id].region == Region::Message(signal));
        own.flat_map(|(&id, &first)| (first..first + cells[id].size).map(move |it| (id, it))).collect()
    }

    fn data(&mut self, size: u32, index: &Term) -> Term {
        self.helper("sdl__data", &Region::Scratch, size, MAX_INT).at(index)
    }

    /// The place in the buffer of one value of a cell of a message.
    pub fn buffered(&mut self, id: CellId, index: &Term) -> Term {
        let first = self.queues.offsets.get(&id).copied().unwrap_or(0);
        self.data(first + self.facts.cells[id].size, &index.plus(i64::from(first)))
    }

    pub fn signal_name(&mut self, signal: SignalId) -> Rc<str> {
        self.facts.names.get(Scope::File, signal, &self.model.signals[signal].name)
    }

    pub fn signal(&mut self, signal: SignalId) -> Term {
        Term::Word(self.signal_name(signal))
    }

    pub fn channel_name(&mut self, channel: ChannelId) -> Rc<str> {
        self.facts.names.get(Scope::File, channel, &self.model.channels[channel].name)
    }

    /// Whether each instance has one port, rather than TASTE's queue for each signal.
    pub fn has_ports(&self) -> bool {
        self.model.runtime.interfaces.is_none()
    }

    pub fn port(&mut self, process: ProcessId, position: &Term) -> Term {
        self.member(process, "port", 0, position)
    }

    /// The queue in which `signal` waits for an instance.
    pub fn port_for(&mut self, process: ProcessId, signal: SignalId, position: &Term) -> Term {
        if self.has_ports() {
            return self.port(process, position);
        }
        let name = format!("queue__{}", self.signal_name(signal));
        self.member(process, &name, 0, position)
    }

    /// The queues of an instance, each with the signals that it may hold.
    pub fn ports(&mut self, process: ProcessId, position: &Term) -> Vec<(Term, BTreeSet<SignalId>)> {
        let arriving = self.sets[process.index()].arriving.clone();
        if self.has_ports() {
            return vec![(self.port(process, position), arriving)];
        }
        arriving.into_iter().map(|it| (self.port_for(process, it, position), [it].into())).collect()
    }

    /// How many signals of this name wait for the first instance of a set.
    pub fn queued(&mut self, process: ProcessId, signal: SignalId) -> Num {
        let set = &self.sets[process.index()];
        if set.slots == 0 || !set.arriving.contains(&signal) {
            return Num::constant(0);
        }
        let (port, mut count) = (self.port_for(process, signal, &ZERO), None);
        if self.has_ports() {
            let sum = count.insert(self.temporary(0)).clone();
            self.rotate(&port, |w, put_back| {
                let is_named = w.register("signal").is(w.signal(signal));
                w.emit(put_back);
                w.when(&is_named, |w| w.set(&sum, sum.plus(1)));
            });
        }
        Num::new(count.unwrap_or_else(|| port.length()), 0, self.system.queue_size(signal).into())
    }

    pub fn channel(&mut self, channel: ChannelId) -> Term {
        let name = format!("{}__queue", self.channel_name(channel));
        self.helper(&name, &Region::State, 1, 0).at(ZERO)
    }

    /// Where the fields of a queue's messages are buffered.
    pub fn buffer(&self, queue: &Term) -> Vec<Term> {
        match queue.cell().map(|id| &self.facts.cells[id].region) {
            Some(Region::Queue(layout)) => layout.buffer.clone(),
            _ => Vec::new(),
        }
    }

    /// The queue, and then each field as `message` has it, or else `other`.
    fn fields(&self, queue: &Term, message: &Message, other: &Term) -> Vec<Term> {
        let field =
            |place| message.iter().find(|(it, _)| *it == place).map_or(other, |(_, value)| value).clone();
        [queue.clone()].into_iter().chain(self.buffer(queue).into_iter().map(field)).collect()
    }

    /// Whether a port has `signal` where `access` looks.
    pub fn poll(&mut self, port: &Term, signal: SignalId, access: Access) -> Term {
        let pattern = [(self.register("signal"), self.signal(signal))];
        Term::Poll(access, self.fields(port, &pattern, &Term::word("_")))
    }

    pub fn waits_from_environment(&mut self, port: &Term, signal: SignalId) -> Term {
        let name = (self.register("signal"), self.signal(signal));
        let pattern = [name, (self.register("sender"), Self::environment_pid())];
        Term::Poll(Access::Random, self.fields(port, &pattern, &Term::word("_")))
    }

    /// The values of the message in the buffer, which is of `signal`.
    pub fn parameters(&mut self, signal: SignalId) -> Vec<Store> {
        let (system, name) = (self.observed(), self.signal_name(signal));
        let keeps = &system.relevance.signals[signal.index()].parameters;
        let parameters = system.model.signals[signal].parameters.iter().zip(keeps);
        let forms = (1..).zip(parameters.map(|(sort, keep)| self.form(*sort, keep)));
        forms
            .map(|(at, form)| Store::single(format!("{name}__{at}"), Region::Message(signal), form))
            .collect()
    }

    /// The sender of the message in the buffer, which came from `port`.
    pub fn sender(&mut self, port: &Term) -> Num {
        let sender = self.register("sender");
        let is_kept = self.buffer(port).contains(&sender);
        if is_kept { Num::new(sender, 0, self.last_pid()) } else { Num::constant(0) }
    }

    /// Takes the oldest message that fits `signal` into the buffer, for the statements that `read` emits.
    pub fn receive(&mut self, port: &Term, signal: Term, access: Access, read: impl FnOnce(&mut Self)) {
        let (mut after, mut fields) = (self.block(read), vec![port.clone(), signal]);
        let buffer = self.buffer(port).split_off(1);
        let is_buffer = |id: &CellId| buffer.iter().any(|it| it.cell() == Some(*id));
        let is_indexed =
            uses(&after, |it| matches!(it, Term::Cell(id, at) if at.constant().is_none() && is_buffer(id)))
                > 0;
        // A field that is only copied into a variable is received there.
        for field in buffer {
            let is_alone = |target: &Term| uses(&after, |term| term.cell() == target.cell()) == 1;
            let is_copy =
                |it: &Stmt| matches!(it, Stmt::Assign(target, value) if *value == field && is_alone(target));
            let copy = after.iter().position(is_copy);
            fields.push(match (uses(&after, |term| *term == field), copy) {
                (0, _) if !is_indexed => Term::word("_"),
                (1, Some(at)) if !is_indexed => after.remove(at).expressions()[0].clone(),
                _ => field,
            });
        }
        self.emit(Stmt::Receive(access, fields));
        self.extend(after);
    }

    /// Takes each message of a queue into the buffer once, oldest first. `visit` may put it back.
    pub fn rotate(&mut self, queue: &Term, visit: impl FnOnce(&mut Self, Stmt)) {
        let (fields, count) =
            ([vec![queue.clone()], self.buffer(queue)].concat(), self.temporary(queue.length()));
        self.count_to(&count, |w, _| {
            w.emit(Stmt::Receive(Access::Fifo, fields.clone()));
            visit(w, Stmt::Send(fields));
        });
    }

    pub fn flush(&mut self, queue: &Term) {
        let drop = Stmt::Receive(Access::Fifo, self.fields(queue, &[], &Term::word("_")));
        self.emit(Stmt::While(queue.length().above(0), vec![drop]));
    }

    /// The message that `sender` sends.
    pub fn compose(&mut self, signal: SignalId, arguments: &[Val], sender: Term) -> Vec<(Term, Term)> {
        let stores = self.parameters(signal);
        let mut staging =
            self.block(|w| stores.iter().zip(arguments).for_each(|(store, val)| w.store(store, val)));
        let is_kept = self.observed().relevance.signals[signal.index()].sender
            || sender.constant() == Some(ENVIRONMENT);
        let mut message = vec![(self.register("signal"), self.signal(signal))];
        if is_kept {
            message.push((self.register("sender"), sender));
        }
        let is_flat = staging.iter().all(|stmt| stmt.blocks().is_empty());
        for (id, column) in self.columns(signal) {
            let place = self.data(column + 1, &i64::from(column).into());
            let fills_place =
                |it: &Stmt| is_flat && matches!(it, Stmt::Assign(target, _) if *target == place);
            if let Some(at) = staging.iter().position(fills_place) {
                message.push((place, staging.remove(at).expressions()[1].clone()));
            } else if !is_flat && (self.facts.cells[id].is_verified || self.is_simulation()) {
                message.push((place.clone(), place));
            }
        }
        self.extend(staging);
        message
    }

    /// Puts a message into a queue, if it has room. `lost` is what follows if the message is lost instead.
    fn deliver(&mut self, queue: &Term, bound: u32, what: &str, message: &Message, lost: Block) {
        let send = Stmt::Send(self.fields(queue, message, &ZERO));
        let has_room = queue.length().below(i64::from(bound));
        match self.options.on_full {
            OnFull::Cut => {
                let why = format!("a signal does not fit into {what}, which is full with {bound}");
                self.check(has_room, FindingKind::QueueBound, &why);
                self.emit(send);
            }
            OnFull::Block => self.cases(vec![(has_room, vec![send])], vec![Stmt::Blocked]),
            OnFull::Lose => {
                let why = format!("a signal is lost at {what}, which is full with {bound}");
                let note = self.block(|w| w.report(FindingKind::Overflow, &why));
                self.cases(vec![(has_room, vec![send])], [note, lost].concat());
            }
        }
    }

    pub fn deliver_to_port(&mut self, process: ProcessId, position: &Term, message: &Message, lost: Block) {
        // Only a channel passes on a signal that it cannot name, and then there is one port.
        let mut arriving = self.sets[process.index()].arriving.clone().into_iter();
        let named = arriving.find(|it| message.first().is_some_and(|(_, name)| *name == self.signal(*it)));
        let (port, bound) = match named {
            Some(signal) => (self.port_for(process, signal, position), self.system.queue_size(signal)),
            None => (self.port(process, position), self.options.queue),
        };
        let what = format!("the port of {}", self.model.processes[process].name);
        self.deliver(&port, bound, &what, message, lost);
    }

    /// The live receivers at the end of a route, each with when it is one. `to` is the address, if any.
    fn receivers(&mut self, receivers: &BTreeSet<Receiver>, to: Option<&Num>) -> Destinations {
        let mut all = Vec::new();
        for receiver in receivers {
            match (*receiver, to) {
                (Receiver::Environment, _) => {
                    let is_addressed = to.map_or(TRUE, |to| to.within(ENVIRONMENT, ENVIRONMENT));
                    all.push((is_addressed, Destination::Environment));
                }
                (Receiver::Process(id), Some(to)) => {
                    let Lookup { exists, position } = self.addressee(id, to);
                    all.push((exists, Destination::Port(id, position)));
                }
                (Receiver::Process(id), None) => {
                    let positions = (0..self.slots(id)).map(Term::Int);
                    all.extend(positions.map(|at| (self.is_alive(id, &at), Destination::Port(id, at))));
                }
            }
        }
        all
    }

    /// Sends `message` to any one of `places` whose guard holds. At the environment it only runs `label`.
    fn dispatch(&mut self, places: Destinations, message: &Message, to: Option<&Num>, label: &[Stmt]) {
        let is_exclusive =
            to.is_some() && places.iter().all(|(_, it)| !matches!(it, Destination::Channel(..)));
        let mut arms = Vec::new();
        for (guard, destination) in places.into_iter().filter(|(guard, _)| !guard.is_false()) {
            let send = self.block(|w| match destination {
                Destination::Environment => w.extend(label.to_vec()),
                Destination::Port(process, at) => w.deliver_to_port(process, &at, message, Vec::new()),
                Destination::Channel(channel, route) => {
                    let route = (w.register("route"), Term::Int(route.0.into()));
                    let address = (w.register("address"), to.map_or(ZERO, |to| to.term.clone()));
                    let (queue, message) = (w.channel(channel), [&[route, address], message].concat());
                    let what = format!("the channel {}", w.model.channels[channel].name);
                    w.deliver(&queue, w.options.queue, &what, &message, Vec::new());
                }
            });
            arms.push((guard, send));
        }
        let nobody = self.block(|w| w.report(FindingKind::NoReceiver, "a signal reaches nobody"));
        if is_exclusive { self.cases(arms, nobody) } else { self.any_case(arms, nobody) }
    }

    pub fn output(&mut self, signal: SignalId, arguments: &[Expr], to: Option<&Expr>, routes: &[RouteId]) {
        let mut values = self.values(arguments);
        let to = to.map(|to| self.number(to)).map(|to| self.repeatable(to));
        self.probe(Event::Sent, signal, &values);
        let (mut direct, mut destinations) = (BTreeSet::new(), Vec::new());
        for id in routes.iter().collect::<BTreeSet<_>>() {
            let route = &self.model.routes[*id];
            let Some(first) = route.channels.first() else {
                direct.extend(&route.receivers);
                continue;
            };
            let leads_there = Term::any(route.receivers.iter().map(|receiver| match (receiver, &to) {
                (Receiver::Process(id), Some(to)) => self.is_of_set(*id, to),
                (Receiver::Process(id), None) => Term::Bool(self.slots(*id) > 0),
                (Receiver::Environment, _) => false.into(),
            }));
            destinations.push((leads_there, Destination::Channel(*first, *id)));
        }
        destinations.extend(self.receivers(&direct, to.as_ref()));
        let is_queued = destinations.iter().any(|(_, it)| !matches!(it, Destination::Environment));
        let message =
            if is_queued { self.compose(signal, &values, self.sender_pid().term) } else { Vec::new() };
        let mut label = Vec::new();
        if direct.contains(&Receiver::Environment) {
            self.restore_constants(&mut values);
            label = self.block(|w| w.print_label('!', signal, &values));
        }
        self.dispatch(destinations, &message, to.as_ref(), &label);
    }

    /// Verification forgets the arguments of an output to the environment, but constants cost nothing to print.
    fn restore_constants(&mut self, values: &mut [Val]) {
        let (Some(frame), Some(node)) = (self.at.frame.clone(), self.at.site.node) else { return };
        let unsliced = &self.system.unsliced.processes[self.own()].bodies[frame.id].nodes[node].action;
        for (val, expr) in values.iter_mut().zip(unsliced.expressions()) {
            if let Some(value) = expr.as_constant() {
                *val = self.constant(expr.sort, value);
            }
        }
    }

    /// Whether a signal may set out for a port. Only `--on-full block` keeps it waiting.
    pub fn may_enter(&mut self, process: ProcessId, signal: SignalId, position: &Term) -> Term {
        let (size, port) = (self.system.queue_size(signal), self.port_for(process, signal, position));
        if self.options.on_full == OnFull::Block { port.length().below(i64::from(size)) } else { TRUE }
    }

    /// For each delaying channel, the step in which it passes on its oldest signal.
    pub fn channel_steps(&mut self) -> Vec<Step> {
        let mut steps = Vec::new();
        for (id, channel) in ChannelId::each(&self.model.channels) {
            if self.queues.carried[id.index()].is_empty() {
                continue;
            }
            let (queue, comment) = (self.channel(id), self.title(channel.place, &channel.name));
            self.at.place = channel.place;
            let (is_loaded, late) = (queue.length().above(0), self.late_in_channel(id));
            let step = Step::new(comment, is_loaded.clone(), is_loaded.and(late.not()));
            steps.push(self.step(Step { late: late.clone(), ..step }, |w| {
                w.set(&late, false);
                w.pass_on(id, &queue);
            }));
        }
        steps
    }

    fn pass_on(&mut self, channel: ChannelId, queue: &Term) {
        let (buffer, number, address) =
            (self.buffer(queue), self.register("route"), self.register("address"));
        self.announce(Mover::Channel(channel), &ZERO);
        self.emit(Stmt::Receive(Access::Fifo, [vec![queue.clone()], buffer.clone()].concat()));
        let message: Vec<_> = buffer.into_iter().map(|field| (field.clone(), field)).collect();
        let (to, mut arms) = (Num::new(address.clone(), 0, self.last_pid()), Vec::new());
        for (id, route) in RouteId::each(&self.model.routes) {
            let Some(hop) = route.channels.iter().position(|it| *it == channel) else { continue };
            let receivers: BTreeSet<_> = route.receivers.iter().copied().collect();
            let arrive = |w: &mut Self, to: Option<&Num>| {
                let mut destinations = w.receivers(&receivers, to);
                let has_port = |it: &Destination| matches!(it, Destination::Port(id, _) if !w.sets[id.index()].arriving.is_empty());
                destinations.retain(|(_, it)| has_port(it));
                w.dispatch(destinations, &message, to, &[]);
            };
            let next = route.channels.get(hop + 1).map(|next| Destination::Channel(*next, id));
            let onward = self.block(|w| match next {
                Some(next) => w.dispatch(vec![(TRUE, next)], &message, Some(&to), &[]),
                // A signal to Null never gets into a channel, so 0 means that there is no address.
                None => w.either(&address.is(0), |w| arrive(w, None), |w| arrive(w, Some(&to))),
            });
            arms.push((number.is(i64::from(id.0)), onward));
        }
        self.all_cases(arms);
    }
}

/// How many parts of the expressions in `block` pass `test`.
fn uses(block: &Block, test: impl Fn(&Term) -> bool) -> usize {
    let mut count = 0;
    for term in walk(block).flat_map(Stmt::expressions) {
        term.walk(&mut |part| count += usize::from(test(part)));
    }
    count
}
