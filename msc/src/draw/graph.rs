//! Directed graphs with labels: high-level charts, and whatever else a caller has to draw.

use super::layers::{Link, Placement, Route, place};
use super::{EM, LINE, Notes, Pair, Picture, area, arrowhead, clip, escape, path, text_at, width};
use crate::write::{joined, list};
use crate::{Bound, Node, NodeKind};

const MAX_LABEL: usize = 48;
const MARGIN: Pair = (12.0, 34.0);

/// A graph to draw.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Its title.
    pub name: String,
    /// The first is drawn at the top.
    pub vertices: Vec<Vertex>,
    /// Its arcs.
    pub arcs: Vec<Arc>,
    /// Lines below it.
    pub legend: Vec<String>,
}

/// A vertex.
#[derive(Clone, Debug)]
pub struct Vertex {
    /// Its text, line by line.
    pub lines: Vec<String>,
    /// Its symbol.
    pub shape: Shape,
    /// Whether it is pointed out.
    pub is_marked: bool,
    /// The names of the boxes around it, outermost first. Only DOT draws them.
    pub groups: Vec<String>,
}

/// The symbol of a vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A triangle that points down.
    Start,
    /// A triangle that points up.
    End,
    /// A small circle.
    Point,
    /// A hexagon.
    Condition,
    /// A box with round corners.
    Rounded,
    /// A box.
    Box,
}

/// An arc between the vertices at two positions.
#[derive(Clone, Debug)]
pub struct Arc {
    /// Its tail.
    pub from: usize,
    /// Its head.
    pub to: usize,
    /// Its text, line by line.
    pub lines: Vec<String>,
    /// Whether its line is broken.
    pub is_dashed: bool,
}

impl Vertex {
    /// A plain vertex.
    pub fn new(shape: Shape, lines: impl IntoIterator<Item = String>) -> Self {
        Self { lines: lines.into_iter().collect(), shape, is_marked: false, groups: Vec::new() }
    }

    fn has_text(&self) -> bool {
        !matches!(self.shape, Shape::Start | Shape::End | Shape::Point)
    }

    /// The size of its symbol.
    fn size(&self) -> Pair {
        let text = extent(&self.lines);
        match self.shape {
            Shape::Start | Shape::End => (22.0, 16.0),
            Shape::Point => (10.0, 10.0),
            _ => (text.0 + 28.0, text.1 + 14.0),
        }
    }
}

fn extent(lines: &[String]) -> Pair {
    let widest = lines.iter().map(|it| width(it).min(MAX_LABEL)).max().unwrap_or_default();
    (widest as f64 * EM, lines.len() as f64 * LINE)
}

fn lines_at((x, y): Pair, class: &str, lines: &[String]) -> String {
    let top = y - extent(lines).1 / 2.0 + 11.5;
    let line = |at: usize| text_at(x, top + at as f64 * LINE, class, &clip(&lines[at], MAX_LABEL));
    (0..lines.len()).map(line).collect()
}

