//! A formula as equations without negation, grouped into the blocks that are solved one at a time.

use std::collections::BTreeSet;

use common::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::action::Action;
use super::error;
use super::syntax::{Assignments, Property, Regular};
use super::value::{Expr, Slot};
use crate::components::components;

/// The most equations. The solver recurses once for each block.
const MAX_NODES: usize = 10_000;

/// The position of a [`Node`].
pub(super) type Id = u32;

/// The right-hand side of an equation. A `bool` is the value of one operand that decides it: true for
/// `or`, a diamond and `exists`.
pub(super) enum Node {
    Constant(bool),
    Let(Assignments, Id),
    If(Expr, [Id; 2]),
    Junction(bool, Vec<Id>),
    Modality(bool, Action, Id),
    Quantifier(bool, Slot, [Expr; 2], Id),
}

/// How the variables of a block are solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Block {
    /// No variable depends on another of the block.
    Acyclic,
    /// Disjunctive (`true`) or conjunctive. A variable has that value if a path leads from it to one that has it
    /// outright, or to a cycle through a fixed point of that sign. So no dependency needs to be stored.
    Linear { wins: bool, has_winning_cycle: bool },
    /// All that nothing decides has this value.
    General(bool),
}

pub(super) struct Equations {
    pub nodes: Vec<Node>,
    pub root: Id,
    pub slots: usize,
    /// For each node: whether it is a greatest fixed point or a least one, if it is one.
    pub signs: Vec<Option<bool>>,
    /// For each node, the data variables that its value depends on.
    pub live: Vec<Vec<Slot>>,
    pub block_of: Vec<u32>,
    pub blocks: Vec<Block>,
}

impl Node {
    fn operands(&self) -> &[Id] {
        match self {
            Self::Constant(_) => &[],
            Self::If(_, both) => both,
            Self::Junction(_, all) => all,
            Self::Let(_, one) | Self::Modality(.., one) | Self::Quantifier(.., one) => {
                std::slice::from_ref(one)
            }
        }
    }

    /// The value of one operand that decides it.
    pub fn decisive(&self) -> bool {
        matches!(self, Self::Junction(true, _) | Self::Modality(true, ..) | Self::Quantifier(true, ..))
    }

    /// The variables that it reads before it sets any, and those that it sets.
    pub fn variables(&self) -> (Vec<Slot>, Vec<Slot>) {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        match self {
            Self::Constant(_) | Self::Junction(..) => {}
            Self::If(condition, _) => condition.reads(&mut reads),
            Self::Let(all, _) => {
                for (slot, value) in all {
                    value.reads(&mut reads);
                    writes.push(*slot);
                }
            }
            Self::Modality(_, action, _) => {
                action.variables(&mut reads, &mut writes);
                reads.retain(|slot| !writes.contains(slot));
            }
            Self::Quantifier(_, slot, ends, ..) => {
                ends.iter().for_each(|end| end.reads(&mut reads));
                writes.push(*slot);
            }
        }
        (reads, writes)
    }
}

#[derive(Default)]
struct Builder {
    nodes: Vec<Node>,
    /// The fixed points, with their signs. On every cycle the outermost one comes first.
    fixed: Vec<(Id, bool, Span)>,
    /// The node and polarity of each fixed point's latest copy, by its number.
    binders: FxHashMap<usize, (Id, bool)>,
    /// The `if`s about states, each with its condition and that negated. They are written as `(c and a) or ...`.
    switches: Vec<(Id, [Id; 2])>,
    whole: Span,
}

impl Equations {
    pub fn of(formula: &Property, slots: usize, whole: Span) -> Result<Self, Diagnostic> {
        let mut builder = Builder { whole, ..Builder::default() };
        let root = builder.property(formula, true)?;
        let mut signs = vec![None; builder.nodes.len()];
        builder.fixed.iter().for_each(|&(id, sign, _)| signs[id as usize] = Some(sign));
        let (block_of, count) = components(builder.nodes.len(), |id| builder.operands(id));
        let mut members = vec![Vec::new(); count];
        (0..).zip(&block_of).for_each(|(id, block)| members[*block as usize].push(id));
        let blocks = members.iter().map(|members| builder.block(members)).collect::<Result<_, _>>()?;
        Ok(Self { live: live(&builder.nodes), nodes: builder.nodes, root, slots, signs, block_of, blocks })
    }
}

