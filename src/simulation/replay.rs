//! Prints a saved run as the specification of today follows it.

use api::load::Loaded;
use api::replay::lasso::Loop;
use api::replay::matching::{Departure, Followed};
use api::replay::saved::Saved;
use api::replay::search_for;
use checker::{Interpreter, Run};
use common::Verdict;
use if_ir::{FindingKind, System};
use report::counted;
use report::style::{STRONG, paint, printable};
use report::trace::describe;

use super::printer::Printer;
use super::{Findings, menu};
use crate::{HOST, output};

/// Prints the run, and whether it still leads to its finding.
pub fn print(
    saved: &Saved,
    loaded: &Loaded<System>,
    followed: &Followed,
    printer: &Printer,
) -> anyhow::Result<Verdict> {
    let system = &loaded.system;
    printer.begin(&format!("A saved run of {}", saved.system))?;
    let interpreter = Interpreter::new(system, None);
    let (mut run, mut findings) = (Run::new(&interpreter), Findings::default());
    let mut lasso = Loop::default();
    lasso.enter(&run);
    findings.collect(&run, Some(printer))?;
    let mut trace = checker::Trace::default();
    for (position, step) in &followed.steps {
        if saved.loop_start == Some(position + 1) && !lasso.has_begun() {
            printer.say(&format!("  {}\n", paint(STRONG, "-- the steps from here on repeat for ever --")))?;
            lasso.begin(&run);
            trace.loop_start = followed.departure.is_none().then_some(trace.steps.len());
        }
        lasso.leave(&run, step.id.actor);
        let described = run.take(step);
        printer.step(&system.model, position + 1, &described)?;
        trace.steps.push(described);
        lasso.enter(&run);
        findings.collect(&run, Some(printer))?;
    }
    printer.chart(system, &trace, findings.gravest())?;
    if let Some(departure) = &followed.departure {
        printer.alert(&self::departure(saved, departure, &run))?;
        let verdict = if findings.verdict() == Verdict::Fail { Verdict::Fail } else { Verdict::Inconclusive };
        let (number, all) = (departure.position + 1, saved.steps.len());
        let met = findings.summary();
        return printer
            .end(verdict, &format!("the run departs at step {number} of {all}, with {met} before it"));
    }
    let all = format!("the whole run replays ({})", counted(saved.steps.len(), "step"));
    let Some(finding) = &saved.finding else {
        return printer.end(findings.verdict(), &format!("{all}, with {}", findings.summary()));
    };
    let kind = finding.kind;
    let again = match kind {
        FindingKind::Ltl | FindingKind::NonProgress => lasso.violation(&run, finding),
        FindingKind::Stuck | FindingKind::FrozenTime => {
            output::complain(&format!("note: one run cannot show `{kind}`, so the system is searched\n"));
            search_for(HOST, finding, system, &loaded.search)
        }
        _ => Ok(finding.property_in(system).and_then(|at| run.condition_error(at))),
    };
    if let Ok(Some(note)) = &again {
        findings.add(system, note, Some(printer))?;
    }
    let verdict = findings.verdict();
    match again {
        Err(why) if verdict == Verdict::Pass => {
            printer.end(Verdict::Inconclusive, &format!("{all}, but {why}"))
        }
        _ if findings.0.iter().any(|(_, note)| note.kind == kind) => {
            printer.end(verdict, &format!("{all}, with {kind} as saved"))
        }
        _ => printer.end(verdict, &format!("{all}, with {}; the saved {kind} is gone", findings.summary())),
    }
}

/// What was saved, and what the model does in its place.
pub fn departure(saved: &Saved, departure: &Departure, run: &Run) -> String {
    let number = departure.position + 1;
    let saved = describe(run.model(), &saved.steps[departure.position].to_trace_step()).line();
    let mut text =
        format!("\n{}\n", paint(STRONG, format!("The specification departs from the run at step {number}.")));
    text += &format!("  saved:  {}\n", printable(saved));
    match &departure.nearest {
        Some(nearest) => text += &format!("  now:    {}\n", printable(describe(run.model(), nearest).line())),
        None => text += &format!("  now:    no such step is possible\n{}", menu::Menu::of(run).page(run, 0)),
    }
    text
}
