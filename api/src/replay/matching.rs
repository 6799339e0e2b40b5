//! Finds the steps of a model that are those of a saved run.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use checker::{Actor, EventKind, Interpreter, Lack, Mover, Run, Step, TraceStep};
use if_ir::{Rational, System};

use super::lacks_nothing;
use super::saved::{self, Branches};

/// An actor with more steps than this is searched one choice at a time.
const FEW_STEPS: usize = 256;

/// Steps can look alike and lead to different states, as two calls of one procedure do. This many are pursued.
const MAX_RUNS: usize = 32;

/// How far a model follows a saved run.
pub struct Followed {
    /// The model's steps, each with the position of the saved one. Time may pass in smaller steps than it did.
    pub steps: Vec<(usize, Step)>,
    /// Where the model departs.
    pub departure: Option<Departure>,
}

/// A saved step that the model does not have.
pub struct Departure {
    /// Its position.
    pub position: usize,
    /// The step of the same actor that is most like it.
    pub nearest: Option<TraceStep>,
}

/// How much a step of the model is like a saved one. Earlier fields weigh more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Likeness {
    is_same: bool,
    /// For how many facts they agree, with the numbers of branches and without.
    strictly: usize,
    loosely: usize,
    changes: Reverse<usize>,
}

struct Candidate {
    likeness: Likeness,
    step: Step,
    told: TraceStep,
}

/// The steps that lead on from one of the runs before.
type Link = (usize, Vec<(usize, Step)>);

/// Follows `saved` as far as `system` can. `pause` is a position at which a stretch of time must end.
pub fn follow(system: &System, saved: &[saved::Step], pause: Option<usize>) -> Result<Followed, Lack> {
    let interpreter = Interpreter::new(system, None);
    let matcher = Matcher::new(system, saved);
    let (mut runs, mut levels) = (vec![Run::new(&interpreter)], Vec::new());
    let numbered: Vec<_> = saved.iter().enumerate().collect();
    let stretches = numbered.chunk_by(|a, b| a.1.tick().and(b.1.tick()).is_some() && pause != Some(b.0));
    let mut departure = None;
    for stretch in stretches {
        let (mut next, mut links): (Vec<Run>, Vec<Link>) = Default::default();
        let mut nearest = None;
        for (parent, run) in runs.iter().enumerate() {
            lacks_nothing(run, run.notes())?;
            for (after, steps) in matcher.continuations(run, stretch, &mut nearest)? {
                if next.len() < MAX_RUNS && next.iter().all(|it| it.state() != after.state()) {
                    next.push(after);
                    links.push((parent, steps));
                }
            }
        }
        if next.is_empty() {
            departure = Some(Departure { position: stretch[0].0, nearest });
            break;
        }
        runs = next;
        levels.push(links);
    }
    lacks_nothing(&runs[0], runs[0].notes())?;
    Ok(Followed { steps: first_path(levels), departure })
}

/// The steps to the first run of the last level.
fn first_path(levels: Vec<Vec<Link>>) -> Vec<(usize, Step)> {
    let (mut at, mut backwards) = (0, Vec::new());
    for mut links in levels.into_iter().rev() {
        let (parent, steps) = links.swap_remove(at);
        backwards.extend(steps.into_iter().rev());
        at = parent;
    }
    backwards.into_iter().rev().collect()
}

type Continuation<'a> = (Run<'a>, Vec<(usize, Step)>);

struct Matcher {
    branches: Branches,
    /// The variables that the saved run changes. Others may have been added since.
    variables: BTreeSet<String>,
}

impl Matcher {
    fn new(system: &System, saved: &[saved::Step]) -> Self {
        let changes =
            saved.iter().flat_map(|step| step.changes.iter().map(|it| whole(&step.actor, &it.variable)));
        Self { branches: Branches::of(system), variables: changes.collect() }
    }

