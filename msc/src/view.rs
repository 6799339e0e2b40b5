//! Other views of a high-level chart: without some of its edges, or along one path.

use std::collections::{HashMap, VecDeque};

use crate::chart::reachable;
use crate::{
    Basic, Body, Bound, Chart, Content, Document, EventKind, Expression, Frame, Instance, Item, Name, Node,
    NodeKind, Operator, Target,
};

/// A chart, and those that it refers to.
pub fn part(document: &Document, chart: &Chart) -> Document {
    with_references(document, vec![chart])
}

fn with_references(document: &Document, roots: Vec<&Chart>) -> Document {
    let position = |chart: &Chart| document.charts.iter().position(|it| it.name == chart.name);
    let next = |at: usize| {
        document.charts[at].references().into_iter().filter_map(|it| position(document.chart(&it.text)?))
    };
    let is_used = reachable(document.charts.len(), roots.into_iter().filter_map(position), next);
    let charts = document.charts.iter().zip(is_used).filter(|it| it.1).map(|it| it.0.clone());
    Document { name: document.name.clone(), charts: charts.collect() }
}

/// Takes away the edges of these kinds, and the nodes and charts that only they lead to.
///
/// An edge has the kinds that the node at its head has: its label, its charts, its conditions, and its comment;
/// also `timeout`, if one of its charts begins with one. `*` stands for any text. It fails for a kind that no edge has.
pub fn hide(document: &Document, kinds: &[String]) -> Result<Document, String> {
    let (mut result, mut unused) = (document.clone(), Vec::from_iter(kinds));
    for chart in &mut result.charts {
        let Body::High(nodes) = &mut chart.body else { continue };
        let is_hidden = |node: &Node| {
            let own = kinds_of(document, node);
            let fits = |kind: &String| own.iter().any(|it| fits(&kind.to_lowercase(), &it.to_lowercase()));
            unused.retain(|kind| !fits(kind));
            kinds.iter().any(fits)
        };
        let hidden: Vec<bool> = nodes.iter().map(is_hidden).collect();
        *nodes = without(nodes, hidden);
    }
    if let Some(kind) = unused.first() {
        return Err(format!(
            "no node of a high-level chart has the label, chart, condition or comment `{kind}`"
        ));
    }
    Ok(with_references(&result, document.roots()))
}

fn kinds_of(document: &Document, node: &Node) -> Vec<String> {
    let mut kinds: Vec<_> =
        node.comment.iter().chain([&node.label]).filter(|_| node.kind != NodeKind::Start).cloned().collect();
    if let NodeKind::Condition(condition) = &node.kind {
        kinds.extend(condition.names.iter().cloned());
    }
    for name in node.expression().into_iter().flat_map(Expression::names) {
        kinds.push(name.text.clone());
        if let Some(Chart { body: Body::Basic(basic), .. }) = document.chart(&name.text) {
            let events = basic.events();
            let mut firsts =
                (0..basic.instances.len()).filter_map(|at| events.iter().find(|it| it.instance == at));
            kinds.extend(
                firsts.any(|it| matches!(it.kind, EventKind::Timeout(_))).then(|| "timeout".to_owned()),
            );
        }
    }
    kinds
}

fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|it| it.strip_suffix(last));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

