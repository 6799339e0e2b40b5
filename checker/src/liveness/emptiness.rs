//! The search for a fair run that an automaton accepts.
//!
//! A depth-first search decides. Its runs are long, and it may lose itself in an endless space, so short ones are
//! sought in ever larger neighbourhoods of the first state. Where no whole run is near, a beginning after which the
//! automaton accepts anything will do: behind it, every path may be cut or endless.

use std::ops::ControlFlow;

use common::Stop;
use fixedbitset::FixedBitSet;

use super::claim::{Claim, Counterexample, Effort, Outcome};
use super::fairness::{FIRST_ACCEPTANCE, NO_TICK, TIMELESS, holds_time_back};
use super::graph::{Graph, Link, Node, START, positions};
use super::marks::Marks;
use super::product::Product;
use super::scc::{Component, Sccs};
use super::space::with_space;
use crate::{Interpreter, Search};

pub(super) fn search(interpreter: &Interpreter, search: &Search, claim: Claim, effort: Effort) -> Outcome {
    let most = search.max_states.map_or(usize::MAX, |most| usize::try_from(most).unwrap_or(usize::MAX));
    if effort == Effort::Near {
        let (budget, mut has_bad_prefix) = (search.tuning.near_nodes.min(most), false);
        let whole = attempt(interpreter, search, claim, |product| {
            product.stops_at_bad_prefix = false;
            let found = nearest(product, budget);
            has_bad_prefix = product.has_bad_prefix;
            found
        });
        let is_enough = whole.run.is_some() || !has_bad_prefix;
        return if is_enough { whole } else { attempt(interpreter, search, claim, |it| nearest(it, budget)) };
    }
    let mut size = 0;
    let first = attempt(interpreter, search, claim, |product| {
        let found = accepted(product, None, most);
        size = product.size();
        found.map(|lasso| (lasso, true))
    });
    let budget = match (&first.run, first.stop) {
        (Some(_), _) if effort == Effort::Short => {
            search.tuning.lasso_shortening_nodes.max(2 * size).min(most)
        }
        (None, Some(Stop::States | Stop::Memory)) => size.min(most),
        _ => return first,
    };
    let second = attempt(interpreter, search, claim, |product| nearest(product, budget));
    let length = |outcome: &Outcome| outcome.run.as_ref().map_or(usize::MAX, |run| run.steps.len());
    if length(&second) < length(&first) { second } else { first }
}

/// The edges to a fair accepting cycle, and round it.
struct Lasso {
    stem: Vec<Link>,
    cycle: Vec<Link>,
}

/// Runs a search on a new product. It tells what it found, and whether that is all there is.
fn attempt(
    interpreter: &Interpreter,
    search: &Search,
    claim: Claim,
    find: impl FnOnce(&mut Product) -> Result<(Option<Lasso>, bool), Stop>,
) -> Outcome {
    let outcome = with_space(interpreter, search, |space| {
        let mut product = Product::new(space, claim);
        let mut outcome = Outcome::default();
        match find(&mut product) {
            Ok((Some(Lasso { stem, cycle }), _)) => {
                let (stem, cycle) = (positions(&stem), positions(&cycle));
                let steps = product.space.expander.route(stem.iter().chain(&cycle).copied());
                outcome.run = Some(Counterexample::new(interpreter, steps, stem.len()));
            }
            Ok((None, is_exhausted)) => outcome.is_exhausted = is_exhausted,
            Err(stop) => outcome.stop = Some(stop),
        }
        if let Some((note, node, position)) = product.atom_error.take() {
            let known = product.size();
            match product.reach(|it| (it as usize) < known, |it| it == node) {
                Ok(walk) => {
                    let mut route = positions(&walk.unwrap_or_default());
                    route.extend((position != Link::STAY).then_some(position));
                    outcome.atom_error = Some((note, product.space.expander.route(route)));
                }
                Err(stop) => (outcome.stop, outcome.is_exhausted) = (Some(stop), false),
            }
        }
        outcome.is_partial = product.is_partial || !interpreter.system.gaps.is_empty();
        Ok(Outcome { refinements: product.refinements, ..outcome })
    });
    outcome.unwrap_or_else(|stop| Outcome { stop: Some(stop), ..Outcome::default() })
}

