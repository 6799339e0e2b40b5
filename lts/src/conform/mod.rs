//! Whether an implementation conforms to a specification.
//!
//! Each relation is decided on the fly, so that a difference is found without the whole of either system.
//! That search runs in rounds of growing effort. Between them both systems are explored further, and once
//! both are known whole they are minimised together, which mostly leaves little to search.

mod context;
mod game;
mod suspension;
#[cfg(test)]
mod tests;
mod traces;

use common::Stop;
pub use context::Context;
use suspension::{Reactions, Suspension};
use traces::{Mode, Product};

use crate::Equivalence::{self, Branching, Strong};
use crate::minimize::quotient;
use crate::stored::Stored;
use crate::{Label, Limits, Lts, Successors};

/// The effort of the first round, in pairs and members of sets.
const FIRST_EFFORT: usize = 1 << 12;

/// Finding a state takes about as long as this much effort.
const EFFORT_OF_STATE: usize = 4;

/// The least effort that goes into telling apart two systems that are known whole.
const LAST_EFFORT: usize = 1 << 22;

/// An implementation relation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// Every trace of the implementation is one of the specification.
    Included,
    /// Every trace of the specification is one of the implementation.
    Includes,
    /// After every trace of the specification, it allows each output and each quiescence of the implementation.
    Ioco,
    /// They are strongly bisimilar.
    Strong,
    /// They are branching bisimilar.
    Branching,
}

/// One of the two systems.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The first.
    Implementation,
    /// The second.
    Specification,
}

impl Side {
    /// The other one.
    pub fn other(self) -> Self {
        if self == Self::Implementation { Self::Specification } else { Self::Implementation }
    }
}

/// How two systems differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Both can do all but its last label, which only [`Self::side`] can do then. It is a shortest such trace,
    /// or a short one for [`Self::is_choice`].
    pub trace: Vec<Label>,
    /// Who can do the last label.
    pub side: Side,
    /// What the other can do in its place.
    pub instead: Vec<Label>,
    /// Whether the other lacks the last label only in some of the states that the trace leads to.
    pub is_choice: bool,
}

/// What a comparison concludes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// The relation holds, and no step that it depends on is unknown.
    Holds,
    /// It does not, whatever the unknown steps are. The difference is missing where it lies too deep in the
    /// choices of two systems with the same traces.
    Fails(Option<Difference>),
    /// No difference is certain, but steps are unknown.
    Open,
    /// The comparison ended early.
    Stopped(Stop),
}

/// Compares two systems.
///
/// # Panics
/// If they do not share their [`Labels`](crate::Labels).
pub fn compare(
    implementation: &mut dyn Successors,
    specification: &mut dyn Successors,
    relation: Relation,
    limits: Limits,
) -> Conclusion {
    assert!(implementation.labels().is(specification.labels()), "the systems must share their labels");
    let traces = Mode::Traces { is_weak: true };
    let result = match relation {
        Relation::Included => inclusion(graphs(implementation, specification), traces, limits),
        Relation::Includes => {
            inclusion(graphs(specification, implementation), traces, limits).map(Conclusion::swapped)
        }
        Relation::Ioco => {
            let reactions = Reactions::new(specification);
            let mut left = Suspension::new(implementation, &reactions);
            let mut right = Suspension::new(specification, &reactions);
            inclusion(graphs(&mut left, &mut right), Mode::Ioco(&reactions), limits)
        }
        Relation::Strong => bisimilarity(graphs(implementation, specification), Strong, limits),
        Relation::Branching => bisimilarity(graphs(implementation, specification), Branching, limits),
    };
    result.unwrap_or_else(Conclusion::Stopped)
}

impl Conclusion {
    fn swapped(self) -> Self {
        match self {
            Self::Fails(Some(it)) => Self::Fails(Some(Difference { side: it.side.other(), ..it })),
            other => other,
        }
    }
}

type Graph<'a> = Stored<&'a mut dyn Successors>;

/// The two systems that are compared, left and right.
type Graphs<'a> = [Graph<'a>; 2];

/// The same, borrowed in either order.
type Sides<'s, 'a> = [&'s mut Graph<'a>; 2];

/// The result of a search that is allowed some effort: `None` if that was not enough.
type Attempt<T> = Result<Option<T>, Stop>;

fn graphs<'a>(left: &'a mut dyn Successors, right: &'a mut dyn Successors) -> Graphs<'a> {
    [left, right].map(Stored::new)
}

fn efforts() -> impl Iterator<Item = usize> {
    std::iter::successors(Some(FIRST_EFFORT), |effort| effort.checked_mul(2))
}

