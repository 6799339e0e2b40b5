//! Other views of a high-level chart: without some of its edges, or along one path.

use std::collections::{HashMap, VecDeque};

use common::names::matches_glob;

use crate::graph::{live, reachable};
use crate::{
    Basic, Body, Bound, Chart, Content, Document, EventKind, Expression, Frame, Instance, Item, Node,
    NodeKind, Operator, Target,
};

/// A chart, and those that it refers to.
pub fn part(document: &Document, chart: &Chart) -> Document {
    with_references(document, vec![chart])
}

fn with_references(document: &Document, roots: Vec<&Chart>) -> Document {
    let position = |chart: &Chart| document.charts.iter().position(|it| it.name == chart.name);
    let uses = |chart: &Chart| {
        Vec::from_iter(chart.references().into_iter().filter_map(|it| position(document.chart(&it.text)?)))
    };
    let uses = Vec::from_iter(document.charts.iter().map(uses));
    let is_used = reachable(uses.len(), roots.into_iter().filter_map(position), |at| &uses[at]);
    let charts = (0..uses.len()).filter(|&at| is_used[at]).map(|at| document.charts[at].clone());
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
            let fits =
                |kind: &String| own.iter().any(|it| matches_glob(&kind.to_lowercase(), &it.to_lowercase()));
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
    for name in node.references() {
        kinds.push(name.text.clone());
        if let Some(basic) = document.chart(&name.text).and_then(Chart::basic) {
            let events = basic.events();
            let mut firsts =
                (0..basic.instances.len()).filter_map(|at| events.iter().find(|it| it.instance == at));
            if firsts.any(|it| matches!(it.kind, EventKind::Timeout(_))) {
                kinds.push("timeout".to_owned());
            }
        }
    }
    kinds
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
    let before = live(nodes);
    let after = reachable(nodes.len(), start, |at| nodes[at].next.iter().filter(|&&to| !hidden[to]));
    let kept: Vec<_> = (0..nodes.len()).filter(|at| after[*at] || !before[*at] && !hidden[*at]).collect();
    let is_kept =
        |bound: &&Bound| bound.label().is_none_or(|label| kept.iter().any(|&at| nodes[at].label == label));
    let copy = |node: &Node| Node {
        next: node.next.iter().filter_map(|to| kept.binary_search(to).ok()).collect(),
        bounds: node.bounds.iter().filter(is_kept).cloned().collect(),
        ..node.clone()
    };
    kept.iter().map(|at| copy(&nodes[*at])).collect()
}

/// The shortest path from the start through these nodes, each named by its label or by its chart.
pub fn path(nodes: &[Node], waypoints: &[String]) -> Result<Vec<usize>, String> {
    let mut path = vec![0];
    for waypoint in waypoints {
        let is_label = nodes.iter().any(|it| it.label == *waypoint);
        let is_waypoint = |node: &Node| {
            let mut names = node.references().into_iter().map(|it| &it.text).chain([&node.label]);
            if is_label { node.label == *waypoint } else { names.any(|it| it.eq_ignore_ascii_case(waypoint)) }
        };
        if !nodes.iter().any(is_waypoint) {
            return Err(format!("no node has the label or chart `{waypoint}`"));
        }
        let from = path[path.len() - 1];
        let (mut open, mut seen) = (VecDeque::from([(from, Vec::new())]), vec![false; nodes.len()]);
        loop {
            let Some((at, suffix)) = open.pop_front() else {
                let name =
                    if from == 0 { "the start".to_owned() } else { format!("`{}`", nodes[from].label) };
                return Err(format!("no path leads from {name} to `{waypoint}`"));
            };
            if !suffix.is_empty() && is_waypoint(&nodes[at]) {
                path.extend(suffix);
                break;
            }
            let new = nodes[at].next.iter().filter(|to| !std::mem::replace(&mut seen[**to], true));
            open.extend(new.map(|to| (*to, [&suffix[..], &[*to]].concat())));
        }
    }
    Ok(path)
}