/// Searches breadth-first, and looks for a cycle each time that the nodes have doubled, up to `budget`.
fn nearest(product: &mut Product, budget: usize) -> Result<(Option<Lasso>, bool), Stop> {
    let (mut expanded, mut links) = (0, Vec::new());
    loop {
        let goal = (2 * product.size()).min(budget);
        while expanded < product.size() && product.size() <= goal {
            product.links(expanded as Node, &mut links)?;
            expanded += 1;
        }
        let lasso = accepted(product, Some(expanded as Node), usize::MAX)?;
        let is_exhausted = expanded == product.size();
        if lasso.is_some() || is_exhausted || product.size() > budget {
            return Ok((lasso, is_exhausted));
        }
    }
}

/// The lasso that is found first, or with a `border` the one that begins nearest among the nodes below it.
fn accepted(product: &mut Product, border: Option<Node>, most: usize) -> Result<Option<Lasso>, Stop> {
    let is_inside = |link: &Link| border.is_none_or(|border| link.target < border);
    let mut finder = Finder { is_eager: border.is_none(), best: Vec::new(), doubtful: Vec::new() };
    let mut sccs = Sccs::new(&product.space.components.tuning);
    let mut is_done = sccs.run(product, (START, most), is_inside, |_, it| finder.visit(it))?.is_some();
    // Where time could pass and never does, a fair cycle must keep clear of the states in which it could.
    let doubtful = if is_done { Vec::new() } else { std::mem::take(&mut finder.doubtful) };
    let mut doubted = Sccs::new(&product.space.components.tuning);
    let is_doubtful = set_of(&doubtful);
    for &start in &doubtful {
        let admits = |link: &Link| link.marks.has(TIMELESS) && is_doubtful.contains(link.target as usize);
        is_done = is_done || doubted.run(product, (start, most), admits, |_, it| finder.visit(it))?.is_some();
    }
    let members = set_of(&finder.best);
    let is_member = |node: Node| members.contains(node as usize);
    if finder.best.is_empty() {
        return Ok(None);
    }
    let stem = product.reach(|node| sccs.has_seen(node), is_member)?.expect("the search came that way");
    let cycle = cycle(product, stem.last().map_or(START, |link| link.target), is_member)?;
    Ok(Some(Lasso { stem, cycle }))
}

fn set_of(nodes: &[Node]) -> FixedBitSet {
    nodes.iter().map(|node| *node as usize).collect()
}

/// Judges components.
struct Finder {
    /// Whether any one with a fair accepting cycle will do.
    is_eager: bool,
    /// Such a component, with its lowest node first.
    best: Vec<Node>,
    /// The members of those that lack only a step of time.
    doubtful: Vec<Node>,
}

impl Finder {
    #[inline]
    fn visit(&mut self, Component { members, marks, is_whole, .. }: Component) -> ControlFlow<()> {
        if marks.first_from(FIRST_ACCEPTANCE).is_some() || !is_whole && !self.is_eager {
            return ControlFlow::Continue(());
        }
        if holds_time_back(marks) {
            self.doubtful.extend(if is_whole { members } else { &[] });
            return ControlFlow::Continue(());
        }
        if self.best.first().is_none_or(|lowest| members.iter().any(|node| node < lowest)) {
            members.clone_into(&mut self.best);
            self.best.select_nth_unstable(0);
        }
        if self.is_eager { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// A fair accepting cycle through `entry`: a shortest cycle, then to the nearest edges that pay what it owes, and back.
fn cycle(product: &mut Product, entry: Node, is_member: impl Fn(Node) -> bool) -> Result<Vec<Link>, Stop> {
    let (mut cycle, mut marks) = (Vec::<Link>::new(), None::<Marks>);
    loop {
        let at = cycle.last().map_or(entry, |link| link.target);
        let unpaid = marks.as_ref().and_then(|marks| {
            marks.first_from(FIRST_ACCEPTANCE).or(holds_time_back(marks).then_some(NO_TICK))
        });
        let walk = match unpaid {
            Some(duty) => product.walk(at, &is_member, |link| !link.marks.has(duty))?,
            None if at == entry && marks.is_some() => return Ok(cycle),
            None => product.walk(at, &is_member, |link| link.target == entry)?,
        };
        for link in walk.expect("some edge of the component pays each duty") {
            marks.get_or_insert_with(|| link.marks.clone()).intersect(&link.marks);
            cycle.push(link);
        }
    }
}
