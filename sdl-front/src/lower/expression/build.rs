//! The second pass over an expression: from the sort that is needed to the model's expression.

use common::{Diagnostic, Span};
use if_ir::{Action, Expr, ExprKind, FindingKind, Op, SortId, Target, Value};

use super::term::{Form, How, Reading, Term};
use crate::ast;
use crate::diagnostic::semantics;
use crate::lower::data::{Meaning, OperatorId, Shape, TypeId};
use crate::lower::{Lowerer, all, counted};

impl<'a> Lowerer<'a> {
    /// The sort of a term that has no context but `peers`, which should have the same sort.
    pub(in crate::lower) fn natural_sort(&mut self, term: &Term, peers: &[Term]) -> Option<TypeId> {
        (!term.is_faulty()).then_some(())?;
        let rank = |sort: TypeId| {
            let misfits = peers.iter().filter(|peer| self.cost(peer, sort).is_none()).count();
            let costs = peers.iter().chain([term]).filter_map(|it| self.cost(it, sort));
            (self.cost(term, sort).is_none(), misfits, costs.fold(0, u32::saturating_add))
        };
        let mut ranked: Vec<_> = term.sorts().into_iter().map(|sort| (rank(sort), sort)).collect();
        ranked.sort_unstable();
        match ranked[..] {
            [] => self.open_sort(term.span),
            [(best, first), (next, second), ..] if best == next && !best.0 => {
                self.ambiguous(term.span, first, second)
            }
            [(_, sort), ..] => Some(sort),
        }
    }

    fn ambiguous<T>(&mut self, span: Span, first: TypeId, second: TypeId) -> Option<T> {
        let (first, second) = (self.data.types[first].name, self.data.types[second].name);
        let message = format!("this may belong to `{first}` or to `{second}`");
        let diagnostic = Diagnostic::new(semantics::AMBIGUOUS, span, message);
        self.fail_with(diagnostic.with_help(format!("say which with a qualifier: `<<TYPE {first}>> name`")))
    }

    /// The expression for `term`, read as one of this sort. Its range is not checked.
    pub(in crate::lower) fn build(&mut self, term: &Term, sort: TypeId) -> Option<Expr> {
        let root = self.form(sort).filter(|_| !term.is_faulty())?;
        let span = term.span;
        match &term.form {
            Form::If => return self.conditional(term, root),
            Form::Error => {
                let error = ExprKind::Error(FindingKind::Range, "the term ERROR! is reached".to_owned());
                return Some(Expr::leaf(self.plain_sort(root)?, error));
            }
            _ if self.cost(term, root).is_none() => return self.mismatch(term, sort),
            Form::Composite => return self.composite(term, root),
            _ => {}
        }
        match (&self.choose(term, root)?.how, &term.form) {
            (How::Ready(value), _) => Some((**value).clone()),
            (&How::Operator(id), _) => self.operation(term, id),
            (&How::Later(op), _) => {
                let [time, units] =
                    self.operands(term, &[TypeId::TIME, TypeId::INTEGER], |_| false)?.try_into().ok()?;
                self.later(op, time, units, span)
            }
            (How::Variant { whole, name, presence }, _) => {
                let whole = self.operands(term, &[*whole], |_| false)?.pop()?;
                if *presence { self.presence(whole, name) } else { self.read_field(whole, name) }
            }
            (&How::Part { op, whole, part }, _) => {
                let sorts: Vec<_> =
                    [whole].into_iter().chain(self.element_of(whole).map(|it| it.0)).collect();
                let operands = self.operands(term, &sorts, |_| false)?;
                let part = self.sort(part)?;
                self.fold(part, op, operands, span)
            }
            (&How::Modified { field, whole, part }, _) => {
                let sorts: Vec<_> =
                    [whole].into_iter().chain(self.element_of(whole).map(|it| it.0)).chain([part]).collect();
                let operands = self.operands(term, &sorts, |at| at + 1 == sorts.len())?;
                self.modified(field, operands, span)
            }
            (How::ByForm, Form::Call(call)) => self.call(call, span, true)?,
            (How::ByForm, &Form::Substituted(scope, text)) => {
                let value = self.in_scope(scope, |this| this.unchecked_value(text, root))?;
                self.usable(value, span)
            }
            (How::ByForm, Form::Imperative(expr)) => match &expr.kind {
                ast::ExprKind::Import(variable, from) => self.import_value(variable, from.as_deref(), span),
                ast::ExprKind::View(variable, from) => self.view(variable, from.as_deref(), span),
                ast::ExprKind::Active(timer) => {
                    let (timer, operands) = self.timer_instance(timer)?;
                    Some(Expr { sort: SortId::BOOLEAN, kind: ExprKind::Active(timer), operands })
                }
                _ => None,
            },
            (How::ByForm, _) => None,
        }
    }

