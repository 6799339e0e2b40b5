//! The system, its blocks, and the paths between them.

use super::feature::Feature::*;
use super::plan::{Link, Plan, Signal, distinct};
use super::scope::{indent, listed};
use super::variant::Variant;
use super::{behaviour, definitions};
use crate::sketch::{anchor, optional, reducible, tied};

/// The anchor after the system.
pub(super) const END: &str = "after";

const OPTIONS: &str = "
SYNONYM two Integer = EXTERNAL;
SELECT IF (two = 2); SYNONYM unit Small = 1; ENDSELECT;
SELECT IF (two < 2); SYNONYM unit Small = 0; ENDSELECT;";

pub(super) fn system(plan: &Plan) -> String {
    let (package, typed) = (&plan.variants.package, plan.variant(SystemTypes, 100));
    let mut shared = definitions::all(plan);
    shared.extend(plan.signals.iter().map(|it| optional(signal(it))));
    if plan.has(Remote) {
        shared += &optional("\nREMOTE PROCEDURE serve; FPAR IN Small, IN/OUT Small;");
        shared += &optional("\nREMOTE PROCEDURE ask; FPAR IN Small; RETURNS Small;");
    }
    if plan.has(Import) {
        shared += &optional("\nREMOTE level Small;");
    }
    let mut text = package.moved("kit", shared) + &plan.variants.options.add(OPTIONS);
    for (number, link) in plan.links.iter().enumerate() {
        let list = format!("\nSIGNALLIST list{number} = {};", names(plan, &link.signals));
        text += &plan.variants.signal_lists.add(optional(list));
    }
    text.extend((0..plan.channels.len()).map(|number| channel(plan, number)));
    text.extend((0..plan.blocks.len()).map(|number| optional(block(plan, number, &typed))));
    [
        package.add(format!("\nPACKAGE kit;{}\nENDPACKAGE kit;\nUSE kit;", anchor("kit"))),
        typed.pick("\nPACKAGE whole;\nSYSTEM TYPE Whole;", "\nSYSTEM generated;"),
        indent(text),
        typed.pick(
            "\nENDSYSTEM TYPE;\nENDPACKAGE;\nUSE whole;\nSYSTEM generated: Whole;",
            "\nENDSYSTEM generated;",
        ),
        anchor(END),
        "\n".to_owned(),
    ]
    .concat()
}

fn signal(signal: &Signal) -> String {
    let (name, plain) = (&signal.name, format!("\nSIGNAL {};", signal.declaration()));
    let Some((first, rest)) = signal.parameters.split_first() else { return plain };
    let rest = listed(rest.iter().map(|sort| format!("{sort:?}")));
    let adding = if rest.is_empty() { "" } else { " ADDING " };
    signal
        .subtype
        .pick(format!("\nSIGNAL {name}_base({first:?}), {name} INHERITS {name}_base{adding}{rest};"), plain)
}

fn names(plan: &Plan, signals: &[usize]) -> String {
    signals.iter().map(|id| plan.signals[*id].name.as_str()).collect::<Vec<_>>().join(", ")
}

/// The signals that a channel carries away from one of its ends.
fn carried(plan: &Plan, channel: usize, from: Option<usize>) -> Vec<usize> {
    let links = plan.links.iter().filter(|it| it.channel == Some(channel) && plan.block_of(it.from) == from);
    distinct(links.flat_map(|link| link.signals.clone()))
}

/// A channel goes together with its gates, routes and CONNECTs.
fn with_channel(channel: Option<usize>, text: String) -> String {
    tied(&channel.map(|number| format!("way{number}")).unwrap_or_default(), text, "")
}

/// The directions of a channel, with its ends as `end` names them.
fn flows(plan: &Plan, channel: usize, end: impl Fn(Option<usize>) -> String) -> String {
    let [one, other] = plan.channels[channel].ends;
    let flow = |(from, to)| {
        let signals = Some(carried(plan, channel, from)).filter(|it| !it.is_empty())?;
        Some(format!(" FROM {} TO {} WITH {};", end(from), end(to), names(plan, &signals)))
    };
    [(one, other), (other, one)].into_iter().filter_map(flow).collect()
}

