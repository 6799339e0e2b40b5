//! The bisimulation game, played breadth first from the two first states.
//!
//! The attacker takes a step on either side, and the defender must answer it on the other. The game only
//! ever shows that two states differ, so it can be left at any point, and unknown steps count for the defender.

use std::rc::Rc;

use common::Stop;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Attempt, Difference, Side, Sides};
use crate::stored::{has, targets};
use crate::{Edge, Equivalence, Label, Limits, State, Successors};

/// A state with its steps.
type Expanded = (State, Rc<[Edge]>);

#[derive(Clone, Copy)]
enum Position {
    /// The attacker picks a step.
    Pair([State; 2]),
    /// The defender picks an answer to this label, which the side at this index took from the pair.
    Attack(usize, Label, [State; 2]),
    /// The attacker picks the pair before the answering step, or the one after it.
    Answer,
}

struct Node {
    position: Position,
    /// How many more of its successors the attacker must win.
    needed: u32,
    /// The successor that was won last.
    cause: Option<Link>,
    parents: Vec<Link>,
}

/// A neighbour of a node.
#[derive(Clone, Copy)]
struct Link {
    node: u32,
    /// Whether the move between them takes the label of the attack.
    takes_label: bool,
}

struct Game<'s, 'a> {
    graphs: Sides<'s, 'a>,
    is_branching: bool,
    nodes: Vec<Node>,
    pairs: FxHashMap<[State; 2], u32>,
    work: usize,
}

/// A play that the attacker wins against the defender's longest resistance, if one is found with this effort.
pub(super) fn play(graphs: Sides, kind: Equivalence, effort: usize, limits: Limits) -> Attempt<Difference> {
    let first = [graphs[0].initial(), graphs[1].initial()];
    let is_branching = kind.is_weak();
    let mut game = Game { graphs, is_branching, nodes: Vec::new(), pairs: FxHashMap::default(), work: 0 };
    game.pair(first);
    let mut next = 0;
    while game.nodes[0].needed > 0 {
        if next == game.nodes.len() || game.nodes.len() + game.work > effort {
            return Ok(None);
        }
        if let Position::Pair(states) = game.nodes[next].position {
            limits.admit(game.pairs.len())?;
            game.attack(next as u32, states)?;
        }
        next += 1;
    }
    game.difference()
}

impl Game<'_, '_> {
    fn node(&mut self, position: Position, needed: usize) -> u32 {
        self.nodes.push(Node { position, needed: needed as u32, cause: None, parents: Vec::new() });
        self.nodes.len() as u32 - 1
    }

    fn pair(&mut self, states: [State; 2]) -> u32 {
        self.pairs.get(&states).copied().unwrap_or_else(|| {
            let node = self.node(Position::Pair(states), 1);
            self.pairs.insert(states, node);
            node
        })
    }

    /// Adds a move, and passes a win of the attacker back as far as it decides.
    fn link(&mut self, parent: u32, child: u32, takes_label: bool) {
        let parent = Link { node: parent, takes_label };
        if self.nodes[child as usize].needed > 0 {
            return self.nodes[child as usize].parents.push(parent);
        }
        let mut won = vec![(parent, child)];
        while let Some((parent, child)) = won.pop() {
            let node = &mut self.nodes[parent.node as usize];
            if node.needed > 0 {
                (node.needed, node.cause) = (node.needed - 1, Some(Link { node: child, ..parent }));
                if node.needed == 0 {
                    won.extend(node.parents.drain(..).map(|above| (above, parent.node)));
                }
            }
        }
    }

    /// The states from which the defender can answer, with their steps.
    fn defenders(&mut self, side: usize, start: State) -> Result<Vec<Expanded>, Stop> {
        let (mut all, mut todo, mut seen) = (Vec::new(), vec![start], FxHashSet::from_iter([start]));
        while let Some(state) = todo.pop() {
            let edges = self.graphs[side].edges(state)?;
            todo.extend(targets(&edges, Label::HIDDEN).filter(|it| self.is_branching && seen.insert(*it)));
            all.push((state, edges));
        }
        self.work += all.len();
        Ok(all)
    }

    fn attack(&mut self, node: u32, states: [State; 2]) -> Result<(), Stop> {
        let labels = self.graphs[0].labels().clone();
        for side in 0..2 {
            let ordered = |own, other| if side == 0 { [own, other] } else { [other, own] };
            let defenders = self.defenders(1 - side, states[1 - side])?;
            for edge in self.graphs[side].edges(states[side])?.iter().filter(|edge| !edge.label.is_gap()) {
                let is_open = |edges: &[Edge]| {
                    let is_untried = has(edges, Label::SAMPLED) && !has(edges, edge.label);
                    has(edges, Label::UNKNOWN)
                        || is_untried && edges.iter().any(|it| labels.are_like_inputs(it.label, edge.label))
                };
                if defenders.iter().any(|(_, edges)| is_open(edges)) {
                    continue;
                }
                let answers =
                    defenders.iter().flat_map(|(from, all)| targets(all, edge.label).map(|to| (*from, to)));
                let mut answers: Vec<_> = answers.collect();
                if self.is_branching && edge.label == Label::HIDDEN {
                    answers.push((states[1 - side], states[1 - side]));
                }
                let attack = self.node(Position::Attack(side, edge.label, states), answers.len());
                for (from, to) in answers {
                    let answer = self.node(Position::Answer, 1);
                    let after = self.pair(ordered(edge.target, to));
                    self.link(answer, after, true);
                    if from != states[1 - side] {
                        let before = self.pair(ordered(states[side], from));
                        self.link(answer, before, false);
                    }
                    self.link(attack, answer, false);
                }
                self.link(node, attack, false);
            }
        }
        Ok(())
    }

    fn difference(&mut self) -> Result<Option<Difference>, Stop> {
        let (mut trace, mut at, mut attack) = (Vec::new(), 0, None);
        loop {
            let node = &self.nodes[at];
            if let Position::Attack(side, label, states) = node.position {
                attack = Some((side, label, states));
            }
            let Some(Link { node: next, takes_label }) = node.cause else { break };
            if takes_label && let Some((_, label, _)) = attack {
                trace.push(label);
            }
            at = next as usize;
        }
        let Some((side, label, states)) = attack else { return Ok(None) };
        trace.push(label);
        let defenders = self.defenders(1 - side, states[1 - side])?;
        let mut instead: Vec<_> =
            defenders.iter().flat_map(|(_, edges)| edges.iter().map(|it| it.label)).collect();
        for labels in [&mut trace, &mut instead] {
            labels.retain(|label| !label.is_gap() && (!self.is_branching || *label != Label::HIDDEN));
        }
        instead.sort_unstable();
        instead.dedup();
        let side = [Side::Implementation, Side::Specification][side];
        Ok(Some(Difference { trace, side, instead, is_choice: true }))
    }
}
