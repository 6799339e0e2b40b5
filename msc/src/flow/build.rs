//! From charts to their graph.

use std::collections::{HashMap, HashSet};

use common::{Diagnostic, Span};

use super::{Choice, Constraint, Direction, Ends, Flow, Node, Point, Term, guards};
use crate::graph::{live, reachable};
use crate::{
    Basic, Body, Bound, Chart, Content, Document, Expression, Item, NodeKind, Operator, Side, Target, codes,
};

// Counted loops and references multiply, so a short text can stand for a graph that fits no memory.
pub const MAX_NODES: usize = 20_000;
const MAX_TERMS: usize = 500_000;
const MAX_DEPTH: usize = 200;

/// The most paths through one `par`.
const MAX_PAR_PATHS: usize = 256;

pub fn too_large(span: Span) -> Diagnostic {
    let message = format!(
        "with references and counted loops written out, this has more than {MAX_NODES} branches or {MAX_TERMS} events, \
         or is nested more than {MAX_DEPTH} deep"
    );
    Diagnostic::new(codes::STRUCTURE, span, message)
}

pub fn build<'a>(document: &'a Document, chart: &'a Chart) -> Result<Flow<'a>, Diagnostic> {
    let mut builder =
        Builder { document, scope: Scope::default(), flow: Flow::default(), terms: 0, depth: 0 };
    builder.flow.nodes.push(Node::default());
    let last = builder.chart(chart, 0)?;
    builder.flow.nodes[last].is_end = true;
    Ok(builder.flow)
}

struct Builder<'a> {
    document: &'a Document,
    flow: Flow<'a>,
    scope: Scope<'a>,
    terms: usize,
    depth: usize,
}

/// One use of a chart.
#[derive(Default)]
struct Scope<'a> {
    /// The flow's number for each of the chart's instances.
    instances: Vec<usize>,
    /// The points of items and nodes, by their addresses, which stay the same when a loop is written out.
    points: HashMap<(usize, Option<Side>), usize>,
    labels: HashMap<(&'a str, Option<Side>), usize>,
    /// The nodes from which an exception leaves the chart.
    exits: Vec<usize>,
}

/// Appends the operand with an index to a node.
type Operand<'s, 'a> = &'s dyn Fn(&mut Builder<'a>, usize, usize) -> Built;

/// The node at which the graph goes on.
type Built = Result<usize, Diagnostic>;

fn address<T>(it: &T) -> usize {
    std::ptr::from_ref(it).addr()
}

impl<'a> Builder<'a> {
    fn node(&mut self, from: impl IntoIterator<Item = usize>) -> usize {
        let node = self.flow.nodes.len();
        self.flow.nodes.push(Node::default());
        from.into_iter().for_each(|from| self.flow.nodes[from].next.push(node));
        node
    }

    fn append(&mut self, node: usize, term: Term) {
        self.terms += 1;
        self.flow.nodes[node].terms.push(term);
    }

    fn point(&mut self, point: Point<'a>) -> usize {
        self.flow.points.push(point);
        self.flow.points.len() - 1
    }

    fn within_limits(&mut self, span: Span) -> Result<(), Diagnostic> {
        self.terms += 1;
        let is_small =
            self.flow.nodes.len() <= MAX_NODES && self.terms <= MAX_TERMS && self.depth <= MAX_DEPTH;
        if is_small { Ok(()) } else { Err(too_large(span)) }
    }

    fn chart(&mut self, chart: &'a Chart, from: usize) -> Built {
        if !self.flow.charts.iter().any(|it| std::ptr::eq(*it, chart)) {
            self.flow.charts.push(chart);
        }
        self.depth += 1;
        self.within_limits(chart.span)?;
        let outer = std::mem::take(&mut self.scope);
        let last = match &chart.body {
            Body::Basic(basic) => {
                self.declare(basic);
                vec![self.items(&basic.items, from)?]
            }
            Body::High(nodes) => self.graph(nodes, from)?,
        };
        self.depth -= 1;
        let Scope { exits, .. } = std::mem::replace(&mut self.scope, outer);
        Ok(match (&last[..], &exits[..]) {
            ([only], []) => *only,
            _ => self.node(last.into_iter().chain(exits)),
        })
    }

