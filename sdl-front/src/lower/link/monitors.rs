//! What an observer reads and changes of the system through its monitor.

use std::collections::BTreeMap;

use common::{Diagnostic, Span};
use if_ir::{
    Action, Argument, Comparison, Expr, ExprKind, NodeId, ProcessId, Range, SignalId, SignalKind, SortId,
    SortKind, StateId, Target, Value, Var, VarId,
};

use super::graft::{At, compare, hidden, number};
use super::states::{by_state, regions};
use crate::ast::{self, Name};
use crate::diagnostic::{semantics, taste};
use crate::lower::Lowerer;
use crate::lower::asn1::Location;
use crate::lower::data::TypeId;
use crate::lower::names::{Entity, ScopeId, Space};

/// The value of a state that is not in any of its regions' states.
const NO_STATE: &str = "no state";

#[derive(Default)]
pub(super) struct Monitors {
    /// By observer and variable: what of the system an assignment to that variable changes.
    written: BTreeMap<(ProcessId, VarId), (ProcessId, Part)>,
    /// By observer, owner and timer: the variable that tells whether it runs.
    timers: BTreeMap<(ProcessId, ProcessId, SignalId), Var>,
    /// By observer and name: the variables that take the value of an event in a condition.
    parameters: BTreeMap<(ProcessId, String), Expr>,
    /// The variable of each observer that reads the present event.
    pub(super) events: BTreeMap<ProcessId, Expr>,
}

impl Monitors {
    pub(super) fn is_written(&self, observer: ProcessId, var: Var) -> bool {
        matches!(var, Var::Process(var) if self.written.contains_key(&(observer, var)))
    }

    pub(super) fn replace_timer(&mut self, old: SignalId, new: SignalId) {
        let renamed = |((observer, owner, timer), var)| {
            ((observer, owner, if timer == old { new } else { timer }), var)
        };
        self.timers = std::mem::take(&mut self.timers).into_iter().map(renamed).collect();
    }
}

/// Something of a process.
#[derive(Clone)]
enum Part {
    Variable(VarId),
    /// The state of a region: its name, and the literal for each flat state.
    State(String, Vec<i64>),
}

/// The names in `a.b.c`.
pub(super) fn dotted(expr: &ast::Expr) -> Option<Vec<&Name>> {
    match &expr.kind {
        ast::ExprKind::Name(id) => Some(vec![&id.name]),
        ast::ExprKind::Field(whole, field) => dotted(whole).map(|it| [it, vec![field]].concat()),
        _ => None,
    }
}