/// The charts along a path as one basic chart, followed by those that it still refers to.
pub fn join(document: &Document, chart: &Chart, nodes: &[Node], path: &[usize]) -> Document {
    let used = charts_along(document, nodes, path);
    let (mut instances, mut items) = (Vec::<Instance>::new(), Vec::new());
    for instance in used.iter().filter_map(|it| it.basic()).flat_map(|basic| &basic.instances) {
        if !instances.iter().any(|known| known.name == instance.name) {
            instances.push(instance.clone());
        }
    }
    let column = |it: &Instance| instances.iter().position(|known| known.name == it.name).unwrap_or_default();
    let everyone = Vec::from_iter(0..instances.len());
    let bounds = Vec::from_iter((0..path.len()).map(|step| bounds_at(nodes, path, step)));
    let measured: Vec<_> = bounds.iter().flatten().filter_map(Bound::label).collect();
    let mut coregions = HashMap::new();
    for (step, bounds) in bounds.iter().enumerate() {
        let (node, label) = (&nodes[path[step]], step_label(nodes, path, step));
        let label = (!bounds.is_empty() || measured.contains(&label.as_str())).then_some(label);
        let frame = |content| {
            let frame = Frame { label: label.clone(), content, bounds: bounds.clone(), span: node.span };
            Item::Frame(everyone.clone(), frame)
        };
        if let Some(Expression::Chart(name)) = node.expression()
            && let Some(Chart { name, body: Body::Basic(part), .. }) = document.chart(&name.text)
            && !has_exception(part)
        {
            let mut own = part.items.clone();
            renumber(&mut own, &Vec::from_iter(part.instances.iter().map(column)), step, &mut coregions);
            if label.is_some() {
                own = vec![frame(Content::Inline(Operator::Seq, vec![own]))];
            }
            items.push(Item::Note(name.clone(), node.span));
            items.extend(own);
        } else if !instances.is_empty() {
            match node.kind.clone() {
                NodeKind::Reference(expression) => items.push(frame(Content::Reference(expression))),
                NodeKind::Condition(condition) => items.push(Item::Condition(everyone.clone(), condition)),
                _ => {}
            }
        }
    }
    let body = Body::Basic(Basic { instances, items });
    let joined = Chart { name: chart.name.clone(), span: chart.span, body };
    let charts = [joined].into_iter().chain(used.into_iter().cloned()).collect();
    part(&Document { name: document.name.clone(), charts }, chart)
}

/// The charts that the nodes of a path refer to, directly or not, each once.
fn charts_along<'d>(document: &'d Document, nodes: &[Node], path: &[usize]) -> Vec<&'d Chart> {
    let mut used: Vec<&Chart> = Vec::new();
    let mut open: Vec<_> = path.iter().rev().flat_map(|&at| nodes[at].references()).collect();
    while let Some(name) = open.pop() {
        if let Some(chart) = document.chart(&name.text)
            && !used.iter().any(|it| it.name == chart.name)
        {
            used.push(chart);
            open.extend(chart.references());
        }
    }
    used
}

/// A path may pass a node twice, so each step needs a label of its own.
fn step_label(nodes: &[Node], path: &[usize], step: usize) -> String {
    format!("{}.{step}", nodes[path[step]].label)
}

/// The bounds of a step's node, each measured to the nearest step with its label, or dropped if there is none.
fn bounds_at(nodes: &[Node], path: &[usize], step: usize) -> Vec<Bound> {
    let relabelled = |mut bound: Bound| {
        if let Target::Label(name, _) | Target::Origin(name, _) = &mut bound.target {
            let is_target = |&other: &usize| nodes[path[other]].label == name.text;
            let is_ahead = reachable(nodes.len(), [path[step]], |at| &nodes[at].next);
            let other = if (0..nodes.len()).any(|at| is_ahead[at] && nodes[at].label == name.text) {
                (step..path.len()).take_while(|&it| it == step || path[it] != path[step]).find(is_target)
            } else {
                (0..step).rfind(is_target)
            };
            name.text = step_label(nodes, path, other?);
        }
        Some(bound)
    };
    nodes[path[step]].bounds.iter().cloned().filter_map(relabelled).collect()
}

/// An exception leaves its own chart, so such a chart cannot be inlined.
fn has_exception(basic: &Basic) -> bool {
    let is_exception = |frame: &Frame| matches!(frame.content, Content::Inline(Operator::Exc, _));
    basic.all_items().iter().any(|item| matches!(item, Item::Frame(_, frame) if is_exception(frame)))
}

/// Gives items the instances of the joined chart, and labels and coregions of their own.
fn renumber(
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
                event.label.iter_mut().for_each(rename);
                event.before.iter_mut().chain(&mut event.after).for_each(|name| rename(&mut name.text));
                rename_bounds(&mut event.bounds);
            }
            Item::Condition(covered, _) => covered.iter_mut().for_each(|it| *it = instances[*it]),
            Item::Frame(covered, frame) => {
                covered.iter_mut().for_each(|it| *it = instances[*it]);
                frame.label.iter_mut().for_each(rename);
                rename_bounds(&mut frame.bounds);
                if let Content::Inline(_, operands) = &mut frame.content {
                    operands.iter_mut().for_each(|operand| renumber(operand, instances, step, coregions));
                }
            }
            Item::Note(..) => {}
        }
    }
}