    /// The ways to take one saved step, or a stretch of time; the most alike first.
    fn continuations<'a>(
        &self,
        run: &Run<'a>,
        stretch: &[(usize, &saved::Step)],
        nearest: &mut Option<TraceStep>,
    ) -> Result<Vec<Continuation<'a>>, Lack> {
        let (position, saved) = stretch[0];
        if saved.tick().is_some() {
            return Ok(wait(run, stretch, nearest)?.into_iter().collect());
        }
        let mut candidates = Vec::new();
        for mover in run.movers().iter().filter(|it| may_be(run, it.actor, saved)) {
            match run.few_steps(mover, FEW_STEPS) {
                Some(steps) => candidates.extend(steps.into_iter().map(|it| self.compare(run, it, saved))),
                None => candidates.extend(self.climb(run, mover, saved)),
            }
        }
        candidates.iter().try_for_each(|it| lacks_nothing(run, &it.step.log.notes))?;
        candidates.sort_by_key(|it| Reverse(it.likeness));
        *nearest = nearest.take().or_else(|| Some(candidates.first()?.told.clone()));
        let same = candidates.into_iter().take_while(|it| it.likeness.is_same).map(|it| {
            let mut after = run.clone();
            after.take(&it.step);
            (after, vec![(position, it.step)])
        });
        Ok(same.collect())
    }

    /// Makes one choice after the other as `saved` did, which costs their sum and not their product.
    fn climb(&self, run: &Run, mover: &Mover, saved: &saved::Step) -> Option<Candidate> {
        let (mut choices, mut best) = (Vec::new(), None::<Candidate>);
        while let Some(&width) = run.way(mover, &choices).1.get(choices.len()) {
            let mut chosen = 0;
            for choice in 0..width {
                let Some(step) = run.way(mover, &[&choices[..], &[choice]].concat()).0 else { continue };
                let candidate = self.compare(run, step, saved);
                let known = best.as_ref().map(|it| it.likeness);
                if known < Some(candidate.likeness) {
                    let is_further = known.is_some_and(|it| it.strictly < candidate.likeness.strictly);
                    (chosen, best) = (choice, Some(candidate));
                    // So wide a choice is that of a value, and only the right value gets further.
                    if is_further && width as usize > FEW_STEPS {
                        break;
                    }
                }
            }
            choices.push(chosen);
            if best.as_ref().is_none_or(|it| it.likeness.is_same) {
                break;
            }
        }
        best
    }

    fn compare(&self, run: &Run, step: Step, saved: &saved::Step) -> Candidate {
        let told = run.tracer().clone().take(&step);
        let (ours, theirs) = (self.facts(&self.branches.step(&told)), self.facts(saved));
        let strictly = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
        let loosely = ours.iter().zip(&theirs).take_while(|(a, b)| a.0 == b.0).count();
        let is_same = loosely == ours.len().max(theirs.len());
        Candidate {
            likeness: Likeness { is_same, strictly, loosely, changes: Reverse(told.changes.len()) },
            step,
            told,
        }
    }

    /// What identifies a step, in the order in which it happens, with the numbers of branches.
    fn facts(&self, step: &saved::Step) -> Vec<(String, Option<usize>)> {
        let known =
            step.changes.iter().filter(|it| self.variables.contains(&whole(&step.actor, &it.variable)));
        let changes: BTreeSet<_> = known.map(|it| (folded(&it.variable), folded(&it.value))).collect();
        let events = step.events.iter().map(|it| (format!("{:?}", it.kind), it.branch));
        let end = format!("{:?}", (&step.to, step.cut, changes));
        let all = [(format!("{:?}", step.from), None)].into_iter().chain(events).chain([(end, None)]);
        all.map(|(text, branch)| (folded(&text), branch)).collect()
    }
}

/// Lets as much time pass as in `stretch`, in whatever steps the model takes.
fn wait<'a>(
    run: &Run<'a>,
    stretch: &[(usize, &saved::Step)],
    nearest: &mut Option<TraceStep>,
) -> Result<Option<Continuation<'a>>, Lack> {
    let (mut run, mut steps) = (run.clone(), Vec::new());
    let mut end: Rational = run.tracer().now();
    for (position, saved) in stretch {
        let Some(later) = saved.tick().and_then(|it| num_traits::CheckedAdd::checked_add(&end, &it)) else {
            return Ok(None);
        };
        end = later;
        while run.tracer().now() < end {
            let time = run.movers().iter().find(|it| it.actor == Actor::Time);
            let Some(step) = time.and_then(|it| run.way(it, &[]).0) else { return Ok(None) };
            let told = run.take(&step);
            lacks_nothing(&run, run.notes())?;
            *nearest = (run.tracer().now() > end).then_some(told);
            steps.push((*position, step));
        }
    }
    Ok((run.tracer().now() == end).then_some((run, steps)))
}

/// Whether `saved` is a step of this actor, as far as names tell.
fn may_be(run: &Run, actor: Actor, saved: &saved::Step) -> bool {
    let is_other_input = match (actor, saved.events.first().map(|it| &it.kind)) {
        (Actor::Environment(_, id), Some(EventKind::Output { signal, .. })) => {
            folded(&run.interpreter().system().model.signals[id].name) != folded(&signal.name)
        }
        _ => false,
    };
    !is_other_input && folded(&run.tracer().actor(actor)) == folded(&saved.actor)
}

/// The variable of `actor` that `part`, such as `frame!seq` or `slots(2)`, belongs to.
fn whole(actor: &str, part: &str) -> String {
    folded(&format!("{actor} {}", part.split(['!', '(']).next().unwrap_or_default()))
}

/// Letter case matters only within quotes.
fn folded(text: &str) -> String {
    let pieces = text.split('\'').enumerate();
    pieces.map(|(at, it)| if at % 2 == 0 { it.to_lowercase() } else { format!("'{it}'") }).collect()
}
