//! Ports and delaying channels, which are Promela's channels.
//!
//! All signals share the fields of a channel. A message passes through one buffer, unless its values can go
//! straight from their expressions or into their variables.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use if_ir::{Action, ChannelId, Expr, FindingKind, OnFull, ProcessId, Receiver, RouteId, SignalId};

use crate::cells::{Home, MAX_INT, Queue, Type};
use crate::data::{ENVIRONMENT, Num, Store, Val};
use crate::names::Scope;
use crate::syntax::{Block, CellId, Ex, Stmt, TRUE, ZERO, walk};
use crate::writer::{Audience, Writer};

const MAX_CHANNELS: usize = 255;

/// A message as the value of each field, by the place of that field in the buffer. Any other field is 0.
pub type Message = Vec<(Ex, Ex)>;

#[derive(Clone)]
pub enum Destination {
    Environment,
    Port(ProcessId, Ex),
    Channel(ChannelId, RouteId),
}

impl Writer<'_> {
    /// Finds the signals that each port and channel may hold, and lays out their messages.
    pub fn lay_out_queues(&mut self) {
        let model = &self.system.model;
        for (id, process) in ProcessId::each(&model.processes) {
            let offered =
                process.from_environment.iter().filter(|it| self.system.offers[it.index()].is_some());
            self.sets[id.index()].arriving.extend(offered);
            for node in process.bodies.iter().flat_map(|body| &body.nodes) {
                self.note_traffic(id, &node.action);
            }
        }
        let mut widths = BTreeMap::new();
        for (id, cell) in self.facts.cells.iter().filter(|it| !it.1.is_constant()) {
            if let Home::Message(signal) = cell.home {
                let width = widths.entry(signal).or_insert(0);
                self.offsets.insert(id, std::mem::replace(width, *width + cell.size));
            }
        }
        let mut count = 0;
        for (id, process) in ProcessId::each(&model.processes) {
            self.place = process.place;
            for (port, signals) in self.ports(id, &ZERO) {
                let from_environment = signals.iter().any(|it| process.from_environment.contains(it));
                count += if signals.is_empty() { 0 } else { self.sets[id.index()].slots as usize };
                self.lay_out(&port, &signals, (from_environment, false), count);
            }
        }
        for (id, channel) in ChannelId::each(&model.channels) {
            let (signals, queue) = (self.carried[id.index()].clone(), self.channel(id));
            self.place = channel.place;
            count += usize::from(!signals.is_empty());
            self.lay_out(&queue, &signals, (false, true), count);
        }
    }

    fn note_traffic(&mut self, owner: ProcessId, action: &Action) {
        match action {
            Action::Set { timer, .. } => {
                self.sets[owner.index()].arriving.insert(*timer);
                self.sets[owner.index()].timers.insert(*timer);
            }
            Action::Output { signal, routes, .. } => {
                for route in routes.iter().map(|id| &self.system.model.routes[*id]) {
                    route.channels.iter().for_each(|id| _ = self.carried[id.index()].insert(*signal));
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

    fn lay_out(
        &mut self,
        queue: &Ex,
        signals: &BTreeSet<SignalId>,
        (is_open, is_channel): (bool, bool),
        count: usize,
    ) {
        if count > MAX_CHANNELS {
            self.refuse(format!("this needs port or channel number {count}; Spin has {MAX_CHANNELS}"));
        }
        let (relevance, pid) =
            (&self.labelled.unwrap_or(self.system).relevance, Type::of(0, self.last_pid() + 1));
        let mut fields = Vec::new();
        if is_open || signals.iter().any(|it| relevance.signals[it.index()].sender) {
            fields.push((self.register("sender"), pid));
        }
        if is_open {
            fields.extend(self.unexpected_field().map(|field| (field, Type::Bit)));
        }
        if is_channel {
            let routes = self.system.model.routes.len() as i64;
            fields.extend([(self.register("route"), Type::of(0, routes)), (self.register("address"), pid)]);
        }
        let mut columns = BTreeMap::new();
        for (id, column) in signals.iter().flat_map(|signal| self.columns(*signal)) {
            let known = columns.entry(column).or_insert(Type::Bit);
            *known = self.facts.cells[id].kind().max(*known);
        }
        fields.extend(
            columns
                .into_iter()
                .map(|(column, kind)| (self.data(column + 1, &i64::from(column).into()), kind)),
        );
        let buffer =
            [self.register("signal")].into_iter().chain(fields.iter().map(|it| it.0.clone())).collect();
        let layout = Queue {
            capacity: signals
                .first()
                .map_or(self.system.options.queue, |it| self.system.queue_size(*it))
                .max(1),
            types: fields.iter().map(|it| it.1).collect(),
            buffer,
        };
        queue.cell().into_iter().for_each(|id| self.facts.cells[id].home = Home::Queue(layout.clone()));
    }

    /// The cells of a signal's values, once for each field that they take.
    pub fn columns(&self, signal: SignalId) -> Vec<(CellId, u32)> {
        let own = self.offsets.iter().filter(|it| self.facts.cells[*it.0].home == Home::Message(signal));
        own.flat_map(|(id, first)| (*first..first + self.facts.cells[*id].size).map(|column| (*id, column)))
            .collect()
    }

    fn data(&mut self, size: u32, index: &Ex) -> Ex {
        self.helper("sdl__data", &Home::Scratch, size, MAX_INT).at(index)
    }

    /// The place in the buffer of one value of a cell of a message.
    pub fn buffered(&mut self, id: CellId, index: &Ex) -> Ex {
        let first = self.offsets.get(&id).copied().unwrap_or(0);
        self.data(first + self.facts.cells[id].size, &index.plus(i64::from(first)))
    }

    pub fn signal_name(&mut self, signal: SignalId) -> Rc<str> {
        self.facts.names.get(Scope::File, format!("{signal:?}"), &self.system.model.signals[signal].name)
    }

    pub fn signal(&mut self, signal: SignalId) -> Ex {
        Ex::Word(self.signal_name(signal))
    }

    pub fn channel_name(&mut self, channel: ChannelId) -> Rc<str> {
        self.facts.names.get(Scope::File, format!("{channel:?}"), &self.system.model.channels[channel].name)
    }

    pub fn port(&mut self, process: ProcessId, position: &Ex) -> Ex {
        self.member(process, "port", 0, position)
    }

    /// The queue in which `signal` waits for an instance.
    pub fn port_for(&mut self, process: ProcessId, signal: SignalId, position: &Ex) -> Ex {
        if self.system.model.runtime.interfaces.is_none() {
            return self.port(process, position);
        }
        let name = format!("queue__{}", self.signal_name(signal));
        self.member(process, &name, 0, position)
    }

    /// The queues of an instance, each with the signals that it may hold.
    pub fn ports(&mut self, process: ProcessId, position: &Ex) -> Vec<(Ex, BTreeSet<SignalId>)> {
        let arriving = self.sets[process.index()].arriving.clone();
        if self.system.model.runtime.interfaces.is_none() {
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
        if self.system.model.runtime.interfaces.is_none() {
            let sum = count.insert(self.temporary(0)).clone();
            self.rotate(&port, |w, put_back| {
                let is_named = w.register("signal").is(w.signal(signal));
                w.emit(put_back);
                w.when(&is_named, |w| w.set(&sum, sum.plus(1)));
            });
        }
        Num::new(count.unwrap_or_else(|| port.length()), 0, self.system.queue_size(signal).into())
    }

    pub fn channel(&mut self, channel: ChannelId) -> Ex {
        let name = format!("{}__queue", self.channel_name(channel));
        self.helper(&name, &Home::State, 1, 0).at(ZERO)
    }

    /// Where the fields of a queue's messages are buffered.
    pub fn buffer(&self, queue: &Ex) -> Vec<Ex> {
        match queue.cell().map(|id| &self.facts.cells[id].home) {
            Some(Home::Queue(layout)) => layout.buffer.clone(),
            _ => Vec::new(),
        }
    }

    /// The queue, and then each field as `message` has it, or else `other`.
    fn fields(&self, queue: &Ex, message: &[(Ex, Ex)], other: &Ex) -> Vec<Ex> {
        let field = |place: Ex| message.iter().find(|it| it.0 == place).map_or(other, |it| &it.1).clone();
        [queue.clone()].into_iter().chain(self.buffer(queue).into_iter().map(field)).collect()
    }

    /// Whether `signal` is the oldest in a port, or with `anywhere` in it at all.
    pub fn poll(&mut self, port: &Ex, signal: SignalId, anywhere: bool) -> Ex {
        let pattern = [(self.register("signal"), self.signal(signal))];
        Ex::Poll(anywhere, self.fields(port, &pattern, &Ex::word("_")))
    }

    pub fn waits_from_environment(&mut self, port: &Ex, signal: SignalId) -> Ex {
        let pattern = [
            (self.register("signal"), self.signal(signal)),
            (self.register("sender"), Self::environment_pid()),
        ];
        Ex::Poll(true, self.fields(port, &pattern, &Ex::word("_")))
    }

    /// The values of the message in the buffer, which is of `signal`.
    pub fn parameters(&mut self, signal: SignalId) -> Vec<Store> {
        let (system, name) = (self.observed(), self.signal_name(signal));
        let parameters = system.model.signals[signal]
            .parameters
            .iter()
            .zip(&system.relevance.signals[signal.index()].parameters);
        let store = |(at, (sort, keep)): (u32, (&_, _))| {
            Store::single(format!("{name}__{at}"), Home::Message(signal), self.form(*sort, keep))
        };
        (1..).zip(parameters).map(store).collect()
    }

    /// The sender of the message in the buffer, which came from `port`.
    pub fn sender(&mut self, port: &Ex) -> Num {
        let sender = self.register("sender");
        if self.buffer(port).contains(&sender) {
            Num::new(sender, 0, self.last_pid())
        } else {
            Num::constant(0)
        }
    }

    /// Takes the oldest message that fits `signal` into the buffer, for the statements that `read` emits.
    pub fn receive(&mut self, port: &Ex, (signal, anywhere): (Ex, bool), read: impl FnOnce(&mut Self)) {
        let (mut after, mut fields) = (self.block(read), vec![port.clone(), signal]);
        let buffer = self.buffer(port).split_off(1);
        let is_indexed = uses(
            &after,
            |ex| matches!(ex, Ex::Cell(_, at) if at.constant().is_none() && buffer.iter().any(|it| it.cell() == ex.cell())),
        ) > 0;
        for field in buffer {
            let is_alone = |target: &Ex| uses(&after, |ex| ex.cell() == target.cell()) == 1;
            let copy = after.iter().position(
                |it| matches!(it, Stmt::Assign(target, value) if *value == field && is_alone(target)),
            );
            fields.push(match (uses(&after, |ex| *ex == field), copy) {
                (0, _) if !is_indexed => Ex::word("_"),
                (1, Some(at)) if !is_indexed => after.remove(at).expressions()[0].clone(),
                _ => field,
            });
        }
        self.emit(Stmt::Receive(anywhere, fields));
        self.extend(after);
    }

    /// Takes each message of a queue into the buffer once, oldest first. `visit` may put it back.
    pub fn rotate(&mut self, queue: &Ex, visit: impl FnOnce(&mut Self, Stmt)) {
        let (fields, count) =
            ([vec![queue.clone()], self.buffer(queue)].concat(), self.temporary(queue.length()));
        self.count_to(&count, |w, _| {
            w.emit(Stmt::Receive(false, fields.clone()));
            visit(w, Stmt::Send(fields));
        });
    }

    pub fn flush(&mut self, queue: &Ex) {
        let drop = Stmt::Receive(false, self.fields(queue, &[], &Ex::word("_")));
        self.emit(Stmt::While(queue.length().above(0), vec![drop]));
    }

    /// The message that `sender` sends.
    pub fn compose(&mut self, signal: SignalId, arguments: &[Val], sender: Ex) -> Message {
        let stores = self.parameters(signal);
        let mut staging =
            self.block(|w| stores.iter().zip(arguments).for_each(|(store, val)| w.store(store, val)));
        let is_kept = self.observed().relevance.signals[signal.index()].sender
            || sender.constant() == Some(ENVIRONMENT);
        let mut message = vec![(self.register("signal"), self.signal(signal))];
        message.extend(is_kept.then(|| (self.register("sender"), sender)));
        let is_flat = staging.iter().all(|stmt| stmt.blocks().is_empty());
        for (id, column) in self.columns(signal) {
            let place = self.data(column + 1, &i64::from(column).into());
            let store = staging
                .iter()
                .position(|it| is_flat && matches!(it, Stmt::Assign(target, _) if *target == place));
            if let Some(at) = store {
                message.push((place, staging.remove(at).expressions()[1].clone()));
            } else if !is_flat && (self.facts.cells[id].is_verified || self.audience == Audience::Simulator) {
                message.push((place.clone(), place));
            }
        }
        self.extend(staging);
        message
    }

    /// Puts a message into a queue, if it has room. `lost` is what follows if the message is lost instead.
    pub fn deliver(&mut self, (queue, bound): (&Ex, u32), what: &str, message: &[(Ex, Ex)], lost: Block) {
        let send = Stmt::Send(self.fields(queue, message, &ZERO));
        let has_room = queue.length().below(i64::from(bound));
        match self.system.options.on_full {
            OnFull::Cut => {
                self.check(
                    has_room,
                    FindingKind::QueueBound,
                    &format!("a signal does not fit into {what}, which is full with {bound}"),
                );
                self.emit(send);
            }
            OnFull::Block => self.cases(vec![(has_room, vec![send])], vec![Stmt::Blocked]),
            OnFull::Lose => {
                let note = self.block(|w| {
                    w.report(
                        FindingKind::Overflow,
                        &format!("a signal is lost at {what}, which is full with {bound}"),
                    )
                });
                self.cases(vec![(has_room, vec![send])], [note, lost].concat());
            }
        }
    }

    pub fn deliver_to_port(&mut self, process: ProcessId, position: &Ex, message: &[(Ex, Ex)], lost: Block) {
        // Only a channel passes on a signal that it cannot name, and then there is one port.
        let mut arriving = self.sets[process.index()].arriving.clone().into_iter();
        let (port, bound) =
            match arriving.find(|it| message.first().is_some_and(|first| first.1 == self.signal(*it))) {
                Some(signal) => (self.port_for(process, signal, position), self.system.queue_size(signal)),
                None => (self.port(process, position), self.system.options.queue),
            };
        self.deliver(
            (&port, bound),
            &format!("the port of {}", self.sets[process.index()].process.name),
            message,
            lost,
        );
    }

    /// The live receivers at the end of a route, each with when it is one. `to` is the address, if any.
    pub fn receivers(&mut self, receivers: &BTreeSet<Receiver>, to: Option<&Num>) -> Vec<(Ex, Destination)> {
        let mut all = Vec::new();
        for receiver in receivers {
            match (*receiver, to) {
                (Receiver::Environment, _) => {
                    all.push((
                        to.map_or(TRUE, |to| to.within(ENVIRONMENT, ENVIRONMENT)),
                        Destination::Environment,
                    ));
                }
                (Receiver::Process(id), Some(to)) => {
                    let (position, exists) = self.addressee(id, to);
                    all.push((exists, Destination::Port(id, position)));
                }
                (Receiver::Process(id), None) => {
                    let positions = (0..self.sets[id.index()].slots.into()).map(Ex::Int);
                    all.extend(positions.map(|at| (self.is_alive(id, &at), Destination::Port(id, at))));
                }
            }
        }
        all
    }

    /// Sends `message` to any one of `destinations`. `label` is what the environment's turn does.
    pub fn dispatch(
        &mut self,
        destinations: Vec<(Ex, Destination)>,
        message: &Message,
        to: Option<&Num>,
        label: &Block,
    ) {
        let is_exclusive =
            to.is_some() && destinations.iter().all(|it| !matches!(it.1, Destination::Channel(..)));
        let mut arms = Vec::new();
        for (guard, destination) in destinations.into_iter().filter(|it| !it.0.is_false()) {
            let send = self.block(|w| match destination {
                Destination::Environment => w.extend(label.clone()),
                Destination::Port(process, position) => {
                    w.deliver_to_port(process, &position, message, Vec::new())
                }
                Destination::Channel(channel, route) => {
                    let address = to.map_or(ZERO, |to| to.ex.clone());
                    let transit = vec![
                        (w.register("route"), Ex::Int(route.0.into())),
                        (w.register("address"), address),
                    ];
                    let (queue, what) = (
                        w.channel(channel),
                        format!("the channel {}", w.system.model.channels[channel].name),
                    );
                    w.deliver(
                        (&queue, w.system.options.queue),
                        &what,
                        &[transit, message.clone()].concat(),
                        Vec::new(),
                    );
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
        self.probe(signal, &values, false);
        let (mut direct, mut destinations) = (BTreeSet::new(), Vec::new());
        for id in routes.iter().collect::<BTreeSet<_>>() {
            let route = &self.system.model.routes[*id];
            let Some(first) = route.channels.first() else {
                direct.extend(&route.receivers);
                continue;
            };
            let leads_there = Ex::any(route.receivers.iter().map(|receiver| match (receiver, &to) {
                (Receiver::Process(id), Some(to)) => self.is_of_set(*id, to),
                (Receiver::Process(id), None) => Ex::Bool(self.sets[id.index()].slots > 0),
                (Receiver::Environment, _) => false.into(),
            }));
            destinations.push((leads_there, Destination::Channel(*first, *id)));
        }
        destinations.extend(self.receivers(&direct, to.as_ref()));
        let is_queued = destinations.iter().any(|it| !matches!(it.1, Destination::Environment));
        let message =
            if is_queued { self.compose(signal, &values, self.sender_pid().ex) } else { Vec::new() };
        let mut label = Vec::new();
        if direct.contains(&Receiver::Environment) {
            self.restore_constants(&mut values);
            label = self.block(|w| w.say_label('!', signal, &values));
        }
        self.dispatch(destinations, &message, to.as_ref(), &label);
    }

    /// Verification forgets the arguments of an output to the environment, but constants cost nothing to print.
    fn restore_constants(&mut self, values: &mut [Val]) {
        let (Some(frame), Some(node)) = (self.frame.clone(), self.site.0.node) else { return };
        let unsliced = &self.system.unsliced.processes[self.own()].bodies[frame.id].nodes[node].action;
        for (val, expr) in values.iter_mut().zip(unsliced.expressions()) {
            expr.as_constant().into_iter().for_each(|value| *val = self.constant(expr.sort, value));
        }
    }
}

/// How many parts of the expressions in `block` pass `test`.
fn uses(block: &Block, test: impl Fn(&Ex) -> bool) -> usize {
    let mut count = 0;
    walk(block)
        .flat_map(Stmt::expressions)
        .for_each(|ex| ex.walk(&mut |part| count += usize::from(test(part))));
    count
}
