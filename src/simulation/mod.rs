//! Single runs: at random, step by step, or as they were saved.

pub mod interactive;
mod menu;
pub mod printer;
pub mod random;
pub mod replay;

use checker::{Note, Run};
use common::{Severity, Verdict};
use if_ir::System;

use self::printer::Printer;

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
        let grave = self.0.iter().filter(|(severity, _)| *severity != Severity::Warning);
        grave.min_by_key(|(severity, _)| *severity).map(|(_, note)| note)
    }

    fn verdict(&self) -> Verdict {
        Verdict::of(self.0.iter().map(|(severity, _)| *severity))
    }

    /// The kind of the gravest, for a last line.
    fn summary(&self) -> String {
        self.gravest().map_or("no error".to_owned(), |it| it.kind.to_string())
    }
}
