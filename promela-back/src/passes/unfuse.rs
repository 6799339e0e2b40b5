//! Takes the `d_step`s out of a file that has more of them than Spin has room for.
//!
//! Spin keeps the parts of the present `d_step` in one table with the exits of all earlier ones. Either all stay or
//! none does, since the verifier undoes a plain statement by the hidden cells that it names, and a later `d_step`
//! would not restore those.

use super::fuse::weight;
use crate::syntax::{Block, File, Stmt, TRUE, rewrite, walk};

/// Outside a `d_step`, one transition of the verifier may change this many variables.
const MAX_CHANGES: usize = 255;

/// Why a file cannot do without `d_step`s.
pub enum Need {
    ExternalCode,
    WideSignal,
}

/// Leaves plain atomic sequences, unless the `d_step`s fit into a table of `room` entries.
pub fn unfuse(file: &mut File, room: usize) -> Result<(), Need> {
    let statements = || file.proctypes.iter().flat_map(|it| walk(&it.body)).chain(walk(&file.init));
    let all = || statements().chain(walk(&file.after_step));
    let has_epilogue = statements().filter(|it| **it == Stmt::AfterStep).count();
    let longest = all().filter(|it| is_d_step(it)).map(|it| walk(it.blocks()[0]).map(weight).sum()).max();
    if exits(statements()) + has_epilogue * exits(walk(&file.after_step)) + longest.unwrap_or(0) <= room {
        return Ok(());
    }
    if file.code.is_some() {
        return Err(Need::ExternalCode);
    }
    if all().any(|it| matches!(it, Stmt::Receive(_, fields) if fields.len() > MAX_CHANGES)) {
        return Err(Need::WideSignal);
    }
    let bodies = file.proctypes.iter_mut().map(|it| &mut it.body);
    bodies.chain([&mut file.init, &mut file.after_step]).for_each(dissolve);
    Ok(())
}

fn is_d_step(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::DStep(_))
}

/// Those that are whole options of one `do` share their exit.
fn exits<'s>(statements: impl Iterator<Item = &'s Stmt>) -> usize {
    let (mut all, mut shared) = (0, 0);
    for stmt in statements {
        all += usize::from(is_d_step(stmt));
        if let Stmt::Do(options) = stmt {
            shared += options.iter().flatten().filter(|it| is_d_step(it)).count().saturating_sub(1);
        }
    }
    all - shared
}

fn dissolve(block: &mut Block) {
    keep_options_atomic(block);
    rewrite(block, &mut |stmt| if let Stmt::DStep(body) = stmt { body } else { vec![stmt] });
    break_merges(block);
}

fn keep_options_atomic(block: &mut Block) {
    for stmt in block {
        let Stmt::Do(options) = stmt else { continue };
        for option in options.iter_mut().flatten() {
            if let Stmt::DStep(body) = option {
                *option = Stmt::Atomic(std::mem::take(body));
            }
        }
    }
}

/// Spin merges the assignments that follow each other into one transition. A condition ends that.
fn break_merges(block: &mut Block) {
    let mut changes = 0;
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().into_iter().for_each(break_merges);
        let own = match &stmt {
            Stmt::Assign(..) | Stmt::Receive(..) => stmt.written().len(),
            Stmt::If(..) | Stmt::Choice(_) | Stmt::While(..) | Stmt::AfterStep => MAX_CHANGES,
            _ => 0,
        };
        // The other half is left for what comes before and after the block.
        if matches!(stmt, Stmt::Assign(..)) && changes >= MAX_CHANGES / 2 {
            block.push(Stmt::Await(TRUE));
            changes = 0;
        }
        changes += own;
        block.push(stmt);
    }
}
