//! SDL names for what a chart names, and the signals and sorts that its messages need.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use common::names::Mangler;

use super::automaton::Automaton;
use crate::write::list;
use crate::{Address, EventKind, Flow, Message, enclosed};

/// SDL's identifiers, apart from its keywords.
const SDL: Mangler = Mangler {
    reserved: "boolean integer natural real character charstring pid duration time true false null",
    first_letter: 'v',
    max_length: Some(60),
    first_suffix: 1,
};

/// A sender and a receiver. `None` is the environment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ends {
    pub from: Option<usize>,
    pub to: Option<usize>,
}

/// What tells signals apart.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    name: String,
    arity: usize,
    /// Only for a message that one instance gets from several.
    sender: Option<Option<usize>>,
}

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
        let (taken, processes, routes, signals, ambiguous) = Default::default();
        let mut names =
            Self { is_keyword, taken, instances: instances.clone(), processes, routes, signals, ambiguous };
        names.processes = instances.iter().map(|it| names.fresh(it)).collect();
        let mut messages = Vec::new();
        for (instance, automaton) in automata.iter().enumerate() {
            for event in automaton.events() {
                messages.extend(event.message().map(|(message, _)| message).zip(names.ends(instance, event)));
            }
        }
        let mut senders = HashMap::new();
        for (message, Ends { from, to }) in &messages {
            if to.is_some() && *senders.entry((message.name.to_lowercase(), to)).or_insert(from) != from {
                names.ambiguous.insert(message.name.to_lowercase());
            }
        }
        let mut uses: BTreeMap<Key, Vec<_>> = BTreeMap::new();
        for (message, ends) in messages {
            uses.entry(names.key(message, ends)).or_default().push(message);
        }
        for (key, messages) in uses {
            let sender = key.sender.map(|it| format!("_from_{}", it.map_or("env", |at| &instances[at])));
            let name = names.fresh(&format!("{}{}", messages[0].name, sender.unwrap_or_default()));
            let parameter = |at: usize| {
                names.parameter(&name, messages.iter().map(|it| it.arguments[at].clone()).collect())
            };
            let parameters = (0..key.arity).map(parameter).collect();
            names.signals.insert(key, Signal { name, parameters });
        }
        names
    }

    /// A name like `hint` that nothing else in the system has.
    pub fn fresh(&mut self, hint: &str) -> String {
        let name = self.fresh_local(hint, &HashSet::new());
        self.taken.insert(name.to_lowercase());
        name
    }

    /// A name like `hint` that neither the system nor one of `locals` has.
    pub fn fresh_local(&self, hint: &str, locals: &HashSet<String>) -> String {
        SDL.unique(hint, |name| {
            let lower = name.to_lowercase();
            (self.is_keyword)(name) || self.taken.contains(&lower) || locals.contains(&lower)
        })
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
            let text = if predefined.is_some() { value.clone() } else { self.fresh_local(&value, &literals) };
            literals.insert(text.to_lowercase());
            (value, text)
        });
        Parameter { values: values.collect(), sort, is_predefined: predefined.is_some() }
    }

    /// The literals of the new sorts, which a variable must not hide.
    pub fn literals(&self) -> HashSet<String> {
        let parameters = self.signals.values().flat_map(|signal| &signal.parameters);
        parameters.flat_map(|it| it.values.values()).map(|it| it.to_lowercase()).collect()
    }

    /// The ends of a message. A lost one has none, and a found one comes from the environment.
    fn ends(&self, instance: usize, event: &EventKind) -> Option<Ends> {
        let peer = |address: &Address| {
            self.instances.iter().position(|it| matches!(address, Address::Instance(name) if name == it))
        };
        match event {
            EventKind::Output(_, Address::Missing(_)) => None,
            EventKind::Output(_, to) => Some(Ends { from: Some(instance), to: peer(to) }),
            EventKind::Input(_, from) => Some(Ends { from: peer(from), to: Some(instance) }),
            _ => None,
        }
    }

    fn key(&self, message: &Message, ends: Ends) -> Key {
        let name = message.name.to_lowercase();
        let sender = self.ambiguous.contains(&name).then_some(ends.from);
        Key { name, arity: message.arguments.len(), sender }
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
                text += &format!("  NEWTYPE {sort} LITERALS {}; ENDNEWTYPE {sort};\n", list(values.values()));
            }
            text += &format!("  SIGNAL {name}{};\n", enclosed(parameters.iter().map(|it| &it.sort)));
        }
        text
    }
}
