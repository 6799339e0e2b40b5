//! Checkpoints: a search is saved between two rounds, and resumed.
//!
//! Users keep what this writes, so the order of the values and their types are a released format.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering::Relaxed;

use common::Stop;
use if_ir::{Refinement, System};

use super::bfs::{Bfs, Shared, Store};
use super::visited::Visited;
use crate::store::{Ancestry, Layout, Reader, Writer};

/// Where the search for safety is kept. Its implementation vouches that the bytes are whole, and of this system and search.
pub trait Checkpoints: Sync {
    /// Whether it is time for another. It is asked often, so it must be cheap.
    fn is_due(&self) -> bool;

    /// Keeps what `write` writes, in place of the last. The nodes of a cluster call this together.
    fn save(&self, write: &dyn Fn(&mut dyn Write) -> io::Result<()>);

    /// The one to resume from, if any, with the version of its format.
    fn open(&self) -> Option<(u32, Box<dyn Read + '_>)>;
}

/// The version of what [`Checkpoints::save`] is given to write.
pub const CHECKPOINT_VERSION: u32 = 2;

/// A checkpoint that has been read as far as it tells which search it is of.
struct Opened<'a> {
    version: u32,
    refinements: Vec<Refinement>,
    /// Whether transitions are interleaved in it. Version 1 has only the main search, and does not say.
    is_interleaved: Option<bool>,
    reader: Reader<'a>,
}

fn open(checkpoints: &dyn Checkpoints) -> Result<Option<Opened<'_>>, Stop> {
    let Some((version, bytes)) = checkpoints.open() else { return Ok(None) };
    let mut reader = Reader::new(bytes);
    let refinements = reader.get().ok_or(Stop::Checkpoint)?;
    let is_interleaved = if version == 1 { None } else { Some(reader.get().ok_or(Stop::Checkpoint)?) };
    Ok(Some(Opened { version, refinements, is_interleaved, reader }))
}

/// Whether transitions are interleaved in the search that is to be resumed, if there is one.
pub(crate) fn is_interleaved(checkpoints: &dyn Checkpoints) -> Option<bool> {
    Some(open(checkpoints).ok()??.is_interleaved == Some(true))
}

/// Refines `system` as far as it had been at the checkpoint.
pub(super) fn refine(system: &mut System, checkpoints: &dyn Checkpoints) {
    if let Ok(Some(opened)) = open(checkpoints) {
        system.refine_as(&opened.refinements);
    }
}

impl Bfs<'_> {
    pub(super) fn save(&self) {
        let Shared { interpreter, options, components, tree, .. } = self.shared;
        let Some(checkpoints) = options.checkpoints else { return };
        let states = self.counters.states.load(Relaxed);
        checkpoints.save(&|to| {
            let mut writer = Writer::new(to);
            writer.put(&interpreter.system().refinements);
            writer.put(&interpreter.system().options.interleave);
            writer.put(&(states, self.tally(), &self.stage, &self.explored.observations, &self.exchange));
            components.save(&mut writer);
            tree.save(&mut writer);
            self.store.layout.save(&mut writer);
            self.store.ancestry.save(&mut writer);
            writer.put_all(self.frontier.blocks.len(), &self.frontier.blocks);
            self.store.visited.save(states, &mut writer);
            writer.finish()
        });
    }

    /// The number of states in the checkpoint of this search, if there is one. One of a coarser system is of no use.
    pub(super) fn restore(&mut self) -> Result<Option<u64>, Stop> {
        let Shared { interpreter, search, options, .. } = self.shared;
        let (opened, system) = (options.checkpoints.map_or(Ok(None), open)?, interpreter.system());
        let Some(Opened { version, refinements, is_interleaved, mut reader }) = opened else {
            return Ok(None);
        };
        // Version 1 paused only at outputs, so it never holds the search of a challenge.
        let is_interleaved = is_interleaved.unwrap_or(system.options.pauses_only_at_outputs);
        if refinements != system.refinements || is_interleaved != system.options.interleave {
            return Ok(None);
        }
        let states = self.restore_tables(&mut reader, version).ok_or(Stop::Checkpoint)?;
        // If the table does not fit, the report tells how many states it has.
        self.counters.states.store(states, Relaxed);
        self.store.visited = Visited::restore(search, states, &mut reader)?;
        Ok(Some(states))
    }

    /// Returns the number of states.
    fn restore_tables(&mut self, reader: &mut Reader, version: u32) -> Option<u64> {
        let Shared { interpreter, options, components, tree, .. } = self.shared;
        let (states, tally, stage, observations, exchange): (_, _, _, _, Option<_>) = reader.get()?;
        match version {
            _ if exchange.is_some() != options.peers.is_some() => return None,
            1 => components.restore_version_1(reader, &interpreter.system().options)?,
            _ => components.restore(reader)?,
        }
        tree.restore(reader)?;
        let (layout, ancestry) = (Layout::restore(tree, reader)?, Ancestry::restore(reader)?);
        self.store = Store { layout, ancestry, visited: Visited::Nothing };
        self.frontier.blocks = reader.get_all()?;
        (self.stage, self.exchange) = (stage, exchange);
        (self.workers[0].tally, self.explored.observations) = (tally, observations);
        Some(states)
    }
}
