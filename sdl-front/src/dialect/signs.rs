//! What the words of a text tell before it is read: its dialect, and the files that belong to it.

use common::{Diagnostic, FileId, Sources, Span};

use super::{Dialect, split};
use crate::scan::{Cursor, Kind, Language, Token};
use crate::{asn1, opengeode, parser, pragmadev};

/// What the files at hand refer to. Names of definitions are in lower case, with `_` for `-`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// Files as the text names them, relative to the file that does, and where it does.
    pub files: Vec<(String, Span)>,
    /// What USE and IMPORTS name and no file defines, which may be a module in an ASN.1 file nearby.
    pub modules: Vec<(String, Span)>,
    /// The processes and process types that are named and not defined.
    pub processes: Vec<(String, Span)>,
    /// There is a process, and no system around it.
    pub system: bool,
}

/// The tokens of some files.
struct Words<'a>(Vec<Cursor<'a>>);

impl<'a> Words<'a> {
    fn of(sources: &'a Sources, files: &[FileId], language: Language) -> Self {
        Words(files.iter().map(|&file| Cursor::new(sources, file, language)).collect())
    }

    /// What follows each `keyword`. That is at least the end of the file.
    fn behind<'w>(&'w self, keyword: &'w str) -> impl Iterator<Item = &'w [Token<'a>]> {
        self.0.iter().map(Cursor::tokens).flat_map(move |tokens| {
            (0..tokens.len()).filter(move |&at| is(&tokens[at], keyword)).map(move |at| &tokens[at + 1..])
        })
    }

    fn has(&self, keyword: &str, next: &str) -> bool {
        self.behind(keyword).any(|it| is(&it[0], next))
    }

    /// The ASN.1 files that OpenGEODE's comments name.
    fn named_files(&self) -> Vec<(String, Span)> {
        let in_note = |token: &Token| match &token.kind {
            Kind::FileName(name) => Some((name.trim().to_owned(), token.span)),
            _ => None,
        };
        let in_comment = |clause: &[Token]| match &clause
            [clause.iter().position(|it| is(it, "comment") || is(it, ";"))?..]
        {
            [comment, Token { kind: Kind::Text(_), text, span, .. }, ..] if is(comment, "comment") => {
                let name = text[1..text.len() - 1].trim();
                asn1::has_extension(name).then(|| (name.to_owned(), *span))
            }
            _ => None,
        };
        let notes = self.0.iter().flat_map(Cursor::tokens).filter_map(in_note);
        notes.chain(self.behind("use").filter_map(in_comment)).collect()
    }
}

fn is(token: &Token, word: &str) -> bool {
    token.text.eq_ignore_ascii_case(word)
}

fn key(token: &Token) -> (String, Span) {
    (token.text.to_lowercase().replace('-', "_"), token.span)
}

/// What the caller should look for and add to `sources` before it analyses those.
pub fn needs(sources: &Sources) -> Needs {
    let (data, text) = split(sources);
    let (imports, words) =
        (Words::of(sources, &data, Language::Asn1Scc), Words::of(sources, &text, Language::OpenGeode));
    let files = words.named_files();
    let mut defined: Vec<_> = words.behind("package").map(|it| key(&it[0]).0).collect();
    defined.extend(data.iter().flat_map(|&file| asn1::module_names(sources, file)));
    let used = words.behind("use").filter(|_| files.is_empty());
    let modules =
        used.chain(imports.behind("from")).filter(|it| it[0].kind == Kind::Word).map(|it| key(&it[0]));
    let modules = modules.filter(|it| it.0 != "predefined" && !defined.contains(&it.0)).collect();

    let (mut processes, mut texts) = (Vec::new(), Vec::new());
    for heading in words.behind("process") {
        let end = heading.iter().position(|it| is(it, ";") || is(it, "comment")).unwrap_or(heading.len());
        let heading = &heading[usize::from(is(&heading[0], "type"))..end];
        match (heading.iter().position(|it| is(it, ":")), heading.last()) {
            (Some(colon), _) => processes.extend(heading.get(colon + 1).map(key)),
            (_, Some(last)) if is(last, "referenced") => processes.push(key(&heading[0])),
            _ => texts.extend(heading.first().map(|it| key(it).0)),
        }
    }
    processes.retain(|it| !texts.contains(&it.0));
    Needs { files, modules, processes, system: !texts.is_empty() && words.behind("system").next().is_none() }
}

/// The dialect that the files are written in.
///
/// Only OpenGEODE names ASN.1 files without drawing CIF diagrams. A model that names none must use something
/// that only that tool has, follow its grammar, and have one process. Its CIF comments count only where the
/// text is no whole system of the standard, since the dialect would hide a variable that is never assigned.
pub fn recognise(sources: &Sources) -> Dialect {
    if crate::taste::is_recognised(sources) {
        return Dialect::Taste;
    }
    if pragmadev::is_recognised(sources) {
        return Dialect::PragmaDev;
    }
    let (data, files) = split(sources);
    let notes = files.iter().flat_map(|&file| sources.file(file).text().split("/* CIF ").skip(1));
    let symbols: Vec<_> = notes.filter_map(|note| note.split_whitespace().next()).collect();
    if symbols.iter().any(|symbol| symbol.to_lowercase().ends_with("diagram")) {
        return Dialect::Z100;
    }
    // Most texts have none of the words that count below, and need not be read for them.
    let has_sign = |&file: &FileId| {
        let text = sources.file(file).text().to_ascii_lowercase();
        ["asn", "write", "set_timer", "endfor", "endsubstructure", "errorstates"]
            .iter()
            .any(|it| text.contains(it))
    };
    if symbols.is_empty() && !files.iter().any(has_sign) {
        return Dialect::Z100;
    }
    let words = Words::of(sources, &files, Language::OpenGeode);
    let is_predefined = |name: &&str| words.has("call", name) && !words.has("procedure", name);
    let has_habit = ["write", "writeln", "set_timer", "reset_timer"].iter().any(is_predefined)
        || ["endfor", "endsubstructure", "errorstates"].iter().any(|it| words.behind(it).next().is_some());
    let is_standard = || !parser::parse_files(sources, &files).1.iter().any(Diagnostic::is_error);
    // Z.106 and the other tools write `Start` and `Process`.
    let has_notes = symbols.iter().any(|symbol| !symbol.contains(char::is_lowercase));
    let is_part = !data.is_empty() || words.behind("system").next().is_none();
    let is_opengeode = !words.named_files().is_empty()
        || (has_habit || has_notes && (is_part || !is_standard()))
            && opengeode::is_one_process(sources, &files)
        || symbols.contains(&"START") && !is_standard();
    if is_opengeode { Dialect::OpenGeode } else { Dialect::Z100 }
}
