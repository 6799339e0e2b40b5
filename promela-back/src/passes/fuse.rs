//! Puts as much of an atomic sequence into `d_step`s as Spin allows.
//!
//! A `d_step` makes no choice, does not wait, is neither entered nor left by a jump, and has at most 2048 parts.

use std::collections::{BTreeMap, BTreeSet};

use crate::syntax::{Block, CellId, Label, Stmt, Term, rewrite, walk};

/// Well below those 2048, since [`weight`] only estimates.
const MAX_WEIGHT: usize = 1500;

/// `exit` gives a new label for the end of a `d_step`, where a failed check leads. The verifier does not restore
/// the `hidden` cells.
pub fn fuse(block: Block, hidden: &BTreeSet<CellId>, exit: &mut dyn FnMut() -> Label) -> Block {
    let mut jumps = BTreeMap::new();
    for stmt in walk(&block) {
        if let Stmt::Goto(label) = stmt {
            *jumps.entry(label.clone()).or_insert(0) += 1;
        }
    }
    Fuser { jumps, hidden, exit }.block(block)
}

struct Fuser<'a> {
    /// How many jumps lead to each label.
    jumps: BTreeMap<Label, i64>,
    hidden: &'a BTreeSet<CellId>,
    exit: &'a mut dyn FnMut() -> Label,
}

/// Whether a statement can be part of a `d_step`.
fn can_fuse(stmt: &Stmt) -> bool {
    use Stmt::*;
    match stmt {
        Await(guard) => !guard.has(&|part| *part == Term::word("timeout")),
        _ => !matches!(stmt, Choice(_) | Pause(_) | SwitchOff(_) | Run(..) | AfterStep | DetectVerifier),
    }
}

/// No less than the parts that Spin makes of a statement, without those in its blocks.
pub(super) fn weight(stmt: &Stmt) -> usize {
    match stmt {
        Stmt::Comment(_) => 0,
        Stmt::Check { .. } | Stmt::While(..) => 8,
        Stmt::If(arms, _) => 4 + arms.len(),
        _ => 1,
    }
}

impl Fuser<'_> {
    fn block(&mut self, block: Block) -> Block {
        let (mut rest, mut fused) = (std::collections::VecDeque::from(block), Vec::new());
        while !rest.is_empty() {
            let length = self.longest_run(rest.make_contiguous());
            let mut run: Block = rest.drain(..length.max(1)).collect();
            let is_trivial =
                run.iter().map(weight).sum::<usize>() <= 1 && run.iter().all(|it| self.can_undo(it));
            if length == 0 {
                self.guard_against_backtracking(&mut run[0]);
                run[0].blocks_mut().into_iter().for_each(|inner| *inner = self.block(std::mem::take(inner)));
            } else if !is_trivial {
                run = vec![self.d_step(run)];
            }
            fused.extend(run);
        }
        fused
    }

    /// Outside a `d_step`, the verifier undoes a statement by its index or its fields, which must still be the same.
    fn can_undo(&self, stmt: &Stmt) -> bool {
        let needed = match stmt {
            Stmt::Assign(Term::Cell(_, index), _) => std::slice::from_ref(&**index),
            Stmt::Send(all) => &all[..1],
            Stmt::Receive(_, all) => all,
            _ => &[],
        };
        !needed.iter().any(|it| self.names_hidden(it))
    }

    fn names_hidden(&self, term: &Term) -> bool {
        term.has(&|part| part.cell().is_some_and(|id| self.hidden.contains(&id)))
    }

    /// Outside a `d_step`, the verifier comes back to an `if` to try its later guards, and hidden cells have other
    /// values by then. It does not try an `else` again, so those guards go there.
    fn guard_against_backtracking(&self, stmt: &mut Stmt) {
        let Stmt::If(arms, otherwise) = stmt else { return };
        if arms.iter().skip(1).any(|(guard, _)| self.names_hidden(guard)) {
            *otherwise = vec![Stmt::If(arms.split_off(1), std::mem::take(otherwise))];
        }
    }

    /// How many statements from the first on can be one `d_step`.
    fn longest_run(&self, block: &[Stmt]) -> usize {
        // For each label that occurs, how many of it and its jumps are still missing.
        let (mut missing, mut total, mut longest) = (BTreeMap::new(), 0, 0);
        for (at, top) in block.iter().enumerate() {
            for stmt in walk(std::slice::from_ref(top)) {
                total += weight(stmt);
                if total > MAX_WEIGHT || !can_fuse(stmt) {
                    return longest;
                }
                if let Stmt::Label(label) | Stmt::Goto(label) = stmt {
                    let count =
                        missing.entry(label).or_insert_with(|| self.jumps.get(label).unwrap_or(&0) + 1);
                    *count -= 1;
                    if *count == 0 {
                        missing.remove(label);
                    }
                }
            }
            longest = if missing.is_empty() { at + 1 } else { longest };
        }
        longest
    }

    fn d_step(&mut self, mut run: Block) -> Stmt {
        let mut end = None;
        rewrite(&mut run, &mut |mut stmt| {
            if let Stmt::Check { exit, .. } = &mut stmt {
                *exit = Some(end.get_or_insert_with(&mut *self.exit).clone());
            }
            vec![stmt]
        });
        // A jump back to the first statement would count as one into the `d_step`.
        if let Some(Stmt::Label(_) | Stmt::While(..)) = run.iter().find(|it| !matches!(it, Stmt::Comment(_)))
        {
            run.insert(0, Stmt::Await(true.into()));
        }
        run.extend(end.map(Stmt::Label));
        Stmt::DStep(run)
    }
}
