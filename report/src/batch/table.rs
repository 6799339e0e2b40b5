//! A batch as a table.

use common::Verdict;
use indicatif::HumanCount;

use super::summary::{Row, Summary};
use crate::document::Headline;
use crate::style::{self, STRONG, paint, printable};
use crate::{counted, text};

/// Of a longer message, only this many characters are shown.
const MAX_MESSAGE: usize = 80;

/// A row for each system, and a last line that sums up.
pub fn render(summary: &Summary) -> String {
    let names = summary.systems.iter().map(|row| row.name.chars().count());
    let width = names.max().unwrap_or_default().max("system".len());
    let heading =
        format!("{:width$}  {:12}  {:>11}  {:>8}  first finding", "system", "verdict", "states", "time");
    let rows = summary.systems.iter().map(|row| {
        let verdict = paint(style::of_verdict(row.verdict), format!("{:12}", row.verdict));
        let states = row.report.states;
        let states = if states == 0 { "-".to_owned() } else { HumanCount(states).to_string() };
        let (name, seconds) = (printable(&row.name), row.seconds);
        let line = format!("{name:width$}  {verdict}  {states:>11}  {seconds:>6.2} s  {}", last_column(row));
        let defined = row.report.defines.between("  with ", "").map(|it| printable(&it) + "\n");
        format!("{}\n{}", line.trim_end(), defined.unwrap_or_default())
    });
    format!("{}\n{}\n{}", paint(STRONG, heading), rows.collect::<String>(), conclusion(summary))
}

fn last_column(row: &Row) -> String {
    let expectation = match &row.mismatch {
        Some(mismatch) => paint(style::of_verdict(Verdict::Fail), format!("({mismatch}) ")),
        None if row.expects_failure() => "(as expected) ".to_owned(),
        None => String::new(),
    };
    let Some(Headline { code, message, at }) = row.report.cause() else { return expectation };
    let place = at.short().map(|place| format!(" at {place}")).unwrap_or_default();
    let shown: String = message.chars().take(MAX_MESSAGE).collect();
    let more = if shown.len() < message.len() { "..." } else { "" };
    expectation + &printable(format!("{code}{place}: {shown}{more}"))
}

fn conclusion(summary: &Summary) -> String {
    let count = |fits: &dyn Fn(&Row) -> bool| summary.systems.iter().filter(|row| fits(row)).count();
    let expectations = super::counts([
        ("as expected", count(&|row| row.expected.is_some() && row.mismatch.is_none())),
        ("not as expected", count(&|row| row.mismatch.is_some())),
    ]);
    let (systems, verdicts) = (counted(summary.systems.len(), "system"), summary.verdicts());
    let separator = if expectations.is_empty() { "" } else { "; " };
    let figures = format!("{systems} in {:.1} s: {verdicts}{separator}{expectations}", summary.seconds);
    text::verdict_line(summary.verdict, &figures)
}
