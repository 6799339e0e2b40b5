//! Traces and tests as charts, and charts as test purposes.

use std::path::Path;

use common::{Diagnostic, Span};
use if_ir::{Decimal, Rational};
use lts::testing::{self, Action, Next, Test};
use lts::{Kind, Parts};
use msc::draw::{self, Notes};
use msc::{
    Address, Basic, Body, Chart, Condition, Document, Event, EventKind, Flow, Instance, Item, Message,
    Scenario,
};
use report::Diagnostics;
use report::catalogue::graphs as codes;
use report::outcome::{QUIESCENCE, Run};

use crate::Host;
use crate::charts::{Charts, Medium};

/// The most ways through a test purpose. Each gets a test.
const MAX_SCENARIOS: usize = 64;

fn state(name: &str) -> Item {
    Item::Condition(
        vec![0],
        Condition { names: vec![name.to_owned()], is_guard: false, span: Span::default() },
    )
}

/// What `system` does for a label.
fn item(label: &str, comment: Option<String>) -> Item {
    let parts = Parts::of(label);
    let arguments = parts.values().into_iter().map(str::to_owned).collect();
    let message = Message { name: msc::to_name(parts.name), id: None, arguments };
    let kind = match parts.kind() {
        Kind::Input => EventKind::Input(message, Address::Environment),
        Kind::Output => EventKind::Output(message, Address::Environment),
        Kind::Time => EventKind::Action(format!("time passes by {}", message.arguments.concat())),
        _ if label == QUIESCENCE && comment.is_none() => return state("quiescent"),
        _ => EventKind::Action(label.to_owned()),
    };
    Item::Event(Event { comment, ..Event::new(0, kind, Span::default()) })
}

fn chart(name: &str, system: &str, items: Vec<Item>) -> Chart {
    let instances = vec![Instance { name: msc::to_name(system), kind: None, span: Span::default() }];
    Chart { name: msc::to_name(name), span: Span::default(), body: Body::Basic(Basic { instances, items }) }
}

/// A trace of `system`.
pub fn of_run(name: &str, system: &str, run: &Run) -> Chart {
    chart(name, system, run.labels.iter().map(|label| item(label, None)).collect())
}

/// The labels on the shortest way to `pass`, each with what else may happen there.
pub fn main_path(test: &Test, tick: Option<Rational>) -> Vec<(String, Option<String>)> {
    let distance = test.distances();
    let told = |(step, seen): (&testing::Step, Option<&str>)| {
        let own = match &step.action {
            Action::Send(label) => label.clone(),
            Action::Observe => QUIESCENCE.to_owned(),
            Action::Wait(ticks) => format!("tick({})", Decimal(tick.unwrap_or_default() * i64::from(*ticks))),
        };
        let (taken, outputs) =
            (seen.unwrap_or(&own), step.outputs.iter().map(|(label, next)| (label, *next)));
        let others =
            outputs.chain([(&own, step.then)]).filter(|it| it.0 != taken).filter_map(|(label, next)| {
                match next {
                    Next::End(testing::Verdict::Fail) => None,
                    _ if distance(next).is_none() => Some(format!("{label} is inconclusive")),
                    _ => Some(format!("{label} may come instead")),
                }
            });
        (taken.to_owned(), Some(others.collect::<Vec<_>>().join("; ")).filter(|it| !it.is_empty()))
    };
    test.main_path().into_iter().map(told).collect()
}

/// The way to `pass` of a test of `system`.
pub fn of_test(test: &Test, system: &str, tick: Option<Rational>) -> Chart {
    let items = main_path(test, tick).into_iter().map(|(label, others)| item(&label, others));
    chart(&test.name, system, items.chain([state("pass")]).collect())
}

