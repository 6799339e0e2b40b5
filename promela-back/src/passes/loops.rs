//! Keeps the loops of the specification from hanging the verifier, which stores no state within a step.

use std::collections::{BTreeSet, VecDeque};

use if_ir::FindingKind;

use super::jumps::cycles;
use crate::cells::{Home, MAX_INT};
use crate::syntax::{Block, CellId, Ex, Lap, Stmt, rewrite, walk};
use crate::writer::Writer;

/// A loop without choices is watched for a repetition from this lap on.
const FIRST_WATCHED: i64 = 64;
const MAX_LAPS: i64 = 1_000_000;

/// How often a loop with choices goes round, unless choices alone can leave it.
const MAX_OPEN_LAPS: i64 = 1000;

impl Writer<'_> {
    /// Puts a guard in place of each [`Stmt::Lap`]. With `may_store`, states are stored within loops with choices.
    pub fn guard_loops(&mut self, block: &mut Block, may_store: bool) {
        let (all, spans): (Vec<&Stmt>, _) = (walk(block).collect(), cycles(block, false));
        // For each lap in order: `None` if its loop has choices, else what that loop assigns.
        let mut kinds = VecDeque::new();
        let mut counters = Vec::new();
        for (at, stmt) in all.iter().enumerate() {
            let Stmt::Lap(lap) = stmt else { continue };
            let inside = spans.iter().find(|it| it.contains(&at)).map_or(&[][..], |span| &all[span.clone()]);
            let is_open = inside.iter().any(|stmt| matches!(stmt, Stmt::Choice(_)));
            counters.extend((is_open && !lap.has_exit).then(|| lap.counter.clone()));
            kinds.push_back(
                (!is_open).then(|| inside.iter().flat_map(|it| it.written()).collect::<BTreeSet<_>>()),
            );
        }
        if kinds.is_empty() {
            return;
        }
        let laps = self.helper("sdl__laps", &Home::Table, 1, MAX_INT).at(0);
        let (restart, place) = (Stmt::Assign(laps.clone(), 0.into()), self.place);
        let mut is_watched = false;
        rewrite(block, &mut |stmt| {
            let Stmt::Lap(lap) = stmt else { return vec![stmt] };
            self.place = lap.place;
            self.block(|w| match kinds.pop_front().flatten().filter(|_| lap.is_head) {
                Some(assigned) => {
                    is_watched = true;
                    w.watch(&laps, &assigned);
                }
                None => w.open_lap(&lap, counters.contains(&lap.counter), may_store),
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
        self.place = place;
    }

    /// Brent's cycle detection: a loop that comes back to the values of an earlier lap never ends.
    fn watch(&mut self, laps: &Ex, assigned: &BTreeSet<CellId>) {
        let mut pairs = Vec::new();
        for &id in assigned {
            let cell = self.facts.cells[id].clone();
            if !matches!(cell.home, Home::Queue(_)) {
                pairs.push((
                    id,
                    self.helper(&format!("sdl__lap{}", id.0), &Home::Table, cell.size, MAX_INT),
                    i64::from(cell.size),
                ));
            }
        }
        self.draft.heads += 1;
        let [head, next, is_same] = ["head", "next", "same"]
            .map(|it| self.helper(&format!("sdl__lap_{it}"), &Home::Table, 1, MAX_INT).at(0));
        let here = Ex::Int(self.draft.heads);
        self.set(laps, laps.plus(1));
        self.when(&laps.at_least(FIRST_WATCHED), |w| {
            w.set(&is_same, laps.above(FIRST_WATCHED).and(head.is(&here)));
            let is_noted = laps.is(FIRST_WATCHED).or(laps.is(&next));
            for (id, earlier, size) in pairs {
                w.each_value(size, |w, at| {
                    w.set(&is_same, is_same.and(id.at(at).is(earlier.at(at))));
                    w.set(&earlier.at(at), is_noted.select(id.at(at), earlier.at(at)));
                });
            }
            w.check(is_same.not(), FindingKind::EndlessTransition, "this loop can never reach a state");
            w.bound(laps.below(MAX_LAPS), &format!("a loop is still running after {MAX_LAPS} laps"));
            w.when(&is_noted, |w| {
                w.set(&head, here);
                w.set(&next, laps.times(2));
            });
        });
    }

    /// A lap of a loop with choices, or the entry to a body that has loops.
    fn open_lap(&mut self, lap: &Lap, is_counted: bool, may_store: bool) {
        if is_counted {
            self.set(&lap.counter, if lap.has_exit { 0.into() } else { lap.counter.plus(1) });
        }
        if !lap.has_exit {
            let message = format!("a loop with choices is still running after {MAX_OPEN_LAPS} laps");
            self.bound(lap.counter.below(MAX_OPEN_LAPS), &message);
        }
        if lap.is_head && may_store {
            // Waiting ends the atomic sequence, so the state is stored. Nobody else may move meanwhile.
            let busy = self.global("busy", 255);
            self.set(&busy, Ex::word("_pid"));
            if self.has_claim() {
                // Beside a claim, `timeout` stays true for the whole atomic sequence. So init gives the word.
                let may_resume = self.global("resume", 1);
                self.extend(vec![Stmt::Pause(may_resume.clone()), Stmt::Assign(may_resume, false.into())]);
            } else {
                self.emit(Stmt::Pause(Ex::word("timeout")));
            }
            self.set(&busy, 0);
            self.draft.has_pauses = true;
        }
    }
}
