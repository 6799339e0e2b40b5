//! The procedures by which an observer takes one transition, and what becomes of its outputs.

use std::collections::BTreeMap;

use if_ir::{Action, BodyId, Continuous, Expr, ExprKind, NodeId, SignalId, SortId, State, Var};

use super::graft::{At, Copier, number, truth};
use super::observers::{Effect, Watcher};
use super::passages::{Party, Passage};
use crate::diagnostic::taste;
use crate::lower::{Lowerer, all};
use crate::opengeode::observer::EventKind;

/// One event as one observer sees it. Without one, the observer looks at the state of the system.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sighting {
    pub(super) observer: usize,
    /// The observer's declarations that name it.
    pub(super) taps: Vec<usize>,
    pub(super) signal: Option<SignalId>,
    /// The passage of an output that the observer may change or drop.
    pub(super) intercepted: Option<usize>,
    /// The event and its receiver, for an observer that monitors that.
    pub(super) monitored: Option<(EventKind, usize, Party)>,
}

/// The procedure for each sighting so far.
pub(super) type Known = BTreeMap<Sighting, BodyId>;

/// A reaction while it is written.
struct Reaction<'r> {
    at: At,
    watcher: &'r Watcher,
    effects: Vec<&'r Effect>,
    /// The values of the signal.
    values: &'r [Expr],
    copier: Copier,
}

