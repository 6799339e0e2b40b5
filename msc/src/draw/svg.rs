//! A basic chart as SVG. Each row is a group whose `data-at` lists where its events come from.

use super::layout::{Figure, Layout, Life, MAX_LABEL, Medium, Row, TimerSign};
use super::{EM, Notes, Picture, area, arrowhead, clip, escape, path, text_at, width};
use crate::Basic;
use crate::write::joined;

const ROW: f64 = 23.0;
const LEFT: f64 = 8.0;
const HEAD: f64 = 56.0;

struct Canvas<'l> {
    layout: &'l Layout,
    x: Vec<f64>,
}

/// The height at which a row is drawn.
fn level(row: usize) -> f64 {
    HEAD + 22.0 + row as f64 * ROW
}

fn rectangle(class: &str, (left, right): (f64, f64), (top, bottom): (f64, f64), radius: u8) -> String {
    format!("<rect class=\"{class}\" {} rx=\"{radius}\"/>", area(left, top, right - left, bottom - top))
}

fn arrow(class: &str, from: (f64, f64), to: (f64, f64)) -> String {
    path(class, format!("M{:.0} {:.0}L{:.0} {:.0}", from.0, from.1, to.0, to.1)) + &arrowhead(from, to)
}

/// Half the width of a box around `text`.
fn half(text: &str) -> f64 {
    width(text) as f64 * EM / 2.0 + 7.0
}

pub fn picture(name: &str, basic: &Basic, notes: &Notes) -> Picture {
    let layout = Layout::new(basic, notes);
    let x = layout.columns(Medium::Svg).into_iter().map(|it| (LEFT + it as f64 * EM).round()).collect();
    let canvas = Canvas { layout: &layout, x };
    let (right, bottom) = (canvas.right(), level(layout.rows.len()));
    let mut elements = canvas.lanes(bottom);
    let margins: Vec<_> = layout.rows.iter().map(|row| row.margin_text(2 * MAX_LABEL)).collect();
    let title = clip(&format!("msc {name}"), 2 * MAX_LABEL);
    let widest = margins.iter().map(|it| width(it)).max().unwrap_or_default();
    let full = (right + 16.0 + widest as f64 * EM).max(2.0 * half(&title) + LEFT);
    for (number, (row, margin)) in layout.rows.iter().zip(&margins).enumerate() {
        let at = joined(row.spans.iter().map(|(span, _)| span.start), " ");
        let class = if row.marks.is_empty() { "row" } else { "row marked" };
        elements += &format!("<g class=\"{class}\" data-at=\"{at}\">");
        if width(&row.label) > MAX_LABEL {
            elements += &format!("<title>{}</title>", escape(&row.label));
        }
        elements += &rectangle("band", (0.0, full), (level(number) - 14.0, level(number) - 14.0 + ROW), 0);
        elements += &canvas.figure(number, row);
        if !margin.is_empty() {
            elements += &text_at(right + 8.0, level(number) + 3.0, "aside", margin);
        }
        elements += "</g>\n";
    }
    elements += &canvas.links(notes);
    elements += "<g class=\"heads\">";
    elements += &(rectangle("paper", (0.0, full), (0.0, HEAD), 0) + &text_at(LEFT, 17.0, "bold", &title));
    for at in 1..layout.names.len() - 1 {
        let (name, x) = (clip(&layout.names[at], MAX_LABEL), canvas.x[at]);
        let class = if layout.lives[at].created.is_some() { "head dashed" } else { "head" };
        let kind = basic.instances[at - 1].kind.as_deref().unwrap_or_default();
        elements += &format!("<g><title>{} {}</title>", escape(&layout.names[at]), escape(kind));
        elements += &rectangle(class, (x - half(&name), x + half(&name)), (HEAD - 26.0, HEAD - 1.0), 2);
        elements += &(text_at(x, HEAD - 9.0, "middle bold", &name) + "</g>");
    }
    elements += "</g>\n";
    Picture { elements, width: full, height: bottom + 16.0 }
        .with_legend(&notes.legend(layout.rows.iter().flat_map(|it| it.marks.clone())))
}

