//! How far a run has followed a script.
//!
//! Until an instance has done its part, all that it exchanges with the environment or with another instance of the
//! chart must be in the chart. Anything else is compared only if the chart shows something of that name on it.

use std::collections::{BTreeMap, HashMap};

use checker::{Actor, EventKind, Signal, TraceStep};
use if_ir::{Action, Model, Place, Receiver, SignalKind, System, Timers};
use msc::{Side, Time, TimePoint};
use report::chart::timer_owner;

use super::key;
use super::script::{Expected, Kind, Peer, Script, plain};

/// The events that have happened.
#[derive(Clone)]
pub struct Matched {
    done: Vec<bool>,
    pub count: usize,
    /// When those happened that a bound measures.
    times: BTreeMap<usize, Time>,
}

/// Which events have happened, eight to a byte, and the age of each time bound that is open.
pub type Digest = (Vec<u8>, Vec<Option<Time>>);

/// Something that an instance of the chart does in a step.
struct Observed<'a> {
    instance: Option<usize>,
    kind: Kind,
    /// The [`key`] of its signal or timer, and its values.
    name: String,
    values: &'a [String],
    /// Who may be at the other end.
    peers: Vec<Peer>,
    /// Whether the other end is the environment itself.
    is_at_border: bool,
    duration: Option<Time>,
    /// As a message describes it.
    text: String,
}

/// Holds the steps of a system against a script.
pub struct Matcher<'a> {
    script: &'a Script,
    model: &'a Model,
    counts_time: bool,
    /// Who may get what the output at a place sends.
    receivers: HashMap<Place, Vec<Receiver>>,
    is_measured: Vec<bool>,
    /// Ages beyond this are all alike.
    horizon: Time,
}

impl<'a> Matcher<'a> {
    pub fn new(script: &'a Script, system: &'a System) -> Self {
        let (model, counts_time) = (&system.model, system.options.timers != Timers::Any);
        let mut receivers: HashMap<_, Vec<_>> = HashMap::new();
        for node in model.bodies().flat_map(|it| &it.nodes) {
            if let Action::Output { routes, .. } = &node.action {
                let ends = routes.iter().flat_map(|it| &model.routes[*it].receivers);
                receivers.entry(node.place).or_default().extend(ends);
            }
        }
        let mut is_measured = vec![false; script.events.len()];
        for point in script.distances.iter().filter(|_| counts_time).flat_map(|it| [it.from, it.to]) {
            match point {
                TimePoint::Start => {}
                TimePoint::At(at) => is_measured[at] = true,
                TimePoint::Side(_, frame) => {
                    script.frames[frame].iter().for_each(|at| is_measured[*at] = true)
                }
            }
        }
        let horizon = Time(script.limits().map(|it| it.time.0.abs() + 1).max().unwrap_or_default());
        Self { script, model, counts_time, receivers, is_measured, horizon }
    }

    /// Before the first step.
    pub fn start(&self) -> Matched {
        Matched { done: vec![false; self.script.events.len()], count: 0, times: BTreeMap::new() }
    }

