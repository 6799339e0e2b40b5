//! What the environment may send, and when.

use common::Severity;
use if_ir::{Environment, FindingKind, ProcessId, SignalId};

use super::Step;
use super::properties::Event;
use crate::Mover;
use crate::cells::MAX_INT;
use crate::data::Val;
use crate::syntax::{FALSE, TRUE, Term};
use crate::writer::Writer;

impl Writer<'_> {
    /// How many signals the environment has sent since the last quiet state, if that is limited.
    pub fn burst(&mut self) -> Option<Term> {
        let is_open = self.system.offers.iter().any(Option::is_some);
        let is_limited = is_open && self.options.environment == Environment::Bursts;
        is_limited.then(|| self.global("burst", self.options.burst.into()))
    }

    /// How many of those were impolite, if any may be.
    pub fn impolite(&mut self) -> Option<Term> {
        let most = self.options.impolite.into();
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
    pub fn unexpected_field(&mut self) -> Option<Term> {
        let options = self.options;
        let matters = options.marks_unexpected() && options.severity(FindingKind::Discard) == Severity::Error;
        matters.then(|| self.register("unexpected"))
    }

    /// The polite steps of the environment, which are all that an eager one has. With `impolitely_while`, the others.
    /// Those make nobody move, so they would hide a deadlock if they were possible once nothing else is.
    pub fn environment_steps(&mut self, impolitely_while: Option<&Term>) -> Vec<Step> {
        let (mut steps, burst, options) = (Vec::new(), self.burst(), self.options);
        let impolite = self.impolite().filter(|_| impolitely_while.is_some());
        let has_room =
            burst.as_ref().map_or(TRUE, |burst| burst.below(i64::from(options.burst).min(MAX_INT)));
        for (process, position) in self.positions() {
            let offered = self.model.processes[process].from_environment.iter();
            let offers = &self.system.offers;
            let has_values =
                |it: &&SignalId| offers[it.index()].as_ref().is_some_and(|it| !it.arguments.is_empty());
            for &signal in offered.filter(has_values) {
                let is_alive = self.is_alive(process, &position);
                let expects = self.waits_in(process, &position, |it| it.expects(signal));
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
                let declared = &self.model.signals[signal];
                self.at.place = declared.place;
                let manner = if impolite.is_some() { ", impolitely" } else { "" };
                let comment = self.title(declared.place, &format!("{}{manner}", declared.name));
                steps.push(self.nonblocking_step(Step::new(comment, guard, FALSE), |w| {
                    w.announce(Mover::Environment(process, signal), &position);
                    burst.iter().chain(&impolite).for_each(|count| w.set(count, count.plus(1)));
                    w.offer(process, &position, signal, &expects);
                }));
            }
        }
        steps
    }

    fn offer(&mut self, process: ProcessId, position: &Term, signal: SignalId, is_expected: &Term) {
        let Some(offer) = &self.observed().offers[signal.index()] else { return };
        let (declared, count) = (&self.model.signals[signal], offer.arguments.len());
        if offer.sampled && !self.is_simulation() {
            let message =
                format!("the environment sent {} with only {count} of its possible values", declared.name);
            self.report(FindingKind::SampledInput, &message);
        }
        let picked = self.pick(count);
        let column = |at: usize| Vec::from_iter(offer.arguments.iter().map(|it| &it[at]));
        let sorts = declared.parameters.iter().enumerate();
        let values: Vec<Val> = sorts.map(|(at, sort)| self.nth(*sort, &column(at), &picked)).collect();
        self.print_label('?', signal, &values);
        self.probe(Event::Sent, signal, &values);
        let mut message = self.compose(signal, &values, Self::environment_pid());
        message.extend(self.unexpected_field().map(|field| (field, is_expected.not())));
        self.deliver_to_port(process, position, &message, Vec::new());
    }
}
