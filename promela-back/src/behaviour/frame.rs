//! Variables, and calls. Each call is written out where it stands, so the stack is known at every statement.

use std::rc::Rc;

use if_ir::{
    Action, Argument, Body, BodyId, ExprKind, FindingKind, Keep, NodeId, Process, ProcessId, Selector,
    SortId, SortKind, Target, Var, VarId, VariableKind,
};

use crate::cells::Home;
use crate::data::{Key, Num, Store, Val};
use crate::names::Scope;
use crate::syntax::{Ex, FALSE, Stmt};
use crate::writer::Writer;

/// Recursion that branches is unrolled until a body has this many copies for each level that is allowed.
const COPIES_PER_LEVEL: u32 = 16;

/// One activation of a body.
pub struct Frame<'a> {
    pub body: &'a Body,
    pub id: BodyId,
    pub is_operator: bool,
    /// How many activations of the same body lie below it.
    pub depth: u32,
    /// The frame below, and the call there.
    pub caller: Option<(Rc<Frame<'a>>, NodeId)>,
    /// What each IN/OUT parameter stands for.
    aliases: Vec<(VarId, Root, Vec<Key>)>,
    /// The indices in those, as they were at the call.
    keys: Vec<Store>,
    /// How many like it recursion has written out.
    copies: u32,
    /// Whether another instance has invoked it. The frame below is then only one that waits.
    is_invoked: bool,
    /// The function whose step it runs in, if the steps of several can be paused in its body at once.
    thread: Option<ProcessId>,
}

/// A variable of a process that has its own storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    pub body: BodyId,
    pub depth: u32,
    pub var: VarId,
    pub thread: Option<ProcessId>,
}

impl Root {
    pub fn main(var: VarId) -> Self {
        Self { body: BodyId::MAIN, depth: 0, var, thread: None }
    }
}

impl<'a> Frame<'a> {
    pub fn main(process: &'a Process) -> Rc<Self> {
        let (aliases, keys) = Default::default();
        let (body, id) = (process.main(), BodyId::MAIN);
        Rc::new(Self {
            body,
            id,
            is_operator: false,
            depth: 0,
            caller: None,
            aliases,
            keys,
            copies: 1,
            is_invoked: false,
            thread: None,
        })
    }

    /// This frame, as that of a procedure which another instance invokes.
    pub fn invoked(self, thread: Option<ProcessId>) -> Self {
        Self { is_invoked: true, thread, ..self }
    }

    /// The frame that has called this one, and the call there, unless another instance has invoked it.
    pub fn own_caller(&self) -> Option<(Rc<Self>, NodeId)> {
        self.caller.clone().filter(|_| !self.is_invoked)
    }

    /// The frame of the invoked procedure that `top` runs within.
    pub fn invoked_below(top: &Rc<Self>) -> Rc<Self> {
        top.own_caller().map_or_else(|| top.clone(), |(caller, _)| Self::invoked_below(&caller))
    }

    /// This frame and those below it.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.caller.as_ref().map(|it| &*it.0))
    }

    pub fn calls(&self) -> Vec<NodeId> {
        self.chain().filter_map(|frame| Some(frame.caller.as_ref()?.1)).collect()
    }

    pub fn root(&self, var: VarId) -> Root {
        Root { body: self.id, depth: self.depth, var, thread: self.thread }
    }

    fn activations(&self, id: BodyId, is_operator: bool) -> u32 {
        self.chain().filter(|frame| (frame.id, frame.is_operator) == (id, is_operator)).count() as u32
    }

    /// How many calls in its body lead back to a body that is running.
    fn recursive_calls(&self) -> u32 {
        let operators =
            self.body.expressions().flat_map(|it| it.1.walk()).filter_map(|expr| match expr.kind {
                ExprKind::Call(id) => Some((id, true)),
                _ => None,
            });
        let procedures = self.body.nodes.iter().filter_map(|node| match node.action {
            Action::Call { procedure, .. } => Some((procedure, false)),
            _ => None,
        });
        operators.chain(procedures).filter(|it| self.activations(it.0, it.1) > 0).count() as u32
    }
}

impl<'a> Writer<'a> {
    /// The cells of the part `keep` of a variable, in the instance at `position`.
    pub fn storage(&mut self, process: ProcessId, root: Root, position: &Ex, keep: &Keep) -> Store {
        let (set, names) = (&self.sets[process.index()], &mut self.facts.names);
        let body = &set.process.bodies[root.body];
        let (variable, key) = (&body.variables[root.var], format!("{:?}", root.var));
        let name = if root.body == BodyId::MAIN {
            format!("{}__{}", set.name, names.get(Scope::Process(process.0), key, &variable.name))
        } else {
            let procedure = names.get(
                Scope::Process(process.0),
                format!("{:?}", (root.body, root.depth, root.thread)),
                &body.name,
            );
            format!(
                "{}__{procedure}__{}",
                set.name,
                names.get(Scope::Body(Some(process.0), root.body.0), key, &variable.name)
            )
        };
        let (is_lasting, count, form) = (set.is_lasting(root), set.slots, self.form(variable.sort, keep));
        match is_lasting {
            true => Store { name, home: Home::State, form, index: position.clone(), count },
            false => Store::single(name, Home::Scratch, form),
        }
    }

