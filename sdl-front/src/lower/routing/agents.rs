//! The tree of blocks, processes and services.

use if_ir::SignalKind;

use super::{Agent, AgentId, Direction, Item, Signals};
use crate::ast::{self, DefinitionKind, Unit, UnitKind};
use crate::diagnostic::semantics;
use crate::lower::Lowerer;
use crate::lower::names::{Entity, ScopeId, Space, UnitEntry, UnitId};

/// The most blocks in a set. Each is lowered on its own.
const MAX_BLOCK_SET: u32 = 1000;

impl<'a> Lowerer<'a> {
    /// Adds the agents that a unit stands for, with all that is within them.
    pub(in crate::lower) fn add_agents(&mut self, unit: UnitId, parent: Option<AgentId>) {
        let span = self.names.units[unit].heading.name.span();
        let added = self.try_add_agents(unit, parent);
        self.network.faulty |= self.require(span, added).is_none();
    }

    fn try_add_agents(&mut self, unit: UnitId, parent: Option<AgentId>) -> Option<()> {
        let UnitEntry { scope, heading, .. } = self.names.units[unit];
        let name = &heading.name.name;
        let around: Vec<_> = parent.iter().flat_map(|&it| self.network.around(it)).collect();
        let mut units = around.iter().filter_map(|&it| self.network.agents[it].unit);
        if units.any(|it| std::ptr::eq(self.names.units[it].heading, heading)) {
            return self.fail(semantics::CIRCULAR_DEFINITION, name.span, format!("`{name}` contains itself"));
        }
        if around.len() > ast::MAX_NESTING {
            let message = format!("more than {} blocks lie around `{name}`", ast::MAX_NESTING);
            return self.fail(semantics::TOO_LARGE, name.span, message);
        }
        let counts = match heading.kind {
            UnitKind::Block => heading.counts.as_ref().or(self.definition(unit)?.counts.as_ref()),
            _ => None,
        };
        let size = counts.and_then(|it| it.initial.as_ref());
        let Some(size) = size else { return self.add_agent(unit, parent, name.text()).map(drop) };
        let count = self.count(scope, size)?;
        if !(1..=MAX_BLOCK_SET).contains(&count) {
            let message = format!("a block set has from 1 to {MAX_BLOCK_SET} blocks");
            return self.fail(semantics::BAD_CONSTANT, size.span, message);
        }
        for number in 1..=count {
            let name = if count == 1 { name.to_string() } else { format!("{name}[{number}]") };
            let agent = self.add_agent(unit, parent, &name)?;
            self.network.agents[agent].is_in_block_set = true;
        }
        Some(())
    }

    pub(super) fn add_agent(&mut self, unit: UnitId, parent: Option<AgentId>, name: &str) -> Option<AgentId> {
        let heading = self.names.units[unit].heading;
        let layers = self.instantiate(unit)?;
        let scopes: Vec<_> = layers.iter().map(|layer| layer.scope).collect();
        let span = self.definition(unit)?.name.name.span;
        let agent = Agent { unit: Some(unit), layers, parent, ..Agent::new(heading.kind, name, span) };
        let id = self.network.agents.push(agent);
        self.names.units[unit].agents.push(id);
        if let Some(parent) = parent {
            self.network.agents[parent].children.push(id);
        }
        if heading.kind == UnitKind::System {
            self.network.outermost_signals = self.model.signals.len();
        }
        if heading.kind == UnitKind::Process {
            self.network.processes_by_name.entry(heading.name.name.key()).or_default().push(id);
        }
        for &scope in &scopes {
            self.add_interface(id, scope);
        }
        let contents = self.contents(&scopes)?;
        for child in contents.iter().flat_map(|&scope| self.agents_in(scope)).collect::<Vec<_>>() {
            self.add_agents(child, Some(id));
        }
        self.add_paths(id, &contents);
        Some(id)
    }

    fn agents_in(&self, scope: ScopeId) -> Vec<UnitId> {
        let members = self.names.scopes[scope].members.iter().map(|&it| &self.names.declarations[it]);
        let own = members.filter_map(|it| match (it.space, it.entity) {
            (Space::Agent, Entity::Unit(unit)) if self.names.units[unit].scope == scope => Some(unit),
            _ => None,
        });
        own.collect()
    }

