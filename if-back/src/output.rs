//! Outputs, and the processes that stand for delaying channels.

use crate::automaton::{Automaton, all, any, not};
use crate::declarations::{Declarations, Variant};
use if_ir::{ChannelId, Receiver, RouteId, SignalId};

/// The `kind` in the address of a receiver.
pub(super) fn kind(receiver: Receiver) -> String {
    match receiver {
        Receiver::Environment => "(-1)".to_owned(),
        Receiver::Process(set) => (set.0 + 1).to_string(),
    }
}

/// A signal on its way.
pub(super) struct Message {
    pub signal: SignalId,
    pub sender: String,
    pub to: Option<String>,
    pub values: Vec<String>,
}

/// Where a signal can go next.
#[derive(Clone, Copy, PartialEq)]
enum Hop {
    Channel(ChannelId, RouteId),
    Arrival(Receiver),
}

impl Automaton<'_, '_> {
    /// Sends a message on over one of `routes`, of whose channels it has `passed` some. It may reach nobody.
    pub fn send(&mut self, message: &Message, routes: &[RouteId], passed: usize) {
        let (mut hops, mut guards) = (Vec::new(), Vec::new());
        for &id in routes {
            let route = &self.model.routes[id];
            let is_addressee = |it: &Receiver| match &message.to {
                Some(to) => format!("({to}.kind = {})", kind(*it)),
                None => "true".to_owned(),
            };
            if let Some(channel) = route.channels.get(passed) {
                hops.push(Hop::Channel(*channel, id));
                guards.push(any(route.receivers.iter().map(is_addressee)));
                continue;
            }
            for receiver in &route.receivers {
                if !hops.contains(&Hop::Arrival(*receiver)) {
                    hops.push(Hop::Arrival(*receiver));
                    guards.push(all([is_addressee(receiver), self.is_alive(*receiver)]));
                }
            }
        }
        let reaches_some = any(guards.clone());
        if reaches_some != "true" {
            guards.push(not(&reaches_some));
        }
        self.choose(&guards, |this, at| {
            if let Some(hop) = hops.get(at) {
                this.pass(message, *hop)
            }
        });
    }

    fn is_alive(&self, receiver: Receiver) -> String {
        let Receiver::Process(set) = receiver else { return "true".to_owned() };
        let always = (self.model.processes[set].initial > 0).to_string();
        self.system.population(set).map_or(always, |count| format!("({count} > 0)"))
    }

    fn pass(&mut self, message: &Message, hop: Hop) {
        let Message { signal, sender, to, values } = message;
        let (variant, addressee) = match hop {
            Hop::Channel(_, route) => (Variant::Delayed { route, is_addressed: to.is_some() }, to.as_ref()),
            Hop::Arrival(Receiver::Environment) => (Variant::External, None),
            Hop::Arrival(_) => (Variant::Internal, None),
        };
        let name = self.system.signal(*signal, variant);
        let system = &mut *self.system;
        let destination = match (hop, to) {
            (Hop::Channel(channel, _), _) => format!("to {{{}}}0", system.channels[channel.index()]),
            (Hop::Arrival(Receiver::Environment), _) => system.via(&self.name, "env", &name),
            (Hop::Arrival(_), Some(to)) => format!("to {to}.instance"),
            (Hop::Arrival(Receiver::Process(set)), None) => {
                system.via(&self.name, &system.processes[set.index()].clone(), &name)
            }
        };
        let sender = (variant != Variant::External).then_some(sender);
        let arguments: Vec<_> =
            sender.into_iter().chain(addressee).chain(values).map(String::as_str).collect();
        self.line(format!("output {name}({}) {destination};", arguments.join(", ")));
    }
}

/// A process for each delaying channel, whose port is the channel's FIFO.
pub(super) fn channel_processes(system: &mut Declarations) -> Vec<String> {
    let model = system.model;
    let signals = system.signals.clone();
    let channel_processes = ChannelId::each(&model.channels).map(|(id, channel)| {
        system.place = channel.place;
        let name = system.channels[id.index()].clone();
        let mut process = Automaton::new(system, name);
        let idle = process.state("idle", " #start", Vec::new());
        let address = process.system.address.clone();
        let (sender, addressee) =
            (process.declare("sender", &address), process.declare("addressee", &address));
        for ((signal, variant), name) in &signals {
            let Variant::Delayed { route, is_addressed } = variant else { continue };
            let Some(hop) = model.routes[*route].channels.iter().position(|it| *it == id) else { continue };
            let sorts = &model.signals[*signal].parameters;
            let values = sorts.iter().map(|sort| process.variable("value", *sort)).collect();
            let to = is_addressed.then(|| addressee.clone());
            let message = Message { signal: *signal, sender: sender.clone(), to, values };
            let targets: Vec<_> =
                [&sender].into_iter().chain(&message.to).chain(&message.values).cloned().collect();
            process.begin(idle, vec![format!("input {name}({});", targets.join(", "))]);
            process.send(&message, &[*route], hop + 1);
            process.go_to(idle);
        }
        process.text(1)
    });
    channel_processes.collect()
}
