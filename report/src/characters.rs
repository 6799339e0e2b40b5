//! Characters that an editor may have put into a file, and that explain an error in their line.

use common::{Diagnostic, Sources};

/// Stands in a text for bytes that are no UTF-8. A comment may hold it, and nothing that has a meaning.
pub const UNDECODED: char = char::REPLACEMENT_CHARACTER;

/// Names the first character of a faulty line that looks like another, or like nothing.
pub fn suspicious_character(line: &str) -> Option<String> {
    line.chars().find_map(|odd| {
        let (what, cure) = match odd {
            UNDECODED => {
                return Some("this line has bytes that are not UTF-8; save the file as UTF-8".into());
            }
            '‘'..='‟' | '´' | '«' | '»' => ("a typographic quote", "write a straight one"),
            '‐'..='―' | '−' => ("a typographic dash", "write `-`"),
            '…' => ("an ellipsis", "write `...`"),
            ' ' | '\t' => return None,
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {
                ("an invisible character", "delete it")
            }
            _ if odd.is_control() => ("a control character", "delete it"),
            _ if odd.is_whitespace() => ("a special space", "write a plain one"),
            _ => return None,
        };
        Some(format!("this line has {what} (U+{:04X}); {cure}", odd as u32))
    })
}

/// A syntax error, with the [`suspicious_character`] of its line as its help.
pub fn with_character_help(fault: Diagnostic, sources: &Sources) -> Diagnostic {
    let line = sources.file(fault.span.file).line(sources.position(fault.span).line);
    Diagnostic { help: line.and_then(suspicious_character).or(fault.help), ..fault }
}

/// The first line, counted from 1, that has bytes which are no UTF-8.
pub fn undecoded_line(text: &str) -> Option<usize> {
    Some(text[..text.find(UNDECODED)?].matches('\n').count() + 1)
}
