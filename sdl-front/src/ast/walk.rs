//! Traversal of the tree: the parts of each node.

use super::*;

/// Declares a method that lists the definitions of one kind.
macro_rules! definitions_of_kind {
    ($($method:ident: $kind:ident),*) => {$(
        pub(crate) fn $method(&self) -> impl Iterator<Item = &$kind> {
            self.definitions.iter().filter_map(|it| match &it.kind {
                DefinitionKind::$kind(definition) => Some::<&$kind>(definition),
                _ => None,
            })
        }
    )*};
}

impl Scope {
    definitions_of_kind!(units: Unit, uses: Use, channels: Channel, gates: Gate, signals: Signal);
    definitions_of_kind!(timers: Timer, variables: Variable, newtypes: Newtype);

    pub(crate) fn units_mut(&mut self) -> impl Iterator<Item = &mut Unit> {
        self.definitions.iter_mut().filter_map(|it| match &mut it.kind {
            DefinitionKind::Unit(unit) => Some(&mut **unit),
            _ => None,
        })
    }

    /// Visits the units at any depth, each before those within it.
    pub(crate) fn each_unit(&mut self, visit: &mut impl FnMut(&mut Unit)) {
        for unit in self.units_mut() {
            visit(unit);
            unit.scope.each_unit(visit);
        }
    }
}

impl Expr {
    /// The name, if this is one.
    pub fn as_name(&self) -> Option<&Name> {
        if let ExprKind::Name(id) = &self.kind { Some(&id.name) } else { None }
    }

    /// The expressions right within this one.
    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            ExprKind::Apply(callee, operands) => std::iter::once(&mut **callee).chain(operands).collect(),
            ExprKind::Field(a, _)
            | ExprKind::Unary(_, a)
            | ExprKind::Choice(_, a)
            | ExprKind::View(_, Some(a)) => vec![a],
            ExprKind::Binary(_, a, b) => vec![a, b],
            ExprKind::If(a, b, c) => vec![a, b, c],
            ExprKind::Struct(_, parts) => parts.iter_mut().collect(),
            ExprKind::Braces(items) => items.iter_mut().map(|(_, value)| value).collect(),
            ExprKind::Call(call) => call.arguments.iter_mut().flatten().collect(),
            ExprKind::Active(timer) => timer.arguments.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}

impl Range {
    /// Its one or two values.
    pub fn ends_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Range::Closed(low, high) => vec![low, high],
            Range::Open(_, value) => vec![value],
        }
    }
}

impl Body {
    /// The start transition, those of the states, and the free actions.
    pub fn transitions_mut(&mut self) -> impl Iterator<Item = &mut Transition> {
        let triggers = self.states.iter_mut().flat_map(|it| &mut it.triggers).map(|it| &mut it.transition);
        self.start.iter_mut().map(|it| &mut it.transition).chain(triggers).chain(&mut self.free_actions)
    }
}

impl Transition {
    /// Visits the actions, also within decisions and loops.
    pub(crate) fn each_action(&mut self, visit: &mut impl FnMut(&mut Action)) {
        for action in &mut self.actions {
            visit(action);
            action.kind.transitions_mut().into_iter().for_each(|inner| inner.each_action(visit));
        }
    }

    /// Replaces each action for which `replace` gives others, also within decisions and loops.
    pub fn rewrite(&mut self, replace: &mut impl FnMut(&Action) -> Option<Vec<ActionKind>>) {
        for mut action in std::mem::take(&mut self.actions) {
            action.kind.transitions_mut().into_iter().for_each(|inner| inner.rewrite(replace));
            match replace(&action) {
                Some(kinds) => self.actions.extend(Transition::of(action.span, kinds).actions),
                None => self.actions.push(action),
            }
        }
    }
}

impl Decision {
    pub(crate) fn branches_mut(&mut self) -> impl Iterator<Item = &mut Transition> {
        self.answers.iter_mut().chain(&mut self.otherwise).map(|answer| &mut answer.transition)
    }
}

impl ActionKind {
    /// The branches or the body.
    pub fn transitions_mut(&mut self) -> Vec<&mut Transition> {
        match self {
            ActionKind::Decision(it) | ActionKind::Alternative(it) => it.branches_mut().collect(),
            ActionKind::Compound(it) => vec![&mut it.body],
            ActionKind::If(it) => vec![&mut it.then, &mut it.otherwise],
            ActionKind::Loop(it) => vec![&mut it.body, &mut it.finally],
            ActionKind::For(it) => vec![&mut it.body],
            _ => Vec::new(),
        }
    }

    /// The outermost expressions of an action that is no statement of SDL-2000, without those in its transitions.
    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            ActionKind::Assign(it) => vec![&mut it.target, &mut it.value],
            ActionKind::Output(it) => {
                let to = if let Some(Destination::Expr(to)) = &mut it.to { Some(to) } else { None };
                it.arguments.iter_mut().flatten().chain(to).collect()
            }
            ActionKind::Create(_, arguments) => arguments.iter_mut().flatten().collect(),
            ActionKind::Call(it) => it.arguments.iter_mut().flatten().collect(),
            ActionKind::Set(time, timer) => time.iter_mut().chain(&mut timer.arguments).collect(),
            ActionKind::Reset(timer) => timer.arguments.iter_mut().collect(),
            ActionKind::Return(value) => value.iter_mut().collect(),
            ActionKind::Decision(it) | ActionKind::Alternative(it) => {
                let ranges =
                    it.answers.iter_mut().flat_map(|it| &mut it.condition).flat_map(|it| &mut it.ranges);
                it.question.iter_mut().chain(ranges.flat_map(Range::ends_mut)).collect()
            }
            ActionKind::For(it) => match &mut it.over {
                Iteration::Range { from, to, step } => from.iter_mut().chain([to]).chain(step).collect(),
                Iteration::Items(list) => vec![list],
            },
            _ => Vec::new(),
        }
    }
}
