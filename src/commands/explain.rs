//! `sdlv explain`.

use anyhow::anyhow;
use common::{Verdict, did_you_mean};
use report::catalogue::Entry;
use report::document::VERSION;
use report::style::{self, STRONG, paint};

use crate::output;

const TERMINAL_WIDTH: usize = 90;
const PAGE_WIDTH: usize = 120;

/// The arguments of `sdlv explain`.
#[derive(clap::Args)]
pub struct Explain {
    /// The code of a diagnostic, or the kind of a finding. Without one, all are listed.
    code: Option<String>,
    /// The form of the text.
    #[arg(long, value_enum, default_value = "text")]
    format: Form,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// For a terminal.
    Text,
    /// One JSON object.
    Json,
    /// The manual's page of codes.
    Markdown,
}

impl Explain {
    /// Prints the explanation.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let one = self.code.as_deref().map(find).transpose()?;
        let entries: Vec<_> = one.map_or_else(|| Entry::all().collect(), |entry| vec![entry]);
        output::show(&match (self.format, one) {
            (Form::Json, _) => report::json(&serde_json::json!({ "version": VERSION, "codes": entries })),
            (Form::Text, Some(entry)) => text(&entry),
            (Form::Text, None) => entries.iter().map(line).collect(),
            (Form::Markdown, Some(entry)) => section(&entry),
            (Form::Markdown, None) => page(&entries),
        })?;
        Ok(Verdict::Pass)
    }
}

fn find(code: &str) -> anyhow::Result<Entry> {
    Entry::find(code).ok_or_else(|| match did_you_mean(code, Entry::all().map(|entry| entry.code)) {
        Some(meant) => anyhow!("there is no code `{code}`; did you mean `{meant}`?"),
        None => anyhow!("there is no code `{code}`; `sdlv explain` lists them all"),
    })
}

fn line(entry: &Entry) -> String {
    let severity = paint(style::of_severity(entry.severity), format!("{:7}", entry.severity));
    format!("{:24} {severity}  {}\n", entry.code, entry.summary)
}

fn text(entry: &Entry) -> String {
    let label = paint(style::of_severity(entry.severity), format!("{}[{}]", entry.severity, entry.code));
    let mut text =
        format!("{label}: {}\n\n{}\n", paint(STRONG, entry.summary), fill(entry.explanation, TERMINAL_WIDTH));
    if !entry.example.is_empty() {
        text += &format!("\n{}\n{}\n", paint(STRONG, "Example"), textwrap::indent(entry.example, "    "));
    }
    text + &format!("\n{}\n{}\n", paint(STRONG, "Cure"), fill(entry.cure, TERMINAL_WIDTH))
}

fn page(entries: &[Entry]) -> String {
    let mut page = "# Codes\n\n<!-- Generated: cargo run -- explain --format markdown > docs/codes.md -->\n\n\
        A search reports *findings*. Reading a specification gives *diagnostics*. `sdlv explain CODE` prints an\n\
        entry of this page.\n"
        .to_owned();
    for (title, is_finding) in [("Findings", true), ("Diagnostics", false)] {
        let entries = || entries.iter().filter(|entry| entry.is_finding == is_finding);
        page += &format!("\n## {title}\n\n| code | severity | meaning |\n|---|---|---|\n");
        page.extend(entries().map(|Entry { code, severity, summary, .. }| {
            format!("| [`{code}`](#{code}) | {severity} | {} |\n", summary.replace('|', "\\|"))
        }));
        page.extend(entries().map(|entry| format!("\n{}", section(entry))));
    }
    page
}

fn section(entry: &Entry) -> String {
    let meaning = fill(&format!("{} {}", entry.summary, entry.explanation), PAGE_WIDTH);
    let example =
        if entry.example.is_empty() { String::new() } else { format!("```\n{}\n```\n\n", entry.example) };
    let cure = fill(&format!("**Cure.** {}", entry.cure), PAGE_WIDTH);
    format!("### {}\n\n{meaning}\n\n{example}{cure}\n", entry.code)
}

/// Options such as `--end-state` stay in one piece.
fn fill(text: &str, width: usize) -> String {
    let options = textwrap::Options::new(width).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(text, options.word_separator(textwrap::WordSeparator::AsciiSpace))
}
