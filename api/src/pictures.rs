//! The page and the charts that a search writes besides its report.

use std::path::PathBuf;

use report::searches::CheckReport;
use report::{Diagnostics, page};

use crate::charts::files::{self, ChartFiles};
use crate::load::files::has_extension;
use crate::target::make_folder;
use crate::{Host, Target};

/// The options for them.
#[derive(Clone, Debug, Default)]
pub struct Pictures {
    /// The file for the report as one HTML page.
    pub report: Option<PathBuf>,
    /// The files for the gravest trace as a chart, each in the [`Medium`](crate::charts::Medium) that its name ends in.
    pub chart: Vec<PathBuf>,
    /// The folder for every trace, as Z.120 and as SVG.
    pub charts: Option<PathBuf>,
}

impl Pictures {
    fn page(&self, host: &dyn Host, inputs: &[PathBuf]) -> Result<Option<Target>, Diagnostics> {
        Target::optional(host, self.report.as_deref(), inputs)
    }

    /// Refuses what it can before the search.
    pub fn admit(&self, host: &dyn Host, inputs: &[PathBuf]) -> Result<(), Diagnostics> {
        self.page(host, inputs)?;
        ChartFiles::new(host, &self.chart, inputs)?;
        self.charts.as_deref().map_or(Ok(()), |folder| make_folder(host, folder))
    }

    /// Writes them all, and says whether a chart is missing for lack of a trace. The charts of the second search go
    /// into a subfolder `search-2`, and so on.
    pub fn write(
        &self,
        host: &dyn Host,
        report: &CheckReport,
        inputs: &[PathBuf],
    ) -> Result<bool, Diagnostics> {
        if let Some(target) = self.page(host, inputs)? {
            target.write(host, &page::of_searches(report))?;
        }
        let lacks_trace =
            ChartFiles::new(host, &self.chart, inputs)?.write_first(host, report.gravest().checked())?;
        if let Some(folder) = &self.charts {
            files::write_all(host, report.own.checked(), folder, inputs)?;
            for (number, search) in (2..).zip(&report.others) {
                files::write_all(host, search.checked(), &folder.join(format!("search-{number}")), inputs)?;
            }
        }
        Ok(lacks_trace)
    }

    /// Replaces the page with that of a refusal, lest the page of an earlier `pass` stay.
    pub fn write_refusal(
        &self,
        host: &dyn Host,
        refusal: &Diagnostics,
        given: &[PathBuf],
    ) -> Result<(), Diagnostics> {
        let read = refusal.sources.files().map(|(_, file)| PathBuf::from(file.name()));
        // With files unread, it is not known which are inputs, but none of those is a page.
        let is_page = self.report.as_ref().is_some_and(|it| has_extension(it, &["html", "htm"]));
        match self.page(host, &Vec::from_iter(read.chain(given.iter().cloned()))) {
            Ok(Some(target)) if is_page => target.write(host, &page::of_reading(refusal)),
            _ => Ok(()),
        }
    }
}
