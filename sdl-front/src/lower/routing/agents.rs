//! The tree of blocks, processes and services.

use if_ir::SignalKind;

use super::{Agent, AgentId, Item, Signals};
use crate::ast::{self, DefinitionKind, Unit, UnitKind};
use crate::diagnostic::semantics;
use crate::lower::Lowerer;
use crate::lower::names::{Entity, ScopeId, Space, UnitEntry, UnitId};

/// The most blocks in a set.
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
        if around
            .iter()
            .filter_map(|&it| self.network.agents[it].unit)
            .any(|it| std::ptr::eq(self.names.units[it].heading, heading))
        {
            return self.fail(semantics::CIRCULAR_DEFINITION, name.span, format!("`{name}` contains itself"));
        }
        if around.len() > ast::MAX_NESTING {
            return self.fail(
                semantics::TOO_LARGE,
                name.span,
                format!("more than {} blocks lie around `{name}`", ast::MAX_NESTING),
            );
        }
        let counts = match heading.kind {
            UnitKind::Block => heading.counts.as_ref().or(self.definition(unit)?.counts.as_ref()),
            _ => None,
        };
        let size = counts.and_then(|it| it.initial.as_ref());
        let Some(size) = size else { return self.add_agent(unit, parent, name.text()).map(drop) };
        let count = self.count(scope, size)?;
        if !(1..=MAX_BLOCK_SET).contains(&count) {
            return self.fail(
                semantics::BAD_CONSTANT,
                size.span,
                format!("a block set has from 1 to {MAX_BLOCK_SET} blocks"),
            );
        }
        for number in 1..=count {
            let agent = self.add_agent(
                unit,
                parent,
                &if count == 1 { name.to_string() } else { format!("{name}[{number}]") },
            )?;
            self.network.agents[agent].is_in_block_set = true;
        }
        Some(())
    }

    pub(super) fn add_agent(&mut self, unit: UnitId, parent: Option<AgentId>, name: &str) -> Option<AgentId> {
        let heading = self.names.units[unit].heading;
        let layers = self.instantiate(unit)?;
        let scopes: Vec<_> = layers.iter().map(|layer| layer.scope).collect();
        let span = self.definition(unit)?.name.name.span;
        let id = self.network.agents.push(Agent {
            unit: Some(unit),
            layers,
            parent,
            ..Agent::new(heading.kind, name, span)
        });
        self.names.units[unit].agents.push(id);
        parent.into_iter().for_each(|parent| self.network.agents[parent].children.push(id));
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
        let substructure = |scope: ScopeId, definition: &'a ast::Definition| match &definition.kind {
            DefinitionKind::Unit(unit) if unit.kind == UnitKind::Substructure => Some((scope, &**unit)),
            _ => None,
        };
        let definitions = scopes
            .iter()
            .flat_map(|&scope| self.names.scopes[scope].definitions.iter().map(move |it| (scope, *it)));
        let found: Vec<(ScopeId, &'a Unit)> =
            definitions.filter_map(|(scope, it)| substructure(scope, it)).collect();
        if let Some(pair) = found.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            let message = "a block has only one substructure";
            return self.fail(semantics::DUPLICATE_DEFINITION, pair[1].1.name.span(), message);
        }
        let mut last: Option<(UnitId, &Unit)> = None;
        for (scope, text) in found {
            let mut entry = UnitEntry::new(scope, text);
            entry.extends = last.map(|it| it.0);
            last = Some((self.names.units.push(entry), text));
        }
        let Some((unit, text)) = last else { return Some(scopes.to_vec()) };
        let inner = self.instantiate(unit)?.into_iter().map(|layer| layer.scope);
        if scopes.iter().all(|&scope| self.agents_in(scope).is_empty()) {
            return Some(scopes.iter().copied().chain(inner).collect());
        }
        self.approximate(
            text.name.span(),
            "the substructure stands for its block, whose own processes are left out",
        );
        self.names.library.has_dropped_text = true;
        let left_out = scopes.iter().flat_map(|&scope| &self.names.scopes[scope].definitions);
        self.lints.dropped.extend(
            left_out.map(|it| it.span).filter(|it| !it.range().contains(&(text.name.span().start as usize))),
        );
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
                    self.network.agents[id]
                        .timers
                        .extend(timer.filter(|&it| self.model.signals[it].kind == SignalKind::Timer));
                }
                DefinitionKind::Gate(gate) => self.add_gate(id, scope, &gate.name),
                _ => {}
            }
        }
    }

    fn add_gate(&mut self, id: AgentId, scope: ScopeId, name: &ast::Name) {
        let Some(gate) =
            self.own_path(scope, Space::Gate, name).filter(|it| !self.network.agents[id].gates.contains(it))
        else {
            return;
        };
        let mut carries = [Some(Signals::new()), Some(Signals::new())];
        for (scope, text) in self.network.paths[gate].gate.clone() {
            for flow in &text.flows {
                let added = self.carried(scope, &flow.signals).filter(|_| !flow.signals.is_empty());
                let carried = &mut carries[usize::from(flow.inward)];
                *carried = carried.take().zip(added).map(|(old, added)| &old | &added);
            }
        }
        let agent = &mut self.network.agents[id];
        agent.gates.push(gate);
        agent.carried.extend(carries[1].iter().flatten());
        self.network.paths[gate].carries = carries;
    }

    /// The signals in a list. Remote calls need no path.
    pub(super) fn carried(&mut self, scope: ScopeId, text: &[ast::SignalItem]) -> Option<Signals> {
        let items = self.signal_items(scope, text);
        let items = self.require(text.first().map(|it| it.name.span()).unwrap_or_default(), items)?;
        Some(
            items
                .into_iter()
                .filter_map(|it| if let Item::Signal(signal) = it { Some(signal) } else { None })
                .collect(),
        )
    }
}
