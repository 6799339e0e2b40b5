//! The slow, obvious search: whole states in a hash map, and the interpreter on every one.

use common::{Progress, Stop};
use rustc_hash::FxHashSet;

use super::Search;
use super::conclusion;
use super::observations::{Explored, Origin, WitnessEnd, state_properties};
use crate::{Evidence, Interpreter, State, Step};

pub(super) fn search(interpreter: &Interpreter, search: &Search) -> Evidence {
    let mut graph =
        Graph { states: vec![interpreter.initial()], parents: vec![None], seen: FxHashSet::default() };
    graph.seen.insert(interpreter.initial());
    let mut explored = Explored::default();
    let mut level = 0..1;
    loop {
        for number in level.clone() {
            graph.expand(interpreter, Origin { state: number as u64, depth: explored.depth }, &mut explored);
            let progress = Progress {
                states: graph.states.len() as u64,
                transitions: explored.transitions,
                depth: explored.depth,
            };
            explored.stop = search.budget.poll(&progress);
            if explored.stop.is_some() {
                break;
            }
        }
        level = level.end..graph.states.len();
        explored.states = graph.states.len() as u64;
        if let Some(most) = search.max_states.filter(|most| explored.states > *most) {
            (explored.states, explored.stop) = (most, Some(Stop::States));
        }
        explored.is_exhausted = level.is_empty() && explored.stop.is_none();
        if level.is_empty()
            || explored.stop.is_some()
            || explored.observations.is_enough(interpreter.system(), search.all)
        {
            break;
        }
        explored.depth += 1;
    }
    conclusion::evidence(interpreter, search, explored, |state, then| graph.path(interpreter, state, then))
}

struct Graph {
    states: Vec<State>,
    /// The state that each was found from, and its position among that one's successors.
    parents: Vec<Option<(usize, u64)>>,
    seen: FxHashSet<State>,
}

impl Graph {
    fn expand(&mut self, interpreter: &Interpreter, origin: Origin, explored: &mut Explored) {
        let (state, observations) = (self.states[origin.state as usize].clone(), &mut explored.observations);
        let properties = state_properties(interpreter.system());
        for &(at, property, _) in properties.iter().filter(|it| !it.2 || origin.state == 0) {
            observations.check_property((at, property), (origin, WitnessEnd::State), |atom| {
                interpreter.atom(atom, &state, 0, property.place)
            });
        }
        let moves = interpreter.moves(&state);
        for note in interpreter.state_notes(&state, &moves) {
            observations.observe(&note, origin, WitnessEnd::State);
        }
        for step in &moves.steps {
            observations.log(&step.log, origin);
            observations.has_cut |= step.target.is_none();
        }
        for (position, (target, events)) in
            (0..).zip(moves.steps.into_iter().filter_map(|it| Some((it.target?, it.log.events))))
        {
            explored.transitions += 1;
            for &(at, property, _) in properties.iter().filter(|it| it.2) {
                let atom = |atom| interpreter.atom(atom, &target, events, property.place);
                observations.check_property((at, property), (origin, WitnessEnd::Successor(position)), atom);
            }
            if self.seen.insert(target.clone()) {
                self.states.push(target);
                self.parents.push(Some((origin.state as usize, position)));
            }
        }
    }

    fn path(&self, interpreter: &Interpreter, state: u64, then: Option<u64>) -> Vec<Step> {
        let mut links: Vec<(usize, u64)> =
            std::iter::successors(self.parents[state as usize], |link| self.parents[link.0]).collect();
        links.reverse();
        links.extend(then.map(|position| (state as usize, position)));
        let step = |(from, position): (usize, u64)| {
            interpreter
                .moves(&self.states[from])
                .steps
                .into_iter()
                .filter(|it| it.target.is_some())
                .nth(position as usize)
        };
        links.into_iter().map_while(step).collect()
    }
}