    /// The scopes that define what lies within an agent. A substructure counts as part of its block.
    fn contents(&mut self, scopes: &[ScopeId]) -> Option<Vec<ScopeId>> {
        let mut found: Vec<(ScopeId, &'a Unit)> = Vec::new();
        for &scope in scopes {
            for definition in self.names.scopes[scope].definitions.clone() {
                if let DefinitionKind::Unit(unit) = &definition.kind
                    && unit.kind == UnitKind::Substructure
                {
                    if found.last().is_some_and(|(home, _)| *home == scope) {
                        let message = "a block has only one substructure";
                        return self.fail(semantics::DUPLICATE_DEFINITION, unit.name.span(), message);
                    }
                    found.push((scope, unit));
                }
            }
        }
        let mut last = None;
        for (scope, text) in found {
            let mut entry = UnitEntry::new(scope, text);
            entry.extends = last.map(|(unit, _)| unit);
            last = Some((self.names.units.push(entry), text.name.span()));
        }
        let Some((unit, heading)) = last else { return Some(scopes.to_vec()) };
        let inner = self.instantiate(unit)?.into_iter().map(|layer| layer.scope);
        if scopes.iter().all(|&scope| self.agents_in(scope).is_empty()) {
            return Some(scopes.iter().copied().chain(inner).collect());
        }
        self.approximate(heading, "the substructure stands for its block, whose own processes are left out");
        self.names.library.has_dropped_text = true;
        let left_out = scopes.iter().flat_map(|&scope| &self.names.scopes[scope].definitions);
        let spans = left_out.map(|it| it.span);
        self.lints.dropped.extend(spans.filter(|it| !it.range().contains(&(heading.start as usize))));
        Some(inner.collect())
    }

    /// Notes the gates, the SIGNALSET and the timers that one layer of an agent defines.
    fn add_interface(&mut self, id: AgentId, scope: ScopeId) {
        for definition in self.names.scopes[scope].definitions.clone() {
            match &definition.kind {
                DefinitionKind::SignalSet(items) => {
                    let signals = self.carried(scope, items);
                    let agent = &mut self.network.agents[id];
                    agent.may_take_anything |= signals.is_none();
                    agent.signal_set.get_or_insert_default().extend(signals.into_iter().flatten());
                }
                DefinitionKind::Timer(timer) => {
                    let timer = self.signal_named(scope, &timer.name.clone().into());
                    let timer = timer.filter(|&it| self.model.signals[it].kind == SignalKind::Timer);
                    self.network.agents[id].timers.extend(timer);
                }
                DefinitionKind::Gate(gate) => self.add_gate(id, scope, &gate.name),
                _ => {}
            }
        }
    }

    fn add_gate(&mut self, id: AgentId, scope: ScopeId, name: &ast::Name) {
        let gate = self.own_path(scope, Space::Gate, name);
        let Some(gate) = gate.filter(|it| !self.network.agents[id].gates.contains(it)) else { return };
        let mut carries = [Some(Signals::new()), Some(Signals::new())];
        for (scope, text) in self.network.paths[gate].gate.clone() {
            for flow in &text.flows {
                let added = self.carried(scope, &flow.signals).filter(|_| !flow.signals.is_empty());
                let direction = if flow.inward { Direction::Inward } else { Direction::Outward };
                let carried = &mut carries[direction as usize];
                *carried = carried.take().zip(added).map(|(old, added)| &old | &added);
            }
        }
        let agent = &mut self.network.agents[id];
        agent.gates.push(gate);
        agent.carried.extend(carries[Direction::Inward as usize].iter().flatten());
        self.network.paths[gate].carries = carries;
    }

    /// The signals in a list. Remote calls need no path.
    pub(super) fn carried(&mut self, scope: ScopeId, text: &[ast::SignalItem]) -> Option<Signals> {
        let items = self.signal_items(scope, text);
        let items = self.require(text.first().map(|it| it.name.span()).unwrap_or_default(), items)?;
        let signal = |item| if let Item::Signal(signal) = item { Some(signal) } else { None };
        Some(items.into_iter().filter_map(signal).collect())
    }
}
