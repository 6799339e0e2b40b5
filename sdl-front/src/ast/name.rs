//! Names, and identifiers with their qualifiers.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use common::Span;

/// A spelling and its case-folded form, shared by all its occurrences.
#[derive(Debug)]
pub(crate) struct Word {
    pub(crate) text: Box<str>,
    pub(crate) key: Box<str>,
}

impl Word {
    pub(crate) fn new(text: &str) -> Arc<Word> {
        let key = if text.starts_with('\'') { text.to_owned() } else { text.to_lowercase() };
        Arc::new(Word { text: text.into(), key: key.into() })
    }
}

/// A name where it is written. Names are equal, and hash alike, whatever their case and place.
///
/// Numerals are names. So are an operator in double quotes, such as `"+"` or `"mod"`, and a string
/// that is declared as a literal, such as `'a'`: both keep their quotes, and the string its case.
#[derive(Clone)]
pub struct Name {
    pub(crate) word: Arc<Word>,
    /// Where it is written.
    pub span: Span,
}

impl Name {
    /// A name with this spelling.
    pub fn new(text: &str, span: Span) -> Self {
        Name { word: Word::new(text), span }
    }

    /// The spelling.
    pub fn text(&self) -> &str {
        &self.word.text
    }

    /// The spelling in lower case, by which names are compared.
    pub fn key(&self) -> &str {
        &self.word.key
    }

    /// The digits before and after the point, if this is a numeral: `42`, `3.14`, `.5`. The parser
    /// has already turned `3.` into `3.0`.
    pub fn numeral(&self) -> Option<(&str, Option<&str>)> {
        let digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        match self.text().split_once('.') {
            None => (!self.text().is_empty() && digits(self.text())).then_some((self.text(), None)),
            Some((whole, part)) => {
                (!part.is_empty() && digits(whole) && digits(part)).then_some((whole, Some(part)))
            }
        }
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.word, &other.word) || self.key() == other.key()
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

/// A name that may be qualified: `x`, `BLOCK b/PROCESS p x` or `<<BLOCK b/PROCESS p>> x`.
#[derive(Clone, Debug)]
pub struct Identifier {
    /// The enclosing scopes, outermost first; mostly empty.
    pub qualifier: Box<[PathItem]>,
    /// The name itself.
    pub name: Name,
}

impl Identifier {
    /// The qualifier and the name.
    pub fn span(&self) -> Span {
        self.qualifier.first().map_or(self.name.span, |first| first.span.to(self.name.span))
    }
}

impl From<Name> for Identifier {
    fn from(name: Name) -> Self {
        Identifier { qualifier: Box::default(), name }
    }
}

impl fmt::Display for Identifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.qualifier.is_empty() {
            let path: Vec<_> =
                self.qualifier.iter().map(|item| format!("{} {}", item.kind, item.name)).collect();
            write!(f, "<<{}>> ", path.join("/"))?;
        }
        self.name.fmt(f)
    }
}

/// One step of a qualifier, such as `BLOCK b`.
#[derive(Clone, Debug)]
pub struct PathItem {
    /// The kind of scope. `TYPE` is [`EntityKind::Sort`].
    pub kind: EntityKind,
    /// Its name.
    pub name: Name,
    /// Both words.
    pub span: Span,
}

/// The kinds of entity that a qualifier or a selection from a package can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the variants are SDL's keywords")]
pub enum EntityKind {
    Package,
    System,
    SystemType,
    Block,
    BlockType,
    Substructure,
    Process,
    ProcessType,
    Service,
    ServiceType,
    Procedure,
    Operator,
    Signal,
    SignalList,
    Sort,
    Generator,
    Synonym,
    Remote,
}

impl fmt::Display for EntityKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            EntityKind::Package => "package",
            EntityKind::System => "system",
            EntityKind::SystemType => "system type",
            EntityKind::Block => "block",
            EntityKind::BlockType => "block type",
            EntityKind::Substructure => "substructure",
            EntityKind::Process => "process",
            EntityKind::ProcessType => "process type",
            EntityKind::Service => "service",
            EntityKind::ServiceType => "service type",
            EntityKind::Procedure => "procedure",
            EntityKind::Operator => "operator",
            EntityKind::Signal => "signal",
            EntityKind::SignalList => "signallist",
            EntityKind::Sort => "type",
            EntityKind::Generator => "generator",
            EntityKind::Synonym => "synonym",
            EntityKind::Remote => "remote",
        })
    }
}
