//! Jumps: which are needless, and which make loops.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use crate::syntax::{Block, Label, Stmt, rewrite, walk};

/// Drops the jumps to the very next statement, and then the labels that nothing jumps to.
pub fn tidy(block: &mut Block) {
    drop_jumps(block, &[]);
    let target = |stmt: &Stmt| if let Stmt::Goto(label) = stmt { Some(label.clone()) } else { None };
    let used: BTreeSet<Label> = walk(block).filter_map(target).collect();
    rewrite(block, &mut |stmt| match &stmt {
        Stmt::Label(label) if !used.contains(label) => Vec::new(),
        Stmt::If(..) if stmt.blocks().iter().all(|block| block.is_empty()) => Vec::new(),
        _ => vec![stmt],
    });
}

/// `after` has the labels at the place where `block` ends.
fn drop_jumps(block: &mut Block, after: &[Label]) {
    let mut next = after.to_vec();
    for mut stmt in std::mem::take(block).into_iter().rev() {
        match &stmt {
            Stmt::Goto(label) if next.contains(label) => continue,
            Stmt::Label(label) => next.push(label.clone()),
            Stmt::Comment(_) => {}
            _ => {
                let after = if matches!(stmt, Stmt::If(..) | Stmt::Choice(_)) { &next[..] } else { &[] };
                stmt.blocks_mut().into_iter().for_each(|inner| drop_jumps(inner, after));
                next.clear();
            }
        }
        block.push(stmt);
    }
    block.reverse();
}

/// Which loops [`cycles`] looks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Loops {
    Jumps,
    JumpsAndWhiles,
}

/// Disjoint ranges of positions in [`walk`], such that every cycle lies within one of them.
pub fn cycles(block: &[Stmt], loops: Loops) -> Vec<RangeInclusive<usize>> {
    let (mut labels, mut spans) = (BTreeMap::new(), Vec::new());
    for (at, stmt) in walk(block).enumerate() {
        match stmt {
            Stmt::Label(label) => _ = labels.insert(label, at),
            Stmt::Goto(label) => spans.extend(labels.get(label).map(|start| (*start, at))),
            Stmt::While(_, body) if loops == Loops::JumpsAndWhiles => {
                spans.push((at, at + walk(body).count()))
            }
            _ => {}
        }
    }
    spans.sort_unstable();
    let mut merged: Vec<RangeInclusive<usize>> = Vec::new();
    for (start, end) in spans {
        match merged.last_mut() {
            Some(last) if last.contains(&start) => *last = *last.start()..=end.max(*last.end()),
            _ => merged.push(start..=end),
        }
    }
    merged
}
