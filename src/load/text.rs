//! From the bytes of any file to its text, and what an editor may have done to that.

use sdl_front::{Diagnostic, Sources};

/// Stands in a text for bytes that are no UTF-8. A comment may hold it, and nothing that has a meaning.
pub const UNDECODED: char = char::REPLACEMENT_CHARACTER;

/// UTF-8, or what a byte order mark says. Every line ends in `\n`, so no reader needs to know other ends.
pub fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.chars().take(2).any(|it| it == '\0') {
        return Err("it is binary, or UTF-16 without a byte order mark; save it as UTF-8");
    }
    let text = text.trim_end_matches('\u{1a}');
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() })
}

/// Names the first character of a faulty line that looks like another, or like nothing.
pub fn oddity(line: &str) -> Option<String> {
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

/// A fault of syntax, with the [`oddity`] of its line as its help.
pub fn explained(fault: Diagnostic, sources: &Sources) -> Diagnostic {
    let line = sources.file(fault.span.file).line(sources.position(fault.span).line);
    Diagnostic { help: line.and_then(oddity).or(fault.help), ..fault }
}

/// The first line, counted from 1, that has bytes which are no UTF-8.
pub fn undecoded_line(text: &str) -> Option<usize> {
    Some(text[..text.find(UNDECODED)?].matches('\n').count() + 1)
}
