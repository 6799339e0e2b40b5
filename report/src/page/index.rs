//! The index page of a batch.

use std::path::{Path, PathBuf};

use common::Verdict;
use msc::draw::escape;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{banner, frame, section, sentence, tag, verdict_tag};
use crate::batch::summary::{Row, Summary};
use crate::counted;

/// The index, with a row for each system. `pages` leads from the index to the page of each that has one.
pub fn index(folder: &str, summary: &Summary, pages: &[Option<PathBuf>]) -> String {
    let count = |verdict| summary.systems.iter().filter(|it| it.verdict == verdict).count();
    let counts =
        Verdict::ALL.iter().filter(|it| count(it.1) > 0).map(|it| format!("{} {}", count(it.1), it.0));
    let figures = format!("{}, {:.1} s", counted(summary.systems.len(), "system"), summary.seconds);
    let rows: String =
        summary.systems.iter().zip(pages).map(|(system, page)| row(system, page.as_deref())).collect();
    let head = "<tr><th>system</th><th>verdict</th><th class=\"number\">states</th><th class=\"number\">seconds</th><th>first finding</th></tr>";
    let body = banner(summary.verdict, folder, &Vec::from_iter(counts).join(", "), &figures)
        + &section("Systems", &format!("<table>{head}\n{rows}</table>"));
    frame(&format!("{}: {folder}", summary.verdict), &body)
}

fn row(row: &Row, page: Option<&Path>) -> String {
    let name = match page {
        Some(page) => {
            let folder = page.parent().filter(|folder| *folder != Path::new(""));
            let folder =
                folder.map(|it| format!("{}/", utf8_percent_encode(&it.to_string_lossy(), NON_ALPHANUMERIC)));
            let file = page.file_name().unwrap_or_default().display();
            format!("<a href=\"{}{file}\">{}</a>", folder.unwrap_or_default(), escape(&row.name))
        }
        None => escape(&row.name),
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
