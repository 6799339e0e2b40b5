//! Text that knows how to become simpler, and how else it could have been written.
//!
//! A sketch is a tree written in brackets. `⟦key‖text‖simpler‖simpler⟧` reads as `text`, and shrinks to any of
//! the others. Groups with the same key shrink together. Shrinking need not keep a system valid: one that is
//! refused no longer shows the same disagreement, and so is passed over.
//!
//! A key that begins with `~` says that the simpler text means the same. `⟨name⟩text⟨⟩` is moved to `⟨=name⟩`,
//! and `‹Name›` tells which construct a line has.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

const OPEN: char = '⟦';
const BAR: char = '‖';
const CLOSE: char = '⟧';

/// Text that can be left out.
pub(crate) fn optional(text: impl AsRef<str>) -> String {
    tied("", text, "")
}

/// Text that becomes `simpler` together with all other text of this key.
pub(crate) fn tied(key: &str, text: impl AsRef<str>, simpler: impl AsRef<str>) -> String {
    format!("{OPEN}{key}{BAR}{}{BAR}{}{CLOSE}", text.as_ref(), simpler.as_ref())
}

/// Text that each of `simpler` can replace.
pub(crate) fn reducible(text: impl AsRef<str>, simpler: &[&str]) -> String {
    let simpler: String = simpler.iter().map(|it| format!("{BAR}{it}")).collect();
    format!("{OPEN}{BAR}{}{simpler}{CLOSE}", text.as_ref())
}

/// Where the text that is moved to `name` ends up.
pub(crate) fn anchor(name: &str) -> String {
    format!("⟨={name}⟩")
}

/// A system, with the ways to shrink it. Any SDL text is one.
#[derive(Clone, Debug)]
pub struct Sketch(pub String);

struct Group<'a> {
    extent: Range<usize>,
    key: &'a str,
    simpler: Vec<&'a str>,
}

impl Sketch {
    /// The SDL text.
    pub fn text(&self) -> String {
        unmarked(&self.marked(false))
    }

    /// The same system without types, macros, packages and whatever else only changes how it is written.
    pub fn plain_text(&self) -> String {
        unmarked(&self.marked(true))
    }

    /// Each construct, with a line of [`Self::text`] that uses it.
    pub fn constructs(&self) -> BTreeSet<(String, u32)> {
        let text = self.marked(false);
        let names = |(line, number): (&str, u32)| -> Vec<_> {
            line.split(['‹', '›']).skip(1).step_by(2).map(|name| (name.to_owned(), number)).collect()
        };
        text.lines().zip(1..).flat_map(names).collect()
    }

    fn marked(&self, is_plain: bool) -> String {
        let text: String =
            self.visible(is_plain).map(|(_, next)| next).filter(|next| *next != OPEN).collect();
        let (mut open, mut moved) = (vec![("", String::new())], BTreeMap::<&str, String>::new());
        for (at, piece) in text.split(['⟨', '⟩']).enumerate() {
            let last = open.len() - 1;
            match piece {
                _ if at % 2 == 0 => open[last].1 += piece,
                _ if piece.starts_with('=') => open[last].1 += &format!("⟨{piece}⟩"),
                "" => {
                    let (name, text) = open.remove(last);
                    *moved.entry(name).or_default() += &text;
                }
                name => open.push((name, String::new())),
            }
        }
        gathered(&open[0].1, &moved)
    }

    /// The characters of the text and the openings of its groups, with their positions.
    fn visible(&self, is_plain: bool) -> impl Iterator<Item = (usize, char)> {
        // For each open group: how many bars are still to come before what is read, and whether the group is read.
        let mut groups: Vec<(i32, bool)> = Vec::new();
        self.0.char_indices().filter(move |&(at, next)| {
            let is_read = groups.last().is_none_or(|it| *it == (0, true));
            match (next, groups.last_mut()) {
                (OPEN, _) => {
                    let takes_plain = is_plain && self.0[at + OPEN.len_utf8()..].starts_with('~');
                    groups.push((1 + i32::from(takes_plain), is_read));
                }
                (BAR, Some(group)) => group.0 -= 1,
                (CLOSE, _) => _ = groups.pop(),
                _ => {}
            }
            is_read && !matches!(next, BAR | CLOSE)
        })
    }

    /// A sketch that `is_wanted`, and from which no single step leads to another such.
    pub fn shrink(mut self, mut is_wanted: impl FnMut(&Self) -> bool) -> Self {
        loop {
            let (before, mut from) = (self.0.len(), 0);
            while let Some(group) = self.group_from(from) {
                let start = group.extent.start;
                let mut trials = group.simpler.iter().map(|form| self.replace(&group, form));
                match trials.find(&mut is_wanted) {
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
        self.group_at(self.visible(false).find(|(at, next)| *at >= from && *next == OPEN)?.0)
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
        while let Some(other) =
            next.0.find(&opening).filter(|_| !group.key.is_empty()).and_then(|start| next.group_at(start))
        {
            let (extent, form) = (other.extent, other.simpler[0].to_owned());
            next.0.replace_range(extent, &form);
        }
        next
    }
}

/// Puts in place of each anchor what was moved there.
fn gathered(text: &str, moved: &BTreeMap<&str, String>) -> String {
    let piece = |(at, piece): (usize, &str)| match at % 2 {
        0 => piece.to_owned(),
        _ => moved.get(&piece[1..]).map(|text| gathered(text, moved)).unwrap_or_default(),
    };
    text.split(['⟨', '⟩']).enumerate().map(piece).collect()
}

fn unmarked(text: &str) -> String {
    text.split(['‹', '›']).step_by(2).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_keeps_only_what_is_wanted() {
        let sum = reducible(format!("(a + {})", reducible("b * c", &["b", "c"])), &["0"]);
        let sketch =
            Sketch(format!("{}{sum}{}{}", tied("k", "x ", ""), optional(" y"), tied("k", " z", "!")));
        assert_eq!(sketch.text(), "x (a + b * c) y z");
        assert_eq!(sketch.clone().shrink(|it| it.text().contains('c')).text(), "(a + c)!");
        assert_eq!(sketch.shrink(|it| it.text().contains('z')).text(), "x 0 z");
    }

    #[test]
    fn text_is_moved_in_one_spelling_and_stays_in_the_other() {
        let sketch = Sketch("a ⟦~1‖call⟨end⟩\ndefine ‖⟧‹Macros›body⟦~1‖⟨⟩‖⟧ z⟨=end⟩".to_owned());
        assert_eq!(sketch.text(), "a call z\ndefine body");
        assert_eq!(sketch.plain_text(), "a body z");
        assert_eq!(sketch.constructs(), [("Macros".to_owned(), 2)].into());
    }
}
