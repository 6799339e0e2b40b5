//! What keeps growing, when a search does not end.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

use if_ir::{Place, VariableKind};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::store::Components;
use crate::{Growth, Interpreter, Slot};

/// How many ids of the instances are looked at in all, so that the report does not take long.
const SAMPLES: usize = 40_000;

/// A longer list would hide the likeliest.
const MAX_SUSPECTS: usize = 3;

/// No more values than this are no growth, even if some took long to come up.
const FEW_VALUES: usize = 32;

/// The values that something has had.
#[derive(Default)]
struct Values {
    seen: FxHashSet<u64>,
    /// Whether one of them first came up in the last quarter of the ids.
    has_recent: bool,
}

type ValuesByName = BTreeMap<(String, Place), Values>;

/// The variables, timers and queues with the most values. Ids are in order of appearance, so a value that only
/// the last ids have is a recent one.
pub(super) fn suspects(interpreter: &Interpreter, components: &Components) -> Vec<Growth> {
    let counts = components.counts();
    let mut suspects = Vec::new();
    for slot in 0..interpreter.slot_count() {
        let count = counts[Components::of_instance(slot)];
        for ((what, place), it) in values(interpreter, components, slot, count) {
            let is_growing = it.has_recent && it.seen.len() > FEW_VALUES;
            suspects.push(Growth { what, place, values: it.seen.len() as u64, is_growing });
        }
    }
    for queue in 0..interpreter.unit_count() {
        let (what, place) = if let Some(channel) = queue.checked_sub(interpreter.slot_count()) {
            let channel = &interpreter.model.channels[channel];
            (format!("the channel {}", channel.name), channel.place)
        } else {
            (format!("the port of {}", interpreter.process(queue).name), interpreter.process(queue).place)
        };
        // A queue grows if it has become longer since the first eighth of its ids.
        let longest = |ids: usize| (0..ids).map(|id| components.queue(queue, id as u32).len()).max();
        let count = counts[components.of_queue(queue)];
        let is_growing = count > FEW_VALUES && longest(count) > longest(count / 8);
        suspects.push(Growth { what, place, values: count as u64, is_growing });
    }
    // Two values, as of a Boolean, explain nothing.
    suspects.retain(|it| it.values > 2);
    suspects.sort_by_key(|it| std::cmp::Reverse((it.is_growing, it.values)));
    let mut named = FxHashSet::default();
    suspects.retain(|it| named.insert(it.what.clone()));
    suspects.truncate(MAX_SUSPECTS);
    suspects
}

/// The values of each thing in the instance of `slot`, by its name and place. The slot has `count` ids.
fn values(interpreter: &Interpreter, components: &Components, slot: Slot, count: usize) -> ValuesByName {
    let (process, mut all) = (interpreter.process(slot), ValuesByName::new());
    let stride = count.div_ceil(SAMPLES.div_ceil(interpreter.slot_count()));
    for id in (0..count).step_by(stride) {
        let Some(instance) = components.instance(slot, id as u32) else { continue };
        let mut note = |what: String, place: Place, hash: u64| {
            let values = all.entry((format!("{what} of {}", process.name), place)).or_default();
            values.has_recent |= values.seen.insert(hash) && id >= count / 4 * 3;
        };
        for frame in &instance.frames {
            let variables = process.bodies[frame.body].variables.iter().zip(&frame.variables);
            for (variable, value) in variables.filter(|(_, value)| **value != if_ir::Value::Undefined) {
                let kind = if variable.kind == VariableKind::Implicit { "implicit " } else { "" };
                note(format!("the {kind}variable `{}`", variable.name), variable.place, hash(value));
            }
        }
        for timer in &instance.timers {
            let declared = &interpreter.model.signals[timer.signal];
            note(format!("the timer `{}`", declared.name), declared.place, hash(timer));
        }
        note("the call stack".to_owned(), process.place, hash(&instance.frames.len()));
    }
    all
}

fn hash(value: &impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
