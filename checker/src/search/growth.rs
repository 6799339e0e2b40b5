//! What keeps growing, when a search does not end.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};

use if_ir::{Place, VariableKind};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::store::Components;
use crate::{Growth, Interpreter, Slot};

/// How many ids of the instances are looked at, in all.
const SAMPLES: usize = 40_000;

const MAX_SUSPECTS: usize = 3;

/// The values that something has had.
#[derive(Default)]
struct Values {
    seen: FxHashSet<u64>,
    has_late_news: bool,
}

/// The variables, timers and queues with the most values. Ids are in order of appearance, so a value that only
/// the last ids have is a recent one.
pub(super) fn suspects(interpreter: &Interpreter, components: &Components) -> Vec<Growth> {
    let counts = components.counts();
    let mut suspects = Vec::new();
    for slot in 0..interpreter.slot_count() {
        let count = counts[Components::of_instance(slot)];
        let stride = count.div_ceil(SAMPLES.div_ceil(interpreter.slot_count()));
        let values = values(interpreter, components, slot, (count, stride)).into_iter();
        suspects.extend(values.map(|((what, place), it)| {
            // A few values that take long to come up are no growth.
            let is_growing = it.has_late_news && it.seen.len() > 32;
            Growth { what, place, values: it.seen.len() as u64, is_growing }
        }));
    }
    suspects.extend((0..interpreter.unit_count()).map(|queue| {
        let count = counts[components.of_queue(queue)];
        let longest =
            |ids: std::ops::Range<usize>| ids.map(|id| components.messages(queue, id as u32).len()).max();
        let (what, place) =
            match queue.checked_sub(interpreter.slot_count()).map(|it| &interpreter.model.channels[it]) {
                Some(channel) => (format!("the channel {}", channel.name), channel.place),
                None => (
                    format!("the port of {}", interpreter.process(queue).name),
                    interpreter.process(queue).place,
                ),
            };
        let is_growing = count > 32 && longest(0..count) > longest(0..count / 8);
        Growth { what, place, values: count as u64, is_growing }
    }));
    suspects.retain(|it| it.values > 2);
    suspects.sort_by_key(|it| std::cmp::Reverse((it.is_growing, it.values)));
    let mut named = FxHashSet::default();
    suspects.retain(|it| named.insert(it.what.clone()));
    suspects.truncate(MAX_SUSPECTS);
    suspects
}

fn values(
    interpreter: &Interpreter,
    components: &Components,
    slot: Slot,
    (count, stride): (usize, usize),
) -> BTreeMap<(String, Place), Values> {
    let (process, mut all) = (interpreter.process(slot), BTreeMap::<_, Values>::new());
    for id in (0..count).step_by(stride) {
        let Some(instance) = components.instance(slot, id as u32) else { continue };
        let mut note = |what: String, place: Place, hash: u64| {
            let values = all.entry((format!("{what} of {}", process.name), place)).or_default();
            values.has_late_news |= values.seen.insert(hash) && id >= count / 4 * 3;
        };
        for frame in &instance.frames {
            let variables = process.bodies[frame.body].variables.iter().zip(&frame.variables);
            for (variable, value) in variables.filter(|it| *it.1 != if_ir::Value::Undefined) {
                let what = if variable.kind == VariableKind::Implicit {
                    "the implicit variable"
                } else {
                    "the variable"
                };
                note(format!("{what} `{}`", variable.name), variable.place, hash(value));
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
