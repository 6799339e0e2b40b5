//! TASTE's property charts, as the observers that its model checker makes of them.
//!
//! Such an observer sees the consumption of the chart's messages, whoever sent them, and nothing else.

use std::collections::BTreeSet;

use common::Span;
use if_ir::Model;
use msc::{Address, Basic, Body, Chart, Condition, EventKind, Item};

use super::{is_wildcard, key};

const MAX_STATES: usize = 2000;
const MAX_DEPTH: usize = 32;

type Refusal = (Span, String);

/// What a message must carry: parts of its values, each with its text. Each part exists if those before it fit.
type Pattern = Vec<(String, String)>;

/// A signal of the observer, by its position, and a pattern.
type Letter = (usize, Pattern);

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Never,
    When,
    Then,
    ThenNot,
}

fn mode(condition: &Condition) -> Option<Mode> {
    Some(match condition.names.concat().replace([' ', '_', '-'], "").to_lowercase().as_str() {
        _ if condition.is_guard => return None,
        "never" => Mode::Never,
        "when" => Mode::When,
        "then" => Mode::Then,
        "thennot" => Mode::ThenNot,
        _ => return None,
    })
}

/// Whether all instances of a chart share the condition `Never` or `When`.
pub fn is_property(chart: &Chart) -> bool {
    let Body::Basic(basic) = &chart.body else { return false };
    let opens = |item: &Item| matches!(item, Item::Condition(_, it) if matches!(mode(it), Some(Mode::Never | Mode::When)));
    basic.items.iter().any(opens)
}

/// The condition `When` of a property chart, if it has one.
pub fn premise(chart: &Chart) -> Option<Span> {
    let Body::Basic(basic) = &chart.body else { return None };
    basic.items.iter().find_map(|item| match item {
        Item::Condition(_, it) if mode(it) == Some(Mode::When) => Some(it.span),
        _ => None,
    })
}

/// A name of OpenGEODE's dialect.
fn identifier(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

#[derive(Default)]
struct Observer {
    /// The name, the receiver and the sorts of each signal. Without values to look at, it has no sorts.
    signals: Vec<(String, String, Vec<String>)>,
    /// What must not happen, or what starts the obligation.
    trigger: Vec<Letter>,
    /// What must, or must not, come next.
    sequel: Vec<Letter>,
}

/// The observer of a property chart. `number` tells it from those of other charts.
pub fn write<'m>(
    chart: &Chart,
    number: usize,
    model: &dyn Fn() -> Option<&'m Model>,
) -> Result<String, Refusal> {
    let Body::Basic(basic) = &chart.body else {
        return Err((chart.span, "a property is a basic chart".to_owned()));
    };
    let (mut observer, mut present) = (Observer::default(), None);
    for item in &basic.items {
        let refusal = |span, message: &str| Err((span, message.to_owned()));
        match item {
            Item::Note(..) => {}
            Item::Condition(_, condition) => match (present, mode(condition)) {
                (None, next @ Some(Mode::Never | Mode::When))
                | (Some(Mode::When), next @ Some(Mode::Then | Mode::ThenNot)) => present = next,
                _ => {
                    return refusal(
                        condition.span,
                        "a property has the condition `Never`, or `When` and then `Then` or `Then Not`, each shared by all",
                    );
                }
            },
            Item::Frame(_, frame) => return refusal(frame.span, "a property chart holds only messages"),
            Item::Event(event) => {
                let is_plain = event.coregion.is_none()
                    && event.bounds.is_empty()
                    && event.before.is_empty()
                    && event.after.is_empty();
                if !is_plain || event.kind.message().is_none() {
                    return refusal(
                        event.span,
                        "a property chart holds only messages, without coregions, orderings or time",
                    );
                }
                let Some(mode) = present else {
                    return refusal(event.span, "this comes before the condition `Never` or `When`");
                };
                let letter = observer.letter(basic, event, model)?;
                (if matches!(mode, Mode::Never | Mode::When) {
                    &mut observer.trigger
                } else {
                    &mut observer.sequel
                })
                .extend(letter);
            }
        }
    }
    let mode = present.unwrap_or(Mode::Never);
    if observer.trigger.is_empty() && mode == Mode::Never || mode != Mode::Never && observer.sequel.is_empty()
    {
        return Err((
            chart.span,
            "a property needs a message after `Never`, or after `Then` or `Then Not`".to_owned(),
        ));
    }
    let name = format!("chart{}_{}", number + 1, identifier(&chart.name));
    observer
        .text(name.trim_end_matches('_'), mode)
        .ok_or_else(|| (chart.span, format!("the observer of this chart has more than {MAX_STATES} states")))
}