fn live(nodes: &[Node]) -> Vec<Vec<Slot>> {
    let own: Vec<_> = nodes.iter().map(Node::variables).collect();
    let mut users = vec![Vec::new(); nodes.len()];
    for (id, node) in nodes.iter().enumerate() {
        node.operands().iter().for_each(|operand| users[*operand as usize].push(id));
    }
    let mut live = vec![BTreeSet::new(); nodes.len()];
    let mut todo: Vec<_> =
        own.iter().enumerate().flat_map(|(id, it)| it.0.iter().map(move |slot| (id, *slot))).collect();
    while let Some((id, slot)) = todo.pop() {
        if live[id].insert(slot) {
            todo.extend(
                users[id].iter().filter(|user| !own[**user].1.contains(&slot)).map(|user| (*user, slot)),
            );
        }
    }
    live.into_iter().map(Vec::from_iter).collect()
}

impl Builder {
    fn add(&mut self, node: Node) -> Result<Id, Diagnostic> {
        if self.nodes.len() == MAX_NODES {
            return error(self.whole, format!("the formula needs more than {MAX_NODES} equations"));
        }
        self.nodes.push(node);
        Ok(self.nodes.len() as Id - 1)
    }

    fn operands(&self, id: Id) -> impl Iterator<Item = Id> {
        self.nodes[id as usize].operands().iter().copied()
    }

    /// A fixed point whose operands are still to come.
    fn open(&mut self, is_greatest: bool, span: Span) -> Result<Id, Diagnostic> {
        self.add(Node::Constant(false)).inspect(|id| self.fixed.push((*id, is_greatest, span)))
    }

    fn close(&mut self, id: Id, decisive: bool, operands: Vec<Id>) -> Id {
        self.nodes[id as usize] = Node::Junction(decisive, operands);
        id
    }

    /// The node of `formula`, or unless it `is_positive` of its negation.
    fn property(&mut self, formula: &Property, is_positive: bool) -> Result<Id, Diagnostic> {
        let node = match formula {
            Property::Holds(expr) => {
                let ends = [self.add(Node::Constant(is_positive))?, self.add(Node::Constant(!is_positive))?];
                Node::If(expr.clone(), ends)
            }
            Property::Not(inner) => return self.property(inner, !is_positive),
            Property::Or(all) => Node::Junction(
                is_positive,
                all.iter().map(|it| self.property(it, is_positive)).collect::<Result<_, _>>()?,
            ),
            Property::Possibly(regular, inner) => {
                let next = self.property(inner, is_positive)?;
                return self.regular(regular, is_positive, next);
            }
            Property::Repeats(regular, span) => {
                let id = self.open(is_positive, *span)?;
                return self
                    .regular(regular, is_positive, id)
                    .map(|body| self.close(id, is_positive, vec![body]));
            }
            Property::Fixed { number, is_greatest, body, span } => {
                let id = self.open(*is_greatest == is_positive, *span)?;
                self.binders.insert(*number, (id, is_positive));
                return self.property(body, is_positive).map(|body| self.close(id, true, vec![body]));
            }
            Property::Again(number, span) => {
                let binder = self.binders.get(number).filter(|it| it.1 == is_positive);
                let why = "this variable stands under a negation or in a condition, so its fixed point need not exist";
                return binder.map_or_else(|| error(*span, why), |it| Ok(it.0));
            }
            Property::Exists(slot, ends, body) => {
                Node::Quantifier(is_positive, *slot, ends.clone(), self.property(body, is_positive)?)
            }
            Property::Let(assignments, body) => {
                Node::Let(assignments.clone(), self.property(body, is_positive)?)
            }
            Property::If(parts) => {
                let ways = [self.property(&parts[1], is_positive)?, self.property(&parts[2], is_positive)?];
                match &parts[0] {
                    Property::Holds(condition) => Node::If(condition.clone(), ways),
                    condition => return self.switch(condition, ways),
                }
            }
        };
        self.add(node)
    }

    fn switch(&mut self, condition: &Property, ways: [Id; 2]) -> Result<Id, Diagnostic> {
        let tests = [self.property(condition, true)?, self.property(condition, false)?];
        let arms = [0, 1].map(|at| self.add(Node::Junction(false, vec![tests[at], ways[at]])));
        let id = self.add(Node::Junction(true, arms.into_iter().collect::<Result<_, _>>()?))?;
        self.switches.push((id, tests));
        Ok(id)
    }

