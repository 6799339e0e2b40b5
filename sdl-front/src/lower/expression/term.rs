//! The first pass over an expression: the ways to read each part.

use std::borrow::Cow;
use std::sync::Arc;

use common::{Diagnostic, Span};
use if_ir::{Expr, Op, SortId, Var, VarId};

use crate::ast::{self, ExprKind, Identifier, Name, PathItem, PidExpr};
use crate::diagnostic::semantics;
use crate::lower::Lowerer;
use crate::lower::behaviour::Role;
use crate::lower::data::{NUMERAL, OperatorId, Shape, TEXT, TypeId};
use crate::lower::names::{Entity, ScopeId, Space, operator_key};

/// Generators that hand their constants on can double the text at each step.
const MAX_SUBSTITUTIONS: usize = 100_000;

/// An expression whose sort is still open.
pub(in crate::lower) struct Term<'e> {
    pub(super) span: Span,
    pub(super) form: Form<'e>,
    pub(super) operands: Vec<Term<'e>>,
    /// By sort, and the cheapest of each first.
    pub(super) readings: Arc<[Reading]>,
    /// A procedure is called within it.
    pub(super) calls: bool,
}

pub(super) enum Form<'e> {
    /// It has been reported.
    Faulty,
    /// The readings say all.
    Plain,
    /// A name, which may be a numeral.
    Name(Name),
    Text(&'e str),
    /// `(. values .)`. Without readings, it fits any struct or array.
    Composite,
    If,
    /// `ERROR!`, which fits any sort.
    Error,
    Call(Cow<'e, ast::Call>),
    /// ACTIVE, IMPORT or VIEW, whose operands have known sorts.
    Imperative(&'e ast::Expr),
    /// The text that a generator's constant stands for.
    Substituted(ScopeId, &'e ast::Expr),
}

/// One way to read a term.
#[derive(Clone)]
pub(in crate::lower) struct Reading {
    /// The newtype of the result.
    pub(super) sort: TypeId,
    /// The cheapest reading wins: the nearest definition, and Integer among the numerals.
    pub(super) cost: u32,
    pub(super) how: How,
}

#[derive(Clone)]
pub(super) enum How {
    /// The term's form says how.
    ByForm,
    Ready(Box<Expr>),
    Operator(OperatorId),
    /// A Time and an Integer.
    Later(Op),
    /// An alternative of the first operand, which has the sort `whole`, or an OPTIONAL field, or whether that is there.
    Variant {
        whole: TypeId,
        name: Name,
        presence: bool,
    },
    /// The first operand, with the last in a field or at the index between them.
    Modified {
        field: Option<u32>,
        whole: TypeId,
        part: TypeId,
    },
    /// A field or an element of the first operand, which has the sort `whole`.
    Part {
        op: Op,
        whole: TypeId,
        part: TypeId,
    },
}

impl<'e> Term<'e> {
    pub(super) fn new(span: Span, form: Form<'e>, operands: Vec<Self>, mut readings: Vec<Reading>) -> Self {
        readings.sort_by_key(|it| (it.sort, it.cost));
        let calls = matches!(form, Form::Call(_)) || operands.iter().any(|it| it.calls);
        let form = if operands.iter().any(Self::is_faulty) { Form::Faulty } else { form };
        Term { span, form, operands, readings: readings.into(), calls }
    }

    fn faulty(span: Span) -> Self {
        Self::new(span, Form::Faulty, Vec::new(), Vec::new())
    }

    pub(in crate::lower) fn is_faulty(&self) -> bool {
        matches!(self.form, Form::Faulty)
    }

    pub(super) fn readings_of(&self, root: TypeId) -> &[Reading] {
        let from = &self.readings[self.readings.partition_point(|it| it.sort < root)..];
        &from[..from.partition_point(|it| it.sort == root)]
    }

    /// The sorts that it can have without help from its context.
    pub(in crate::lower) fn sorts(&self) -> Vec<TypeId> {
        let mut sorts: Vec<_> = match self.form {
            Form::If => self.operands[1..].iter().flat_map(Self::sorts).collect(),
            _ => self.readings.iter().map(|it| it.sort).collect(),
        };
        sorts.sort_unstable();
        sorts.dedup();
        sorts
    }
}

impl<'a> Lowerer<'a> {
    pub(in crate::lower) fn term<'e>(&mut self, expr: &'e ast::Expr) -> Term<'e>
    where
        'a: 'e,
    {
        self.depth += 1;
        let term = self.try_term(expr);
        self.depth -= 1;
        term.unwrap_or_else(|| Term::faulty(expr.span))
    }

    pub(super) fn terms<'e>(&mut self, exprs: impl IntoIterator<Item = &'e ast::Expr>) -> Vec<Term<'e>>
    where
        'a: 'e,
    {
        exprs.into_iter().map(|expr| self.term(expr)).collect()
    }

    fn try_term<'e>(&mut self, expr: &'e ast::Expr) -> Option<Term<'e>>
    where
        'a: 'e,
    {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Name(id) => self.name_term(id),
            ExprKind::String(path, text) => self.text_term(path, text),
            ExprKind::Apply(callee, operands) => self.application(callee, operands, span),
            ExprKind::Field(whole, field) => {
                let whole = self.term(whole);
                self.field_term(whole, field, span)
            }
            ExprKind::Struct(path, parts) => {
                let parts = self.terms(parts);
                let sort = self.qualifying_sort(path)?;
                let readings =
                    sort.map(|sort| Reading { sort, cost: 0, how: How::ByForm }).into_iter().collect();
                Some(Term::new(span, Form::Composite, parts, readings))
            }
            ExprKind::Unary(op, a) => self.infix(op.symbol(), &[a], span),
            ExprKind::Binary(op, a, b) => self.infix(op.symbol(), &[a, b], span),
            ExprKind::If(a, b, c) => Some(Term::new(span, Form::If, self.terms([&**a, b, c]), Vec::new())),
            ExprKind::Call(call) => self.call_term(Cow::Borrowed(call), span),
            ExprKind::Any(sort) => {
                let sort = self.sort_named(self.frame.scope, sort)?;
                self.needs_process(span, "ANY")?;
                let any = Expr::leaf(self.sort(sort)?, if_ir::ExprKind::Any);
                self.needs_no_terms(any.sort, span, "ANY")?;
                self.ready(span, any, sort)
            }
            ExprKind::Now => {
                if self.frame.role != Role::Property {
                    self.needs_process(span, "NOW")?;
                }
                self.ready(span, Expr::leaf(SortId::TIME, if_ir::ExprKind::Now), TypeId::TIME)
            }
            ExprKind::Pid(which) => self.pid_term(*which, span),
            ExprKind::Active(_) | ExprKind::Import(..) | ExprKind::View(..) => self.imperative_term(expr),
            ExprKind::ErrorTerm => Some(Term::new(span, Form::Error, Vec::new(), Vec::new())),
            ExprKind::Spelling(_) => self.refuse(span, "SPELLING"),
            ExprKind::Braces(_) | ExprKind::Choice(..) | ExprKind::Bits(_) => {
                self.refuse(span, "ASN.1's value notation as an operand")
            }
            ExprKind::Error => None,
        }
    }

    /// The cost of the cheapest way to read `term` as one of the newtype `root`.
    pub(in crate::lower) fn cost(&self, term: &Term, root: TypeId) -> Option<u32> {
        match term.form {
            Form::Faulty | Form::Error => Some(0),
            Form::If => {
                Some(self.cost(&term.operands[1], root)?.saturating_add(self.cost(&term.operands[2], root)?))
            }
            Form::Composite if term.readings.is_empty() => match &self.data.types[root].shape {
                Shape::Struct(fields) => Some(u32::from(fields.len() != term.operands.len())),
                Shape::Array(..) => Some(u32::from(term.operands.len() != 1)),
                _ => None,
            },
            _ => term.readings_of(root).first().map(|it| it.cost),
        }
    }

    fn reading(&mut self, value: Expr, sort: TypeId) -> Option<Reading> {
        Some(Reading { sort: self.form(sort)?, cost: 0, how: How::Ready(Box::new(value)) })
    }

    fn ready(&mut self, span: Span, value: Expr, sort: TypeId) -> Option<Term<'static>> {
        Some(Term::new(span, Form::Plain, Vec::new(), vec![self.reading(value, sort)?]))
    }

    fn of_sort<'e>(&mut self, span: Span, form: Form<'e>, sort: TypeId) -> Option<Term<'e>> {
        Some(Term::new(
            span,
            form,
            Vec::new(),
            vec![Reading { sort: self.form(sort)?, cost: 0, how: How::ByForm }],
        ))
    }

    fn pid_term(&mut self, which: PidExpr, span: Span) -> Option<Term<'static>> {
        let variable = |id| if_ir::ExprKind::Variable(Var::Process(id));
        let (keyword, kind) = match which {
            PidExpr::Own => ("SELF", if_ir::ExprKind::SelfPid),
            PidExpr::Parent => ("PARENT", variable(VarId::PARENT)),
            PidExpr::Offspring => ("OFFSPRING", variable(VarId::OFFSPRING)),
            PidExpr::Sender => ("SENDER", variable(VarId::SENDER)),
        };
        self.needs_process(span, keyword)?;
        self.ready(span, Expr::leaf(SortId::PID, kind), TypeId::PID)
    }

    fn imperative_term<'e>(&mut self, expr: &'e ast::Expr) -> Option<Term<'e>> {
        let sort = match &expr.kind {
            ExprKind::Import(variable, _) => {
                self.needs_process(expr.span, "IMPORT")?;
                let remote = self.imported(variable)?;
                self.remote_signature(remote)?.result?
            }
            ExprKind::View(variable, _) => {
                self.needs_process(expr.span, "VIEW")?;
                self.viewed(variable)?.1
            }
            _ => self.needs_process(expr.span, "ACTIVE").map(|()| TypeId::BOOLEAN)?,
        };
        Some(Term { calls: self.calls(expr), ..self.of_sort(expr.span, Form::Imperative(expr), sort)? })
    }

    pub(super) fn call_term<'e>(&mut self, call: Cow<'e, ast::Call>, span: Span) -> Option<Term<'e>> {
        self.needs_process(span, "a procedure call")?;
        if self.frame.in_condition {
            return self.fail(semantics::MISPLACED, span, "a condition cannot call a procedure");
        }
        let Some(result) = self.callee(&call).map(|callee| callee.signature.result) else {
            self.check_anyway(call.arguments.iter().flatten());
            return None;
        };
        match result {
            Some(sort) => self.of_sort(span, Form::Call(call), sort),
            None => {
                self.fail(semantics::SORT_MISMATCH, span, format!("`{}` returns no value", call.procedure))
            }
        }
    }

    pub(super) fn name_term(&mut self, id: &Identifier) -> Option<Term<'a>> {
        let (scope, span) = (self.frame.scope, id.span());
        if let Some(binding) = self.frame.binding(&id.name).cloned() {
            return self.ready(span, binding.value, binding.sort);
        }
        let literals = self.literal_readings(&id.qualifier, operator_key(&id.name))?;
        let mut others = Vec::new();
        if let Some((_, fraction)) = id.name.numeral() {
            others = self.literal_readings(&id.qualifier, NUMERAL)?.to_vec();
            others
                .retain(|it| fraction.is_none() || !matches!(self.data.types[it.sort].shape, Shape::Integer));
        }
        match self.find(scope, Space::Value, id) {
            Some(Entity::Variable(_)) if !literals.is_empty() && !self.frame.is_running() => {}
            Some(Entity::Variable(variable)) => {
                let (var, sort) = self.variable(variable, span)?;
                let value = Expr::variable(self.sort(sort)?, var);
                others.push(self.reading(value, sort)?);
            }
            Some(Entity::Synonym(synonym)) => {
                if let Some((scope, text)) = self.substitution(synonym) {
                    return self.substituted_term(scope, text, span);
                }
                let (value, sort) = self.synonym(synonym)?;
                let value = self.usable(value, span)?;
                others.push(self.reading(value, sort)?);
            }
            Some(_) => return None,
            None if !others.is_empty() => {}
            None if literals.is_empty() => return self.unknown_value(id),
            // The literal that is meant may belong to a faulty sort.
            None if self.names.is_lost(scope, id.name.key()) => return None,
            None => {}
        }
        let form = Form::Name(id.name.clone());
        if others.is_empty() {
            return Some(Term { span, form, operands: Vec::new(), readings: literals, calls: false });
        }
        others.extend_from_slice(&literals);
        Some(Term::new(span, form, Vec::new(), others))
    }

    fn substituted_term(&mut self, scope: ScopeId, text: &'a ast::Expr, span: Span) -> Option<Term<'a>> {
        self.data.substitutions += 1;
        if self.depth > crate::lower::MAX_DEPTH || self.data.substitutions > MAX_SUBSTITUTIONS {
            return self.fail(
                semantics::TOO_LARGE,
                span,
                "this constant stands for too long a chain of others",
            );
        }
        let term = self.in_scope(scope, |this| this.term(text));
        let readings = term
            .sorts()
            .into_iter()
            .filter_map(|sort| Some(Reading { sort, cost: self.cost(&term, sort)?, how: How::ByForm }));
        (!term.is_faulty())
            .then(|| Term::new(span, Form::Substituted(scope, text), Vec::new(), readings.collect()))
    }

    fn unknown_value(&mut self, id: &Identifier) -> Option<Term<'a>> {
        if let Some((whole, field)) = self.dotted(id) {
            let whole = self.name_term(&whole)?;
            return self.field_term(whole, &field, id.span());
        }
        if !self.names.operators(self.frame.scope, &[], id.name.key()).is_empty() && id.qualifier.is_empty() {
            return self.fail(
                semantics::ARGUMENT_COUNT,
                id.span(),
                format!("the operator `{id}` needs operands"),
            );
        }
        if self.is_procedure(id) {
            let message = format!("`{id}` is a procedure; write `CALL {id}`");
            return self.fail(semantics::UNKNOWN_NAME, id.span(), message);
        }
        self.unknown(self.frame.scope, &[Space::Value], "variable, synonym or literal", id)
    }

    /// Reads the unknown name `a.b` as SDL-2000 does: the field `b` of the variable `a`.
    pub(in crate::lower) fn dotted(&mut self, id: &Identifier) -> Option<(Identifier, Name)> {
        let parts = id.name.text().split('.');
        (parts.clone().count() <= ast::MAX_NESTING).then_some(())?;
        let part = |text| Identifier { qualifier: id.qualifier.clone(), name: Name::new(text, id.name.span) };
        let (whole, field) = id.name.text().rsplit_once('.')?;
        self.find(self.frame.scope, Space::Value, &part(parts.clone().next()?))?;
        Some((part(whole), part(field).name))
    }

    fn text_term<'e>(&mut self, path: &[PathItem], text: &'e ast::Text) -> Option<Term<'e>> {
        let mut readings = self.literal_readings(path, TEXT)?.to_vec();
        let is_one_character = text.value.len() == 1;
        readings.retain(|it| is_one_character || !matches!(self.data.types[it.sort].shape, Shape::Character));
        readings.extend_from_slice(
            &self.literal_readings(path, &format!("'{}'", text.value.replace('\'', "''")))?,
        );
        Some(Term::new(text.span, Form::Text(&text.value), Vec::new(), readings))
    }

    pub(super) fn open_sort<T>(&mut self, span: Span) -> Option<T> {
        let diagnostic = Diagnostic::new(semantics::AMBIGUOUS, span, "the sort of this value cannot be told");
        self.fail_with(diagnostic.with_help("name it with a qualifier: `<<TYPE sort>> ...`"))
    }
}
