//! Axioms that read as rewrite rules: `f(patterns) == term`, perhaps under conditions.

use common::{Diagnostic, Span};
use if_ir::{Action, Body, Expr, FindingKind};

use super::patterns::Part;
use super::{OperatorId, TypeId};
use crate::ast::{self, Equality, Equation, EquationKind, Identifier, Name, UnaryOp};
use crate::diagnostic::syntax;
use crate::ir::{error, truth};
use crate::lower::names::{ScopeId, Space, operator_key};
use crate::lower::{Lowerer, all};

/// An axiom that says what one operator gives.
#[derive(Clone)]
pub(super) struct Rule<'a> {
    pub(super) span: Span,
    pub(super) scope: ScopeId,
    /// The variables of the FOR ALLs around it, with their sorts.
    variables: Vec<(&'a Name, TypeId)>,
    conditions: &'a [Equality],
    patterns: Vec<&'a ast::Expr>,
    result: Outcome<'a>,
}

#[derive(Clone, Copy)]
enum Outcome<'a> {
    Term(&'a ast::Expr),
    /// The axiom is a Boolean term, or the negation of one.
    Truth(bool),
}

/// The name and the operands of an operator's application.
pub(super) fn application(expr: &ast::Expr) -> Option<(&str, Vec<&ast::Expr>)> {
    match &expr.kind {
        ast::ExprKind::Name(id) => Some((operator_key(&id.name), Vec::new())),
        ast::ExprKind::Apply(callee, operands) => {
            let (key, _) = application(callee).filter(|(_, inner)| inner.is_empty())?;
            Some((key, operands.iter().collect()))
        }
        ast::ExprKind::Unary(op, a) => Some((op.symbol(), vec![a])),
        ast::ExprKind::Binary(op, a, b) => Some((op.symbol(), vec![a, b])),
        _ => None,
    }
}

impl Rule<'_> {
    /// The sort that FOR ALL gives a variable.
    pub(super) fn sort_of(&self, name: &Name) -> Option<TypeId> {
        self.variables.iter().find(|(it, _)| *it == name).map(|(_, sort)| *sort)
    }
}

impl<'a> Lowerer<'a> {
    /// Hands each axiom of `text` to the operator that it defines.
    pub(super) fn attach_axioms(&mut self, owner: TypeId, scope: ScopeId, text: &'a ast::Properties) {
        for equation in &text.axioms {
            self.attach_equation(owner, scope, equation, &[]);
        }
        if let Some(first) = text.map.first() {
            self.refuse::<()>(first.span, "MAP");
        }
    }