fn channel(plan: &Plan, number: usize) -> String {
    let end = |end: Option<usize>| match end {
        Some(block) => format!("blk{block}{}", plan.blocks[block].typed.add(format!(" VIA h{number}"))),
        None => "ENV".to_owned(),
    };
    let channel = &plan.channels[number];
    let delay = if channel.nodelay { " NODELAY".to_owned() } else { reducible("", &[" NODELAY"]) };
    let inside = if channel.has_relay { indent(relay(plan, number)) } else { String::new() };
    let text =
        format!("\nCHANNEL c{number}{delay}{}{inside} ENDCHANNEL c{number};", flows(plan, number, end));
    with_channel(Some(number), text)
}

/// The substructure of a channel, whose process may lose signals.
fn relay(plan: &Plan, number: usize) -> String {
    let [from, to] = plan.channels[number].ends.map(Option::unwrap_or_default);
    let signals = carried(plan, number, Some(from));
    let (mut variables, mut inputs) = (String::new(), String::new());
    for signal in signals.iter().map(|id| &plan.signals[*id]) {
        let (name, each) = (&signal.name, || signal.parameters.iter().enumerate());
        variables.extend(each().map(|(at, sort)| format!(" DCL {name}_{at} {sort:?};")));
        let whole = format!("{name}{}", listed(each().map(|(at, _)| format!("{name}_{at}"))));
        let loss =
            if plan.random.percent(40) { " DECISION ANY; (): NEXTSTATE -; (): ENDDECISION;" } else { "" };
        inputs += &format!(
            "\n      INPUT {whole};{ChannelSubstructure}{loss} OUTPUT {whole} VIA leave; NEXTSTATE -;"
        );
    }
    let signals = names(plan, &signals);
    format!(
        "\nSUBSTRUCTURE connection{number};
  CHANNEL entry NODELAY FROM ENV TO middle WITH {signals}; ENDCHANNEL;
  CHANNEL leave FROM middle TO ENV WITH {signals}; ENDCHANNEL;
  CONNECT blk{from} AND entry; CONNECT blk{to} AND leave;
  BLOCK middle; PROCESS relay{number} (1, 1);{variables}
    START; NEXTSTATE idle;
    STATE idle;{inputs}
  ENDPROCESS; ENDBLOCK;
ENDSUBSTRUCTURE;"
    )
}

fn block(plan: &Plan, number: usize, system: &Variant) -> String {
    let block = &plan.blocks[number];
    let (typed, nested) = (&block.typed, &block.nested);
    let is_inside = |end| plan.block_of(end) == Some(number);
    let links =
        || plan.links.iter().enumerate().filter(|(_, link)| is_inside(link.from) || is_inside(link.to));
    let (mut text, mut around) = (String::new(), String::new());
    for channel in distinct(links().filter_map(|(_, link)| link.channel)) {
        let (outer, inner) = (format!("c{channel}"), format!("d{channel}"));
        let routes: Vec<_> = links()
            .filter(|(_, link)| link.channel == Some(channel))
            .map(|(at, _)| format!("r{at}"))
            .collect();
        let connect = format!("\nCONNECT {} AND {};", nested.pick(&inner, &outer), routes.join(", "));
        let connection = typed.pick(block_gate(plan, number, channel), connect);
        if !block.is_implicit {
            text += &with_channel(Some(channel), connection);
        }
        let flows = flows(plan, channel, |end| if end == Some(number) { "within" } else { "ENV" }.to_owned());
        let delay = if block.delays { "" } else { " NODELAY" };
        let lift = format!("\nCHANNEL {inner}{delay}{flows} ENDCHANNEL; CONNECT {outer} AND {inner};");
        around += &with_channel(Some(channel), lift);
    }
    if !block.is_implicit {
        text.extend(links().map(|(at, link)| with_channel(link.channel, route(plan, number, at, link))));
    }
    // A definition within a type would need a qualifier to be referenced.
    let chance = if typed.is_used() || system.is_used() { 0 } else { 60 };
    let marks = [system, typed, nested, &plan.variants.package].map(Variant::mark).concat();
    for id in (0..plan.processes.len()).filter(|it| is_inside(Some(*it))) {
        let referenced =
            plan.variant(Referenced, if plan.processes[id].typed.is_used() { 0 } else { chance });
        let reference = referenced.add(format!("\nPROCESS {} REFERENCED;", plan.processes[id].name));
        let definition = process(plan, id, marks.clone() + &referenced.mark());
        text += &optional(reference + &referenced.moved(END, definition));
    }
    let count = if block.is_set { " (2)" } else { "" };
    let definition = [
        typed.pick(format!("\nBLOCK TYPE Unit{number};"), format!("\nBLOCK blk{number};")),
        nested.add(format!(" SUBSTRUCTURE sub{number};{around}\nBLOCK within;")),
        indent(text),
        nested.add("\nENDBLOCK within; ENDSUBSTRUCTURE;"),
        typed.pick(format!("\nENDBLOCK TYPE;\nBLOCK blk{number}{count}: Unit{number};"), "\nENDBLOCK;"),
    ];
    let referenced = plan.variant(Referenced, chance / 2);
    referenced.add(format!("\nBLOCK blk{number} REFERENCED;")) + &referenced.moved(END, definition.concat())
}