    /// A variable of a process's own body.
    pub fn variable_of(&mut self, process: ProcessId, var: VarId, position: &Ex) -> Store {
        let keep = self.sets[process.index()].keep(self.audience, Root::main(var));
        self.storage(process, Root::main(var), position, &keep)
    }

    fn operator_variable(&mut self, frame: &Frame, var: VarId) -> Store {
        let (variable, names) = (&frame.body.variables[var], &mut self.facts.names);
        let operator = names.get(Scope::File, format!("{:?}", (frame.id, frame.depth)), &frame.body.name);
        let name = names.get(Scope::Body(None, frame.id.0), format!("{var:?}"), &variable.name);
        Store::single(format!("{operator}__{name}"), Home::Scratch, self.whole(variable.sort))
    }

    fn resolve(&self, var: Var) -> (Root, Vec<Key>) {
        match (var, &self.frame) {
            (Var::Local(id), Some(frame)) => match frame.aliases.iter().find(|it| it.0 == id) {
                Some((_, root, path)) => (*root, path.clone()),
                None => (frame.root(id), Vec::new()),
            },
            (Var::Local(id) | Var::Process(id), _) => (Root::main(id), Vec::new()),
        }
    }

    /// The cells behind `var`, their sort, and the way to what `var` names of them.
    fn locate(&mut self, var: Var) -> (Store, SortId, Vec<Key>) {
        let (root, path) = self.resolve(var);
        if let Some(frame) = self.frame.clone().filter(|frame| frame.is_operator) {
            return (self.operator_variable(&frame, root.var), frame.body.variables[root.var].sort, path);
        }
        let set = &self.sets[self.own().index()];
        let (sort, keep) =
            (set.process.bodies[root.body].variables[root.var].sort, set.keep(self.audience, root));
        (self.storage(self.own(), root, &self.me(), &keep), sort, path)
    }

    pub fn variable(&mut self, var: Var) -> Val {
        let (store, sort, path) = self.locate(var);
        path.iter().fold((sort, Val::Stored(store)), |(sort, val), key| self.part(sort, &val, key)).1
    }

    /// Whether two names may stand for the same cells.
    pub fn may_overlap(&self, a: Var, b: Var) -> bool {
        self.resolve(a).0 == self.resolve(b).0
    }

    fn note_written(&mut self, root: Root) {
        if self.frame.as_ref().is_some_and(|frame| !frame.is_operator) {
            self.facts.cells.has_grown |=
                self.facts.written.entry(self.step.key.clone()).or_default().insert(root);
        }
    }

    pub fn assign_to(&mut self, var: Var, keys: &[Key], val: &Val) {
        let (store, sort, path) = self.locate(var);
        self.note_written(self.resolve(var).0);
        self.assign(sort, &store, &[&path, keys].concat(), val);
    }

    pub fn set_pid(&mut self, var: VarId, pid: Num) {
        self.assign_to(Var::Process(var), &[], &pid.into());
    }

    pub fn keys(&mut self, target: &Target) -> Vec<Key> {
        let key = |selector: &Selector| match selector {
            Selector::Field(at) => Key::Field(*at),
            Selector::Index(index) => {
                let val = self.value(index);
                Key::Index(self.wholly_defined(&val, index.sort))
            }
        };
        target.path.iter().map(key).collect()
    }

