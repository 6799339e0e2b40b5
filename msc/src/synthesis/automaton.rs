//! What one instance does on all paths of a chart, as a minimal deterministic automaton.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};

use crate::{EventKind, Flow, Scenario};

/// The subset construction can take exponentially many states, so it gives up here.
const MAX_STATES: usize = 20_000;

/// The first state is the start.
pub struct Automaton<'a> {
    pub states: Vec<State<'a>>,
}

pub struct State<'a> {
    /// Each event, with the state that it leads to.
    pub moves: Vec<(&'a EventKind, usize)>,
    /// Whether the chart may be over for the instance here.
    pub is_final: bool,
}

/// The projection of a flow on one instance: a nondeterministic automaton, with empty moves.
#[derive(Default)]
struct Projection<'a> {
    moves: Vec<Vec<(Option<usize>, usize)>>,
    is_end: Vec<bool>,
    /// The events. Those that differ only in the ids of their messages are one.
    letters: IndexMap<String, &'a EventKind>,
}

impl<'a> Automaton<'a> {
    /// The events of all moves.
    pub fn events(&self) -> impl Iterator<Item = &'a EventKind> {
        self.states.iter().flat_map(|state| &state.moves).map(|&(event, _)| event)
    }

    /// The automaton of `instance`, from the scenario of each node. There is none if it would be too large.
    pub fn new(flow: &Flow<'a>, scenarios: &[Scenario<'a>], instance: usize) -> Option<Self> {
        let (moves, is_end) = (vec![Vec::new(); flow.nodes.len()], vec![false; flow.nodes.len()]);
        let mut projection = Projection { moves, is_end, ..Projection::default() };
        for (node, scenario) in scenarios.iter().enumerate() {
            let last = projection.linearise(node, scenario, instance)?;
            projection.moves[last].extend(flow.nodes[node].next.iter().map(|to| (None, *to)));
            projection.is_end[last] = flow.nodes[node].is_end;
        }
        // An instance is also done while the others go on for ever without it.
        let is_idle = |node: usize| {
            scenarios[node].occurrences.iter().all(|it| it.instance != instance || it.kind().is_none())
        };
        let mut can_idle: Vec<_> = (0..scenarios.len()).map(is_idle).collect();
        while let Some(node) = (0..can_idle.len())
            .find(|at| can_idle[*at] && !flow.nodes[*at].next.iter().any(|to| can_idle[*to]))
        {
            can_idle[node] = false;
        }
        projection.is_end.iter_mut().zip(can_idle).for_each(|(is_end, can_idle)| *is_end |= can_idle);
        projection.determinise()
    }
}

impl<'a> Projection<'a> {
    /// Adds a state for each set of the instance's events that can be done first, and gives the one for all.
    fn linearise(&mut self, node: usize, scenario: &Scenario<'a>, instance: usize) -> Option<usize> {
        let own = scenario.occurrences.iter().enumerate().filter(|(_, it)| it.instance == instance);
        let events: BTreeMap<_, _> = own.filter_map(|(at, it)| Some((at, it.kind()?))).collect();
        // The states that are equally far on, by the events that they have left to do.
        let mut level = BTreeMap::from([(Vec::from_iter(events.keys().copied()), node)]);
        for _ in 0..events.len() {
            let mut next = BTreeMap::new();
            for (left, state) in level {
                let is_first = |&at: &usize| !left.iter().any(|&other| scenario.precedes(other, at));
                for first in left.iter().copied().filter(is_first) {
                    let rest = Vec::from_iter(left.iter().copied().filter(|&it| it != first));
                    let target = *next.entry(rest).or_insert_with(|| {
                        self.moves.push(Vec::new());
                        self.is_end.push(false);
                        self.moves.len() - 1
                    });
                    let letter = self.letter(events[&first]);
                    self.moves[state].push((Some(letter), target));
                }
                if self.moves.len() > 4 * MAX_STATES {
                    return None;
                }
            }
            level = next;
        }
        level.into_values().next()
    }

    fn letter(&mut self, event: &'a EventKind) -> usize {
        let mut plain = event.clone();
        if let EventKind::Input(message, _) | EventKind::Output(message, _) = &mut plain {
            (message.id, message.name) = (None, message.name.to_lowercase());
        }
        let entry = self.letters.entry(plain.to_string());
        let letter = entry.index();
        entry.or_insert(event);
        letter
    }

    fn closure(&self, mut open: Vec<usize>) -> BTreeSet<usize> {
        let mut all = BTreeSet::new();
        while let Some(state) = open.pop() {
            if all.insert(state) {
                open.extend(
                    self.moves[state].iter().filter(|(letter, _)| letter.is_none()).map(|(_, to)| to),
                );
            }
        }
        all
    }

    /// The subset construction, and then minimisation.
    fn determinise(&self) -> Option<Automaton<'a>> {
        let mut sets = IndexSet::from([self.closure(vec![0])]);
        let mut states: Vec<(bool, Vec<(usize, usize)>)> = Vec::new();
        while let Some(set) = sets.get_index(states.len()).cloned() {
            let mut targets: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
            for &(letter, to) in set.iter().flat_map(|&it| &self.moves[it]) {
                if let Some(letter) = letter {
                    targets.entry(letter).or_default().push(to);
                }
            }
            let moves =
                targets.into_iter().map(|(letter, to)| (letter, sets.insert_full(self.closure(to)).0));
            states.push((set.iter().any(|&it| self.is_end[it]), moves.collect()));
            if sets.len() > MAX_STATES {
                return None;
            }
        }
        // Moore's refinement. Classes are numbered by their first members, so the start stays first.
        let (mut classes, mut count) = (vec![0; states.len()], 1);
        loop {
            let mut signatures = IndexSet::new();
            let class = |(is_final, moves): &(bool, Vec<(usize, usize)>)| {
                let moves = Vec::from_iter(moves.iter().map(|&(letter, to)| (letter, classes[to])));
                signatures.insert_full((*is_final, moves)).0
            };
            classes = states.iter().map(class).collect();
            if std::mem::replace(&mut count, signatures.len()) == signatures.len() {
                // No class was split, so each signature is a state of the minimal automaton.
                let states = signatures.into_iter().map(|(is_final, moves)| State {
                    moves: moves.into_iter().map(|(letter, to)| (self.letters[letter], to)).collect(),
                    is_final,
                });
                return Some(Automaton { states: states.collect() });
            }
        }
    }
}
