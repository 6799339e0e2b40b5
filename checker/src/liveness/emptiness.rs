//! The emptiness check: the search for a fair run that an automaton accepts.
//!
//! A depth-first search decides. Its runs are long, and it may lose itself in an endless space, so short ones are
//! sought in ever larger neighbourhoods of the first state. Where no whole run is near, a bad prefix, after which
//! the automaton accepts anything, will do: behind it, every path may be cut or endless.

use std::ops::ControlFlow;

use common::Stop;
use fixedbitset::FixedBitSet;

use super::claim::{Claim, Counterexample, Effort, Outcome};
use super::fairness::{FIRST_ACCEPTANCE, NO_TICK, TIMELESS, holds_time_back};
use super::graph::{Edge, Graph, Node, START, most_nodes};
use super::marks::Marks;
use super::product::Product;
use super::scc::{Component, Sccs};
use super::space::{Reduced, with_space};
use crate::{Interpreter, Search};

pub(super) fn search(interpreter: &Interpreter, search: &Search, claim: Claim, effort: Effort) -> Outcome {
    let most = most_nodes(search);
    if effort == Effort::Near {
        let (limit, mut has_bad_prefix) = (search.tuning.near_nodes.min(most), false);
        let whole = attempt(interpreter, search, claim, |product| {
            product.stops_at_bad_prefix = false;
            let found = nearest(product, limit);
            has_bad_prefix = product.has_bad_prefix;
            found
        });
        let is_enough = whole.run.is_some() || !has_bad_prefix;
        return if is_enough { whole } else { attempt(interpreter, search, claim, |it| nearest(it, limit)) };
    }
    let mut size = 0;
    let first = attempt(interpreter, search, claim, |product| {
        let found = accepted(product, None, most);
        size = product.size();
        Ok(found?.map_or(Found::Nothing, Found::Lasso))
    });
    let limit = match (&first.run, first.stop) {
        (Some(_), _) if effort == Effort::Short => search.tuning.lasso_shortening_nodes.max(2 * size),
        (None, Some(Stop::States | Stop::Memory)) => size,
        _ => return first,
    };
    let second = attempt(interpreter, search, claim, |product| nearest(product, limit.min(most)));
    let length = |outcome: &Outcome| outcome.run.as_ref().map_or(usize::MAX, |run| run.steps.len());
    if length(&second) < length(&first) { second } else { first }
}

/// The edges to a fair accepting cycle, and round it.
struct Lasso {
    stem: Vec<Edge>,
    cycle: Vec<Edge>,
}

enum Found {
    Lasso(Lasso),
    Nothing,
    NothingSoFar,
}

/// Runs a search on a new product.
fn attempt(
    interpreter: &Interpreter,
    search: &Search,
    claim: Claim,
    find: impl FnOnce(&mut Product) -> Result<Found, Stop>,
) -> Outcome {
    let outcome = with_space(interpreter, search, Reduced::default(), |space| {
        let mut product = Product::new(space, claim);
        let mut outcome = Outcome::default();
        match find(&mut product) {
            Ok(Found::Lasso(Lasso { stem, cycle })) => {
                let steps = product.space.replay(stem.iter().chain(&cycle).map(|it| it.position));
                let loop_start = stem.iter().filter(|it| it.position != Edge::STAY).count();
                outcome.run = Some(Counterexample::new(interpreter, steps, loop_start));
            }
            Ok(Found::Nothing) => outcome.is_exhausted = true,
            Ok(Found::NothingSoFar) => {}
            Err(stop) => outcome.stop = Some(stop),
        }
        if let Some((note, node, position)) = product.atom_error.take() {
            let known = product.size();
            match product.reach(|it| (it as usize) < known, |it| it == node) {
                Ok(walk) => {
                    let positions = walk.iter().flatten().map(|it| it.position).chain([position]);
                    outcome.atom_error = Some((note, product.space.replay(positions)));
                }
                Err(stop) => (outcome.stop, outcome.is_exhausted) = (Some(stop), false),
            }
        }
        outcome.is_partial = product.is_partial || !interpreter.system.gaps.is_empty();
        Ok(Outcome { refinements: product.refinements, ..outcome })
    });
    outcome.unwrap_or_else(|stop| Outcome { stop: Some(stop), ..Outcome::default() })
}

