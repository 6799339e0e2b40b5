//! What the environment may send, and when.

use common::Severity;
use if_ir::{Environment, FindingKind, ProcessId, SignalId};

use super::Step;
use crate::Mover;
use crate::cells::MAX_INT;
use crate::data::Val;
use crate::syntax::{Ex, FALSE, TRUE};
use crate::writer::{Audience, Writer};

impl Writer<'_> {
    /// How many signals the environment has sent since the last quiet state, if that is limited.
    pub fn burst(&mut self) -> Option<Ex> {
        let options = &self.system.options;
        let is_open = self.system.offers.iter().any(Option::is_some);
        (is_open && options.environment == Environment::Bursts)
            .then(|| self.global("burst", i64::from(options.burst).min(MAX_INT)))
    }

    /// How many of those were impolite, if any may be.
    pub fn impolite(&mut self) -> Option<Ex> {
        let most = i64::from(self.system.options.impolite).min(MAX_INT);
        (self.burst().is_some() && most > 0).then(|| self.global("impolite", most))
    }

    /// Lets the environment begin a new burst.
    pub fn end_burst(&mut self) {
        for count in [self.burst(), self.impolite()].into_iter().flatten() {
            self.set(&count, 0);
        }
    }

    /// The field of a message that tells that its receiver did not expect it, where that keeps a discard from being
    /// an error.
    pub fn unexpected_field(&mut self) -> Option<Ex> {
        let options = &self.system.options;
        let matters = options.marks_unexpected() && options.severity(FindingKind::Discard) == Severity::Error;
        matters.then(|| self.register("unexpected"))
    }

    /// The steps in which the environment keeps its manners, or all where it has none.
    pub fn polite_steps(&mut self) -> Vec<Step> {
        self.environment_steps(None)
    }

    /// The other steps. They set nothing going, so they wait for `is_moving`, lest they hide a deadlock.
    pub fn impolite_steps(&mut self, is_moving: &Ex) -> Vec<Step> {
        self.environment_steps(Some(is_moving))
    }

    fn environment_steps(&mut self, impolitely_while: Option<&Ex>) -> Vec<Step> {
        let (mut steps, burst, options) = (Vec::new(), self.burst(), &self.system.options);
        let impolite = self.impolite().filter(|_| impolitely_while.is_some());
        let has_room =
            burst.as_ref().map_or(TRUE, |burst| burst.below(i64::from(options.burst).min(MAX_INT)));
        for (process, position) in self.positions() {
            let offered = self.sets[process.index()].process.from_environment.iter();
            for &signal in offered.filter(|it| {
                self.system.offers[it.index()].as_ref().is_some_and(|it| !it.arguments.is_empty())
            }) {
                let (is_alive, expects) = (
                    self.is_alive(process, &position),
                    self.rests_in(process, &position, |it| it.expects(signal)),
                );
                let port = self.port_for(process, signal, &position);
                let is_polite = expects.and(self.waits_from_environment(&port, signal).not());
                let guard = match (&burst, impolite.as_ref().zip(impolitely_while)) {
                    (None, _) => is_alive,
                    (Some(_), None) => has_room.and(is_polite),
                    (Some(_), Some((count, is_moving))) => {
                        let may_be_impolite = has_room.and(count.below(i64::from(options.impolite)));
                        is_moving.and(may_be_impolite).and(is_alive).and(is_polite.not())
                    }
                };
                let guard = guard.and(self.may_enter(process, signal, &position));
                let declared = &self.system.model.signals[signal];
                self.place = declared.place;
                let manner = if impolite.is_some() { ", impolitely" } else { "" };
                let comment = format!("{}: {}{manner}", self.source(declared.place), declared.name);
                steps.push(self.sure_step(comment, (guard, FALSE), |w| {
                    w.announce(Mover::Environment(process, signal), &position);
                    burst.iter().chain(&impolite).for_each(|count| w.set(count, count.plus(1)));
                    w.offer(process, &position, signal, &expects);
                }));
            }
        }
        steps
    }

    fn offer(&mut self, process: ProcessId, position: &Ex, signal: SignalId, is_expected: &Ex) {
        let Some(offer) = &self.observed().offers[signal.index()] else { return };
        let (declared, count) = (&self.system.model.signals[signal], offer.arguments.len());
        if offer.sampled && self.audience != Audience::Simulator {
            let message =
                format!("the environment sent {} with only {count} of its possible values", declared.name);
            self.report(FindingKind::SampledInput, &message);
        }
        let picked = self.pick(count);
        let column = |(at, sort): (usize, &_)| {
            self.nth(*sort, &offer.arguments.iter().map(|it| &it[at]).collect::<Vec<_>>(), &picked)
        };
        let values: Vec<Val> = declared.parameters.iter().enumerate().map(column).collect();
        self.say_label('?', signal, &values);
        self.probe(signal, &values, false);
        let mut message = self.compose(signal, &values, Self::environment_pid());
        message.extend(self.unexpected_field().map(|field| (field, is_expected.not())));
        self.deliver_to_port(process, position, &message, Vec::new());
    }
}
