//! State tables and control-flow graphs.

use std::iter::{once, repeat};

use serde::{Deserialize, Serialize};

use crate::{
    BodyId, Comparison, Expr, NodeId, PartId, Pid, Place, ProcessId, RouteId, SignalId, SortId, StateId,
    Target, Value, Var, VarId,
};

/// The behaviour of a process, procedure or operator.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Body {
    /// The name as declared.
    pub name: String,
    /// Its variables. Those of a process begin with [`Variable::implicit`].
    pub variables: Vec<Variable>,
    /// The variables that take the arguments of a call or CREATE, in order.
    pub parameters: Vec<VarId>,
    /// The sort that it returns.
    pub result: Option<SortId>,
    /// The start transition.
    pub start: Transition,
    /// The states, with lists and asterisks expanded.
    pub states: Vec<State>,
    /// The nodes of all transitions. Transitions may share nodes.
    pub nodes: Vec<Node>,
}

/// A variable or formal parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// The name as declared.
    pub name: String,
    /// The declaration.
    pub place: Place,
    /// The sort, whose range every value that it holds lies in.
    pub sort: SortId,
    /// The value that it starts with. An initialiser that is no constant is an assignment in the start transition.
    pub initial: Value,
    /// How it is declared.
    pub kind: VariableKind,
}

/// How a variable is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum VariableKind {
    /// By DCL, or as a parameter that is copied.
    Declared,
    /// As an IN/OUT parameter of a procedure: another name for the caller's variable, which has the same range.
    Reference,
    /// Not by the user, so traces leave it out: SENDER, PARENT, OFFSPRING, or a temporary.
    Implicit,
}

impl Variable {
    /// SENDER, PARENT and OFFSPRING, which are the first variables of every process.
    pub fn implicit(place: Place) -> Vec<Self> {
        let variable = |name| Self::hidden(name, place, SortId::PID, Value::Pid(Pid::Null));
        ["SENDER", "PARENT", "OFFSPRING"].map(variable).into()
    }

    /// A variable that the user has not declared.
    pub(crate) fn hidden(name: &str, place: Place, sort: SortId, initial: Value) -> Self {
        Self { name: name.to_owned(), place, sort, initial, kind: VariableKind::Implicit }
    }
}

/// The beginning of a transition or of a branch.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Transition {
    /// The trigger or answer.
    pub place: Place,
    /// The first node.
    pub entry: NodeId,
    /// What counts as reached when this is taken.
    pub part: Option<PartId>,
}

/// A state and its table. A signal with neither input nor save is discarded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// The name in traces.
    pub name: String,
    /// Further names that `PROCESS@STATE` matches: the states that were flattened into this one.
    pub aliases: Vec<String>,
    /// Its first appearance.
    pub place: Place,
    /// At most one input for each signal.
    pub inputs: Vec<Input>,
    /// The signals that stay in the port.
    pub saves: Vec<SignalId>,
    /// The continuous signals.
    pub continuous: Vec<Continuous>,
    /// The transitions of INPUT NONE.
    pub spontaneous: Vec<Spontaneous>,
}

impl State {
    /// Whether `PROCESS@name` means this state.
    pub fn is_named(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        once(&self.name).chain(&self.aliases).any(|own| own.to_lowercase() == name)
    }

    /// The input for `signal`.
    pub fn input(&self, signal: SignalId) -> Option<&Input> {
        self.inputs.iter().find(|input| input.signal == signal)
    }

    /// Whether it has an input or a save for `signal`.
    pub fn expects(&self, signal: SignalId) -> bool {
        self.input(signal).is_some_and(|input| !input.discard) || self.saves.contains(&signal)
    }

    /// Every transition, with its condition.
    pub fn triggers(&self) -> impl Iterator<Item = (Option<&Expr>, &Transition)> {
        let inputs = self.inputs.iter().map(|it| (it.condition.as_ref(), &it.transition));
        let continuous = self.continuous.iter().map(|it| (Some(&it.condition), &it.transition));
        let spontaneous = self.spontaneous.iter().map(|it| (it.condition.as_ref(), &it.transition));
        inputs.chain(continuous).chain(spontaneous)
    }

