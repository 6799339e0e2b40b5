//! From charts to an SDL system with one process for each instance.

mod automaton;
mod names;
mod process;

use std::collections::BTreeMap;

use common::Diagnostic;

use self::automaton::Automaton;
use self::names::{Ends, Names};
use crate::{Chart, Document, EventKind, Flow, Scenario, codes};

/// SDL/PR for a system that can run all that `chart` allows. `is_keyword` tells the words that SDL reserves.
pub fn synthesize(
    document: &Document,
    chart: &Chart,
    is_keyword: &dyn Fn(&str) -> bool,
) -> Result<String, Diagnostic> {
    let refusal = |span, message: &str| Diagnostic::new(codes::STRUCTURE, span, message);
    let too_large =
        || refusal(chart.span, "an instance of this chart has too many events or states for a process");
    let flow = Flow::new(document, chart)?;
    if let Some(span) = flow.shortened.first() {
        return Err(refusal(*span, "sdlv derives no process from a loop within `par`"));
    }
    if flow.instances.is_empty() {
        return Err(refusal(chart.span, "this chart has no instance, and a system needs a process"));
    }
    let scenarios: Option<Vec<_>> = (0..flow.nodes.len()).map(|at| Scenario::new(&flow, &[at])).collect();
    let scenarios = scenarios.ok_or_else(too_large)?;
    if scenarios.iter().any(Scenario::is_cyclic) {
        let message = "an event of this chart comes before itself, so no system can run it";
        return Err(refusal(chart.span, message));
    }
    let mut events = scenarios.iter().flat_map(|it| &it.occurrences);
    let is_behind_gate = |kind: &EventKind| kind.message().is_some_and(|(_, peer)| peer.is_inner_gate());
    if let Some(gated) = events.find(|it| it.kind().is_some_and(is_behind_gate)) {
        let message = "sdlv derives no route through a gate; name the instance at the other end";
        return Err(refusal(gated.span(), message));
    }
    let automata = (0..flow.instances.len()).map(|instance| Automaton::new(&flow, &scenarios, instance));
    let automata = automata.collect::<Option<Vec<_>>>().ok_or_else(too_large)?;
    let mut names = Names::new(&flow, &automata, is_keyword);
    let (system, block) = (names.fresh(&chart.name), names.fresh("main"));
    let omission =
        if flow.constraints.is_empty() { "" } else { " The chart's time bounds are not carried over." };
    let mut text = format!("/* Derived by `sdlv msc synthesize`.{omission} */\nSYSTEM {system};\n");
    text += &names.declarations();
    let mut routes: BTreeMap<Ends, Vec<String>> = BTreeMap::new();
    for (instance, automaton) in automata.iter().enumerate() {
        for (signal, ends) in automaton.events().filter_map(|event| names.signal(instance, event)) {
            if ends.from != ends.to && !routes.entry(ends).or_default().contains(&signal.name) {
                routes.entry(ends).or_default().push(signal.name.clone());
            }
        }
    }
    let mut inner = String::new();
    for (ends @ Ends { from, to }, signals) in routes {
        let end = |it: Option<usize>, inside: Option<&str>| {
            it.map_or("ENV", |it| inside.unwrap_or(&names.processes[it])).to_owned()
        };
        let path = |inside| {
            format!("FROM {} TO {} WITH {};", end(from, inside), end(to, inside), signals.join(", "))
        };
        let (route_path, channel_path) = (path(None), path(Some(&block)));
        let title = format!("{}_to_{}", end(from, None), end(to, None)).to_lowercase();
        let route = names.fresh(&title);
        inner += &format!("    SIGNALROUTE {route} {route_path}\n");
        if from.is_none() || to.is_none() {
            let channel = names.fresh(&format!("{title}_channel"));
            text += &format!("  CHANNEL {channel} {channel_path} ENDCHANNEL {channel};\n");
            inner += &format!("    CONNECT {channel} AND {route};\n");
        }
        names.routes.insert(ends, route);
    }
    text += &format!("\n  BLOCK {block};\n{inner}");
    text.extend((0..automata.len()).map(|instance| process::write(&flow, &automata, instance, &names)));
    Ok(text + &format!("  ENDBLOCK {block};\nENDSYSTEM {system};\n"))
}