    /// The events that could come next.
    pub fn due<'p>(&self, matched: &'p Matched) -> impl Iterator<Item = (usize, &'a Expected)> + use<'a, 'p> {
        let events = self.script.events.iter().enumerate();
        events.filter(|(at, event)| !matched.done[*at] && event.after.iter().all(|it| matched.done[*it]))
    }

    /// All of `matched` that the future depends on.
    pub fn digest(&self, matched: &Matched, now: Time) -> Digest {
        let done = matched.done.chunks(8).map(|it| it.iter().fold(0, |bits, it| bits << 1 | u8::from(*it)));
        let age = |point| self.time(matched, point).map(|it| Time((now.0 - it.0).min(self.horizon.0)));
        let open = self.distances().filter(|it| age(it.from).is_none() || age(it.to).is_none());
        (done.collect(), open.map(|it| age(it.from).or(age(it.to))).collect())
    }

    fn distances(&self) -> impl Iterator<Item = &msc::Distance> {
        self.script.distances.iter().filter(|_| self.counts_time)
    }

    fn time(&self, matched: &Matched, point: TimePoint) -> Option<Time> {
        let times = |frame: usize| self.script.frames[frame].iter().map(|at| matched.times.get(at).copied());
        match point {
            TimePoint::Start => Some(Time(0)),
            TimePoint::At(at) => matched.times.get(&at).copied(),
            TimePoint::Side(Side::Top, frame) => times(frame).flatten().min(),
            TimePoint::Side(Side::Bottom, frame) => {
                times(frame).collect::<Option<Vec<_>>>()?.into_iter().max()
            }
        }
    }

    /// Whether every bound holds, or still can.
    pub fn is_in_time(&self, matched: &Matched, now: Time) -> bool {
        let is_empty =
            |point| matches!(point, TimePoint::Side(_, frame) if self.script.frames[frame].is_empty());
        self.distances().filter(|it| !is_empty(it.to)).all(|distance| {
            let mut intervals = distance.intervals.iter();
            match (self.time(matched, distance.from), self.time(matched, distance.to)) {
                (Some(from), Some(to)) => intervals.any(|it| it.contains(Time(to.0 - from.0))),
                (Some(from), None) => {
                    intervals.any(|it| it.high.is_none_or(|high| now.0 - from.0 <= high.time.0))
                }
                _ => true,
            }
        })
    }

    /// `matched` after the event at this position, unless that breaks a time bound.
    fn with(&self, matched: &Matched, event: usize, now: Time) -> Option<Matched> {
        let mut next = matched.clone();
        (next.done[event], next.count) = (true, next.count + 1);
        if !self.is_measured[event] {
            return Some(next);
        }
        next.times.insert(event, now);
        self.is_in_time(&next, now).then_some(next)
    }

    /// Matches the events that need no step. `is_in` tells whether an instance waits in one of some states.
    pub fn settle(
        &self,
        mut matched: Matched,
        now: Time,
        is_in: &dyn Fn(usize, &[String]) -> bool,
    ) -> Matched {
        let is_free = |event: &Expected| {
            event.kind == Kind::Free
                || matches!(&event.kind, Kind::State(states) if is_in(event.instance, states))
        };
        loop {
            let after = |(at, event)| if is_free(event) { self.with(&matched, at, now) } else { None };
            let Some(next) = self.due(&matched).find_map(after) else { return matched };
            matched = next;
        }
    }

    /// Each way in which a step goes on with the script. If there is none: how far it fits, and what does not.
    pub fn follow(&self, matched: &Matched, step: &TraceStep, now: Time) -> (Vec<Matched>, Option<String>) {
        let mut ways = vec![matched.clone()];
        for observed in self.observe(step) {
            let mut next = Vec::new();
            for way in &ways {
                let fitting = self.due(way).filter(|(_, event)| self.fits(event, &observed));
                next.extend(fitting.filter_map(|(at, _)| self.with(way, at, now)));
                if self.may_hide(way, &observed, step) {
                    next.push(way.clone());
                }
            }
            next = next.into_iter().map(|it| self.settle(it, now, &|_, _| false)).collect();
            next.sort_by(|a, b| a.done.cmp(&b.done));
            next.dedup_by(|a, b| a.done == b.done);
            if next.is_empty() {
                return (vec![ways.swap_remove(0)], Some(observed.text));
            }
            ways = next;
        }
        (ways, None)
    }

    fn fits(&self, event: &Expected, observed: &Observed) -> bool {
        let has_duration =
            |time| event.durations.is_empty() || event.durations.iter().any(|it| it.contains(time));
        observed.instance.map_or(self.script.instances.is_outside(event.instance), |it| it == event.instance)
            && event.kind == observed.kind
            && observed.has_signal_of(event)
            && (event.peer == Peer::Anyone || observed.peers.contains(&event.peer))
            && observed.duration.is_none_or(has_duration)
    }

    /// Whether the chart need not show what is `observed` in `step`.
    fn may_hide(&self, matched: &Matched, observed: &Observed, step: &TraceStep) -> bool {
        let (Script { instances, events, .. }, peers) = (self.script, &observed.peers[..]);
        let remaining = |instance: usize| {
            let undone = events.iter().zip(&matched.done).filter(|(_, done)| !**done);
            undone.map(|(event, _)| event).filter(move |event| event.instance == instance)
        };
        match (observed.instance, peers) {
            // The environment sends an instance of the chart only what it is still to get from the chart's frame.
            (None, &[Peer::Instance(to)]) if matches!(step.id.actor, Actor::Environment(..)) => {
                let is_from_frame = |event: &Expected| {
                    !matches!(event.peer, Peer::Instance(_))
                        && !event.after.iter().any(|it| instances.is_outside(events[*it].instance))
                };
                remaining(to).next().is_none()
                    || remaining(to).any(|it| is_from_frame(it) && observed.has_signal_of(it))
            }
            (None, _) => true,
            (Some(instance), _) => {
                let is_inner = !peers.is_empty() && peers.iter().all(|it| *it == Peer::Instance(instance));
                let is_between =
                    peers.iter().any(|it| matches!(it, Peer::Instance(other) if *other != instance));
                let is_receipt = |kind: &Kind| matches!(kind, Kind::Input | Kind::Discard);
                let is_message = is_receipt(&observed.kind) || observed.kind == Kind::Output;
                let is_alike = |event: &Expected| {
                    event.instance == instance
                        && (event.kind == observed.kind
                            || is_receipt(&event.kind) && is_receipt(&observed.kind))
                        && event.name == observed.name
                        && (!is_inner && observed.kind != Kind::Create || peers.contains(&event.peer))
                };
                let is_compared =
                    is_message && (observed.is_at_border || is_between) || events.iter().any(is_alike);
                remaining(instance).next().is_none() || !is_compared
            }
        }
    }

    fn peer(&self, name: &str) -> Peer {
        self.script.instances.of(self.model, name).map_or(Peer::Outside, Peer::Instance)
    }

    /// Whom a signal is for. In a channel it has no receiver yet, so that is anyone at the end of its route.
    fn addressees(&self, to: Option<&str>, place: Option<Place>) -> Vec<Peer> {
        let Some(to) = to else { return Vec::new() };
        if !self.model.channels.iter().any(|it| it.name == to) {
            return vec![self.peer(to)];
        }
        let each = |receiver: &Receiver| {
            let Receiver::Process(id) = receiver else { return vec![Peer::Outside] };
            let roles =
                self.script.instances.roles.iter().enumerate().filter(|(_, it)| it.processes().contains(id));
            let peers = Vec::from_iter(roles.map(|(at, _)| Peer::Instance(at)));
            if peers.is_empty() { vec![Peer::Outside] } else { peers }
        };
        place.and_then(|it| self.receivers.get(&it)).into_iter().flatten().flat_map(each).collect()
    }

    /// Whether `signal` is that of a timer. Where a timer and a signal share the name, the sender tells.
    fn is_timer(&self, signal: &Signal, sender: &str, receiver: &str) -> bool {
        let named = || self.model.signals.iter().filter(|it| it.name == signal.name);
        let is_timer = |it: &if_ir::Signal| it.kind == SignalKind::Timer;
        named().all(is_timer) || sender == receiver && named().any(is_timer)
    }

    /// What `step` does, in the terms of a chart. A channel only passes on what has been sent already.
    fn observe<'s>(&self, step: &'s TraceStep) -> Vec<Observed<'s>> {
        let (actor, mut all) = (step.actor.as_str(), Vec::new());
        let new = |who: &str, kind, signal: Option<&'s Signal>, peers, what: String| Observed {
            instance: self.script.instances.of(self.model, who),
            kind,
            name: signal.map(|it| key(&it.name)).unwrap_or_default(),
            values: signal.map_or(&[], |it| &it.values),
            peers,
            is_at_border: false,
            duration: None,
            text: format!("`{who}` {what}"),
        };
        for event in step.events.iter().filter(|_| !matches!(step.id.actor, Actor::Channel(_))) {
            let owner = || timer_owner(self.model, step, event.place);
            let observed = match &event.kind {
                EventKind::Output { signal, sender, to, .. } => {
                    let to = to.as_deref();
                    let what = format!("sends `{signal}` to `{}`", to.unwrap_or("nobody"));
                    let output =
                        new(sender, Kind::Output, Some(signal), self.addressees(to, event.place), what);
                    Observed { is_at_border: to == Some("env"), ..output }
                }
                EventKind::Input { signal, sender } | EventKind::Discard { signal, sender } => {
                    let (kind, verb) = match event.kind {
                        EventKind::Input { .. } => (Kind::Input, "consumes"),
                        _ => (Kind::Discard, "discards"),
                    };
                    let is_timer = self.is_timer(signal, sender, actor);
                    let (kind, peers) =
                        if is_timer { (Kind::Timeout, vec![]) } else { (kind, vec![self.peer(sender)]) };
                    let what = format!("{verb} `{signal}` from `{sender}`");
                    Observed { is_at_border: sender == "env", ..new(actor, kind, Some(signal), peers, what) }
                }
                EventKind::Call { procedure, instance } => {
                    let what = format!("calls `{procedure}` of `{instance}`");
                    let output = new(actor, Kind::Output, Some(procedure), vec![self.peer(instance)], what);
                    let input =
                        new(instance, Kind::Input, Some(procedure), vec![self.peer(actor)], String::new());
                    let input = Observed { text: output.text.clone(), ..input };
                    all.push(output);
                    input
                }
                EventKind::Set { timer, after } => {
                    let duration = Time::parse(after).filter(|_| self.counts_time).map(|it| it.max(Time(0)));
                    let what = format!("sets `{timer}` to expire in {after}");
                    Observed { duration, ..new(owner(), Kind::Set, Some(timer), vec![], what) }
                }
                EventKind::Reset { timer } => {
                    new(owner(), Kind::Reset, Some(timer), vec![], format!("resets `{timer}`"))
                }
                EventKind::Create { instance: Some(created), .. } => {
                    new(actor, Kind::Create, None, vec![self.peer(created)], format!("creates `{created}`"))
                }
                EventKind::Stop => new(actor, Kind::Stop, None, vec![], "stops".to_owned()),
                _ => continue,
            };
            all.push(observed);
        }
        all
    }
}

impl Observed<'_> {
    /// Whether it has the name of `event`, and the values that that gives.
    fn has_signal_of(&self, event: &Expected) -> bool {
        let mut values = event.values.iter().zip(self.values);
        event.name == self.name && values.all(|(wanted, it)| wanted.is_empty() || wanted.contains(&plain(it)))
    }
}
