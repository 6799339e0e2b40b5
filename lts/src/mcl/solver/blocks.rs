//! Local resolution, one block at a time. Each variable is expanded at most twice, so the time is linear.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Operand, Solver, Variable};
use crate::mcl::Abort;
use crate::mcl::equations::Block;
use crate::system::entry;

/// What is left of a variable once all that lies outside its block is solved.
pub(in crate::mcl) enum Residue {
    Decided(bool),
    /// The operands that it still depends on.
    Open(Vec<Variable>),
}

/// What the searches keep from one query to the next.
#[derive(Default)]
pub(super) struct Progress {
    /// For each variable, 0 until a search meets it. Then in a linear block it is one more than its position in
    /// the search, and in a general one it is one more than the number of its operands that are still open.
    marks: Vec<u32>,
    /// For each block, whether it has had a query.
    is_begun: Vec<bool>,
    /// For each general block: the variables that wait to be expanded, and those that have been.
    queues: FxHashMap<u32, (VecDeque<Variable>, Vec<Variable>)>,
    dependants: FxHashMap<Variable, Vec<Variable>>,
    stored: usize,
}

impl Solver<'_> {
    /// How many dependencies have been stored.
    pub fn dependencies(&self) -> usize {
        self.progress.stored
    }

    pub fn value(&mut self, operand: Operand) -> Result<bool, Abort> {
        let variable = match operand {
            Operand::Constant(truth) => return Ok(truth),
            Operand::Variable(variable) => variable,
        };
        if self.values[variable as usize].is_none() {
            let block = self.block(variable);
            let is_begun = std::mem::replace(entry(&mut self.progress.is_begun, block), true);
            match self.equations.blocks[block as usize] {
                Block::Acyclic => _ = self.settle(variable)?,
                Block::Linear { wins, has_winning_cycle: false } if !is_begun => {
                    self.breadth_first(variable, wins)?
                }
                Block::Linear { wins, .. } => self.depth_first(variable, wins)?,
                Block::General(otherwise) => self.propagate(variable, otherwise)?,
            }
        }
        Ok(self.values[variable as usize] == Some(true))
    }

    /// Solves the operands in other blocks. Of those in its own, one with the value `ignored` counts as open.
    pub fn residue(&mut self, variable: Variable, ignored: Option<bool>) -> Result<Residue, Abort> {
        let (decisive, block, mut open) = (self.decisive(variable), self.block(variable), Vec::new());
        for (operand, _) in self.operands(variable)? {
            match operand {
                Operand::Variable(other) if self.block(other) == block => match self.values[other as usize] {
                    value if value.is_none() || value == ignored => open.push(other),
                    value if value == Some(decisive) => {
                        self.note_reason(variable, other);
                        return Ok(Residue::Decided(decisive));
                    }
                    _ => {}
                },
                _ if self.value(operand)? == decisive => return Ok(Residue::Decided(decisive)),
                _ => {}
            }
        }
        Ok(if open.is_empty() { Residue::Decided(!decisive) } else { Residue::Open(open) })
    }

    fn note_reason(&mut self, variable: Variable, reason: Variable) {
        if matches!(self.equations.blocks[self.block(variable) as usize], Block::General(_)) {
            self.reasons.insert(variable, reason);
        }
    }

    fn settle(&mut self, variable: Variable) -> Result<Residue, Abort> {
        let residue = self.residue(variable, None)?;
        if let Residue::Decided(value) = residue {
            self.values[variable as usize] = Some(value);
        }
        Ok(residue)
    }

    fn mark(&mut self, variable: Variable) -> &mut u32 {
        entry(&mut self.progress.marks, variable)
    }

    /// Finds a shortest path, even in an infinite system, but forgets all that is not on it. So it serves only a
    /// block's first query, which for the outermost block is the only one.
    fn breadth_first(&mut self, start: Variable, wins: bool) -> Result<(), Abort> {
        let (mut found, mut next) = (vec![(start, 0)], 0);
        *self.mark(start) = 1;
        while let Some(&(variable, _)) = found.get(next) {
            match self.settle(variable)? {
                Residue::Decided(value) if value == wins => {
                    self.reasons.insert(variable, variable);
                    while next > 0 {
                        let (reason, parent) = found[next];
                        next = parent as usize;
                        let (variable, _) = found[next];
                        self.values[variable as usize] = Some(wins);
                        self.reasons.insert(variable, reason);
                    }
                    found.iter().for_each(|(variable, _)| *self.mark(*variable) = 0);
                    return Ok(());
                }
                Residue::Decided(_) => {}
                Residue::Open(open) => {
                    let new = open.into_iter().filter(|it| std::mem::replace(self.mark(*it), 1) == 0);
                    found.extend(new.map(|it| (it, next as u32)));
                }
            }
            next += 1;
        }
        found.iter().for_each(|(variable, _)| self.values[*variable as usize] = Some(!wins));
        Ok(())
    }

    /// A search for strongly connected components. A finished one lacks the value `wins`. Once a variable has it,
    /// so have all unfinished ones, since they lead to it.
    fn depth_first(&mut self, start: Variable, wins: bool) -> Result<(), Abort> {
        // Each root is the mark at which a component starts, and whether that has a winning fixed point.
        let (mut open, mut roots) = (Vec::new(), Vec::<(u32, bool)>::new());
        let (mut path, mut pending) = (Vec::<(u32, usize)>::new(), vec![start]);
        loop {
            if let Some((mark, _)) = path.pop_if(|(_, floor)| *floor == pending.len()) {
                if roots.pop_if(|&mut (start, _)| start == mark).is_some() {
                    let finished = open.drain(mark as usize - 1..);
                    finished.for_each(|it: Variable| self.values[it as usize] = Some(!wins));
                }
                continue;
            }
            let Some(variable) = pending.pop() else { return Ok(()) };
            let has_won = match (self.values[variable as usize], *self.mark(variable)) {
                (Some(value), _) => value == wins,
                (None, 0) => match self.settle(variable)? {
                    Residue::Decided(value) => value == wins,
                    Residue::Open(operands) => {
                        open.push(variable);
                        let mark = open.len() as u32;
                        *self.mark(variable) = mark;
                        roots.push((mark, self.equations.signs[self.id(variable)] == Some(wins)));
                        path.push((mark, pending.len()));
                        pending.extend(operands.into_iter().rev());
                        false
                    }
                },
                (None, mark) => {
                    let merged = roots.partition_point(|&(start, _)| start <= mark);
                    let is_winning = roots[merged - 1..].iter().any(|&(_, is_winning)| is_winning);
                    roots.truncate(merged);
                    is_winning
                }
            };
            if has_won {
                open.into_iter().for_each(|it| self.values[it as usize] = Some(wins));
                return Ok(());
            }
        }
    }

    /// Explores breadth first, and passes each value back along the stored dependencies.
    fn propagate(&mut self, start: Variable, otherwise: bool) -> Result<(), Abort> {
        let block = self.block(start);
        let (mut waiting, mut expanded) = self.progress.queues.remove(&block).unwrap_or_default();
        waiting.push_front(start);
        while self.values[start as usize].is_none() {
            let Some(variable) = waiting.pop_front() else {
                for variable in expanded.drain(..) {
                    self.values[variable as usize].get_or_insert(otherwise);
                    self.progress.dependants.remove(&variable);
                }
                break;
            };
            if *self.mark(variable) > 0 {
                continue;
            }
            *self.mark(variable) = 1;
            match self.settle(variable)? {
                Residue::Decided(value) => self.pass_back(variable, value),
                Residue::Open(operands) => {
                    *self.mark(variable) += operands.len() as u32;
                    self.progress.stored += operands.len();
                    for &operand in &operands {
                        self.progress.dependants.entry(operand).or_default().push(variable);
                    }
                    waiting.extend(operands);
                    expanded.push(variable);
                }
            }
        }
        self.progress.queues.insert(block, (waiting, expanded));
        Ok(())
    }

    fn pass_back(&mut self, first: Variable, value: bool) {
        let mut decided = VecDeque::from([first]);
        while let Some(operand) = decided.pop_front() {
            for variable in self.progress.dependants.remove(&operand).unwrap_or_default() {
                *self.mark(variable) -= 1;
                let is_decided = self.decisive(variable) == value || *self.mark(variable) == 1;
                if is_decided && self.values[variable as usize].is_none() {
                    self.values[variable as usize] = Some(value);
                    self.note_reason(variable, operand);
                    decided.push_back(variable);
                }
            }
        }
    }
}
