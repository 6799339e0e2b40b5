//! What an observer has that other models have not.

use common::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Model, call_of, define, predefined, processes, rename, variable_of};
use crate::ast::{
    DefinitionKind, Expr, Identifier, Name, SignalItem, SignalItemKind, TriggerKind, Unit, UnitKind,
};
use crate::diagnostic::dialects;

/// The procedure that cuts the run of an observer without a system. No text can spell it.
pub(crate) const UNOBSERVED: &str = "nothing to observe";

/// The declarations of an observer.
#[derive(Clone, Debug, Default)]
pub struct Observer {
    /// `MONITOR name sort`. Each is also declared as a variable of the process.
    pub monitors: Vec<(Name, Name)>,
    /// `SIGNAL name RENAMES event`.
    pub signals: Vec<(Name, Event)>,
    /// `PROVIDED event`, with the name that stands in its place until [`Observer::declare`] makes it a Boolean.
    pub conditions: Vec<(Name, Event)>,
    /// `ERRORSTATES`.
    pub error_states: Vec<Name>,
    /// `IGNORESTATES`.
    pub ignore_states: Vec<Name>,
    /// `SUCCESSSTATES`.
    pub success_states: Vec<Name>,
}

/// Something that happens in the observed system. What it leaves out may be anything.
#[derive(Clone, Debug)]
pub struct Event {
    /// What happens to the signal.
    pub kind: EventKind,
    /// The signal.
    pub signal: Option<Name>,
    /// The name that a condition gives to its value.
    pub parameter: Option<Name>,
    /// The sender.
    pub from: Option<Name>,
    /// The receiver.
    pub to: Option<Name>,
    /// All of it.
    pub span: Span,
}

/// What happens to a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventKind {
    /// It is consumed.
    Input,
    /// It is sent.
    Output,
    /// It is discarded.
    Unhandled,
}

impl Observer {
    /// Declares the variables that the text leaves implicit: one for each condition, and those that take the
    /// values of renamed signals.
    pub fn declare(&self, system: &mut Unit) {
        let sorts: FxHashMap<Name, Vec<Identifier>> = (system.scope.definitions.iter())
            .filter_map(|it| {
                if let DefinitionKind::Signal(it) = &it.kind {
                    Some((it.name.clone(), it.sorts.clone()))
                } else {
                    None
                }
            })
            .filter(|(signal, _)| self.signals.iter().any(|it| it.0 == *signal))
            .collect();
        for process in processes(&mut system.scope) {
            let flags = self
                .conditions
                .iter()
                .map(|(flag, _)| variable_of(flag.clone(), predefined("Boolean", flag.span), None));
            process.scope.definitions.extend(flags);
            declare_parameters(process, &sorts);
        }
    }

    /// The name of the observer, and a block that holds it as one process of the observed system.
    pub(crate) fn block(&self, model: Model) -> Option<(Name, Unit)> {
        let (mut process, around) = model.into_process()?;
        // Monitors have no storage, and the procedure that older versions have for them is never called.
        process.scope.definitions.retain(|it| match &it.kind {
            DefinitionKind::Variable(it) => self.monitors.iter().all(|monitor| monitor.0 != it.name),
            DefinitionKind::Unit(it) => it.name.name.key() != "observe",
            _ => true,
        });
        let (name, span) = (process.name.name.clone(), process.span);
        let taken = self
            .signals
            .iter()
            .map(|it| SignalItem { name: it.0.clone().into(), kind: SignalItemKind::Plain });
        process.scope.definitions.push(define(span, DefinitionKind::SignalSet(taken.collect())));
        let mut block =
            Unit::new(UnitKind::Block, Name::new(&format!("observer {name}"), name.span).into(), span);
        block.scope.definitions = around;
        block.scope.definitions.push(define(span, DefinitionKind::Unit(Box::new(process))));
        self.declare(&mut block);
        Some((name, block))
    }

    pub(super) fn stand_alone(&self, system: &mut Unit, diagnostics: &mut Vec<Diagnostic>) {
        let named = [&self.signals, &self.conditions]
            .into_iter()
            .flatten()
            .map(|it| &it.0)
            .chain(self.monitors.iter().map(|it| &it.0));
        let states = [&self.error_states, &self.ignore_states, &self.success_states].into_iter().flatten();
        let Some(span) = named.chain(states).map(|it| it.span).min() else { return };
        let message = format!("`{}` is an observer, and there is no system for it to observe", system.name);
        diagnostics.push(Diagnostic::new(dialects::OBSERVER_ALONE, span, message));
        self.declare(system);
        for start in
            processes(&mut system.scope).into_iter().filter_map(|it| it.body.as_mut()?.start.as_mut())
        {
            start.transition.prepend(span, [call_of(Name::new(UNOBSERVED, span), Vec::new())]);
        }
    }
}

/// Two inputs may give one name to values of different sorts.
fn declare_parameters(process: &mut Unit, sorts: &FxHashMap<Name, Vec<Identifier>>) {
    let definitions = &mut process.scope.definitions;
    for trigger in process.body.iter_mut().flat_map(|it| &mut it.states).flat_map(|it| &mut it.triggers) {
        let TriggerKind::Input(list) = &mut trigger.kind else { continue };
        let [stimulus] = &mut list[..] else { continue };
        let signal = &stimulus.signal.name.name;
        for (sort, variable) in sorts.get(signal).into_iter().flatten().zip(&mut stimulus.variables) {
            let Some(variable) = variable else { continue };
            let Some(mut name) = variable.as_name().cloned() else { continue };
            let sort_of = |name: &Name| {
                definitions.iter().find_map(|it| match &it.kind {
                    DefinitionKind::Variable(it) if it.name == *name => Some(it.sort.name.clone()),
                    _ => None,
                })
            };
            if sort_of(&name).is_some_and(|known| known != sort.name) {
                let own = Name::new(&format!("{}.{name}", signal), name.span);
                rename::within_transition(&mut trigger.transition, name, own.clone());
                (*variable, name) = (Expr::name(own.clone()), own);
            }
            if sort_of(&name).is_none() {
                definitions.push(variable_of(name, sort.clone(), None));
            }
        }
    }
}
