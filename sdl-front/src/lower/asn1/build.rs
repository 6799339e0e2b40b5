//! The pieces that ASN.1's operations are made of: sorts, expressions, and operators with a loop.

use common::Span;
use if_ir::{
    Action, Answer, Body, BodyId, Comparison, Condition, Expr, ExprKind, Node, NodeId, Notation, Op, Range,
    Selector, Sort, SortId, SortKind, Target, Value, Var, VarId,
};

use crate::ir::{branch, conditional, hidden_variable, int, ordinal};
use crate::lower::Lowerer;

/// IF, or the arm that a constant picks. Both arms lie in `sort`.
pub(super) fn when(sort: SortId, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    match condition.as_constant() {
        Some(holds) if *holds == true.into() => then,
        Some(_) => otherwise,
        None => conditional(sort, condition, then, otherwise),
    }
}

/// Joins `parts` in order, in a tree of little depth.
pub(super) fn balanced(
    mut parts: Vec<Expr>,
    join: &mut impl FnMut(Expr, Expr) -> Option<Expr>,
) -> Option<Expr> {
    if parts.len() <= 1 {
        return parts.pop();
    }
    let right = parts.split_off(parts.len() / 2);
    let (left, right) = (balanced(parts, join)?, balanced(right, join)?);
    join(left, right)
}

/// The local variable at this position.
pub(super) fn local(at: usize) -> Var {
    Var::Local(VarId::new(at))
}

/// What the result of a generated loop begins as.
pub(super) enum Start {
    /// Each round gives a new result.
    Value(Expr),
    /// A string of this sort, of which each round gives one item anew.
    FirstArgument(SortId),
}

/// What a generated loop can read.
pub(super) struct Round {
    pub(super) parameters: Vec<Expr>,
    /// The result so far.
    pub(super) result: Expr,
    /// The number of this round, from 1.
    pub(super) number: Expr,
}

