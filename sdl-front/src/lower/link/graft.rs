//! Adding to a finished body. Each node is made after those that follow it.

use if_ir::{
    Action, Answer, Argument, Body, BodyId, Comparison, Condition, Expr, ExprKind, FindingKind, Input,
    Invocation, Model, Node, NodeId, Op, Place, ProcessId, SignalId, SortId, StateId, Target, Transition,
    Value, Var, VarId, Variable, VariableKind,
};
use rustc_hash::FxHashMap;

/// A body, and the place that new nodes get.
#[derive(Clone, Copy)]
pub(super) struct At {
    pub(super) process: ProcessId,
    pub(super) body: BodyId,
    pub(super) place: Place,
}

pub(super) fn number(value: i64) -> Expr {
    Expr::constant(SortId::INTEGER, Value::Int(value))
}

pub(super) fn truth(value: bool) -> Expr {
    Expr::constant(SortId::BOOLEAN, value.into())
}

pub(super) fn compare(relation: Comparison, a: Expr, b: Expr) -> Expr {
    Expr::apply(SortId::BOOLEAN, Op::Compare(relation), vec![a, b])
}

pub(super) fn either(sort: SortId, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    Expr { sort, kind: ExprKind::If, operands: vec![condition, then, otherwise] }
}

pub(super) fn hidden(name: &str, place: Place, sort: SortId, initial: Value) -> Variable {
    Variable { name: name.to_owned(), place, sort, initial, kind: VariableKind::Implicit }
}

impl At {
    /// The own body of a process, at its heading.
    pub(super) fn main(model: &Model, process: ProcessId) -> Self {
        At { process, body: BodyId::MAIN, place: model.processes[process].place }
    }

    /// A new procedure, and its parameters. Traces leave out the calls of one without a name.
    pub(super) fn procedure(self, model: &mut Model, name: &str, sorts: &[SortId]) -> (Self, Vec<Expr>) {
        let variable = |(at, sort): (usize, &SortId)| {
            hidden(&format!("value {}", at + 1), self.place, *sort, Value::Undefined)
        };
        let body = Body {
            name: name.to_owned(),
            variables: sorts.iter().enumerate().map(variable).collect(),
            parameters: (0..sorts.len()).map(VarId::new).collect(),
            ..Body::default()
        };
        let values =
            (0..).zip(sorts).map(|(at, sort)| Expr::variable(*sort, Var::Local(VarId(at)))).collect();
        (At { body: BodyId::push(&mut model.processes[self.process].bodies, body), ..self }, values)
    }

    /// Every node of a process that passes `test`.
    pub(super) fn nodes(
        model: &Model,
        process: ProcessId,
        test: impl Fn(&Action) -> bool,
    ) -> Vec<(Self, NodeId)> {
        let mut found = Vec::new();
        for (body, definition) in BodyId::each(&model.processes[process].bodies) {
            let nodes = NodeId::each(&definition.nodes).filter(|it| test(&it.1.action));
            found.extend(nodes.map(|(id, node)| (At { process, body, place: node.place }, id)));
        }
        found
    }

    pub(super) fn body(self, model: &mut Model) -> &mut Body {
        &mut model.processes[self.process].bodies[self.body]
    }

    pub(super) fn action(self, model: &Model, node: NodeId) -> &Action {
        &model.processes[self.process].bodies[self.body].nodes[node].action
    }

    pub(super) fn node(self, model: &mut Model, action: Action) -> NodeId {
        NodeId::push(&mut self.body(model).nodes, Node { place: self.place, action })
    }

    /// Makes `node` go on at `entry` instead of what it did.
    pub(super) fn divert(self, model: &mut Model, node: NodeId, entry: NodeId) {
        self.body(model).nodes[node].action = Action::Join(entry);
    }

    /// Puts what `build` makes before `node`. It is given the node that then does the old action.
    pub(super) fn before(
        self,
        model: &mut Model,
        node: NodeId,
        build: impl FnOnce(&mut Model, NodeId) -> NodeId,
    ) {
        let moved = self.node(model, self.action(model, node).clone());
        let entry = build(model, moved);
        self.divert(model, node, entry);
    }

    pub(super) fn start_at(self, model: &mut Model, entry: NodeId) {
        let start = &mut self.body(model).start;
        start.entry = entry;
        if start.place == Place::default() {
            start.place = self.place;
        }
    }

