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

use crate::Sketch;

/// The last seed of every so many gives a large system.
pub const LARGE_EVERY: u64 = 100;

/// The system of a seed. Its first line is a comment with the flags to check it under.
pub fn generate(seed: u64) -> Sketch {
    let dice = dice::Dice::new(seed);
    let (flags, system) = if seed % LARGE_EVERY == LARGE_EVERY - 1 {
        (relay::flags(&dice), relay::system(&dice))
    } else {
        let plan = plan::Plan::new(dice);
        (flags::flags(&plan), structure::system(&plan))
    };
    Sketch(format!("/* flags: {flags} */{system}"))
}
