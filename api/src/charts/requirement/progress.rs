//! How far a run has followed a script.
//!
//! Until an instance has done its part, all that it exchanges with the environment or with another instance of the
//! chart must be in the chart. Anything else is compared only if the chart shows something of that name on it.

use std::collections::{BTreeMap, HashMap};

use checker::{Actor, EventKind, Signal, TraceStep};
use if_ir::{Action, Model, Place, Receiver, SignalKind, System, Timers};
use msc::{Moment, Side, Time};
use report::chart::timer_owner;

use super::key;
use super::script::{Act, Cue, Peer, Script, plain};

/// The cues that have happened.
#[derive(Clone)]
pub struct Progress {
    done: Vec<bool>,
    pub count: usize,
    /// When those happened that a bound measures.
    times: BTreeMap<usize, Time>,
}

/// Something that an instance of the chart does in a step.
struct Deed<'a> {
    instance: Option<usize>,
    act: Act,
    signal: Option<&'a Signal>,
    /// Who may be at the other end.
    peers: Vec<Peer>,
    /// Whether the other end is the environment itself.
    is_at_border: bool,
    duration: Option<Time>,
}

/// Holds the steps of a system against a script.
pub struct Prompter<'a> {
    script: &'a Script,
    model: &'a Model,
    counts_time: bool,
    /// Who may get what the output at a place sends.
    receivers: HashMap<Place, Vec<Receiver>>,
    is_measured: Vec<bool>,
    /// Ages beyond this are all alike.
    horizon: Time,
}

impl<'a> Prompter<'a> {
    pub fn new(script: &'a Script, system: &'a System) -> Self {
        let (model, counts_time) = (&system.model, system.options.timers != Timers::Any);
        let mut receivers: HashMap<_, Vec<_>> = HashMap::new();
        for node in model.bodies().flat_map(|it| &it.nodes) {
            if let Action::Output { routes, .. } = &node.action {
                receivers
                    .entry(node.place)
                    .or_default()
                    .extend(routes.iter().flat_map(|it| &model.routes[*it].receivers));
            }
        }
        let mut is_measured = vec![false; script.cues.len()];
        for moment in script.distances.iter().filter(|_| counts_time).flat_map(|it| [it.from, it.to]) {
            match moment {
                Moment::Start => {}
                Moment::At(at) => is_measured[at] = true,
                Moment::Side(_, frame) => script.frames[frame].iter().for_each(|at| is_measured[*at] = true),
            }
        }
        let limits =
            script.distances.iter().flat_map(|it| &it.intervals).flat_map(|it| [it.low, it.high]).flatten();
        let horizon = Time(limits.map(|it| it.time.0.abs() + 1).max().unwrap_or_default());
        Self { script, model, counts_time, receivers, is_measured, horizon }
    }

    /// Before the first step.
    pub fn start(&self) -> Progress {
        Progress { done: vec![false; self.script.cues.len()], count: 0, times: BTreeMap::new() }
    }

