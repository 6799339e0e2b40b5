//! Witnesses and counterexamples: the operands that give each variable its value.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Abort;
use super::equations::Block;
use super::solver::{Operand, Residue, Solver, Variable};
use crate::bfs::Bfs;
use crate::components::components;
use crate::{Edge, Label, Limits, Lts, Numbered, State};

/// How many variables the search for a short path looks at before it keeps to those that are solved.
const MAX_SEARCHED: usize = 1 << 15;

/// A run from the first state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Run {
    /// Its steps, each with its source.
    pub steps: Vec<(State, Edge)>,
    /// For an infinite run: the position of the step that follows the last one again.
    pub loop_start: Option<usize>,
    /// Whether the evidence branches after the last step.
    pub branches: bool,
}

/// The operands that give a variable its value, each with the step that leads to it.
type Support = Vec<(Operand, Option<Edge>)>;

impl Solver<'_> {
    /// Follows the support of `root` as long as it is one path.
    pub(super) fn run(&mut self, root: Operand) -> Result<Run, Abort> {
        let (mut run, mut seen, mut next, mut chosen) = (Run::default(), FxHashMap::default(), root, 0);
        while let Operand::Variable(variable) = next {
            if let Some(start) = seen.insert(variable, run.steps.len()) {
                run.loop_start = Some(start).filter(|start| *start < run.steps.len());
                break;
            }
            let mut support = self.support(variable)?;
            if let [(_, None), _, ..] = support[..] {
                support = self.main_support(variable, support)?;
            }
            let [(operand, edge)] = support[..] else {
                // Steps after the last real choice explain nothing if the evidence branches after them.
                run.branches = !support.is_empty();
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

    /// Of several operands in one state: those that lead to a step, and among them those of the same block.
    fn main_support(&mut self, variable: Variable, support: Support) -> Result<Support, Abort> {
        let mut moving = Vec::new();
        for first in support {
            let (mut todo, mut seen) = (vec![first], FxHashSet::default());
            while let Some((operand, None)) = todo.last().copied() {
                todo.pop();
                if let Operand::Variable(inner) = operand
                    && seen.insert(inner)
                {
                    todo.extend(self.support(inner)?);
                }
            }
            if !todo.is_empty() {
                moving.push(first);
            }
        }
        let is_own =
            |operand| matches!(operand, Operand::Variable(it) if self.block(it) == self.block(variable));
        let own: Support = moving.iter().copied().filter(|&(operand, _)| is_own(operand)).collect();
        Ok(if own.is_empty() { moving } else { own })
    }

    /// Every step that the value of `root` rests on.
    pub(super) fn evidence(&mut self, root: Operand) -> Result<Lts, Abort> {
        let (mut todo, mut seen, mut transitions) = (vec![root], FxHashSet::default(), Vec::new());
        while let Some(operand) = todo.pop() {
            if let Operand::Variable(variable) = operand
                && seen.insert(variable)
            {
                for (operand, edge) in self.support(variable)? {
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
    fn support(&mut self, variable: Variable) -> Result<Support, Abort> {
        let (value, block) = (self.value(Operand::Variable(variable))?, self.block(variable));
        if let Block::Linear { wins, .. } = self.equations.blocks[block as usize]
            && wins == value
            && !self.reasons.contains_key(&variable)
            && !self.find_path(variable, wins, MAX_SEARCHED)?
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
            all.retain(|&(operand, _)| rank(operand).is_some());
            all = Vec::from_iter(all.into_iter().min_by_key(|&(operand, _)| rank(operand)));
        }
        Ok(all)
    }

    /// Gives reasons to the variables on a short path by which `start` wins its linear block. A search without a
    /// `limit` keeps to variables that are known to win.
    fn find_path(&mut self, start: Variable, wins: bool, limit: usize) -> Result<bool, Abort> {
        let mut graph = Explored { variables: Numbered::from_iter([start]), operands: Vec::new() };
        while graph.operands.len() < limit
            && let Some(&variable) = graph.variables.get_index(graph.operands.len())
        {
            let at = graph.operands.len() as u32;
            let is_proved = self.reasons.contains_key(&variable);
            let residue =
                if is_proved { Residue::Decided(wins) } else { self.residue(variable, Some(wins))? };
            let mut open = match residue {
                Residue::Decided(value) if value == wins => {
                    self.reasons.entry(variable).or_insert(variable);
                    self.values[variable as usize] = Some(wins);
                    self.prove(&graph, &graph.path(0, at).unwrap_or_default(), wins);
                    return Ok(true);
                }
                Residue::Decided(_) => Vec::new(),
                Residue::Open(open) => open,
            };
            open.retain(|it| limit < usize::MAX || self.values[*it as usize].is_some());
            let operands = open.into_iter().map(|it| graph.variables.insert_full(it).0 as u32).collect();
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
    variables: Numbered<Variable>,
    operands: Vec<Vec<u32>>,
}

impl Explored {
    fn after(&self, at: u32) -> impl Iterator<Item = u32> {
        self.operands.get(at as usize).into_iter().flatten().copied()
    }

    /// A shortest path of at least one step, with both its ends.
    fn path(&self, from: u32, to: u32) -> Option<Vec<u32>> {
        let mut search = Bfs::new(from);
        while let Some(at) = search.pop() {
            if self.after(at).any(|operand| operand == to) {
                let between = search.path().into_iter().map(|(_, &at)| at);
                return Some([from].into_iter().chain(between).chain([to]).collect());
            }
            self.after(at).for_each(|operand| search.push(Label::HIDDEN, operand));
        }
        None
    }

    /// The path to the nearest winning variable on a cycle, and that cycle.
    fn lasso(&self, is_winning: impl Fn(Variable) -> bool) -> Option<[Vec<u32>; 2]> {
        let (component, _) = components(self.variables.len(), |at| self.after(at));
        let stays = |at: u32| self.after(at).any(|it| component[it as usize] == component[at as usize]);
        let (at, _) =
            (0..).zip(&self.variables).find(|(at, variable)| is_winning(**variable) && stays(*at))?;
        Some([self.path(0, at)?, self.path(at, at)?])
    }
}
