//! What PragmaDev Studio leaves implicit, made explicit in the tree.

use common::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::project::Project;
use crate::asn1::Packages;
use crate::ast::{
    self, ActionKind, ContextKind, Definition, DefinitionKind, Identifier, Name, PathItem, Scope, SignalItem,
    SignalItemKind, TriggerKind, Unit, UnitForm, UnitKind,
};

pub(super) fn apply(
    outermost: &mut Scope,
    project: &Project,
    packages: &Packages,
    diagnostics: &mut Vec<Diagnostic>,
) {
    declare_gates(outermost);
    limit_instances(outermost);
    each_unit(outermost, &mut |unit| {
        unit.body.iter_mut().for_each(|it| super::rivals::settle(it, diagnostics))
    });
    declare_timers(outermost);
    print_by_writing(outermost);
    let in_packages: Vec<_> =
        units(outermost).filter(|it| it.kind == UnitKind::Package).flat_map(|it| signals_of(it)).collect();
    for unit in units(outermost) {
        tell_timers_from_signals(unit, &in_packages);
        if project.has_global_sorts {
            make_sorts_global(unit);
        }
        if matches!(unit.kind, UnitKind::System | UnitKind::Package) {
            use_modules(unit, packages);
        }
    }
    each_unit(outermost, &mut |unit| {
        channels(unit).for_each(|it| it.flows.retain(|it| !it.signals.is_empty()))
    });
}

fn units(scope: &mut Scope) -> impl Iterator<Item = &mut Unit> {
    scope
        .definitions
        .iter_mut()
        .filter_map(|it| if let DefinitionKind::Unit(unit) = &mut it.kind { Some(&mut **unit) } else { None })
}

fn channels(unit: &mut Unit) -> impl Iterator<Item = &mut ast::Channel> {
    let definitions = unit.scope.definitions.iter_mut();
    definitions.filter_map(|it| {
        if let DefinitionKind::Channel(channel) = &mut it.kind { Some(&mut **channel) } else { None }
    })
}

fn each_unit(scope: &mut Scope, visit: &mut impl FnMut(&mut Unit)) {
    for unit in units(scope) {
        visit(unit);
        each_unit(&mut unit.scope, visit);
    }
}

/// Visits the actions of a unit, and of all within it.
fn each_action(unit: &mut Unit, visit: &mut impl FnMut(&mut ActionKind)) {
    fn walk(transition: &mut ast::Transition, visit: &mut impl FnMut(&mut ActionKind)) {
        for action in &mut transition.actions {
            visit(&mut action.kind);
            action.kind.transitions_mut().into_iter().for_each(|it| walk(it, visit));
        }
    }
    unit.body.iter_mut().flat_map(|it| it.transitions_mut()).for_each(|it| walk(it, visit));
    units(&mut unit.scope).for_each(|it| each_action(it, visit));
}

/// The names of one kind that types define or need, and the supertype of each.
#[derive(Default)]
struct Heritage {
    names: FxHashMap<Name, Vec<Name>>,
    parents: FxHashMap<Name, Name>,
}

impl Heritage {
    fn note(&mut self, unit: &Unit, names: impl IntoIterator<Item = Name>) {
        if unit.is_type {
            self.names.entry(unit.name.name.clone()).or_default().extend(names);
            self.parents
                .extend(unit.inherits.as_ref().map(|it| (unit.name.name.clone(), it.base.name.clone())));
        }
    }

    fn inherited(&self, unit: &Unit) -> FxHashSet<Name> {
        let parents =
            std::iter::successors(unit.inherits.as_ref().map(|it| &it.base.name), |it| self.parents.get(it));
        parents.take(self.names.len()).flat_map(|it| self.names.get(it)).flatten().cloned().collect()
    }
}

