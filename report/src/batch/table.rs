//! A batch as a table.

use std::path::Path;

use common::Verdict;
use indicatif::HumanCount;

use super::summary::{Row, Summary};
use crate::counted;
use crate::style::{self, STRONG, paint, printable};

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
        let states = Some(row.report.states)
            .filter(|it| *it > 0)
            .map_or("-".to_owned(), |it| HumanCount(it).to_string());
        let line = format!(
            "{:width$}  {verdict}  {states:>11}  {:>6.2} s  {}",
            printable(&row.name),
            row.seconds,
            remark(row)
        );
        let defined = row.report.defines.between("  with ", "").map(|it| printable(&it) + "\n");
        format!("{}\n{}", line.trim_end(), defined.unwrap_or_default())
    });
    format!("{}\n{}\n{}\n", paint(STRONG, heading), rows.collect::<String>(), conclusion(summary))
}

fn remark(row: &Row) -> String {
    let expectation = match &row.mismatch {
        Some(mismatch) => paint(style::of_verdict(Verdict::Fail), format!("({mismatch}) ")),
        None if row.expected.is_some_and(|it| it != Verdict::Pass) => "(as expected) ".to_owned(),
        None => String::new(),
    };
    let Some((code, message, at)) = row.first_finding() else { return expectation };
    let file = at.file.as_deref().and_then(|file| Path::new(file).file_name());
    let place =
        file.zip(at.line).map(|(file, line)| format!(" at {}:{line}", file.display())).unwrap_or_default();
    let shown: String = message.chars().take(MAX_MESSAGE).collect();
    let more = if shown.len() < message.len() { "..." } else { "" };
    expectation + &printable(format!("{code}{place}: {shown}{more}"))
}

fn conclusion(summary: &Summary) -> String {
    let count = |fits: &dyn Fn(&Row) -> bool| summary.systems.iter().filter(|row| fits(row)).count();
    let listed = |counts: &[(&str, usize)]| {
        let counts =
            counts.iter().filter(|(_, count)| *count > 0).map(|(name, count)| format!("{count} {name}"));
        counts.collect::<Vec<_>>().join(", ")
    };
    let verdicts = listed(&Verdict::ALL.map(|(name, verdict)| (name, count(&|row| row.verdict == verdict))));
    let expectations = listed(&[
        ("as expected", count(&|row| row.expected.is_some() && row.mismatch.is_none())),
        ("not as expected", count(&|row| row.mismatch.is_some())),
    ]);
    format!(
        "{}: {} in {:.1} s: {verdicts}{}{expectations}",
        paint(style::of_verdict(summary.verdict), summary.verdict.to_string().to_uppercase()),
        counted(summary.systems.len(), "system"),
        summary.seconds,
        if expectations.is_empty() { "" } else { "; " },
    )
}
