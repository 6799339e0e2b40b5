//! A TASTE project: functions with a queue for each interface, synchronous calls, an observer and stop conditions.

use super::function::{Function, Interface};
use super::grammar::{DATA, Grammar};
use crate::case::{FILE, OBSERVER, STOP_CONDITIONS};
use crate::generate::dice::Dice;
use crate::generate::feature::Feature;
use crate::sketch::optional;

/// An interface that one function requires and another provides. An end that is `None` is the GUI.
struct Wire {
    from: Option<usize>,
    to: Option<usize>,
    interface: Interface,
    is_call: bool,
    /// For a call: whether it takes the lock of its callee.
    is_protected: bool,
    queue: usize,
}

fn name(end: Option<usize>) -> String {
    end.map_or("ui".to_owned(), |number| format!("f{number}"))
}

/// The flags, and all files.
pub(in crate::generate) fn project(dice: &Dice) -> String {
    let (grammar, count) = (Grammar { dice, is_risky: dice.percent(20) }, dice.pick(&[2, 2, 3]));
    let wires = wires(dice, count);
    let (mut elements, mut files) = (element(None, &wires, ""), String::new());
    for number in 0..count {
        let own = |is_provided: bool, is_call: bool| -> Vec<Interface> {
            let is_own = |it: &&Wire| if is_provided { it.to } else { it.from } == Some(number);
            wires
                .iter()
                .filter(is_own)
                .filter(|it| it.is_call == is_call)
                .map(|it| it.interface.clone())
                .collect()
        };
        let plain = |name: &str, chance| {
            dice.percent(chance).then(|| Interface { name: name.to_owned(), parameter: None })
        };
        let cyclic = plain("tick", 15);
        let timing = format!("period=\"{}\" dispatch_offset=\"{}\"", dice.between(1, 3), dice.below(2));
        let element_of_cyclic = format!("\n    <Provided_Interface name=\"tick\" kind=\"Cyclic\" {timing}/>");
        elements += &element(Some(number), &wires, if cyclic.is_some() { &element_of_cyclic } else { "" });
        let function = Function {
            name: name(Some(number)),
            grammar: &grammar,
            inputs: own(true, false).into_iter().chain(cyclic).collect(),
            outputs: own(false, false),
            timers: plain("t0", 30).into_iter().collect(),
            provided: own(true, true),
            required: own(false, true),
            is_part: true,
        };
        files += &format!("{FILE}{0}.pr\nprocess {0};{1}\nendprocess;\n", function.name, function.process());
    }
    for Wire { from, to, interface, .. } in &wires {
        elements += &format!(
            "\n  <Connection><Source func_name=\"{}\" ri_name=\"{2}\"/><Target func_name=\"{}\" pi_name=\"{2}\"/></Connection>",
            name(*from),
            name(*to),
            interface.name
        );
    }
    let options = [
        (80, "--env-burst 1".to_owned()),
        (75, "--allow deadlock".to_owned()),
        (30, format!("--on-full {}", dice.pick(&["block", "cut"]))),
        (35, "--timers any".to_owned()),
        (10, "--unfair".to_owned()),
        (50, "--interleave".to_owned()),
        (25, "--late 1".to_owned()),
        (10, "--env-impolite 1".to_owned()),
        (if wires.iter().any(|it| it.is_call) { 50 } else { 0 }, formula_on_call(dice, &wires)),
        (40, format!("--observer {OBSERVER}{}", Feature::Observers)),
        (50, format!("--stop-conditions {STOP_CONDITIONS}{}", Feature::StopConditions)),
    ];
    let flags: String =
        options.iter().filter(|it| dice.percent(it.0)).map(|it| optional(format!(" {}", it.1))).collect();
    format!(
        "--dialect taste{flags} */\n{FILE}interfaceview.xml\n<InterfaceView>{elements}\n</InterfaceView>
{files}{FILE}{OBSERVER}{}{FILE}{STOP_CONDITIONS}{}\n{FILE}data.asn{DATA}",
        observer(dice, &wires),
        stop_conditions(dice, count, &wires)
    )
}

/// A chain from the GUI through all functions, a few more signals, and calls. One that leads back is protected,
/// so that no calls go round for ever.
fn wires(dice: &Dice, count: usize) -> Vec<Wire> {
    let chain = (0..count).map(|to| (to.checked_sub(1), Some(to), false));
    let reports =
        (0..count).filter(|it| *it == count - 1 || dice.percent(40)).map(|from| (Some(from), None, false));
    let others = dice.several(0, 2, |_| (Some(dice.below(count)), Some(dice.below(count)), false));
    let calls = (1..count).filter(|_| dice.percent(45)).map(|to| (Some(dice.below(to)), Some(to), true));
    let further_calls = (0..2).filter(|_| dice.percent(30));
    let further_calls = further_calls.map(|_| (Some(dice.below(count)), Some(dice.below(count)), true));
    let wire = |(at, (from, to, is_call)): (usize, (Option<usize>, Option<usize>, bool))| Wire {
        from,
        to,
        interface: Interface::new(format!("w{at}"), dice, if from.is_none() { 2 } else { usize::MAX }),
        is_call,
        is_protected: from > to || dice.percent(70),
        queue: dice.pick(&[1, 1, 2]),
    };
    chain
        .chain(reports)
        .chain(others.into_iter().filter(|it| it.0 != it.1))
        .chain(calls)
        .chain(further_calls.filter(|it| it.0 != it.1))
        .enumerate()
        .map(wire)
        .collect()
}