fn without(nodes: &[Node], mut hidden: Vec<bool>) -> Vec<Node> {
    // A connector or condition that only leads into what is hidden is a part of the same edge.
    let leads_nowhere = |at: usize, hidden: &[bool]| {
        matches!(nodes[at].kind, NodeKind::Connector | NodeKind::Condition(_))
            && !nodes[at].next.is_empty()
            && nodes[at].next.iter().all(|to| hidden[*to])
    };
    while let Some(at) = (0..nodes.len()).find(|at| !hidden[*at] && leads_nowhere(*at, &hidden)) {
        hidden[at] = true;
    }
    let start = (!nodes.is_empty()).then_some(0);
    let before = reachable(nodes.len(), start, |at| nodes[at].next.iter().copied());
    let after = reachable(nodes.len(), start, |at| nodes[at].next.iter().copied().filter(|to| !hidden[*to]));
    let kept: Vec<_> = (0..nodes.len()).filter(|at| after[*at] || !before[*at] && !hidden[*at]).collect();
    let is_kept = |bound: &&Bound| {
        bound.target.label().is_none_or(|(name, _)| kept.iter().any(|at| nodes[*at].label == name.text))
    };
    let copy = |node: &Node| Node {
        next: node.next.iter().filter_map(|to| kept.binary_search(to).ok()).collect(),
        bounds: node.bounds.iter().filter(is_kept).cloned().collect(),
        ..node.clone()
    };
    kept.iter().map(|at| copy(&nodes[*at])).collect()
}

/// The shortest path from the start through these nodes, each named by its label or by its chart.
pub fn path(nodes: &[Node], stations: &[String]) -> Result<Vec<usize>, String> {
    let mut path = vec![0];
    for station in stations {
        let is_label = nodes.iter().any(|it| it.label == *station);
        let is_station = |node: &Node| {
            let mut names = node
                .expression()
                .into_iter()
                .flat_map(Expression::names)
                .map(|it| &it.text)
                .chain([&node.label]);
            if is_label { node.label == *station } else { names.any(|it| it.eq_ignore_ascii_case(station)) }
        };
        if !nodes.iter().any(is_station) {
            return Err(format!("no node has the label or chart `{station}`"));
        }
        let from = path[path.len() - 1];
        let (mut open, mut seen) = (VecDeque::from([(from, Vec::new())]), vec![false; nodes.len()]);
        loop {
            let Some((at, way)) = open.pop_front() else {
                let name =
                    if from == 0 { "the start".to_owned() } else { format!("`{}`", nodes[from].label) };
                return Err(format!("no path leads from {name} to `{station}`"));
            };
            if !way.is_empty() && is_station(&nodes[at]) {
                path.extend(way);
                break;
            }
            let new = nodes[at].next.iter().filter(|to| !std::mem::replace(&mut seen[**to], true));
            open.extend(new.map(|to| (*to, [&way[..], &[*to]].concat())));
        }
    }
    Ok(path)
}

