//! Entering the definitions of a scope.

use common::Diagnostic;

use super::{Entity, ScopeId, Space, UnitEntry};
use crate::ast::{self, Definition, DefinitionKind, Unit, UnitForm, UnitKind};
use crate::diagnostic::semantics;
use crate::lower::Lowerer;

impl<'a> Lowerer<'a> {
    /// Declares what `text` defines in `scope`, which belongs to a unit of this kind.
    pub(super) fn declare_all(&mut self, scope: ScopeId, kind: UnitKind, text: &'a ast::Scope) {
        self.names.scopes[scope].incomplete |= text.incomplete;
        for definition in &text.definitions {
            if let Some((what, places)) = restriction(&definition.kind)
                && !places.contains(&kind)
            {
                let message = format!("{what} cannot be defined in a {}", noun(kind));
                self.error(semantics::MISPLACED, definition.span, message);
                self.network.faulty |= places.contains(&UnitKind::Block);
                defined_names(definition, &mut |name| self.mark_faulty(scope, name.key()));
            } else {
                self.declare(scope, definition);
                self.names.scopes[scope].definitions.push(definition);
            }
        }
    }

    fn declare(&mut self, scope: ScopeId, definition: &'a Definition) {
        match &definition.kind {
            DefinitionKind::Unit(unit) => self.declare_unit(scope, unit),
            DefinitionKind::Use(clause) => self.import(scope, clause),
            DefinitionKind::Channel(channel) => self.declare_path(scope, Space::Path, &channel.name, None),
            DefinitionKind::Gate(gate) => self.declare_path(scope, Space::Gate, &gate.name, Some(gate)),
            DefinitionKind::Signal(signal) => self.declare_signal(scope, signal),
            DefinitionKind::Timer(timer) => self.declare_timer(scope, timer),
            DefinitionKind::SignalList(name, items) => self.declare_signal_list(scope, name, items),
            DefinitionKind::Variable(variable) => self.declare_variable(scope, variable),
            DefinitionKind::Viewed(id, sort) => {
                self.bind(scope, Space::Viewed, &id.name, Entity::Foreign(scope, id, sort));
            }
            DefinitionKind::Imported(id, sort) => {
                self.bind(scope, Space::Imported, &id.name, Entity::Foreign(scope, id, sort));
            }
            DefinitionKind::RemoteVariable(variable) => self.declare_remote_variable(scope, variable),
            DefinitionKind::RemoteProcedure(procedure) => self.declare_remote_procedure(scope, procedure),
            DefinitionKind::Newtype(newtype) => self.declare_newtype(scope, newtype),
            DefinitionKind::Syntype(syntype) => self.declare_syntype(scope, syntype),
            DefinitionKind::Synonym(synonym) => self.declare_synonym(scope, synonym),
            DefinitionKind::Generator(generator) => {
                self.bind(scope, Space::Generator, &generator.name, Entity::Generator(scope, generator));
            }
            DefinitionKind::Error(names) => names.iter().for_each(|name| self.mark_faulty(scope, name.key())),
            DefinitionKind::Connect(_)
            | DefinitionKind::SignalSet(_)
            | DefinitionKind::ImportedProcedure(..)
            | DefinitionKind::Select(..) => {}
        }
    }

    fn declare_unit(&mut self, scope: ScopeId, unit: &'a Unit) {
        let space = match unit.kind {
            UnitKind::Substructure => return,
            UnitKind::Procedure => Space::Procedure,
            kind if unit.is_type => Space::Type(kind),
            _ => Space::Agent,
        };
        if !self.answers_forward_reference(scope, space, unit) {
            let id = self.names.units.push(UnitEntry::new(scope, unit));
            self.bind(scope, space, &unit.name.name, Entity::Unit(id));
        }
    }

    /// Old tools take REFERENCED as a forward declaration of a unit that follows in the same scope.
    fn answers_forward_reference(&mut self, scope: ScopeId, space: Space, unit: &'a Unit) -> bool {
        let name = &unit.name.name;
        let Some(&earlier) = self.names.scopes[scope].names.get(&(space, name.key())) else { return false };
        let Entity::Unit(id) = self.names.declarations[earlier].entity else { return false };
        let entry = &mut self.names.units[id];
        let is_open = matches!(entry.heading.form, UnitForm::Referenced) && entry.in_place.is_none();
        if !is_open || entry.heading.kind != unit.kind || matches!(unit.form, UnitForm::Referenced) {
            return false;
        }
        entry.in_place = Some(unit);
        let message = format!("`{name}` is REFERENCED, but defined in the same place");
        let diagnostic = Diagnostic::new(semantics::FORWARD_REFERENCE, entry.heading.name.span(), message);
        self.report(diagnostic.with_label(name.span, "its definition").with_help("remove the reference"));
        true
    }

