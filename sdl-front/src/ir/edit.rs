//! Changing a finished body. A node names its successor, so new code is built from its last action to its first.

use if_ir::{
    Action, Answer, Argument, Body, BodyId, Comparison, Condition, Expr, ExprKind, Input, Invocation, Model,
    Node, NodeId, Place, ProcessId, SignalId, SortId, StateId, Target, Value, Var, VarId, VariableKind,
};
use rustc_hash::FxHashMap;

use super::{branch, hidden_variable, truth, variable_of};

/// The values that a decision tests for, each with the node at which it goes on.
pub(crate) type Cases = Vec<(Expr, NodeId)>;

/// A body to add to, and the place in the text that new nodes get.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) process: ProcessId,
    pub(crate) body: BodyId,
    pub(crate) place: Place,
}

impl Site {
    /// The main body of a process, at its heading.
    pub(crate) fn main(model: &Model, process: ProcessId) -> Self {
        Site { process, body: BodyId::MAIN, place: model.processes[process].place }
    }

    /// Adds a procedure to the process, and gives its body, its parameters and its RETURN.
    /// Traces leave out the calls of one without a name.
    pub(crate) fn procedure(
        self,
        model: &mut Model,
        name: &str,
        sorts: &[SortId],
    ) -> (Self, Vec<Expr>, NodeId) {
        let body = Body { name: name.to_owned(), ..Body::default() };
        let site = Site { body: BodyId::push(&mut model.processes[self.process].bodies, body), ..self };
        let mut parameters = Vec::new();
        for (at, &sort) in sorts.iter().enumerate() {
            let var = site.variable(model, &format!("value {}", at + 1), sort, Value::Undefined);
            site.body(model).parameters.push(VarId::new(at));
            parameters.push(Expr::variable(sort, var));
        }
        (site, parameters, site.node(model, Action::Return(None)))
    }

    /// Every node of a process whose action passes `test`.
    pub(crate) fn nodes(
        model: &Model,
        process: ProcessId,
        test: impl Fn(&Action) -> bool,
    ) -> Vec<(Self, NodeId)> {
        let mut found = Vec::new();
        for (body, definition) in BodyId::each(&model.processes[process].bodies) {
            let nodes = NodeId::each(&definition.nodes).filter(|(_, node)| test(&node.action));
            found.extend(nodes.map(|(id, node)| (Site { process, body, place: node.place }, id)));
        }
        found
    }

    pub(crate) fn outputs(model: &Model, process: ProcessId) -> Vec<(Self, NodeId)> {
        Self::nodes(model, process, |it| matches!(it, Action::Output { .. }))
    }

    pub(crate) fn body(self, model: &mut Model) -> &mut Body {
        &mut model.processes[self.process].bodies[self.body]
    }

    pub(crate) fn action(self, model: &Model, node: NodeId) -> &Action {
        &model.processes[self.process].bodies[self.body].nodes[node].action
    }

    pub(crate) fn node(self, model: &mut Model, action: Action) -> NodeId {
        NodeId::push(&mut self.body(model).nodes, Node { place: self.place, action })
    }

    /// Replaces the action of `node` by a jump to `entry`.
    pub(crate) fn divert(self, model: &mut Model, node: NodeId, entry: NodeId) {
        self.body(model).nodes[node].action = Action::Join(entry);
    }

    /// A new node with the action of `node`, which can then be diverted to something that comes first.
    pub(crate) fn duplicate(self, model: &mut Model, node: NodeId) -> NodeId {
        self.node(model, self.action(model, node).clone())
    }

    pub(crate) fn start_at(self, model: &mut Model, entry: NodeId) {
        let start = &mut self.body(model).start;
        start.entry = entry;
        if start.place == Place::default() {
            start.place = self.place;
        }
    }

    pub(crate) fn variable(self, model: &mut Model, name: &str, sort: SortId, initial: Value) -> Var {
        let id =
            VarId::push(&mut self.body(model).variables, hidden_variable(name, self.place, sort, initial));
        if self.body == BodyId::MAIN { Var::Process(id) } else { Var::Local(id) }
    }

    /// A new variable for each sort, as expressions.
    pub(crate) fn temporaries(self, model: &mut Model, sorts: &[SortId]) -> Vec<Expr> {
        let temporary = |&sort| Expr::variable(sort, self.variable(model, "held", sort, Value::Undefined));
        sorts.iter().map(temporary).collect()
    }

