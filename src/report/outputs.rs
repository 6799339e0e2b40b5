//! The page and the charts that a search writes besides its report.

use std::path::PathBuf;

use super::searches::Searches;
use super::{Format, Reading, Verdict, page};
use crate::charts::files::{self, ChartFiles};
use crate::load::files::has_extension;
use crate::output::{self, Target};

/// The options for them.
#[derive(clap::Args, Default)]
pub struct Pictures {
    /// Also write the report as one HTML page, with charts, coverage and the architecture.
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Write the gravest trace as a sequence chart: Z.120 (.msc), a picture (.svg) or a drawing in text (.txt).
    #[arg(long, value_name = "FILE")]
    pub chart: Vec<PathBuf>,
    /// Write every trace into this folder, as Z.120 and as SVG.
    #[arg(long, value_name = "FOLDER")]
    pub charts: Option<PathBuf>,
}

impl Pictures {
    fn page(&self, inputs: &[PathBuf]) -> Result<Option<Target>, Reading> {
        self.report.as_deref().map(|path| Target::new(Some(path), inputs)).transpose()
    }

    /// Refuses what it can before the search.
    pub fn admit(&self, inputs: &[PathBuf]) -> Result<(), Reading> {
        self.page(inputs)?;
        ChartFiles::new(&self.chart, inputs)?;
        self.charts.as_deref().map_or(Ok(()), output::make_folder)
    }

    /// Writes them all. The charts of the second search go into a subfolder `search-2`, and so on.
    pub fn write(&self, searches: &Searches, inputs: &[PathBuf]) -> Result<(), Reading> {
        self.page(inputs)?.map_or(Ok(()), |target| target.write(&page::of_searches(searches)))?;
        ChartFiles::new(&self.chart, inputs)?.write_first(searches.gravest().checked())?;
        let Some(folder) = &self.charts else { return Ok(()) };
        files::write_all(searches.own.checked(), folder, inputs)?;
        (2..).zip(&searches.others).try_for_each(|(number, search)| {
            files::write_all(search.checked(), &folder.join(format!("search-{number}")), inputs)
        })
    }

    /// Prints a refusal. It replaces the page too, lest that of an earlier `pass` stay.
    pub fn refuse(&self, refusal: &Reading, format: Format, given: &[PathBuf]) -> anyhow::Result<Verdict> {
        let read = refusal.sources.files().map(|(_, file)| PathBuf::from(file.name()));
        // With files unread, it is not known which are inputs, but none of those is a page.
        let is_page = self.report.as_ref().is_some_and(|it| has_extension(it, &["html", "htm"]));
        if let Ok(Some(target)) =
            self.page(&Vec::from_iter(read.chain(given.iter().cloned()))).map(|it| it.filter(|_| is_page))
            && let Err(unwritten) = target.write(&page::of_reading(refusal))
        {
            unwritten.complain();
        }
        refusal.print(format)
    }
}
