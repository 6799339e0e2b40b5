//! A search written down between two rounds, and taken up again.
//!
//! Users keep what this writes, so the order of the values and their types are a released format.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering::Relaxed;

use if_ir::{Shortfall, System};

use super::sweep::Sweep;
use super::visited::Visited;
use crate::Stop;
use crate::store::{Ancestry, Layout, Reader, Writer};

/// Where the search for safety is kept. The keeper vouches that the bytes are whole, and of this system and search.
pub trait Checkpoints: Sync {
    /// Whether it is time for another. It is asked often, so it must be cheap.
    fn is_due(&self) -> bool;

    /// Keeps what `write` writes, in place of the last. The nodes of a cluster call this together.
    fn save(&self, write: &dyn Fn(&mut dyn Write) -> io::Result<()>);

    /// The one to resume from, if any.
    fn open(&self) -> Option<Box<dyn Read + '_>>;
}

/// Refines `system` as far as it had been at the checkpoint.
pub(super) fn refine(system: &mut System, checkpoints: &dyn Checkpoints) {
    if let Some(refinements) = checkpoints.open().and_then(|it| Reader::new(it).get::<Vec<Shortfall>>()) {
        system.refine_as(&refinements);
    }
}

impl Sweep<'_> {
    pub(super) fn save(&self) {
        let Some(checkpoints) = self.course.checkpoints else { return };
        let states = self.counters.states.load(Relaxed);
        checkpoints.save(&|to| {
            let mut writer = Writer::new(to);
            writer.put(&self.shared.interpreter.system().refinements);
            writer.put(&(states, self.tally(), &self.stage, &self.explored.harvest, &self.spread));
            self.shared.components.save(&mut writer);
            self.shared.tree.save(&mut writer);
            self.layout.save(&mut writer);
            self.ancestry.save(&mut writer);
            writer.put_all(self.frontier.len(), &self.frontier);
            self.visited.save(states, &mut writer);
            writer.finish()
        });
    }

    /// Returns whether there was a checkpoint of this search. One of a coarser system is of no more use.
    pub(super) fn restore(&mut self) -> Result<bool, Stop> {
        let Some(mut reader) = self.course.checkpoints.and_then(|it| it.open()).map(Reader::new) else {
            return Ok(false);
        };
        let refinements: Vec<Shortfall> = reader.get().ok_or(Stop::Checkpoint)?;
        if refinements != self.shared.interpreter.system().refinements {
            return Ok(false);
        }
        let states = self.restore_tables(&mut reader).ok_or(Stop::Checkpoint)?;
        // If the table does not fit, the report tells how many states it has.
        self.counters.states.store(states, Relaxed);
        self.visited = Visited::restore(self.search, states, &mut reader)?;
        self.begin_with(states);
        Ok(true)
    }

    /// Returns the number of states.
    fn restore_tables(&mut self, reader: &mut Reader) -> Option<u64> {
        let (states, tally, stage, harvest, spread): (_, _, _, _, Option<_>) = reader.get()?;
        (spread.is_some() == self.course.peers.is_some()).then_some(())?;
        self.shared.components.restore(reader)?;
        self.shared.tree.restore(reader)?;
        self.layout = Layout::restore(&self.shared.tree, reader)?;
        self.ancestry = Ancestry::restore(reader)?;
        self.frontier = reader.get_all()?;
        (self.workers[0].tally, self.stage, self.explored.harvest, self.spread) =
            (tally, stage, harvest, spread);
        Some(states)
    }
}
