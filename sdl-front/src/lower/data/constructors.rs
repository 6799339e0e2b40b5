//! Sorts whose values are terms, such as `push(push(void, 1), 2)`.
//!
//! A term is held in postfix order, as a string with one struct for each literal and constructor in it. That
//! has a tag, the operands of other sorts, and the lengths of all subterms but the last. Its other fields
//! are zero, so that equal terms are equal strings.

use std::sync::Arc;

use common::Span;
use if_ir::{Comparison, Expr, ExprKind, Field, NodeId, Op, Range, Sort, SortId, SortKind, Value};
use rustc_hash::FxHashSet;

use super::axioms::application;
use super::sorts::Origin;
use super::{Shape, TypeId};
use crate::ast::{self, Equation, EquationKind, Name, Properties};
use crate::ir::{compare, int, ordinal};
use crate::lower::names::{ScopeId, operator_key};
use crate::lower::{Lowerer, all};

/// A literal, or an operator that makes new values.
pub(in crate::lower) struct Constructor<'a> {
    pub(super) name: &'a Name,
    pub(super) operands: Vec<TypeId>,
}

/// The left side of each equation.
fn left_sides<'e>(equations: &'e [Equation], found: &mut Vec<&'e ast::Expr>) {
    for equation in equations {
        match &equation.kind {
            EquationKind::ForAll { equations, .. } => left_sides(equations, found),
            EquationKind::Rule { equality, .. } => found.push(match (&equality.left.kind, &equality.right) {
                (ast::ExprKind::Unary(ast::UnaryOp::Not, term), None) => term,
                _ => &equality.left,
            }),
            EquationKind::Informal(_) => {}
        }
    }
}

fn sum(op: Op, a: Expr, b: Expr) -> Expr {
    Expr::apply(SortId::INTEGER, op, vec![a, b])
}

fn length(term: &Expr) -> Expr {
    Expr::apply(SortId::INTEGER, Op::Length, vec![term.clone()])
}

/// The field of each operand of each constructor. The last subterm has none.
fn fields(owner: TypeId, constructors: &[Constructor]) -> Vec<Vec<Option<u32>>> {
    let mut numbers = 1..;
    let of_constructor = |Constructor { operands, .. }: &Constructor| {
        let last = operands.iter().rposition(|&it| it == owner);
        (0..operands.len()).map(|at| if Some(at) == last { None } else { numbers.next() }).collect()
    };
    constructors.iter().map(of_constructor).collect()
}

impl<'a> Lowerer<'a> {
    /// The literals of `owner`, and its operators that give one of its values and have no definition,
    /// provided that some axiom takes one of those apart.
    pub(super) fn constructors(
        &mut self,
        owner: TypeId,
        scope: ScopeId,
        text: &'a Properties,
    ) -> Option<Arc<[Constructor<'a>]>> {
        let mut sides = Vec::new();
        left_sides(&text.axioms, &mut sides);
        let sides: Vec<_> = sides.into_iter().filter_map(application).collect();
        let bodies = text.definitions.iter().map(|it| operator_key(&it.name.name));
        let defined: FxHashSet<_> = sides.iter().map(|(key, _)| *key).chain(bodies).collect();
        let patterns = sides.iter().flat_map(|(_, operands)| operands).filter_map(|it| application(it));
        let taken_apart: FxHashSet<_> =
            patterns.filter(|(_, it)| !it.is_empty()).map(|(key, _)| key).collect();
        if taken_apart.is_empty() {
            return None;
        }
        let mut found = Vec::new();
        for signature in text.operators.iter().filter(|it| !defined.contains(operator_key(&it.name))) {
            if self.sort_named(scope, &signature.result) == Some(owner) {
                let operands = all(signature.arguments.iter().map(|it| self.sort_named(scope, it)))?;
                found.push(Constructor { name: &signature.name, operands });
            }
        }
        found.iter().find(|it| taken_apart.contains(operator_key(it.name)))?;
        let literals = text.literals.iter().filter(|it| !defined.contains(it.key()));
        Some(literals.map(|name| Constructor { name, operands: Vec::new() }).chain(found).collect())
    }

    /// The string that holds the terms of `owner`.
    pub(super) fn term_kind(
        &mut self,
        owner: TypeId,
        name: &Name,
        constructors: &[Constructor],
    ) -> Option<SortKind> {
        let tags = SortKind::Literals(constructors.iter().map(|it| it.name.text().to_owned()).collect());
        let mut all =
            vec![Field { name: "operator".to_owned(), sort: self.part_of_term(owner, name, "tag", tags) }];
        let operands = constructors.iter().flat_map(|it| &it.operands);
        for (&sort, field) in operands.zip(fields(owner, constructors).into_iter().flatten()) {
            let Some(field) = field else { continue };
            let sort = if sort == owner { SortId::INTEGER } else { self.sort(sort)? };
            if self.model.sorts.holds(sort, &SortKind::Time) {
                return self.refuse(name.span, format!("a Time within the terms of `{name}`"));
            }
            all.push(Field { name: format!("operand_{field}"), sort });
        }
        Some(SortKind::String(self.part_of_term(owner, name, "node", SortKind::Struct(all))))
    }