impl Lowerer<'_> {
    /// The procedure that takes the signal's values, and after them the address of an intercepted output that has one.
    pub(super) fn reaction(&mut self, sighting: &Sighting) -> Option<At> {
        let watcher = self.links.observers[sighting.observer].clone();
        let main = At::main(&self.model, watcher.process);
        if let Some(&body) = self.links.reactions.get(sighting) {
            return Some(At { body, ..main });
        }
        let mut sorts = sighting.signal.map(|it| self.model_signal_sorts(it)).unwrap_or_default();
        let count = sorts.len();
        sorts.extend(
            sighting.intercepted.filter(|it| self.links.passages[*it].is_addressed).map(|_| SortId::PID),
        );
        let place = sighting.taps.first().map_or(main.place, |it| self.place(watcher.taps[*it].span));
        let (at, parameters) = At { place, ..main }.procedure(&mut self.model, "", &sorts);
        self.links.reactions.insert(sighting.clone(), at.body);
        let exit = at.node(&mut self.model, Action::Return(None));
        let effects: Vec<_> = sighting.taps.iter().map(|it| &watcher.taps[*it].effect).collect();
        let monitor =
            effects.iter().find_map(|it| if let Effect::Monitor(it) = it { Some(it.clone()) } else { None });
        let end = match &monitor {
            Some(monitor) => self.show_event(at, monitor, None, &[], exit)?,
            None => exit,
        };
        // What it has no transition for goes on as it is.
        let untouched = at.node(&mut self.model, Action::Join(end));
        let (values, copier) = (&parameters[..count], Copier::new(at, end));
        let mut reaction = Reaction { at, watcher: &watcher, effects, values, copier };
        let mut cases = Vec::new();
        for (position, state) in watcher.states.iter().enumerate() {
            let entry = self.react_in(&mut reaction, state, untouched)?;
            cases.extend((entry != untouched).then(|| (number(position as i64), entry)));
        }
        for node in (0..at.body(&mut self.model).nodes.len()).map(NodeId::new) {
            let at = At { place: at.body(&mut self.model).nodes[node].place, ..at };
            match *at.action(&self.model, node) {
                Action::Enter { state, next } => {
                    let next = self.on_entering(&watcher, at, state, next);
                    at.body(&mut self.model).nodes[node].action = Action::Enter { state, next };
                }
                Action::Output { .. } => self.forward(
                    sighting.observer,
                    (at, node),
                    sighting.intercepted.map(|it| (it, &parameters[..])),
                )?,
                _ => {}
            }
        }
        if let Some(passage) = sighting.intercepted {
            let onward = self.deliver(at, (passage, &parameters), sighting.observer + 1, end)?;
            at.divert(&mut self.model, untouched, onward);
        }
        let state = Expr::variable(SortId::INTEGER, Var::Process(self.state_variable(watcher.process)));
        let entry = at.switch(&mut self.model, state, cases, untouched);
        let mut entry = self.refresh_timers(at, entry);
        if let Some(monitor) = &monitor {
            entry = self.show_event(at, monitor, sighting.monitored.as_ref(), &parameters[..count], entry)?;
        }
        at.start_at(&mut self.model, entry);
        Some(at)
    }

    /// An input comes first, a named one before `*`, and then the conditions.
    fn react_in(&mut self, reaction: &mut Reaction, state: &State, otherwise: NodeId) -> Option<NodeId> {
        let (at, is_event) = (reaction.at, !reaction.effects.is_empty());
        let mut ranked: Vec<&Continuous> = state.continuous.iter().collect();
        ranked.retain(|it| reaction.watcher.is_about_event(&it.condition) == is_event);
        ranked.sort_by_key(|it| (it.priority.is_none(), it.priority));
        let mut next = otherwise;
        for equals in ranked.chunk_by(|a, b| a.priority == b.priority).rev() {
            let mut cases = Vec::new();
            for Continuous { condition, transition, .. } in equals {
                let (settled, mut entry) =
                    (reaction.settled(condition), self.copied(reaction, transition.entry)?);
                for effect in reaction.effects.clone() {
                    if let Effect::Condition(var, Some(holder)) = effect
                        && condition.kind == ExprKind::Variable(*var)
                    {
                        entry = self.hand_over(reaction, &[Some(holder.clone())], entry)?;
                    }
                }
                cases.extend((settled != truth(false)).then_some((settled, entry)));
            }
            let place = equals[0].transition.place;
            next = At { place, ..at }.switch(&mut self.model, truth(true), cases, next);
        }
        let signals = reaction
            .effects
            .iter()
            .filter_map(|it| if let Effect::Input(it) = it { Some(*it) } else { None });
        let mut inputs: Vec<_> = signals.filter_map(|it| state.input(it)).collect();
        inputs.sort_by_key(|it| it.asterisk);
        for input in inputs.into_iter().rev() {
            let main = self.model.processes[at.process].main();
            let holder = |var: &Option<Var>| {
                var.map(|var| Expr::variable(main.variables[var.declared_in(BodyId::MAIN).1].sort, var))
            };
            let holders: Vec<_> = input.variables.iter().map(holder).collect();
            let entry = self.copied(reaction, input.transition.entry)?;
            let entry = self.hand_over(reaction, &holders, entry)?;
            next = input
                .condition
                .as_ref()
                .map_or(entry, |it| at.when(&mut self.model, reaction.settled(it), entry, next));
        }
        Some(next)
    }

    fn copied(&mut self, reaction: &mut Reaction, entry: NodeId) -> Option<NodeId> {
        let copy = reaction.copier.copy(&mut self.model, &reaction.watcher.main, entry);
        copy.map_or_else(
            |place| self.fail(taste::BAD_OBSERVER, self.span_at(place), "an observer cannot stop"),
            Some,
        )
    }

    /// Gives the signal's values to the observer's variables.
    fn hand_over(
        &mut self,
        reaction: &Reaction,
        holders: &[Option<Expr>],
        mut next: NodeId,
    ) -> Option<NodeId> {
        for (position, holder) in holders.iter().enumerate().rev() {
            let Some(holder) = holder else { continue };
            let Some(value) = reaction.values.get(position..=position) else {
                return self.fail(
                    taste::BAD_OBSERVER,
                    self.span_at(reaction.at.place),
                    "this event carries fewer values than the observer takes",
                );
            };
            let value = self.converted(reaction.at, value, &[holder.sort])?;
            next = reaction.at.fill(&mut self.model, std::slice::from_ref(holder), &value, next);
        }
        Some(next)
    }

    /// Turns an output of an observer into the system's. `taken` is the output that it reacts to, if that is intercepted.
    pub(super) fn forward(
        &mut self,
        observer: usize,
        (at, node): (At, NodeId),
        taken: Option<(usize, &[Expr])>,
    ) -> Option<()> {
        let Action::Output { signal, arguments, next, .. } = at.action(&self.model, node).clone() else {
            return Some(());
        };
        let (span, name) = (self.span_at(at.place), self.model.signals[signal].name.clone());
        let mut taps = self.links.observers[observer].taps.iter();
        let Some(tap) = taps.find(|it| {
            it.kind == EventKind::Output && matches!(it.effect, Effect::Input(own) if own == signal)
        }) else {
            return self.fail(
                taste::BAD_OBSERVER,
                span,
                format!("`{name}` does not rename an output, so it cannot be sent"),
            );
        };
        let (all_passages, mut passages) =
            (&self.links.passages, tap.passages.iter().copied().collect::<Vec<_>>());
        if let Some((current, _)) = taken {
            let is_alike = |it: &usize| {
                (&all_passages[*it].from, &all_passages[*it].to)
                    == (&all_passages[current].from, &all_passages[current].to)
            };
            let alike = passages
                .iter()
                .copied()
                .find(|it| *it == current)
                .or(passages.iter().copied().find(is_alike));
            passages = alike.map_or(passages, |it| vec![it]);
        }
        let &[passage] = &passages[..] else {
            return self.fail(
                taste::BAD_OBSERVER,
                span,
                format!("`{name}` stands for several ways, and nothing here tells which; say FROM and TO"),
            );
        };
        let Passage { from, signal, is_addressed, .. } = self.links.passages[passage].clone();
        let (mut sorts, mut values) = (self.model_signal_sorts(signal), arguments);
        // What the observer does not name stays as it was.
        let old = taken.filter(|it| it.0 == passage).map(|it| it.1).unwrap_or_default();
        values.extend(old.iter().skip(values.len()).cloned());
        sorts.extend(is_addressed.then_some(SortId::PID));
        if values.len() != sorts.len() {
            return self.fail(
                taste::BAD_OBSERVER,
                span,
                format!("`{name}` lacks a value or the address of the output that it renames"),
            );
        }
        let (values, holders) = (self.converted(at, &values, &sorts)?, at.holders(&mut self.model, &sorts));
        let entry = match from {
            Party::Process(sender) if taken.is_none_or(|it| self.links.passages[it.0].from != from) => {
                let emitter = self.emitter(At { process: sender, ..at }, passage, &sorts, observer + 1)?;
                at.invoke(&mut self.model, emitter, holders.clone(), next)
            }
            Party::Process(_) => self.deliver(at, (passage, &holders), observer + 1, next)?,
            _ => self
                .open_passage(passage, span)
                .and_then(|()| self.deliver(at, (passage, &holders), observer + 1, next))?,
        };
        let entry = at.fill(&mut self.model, &holders, &values, entry);
        at.divert(&mut self.model, node, entry);
        Some(())
    }

    /// A procedure by which a process sends what an observer has made up.
    fn emitter(&mut self, owner: At, passage: usize, sorts: &[SortId], first: usize) -> Option<At> {
        if !self.is_single(owner.process) {
            return self.refuse(
                self.span_at(owner.place),
                "sending in the name of a process with several instances",
            );
        }
        self.model.processes[owner.process].maximum = Some(1);
        let (at, values) = owner.procedure(&mut self.model, "", sorts);
        let exit = at.node(&mut self.model, Action::Return(None));
        let entry = self.deliver(at, (passage, &values), first, exit)?;
        at.start_at(&mut self.model, entry);
        Some(at)
    }

    /// Finishes what is left of an observer's own text: its start, and its procedures.
    pub(super) fn finish_observer(&mut self, observer: usize, bodies: usize) -> Option<()> {
        let watcher = self.links.observers[observer].clone();
        let process = watcher.process;
        let main = At::main(&self.model, process);
        crate::lower::behaviour::prune(main.body(&mut self.model));
        for (at, node) in At::nodes(&self.model, process, |it| matches!(it, Action::NextState(_))) {
            let Action::NextState(state) = *at.action(&self.model, node) else { continue };
            let rest = at.node(&mut self.model, Action::NextState(state));
            let entry = self.on_entering(&watcher, at, state, rest);
            at.divert(&mut self.model, node, entry);
        }
        if self.monitors_timers(process) {
            let start = self.model.processes[process].main().start.entry;
            let entry = self.refresh_timers(main, start);
            main.start_at(&mut self.model, entry);
        }
        let outputs = At::nodes(&self.model, process, |it| matches!(it, Action::Output { .. }));
        all(outputs
            .into_iter()
            .filter(|it| it.0.body.index() < bodies)
            .map(|it| self.forward(observer, it, None)))
        .map(drop)
    }
}

impl Reaction<'_> {
    /// A condition in which each event stands as whether it is the present one.
    fn settled(&self, condition: &Expr) -> Expr {
        let mut settled = condition.clone();
        settled.rewrite(&mut |part| {
            let is_flag = |it: &Effect| matches!(it, Effect::Condition(var, _) if part.kind == ExprKind::Variable(*var));
            if self.watcher.taps.iter().any(|it| is_flag(&it.effect)) {
                *part = truth(self.effects.iter().any(|it| is_flag(it)));
            }
        });
        settled
    }
}