/// A type has each gate that a channel names, within it or at an instance. The channels say what passes.
fn declare_gates(outermost: &mut Scope) {
    let mut gates = Heritage::default();
    let declared = |unit: &Unit| -> Vec<_> {
        let definitions = unit.scope.definitions.iter();
        definitions
            .filter_map(|it| {
                if let DefinitionKind::Gate(gate) = &it.kind { Some(gate.name.clone()) } else { None }
            })
            .collect()
    };
    each_unit(outermost, &mut |unit| {
        gates.note(unit, declared(unit));
        let ends = channels(unit).flat_map(|it| &it.flows).flat_map(|it| [it.from.clone(), it.to.clone()]);
        for ast::Endpoint { agent, gate, .. } in ends.collect::<Vec<_>>() {
            let Some(agent) = agent else {
                gates.note(unit, gate);
                continue;
            };
            if let Some(Unit { form: UnitForm::Instance(of), .. }) =
                units(&mut unit.scope).find(|it| !it.is_type && it.name.name == agent.name)
            {
                gates.names.entry(of.base.name.clone()).or_default().extend(gate);
            }
        }
    });
    each_unit(outermost, &mut |unit| {
        let Some(needed) = gates.names.get(&unit.name.name).filter(|_| unit.is_type) else { return };
        let mut known = gates.inherited(unit);
        known.extend(declared(unit));
        for name in needed.iter().filter(|it| known.insert((*it).clone())) {
            let flow = |inward| ast::GateFlow {
                inward,
                endpoint: ast::Constraint::None,
                signals: Vec::new(),
                span: name.span,
            };
            let gate = ast::Gate { name: name.clone(), adding: false, flows: vec![flow(true), flow(false)] };
            unit.scope.definitions.push(Definition { kind: DefinitionKind::Gate(gate), span: name.span });
        }
    });
}

/// Hardly any process symbol gives a maximum. One that nothing creates needs none, and no warning about that.
fn limit_instances(outermost: &mut Scope) {
    let mut created = FxHashSet::default();
    for unit in units(outermost) {
        each_action(unit, &mut |action| {
            if let ActionKind::Create(process, _) = action {
                created.insert(process.as_ref().map(|it| it.name.clone()));
            }
        });
    }
    each_unit(outermost, &mut |unit| {
        let is_created = created.contains(&None) || created.contains(&Some(unit.name.name.clone()));
        if unit.kind == UnitKind::Process && !unit.is_type && !is_created {
            let span = unit.name.span();
            let one = || Some(ast::Expr::integer(1, span));
            unit.counts.get_or_insert(ast::Counts { initial: one(), maximum: one(), span });
        }
    });
}

fn timers_of(unit: &Unit) -> Vec<Name> {
    let own = unit
        .scope
        .definitions
        .iter()
        .filter_map(|it| if let DefinitionKind::Timer(it) = &it.kind { Some(&it.name) } else { None });
    let formal = unit.context.iter().filter(|it| matches!(it.kind, ContextKind::Timer(_))).map(|it| &it.name);
    own.chain(formal).cloned().collect()
}

/// Setting or resetting a timer declares it.
fn declare_timers(outermost: &mut Scope) {
    let used = |unit: &mut Unit| {
        let mut names = Vec::new();
        each_action(unit, &mut |action| match action {
            ActionKind::Set(_, it) | ActionKind::Reset(it) if it.arguments.is_empty() => {
                names.push(it.timer.name.clone())
            }
            _ => {}
        });
        names
    };
    let mut timers = Heritage::default();
    each_unit(outermost, &mut |unit| {
        let names = [used(unit), timers_of(unit)].concat();
        timers.note(unit, names);
    });
    each_unit(outermost, &mut |unit| {
        if unit.kind != UnitKind::Process {
            return;
        }
        let mut known = timers.inherited(unit);
        known.extend(timers_of(unit));
        for name in used(unit).into_iter().filter(|it| known.insert(it.clone())) {
            let (span, timer) = (name.span, ast::Timer { name, sorts: Vec::new(), duration: None });
            unit.scope.definitions.push(Definition { kind: DefinitionKind::Timer(timer), span });
        }
    });
}

/// The signals that a unit defines, each with its qualifier, and whether it has parameters.
fn signals_of(unit: &Unit) -> Vec<(Identifier, bool)> {
    let item = PathItem { kind: unit.entity_kind(), name: unit.name.name.clone(), span: unit.name.span() };
    let signals = unit
        .scope
        .definitions
        .iter()
        .filter_map(|it| if let DefinitionKind::Signal(it) = &it.kind { Some(it) } else { None });
    signals
        .map(|it| {
            (Identifier { qualifier: [item.clone()].into(), name: it.name.clone() }, !it.sorts.is_empty())
        })
        .collect()
}

