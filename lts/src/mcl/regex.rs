//! The regular expressions on labels, which are the basic ones of POSIX.

use std::str::Chars;

use regex_lite::Regex;

/// The expression that matches a whole label as `basic` does.
pub(super) fn whole_label(basic: &str) -> Result<Regex, String> {
    let (mut extended, mut rest) = (String::from("^(?:"), basic.chars());
    // Only at the start of an expression, group or alternative is `^` an anchor, and `*` a character.
    let mut is_at_start = true;
    while let Some(c) = rest.next() {
        let was_at_start = std::mem::take(&mut is_at_start);
        match c {
            '\\' => match rest.next().unwrap_or('\\') {
                operator if "(){}|+?".contains(operator) => {
                    is_at_start = matches!(operator, '(' | '|');
                    extended.push(operator);
                }
                digit if digit.is_ascii_digit() => return Err("back references are not supported".to_owned()),
                other if other.is_alphabetic() || "<>`".contains(other) => {
                    return Err(format!("`\\{other}` is not supported; list the characters in brackets"));
                }
                other => extended += &regex_lite::escape(&other.to_string()),
            },
            '[' => bracket(&mut rest, &mut extended)?,
            '^' if was_at_start => {
                is_at_start = rest.as_str().starts_with('*');
                extended.push(c);
            }
            '$' if is_at_end(rest.as_str()) => extended.push(c),
            _ if "(){}|+?^$".contains(c) || c == '*' && was_at_start => extended.extend(['\\', c]),
            _ => extended.push(c),
        }
    }
    Regex::new(&(extended + ")$")).map_err(|error| error.to_string())
}

fn is_at_end(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with("\\)") || rest.starts_with("\\|")
}

/// Copies a set of characters, in which a leading `]` and every backslash stand for themselves.
fn bracket(rest: &mut Chars, extended: &mut String) -> Result<(), String> {
    let (start, mut is_in_class) = (extended.len() + 1, false);
    extended.push('[');
    while let Some(c) = rest.next() {
        if c == '[' && rest.as_str().starts_with(['.', '=']) {
            return Err("collating elements and equivalence classes are not supported".to_owned());
        }
        let is_first = matches!(&extended[start..], "" | "^");
        let opens_class = c == '[' && rest.as_str().starts_with(':');
        if c == '\\' || c == '[' && !opens_class || c == ']' && is_first {
            extended.push('\\');
        }
        extended.push(c);
        if c == ']' && !is_first && !std::mem::take(&mut is_in_class) {
            break;
        }
        is_in_class |= opens_class;
    }
    Ok(())
}
