//! The system, its blocks, and the paths between them.

use super::plan::{Feature, Link, Plan, distinct};
use super::scope::indent;
use super::{behaviour, data};
use crate::sketch::{optional, reducible, tied};

pub(super) fn system(plan: &Plan) -> String {
    let mut text = data::definitions(plan);
    text.extend(plan.signals.iter().map(|signal| optional(format!("\nSIGNAL {};", signal.declaration()))));
    if plan.has(Feature::Remote) {
        text += &optional("\nREMOTE PROCEDURE serve; FPAR IN Small, IN/OUT Small;");
    }
    if plan.has(Feature::Import) {
        text += &optional("\nREMOTE level Small;");
    }
    text.extend((0..plan.channels.len()).map(|number| channel(plan, number)));
    text.extend((0..plan.blocks.len()).map(|number| optional(block(plan, number))));
    format!("\nSYSTEM generated;{}\nENDSYSTEM generated;\n", indent(text))
}

fn names(plan: &Plan, signals: &[usize]) -> String {
    signals.iter().map(|id| plan.signals[*id].name.as_str()).collect::<Vec<_>>().join(", ")
}

/// The signals that a channel carries away from one of its ends.
fn carried(plan: &Plan, channel: usize, from: Option<usize>) -> Option<String> {
    let links = plan.links.iter().filter(|it| it.channel == Some(channel) && plan.block_of(it.from) == from);
    let signals = distinct(links.flat_map(|link| link.signals.clone()));
    (!signals.is_empty()).then(|| names(plan, &signals))
}

/// A channel goes together with its gates, routes and CONNECTs.
fn with_channel(channel: Option<usize>, text: String) -> String {
    tied(&channel.map(|number| format!("c{number}")).unwrap_or_default(), text)
}

fn channel(plan: &Plan, number: usize) -> String {
    let [one, other] = plan.channels[number].ends;
    let end = |end: Option<usize>| match end {
        Some(block) if plan.blocks[block] => format!("blk{block} VIA h{number}"),
        Some(block) => format!("blk{block}"),
        None => "ENV".to_owned(),
    };
    let flow = |(from, to)| {
        Some(format!(" FROM {} TO {} WITH {};", end(from), end(to), carried(plan, number, from)?))
    };
    let flows: String = [(one, other), (other, one)].into_iter().filter_map(flow).collect();
    let delay =
        if plan.channels[number].nodelay { " NODELAY".to_owned() } else { reducible("", &[" NODELAY"]) };
    with_channel(Some(number), format!("\nCHANNEL c{number}{delay}{flows} ENDCHANNEL c{number};"))
}

fn block(plan: &Plan, number: usize) -> String {
    let is_typed = plan.blocks[number];
    let is_inside = |end| plan.block_of(end) == Some(number);
    let links =
        || plan.links.iter().enumerate().filter(|(_, link)| is_inside(link.from) || is_inside(link.to));
    let mut text = String::new();
    for channel in distinct(links().filter_map(|(_, link)| link.channel)) {
        let routes: Vec<_> =
            links().filter(|it| it.1.channel == Some(channel)).map(|it| format!("r{}", it.0)).collect();
        let connection = match is_typed {
            true => block_gate(plan, number, channel),
            false => format!("\nCONNECT c{channel} AND {};", routes.join(", ")),
        };
        text += &with_channel(Some(channel), connection);
    }
    text.extend(links().map(|(at, link)| with_channel(link.channel, route(plan, number, at, link))));
    text.extend(
        (0..plan.processes.len()).filter(|it| is_inside(Some(*it))).map(|it| optional(process(plan, it))),
    );
    match (is_typed, indent(text)) {
        (true, text) => {
            format!("\nBLOCK TYPE Unit{number};{text}\nENDBLOCK TYPE;\nBLOCK blk{number}: Unit{number};")
        }
        (false, text) => format!("\nBLOCK blk{number};{text}\nENDBLOCK blk{number};"),
    }
}

fn block_gate(plan: &Plan, block: usize, channel: usize) -> String {
    let [one, other] = plan.channels[channel].ends;
    let far = if one == Some(block) { other } else { one };
    let way = |(way, from)| Some(format!(" {way} WITH {};", carried(plan, channel, from)?));
    let ways: String = [("IN", far), ("OUT", Some(block))].into_iter().filter_map(way).collect();
    format!("\nGATE h{channel}{ways}")
}

fn route(plan: &Plan, block: usize, number: usize, link: &Link) -> String {
    let end = |end: Option<usize>| match (
        end.map(|it| &plan.processes[it]).filter(|it| it.block == block),
        link.channel,
    ) {
        (Some(process), _) if process.is_typed => format!("{} VIA g{number}", process.name),
        (Some(process), _) => process.name.clone(),
        (None, Some(channel)) if plan.blocks[block] => format!("ENV VIA h{channel}"),
        (None, _) => "ENV".to_owned(),
    };
    format!(
        "\nSIGNALROUTE r{number} FROM {} TO {} WITH {};",
        end(link.from),
        end(link.to),
        names(plan, &link.signals)
    )
}

fn process(plan: &Plan, number: usize) -> String {
    let (process, behaviour) = (&plan.processes[number], behaviour::process(plan, number));
    let (name, maximum) = (&process.name, process.maximum.map(|it| it.to_string()).unwrap_or_default());
    let heading =
        format!("\nPROCESS {name} {}", reducible(format!("({}, {maximum})", process.initial), &["(1, 1)"]));
    let formals = if process.is_created { " FPAR given Small;" } else { "" };
    if !process.is_typed {
        return format!("{heading};{formals}{}\nENDPROCESS {name};", indent(behaviour.text));
    }
    let gate = |(at, link): (usize, &Link)| {
        let way = [(link.from, "OUT"), (link.to, "IN")].into_iter().find(|it| it.0 == Some(number))?.1;
        Some(with_channel(link.channel, format!("\nGATE g{at} {way} WITH {};", names(plan, &link.signals))))
    };
    let inside = indent(plan.links.iter().enumerate().filter_map(gate).collect::<String>() + &behaviour.text);
    let base = format!("\nPROCESS TYPE Base{number};{formals}{inside}\nENDPROCESS TYPE;");
    match behaviour.addition.map(indent) {
        Some(addition) => format!(
            "{base}\nPROCESS TYPE Heir{number} INHERITS Base{number} ADDING;{addition}\nENDPROCESS TYPE;{heading}: Heir{number};"
        ),
        None => format!("{base}{heading}: Base{number};"),
    }
}
