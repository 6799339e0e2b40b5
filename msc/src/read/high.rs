//! High-level charts: with `initial` and `connect` as since 2004, or with `expr` and `seq` as before.

use super::cursor::{Cursor, Read};
use super::{add_unnamed, bounds, ends_chart, expression, name_error, structure_error};
use crate::chart::position;
use crate::{Document, Expression, Name, Node, NodeKind, Operator};

/// Whether the body of a chart is a graph.
pub fn begins(cursor: &Cursor) -> bool {
    let mut at = 0;
    // The start need not come first.
    while cursor.is_ahead(at + 1, ":") && !cursor.is_ahead(at + 2, "instance") || cursor.is_ahead(at, "text")
    {
        while !cursor.is_any_ahead(at, &[";", ""]) {
            at += 1;
        }
        at += 1;
    }
    cursor.is_any_ahead(at, &["initial", "expr"]) && !cursor.is_ahead(at + 1, ":")
}

/// The nodes up to the end of the chart or of an `expr`, with the start first.
pub fn nodes(cursor: &mut Cursor, document: &mut Document, chart: &str) -> Vec<Node> {
    let mut nodes: Vec<(Node, Vec<Name>)> = Vec::new();
    while !ends_chart(cursor) && !cursor.is_keyword(&["endexpr"]) {
        let result = if cursor.is_keyword(&["text"]) {
            cursor.skip_declaration()
        } else {
            node(cursor, document, chart).map(|node| nodes.push(node))
        };
        cursor.recover(result);
    }
    nodes.sort_by_key(|(node, _)| node.kind != NodeKind::Start);
    let labels: Vec<String> = nodes.iter().map(|(node, _)| node.label.clone()).collect();
    // A node with a syntax error is missing, and lines to it would be errors of their own.
    let has_all_nodes = cursor.errors.is_empty();
    let linked = nodes.into_iter().enumerate().map(|(at, (mut node, next))| {
        if labels[..at].contains(&node.label) {
            let what =
                if node.label.is_empty() { "start".to_owned() } else { format!("node `{}`", node.label) };
            cursor.errors.push(name_error(node.span, format!("there is another {what}")));
        }
        for name in next {
            match position(labels.iter().map(String::as_str), &name.text) {
                Some(to) if !node.next.contains(&to) => node.next.push(to),
                None if has_all_nodes => {
                    let message = format!("there is no node `{}`", name.text);
                    cursor.errors.push(name_error(name.span, message));
                }
                _ => {}
            }
        }
        node
    });
    linked.collect()
}

/// A node, and the labels of its successors.
fn node(cursor: &mut Cursor, document: &mut Document, chart: &str) -> Read<(Node, Vec<Name>)> {
    let start = cursor.at;
    if cursor.is_keyword(&["initial", "expr"]) {
        let is_old = cursor.bump().text.eq_ignore_ascii_case("expr");
        let next = if is_old { labels(cursor)? } else { successors(cursor)? };
        let node = Node::new("", NodeKind::Start, cursor.span_from(start));
        return Ok((Node { comment: cursor.end()?, ..node }, next));
    }
    let label = cursor.name("the label of a node")?;
    cursor.expect(":")?;
    let kind = if cursor.eat("final") || cursor.eat("end") {
        NodeKind::End
    } else if cursor.is("connect") || cursor.is("goto") {
        // Before 2004 `connect` is the node, and `seq` leads on.
        cursor.at += usize::from(cursor.is_ahead(1, "seq"));
        NodeKind::Connector
    } else if cursor.eat("condition") {
        NodeKind::Condition(expression::condition(cursor)?)
    } else if cursor.eat("reference") {
        NodeKind::Reference(expression::expression(cursor)?)
    } else if cursor.is("expr") {
        NodeKind::Reference(parallel(cursor, document, &format!("{chart}.{}", label.text))?)
    } else {
        NodeKind::Reference(expression::operand(cursor)?)
    };
    let mut node = Node::new(label.text, kind, cursor.span_from(start));
    node.comment = cursor.comment()?;
    while bounds::begin(cursor) {
        node.bounds.extend(bounds::list(cursor)?);
        // A node without successors ends with its last bound.
        let goes_on = cursor.is_any_ahead(1, &["time", "top", "bottom", "connect", "goto", "seq"]);
        cursor.at += usize::from(cursor.is(";") && goes_on && !cursor.is_ahead(2, ":"));
    }
    let next = successors(cursor)?;
    node.comment = cursor.end()?.or(node.comment);
    if node.expression().is_none() && !node.bounds.is_empty() {
        return Err(structure_error(node.span, "only a reference can have time bounds"));
    }
    if node.kind == NodeKind::End && !next.is_empty() {
        return Err(structure_error(node.span, "nothing can follow an end"));
    }
    Ok((node, next))
}

/// `expr ... endexpr par expr ... endexpr`. Each operand becomes a chart.
fn parallel(cursor: &mut Cursor, document: &mut Document, name: &str) -> Read<Expression> {
    let mut number = 0;
    let operands = cursor.list("par", |cursor| {
        number += 1;
        let name = Name { text: format!("{name}.{number}"), span: cursor.peek().span };
        if !cursor.is_keyword(&["expr"]) {
            return Err(cursor.expected("`expr`"));
        }
        let inner = cursor.nested(|cursor| Ok(nodes(cursor, document, &name.text)))?;
        cursor.expect("endexpr")?;
        Ok(add_unnamed(document, name, inner))
    })?;
    Ok(Expression::Composed(Operator::Par, operands))
}

fn successors(cursor: &mut Cursor) -> Read<Vec<Name>> {
    let leads_on = cursor.eat("seq") || cursor.eat("connect") || cursor.eat("goto");
    if leads_on && !cursor.is(";") { labels(cursor) } else { Ok(Vec::new()) }
}

fn labels(cursor: &mut Cursor) -> Read<Vec<Name>> {
    let is_enclosed = cursor.eat("(");
    let mut labels = vec![cursor.name("the label of a node")?];
    while cursor.eat(",") || cursor.eat("alt") {
        labels.push(cursor.name("the label of a node")?);
    }
    if is_enclosed {
        cursor.expect(")")?;
    }
    Ok(labels)
}
