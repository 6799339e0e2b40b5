//! From a control-flow graph to nested statements.
//!
//! A node with one predecessor is written in place. Any other gets a label after its immediate dominator,
//! so that most jumps lead to the very next statement and are dropped later.

use std::collections::{BTreeMap, BTreeSet};

use if_ir::flow::{endless, reachable};
use if_ir::{Action, Body, FindingKind, NodeId};
use petgraph::algo::{dominators, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{DfsPostOrder, Walker};

use crate::data::Store;
use crate::syntax::{FALSE, Label, LoopMark, Stmt, Term};
use crate::writer::{Site, Writer};

/// Decisions nest no deeper than this, so that the text stays shallow. A further one is reached by a jump.
const MAX_NESTING: u32 = 40;

/// The nodes of one activation of a body, from where a step enters it.
#[derive(Default)]
pub struct Flow<'r> {
    /// The nodes that several ways lead to.
    merges: BTreeSet<NodeId>,
    /// The merges that each node dominates immediately, the last to be written first.
    dominated: BTreeMap<NodeId, Vec<NodeId>>,
    /// The heads of loops, and whether choices alone can leave each.
    heads: BTreeMap<NodeId, bool>,
    labels: BTreeMap<NodeId, Label>,
    written: BTreeSet<NodeId>,
    /// Where RETURN leads, once one has been written.
    exit: Option<Label>,
    /// Where an operator puts its result.
    pub result: Option<&'r Store>,
}

impl<'r> Flow<'r> {
    fn new(body: &Body, entry: NodeId, result: Option<&'r Store>) -> Self {
        let mut graph = DiGraphMap::<NodeId, ()>::new();
        let (mut entered, mut merges) = (BTreeSet::from([entry]), BTreeSet::new());
        graph.add_node(entry);
        for node in reachable(body, entry) {
            for &next in body.nodes[node].action.successors() {
                graph.add_edge(node, next, ());
                if !entered.insert(next) {
                    merges.insert(next);
                }
            }
        }
        let order: Vec<NodeId> = DfsPostOrder::new(&graph, entry).iter(&graph).collect();
        let rank: BTreeMap<NodeId, usize> = order.iter().copied().zip(0..).collect();
        let (tree, mut dominated) = (dominators::simple_fast(&graph, entry), BTreeMap::<_, Vec<_>>::new());
        for &node in order.iter().filter(|node| merges.contains(node)) {
            if let Some(above) = tree.immediate_dominator(node) {
                dominated.entry(above).or_default().push(node);
            }
        }
        let back = graph.all_edges().filter(|(from, to, ())| rank[to] >= rank[from]);
        let escaping: BTreeSet<NodeId> =
            kosaraju_scc(&graph).iter().flat_map(|nodes| escaping(body, nodes)).collect();
        let heads = back.map(|(_, head, ())| (head, escaping.contains(&head))).collect();
        Self { merges, dominated, heads, result, ..Self::default() }
    }
}

/// The nodes of a loop from which some choices lead out of it, whatever its decisions do.
fn escaping(body: &Body, nodes: &[NodeId]) -> BTreeSet<NodeId> {
    let mut trapped: BTreeSet<NodeId> = nodes.iter().copied().collect();
    loop {
        let escapes = |node: &NodeId| {
            let action = &body.nodes[*node].action;
            let mut free = action.successors().into_iter().map(|next| !trapped.contains(next));
            if matches!(action, Action::Choose { .. }) { free.any(|it| it) } else { free.all(|it| it) }
        };
        let freed: BTreeSet<NodeId> = trapped.iter().copied().filter(escapes).collect();
        if freed.is_empty() {
            return nodes.iter().copied().filter(|node| !trapped.contains(node)).collect();
        }
        trapped = &trapped - &freed;
    }
}

