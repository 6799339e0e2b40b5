//! A run by chance.

use api::Target;
use api::replay::needs_no_refinement;
use api::replay::saved::Recorder;
use checker::{Interpreter, Random, Run, Trace, refining};
use common::{Severity, Verdict};
use if_ir::{Decimal, System};
use report::counted;

use super::Findings;
use super::printer::Printer;
use crate::HOST;

/// Prints the run of this seed, up to its first error or for `limit` steps.
pub fn simulate(
    system: &mut System,
    seed: u64,
    limit: usize,
    printer: &Printer,
    save: Option<(&Recorder, Target)>,
) -> anyhow::Result<Verdict> {
    // A refinement starts the run again, so all are made before anything is printed.
    if system.may_need_refinement() {
        refining(system, |system| {
            let interpreter = Interpreter::new(system, None);
            let (mut run, mut random) = (Run::new(&interpreter), Random::new(seed));
            for _ in 0..limit {
                needs_no_refinement(&run, run.notes())?;
                let Some(step) = next(&run, &mut random) else { break };
                run.take(&step);
            }
            needs_no_refinement(&run, run.notes())
        });
    }
    printer.begin(&format!("A random run of {}, with --seed {seed}", system.model.name))?;
    let interpreter = Interpreter::new(system, None);
    let (mut run, mut random) = (Run::new(&interpreter), Random::new(seed));
    let (mut findings, mut trace, mut taken) = (Findings::default(), Trace::default(), 0);
    findings.collect(&run, Some(printer))?;
    while taken < limit
        && let Some(step) = next(&run, &mut random)
    {
        let described = run.take(&step);
        taken += 1;
        printer.step(&system.model, taken, &described)?;
        findings.collect(&run, Some(printer))?;
        if save.is_some() || printer.charts(taken) {
            trace.steps.push(described);
        }
    }
    if printer.charts(taken) {
        printer.chart(system, &trace, findings.gravest())?;
    }
    if let Some((recorder, target)) = save {
        recorder.save(HOST, system, &trace, findings.gravest(), &target)?;
    }
    let (steps, now) = (counted(taken, "step"), Decimal(run.tracer().now()));
    let is_unfinished = findings.verdict() == Verdict::Pass && !run.movers().is_empty();
    if is_unfinished {
        printer.mention(&format!("the run was ended after {steps}; `--steps N` goes further"));
    }
    let end = match findings.verdict() {
        Verdict::Pass if is_unfinished => "; `--steps N` goes further",
        Verdict::Pass => "; no further step is possible",
        _ => "",
    };
    let summary = format!("{} in {steps} with --seed {seed}, at NOW = {now}{end}", findings.summary());
    printer.end(findings.verdict(), &summary)
}

/// A random step, unless the run has ended or has just met an error.
pub(super) fn next(run: &Run, random: &mut Random) -> Option<checker::Step> {
    let options = &run.interpreter().system().options;
    let has_error = run.notes().iter().any(|note| options.severity(note.kind) == Severity::Error);
    if has_error { None } else { run.random_step(random) }
}