/// Searches breadth-first, and looks for a cycle each time that the nodes have doubled, up to `limit`.
fn nearest(product: &mut Product, limit: usize) -> Result<Found, Stop> {
    let (mut expanded, mut edges) = (0, Vec::new());
    loop {
        let goal = (2 * product.size()).min(limit);
        while expanded < product.size() && product.size() <= goal {
            product.edges(expanded as Node, &mut edges)?;
            expanded += 1;
        }
        match accepted(product, Some(expanded as Node), usize::MAX)? {
            Some(lasso) => return Ok(Found::Lasso(lasso)),
            None if expanded == product.size() => return Ok(Found::Nothing),
            None if product.size() > limit => return Ok(Found::NothingSoFar),
            None => {}
        }
    }
}

/// The lasso that is found first, or with a `border` the one that begins nearest among the nodes below it.
fn accepted(product: &mut Product, border: Option<Node>, most: usize) -> Result<Option<Lasso>, Stop> {
    let is_inside = |edge: &Edge| border.is_none_or(|border| edge.target < border);
    let mut finder = Finder { is_eager: border.is_none(), best: Vec::new(), tickless: Vec::new() };
    let mut sccs = Sccs::new(&product.space.components.tuning);
    let mut is_done = sccs.run(product, START, most, is_inside, |_, it| finder.visit(it))?.is_some();
    // Where time could pass and never does, a fair cycle must keep clear of the states in which it could.
    let tickless = if is_done { Vec::new() } else { std::mem::take(&mut finder.tickless) };
    let mut inner = Sccs::new(&product.space.components.tuning);
    let is_tickless = set_of(&tickless);
    for &start in &tickless {
        let admits = |edge: &Edge| edge.marks.has(TIMELESS) && is_tickless.contains(edge.target as usize);
        is_done = is_done || inner.run(product, start, most, admits, |_, it| finder.visit(it))?.is_some();
    }
    let members = set_of(&finder.best);
    let is_member = |node: Node| members.contains(node as usize);
    if finder.best.is_empty() {
        return Ok(None);
    }
    let stem = product.reach(|node| sccs.has_seen(node), is_member)?.expect("the search came that way");
    let cycle = cycle(product, stem.last().map_or(START, |edge| edge.target), is_member)?;
    Ok(Some(Lasso { stem, cycle }))
}

fn set_of(nodes: &[Node]) -> FixedBitSet {
    nodes.iter().map(|node| *node as usize).collect()
}

/// Looks at each component for a fair accepting cycle.
struct Finder {
    /// Whether any one with a fair accepting cycle will do.
    is_eager: bool,
    /// Such a component, with its lowest node first.
    best: Vec<Node>,
    /// The members of those that lack only a step of time.
    tickless: Vec<Node>,
}

impl Finder {
    #[inline]
    fn visit(&mut self, Component { members, marks, is_whole, .. }: Component) -> ControlFlow<()> {
        if marks.first_from(FIRST_ACCEPTANCE).is_some() || !is_whole && !self.is_eager {
            return ControlFlow::Continue(());
        }
        if holds_time_back(marks) {
            if is_whole {
                self.tickless.extend(members);
            }
            return ControlFlow::Continue(());
        }
        if self.best.first().is_none_or(|lowest| members.iter().any(|node| node < lowest)) {
            members.clone_into(&mut self.best);
            self.best.select_nth_unstable(0);
        }
        if self.is_eager { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// A fair accepting cycle through `entry`: a shortest cycle, then to the nearest edges that lack its marks, and back.
fn cycle(product: &mut Product, entry: Node, is_member: impl Fn(Node) -> bool) -> Result<Vec<Edge>, Stop> {
    let (mut cycle, mut marks) = (Vec::<Edge>::new(), None::<Marks>);
    loop {
        let at = cycle.last().map_or(entry, |edge| edge.target);
        let unmet = |it: &Marks| it.first_from(FIRST_ACCEPTANCE).or(holds_time_back(it).then_some(NO_TICK));
        let walk = match marks.as_ref().and_then(unmet) {
            Some(mark) => product.walk(at, &is_member, |edge| !edge.marks.has(mark))?,
            None if at == entry && marks.is_some() => return Ok(cycle),
            None => product.walk(at, &is_member, |edge| edge.target == entry)?,
        };
        for edge in walk.expect("some edge of the component lacks each mark") {
            marks.get_or_insert_with(|| edge.marks.clone()).intersect(&edge.marks);
            cycle.push(edge);
        }
    }
}
