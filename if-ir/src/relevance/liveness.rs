//! The data-flow equations and their least solution.

use std::collections::{BTreeMap, BTreeSet};

use super::aliases::{Aliases, Location};
use super::demand::{Residue, demand};
use super::{Keep, Live, Relevance, SignalKeep};
use crate::{
    Action, Argument, Atom, BodyId, Expr, ExprKind, Model, NodeId, Observe, Op, Options, Pauses, Process,
    ProcessId, Properties, Receiver, Selector, SignalKind, StateId, Target, Var, VarId, VariableKind,
};

/// The solution, from which the model is sliced.
pub(crate) struct Analysis<'a> {
    pub(super) model: &'a Model,
    options: &'a Options,
    pauses: &'a Pauses,
    flows: Vec<Flow<'a>>,
    shared: Shared,
}

/// What processes learn from each other.
#[derive(Clone, PartialEq)]
struct Shared {
    signals: Vec<SignalKeep>,
    /// What others read of each process wherever it rests: by VIEW, or in a property.
    observed: Vec<Live>,
    /// What matters before each start transition, and so of the arguments of CREATE.
    starts: Vec<Live>,
    invoked: BTreeMap<(ProcessId, BodyId), Parameters>,
    /// For each process that is invoked: what matters of its variables anywhere.
    anywhere: BTreeMap<ProcessId, Live>,
}

/// What matters of the parameters of a procedure that another instance invokes.
#[derive(Clone, PartialEq)]
struct Parameters {
    before: Vec<Keep>,
    after: Vec<Keep>,
}

/// The solution within one process.
struct Flow<'a> {
    aliases: Aliases<'a>,
    /// The calls of each body.
    callers: Vec<Vec<(BodyId, NodeId)>>,
    /// What matters before each node, and in each state, by body.
    nodes: Vec<Vec<Live>>,
    states: Vec<Vec<Live>>,
    /// The points whose equations read each point.
    readers: BTreeMap<Point, Vec<Point>>,
    /// By body: whether it may run while the instance is anywhere, because another invokes it.
    is_invoked: Vec<bool>,
    /// What may matter after such a body.
    anywhere: Live,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Point {
    State(BodyId, StateId),
    Node(BodyId, NodeId),
}

pub(crate) fn analyse<'a>(
    model: &'a Model,
    options: &'a Options,
    properties: &Properties,
    pauses: &'a Pauses,
) -> Analysis<'a> {
    let processes = model.processes.iter().zip(model.serving());
    let flows = processes.map(|(process, is_invoked)| Flow::new(model, process, is_invoked)).collect();
    let mut analysis =
        Analysis { model, options, pauses, flows, shared: Shared::new(model, options, properties) };
    loop {
        let before = analysis.shared.clone();
        (0..model.processes.len()).for_each(|process| analysis.solve(ProcessId::new(process)));
        if analysis.shared == before {
            return analysis;
        }
    }
}

impl Shared {
    fn new(model: &Model, options: &Options, properties: &Properties) -> Self {
        let everything = options.observe == Observe::Everything;
        let signals = model.signals.iter().map(|signal| {
            // A timer's arguments are its identity.
            let keep = if everything || signal.kind == SignalKind::Timer { Keep::All } else { Keep::Nothing };
            SignalKeep { sender: everything, parameters: vec![keep; signal.parameters.len()] }
        });
        let nothing = vec![Live::default(); model.processes.len()];
        let unneeded = |(process, body): (ProcessId, BodyId)| {
            let parameters = vec![Keep::Nothing; model.processes[process].bodies[body].parameters.len()];
            ((process, body), Parameters { before: parameters.clone(), after: parameters })
        };
        let invoked: BTreeMap<_, _> = model.invoked().into_iter().map(unneeded).collect();
        let anywhere = invoked.keys().map(|&(process, _)| (process, Live::default())).collect();
        let (signals, observed) = (signals.collect(), nothing.clone());
        let mut shared = Self { signals, observed, starts: nothing, invoked, anywhere };
        for atom in &properties.atoms {
            match atom {
                Atom::InState { .. } | Atom::Paused { .. } | Atom::Spontaneous(_) => {}
                Atom::Holds(expr) => shared.observe(model, expr, &Keep::All),
                Atom::Sent { signals, pattern } | Atom::Received { signals, pattern } => {
                    for id in signals {
                        let matched = shared.signals[id.index()].parameters.iter_mut().zip(pattern);
                        matched.filter(|(_, value)| value.is_some()).for_each(|(keep, _)| *keep = Keep::All);
                    }
                }
            }
        }
        shared
    }

