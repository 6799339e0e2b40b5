//! The tableau of a term: each state is a set of obligations, and each transition a branch that meets them for now.

use rustc_hash::FxHashMap;

use super::normal_form::{Term, TermId, Terms};
use super::{AutomatonEdge, Limited, MAX_AUTOMATON_STATES, TooComplex, ones};

/// How many pairs of branches may be joined or compared in all, which takes a fraction of a second.
const BUDGET: usize = 20_000_000;

/// The most transitions that an automaton may have before it is reduced.
const MAX_TRANSITIONS: usize = 1 << 15;

/// What must hold now, and what is left for the next state.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Branch {
    required: u64,
    forbidden: u64,
    failing: u64,
    postponed: u64,
    /// A bit for each of [`Tableau::obligations`].
    next: u128,
}

impl Branch {
    fn and(self, other: Self) -> Self {
        Self {
            required: self.required | other.required,
            forbidden: self.forbidden | other.forbidden,
            failing: self.failing | other.failing,
            postponed: self.postponed | other.postponed,
            next: self.next | other.next,
        }
    }

    fn weight(&self) -> u32 {
        let conditions = self.required | self.forbidden | self.failing;
        conditions.count_ones() + self.postponed.count_ones() + self.next.count_ones()
    }
}

struct Tableau<'a> {
    terms: &'a Terms,
    /// The terms that a state can hold: the root, and at most one for each temporal operator.
    obligations: Vec<TermId>,
    promises: u32,
    branches: FxHashMap<TermId, Vec<Branch>>,
    budget: usize,
}

/// The transitions of each state that `root` leads to.
pub(super) fn unfold(terms: &Terms, root: TermId) -> Limited<Vec<Vec<AutomatonEdge>>> {
    let (obligations, branches) = Default::default();
    let mut tableau = Tableau { terms, obligations, promises: 0, branches, budget: BUDGET };
    let mut sets = vec![tableau.later(root).next];
    let mut numbers: FxHashMap<u128, u32> = [(sets[0], 0)].into_iter().collect();
    let (mut states, mut transitions) = (Vec::new(), 0);
    while let Some(&set) = sets.get(states.len()) {
        let mut branches = vec![Branch::default()];
        for at in ones(set) {
            let own = tableau.branches(tableau.obligations[at])?;
            branches = tableau.both(&branches, &own)?;
        }
        transitions += branches.len();
        if sets.len() > MAX_AUTOMATON_STATES || transitions > MAX_TRANSITIONS {
            return Err(TooComplex::Automaton);
        }
        let guarded = |Branch { required, forbidden, failing, postponed, next }| {
            let target = *numbers.entry(tableau.essential(next)).or_insert_with_key(|set| {
                sets.push(*set);
                sets.len() as u32 - 1
            });
            AutomatonEdge { target, required, forbidden, failing, postponed }
        };
        states.push(branches.into_iter().map(guarded).collect());
    }
    Ok(states)
}

impl Tableau<'_> {
    /// The branch that leaves `term` to the next state.
    fn later(&mut self, term: TermId) -> Branch {
        let at = self.obligations.iter().position(|it| *it == term).unwrap_or_else(|| {
            self.obligations.push(term);
            self.obligations.len() - 1
        });
        Branch { next: 1 << at, ..Branch::default() }
    }

    fn branches(&mut self, id: TermId) -> Limited<Vec<Branch>> {
        if let Some(known) = self.branches.get(&id) {
            return Ok(known.clone());
        }
        let branches = match self.terms.list[id] {
            Term::Constant(true) => vec![Branch::default()],
            Term::Constant(false) => Vec::new(),
            Term::Literal(at, true) => vec![Branch { required: 1 << at, ..Branch::default() }],
            Term::Literal(at, false) => vec![Branch { forbidden: 1 << at, ..Branch::default() }],
            Term::Error(at) => vec![Branch { failing: 1 << at, ..Branch::default() }],
            Term::Next(a) => vec![self.later(a)],
            Term::And(a, b) => {
                let (a, b) = (self.branches(a)?, self.branches(b)?);
                self.both(&a, &b)?
            }
            Term::Or(a, b) => {
                let either = [self.branches(a)?, self.branches(b)?].concat();
                self.without_subsumed(either)?
            }
            Term::Until(a, b) => {
                let postponed = Branch { postponed: 1 << self.promises, ..self.later(id) };
                self.promises += 1;
                let meanwhile = self.branches(a)?;
                let either = [self.branches(b)?, self.both(&meanwhile, &[postponed])?].concat();
                self.without_subsumed(either)?
            }
            Term::Release(a, b) => {
                let (either, b) = ([self.branches(a)?, vec![self.later(id)]].concat(), self.branches(b)?);
                self.both(&either, &b)?
            }
        };
        self.branches.insert(id, branches.clone());
        Ok(branches)
    }

    fn both(&mut self, left: &[Branch], right: &[Branch]) -> Limited<Vec<Branch>> {
        if left.len() * right.len() > MAX_TRANSITIONS {
            return Err(TooComplex::Automaton);
        }
        let pairs = left.iter().flat_map(|a| right.iter().map(|b| a.and(*b)));
        self.without_subsumed(pairs.collect())
    }

    /// Drops the branches that contradict themselves, or ask for all that another does.
    fn without_subsumed(&mut self, mut branches: Vec<Branch>) -> Limited<Vec<Branch>> {
        branches.sort_by_key(Branch::weight);
        let mut kept: Vec<Branch> = Vec::new();
        for branch in branches {
            self.budget = self.budget.checked_sub(kept.len() + 1).ok_or(TooComplex::Automaton)?;
            let contradictions =
                branch.required & branch.forbidden | branch.failing & (branch.required | branch.forbidden);
            if contradictions == 0 && kept.iter().all(|other| branch.and(*other) != branch) {
                kept.push(branch);
            }
        }
        Ok(kept)
    }

    /// `set` without the obligations that another one unfolds anyway, as `[]<>a` does `<>a`.
    fn essential(&self, set: u128) -> u128 {
        let mut todo: Vec<TermId> = ones(set).map(|at| self.obligations[at]).collect();
        let mut implied = Vec::new();
        while let Some(id) = todo.pop() {
            let operands = match self.terms.list[id] {
                Term::And(a, b) => [a, b],
                Term::Release(_, b) => [b, b],
                _ => continue,
            };
            for operand in operands {
                if !implied.contains(&operand) {
                    implied.push(operand);
                    todo.push(operand);
                }
            }
        }
        ones(set).filter(|&at| !implied.contains(&self.obligations[at])).fold(0, |set, at| set | 1 << at)
    }
}
