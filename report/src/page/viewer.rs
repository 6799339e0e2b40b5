//! A trace on a page: its chart, and the data with which the script steps through it.

use std::collections::BTreeMap;

use checker::{Finding, Interpreter, Run, Trace};
use if_ir::{Place, System};
use maud::{Markup, PreEscaped, html};
use serde_json::{Value, json};

use super::html::allowed;
use crate::Searched;
use crate::chart::TraceChart;
use crate::inspect::{self, Panel};
use crate::trace::describe;

/// The most steps that the traces of one page have together. More would make a browser slow.
const MAX_STEPS: usize = 20_000;

/// Numbers the traces of a page, and counts their steps.
pub struct Viewers<'a> {
    /// The system that was checked, then those of its scenarios and challenges. A trace is a run of one of them.
    systems: Vec<&'a System>,
    count: usize,
    steps: usize,
}

impl<'a> Viewers<'a> {
    pub fn new(search: &'a Searched) -> Self {
        let mut systems = Vec::from_iter([&search.system].into_iter().chain(&search.scenario_system));
        for system in search.report.findings.iter().map(|it| it.system(&search.system)) {
            if !systems.iter().any(|known| std::ptr::eq(*known, system)) {
                systems.push(system);
            }
        }
        Self { systems, count: 0, steps: 0 }
    }

    /// The viewer of a trace, which may lead to a `finding`.
    pub fn add(&mut self, trace: &Trace, finding: Option<&Finding>) -> Markup {
        let length = trace.steps.len();
        if length == 0 {
            return Markup::default();
        }
        if self.steps + length > MAX_STEPS {
            return html! {
                p.note { "This page has no room for its trace of " (length) " steps; " code { "--charts FOLDER" } " writes it." }
            };
        }
        (self.count, self.steps) = (self.count + 1, self.steps + length);
        let system = self.systems[0];
        let chart = finding
            .map_or(TraceChart { system, trace, outcome: None }, |it| TraceChart::of_finding(system, it));
        let steps = self.steps(trace, finding.and_then(|it| it.place));
        html! {
            div.viewer id={ "trace" (self.count) } tabindex="0" {
                div.chart { (PreEscaped(chart.svg())) }
                script type="application/json" {
                    (script_data(json!({ "steps": steps, "loop": trace.loop_start, "z120": chart.z120() })))
                }
            }
        }
    }

    /// The first state and then each step: its words, its places, and the panels that it changes.
    /// The last step also has the place of the `finding`.
    fn steps(&self, trace: &Trace, finding: Option<Place>) -> Vec<Value> {
        let longest_replay = || self.systems.iter().map(|system| panels(system, trace)).max_by_key(Vec::len);
        let panels = common::on_deep_stack(longest_replay).unwrap_or_default();
        let first =
            json!({ "heading": "The first state", "details": [], "places": [], "panels": panels.first() });
        let steps = (1..).zip(&trace.steps).map(|(number, step)| {
            let description = describe(&self.systems[0].model, step);
            let places = step.place.into_iter().chain(step.events.iter().filter_map(|it| it.place));
            let places = places.chain(finding.filter(|_| number == trace.steps.len()));
            json!({
                "heading": description.heading,
                "details": Vec::from_iter(description.details.into_iter().map(|(_, text)| text)),
                "places": Vec::from_iter(places.map(|it| (it.file, it.line))),
                "panels": panels.get(number),
            })
        });
        [first].into_iter().chain(steps).collect()
    }
}

/// JSON that cannot end its `script` element, and has no character that the page would replace.
fn script_data(data: Value) -> Markup {
    let mut text = String::new();
    for character in data.to_string().chars() {
        if character == '<' || allowed(character) != character {
            text += &format!("\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
    }
    PreEscaped(text)
}

/// For each state of a run, as far as `system` takes the same steps: the panels that are new or have changed,
/// and `None` for those that are gone.
fn panels(system: &System, trace: &Trace) -> Vec<BTreeMap<String, Option<Panel>>> {
    let interpreter = Interpreter::new(system, None);
    let (mut run, mut before) = (Run::new(&interpreter), BTreeMap::<String, Panel>::new());
    let mut changes = |run: &Run| {
        let now: BTreeMap<_, _> = inspect::panels(run).into_iter().map(|it| (it.name.clone(), it)).collect();
        let changed = before.keys().chain(now.keys()).filter(|name| before.get(*name) != now.get(*name));
        let changes = changed.map(|name| (name.clone(), now.get(name).cloned())).collect();
        before = now;
        changes
    };
    let mut states = vec![changes(&run)];
    for expected in &trace.steps {
        let mover = run.movers().iter().find(|it| it.actor == expected.id.actor);
        match mover.and_then(|it| run.way(it, &expected.id.choices).0) {
            Some(step) if run.take(&step).events == expected.events => states.push(changes(&run)),
            _ => break,
        }
    }
    states
}