/// Charts in the medium that the file is named after, and else in Z.120.
pub fn written(charts: Vec<Chart>, path: Option<&Path>) -> String {
    match path.and_then(Medium::of) {
        Some(Medium::Text) => charts.iter().map(|it| draw::text(it, &Notes::default()) + "\n").collect(),
        Some(Medium::Svg) => draw::svg(charts.iter().map(|it| draw::picture(it, &Notes::default()))),
        _ => Document { name: (charts.len() > 1).then(|| "tests".to_owned()), charts }.to_string(),
    }
}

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
pub fn purposes(host: &dyn Host, path: &Path, parts: &[String]) -> Result<Vec<Purpose>, Diagnostics> {
    let charts = Charts::read(host, &[path.to_owned()])?;
    let refusal = |span, message: String| {
        let diagnostic = Diagnostic::new(codes::PURPOSE, span, message);
        Diagnostics::new(charts.reading.sources.clone(), vec![diagnostic])
    };
    let mut all = Vec::new();
    for chart in charts.document.roots() {
        let fault = |message: &str| refusal(chart.span, format!("the chart `{}` {message}", chart.name));
        let flow = Flow::new(&charts.document, chart).map_err(|it| charts.refuse(&it))?;
        let scenarios = flow.scenarios(MAX_SCENARIOS).filter(|it| !it.is_empty());
        let scenarios = scenarios
            .ok_or_else(|| fault(&format!("needs between 1 and {MAX_SCENARIOS} ways to its end")))?;
        let known = all.len();
        for (number, scenario) in (1..).zip(&scenarios) {
            if scenario.is_cyclic() {
                return Err(fault("has an event that comes before itself"));
            }
            let name =
                if scenarios.len() > 1 { format!("{}_{number}", chart.name) } else { chart.name.clone() };
            all.extend(Some(purpose(name, scenario, parts)).filter(|it| !it.events.is_empty()));
        }
        if all.len() == known {
            return Err(fault("has no message between the system and a tester"));
        }
    }
    if all.is_empty() { Err(refusal(Span::default(), "there is no chart".to_owned())) } else { Ok(all) }
}

fn purpose(name: String, scenario: &Scenario, parts: &[String]) -> Purpose {
    let is_part = |instance: &&Instance| {
        let kind = instance.kind.iter().filter_map(|it| it.split_whitespace().last());
        let unnumbered = instance.name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_');
        kind.chain([&instance.name, unnumbered])
            .any(|own| parts.iter().any(|it| it.eq_ignore_ascii_case(own)))
    };
    let knows_names = scenario.instances.iter().any(is_part);
    let is_inside = |instance: &&Instance| {
        is_part(instance)
            || !knows_names
                && !["tester", "env"].iter().any(|it| instance.name.to_lowercase().starts_with(it))
    };
    let is_tester = |peer: &Address| match peer {
        Address::Instance(name) => {
            !scenario.instances.iter().any(|it| it.name.eq_ignore_ascii_case(name) && is_inside(it))
        }
        Address::Environment | Address::Gate(_) => true,
        Address::Missing(_) => false,
    };
    let (mut visible, mut events, mut unseen) = (Vec::new(), Vec::new(), scenario.distances.len());
    for (at, occurrence) in
        scenario.occurrences.iter().enumerate().filter(|it| is_inside(&scenario.instances[it.1.instance]))
    {
        match occurrence.kind().map(EventKind::message) {
            Some(Some((message, peer))) if is_tester(peer) => {
                let message = Message { name: unescaped(&message.name), ..message.clone() };
                events.push(format!("{}{}", if occurrence.is_input() { '?' } else { '!' }, message.shown()));
                visible.push(at);
            }
            Some(_) => unseen += 1,
            None => {}
        }
    }
    let before =
        |at: usize| (0..visible.len()).filter(|other| scenario.precedes(visible[*other], at)).collect();
    let events = events
        .into_iter()
        .zip(&visible)
        .map(|(label, at)| testing::Event { label, after: before(*at) })
        .collect();
    Purpose { name, events, unseen }
}

/// A signal that is named like a keyword of Z.120 has a `_` at its end.
fn unescaped(name: &str) -> String {
    name.strip_suffix('_').filter(|plain| msc::to_name(plain) == name).unwrap_or(name).to_owned()
}
