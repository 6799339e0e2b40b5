//! Maps a trail of Spin back to SDL: the checker's interpreter follows who moved, until it meets the finding.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use checker::{Actor, Interpreter, Moves, Note, Sequel, State, Step, StepId, evaluate};
use common::Severity;
use if_ir::{AtomId, FindingKind, Formula, Lasso, Place, PropertyKind};
use promela_back::{Move, Mover, Trail};

/// A trail does not tell every choice. So many states are tried beyond its own.
const MAX_DETOURS: usize = 200_000;

/// A run that the interpreter confirms. If that does not meet what is sought, it is as much of the
/// trail as could be followed, which is all of it for a bound that only Promela has.
#[derive(Default)]
pub struct Run {
    /// The steps from the first state.
    pub steps: Vec<StepId>,
    /// What the interpreter finds at their end.
    pub note: Option<Note>,
    /// The position of the step that follows the last one again.
    pub loop_start: Option<usize>,
    /// What follows the steps of a counterexample that has no loop.
    pub sequel: Sequel,
}

/// What lies at the end of a trail.
#[derive(Clone, Copy)]
pub enum Sought {
    /// A finding, and its place if Promela tells that.
    Finding(FindingKind, Option<Place>),
    /// A state that violates the invariant at this position, or that this property wants reached.
    Property(usize),
}

/// A state that some steps lead to, after the first `done` moves of the trail.
#[derive(Clone)]
struct Visit {
    state: State,
    events: u64,
    done: usize,
    /// How many visits come before it.
    depth: usize,
    step: Option<StepId>,
    /// Stands for all that matters of the way here.
    history: u64,
}

fn steps(path: &[Visit]) -> Vec<StepId> {
    path.iter().filter_map(|visit| visit.step.clone()).collect()
}

/// Searches the runs that fit `moves` for one that `judge` takes. Runs that `remember` tells apart are both tried.
fn walk(
    interpreter: &Interpreter,
    moves: &[Move],
    remember: impl Fn(&Visit) -> u64,
    judge: impl Fn(&[Visit], &Moves) -> Option<Run>,
) -> Run {
    let first = Visit { state: interpreter.initial(), events: 0, done: 0, depth: 0, step: None, history: 0 };
    let (mut todo, mut seen, mut path) = (vec![first], HashSet::new(), Vec::new());
    let mut best = (0, Run::default());
    while let Some(mut visit) = todo.pop().filter(|_| seen.len() < moves.len() + MAX_DETOURS) {
        visit.history = remember(&visit);
        if !seen.insert((visit.state.clone(), visit.events, visit.done, visit.history)) {
            continue;
        }
        let (possible, done) = (interpreter.moves(&visit.state), visit.done);
        let next = moves
            .get(done)
            .map(|next| onward(interpreter, &visit, &possible.steps, next))
            .unwrap_or_default();
        path.truncate(visit.depth);
        path.push(visit);
        if let Some(run) = judge(&path, &possible) {
            return run;
        }
        if next.is_empty() && done > best.0 {
            best = (done, Run { steps: steps(&path), ..Run::default() });
        }
        todo.extend(next);
    }
    best.1
}

/// A run that fits `moves`, up to what is `sought`.
pub fn follow(interpreter: &Interpreter, moves: &[Move], sought: Sought) -> Run {
    let system = interpreter.system();
    let judge = |path: &[Visit], possible: &Moves| {
        let visit = path.last()?;
        let (kind, place) = match sought {
            Sought::Finding(kind, place) => (kind, place),
            Sought::Property(at) => {
                let property = &system.properties.list[at];
                let holds = truth(interpreter, visit, &property.formula, property.place).ok()?;
                let is_met = holds == (property.kind == PropertyKind::Reachable);
                return is_met.then(|| Run { steps: steps(path), ..Run::default() });
            }
        };
        // Promela may meet a bound within a step that the interpreter sees through as an error.
        let is_late = visit.done + 1 >= moves.len();
        let is_endless = |note: &Note| {
            note.kind == FindingKind::EndlessTransition
                && system.options.severity(note.kind) == Severity::Error
        };
        let rank = |note: &Note| match note.kind == kind {
            true if place.is_none_or(|place| place == note.place) => Some(0),
            true => is_late.then_some(1),
            false => (is_late && kind.default_severity() == Severity::Bound && is_endless(note)).then_some(2),
        };
        let found =
            findings(interpreter, visit, possible).into_iter().filter_map(|it| Some((rank(&it.0)?, it)));
        let (note, step) = found.min_by_key(|it| it.0)?.1;
        Some(Run { steps: steps(path).into_iter().chain(step).collect(), note: Some(note), ..Run::default() })
    };
    walk(interpreter, moves, |_| 0, judge)
}