impl Writer<'_> {
    /// Writes the rest of a step from `entry` in the running body, and on through the bodies that called it.
    /// Returns whether the invoked procedure that they belong to may return.
    pub fn run(&mut self, mut entry: NodeId) -> bool {
        let start = self.at.frame.clone();
        let mut returns = self.run_body(entry, None);
        while returns
            && let Some((caller, call)) = self.at.frame.as_ref().and_then(|frame| frame.own_caller())
            && let Action::Call { next, .. } = caller.body.nodes[call].action
        {
            (self.at.frame, entry) = (Some(caller), next);
            returns = self.run_body(entry, None);
        }
        self.at.frame = start;
        returns
    }

    /// Writes the running body from `entry`. Returns whether it may return, which leads to the next statement.
    pub fn run_body(&mut self, entry: NodeId, result: Option<&Store>) -> bool {
        let Some(frame) = self.at.frame.clone().filter(|_| self.draft.refusal.is_none()) else {
            return false;
        };
        let mut flow = Flow::new(frame.body, entry, result);
        if !flow.heads.is_empty() {
            let (counter, place) = (self.loop_counter(), self.at.place);
            self.emit(Stmt::LoopMark(LoopMark { place, counter, is_head: false, has_exit: true }));
        }
        self.follow(&mut flow, entry);
        while let Some(node) = flow.labels.keys().copied().find(|node| !flow.written.contains(node)) {
            self.write_from(&mut flow, node);
        }
        self.step.has_interacted = self.step.has_interacted.filter(|_| !self.options.interleave);
        let Some(exit) = flow.exit else { return false };
        self.emit(Stmt::Label(exit));
        true
    }

    fn loop_counter(&mut self) -> Term {
        let frames = self.at.frame.iter().chain(self.at.callers.iter().map(|caller| &caller.frame));
        let depth = frames.flat_map(|frame| frame.chain()).count();
        self.register(&format!("laps{depth}"))
    }

    /// Goes on at `node`.
    pub fn follow(&mut self, flow: &mut Flow, node: NodeId) {
        if flow.merges.contains(&node) || self.at.nesting > MAX_NESTING {
            return self.jump(flow, node);
        }
        self.at.nesting += 1;
        self.write_from(flow, node);
        self.at.nesting -= 1;
    }

    fn jump(&mut self, flow: &mut Flow, node: NodeId) {
        let label = flow.labels.entry(node).or_insert_with(|| self.label("join")).clone();
        self.emit(Stmt::Goto(label));
    }

    pub fn jump_to_exit(&mut self, flow: &mut Flow) {
        let label = flow.exit.get_or_insert_with(|| self.label("return")).clone();
        self.emit(Stmt::Goto(label));
    }

    fn write_from(&mut self, flow: &mut Flow, first: NodeId) {
        let (mut next, mut todo) = (Some(first), Vec::new());
        while let Some(node) = next.filter(|_| self.draft.refusal.is_none()) {
            flow.written.insert(node);
            todo.extend(flow.dominated.get(&node).into_iter().flatten());
            next = if self.arrive(flow, node) { self.act(flow, node) } else { None };
            if let Some(merge) = next.take_if(|next| flow.merges.contains(next)) {
                self.jump(flow, merge);
            }
            let is_due = |node: &NodeId| flow.labels.contains_key(node) && !flow.written.contains(node);
            next = next.or_else(|| std::iter::from_fn(|| todo.pop()).find(is_due));
        }
        flow.written.insert(first);
    }

    /// Makes `node` of the running body the one whose statements are written.
    pub fn arrive_at(&mut self, node: NodeId) {
        let Some(frame) = self.at.frame.clone() else { return };
        let process = (!frame.is_operator).then(|| self.own());
        self.at.site = Site { process, body: frame.id, depth: frame.depth, node: Some(node), taken: 0 };
        self.at.place = frame.body.nodes[node].place;
    }

    /// Writes what comes before a node's action. Returns whether that action may be reached.
    fn arrive(&mut self, flow: &mut Flow, node: NodeId) -> bool {
        let Some(frame) = self.at.frame.clone() else { return false };
        self.arrive_at(node);
        if let Some(label) = flow.labels.get(&node) {
            self.emit(Stmt::Label(label.clone()));
            self.step.has_interacted = None;
        }
        let Some(&has_exit) = flow.heads.get(&node) else { return true };
        // A loop that pauses is no single transition.
        let may_pause = |it: NodeId| {
            self.system.pauses.is_interaction(self.own(), frame.id, it)
                || matches!(frame.body.nodes[it].action, Action::Call { .. })
        };
        let pauses = self.step.may_pause
            && !frame.is_operator
            && reachable(frame.body, node).into_iter().any(may_pause);
        if !pauses && self.is_endless(node) {
            self.check(FALSE, FindingKind::EndlessTransition, "this loop can never reach a state");
            return false;
        }
        let (counter, place) = (self.loop_counter(), self.at.place);
        self.emit(Stmt::LoopMark(LoopMark { place, counter, is_head: true, has_exit }));
        true
    }

    /// Whether no path from a node of the running body ends its transition, or returns.
    pub fn is_endless(&self, node: NodeId) -> bool {
        let Some(frame) = &self.at.frame else { return false };
        if frame.is_operator {
            return endless(std::slice::from_ref(frame.body))[0][node.index()];
        }
        endless(&self.model.processes[self.own()].bodies)[frame.id.index()][node.index()]
    }
}
