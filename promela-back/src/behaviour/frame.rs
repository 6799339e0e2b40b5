//! Variables, and calls. Each call is written out where it stands, so the stack is known at every statement.

use std::collections::BTreeMap;
use std::rc::Rc;

use if_ir::{
    Action, Argument, Body, BodyId, ExprKind, FindingKind, Keep, NodeId, Process, ProcessId, Selector,
    SortId, SortKind, Target, Var, VarId, VariableKind,
};

use crate::cells::Region;
use crate::data::{Key, Num, Store, Val};
use crate::names::Scope;
use crate::syntax::{FALSE, Stmt, Term};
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
    /// What each IN/OUT parameter stands for: a variable, and the way to a part of it.
    aliases: BTreeMap<VarId, (Root, Vec<Key>)>,
    /// The indices in those, as they were at the call.
    keys: Vec<Store>,
    /// How many copies of it recursion that branches has written out.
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
    /// A frame for a body of a process, with nothing below it.
    pub fn new(body: &'a Body, id: BodyId) -> Self {
        let (is_operator, depth, caller, aliases, keys, is_invoked, thread) = Default::default();
        Self { body, id, is_operator, depth, caller, aliases, keys, copies: 1, is_invoked, thread }
    }

    pub fn main(process: &'a Process) -> Rc<Self> {
        Self::new(process.main(), BodyId::MAIN).into()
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
        std::iter::successors(Some(self), |frame| frame.caller.as_ref().map(|(caller, _)| &**caller))
    }

    /// The calls that have led to this frame, innermost first.
    pub fn calls(&self) -> Vec<NodeId> {
        self.chain().filter_map(|frame| frame.caller.as_ref()).map(|(_, call)| *call).collect()
    }

    pub fn root(&self, var: VarId) -> Root {
        Root { body: self.id, depth: self.depth, var, thread: self.thread }
    }

    /// How many of this frame and those below it run the same body as `other`.
    fn activations(&self, other: &Self) -> u32 {
        self.chain().filter(|it| (it.id, it.is_operator) == (other.id, other.is_operator)).count() as u32
    }

    /// How many calls in its body lead back to a body that is running.
    fn recursive_calls(&self) -> u32 {
        let runs = |id, is_operator| self.chain().any(|it| it.id == id && it.is_operator == is_operator);
        let operators =
            self.body.subexpressions().filter(|it| matches!(it.kind, ExprKind::Call(id) if runs(id, true)));
        let nodes = self.body.nodes.iter();
        let procedures =
            nodes.filter(|it| matches!(it.action, Action::Call { procedure, .. } if runs(procedure, false)));
        (operators.count() + procedures.count()) as u32
    }
}

/// The one of `arguments` that the variable `var` of `body` takes, if it is a parameter.
pub fn argument_for(body: &Body, var: VarId, arguments: &[Val]) -> Option<Val> {
    arguments.get(body.parameters.iter().position(|it| *it == var)?).cloned()
}

impl<'a> Writer<'a> {
    /// The cells of the part `keep` of a variable, in the instance at `position`.
    pub fn storage(&mut self, process: ProcessId, root: Root, position: &Term, keep: &Keep) -> Store {
        let (set, names) = (&self.sets[process.index()], &mut self.facts.names);
        let body = &set.process.bodies[root.body];
        let (variable, key) = (&body.variables[root.var], root.var);
        let name = if root.body == BodyId::MAIN {
            format!("{}__{}", set.name, names.get(Scope::Process(process.0), key, &variable.name))
        } else {
            let activation = (root.body, root.depth, root.thread);
            let procedure = names.get(Scope::Process(process.0), activation, &body.name);
            let own = names.get(Scope::Body(Some(process.0), root.body.0), key, &variable.name);
            format!("{}__{procedure}__{own}", set.name)
        };
        let (is_persistent, count, form) =
            (set.is_persistent(root), set.slots, self.form(variable.sort, keep));
        if !is_persistent {
            return Store::single(name, Region::Scratch, form);
        }
        Store { name, region: Region::State, form, index: position.clone(), count }
    }

    /// A variable of a process's own body.
    pub fn variable_of(&mut self, process: ProcessId, var: VarId, position: &Term) -> Store {
        let keep = self.sets[process.index()].keep(self.at.mode, Root::main(var));
        self.storage(process, Root::main(var), position, &keep)
    }

    fn operator_variable(&mut self, frame: &Frame, var: VarId) -> Store {
        let (variable, names) = (&frame.body.variables[var], &mut self.facts.names);
        let operator = names.get(Scope::File, (frame.id, frame.depth), &frame.body.name);
        let name = names.get(Scope::Body(None, frame.id.0), var, &variable.name);
        Store::single(format!("{operator}__{name}"), Region::Scratch, self.whole(variable.sort))
    }