    pub(crate) fn assign(self, model: &mut Model, var: Var, value: Expr, next: NodeId) -> NodeId {
        self.node(model, Action::Assign { target: Target::whole(var), value, next })
    }

    /// Assigns each value to the variable at its position, from first to last.
    pub(crate) fn assign_all(self, model: &mut Model, to: &[Expr], values: &[Expr], next: NodeId) -> NodeId {
        let pairs = to.iter().zip(values).rev().filter_map(|(to, value)| Some((variable_of(to)?, value)));
        pairs.fold(next, |next, (var, value)| self.assign(model, var, value.clone(), next))
    }

    /// Goes on at any case whose value equals `key`, or else at `next`.
    pub(crate) fn switch(self, model: &mut Model, key: Expr, cases: Cases, next: NodeId) -> NodeId {
        if cases.is_empty() {
            return next;
        }
        let answer = |(value, entry)| Answer {
            conditions: vec![Condition::Is(Comparison::Equal, value)],
            transition: branch(self.place, entry),
        };
        let answers = cases.into_iter().map(answer).collect();
        self.node(model, Action::Decide { question: key, answers, otherwise: Some(branch(self.place, next)) })
    }

    pub(crate) fn when(self, model: &mut Model, condition: Expr, then: NodeId, otherwise: NodeId) -> NodeId {
        self.switch(model, condition, vec![(truth(true), then)], otherwise)
    }

    /// Goes on at any of `entries`, or at `next` if there is none.
    pub(crate) fn any_of(self, model: &mut Model, entries: Vec<NodeId>, next: NodeId) -> NodeId {
        if entries.len() < 2 {
            return entries.first().copied().unwrap_or(next);
        }
        let branches = entries.into_iter().map(|it| branch(self.place, it)).collect();
        self.node(model, Action::Choose { branches, informal: false })
    }

    /// Invokes a procedure of another process that gives nothing back. Traces do not show that.
    pub(crate) fn invoke(self, model: &mut Model, callee: Site, values: Vec<Expr>, next: NodeId) -> NodeId {
        let results = vec![None; values.len()];
        self.node(model, callee.invocation(Invocation::Hidden, values, results, next))
    }

    /// The action by which another process invokes this procedure.
    pub(crate) fn invocation(
        self,
        kind: Invocation,
        arguments: Vec<Expr>,
        results: Vec<Option<Var>>,
        next: NodeId,
    ) -> Action {
        Action::Invoke { process: self.process, procedure: self.body, arguments, results, kind, next }
    }

    /// Calls a procedure of the same process, with `passed` as its IN and IN/OUT arguments.
    pub(crate) fn call(self, model: &mut Model, procedure: BodyId, passed: &[Expr], next: NodeId) -> NodeId {
        let callee = &model.processes[self.process].bodies[procedure];
        let argument = |(variable, parameter): (&Expr, &VarId)| match variable_of(variable) {
            Some(var) if callee.variables[*parameter].kind == VariableKind::Reference => {
                Argument::Reference(Target::whole(var))
            }
            _ => Argument::Value(variable.clone()),
        };
        let arguments = passed.iter().zip(&callee.parameters).map(argument).collect();
        self.node(model, Action::Call { procedure, arguments, result: None, next })
    }
}

/// Whether a node is a STOP that can run. Flattening composite states leaves one behind each of its errors.
pub(crate) fn is_stop(body: &Body, node: NodeId) -> bool {
    let is_error = |it: &Expr| matches!(it.kind, ExprKind::Error(..));
    let fails_before = |it: &Node| match &it.action {
        Action::Evaluate { checks, next } => *next == node && checks.iter().any(is_error),
        _ => false,
    };
    matches!(body.nodes[node].action, Action::Stop) && !body.nodes.iter().any(fails_before)
}

/// Drops the nodes that no transition leads to.
pub(crate) fn prune(body: &mut Body) {
    let mut renumbered = vec![None; body.nodes.len()];
    let triggers = body.states.iter().flat_map(|state| state.triggers().map(|(_, it)| it.entry));
    let mut todo: Vec<_> = triggers.chain([body.start.entry]).collect();
    while let Some(id) = todo.pop() {
        if renumbered.get_mut(id.index()).is_some_and(|it| it.replace(id).is_none()) {
            todo.extend(body.nodes[id].action.successors());
        }
    }
    for (index, id) in renumbered.iter_mut().flatten().enumerate() {
        *id = NodeId::new(index);
    }
    let mut kept = renumbered.iter();
    body.nodes.retain(|_| kept.next().is_some_and(Option::is_some));
    let successors = body.nodes.iter_mut().flat_map(|node| node.action.successors_mut());
    let entries = body.states.iter_mut().flat_map(|state| state.triggers_mut().map(|(_, it)| &mut it.entry));
    for id in successors.chain(entries).chain([&mut body.start.entry]) {
        *id = renumbered.get(id.index()).copied().flatten().unwrap_or_default();
    }
}

