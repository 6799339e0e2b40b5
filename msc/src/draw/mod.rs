//! Pictures: basic charts as SVG and as text for a terminal, and graphs as SVG and DOT.

mod graph;
mod layers;
mod layout;
mod svg;
mod text;

use std::collections::{BTreeSet, HashMap};

use common::Span;

pub use graph::{Arc, Graph, Shape, Vertex};

use crate::{Analysis, Body, Bound, Chart, FindingKind};

/// Something to point out in a picture.
#[derive(Clone, Debug)]
pub struct Mark {
    /// The events, bounds, frames and nodes that it concerns, the main one first.
    pub spans: Vec<Span>,
    /// Its line in the legend.
    pub text: String,
}

/// What is drawn besides the chart.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// Findings. Their numbers count from 1.
    pub marks: Vec<Mark>,
    /// Text for the margin, beside what comes from a span.
    pub margin: HashMap<Span, String>,
}

impl Notes {
    /// The findings of an analysis, and the implied bounds for `chart`.
    pub fn of(analysis: &Analysis, chart: &Chart) -> Self {
        let marks = analysis.findings.iter().filter(|it| it.kind != FindingKind::Limit).map(|it| Mark {
            spans: [it.span].into_iter().chain(it.related.iter().map(|it| it.span)).collect(),
            text: format!("{}: {}", it.kind.name(), it.message),
        });
        let implied = analysis.implied.iter().filter(|it| it.chart == chart.name);
        let margin = implied.map(|it| (it.span, format!("at {}", it.interval))).collect();
        Self { marks: marks.collect(), margin }
    }

    /// The numbers of the marks on something, or on one of its bounds.
    fn numbers(&self, span: Span, bounds: &[Bound]) -> Vec<usize> {
        let is_on = |mark: &Mark| {
            mark.spans.iter().any(|it| *it == span || bounds.iter().any(|bound| bound.span == *it))
        };
        (1..=self.marks.len()).filter(|number| is_on(&self.marks[number - 1])).collect()
    }

    /// The lines that explain these numbers.
    fn legend(&self, numbers: impl IntoIterator<Item = usize>) -> Vec<String> {
        let numbers: BTreeSet<_> = numbers.into_iter().collect();
        numbers.into_iter().map(|it| format!("({it}) {}", self.marks[it - 1].text)).collect()
    }
}

/// A picture as SVG elements, and its size in pixels.
pub struct Picture {
    elements: String,
    width: f64,
    height: f64,
}

/// A position, or a width and a height, in pixels.
type Pair = (f64, f64);

const STYLE: &str = include_str!("style.css");

/// The width of a character and the height of a line, in pixels, for the font in `style.css`.
const EM: f64 = 7.25;
const LINE: f64 = 15.0;

/// The picture of a chart.
pub fn picture(chart: &Chart, notes: &Notes) -> Picture {
    match &chart.body {
        Body::Basic(basic) => svg::picture(&chart.name, basic, notes),
        Body::High(nodes) => Graph::of(&chart.name, nodes, notes).picture(),
    }
}

/// A chart as lines of text.
pub fn text(chart: &Chart, notes: &Notes) -> String {
    match &chart.body {
        Body::Basic(basic) => text::draw(basic, notes),
        Body::High(nodes) => Graph::of(&chart.name, nodes, notes).text(),
    }
}

/// Pictures below one another, as one `svg` element that needs nothing else.
pub fn svg(pictures: impl IntoIterator<Item = Picture>) -> String {
    let (mut body, mut width, mut height) = (String::new(), 0.0_f64, 0.0);
    for picture in pictures {
        body += &format!("<g transform=\"translate(0 {height:.0})\">\n{}</g>\n", picture.elements);
        (width, height) = (width.max(picture.width.ceil()), height + picture.height.ceil());
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"msc\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\">\n\
         <style>\n{STYLE}</style>\n<rect class=\"paper\" width=\"{width}\" height=\"{height}\"/>\n{body}</svg>\n"
    )
}

/// Text that stays text in XML and HTML, also in an attribute.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' | '<' | '>' | '"' | '\'' => escaped += &format!("&#{};", c as u32),
            '\n' | '\t' => escaped.push(c),
            '\u{fffe}' | '\u{ffff}' => escaped.push('\u{fffd}'),
            _ => escaped.push(if c.is_control() { ' ' } else { c }),
        }
    }
    escaped
}

/// Text on one line of at most `most` characters.
fn clip(text: &str, most: usize) -> String {
    let is_long = width(text) > most;
    let kept = text.chars().take(most - usize::from(is_long)).map(|c| if c.is_control() { ' ' } else { c });
    kept.chain(is_long.then_some('…')).collect()
}

fn width(text: &str) -> usize {
    text.chars().count()
}

fn text_at(x: f64, y: f64, class: &str, text: &str) -> String {
    format!("<text x=\"{x:.0}\" y=\"{y:.0}\" class=\"{class}\">{}</text>", escape(text))
}

/// The tip of an arrow that comes from `from` and ends at `to`.
fn arrowhead((from_x, from_y): Pair, (x, y): Pair) -> String {
    let angle = (y - from_y).atan2(x - from_x).to_degrees();
    format!(
        r#"<path class="tip" d="M0 0l-8 -3.5v7z" transform="translate({x:.0} {y:.0}) rotate({angle:.0})"/>"#
    )
}

fn path(class: &str, data: String) -> String {
    format!(r#"<path class="{class}" d="{data}"/>"#)
}

/// The attributes that place a `rect`.
fn area(x: f64, y: f64, width: f64, height: f64) -> String {
    format!(r#"x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{height:.0}""#)
}

impl Picture {
    /// Adds lines below, broken between words to fit.
    fn with_legend(mut self, legend: &[String]) -> Self {
        const INDENT: &str = "    ";
        let most = ((self.width / EM) as usize).saturating_sub(INDENT.len()).max(72);
        for entry in legend {
            let (mut lines, mut line) = (Vec::new(), String::new());
            for word in entry.split(' ') {
                if width(&line) + width(word) > most && width(&line) > INDENT.len() {
                    lines.push(std::mem::replace(&mut line, INDENT.to_owned()));
                }
                line += &format!("{} ", clip(word, most));
            }
            lines.push(line);
            for line in lines {
                self.elements += &(text_at(10.0, self.height + 8.0, "legend", &line) + "\n");
                self.width = self.width.max(width(&line) as f64 * EM + 20.0);
                self.height += LINE + 2.0;
            }
        }
        self.height += 8.0;
        self
    }
}