/// The charts along a path as one basic chart, followed by those that it still refers to.
pub fn join(document: &Document, chart: &Chart, nodes: &[Node], path: &[usize]) -> Document {
    let mut basic = Basic::default();
    let mut used: Vec<&Chart> = Vec::new();
    let mut open: Vec<&Name> =
        path.iter().rev().filter_map(|at| nodes[*at].expression()).flat_map(Expression::names).collect();
    while let Some(name) = open.pop() {
        let Some(part) =
            document.chart(&name.text).filter(|part| !used.iter().any(|it| it.name == part.name))
        else {
            continue;
        };
        used.push(part);
        open.extend(part.references());
        if let Body::Basic(part) = &part.body {
            let new: Vec<Instance> = part
                .instances
                .iter()
                .filter(|it| !basic.instances.iter().any(|known| known.name == it.name))
                .cloned()
                .collect();
            basic.instances.extend(new);
        }
    }
    let everyone: Vec<_> = (0..basic.instances.len()).collect();
    let label = |step: usize| format!("{}.{step}", nodes[path[step]].label);
    let mut bounds = vec![Vec::new(); path.len()];
    for (step, at) in path.iter().enumerate() {
        for mut bound in nodes[*at].bounds.iter().cloned() {
            if let Target::Label(name, _) | Target::Origin(name, _) = &mut bound.target {
                let is_it = |other: &usize| nodes[path[*other]].label == name.text;
                let mut ahead = (step..path.len()).take_while(|other| *other == step || path[*other] != *at);
                let leads_there = reachable(nodes.len(), [*at], |at| nodes[at].next.iter().copied());
                let is_ahead =
                    nodes.iter().zip(leads_there).any(|(node, leads)| leads && node.label == name.text);
                let Some(other) = (if is_ahead { ahead.find(is_it) } else { (0..step).rfind(is_it) }) else {
                    continue;
                };
                name.text = label(other);
            }
            bounds[step].push(bound);
        }
    }
    let measured: Vec<String> =
        bounds.iter().flatten().filter_map(|it| Some(it.target.label()?.0.text.clone())).collect();
    let mut coregions = HashMap::new();
    for ((step, at), bounds) in path.iter().enumerate().zip(bounds) {
        let node = &nodes[*at];
        let is_measured = !bounds.is_empty() || measured.contains(&label(step));
        let frame = |content| {
            Item::Frame(
                everyone.clone(),
                Frame { label: is_measured.then(|| label(step)), content, bounds, span: node.span },
            )
        };
        let part = if let Some(Expression::Chart(name)) = node.expression() {
            document.chart(&name.text)
        } else {
            None
        };
        match (&node.kind, part) {
            (_, Some(Chart { name, body: Body::Basic(part), .. })) if !ends_early(part) => {
                let place = |it: &Instance| {
                    basic.instances.iter().position(|known| known.name == it.name).unwrap_or_default()
                };
                let mut items = part.items.clone();
                adopt(
                    &mut items,
                    &part.instances.iter().map(place).collect::<Vec<_>>(),
                    step,
                    &mut coregions,
                );
                basic.items.push(Item::Note(name.clone(), node.span));
                basic.items.extend(if is_measured {
                    vec![frame(Content::Inline(Operator::Seq, vec![items]))]
                } else {
                    items
                });
            }
            _ if everyone.is_empty() => {}
            (NodeKind::Reference(expression), _) => {
                basic.items.push(frame(Content::Reference(expression.clone())))
            }
            (NodeKind::Condition(condition), _) => {
                basic.items.push(Item::Condition(everyone.clone(), condition.clone()))
            }
            _ => {}
        }
    }
    let joined = Chart { name: chart.name.clone(), span: chart.span, body: Body::Basic(basic) };
    let charts = [joined].into_iter().chain(used.into_iter().cloned()).collect();
    part(&Document { name: document.name.clone(), charts }, chart)
}

/// An exception leaves its own chart, so that chart has to stay one.
fn ends_early(basic: &Basic) -> bool {
    basic
        .all_items()
        .iter()
        .any(|it| matches!(it, Item::Frame(_, Frame { content: Content::Inline(Operator::Exc, _), .. })))
}

/// Gives items the instances of the joined chart, and labels and coregions of their own.
fn adopt(
    items: &mut [Item],
    instances: &[usize],
    step: usize,
    coregions: &mut HashMap<(usize, usize), usize>,
) {
    let rename = |label: &mut String| *label = format!("{label}_{step}");
    let rename_bounds = |bounds: &mut Vec<Bound>| {
        for bound in bounds {
            if let Target::Label(name, _) | Target::Origin(name, _) = &mut bound.target {
                rename(&mut name.text);
            }
        }
    };
    for item in items {
        match item {
            Item::Event(event) => {
                event.instance = instances[event.instance];
                let count = coregions.len();
                event.coregion = event.coregion.map(|it| *coregions.entry((step, it)).or_insert(count));
                event
                    .label
                    .iter_mut()
                    .chain(event.before.iter_mut().chain(&mut event.after).map(|it| &mut it.text))
                    .for_each(rename);
                rename_bounds(&mut event.bounds);
            }
            Item::Condition(covered, _) => covered.iter_mut().for_each(|it| *it = instances[*it]),
            Item::Frame(covered, frame) => {
                covered.iter_mut().for_each(|it| *it = instances[*it]);
                frame.label.iter_mut().for_each(rename);
                rename_bounds(&mut frame.bounds);
                if let Content::Inline(_, operands) = &mut frame.content {
                    operands.iter_mut().for_each(|operand| adopt(operand, instances, step, coregions));
                }
            }
            Item::Note(..) => {}
        }
    }
}
