//! What the page's script needs to step through a run.

use std::collections::BTreeMap;

use checker::{Interpreter, Run, Trace};
use if_ir::{Place, System};
use serde_json::{Value, json};

use crate::inspect::{self, Panel};
use crate::trace::tell;

/// The first state and then each step: its words, its places, and the panels that it changes.
/// The last step also lights the place of the `outcome`.
pub fn of(systems: &[&System], trace: &Trace, outcome: Option<Place>) -> Value {
    let states =
        common::on_deep_stack(|| systems.iter().map(|system| panels(system, trace)).max_by_key(Vec::len))
            .unwrap_or_default();
    let step = |at: usize| {
        let Some(step) = at.checked_sub(1).map(|at| &trace.steps[at]) else {
            return json!({ "heading": "The first state", "details": [], "places": [], "panels": states.first() });
        };
        let told = tell(&systems[0].model, step);
        let places = step.place.into_iter().chain(step.events.iter().filter_map(|it| it.place));
        let places = places.chain(outcome.filter(|_| at == trace.steps.len())).map(|it| (it.file, it.line));
        json!({
            "heading": told.heading,
            "details": Vec::from_iter(told.details.into_iter().map(|it| it.1)),
            "places": Vec::from_iter(places),
            "panels": states.get(at),
        })
    };
    (0..=trace.steps.len()).map(step).collect()
}

/// For each state of a run, as far as `system` takes the same steps: the panels that are new or other than
/// before, and `None` for those that are gone.
fn panels(system: &System, trace: &Trace) -> Vec<BTreeMap<String, Option<Panel>>> {
    let interpreter = Interpreter::new(system, None);
    let (mut run, mut before) = (Run::new(&interpreter), BTreeMap::new());
    let mut changes = |run: &Run| {
        let now: BTreeMap<_, _> = inspect::panels(run).into_iter().map(|it| (it.name.clone(), it)).collect();
        let gone =
            before.keys().filter(|name| !now.contains_key(*name)).map(|name: &String| (name.clone(), None));
        let new = now
            .iter()
            .filter(|(name, panel)| before.get(*name) != Some(*panel))
            .map(|(name, panel)| (name.clone(), Some(panel.clone())));
        let changes = gone.chain(new).collect();
        before = now;
        changes
    };
    let mut states = vec![changes(&run)];
    for told in &trace.steps {
        let mover = run.movers().iter().find(|it| it.actor == told.id.actor);
        match mover.and_then(|it| run.way(it, &told.id.choices).0) {
            Some(step) if run.take(&step).events == told.events => states.push(changes(&run)),
            _ => break,
        }
    }
    states
}
