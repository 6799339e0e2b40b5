//! ASN.1's value notation.

use common::{Diagnostic, Span};
use if_ir::{
    Action, Body, BodyId, Expr, ExprKind, Field, Node, NodeId, Notation, Op, Selector, SortId, SortKind,
    Value,
};

use super::build::{int, truth};
use crate::ast::{self, BinaryOp, Name, UnaryOp};
use crate::diagnostic::semantics;
use crate::lower::{Lowerer, all};

type Item = (Option<Name>, ast::Expr);

/// The most bits that a list of named bits may stand for.
const MAX_BITS: i64 = 1 << 16;

/// `f(1)` and `f -1` as the field `f` and its value.
fn as_field(expr: &ast::Expr) -> Option<(Name, ast::Expr)> {
    use ast::ExprKind::{Apply, Binary, Field};
    let mut value = expr.clone();
    let name = match &mut value.kind {
        Apply(callee, operands) if callee.as_name().is_some() => {
            return Some((callee.as_name()?.clone(), operands.pop().filter(|_| operands.is_empty())?));
        }
        Binary(BinaryOp::Subtract, left, right) if left.as_name().is_some() => {
            return Some((left.as_name()?.clone(), negated(right)));
        }
        Apply(left, _) | Binary(_, left, _) | Field(left, _) => {
            let name;
            (name, **left) = as_field(left)?;
            name
        }
        _ => return None,
    };
    Some((name, value))
}

/// The sign binds tighter than `*` and MOD.
fn negated(expr: &ast::Expr) -> ast::Expr {
    let kind = match &expr.kind {
        ast::ExprKind::Binary(op, left, right) if left.span.start == expr.span.start => {
            ast::ExprKind::Binary(*op, Box::new(negated(left)), right.clone())
        }
        _ => ast::ExprKind::Unary(UnaryOp::Negate, Box::new(expr.clone())),
    };
    ast::Expr { kind, span: expr.span }
}

/// The numbers that groups of `width` binary digits stand for. The last is filled with zeros.
fn groups(bits: &str, width: usize) -> impl Iterator<Item = i64> {
    bits.as_bytes().chunks(width).map(move |group| {
        group.iter().fold(0, |sum, bit| sum * 2 + i64::from(bit & 1)) << (width - group.len())
    })
}

