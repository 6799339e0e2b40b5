//! The Aldebaran format: `des (FIRST, TRANSITIONS, STATES)`, and then `(FROM, "LABEL", TO)` on each line.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use common::{Diagnostic, FileId, Sources, Span};

use crate::{Edge, Label, Labels, Lts, State, Successors, codes};

/// How many more states a header may announce than its transitions can touch. Each takes memory.
const MAX_ISOLATED_STATES: usize = 1 << 24;

/// The system in `text`. Its labels may be quoted or not, and `i` and `tau` are hidden.
pub fn read(text: &str, labels: &Labels) -> Result<Lts, Diagnostic> {
    let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
    let (first_line, first) = lines.next().unwrap_or((1, ""));
    let at_header = |message| error(text, first_line, message);
    let (initial, announced, states) = header(first).map_err(at_header)?;
    let mut transitions = Vec::new();
    for (number, line) in lines {
        transitions.push(transition(line, states, labels).map_err(|message| error(text, number, message))?);
    }
    let found = transitions.len();
    if found != announced {
        let message = format!("the header announces {announced} transitions, but the file has {found}");
        return Err(at_header(message));
    }
    if states > (2 * found + MAX_ISOLATED_STATES).min(i32::MAX as usize) {
        return Err(at_header(format!("the header announces {states} states for only {found} transitions")));
    }
    Ok(Lts::new(labels, initial, states, &transitions))
}

/// An error that marks a whole line, counted from 1.
fn error(text: &str, line: u32, message: String) -> Diagnostic {
    let file = FileId(0);
    let range = Sources::single("", text).file(file).line_range(line).unwrap_or_default();
    Diagnostic::new(codes::AUT, Span { file, start: range.start as u32, end: range.end as u32 }, message)
}

fn header(line: &str) -> Result<(State, usize, usize), String> {
    let list =
        line.get(..3).filter(|word| word.eq_ignore_ascii_case("des")).and_then(|_| bracketed(&line[3..]));
    let numbers: Vec<_> = list.unwrap_or_default().split(',').map(str::trim).collect();
    let [initial, transitions, states] = numbers[..] else {
        return Err("expected the header `des (FIRST, TRANSITIONS, STATES)`".to_owned());
    };
    let count = |text: &str| text.parse().map_err(|_| format!("expected a count, not {}", quoted(text)));
    let states = count(states)?;
    Ok((state(initial, states)?, count(transitions)?, states))
}

fn transition(line: &str, states: usize, labels: &Labels) -> Result<(State, Edge), String> {
    let parts = || {
        let (source, rest) = bracketed(line)?.split_once(',')?;
        Some((source, rest.rsplit_once(',')?))
    };
    let (source, (label, target)) = parts().ok_or("expected a transition `(FROM, \"LABEL\", TO)`")?;
    let label = match label.trim().strip_prefix('"') {
        Some(rest) => rest.strip_suffix('"').ok_or("the label lacks its closing `\"`")?,
        None => label.trim(),
    };
    // Curly quotes would become part of the label, which then silently differs from the one that is meant.
    if label.starts_with(['“', '”', '„', '‘', '’', '«']) {
        return Err("the label needs straight quotes".to_owned());
    }
    if label.contains(char::REPLACEMENT_CHARACTER) {
        return Err("the label cannot be read".to_owned());
    }
    if label.is_empty() {
        return Err("the label is empty".to_owned());
    }
    if label.contains(')') && label.split(')').skip(1).any(starts_transition) {
        return Err("each transition needs a line of its own".to_owned());
    }
    let (source, target) = (state(source, states)?, state(target, states)?);
    let is_meant = |gap: &Label| source == target && *labels.text(*gap) == *label;
    let gap = [Label::UNKNOWN, Label::SAMPLED].into_iter().find(is_meant);
    Ok((source, Edge::new(gap.unwrap_or_else(|| labels.intern(&plain(label))), target)))
}

/// A non-breaking space looks like any other, so it must not tell two labels apart.
fn plain(label: &str) -> Cow<'_, str> {
    if label.is_ascii() { label.into() } else { label.replace('\u{a0}', " ").into() }
}

fn starts_transition(text: &str) -> bool {
    let first = text.trim_start().strip_prefix('(').and_then(|it| it.split_once(','));
    first.is_some_and(|(source, _)| source.trim().parse::<State>().is_ok())
}

fn bracketed(text: &str) -> Option<&str> {
    text.trim().strip_prefix('(')?.strip_suffix(')')
}

fn state(text: &str, states: usize) -> Result<State, String> {
    match text.trim().parse::<State>() {
        Ok(state) if (state as usize) < states => Ok(state),
        Ok(state) => {
            Err(format!("there is no state {state}: the header announces {states}, numbered from 0"))
        }
        Err(_) => Err(format!("expected the number of a state, not {}", quoted(text.trim()))),
    }
}

fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(40).collect::<String>())
}

/// The `.aut` format. A gap is a loop with the label `(unknown)` or `(sampled)`, which [`read`] takes for one again.
impl Display for Lts {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "des ({}, {}, {})", self.initial(), self.size(), self.states())?;
        self.transitions().try_for_each(|(source, edge)| {
            writeln!(f, "({source}, \"{}\", {})", self.labels().text(edge.label), edge.target)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str) -> String {
        match read(text, &Labels::exact()) {
            Ok(lts) => lts.to_string(),
            Err(error) => {
                format!("line {}: {}", Sources::single("", text).position(error.span).line, error.message)
            }
        }
    }

    #[test]
    fn every_spelling_is_read() {
        let text =
            "\r\nDES(1,4,3)  \r\n(1,tau,0)\r\n\r\n ( 0 , \"c(d, e)\" , 2 ) \r\n(2,G !\"x\",2)\r\n(2,\"i\",0)";
        let clean =
            "des (1, 4, 3)\n(0, \"c(d, e)\", 2)\n(1, \"i\", 0)\n(2, \"i\", 0)\n(2, \"G !\"x\"\", 2)\n";
        assert_eq!(rewritten(text), clean);
        assert_eq!(rewritten(clean), clean);
    }

    #[test]
    fn errors_have_a_line_and_a_cause() {
        for (text, expected) in [
            ("", "line 1: expected the header `des (FIRST, TRANSITIONS, STATES)`"),
            ("des (0, x, 1)", "line 1: expected a count, not `x`"),
            ("des (0, 0, 0)", "line 1: there is no state 0: the header announces 0, numbered from 0"),
            ("des (0, 2, 1)\n(0, a, 0)", "line 1: the header announces 2 transitions, but the file has 1"),
            (
                "des (0, 1, 1)\n\n(0, a, 1)",
                "line 3: there is no state 1: the header announces 1, numbered from 0",
            ),
            ("des (0, 1, 1)\n(0, \"a, 0)", "line 2: the label lacks its closing `\"`"),
            ("des (0, 1, 1)\n(0, “a”, 0)", "line 2: the label needs straight quotes"),
            ("des (0, 1, 1)\n(0, a, 0) (0, b, 0)", "line 2: each transition needs a line of its own"),
            ("des (0, 1, 1)\n(0, a", "line 2: expected a transition `(FROM, \"LABEL\", TO)`"),
            (
                "des (0, 0, 4000000000)",
                "line 1: the header announces 4000000000 states for only 0 transitions",
            ),
        ] {
            assert_eq!(rewritten(text), expected);
        }
    }
}
