//! A basic chart in a terminal, one line to a row.

use super::layout::{Figure, Layout, Life, MAX_LABEL, Medium};
use super::{Notes, clip, width};
use crate::Basic;

struct Line(Vec<char>);

impl Line {
    fn put(&mut self, at: usize, text: &str) {
        self.0.resize(self.0.len().max(at + width(text)), ' ');
        self.0[at..].iter_mut().zip(text.chars()).for_each(|(cell, c)| *cell = c);
    }

    fn centre(&mut self, at: usize, text: &str) {
        self.put(at.saturating_sub(width(text) / 2), text);
    }

    /// Draws a line from `left` to `right` inclusive, with its own characters at both ends.
    fn rule(&mut self, left: usize, right: usize, [first, fill, last]: [char; 3]) {
        let inner = std::iter::repeat_n(fill, (right - left).saturating_sub(1));
        self.put(left, &[first].into_iter().chain(inner).chain([last]).collect::<String>());
    }

    fn arrow(&mut self, from: usize, to: usize, label: &str, fill: char, tip: Option<char>) {
        if from < to {
            self.rule(from, to - 1, ['├', fill, tip.unwrap_or('>')]);
            self.put(from + 2, label);
        } else {
            self.rule(to + 1, from, [tip.unwrap_or('<'), fill, '┤']);
            self.put(from - 1 - width(label), label);
        }
    }

    fn text(&self) -> String {
        self.0.iter().collect::<String>().trim_end().to_owned()
    }
}

pub fn draw(basic: &Basic, notes: &Notes) -> String {
    let layout = Layout::new(basic, notes);
    let x = layout.columns(Medium::Text);
    let (lanes, right) = (1..x.len() - 1, x[x.len() - 1]);
    let mut head = Line(Vec::new());
    lanes.clone().for_each(|at| head.centre(x[at], &clip(&layout.names[at], MAX_LABEL)));
    let mut lines = vec![head.text()];
    // The left and right sides of the open inline expressions.
    let mut frames: Vec<(usize, usize)> = Vec::new();
    for (number, row) in layout.rows.iter().enumerate() {
        let mut line = Line(Vec::new());
        for at in lanes.clone() {
            let Life { created, stopped } = layout.lives[at];
            let mut own = layout.coregions.iter().filter(|it| it.column == at);
            let is_in_coregion = own.any(|it| (it.first_row..=it.last_row).contains(&number));
            if created.is_none_or(|it| it <= number) && stopped.is_none_or(|it| number <= it) {
                line.put(x[at], if is_in_coregion { "┆" } else { "│" });
            }
        }
        frames.iter().flat_map(|&(left, right)| [left, right]).for_each(|at| line.put(at, "║"));
        let label = clip(&row.label, MAX_LABEL);
        let spaced = format!(" {label} ");
        match row.figure {
            Figure::Arrow { from, to, .. } if from == to => line.put(x[from], &format!("├─{spaced}─o")),
            Figure::Arrow { from, to, until } => {
                line.arrow(x[from], x[to], &spaced, '─', (until != number).then_some('o'));
                if !lanes.contains(&from) {
                    line.put(x[from], "─");
                }
            }
            Figure::Arrival(at) => line.put(x[at], &format!("● in {label}")),
            Figure::Stub { at, is_output, towards_right } => {
                let end = if towards_right { x[at] + width(&spaced) + 5 } else { x[at] - width(&spaced) - 5 };
                if is_output {
                    line.arrow(x[at], end, &spaced, '─', Some('x'));
                } else {
                    line.arrow(end, x[at], &spaced, '─', None);
                    line.put(end, "o");
                }
            }
            Figure::Create { from, to } => {
                line.arrow(x[from], x[to], &spaced, '╌', None);
                line.put(x[to], "┬");
            }
            Figure::Timer { at, .. } => line.put(x[at], &format!("├╴{label}")),
            Figure::Action(at) => line.centre(x[at], &format!("[{label}]")),
            Figure::Stop(at) => line.put(x[at], "X"),
            Figure::Condition(first, last) if first == last => line.centre(x[first], &format!("<{label}>")),
            Figure::Reference(first, last) if first == last => line.centre(x[first], &format!("({label})")),
            Figure::Condition(first, last) | Figure::Reference(first, last) => {
                let is_condition = matches!(row.figure, Figure::Condition(..));
                let signs = if is_condition { ['<', '=', '>'] } else { ['(', '~', ')'] };
                line.rule(x[first] - 1, x[last] + 1, signs);
                line.centre(x[first].midpoint(x[last]), &spaced);
            }
            Figure::Open { first, last, reach, .. } => {
                let (left, right) = (x[first] - reach.0, x[last] + reach.1);
                frames.push((left, right));
                line.rule(left, right, ['╔', '═', '╗']);
                line.put(left + 2, &spaced);
            }
            Figure::Separator(_) => {
                if let Some(&(left, right)) = frames.last() {
                    line.rule(left, right, ['╟', '╌', '╢']);
                }
            }
            Figure::Close => {
                if let Some((left, right)) = frames.pop() {
                    line.rule(left, right, ['╚', '═', '╝']);
                }
            }
            Figure::Note => {
                line.rule(0, right, ['·'; 3]);
                line.centre(right / 2, &format!(" {} ", clip(&row.label, 2 * MAX_LABEL)));
            }
        }
        line.put(right + 2, &row.margin_text(3 * MAX_LABEL));
        lines.push(line.text());
    }
    let indents = lines.iter().filter_map(|line| line.find(|c| c != ' '));
    let indent = indents.min().unwrap_or_default();
    let legend = notes.legend(layout.rows.iter().flat_map(|it| it.marks.clone()));
    let lines = lines.iter().map(|it| it.get(indent..).unwrap_or_default().to_owned());
    lines.chain(legend.iter().map(|it| clip(it, usize::MAX))).map(|it| it + "\n").collect()
}