    /// Atoms are not sliced, so an operator's operands matter as much as when its result does.
    fn observe(&mut self, model: &Model, expr: &Expr, need: &Keep) {
        if let ExprKind::Observe(process, _, var) = expr.kind {
            self.observed[process.index()].add(BodyId::MAIN, var, need);
        }
        let need = if need.needs_value() { need } else { &Keep::All };
        let demand = demand(model, expr, need);
        for (operand, keep) in expr.operands.iter().zip(&demand.operands) {
            self.observe(model, operand, if demand.residue == Residue::Whole { keep } else { &Keep::All });
        }
    }
}

impl<'a> Flow<'a> {
    fn new(model: &'a Model, process: &'a Process, is_invoked: Vec<bool>) -> Self {
        let mut callers = vec![Vec::new(); process.bodies.len()];
        let mut readers: BTreeMap<Point, Vec<Point>> = BTreeMap::new();
        let mut reads = |reader, read| readers.entry(read).or_default().push(reader);
        for (id, body) in BodyId::each(&process.bodies) {
            for (at, state) in StateId::each(&body.states) {
                state.triggers().for_each(|(_, it)| reads(Point::State(id, at), Point::Node(id, it.entry)));
            }
            for (at, node) in NodeId::each(&body.nodes) {
                let here = Point::Node(id, at);
                node.action.successors().into_iter().for_each(|next| reads(here, Point::Node(id, *next)));
                match node.action {
                    Action::NextState(state) => reads(here, Point::State(id, state)),
                    Action::Enter { state, .. } => reads(here, Point::State(BodyId::MAIN, state)),
                    Action::Call { procedure, next, .. } => {
                        let callee = &process.bodies[procedure];
                        callers[procedure.index()].push((id, at));
                        reads(here, Point::Node(procedure, callee.start.entry));
                        for exit in callee.returns() {
                            reads(Point::Node(procedure, exit), Point::Node(id, next));
                        }
                    }
                    _ => {}
                }
            }
        }
        let nodes = process.bodies.iter().map(|body| vec![Live::default(); body.nodes.len()]).collect();
        let states = process.bodies.iter().map(|body| vec![Live::default(); body.states.len()]).collect();
        let aliases = Aliases::of(&model.sorts, process);
        Self { aliases, callers, nodes, states, readers, is_invoked, anywhere: Live::default() }
    }

    fn before(&self, body: BodyId, node: NodeId) -> &Live {
        &self.nodes[body.index()][node.index()]
    }

    fn need(live: &Live, locations: &[Location]) -> Keep {
        locations.iter().fold(Keep::Nothing, |need, it| need.join(live.get(it.body, it.var).at(&it.path)))
    }

    /// Steps back over an assignment, and returns what matters of the value that it stores.
    fn overwrite(&self, live: &mut Live, body: BodyId, locations: &[Location]) -> Keep {
        let mut need = Self::need(live, locations);
        if self.is_invoked[body.index()] {
            need = need.join(&Self::need(&self.anywhere, locations));
        }
        if let [only] = locations
            && !self.aliases.recursive[only.body.index()]
        {
            live.set(only.body, only.var, live.get(only.body, only.var).without(&only.path, &only.widths));
        }
        need
    }

    fn overwrite_var(&self, live: &mut Live, body: BodyId, var: Var) -> Keep {
        self.overwrite(live, body, &self.aliases.of_var(body, var))
    }

    /// Steps back over storing values in `variables`, and adds what matters of each value to `needs`.
    fn overwrite_each(&self, live: &mut Live, body: BodyId, variables: &[Option<Var>], needs: &mut [Keep]) {
        for (need, var) in needs.iter_mut().zip(variables).rev() {
            if let Some(var) = var {
                *need = need.join(&self.overwrite_var(live, body, *var));
            }
        }
    }
}

