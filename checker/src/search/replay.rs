//! From the codes of edges back to the interpreter's steps.

use super::worker::Shared;
use crate::Step;
use crate::reduction::{Follower, Sorter};
use crate::successors::{Expander, Successors};

/// The run that follows `codes` from the first state. The search has sorted the states up to `sorted_depth`.
pub(super) fn replay_codes(
    shared: &Shared,
    expander: &mut Expander,
    codes: impl Iterator<Item = u64>,
    sorted_depth: u64,
) -> Vec<Step> {
    let (mut vector, mut successors) = (expander.initial(), Successors::default());
    let mut orbits =
        shared.symmetry.as_ref().map(|it| (Sorter::new(it, shared.components), Follower::new(it)));
    let step = |(depth, code): (u64, u64)| {
        expander.expand(&vector, &mut successors);
        let (_, edge) = successors.codes(shared.interpreter).find(|it| it.0 == code)?;
        let Some((sorter, follower)) = &mut orbits else {
            return expander.take(&mut vector, &successors, edge);
        };
        successors.apply(edge, &mut vector);
        let step = follower.follow(edge.actor, edge.events, shared.components.state(&vector));
        if depth <= sorted_depth {
            sorter.sort(&mut vector);
            follower.sorted(sorter);
        }
        step
    };
    (1..).zip(codes).map_while(step).collect()
}
