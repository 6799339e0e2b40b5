//! SDL names for what a chart names, and the signals and sorts that its messages need.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::automaton::Automaton;
use crate::{Address, EventKind, Flow};

/// Names that SDL has defined already.
const PREDEFINED: &str =
    "boolean integer natural real character charstring pid duration time true false null";

/// A sender and a receiver. `None` is the environment.
pub type Ends = (Option<usize>, Option<usize>);

/// What tells signals apart: the message's name and number of values, and its sender where that matters.
type Key = (String, usize, Option<Option<usize>>);

pub struct Signal {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    pub sort: String,
    /// The SDL text for each value that the chart shows.
    pub values: BTreeMap<String, String>,
    is_predefined: bool,
}

pub struct Names<'k> {
    is_keyword: &'k dyn Fn(&str) -> bool,
    taken: HashSet<String>,
    instances: Vec<String>,
    pub processes: Vec<String>,
    pub routes: HashMap<Ends, String>,
    signals: BTreeMap<Key, Signal>,
    /// Messages that one instance gets from several.
    ambiguous: HashSet<String>,
}

impl<'k> Names<'k> {
    pub fn new(flow: &Flow, automata: &[Automaton], is_keyword: &'k dyn Fn(&str) -> bool) -> Self {
        let instances: Vec<_> = flow.instances.iter().map(|it| it.name.clone()).collect();
        let (processes, routes, signals, ambiguous) = Default::default();
        let taken = PREDEFINED.split(' ').map(str::to_owned).collect();
        let mut names =
            Self { is_keyword, taken, instances: instances.clone(), processes, routes, signals, ambiguous };
        names.processes = instances.iter().map(|it| names.fresh(it)).collect();
        let events = automata
            .iter()
            .enumerate()
            .flat_map(|(at, it)| it.states.iter().flat_map(|it| &it.moves).map(move |it| (at, it.0)));
        let messages: Vec<_> =
            events.filter_map(|(at, event)| Some((event.message()?.0, names.ends(at, event)?))).collect();
        let mut senders = HashMap::new();
        for (message, (from, to)) in messages.iter().filter(|it| it.1.1.is_some()) {
            if senders.entry((message.name.to_lowercase(), to)).or_insert(from) != &from {
                names.ambiguous.insert(message.name.to_lowercase());
            }
        }
        let mut uses: BTreeMap<Key, Vec<_>> = BTreeMap::new();
        messages
            .iter()
            .for_each(|(message, ends)| uses.entry(names.key(message, *ends)).or_default().push(*message));
        for (key, messages) in uses {
            let sender = key
                .2
                .map(|it| format!("_from_{}", it.map_or("env", |it| &names.instances[it])))
                .unwrap_or_default();
            let name = names.fresh(&format!("{}{sender}", messages[0].name));
            let parameter = |at: usize| {
                names.parameter(&name, messages.iter().map(|it| it.arguments[at].clone()).collect())
            };
            let parameters = (0..key.1).map(parameter).collect();
            names.signals.insert(key, Signal { name, parameters });
        }
        names
    }

    /// A name like `wish` that nothing else in the system has.
    pub fn fresh(&mut self, wish: &str) -> String {
        let name = self.unlike(wish, &HashSet::new());
        self.taken.insert(name.to_lowercase());
        name
    }

    /// A name like `wish` that neither the system nor one of `locals` has.
    pub fn unlike(&self, wish: &str, locals: &HashSet<String>) -> String {
        let words: Vec<_> =
            wish.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let mut stem: String =
            words.join("_").chars().take(60).collect::<String>().trim_end_matches('_').to_owned();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'v');
        }
        let is_free = |it: &String| {
            !(self.is_keyword)(it)
                && !self.taken.contains(&it.to_lowercase())
                && !locals.contains(&it.to_lowercase())
        };
        let free = [stem.clone()].into_iter().chain((1..).map(|it| format!("{stem}_{it}"))).find(is_free);
        free.unwrap_or(stem)
    }

    /// Values are whole numbers, truth values, or else the literals of a new sort.
    fn parameter(&mut self, signal: &str, values: BTreeSet<String>) -> Parameter {
        let is_truth = |it: &String| it.eq_ignore_ascii_case("true") || it.eq_ignore_ascii_case("false");
        let is_number = |it: &String| {
            it.parse::<i64>().is_ok_and(|number| number.to_string() == *it && number != i64::MIN)
        };
        let predefined = if values.iter().all(is_truth) {
            Some("Boolean")
        } else {
            values.iter().all(is_number).then_some("Integer")
        };
        let sort = predefined.map_or_else(|| self.fresh(&format!("{signal}_value")), str::to_owned);
        let mut literals = HashSet::new();
        let values = values.into_iter().map(|value| {
            let text = if predefined.is_some() { value.clone() } else { self.unlike(&value, &literals) };
            literals.insert(text.to_lowercase());
            (value, text)
        });
        Parameter { values: values.collect(), sort, is_predefined: predefined.is_some() }
    }

    /// The literals of the new sorts, which a variable must not hide.
    pub fn literals(&self) -> HashSet<String> {
        self.signals
            .values()
            .flat_map(|it| &it.parameters)
            .flat_map(|it| it.values.values())
            .map(|it| it.to_lowercase())
            .collect()
    }

    /// A lost message has none, and a found one comes from the environment.
    fn ends(&self, instance: usize, event: &EventKind) -> Option<Ends> {
        let peer = |address: &Address| {
            self.instances.iter().position(|it| matches!(address, Address::Instance(name) if name == it))
        };
        match event {
            EventKind::Output(_, Address::Missing(_)) => None,
            EventKind::Output(_, to) => Some((Some(instance), peer(to))),
            EventKind::Input(_, from) => Some((peer(from), Some(instance))),
            _ => None,
        }
    }

    fn key(&self, message: &crate::Message, ends: Ends) -> Key {
        let name = message.name.to_lowercase();
        let sender = self.ambiguous.contains(&name).then_some(ends.0);
        (name, message.arguments.len(), sender)
    }

    /// The signal of an event of `instance`, if it has one.
    pub fn signal(&self, instance: usize, event: &EventKind) -> Option<(&Signal, Ends)> {
        let ends = self.ends(instance, event)?;
        Some((self.signals.get(&self.key(event.message()?.0, ends))?, ends))
    }

    /// The sorts and signals.
    pub fn declarations(&self) -> String {
        let mut text = String::new();
        for Signal { name, parameters } in self.signals.values() {
            for Parameter { sort, values, .. } in parameters.iter().filter(|it| !it.is_predefined) {
                text += &format!(
                    "  NEWTYPE {sort} LITERALS {}; ENDNEWTYPE {sort};\n",
                    Vec::from_iter(values.values().cloned()).join(", ")
                );
            }
            text += &format!("  SIGNAL {name}{};\n", enclosed(parameters.iter().map(|it| it.sort.clone())));
        }
        text
    }
}

/// A list in parentheses, or nothing.
pub fn enclosed(all: impl IntoIterator<Item = String>) -> String {
    let all = Vec::from_iter(all);
    if all.is_empty() { String::new() } else { format!("({})", all.join(", ")) }
}