    /// The enabling conditions, and those of the continuous signals.
    pub fn conditions(&self) -> impl Iterator<Item = &Expr> {
        self.triggers().filter_map(|(condition, _)| condition)
    }

    /// Like [`Self::triggers`], for rewriting.
    pub fn triggers_mut(&mut self) -> impl Iterator<Item = (Option<&mut Expr>, &mut Transition)> {
        let inputs = self.inputs.iter_mut().map(|it| (it.condition.as_mut(), &mut it.transition));
        let continuous = self.continuous.iter_mut().map(|it| (Some(&mut it.condition), &mut it.transition));
        let spontaneous = self.spontaneous.iter_mut().map(|it| (it.condition.as_mut(), &mut it.transition));
        inputs.chain(continuous).chain(spontaneous)
    }
}

/// The consumption of a signal. It sets SENDER.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    /// The signal or timer.
    pub signal: SignalId,
    /// Where each value goes, one entry for each parameter. No range is checked: a narrower variable,
    /// or a part of one, is assigned from a temporary by the transition's first nodes.
    pub variables: Vec<Option<Var>>,
    /// Whether it is a PRIORITY INPUT.
    pub priority: bool,
    /// Whether it stems from `INPUT *`.
    pub asterisk: bool,
    /// Whether it stands for a discard after which something must happen. It is reported as one, and the
    /// environment does not count the signal as expected.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub discard: bool,
    /// The enabling condition. While it is false, the signal is saved.
    pub condition: Option<Expr>,
    /// What follows.
    pub transition: Transition,
}

impl Input {
    /// One that names its signal, and has neither priority nor a condition.
    pub fn plain(signal: SignalId, variables: Vec<Option<Var>>, transition: Transition) -> Self {
        Self {
            signal,
            variables,
            priority: false,
            asterisk: false,
            discard: false,
            condition: None,
            transition,
        }
    }
}

/// A continuous signal. It sets SENDER to SELF.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Continuous {
    /// When it may fire.
    pub condition: Expr,
    /// The lowest number wins; none comes last.
    pub priority: Option<u32>,
    /// What follows.
    pub transition: Transition,
}

/// A spontaneous transition. It sets SENDER to SELF.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spontaneous {
    /// When it may fire.
    pub condition: Option<Expr>,
    /// What follows.
    pub transition: Transition,
}

/// An action and its place, which is where its dynamic errors are reported.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    /// The place in the source.
    pub place: Place,
    /// What it does.
    pub action: Action,
}

