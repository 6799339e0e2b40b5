//! Charts as test purposes.

use std::path::Path;

use common::{Diagnostic, Span};
use lts::testing;
use msc::{Address, Flow, Instance, Message, Scenario};
use report::Diagnostics;
use report::catalogue::graphs as codes;

use crate::Host;
use crate::charts::Charts;

/// The most ways through a test purpose. Each gets a test.
const MAX_SCENARIOS: usize = 64;

/// One way through a chart, as a tester sees it.
pub struct Purpose {
    /// The name of the chart, with a number if it has several ways.
    pub name: String,
    /// The inputs and outputs.
    pub events: Vec<testing::Event>,
    /// How many events and time bounds no tester can see or enforce.
    pub unseen: usize,
}

/// The purposes in a file. `parts` are the names of the unit under test and of all that is in it.
pub fn read(host: &dyn Host, path: &Path, parts: &[String]) -> Result<Vec<Purpose>, Diagnostics> {
    let charts = Charts::read(host, &[path.to_owned()])?;
    let refusal = |span, message: String| {
        let error = Diagnostic::new(codes::PURPOSE, span, message);
        Diagnostics::new(charts.diagnostics.sources.clone(), vec![error])
    };
    let mut all = Vec::new();
    for chart in charts.document.roots() {
        let fault = |message: &str| refusal(chart.span, format!("the chart `{}` {message}", chart.name));
        let flow = Flow::new(&charts.document, chart).map_err(|it| charts.refuse(&it))?;
        let Some(scenarios) = flow.scenarios(MAX_SCENARIOS).filter(|it| !it.is_empty()) else {
            return Err(fault(&format!("needs between 1 and {MAX_SCENARIOS} ways to its end")));
        };

        let known = all.len();
        for (number, scenario) in (1..).zip(&scenarios) {
            if scenario.is_cyclic() {
                return Err(fault("has an event that comes before itself"));
            }
            let suffix = if scenarios.len() > 1 { &format!("_{number}") } else { "" };
            all.push(purpose(format!("{}{suffix}", chart.name), scenario, parts));
        }
        all.retain(|it| !it.events.is_empty());
        if all.len() == known {
            return Err(fault("has no message between the system and a tester"));
        }
    }
    if all.is_empty() { Err(refusal(Span::default(), "there is no chart".to_owned())) } else { Ok(all) }
}

fn purpose(name: String, scenario: &Scenario, parts: &[String]) -> Purpose {
    let is_part = |instance: &Instance| {
        let kind = instance.kind.iter().filter_map(|it| it.split_whitespace().last());
        let unnumbered = instance.name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_');
        kind.chain([&instance.name, unnumbered])
            .any(|own| parts.iter().any(|it| it.eq_ignore_ascii_case(own)))
    };
    // If no instance is named after a part of the unit, all are inside it but those named like a tester.
    let names_a_part = scenario.instances.iter().any(|it| is_part(it));
    let is_like_tester =
        |it: &Instance| ["tester", "env"].iter().any(|name| it.name.to_lowercase().starts_with(name));
    let is_inside = |it: &Instance| if names_a_part { is_part(it) } else { !is_like_tester(it) };
    let is_tester = |peer: &Address| match peer {
        Address::Instance(name) => {
            !scenario.instances.iter().any(|it| it.name.eq_ignore_ascii_case(name) && is_inside(it))
        }
        Address::Environment | Address::Gate(_) => true,
        Address::Missing(_) => false,
    };
    let (mut visible, mut labels, mut unseen) = (Vec::new(), Vec::new(), scenario.distances.len());
    for (at, occurrence) in scenario.occurrences.iter().enumerate() {
        let Some(event) = occurrence.kind() else { continue };
        match event.message() {
            _ if !is_inside(scenario.instances[occurrence.instance]) => {}
            Some((message, peer)) if is_tester(peer) => {
                let message = Message { name: unescaped(&message.name), ..message.clone() };
                labels.push(format!("{}{}", if occurrence.is_input() { '?' } else { '!' }, message.shown()));
                visible.push(at);
            }
            _ => unseen += 1,
        }
    }
    let before = |at| (0..visible.len()).filter(|other| scenario.precedes(visible[*other], at)).collect();
    let events =
        labels.into_iter().zip(&visible).map(|(label, at)| testing::Event { label, after: before(*at) });
    Purpose { name, events: events.collect(), unseen }
}

/// A signal that is named like a keyword of Z.120 has a `_` at its end.
fn unescaped(name: &str) -> String {
    name.strip_suffix('_').filter(|plain| msc::to_name(plain) == name).unwrap_or(name).to_owned()
}