impl Lowerer<'_> {
    fn item_of(&self, hint: Option<SortId>) -> Option<(SortId, SortId)> {
        if let SortKind::String(item) = self.kind(hint?) { Some((hint?, *item)) } else { None }
    }

    fn list_from(
        &mut self,
        items: impl IntoIterator<Item = Expr>,
        (sort, item): (SortId, SortId),
        span: Span,
    ) -> Option<Expr> {
        let items = items.into_iter().map(|it| self.convert(it, item, span)).collect::<Option<_>>()?;
        let plain = self.plain(sort);
        self.list(plain, items, span)
    }

    pub(super) fn text_value(&mut self, text: &str, hint: Option<SortId>, span: Span) -> Option<Expr> {
        let is_code = |sort: &SortId| matches!(self.kind(*sort), SortKind::Integer | SortKind::Character);
        match (self.item_of(hint).filter(|it| is_code(&it.1)), text.as_bytes()) {
            (Some(sorts), bytes) => self.list_from(bytes.iter().map(|&it| int(it.into())), sorts, span),
            (None, &[code]) if hint.as_ref().is_some_and(is_code) => {
                Some(Expr::constant(SortId::CHARACTER, Value::Int(code.into())))
            }
            _ => Some(Expr::constant(SortId::CHARSTRING, Value::charstring(text))),
        }
    }

    pub(super) fn bits_value(&mut self, bits: &str, hint: Option<SortId>, span: Span) -> Option<Expr> {
        match self.item_of(hint) {
            Some(sorts) if *self.kind(sorts.1) == SortKind::Boolean => {
                self.list_from(groups(bits, 1).map(|it| truth(it == 1)), sorts, span)
            }
            Some(sorts) => self.list_from(groups(bits, 8).map(int), sorts, span),
            None => match i64::from_str_radix(&format!("0{bits}"), 2) {
                Ok(number) => Some(int(number)),
                Err(_) => self.fail(semantics::TOO_LARGE, span, "this number needs more than 63 bits"),
            },
        }
    }

    /// The characters of a hexadecimal string.
    pub(in crate::lower) fn bits_as_text(bits: &str) -> Expr {
        Expr::constant(SortId::CHARSTRING, Value::List(groups(bits, 8).map(Value::Int).collect()))
    }

    pub(super) fn choice_value(
        &mut self,
        alternative: &Name,
        content: &ast::Expr,
        hint: Option<SortId>,
    ) -> Option<Expr> {
        let Some(sort) = hint else { return self.needs_context(alternative.span) };
        if self.model.sorts.notation(sort) != Some(Notation::Choice) {
            return self.literal_misfit("a CHOICE", sort, alternative.span);
        }
        let (at, part) = self.component(sort, alternative)?;
        let value = self.read_as(content, part)?;
        self.variant(sort, i64::from(at) - 1, Some(value), alternative.span)
    }

    fn literal_misfit<T>(&mut self, found: &str, sort: SortId, span: Span) -> Option<T> {
        self.fail(
            semantics::SORT_MISMATCH,
            span,
            format!("expected `{}`, found {found}", self.model.sorts[sort].name),
        )
    }

    pub(super) fn braces_value(&mut self, items: &[Item], hint: Option<SortId>, span: Span) -> Option<Expr> {
        let is_named = items.iter().any(|it| it.0.is_some());
        let values: Vec<_> = items.iter().map(|it| &it.1).collect();
        let Some(sort) = hint else {
            return if is_named {
                self.real_value(items, span)
            } else {
                self.list_value(&values, None, span)
            };
        };
        match (self.kind(sort).clone(), self.model.sorts.notation(sort)) {
            (SortKind::Literals(only), _) if items.is_empty() && only == ["{}"] => {
                Some(Expr::constant(sort, Value::Int(0)))
            }
            (SortKind::Struct(fields), Some(Notation::Sequence)) => {
                self.record_value(items, sort, &fields, span)
            }
            (SortKind::Real, _) if is_named => self.real_value(items, span),
            (SortKind::String(item), Some(Notation::Bits))
                if !is_named && let Some(bits) = self.named_bits(&values, sort) =>
            {
                self.list_from(bits.into_iter().map(truth), (sort, item), span)
            }
            (SortKind::String(_) | SortKind::Array(..), _) if !is_named => {
                self.list_value(&values, hint, span)
            }
            _ => self.literal_misfit(if is_named { "a SEQUENCE" } else { "a list" }, sort, span),
        }
    }

    /// Evaluates from left to right. Values before a procedure call are kept from its effects.
    pub(super) fn read_all(&mut self, values: &[(&ast::Expr, SortId)]) -> Option<Vec<Expr>> {
        let last_call = values.iter().rposition(|it| self.calls(it.0));
        all(values.iter().enumerate().map(|(at, &(expr, sort))| {
            let value = self.read_as(expr, sort)?;
            Some(if Some(at) < last_call { self.keep(value, expr.span) } else { value })
        }))
    }

    /// A list or array of these values. Without a hint, the first that knows its sort tells the others.
    pub(super) fn list_value(
        &mut self,
        values: &[&ast::Expr],
        hint: Option<SortId>,
        span: Span,
    ) -> Option<Expr> {
        let sort = match hint.filter(|it| self.model.sorts.part_sort(*it, None).is_some()) {
            Some(sort) => self.plain(sort),
            None => {
                let telling = values
                    .iter()
                    .filter(|it| !self.calls(it))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .min_by_key(|it| self.dependence(it));
                let Some(telling) = telling else { return self.needs_context(span) };
                let item = self.infer(telling, None)?.sort;
                let item = self.plain(item);
                self.list_of(item)
            }
        };
        let item = self.model.sorts.part_sort(sort, None)?;
        let items = self.read_all(&values.iter().map(|&it| (it, item)).collect::<Vec<_>>())?;
        match *self.kind(sort) {
            SortKind::Array(index, _) if self.model.sorts[index].dense_length() == Some(items.len()) => {
                self.array(sort, index, items, span)
            }
            SortKind::Array(..) => self.literal_misfit(&format!("a list of {}", items.len()), sort, span),
            _ => self.list(sort, items, span),
        }
    }

    /// An array that is no constant comes from an operator that assigns item after item.
    fn array(&mut self, sort: SortId, index: SortId, items: Vec<Expr>, span: Span) -> Option<Expr> {
        if let Some(values) = items.iter().map(|it| it.as_constant().cloned()).collect::<Option<Vec<_>>>() {
            return Some(Expr::constant(sort, Value::record(values)));
        }
        let (place, count) = (self.place(span), items.len());
        let var = |at| if_ir::Var::Local(if_ir::VarId::new(at));
        let variable = |(at, sort)| if_ir::Variable {
            name: format!("v{at}"),
            place,
            sort,
            initial: Value::Undefined,
            kind: if_ir::VariableKind::Implicit,
        };
        let indices = self.model.sorts[index].ordinals()?.into_iter().flat_map(|(low, high)| low..=high);
        let assignments = indices.zip(&items).enumerate().map(|(at, (key, item))| {
            let target = if_ir::Target {
                var: var(count),
                path: vec![Selector::Index(Expr::constant(index, Value::Int(key)))],
            };
            Action::Assign { target, value: Expr::variable(item.sort, var(at)), next: NodeId::new(at + 1) }
        });
        let actions = assignments.chain([Action::Return(Some(Expr::variable(sort, var(count))))]);
        let body = Body {
            name: format!("array_{}", self.model.operators.len()),
            variables: items.iter().map(|it| it.sort).chain([sort]).enumerate().map(variable).collect(),
            parameters: (0..count).map(if_ir::VarId::new).collect(),
            result: Some(sort),
            start: if_ir::Transition { place, ..Default::default() },
            nodes: actions.map(|action| Node { place, action }).collect(),
            ..Body::default()
        };
        Some(Expr {
            sort,
            kind: ExprKind::Call(BodyId::push(&mut self.model.operators, body)),
            operands: items,
        })
    }

    /// The bits that these names set, if they all name one.
    fn named_bits(&mut self, names: &[&ast::Expr], sort: SortId) -> Option<Vec<bool>> {
        let (root, _, text) = self.asn1_text(sort)?;
        let number =
            |it: &&ast::Expr| text.numbers.iter().find(|known| Some(&known.0) == it.as_name()).map(|it| it.1);
        let set: Vec<_> = names.iter().map(number).collect::<Option<_>>()?;
        let shortest =
            self.sort(root).and_then(|it| self.model.sorts[it].lengths()).map_or(0, |it| it.0 as i64);
        let length = set.iter().map(|it| it.saturating_add(1)).fold(shortest, i64::max);
        (length <= MAX_BITS).then(|| (0..length).map(|at| set.contains(&at)).collect())
    }

    fn record_value(&mut self, items: &[Item], sort: SortId, fields: &[Field], span: Span) -> Option<Expr> {
        let mut written: Vec<(u32, SortId, ast::Expr)> = Vec::new();
        for (name, value) in items {
            let Some((name, value)) = name.clone().map(|it| (it, value.clone())).or_else(|| as_field(value))
            else {
                return self.fail(
                    semantics::SORT_MISMATCH,
                    value.span,
                    "in a SEQUENCE, the name of its field stands before each value",
                );
            };
            let (at, part) = self.component(sort, &name)?;
            if written.iter().any(|it| it.0 == at) {
                return self.fail(
                    semantics::DUPLICATE_DEFINITION,
                    name.span,
                    format!("`{name}` is given twice"),
                );
            }
            written.push((at, self.content_of(part).unwrap_or(part), value));
        }
        let values = self.read_all(&written.iter().map(|it| (&it.2, it.1)).collect::<Vec<_>>())?;
        let parts = all((0..).zip(fields).map(|(at, field)| {
            let value = written.iter().position(|it| it.0 == at).map(|it| values[it].clone());
            if self.content_of(field.sort).is_some() {
                return self.variant(field.sort, value.is_some().into(), value, span);
            }
            value.or_else(|| {
                self.default_of(sort, field).unwrap_or_else(|| {
                    let message = format!(
                        "this value of `{}` lacks the field `{}`",
                        self.model.sorts[sort].name, field.name
                    );
                    self.fail_with(Diagnostic::new(semantics::ARGUMENT_COUNT, span, message))
                })
            })
        }))?;
        self.fold(sort, Op::MakeStruct, parts, span)
    }

    /// The DEFAULT of a field, if it has one. The inner `None` is a mistake.
    pub(super) fn default_of(&mut self, sort: SortId, field: &Field) -> Option<Option<Expr>> {
        let (_, scope, text) = self.asn1_text(sort)?;
        let (_, default) = text.defaults.iter().find(|it| it.0.text() == field.name)?;
        Some(self.in_scope(scope, |this| this.read_as(default, field.sort)))
    }

    /// `{ mantissa m, base b, exponent e }`.
    fn real_value(&mut self, items: &[Item], span: Span) -> Option<Expr> {
        let named: Option<Vec<_>> = items
            .iter()
            .map(|(name, value)| name.clone().map(|it| (it, value.clone())).or_else(|| as_field(value)))
            .collect();
        let Some([mantissa, base, exponent]) =
            named.as_deref().filter(|it| it.iter().map(|it| it.0.key()).eq(["mantissa", "base", "exponent"]))
        else {
            return self.needs_context(span);
        };
        let parts = self.read_all(&[
            (&mantissa.1, SortId::INTEGER),
            (&base.1, SortId::INTEGER),
            (&exponent.1, SortId::INTEGER),
        ])?;
        let [mantissa, base, exponent] = parts.try_into().ok()?;
        let [mantissa, base] = [mantissa, base].map(|it| self.fold(SortId::REAL, Op::Float, vec![it], span));
        let scale = self.power(base?, exponent, span)?;
        self.compute(Op::Multiply, mantissa?, scale, span)
    }
}