impl Observer {
    /// A message counts where it is consumed. For the environment that is where it is sent.
    fn letter<'m>(
        &mut self,
        basic: &Basic,
        event: &msc::Event,
        model: &dyn Fn() -> Option<&'m Model>,
    ) -> Result<Option<Letter>, Refusal> {
        let (message, receiver) = match &event.kind {
            EventKind::Input(message, _) => (message, basic.instances[event.instance].name.as_str()),
            EventKind::Output(_, Address::Instance(to))
                if basic.instances.iter().any(|it| it.name == *to) =>
            {
                return Ok(None);
            }
            EventKind::Output(message, Address::Instance(to)) => (message, to.as_str()),
            EventKind::Output(message, Address::Environment | Address::Gate(_)) => (message, "env"),
            _ => return Err((event.span, "an observer sees no message that is lost".to_owned())),
        };
        let (name, receiver) =
            (identifier(&message.name).to_lowercase(), identifier(receiver).to_lowercase());
        let signal =
            self.signals.iter().position(|it| (&it.0, &it.1) == (&name, &receiver)).unwrap_or_else(|| {
                self.signals.push((name.clone(), receiver.clone(), Vec::new()));
                self.signals.len() - 1
            });
        let mut pattern = Pattern::new();
        // Without a model, the specification has errors of its own to report.
        if let Some(model) = (!message.arguments.is_empty()).then(model).flatten() {
            let inputs = model
                .processes_named(&receiver)
                .into_iter()
                .flat_map(|it| model.processes[it].states())
                .flat_map(|it| &it.inputs);
            let mut signals = inputs.map(|it| &model.signals[it.signal]).chain(&model.signals);
            let declared = signals
                .find(|it| key(&it.name) == key(&name))
                .ok_or_else(|| (event.span, format!("the system has no signal `{}`", message.name)))?;
            if declared.parameters.len() != message.arguments.len() {
                let count = report::counted(declared.parameters.len(), "value");
                return Err((
                    event.span,
                    format!("`{}` carries {count}, not {}", message.name, message.arguments.len()),
                ));
            }
            self.signals[signal].2 =
                declared.parameters.iter().map(|it| identifier(&model.sorts[*it].name)).collect();
            for (at, value) in message.arguments.iter().enumerate() {
                take_apart(&format!("s{signal}_{at}"), value, MAX_DEPTH, &mut pattern);
            }
        }
        Ok(Some((signal, pattern)))
    }

    /// A state of the search for the trigger is the set of lengths up to which it has just been seen.
    fn text(&self, name: &str, mode: Mode) -> Option<String> {
        let mut text = format!("system {name};\n");
        for (at, (signal, receiver, sorts)) in self.signals.iter().enumerate() {
            text +=
                &format!("signal s{at}{} renames input {signal} to {receiver};\n", enclosed(sorts.clone()));
        }
        text += &format!("process {name};\n");
        for (signal, (.., sorts)) in self.signals.iter().enumerate() {
            text.extend(sorts.iter().enumerate().map(|(at, sort)| format!("dcl s{signal}_{at} {sort};\n")));
        }
        let (triggered, fitting, other) = match mode {
            Mode::Never | Mode::When => ("violated", "", ""),
            Mode::Then => ("then_0", "fulfilled", "violated"),
            Mode::ThenNot => ("then_0", "violated", "fulfilled"),
        };
        text += if mode == Mode::Then {
            "errorstates violated;\nsuccessstates fulfilled;\n"
        } else {
            "errorstates violated;\n"
        };
        text +=
            &format!("start; nextstate {};\n", if self.trigger.is_empty() { triggered } else { "seen_0" });
        let mut sets = Vec::from_iter((!self.trigger.is_empty()).then(|| BTreeSet::from([0])));
        for done in 0.. {
            let Some(set) = sets.get(done).cloned() else { break };
            let reaction = |signal| {
                let letters: BTreeSet<_> =
                    set.iter().map(|it| &self.trigger[*it]).filter(|it| it.0 == signal).collect();
                let mut next = |fitting: &[&Letter]| {
                    let longer: BTreeSet<_> = set
                        .iter()
                        .filter(|it| fitting.contains(&&self.trigger[**it]))
                        .map(|it| it + 1)
                        .chain([0])
                        .collect();
                    if longer.contains(&self.trigger.len()) {
                        return triggered.to_owned();
                    }
                    sets.extend((!sets.contains(&longer)).then(|| longer.clone()));
                    seen(&longer)
                };
                decide(&Vec::from_iter(letters), &[], &mut next)
            };
            text += &self.state(&seen(&set), reaction);
            if sets.len() > MAX_STATES {
                return None;
            }
        }
        for (at, letter) in self.sequel.iter().enumerate() {
            let after =
                if at + 1 == self.sequel.len() { fitting.to_owned() } else { format!("then_{}", at + 1) };
            let mut next =
                |fitting: &[&Letter]| if fitting.is_empty() { other.to_owned() } else { after.clone() };
            text += &self.state(&format!("then_{at}"), |signal| {
                decide(Some(letter).filter(|it| it.0 == signal).as_slice(), &[], &mut next)
            });
        }
        text += if mode == Mode::Never {
            "state violated; endstate;\n"
        } else {
            "state violated; endstate;\nstate fulfilled; endstate;\n"
        };
        Some(text + &format!("endprocess {name};\nendsystem;\n"))
    }

    fn state(&self, name: &str, mut reaction: impl FnMut(usize) -> String) -> String {
        let inputs = self.signals.iter().enumerate().map(|(signal, (name, _, sorts))| {
            let variables = enclosed((0..sorts.len()).map(|at| format!("s{signal}_{at}")).collect());
            format!("  input s{signal}{variables}; {} -- {name}\n", reaction(signal))
        });
        format!("state {name};\n{}endstate;\n", inputs.collect::<String>())
    }
}

