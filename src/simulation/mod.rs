//! Single runs: at random, step by step, or as they were saved.

pub mod inspect;
pub mod interactive;
mod matching;
mod menu;
pub mod random;
pub mod replay;
pub mod saved;

use checker::{Lack, Note, Run};
use if_ir::{Severity, System};

use crate::report::Verdict;
use crate::report::run::Printer;

/// The findings of a run so far, each once.
#[derive(Clone, Default)]
pub struct Findings(Vec<(Severity, Note)>);

impl Findings {
    /// Adds those of the last step and the present state, and prints the new ones.
    fn collect(&mut self, run: &Run, printer: Option<&Printer>) -> anyhow::Result<()> {
        let system = run.interpreter().system();
        run.notes().iter().try_for_each(|note| self.add(system, note, printer))
    }

    fn add(&mut self, system: &System, note: &Note, printer: Option<&Printer>) -> anyhow::Result<()> {
        let is_known =
            |(_, it): &(_, Note)| (it.kind, it.place, &it.subject) == (note.kind, note.place, &note.subject);
        if self.0.iter().any(is_known) {
            return Ok(());
        }
        self.0.push((system.options.severity(note.kind), note.clone()));
        printer.map_or(Ok(()), |printer| printer.note(system, note))
    }

    /// The first error, or else the first bound.
    fn gravest(&self) -> Option<&Note> {
        self.0.iter().filter(|it| it.0 != Severity::Warning).min_by_key(|it| it.0).map(|it| &it.1)
    }

    fn verdict(&self) -> Verdict {
        match self.0.iter().map(|it| it.0).min() {
            Some(Severity::Error) => Verdict::Fail,
            Some(Severity::Bound) => Verdict::Inconclusive,
            _ => Verdict::Pass,
        }
    }

    /// The kind of the gravest, for a last line.
    fn summary(&self) -> String {
        self.gravest().map_or("no error".to_owned(), |it| it.kind.to_string())
    }
}

/// Repeats `attempt` on ever finer systems, until it lacks nothing.
fn refining<T>(system: &mut System, mut attempt: impl FnMut(&System) -> Result<T, Lack>) -> T {
    loop {
        match attempt(system) {
            Ok(result) => return result,
            Err(lack) => lack.lift(system),
        }
    }
}

/// Fails with what `run` lacks for these findings.
fn lacks_nothing(run: &Run, notes: &[Note]) -> Result<(), Lack> {
    run.lack(notes).map_or(Ok(()), Err)
}
