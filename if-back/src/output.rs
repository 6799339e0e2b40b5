//! Outputs, and the processes that stand for delaying channels.

use super::automaton::{Automaton, all, any, not};
use super::declarations::{Declarations, Leg};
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
            let route = &self.system.model.routes[id];
            let is_addressee =
                |it: &Receiver| message.to.as_ref().map(|to| format!("({to}.kind = {})", kind(*it)));
            if let Some(channel) = route.channels.get(passed) {
                hops.push(Hop::Channel(*channel, id));
                guards.push(any(route
                    .receivers
                    .iter()
                    .map(|it| is_addressee(it).unwrap_or("true".to_owned()))));
                continue;
            }
            for receiver in &route.receivers {
                if !hops.contains(&Hop::Arrival(*receiver)) {
                    hops.push(Hop::Arrival(*receiver));
                    guards.push(all(is_addressee(receiver).into_iter().chain([self.is_alive(*receiver)])));
                }
            }
        }
        guards.extend(Some(any(guards.clone())).filter(|it| it != "true").map(|it| not(&it)));
        self.choose(&guards, |this, position| {
            hops.get(position).into_iter().for_each(|it| this.pass(message, *it))
        });
    }

    fn is_alive(&self, receiver: Receiver) -> String {
        let Receiver::Process(set) = receiver else { return "true".to_owned() };
        let always = (self.system.model.processes[set].initial > 0).to_string();
        self.system.population(set).map_or(always, |count| format!("({count} > 0)"))
    }

    fn pass(&mut self, message: &Message, hop: Hop) {
        let Message { signal, sender, to, values } = message;
        let (leg, addresses) = match hop {
            Hop::Channel(_, route) => {
                (Leg::Delayed(route, to.is_some()), [sender].into_iter().chain(to).collect())
            }
            Hop::Arrival(Receiver::Environment) => (Leg::Outside, Vec::new()),
            Hop::Arrival(_) => (Leg::Inside, vec![sender]),
        };
        let name = self.system.signal(*signal, leg);
        let way = match (hop, to) {
            (Hop::Channel(channel, _), _) => format!("to {{{}}}0", self.system.channels[channel.index()]),
            (Hop::Arrival(Receiver::Environment), _) => {
                format!("via {{{}}}0", self.system.route(&self.name, "env", &name))
            }
            (Hop::Arrival(_), Some(to)) => format!("to {to}.instance"),
            (Hop::Arrival(Receiver::Process(set)), None) => {
                let receiver = self.system.processes[set.index()].clone();
                format!("via {{{}}}0", self.system.route(&self.name, &receiver, &name))
            }
        };
        let arguments: Vec<_> = addresses.into_iter().chain(values).map(String::as_str).collect();
        self.line(format!("output {name}({}) {way};", arguments.join(", ")));
    }
}

/// A process for each delaying channel, whose port is the channel's FIFO.
pub(super) fn relays(system: &mut Declarations) -> Vec<String> {
    let model = system.model;
    let delayed = system.signals.iter().filter_map(|((signal, leg), name)| match leg {
        Leg::Delayed(route, is_addressed) => Some((*signal, *route, *is_addressed, name.clone())),
        _ => None,
    });
    let delayed: Vec<_> = delayed.collect();
    let relays = ChannelId::each(&model.channels).map(|(id, channel)| {
        system.place = channel.place;
        let name = system.channels[id.index()].clone();
        let mut relay = Automaton::new(system, name);
        let idle = relay.state("idle", " #start", Vec::new());
        let address = relay.system.address.clone();
        let (sender, addressee) = (relay.declare("sender", &address), relay.declare("addressee", &address));
        for (signal, route, is_addressed, name) in &delayed {
            let Some(position) = model.routes[*route].channels.iter().position(|it| *it == id) else {
                continue;
            };
            let values =
                model.signals[*signal].parameters.iter().map(|sort| relay.variable("value", *sort)).collect();
            let to = is_addressed.then(|| addressee.clone());
            let message = Message { signal: *signal, sender: sender.clone(), to, values };
            let targets: Vec<_> =
                [&sender].into_iter().chain(&message.to).chain(&message.values).cloned().collect();
            relay.cursor = relay.transition(idle, vec![format!("input {name}({});", targets.join(", "))]);
            relay.send(&message, &[*route], position + 1);
            relay.go_to(idle);
        }
        relay.text(1)
    });
    relays.collect()
}
