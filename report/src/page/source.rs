//! The source on a page, coloured by coverage.

use std::collections::BTreeMap;

use common::SourceFile;
use msc::draw::escape;

use super::coverage::Coverage;
use super::{entry, section};
use crate::Diagnostics;
use crate::document::{Document, Location};

/// The most lines of one file, and characters of one line, that are shown.
const MAX_LINES: u32 = 50_000;
const MAX_LINE: usize = 2000;

/// The files of a specification.
pub struct Listing<'a> {
    reading: &'a Diagnostics,
    coverage: Option<BTreeMap<(u32, u32), Coverage>>,
}

impl<'a> Listing<'a> {
    pub fn new(reading: &'a Diagnostics, coverage: Option<BTreeMap<(u32, u32), Coverage>>) -> Self {
        Self { reading, coverage }
    }

    /// A link to a line.
    pub fn link(&self, at: &Location) -> String {
        let file = self.reading.sources.files().find(|it| Some(it.1.name()) == at.file.as_deref());
        let link = |((id, file), line): ((common::FileId, &SourceFile), u32)| {
            format!("<a class=\"place\" href=\"#f{}l{line}\">{}:{line}</a>", id.0, escape(file.name()))
        };
        file.zip(at.line).map(link).unwrap_or_default()
    }

    /// Each file, and what the colours mean.
    pub fn section(&self, document: &Document) -> String {
        let never =
            if document.complete { "no run reaches it" } else { "not reached before the search ended" };
        let legend = self.coverage.as_ref().map(|_| {
            format!("<p class=\"legend\"><span class=\"reached\">reached</span> <span class=\"partly\">reached in part</span> <span class=\"unreached\">{never}</span></p>")
        });
        let files: Vec<_> = self.reading.sources.files().filter(|it| !it.1.text().is_empty()).collect();
        let listings = files.iter().map(|(id, file)| self.file(id.0, file));
        section("Source", &(legend.unwrap_or_default() + &listings.collect::<String>()))
    }

    fn file(&self, id: u32, file: &SourceFile) -> String {
        let coverage = |line| self.coverage.as_ref().and_then(|all| all.get(&(id, line)).copied());
        let lines = (1..=MAX_LINES).map_while(|number| Some((number, file.line(number)?)));
        let rows = lines.clone().map(|(number, text)| {
            let class = match coverage(number) {
                Some(Coverage::Reached) => " class=\"reached\"",
                Some(Coverage::Partly) => " class=\"partly\"",
                Some(Coverage::Unreached) => " class=\"unreached\"",
                None => "",
            };
            let shown: String = text.chars().take(MAX_LINE).collect();
            format!(
                "<div id=\"f{id}l{number}\"{class}><i>{number}</i>{}{}</div>",
                escape(&shown),
                if shown.len() < text.len() { "…" } else { "" }
            )
        });
        let more = if file.line(MAX_LINES + 1).is_some() { "<div>…</div>" } else { "" };
        let judged: Vec<_> = lines.clone().filter_map(|it| coverage(it.0)).collect();
        let reached = judged.iter().filter(|it| **it == Coverage::Reached).count();
        let share = if judged.is_empty() {
            String::new()
        } else {
            format!(
                " <span class=\"faint\">{reached} of {} lines with behaviour reached</span>",
                judged.len()
            )
        };
        let name = escape(file.name());
        let listing = format!(
            "<div class=\"listing\" id=\"f{id}\" data-name=\"{name}\">{}{more}</div>",
            rows.collect::<String>()
        );
        entry(&format!("{name}{share}"), &listing, !judged.is_empty() || self.reading.is_refused())
    }
}