    /// Makes the points of a basic chart, in order, and what relates them.
    fn declare(&mut self, basic: &'a Basic) {
        for instance in &basic.instances {
            let known = self.flow.instance_named(&instance.name);
            self.scope.instances.push(known.unwrap_or(self.flow.instances.len()));
            if known.is_none() {
                self.flow.instances.push(instance);
            }
        }
        let all = basic.all_items();
        let measured = all.iter().flat_map(|item| item.bounds()).filter_map(Bound::label);
        self.declare_items(&basic.items, &measured.collect());
        for item in &all {
            item.bounds().iter().for_each(|bound| self.constrain(bound, address(*item), |a, b| a <= b));
            if let Item::Event(event) = item {
                let own = self.scope.points[&(address(*item), None)];
                let labelled =
                    |name: &crate::Name| self.scope.labels.get(&(name.text.as_str(), None)).copied();
                self.flow.orderings.extend(event.before.iter().filter_map(labelled).map(|it| (own, it)));
                self.flow.orderings.extend(event.after.iter().filter_map(labelled).map(|it| (it, own)));
            }
        }
    }

    fn declare_items(&mut self, items: &'a [Item], measured: &HashSet<&str>) {
        for item in items {
            match item {
                Item::Event(event) => {
                    let point = self.point(Point::Event(self.scope.instances[event.instance], event));
                    self.scope.points.insert((address(item), None), point);
                    self.scope.labels.extend(event.label.as_deref().map(|it| ((it, None), point)));
                }
                Item::Condition(covered, condition) => {
                    let mut instances: Vec<_> = covered.iter().map(|it| self.scope.instances[*it]).collect();
                    instances.sort_unstable();
                    let is_global = covered.len() == self.scope.instances.len();
                    let point = self.point(Point::Condition { instances, is_global, condition });
                    self.scope.points.insert((address(item), None), point);
                }
                Item::Frame(_, frame) => {
                    let label = frame.label.as_deref();
                    let is_measured =
                        !frame.bounds.is_empty() || label.is_some_and(|it| measured.contains(it));
                    let top = is_measured.then(|| self.point(Point::Side(Side::Top, 0)));
                    item.operands().iter().for_each(|operand| self.declare_items(operand, measured));
                    if let Some(top) = top {
                        self.declare_sides(top, address(item), label);
                    }
                }
                Item::Note(..) => {}
            }
        }
    }

    fn declare_sides(&mut self, top: usize, address: usize, label: Option<&'a str>) {
        let bottom = self.point(Point::Side(Side::Bottom, top));
        self.flow.points[top] = Point::Side(Side::Top, bottom);
        for (side, point) in [(Side::Top, top), (Side::Bottom, bottom)] {
            self.scope.points.insert((address, Some(side)), point);
            self.scope.labels.extend(label.map(|it| ((it, Some(side)), point)));
        }
    }

    /// Adds a bound of the item or node at `address`. `precedes` is the order of two points.
    fn constrain(&mut self, bound: &'a Bound, address: usize, precedes: impl Fn(usize, usize) -> bool) {
        let own = |side| self.scope.points.get(&(address, side)).copied();
        let Some(point) = own(bound.side).or(own(Some(Side::Top))) else { return };
        let ends = match (&bound.target, own(Some(Side::Top)).zip(own(Some(Side::Bottom)))) {
            (Target::Start, _) => Ends::Absolute(point),
            (Target::Implicit, Some((top, bottom))) => Ends::Between(top, bottom, Direction::Forward),
            (Target::Implicit, None) => Ends::Implicit(point),
            (Target::Label(name, side) | Target::Origin(name, side), _) => {
                let Some(&other) = self.scope.labels.get(&(name.text.as_str(), *side)) else { return };
                match (matches!(bound.target, Target::Origin(..)), precedes(point, other)) {
                    (false, true) => Ends::Between(point, other, Direction::AsDrawn),
                    (false, false) => Ends::Between(other, point, Direction::AsDrawn),
                    (true, _) if precedes(other, point) => Ends::Between(other, point, Direction::Forward),
                    (true, _) => Ends::Between(point, other, Direction::Backward),
                }
            }
        };
        self.flow.constraints.push(Constraint { ends, window: &bound.window, span: bound.span });
    }

