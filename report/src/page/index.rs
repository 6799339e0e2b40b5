//! The index page of a batch.

use std::path::{Path, PathBuf};

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::html::{page, section, sentence, verdict_tag};
use crate::batch::summary::{Row, Summary};
use crate::counted;

/// The index, with a row for each system. `pages` leads from the index to the page of each that has one.
pub fn index(folder: &str, summary: &Summary, pages: &[Option<PathBuf>]) -> String {
    let figures = format!("{}, {:.1} s", counted(summary.systems.len(), "system"), summary.seconds);
    let table = html! {
        table {
            tr { th { "system" } th { "verdict" } th.number { "states" } th.number { "seconds" } th { "first finding" } }
            @for (system, page) in summary.systems.iter().zip(pages) { (row(system, page.as_deref())) }
        }
    };
    page(summary.verdict, folder, &summary.verdicts(), &figures, section("Systems", table))
}

fn row(row: &Row, page: Option<&Path>) -> Markup {
    html! {
        tr {
            td {
                @if let Some(page) = page { a href=(url(page)) { (row.name) } } @else { (row.name) }
                @if let Some(defines) = row.report.defines.between("with ", "") { " " span.faint { (defines) } }
            }
            td {
                (verdict_tag(row.verdict)) " "
                @if let Some(mismatch) = &row.mismatch { span.tag.fail { (mismatch) } }
                @else if row.expects_failure() { span.faint { "as expected" } }
            }
            td.number { (row.report.states) }
            td.number { (format!("{:.2}", row.seconds)) }
            td { @if let Some(cause) = row.report.cause() { b { (cause.code) } ": " (sentence(cause.message)) } }
        }
    }
}

/// The user names the folder of the pages. The names of their files need no encoding.
fn url(page: &Path) -> String {
    let folder = page.parent().unwrap_or(Path::new("")).to_string_lossy();
    let (separator, file) = (if folder.is_empty() { "" } else { "/" }, page.file_name().unwrap_or_default());
    format!("{}{separator}{}", utf8_percent_encode(&folder, NON_ALPHANUMERIC), file.display())
}