    fn resolve(&self, var: Var) -> (Root, Vec<Key>) {
        match (var, &self.at.frame) {
            (Var::Local(id), Some(frame)) if let Some(alias) = frame.aliases.get(&id) => alias.clone(),
            (Var::Local(id), Some(frame)) => (frame.root(id), Vec::new()),
            (Var::Local(id) | Var::Process(id), _) => (Root::main(id), Vec::new()),
        }
    }

    /// The cells behind `var`, their sort, and the way to what `var` names of them.
    fn locate(&mut self, var: Var) -> (Store, SortId, Vec<Key>) {
        let (root, path) = self.resolve(var);
        if let Some(frame) = self.at.frame.clone().filter(|frame| frame.is_operator) {
            return (self.operator_variable(&frame, root.var), frame.body.variables[root.var].sort, path);
        }
        let set = &self.sets[self.own().index()];
        let (sort, keep) =
            (set.process.bodies[root.body].variables[root.var].sort, set.keep(self.at.mode, root));
        (self.storage(self.own(), root, &self.me(), &keep), sort, path)
    }

    pub fn variable(&mut self, var: Var) -> Val {
        let (store, sort, path) = self.locate(var);
        let (_, val) =
            path.iter().fold((sort, Val::Stored(store)), |(sort, val), key| self.part(sort, &val, key));
        val
    }

    /// Whether two names may stand for the same cells.
    pub fn may_overlap(&self, a: Var, b: Var) -> bool {
        let [(a, _), (b, _)] = [a, b].map(|var| self.resolve(var));
        a == b
    }

    fn note_written(&mut self, root: Root) {
        if self.at.frame.as_ref().is_some_and(|frame| !frame.is_operator) {
            self.facts.cells.has_grown |=
                self.facts.written.entry(self.step.key.clone()).or_default().insert(root);
        }
    }

    pub fn assign_to(&mut self, var: Var, keys: &[Key], val: &Val) {
        let (store, sort, path) = self.locate(var);
        let (root, _) = self.resolve(var);
        self.note_written(root);
        self.assign(sort, &store, &[&path, keys].concat(), val);
    }

    pub fn set_pid(&mut self, var: VarId, pid: Num) {
        self.assign_to(Var::Process(var), &[], &pid.into());
    }

    pub fn keys(&mut self, target: &Target) -> Vec<Key> {
        let key = |selector: &Selector| match selector {
            Selector::Field(at) => Key::Field(*at as usize),
            Selector::Index(index) => {
                let val = self.value(index);
                Key::Index(self.wholly_defined(&val, index.sort))
            }
        };
        target.path.iter().map(key).collect()
    }