    fn items(&mut self, items: &'a [Item], mut at: usize) -> Built {
        let mut coregions = HashSet::new();
        for item in items {
            let point = self.scope.points.get(&(address(item), None)).copied().unwrap_or_default();
            match item {
                Item::Event(event) => {
                    let is_beside = event.coregion.is_some_and(|it| !coregions.insert(it));
                    self.append(at, if is_beside { Term::Beside(point) } else { Term::Point(point) });
                }
                Item::Condition(_, condition) => {
                    at = if guards::asks_by_name(condition) { self.node([at]) } else { at };
                    self.append(at, Term::Point(point));
                }
                Item::Frame(covered, frame) => {
                    self.side(address(item), Side::Top, at);
                    let among = Some(covered.iter().map(|it| self.scope.instances[*it]).collect());
                    let choice = Choice { span: frame.span, among };
                    at = match &frame.content {
                        Content::Reference(expression) => self.expression(expression, &choice, at)?,
                        Content::Inline(operator, operands) => {
                            let operand: Operand = &|this, index, at| this.items(&operands[index], at);
                            self.compose(*operator, operands.len(), operand, &choice, at)?
                        }
                    };
                    self.side(address(item), Side::Bottom, at);
                }
                Item::Note(..) => {}
            }
        }
        Ok(at)
    }

    fn side(&mut self, address: usize, side: Side, at: usize) {
        if let Some(&point) = self.scope.points.get(&(address, Some(side))) {
            self.append(at, Term::Point(point));
        }
    }

    /// Appends a high-level chart, and gives the nodes of its ends.
    fn graph(&mut self, nodes: &'a [crate::Node], from: usize) -> Result<Vec<usize>, Diagnostic> {
        let live = live(nodes);
        let measured: HashSet<_> = nodes.iter().flat_map(|it| &it.bounds).filter_map(Bound::label).collect();
        let is_measured =
            |node: &crate::Node| !node.bounds.is_empty() || measured.contains(node.label.as_str());
        let mut owners = HashMap::new();
        for (at, node) in nodes.iter().enumerate().filter(|(_, node)| is_measured(node)) {
            let top = self.point(Point::Side(Side::Top, 0));
            self.declare_sides(top, address(node), Some(&node.label));
            owners.extend([(top, at), (top + 1, at)]);
        }
        let precedes = |a, b| {
            let (from, to) = (owners[&a], owners[&b]);
            from == to && a < b || reachable(nodes.len(), nodes[from].next.clone(), |at| &nodes[at].next)[to]
        };
        for node in nodes {
            node.bounds.iter().for_each(|bound| self.constrain(bound, address(node), precedes));
        }
        let entries: Vec<_> = (0..nodes.len()).map(|at| self.node((at == 0).then_some(from))).collect();
        let mut ends = Vec::new();
        for (position, node) in nodes.iter().enumerate().filter(|(at, _)| live[*at]) {
            let (mut at, choice) = (entries[position], Choice { span: node.span, among: None });
            self.side(address(node), Side::Top, at);
            match &node.kind {
                NodeKind::Start | NodeKind::Connector => {}
                NodeKind::End => ends.push(at),
                NodeKind::Condition(condition) => {
                    let point =
                        self.point(Point::Condition { instances: Vec::new(), is_global: true, condition });
                    self.append(at, Term::Point(point));
                }
                NodeKind::Reference(expression) => at = self.expression(expression, &choice, at)?,
            }
            self.side(address(node), Side::Bottom, at);
            self.flow.nodes[at].next.extend(node.next.iter().map(|to| entries[*to]));
            self.flow.nodes[at].choice = Some(choice);
        }
        Ok(ends)
    }