    fn attach_equation(
        &mut self,
        owner: TypeId,
        scope: ScopeId,
        equation: &'a Equation,
        outer: &[(&'a Name, TypeId)],
    ) {
        match &equation.kind {
            EquationKind::Informal(text) => self.approximate(text.span, "an informal axiom has no effect"),
            EquationKind::ForAll { names, sort, equations, .. } => {
                let Some(sort) = self.sort_named(scope, sort) else { return };
                let variables: Vec<_> =
                    names.iter().map(|name| (name, sort)).chain(outer.iter().copied()).collect();
                equations.iter().for_each(|inner| self.attach_equation(owner, scope, inner, &variables));
            }
            EquationKind::Rule { conditions, equality } => {
                let (left, result) = match (&equality.left.kind, &equality.right) {
                    (_, Some(right)) => (&equality.left, Outcome::Term(right)),
                    (ast::ExprKind::Unary(UnaryOp::Not, term), None) => (&**term, Outcome::Truth(false)),
                    (_, None) => (&equality.left, Outcome::Truth(true)),
                };
                let (key, patterns) = application(left).unwrap_or_default();
                let (span, variables) = (equation.span, outer.to_vec());
                let rule = Rule { span, scope, variables, conditions, patterns, result };
                let candidates = self.own_operators(owner, scope, key);
                let several = candidates.len() > 1;
                let fits = |this: &mut Self, id: OperatorId| {
                    this.data.operators[id].parameters.len() == rule.patterns.len()
                        && (!several || this.patterns_fit(id, &rule))
                };
                match candidates.into_iter().find(|&id| fits(self, id)).and_then(|id| self.declared(id)) {
                    Some(operator) => operator.rules.push(rule),
                    None => self.check_theorem(&rule, key, equality),
                }
            }
        }
    }

    fn patterns_fit(&mut self, id: OperatorId, rule: &Rule<'a>) -> bool {
        let parameters = self.data.operators[id].parameters.clone();
        rule.patterns.iter().zip(parameters.iter()).all(|(pattern, &sort)| {
            let ast::ExprKind::Name(name) = &pattern.kind else { return true };
            match rule.sort_of(&name.name) {
                Some(declared) => self.root(declared) == self.root(sort),
                None => {
                    self.is_variable(rule, name)
                        || self.in_scope(rule.scope, |this| this.can_be(pattern, sort))
                }
            }
        })
    }

    /// An axiom that defines no operator is accepted only if it holds anyway, as `low < high` may.
    fn check_theorem(&mut self, rule: &Rule<'a>, key: &str, equality: &Equality) {
        let before = self.diagnostics.len();
        let truth = self.in_scope(rule.scope, |this| this.equality(equality));
        let holds = truth.as_ref().and_then(Expr::as_constant) == Some(&true.into());
        let may_be_lost =
            truth.is_none() && self.diagnostics.len() == before || self.names.may_be_lost(rule.scope, key);
        self.diagnostics.truncate(before);
        if !holds && !may_be_lost {
            self.refuse_axiom::<()>(rule.span, "an axiom that does not define an operator of its sort");
        }
    }

    pub(super) fn refuse_axiom<T>(&mut self, span: Span, what: &str) -> Option<T> {
        let diagnostic = Diagnostic::new(syntax::UNSUPPORTED, span, format!("{what} is not supported"));
        let help = "write `f(variables, constants or constructors) == term`, or give the operator a body";
        self.fail_with(diagnostic.with_help(help))
    }

    /// Whether a name in an axiom is a variable, by FOR ALL or for want of another meaning.
    pub(super) fn is_variable(&mut self, rule: &Rule<'a>, id: &Identifier) -> bool {
        rule.sort_of(&id.name).is_some()
            || id.name.numeral().is_none()
                && self.find(rule.scope, Space::Value, id).is_none()
                && self.names.operators(rule.scope, &[], id.name.key()).is_empty()
    }

    /// A body that tries the rules of an operator in the order of the text.
    pub(super) fn body_from_rules(&mut self, id: OperatorId, name: &Name) -> Option<Body> {
        let rules = self.declared(id)?.rules.clone();
        let (parameters, result) =
            (self.data.operators[id].parameters.clone(), self.data.operators[id].result);
        let result_sort = self.sort(result)?;
        let sorts = all(parameters.iter().map(|&sort| self.sort(sort)))?;
        self.generated_body(name.text(), &sorts, result_sort, name.span, |this, variables| {
            let arguments: Vec<_> = variables.into_iter().zip(parameters.iter().copied()).collect();
            let fit_all =
                all(rules.iter().map(|rule| this.lower_rule(rule, operator_key(name), &arguments, result)))?;
            if let Some([general, hidden, ..]) = fit_all.iter().position(|&it| it).map(|at| &rules[at..]) {
                let message = "an axiom behind one that fits all arguments is not supported";
                let diagnostic = Diagnostic::new(syntax::UNSUPPORTED, hidden.span, message)
                    .with_label(general.span, "this one always applies");
                return this.fail_with(diagnostic.with_help("put the special case first"));
            }
            let message = format!("no axiom of `{name}` fits its arguments");
            Some(error(result_sort, FindingKind::NoAnswer, message))
        })
    }

    /// Appends one rule, and says whether it fits all arguments.
    fn lower_rule(
        &mut self,
        rule: &Rule<'a>,
        key: &str,
        arguments: &[(Expr, TypeId)],
        result: TypeId,
    ) -> Option<bool> {
        self.frame.scope = rule.scope;
        self.frame.bindings.clear();
        let (first, otherwise) = (self.frame.cursor, self.new_node());
        for (pattern, (argument, sort)) in rule.patterns.iter().zip(arguments) {
            self.match_pattern(rule, Part { pattern, value: argument.clone(), sort: *sort }, otherwise)?;
        }
        for condition in rule.conditions {
            let test = self.equality(condition)?;
            self.go_on_if(condition.left.span, test, otherwise);
        }
        let fits_all = self.frame.cursor == first;
        let value = match rule.result {
            Outcome::Truth(holds) if self.root(result) == Some(TypeId::BOOLEAN) => truth(holds),
            Outcome::Truth(_) => return self.refuse_axiom(rule.span, "an axiom that is no equation"),
            Outcome::Term(term) if self.only_permutes(rule, key, term) => {
                return self.refuse_axiom(rule.span, "an axiom that only exchanges operands");
            }
            Outcome::Term(term) => self.value(term, result)?,
        };
        self.end(rule.span, Action::Return(Some(value)));
        self.resume_at(otherwise);
        Some(fits_all)
    }

    /// Whether rewriting to `term` would go on for ever, as with `f(a, b) == f(b, a)`.
    fn only_permutes(&mut self, rule: &Rule<'a>, key: &str, term: &ast::Expr) -> bool {
        let Some((other, operands)) = application(term) else { return false };
        let mut is_variable =
            |expr: &&ast::Expr| matches!(&expr.kind, ast::ExprKind::Name(id) if self.is_variable(rule, id));
        other == key
            && rule.conditions.is_empty()
            && rule.patterns.iter().chain(&operands).all(&mut is_variable)
    }

    /// Whether both sides are equal, as a Boolean.
    fn equality(&mut self, equality: &Equality) -> Option<Expr> {
        let Some(right) = &equality.right else { return self.value(&equality.left, TypeId::BOOLEAN) };
        let (left, span) = (Box::new(equality.left.clone()), equality.left.span.to(right.span));
        let kind = ast::ExprKind::Binary(ast::BinaryOp::Equal, left, Box::new(right.clone()));
        self.value(&ast::Expr { kind, span }, TypeId::BOOLEAN)
    }
}
