//! Scratch variables are hidden from the state vector, so the verifier does not restore them when it
//! backtracks to a choice. Those that outlive a choice must be in the vector, and are cleared after the step.

use std::collections::{BTreeMap, BTreeSet};

use super::jumps::{Loops, cycles};
use crate::cells::Region;
use crate::syntax::{Block, CellId, Stmt, Term, walk};
use crate::writer::{MAX_UNROLLED, Writer};

impl Writer<'_> {
    /// Marks the scratch that `block` names both before and after a choice.
    pub fn find_spanning(&mut self, block: &[Stmt]) {
        let choices = walk(block).enumerate().filter(|(_, stmt)| matches!(stmt, Stmt::Choice(_)));
        let choices: Vec<usize> = choices.map(|(at, _)| at).collect();
        if choices.is_empty() {
            return;
        }
        let (loops, mut spans) = (cycles(block, Loops::JumpsAndWhiles), BTreeMap::new());
        for (at, stmt) in walk(block).enumerate() {
            let around = loops.iter().find(|it| it.contains(&at)).cloned().unwrap_or(at..=at);
            for id in stmt.mentioned() {
                // The guards of a choice are evaluated again after backtracking.
                let end = *around.end() + usize::from(matches!(stmt, Stmt::Choice(_)));
                let (_, last) = spans.entry(id).or_insert((*around.start(), end));
                *last = end.max(*last);
            }
        }
        for (id, (first, last)) in spans {
            let cell = &mut self.facts.cells[id];
            cell.spans_choice |=
                cell.region == Region::Scratch && choices.iter().any(|at| (first..last).contains(at));
        }
    }

    pub fn clear_spanning(&mut self, block: &mut Block) {
        let mut written: BTreeSet<CellId> = walk(block).flat_map(Stmt::written).collect();
        written.retain(|id| self.facts.cells[*id].spans_choice);
        for id in written {
            let size = self.facts.cells[id].size.into();
            block.extend(self.block(|w| w.each_value(size, |w, at| w.set(&id.at(at), 0))));
        }
    }

    /// Runs `body` with each index below `size`. It may stand within any other loop, and has none itself.
    pub fn each_value(&mut self, size: i64, mut body: impl FnMut(&mut Self, &Term)) {
        if size <= MAX_UNROLLED {
            return (0..size).for_each(|at| body(self, &at.into()));
        }
        let at = self.hidden("sdl__each");
        let body = self.block(|w| body(w, &at));
        self.count_with(&at, size, body);
    }
}
