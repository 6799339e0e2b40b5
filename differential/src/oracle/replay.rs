//! Every trace must be a run of the interpreter, and must show what its finding says.

use checker::{Finding, Interpreter, Log, Note, Report, State, Trace, evaluate};
use if_ir::{AtomId, FindingKind, Formula, Lasso, MAX_ATOMS, Property, PropertyKind, System};

use super::Disagreement;

/// The states of a trace, each with the log of the step that led there.
struct Run {
    visits: Vec<(State, Log)>,
    /// The log of a last step that reaches no state.
    cut: Option<Log>,
}

pub(super) fn all(system: &System, report: &Report) -> Result<(), Disagreement> {
    let interpreter = Interpreter::new(system, None);
    for finding in &report.findings {
        let fault =
            |what| Disagreement::new(format!("the trace of {} {what}", finding.kind), &finding.message);
        let run = Run::of(&interpreter, &finding.trace).ok_or_else(|| fault("is no run"))?;
        if !run.shows(&interpreter, finding) {
            return Err(fault("does not show it"));
        }
    }
    for (property, result) in system.properties.list.iter().zip(&report.properties) {
        let truth = |witness| Run::of(&interpreter, witness)?.truth(&interpreter, property).ok();
        if result.witness.as_ref().is_some_and(|witness| truth(witness) != Some(true)) {
            return Err(Disagreement::new("a witness does not replay", &property.text));
        }
    }
    Ok(())
}

impl Run {
    fn of(interpreter: &Interpreter, trace: &Trace) -> Option<Self> {
        let mut run = Self { visits: vec![(interpreter.initial(), Log::default())], cut: None };
        for told in &trace.steps {
            let steps = interpreter.moves(&run.last().0).steps;
            let step = steps.into_iter().find(|step| step.id == told.id).filter(|_| run.cut.is_none())?;
            match step.target {
                Some(target) => run.visits.push((target, step.log)),
                None => run.cut = Some(step.log),
            }
        }
        let closes = |start: usize| run.visits.get(start).is_some_and(|visit| visit.0 == run.last().0);
        trace.loop_start.is_none_or(closes).then_some(run)
    }

    fn last(&self) -> &(State, Log) {
        self.visits.last().expect("a run has a first state")
    }

    /// The truth of a property about single states, in the last one.
    fn truth(&self, interpreter: &Interpreter, property: &Property) -> Result<bool, Note> {
        let (state, log) = self.last();
        evaluate(&property.formula, &mut |atom| interpreter.atom(atom, state, log.events, property.place))
    }

    /// Whether it is a whole run, of which a property about runs is false.
    fn refutes(&self, interpreter: &Interpreter, property: &Property, loop_start: Option<usize>) -> bool {
        let (properties, (last, _)) = (&interpreter.system().properties, self.last());
        let formula = match property.kind {
            PropertyKind::Progress if loop_start.is_none() => return false,
            PropertyKind::Progress => {
                Formula::Always(Formula::Eventually(property.formula.clone().into()).into())
            }
            _ => property.formula.clone(),
        };
        // A counterexample never rests on an atom that raises an error, so either truth must do for that.
        [false, true].into_iter().all(|guess| {
            let letter = |state, events| {
                let truth = |id| interpreter.atom(id, state, events, property.place).unwrap_or(guess);
                AtomId::each(&properties.atoms).fold(0, |all, (id, _)| all | u64::from(truth(id)) << id.0)
            };
            let letters: Vec<u64> =
                self.visits.iter().map(|(state, log)| letter(state, log.events)).collect();
            let is_false = |sequel: &[u64], loop_start| {
                !Lasso { letters: [&letters, sequel].concat(), loop_start, kinds: properties.kinds() }
                    .satisfies(&formula)
            };
            match loop_start {
                Some(start) => is_false(&[], start + 1),
                // A run that stays gets one more position, at which nothing is sent.
                None if interpreter.moves(last).may_stay(interpreter, property.expects_inputs) => {
                    is_false(&[letter(last, 0)], letters.len())
                }
                // After a mere beginning, the formula must be false whatever follows.
                None => [letter(last, 0), 0, u64::MAX].into_iter().all(|it| is_false(&[it], letters.len())),
            }
        })
    }

    fn shows(&self, interpreter: &Interpreter, finding: &Finding) -> bool {
        use FindingKind::*;
        let (state, log) = self.last();
        let is_it = |note: &Note| (note.kind, Some(note.place)) == (finding.kind, finding.place);
        let moves = interpreter.moves(state);
        let mut properties = interpreter.system().properties.list.iter();
        match finding.kind {
            // One on locks cuts its path like a dynamic error.
            Deadlock if self.cut.is_none() => {
                moves.steps.is_empty() && interpreter.deadlock(state).as_ref().is_some_and(is_it)
            }
            // These are about all runs, or about all that follows the trace.
            DeadCode | Limit | Unreachable | Vacuous | Approximate | Stuck | FrozenTime => true,
            Ltl | NonProgress => properties
                .filter(|property| Some(property.place) == finding.place)
                .all(|property| self.refutes(interpreter, property, finding.trace.loop_start)),
            _ if self.cut.as_ref().unwrap_or(log).notes.iter().chain(&moves.notes).any(is_it) => true,
            _ => properties.any(|property| match self.truth(interpreter, property) {
                // The automaton of such a formula may need any of its atoms.
                _ if matches!(property.kind, PropertyKind::Ltl | PropertyKind::Progress) => {
                    let atoms = (0..MAX_ATOMS).filter(|at| property.formula.atoms() >> at & 1 == 1);
                    let truth = |at| interpreter.atom(AtomId::new(at), state, log.events, property.place);
                    atoms.map(truth).any(|it| it.is_err_and(|note| is_it(&note)))
                }
                Ok(truth) => !truth && (property.kind, finding.kind) == (PropertyKind::Invariant, Invariant),
                Err(note) => is_it(&note),
            }),
        }
    }
}