    fn mismatch<T>(&mut self, term: &Term, sort: TypeId) -> Option<T> {
        let found = self.likeliest_sort(term);
        let described =
            found.map_or("a struct or array".to_owned(), |it| format!("`{}`", self.data.types[it].name));
        let message = format!("expected `{}`, found {described}", self.data.types[sort].name);
        let mut diagnostic = Diagnostic::new(semantics::SORT_MISMATCH, term.span, message);
        diagnostic.help = match (self.form(sort)?, found) {
            (TypeId::REAL, Some(TypeId::INTEGER)) => Some("convert it with `Float(...)`"),
            (TypeId::INTEGER, Some(TypeId::REAL)) => Some("convert it with `Fix(...)`"),
            (TypeId::DURATION, Some(TypeId::REAL)) => Some("multiply it by the Duration `1.0`"),
            (TypeId::TIME, Some(TypeId::DURATION)) => Some("a time is absolute: write `NOW + ...`"),
            _ => None,
        }
        .map(str::to_owned);
        self.fail_with(diagnostic)
    }

    /// The cheapest reading with this sort, unless another that means something else is as cheap.
    fn choose<'t>(&mut self, term: &'t Term, root: TypeId) -> Option<&'t Reading> {
        let fitting = || term.readings_of(root).iter();
        let best = fitting().min_by_key(|it| it.cost)?;
        let owner = |reading: &Reading| match reading.how {
            How::Operator(id) => {
                let operator = &self.data.operators[id];
                operator
                    .parameters
                    .first()
                    .copied()
                    .filter(|_| operator.owner == root)
                    .unwrap_or(operator.owner)
            }
            How::Part { whole, .. } | How::Modified { whole, .. } => whole,
            _ => reading.sort,
        };
        // `2 * 3` is one Duration, whichever of the two is the factor.
        let is_number = |sort| [TypeId::REAL, TypeId::DURATION, TypeId::TIME, root].contains(&sort);
        let is_numeric = matches!(self.data.types[root].shape, Shape::Duration | Shape::Time);
        let differs = |other: &&Reading| {
            other.cost == best.cost
                && !std::ptr::eq(*other, best)
                && !(is_numeric && is_number(owner(best)) && is_number(owner(other)))
        };
        match fitting().find(differs).map(|rival| (owner(best), owner(rival))) {
            Some((first, second)) => self.ambiguous(term.span, first, second),
            None => Some(best),
        }
    }

    /// The operands from left to right, with the range checks that `is_checked` asks for.
    fn operands(
        &mut self,
        term: &Term,
        sorts: &[TypeId],
        is_checked: impl Fn(usize) -> bool,
    ) -> Option<Vec<Expr>> {
        let last_call = term.operands.iter().rposition(|it| it.calls);
        all(term.operands.iter().zip(sorts).enumerate().map(|(at, (operand, &sort))| {
            let mut value = self.build(operand, sort)?;
            if is_checked(at) {
                value = self.narrow(value, sort, operand.span)?;
            }
            Some(if Some(at) < last_call { self.keep(value, operand.span) } else { value })
        }))
    }

    fn operation(&mut self, term: &Term, id: OperatorId) -> Option<Expr> {
        let operator = &self.data.operators[id];
        let (parameters, result) = (operator.parameters.clone(), operator.result);
        self.data.types[operator.owner].is_used = true;
        let value = match (&operator.meaning, &term.form) {
            (Meaning::Constant(value), _) => value.clone(),
            (Meaning::Numeral, Form::Name(name)) => return self.numeral(name, result),
            (Meaning::Text, Form::Text(text)) => match self.data.types[result].shape {
                Shape::Character => Value::Int(text.bytes().next()?.into()),
                _ => Value::charstring(text),
            },
            (&Meaning::Constructor(tag), _) => {
                let operands = self.operands(term, &parameters, |_| true)?;
                return self.construct(result, tag, operands, term.span);
            }
            (&Meaning::Predefined(op), _) => {
                if matches!(op, Op::Compare(_) | Op::In | Op::Incl | Op::Del | Op::And | Op::Or) {
                    self.needs_plain_equality(self.data.operators[id].owner, false, term.span)?;
                }
                let is_item = |at| {
                    matches!(
                        (op, at),
                        (Op::MakeStruct | Op::Fill | Op::MkString, _) | (Op::Incl | Op::Del | Op::In, 0)
                    )
                };
                let operands = self.operands(term, &parameters, is_item)?;
                let copies = matches!(op, Op::First | Op::Last | Op::Index);
                let sort = if copies { self.sort(result) } else { self.plain_sort(result) }?;
                return self.fold(sort, op, operands, term.span);
            }
            _ => {
                let operands = self.operands(term, &parameters, |_| true)?;
                let call = Expr { sort: self.sort(result)?, kind: self.operator_call(id)?, operands };
                return self.precompute(call, term.span);
            }
        };
        Some(Expr::constant(self.plain_sort(result)?, value))
    }

    fn numeral(&mut self, name: &ast::Name, root: TypeId) -> Option<Expr> {
        let sort = self.plain_sort(root)?;
        let Some(number) = if_ir::parse_decimal(name.text()) else {
            return self.fail(semantics::TOO_LARGE, name.span, "this number needs more than 64 bits");
        };
        match self.data.types[root].shape {
            Shape::Integer => Some(Expr::constant(sort, Value::Int(*number.numer()))),
            Shape::Time => {
                let since = Expr::constant(SortId::DURATION, Value::Real(number));
                self.usable(
                    Expr::apply(sort, Op::Add, vec![Expr::leaf(sort, ExprKind::Epoch), since]),
                    name.span,
                )
            }
            _ => Some(Expr::constant(sort, Value::Real(number))),
        }
    }

    fn composite(&mut self, term: &Term, root: TypeId) -> Option<Expr> {
        self.needs_plain_struct(root, term.span)?;
        let (op, sorts) = match &self.data.types[root].shape {
            Shape::Struct(fields) => (Op::MakeStruct, fields.iter().map(|field| field.1).collect()),
            Shape::Array(_, item) => (Op::Fill, vec![*item]),
            _ => {
                return self.fail(
                    semantics::SORT_MISMATCH,
                    term.span,
                    "only a struct or array is written `(. .)`",
                );
            }
        };
        if sorts.len() != term.operands.len() {
            let (name, expected) = (self.data.types[root].name, counted(sorts.len(), "value"));
            let message = format!("`{name}` is made from {expected}, not {}", term.operands.len());
            return self.fail(semantics::ARGUMENT_COUNT, term.span, message);
        }
        let operands = self.operands(term, &sorts, |_| true)?;
        let sort = self.plain_sort(root)?;
        self.fold(sort, op, operands, term.span)
    }

    fn conditional(&mut self, term: &Term, root: TypeId) -> Option<Expr> {
        let [condition, then, otherwise] = &term.operands[..] else { return None };
        let condition = self.build(condition, TypeId::BOOLEAN);
        if let Some(&Value::Int(truth)) = condition.as_ref().and_then(Expr::as_constant) {
            let (taken, other) = if truth == 0 { (otherwise, then) } else { (then, otherwise) };
            return if self.cost(other, root).is_some() {
                self.build(taken, root)
            } else {
                self.build(other, root)
            };
        }
        let sort = self.plain_sort(root)?;
        // An arm that would fault may be the one that is never taken.
        let strict = std::mem::replace(&mut self.frame.is_strict, false);
        let result = if (then.calls || otherwise.calls) && !self.frame.in_condition {
            condition
                .and_then(|condition| self.branching(condition, [then, otherwise], (root, sort), term.span))
        } else {
            let operands = all([condition, self.build(then, root), self.build(otherwise, root)]);
            operands.map(|operands| Expr { sort, kind: ExprKind::If, operands })
        };
        self.frame.is_strict = strict;
        result
    }

    /// IF as a decision, so that only the chosen arm makes its calls.
    fn branching(
        &mut self,
        condition: Expr,
        arms: [&Term; 2],
        (root, sort): (TypeId, SortId),
        span: Span,
    ) -> Option<Expr> {
        let (result, otherwise, after) = (self.temporary(sort, span), self.new_node(), self.new_node());
        let is_live = self.frame.is_live;
        self.go_on_if(span, condition, otherwise);
        let lowered = all([(arms[0], otherwise), (arms[1], after)].map(|(arm, then)| {
            let value = self.build(arm, root);
            let action =
                value.map(|value| Action::Assign { target: Target::whole(result), value, next: after });
            let lowered = action.map(|action| self.end(arm.span, action));
            self.resume_at(then);
            lowered
        }));
        self.frame.is_live = is_live;
        lowered.map(|_| Expr::variable(sort, result))
    }
}