fn block_gate(plan: &Plan, block: usize, channel: usize) -> String {
    let [one, other] = plan.channels[channel].ends;
    let far = if one == Some(block) { other } else { one };
    let directions = [("IN", far), ("OUT", Some(block))]
        .map(|(direction, from)| (direction, carried(plan, channel, from)));
    let directions = directions.iter().filter(|(_, signals)| !signals.is_empty());
    let directions: String = directions
        .map(|(direction, signals)| format!(" {direction} WITH {};", names(plan, signals)))
        .collect();
    format!("\nGATE h{channel}{directions}")
}

fn route(plan: &Plan, block: usize, number: usize, link: &Link) -> String {
    let end = |end: Option<usize>| match end.map(|it| &plan.processes[it]).filter(|it| it.block == block) {
        Some(process) => process.name.clone() + &process.typed.add(format!(" VIA g{number}")),
        None => {
            format!("ENV{}", plan.blocks[block].typed.add(format!(" VIA h{}", link.channel.unwrap_or(0))))
        }
    };
    let signals = plan.variants.signal_lists.pick(format!("(list{number})"), names(plan, &link.signals));
    format!("\nSIGNALROUTE r{number} FROM {} TO {} WITH {signals};", end(link.from), end(link.to))
}

/// `marks` tell of what lies around it.
fn process(plan: &Plan, number: usize, marks: String) -> String {
    let process = &plan.processes[number];
    let (name, typed, subtype, context) = (&process.name, &process.typed, &process.subtype, &process.context);
    let counts =
        format!("({}, {})", process.initial, process.maximum.map(|it| it.to_string()).unwrap_or_default());
    let heading = format!("\nPROCESS {name} {}", tied(&format!("count{number}"), counts, "(1, 1)"));
    let mut inside = if process.is_created { " FPAR given Small;" } else { "" }.to_owned();
    for (at, link) in plan.links.iter().enumerate() {
        let directions =
            [(link.from, "OUT"), (link.to, "IN")].into_iter().filter(|(end, _)| *end == Some(number));
        let gates = directions
            .map(|(_, direction)| format!("\nGATE g{at} {direction} WITH {};", names(plan, &link.signals)));
        inside.extend(gates.map(|gate| typed.add(with_channel(link.channel, gate))));
    }
    if plan.blocks[process.block].is_implicit {
        inside += &format!("\nSIGNALSET {};", names(plan, &plan.incoming(number)));
    }
    inside += &behaviour::process(plan, number, marks + &typed.mark());
    let (base, addition) = (format!("Base{number}"), anchor(&format!("subtype{number}")));
    let definition =
        format!("\nPROCESS TYPE Heir{number} INHERITS {base} ADDING;{addition}\nENDPROCESS TYPE;");
    let instance =
        format!("{heading}: {}{};", subtype.pick(format!("Heir{number}"), &base), context.add("<1>"));
    [
        typed.pick(format!("\nPROCESS TYPE {base}{};", context.add(" <SYNONYM one Small>")), heading + ";"),
        indent(inside),
        typed.pick(format!("\nENDPROCESS TYPE;{}{instance}", subtype.add(definition)), "\nENDPROCESS;"),
    ]
    .concat()
}
