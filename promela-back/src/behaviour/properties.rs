//! Atoms, the probes for `sent` and `received`, and invariants.

use if_ir::{Atom, AtomId, Expr, ExprKind, FindingKind, Formula, PropertyKind, Severity, SignalId};

use crate::data::Val;
use crate::syntax::{Ex, FALSE, TRUE, has_choice};
use crate::writer::Writer;

impl Writer<'_> {
    fn probe_flag(&mut self, atom: AtomId) -> Ex {
        self.global(&format!("probe{}", atom.0 + 1), 1)
    }

    /// Raises the probes that the sending, or the receiving, of this signal makes true.
    pub fn probe(&mut self, signal: SignalId, values: &[Val], is_received: bool) {
        for (id, atom) in AtomId::each(&self.system.properties.atoms) {
            let ((Atom::Sent { signals, pattern }, false) | (Atom::Received { signals, pattern }, true)) =
                (atom, is_received)
            else {
                continue;
            };
            if !signals.contains(&signal) {
                continue;
            }
            let mut fits = TRUE;
            for ((wanted, val), sort) in
                pattern.iter().zip(values).zip(&self.system.model.signals[signal].parameters)
            {
                if let Some(wanted) = wanted {
                    let (wanted, form) = (self.constant(*sort, wanted), self.whole(*sort));
                    fits = fits.and(self.same(val, &wanted, &form));
                }
            }
            let flag = self.probe_flag(id);
            self.when(&fits, |w| w.set(&flag, true));
        }
    }

    pub fn check_invariants(&mut self) {
        let properties = &self.system.properties;
        for property in &properties.list {
            self.place = property.place;
            let title = property.name.as_ref().unwrap_or(&property.text);
            let kind = match property.kind {
                PropertyKind::Invariant => None,
                PropertyKind::Reachable => Some("reachability"),
                PropertyKind::Ltl => Some("LTL"),
                PropertyKind::Progress => Some("progress"),
            };
            if let Some(kind) = kind {
                return self.refuse(format!(
                    "the {kind} property `{title}` cannot be put into Promela; invariants can"
                ));
            }
            let (before, holds) = self.capture(|w| w.holds(&property.formula));
            if has_choice(&before) {
                self.refuse(format!("the property `{title}` has no single value"));
            }
            let mut before = before;
            self.guard_loops(&mut before, false);
            self.extend(before);
            if self.system.options.severity(FindingKind::Invariant) == Severity::Error {
                self.check(holds, FindingKind::Invariant, &format!("the invariant `{title}` is violated"));
            }
        }
        for (id, atom) in AtomId::each(&properties.atoms) {
            if matches!(atom, Atom::Sent { .. } | Atom::Received { .. }) {
                let flag = self.probe_flag(id);
                self.set(&flag, false);
            }
        }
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

    fn atom(&mut self, id: AtomId) -> Ex {
        match &self.system.properties.atoms[id] {
            Atom::Sent { .. } | Atom::Received { .. } => self.probe_flag(id),
            Atom::InState { process, instance, state } => {
                let instances = match instance {
                    Some(number) => vec![self.numbered(*process, *number)],
                    None => {
                        (0..self.sets[process.index()].slots.into()).map(|at| (TRUE, Ex::Int(at))).collect()
                    }
                };
                Ex::any(
                    instances
                        .iter()
                        .map(|(exists, at)| exists.and(self.rests_in(*process, at, |it| it.is_named(state)))),
                )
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
