//! Keeps the loops of the specification from hanging the verifier, which stores no state within a step.

use std::collections::{BTreeSet, VecDeque};

use if_ir::FindingKind;

use super::jumps::{Loops, cycles};
use crate::cells::{MAX_INT, Region};
use crate::syntax::{Block, CellId, LoopMark, Stmt, Term, rewrite, walk};
use crate::writer::Writer;

/// A loop without choices is watched for a repetition from this iteration on, so that short loops cost nothing.
const FIRST_WATCHED: i64 = 64;

/// One that neither ends nor repeats within so many is a `value-bound`.
const MAX_ITERATIONS: i64 = 1_000_000;

/// How often a loop with choices goes round, unless choices alone can leave it.
const MAX_OPEN_ITERATIONS: i64 = 1000;

/// Whether the verifier stores states within loops that make choices.
#[derive(Clone, Copy, PartialEq)]
pub enum Storing {
    Allowed,
    Never,
}

impl Writer<'_> {
    /// Puts a guard in place of each [`Stmt::LoopMark`].
    pub fn guard_loops(&mut self, block: &mut Block, storing: Storing) {
        let (all, spans): (Vec<&Stmt>, _) = (walk(block).collect(), cycles(block, Loops::Jumps));
        // For each mark in order: `None` if its loop has choices, else what that loop assigns.
        let mut kinds = VecDeque::new();
        let mut counters = Vec::new();
        for (at, stmt) in all.iter().enumerate() {
            let Stmt::LoopMark(mark) = stmt else { continue };
            let inside = spans.iter().find(|it| it.contains(&at)).map_or(&[][..], |span| &all[span.clone()]);
            let is_open = inside.iter().any(|stmt| matches!(stmt, Stmt::Choice(_)));
            if is_open && !mark.has_exit {
                counters.push(mark.counter.clone());
            }
            let assigned = inside.iter().flat_map(|it| it.written());
            kinds.push_back((!is_open).then(|| BTreeSet::from_iter(assigned)));
        }
        if kinds.is_empty() {
            return;
        }
        let iterations = self.hidden("sdl__laps");
        let (restart, place) = (Stmt::set(&iterations, 0), self.at.place);
        let mut is_watched = false;
        rewrite(block, &mut |stmt| {
            let Stmt::LoopMark(mark) = stmt else { return vec![stmt] };
            self.at.place = mark.place;
            self.block(|w| match kinds.pop_front().flatten().filter(|_| mark.is_head) {
                Some(assigned) => {
                    is_watched = true;
                    w.detect_repetition(&iterations, &assigned);
                }
                None => w.guard_open_loop(&mark, &counters, storing),
            })
        });
        if is_watched {
            rewrite(block, &mut |mut stmt| {
                if matches!(stmt, Stmt::Choice(_)) {
                    stmt.blocks_mut().into_iter().for_each(|arm| arm.insert(0, restart.clone()));
                }
                vec![stmt]
            });
            block.insert(0, restart);
        }
        self.at.place = place;
    }

    /// Brent's cycle detection: a loop that comes back to the values of an earlier iteration never ends.
    fn detect_repetition(&mut self, iterations: &Term, assigned: &BTreeSet<CellId>) {
        let mut pairs = Vec::new();
        for &id in assigned {
            let cell = self.facts.cells[id].clone();
            if !matches!(cell.region, Region::Queue(_)) {
                let earlier = self.helper(&format!("sdl__lap{}", id.0), &Region::Table, cell.size, MAX_INT);
                pairs.push((id, earlier, i64::from(cell.size)));
            }
        }
        self.draft.heads += 1;
        let [head, next, is_same] = ["head", "next", "same"].map(|it| self.hidden(&format!("sdl__lap_{it}")));
        let here = Term::Int(self.draft.heads);
        self.set(iterations, iterations.plus(1));
        self.when(&iterations.at_least(FIRST_WATCHED), |w| {
            w.set(&is_same, iterations.above(FIRST_WATCHED).and(head.is(&here)));
            let is_noted = iterations.is(FIRST_WATCHED).or(iterations.is(&next));
            for (id, earlier, size) in pairs {
                w.each_value(size, |w, at| {
                    w.set(&is_same, is_same.and(id.at(at).is(earlier.at(at))));
                    w.set(&earlier.at(at), is_noted.select(id.at(at), earlier.at(at)));
                });
            }
            w.check(is_same.not(), FindingKind::EndlessTransition, "this loop can never reach a state");
            let message = format!("a loop is still running after {MAX_ITERATIONS} laps");
            w.bound(iterations.below(MAX_ITERATIONS), &message);
            w.when(&is_noted, |w| {
                w.set(&head, here);
                w.set(&next, iterations.times(2));
            });
        });
    }

    /// An iteration of a loop with choices, or the entry to a body that has loops. Only `counters` need counting.
    fn guard_open_loop(&mut self, mark: &LoopMark, counters: &[Term], storing: Storing) {
        if counters.contains(&mark.counter) {
            self.set(&mark.counter, if mark.has_exit { 0.into() } else { mark.counter.plus(1) });
        }
        if !mark.has_exit {
            let message = format!("a loop with choices is still running after {MAX_OPEN_ITERATIONS} laps");
            self.bound(mark.counter.below(MAX_OPEN_ITERATIONS), &message);
        }
        if mark.is_head && storing == Storing::Allowed {
            // Waiting ends the atomic sequence, so the state is stored. Nobody else may move meanwhile.
            let busy = self.global("busy", 255);
            self.set(&busy, Term::word("_pid"));
            if self.has_claim() {
                // Beside a claim, `timeout` stays true for the whole atomic sequence. So init sets this flag instead.
                let may_resume = self.global("resume", 1);
                self.extend(vec![Stmt::Pause(may_resume.clone()), Stmt::Assign(may_resume, false.into())]);
            } else {
                self.emit(Stmt::Pause(Term::word("timeout")));
            }
            self.set(&busy, 0);
            self.draft.has_pauses = true;
        }
    }
}
