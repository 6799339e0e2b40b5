//! What stands before the processes: types, constants, signals, routes and shared variables.

use std::collections::{BTreeMap, BTreeSet};

use crate::Refusal;
use crate::names::Names;
use if_ir::{Action, Field, Model, Place, ProcessId, Receiver, RouteId, SignalId, SortId, SortKind, System};

/// How many items a string holds. One more is the error `value-bound`.
pub(super) const STRING_CAPACITY: usize = 64;

/// The most elements of an array, and the most possible items of a powerset.
const MAX_ELEMENTS: i64 = 1 << 16;

/// One SDL signal is several in IF, since what it must carry depends on where it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variant {
    /// To or from the environment: its own values.
    External,
    /// On the way to a port: its sender first.
    Internal,
    /// In a delaying channel: its sender, then its addressee if it has one.
    Delayed { route: RouteId, is_addressed: bool },
}

#[derive(Clone)]
struct Type {
    name: String,
    /// The names of its literals or fields.
    members: Vec<String>,
}

/// The declarations so far. Each is made when it is first needed.
pub(super) struct Declarations<'s> {
    pub closed: &'s System,
    pub model: &'s Model,
    pub names: Names,
    /// What is being translated.
    pub place: Place,
    pub refusals: BTreeSet<Refusal>,
    pub system_name: String,
    pub processes: Vec<String>,
    pub channels: Vec<String>,
    /// The type of a PId: the `kind` of process from 1, and the `instance`. Null is kind 0, the environment -1.
    pub address: String,
    /// For a set whose size changes, the variable that counts how far it is from its initial size.
    pub growth: Vec<Option<String>>,
    pub signals: BTreeMap<(SignalId, Variant), String>,
    types: BTreeMap<SortId, Type>,
    /// The name and the signals of the route between two ends.
    routes: BTreeMap<(String, String), (String, BTreeSet<String>)>,
    type_lines: Vec<String>,
    signal_lines: Vec<String>,
}

impl<'s> Declarations<'s> {
    pub fn new(closed: &'s System) -> Self {
        let (model, mut names) = (&closed.unsliced, Names::default());
        let processes: Vec<_> = model.processes.iter().map(|it| names.global(&it.name)).collect();
        let growth = ProcessId::each(&model.processes).map(|(id, process)| {
            let stops = process.actions().any(|it| matches!(it, Action::Stop));
            (stops || closed.sets[id.index()].created)
                .then(|| names.global(&format!("{}_growth", process.name)))
        });
        let growth = growth.collect();
        let address = names.global("Address");
        Self {
            closed,
            model,
            place: Place::default(),
            refusals: BTreeSet::new(),
            system_name: names.global(&model.name),
            processes,
            channels: model.channels.iter().map(|it| names.global(&it.name)).collect(),
            type_lines: vec![format!("type {address} = record kind integer; instance pid; endrecord;")],
            address,
            growth,
            names,
            signals: BTreeMap::new(),
            types: BTreeMap::new(),
            routes: BTreeMap::new(),
            signal_lines: Vec::new(),
        }
    }

    /// Notes what cannot be translated at the present place, and gives a text to go on with.
    pub fn refuse(&mut self, what: impl Into<String>) -> String {
        let Place { file, line, .. } = self.place;
        if !self.refusals.iter().any(|it| it.place.file == file && it.place.line == line) {
            self.refusals.insert(Refusal { place: self.place, what: what.into() });
        }
        "0".to_owned()
    }

    /// The least ordinal of a sort that can index an array, and how many there are from there to the greatest.
    pub fn extent(&self, sort: SortId) -> Option<(i64, i64)> {
        let (low, high) = self.model.sorts[sort].bounds()?;
        Some((low, high.checked_sub(low)?.checked_add(1)?)).filter(|(_, count)| *count <= MAX_ELEMENTS)
    }

    pub fn type_name(&mut self, sort: SortId) -> String {
        self.declared(sort).name
    }

    /// The name of a literal or field.
    pub fn member(&mut self, sort: SortId, position: usize) -> String {
        self.declared(sort).members.into_iter().nth(position).unwrap_or_default()
    }

    fn declared(&mut self, sort: SortId) -> Type {
        let sorts = &self.model.sorts;
        // A syntype shares its parent's type, but for the ranges that tell what the environment can send.
        let kind = &sorts[sort].kind;
        let parent = sorts.all().iter().position(|it| it.kind == *kind && *kind != SortKind::Integer);
        let sort = parent.map_or(sort, SortId::new);
        self.types.get(&sort).cloned().unwrap_or_else(|| {
            let declared = self.declare(sort);
            self.types.insert(sort, declared.clone());
            declared
        })
    }