impl Lowerer<'_> {
    /// What an observer or a stop condition means by `expr`, if that is nothing in plain SDL. The inner `None` is a mistake.
    pub(in crate::lower) fn watched(&mut self, expr: &ast::Expr) -> Option<Option<Expr>> {
        if self.links.plan.is_stop_condition(expr.span) {
            return self.stop_operand(expr);
        }
        let observer = self.links.plan.observer_at(expr.span).filter(|_| self.frame.is_running())?;
        if let ast::ExprKind::Apply(callee, operands) = &expr.kind {
            let is_status =
                operands.is_empty() && callee.as_name().is_some_and(|it| it.key() == "observer_status");
            return is_status.then(|| Some(self.observer_status(observer)));
        }
        let path = dotted(expr)?;
        if self.find(self.frame.scope, Space::Value, &path[0].clone().into()).is_some()
            || self.frame.binding(path[0]).is_some()
        {
            return None;
        }
        let declared = &self.links.plan.observers[observer].declared;
        let Some((_, sort)) = declared.monitors.iter().find(|it| it.0 == *path[0]) else {
            let event = declared
                .conditions
                .iter()
                .find(|it| it.1.parameter.as_ref() == Some(path[0]) && path.len() == 1)?;
            return Some(self.event_parameter(path[0], event.1.signal.clone()));
        };
        match path[1..] {
            _ if sort.key() == "observable_event" => self.monitored_event(&path, expr.span),
            _ if sort.key() != "system_state" => {
                let message =
                    format!("a monitor is a `System_State` or an `Observable_Event`, not a `{sort}`");
                Some(self.fail(taste::BAD_OBSERVER, sort.span, message))
            }
            [timers, process, timer, field] if timers.key() == "timers" => {
                Some(self.monitored_timer([process, timer, field]))
            }
            [timers, ..] if timers.key() == "timers" => Some(
                self.refuse(expr.span, "of the timers, anything but `timers.function.timer.timer_enabled`"),
            ),
            [process, part] => Some(self.monitored(process, part).map(|it| it.0)),
            [_, _, _, ..] => None,
            _ => Some(self.refuse(
                expr.span,
                "a whole part of the system's state, rather than a variable or state in it,",
            )),
        }
    }

    /// Like [`Self::watched`], for what is assigned. That is a variable of the observer, which is then copied over.
    pub(in crate::lower) fn watched_location(&mut self, expr: &ast::Expr) -> Option<Option<Location>> {
        self.links.plan.observer_at(expr.span)?;
        let Some(value) = self.watched(expr)? else { return Some(None) };
        let location = |var| Location {
            target: Target::whole(var),
            raw: value.clone(),
            value: value.clone(),
            steps: Vec::new(),
        };
        let part = match dotted(expr).as_deref() {
            Some(&[_, process, part]) => self.monitored(process, part)?.1,
            Some([_]) if self.links.monitors.parameters.values().any(|it| *it == value) => {
                return Some(super::graft::variable_of(&value).map(location));
            }
            _ => None,
        };
        let Some((process, part)) = part.filter(|it| self.is_single(it.0)) else {
            return Some(self.fail(taste::BAD_OBSERVER, expr.span, "an observer cannot change this"));
        };
        if matches!(part, Part::State(..)) {
            if self.model.processes[process].bodies[1..].iter().any(|it| !it.states.is_empty()) {
                return Some(
                    self.refuse(expr.span, "changing the state of a process that may wait in a procedure"),
                );
            }
            self.links.moved.insert(process);
        }
        // Nothing creates it, so this is so whatever its heading says.
        self.model.processes[process].maximum = Some(1);
        let var = self.observer_variable("copy", value.sort, expr.span);
        self.links.monitors.written.insert((self.process_id(), var), (process, part));
        self.assign(expr.span, Target::whole(Var::Process(var)), value.clone());
        Some(Some(location(Var::Process(var))))
    }

    pub(super) fn observer_variable(&mut self, name: &str, sort: SortId, span: Span) -> VarId {
        let variable = hidden(name, self.place(span), sort, self.model.sorts.zero(sort));
        VarId::push(&mut self.main_body(self.process_id()).variables, variable)
    }

    /// The process that an observer or a stop condition names. It has at most one instance.
    pub(super) fn watched_process(&mut self, name: &Name) -> Option<ProcessId> {
        let process = match self.model.processes_named(name.text())[..] {
            [only] => only,
            [] => {
                let names: Vec<_> = self.model.processes.iter().map(|it| it.name.clone()).collect();
                let fault = Diagnostic::new(
                    semantics::UNKNOWN_NAME,
                    name.span,
                    format!("there is no process or SDL function `{name}`"),
                );
                return self.fail_with(fault.with_suggestion(name.text(), names.iter().map(String::as_str)));
            }
            _ => {
                return self.fail(
                    semantics::AMBIGUOUS,
                    name.span,
                    format!("several blocks have a process `{name}`"),
                );
            }
        };
        if self.is_single(process) || self.model.processes[process].maximum == Some(1) {
            return Some(process);
        }
        let fault = Diagnostic::new(
            semantics::BAD_PROPERTY,
            name.span,
            format!("`{name}` can have several instances"),
        );
        self.fail_with(fault.with_help(format!("`--invariant` and `--ltl` can name one, as in `{name}[1]`")))
    }

    /// The variable whose name has these parts, with the composite states around it.
    pub(super) fn variable_at(&mut self, process: ProcessId, key: &str) -> Option<(VarId, SortId)> {
        let variables = VarId::each(&self.main_body(process).variables);
        variables.rev().find(|it| it.1.name.to_lowercase() == key).map(|(id, it)| (id, it.sort))
    }

    pub(super) fn no_variable<T>(&mut self, process: ProcessId, name: &Name) -> Option<T> {
        let variables = self.main_body(process).variables.iter();
        let names: Vec<_> = variables
            .filter(|it| it.kind == if_ir::VariableKind::Declared)
            .map(|it| it.name.clone())
            .collect();
        let message = format!("`{}` has no variable `{name}`", self.model.processes[process].name);
        let fault = Diagnostic::new(semantics::UNKNOWN_NAME, name.span, message);
        self.fail_with(fault.with_suggestion(name.text(), names.iter().map(String::as_str)))
    }

    /// `monitor.process.part`, and what an assignment to it changes.
    fn monitored(&mut self, process: &Name, part: &Name) -> Option<(Expr, Option<(ProcessId, Part)>)> {
        let process = self.watched_process(process)?;
        let variable = self
            .variable_at(process, part.key())
            .or_else(|| self.variable_at(process, &part.key().replace("_0_", ".")));
        if let Some((var, sort)) = variable {
            return Some((
                Expr::leaf(sort, ExprKind::View(process, var)),
                Some((process, Part::Variable(var))),
            ));
        }
        let region = if part.key() == "state" { Some("") } else { part.key().strip_suffix("_0_state") };
        if region.is_none() && part.key() != "init_done" {
            return self.no_variable(process, part);
        }
        let state = Expr::leaf(SortId::INTEGER, ExprKind::View(process, self.state_variable(process)));
        let Some(region) = region else {
            return Some((compare(Comparison::GreaterOrEqual, state, number(0)), None));
        };
        if !self.network.agents[self.network.processes[process.index()]].children.is_empty() {
            return self.refuse(part.span, "monitoring the state of a process with services");
        }
        let (mut literals, mut table) = (vec![NO_STATE.to_owned()], Vec::new());
        for flat in &self.main_body(process).states {
            let active = regions(&flat.name)
                .into_iter()
                .find(|it| it.0 == region)
                .map_or(NO_STATE.to_owned(), |it| it.1);
            table.push(literals.iter().position(|it| *it == active).unwrap_or(literals.len()) as i64);
            literals.extend((!literals.contains(&active)).then_some(active));
        }
        if literals.len() == 1 {
            return self.no_variable(process, part);
        }
        let name = format!("{}_States", self.model.processes[process].name);
        let sort = self.intern(&name, SortKind::Literals(literals), Range::All, None);
        let literal = |at: &i64| Expr::constant(sort, Value::Int(*at));
        let value = by_state(&state, literal(&0), table.iter().map(literal).collect());
        Some((value, Some((process, Part::State(region.to_owned(), table)))))
    }

    fn monitored_timer(&mut self, [process, timer, field]: [&Name; 3]) -> Option<Expr> {
        let owner = self.watched_process(process)?;
        let signal = self.signal_in(owner, timer)?;
        let is_timer = self.model.signals[signal].kind == SignalKind::Timer
            && self.model.signals[signal].parameters.is_empty();
        if field.key() != "timer_enabled" || !is_timer || !self.is_single(owner) {
            return self.refuse(field.span, "monitoring anything but `timer_enabled` of a plain timer");
        }
        self.model.processes[owner].maximum = Some(1);
        let key = (self.process_id(), owner, signal);
        let known = self.links.monitors.timers.get(&key).copied();
        let var = known.unwrap_or_else(|| {
            Var::Process(self.observer_variable("timer runs", SortId::BOOLEAN, timer.span))
        });
        Some(Expr::variable(SortId::BOOLEAN, *self.links.monitors.timers.entry(key).or_insert(var)))
    }

    /// The variable that `PROVIDED INPUT signal(name)` declares.
    fn event_parameter(&mut self, name: &Name, signal: Option<Name>) -> Option<Expr> {
        let key = (self.process_id(), name.key().to_owned());
        if let Some(known) = self.links.monitors.parameters.get(&key) {
            return Some(known.clone());
        }
        let named = self
            .model
            .signals
            .iter()
            .filter(|it| signal.as_ref().is_some_and(|name| it.name.eq_ignore_ascii_case(name.text())));
        let Some(&sort) = named.filter_map(|it| it.parameters.first()).next() else {
            return self.fail(
                taste::BAD_OBSERVER,
                name.span,
                format!("the event that `{name}` is from carries no value"),
            );
        };
        let value = Expr::variable(sort, Var::Process(self.observer_variable(name.text(), sort, name.span)));
        Some(self.links.monitors.parameters.entry(key).or_insert(value).clone())
    }

    /// That variable or the declared one of this name, if the observer has either.
    pub(super) fn parameter_variable(&mut self, observer: ProcessId, name: &Name) -> Option<Expr> {
        let (var, sort) = self.variable_at(observer, name.key())?;
        Some(Expr::variable(sort, Var::Process(var)))
    }

    fn observer_status(&mut self, observer: usize) -> Expr {
        let literals = ["regular_state", "error_state", "ignore_state", "success_state"].map(str::to_owned);
        let sort = self.intern("Observer_State_Kind", SortKind::Literals(literals.into()), Range::All, None);
        let (process, declared) = (self.process_id(), self.links.plan.observers[observer].declared.clone());
        let kinds = [&declared.error_states, &declared.ignore_states, &declared.success_states];
        let kind = |state: &if_ir::State| {
            kinds.iter().position(|names| names.iter().any(|it| state.is_named(it.text())))
        };
        let literal =
            |kind: Option<usize>| Expr::constant(sort, Value::Int(kind.map_or(0, |it| it as i64 + 1)));
        let table = self.main_body(process).states.iter().map(|it| literal(kind(it))).collect();
        by_state(
            &Expr::variable(SortId::INTEGER, Var::Process(self.state_variable(process))),
            literal(None),
            table,
        )
    }

    /// The sort of this name anywhere in the system, for an observer that cannot see it.
    pub(in crate::lower) fn watched_sort(&mut self, scope: ScopeId, id: &ast::Identifier) -> Option<TypeId> {
        self.links.plan.observer_at(id.name.span)?;
        self.find(scope, Space::Sort, id).is_none().then_some(())?;
        let declarations =
            self.names.scopes.ids().filter_map(|scope| self.names.own(scope, Space::Sort, id.name.key()));
        let sorts = declarations.map(|it| &self.names.declarations[it]);
        let sorts: Vec<_> = sorts
            .filter_map(|it| if let Entity::Sort(sort) = it.entity { Some((it.span, sort)) } else { None })
            .collect();
        sorts.first().filter(|first| sorts.iter().all(|it| it.0 == first.0)).map(|it| it.1)
    }

    /// Makes each assignment to a monitored part reach its process.
    pub(super) fn write_through(&mut self, observer: ProcessId) {
        let written = self.links.monitors.written.clone();
        for ((_, var), (process, part)) in written.into_iter().filter(|it| it.0.0 == observer) {
            let is_copy = |target: &Target| target.var == Var::Process(var);
            let writes = |action: &Action| match action {
                Action::Assign { target, .. } => is_copy(target),
                Action::Call { arguments, .. } => {
                    arguments.iter().any(|it| matches!(it, Argument::Reference(it) if is_copy(it)))
                }
                _ => false,
            };
            let value =
                Expr::variable(self.model.processes[observer].main().variables[var].sort, Var::Process(var));
            // The first only reads the old value.
            let nodes: Vec<_> = At::nodes(&self.model, observer, writes).into_iter().skip(1).collect();
            let Some(&(first, _)) = nodes.first() else { continue };
            let setter = self.setter(At { process, ..first }, &part, value.sort);
            for (at, node) in nodes {
                let Some(&&next) = at.action(&self.model, node).successors().first() else { continue };
                let store = at.invoke(&mut self.model, setter, vec![value.clone()], next);
                at.body(&mut self.model).nodes[node]
                    .action
                    .successors_mut()
                    .into_iter()
                    .for_each(|it| *it = store);
            }
        }
    }

    fn setter(&mut self, owner: At, part: &Part, sort: SortId) -> At {
        let (at, values) = owner.procedure(&mut self.model, "", &[sort]);
        let exit = at.node(&mut self.model, Action::Return(None));
        let entry = match part {
            Part::Variable(var) => at.assign(&mut self.model, Var::Process(*var), values[0].clone(), exit),
            Part::State(region, table) => self.change_state(at, (region, table), &values[0], exit),
        };
        at.start_at(&mut self.model, entry);
        at
    }

    /// Moves one region to the state `wanted`. The others stay as they are, as far as they still exist.
    fn change_state(
        &mut self,
        at: At,
        (region, table): (&str, &[i64]),
        wanted: &Expr,
        exit: NodeId,
    ) -> NodeId {
        let flats: Vec<_> =
            self.model.processes[at.process].main().states.iter().map(|it| regions(&it.name)).collect();
        let entries: Vec<_> = (0..flats.len()).map(|it| self.put_into(at, StateId::new(it), exit)).collect();
        let mut cases = Vec::new();
        for (now, active) in flats.iter().enumerate().filter(|it| table[it.0] != 0) {
            let mut best = BTreeMap::new();
            for (then, other) in
                flats.iter().enumerate().filter(|it| table[it.0] != 0 && table[it.0] != table[now])
            {
                let kept = other.iter().filter(|it| it.0 != region && active.contains(it)).count();
                let known = best.entry(table[then]).or_insert((kept, then));
                *known = if kept > known.0 { (kept, then) } else { *known };
            }
            let moves = best
                .into_iter()
                .map(|(literal, it)| (Expr::constant(wanted.sort, Value::Int(literal)), entries[it.1]));
            cases.push((
                number(now as i64),
                at.switch(&mut self.model, wanted.clone(), moves.collect(), exit),
            ));
        }
        let state = Expr::variable(SortId::INTEGER, Var::Process(self.state_variable(at.process)));
        at.switch(&mut self.model, state, cases, exit)
    }

    /// Asks the owners of the timers that an observer monitors whether those run.
    pub(super) fn refresh_timers(&mut self, at: At, mut next: NodeId) -> NodeId {
        let timers = self.links.monitors.timers.clone();
        for ((_, process, timer), var) in timers.into_iter().filter(|it| it.0.0 == at.process) {
            let (getter, answer) = At { process, ..at }.procedure(&mut self.model, "", &[SortId::BOOLEAN]);
            let exit = getter.node(&mut self.model, Action::Return(None));
            let entry = getter.fill(
                &mut self.model,
                &answer,
                &[Expr::leaf(SortId::BOOLEAN, ExprKind::Active(timer))],
                exit,
            );
            getter.start_at(&mut self.model, entry);
            let (arguments, results) = (vec![super::graft::truth(false)], vec![Some(var)]);
            next = at.node(
                &mut self.model,
                Action::Invoke {
                    process,
                    procedure: getter.body,
                    arguments,
                    results,
                    kind: if_ir::Invocation::Hidden,
                    next,
                },
            );
        }
        next
    }

    /// Whether an observer monitors a timer.
    pub(super) fn monitors_timers(&self, observer: ProcessId) -> bool {
        self.links.monitors.timers.keys().any(|it| it.0 == observer)
    }
}
