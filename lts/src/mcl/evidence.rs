//! Witnesses and counterexamples: the operands that give each variable its value.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Abort;
use super::equations::Block;
use super::solver::{Operand, Rest, Solver, Variable};
use crate::components::components;
use crate::{Edge, Limits, Lts, State};

/// How many variables the search for a short path looks at before it keeps to those that are solved.
const DETOUR: usize = 1 << 15;

/// A run from the first state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// Its steps, each with its source.
    pub steps: Vec<(State, Edge)>,
    /// For a run without end: the position of the step that follows the last one again.
    pub loop_start: Option<usize>,
    /// Whether the reason goes on in several directions after the last step.
    pub branches: bool,
}

type Grounds = Vec<(Operand, Option<Edge>)>;

impl Solver<'_> {
    /// Follows the grounds of `root` as long as they form one path.
    pub(super) fn run(&mut self, root: Operand) -> Result<Run, Abort> {
        let (mut run, mut seen, mut next, mut chosen) = (Run::default(), FxHashMap::default(), root, 0);
        while let Operand::Variable(variable) = next {
            if let Some(start) = seen.insert(variable, run.steps.len()) {
                run.loop_start = Some(start).filter(|start| *start < run.steps.len());
                break;
            }
            let mut grounds = self.grounds(variable)?;
            if grounds.len() > 1 && grounds[0].1.is_none() {
                grounds = self.main_grounds(variable, grounds)?;
            }
            let [(operand, edge)] = grounds[..] else {
                // Steps that were merely the only ones tell nothing if the reason branches after them.
                run.branches = !grounds.is_empty();
                run.steps.truncate(if run.branches { chosen } else { usize::MAX });
                break;
            };
            run.steps.extend(edge.map(|edge| (self.state(variable), edge)));
            if edge.is_some() && self.values[variable as usize] == Some(self.decisive(variable)) {
                chosen = run.steps.len();
            }
            next = operand;
        }
        Ok(run)
    }

    /// Of several grounds in one state: those that lead on, and among them those that go on with the fixed point.
    fn main_grounds(&mut self, variable: Variable, grounds: Grounds) -> Result<Grounds, Abort> {
        let mut moving = Vec::new();
        for ground in grounds {
            let (mut todo, mut seen) = (vec![ground], FxHashSet::default());
            while let Some((operand, None)) = todo.last().copied() {
                todo.pop();
                if let Operand::Variable(inner) = operand
                    && seen.insert(inner)
                {
                    todo.extend(self.grounds(inner)?);
                }
            }
            moving.extend(todo.last().map(|_| ground));
        }
        let is_own = |it: &(Operand, _)| matches!(it.0, Operand::Variable(it) if self.block(it) == self.block(variable));
        let own: Grounds = moving.iter().copied().filter(is_own).collect();
        Ok(if own.is_empty() { moving } else { own })
    }

    /// Every step that the value of `root` rests on.
    pub(super) fn evidence(&mut self, root: Operand) -> Result<Lts, Abort> {
        let (mut todo, mut seen, mut transitions) = (vec![root], FxHashSet::default(), Vec::new());
        while let Some(operand) = todo.pop() {
            if let Operand::Variable(variable) = operand
                && seen.insert(variable)
            {
                for (operand, edge) in self.grounds(variable)? {
                    transitions.extend(edge.map(|edge| (self.state(variable), edge)));
                    todo.push(operand);
                }
            }
        }
        let initial = self.system.initial();
        let last = transitions.iter().map(|(_, edge)| edge.target).fold(initial, State::max);
        let mut sparse = Lts::new(self.system.labels(), initial, last as usize + 1, &transitions);
        Ok(Lts::explore(&mut sparse, Limits::NONE).0)
    }

    /// The operands that give a solved variable its value: one that decides it, or else all.
    fn grounds(&mut self, variable: Variable) -> Result<Grounds, Abort> {
        let (value, block) = (self.value(Operand::Variable(variable))?, self.block(variable));
        if let Block::Linear { wins, .. } = self.equations.blocks[block as usize]
            && wins == value
            && !self.reasons.contains_key(&variable)
            && !self.find_path(variable, wins, DETOUR)?
        {
            self.find_path(variable, wins, usize::MAX)?;
        }
        let mut all = self.operands(variable)?;
        if value == self.decisive(variable) {
            let reason = self.reasons.get(&variable).copied();
            let rank = |operand: Operand| match operand {
                Operand::Variable(other) if self.values[other as usize] != Some(value) => None,
                Operand::Variable(other) if self.block(other) == block => {
                    Some(if Some(other) == reason { 1 } else { 2 })
                }
                _ => (operand != Operand::Constant(!value)).then_some(0),
            };
            let best = all.iter().filter_map(|ground| Some((rank(ground.0)?, *ground))).min_by_key(|it| it.0);
            all = best.map(|it| it.1).into_iter().collect();
        }
        Ok(all)
    }

    /// Gives reasons to the variables on a short path by which `start` wins its linear block. A search without a
    /// `limit` keeps to variables that are known to win.
    fn find_path(&mut self, start: Variable, wins: bool, limit: usize) -> Result<bool, Abort> {
        let mut graph = Explored { variables: vec![start], operands: Vec::new() };
        let mut positions = FxHashMap::from_iter([(start, 0)]);
        while let Some(&variable) =
            graph.variables.get(graph.operands.len()).filter(|_| graph.operands.len() < limit)
        {
            let at = graph.operands.len() as u32;
            let is_proved = self.reasons.contains_key(&variable);
            let mut open =
                match if is_proved { Rest::Decided(wins) } else { self.rest(variable, Some(wins))? } {
                    Rest::Decided(value) if value == wins => {
                        self.reasons.entry(variable).or_insert(variable);
                        self.values[variable as usize] = Some(wins);
                        self.prove(&graph, &graph.path(0, at).unwrap_or_default(), wins);
                        return Ok(true);
                    }
                    Rest::Decided(_) => Vec::new(),
                    Rest::Open(open) => open,
                };
            open.retain(|it| limit < usize::MAX || self.values[*it as usize].is_some());
            let position = |it| {
                *positions.entry(it).or_insert_with(|| {
                    graph.variables.push(it);
                    graph.variables.len() as u32 - 1
                })
            };
            let operands = open.into_iter().map(position).collect();
            graph.operands.push(operands);
            if (at + 1).is_power_of_two() || graph.operands.len() == graph.variables.len() {
                let is_winning = |it: Variable| self.equations.signs[self.id(it)] == Some(wins);
                if let Some(paths) = graph.lasso(is_winning) {
                    paths.iter().for_each(|path| self.prove(&graph, path, wins));
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn prove(&mut self, graph: &Explored, path: &[u32], wins: bool) {
        for link in path.windows(2) {
            let [variable, reason] = [0, 1].map(|at| graph.variables[link[at] as usize]);
            self.values[variable as usize] = Some(wins);
            self.reasons.insert(variable, reason);
        }
    }
}

/// Some variables, nearest first, and the positions of the operands of the first of them.
struct Explored {
    variables: Vec<Variable>,
    operands: Vec<Vec<u32>>,
}

impl Explored {
    fn after(&self, at: u32) -> impl Iterator<Item = u32> {
        self.operands.get(at as usize).into_iter().flatten().copied()
    }

    /// A shortest path of at least one step, with both its ends.
    fn path(&self, from: u32, to: u32) -> Option<Vec<u32>> {
        let (mut parents, mut found, mut next) = (FxHashMap::default(), vec![from], 0);
        while !parents.contains_key(&to) {
            let at = *found.get(next)?;
            for operand in self.after(at) {
                parents.entry(operand).or_insert_with(|| {
                    found.push(operand);
                    at
                });
            }
            next += 1;
        }
        let mut path = vec![to, parents[&to]];
        while let Some(&last) = path.last().filter(|last| **last != from) {
            path.push(parents[&last]);
        }
        path.reverse();
        Some(path)
    }

    /// The way to the nearest winning variable on a cycle, and that cycle.
    fn lasso(&self, is_winning: impl Fn(Variable) -> bool) -> Option<[Vec<u32>; 2]> {
        let (component, _) = components(self.variables.len(), |at| self.after(at));
        let stays = |at: u32| self.after(at).any(|it| component[it as usize] == component[at as usize]);
        let (at, _) =
            (0..).zip(&self.variables).find(|(at, variable)| is_winning(**variable) && stays(*at))?;
        Some([self.path(0, at)?, self.path(at, at)?])
    }
}