    fn declare(&mut self, id: SortId) -> Type {
        let sort = &self.model.sorts[id];
        let (mut members, plain) = (Vec::new(), |name| Type { name, members: Vec::new() });
        let definition = match &sort.kind {
            SortKind::Boolean => return plain("boolean".to_owned()),
            SortKind::Real => return plain("float".to_owned()),
            SortKind::Pid => return plain(self.address.clone()),
            SortKind::Time => return plain(self.refuse("a stored Time")),
            SortKind::Duration | SortKind::Integer | SortKind::Character | SortKind::Literals(_) => {
                let Some((low, count)) = self.extent(id) else { return plain("integer".to_owned()) };
                if let SortKind::Literals(literals) = &sort.kind {
                    members.extend(literals.iter().map(|it| self.names.global(it)));
                    let constants = members.iter().zip(0..).map(|(name, n)| format!("const {name} = {n};"));
                    self.type_lines.extend(constants);
                }
                format!("range {low} .. {}", low + (count - 1))
            }
            SortKind::Struct(fields) => {
                let mut names = Names::default();
                members.extend(fields.iter().map(|it| names.global(&it.name)));
                let field = |(name, it): (_, &Field)| format!(" {name} {};", self.type_name(it.sort));
                format!("record{} endrecord", members.iter().zip(fields).map(field).collect::<String>())
            }
            SortKind::Array(index, item) => {
                format!("array [{}] of {}", self.size(id, *index), self.type_name(*item))
            }
            SortKind::Powerset(item) => format!("array [{}] of boolean", self.size(id, *item)),
            SortKind::String(item) => {
                let (item, items) =
                    (self.type_name(*item), self.names.global(&format!("{}_items", sort.name)));
                self.type_lines.push(format!("type {items} = array [{STRING_CAPACITY}] of {item};"));
                format!("record size integer; items {items}; endrecord")
            }
        };
        let name = self.names.global(&sort.name);
        self.type_lines.push(format!("type {name} = {definition};"));
        Type { name, members }
    }

    fn size(&mut self, whole: SortId, index: SortId) -> String {
        let [whole, over] = [whole, index].map(|sort| &self.model.sorts[sort].name);
        let refusal = |this: &mut Self| this.refuse(format!("{whole}, which ranges over all of {over},"));
        self.extent(index).map_or_else(|| refusal(self), |(_, count)| count.to_string())
    }

    /// The name of a signal in one of its variants.
    pub fn signal(&mut self, id: SignalId, variant: Variant) -> String {
        if let Some(name) = self.signals.get(&(id, variant)) {
            return name.clone();
        }
        let signal = &self.model.signals[id];
        let (suffix, addresses) = match variant {
            Variant::External => ("", 0),
            Variant::Internal if self.meets_environment(id) => ("_inside", 1),
            Variant::Internal => ("", 1),
            Variant::Delayed { is_addressed, .. } => ("_delayed", 1 + usize::from(is_addressed)),
        };
        let mut types = vec![self.address.clone(); addresses];
        types.extend(signal.parameters.iter().map(|sort| self.type_name(*sort)));
        let name = self.hidden_signal(&format!("{}{suffix}", signal.name), &types.join(", "));
        self.signals.insert((id, variant), name.clone());
        name
    }

    /// Declares a signal with these types.
    pub fn hidden_signal(&mut self, wanted: &str, types: &str) -> String {
        let name = self.names.global(wanted);
        self.signal_lines.push(format!("signal {name}({types});"));
        name
    }

    fn meets_environment(&self, id: SignalId) -> bool {
        let model = self.model;
        let leaves = |route: &RouteId| model.routes[*route].receivers.contains(&Receiver::Environment);
        let is_output = |it: &Action| matches!(it, Action::Output { signal, routes, .. } if *signal == id && routes.iter().any(leaves));
        model.processes.iter().any(|it| it.from_environment.contains(&id)) || model.actions().any(is_output)
    }

    /// Declares the route on which `signal` reaches any one instance, and gives the clause that sends on it.
    pub fn via(&mut self, from: &str, to: &str, signal: &str) -> String {
        let fresh = || (self.names.global(&format!("{from}_to_{to}")), BTreeSet::new());
        let (name, signals) = self.routes.entry((from.to_owned(), to.to_owned())).or_insert_with(fresh);
        signals.insert(signal.to_owned());
        format!("via {{{name}}}0")
    }

    /// How many instances a set has, unless that never changes.
    pub fn population(&self, set: ProcessId) -> Option<String> {
        Some(format!("{} + {}", self.growth[set.index()].as_ref()?, self.model.processes[set].initial))
    }

    /// All declarations.
    pub fn text(&self) -> String {
        let routes = self.routes.iter().map(|((from, to), (name, signals))| {
            let signals = signals.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
            format!("signalroute {name}(1) #fifo #reliable #unicast #urgent\n  from {from} to {to} with {signals};")
        });
        let variables = self.growth.iter().flatten().map(|name| format!("var {name} integer public;"));
        let groups =
            [self.type_lines.clone(), self.signal_lines.clone(), routes.collect(), variables.collect()];
        let texts = groups.iter().filter(|it| !it.is_empty()).map(|it| it.join("\n") + "\n");
        texts.collect::<Vec<_>>().join("\n")
    }
}
