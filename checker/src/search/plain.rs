//! The slow, obvious search: whole states in a hash map, and the interpreter on every one.

use common::{Progress, Stop};

use super::Search;
use super::conclusion;
use super::observations::{Explored, Origin, StateProperty, WitnessEnd};
use crate::store::{Link, Numbered};
use crate::{Evidence, Interpreter, State, Step};

pub(super) fn search(interpreter: &Interpreter, search: &Search) -> Evidence {
    let mut graph = Graph { states: Numbered::from_iter([interpreter.initial()]), links: vec![None] };
    let mut explored = Explored::default();
    let mut level = 0..1;
    loop {
        for number in level.clone() {
            graph.expand(interpreter, Origin { state: number as u64, depth: explored.depth }, &mut explored);
            let Explored { transitions, depth, .. } = explored;
            explored.stop =
                search.budget.poll(&Progress { states: graph.states.len() as u64, transitions, depth });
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
        let is_enough = explored.observations.is_enough(interpreter.system(), search);
        if level.is_empty() || explored.stop.is_some() || is_enough {
            break;
        }
        explored.depth += 1;
    }
    conclusion::evidence(interpreter, search, explored, |state, then| graph.path(interpreter, state, then))
}

struct Graph {
    states: Numbered<State>,
    /// By state. The code of an edge is its position among the successors of the parent.
    links: Vec<Option<Link>>,
}

impl Graph {
    fn expand(&mut self, interpreter: &Interpreter, origin: Origin, explored: &mut Explored) {
        let (state, observations) = (self.states[origin.state as usize].clone(), &mut explored.observations);
        let properties = StateProperty::all(interpreter.system());
        for it in properties.iter().filter(|it| !it.has_events || origin.state == 0) {
            let atom = |atom| interpreter.atom(atom, &state, 0, it.property.place);
            observations.check(it, origin, WitnessEnd::State, atom);
        }
        let moves = interpreter.moves(&state);
        for note in interpreter.state_notes(&state, &moves) {
            observations.observe(&note, origin, WitnessEnd::State);
        }
        for step in &moves.steps {
            observations.log(&step.log, origin);
            observations.has_cut |= step.target.is_none();
        }
        let successors = moves.steps.into_iter().filter_map(|it| Some((it.target?, it.log.events)));
        for (code, (target, events)) in (0..).zip(successors) {
            explored.transitions += 1;
            for it in properties.iter().filter(|it| it.has_events) {
                let atom = |atom| interpreter.atom(atom, &target, events, it.property.place);
                observations.check(it, origin, WitnessEnd::Successor(code), atom);
            }
            if self.states.insert(target) {
                self.links.push(Some(Link { parent: origin.state, code }));
            }
        }
    }

    fn path(&self, interpreter: &Interpreter, state: u64, then: Option<u64>) -> Vec<Step> {
        let back = std::iter::successors(self.links[state as usize], |it| self.links[it.parent as usize]);
        let (links, last) = (back.collect::<Vec<_>>(), then.map(|code| Link { parent: state, code }));
        let step = |Link { parent, code }| {
            let steps = interpreter.moves(&self.states[parent as usize]).steps.into_iter();
            steps.filter(|it| it.target.is_some()).nth(code as usize)
        };
        links.into_iter().rev().chain(last).map_while(step).collect()
    }
}