/// What a node does. Expressions are evaluated in the order of the fields.
///
/// No action checks a range by itself: that is [`Op::Narrow`](crate::Op::Narrow).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant's line explains its fields")]
pub enum Action {
    /// Goes on at another node: a label, a JOIN or an informal task.
    Join(NodeId),
    /// Stores `value` in `target`.
    Assign { target: Target, value: Expr, next: NodeId },
    /// Evaluates expressions only for the errors that they may raise.
    Evaluate { checks: Vec<Expr>, next: NodeId },
    /// Prints values in a simulation, as [`Sorts::written`](crate::Sorts::written) has them. To a search it is `Evaluate`.
    Write { values: Vec<Expr>, next: NodeId },
    /// Raises `invariant` with `message` unless `condition` holds.
    Assert { condition: Expr, message: String, next: NodeId },
    /// Sends a signal over one of `routes`, to the PId `to` if given. VIA ALL is one output for each path.
    Output { signal: SignalId, arguments: Vec<Expr>, to: Option<Expr>, routes: Vec<RouteId>, next: NodeId },
    /// Makes the step count as one that sends `signal` with these values, for properties. Nothing is sent.
    Announce { signal: SignalId, arguments: Vec<Expr>, next: NodeId },
    /// Resets the timer with these arguments, then sets it to expire at `time`.
    Set { time: Expr, timer: SignalId, arguments: Vec<Expr>, next: NodeId },
    /// Stops the timer with these arguments, and takes its signal out of the port.
    Reset { timer: SignalId, arguments: Vec<Expr>, next: NodeId },
    /// Makes an instance unless the set is at its maximum, and sets OFFSPRING.
    Create { process: ProcessId, arguments: Vec<Expr>, next: NodeId },
    /// Runs a procedure of this process, and stores what it returns in `result`.
    Call { procedure: BodyId, arguments: Vec<Argument>, result: Option<Var>, next: NodeId },
    /// Lets the one instance of `process` run a procedure within this step, on its own variables and timers.
    /// All parameters are copied in, and afterwards each into its entry of `results`. The procedure does not wait or stop.
    Invoke {
        process: ProcessId,
        procedure: BodyId,
        arguments: Vec<Expr>,
        results: Vec<Option<Var>>,
        #[serde(default, skip_serializing_if = "Invocation::is_hidden")]
        kind: Invocation,
        next: NodeId,
    },
    /// Within an [`Action::Invoke`]: the instance will wait in this state of its own body from now on.
    Enter { state: StateId, next: NodeId },
    /// Takes an answer that matches (each one, if several do), else `otherwise`, else raises `no-answer`.
    Decide { question: Expr, answers: Vec<Answer>, otherwise: Option<Transition> },
    /// Takes any branch: DECISION ANY, or an `informal` decision.
    Choose { branches: Vec<Transition>, informal: bool },
    /// Ends the step in a state of this body.
    NextState(StateId),
    /// `NEXTSTATE -`: ends the step in the state of this body that was last left. START cannot reach it.
    SameState,
    /// Leaves a procedure or operator.
    Return(Option<Expr>),
    /// Ends the instance.
    Stop,
}

/// What an [`Action::Invoke`] stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Invocation {
    /// An observer is shown an event, or has a function do something. No instance pauses within it.
    #[default]
    Hidden,
    /// An observer looks at the state after a transition, unless an instance that it views is paused.
    Inspection,
    /// A call of a TASTE function that takes its lock. A function also holds its lock during its own transitions.
    Protected,
    /// A call of a TASTE function that takes no lock.
    Unprotected,
}

impl Invocation {
    /// Whether it is a call of a TASTE function.
    pub fn is_call(self) -> bool {
        matches!(self, Self::Protected | Self::Unprotected)
    }

    fn is_hidden(&self) -> bool {
        *self == Self::Hidden
    }
}

/// An argument of a procedure call.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Argument {
    /// For an IN parameter. An omitted one is an undefined constant.
    Value(Expr),
    /// For an IN/OUT parameter. It is no element of a string.
    Reference(Target),
}

/// A branch of a decision.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// The branch is open if one of these holds.
    pub conditions: Vec<Condition>,
    /// The branch.
    pub transition: Transition,
}

/// A test of a decision's question.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Condition {
    /// The question stands in this relation to the value.
    Is(Comparison, Expr),
    /// The question lies between two values, or is one of them.
    Between(Expr, Expr),
}