    fn expression(&mut self, expression: &'a Expression, choice: &Choice, at: usize) -> Built {
        match expression {
            Expression::Empty => Ok(at),
            Expression::Chart(name) => {
                let missing =
                    || Diagnostic::new(codes::NAME, name.span, format!("there is no chart `{name}`"));
                let chart = self.document.chart(&name.text).ok_or_else(missing)?;
                let first = self.node([at]);
                self.flow.nodes[first].chart = Some(chart.name.clone());
                self.chart(chart, first)
            }
            Expression::Composed(operator, operands) => {
                let operand: Operand = &|this, index, at| this.expression(&operands[index], choice, at);
                self.compose(*operator, operands.len(), operand, choice, at)
            }
        }
    }

    fn compose(
        &mut self,
        operator: Operator,
        count: usize,
        add: Operand<'_, 'a>,
        choice: &Choice,
        mut at: usize,
    ) -> Built {
        let span = choice.span;
        let branch = |this: &mut Self, index: usize, from: usize, title: String| {
            this.within_limits(span)?;
            this.flow.nodes[from].choice = Some(choice.clone());
            let first = this.node([from]);
            this.flow.nodes[first].branch = Some(title);
            add(this, index, first)
        };
        self.depth += 1;
        let last = match operator {
            Operator::Seq => (0..count).try_fold(at, |at, index| add(self, index, at))?,
            Operator::Alt => {
                let ends =
                    (0..count).map(|index| branch(self, index, at, format!("alternative {}", index + 1)));
                let ends = ends.collect::<Result<Vec<_>, _>>()?;
                self.node(ends)
            }
            Operator::Opt => {
                let end = branch(self, 0, at, "the option".to_owned())?;
                self.node([at, end])
            }
            Operator::Exc => {
                let end = branch(self, 0, at, "the exception".to_owned())?;
                self.scope.exits.push(end);
                self.node([at])
            }
            Operator::Loop(least, most) => {
                for _ in 0..least.unwrap_or_default() {
                    self.within_limits(span)?;
                    at = add(self, 0, at)?;
                }
                let mut exits = Vec::new();
                for _ in least.unwrap_or_default()..most.unwrap_or_default() {
                    exits.push(at);
                    at = branch(self, 0, at, "a round".to_owned())?;
                }
                if most.is_none() {
                    at = self.node([at]);
                    let end = branch(self, 0, at, "a round".to_owned())?;
                    self.flow.nodes[end].next.push(at);
                }
                self.node(exits.into_iter().chain(least.map(|_| at)))
            }
            Operator::Par => self.parallel(count, add, span, at)?,
        };
        self.depth -= 1;
        Ok(last)
    }

    /// A branch for each combination of paths through the operands.
    fn parallel(&mut self, count: usize, add: Operand<'_, 'a>, span: Span, at: usize) -> Built {
        let error = |message: &str| Diagnostic::new(codes::STRUCTURE, span, message);
        let too_many = || error(&format!("there are more than {MAX_PAR_PATHS} ways through this `par`"));
        let mut combinations: Vec<Vec<Vec<Term>>> = vec![Vec::new()];
        let outer_exits = std::mem::take(&mut self.scope.exits);
        for index in 0..count {
            let first = self.node([]);
            self.flow.operands.push(first);
            add(self, index, first)?;
            if !self.scope.exits.is_empty() {
                return Err(error("sdlv cannot follow an exception out of a `par`"));
            }
            if self.flow.loops_from(first) {
                self.flow.shortened.push(span);
            }
            let paths =
                self.flow.complete_paths(first, MAX_PAR_PATHS / combinations.len()).ok_or_else(too_many)?;
            let terms =
                |path: &Vec<usize>| path.iter().flat_map(|&at| self.flow.nodes[at].terms.clone()).collect();
            let extended = |known: &Vec<_>, path| [known.clone(), vec![terms(path)]].concat();
            combinations =
                combinations.iter().flat_map(|it| paths.iter().map(|path| extended(it, path))).collect();
        }
        self.scope.exits = outer_exits;
        let mut ends = Vec::new();
        for combination in combinations {
            let node = self.node([at]);
            self.append(node, Term::Par(combination));
            self.terms += self.flow.points_of(node).len();
            self.within_limits(span)?;
            ends.push(node);
        }
        Ok(self.node(ends))
    }
}
