//! `stuck` and `frozen-time`: what goes on for ever in the components that no step leaves.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use common::Stop;
use if_ir::FindingKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Edge, Graph, Node, START, most_nodes};
use super::scc::{Component, Sccs};
use super::space::{Reduced, Space, with_space};
use super::state_graph::{BUSY, EXACT, StateGraph};
use super::stuck::{Activity, frozen, listed, stuck};
use crate::reduction::{PartialOrder, Symmetry};
use crate::store::Components;
use crate::{Interpreter, Note, Reductions, Search, Step};

/// The result of a search of the terminal components.
#[derive(Default)]
pub(super) struct TerminalFindings {
    /// Each finding, with a path into its component.
    pub findings: Vec<(Note, Vec<Step>)>,
    /// Why there may be others.
    pub stop: Option<Stop>,
    /// Whether a cut path, or values that were left out, may hide others.
    pub is_partial: bool,
    /// Whether a reduced graph has a cycle on which an environment with bursts could be shut out.
    pub may_shut_out: bool,
}

/// The findings, each with a shortest path unless only a reduced graph is small enough.
///
/// A stubborn set leaves every step reachable, so the reduced graph has such a component only if the whole one has.
/// It may lack one only where the environment is shut out: a step that comes sooner can start its burst anew.
pub(super) fn search(interpreter: &Interpreter, search: &Search, reductions: Reductions) -> TerminalFindings {
    let most = most_nodes(search);
    let order = reductions.partial_order.then(|| PartialOrder::new(interpreter, &search.tuning)).flatten();
    let symmetry = reductions.symmetry.then(|| Symmetry::new(interpreter)).flatten();
    let mut reduced = Reduced { order: order.as_ref(), symmetry: symmetry.as_ref() };
    let mut examined = examine(interpreter, search, reduced, most);
    if examined.may_shut_out {
        reduced.order = None;
        let again = examine(interpreter, search, reduced, most);
        examined.stop = again.stop;
        if again.stop.is_none() {
            examined = again;
        }
    }
    let is_reduced = reduced.order.is_some() || reduced.symmetry.is_some();
    if is_reduced && examined.stop.is_none() && !examined.findings.is_empty() {
        let most = most.min(search.tuning.stuck_shortening_states);
        let whole = examine(interpreter, search, Reduced::default(), most);
        if whole.stop.is_none() {
            return whole;
        }
    }
    examined
}

/// One search, of at `most` so many states.
fn examine(interpreter: &Interpreter, search: &Search, reduced: Reduced, most: usize) -> TerminalFindings {
    let examined = with_space(interpreter, search, reduced, |space| {
        let (mut graph, mut found) = (StateGraph::new(space), BTreeMap::<Note, Vec<Node>>::new());
        let visit = |graph: &mut StateGraph, component: Component| {
            if component.is_whole && !component.has_exit {
                match graph.finding(&component) {
                    Ok(Some(note)) => found.entry(note).or_default().extend(component.members),
                    Ok(None) => {}
                    Err(stop) => return ControlFlow::Break(stop),
                }
            }
            ControlFlow::Continue(())
        };
        let mut sccs = Sccs::new(&search.tuning);
        let stop = sccs.run(&mut graph, START, most, |_| true, visit).unwrap_or_else(Some);
        let findings = graph.paths_into(&found, |node| sccs.has_seen(node), listed(search))?;
        drop(sccs);
        let mut examined =
            TerminalFindings { findings, stop, is_partial: graph.is_partial, may_shut_out: false };
        let has_bursts =
            interpreter.sends_in_bursts() && interpreter.system.offers.iter().any(Option::is_some);
        if stop.is_none() && reduced.order.is_some_and(|it| has_bursts && !it.comes_to_rest()) {
            let has_busy_cycle = graph.has_busy_cycle();
            (examined.may_shut_out, examined.stop) = (has_busy_cycle == Ok(true), has_busy_cycle.err());
        }
        Ok(examined)
    });
    examined.unwrap_or_else(|stop| TerminalFindings { stop: Some(stop), ..TerminalFindings::default() })
}

impl StateGraph<'_> {
    /// The nearest `count` findings of each kind among those `found`, each with a shortest path `within` some nodes.
    fn paths_into(
        &mut self,
        found: &BTreeMap<Note, Vec<Node>>,
        within: impl Fn(Node) -> bool,
        count: usize,
    ) -> Result<Vec<(Note, Vec<Step>)>, Stop> {
        let mut findings = Vec::new();
        for kind in [FindingKind::Stuck, FindingKind::FrozenTime] {
            let of_kind = found.iter().filter(|(note, _)| note.kind == kind);
            let mut goals: FxHashMap<Node, &Note> =
                of_kind.flat_map(|(note, members)| members.iter().map(move |node| (*node, note))).collect();
            for _ in 0..count {
                if goals.is_empty() {
                    break;
                }
                let walk = self.reach(&within, |node| goals.contains_key(&node))?.unwrap_or_default();
                let note = goals[&walk.last().map_or(START, |edge| edge.target)];
                goals.retain(|_, other| *other != note);
                findings.push((note.clone(), self.space.replay(walk.iter().map(|it| it.position))));
            }
        }
        Ok(findings)
    }

    /// Whether some cycle among the nodes so far has no quiet state.
    fn has_busy_cycle(&mut self) -> Result<bool, Stop> {
        let mut sccs = Sccs::new(&self.space.components.tuning);
        for node in 0..self.size() as Node {
            let is_busy = |edge: &Edge| edge.marks.has(BUSY);
            if sccs.run(self, node, usize::MAX, is_busy, |_, _| ControlFlow::Break(()))?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What is wrong in a terminal component, if anything.
    fn finding(&mut self, component: &Component) -> Result<Option<Note>, Stop> {
        let interpreter = self.space.interpreter;
        if !component.marks.has(EXACT) {
            return Ok(None);
        }
        let frozen = component.marks.has(BUSY).then(|| self.frozen(component.members)).flatten();
        if frozen.is_some() || !self.may_be_stuck {
            return Ok(frozen);
        }
        let activities = (0..interpreter.slot_count()).map(|slot| self.activity(component, slot));
        let activities = activities.collect::<Result<Vec<_>, _>>()?;
        if activities.iter().all(|activity| matches!(activity, Activity::Free)) {
            return Ok(None);
        }
        self.space.load(component.members[0]);
        Ok(stuck(interpreter, &self.space.components.state(&self.space.source), &activities))
    }

    fn frozen(&mut self, members: &[Node]) -> Option<Note> {
        let Space { interpreter, components, .. } = self.space;
        if !self.may_freeze {
            return None;
        }
        // Each instance with its port tells on its own, so few states need to be looked at whole.
        let mut seen = FxHashSet::default();
        members.iter().find_map(|&node| {
            self.space.load(node);
            let source = &self.space.source;
            let unit = |it| (it, source[Components::of_instance(it)], source[components.of_queue(it)]);
            let new_units = (0..interpreter.slot_count()).filter(|&slot| seen.insert(unit(slot))).count();
            if new_units > 0 { frozen(interpreter, &components.state(source)) } else { None }
        })
    }
}
