//! The [`Details`] of a report as text.

use if_ir::Rational;
use lts::testing::Test;

use super::{paragraphs, section, size, verdict_row};
use crate::details::{Answer, Details, Evidence, ImpliedBound, NearestState, TestResult};
use crate::document::Document;
use crate::style::{FAINT, STRONG, paint, printable};
use crate::{counted, json_name, labels};

/// The most labels of a path that a line shows.
const MAX_PATH: usize = 40;

pub fn render(document: &Document) -> String {
    match &document.details {
        Details::Graph { answers, written } => {
            let answers =
                answers.iter().map(|(name, it)| format!("{:14}  {}\n", json_name(name), answer(it)));
            let written =
                written.iter().map(|it| format!("wrote {}: {}\n", printable(it.display()), size(document)));
            answers.chain(written).collect()
        }
        Details::Tests { tests } => tests.iter().map(test_result).collect(),
        Details::Suite { written: Some(paths), .. } => {
            paths.iter().map(|it| format!("wrote {}\n", printable(it.display()))).collect()
        }
        Details::Suite { suite, tick, .. } => suite.tests.iter().map(|it| test(it, *tick)).collect(),
        Details::Charts { bounds } => {
            paragraphs(bounds.chunk_by(|a, b| a.chart == b.chart).map(implied_bounds))
        }
        _ => String::new(),
    }
}

fn answer(answer: &Answer) -> String {
    match answer {
        Answer::Number(number) => number.to_string(),
        Answer::Labels(counts) => {
            let rows = counts.iter().map(|(label, count)| format!("\n{count:14}  {}", printable(label)));
            counts.len().to_string() + &String::from_iter(rows)
        }
        Answer::States { nearest: None, .. } => "none".to_owned(),
        Answer::States { count, nearest: Some(NearestState { state, path, evidence }) } => {
            let way = if path.is_empty() { "the first".to_owned() } else { format!("after {}", line(path)) };
            let evidence = match evidence {
                Some(Evidence::Cycle(cycle)) => format!("\n{:16}its cycle: {}", "", line(cycle)),
                Some(Evidence::Label(label)) => format!("\n{:16}its label: {}", "", printable(label)),
                None => String::new(),
            };
            format!("{}; the nearest is {state}, {way}{evidence}", counted(*count, "state"))
        }
    }
}

fn line(labels: &[String]) -> String {
    let (shown, rest) = labels.split_at(labels.len().min(MAX_PATH));
    let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
    printable(shown.join(", ") + &more)
}

fn test_result(result: &TestResult) -> String {
    let is_partial = result.may_be_inconclusive && result.verdict == common::Verdict::Pass;
    let note = if is_partial { " (other runs are inconclusive)" } else { "" };
    verdict_row(result.verdict, &format!("{}{note}", result.name))
}

/// The way to `pass`, with what else may happen on it.
fn test(test: &Test, tick: Option<Rational>) -> String {
    let lines = labels::main_path(test, tick).into_iter().map(|(label, others)| match others {
        Some(others) => format!("  {:30} {}\n", printable(label), paint(FAINT, others)),
        None => format!("  {}\n", printable(label)),
    });
    format!("{}\n{}  pass\n\n", paint(STRONG, &test.name), String::from_iter(lines))
}

/// Those of one chart.
fn implied_bounds(bounds: &[ImpliedBound]) -> String {
    let width = bounds.iter().map(|it| it.interval.len()).max().unwrap_or_default();
    let rows = bounds.iter().map(|it| format!("  {:width$}  {}\n", it.interval, printable(&it.event)));
    section(&format!("Implied bounds in {}", bounds[0].chart), rows.collect())
}