/// One node seen backwards.
pub(super) struct Transfer {
    /// What matters before it, apart from what its expressions read.
    live: Live,
    /// What matters of each of [`Action::expressions`].
    pub needs: Vec<Keep>,
    /// For an assignment whose value cannot matter, the target as an expression. It is evaluated for its errors.
    pub dead_target: Option<Expr>,
}

impl Analysis<'_> {
    fn solve(&mut self, id: ProcessId) {
        let process = &self.model.processes[id];
        let mut todo = BTreeSet::new();
        for (body, definition) in BodyId::each(&process.bodies) {
            todo.extend(NodeId::each(&definition.nodes).map(|(node, _)| Point::Node(body, node)));
            todo.extend(StateId::each(&definition.states).map(|(state, _)| Point::State(body, state)));
        }
        // Goes from last to first, so that one pass carries a fact back through a whole transition.
        while !todo.is_empty() {
            let mut pass = std::mem::take(&mut todo);
            while let Some(point) = pass.pop_last() {
                if self.update(id, point) {
                    for &reader in self.flows[id.index()].readers.get(&point).into_iter().flatten() {
                        (if reader < point { &mut pass } else { &mut todo }).insert(reader);
                    }
                }
            }
        }
        let mut start = self.flows[id.index()].before(BodyId::MAIN, process.main().start.entry).clone();
        start.add_all(&self.at_rest(id));
        self.shared.starts[id.index()] = start;
        self.share_invoked(id);
    }

    /// Tells other processes what the procedures that they invoke need. Those read the variables wherever the instance is.
    fn share_invoked(&mut self, id: ProcessId) {
        let (flow, shared) = (&mut self.flows[id.index()], &mut self.shared);
        let Some(anywhere) = shared.anywhere.get_mut(&id) else { return };
        let add_own = |to: &mut Live, live: &Live| {
            for (body, var, keep) in live.iter().filter(|(body, ..)| *body == BodyId::MAIN) {
                to.add(body, var, keep);
            }
        };
        let everywhere = flow.nodes.iter().chain(&flow.states).flatten().chain([&shared.starts[id.index()]]);
        everywhere.for_each(|live| add_own(anywhere, live));
        flow.anywhere.clone_from(anywhere);
        for (&(_, body), parameters) in shared.invoked.iter_mut().filter(|((owner, _), _)| *owner == id) {
            let definition = &self.model.processes[id].bodies[body];
            let live = flow.before(body, definition.start.entry);
            parameters.before =
                definition.parameters.iter().map(|var| live.get(body, *var).clone()).collect();
            add_own(&mut shared.observed[id.index()], live);
        }
        // A call that is paused goes on with the variables as the instance has kept them meanwhile.
        for (body, node) in self.pauses.of(id).filter(|(body, _)| flow.is_invoked[body.index()]) {
            add_own(&mut shared.observed[id.index()], flow.before(body, node));
        }
    }

    /// Returns whether more matters at `point` than was known.
    fn update(&mut self, id: ProcessId, point: Point) -> bool {
        match point {
            Point::Node(body, node) => {
                let live = self.before_node(id, body, node);
                self.flows[id.index()].nodes[body.index()][node.index()].add_all(&live)
            }
            Point::State(body, state) => {
                let live = self.in_state(id, body, state);
                self.flows[id.index()].states[body.index()][state.index()].add_all(&live)
            }
        }
    }

    /// What matters wherever an instance rests, whatever it does next.
    fn at_rest(&self, id: ProcessId) -> Live {
        let mut live = self.shared.observed[id.index()].clone();
        if self.options.observe == Observe::Everything {
            for (body, definition) in BodyId::each(&self.model.processes[id].bodies) {
                for (var, variable) in VarId::each(&definition.variables) {
                    if variable.kind != VariableKind::Reference {
                        live.set(body, var, Keep::All);
                    }
                }
            }
        }
        live
    }

    fn before_node(&mut self, id: ProcessId, body: BodyId, node: NodeId) -> Live {
        let action = &self.model.processes[id].bodies[body].nodes[node].action;
        let Transfer { mut live, needs, dead_target } = self.transfer(id, body, action);
        if let Action::Invoke { process, procedure, results, next, .. } = action
            && let Some(parameters) = self.shared.invoked.get_mut(&(*process, *procedure))
        {
            let flow = &self.flows[id.index()];
            flow.overwrite_each(&mut flow.before(body, *next).clone(), body, results, &mut parameters.after);
        }
        if let (Some(target), Action::Assign { value, .. }) = (&dead_target, action) {
            self.read(id, body, target, &Keep::Nothing, &mut live);
            self.read(id, body, value, &Keep::Nothing, &mut live);
        } else {
            for (expr, need) in action.expressions().into_iter().zip(&needs) {
                self.read(id, body, expr, need, &mut live);
            }
        }
        if self.pauses.is_interaction(id, body, node) {
            live.add_all(&self.at_rest(id));
        }
        live
    }

    fn in_state(&mut self, id: ProcessId, body: BodyId, state: StateId) -> Live {
        let state = &self.model.processes[id].bodies[body].states[state];
        let mut live = self.at_rest(id);
        let flow = &self.flows[id.index()];
        let sender = Var::Process(VarId::SENDER);
        for input in &state.inputs {
            let mut after = flow.before(body, input.transition.entry).clone();
            let signal = &mut self.shared.signals[input.signal.index()];
            signal.sender |= !flow.overwrite_var(&mut after, body, sender).is_nothing();
            flow.overwrite_each(&mut after, body, &input.variables, &mut signal.parameters);
            live.add_all(&after);
        }
        for (_, transition) in state.triggers().skip(state.inputs.len()) {
            let mut after = flow.before(body, transition.entry).clone();
            flow.overwrite_var(&mut after, body, sender);
            live.add_all(&after);
        }
        for condition in state.conditions() {
            self.read(id, body, condition, &Keep::All, &mut live);
        }
        // A discard sets SENDER too, and comes back to this state.
        if !live.get(BodyId::MAIN, VarId::SENDER).is_nothing() {
            self.shared.signals.iter_mut().for_each(|signal| signal.sender = true);
        }
        live
    }

    fn read(&mut self, id: ProcessId, body: BodyId, expr: &Expr, need: &Keep, live: &mut Live) {
        match expr.kind {
            ExprKind::Variable(var) => {
                for location in self.flows[id.index()].aliases.of_var(body, var) {
                    live.add(location.body, location.var, &need.clone().within(&location.path));
                }
            }
            ExprKind::View(owner, var) => {
                self.shared.observed[owner.index()].add(BodyId::MAIN, var, need);
                if owner == id {
                    live.add(BodyId::MAIN, var, need);
                }
            }
            _ => {}
        }
        for (operand, need) in expr.operands.iter().zip(demand(self.model, expr, need).operands) {
            self.read(id, body, operand, &need, live);
        }
    }

    pub(super) fn transfer(&self, id: ProcessId, body: BodyId, action: &Action) -> Transfer {
        let flow = &self.flows[id.index()];
        let mut needs = vec![Keep::All; action.expressions().len()];
        let mut live = Live::default();
        let mut dead_target = None;
        if !matches!(action, Action::Call { .. }) {
            action.successors().into_iter().for_each(|next| _ = live.add_all(flow.before(body, *next)));
        }
        match action {
            Action::Assign { target, .. } => {
                let locations = flow.aliases.of_target(body, target);
                let need = flow.overwrite(&mut live, body, &locations);
                for it in &locations {
                    live.add(it.body, it.var, &Keep::Nothing.within(&it.path));
                }
                // An open index has other values to try when it does not matter, and the unsliced model must agree.
                let is_open = |it: &Expr| matches!(it.kind, ExprKind::Any | ExprKind::External(..));
                let has_open_index = target.expressions().flat_map(Expr::walk).any(is_open);
                if need.is_nothing() && !has_open_index && self.options.observe != Observe::Everything {
                    dead_target = Some(self.as_expression(id, body, target));
                }
                needs.pop();
                needs.push(need);
            }
            Action::Evaluate { .. } | Action::Write { .. } => needs.fill(Keep::Nothing),
            Action::Announce { signal, .. } => needs = self.shared.signals[signal.index()].parameters.clone(),
            Action::Output { signal, arguments, routes, .. } => {
                let mut receivers = routes.iter().flat_map(|route| &self.model.routes[*route].receivers);
                let is_label = self.options.observe != Observe::Findings
                    && receivers.any(|it| *it == Receiver::Environment);
                if !is_label {
                    let parameters = &self.shared.signals[signal.index()].parameters;
                    needs[..arguments.len()].clone_from_slice(parameters);
                }
            }
            Action::Create { process, .. } => {
                flow.overwrite_var(&mut live, body, Var::Process(VarId::OFFSPRING));
                let parameters = self.model.processes[*process].main().parameters.iter();
                let start = &self.shared.starts[process.index()];
                needs = parameters.map(|var| start.get(BodyId::MAIN, *var).clone()).collect();
            }
            Action::Call { procedure, arguments, .. } => (live, needs) = self.call(id, *procedure, arguments),
            Action::Return(_) => {
                let need = self.after_return(id, body, &mut live);
                needs.fill(need);
                let parameters = &self.model.processes[id].bodies[body].parameters;
                let after = self.shared.invoked.get(&(id, body)).into_iter().flat_map(|it| &it.after);
                parameters.iter().zip(after).for_each(|(var, keep)| _ = live.add(body, *var, keep));
            }
            Action::Invoke { process, procedure, results, .. } => {
                results.iter().flatten().for_each(|var| _ = flow.overwrite_var(&mut live, body, *var));
                live.add_all(&self.shared.observed[id.index()]);
                needs.clone_from(&self.shared.invoked[&(*process, *procedure)].before);
            }
            Action::Enter { state, .. } => {
                _ = live.add_all(&flow.states[BodyId::MAIN.index()][state.index()])
            }
            Action::NextState(state) => live = flow.states[body.index()][state.index()].clone(),
            _ => {}
        }
        if self.options.observe == Observe::Everything {
            needs.fill(Keep::All);
        }
        Transfer { live, needs, dead_target }
    }

    fn call(&self, id: ProcessId, procedure: BodyId, arguments: &[Argument]) -> (Live, Vec<Keep>) {
        let (flow, callee) = (&self.flows[id.index()], &self.model.processes[id].bodies[procedure]);
        let mut live = flow.before(procedure, callee.start.entry).clone();
        let mut needs = Vec::new();
        for (argument, parameter) in arguments.iter().zip(&callee.parameters) {
            match argument {
                Argument::Value(_) => needs.push(live.get(procedure, *parameter).clone()),
                Argument::Reference(target) => needs.extend(target.expressions().map(|_| Keep::All)),
            }
        }
        if !flow.aliases.recursive[procedure.index()] {
            live.remove_body(procedure);
        }
        (live, needs)
    }

    /// Adds what matters after every call of `body`, and returns what does of the result.
    fn after_return(&self, id: ProcessId, body: BodyId, live: &mut Live) -> Keep {
        let flow = &self.flows[id.index()];
        let mut need = Keep::Nothing;
        for &(caller, node) in &flow.callers[body.index()] {
            let call = &self.model.processes[id].bodies[caller].nodes[node];
            let Action::Call { result, next, .. } = call.action else { continue };
            let mut after = flow.before(caller, next).clone();
            flow.overwrite_each(&mut after, caller, &[result], std::slice::from_mut(&mut need));
            live.add_all(&after);
        }
        need
    }

    fn as_expression(&self, id: ProcessId, body: BodyId, target: &Target) -> Expr {
        let whole = Expr::variable(self.model.processes[id].variable(body, target.var).sort, target.var);
        target.path.iter().fold(whole, |whole, selector| {
            let part = |field| self.model.sorts.part_sort(whole.sort, field).unwrap_or(whole.sort);
            match selector {
                Selector::Field(at) => Expr::apply(part(Some(*at)), Op::Field(*at), vec![whole]),
                Selector::Index(index) => Expr::apply(part(None), Op::Index, vec![whole, index.clone()]),
            }
        })
    }

    pub(crate) fn into_relevance(self) -> Relevance {
        let (states, nodes) = self.flows.into_iter().map(|flow| (flow.states, flow.nodes)).unzip();
        Relevance { signals: self.shared.signals, states, starts: self.shared.starts, nodes }
    }
}
