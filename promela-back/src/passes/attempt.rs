//! Runs statements with every sequence of choices in turn, and undoes a step that a full port holds back.
//!
//! The choices of a run are kept on a tape, which counts up like an odometer.

use std::collections::BTreeSet;

use crate::cells::{Home, MAX_INT};
use crate::syntax::{Block, CellId, Ex, Label, Stmt, TRUE, has_choice, rewrite, walk};
use crate::writer::Writer;

/// The most choices of one run.
const TAPE: i64 = 32;

struct Tape {
    choices: CellId,
    widths: CellId,
    length: Ex,
    cursor: Ex,
}

/// A step is tried with free choices. If that is blocked, all choices are searched. A run that goes through
/// is undone too, and then repeated with its labels and warnings.
fn phase(name: &str) -> Ex {
    let phases = ["TRY", "SEARCH", "COMMIT"];
    Ex::Named(format!("PHASE__{name}").into(), phases.iter().position(|it| *it == name).unwrap_or(0) as i64)
}

impl Writer<'_> {
    fn tape(&mut self) -> Tape {
        let [choices, widths] = ["tape", "widths"]
            .map(|it| self.helper(&format!("sdl__{it}"), &Home::Scratch, TAPE as u32, 32_766));
        Tape { choices, widths, length: self.register("tape_length"), cursor: self.register("cursor") }
    }

    /// Makes each choice of `block` follow the tape. Past its end the choice is free if `is_free`, else the first.
    fn follow_tape(&mut self, block: &mut Block, is_free: &Ex, dead_end: &Label) {
        let Tape { choices, widths, length, cursor } = self.tape();
        rewrite(block, &mut |stmt| {
            let Stmt::Choice(arms) = stmt else { return vec![stmt] };
            self.block(|w| {
                let (choice, count) = (choices.at(&cursor), arms.len() as i64);
                w.bound(cursor.below(TAPE), &format!("a step makes more than {TAPE} choices"));
                w.when(&cursor.is(&length), |w| {
                    let free =
                        (0..count).map(|at| (TRUE, vec![Stmt::Assign(choice.clone(), at.into())])).collect();
                    w.either(is_free, |w| w.emit(Stmt::Choice(free)), |w| w.set(&choice, 0));
                    w.set(&widths.at(&cursor), count);
                    w.set(&length, length.plus(1));
                });
                w.set(&cursor, cursor.plus(1));
                let taken = choices.at(cursor.minus(1));
                let arms = (0..)
                    .zip(arms)
                    .map(|(at, (guard, body))| (taken.is(Ex::Int(at)).and(guard), body))
                    .collect();
                w.emit(Stmt::If(arms, vec![Stmt::Goto(dead_end.clone())]));
            })
        });
    }

    /// Goes to `again` with the next sequence of choices, if there is one.
    fn advance(&mut self, again: &Label) {
        let Tape { choices, widths, length, .. } = self.tape();
        let (last, shorten) = (length.minus(1), Stmt::Assign(length.clone(), length.minus(1)));
        self.emit(Stmt::While(
            length.above(0).and(choices.at(&last).plus(1).is(widths.at(&last))),
            vec![shorten],
        ));
        self.when(&length.above(0), |w| {
            w.set(&choices.at(&last), choices.at(&last).plus(1));
            w.emit(Stmt::Goto(again.clone()));
        });
    }

    /// Runs `block`, which may jump to `next` as its end, once in every way.
    pub fn every_way(&mut self, mut block: Block, next: Label) -> Block {
        if !has_choice(&block) {
            block.push(Stmt::Label(next));
            return block;
        }
        self.follow_tape(&mut block, &false.into(), &next);
        let (tape, again) = (self.tape(), self.label("again"));
        self.block(|w| {
            w.set(&tape.length, 0);
            w.emit(Stmt::Label(again.clone()));
            w.set(&tape.cursor, 0);
            w.extend(block);
            w.emit(Stmt::Label(next));
            w.advance(&again);
        })
    }

    /// A step that has either its whole effect followed by `taken`, or only that of `refused`.
    pub fn attempt(&mut self, mut body: Block, taken: Block, refused: Block) -> Block {
        let (now, has_choices) = (self.register("phase"), has_choice(&body));
        let [again, undo, out] = ["again", "blocked", "out"].map(|it| self.label(it));
        let changed: BTreeSet<CellId> = walk(&body).flat_map(Stmt::written).collect();
        let [save, restore] =
            [true, false].map(|saves| self.block(|w| changed.iter().for_each(|id| w.back_up(*id, saves))));
        rewrite(&mut body, &mut |stmt| match stmt {
            Stmt::Blocked => vec![Stmt::Goto(undo.clone())],
            Stmt::Print(..) | Stmt::Report(_) => vec![Stmt::when(now.is(phase("COMMIT")), vec![stmt])],
            other => vec![other],
        });
        let tape = has_choices.then(|| self.tape());
        if has_choices {
            self.follow_tape(&mut body, &now.is(phase("TRY")), &undo);
        }
        self.block(|w| {
            w.extend(save);
            w.set(&now, phase("TRY"));
            tape.iter().for_each(|tape| w.set(&tape.length, 0));
            w.emit(Stmt::Label(again.clone()));
            tape.iter().for_each(|tape| w.set(&tape.cursor, 0));
            w.extend(body);
            w.when(&now.is(phase("COMMIT")), |w| w.extend([taken, vec![Stmt::Goto(out.clone())]].concat()));
            w.set(&now, phase("COMMIT"));
            w.emit(Stmt::Label(undo));
            w.extend(restore);
            w.when(&now.is(phase("COMMIT")), |w| w.emit(Stmt::Goto(again.clone())));
            if let Some(tape) = tape {
                let search = [(now.clone(), phase("SEARCH")), (tape.length, 0.into())]
                    .map(|it| Stmt::Assign(it.0, it.1));
                w.when(&now.is(phase("TRY")), |w| {
                    w.extend([search.into(), vec![Stmt::Goto(again.clone())]].concat())
                });
                w.advance(&again);
            }
            w.extend(refused);
            w.emit(Stmt::Label(out));
        })
    }

    /// Runs `body` in every way and undoes it, to set `held` if each way is blocked. A way that is cut is not.
    pub fn trial(&mut self, mut body: Block, held: &Ex) -> Block {
        let [again, through, undo] = ["again", "through", "blocked"].map(|it| self.label(it));
        let changed: BTreeSet<CellId> = walk(&body).flat_map(Stmt::written).collect();
        let [save, restore] =
            [true, false].map(|saves| self.block(|w| changed.iter().for_each(|id| w.back_up(*id, saves))));
        rewrite(&mut body, &mut |mut stmt| {
            if let Stmt::Label(label) | Stmt::Goto(label) = &mut stmt {
                *label = format!("{label}_tried").into();
            }
            vec![stmt]
        });
        let tape = has_choice(&body).then(|| self.tape());
        if tape.is_some() {
            self.follow_tape(&mut body, &false.into(), &undo);
        }
        rewrite(&mut body, &mut |stmt| match stmt {
            Stmt::Blocked => vec![Stmt::Goto(undo.clone())],
            Stmt::Check { holds, .. } => vec![Stmt::when(holds.not(), vec![Stmt::Goto(through.clone())])],
            Stmt::Print(..) | Stmt::Report(_) => Vec::new(),
            other => vec![other],
        });
        self.block(|w| {
            w.extend(save);
            w.set(held, true);
            tape.iter().for_each(|tape| w.set(&tape.length, 0));
            w.emit(Stmt::Label(again.clone()));
            tape.iter().for_each(|tape| w.set(&tape.cursor, 0));
            w.extend(body);
            w.emit(Stmt::Label(through));
            w.set(held, false);
            w.emit(Stmt::Label(undo));
            w.extend(restore);
            tape.iter().for_each(|_| w.when(held, |w| w.advance(&again)));
        })
    }

    /// Copies a variable or queue of the state to its backup, or back.
    fn back_up(&mut self, id: CellId, saves: bool) {
        let cell = self.facts.cells[id].clone();
        let name = format!("sdl__saved{}", id.0);
        let Home::Queue(layout) = &cell.home else {
            if cell.home == Home::State {
                let backup = self.helper(&name, &Home::Scratch, cell.size, cell.high + 1);
                self.facts.cells.admit(backup, (cell.low, cell.high), (cell.low, cell.high));
                self.facts.cells.learn(backup, |it| &mut it.may_be_undefined, cell.may_be_undefined);
                let (from, to) = if saves { (id, backup) } else { (backup, id) };
                self.each_value(cell.size.into(), |w, at| w.set(&to.at(at), from.at(at)));
            }
            return;
        };
        let width = layout.buffer.len() as u32;
        let backup = self.helper(&name, &Home::Scratch, cell.size * layout.capacity * width, MAX_INT);
        let lengths =
            self.helper(&format!("{name}_length"), &Home::Scratch, cell.size, layout.capacity.into());
        self.repeat(&i64::from(cell.size).into(), |w, at| {
            let (queue, length) = (id.at(at), lengths.at(at));
            if saves {
                w.set(&length, queue.length())
            } else {
                w.flush(&queue)
            }
            w.count_to(&length, |w, message| {
                let first = at.times(i64::from(layout.capacity)).plus(message).times(i64::from(width));
                let fields: Vec<Ex> = [queue.clone()]
                    .into_iter()
                    .chain((0..width.into()).map(|it: i64| backup.at(first.plus(it))))
                    .collect();
                if saves {
                    w.emit(Stmt::Receive(false, fields.clone()));
                }
                w.emit(Stmt::Send(fields));
            });
        });
    }
}