    /// Works out what the definitions of `scopes` mean, so that unused ones are checked too.
    pub(super) fn complete(&mut self, scopes: &[ScopeId]) {
        let entities: Vec<_> = scopes.iter().flat_map(|&scope| self.entities(scope)).collect();
        // A sort brings literals and operators, which any expression may need.
        for entity in &entities {
            if let Entity::Sort(sort) = *entity {
                self.root(sort);
            }
        }
        for entity in entities {
            match entity {
                Entity::Sort(sort) => self.complete_sort(sort),
                Entity::Synonym(synonym) => self.check_synonym(synonym),
                Entity::Signal(signal) => self.check_signal(signal),
                Entity::SignalList(list) => drop(self.signal_list(list)),
                Entity::Remote(remote) => drop(self.remote_signature(remote)),
                Entity::Foreign(scope, _, sort) => drop(self.sort_named(scope, sort)),
                _ => {}
            }
        }
        for &scope in scopes {
            for definition in self.names.scopes[scope].definitions.clone() {
                if let DefinitionKind::ImportedProcedure(id, _) = &definition.kind {
                    self.lookup(scope, Space::RemoteProcedure, id);
                }
            }
        }
    }
}

/// The keyword of a unit, in lower case.
fn noun(kind: UnitKind) -> &'static str {
    match kind {
        UnitKind::Package => "package",
        UnitKind::System => "system",
        UnitKind::Block => "block",
        UnitKind::Substructure => "substructure",
        UnitKind::Process => "process",
        UnitKind::Service => "service",
        UnitKind::Procedure => "procedure",
        UnitKind::Operator => "operator",
    }
}

/// What to call a definition that may stand only in some units, and those units.
fn restriction(definition: &DefinitionKind) -> Option<(&'static str, &'static [UnitKind])> {
    use UnitKind::*;
    Some(match definition {
        DefinitionKind::Unit(unit) if unit.is_type => {
            ("a type", &[Package, System, Block, Substructure, Process])
        }
        DefinitionKind::Unit(unit) => match unit.kind {
            Package => ("a package", &[]),
            System => ("a system", &[]),
            Operator => ("the body of an operator", &[]),
            Block => ("a block", &[System, Block, Substructure]),
            Substructure => ("a substructure", &[Block]),
            Process => ("a process", &[System, Block, Substructure]),
            Service => ("a service", &[Process]),
            Procedure => return None,
        },
        DefinitionKind::Channel(_) => ("a channel or signal route", &[System, Block, Substructure, Process]),
        DefinitionKind::Connect(_) => ("a connection", &[Block, Substructure, Process]),
        DefinitionKind::Gate(_) => ("a gate", &[Block, Process, Service]),
        DefinitionKind::SignalSet(_) => ("a SIGNALSET", &[Process, Service]),
        DefinitionKind::Timer(_) => ("a timer", &[Process, Service, Procedure]),
        DefinitionKind::Variable(_) => ("a variable", &[Process, Service, Procedure, Operator]),
        _ => return None,
    })
}

/// Visits the names that a definition gives a meaning in its scope.
pub(super) fn defined_names<'a>(definition: &'a Definition, visit: &mut impl FnMut(&'a ast::Name)) {
    match &definition.kind {
        DefinitionKind::Unit(unit) => visit(&unit.name.name),
        DefinitionKind::Channel(channel) => visit(&channel.name),
        DefinitionKind::Gate(gate) => visit(&gate.name),
        DefinitionKind::Signal(signal) => visit(&signal.name),
        DefinitionKind::SignalList(name, _) => visit(name),
        DefinitionKind::Timer(timer) => visit(&timer.name),
        DefinitionKind::Variable(variable) => visit(&variable.name),
        DefinitionKind::Synonym(synonym) => visit(&synonym.name),
        DefinitionKind::Select(_, inner) => inner.definitions.iter().for_each(|it| defined_names(it, visit)),
        _ => {}
    }
}