    /// The cues that could come next.
    pub fn due<'p>(&self, progress: &'p Progress) -> impl Iterator<Item = (usize, &'a Cue)> + use<'a, 'p> {
        self.script
            .cues
            .iter()
            .enumerate()
            .filter(|(at, cue)| !progress.done[*at] && cue.after.iter().all(|it| progress.done[*it]))
    }

    /// All of `progress` that the future depends on.
    pub fn digest(&self, progress: &Progress, now: Time) -> (Vec<u8>, Vec<Option<Time>>) {
        let done = progress.done.chunks(8).map(|it| it.iter().fold(0, |bits, it| bits << 1 | u8::from(*it)));
        let age = |moment| self.time(progress, moment).map(|it| Time((now.0 - it.0).min(self.horizon.0)));
        let open = self
            .distances()
            .filter(|it| self.time(progress, it.from).is_none() || self.time(progress, it.to).is_none());
        (done.collect(), open.map(|it| age(it.from).or(age(it.to))).collect())
    }

    fn distances(&self) -> impl Iterator<Item = &msc::Distance> {
        self.script.distances.iter().filter(|_| self.counts_time)
    }

    fn time(&self, progress: &Progress, moment: Moment) -> Option<Time> {
        let times = |frame: usize| self.script.frames[frame].iter().map(|at| progress.times.get(at).copied());
        match moment {
            Moment::Start => Some(Time(0)),
            Moment::At(at) => progress.times.get(&at).copied(),
            Moment::Side(Side::Top, frame) => times(frame).flatten().min(),
            Moment::Side(Side::Bottom, frame) => times(frame).collect::<Option<Vec<_>>>()?.into_iter().max(),
        }
    }

    /// Whether every bound holds, or still can.
    pub fn is_in_time(&self, progress: &Progress, now: Time) -> bool {
        let is_empty =
            |moment| matches!(moment, Moment::Side(_, frame) if self.script.frames[frame].is_empty());
        self.distances().filter(|it| !is_empty(it.to)).all(|distance| {
            match (self.time(progress, distance.from), self.time(progress, distance.to)) {
                (Some(from), Some(to)) => {
                    distance.intervals.iter().any(|it| it.contains(Time(to.0 - from.0)))
                }
                (Some(from), None) => distance
                    .intervals
                    .iter()
                    .any(|it| it.high.is_none_or(|high| now.0 - from.0 <= high.time.0)),
                _ => true,
            }
        })
    }

    fn with(&self, progress: &Progress, cue: usize, now: Time) -> Option<Progress> {
        let mut next = progress.clone();
        (next.done[cue], next.count) = (true, next.count + 1);
        next.times.extend(self.is_measured[cue].then_some((cue, now)));
        (!self.is_measured[cue] || self.is_in_time(&next, now)).then_some(next)
    }

    /// Takes the cues that need no event. `is_in` tells whether an instance waits in one of some states.
    pub fn settle(
        &self,
        mut progress: Progress,
        now: Time,
        is_in: &dyn Fn(usize, &[String]) -> bool,
    ) -> Progress {
        let is_free = |cue: &Cue| {
            cue.act == Act::Free || matches!(&cue.act, Act::State(states) if is_in(cue.instance, states))
        };
        loop {
            let next =
                self.due(&progress).filter(|it| is_free(it.1)).find_map(|it| self.with(&progress, it.0, now));
            match next {
                Some(next) => progress = next,
                None => return progress,
            }
        }
    }

    /// Each way in which a step goes on with the script. If there is none: how far it fits, and what does not.
    pub fn follow(
        &self,
        progress: &Progress,
        step: &TraceStep,
        now: Time,
    ) -> Result<Vec<Progress>, (Progress, String)> {
        let mut ways = vec![progress.clone()];
        for (deed, text) in self.deeds(step) {
            let next = ways
                .iter()
                .flat_map(|it| self.take(it, &deed, step, now))
                .map(|it| self.settle(it, now, &|_, _| false));
            let mut next: Vec<_> = next.collect();
            next.sort_by(|a, b| a.done.cmp(&b.done));
            next.dedup_by(|a, b| a.done == b.done);
            if next.is_empty() {
                return Err((ways.swap_remove(0), text));
            }
            ways = next;
        }
        Ok(ways)
    }

    fn take(&self, progress: &Progress, deed: &Deed, step: &TraceStep, now: Time) -> Vec<Progress> {
        let (cast, name) = (&self.script.cast, deed.signal.map(|it| key(&it.name)).unwrap_or_default());
        let has_values = |cue: &Cue| {
            let values = deed.signal.into_iter().flat_map(|it| &it.values);
            cue.name == name
                && cue
                    .values
                    .iter()
                    .zip(values)
                    .all(|(wanted, it)| wanted.is_empty() || wanted.contains(&plain(it)))
        };
        let fits = |cue: &Cue| {
            deed.instance.map_or(cast.is_outside(cue.instance), |it| it == cue.instance)
                && cue.act == deed.act
                && has_values(cue)
                && (cue.peer == Peer::Anyone || deed.peers.contains(&cue.peer))
                && deed.duration.is_none_or(|time| {
                    cue.durations.is_empty() || cue.durations.iter().any(|it| it.contains(time))
                })
        };
        let mut ways: Vec<_> = self
            .due(progress)
            .filter(|it| fits(it.1))
            .filter_map(|it| self.with(progress, it.0, now))
            .collect();
        let left = |instance: usize| {
            self.script
                .cues
                .iter()
                .zip(&progress.done)
                .filter(move |(cue, done)| cue.instance == instance && !**done)
                .map(|it| it.0)
        };
        let is_hidden = match (deed.instance, &deed.peers[..]) {
            // The environment sends an instance of the chart only what it is still to get from the chart's frame.
            (None, [Peer::Instance(to)]) if matches!(step.id.actor, Actor::Environment(..)) => {
                let is_from_frame =
                    |cue: &Cue| !cue.after.iter().any(|it| cast.is_outside(self.script.cues[*it].instance));
                left(*to).next().is_none()
                    || left(*to).any(|it| {
                        !matches!(it.peer, Peer::Instance(_)) && has_values(it) && is_from_frame(it)
                    })
            }
            (None, _) => true,
            (Some(instance), peers) => {
                let is_inner = !peers.is_empty() && peers.iter().all(|it| *it == Peer::Instance(instance));
                let is_between =
                    peers.iter().any(|it| matches!(it, Peer::Instance(other) if *other != instance));
                let is_message = matches!(deed.act, Act::Input | Act::Output | Act::Discard);
                let is_shown = |cue: &Cue| {
                    let is_alike = cue.act == deed.act
                        || [&cue.act, &deed.act].iter().all(|it| matches!(it, Act::Input | Act::Discard));
                    cue.instance == instance
                        && is_alike
                        && cue.name == name
                        && (!is_inner && deed.act != Act::Create || peers.contains(&cue.peer))
                };
                left(instance).next().is_none()
                    || !(is_message && (deed.is_at_border || is_between)
                        || self.script.cues.iter().any(is_shown))
            }
        };
        ways.extend(is_hidden.then(|| progress.clone()));
        ways
    }

    fn peer(&self, name: &str) -> Peer {
        self.script.cast.of(self.model, name).map_or(Peer::Outside, Peer::Instance)
    }

    /// Whom a signal is for. In a channel it has no receiver yet, so that is anyone at the end of its route.
    fn addressees(&self, to: Option<&str>, place: Option<Place>) -> Vec<Peer> {
        let Some(to) = to else { return Vec::new() };
        if !self.model.channels.iter().any(|it| it.name == to) {
            return vec![self.peer(to)];
        }
        let each =
            |receiver: &Receiver| {
                let roles =
                    self.script.cast.0.iter().enumerate().filter(
                        |it| matches!(receiver, Receiver::Process(id) if it.1.processes().contains(id)),
                    );
                Some(Vec::from_iter(roles.map(|it| Peer::Instance(it.0))))
                    .filter(|it| !it.is_empty())
                    .unwrap_or(vec![Peer::Outside])
            };
        place.and_then(|it| self.receivers.get(&it)).into_iter().flatten().flat_map(each).collect()
    }

    fn deeds<'s>(&self, step: &'s TraceStep) -> Vec<(Deed<'s>, String)> {
        let (actor, mut all) = (step.actor.as_str(), Vec::new());
        let deed = |who: &str, act, signal, peers| Deed {
            instance: self.script.cast.of(self.model, who),
            act,
            signal,
            peers,
            is_at_border: false,
            duration: None,
        };
        let is_timer = |signal: &Signal, sender: &str| {
            let kinds = || {
                self.model
                    .signals
                    .iter()
                    .filter(|it| it.name == signal.name)
                    .map(|it| it.kind == SignalKind::Timer)
            };
            kinds().all(|it| it) || sender == actor && kinds().any(|it| it)
        };
        for event in step.events.iter().filter(|_| !matches!(step.id.actor, Actor::Channel(_))) {
            match &event.kind {
                EventKind::Output { signal, sender, to, .. } => {
                    let text =
                        format!("`{sender}` sends `{signal}` to `{}`", to.as_deref().unwrap_or("nobody"));
                    let peers = self.addressees(to.as_deref(), event.place);
                    all.push((
                        Deed {
                            is_at_border: to.as_deref() == Some("env"),
                            ..deed(sender, Act::Output, Some(signal), peers)
                        },
                        text,
                    ));
                }
                EventKind::Input { signal, sender } | EventKind::Discard { signal, sender } => {
                    let (act, verb) = if matches!(event.kind, EventKind::Input { .. }) {
                        (Act::Input, "consumes")
                    } else {
                        (Act::Discard, "discards")
                    };
                    let (act, peers) = if is_timer(signal, sender) {
                        (Act::Timeout, Vec::new())
                    } else {
                        (act, vec![self.peer(sender)])
                    };
                    let text = format!("`{actor}` {verb} `{signal}` from `{sender}`");
                    all.push((
                        Deed { is_at_border: sender == "env", ..deed(actor, act, Some(signal), peers) },
                        text,
                    ));
                }
                EventKind::Call { procedure, instance } => {
                    let text = format!("`{actor}` calls `{procedure}` of `{instance}`");
                    all.push((
                        deed(actor, Act::Output, Some(procedure), vec![self.peer(instance)]),
                        text.clone(),
                    ));
                    all.push((deed(instance, Act::Input, Some(procedure), vec![self.peer(actor)]), text));
                }
                EventKind::Set { timer, after } => {
                    let (owner, duration) = (
                        timer_owner(self.model, step, event.place),
                        Time::parse(after).filter(|_| self.counts_time),
                    );
                    let deed = Deed {
                        duration: duration.map(|it| it.max(Time(0))),
                        ..deed(owner, Act::Set, Some(timer), Vec::new())
                    };
                    all.push((deed, format!("`{owner}` sets `{timer}` to expire in {after}")));
                }
                EventKind::Reset { timer } => {
                    let owner = timer_owner(self.model, step, event.place);
                    all.push((
                        deed(owner, Act::Reset, Some(timer), Vec::new()),
                        format!("`{owner}` resets `{timer}`"),
                    ));
                }
                EventKind::Create { instance: Some(created), .. } => {
                    all.push((
                        deed(actor, Act::Create, None, vec![self.peer(created)]),
                        format!("`{actor}` creates `{created}`"),
                    ));
                }
                EventKind::Stop => {
                    all.push((deed(actor, Act::Stop, None, Vec::new()), format!("`{actor}` stops")))
                }
                _ => {}
            }
        }
        all
    }
}