impl Canvas<'_> {
    fn right(&self) -> f64 {
        self.x[self.x.len() - 1]
    }

    /// The lines of instances and of running timers, which all else covers.
    fn lanes(&self, bottom: f64) -> String {
        let mut elements = String::new();
        for at in 1..self.x.len() - 1 {
            let (x, Life { created, stopped }) = (self.x[at], self.layout.lives[at]);
            let line = |class, from: f64, to: f64| path(class, format!("M{x} {from}V{to}"));
            let mut top = created.map_or(HEAD, level);
            if created.is_some() {
                elements += &line("unborn", HEAD, top);
            }
            for coregion in self.layout.coregions.iter().filter(|it| it.column == at) {
                let (from, to) = (level(coregion.first_row) - 10.0, level(coregion.last_row) + 8.0);
                elements += &(line("lane", top, from) + &line("dashed", from, to));
                elements += &path("", format!("M{0} {from}h12M{0} {to}h12", x - 6.0));
                top = to;
            }
            elements += &line("lane", top, stopped.map_or(bottom, level));
            if stopped.is_none() {
                elements += &rectangle("solid", (x - 14.0, x + 14.0), (bottom, bottom + 4.0), 0);
            }
            elements.push('\n');
        }
        for (number, row) in self.layout.rows.iter().enumerate() {
            if let Figure::Timer { at, since: Some(since), .. } = row.figure {
                let (x, top, end) = (self.x[at] + 16.0, level(since) + 3.0, level(number) - 7.0);
                elements += &path("timer dashed", format!("M{x} {top}V{end}"));
            }
        }
        elements
    }

    /// A curve between the two events of a finding on one instance.
    fn links(&self, notes: &Notes) -> String {
        let place = |span| {
            let mut rows = self.layout.rows.iter().enumerate();
            rows.find_map(|(number, row)| {
                row.spans.iter().find(|(own, _)| *own == span).map(|&(_, column)| (column, level(number)))
            })
        };
        let link = |spans: &[_]| {
            let ((column, from), (other, to)) = (place(*spans.first()?)?, place(*spans.get(1)?)?);
            let x = self.x[column];
            (column == other).then(|| {
                path("link dashed", format!("M{x} {from}C{0} {from} {0} {to} {x} {to}", x + 26.0)) + "\n"
            })
        };
        notes.marks.iter().filter_map(|it| link(&it.spans)).collect()
    }

    /// The sides of the inline expression whose top is in this row.
    fn sides(&self, top: usize) -> (f64, f64) {
        let Figure::Open { first, last, reach, .. } = self.layout.rows[top].figure else { return (0.0, 0.0) };
        ((self.x[first] - reach.0 as f64 * EM).round(), (self.x[last] + reach.1 as f64 * EM).round())
    }

    fn figure(&self, number: usize, row: &Row) -> String {
        let (label, x, y) = (clip(&row.label, MAX_LABEL), &self.x, level(number));
        let beside = |x: f64, is_right: bool| {
            let (x, class) = if is_right { (x + 10.0, "halo") } else { (x - 10.0, "halo end") };
            text_at(x, y - 5.0, class, &label)
        };
        let around = |first: usize, last: usize| {
            let middle = x[first].midpoint(x[last]);
            let (left, right) = (middle - half(&label), middle + half(&label));
            (middle, (left.min(x[first] - 16.0), right.max(x[last] + 16.0)))
        };
        let centred = |middle| text_at(middle, y + 2.0, "middle", &label);
        match row.figure {
            Figure::Arrow { from, to, until } if from == to => {
                let (x, end) = (x[from], level(until));
                path("", format!("M{x} {y}h22V{end}h-20"))
                    + &arrowhead((x + 22.0, end), (x, end))
                    + &beside(x - 4.0, true)
            }
            Figure::Arrow { from, to, until } => {
                arrow("", (x[from], y), (x[to], level(until))) + &beside(x[from], from < to)
            }
            Figure::Arrival(_) | Figure::Close => String::new(),
            Figure::Stub { at, is_output, towards_right } => {
                let end = x[at] + (2.0 * half(&label) + 10.0) * if towards_right { 1.0 } else { -1.0 };
                let (from, to) = if is_output { (x[at], end) } else { (end, x[at]) };
                let centre = end + if towards_right { 3.0 } else { -3.0 };
                let class = if is_output { "solid" } else { "box" };
                let dot = format!("<circle class=\"{class}\" cx=\"{centre:.0}\" cy=\"{y}\" r=\"4\"/>");
                arrow("", (from, y), (to, y)) + &dot + &beside(x[at], towards_right)
            }
            Figure::Create { from, to } => {
                let end = x[to] + if from < to { -14.0 } else { 14.0 };
                let head = rectangle("head", (x[to] - 14.0, x[to] + 14.0), (y - 6.0, y + 6.0), 2);
                arrow("dashed", (x[from], y), (end, y)) + &head + &beside(x[from], from < to)
            }
            Figure::Timer { at, sign, .. } => {
                let (x, y) = (x[at], y - 2.0);
                let symbol = match sign {
                    TimerSign::Stop => format!("M{} {}l8 8m0 -8l-8 8", x + 12.0, y - 4.0),
                    _ => format!("M{} {}h8l-8 10h8z", x + 12.0, y - 5.0),
                };
                let tip = (sign == TimerSign::Timeout).then(|| arrowhead((x + 16.0, y), (x, y)));
                let text = text_at(x + 25.0, y + 4.0, "halo timer", &label);
                path("timer", format!("M{x} {y}h16{symbol}")) + &tip.unwrap_or_default() + &text
            }
            Figure::Action(at) => {
                rectangle("box", around(at, at).1, (y - 11.0, y + 7.0), 0) + &centred(x[at])
            }
            Figure::Stop(at) => path("", format!("M{} {}l14 14m0 -14l-14 14", x[at] - 7.0, y - 7.0)),
            Figure::Condition(first, last) => {
                let (middle, (left, right)) = around(first, last);
                path("state", format!("M{left:.0} {}H{right:.0}l6 9l-6 9H{left:.0}l-6 -9z", y - 11.0))
                    + &centred(middle)
            }
            Figure::Reference(first, last) => {
                let (middle, sides) = around(first, last);
                rectangle("tab", sides, (y - 12.0, y + 8.0), 9) + &centred(middle)
            }
            Figure::Open { until, .. } => {
                let ((left, right), top) = (self.sides(number), y - 11.0);
                let tab = path("tab", format!("M{left} {top}h{:.0}v12l-6 6H{left}z", 2.0 * half(&label)));
                rectangle("frame", (left, right), (top, level(until) - 4.0), 0)
                    + &tab
                    + &text_at(left + 5.0, y + 2.0, "bold", &label)
            }
            Figure::Separator(top) => {
                let (left, right) = self.sides(top);
                path("frame dashed", format!("M{left} {}H{right}", y - 4.0))
            }
            Figure::Note => {
                let (text, middle) = (clip(&row.label, 2 * MAX_LABEL), LEFT.midpoint(self.right()));
                let (gap_start, gap_end) = (middle - half(&text), middle + half(&text));
                let rule = format!("M{LEFT} {0}H{gap_start:.0}M{gap_end:.0} {0}H{1}", y - 2.0, self.right());
                path("rule dashed", rule) + &text_at(middle, y + 2.0, "middle halo aside", &text)
            }
        }
    }
}