/// Writes a method once for shared and for mutable access.
macro_rules! accessors {
    ($successors:ident, $expressions:ident, $iter:ident $(, $mutable:tt)?) => {
        /// The nodes of the same body that may come next.
        pub fn $successors(&$($mutable)? self) -> Vec<&$($mutable)? NodeId> {
            match self {
                Self::Join(next)
                | Self::Assign { next, .. }
                | Self::Evaluate { next, .. }
                | Self::Write { next, .. }
                | Self::Assert { next, .. }
                | Self::Output { next, .. }
                | Self::Announce { next, .. }
                | Self::Set { next, .. }
                | Self::Reset { next, .. }
                | Self::Create { next, .. }
                | Self::Invoke { next, .. }
                | Self::Enter { next, .. }
                | Self::Call { next, .. } => vec![next],
                Self::Decide { answers, otherwise, .. } => {
                    let answers = answers.$iter().map(|answer| &$($mutable)? answer.transition);
                    answers.chain(otherwise).map(|branch| &$($mutable)? branch.entry).collect()
                }
                Self::Choose { branches, .. } => branches.$iter().map(|branch| &$($mutable)? branch.entry).collect(),
                Self::NextState(_) | Self::SameState | Self::Return(_) | Self::Stop => Vec::new(),
            }
        }

        /// The outermost expressions, in the order of evaluation.
        pub fn $expressions(&$($mutable)? self) -> Vec<&$($mutable)? Expr> {
            let mut all = Vec::new();
            match self {
                Self::Assign { target, value, .. } => {
                    all.extend(target.$expressions());
                    all.push(value);
                }
                Self::Evaluate { checks: list, .. }
                | Self::Write { values: list, .. }
                | Self::Announce { arguments: list, .. }
                | Self::Reset { arguments: list, .. }
                | Self::Invoke { arguments: list, .. }
                | Self::Create { arguments: list, .. } => all.extend(list),
                Self::Assert { condition, .. } => all.push(condition),
                Self::Output { arguments, to, .. } => all.extend(arguments.$iter().chain(to)),
                Self::Set { time, arguments, .. } => all.extend(once(time).chain(arguments)),
                Self::Call { arguments, .. } => {
                    for argument in arguments {
                        match argument {
                            Argument::Value(value) => all.push(value),
                            Argument::Reference(target) => all.extend(target.$expressions()),
                        }
                    }
                }
                Self::Decide { question, answers, .. } => {
                    all.push(question);
                    for condition in answers.$iter().flat_map(|answer| answer.conditions.$iter()) {
                        match condition {
                            Condition::Is(_, value) => all.push(value),
                            Condition::Between(low, high) => all.extend([low, high]),
                        }
                    }
                }
                Self::Return(value) => all.extend(value),
                Self::Join(_) | Self::Choose { .. } | Self::Enter { .. } => {}
                Self::NextState(_) | Self::SameState | Self::Stop => {}
            }
            all
        }
    };
}

impl Action {
    accessors!(successors, expressions, iter);
    accessors!(successors_mut, expressions_mut, iter_mut, mut);

    /// The function whose lock it takes, if it is a protected call.
    pub fn protected_callee(&self) -> Option<ProcessId> {
        match self {
            Self::Invoke { process, kind: Invocation::Protected, .. } => Some(*process),
            _ => None,
        }
    }
}

impl Body {
    /// The outermost expressions of all actions and conditions, with their places.
    pub fn expressions(&self) -> impl Iterator<Item = (Place, &Expr)> {
        let actions = self.nodes.iter().flat_map(|node| repeat(node.place).zip(node.action.expressions()));
        let triggers = self.states.iter().flat_map(State::triggers);
        actions.chain(triggers.filter_map(|(condition, transition)| Some((transition.place, condition?))))
    }

    /// The outermost expressions of all actions and conditions, for rewriting.
    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let actions = self.nodes.iter_mut().flat_map(|node| node.action.expressions_mut());
        let triggers = self.states.iter_mut().flat_map(State::triggers_mut);
        actions.chain(triggers.filter_map(|(condition, _)| condition))
    }

    /// Every expression of its actions and conditions, operands included.
    pub fn subexpressions(&self) -> impl Iterator<Item = &Expr> {
        self.expressions().flat_map(|(_, expr)| expr.walk())
    }

    /// The transitions of all its states.
    pub fn transitions(&self) -> impl Iterator<Item = &Transition> {
        self.states.iter().flat_map(State::triggers).map(|(_, transition)| transition)
    }

    /// Its RETURN nodes.
    pub(crate) fn returns(&self) -> impl Iterator<Item = NodeId> {
        NodeId::each(&self.nodes).filter(|(_, it)| matches!(it.action, Action::Return(_))).map(|(id, _)| id)
    }
}