/// Copies transitions of a process's main body into one of its procedures, where a NEXTSTATE becomes an `Enter`.
pub(crate) struct Copier {
    into: Site,
    /// Where every transition goes on.
    exit: NodeId,
    copies: FxHashMap<NodeId, NodeId>,
}

impl Copier {
    pub(crate) fn new(into: Site, exit: NodeId) -> Self {
        Self { into, exit, copies: FxHashMap::default() }
    }

    /// The copy of `entry`, or the place of a STOP behind it.
    pub(crate) fn copy(&mut self, model: &mut Model, main: &Body, entry: NodeId) -> Result<NodeId, Place> {
        let mut fresh = if_ir::flow::reachable(main, entry);
        fresh.retain(|it| !self.copies.contains_key(it));
        if let Some(stop) = fresh.iter().find(|it| is_stop(main, **it)) {
            return Err(main.nodes[*stop].place);
        }
        let nodes = &mut self.into.body(model).nodes;
        self.copies.extend(fresh.iter().copied().zip((nodes.len()..).map(NodeId::new)));
        for mut node in fresh.into_iter().map(|it| main.nodes[it].clone()) {
            for next in node.action.successors_mut() {
                *next = self.copies[next];
            }
            match node.action {
                Action::NextState(state) => node.action = Action::Enter { state, next: self.exit },
                Action::SameState | Action::Stop => node.action = Action::Join(self.exit),
                _ => {}
            }
            nodes.push(node);
        }
        Ok(self.copies[&entry])
    }
}

/// The point where one state has just taken a signal from the input port.
pub(crate) struct Reception {
    pub(crate) site: Site,
    /// The variables that hold the signal's values.
    pub(crate) values: Vec<Expr>,
    pub(crate) is_discard: bool,
    /// What the process does with it.
    pub(crate) next: NodeId,
    state: StateId,
    position: usize,
}

/// Whether the implicit discards of a signal count among its receptions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Discards {
    Included,
    Excluded,
}

/// Prepares every input of `signal` for new code to run first.
pub(crate) fn receptions(
    model: &mut Model,
    process: ProcessId,
    signal: SignalId,
    discards: Discards,
) -> Vec<Reception> {
    let sorts = model.signals[signal].parameters.clone();
    let values = Site::main(model, process).temporaries(model, &sorts);
    let mut all = Vec::new();
    for body in (0..model.processes[process].bodies.len()).map(BodyId::new) {
        for state in (0..model.processes[process].bodies[body].states.len()).map(StateId::new) {
            let table = &model.processes[process].bodies[body].states[state];
            let known = table.inputs.iter().position(|it| it.signal == signal);
            let place = known.map_or(table.place, |it| table.inputs[it].transition.place);
            let (site, position) = (Site { process, body, place }, known.unwrap_or(table.inputs.len()));
            if known.is_none() {
                if discards == Discards::Excluded || table.saves.contains(&signal) {
                    continue;
                }
                let transition = branch(place, site.node(model, Action::NextState(state)));
                let input = Input::plain(signal, vec![None; sorts.len()], transition);
                site.body(model).states[state].inputs.push(Input { discard: true, ..input });
            }
            let input = &mut site.body(model).states[state].inputs[position];
            let own = std::mem::replace(&mut input.variables, values.iter().map(variable_of).collect());
            let (is_discard, entry) = (input.discard, input.transition.entry);
            let stores = own.into_iter().zip(&values).rev().filter_map(|(var, it)| Some((var?, it.clone())));
            let next = stores.fold(entry, |next, (var, value)| site.assign(model, var, value, next));
            let reception = Reception { site, values: values.clone(), is_discard, next, state, position };
            reception.begin_at(model, next);
            all.push(reception);
        }
    }
    all
}

impl Reception {
    /// Makes `entry` the first node after the signal is taken.
    pub(crate) fn begin_at(&self, model: &mut Model, entry: NodeId) {
        self.site.body(model).states[self.state].inputs[self.position].transition.entry = entry;
    }
}