    /// The node of `< regular > next`, or of `[ regular ] next`.
    fn regular(&mut self, regular: &Regular, is_diamond: bool, next: Id) -> Result<Id, Diagnostic> {
        let node = match regular {
            Regular::Step(action) => Node::Modality(is_diamond, action.clone(), next),
            Regular::Sequence(parts) => {
                return parts.iter().try_rfold(next, |next, part| self.regular(part, is_diamond, next));
            }
            Regular::Choice(ways) => {
                let ways = ways.iter().map(|way| self.regular(way, is_diamond, next));
                Node::Junction(is_diamond, ways.collect::<Result<_, _>>()?)
            }
            Regular::Repeat(body, is_needed, span) => {
                let id = self.open(!is_diamond, *span)?;
                let body = self.regular(body, is_diamond, id)?;
                self.close(id, is_diamond, vec![next, body]);
                return Ok(if *is_needed { body } else { id });
            }
            Regular::Let(assignments) => Node::Let(assignments.clone(), next),
            Regular::Test(test) => match &**test {
                Property::Holds(expr) => {
                    Node::If(expr.clone(), [next, self.add(Node::Constant(!is_diamond))?])
                }
                _ => Node::Junction(!is_diamond, vec![self.property(test, is_diamond)?, next]),
            },
        };
        self.add(node)
    }

    /// How to solve these nodes, which are ascending.
    fn block(&mut self, members: &[Id]) -> Result<Block, Diagnostic> {
        let is_member = |id: &Id| members.binary_search(id).is_ok();
        let fixed: Vec<_> = self.fixed.iter().copied().filter(|it| is_member(&it.0)).collect();
        let Some(&(_, outermost, _)) =
            fixed.first().filter(|it| self.operands(it.0).any(|it| is_member(&it)))
        else {
            return Ok(Block::Acyclic);
        };
        for wins in [true, false] {
            if self.is_linear(members, wins) && self.is_outside(&fixed, wins) {
                return Ok(Block::Linear { wins, has_winning_cycle: fixed.iter().any(|it| it.1 == wins) });
            }
            self.flip_switches(members);
        }
        match fixed.iter().find(|it| it.1 != outermost) {
            None => Ok(Block::General(outermost)),
            Some(&(.., span)) => error(
                span,
                "the formula is not alternation-free: this and a fixed point of the other sign depend on each other",
            ),
        }
    }

    /// Whether each node that needs all its operands to have the value `wins` has only one among `members`.
    fn is_linear(&self, members: &[Id], wins: bool) -> bool {
        members.iter().all(|&id| match &self.nodes[id as usize] {
            Node::Junction(own, all) => {
                *own == wins || all.iter().filter(|it| members.binary_search(it).is_ok()).count() < 2
            }
            Node::Modality(own, ..) | Node::Quantifier(own, ..) => *own == wins,
            _ => true,
        })
    }

    /// Whether every cycle through one of the `fixed` points with this sign has such a one outermost.
    fn is_outside(&self, fixed: &[(Id, bool, Span)], sign: bool) -> bool {
        let has_inner = |at: &usize| fixed[*at].1 != sign && fixed[*at..].iter().any(|it| it.1 == sign);
        (0..fixed.len()).filter(has_inner).all(|at| {
            let is_inner = |id: &Id| fixed[..at].binary_search_by_key(id, |outer| outer.0).is_err();
            let (cycle, _) = components(self.nodes.len(), |id| self.operands(id).filter(is_inner));
            fixed[at..].iter().all(|it| it.1 != sign || cycle[it.0 as usize] != cycle[fixed[at].0 as usize])
        })
    }

    /// Turns each `(c and a) or (not c and b)` among `members` into `(not c or a) and (c or b)`, or back.
    fn flip_switches(&mut self, members: &[Id]) {
        for &(id, tests) in self.switches.iter().filter(|it| members.binary_search(&it.0).is_ok()) {
            for id in [id].into_iter().chain(self.nodes[id as usize].operands().to_vec()) {
                if let Node::Junction(decisive, operands) = &mut self.nodes[id as usize] {
                    *decisive = !*decisive;
                    operands[0] = tests
                        .iter()
                        .position(|it| *it == operands[0])
                        .map_or(operands[0], |at| tests[1 - at]);
                }
            }
        }
    }
}
