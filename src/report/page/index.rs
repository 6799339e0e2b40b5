//! The index page of a batch.

use std::path::{Path, PathBuf};

use msc::draw::escape;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{banner, frame, section, sentence, tag, verdict_tag};
use crate::batch::summary::{Row, Summary};
use crate::load::files::has_extension;
use crate::output::{Target, make_folder};
use crate::quantity::counted;
use crate::report::{Reading, Verdict};

/// Where the pages of a batch go.
pub struct Site {
    index: PathBuf,
    /// The folder of the systems' pages, as seen from the index. It may be empty.
    pages: String,
}

impl Site {
    /// `path` is the index if it ends in `.html`, and else a folder for it.
    pub fn new(path: &Path) -> Self {
        if has_extension(path, &["html", "htm"]) {
            Self {
                index: path.to_owned(),
                pages: format!("{}-pages", path.file_stem().unwrap_or_default().display()),
            }
        } else {
            Self { index: path.join("index.html"), pages: String::new() }
        }
    }

    /// Makes the folders, and gives the file of the index.
    pub fn prepare(&self, inputs: &[PathBuf]) -> Result<Target, Reading> {
        make_folder(&self.index.with_file_name(&self.pages))?;
        Target::new(Some(&self.index), inputs)
    }

    /// The page of the system at this position.
    pub fn page(&self, position: usize, name: &str) -> PathBuf {
        self.index.with_file_name(&self.pages).join(file_name(position, name))
    }

    /// The index, with a row for each system.
    pub fn index(&self, folder: &str, summary: &Summary) -> String {
        let count = |verdict| summary.systems.iter().filter(|it| it.verdict == verdict).count();
        let counts =
            Verdict::ALL.iter().filter(|it| count(it.1) > 0).map(|it| format!("{} {}", count(it.1), it.0));
        let figures = format!("{}, {:.1} s", counted(summary.systems.len(), "system"), summary.seconds);
        let rows: String =
            summary.systems.iter().enumerate().map(|(position, row)| self.row(position, row)).collect();
        let head = "<tr><th>system</th><th>verdict</th><th class=\"number\">states</th><th class=\"number\">seconds</th><th>first finding</th></tr>";
        let body = banner(summary.verdict, folder, &Vec::from_iter(counts).join(", "), &figures)
            + &section("Systems", &format!("<table>{head}\n{rows}</table>"));
        frame(&format!("{}: {folder}", summary.verdict), &body)
    }

    fn row(&self, position: usize, row: &Row) -> String {
        let folder = if self.pages.is_empty() {
            String::new()
        } else {
            format!("{}/", utf8_percent_encode(&self.pages, NON_ALPHANUMERIC))
        };
        let name = match self.page(position, &row.name).is_file() {
            true => {
                format!("<a href=\"{folder}{}\">{}</a>", file_name(position, &row.name), escape(&row.name))
            }
            false => escape(&row.name),
        };
        let expectation = match &row.mismatch {
            Some(mismatch) => tag("fail", mismatch),
            None if row.expected.is_some_and(|it| it != Verdict::Pass) => {
                "<span class=\"faint\">as expected</span>".to_owned()
            }
            None => String::new(),
        };
        let defined = row.report.defines.between("with ", "");
        let defined =
            defined.map(|it| format!(" <span class=\"faint\">{}</span>", escape(&it))).unwrap_or_default();
        let finding = row
            .first_finding()
            .map(|(code, message, _)| format!("<b>{}</b>: {}", escape(code), sentence(message)));
        format!(
            "<tr><td>{name}{defined}</td><td>{} {expectation}</td><td class=\"number\">{}</td><td class=\"number\">{:.2}</td><td>{}</td></tr>\n",
            verdict_tag(row.verdict),
            row.report.states,
            row.seconds,
            finding.unwrap_or_default(),
        )
    }
}

/// A name that every file system and every link can take as it is.
fn file_name(position: usize, system: &str) -> String {
    let plain: String =
        system.chars().take(80).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!("{}-{plain}.html", position + 1)
}