    /// `frame` on top of the running one, unless recursion is unrolled no further.
    pub fn push(&mut self, mut frame: Frame<'a>, call: NodeId) -> Option<Frame<'a>> {
        if let Some(top) = &self.at.frame {
            frame.depth = top.activations(&frame);
            frame.copies = top.copies.saturating_mul(if frame.depth > 0 { top.recursive_calls() } else { 1 });
            (frame.caller, frame.thread) = (Some((top.clone(), call)), top.thread);
        }
        let (name, depth, most) = (&frame.body.name, frame.depth, self.request.limits.recursion);
        if depth >= most || frame.copies > most.saturating_mul(COPIES_PER_LEVEL) {
            self.draft.cuts_recursion = true;
            let message = format!("the Promela model unrolls the recursion of {name} to a depth of {depth}");
            self.bound(FALSE, &message);
            return None;
        }
        Some(frame)
    }

    pub fn call_operator(&mut self, id: BodyId, arguments: &[Val], sort: SortId) -> Val {
        let body = &self.model.operators[id];
        let frame = Frame { is_operator: true, ..Frame::new(body, id) };
        let Some(frame) = self.push(frame, NodeId::default()) else { return Val::Forgotten };
        let form = self.whole(sort);
        let result = self.scratch(&form);
        self.emit(Stmt::Comment(self.title(body.start.place, &format!("operator {}", body.name))));
        for (var, variable) in VarId::each(&body.variables) {
            let argument = argument_for(body, var, arguments);
            let val = argument.unwrap_or_else(|| self.constant(variable.sort, &variable.initial));
            let store = self.operator_variable(&frame, var);
            self.store(&store, &val);
        }
        let outer =
            (self.at.frame.replace(frame.into()), self.at.site, self.at.place, self.step.has_interacted);
        self.run_body(body.start.entry, Some(&result));
        (self.at.frame, self.at.site, self.at.place, self.step.has_interacted) = outer;
        Val::Stored(result)
    }

    /// Writes out the procedure that the node `call` calls. Returns whether it may return.
    pub fn call_procedure(&mut self, call: NodeId, id: BodyId, arguments: &[Argument]) -> bool {
        let frame = Frame::new(&self.model.processes[self.own()].bodies[id], id);
        let Some(top) = self.at.frame.clone() else { return false };
        if top.activations(&frame) > 0 && self.is_endless(call) {
            self.check(FALSE, FindingKind::EndlessTransition, "this loop can never reach a state");
            return false;
        }
        let Some(mut frame) = self.push(frame, call) else { return false };
        self.emit(Stmt::Comment(self.title(self.at.place, &format!("call {}", frame.body.name))));
        for (argument, parameter) in arguments.iter().zip(&frame.body.parameters) {
            if let Argument::Reference(target) = argument {
                self.bind(&mut frame, *parameter, target);
            }
        }
        self.for_both(|w| w.pass_values(&frame, &top, call));
        let entry = frame.body.start.entry;
        self.at.frame = Some(frame.into());
        let returns = self.run_body(entry, None);
        self.at.frame = Some(top);
        returns
    }

    fn pass_values(&mut self, frame: &Frame, caller: &Frame, call: NodeId) {
        let (system, process) = (self.observed(), self.own());
        let action = &system.model.processes[process].bodies[caller.id].nodes[call].action;
        let Action::Call { arguments, .. } = action else { return };
        let value = |argument: &Argument| match argument {
            Argument::Value(value) => self.value(value),
            Argument::Reference(_) => Val::Undefined,
        };
        let values: Vec<_> = arguments.iter().map(value).collect();
        self.initialise(frame, &values);
    }

    /// Gives the variables of a new frame their first values, which for the parameters are `arguments`.
    pub fn initialise(&mut self, frame: &Frame, arguments: &[Val]) {
        let (system, process) = (self.observed(), self.own());
        for (body, var, keep) in system.relevance.before(process, frame.id, frame.body.start.entry).iter() {
            let variable =
                frame.body.variables.get(var.index()).filter(|it| it.kind != VariableKind::Reference);
            let Some(variable) = variable.filter(|_| body == frame.id) else { continue };
            let argument = argument_for(frame.body, var, arguments);
            let val = argument.unwrap_or_else(|| self.constant(variable.sort, &variable.initial));
            let store = self.storage(process, frame.root(var), &self.me(), keep);
            self.note_written(frame.root(var));
            self.store(&store, &val);
        }
    }

    /// Makes an IN/OUT parameter another name for `target`. A bad index is an error at the call.
    fn bind(&mut self, frame: &mut Frame, parameter: VarId, target: &Target) {
        let ((root, mut path), process) = (self.resolve(target.var), self.own());
        let top = self.at.frame.as_ref().map_or(BodyId::MAIN, |top| top.id);
        let mut sort = self.model.processes[process].variable(top, target.var).sort;
        for mut key in self.keys(target) {
            if let (Key::Index(index), SortKind::Array(by, _)) = (&mut key, &self.sorts[sort].kind) {
                self.array_offset(*by, index);
                let base = self.storage(process, frame.root(parameter), &self.me(), &Keep::Nothing);
                // Calls of one procedure may pass items of arrays with different sorts of index.
                let name = format!("{}__index{}_{}", base.name, frame.keys.len() + 1, by.0);
                let count = self.sets[process.index()].slots;
                let store =
                    Store { name, region: Region::State, form: self.whole(*by), index: self.me(), count };
                self.store(&store, index);
                *index = store.val();
                frame.keys.push(store);
            }
            let field = if let Key::Field(at) = key { Some(at as u32) } else { None };
            sort = self.sorts.part_sort(sort, field).unwrap_or(sort);
            path.push(key);
        }
        frame.aliases.insert(parameter, (root, path));
    }

    pub fn clear_keys(&mut self, frame: &Frame) {
        frame.keys.iter().for_each(|key| self.clear(key));
    }

    /// The RETURN at `node` of the running procedure.
    pub fn leave_procedure(&mut self, node: NodeId) {
        let Some(frame) = self.at.frame.clone() else { return };
        let Some((caller, call)) = frame.own_caller() else { return };
        let Action::Call { result, .. } = caller.body.nodes[call].action else { return };
        self.for_both(|w| {
            let value = w.action(node).expressions().pop();
            let val = value.map_or(Val::Undefined, |value| w.detached(value));
            w.at.frame = Some(caller.clone());
            if let Some(var) = result {
                w.assign_to(var, &[], &val);
            }
            w.at.frame = Some(frame.clone());
        });
        self.clear_keys(&frame);
    }
}
