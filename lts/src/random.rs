//! Small systems for tests: written down, or drawn from a seed.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::{Edge, Label, Labels, Lts, State};

/// The system of transitions such as `0 a 1, 1 i 0`. The labels `...` and `?...` are the two gaps.
pub fn sketch(text: &str, labels: &Labels) -> Lts {
    let transition = |text: &str| {
        let (source, rest) = text.trim().split_once(' ').unwrap();
        let (label, target) = rest.rsplit_once(' ').unwrap();
        let label = match label {
            "..." => Label::UNKNOWN,
            "?..." => Label::SAMPLED,
            _ => labels.intern(label),
        };
        (source.parse().unwrap(), Edge::new(label, target.parse().unwrap()))
    };
    let all: Vec<(State, Edge)> = text.split(", ").filter(|it| !it.is_empty()).map(transition).collect();
    let last = all.iter().map(|(source, edge)| edge.target.max(*source)).max().unwrap_or(0);
    Lts::new(labels, 0, last as usize + 1, &all)
}

/// A seeded generator, so that every run tests the same.
pub struct Random(Pcg32);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    pub fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        all[self.below(all.len())]
    }

    /// A system of up to `most` states, in which edges tend to lead a little onward.
    pub fn lts(&mut self, most: usize, alphabet: &[&str], labels: &Labels) -> Lts {
        let states = 1 + self.below(most);
        let transitions: Vec<_> = (0..states + self.below(states + 2))
            .map(|_| {
                let source = self.below(states);
                let target = if self.below(3) == 0 { self.below(states) } else { source + 1 + self.below(2) };
                (source as State, Edge::new(labels.intern(self.pick(alphabet)), (target % states) as State))
            })
            .collect();
        Lts::new(labels, 0, states, &transitions)
    }

    /// `lts` with now and then a transition that is lost, or leads elsewhere.
    pub fn mutant(&mut self, lts: &Lts) -> Lts {
        lts.filter_map(|source, edge| match self.below(2 * lts.size()) {
            0 => None,
            1 => Some((source, Edge::new(edge.label, self.below(lts.states()) as State))),
            _ => Some((source, edge)),
        })
    }

    /// `lts` with now and then a transition that a bound has cut.
    pub fn cut(&mut self, lts: &Lts) -> Lts {
        lts.filter_map(|source, edge| {
            Some((source, if self.below(7) == 0 { Edge::new(Label::UNKNOWN, source) } else { edge }))
        })
    }
}