fn inclusion(mut both: Graphs, mode: Mode, limits: Limits) -> Result<Conclusion, Stop> {
    let mut product = Product::new(both.each_mut(), mode, limits)?;
    let mut may_minimize = true;
    for effort in efforts() {
        if let Some(conclusion) = product.search(both.each_mut(), effort)? {
            return Ok(conclusion);
        }
        match if may_minimize { minimized(&mut both, Branching, effort, limits) } else { Ok(None) } {
            Ok(None) => {}
            Ok(Some(minimal)) => return minimal_inclusion(minimal, mode, limits),
            // The systems are too large to minimise, but the search may still succeed.
            Err(Stop::States) => may_minimize = false,
            Err(stop) => return Err(stop),
        }
    }
    Err(Stop::States)
}

/// Decides inclusion for what [`minimized`] gives.
fn minimal_inclusion(minimal: [Lts; 2], mode: Mode, limits: Limits) -> Result<Conclusion, Stop> {
    let [mut left, mut right] = minimal;
    let (alphabet, mut both) = (left.alphabet(), graphs(&mut left, &mut right));
    let mut product = Product::new(both.each_mut(), mode, limits)?.in_one_graph(&alphabet);
    Ok(product.search(both.each_mut(), usize::MAX)?.unwrap_or(Conclusion::Open))
}

/// Both systems as two states of one minimal graph, if they can be explored with this effort.
fn minimized(both: &mut Graphs, kind: Equivalence, effort: usize, limits: Limits) -> Attempt<[Lts; 2]> {
    let most = (effort / EFFORT_OF_STATE) as u64;
    let within_effort = Limits { max_states: most.min(limits.max_states), ..limits };
    let mut whole = |side: usize| match Lts::explore(&mut both[side], within_effort) {
        (lts, None) => Ok(Some(lts)),
        (_, Some(Stop::States)) if most < limits.max_states => Ok(None),
        (_, Some(stop)) => Err(stop),
    };
    let Some(left) = whole(0)? else { return Ok(None) };
    let Some(right) = whole(1)? else { return Ok(None) };
    let (both, second) = left.union(&right);
    let (both, classes) = quotient(&both, kind, limits)?;
    Ok(Some([both.clone(), both.starting_at(classes[second as usize])]))
}

fn bisimilarity(mut both: Graphs, equivalence: Equivalence, limits: Limits) -> Result<Conclusion, Stop> {
    for effort in efforts() {
        let whole = minimized(&mut both, equivalence, effort, limits);
        if let Ok(Some([mut left, mut right])) = whole {
            let has_gap = left.has_gaps();
            if left.initial() == right.initial() {
                return Ok(if has_gap { Conclusion::Open } else { Conclusion::Holds });
            }
            let mut minimal = graphs(&mut left, &mut right);
            return match difference(&mut minimal, equivalence, effort.max(LAST_EFFORT), limits) {
                Ok(Some(difference)) => Ok(Conclusion::Fails(Some(difference))),
                _ if !has_gap => Ok(Conclusion::Fails(None)),
                other => other.map(|_| Conclusion::Open),
            };
        }
        if let Some(difference) = difference(&mut both, equivalence, effort, limits)? {
            return Ok(Conclusion::Fails(Some(difference)));
        }
        whole?;
    }
    Err(Stop::States)
}

/// Why two systems are not bisimilar: a trace that only one has, or else a play of the bisimulation game.
fn difference(both: &mut Graphs, kind: Equivalence, effort: usize, limits: Limits) -> Attempt<Difference> {
    let mode = Mode::Traces { is_weak: kind.is_weak() };
    let found = |conclusion: Option<Conclusion>| match conclusion {
        Some(Conclusion::Fails(difference)) => difference,
        _ => None,
    };
    let [left, right] = both;
    let mut forth = Product::new([left, right], mode, limits)?;
    let mut back = Product::new([right, left], mode, limits)?;
    let mut extra = found(forth.search([left, right], effort)?);
    // Where one direction has a difference, the other is searched just far enough to beat it.
    back.max_length = extra.as_ref().map_or(usize::MAX, |it| it.trace.len() - 1);
    let effort_back = if extra.is_some() { usize::MAX } else { effort };
    let lacking = found(back.search([right, left], effort_back)?.map(Conclusion::swapped));
    if let (None, Some(lacking)) = (&extra, &lacking) {
        forth.max_length = lacking.trace.len() - 1;
        extra = found(forth.search([left, right], usize::MAX)?);
    }
    match [extra, lacking].into_iter().flatten().min_by_key(|it| it.trace.len()) {
        Some(shortest) => Ok(Some(shortest)),
        None => game::play([left, right], kind, effort, limits),
    }
}
