//! The tableau of a term: each state is a set of obligations, and each transition one way to meet them for now.

use rustc_hash::FxHashMap;

use super::normal_form::{Term, TermId, Terms};
use super::{Guarded, MAX_AUTOMATON_STATES, TooComplex, ones};

/// How many pairs of ways may be joined or compared in all, which takes a fraction of a second.
const BUDGET: usize = 20_000_000;

/// The most transitions that an automaton may have before it is reduced.
const MAX_TRANSITIONS: usize = 1 << 15;

/// What must hold now, and what is left for the next state.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    required: u64,
    forbidden: u64,
    failing: u64,
    owed: u64,
    /// A bit for each of [`Tableau::obligations`].
    next: u128,
}

impl Way {
    fn and(self, other: Self) -> Self {
        Self {
            required: self.required | other.required,
            forbidden: self.forbidden | other.forbidden,
            failing: self.failing | other.failing,
            owed: self.owed | other.owed,
            next: self.next | other.next,
        }
    }

    fn weight(&self) -> u32 {
        (self.required | self.forbidden | self.failing).count_ones()
            + self.owed.count_ones()
            + self.next.count_ones()
    }
}

struct Tableau<'a> {
    terms: &'a Terms,
    /// The terms that a state can hold: the root, and at most one for each temporal operator.
    obligations: Vec<TermId>,
    promises: u32,
    ways: FxHashMap<TermId, Vec<Way>>,
    budget: usize,
}

/// The transitions of each state that `root` leads to.
pub(super) fn unfold(terms: &Terms, root: TermId) -> Result<Vec<Vec<Guarded>>, TooComplex> {
    let mut tableau =
        Tableau { terms, obligations: Vec::new(), promises: 0, ways: FxHashMap::default(), budget: BUDGET };
    let mut sets = vec![tableau.later(root).next];
    let mut numbers: FxHashMap<u128, u32> = [(sets[0], 0)].into_iter().collect();
    let (mut states, mut transitions) = (Vec::new(), 0);
    while let Some(&set) = sets.get(states.len()) {
        let mut ways = vec![Way::default()];
        for at in ones(set) {
            let own = tableau.ways(tableau.obligations[at])?;
            ways = tableau.both(&ways, &own)?;
        }
        transitions += ways.len();
        if sets.len() > MAX_AUTOMATON_STATES || transitions > MAX_TRANSITIONS {
            return Err(TooComplex::Automaton);
        }
        let guarded = |Way { required, forbidden, failing, owed, next }| {
            let target = *numbers.entry(tableau.essential(next)).or_insert_with_key(|set| {
                sets.push(*set);
                sets.len() as u32 - 1
            });
            Guarded { target, required, forbidden, failing, owed }
        };
        states.push(ways.into_iter().map(guarded).collect());
    }
    Ok(states)
}

impl Tableau<'_> {
    /// The way that leaves `term` to the next state.
    fn later(&mut self, term: TermId) -> Way {
        let at = self.obligations.iter().position(|it| *it == term).unwrap_or_else(|| {
            self.obligations.push(term);
            self.obligations.len() - 1
        });
        Way { next: 1 << at, ..Way::default() }
    }

    fn ways(&mut self, id: TermId) -> Result<Vec<Way>, TooComplex> {
        if let Some(known) = self.ways.get(&id) {
            return Ok(known.clone());
        }
        let ways = match self.terms.list[id] {
            Term::Constant(truth) => Vec::from_iter(truth.then(Way::default)),
            Term::Literal(at, true) => vec![Way { required: 1 << at, ..Way::default() }],
            Term::Literal(at, false) => vec![Way { forbidden: 1 << at, ..Way::default() }],
            Term::Error(at) => vec![Way { failing: 1 << at, ..Way::default() }],
            Term::Next(a) => vec![self.later(a)],
            Term::And(a, b) => {
                let (a, b) = (self.ways(a)?, self.ways(b)?);
                self.both(&a, &b)?
            }
            Term::Or(a, b) => {
                let either = [self.ways(a)?, self.ways(b)?].concat();
                self.weakest(either)?
            }
            Term::Until(a, b) => {
                let postponed = Way { owed: 1 << self.promises, ..self.later(id) };
                self.promises += 1;
                let meanwhile = self.ways(a)?;
                let either = [self.ways(b)?, self.both(&meanwhile, &[postponed])?].concat();
                self.weakest(either)?
            }
            Term::Release(a, b) => {
                let (either, b) = ([self.ways(a)?, vec![self.later(id)]].concat(), self.ways(b)?);
                self.both(&either, &b)?
            }
        };
        self.ways.insert(id, ways.clone());
        Ok(ways)
    }

    fn both(&mut self, left: &[Way], right: &[Way]) -> Result<Vec<Way>, TooComplex> {
        if left.len() * right.len() > MAX_TRANSITIONS {
            return Err(TooComplex::Automaton);
        }
        let pairs = left.iter().flat_map(|a| right.iter().map(|b| a.and(*b)));
        self.weakest(pairs.collect())
    }

    /// Drops the ways that contradict themselves, or ask for all that another does.
    fn weakest(&mut self, mut ways: Vec<Way>) -> Result<Vec<Way>, TooComplex> {
        ways.sort_by_key(Way::weight);
        let mut kept: Vec<Way> = Vec::new();
        for way in ways {
            self.budget = self.budget.checked_sub(kept.len() + 1).ok_or(TooComplex::Automaton)?;
            let contradictions = way.required & way.forbidden | way.failing & (way.required | way.forbidden);
            if contradictions == 0 && kept.iter().all(|other| way.and(*other) != way) {
                kept.push(way);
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
