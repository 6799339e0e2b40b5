//! Finds the steps of a model that are those of a saved run.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::ControlFlow;

use checker::guided::{self, Frontier, Guide, Path};
use checker::{Actor, EventKind, Interpreter, Mover, RefinementRequest, Run, State, Step, TraceStep};
use if_ir::System;
use num_traits::CheckedAdd;

use super::needs_no_refinement;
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
    described: TraceStep,
}

/// Saved steps with their positions: one alone, or several in which only time passes.
type Stretch<'a> = &'a [(usize, &'a saved::Step)];

/// A run of the model that has matched so many stretches.
#[derive(Clone)]
struct Node<'a> {
    run: Run<'a>,
    steps: Path<(usize, Step)>,
    matched: usize,
}

impl Node<'_> {
    /// Takes `step` for the saved one at `position`.
    fn take(&mut self, position: usize, step: Step) -> TraceStep {
        let described = self.run.take(&step);
        self.steps = self.steps.then((position, step));
        described
    }
}

/// Follows `saved` as far as `system` can. `pause` is a position at which a stretch of time must end.
pub fn follow(
    system: &System,
    saved: &[saved::Step],
    pause: Option<usize>,
) -> Result<Followed, RefinementRequest> {
    let (interpreter, numbered) = (Interpreter::new(system, None), Vec::from_iter(saved.iter().enumerate()));
    let stretches =
        numbered.chunk_by(|(_, a), (at, b)| a.tick().is_some() && b.tick().is_some() && pause != Some(*at));
    let changes =
        saved.iter().flat_map(|step| step.changes.iter().map(|it| whole(&step.actor, &it.variable)));
    let first = Node { run: Run::new(&interpreter), steps: Path::EMPTY, matched: 0 };
    let mut matcher = Matcher {
        stretches: stretches.collect(),
        branches: Branches::of(system),
        variables: changes.collect(),
        furthest: first.clone(),
        nearest: None,
        continued: 0,
    };
    guided::search(&mut matcher, first).transpose()?;
    let Matcher { stretches, furthest, nearest, .. } = matcher;
    let departure =
        stretches.get(furthest.matched).map(|stretch| Departure { position: stretch[0].0, nearest });
    Ok(Followed { steps: furthest.steps.items().into_iter().cloned().collect(), departure })
}

/// Matches one stretch after the other, breadth-first.
struct Matcher<'a> {
    stretches: Vec<Stretch<'a>>,
    branches: Branches,
    /// The variables that the saved run changes. Others may have been added since.
    variables: BTreeSet<String>,
    /// The first run that has matched the most stretches.
    furthest: Node<'a>,
    /// For the stretch after those: the step that is most like it, and how many runs match it.
    nearest: Option<TraceStep>,
    continued: usize,
}

impl<'a> Guide for Matcher<'a> {
    type Node = Node<'a>;
    type Key = (usize, State);
    type Rank = usize;
    type End = Result<(), RefinementRequest>;

    fn expand(&mut self, node: Node<'a>, frontier: &mut Frontier<Self>) -> ControlFlow<Self::End> {
        if node.matched > self.furthest.matched {
            (self.furthest, self.nearest, self.continued) = (node.clone(), None, 0);
        }
        let is_fine_enough = needs_no_refinement(&node.run, node.run.notes());
        let Some(&stretch) = self.stretches.get(node.matched) else {
            return ControlFlow::Break(is_fine_enough);
        };
        let next = Node { matched: node.matched + 1, ..node };
        let continuations = match is_fine_enough.and_then(|()| self.continuations(next, stretch)) {
            Ok(continuations) => continuations,
            Err(request) => return ControlFlow::Break(Err(request)),
        };
        for next in continuations {
            let key = (next.matched, next.run.state().clone());
            if self.continued < MAX_RUNS && frontier.add(next.matched, key, next) {
                self.continued += 1;
            }
        }
        ControlFlow::Continue(())
    }
}

impl<'a> Matcher<'a> {
    /// The ways in which `node` can go through `stretch`, the most alike first.
    fn continuations(
        &mut self,
        node: Node<'a>,
        stretch: Stretch,
    ) -> Result<Vec<Node<'a>>, RefinementRequest> {
        let (position, saved) = stretch[0];
        if saved.tick().is_some() {
            return self.wait(node, stretch).map(Vec::from_iter);
        }
        let (run, mut candidates) = (&node.run, Vec::new());
        for mover in run.movers().iter().filter(|it| may_be(run, it.actor, saved)) {
            match run.few_steps(mover, FEW_STEPS) {
                Some(steps) => candidates.extend(steps.into_iter().map(|it| self.compare(run, it, saved))),
                None => candidates.extend(self.climb(run, mover, saved)),
            }
        }
        candidates.iter().try_for_each(|it| needs_no_refinement(run, &it.step.log.notes))?;
        candidates.sort_by_key(|it| Reverse(it.likeness));
        if self.nearest.is_none() {
            self.nearest = candidates.first().map(|it| it.described.clone());
        }
        let same = candidates.into_iter().take_while(|it| it.likeness.is_same).map(|it| {
            let mut after = node.clone();
            after.take(position, it.step);
            after
        });
        Ok(same.collect())
    }

    /// Lets as much time pass as in `stretch`, in whatever steps the model takes.
    fn wait(&mut self, mut node: Node<'a>, stretch: Stretch) -> Result<Option<Node<'a>>, RefinementRequest> {
        let now = |node: &Node| node.run.tracer().now();
        let mut end = now(&node);
        for (position, saved) in stretch {
            let Some(later) = saved.tick().and_then(|it| end.checked_add(&it)) else { return Ok(None) };
            end = later;
            while now(&node) < end {
                let time = node.run.movers().iter().find(|it| it.actor == Actor::Time);
                let Some(step) = time.and_then(|it| node.run.way(it, &[]).0) else { return Ok(None) };
                let described = node.take(*position, step);
                needs_no_refinement(&node.run, node.run.notes())?;
                self.nearest = (now(&node) > end).then_some(described);
            }
        }
        Ok((now(&node) == end).then_some(node))
    }

    /// Hill climbing: makes one choice after the other as `saved` did, which costs their sum and not their product.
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
        let described = run.tracer().clone().take(&step);
        let (ours, theirs) = (self.facts(&self.branches.step(&described)), self.facts(saved));
        let strictly = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
        let loosely = ours.iter().zip(&theirs).take_while(|((a, _), (b, _))| a == b).count();
        let is_same = loosely == ours.len().max(theirs.len());
        let likeness = Likeness { is_same, strictly, loosely, changes: Reverse(described.changes.len()) };
        Candidate { likeness, step, described }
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
