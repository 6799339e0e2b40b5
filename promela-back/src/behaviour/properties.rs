//! Atoms, the probes for `sent` and `received`, and what properties make of the state after a step.

use std::rc::Rc;

use common::Severity;
use if_ir::{
    Atom, AtomId, Expr, ExprKind, FindingKind, Formula, ProcessId, Property, PropertyKind, SignalId,
};

use crate::Goal;
use crate::data::Val;
use crate::syntax::{Block, Ex, FALSE, Stmt, TRUE, has_choice, rewrite};
use crate::writer::Writer;

/// A condition of an automaton, as the never claim reads it.
pub struct Condition {
    /// 0 for false, 1 for true, and from 2 on the position among `errors`.
    pub value: Ex,
    /// The assertions for what may go wrong in it.
    pub errors: Vec<Rc<str>>,
}

impl<'a> Writer<'a> {
    /// The properties that the file decides, by position.
    pub fn wanted_properties(&self) -> impl Iterator<Item = (usize, &'a Property)> + use<'a> {
        let (system, goal) = (self.system, self.goal);
        let counts = |kind| system.options.severity(kind) == Severity::Error;
        system.properties.list.iter().enumerate().filter(move |(at, it)| match (goal, it.kind) {
            (Goal::All, PropertyKind::Ltl) => counts(FindingKind::Ltl),
            (Goal::All, PropertyKind::Progress) => counts(FindingKind::NonProgress),
            (Goal::All, _) => true,
            (Goal::States, _) => system.automata[*at].is_none(),
            (Goal::Runs(wanted), _) => *at == wanted,
        })
    }

    pub fn has_claim(&self) -> bool {
        self.wanted_properties().any(|(at, _)| self.system.automata[at].is_some())
    }

    /// Whether a property could tell a step of Promela that is none of SDL.
    pub fn counts_steps(&self) -> bool {
        self.has_claim() || AtomId::each(&self.system.properties.atoms).any(|(id, _)| self.is_probed(id))
    }

    pub fn is_probed(&self, id: AtomId) -> bool {
        self.system.properties.atoms[id].is_event()
            && self.wanted_properties().any(|(_, it)| it.formula.atoms() >> id.0 & 1 == 1)
    }

    pub fn probe_flag(&mut self, id: AtomId) -> Ex {
        let (word, signal) = match &self.system.properties.atoms[id] {
            Atom::Sent { signals, .. } => ("sent", signals.first()),
            Atom::Received { signals, .. } => ("received", signals.first()),
            Atom::Spontaneous(_) => return self.global(&format!("spontaneous{}", id.0 + 1), 1),
            _ => return FALSE,
        };
        let signal = signal.map(|it| self.signal_name(*it)).unwrap_or_default();
        self.global(&format!("{word}{}_{signal}", id.0 + 1), 1)
    }

    /// Raises the probes that the sending, or the receiving, of this signal makes true.
    pub fn probe(&mut self, signal: SignalId, values: &[Val], is_received: bool) {
        for (id, atom) in AtomId::each(&self.system.properties.atoms) {
            let ((Atom::Sent { signals, pattern }, false) | (Atom::Received { signals, pattern }, true)) =
                (atom, is_received)
            else {
                continue;
            };
            if !signals.contains(&signal) || !self.is_probed(id) {
                continue;
            }
            let mut fits = TRUE;
            for ((wanted, val), sort) in
                pattern.iter().zip(values).zip(&self.system.model.signals[signal].parameters)
            {
                for (path, sort, wanted) in wanted.iter().flat_map(|it| self.sorts.compared(*sort, it)) {
                    let mut part = path.iter().fold(val.clone(), |it, at| Self::field(&it, *at));
                    if self.system.options.tolerates_undefined() {
                        part = self.wholly_defined(&part, sort);
                    }
                    let (wanted, form) = (self.constant(sort, wanted), self.whole(sort));
                    fits = fits.and(self.same(&part, &wanted, &form));
                }
            }
            let flag = self.probe_flag(id);
            self.when(&fits, |w| w.set(&flag, true));
        }
    }

    /// Raises the probe for a spontaneous transition of an instance of `process`.
    pub fn probe_spontaneous(&mut self, process: ProcessId) {
        for (id, atom) in AtomId::each(&self.system.properties.atoms) {
            if *atom == Atom::Spontaneous(process) && self.is_probed(id) {
                let flag = self.probe_flag(id);
                self.set(&flag, true);
            }
        }
    }

    /// Checks the properties of single states, works out the conditions of the others, and lowers the probes.
    pub fn observe(&mut self) -> Vec<(usize, Vec<Condition>)> {
        let mut claims = Vec::new();
        for (at, property) in self.wanted_properties() {
            (self.place, self.draft.property) = (property.place, Some(at));
            self.emit(Stmt::Comment(format!("property {}: {}", at + 1, property.text)));
            let Some(automaton) = &self.system.automata[at] else {
                // A run that has ended takes no step into its last state again.
                let has_ended = if self.has_claim() { self.global("ended", 1) } else { FALSE };
                self.when(&has_ended.not(), |w| w.check_state(property));
                continue;
            };
            let each = (1..).zip(&automaton.conditions);
            let conditions =
                each.map(|(number, it)| self.note_condition(&format!("p{}_{number}", at + 1), it));
            claims.push((at, conditions.collect()));
        }
        self.draft.property = None;
        for filter in &self.system.properties.filters {
            self.place = filter.place;
            let (mut before, holds) = self.capture(|w| w.holds(&filter.formula));
            self.guard_loops(&mut before, false);
            self.extend(before);
            let halted = self.global("halted", 1);
            let is_filtered = if self.has_claim() { self.global("filtered", 1) } else { FALSE };
            self.when(&holds, |w| [&halted, &is_filtered].into_iter().for_each(|flag| w.set(flag, true)));
        }
        for (id, _) in AtomId::each(&self.system.properties.atoms) {
            if self.is_probed(id) {
                let flag = self.probe_flag(id);
                self.set(&flag, false);
            }
        }
        claims
    }

    fn check_state(&mut self, property: &Property) {
        let title = property.name.as_ref().unwrap_or(&property.text);
        let (kind, message) = match property.kind {
            PropertyKind::Reachable => (FindingKind::Unreachable, format!("`{title}` is reached")),
            _ => (FindingKind::Invariant, format!("the invariant `{title}` is violated")),
        };
        let decided = self.finding(kind, &message, false);
        let judge = |w: &mut Self, holds: Ex| {
            w.when(&if kind == FindingKind::Invariant { holds.not() } else { holds }, |w| {
                w.emit(Stmt::Report(decided))
            });
        };
        self.evaluate(&property.formula, judge, |error| vec![Stmt::Report(error)]);
    }

    /// An error in a condition counts only where the claim needs that condition, so here it is only noted.
    fn note_condition(&mut self, name: &str, formula: &Formula) -> Condition {
        let (value, mut errors) = (self.global(name, 1), Vec::new());
        self.evaluate(
            formula,
            |w, holds| w.set(&value, holds),
            |error| {
                errors.push(error);
                vec![Stmt::Assign(value.clone(), Ex::Int(errors.len() as i64 + 1))]
            },
        );
        Condition { value: self.global(name, errors.len() as i64 + 1), errors }
    }

    /// Hands the truth of `formula` to `then`. An error in it leads to what `fail` gives, and cuts no path.
    fn evaluate(
        &mut self,
        formula: &Formula,
        then: impl FnOnce(&mut Self, Ex),
        mut fail: impl FnMut(Rc<str>) -> Block,
    ) {
        let ((mut before, holds), end) = (self.capture(|w| w.holds(formula)), self.label("told"));
        if has_choice(&before) {
            self.refuse("the property has no single value".to_owned());
        }
        self.guard_loops(&mut before, false);
        rewrite(&mut before, &mut |stmt| match stmt {
            Stmt::Check { holds, finding, .. } => {
                vec![Stmt::when(holds.not(), [fail(finding), vec![Stmt::Goto(end.clone())]].concat())]
            }
            other => vec![other],
        });
        self.extend(before);
        then(self, holds);
        self.emit(Stmt::Label(end));
    }

    /// The truth of a formula without temporal operators. No more atoms are evaluated than are needed.
    fn holds(&mut self, formula: &Formula) -> Ex {
        let (first, second, is_conjunction) = match formula {
            Formula::Constant(truth) => return Ex::Bool(*truth),
            Formula::Atom(id) => return self.atom(*id),
            Formula::Not(a) => return self.holds(a).not(),
            Formula::And(a, b) => (self.holds(a), b, true),
            Formula::Or(a, b) => (self.holds(a), b, false),
            Formula::Implies(a, b) => (self.holds(a).not(), b, false),
            temporal => return temporal.operands().pop().map_or(TRUE, |last| self.holds(last)),
        };
        if is_conjunction {
            self.and_then(&first, |w| w.holds(second))
        } else {
            self.and_then(&first.not(), |w| w.holds(second).not()).not()
        }
    }

    fn and_then(&mut self, first: &Ex, second: impl FnOnce(&mut Self) -> Ex) -> Ex {
        if first.is_false() {
            return FALSE;
        }
        let (before, second) = self.capture(second);
        self.cases(vec![(first.clone(), before)], Vec::new());
        first.and(second)
    }

    /// Whether `test` holds of the instance with this `number`, or without one of any instance of the set.
    fn some_instance(
        &mut self,
        process: ProcessId,
        number: Option<u32>,
        test: impl Fn(&mut Self, &Ex) -> Ex,
    ) -> Ex {
        let instances = match number {
            Some(number) => vec![self.numbered(process, number)],
            None => (0..self.sets[process.index()].slots.into()).map(|at| (TRUE, Ex::Int(at))).collect(),
        };
        Ex::any(instances.iter().map(|(exists, at)| exists.and(test(self, at))))
    }

    fn atom(&mut self, id: AtomId) -> Ex {
        match &self.system.properties.atoms[id] {
            Atom::Sent { .. } | Atom::Received { .. } | Atom::Spontaneous(_) => self.probe_flag(id),
            Atom::InState { process, instance, state } => self.some_instance(*process, *instance, |w, at| {
                w.rests_in(*process, at, |it| it.is_named(state))
            }),
            Atom::Paused { process, instance } => {
                self.some_instance(*process, *instance, |w, at| w.is_paused(*process, at))
            }
            Atom::Holds(expr) => {
                let exists = |part: &Expr| match part.kind {
                    ExprKind::Observe(process, number, _) => self.numbered(process, number).0,
                    _ => TRUE,
                };
                let all_exist = Ex::all(expr.walk().map(exists));
                self.and_then(&all_exist, |w| w.number(expr).ex)
            }
        }
    }
}