impl Lowerer<'_> {
    /// A sort that no text defines.
    pub(in crate::lower) fn intern(
        &mut self,
        name: &str,
        kind: SortKind,
        range: Range,
        notation: Option<Notation>,
    ) -> SortId {
        let (sorts, sort) = (&mut self.model.sorts, Sort { name: name.to_owned(), kind, range });
        let known =
            SortId::each(sorts.all()).find(|(id, it)| **it == sort && sorts.notation(*id) == notation);
        let id = known.map(|(id, _)| id).unwrap_or_else(|| sorts.push(sort));
        if let Some(notation) = notation {
            sorts.set_notation(id, notation);
        }
        id
    }

    pub(super) fn list_of(&mut self, item: SortId) -> SortId {
        let name = format!("SEQUENCE OF {}", self.model.sorts[item].name);
        self.intern(&name, SortKind::String(item), Range::All, Some(Notation::List))
    }

    /// `value`, which must lie in `range`. A fault calls that `name`.
    pub(super) fn within(&mut self, value: Expr, name: &str, range: Range, span: Span) -> Option<Expr> {
        let sort = self.intern(name, SortKind::Integer, range, None);
        self.convert(value, sort, span)
    }

    /// The sort without its own range, which computed values have.
    pub(in crate::lower) fn plain(&mut self, sort: SortId) -> SortId {
        match &self.model.sorts[sort] {
            Sort { range: Range::All, .. } if !self.model.sorts[sort].is_scalar() => sort,
            Sort { kind: SortKind::Integer, .. } => SortId::INTEGER,
            _ => self.data.origin(sort).and_then(|it| self.plain_sort(it)).unwrap_or(sort),
        }
    }

    /// An operator on two numbers, whose result is of their kind.
    pub(in crate::lower) fn compute(&mut self, op: Op, a: Expr, b: Expr, span: Span) -> Option<Expr> {
        let sort = self.plain(a.sort);
        self.fold(sort, op, vec![a, b], span)
    }

    pub(in crate::lower) fn test(&mut self, op: Comparison, a: Expr, b: Expr, span: Span) -> Option<Expr> {
        self.fold(SortId::BOOLEAN, Op::Compare(op), vec![a, b], span)
    }

    pub(in crate::lower) fn length(&mut self, list: Expr, span: Span) -> Option<Expr> {
        self.fold(SortId::INTEGER, Op::Length, vec![list], span)
    }

    /// The field at a position, whatever it stands for.
    pub(in crate::lower) fn field_at(&mut self, whole: Expr, at: u32, span: Span) -> Option<Expr> {
        let sort = self.model.sorts.part_sort(whole.sort, Some(at))?;
        self.fold(sort, Op::Field(at), vec![whole], span)
    }

    /// The item at an index of the model's, which counts a string from 1.
    pub(in crate::lower) fn item_at(&mut self, whole: Expr, index: Expr, span: Span) -> Option<Expr> {
        let sort = self.model.sorts.part_sort(whole.sort, None)?;
        self.fold(sort, Op::Index, vec![whole, index], span)
    }

    /// The string of these items, which lie in its item sort. `sort` has no SIZE.
    pub(super) fn list(&mut self, sort: SortId, items: Vec<Expr>, span: Span) -> Option<Expr> {
        if let Some(values) = items.iter().map(|it| it.as_constant().cloned()).collect() {
            return Some(Expr::constant(sort, Value::List(values)));
        }
        let singles = items.into_iter().map(|it| self.fold(sort, Op::MkString, vec![it], span));
        balanced(singles.collect::<Option<_>>()?, &mut |a, b| self.fold(sort, Op::Concat, vec![a, b], span))
    }

    /// The case for the ordinal `key`, which is one of those listed. They are ascending.
    pub(super) fn select_case(
        &mut self,
        key: &Expr,
        mut cases: Vec<(i64, Expr)>,
        sort: SortId,
        span: Span,
    ) -> Option<Expr> {
        if cases.len() <= 1 {
            return cases.pop().map(|(_, value)| value);
        }
        let upper = cases.split_off(cases.len() / 2);
        let (relation, bound) = match (&cases[..], &upper[0]) {
            ([(only, _)], _) if *self.kind(key.sort) != SortKind::Integer => (Comparison::Equal, *only),
            (_, (middle, _)) => (Comparison::Less, *middle),
        };
        let bound = ordinal(self.plain(key.sort), bound);
        let is_lower = self.test(relation, key.clone(), bound, span)?;
        let (lower, upper) =
            (self.select_case(key, cases, sort, span)?, self.select_case(key, upper, sort, span)?);
        Some(when(sort, is_lower, lower, upper))
    }

    /// The call of a new operator, whose nodes are `actions`. Its variables are its parameters, then the result, and then
    /// any others.
    pub(super) fn call_new_operator(
        &mut self,
        name: &str,
        operands: Vec<Expr>,
        sorts: &[SortId],
        actions: Vec<Action>,
        span: Span,
    ) -> Expr {
        let (place, sort) = (self.place(span), sorts[operands.len()]);
        let variable = |(at, &sort)| hidden_variable(&format!("v{at}"), place, sort, Value::Undefined);
        let body = Body {
            name: format!("{name}_{}", self.model.operators.len()),
            variables: sorts.iter().enumerate().map(variable).collect(),
            parameters: (0..operands.len()).map(VarId::new).collect(),
            result: Some(sort),
            start: branch(place, NodeId::new(0)),
            nodes: actions.into_iter().map(|action| Node { place, action }).collect(),
            ..Body::default()
        };
        Expr { sort, kind: ExprKind::Call(BodyId::push(&mut self.model.operators, body)), operands }
    }

    /// The call of a new operator that begins at `start` and then applies `step` for a number of rounds.
    /// The last argument is that number.
    pub(super) fn repeat(
        &mut self,
        name: &str,
        arguments: Vec<Expr>,
        start: Start,
        span: Span,
        step: impl FnOnce(&mut Self, Round) -> Option<Expr>,
    ) -> Option<Expr> {
        let (place, count) = (self.place(span), arguments.len());
        let (sort, first, is_by_item) = match start {
            Start::Value(value) => (value.sort, value, false),
            Start::FirstArgument(sort) => (sort, Expr::variable(arguments.first()?.sort, local(0)), true),
        };
        let sorts: Vec<_> = arguments.iter().map(|it| it.sort).chain([sort, SortId::INTEGER]).collect();
        let read = |at: usize| Expr::variable(sorts[at], local(at));
        let (result, number) = (read(count), read(count + 1));
        let parameters = (0..count).map(read).collect();
        let stepped = step(self, Round { parameters, result: result.clone(), number: number.clone() })?;
        let assign = |target, value, next| Action::Assign { target, value, next: NodeId::new(next) };
        let (whole, counter) = (Target::whole(local(count)), Target::whole(local(count + 1)));
        let conditions = vec![Condition::Is(Comparison::LessOrEqual, read(count - 1))];
        let answers = vec![Answer { conditions, transition: branch(place, NodeId::new(3)) }];
        let path = if is_by_item { vec![Selector::Index(number.clone())] } else { Vec::new() };
        let otherwise = Some(branch(place, NodeId::new(5)));
        let actions = vec![
            assign(whole.clone(), first, 1),
            assign(counter.clone(), int(1), 2),
            Action::Decide { question: number.clone(), answers, otherwise },
            assign(Target { path, ..whole }, stepped, 4),
            assign(counter, self.compute(Op::Add, number, int(1), span)?, 2),
            Action::Return(Some(result)),
        ];
        let call = self.call_new_operator(name, arguments, &sorts, actions, span);
        self.precompute(call, span)
    }

    /// The string of `sort` whose items `item` computes from those of `lists`. They are as long as the first.
    pub(super) fn map_items(
        &mut self,
        mut lists: Vec<Expr>,
        sort: SortId,
        span: Span,
        item: impl Fn(&mut Self, Vec<Expr>) -> Option<Expr>,
    ) -> Option<Expr> {
        let items_at = |this: &mut Self, lists: &[Expr], at: &Expr| {
            let items = lists.iter().map(|list| this.item_at(list.clone(), at.clone(), span));
            items.collect::<Option<_>>().and_then(|items| item(this, items))
        };
        let length = self.length(lists.first()?.clone(), span)?;
        if let Some(&Value::Int(length)) = length.as_constant()
            && lists.iter().all(|it| it.as_constant().is_some())
        {
            let items = (1..=length).map(|at| items_at(self, &lists, &int(at))).collect::<Option<_>>()?;
            return self.list(sort, items, span);
        }
        let (count, empty) = (lists.len(), self.list(sort, Vec::new(), span)?);
        lists.push(length);
        if self.kind(lists[0].sort) == self.kind(sort) {
            let step =
                |this: &mut Self, round: Round| items_at(this, &round.parameters[..count], &round.number);
            return self.repeat("each_item", lists, Start::FirstArgument(sort), span, step);
        }
        self.repeat("each_item", lists, Start::Value(empty), span, |this, round| {
            let item = items_at(this, &round.parameters[..count], &round.number)?;
            let single = this.list(sort, vec![item], span)?;
            this.fold(sort, Op::Concat, vec![round.result, single], span)
        })
    }
}
