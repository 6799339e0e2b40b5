//! Which lines of the source a search has reached.

use std::collections::BTreeMap;

use checker::Reached;
use if_ir::Place;

/// What became of the actions and triggers on a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    Reached,
    Partly,
    Unreached,
}

/// The coverage of each line with behaviour on it, by file and line. An action is reached if any copy of it is.
pub fn of(reached: &Reached) -> BTreeMap<(u32, u32), Coverage> {
    let mut places: BTreeMap<Place, bool> = BTreeMap::new();
    for (place, is_reached) in reached.places() {
        *places.entry(place).or_default() |= is_reached;
    }
    let mut lines = BTreeMap::new();
    for (place, is_reached) in places {
        let own = if is_reached { Coverage::Reached } else { Coverage::Unreached };
        lines
            .entry((place.file, place.line))
            .and_modify(|it| *it = if *it == own { own } else { Coverage::Partly })
            .or_insert(own);
    }
    lines
}