    pub(super) fn variable(self, model: &mut Model, name: &str, sort: SortId, initial: Value) -> Var {
        let id = VarId::push(&mut self.body(model).variables, hidden(name, self.place, sort, initial));
        if self.body == BodyId::MAIN { Var::Process(id) } else { Var::Local(id) }
    }

    /// A variable for each sort, as expressions.
    pub(super) fn holders(self, model: &mut Model, sorts: &[SortId]) -> Vec<Expr> {
        sorts
            .iter()
            .map(|&sort| Expr::variable(sort, self.variable(model, "held", sort, Value::Undefined)))
            .collect()
    }

    pub(super) fn assign(self, model: &mut Model, var: Var, value: Expr, next: NodeId) -> NodeId {
        self.node(model, Action::Assign { target: Target::whole(var), value, next })
    }

    /// Stores each value in the variable that its holder reads, from first to last.
    pub(super) fn fill(self, model: &mut Model, holders: &[Expr], values: &[Expr], next: NodeId) -> NodeId {
        let pairs = holders
            .iter()
            .zip(values)
            .rev()
            .filter_map(|(holder, value)| Some((variable_of(holder)?, value)));
        pairs.fold(next, |next, (var, value)| self.assign(model, var, value.clone(), next))
    }

    pub(super) fn branch(self, entry: NodeId) -> Transition {
        Transition { place: self.place, entry, part: None }
    }

    /// Goes on at any case whose value equals the question.
    pub(super) fn switch(
        self,
        model: &mut Model,
        question: Expr,
        cases: Vec<(Expr, NodeId)>,
        otherwise: NodeId,
    ) -> NodeId {
        if cases.is_empty() {
            return otherwise;
        }
        let answer = |(value, entry)| Answer {
            conditions: vec![Condition::Is(Comparison::Equal, value)],
            transition: self.branch(entry),
        };
        let answers = cases.into_iter().map(answer).collect();
        self.node(model, Action::Decide { question, answers, otherwise: Some(self.branch(otherwise)) })
    }

    pub(super) fn when(self, model: &mut Model, condition: Expr, then: NodeId, otherwise: NodeId) -> NodeId {
        self.switch(model, condition, vec![(truth(true), then)], otherwise)
    }

    /// Goes on at any of `entries`, or else at `next`.
    pub(super) fn any_of(self, model: &mut Model, entries: Vec<NodeId>, next: NodeId) -> NodeId {
        if entries.len() < 2 {
            return entries.first().copied().unwrap_or(next);
        }
        let branches = entries.into_iter().map(|it| self.branch(it)).collect();
        self.node(model, Action::Choose { branches, informal: false })
    }

    pub(super) fn fail(self, model: &mut Model, kind: FindingKind, message: String, next: NodeId) -> NodeId {
        let checks = vec![Expr::leaf(SortId::BOOLEAN, ExprKind::Error(kind, message))];
        self.node(model, Action::Evaluate { checks, next })
    }

    /// Invokes a procedure that gives nothing back.
    pub(super) fn invoke(self, model: &mut Model, callee: At, arguments: Vec<Expr>, next: NodeId) -> NodeId {
        self.invoke_as(model, Invocation::Hidden, callee, arguments, next)
    }

    /// The same for an invocation of any `kind`.
    pub(super) fn invoke_as(
        self,
        model: &mut Model,
        kind: Invocation,
        callee: At,
        arguments: Vec<Expr>,
        next: NodeId,
    ) -> NodeId {
        let (At { process, body: procedure, .. }, results) = (callee, vec![None; arguments.len()]);
        self.node(model, Action::Invoke { process, procedure, arguments, results, kind, next })
    }

    /// Calls a procedure of the same process. Each of `holders` is a variable.
    pub(super) fn call(self, model: &mut Model, procedure: BodyId, holders: &[Expr], next: NodeId) -> NodeId {
        let callee = &model.processes[self.process].bodies[procedure];
        let argument = |(holder, parameter): (&Expr, &VarId)| match variable_of(holder) {
            Some(var) if callee.variables[*parameter].kind == VariableKind::Reference => {
                Argument::Reference(Target::whole(var))
            }
            _ => Argument::Value(holder.clone()),
        };
        let arguments = holders.iter().zip(&callee.parameters).map(argument).collect();
        self.node(model, Action::Call { procedure, arguments, result: None, next })
    }
}

pub(super) fn variable_of(holder: &Expr) -> Option<Var> {
    if let ExprKind::Variable(var) = holder.kind { Some(var) } else { None }
}