/// A run that fits a trail of the claim, and violates the property at this position.
pub fn follow_cycle(interpreter: &Interpreter, trail: &Trail, at: usize) -> Run {
    let (properties, length) = (&interpreter.system().properties, trail.moves.len());
    let (property, loop_start) = (&properties.list[at], trail.loop_start.filter(|it| *it < length));
    let letter = |state: &State, events| {
        let atoms = AtomId::each(&properties.atoms)
            .map(|it| it.0)
            .filter(|id| property.formula.atoms() >> id.0 & 1 == 1);
        let is_true = |id: &AtomId| interpreter.atom(*id, state, events, property.place) == Ok(true);
        atoms.filter(is_true).fold(0, |all, id| all | 1_u64 << id.0)
    };
    let remember = |visit: &Visit| {
        let (mut hasher, entry) =
            (DefaultHasher::new(), (Some(visit.done) == loop_start).then_some(&visit.state));
        (visit.history, letter(&visit.state, visit.events), entry).hash(&mut hasher);
        hasher.finish()
    };
    let judge = |path: &[Visit], possible: &Moves| {
        let last = path.last().filter(|it| it.done == length)?;
        let mut letters: Vec<u64> = path.iter().map(|it| letter(&it.state, it.events)).collect();
        let is_closed = loop_start.map_or(possible.may_stay(interpreter, property.expects_inputs), |start| {
            path[start].state == last.state
        });
        let automaton = interpreter.system().automata[at].as_ref()?;
        if trail.loop_start.is_none() && automaton.is_doomed_by(&letters) {
            return Some(Run {
                steps: steps(path),
                sequel: Sequel::after(interpreter, possible, true),
                ..Run::default()
            });
        }
        letters.extend(loop_start.is_none().then(|| letter(&last.state, 0)));
        let lasso =
            Lasso { loop_start: loop_start.unwrap_or(length) + 1, letters, kinds: properties.kinds() };
        let is_violated = match property.kind {
            PropertyKind::Progress => lasso.letters[lasso.loop_start..].iter().all(|letter| {
                evaluate(&property.formula, &mut |id| Ok::<_, ()>(letter >> id.0 & 1 == 1)) == Ok(false)
            }),
            _ => !lasso.satisfies(&property.formula),
        };
        let sequel = || Sequel::after(interpreter, possible, false);
        (is_closed && is_violated).then(|| Run { sequel: sequel(), ..shortened(path, loop_start) })
    };
    let run = walk(interpreter, &trail.moves, remember, judge);
    Run { loop_start: run.loop_start.or(loop_start.filter(|it| *it < run.steps.len())), ..run }
}

/// The same endless run with as few steps as can tell it. The claim may need more rounds than the system.
fn shortened(path: &[Visit], loop_start: Option<usize>) -> Run {
    let Some(mut start) = loop_start else { return Run { steps: steps(path), ..Run::default() } };
    let is_same = |a: usize, b: usize| path[a].state == path[b].state && path[a + 1].step == path[b + 1].step;
    let (end, length) = (path.len() - 1, path.len() - 1 - start);
    let is_period = |period: &usize| {
        length.is_multiple_of(*period) && (start + period..end).all(|at| is_same(at, at - period))
    };
    let period = (1..length).find(is_period).unwrap_or(length);
    while start > 0 && is_same(start - 1, start - 1 + period) {
        start -= 1;
    }
    Run {
        steps: steps(&path[..=start + period]),
        loop_start: Some(steps(&path[..=start]).len()),
        ..Run::default()
    }
}

fn truth(interpreter: &Interpreter, visit: &Visit, formula: &Formula, place: Place) -> Result<bool, Note> {
    evaluate(formula, &mut |atom| interpreter.atom(atom, &visit.state, visit.events, place))
}

/// Each finding in a state, with the step that has it.
fn findings(interpreter: &Interpreter, visit: &Visit, moves: &Moves) -> Vec<(Note, Option<StepId>)> {
    let (system, mut notes) = (interpreter.system(), moves.notes.clone());
    for (property, automaton) in system.properties.list.iter().zip(&system.automata) {
        let conditions =
            automaton.as_ref().map_or(std::slice::from_ref(&property.formula), |it| &it.conditions);
        notes.extend(conditions.iter().filter_map(|it| truth(interpreter, visit, it, property.place).err()));
    }
    notes.extend(moves.steps.is_empty().then(|| interpreter.deadlock(&visit.state)).flatten());
    let in_steps = moves
        .steps
        .iter()
        .flat_map(|step| step.log.notes.iter().map(|it| (it.clone(), Some(step.id.clone()))));
    notes.into_iter().map(|note| (note, None)).chain(in_steps).collect()
}

/// The visits that may be the move `next`, the likeliest last.
fn onward(interpreter: &Interpreter, visit: &Visit, steps: &[Step], next: &Move) -> Vec<Visit> {
    let mut fitting: Vec<&Step> =
        steps.iter().filter(|step| step.id.actor == actor(interpreter, next)).collect();
    let (done, depth, history) = (visit.done + 1, visit.depth + 1, visit.history);
    // Promela may take in units what the interpreter takes as one jump of time.
    if fitting.is_empty() && next.mover == Mover::Time {
        return vec![Visit { done, depth, step: None, ..visit.clone() }];
    }
    fitting.sort_by_key(|step| {
        let mut own = step.id.choices.iter();
        (
            next.choices.iter().all(|choice| own.any(|it| it == choice)),
            step.id.choices.starts_with(&next.choices),
        )
    });
    let after = |step: &Step| {
        Some(Visit {
            state: step.target.clone()?,
            events: step.log.events,
            done,
            depth,
            step: Some(step.id.clone()),
            history,
        })
    };
    fitting.into_iter().filter_map(after).collect()
}

fn actor(interpreter: &Interpreter, next: &Move) -> Actor {
    let slot = |process| interpreter.slots(process).start + next.position;
    match next.mover {
        Mover::Instance(process) => Actor::Instance(slot(process)),
        Mover::Spontaneous(process) => Actor::Spontaneous(slot(process)),
        Mover::Timer(process, signal) => Actor::Timer(slot(process), signal),
        Mover::Environment(process, signal) => Actor::Environment(slot(process), signal),
        Mover::Channel(channel) => Actor::Channel(channel),
        Mover::Time => Actor::Time,
    }
}
