//! Local resolution, one block at a time. Each variable is expanded at most twice, so the time is linear.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Operand, Solver, Variable};
use crate::mcl::Abort;
use crate::mcl::equations::Block;
use crate::system::entry;

/// What is left of a variable once all that lies outside its block is solved.
pub(in crate::mcl) enum Rest {
    Decided(bool),
    /// The operands that it still depends on.
    Open(Vec<Variable>),
}

/// What the searches keep from one question to the next.
#[derive(Default)]
pub(super) struct Progress {
    /// For each variable, 0 until a search meets it. Then in a linear block it is one more than its position in
    /// the search, and in a general one it is one more than the number of its operands that are still open.
    marks: Vec<u32>,
    /// For each block, whether it has had a question.
    is_begun: Vec<bool>,
    /// For each general block: the variables that wait to be expanded, and those that have been.
    queues: FxHashMap<u32, (VecDeque<Variable>, Vec<Variable>)>,
    dependants: FxHashMap<Variable, Vec<Variable>>,
    stored: usize,
}

impl Progress {
    pub fn dependencies(&self) -> usize {
        self.stored
    }
}

impl Solver<'_> {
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

    /// Solves the operands in other blocks. Of those in its own, one with the value `unseen` counts as open.
    pub fn rest(&mut self, variable: Variable, unseen: Option<bool>) -> Result<Rest, Abort> {
        let (decisive, block, mut open) = (self.decisive(variable), self.block(variable), Vec::new());
        for (operand, _) in self.operands(variable)? {
            match operand {
                Operand::Variable(other) if self.block(other) == block => match self.values[other as usize] {
                    value if value.is_none() || value == unseen => open.push(other),
                    value if value == Some(decisive) => {
                        self.note_reason(variable, other);
                        return Ok(Rest::Decided(decisive));
                    }
                    _ => {}
                },
                _ if self.value(operand)? == decisive => return Ok(Rest::Decided(decisive)),
                _ => {}
            }
        }
        Ok(if open.is_empty() { Rest::Decided(!decisive) } else { Rest::Open(open) })
    }

    fn note_reason(&mut self, variable: Variable, reason: Variable) {
        if matches!(self.equations.blocks[self.block(variable) as usize], Block::General(_)) {
            self.reasons.insert(variable, reason);
        }
    }

    fn settle(&mut self, variable: Variable) -> Result<Rest, Abort> {
        let rest = self.rest(variable, None)?;
        if let Rest::Decided(value) = rest {
            self.values[variable as usize] = Some(value);
        }
        Ok(rest)
    }

    fn mark(&mut self, variable: Variable) -> &mut u32 {
        entry(&mut self.progress.marks, variable)
    }

    /// Finds a shortest path, even in a system without end, but forgets all that is not on it. So it serves only a
    /// block's first question, which for the outermost block is the only one.
    fn breadth_first(&mut self, start: Variable, wins: bool) -> Result<(), Abort> {
        let (mut found, mut next) = (vec![(start, 0)], 0);
        *self.mark(start) = 1;
        while let Some(&(variable, _)) = found.get(next) {
            match self.settle(variable)? {
                Rest::Decided(value) if value == wins => {
                    self.reasons.insert(variable, variable);
                    while next > 0 {
                        let (reason, parent) = found[next];
                        next = parent as usize;
                        self.values[found[next].0 as usize] = Some(wins);
                        self.reasons.insert(found[next].0, reason);
                    }
                    found.iter().for_each(|(variable, _)| *self.mark(*variable) = 0);
                    return Ok(());
                }
                Rest::Decided(_) => {}
                Rest::Open(open) => {
                    let new = open.into_iter().filter(|it| std::mem::replace(self.mark(*it), 1) == 0);
                    found.extend(new.map(|it| (it, next as u32)));
                }
            }
            next += 1;
        }
        found.iter().for_each(|(variable, _)| self.values[*variable as usize] = Some(!wins));
        Ok(())
    }

    /// A component that is finished has lost. At the first win, all that are not finished lead to it.
    fn depth_first(&mut self, start: Variable, wins: bool) -> Result<(), Abort> {
        // Each root is the mark at which a component starts, and whether that has a winning fixed point.
        let (mut open, mut roots) = (Vec::new(), Vec::<(u32, bool)>::new());
        let (mut path, mut pending) = (Vec::<(u32, usize)>::new(), vec![start]);
        loop {
            if let Some((mark, _)) = path.pop_if(|(_, floor)| *floor == pending.len()) {
                if roots.pop_if(|root| root.0 == mark).is_some() {
                    open.drain(mark as usize - 1..)
                        .for_each(|it: Variable| self.values[it as usize] = Some(!wins));
                }
                continue;
            }
            let Some(variable) = pending.pop() else { return Ok(()) };
            let has_won = match (self.values[variable as usize], *self.mark(variable)) {
                (Some(value), _) => value == wins,
                (None, 0) => match self.settle(variable)? {
                    Rest::Decided(value) => value == wins,
                    Rest::Open(operands) => {
                        open.push(variable);
                        *self.mark(variable) = open.len() as u32;
                        roots
                            .push((open.len() as u32, self.equations.signs[self.id(variable)] == Some(wins)));
                        path.push((open.len() as u32, pending.len()));
                        pending.extend(operands.into_iter().rev());
                        false
                    }
                },
                (None, mark) => {
                    let merged = roots.partition_point(|root| root.0 <= mark);
                    let is_winning = roots[merged - 1..].iter().any(|root| root.1);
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
                Rest::Decided(value) => self.pass_back(variable, value),
                Rest::Open(operands) => {
                    *self.mark(variable) += operands.len() as u32;
                    self.progress.stored += operands.len();
                    operands
                        .iter()
                        .for_each(|it| self.progress.dependants.entry(*it).or_default().push(variable));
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