fn seen(lengths: &BTreeSet<usize>) -> String {
    lengths
        .iter()
        .skip(usize::from(lengths.len() > 1))
        .fold("seen".to_owned(), |name, it| format!("{name}_{it}"))
}

fn enclosed(all: Vec<String>) -> String {
    if all.is_empty() { String::new() } else { format!("({})", all.join(", ")) }
}

/// A transition that finds out which of `letters` fit, besides those known to, and goes to the `next` state for them.
fn decide(letters: &[&Letter], fitting: &[&Letter], next: &mut dyn FnMut(&[&Letter]) -> String) -> String {
    let Some((letter, rest)) = letters.split_first() else { return format!("nextstate {};", next(fitting)) };
    let excludes = |other: &&Letter| {
        other.1.iter().any(|a| letter.1.iter().any(|b| a.0 == b.0 && !a.1.eq_ignore_ascii_case(&b.1)))
    };
    let compatible: Vec<_> = rest.iter().copied().filter(|it| !excludes(it)).collect();
    let fits = decide(&compatible, &[fitting, &[*letter]].concat(), next);
    let tests =
        letter.1.iter().rev().fold(fits, |inner, (part, value)| {
            format!("decision {part}; ({value}): {inner} else: enddecision;")
        });
    if letter.1.is_empty() { tests } else { format!("{tests} {}", decide(rest, fitting, next)) }
}

/// Adds what an ASN.1 value demands of `subject`. A `*` may stand for any part of it.
fn take_apart(subject: &str, value: &str, depth: usize, pattern: &mut Pattern) {
    let value = value.trim();
    if is_wildcard(value) {
        return;
    }
    if let Some(inner) = value.strip_prefix('{').and_then(|it| it.strip_suffix('}')).filter(|_| depth > 0) {
        let parts = parts(inner);
        let fields: Option<Vec<_>> = parts
            .iter()
            .map(|it| named(it).filter(|it| !it.1.is_empty() && !it.1.starts_with(':')))
            .collect();
        match fields.filter(|it| !it.is_empty()) {
            Some(fields) => fields.iter().for_each(|(name, value)| {
                take_apart(&format!("{subject}.{name}"), value, depth - 1, pattern)
            }),
            None => {
                pattern.push((format!("length({subject})"), parts.len().to_string()));
                parts.iter().enumerate().for_each(|(at, value)| {
                    take_apart(&format!("{subject}({at})"), value, depth - 1, pattern)
                });
            }
        }
        return;
    }
    match named(value) {
        Some((name, rest)) if let Some(content) = rest.strip_prefix(':').filter(|_| depth > 0) => {
            pattern.push((format!("present({subject})"), name.clone()));
            take_apart(&format!("{subject}.{name}"), content, depth - 1, pattern);
        }
        Some((name, "")) => pattern.push((subject.to_owned(), name)),
        _ => pattern.push((subject.to_owned(), value.to_owned())),
    }
}

/// The name that a text begins with, and the rest.
fn named(text: &str) -> Option<(String, &str)> {
    let (name, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_').unwrap_or(text.len()),
    );
    name.starts_with(|c: char| c.is_ascii_alphabetic()).then(|| (identifier(name), rest.trim_start()))
}

/// What stands between the outermost commas.
fn parts(text: &str) -> Vec<&str> {
    let (mut depth, mut quote) = (0, None);
    let is_outermost_comma = |c: char| {
        match (c, quote) {
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) => quote = (c != open).then_some(open),
            ('{', _) => depth += 1,
            ('}', _) => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0 && quote.is_none()
    };
    text.split(is_outermost_comma).map(str::trim).filter(|it| !it.is_empty()).collect()
}
