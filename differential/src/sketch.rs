//! Text that knows how to become simpler.
//!
//! A sketch is a tree written in brackets. `⟦key‖text‖simpler‖simpler⟧` reads as `text`, and shrinks to any of
//! the others. Groups with the same key shrink together. Shrinking need not keep a system valid: one that is
//! refused no longer shows the same disagreement, and so is passed over.

use std::ops::Range;

const OPEN: char = '⟦';
const BAR: char = '‖';
const CLOSE: char = '⟧';

/// Text that can be left out.
pub(crate) fn optional(text: impl AsRef<str>) -> String {
    tied("", text)
}

/// Text that can be left out, together with all other text of this key.
pub(crate) fn tied(key: &str, text: impl AsRef<str>) -> String {
    format!("{OPEN}{key}{BAR}{}{BAR}{CLOSE}", text.as_ref())
}

/// Text that each of `simpler` can replace.
pub(crate) fn reducible(text: impl AsRef<str>, simpler: &[&str]) -> String {
    let simpler: String = simpler.iter().map(|it| format!("{BAR}{it}")).collect();
    format!("{OPEN}{BAR}{}{simpler}{CLOSE}", text.as_ref())
}

/// A generated system, with the ways to shrink it.
#[derive(Clone, Debug)]
pub struct Sketch(pub(crate) String);

struct Group<'a> {
    extent: Range<usize>,
    key: &'a str,
    simpler: Vec<&'a str>,
}

impl Sketch {
    /// The SDL text.
    pub fn text(&self) -> String {
        self.visible().map(|(_, next)| next).filter(|next| *next != OPEN).collect()
    }

    /// The characters of the text and the openings of its groups, with their positions.
    fn visible(&self) -> impl Iterator<Item = (usize, char)> {
        // How many bars each open group has had; only what lies between the first two is read.
        let mut bars: Vec<u32> = Vec::new();
        self.0.char_indices().filter(move |(_, next)| {
            let is_read = bars.iter().all(|count| *count == 1);
            match (*next, bars.last_mut()) {
                (OPEN, _) => bars.push(0),
                (BAR, Some(count)) => *count += 1,
                (CLOSE, _) => _ = bars.pop(),
                _ => {}
            }
            is_read && !matches!(*next, BAR | CLOSE)
        })
    }

    /// A sketch whose text `is_wanted`, and from which no single step leads to another such.
    pub fn shrink(mut self, mut is_wanted: impl FnMut(&str) -> bool) -> Self {
        loop {
            let (before, mut from) = (self.0.len(), 0);
            while let Some(group) = self.group_from(from) {
                let start = group.extent.start;
                let mut trials = group.simpler.iter().map(|form| self.replace(&group, form));
                match trials.find(|trial| is_wanted(&trial.text())) {
                    Some(smaller) => (self, from) = (smaller, start),
                    None => from = start + 1,
                }
            }
            if self.0.len() == before {
                return self;
            }
        }
    }

    /// The first group that opens at or after `from`, and is part of the text.
    fn group_from(&self, from: usize) -> Option<Group<'_>> {
        self.group_at(self.visible().find(|(at, next)| *at >= from && *next == OPEN)?.0)
    }

    fn group_at(&self, start: usize) -> Option<Group<'_>> {
        let (mut depth, mut begin, mut parts) = (0, start + OPEN.len_utf8(), Vec::new());
        for (at, next) in self.0[start..].char_indices().map(|(at, next)| (start + at, next)) {
            if depth == 1 && matches!(next, BAR | CLOSE) {
                parts.push(&self.0[begin..at]);
                begin = at + next.len_utf8();
            }
            depth += i32::from(next == OPEN) - i32::from(next == CLOSE);
            if depth == 0 {
                return Some(Group { extent: start..begin, key: parts[0], simpler: parts.split_off(2) });
            }
        }
        None
    }

    fn replace(&self, group: &Group, form: &str) -> Self {
        let mut next = self.clone();
        next.0.replace_range(group.extent.clone(), form);
        let opening = format!("{OPEN}{}{BAR}", group.key);
        while let Some(start) = next.0.find(&opening).filter(|_| !group.key.is_empty()) {
            let extent = next.group_at(start).map_or(start..next.0.len(), |other| other.extent);
            next.0.replace_range(extent, "");
        }
        next
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_keeps_only_what_is_wanted() {
        let sum = reducible(format!("(a + {})", reducible("b * c", &["b", "c"])), &["0"]);
        let sketch = Sketch(format!("{}{sum}{}{}", tied("k", "x "), optional(" y"), tied("k", " z")));
        assert_eq!(sketch.text(), "x (a + b * c) y z");
        assert_eq!(sketch.clone().shrink(|text| text.contains('c')).text(), "(a + c)");
        assert_eq!(sketch.shrink(|text| text.contains('z')).text(), "x 0 z");
    }
}
