//! Random, valid SDL systems.

mod action;
mod behaviour;
mod data;
mod dice;
mod expression;
mod flags;
mod plan;
mod relay;
mod scope;
mod structure;

use std::num::NonZero;
use std::ops::RangeInclusive;

use checker::Search;
use dice::Dice;
use if_ir::Observe;

use crate::Sketch;
use crate::case::Case;

/// The last seed of every so many gives a large system.
pub const LARGE_EVERY: u64 = 100;

/// The numbers of states that are aimed at.
pub const SIZES: RangeInclusive<u64> = 20..=5000;

/// The system of a seed. Its first line is a comment with the flags to check it under.
pub fn generate(seed: u64) -> Sketch {
    let dice = Dice::new(seed);
    if seed % LARGE_EVERY == LARGE_EVERY - 1 {
        return sketch(&relay::flags(&dice), &relay::system(&dice));
    }
    // Sizes spread over many orders of magnitude whatever the odds, so those that miss are drawn again.
    // A few tiny ones stay, for the errors in start transitions.
    let least = if dice.percent(25) { 1 } else { *SIZES.start() };
    dice.until(usize::MAX, |draw| {
        let plan = plan::Plan::new(Dice::new(draw as u64));
        let sketch = sketch(&flags::flags(&plan), &structure::system(&plan));
        size(&sketch.text()).is_none_or(|states| (least..=*SIZES.end()).contains(&states)).then_some(sketch)
    })
}

fn sketch(flags: &str, system: &str) -> Sketch {
    Sketch(format!("/* flags: {flags} */{system}"))
}

/// The states of a system whose labels are observed. `None` if sdlv fails on it, which a trial must then see.
fn size(text: &str) -> Option<u64> {
    let count = || {
        let mut system = Case::read(text).ok()?.without_properties().close(Observe::Labels).ok()?;
        let (threads, max_states) = (NonZero::<usize>::MIN, Some(SIZES.end() + 1));
        Some(
            checker::check(&mut system, &Search { threads, all: true, max_states, ..Search::default() })
                .states,
        )
    };
    std::panic::catch_unwind(count).ok()?
}
