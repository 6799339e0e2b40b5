//! From the options of a search to the search that an engine is given.

use std::num::NonZero;
use std::time::Instant;

use checker::Search;

use crate::Host;
use crate::options::SearchOptions;

/// Runs `work` with the search that `options` ask for, within the host's budget. Time counts from `started`.
pub fn with_search<T>(
    host: &dyn Host,
    options: &SearchOptions,
    started: Instant,
    work: impl FnOnce(&Search) -> T,
) -> T {
    let (budget, default) = (host.budget(options, started), Search::default());
    let affordable = NonZero::new(host.max_threads()).unwrap_or(NonZero::<usize>::MIN);
    let search = Search {
        threads: options.threads.unwrap_or(default.threads).min(affordable),
        all: options.all.unwrap_or(default.all),
        find_stuck: options.find_stuck.unwrap_or(default.find_stuck),
        reduce: options.no_reduce.map_or(default.reduce, |no_reduce| !no_reduce),
        order: options.order.unwrap_or(default.order),
        storage: options.storage.unwrap_or(default.storage),
        max_states: options.max_states,
        budget: &*budget,
        ..default
    };
    common::on_deep_stack(|| work(&search))
}
