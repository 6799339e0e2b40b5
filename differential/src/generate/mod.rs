//! Random, valid SDL systems.

mod action;
mod behaviour;
mod communication;
mod data;
mod definitions;
mod dice;
mod dress;
mod expression;
mod feature;
mod flags;
mod names;
mod plan;
mod property;
mod relay;
mod scope;
mod states;
mod structure;

use std::num::NonZero;
use std::ops::RangeInclusive;

use checker::{Report, Search};
use dice::Dice;
pub use feature::CONSTRUCTS;
use feature::Feature;
use if_ir::{FindingKind, Observe};
use plan::{Layout, Plan};

use crate::Sketch;
use crate::case::Case;

/// The last seed of every so many gives a large system.
pub const LARGE_EVERY: u64 = 100;

/// The numbers of states that are aimed at.
pub const SIZES: RangeInclusive<u64> = 20..=3000;

/// The system of a seed. Its first line is a comment with the flags to check it under.
pub fn generate(seed: u64) -> Sketch {
    let dice = Dice::new(seed);
    if seed % LARGE_EVERY == LARGE_EVERY - 1 {
        return Sketch(format!("/* flags: {} */{}", relay::flags(&dice), relay::system(&dice)));
    }
    // Sizes spread over many orders of magnitude whatever the odds, so those that miss are drawn again.
    // A few tiny ones stay, for the errors in start transitions.
    let least = if dice.percent(15) { 1 } else { *SIZES.start() };
    let layout = dice.pick(&[Layout::Mixed, Layout::Mixed, Layout::Crowd, Layout::Pipeline]);
    dice.until(usize::MAX, |draw| fit(&Plan::new(Dice::new(draw as u64), layout), least))
}

/// A system of any size, which takes no search to make.
pub fn draft(seed: u64) -> Sketch {
    write(&Plan::new(Dice::new(seed), Layout::Mixed))(1)
}

/// The system, given its queue bound.
fn write(plan: &Plan) -> impl Fn(usize) -> Sketch {
    let text = format!("{} */{}", flags::flags(plan), structure::system(plan));
    let text = if plan.has(Feature::ReservedNames) { names::respell(&text, &plan.dice) } else { text };
    move |queue| Sketch(format!("/* flags: --queue {queue} {text}"))
}

/// The system of a plan, if it has the right size. Reductions go wrong where a queue is just full, so the lean
/// layouts get the least bound that suffices, or one less.
fn fit(plan: &Plan, least: u64) -> Option<Sketch> {
    let (sketch, is_mixed) = (write(plan), plan.layout == Layout::Mixed);
    let (mut queue, mut smaller) = (if is_mixed { plan.dice.pick(&[1, 1, 2, 2, 2, 3]) } else { 1 }, None);
    loop {
        let Some(report) = explore(&sketch(queue).text()) else { return Some(sketch(queue)) };
        if report.states > *SIZES.end() {
            return smaller.filter(|_| plan.dice.percent(25)).map(sketch);
        }
        let fitting = (report.states >= least).then_some(queue);
        let is_full = |kind| matches!(kind, FindingKind::QueueBound | FindingKind::Overflow);
        if is_mixed || queue == 4 || !report.findings.iter().any(|it| is_full(it.kind)) {
            return smaller.filter(|_| plan.dice.percent(35)).or(fitting).map(sketch);
        }
        (queue, smaller) = (queue + 1, fitting);
    }
}

/// A short search of a system whose labels are observed. `None` if sdlv fails on it, which a trial must then see.
fn explore(text: &str) -> Option<Report> {
    let search = || {
        let mut system = Case::read(text).ok()?.without_properties().close(Observe::Labels).ok()?;
        let (threads, max_states) = (NonZero::<usize>::MIN, Some(SIZES.end() + 1));
        Some(checker::check(&mut system, &Search { threads, all: true, max_states, ..Search::default() }))
    };
    std::panic::catch_unwind(search).ok()?
}
