//! Runs statements with every sequence of choices in turn, and undoes a step that a full port blocks.
//!
//! The choices of a run are recorded in a log. The sequences are enumerated in lexicographic order.

use std::collections::BTreeSet;

use crate::cells::{MAX_INT, MAX_SHORT, Region};
use crate::syntax::{
    Access, Block, CellId, FALSE, Label, Stmt, TRUE, Term, catch_failures, has_choice, rewrite, walk,
};
use crate::writer::Writer;

/// The most choices of one run.
const MAX_CHOICES: i64 = 32;

/// The variables that record a sequence of choices.
struct ChoiceLog {
    /// For each choice: the alternative that is taken, and how many there are.
    choices: CellId,
    widths: CellId,
    length: Term,
    cursor: Term,
}

/// A step is tried with free choices. If that is blocked, all choices are searched. A run that goes through
/// is undone too, and then repeated with its labels and warnings.
fn phases() -> [Term; 3] {
    let phase = |name: &str, number| Term::Named(name.into(), number);
    [phase("PHASE__TRY", 0), phase("PHASE__SEARCH", 1), phase("PHASE__COMMIT", 2)]
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Save,
    Restore,
}

impl Writer<'_> {
    fn choice_log(&mut self) -> ChoiceLog {
        let [choices, widths] = ["tape", "widths"]
            .map(|it| self.helper(&format!("sdl__{it}"), &Region::Scratch, MAX_CHOICES as u32, MAX_SHORT));
        ChoiceLog { choices, widths, length: self.register("tape_length"), cursor: self.register("cursor") }
    }

    /// Makes each choice of `block` follow the log. Past its end the choice is free if `is_free`, else the first.
    fn follow_log(&mut self, block: &mut Block, is_free: &Term, dead_end: &Label) {
        let ChoiceLog { choices, widths, length, cursor } = self.choice_log();
        rewrite(block, &mut |stmt| {
            let Stmt::Choice(arms) = stmt else { return vec![stmt] };
            self.block(|w| {
                let (choice, count) = (choices.at(&cursor), arms.len() as i64);
                w.bound(cursor.below(MAX_CHOICES), &format!("a step makes more than {MAX_CHOICES} choices"));
                w.when(&cursor.is(&length), |w| {
                    let free = (0..count).map(|at| (TRUE, vec![Stmt::set(&choice, at)])).collect();
                    w.either(is_free, |w| w.emit(Stmt::Choice(free)), |w| w.set(&choice, 0));
                    w.set(&widths.at(&cursor), count);
                    w.set(&length, length.plus(1));
                });
                w.set(&cursor, cursor.plus(1));
                let taken = choices.at(cursor.minus(1));
                let arms = (0_i64..).zip(arms).map(|(at, (guard, body))| (taken.is(at).and(guard), body));
                w.emit(Stmt::If(arms.collect(), vec![Stmt::Goto(dead_end.clone())]));
            })
        });
    }

    /// Goes to `again` with the next sequence of choices, if there is one.
    fn advance(&mut self, again: &Label) {
        let ChoiceLog { choices, widths, length, .. } = self.choice_log();
        let last = length.minus(1);
        let is_exhausted = length.above(0).and(choices.at(&last).plus(1).is(widths.at(&last)));
        self.emit(Stmt::While(is_exhausted, vec![Stmt::set(&length, &last)]));
        self.when(&length.above(0), |w| {
            w.set(&choices.at(&last), choices.at(&last).plus(1));
            w.emit(Stmt::Goto(again.clone()));
        });
    }

    /// Begins with an empty log, if there is one, and places the label `again` at which each run starts.
    fn begin_runs(&mut self, log: Option<&ChoiceLog>, again: &Label) {
        let (length, cursor) = log.map_or((&FALSE, &FALSE), |log| (&log.length, &log.cursor));
        self.set(length, 0);
        self.emit(Stmt::Label(again.clone()));
        self.set(cursor, 0);
    }

    /// Runs `block`, which may jump to `next` as its end, once with every sequence of choices.
    pub fn for_all_choices(&mut self, mut block: Block, next: Label) -> Block {
        if !has_choice(&block) {
            block.push(Stmt::Label(next));
            return block;
        }
        self.follow_log(&mut block, &FALSE, &next);
        let (log, again) = (self.choice_log(), self.label("again"));
        self.block(|w| {
            w.begin_runs(Some(&log), &again);
            w.extend(block);
            w.emit(Stmt::Label(next));
            w.advance(&again);
        })
    }

    /// A step that has either its whole effect followed by `taken`, or only that of `refused`.
    pub fn with_rollback(&mut self, mut body: Block, taken: Block, refused: Block) -> Block {
        let (phase, [trying, searching, committing]) = (self.register("phase"), phases());
        let [again, undo, out] = ["again", "blocked", "out"].map(|it| self.label(it));
        let [save, restore] = self.backups(&body);
        rewrite(&mut body, &mut |stmt| match stmt {
            Stmt::Blocked => vec![Stmt::Goto(undo.clone())],
            Stmt::Print(..) | Stmt::Report(_) => vec![Stmt::when(phase.is(&committing), vec![stmt])],
            other => vec![other],
        });
        let log = has_choice(&body).then(|| self.choice_log());
        if log.is_some() {
            self.follow_log(&mut body, &phase.is(&trying), &undo);
        }
        self.block(|w| {
            w.extend(save);
            w.set(&phase, &trying);
            w.begin_runs(log.as_ref(), &again);
            w.extend(body);
            w.when(&phase.is(&committing), |w| w.extend([taken, vec![Stmt::Goto(out.clone())]].concat()));
            w.set(&phase, &committing);
            w.emit(Stmt::Label(undo));
            w.extend(restore);
            w.when(&phase.is(&committing), |w| w.emit(Stmt::Goto(again.clone())));
            if let Some(log) = log {
                let search =
                    vec![Stmt::set(&phase, searching), Stmt::set(&log.length, 0), Stmt::Goto(again.clone())];
                w.emit_if(phase.is(&trying), search);
                w.advance(&again);
            }
            w.extend(refused);
            w.emit(Stmt::Label(out));
        })
    }

    /// Runs `body` with every sequence of choices and undoes it, to set `blocked` if each run is blocked rather than cut.
    pub fn dry_run(&mut self, mut body: Block, blocked: &Term) -> Block {
        let [again, through, undo] = ["again", "through", "blocked"].map(|it| self.label(it));
        let [save, restore] = self.backups(&body);
        rewrite(&mut body, &mut |mut stmt| {
            if let Stmt::Label(label) | Stmt::Goto(label) = &mut stmt {
                *label = format!("{label}_tried").into();
            }
            vec![stmt]
        });
        let log = has_choice(&body).then(|| self.choice_log());
        if log.is_some() {
            self.follow_log(&mut body, &FALSE, &undo);
        }
        catch_failures(&mut body, |_| vec![Stmt::Goto(through.clone())]);
        rewrite(&mut body, &mut |stmt| match stmt {
            Stmt::Blocked => vec![Stmt::Goto(undo.clone())],
            Stmt::Print(..) | Stmt::Report(_) => Vec::new(),
            other => vec![other],
        });
        self.block(|w| {
            w.extend(save);
            w.set(blocked, true);
            w.begin_runs(log.as_ref(), &again);
            w.extend(body);
            w.emit(Stmt::Label(through));
            w.set(blocked, false);
            w.emit(Stmt::Label(undo));
            w.extend(restore);
            if log.is_some() {
                w.when(blocked, |w| w.advance(&again));
            }
        })
    }

    /// What saves all that `body` changes, and what restores it.
    fn backups(&mut self, body: &Block) -> [Block; 2] {
        let changed: BTreeSet<CellId> = walk(body).flat_map(Stmt::written).collect();
        [Direction::Save, Direction::Restore]
            .map(|it| self.block(|w| changed.iter().for_each(|id| w.back_up(*id, it))))
    }

    /// Copies a variable or queue of the state to its backup, or back.
    fn back_up(&mut self, id: CellId, direction: Direction) {
        let saves = direction == Direction::Save;
        let cell = self.facts.cells[id].clone();
        let name = format!("sdl__saved{}", id.0);
        let Region::Queue(layout) = &cell.region else {
            if cell.region == Region::State {
                let backup = self.helper(&name, &Region::Scratch, cell.size, cell.high + 1);
                self.facts.cells.widen(backup, (cell.low, cell.high), (cell.low, cell.high));
                self.facts.cells.learn(backup, |it| &mut it.may_be_undefined, cell.may_be_undefined);
                let (from, to) = if saves { (id, backup) } else { (backup, id) };
                self.each_value(cell.size.into(), |w, at| w.set(&to.at(at), from.at(at)));
            }
            return;
        };
        let width = layout.buffer.len() as u32;
        let backup = self.helper(&name, &Region::Scratch, cell.size * layout.capacity * width, MAX_INT);
        let lengths =
            self.helper(&format!("{name}_length"), &Region::Scratch, cell.size, layout.capacity.into());
        self.repeat(&i64::from(cell.size).into(), |w, at| {
            let (queue, length) = (id.at(at), lengths.at(at));
            match direction {
                Direction::Save => w.set(&length, queue.length()),
                Direction::Restore => w.flush(&queue),
            }
            w.count_to(&length, |w, message| {
                let first = at.times(i64::from(layout.capacity)).plus(message).times(i64::from(width));
                let mut fields = vec![queue.clone()];
                fields.extend((0..i64::from(width)).map(|it| backup.at(first.plus(it))));
                if saves {
                    w.emit(Stmt::Receive(Access::Fifo, fields.clone()));
                }
                w.emit(Stmt::Send(fields));
            });
        });
    }
}
