//! A trace as text.

use std::ops::Range;

use checker::EventKind;

use crate::document::{Finding, Location, SdlStep, Trace};
use crate::style::{FAINT, STRONG, of_severity, paint, printable};
use crate::trace::time_passing;
use crate::{Traces, counted};

/// A long trace is shortened to so many entries at its start, and so many at its end, where the cause is.
const FIRST_ENTRIES: usize = 30;
const LAST_ENTRIES: usize = 90;

/// The numbered steps that lead to `finding` or satisfy a property, and their chart.
pub fn render(trace: &Trace, finding: Option<&Finding>, traces: Traces) -> String {
    if trace.is_empty() {
        return String::new();
    }
    let rows = if trace[0].sdl.is_some() { sdl_rows(trace, finding, traces) } else { label_rows(trace) };
    let drawing = trace.drawing.as_ref().map(|it| format!("{it}\n")).unwrap_or_default();
    format!("\n  Trace of {}:\n{rows}\n{drawing}", counted(trace.len(), "step"))
}

/// Which of so many entries a shortened trace leaves out.
fn middle(count: usize) -> Range<usize> {
    FIRST_ENTRIES..count.saturating_sub(LAST_ENTRIES)
}

fn label_rows(trace: &Trace) -> String {
    let (hidden, mut text) = (middle(trace.len()), String::new());
    for (at, step) in trace.iter().enumerate() {
        if trace.loop_start == Some(at) {
            text += "        from here on, again and again:\n";
        }
        if !hidden.contains(&at) {
            text += &format!("  {}  {}\n", paint(FAINT, format!("{:4}", at + 1)), printable(&step.text));
        } else if at == hidden.start {
            text +=
                &format!("        ({} left out; `--format json` has all)\n", counted(hidden.len(), "step"));
        }
    }
    text
}

/// Each step with its places in the margin. Ticks that follow each other are one entry.
fn sdl_rows(trace: &Trace, finding: Option<&Finding>, traces: Traces) -> String {
    let (steps, loop_start) =
        (Vec::from_iter(trace.iter().filter_map(|it| it.sdl.as_ref())), trace.loop_start);
    // A finding that cuts the last step short is shown as the end of that step.
    let cut = finding.filter(|_| steps.last().is_some_and(|step| step.is_cut));
    let events = steps.iter().flat_map(|step| &step.events);
    let places = events.map(|it| Location { file: it.file.clone(), line: it.line, ..Location::default() });
    let margins = places.chain(cut.map(|it| it.at.clone())).filter_map(|it| it.short());
    let width = margins.map(|it| it.chars().count()).max().unwrap_or(0);
    let digits = steps.len().to_string().len();
    let row = |at: Option<&Location>, number: &str, text: &str| {
        let margin = at.and_then(Location::short).unwrap_or_default();
        format!("  {}  {number:>digits$}  {text}\n", paint(FAINT, format!("{margin:width$}")))
    };
    let positions = Vec::from_iter(0..steps.len());
    let is_one_entry =
        |a: &usize, b: &usize| tick(steps[*a]).and(tick(steps[*b])).is_some() && loop_start != Some(*b);
    let entries = Vec::from_iter(positions.chunk_by(is_one_entry));
    let hidden = if traces == Traces::All { 0..0 } else { middle(entries.len()) };
    let mut text = String::new();
    for (at, entry) in entries.iter().enumerate() {
        let (first, step) = (entry[0], steps[entry[0]]);
        if loop_start == Some(first) {
            text += &row(None, "", &paint(STRONG, "-- the steps from here on repeat for ever --"));
        }
        if !hidden.contains(&at) {
            let ticks = Vec::from_iter(entry.iter().filter_map(|it| tick(steps[*it])));
            let heading = if ticks.is_empty() { &step.heading } else { &time_passing(&step.time, &ticks) };
            let is_start = step.events.first().is_some_and(|it| it.kind == EventKind::Start);
            text += &row(is_start.then_some(&step.at), &(first + 1).to_string(), &paint(STRONG, heading));
            for detail in &step.details {
                text += &row(Some(&detail.at), "", &format!("    {}", printable(&detail.message)));
            }
        } else if at == hidden.start {
            text += &row(None, "", &paint(FAINT, "... (`--traces` shows the steps in between)"));
        }
    }
    if let Some(Finding { at, severity, message, .. }) = cut {
        text += &row(Some(at), "", &format!("    {}", paint(of_severity(*severity), message)));
    }
    text
}

/// The time that passes in a step, if it is a tick.
fn tick(step: &SdlStep) -> Option<&str> {
    step.events.iter().find_map(|event| match &event.kind {
        EventKind::Tick { duration, .. } => Some(duration.as_str()),
        _ => None,
    })
}