/// The flag of a property that names a call, if there is one.
fn formula_on_call(dice: &Dice, wires: &[Wire]) -> String {
    let Some(Wire { interface, to, .. }) = wires.iter().rfind(|it| it.is_call) else { return String::new() };
    let pattern = if interface.parameter.is_some_and(|it| it.0 == "Small") { "(1)" } else { "" };
    let (event, callee) =
        (format!("{} {}{pattern}", dice.pick(&["sent", "received"]), interface.name), name(*to));
    match dice.below(2) {
        0 => format!("--invariant \"!({event} && {callee}.k = {})\"", dice.below(3)),
        _ => format!("--ltl \"[] (received w0 -> <> {event})\""),
    }
}

fn element(end: Option<usize>, wires: &[Wire], more: &str) -> String {
    let mut text = more.to_owned();
    for wire in wires {
        let input =
            wire.interface.parameter.map(|it| format!("<Input_Parameter name=\"p1\" type=\"{}\"/>", it.0));
        let (kind, output) = if wire.is_call {
            (
                if wire.is_protected { "Protected" } else { "Unprotected" },
                "<Output_Parameter name=\"p2\" type=\"Small\"/>",
            )
        } else {
            ("Sporadic", "")
        };
        let (name, queue, input) = (&wire.interface.name, wire.queue, input.unwrap_or_default());
        for (_, side) in [(wire.to, "Provided"), (wire.from, "Required")].into_iter().filter(|it| it.0 == end)
        {
            text += &format!(
                "\n    <{side}_Interface name=\"{name}\" kind=\"{kind}\" queue_size=\"{queue}\">{input}{output}</{side}_Interface>"
            );
        }
    }
    let language = if end.is_some() { "SDL" } else { "GUI" };
    format!("\n  <Function name=\"{}\" language=\"{language}\">{text}\n  </Function>", name(end))
}

fn observer(dice: &Dice, wires: &[Wire]) -> String {
    let inner: Vec<&Wire> = wires.iter().filter(|it| !it.is_call && it.to.is_some()).collect();
    let event = |signal: &str| {
        let wire = dice.pick(&inner);
        let heading =
            Interface { name: signal.to_owned(), ..wire.interface.clone() }.with(|sort, _| sort.to_owned());
        let (way, from, to) = (dice.pick(&["input", "output"]), name(wire.from), name(wire.to));
        format!("signal {heading} renames {way} {} from {from} to {to};", wire.interface.name)
    };
    format!(
        "\nsystem watch;
{}
process watch;
  monitor st System_State;
  {} over;
  start; nextstate idle;
  state idle; input first; nextstate armed; endstate;
  state armed;
    input first; decision st.f1.k = {}; (true): nextstate over; (false): nextstate idle; enddecision;
    {}
  endstate;
  state over; endstate;
endprocess;
endsystem;\n",
        event("first"),
        dice.pick(&["errorstates", "errorstates", "successstates", "ignorestates"]),
        dice.below(3),
        optional(dice.pick(&["", "provided st.f0.b and st.f1.b; nextstate over;"]))
    )
}

fn stop_conditions(dice: &Dice, count: usize, wires: &[Wire]) -> String {
    let atom = || {
        let function = name(Some(dice.below(count)));
        match dice.below(6) {
            3 if wires[1].interface.parameter.is_some_and(|it| it.0 == "Small") => {
                "queue_last(f1.w1) = 1".to_owned()
            }
            0 => format!("{function}.b"),
            1 => format!("get_state({function}) = st0"),
            2 => "not empty(f1.w1)".to_owned(),
            _ => format!("{function}.k = {}", dice.between(1, 2)),
        }
    };
    let kinds = ["never", "eventually", "filter_out"].into_iter().filter(|_| dice.percent(55));
    let conditions: String = kinds
        .map(|kind| {
            optional(format!("\n{kind} {} {} {};", atom(), dice.pick(&["and", "and", "or", "xor"]), atom()))
        })
        .collect();
    if conditions.is_empty() { "\nalways f0.k < 2 or f1.k < 2;".to_owned() } else { conditions }
}