/// A timer does not hide a signal of its name: an output means the signal, and an input or save takes both.
fn tell_timers_from_signals(unit: &mut Unit, outer: &[(Identifier, bool)]) {
    let timers = timers_of(unit);
    let hidden: Vec<_> = outer.iter().filter(|it| timers.contains(&it.0.name)).collect();
    let signal_for = |id: &Identifier| {
        let (signal, has_values) =
            hidden.iter().rfind(|it| id.qualifier.is_empty() && it.0.name == id.name)?;
        let qualifier =
            signal.qualifier.iter().map(|it| PathItem { span: id.name.span, ..it.clone() }).collect();
        Some((Identifier { qualifier, name: id.name.clone() }, *has_values))
    };
    if !hidden.is_empty() {
        each_action(unit, &mut |action| {
            if let ActionKind::Output(output) = action
                && let Some((signal, _)) = signal_for(&output.signal)
            {
                output.signal = signal;
            }
        });
        let item = |name| SignalItem { name, kind: SignalItemKind::Plain };
        let mut take_both = |unit: &mut Unit| {
            for trigger in unit.body.iter_mut().flat_map(|it| &mut it.states).flat_map(|it| &mut it.triggers)
            {
                match &mut trigger.kind {
                    TriggerKind::Save(items) => {
                        items.extend(
                            items.clone().iter().filter_map(|it| Some(item(signal_for(&it.name)?.0))),
                        );
                    }
                    TriggerKind::Input(list) | TriggerKind::PriorityInput(list) => {
                        for at in 0..list.len() {
                            let Some((signal, has_values)) = signal_for(&list[at].signal.name) else {
                                continue;
                            };
                            let stimulus = ast::Stimulus { signal: item(signal), ..list[at].clone() };
                            if has_values && !stimulus.variables.is_empty() {
                                list[at] = stimulus
                            } else {
                                list.push(stimulus)
                            }
                        }
                    }
                    _ => {}
                }
            }
        };
        take_both(unit);
        each_unit(&mut unit.scope, &mut take_both);
    }
    let visible = [outer, &signals_of(unit)].concat();
    units(&mut unit.scope).for_each(|it| tell_timers_from_signals(it, &visible));
}

/// `PRINT` writes a line, unless the project defines it.
fn print_by_writing(outermost: &mut Scope) {
    let mut is_defined = false;
    each_unit(outermost, &mut |unit| is_defined |= ["print", "writeln"].contains(&unit.name.name.key()));
    for unit in units(outermost).filter(|_| !is_defined) {
        each_action(unit, &mut |action| match action {
            ActionKind::Call(call) if call.procedure.name.key() == "print" => {
                call.procedure.name = Name::new("writeln", call.procedure.name.span);
            }
            _ => {}
        });
    }
}

fn sort_or_synonym(definition: &Definition) -> Option<&Name> {
    match &definition.kind {
        DefinitionKind::Newtype(it) => Some(&it.name),
        DefinitionKind::Syntype(it) => Some(&it.name),
        DefinitionKind::Synonym(it) => Some(&it.name),
        _ => None,
    }
}

/// Moves each sort and synonym up into `outer`, unless another has its name.
fn make_sorts_global(outer: &mut Unit) {
    let mut counts = FxHashMap::<Name, usize>::default();
    let mut count = |unit: &mut Unit| {
        unit.scope
            .definitions
            .iter()
            .filter_map(sort_or_synonym)
            .for_each(|it| *counts.entry(it.clone()).or_default() += 1);
    };
    count(outer);
    each_unit(&mut outer.scope, &mut count);
    let mut moved = Vec::new();
    each_unit(&mut outer.scope, &mut |unit| {
        moved.extend(
            unit.scope.definitions.extract_if(.., |it| sort_or_synonym(it).is_some_and(|it| counts[it] == 1)),
        );
    });
    outer.scope.definitions.append(&mut moved);
}

/// The project's ASN.1 needs no USE.
fn use_modules(unit: &mut Unit, packages: &Packages) {
    let written = unit
        .scope
        .definitions
        .iter()
        .filter_map(|it| if let DefinitionKind::Use(it) = &it.kind { Some(it) } else { None });
    let mut used: FxHashSet<_> = written.chain(&unit.uses).map(|it| it.package.clone()).collect();
    let span = unit.name.span();
    for (_, module) in packages.modules.iter().filter(|it| used.insert(it.1.clone())) {
        unit.uses.push(ast::Use { package: Name::new(module.text(), span), selection: None, span });
    }
}
