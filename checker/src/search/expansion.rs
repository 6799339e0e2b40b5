//! One thread's means to expand a packed state: by the shortcuts if it can, and under the reductions that are in use.

use serde::{Deserialize, Serialize};

use super::batch::Batch;
use super::bfs::Shared;
use super::observations::Origin;
use super::state_checker::StateChecker;
use super::worker::{Level, Pause};
use crate::reduction::{Pruner, Sorter};
use crate::store::{Layout, Link, Packer};
use crate::successors::{Expander, Shortcuts, Successors, Units};

/// The most symmetric states that count for one state, so that their sum cannot overflow.
const MAX_SYMMETRIC: u64 = 1 << 10;

/// The steps so far.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub possible: u64,
    pub taken: u64,
    /// How many other states the targets of those taken stand for.
    pub symmetric: u64,
}

impl Tally {
    pub fn plus(self, Self { possible, taken, symmetric }: Self) -> Self {
        let (possible, taken) = (self.possible + possible, self.taken + taken);
        Self { possible, taken, symmetric: self.symmetric + symmetric }
    }
}

pub(super) struct Expansion<'a> {
    shared: &'a Shared<'a>,
    pub expander: Expander<'a>,
    pub shortcuts: Option<Shortcuts<'a>>,
    pruner: Option<Pruner<'a>>,
    sorter: Option<Sorter<'a>>,
    pub checker: StateChecker<'a>,
    pub packer: Packer<'a>,
    successors: Successors,
    pub batch: Batch,
    /// What the reductions did to the batch: `possible` counts only the steps left out.
    pub saved: Tally,
}

impl<'a> Expansion<'a> {
    pub fn new(shared: &'a Shared<'a>) -> Self {
        Self {
            shared,
            expander: Expander::new(shared.interpreter, shared.components),
            shortcuts: None,
            pruner: shared.partial_order.as_ref().map(Pruner::new),
            sorter: shared.symmetry.as_ref().map(|it| Sorter::new(it, shared.components)),
            checker: StateChecker::new(shared),
            packer: Packer::new(&shared.tree),
            successors: Successors::default(),
            saved: Tally::default(),
            batch: Batch::default(),
        }
    }

    pub fn set_layout(&mut self, layout: &Layout) {
        self.batch.forget();
        self.checker.set_layout(layout);
        let events = self.checker.watched_events();
        self.shortcuts = events.and_then(|it| Shortcuts::new(&self.expander, &self.shared.tree, layout, it));
    }

    /// Adds the successors of `word` to the batch, and notes what is wrong with the state and its steps.
    #[inline]
    pub fn expand(&mut self, level: &Level, word: u64, origin: Origin) -> Result<(), Pause> {
        let Self { expander, packer, batch, .. } = self;
        let pruner = self.pruner.as_mut().filter(|_| level.mode.prunes);
        let choice = pruner.and_then(|it| it.choose(expander, packer.unpack(level.layout, word)));
        self.saved.possible += choice.map_or(0, |it| u64::from(it.left_out));
        let (only, first) = (choice.map(|it| it.units), batch.candidates.len());
        let add = |word, code: u32| batch.add(word, Link { parent: origin.state, code: code.into() });
        let shortcuts = self.shortcuts.as_mut().filter(|_| !level.mode.sorts);
        // Two calls, so that the one without a choice is compiled without its tests.
        let expand = |it: &mut Shortcuts| match only {
            None => it.expand(expander, word, None, add),
            Some(_) => it.expand(expander, word, only, add),
        };
        if shortcuts.and_then(expand).is_none() {
            batch.candidates.truncate(first);
            self.in_general(level, word, only, origin).ok_or(Pause::Widen)?;
        }
        if self.checker.is_unchecked(word) || origin.state == 0 {
            let source = self.packer.unpack(level.layout, word);
            self.checker.check_state(&mut self.expander, source, origin);
        }
        Ok(())
    }

    /// Does without the shortcuts. `None` if a successor does not fit the layout.
    #[inline(never)]
    fn in_general(&mut self, level: &Level, word: u64, only: Option<Units>, origin: Origin) -> Option<()> {
        let Self { expander, packer, successors, .. } = self;
        expander.expand(packer.unpack(level.layout, word), only, successors);
        self.checker.check_steps(expander, packer.vector(), successors, origin);
        for (code, edge) in successors.codes(self.shared.interpreter) {
            let mut changes = successors.changes(edge);
            if let Some(sorter) = self.sorter.as_mut().filter(|_| level.mode.sorts) {
                let (sorted, orbit) = sorter.sort_changed(packer.vector(), changes);
                self.saved.symmetric += orbit.saturating_sub(1).min(MAX_SYMMETRIC);
                changes = sorted;
            }
            self.batch.add(packer.pack(level.layout, word, changes)?, Link { parent: origin.state, code });
        }
        Some(())
    }
}