/// Whether a node is a STOP that can run. Flattening leaves one behind each of its errors.
pub(super) fn is_stop(body: &Body, node: NodeId) -> bool {
    let is_error = |it: &Expr| matches!(it.kind, ExprKind::Error(..));
    let fails_before = |it: &Node| matches!(&it.action, Action::Evaluate { checks, next } if *next == node && checks.iter().any(is_error));
    matches!(body.nodes[node].action, Action::Stop) && !body.nodes.iter().any(fails_before)
}

/// Copies transitions of a process's own body into one of its procedures, where a NEXTSTATE becomes an `Enter`.
pub(super) struct Copier {
    into: At,
    /// Where every transition goes on.
    exit: NodeId,
    copies: FxHashMap<NodeId, NodeId>,
}

impl Copier {
    pub(super) fn new(into: At, exit: NodeId) -> Self {
        Self { into, exit, copies: FxHashMap::default() }
    }

    /// The copy of `entry`, or the place of a STOP behind it.
    pub(super) fn copy(&mut self, model: &mut Model, main: &Body, entry: NodeId) -> Result<NodeId, Place> {
        let mut fresh = if_ir::flow::reachable(main, entry);
        fresh.retain(|it| !self.copies.contains_key(it));
        if let Some(stop) = fresh.iter().find(|it| is_stop(main, **it)) {
            return Err(main.nodes[*stop].place);
        }
        let nodes: Vec<_> = fresh.iter().map(|it| main.nodes[*it].clone()).collect();
        let first = self.into.body(model).nodes.len();
        self.copies.extend(fresh.into_iter().zip((first..).map(NodeId::new)));
        for mut node in nodes {
            node.action.successors_mut().into_iter().for_each(|next| *next = self.copies[next]);
            match node.action {
                Action::NextState(state) => node.action = Action::Enter { state, next: self.exit },
                Action::SameState | Action::Stop => node.action = Action::Join(self.exit),
                _ => {}
            }
            self.into.body(model).nodes.push(node);
        }
        Ok(self.copies[&entry])
    }
}

/// Where a signal has just been taken from the port.
pub(super) struct Arrival {
    pub(super) at: At,
    /// The variables that hold its values.
    pub(super) values: Vec<Expr>,
    pub(super) is_discard: bool,
    /// What the process does with it.
    pub(super) next: NodeId,
    state: StateId,
    position: usize,
}

/// Prepares every input of `signal`, and with `discards` also every discard, for something to come first.
pub(super) fn arrivals(
    model: &mut Model,
    process: ProcessId,
    signal: SignalId,
    discards: bool,
) -> Vec<Arrival> {
    let (sorts, main, mut all) =
        (model.signals[signal].parameters.clone(), At::main(model, process), Vec::new());
    let values = main.holders(model, &sorts);
    for body in (0..model.processes[process].bodies.len()).map(BodyId::new) {
        for state in (0..model.processes[process].bodies[body].states.len()).map(StateId::new) {
            let table = &model.processes[process].bodies[body].states[state];
            let (known, count) = (table.inputs.iter().position(|it| it.signal == signal), table.inputs.len());
            let at = At {
                process,
                body,
                place: known.map_or(table.place, |it| table.inputs[it].transition.place),
            };
            if known.is_none() {
                if !discards || table.saves.contains(&signal) {
                    continue;
                }
                let transition = at.branch(at.node(model, Action::NextState(state)));
                let input = Input::plain(signal, vec![None; sorts.len()], transition);
                at.body(model).states[state].inputs.push(Input { discard: true, ..input });
            }
            let position = known.unwrap_or(count);
            let input = &mut at.body(model).states[state].inputs[position];
            let own = std::mem::replace(&mut input.variables, values.iter().map(variable_of).collect());
            let (is_discard, entry) = (input.discard, input.transition.entry);
            let stores =
                own.into_iter().zip(&values).rev().filter_map(|(var, value)| Some((var?, value.clone())));
            let next = stores.fold(entry, |next, (var, value)| at.assign(model, var, value, next));
            let arrival = Arrival { at, values: values.clone(), is_discard, next, state, position };
            arrival.begin_at(model, next);
            all.push(arrival);
        }
    }
    all
}

impl Arrival {
    /// Makes `entry` the first node after the signal is taken.
    pub(super) fn begin_at(&self, model: &mut Model, entry: NodeId) {
        self.at.body(model).states[self.state].inputs[self.position].transition.entry = entry;
    }
}