/// A string of DOT, in which `\` and `&` start escapes.
fn quoted(lines: &[String]) -> String {
    let escape = |it: &String| {
        clip(it, 4 * MAX_LABEL).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!("\"{}\"", joined(lines.iter().map(escape), "\\n"))
}

impl Graph {
    /// The graph of a high-level chart.
    pub fn of(name: &str, nodes: &[Node], notes: &Notes) -> Self {
        let numbers = |node: &Node| notes.numbers(node.span, &node.bounds);
        let vertices = nodes.iter().map(|node| {
            let (shape, text) = match &node.kind {
                NodeKind::Start => (Shape::Start, String::new()),
                NodeKind::End => (Shape::End, node.label.clone()),
                NodeKind::Connector => (Shape::Point, node.label.clone()),
                NodeKind::Condition(condition) => (Shape::Condition, format!("{}: {condition}", node.label)),
                NodeKind::Reference(expression) => (Shape::Rounded, format!("{}: {expression}", node.label)),
            };
            let title =
                numbers(node).iter().fold(text, |text, it| format!("{text} ({it})")).trim_start().to_owned();
            let mut lines = vec![title];
            lines.extend(node.bounds.iter().map(Bound::to_string).chain(node.comment.clone()));
            Vertex { is_marked: !numbers(node).is_empty(), ..Vertex::new(shape, lines) }
        });
        let arcs = nodes.iter().enumerate().flat_map(|(from, node)| {
            node.next.iter().map(move |&to| Arc { from, to, lines: Vec::new(), is_dashed: false })
        });
        let legend = notes.legend(nodes.iter().flat_map(numbers));
        Self { name: format!("msc {name}"), vertices: vertices.collect(), arcs: arcs.collect(), legend }
    }

    /// One line for each vertex, with the names of its successors.
    pub fn text(&self) -> String {
        let name = |vertex: &Vertex| match (vertex.shape, vertex.lines.join("; ")) {
            (Shape::Start, text) => format!("start {text}"),
            (Shape::End, text) => format!("{text}: end"),
            (_, text) => text,
        };
        let names: Vec<_> = self.vertices.iter().map(|it| clip(name(it).trim(), 2 * MAX_LABEL)).collect();
        let widest = names.iter().map(|it| width(it)).max().unwrap_or_default();
        let mut text = String::new();
        for (at, name) in names.iter().enumerate() {
            let arcs = self.arcs.iter().filter(|arc| arc.from == at);
            let next = list(arcs.filter_map(|arc| names[arc.to].split([':', ' ']).next()));
            text += &if next.is_empty() {
                format!("{name}\n")
            } else {
                format!("{name:widest$} ──> {next}\n")
            };
        }
        text.extend(self.legend.iter().map(|it| clip(it, usize::MAX) + "\n"));
        text
    }

    /// Graphs side by side, in the language of Graphviz.
    pub fn dot(name: &str, graphs: &[Self]) -> String {
        let mut text = format!("digraph {} {{\n  fontname=Helvetica;\n", quoted(&[name.to_owned()]));
        text += "  node [fontname=Helvetica, fontsize=11];\n  edge [fontname=Helvetica, fontsize=9];\n";
        for (number, graph) in graphs.iter().enumerate() {
            let title = [std::slice::from_ref(&graph.name), &graph.legend].concat();
            text += &format!("  subgraph cluster_{number} {{\n    label={};\n", quoted(&title));
            graph.dot_group(number, &Vec::from_iter(0..graph.vertices.len()), 0, &mut text);
            for Arc { from, to, lines, is_dashed } in &graph.arcs {
                let style = if *is_dashed { ", style=dashed" } else { "" };
                text +=
                    &format!("    v{number}_{from} -> v{number}_{to} [label={}{style}];\n", quoted(lines));
            }
            text += "  }\n";
        }
        text + "}\n"
    }

    fn dot_group(&self, number: usize, members: &[usize], depth: usize, text: &mut String) {
        let (indent, mut done) = ("  ".repeat(depth + 2), Vec::new());
        for &at in members {
            let vertex = &self.vertices[at];
            let Some(group) = vertex.groups.get(depth) else {
                let shape = match vertex.shape {
                    Shape::Start => "invtriangle, width=0.25, height=0.2",
                    Shape::End => "triangle, width=0.25, height=0.2",
                    Shape::Point => "circle, width=0.12",
                    Shape::Condition => "hexagon",
                    Shape::Rounded => "box, style=rounded",
                    Shape::Box => "box",
                };
                let label = if vertex.has_text() { "label" } else { "label=\"\", xlabel" };
                let colour = if vertex.is_marked { ", color=red, fontcolor=red" } else { "" };
                let lines = quoted(&vertex.lines);
                *text += &format!("{indent}v{number}_{at} [shape={shape}, {label}={lines}{colour}];\n");
                continue;
            };
            if !done.contains(&group) {
                done.push(group);
                *text += &format!("{indent}subgraph cluster_{number}_{at}_{depth} {{\n");
                *text += &format!("{indent}  label={};\n", quoted(std::slice::from_ref(group)));
                let mut inner = members.to_vec();
                inner.retain(|&it| self.vertices[it].groups.get(depth) == Some(group));
                self.dot_group(number, &inner, depth + 1, text);
                *text += &format!("{indent}}}\n");
            }
        }
    }

    /// Its picture.
    pub fn picture(&self) -> Picture {
        let (loops, arcs): (Vec<&Arc>, Vec<&Arc>) = self.arcs.iter().partition(|it| it.from == it.to);
        // What is written beside a vertex: its own text if the symbol is small, and the labels of its loops.
        let aside = |at: usize| -> Vec<String> {
            let own = self.vertices[at].lines.iter().filter(|_| !self.vertices[at].has_text());
            own.chain(loops.iter().filter(|it| it.from == at).flat_map(|it| &it.lines)).cloned().collect()
        };
        let indent = |at: usize| if loops.iter().any(|it| it.from == at) { 30.0 } else { 4.0 };
        let room = |(at, vertex): (usize, &Vertex)| {
            let (own, text) = (vertex.size(), extent(&aside(at)));
            (own.0 + 2.0 * (indent(at) + text.0), own.1.max(text.1))
        };
        let ends: Vec<_> =
            arcs.iter().map(|it| Link { from: it.from, to: it.to, label_size: extent(&it.lines) }).collect();
        let placement = place(self.vertices.iter().enumerate().map(room).collect(), &ends);
        let mut elements = text_at(8.0, 17.0, "bold", &self.name)
            + &format!("<g transform=\"translate({} {})\">\n", MARGIN.0, MARGIN.1);
        elements
            .extend(arcs.iter().zip(&placement.routes).map(|(arc, route)| self.arc(arc, route, &placement)));
        for (at, (vertex, &(x, y))) in self.vertices.iter().zip(&placement.centres).enumerate() {
            let class = if vertex.is_marked { "vertex marked" } else { "vertex" };
            let (title, right) = (escape(&vertex.lines.join("\n")), x + vertex.size().0 / 2.0);
            elements += &format!("<g class=\"{class}\"><title>{title}</title>{}", symbol(vertex, (x, y)));
            if loops.iter().any(|it| it.from == at) {
                elements += &format!("<path d=\"M{right:.0} {:.0}c30 -14 30 22 0 8\"/>", y - 4.0);
                elements += &arrowhead((right + 20.0, y + 12.0), (right, y + 4.0));
            }
            elements += &(lines_at((right + indent(at), y), "halo aside", &aside(at)) + "</g>\n");
        }
        let width = placement.size.0.max(width(&self.name) as f64 * EM) + 2.0 * MARGIN.0;
        Picture { elements: elements + "</g>\n", width, height: placement.size.1 + MARGIN.1 }
            .with_legend(&self.legend)
    }

    fn arc(&self, arc: &Arc, route: &Route, placement: &Placement) -> String {
        let Route { nodes: route, is_upwards } = route;
        let (centres, last) = (&placement.centres, route.len() - 1);
        // An arc meets a box on the side of its nearest bend.
        let port = |vertex: usize, bend: usize, side: f64| {
            let ((x, y), (width, height)) = (centres[vertex], self.vertices[vertex].size());
            let (reach, offset) = ((width / 2.0 - 10.0).max(0.0), centres[bend].0 - x);
            (x + reach * offset / (offset.abs() + 80.0), y + side * height / 2.0)
        };
        let mut points = vec![port(route[0], route[1], 1.0)];
        for &bend in &route[1..last] {
            let ((x, y), half) = (centres[bend], placement.sizes[bend].1 / 2.0);
            points.extend([(x, y - half), (x, y + half)]);
        }
        points.push(port(route[last], route[last - 1], -1.0));
        if *is_upwards {
            points.reverse();
        }
        let curve = |it: &[Pair]| {
            let (x, y) = (it[1].0, it[0].1.midpoint(it[1].1));
            format!("C{:.0} {y:.0} {x:.0} {y:.0} {x:.0} {:.0}", it[0].0, it[1].1)
        };
        let curves: String = points.windows(2).map(curve).collect();
        let (before, end) = (points[points.len() - 2], points[points.len() - 1]);
        let tip = arrowhead((end.0 + (before.0 - end.0) / 3.0, before.1), end);
        let class = if arc.is_dashed { "frame dashed" } else { "frame" };
        let (middle, (width, height)) = (centres[route[1]], placement.sizes[route[1]]);
        let (left, top) = (middle.0 - width / 2.0, middle.1 - height / 2.0);
        let (start_x, start_y) = points[0];
        let mut elements = path(class, format!("M{start_x:.0} {start_y:.0}{curves}")) + &tip;
        if !arc.lines.is_empty() {
            elements += &format!("<rect class=\"paper\" {}/>", area(left, top, width, height));
            elements += &lines_at(middle, "middle", &arc.lines);
        }
        elements + "\n"
    }
}

fn symbol(vertex: &Vertex, (x, y): Pair) -> String {
    let (width, height) = vertex.size();
    let (left, top) = (x - width / 2.0, y - height / 2.0);
    let outline = match vertex.shape {
        Shape::Start => return path("box", format!("M{left:.0} {top:.0}h22l-11 16z")),
        Shape::End => return path("box", format!("M{x:.0} {top:.0}l11 16h-22z")),
        Shape::Point => return format!("<circle class=\"box\" cx=\"{x:.0}\" cy=\"{y:.0}\" r=\"5\"/>"),
        Shape::Condition => {
            let (side, rise) = (width - 20.0, height / 2.0);
            let upper = format!("M{left:.0} {y:.0}l10 -{rise:.0}h{side:.0}l10 {rise:.0}");
            path("state", format!("{upper}l-10 {rise:.0}h-{side:.0}z"))
        }
        Shape::Rounded | Shape::Box => {
            let radius = if vertex.shape == Shape::Box { 2 } else { 10 };
            format!("<rect class=\"head\" {} rx=\"{radius}\"/>", area(left, top, width, height))
        }
    };
    outline + &lines_at((x, y), "middle", &vertex.lines)
}
