//! Inclusion of traces: each state of one system against the set of states in which the other may be.

use common::Stop;
use rustc_hash::FxHashSet;

use super::suspension::{Reaction, Reactions};
use super::{Attempt, Conclusion, Difference, Graph, Side, Sides};
use crate::subsets::{Set, Subsets};
use crate::{Kind, Label, Labels, Limits, State, Successors};

/// Which labels of the left system the right one must match.
#[derive(Clone, Copy)]
pub(super) enum Mode<'a> {
    /// All, or if it `is_weak` all but hidden ones.
    Traces { is_weak: bool },
    /// Outputs and quiescence, after the inputs that the right one takes. Both are suspension automata.
    Ioco(&'a Reactions),
}

#[derive(Clone, Copy)]
struct Pair {
    state: State,
    set: Set,
    /// The position of the pair before it, and the label between if it is part of the trace.
    parent: u32,
    label: Option<Label>,
}

/// Whether the right system can match a step of the left one.
enum Match {
    Hidden,
    By(Label),
    Missing,
    Unknown,
    Irrelevant,
}

/// A search by length of trace, which can pause.
pub(super) struct Product<'a> {
    mode: Mode<'a>,
    labels: Labels,
    limits: Limits<'a>,
    subsets: Subsets<'a>,
    pairs: Vec<Pair>,
    seen: FxHashSet<(State, Set)>,
    /// How many pairs have been expanded.
    done: usize,
    /// The pairs with a trace one longer. A hidden step may still reach them sooner.
    later: Vec<Pair>,
    length: usize,
    /// No longer difference is looked for.
    pub max_length: usize,
    has_met_gap: bool,
    /// Where both systems lie in one graph: whether that has a gap.
    shared: Option<bool>,
}

impl<'a> Product<'a> {
    pub fn new(sides: Sides, mode: Mode<'a>, limits: Limits<'a>) -> Result<Self, Stop> {
        let [left, right] = sides;
        let mut subsets = Subsets::new(limits);
        subsets.is_weak = !matches!(mode, Mode::Traces { is_weak: false });
        let set = subsets.close(right, vec![right.initial()])?;
        Ok(Self {
            mode,
            labels: left.labels().clone(),
            limits,
            subsets,
            pairs: Vec::new(),
            seen: FxHashSet::default(),
            done: 0,
            later: vec![Pair { state: left.initial(), set, parent: 0, label: None }],
            length: 0,
            max_length: usize::MAX,
            has_met_gap: false,
            shared: None,
        })
    }

    /// Both systems are states of one graph with these labels, so a state conforms to a set that holds it.
    /// That is not so in ioco if one of them can drop an input that the other takes.
    pub fn in_one_graph(self, alphabet: &[Label]) -> Self {
        let can_drop = match self.mode {
            Mode::Ioco(all) => alphabet.iter().any(|&it| matches!(all.of(it), Some((Reaction::Dropped, _)))),
            Mode::Traces { .. } => false,
        };
        let shared = (!can_drop).then(|| alphabet.iter().any(|label| label.is_gap()));
        Self { shared, ..self }
    }

    /// Goes on until there is a conclusion, or all effort so far passes `effort`.
    pub fn search(&mut self, sides: Sides, effort: usize) -> Attempt<Conclusion> {
        let [left, right] = sides;
        while self.pairs.len() + self.subsets.work <= effort {
            if self.done == self.pairs.len() {
                if self.later.is_empty() {
                    return Ok(Some(if self.has_met_gap { Conclusion::Open } else { Conclusion::Holds }));
                }
                self.length += 1;
                std::mem::take(&mut self.later).into_iter().for_each(|pair| self.add(pair));
            } else if self.length > self.max_length {
                break;
            } else if let Some(difference) = self.expand(left, right)? {
                return Ok(Some(Conclusion::Fails(Some(difference))));
            }
        }
        Ok(None)
    }

    fn add(&mut self, pair: Pair) {
        if self.seen.insert((pair.state, pair.set)) {
            self.pairs.push(pair);
        }
    }

    fn expand(&mut self, left: &mut Graph, right: &mut Graph) -> Result<Option<Difference>, Stop> {
        self.limits.admit(self.pairs.len())?;
        let (Pair { state, set, .. }, parent) = (self.pairs[self.done], self.done as u32);
        self.done += 1;
        let menu = self.subsets.menu(set);
        // The labels of gaps sort first, after the hidden one.
        self.has_met_gap |= menu.iter().take(3).any(|label| label.is_gap());
        let is_trivial = self.shared.is_some_and(|has_gap| !has_gap || self.has_met_gap)
            && self.subsets.states(set).binary_search(&state).is_ok();
        // Behind an unknown step the right system may do anything.
        if is_trivial || menu.binary_search(&Label::UNKNOWN).is_ok() {
            return Ok(None);
        }
        for edge in left.edges(state)?.iter() {
            match self.match_step(edge.label, &menu) {
                Match::Hidden => self.add(Pair { state: edge.target, set, parent, label: None }),
                Match::By(label) => {
                    let set = self.subsets.after(right, set, label)?;
                    if !self.seen.contains(&(edge.target, set)) {
                        self.later.push(Pair { state: edge.target, set, parent, label: Some(label) });
                    }
                }
                Match::Missing => return Ok(Some(self.difference(parent, edge.label, &menu))),
                Match::Unknown => self.has_met_gap = true,
                Match::Irrelevant => {}
            }
        }
        Ok(None)
    }

    fn match_step(&self, label: Label, menu: &[Label]) -> Match {
        let has = |label| menu.binary_search(&label).is_ok();
        match self.mode {
            Mode::Traces { is_weak: true } | Mode::Ioco(_) if label == Label::HIDDEN => Match::Hidden,
            Mode::Ioco(_) if label == Label::SAMPLED => Match::Irrelevant,
            _ if label.is_gap() => Match::Unknown,
            Mode::Ioco(reactions) if reactions.of(label).is_some() => {
                reactions.input_sent(label, has).map_or(Match::Irrelevant, Match::By)
            }
            _ if has(label) => Match::By(label),
            _ if has(Label::SAMPLED) && menu.iter().any(|it| self.labels.are_like_inputs(*it, label)) => {
                Match::Unknown
            }
            _ => Match::Missing,
        }
    }

    fn difference(&self, last: u32, label: Label, menu: &[Label]) -> Difference {
        let (mut trace, mut at) = (vec![label], last as usize);
        while at > 0 {
            trace.extend(self.pairs[at].label);
            at = self.pairs[at].parent as usize;
        }
        trace.reverse();
        let is_shown = |label: &Label| match self.labels.kind(*label) {
            Kind::Marker => *label == Label::QUIESCENCE,
            kind => kind != Kind::Input || !matches!(self.mode, Mode::Ioco(_)),
        };
        let instead = menu.iter().copied().filter(is_shown).collect();
        Difference { trace, side: Side::Implementation, instead, is_choice: false }
    }
}
