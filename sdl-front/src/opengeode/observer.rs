//! The declarations that make a process an observer.

use common::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::{Model, call_of, predefined, processes, rename};
use crate::ast::*;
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
        let renamed =
            system.scope.signals().filter(|it| self.signals.iter().any(|(name, _)| *name == it.name));
        let sorts = renamed.map(|it| (it.name.clone(), it.sorts.clone())).collect();
        for process in processes(&mut system.scope) {
            for (flag, _) in &self.conditions {
                let boolean = predefined("Boolean", flag.span);
                process.scope.definitions.push(Definition::variable(flag.clone(), boolean, None));
            }
            declare_parameters(process, &sorts);
        }
    }

    /// The name of the observer, and a block that holds it as one process of the observed system.
    pub(crate) fn block(&self, model: Model) -> Option<(Name, Unit)> {
        let (mut process, around) = model.into_process()?;
        // Monitors have no storage, and the procedure that older versions have for them is never called.
        process.scope.definitions.retain(|it| match &it.kind {
            DefinitionKind::Variable(it) => self.monitors.iter().all(|(monitor, _)| *monitor != it.name),
            DefinitionKind::Unit(it) => it.name.name.key() != "observe",
            _ => true,
        });
        let (name, span) = (process.name.name.clone(), process.span);
        let inputs = self.signals.iter().map(|(signal, _)| SignalItem::plain(signal.clone()));
        process.scope.push(DefinitionKind::SignalSet(inputs.collect()), span);
        let block_name = Name::new(&format!("observer {name}"), name.span);
        let mut block = Unit::new(UnitKind::Block, block_name.into(), span);
        block.scope.definitions = around;
        block.scope.definitions.push(process.into());
        self.declare(&mut block);
        Some((name, block))
    }

    /// If the model is an observer, warns that there is nothing to observe, and cuts its run at the start.
    pub(super) fn stand_alone(&self, system: &mut Unit, diagnostics: &mut Vec<Diagnostic>) {
        let events = self.signals.iter().chain(&self.conditions).map(|(name, _)| name);
        let named = events.chain(self.monitors.iter().map(|(name, _)| name));
        let states = [&self.error_states, &self.ignore_states, &self.success_states].into_iter().flatten();
        let Some(span) = named.chain(states).map(|it| it.span).min() else { return };
        let message = format!("`{}` is an observer, and there is no system for it to observe", system.name);
        diagnostics.push(Diagnostic::new(dialects::OBSERVER_ALONE, span, message));
        self.declare(system);
        let processes = processes(&mut system.scope).into_iter();
        for start in processes.filter_map(|it| it.body.as_mut()?.start.as_mut()) {
            start.transition.prepend(span, [call_of(Name::new(UNOBSERVED, span), Vec::new())]);
        }
    }
}

/// Declares the variables of inputs. Where two give one name to values of different sorts, the second is renamed.
fn declare_parameters(process: &mut Unit, sorts: &FxHashMap<Name, Vec<Identifier>>) {
    let scope = &mut process.scope;
    for trigger in process.body.iter_mut().flat_map(|it| &mut it.states).flat_map(|it| &mut it.triggers) {
        let TriggerKind::Input(list) = &mut trigger.kind else { continue };
        let [stimulus] = &mut list[..] else { continue };
        let signal = &stimulus.signal.name.name;
        for (sort, variable) in sorts.get(signal).into_iter().flatten().zip(&mut stimulus.variables) {
            let Some(variable) = variable else { continue };
            let Some(mut name) = variable.as_name().cloned() else { continue };
            let declared = |name: &Name| scope.variables().find(|it| it.name == *name);
            if declared(&name).is_some_and(|it| it.sort.name != sort.name) {
                let own = Name::new(&format!("{signal}.{name}"), name.span);
                rename::within_transition(&mut trigger.transition, name, own.clone());
                (*variable, name) = (Expr::name(own.clone()), own);
            }
            if declared(&name).is_none() {
                scope.definitions.push(Definition::variable(name, sort.clone(), None));
            }
        }
    }
}
