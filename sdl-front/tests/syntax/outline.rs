//! A tree's `Debug` text, without spans and empty fields.

use std::fmt::Debug;
use std::iter::Peekable;
use std::str::Lines;

const WIDTH: usize = 120;

pub fn outline(tree: &impl Debug) -> String {
    let text = format!("{tree:#?}");
    node(&mut text.lines().peekable(), 0).unwrap_or_default()
}

fn node(lines: &mut Peekable<Lines<'_>>, depth: usize) -> Option<String> {
    let line = lines.next()?.trim().trim_end_matches(',');
    let Some(head) = line.strip_suffix(['{', '(', '[']).map(str::trim_end) else {
        let is_empty = [": None", ": []", ": false"].iter().any(|empty| line.ends_with(empty));
        return (!is_empty).then(|| line.to_owned());
    };
    let (field, name) = head.split_once(':').map_or(("", head), |(field, name)| (field, name.trim()));
    let is_wrapper =
        ["Some", "Expr", "Identifier", "Action", "Definition", "Scope", "Transition", "Text"].contains(&name);
    let mut children = Vec::new();
    while lines.next_if(|line| line.trim().starts_with(['}', ')', ']'])).is_none() {
        children.extend(node(lines, depth + usize::from(!is_wrapper)));
    }
    let label = if field.is_empty() { String::new() } else { format!("{field}: ") };
    let (open, close) = if name.is_empty() { ('[', ']') } else { ('(', ')') };
    let (inline, margin) = (children.join(", "), " ".repeat(depth));
    match &children[..] {
        _ if name == "Span" => None,
        [only] if name == "Some" => Some(format!("{label}{only}")),
        [only] if is_wrapper => {
            Some(format!("{label}{}", only.split_once(": ").map_or(&**only, |(_, value)| value)))
        }
        _ if depth + inline.len() < WIDTH => Some(format!("{label}{name}{open}{inline}{close}")),
        [only] => Some(format!("{label}{name}{open}{only}{close}")),
        _ => Some(format!("{label}{name}{open}\n{margin}{}{close}", children.join(&format!(",\n{margin}")))),
    }
}