    /// A frame on top of the running one, unless recursion is unrolled no further.
    pub fn push(&mut self, body: &'a Body, id: BodyId, is_operator: bool, call: NodeId) -> Option<Frame<'a>> {
        let (mut depth, mut copies) = (0, 1);
        if let Some(top) = &self.frame {
            depth = top.activations(id, is_operator);
            copies = top.copies.saturating_mul(if depth > 0 { top.recursive_calls() } else { 1 });
        }
        if depth >= self.limits.recursion || copies > self.limits.recursion.saturating_mul(COPIES_PER_LEVEL) {
            self.draft.cuts_recursion = true;
            self.bound(
                FALSE,
                &format!("the Promela model unrolls the recursion of {} to a depth of {depth}", body.name),
            );
            return None;
        }
        let (caller, (aliases, keys)) = (self.frame.clone().map(|top| (top, call)), Default::default());
        let thread = self.frame.as_ref().and_then(|top| top.thread);
        Some(Frame { body, id, is_operator, depth, caller, aliases, keys, copies, is_invoked: false, thread })
    }

    pub fn call_operator(&mut self, id: BodyId, arguments: &[Val], sort: SortId) -> Val {
        let body = &self.system.model.operators[id];
        let Some(frame) = self.push(body, id, true, NodeId::default()) else { return Val::Faint };
        let form = self.whole(sort);
        let result = self.scratch(&form);
        self.emit(Stmt::Comment(format!("{}: operator {}", self.source(body.start.place), body.name)));
        for (var, variable) in VarId::each(&body.variables) {
            let argument =
                body.parameters.iter().zip(arguments).find(|it| *it.0 == var).map(|it| it.1.clone());
            let val = argument.unwrap_or_else(|| self.constant(variable.sort, &variable.initial));
            let store = self.operator_variable(&frame, var);
            self.store(&store, &val);
        }
        let outer = (self.frame.replace(frame.into()), self.site, self.place, self.step.has_interacted);
        self.run_body(body.start.entry, Some(&result));
        (self.frame, self.site, self.place, self.step.has_interacted) = outer;
        Val::Stored(result)
    }

    /// Writes out the procedure that the node `call` calls. Returns whether it may return.
    pub fn call_procedure(&mut self, call: NodeId, id: BodyId, arguments: &[Argument]) -> bool {
        let bodies = &self.sets[self.own().index()].process.bodies;
        let Some(top) = self.frame.clone() else { return false };
        if top.activations(id, false) > 0 && self.is_endless(call) {
            self.check(FALSE, FindingKind::EndlessTransition, "this loop can never reach a state");
            return false;
        }
        let Some(mut frame) = self.push(&bodies[id], id, false, call) else { return false };
        self.emit(Stmt::Comment(format!("{}: call {}", self.source(self.place), frame.body.name)));
        for (argument, parameter) in arguments.iter().zip(&frame.body.parameters) {
            if let Argument::Reference(target) = argument {
                self.bind(&mut frame, *parameter, target);
            }
        }
        self.for_both(|w| w.pass_values(&frame, &top, call));
        let entry = frame.body.start.entry;
        self.frame = Some(frame.into());
        let returns = self.run_body(entry, None);
        self.frame = Some(top);
        returns
    }

    fn pass_values(&mut self, frame: &Frame, caller: &Frame, call: NodeId) {
        let (system, process) = (self.observed(), self.own());
        let action = &system.model.processes[process].bodies[caller.id].nodes[call].action;
        let Action::Call { arguments, .. } = action else { return };
        let mut values = Vec::new();
        for (argument, parameter) in arguments.iter().zip(&frame.body.parameters) {
            if let Argument::Value(value) = argument {
                values.push((*parameter, self.value(value)));
            }
        }
        self.initialise(frame, &values);
    }

    /// Gives the variables of a new frame their first values, which for these parameters are `values`.
    pub fn initialise(&mut self, frame: &Frame, values: &[(VarId, Val)]) {
        let (system, process) = (self.observed(), self.own());
        for (body, var, keep) in system.relevance.before(process, frame.id, frame.body.start.entry).iter() {
            let variable =
                frame.body.variables.get(var.index()).filter(|it| it.kind != VariableKind::Reference);
            let Some(variable) = variable.filter(|_| body == frame.id) else { continue };
            let argument = values.iter().find(|it| it.0 == var).map(|it| it.1.clone());
            let val = argument.unwrap_or_else(|| self.constant(variable.sort, &variable.initial));
            let store = self.storage(process, frame.root(var), &self.me(), keep);
            self.note_written(frame.root(var));
            self.store(&store, &val);
        }
    }

    /// Makes an IN/OUT parameter another name for `target`. A bad index is an error at the call.
    fn bind(&mut self, frame: &mut Frame, parameter: VarId, target: &Target) {
        let ((root, mut path), process) = (self.resolve(target.var), self.own());
        let top = self.frame.as_ref().map_or(BodyId::MAIN, |top| top.id);
        let mut sort = self.sets[process.index()].process.variable(top, target.var).sort;
        for mut key in self.keys(target) {
            if let (Key::Index(index), SortKind::Array(by, _)) = (&mut key, &self.sorts[sort].kind) {
                self.array_offset(*by, index);
                let base = self.storage(process, frame.root(parameter), &self.me(), &Keep::Nothing);
                // Calls of one procedure may pass items of arrays with different sorts of index.
                let name = format!("{}__index{}_{}", base.name, frame.keys.len() + 1, by.0);
                let count = self.sets[process.index()].slots;
                let store = Store { name, home: Home::State, form: self.whole(*by), index: self.me(), count };
                self.store(&store, index);
                *index = Val::Stored(store.clone());
                frame.keys.push(store);
            }
            let field = if let Key::Field(at) = key { Some(at) } else { None };
            sort = self.sorts.part_sort(sort, field).unwrap_or(sort);
            path.push(key);
        }
        frame.aliases.push((parameter, root, path));
    }

    pub fn clear_keys(&mut self, frame: &Frame) {
        frame.keys.iter().for_each(|key| self.clear(key));
    }

    /// The RETURN at `node` of the running procedure.
    pub fn leave_procedure(&mut self, node: NodeId) {
        let Some(frame) = self.frame.clone() else { return };
        let Some((caller, call)) = frame.own_caller() else { return };
        let Action::Call { result, .. } = caller.body.nodes[call].action else { return };
        self.for_both(|w| {
            let value = w.action(node).expressions().pop();
            let val = value.map_or(Val::Undefined, |value| w.apart(value, true));
            w.frame = Some(caller.clone());
            result.into_iter().for_each(|var| w.assign_to(var, &[], &val));
            w.frame = Some(frame.clone());
        });
        self.clear_keys(&frame);
    }
}
