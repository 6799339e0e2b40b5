//! Inputs that a tester sends, whether the receiver expects them or not.

use std::rc::Rc;

use if_ir::{FindingKind, Pid, SignalId, Value};
use lts::{Labels, Parts};
use rustc_hash::FxHashMap;

use super::frozen::Urgency;
use super::text::{Misfit, read};
use super::{Labelled, Node};
use crate::interpreter::effect::Effect;
use crate::interpreter::select::waiting_inputs;
use crate::interpreter::tape::{Halt, every_branch};
use crate::step::Destination;
use crate::{Burst, Interpreter, Label, Message, Note, Slot, State};

/// A signal with its values.
type Sent = (SignalId, Vec<Value>);

/// The signals that a label may stand for; or a signal for which that cannot be told.
type Meaning = Result<Rc<[Sent]>, SignalId>;

pub(super) struct Inputs {
    /// The labels of all that the environment sends by itself.
    pub offered: Vec<lts::Label>,
    meanings: FxHashMap<lts::Label, Meaning>,
}

impl Inputs {
    pub fn of(interpreter: &Interpreter, labels: &Labels) -> Self {
        let mut meanings = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (signal, offer) in interpreter.system().offers.iter().enumerate() {
            for arguments in offer.iter().flat_map(|offer| &offer.arguments) {
                let label =
                    labels.intern(&Label::Input(SignalId::new(signal), arguments.clone()).text(interpreter));
                meanings.entry(label).or_default().push((SignalId::new(signal), arguments.clone()));
            }
        }
        let offered = meanings.keys().copied().collect();
        Self { offered, meanings: meanings.into_iter().map(|(label, all)| (label, Ok(all.into()))).collect() }
    }

    fn meaning(&mut self, interpreter: &Interpreter, labels: &Labels, input: lts::Label) -> Meaning {
        let model = interpreter.model;
        let find = || {
            let (text, mut all) = (labels.text(input), Vec::new());
            let parts = Parts::of(&text);
            for &signal in model.processes.iter().flat_map(|process| &process.from_environment) {
                if model.signals[signal].name.to_lowercase() == parts.name.to_lowercase() {
                    match read(&model.sorts, &model.signals[signal].parameters, &parts.values()) {
                        Ok(values) => all.push((signal, values)),
                        Err(Misfit::Alien) => {}
                        Err(Misfit::Unreadable) => return Err(signal),
                    }
                }
            }
            all.sort_unstable();
            all.dedup();
            Ok(all.into())
        };
        self.meanings.entry(input).or_insert_with(find).clone()
    }
}

impl Labelled<'_> {
    /// The environment keeps its bursts short, and holds back a signal while its like waits, unless it `insists`.
    /// An instance that expects the signal gets it if there is one. What nobody can get changes nothing.
    pub(super) fn receive(
        &mut self,
        source: lts::State,
        state: &State,
        input: lts::Label,
        insists: bool,
    ) -> Vec<lts::State> {
        let interpreter = self.interpreter;
        let meanings = match self.inputs.meaning(interpreter, &self.labels, input) {
            Ok(meanings) => meanings,
            Err(signal) => {
                let message = format!(
                    "the values of {} cannot be read as those of this signal",
                    self.labels.text(input)
                );
                return vec![self.cut(&Note::new(
                    FindingKind::Approximate,
                    interpreter.model.signals[signal].place,
                    message,
                ))];
            }
        };
        let mut receivers: Vec<(Slot, &Sent, bool)> = Vec::new();
        for live in (0..interpreter.slot_count()).filter_map(|slot| interpreter.live_instance(state, slot)) {
            let routed =
                meanings.iter().filter(|it| interpreter.process(live.slot).from_environment.contains(&it.0));
            receivers.extend(routed.map(|it| (live.slot, it, live.expects(it.0))));
        }
        if receivers.is_empty() {
            return vec![source];
        }
        if self.urgency[source as usize] == Urgency::Unexplored {
            self.expand(source, state, &mut Vec::new());
        }
        let burst = if self.urgency[source as usize] == Urgency::Quiet {
            Burst::default()
        } else {
            state.globals.burst
        };
        let (is_expected, mut targets) = (receivers.iter().any(|it| it.2), Vec::new());
        for (slot, (signal, arguments), _) in receivers.into_iter().filter(|it| it.2 == is_expected) {
            let is_held =
                interpreter.holds_back() && waiting_inputs(&state.queues[slot]).any(|it| it == *signal);
            if !insists && (is_held || !interpreter.may_send(burst)) {
                continue;
            }
            let place = interpreter.model.signals[*signal].place;
            let message = Message::new(*signal, arguments.clone(), Pid::Environment);
            let effect =
                Effect::Send { place, message, to: None, destinations: vec![Destination::Port(slot)] };
            let mut next = state.clone();
            next.globals.burst = if interpreter.holds_back() && interpreter.may_send(burst) {
                burst.with(false)
            } else {
                burst
            };
            let arrive = |tape: &mut _| {
                let mut next = next.clone();
                interpreter.carry_out(&mut next, None, &effect, tape).map(|()| next)
            };
            for branch in every_branch(place, arrive) {
                match branch.result {
                    Ok(next) => targets.push(self.whole(&next)),
                    Err(Halt::Cut(note)) => targets.push(self.cut(&note)),
                    Err(_) if insists => {
                        let message = format!("{} cannot wait for room in the port", self.labels.text(input));
                        targets.push(self.cut(&Note::new(FindingKind::QueueBound, place, message)));
                    }
                    Err(_) => {}
                }
            }
        }
        targets
    }

    fn cut(&mut self, note: &Note) -> lts::State {
        self.omit(note);
        self.number(Node::Unknown)
    }
}
