//! An XML file as a tree of elements that know their places. No DTD is read, and no entity but XML's own.

use common::{Diagnostic, FileId, Sources, Span};
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::diagnostic::{dialects, syntax};

/// The most elements within one another. The readers of the tree recurse.
const MAX_DEPTH: usize = 1000;

#[derive(Default)]
pub(crate) struct Element {
    pub(crate) name: String,
    attributes: Vec<(String, Text)>,
    pub(crate) children: Vec<Element>,
    /// The characters directly within it.
    pub(crate) text: Text,
    /// Its opening tag.
    pub(crate) span: Span,
}

/// Characters with their references resolved. Line breaks stay as they are, in attributes too.
#[derive(Clone, Default)]
pub(crate) struct Text {
    pub(crate) value: String,
    pub(crate) span: Span,
}

impl Element {
    pub(crate) fn attribute(&self, name: &str) -> Option<&Text> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// An attribute, or else an empty text at the opening tag.
    pub(crate) fn attribute_or_empty(&self, name: &str) -> Text {
        self.attribute(name).cloned().unwrap_or(Text { value: String::new(), span: self.span })
    }

    /// The value of an attribute, which is empty if there is none.
    pub(crate) fn get(&self, name: &str) -> &str {
        self.attribute(name).map_or("", |it| &it.value)
    }

    /// The children of this name.
    pub(crate) fn each<'e>(&'e self, name: &'e str) -> impl Iterator<Item = &'e Element> {
        self.children.iter().filter(move |it| it.name == name)
    }
}

/// The root element of a file, or the first error in it.
pub(crate) fn parse(sources: &Sources, file: FileId) -> Result<Element, Diagnostic> {
    let document = Document { text: sources.file(file).text(), file };
    let mut reader = quick_xml::Reader::from_str(document.text);
    reader.config_mut().expand_empty_elements = true;
    let (mut outside, mut open) = (Element::default(), Vec::<Element>::new());
    loop {
        let start = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| {
            let at = reader.error_position() as usize;
            malformed(document.span(at, at + 1), error)
        })?;
        let span = document.span(start, reader.buffer_position() as usize);
        let characters = match event {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                let message = format!("this lies within more than {MAX_DEPTH} other elements");
                return Err(Diagnostic::new(syntax::TOO_LARGE, span, message));
            }
            Event::Start(tag) => {
                open.push(document.element(&tag, span)?);
                continue;
            }
            Event::End(_) => {
                let closed = open.pop();
                open.last_mut().unwrap_or(&mut outside).children.extend(closed);
                continue;
            }
            Event::Text(_) | Event::GeneralRef(_) => document.resolved(span)?.value,
            Event::CData(data) => String::from_utf8_lossy(&data).into_owned(),
            Event::Eof => break,
            _ => continue,
        };
        if let Some(Element { text, .. }) = open.last_mut() {
            text.value += &characters;
            text.span = text.span.to(span);
        }
    }
    let mut roots = outside.children.into_iter();
    match (open.last(), roots.next(), roots.next()) {
        (Some(element), ..) => Err(malformed(element.span, format!("`{}` is never closed", element.name))),
        (_, None, _) => Err(malformed(document.span(0, 0), "it has no element")),
        (_, _, Some(second)) => Err(malformed(second.span, "it has a second outermost element")),
        (_, Some(root), None) => Ok(root),
    }
}

fn malformed(span: Span, why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(dialects::BAD_XML, span, format!("this file is not well-formed XML: {why}"))
}

struct Document<'a> {
    text: &'a str,
    file: FileId,
}

impl Document<'_> {
    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, self.text.floor_char_boundary(start)..self.text.ceil_char_boundary(end))
    }

    fn resolved(&self, span: Span) -> Result<Text, Diagnostic> {
        let value = unescape(&self.text[span.range()]).map_err(|error| {
            malformed(span, error).with_help("only XML's own entities are known, since no DTD is ever read")
        })?;
        Ok(Text { value: value.into_owned(), span })
    }

    fn element(&self, tag: &BytesStart, span: Span) -> Result<Element, Diagnostic> {
        // quick-xml reads a character such as a no-break space as part of a name, which would hide that attribute.
        let name = |bytes: &[u8]| {
            let name = String::from_utf8_lossy(bytes);
            let name = name.trim();
            match name.chars().find(|c| !c.is_alphanumeric() && !"_-.:".contains(*c)) {
                Some(odd) => {
                    Err(malformed(span, format!("a name in this tag has {odd:?} (U+{:04X})", odd as u32)))
                }
                None => Ok(name.to_owned()),
            }
        };
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| malformed(span, error))?;
            // The value is a slice of the tag, which begins behind its `<`.
            let start =
                span.start as usize + 1 + attribute.value.as_ptr().addr().saturating_sub(tag.as_ptr().addr());
            let value = self.resolved(self.span(start, start + attribute.value.len()))?;
            attributes.push((name(attribute.key.as_ref())?, value));
        }
        let text = Text { value: String::new(), span: span.after() };
        Ok(Element { name: name(tag.name().as_ref())?, attributes, children: Vec::new(), text, span })
    }
}