    fn part_of_term(&mut self, owner: TypeId, name: &Name, what: &str, kind: SortKind) -> SortId {
        let sort = Sort { name: format!("{name}_{what}"), kind, range: Range::All };
        let parts = || sort.components().into_iter().map(|it| self.data.origins[&it]);
        let (depth, size) =
            (parts().map(|it| it.depth).max().unwrap_or(0), parts().map(|it| it.size).sum::<u64>());
        let sort = self.model.sorts.push(sort);
        self.data.origins.insert(sort, Origin { of: owner, depth: depth + 1, size: size.max(1) });
        self.data.term_nodes.insert(sort);
        sort
    }

    /// Refuses to make up values of a sort that holds terms, since most strings are none.
    pub(in crate::lower) fn needs_no_terms(&mut self, sort: SortId, span: Span, source: &str) -> Option<()> {
        let mut todo = if self.data.term_nodes.is_empty() { Vec::new() } else { vec![sort] };
        let mut seen = FxHashSet::default();
        while let Some(part) = todo.pop() {
            if self.data.term_nodes.contains(&part) {
                let name = self.data.types[self.data.origin(part)?].name;
                return self.refuse(span, format!("a value of `{name}`, which axioms build, from {source}"));
            }
            todo.extend(self.model.sorts[part].components().into_iter().filter(|&it| seen.insert(it)));
        }
        Some(())
    }

    fn layout(&mut self, owner: TypeId, tag: usize) -> Option<Layout> {
        let Shape::Terms(constructors) = self.data.types[owner].shape.clone() else { return None };
        let term = self.plain_sort(owner)?;
        let node = self.model.sorts.part_sort(term, None)?;
        let operands =
            constructors[tag].operands.iter().copied().zip(fields(owner, &constructors).swap_remove(tag));
        Some(Layout { term, node, fields: self.model.sorts[node].components(), operands: operands.collect() })
    }

    /// The term that the constructor at `tag` makes of `operands`.
    pub(in crate::lower) fn construct(
        &mut self,
        owner: TypeId,
        tag: usize,
        operands: Vec<Expr>,
        span: Span,
    ) -> Option<Expr> {
        let layout = self.layout(owner, tag)?;
        let make = |this: &mut Self, operands: Vec<Expr>| {
            let zero = |&sort: &SortId| Expr::constant(sort, this.model.sorts.zero(sort));
            let mut parts: Vec<_> = layout.fields.iter().map(zero).collect();
            parts[0].kind = ExprKind::Constant(Value::Int(tag as i64));
            let mut subterms = Vec::new();
            for (operand, &(sort, field)) in operands.into_iter().zip(&layout.operands) {
                if let Some(field) = field {
                    parts[field as usize] = if sort == owner { length(&operand) } else { operand.clone() };
                }
                if sort == owner {
                    subterms.push(operand);
                }
            }
            let node = this.fold(layout.node, Op::MakeStruct, parts, span)?;
            let last = this.fold(layout.term, Op::MkString, vec![node], span)?;
            let prepend = |rest, it| this.fold(layout.term, Op::Concat, vec![it, rest], span);
            subterms.into_iter().rev().try_fold(last, prepend)
        };
        // An operand that is needed twice must be evaluated only once.
        if layout.operands.iter().any(|(sort, field)| *sort == owner && field.is_some()) {
            return self.through_operator("construct", operands, layout.term, span, make);
        }
        make(self, operands)
    }

    /// The operands of `term`, with their sorts. Leaves for `otherwise` unless its constructor is at `tag`.
    pub(super) fn take_apart(
        &mut self,
        owner: TypeId,
        tag: usize,
        term: &Expr,
        otherwise: NodeId,
        span: Span,
    ) -> Option<Vec<(Expr, TypeId)>> {
        let layout = self.layout(owner, tag)?;
        let node = Expr::apply(layout.node, Op::Last, vec![term.clone()]);
        let field = |at: u32| Expr::apply(layout.fields[at as usize], Op::Field(at), vec![node.clone()]);
        let has_tag = compare(Comparison::Equal, field(0), ordinal(layout.fields[0], tag as i64));
        self.go_on_if(span, has_tag, otherwise);
        let mut start = int(1);
        let operand = |&(sort, at): &(TypeId, Option<u32>)| {
            let size = at.map_or_else(|| sum(Op::Subtract, length(term), start.clone()), field);
            if sort != owner {
                return (size, sort);
            }
            let subterm =
                Expr::apply(layout.term, Op::Substring, vec![term.clone(), start.clone(), size.clone()]);
            start = sum(Op::Add, start.clone(), size);
            (subterm, sort)
        };
        Some(layout.operands.iter().map(operand).collect())
    }
}

/// How the terms of one constructor are held.
struct Layout {
    term: SortId,
    node: SortId,
    /// The sorts of a node's fields.
    fields: Vec<SortId>,
    /// The sort of each operand, and its field.
    operands: Vec<(TypeId, Option<u32>)>,
}
