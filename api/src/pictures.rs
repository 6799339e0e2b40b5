//! The page and the charts that a search writes besides its report.

use std::path::PathBuf;

use report::searches::CheckReport;
use report::{Diagnostics, page};

use crate::charts::files::{self, ChartFiles};
use crate::load::files::has_extension;
use crate::target::make_folder;
use crate::{Host, Target};

/// The files to write.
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
    /// Refuses what it can before the search.
    pub fn admit(&self, host: &dyn Host, inputs: &[PathBuf]) -> Result<(), Diagnostics> {
        Target::optional(host, self.report.as_deref(), inputs)?;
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
        if let Some(target) = Target::optional(host, self.report.as_deref(), inputs)? {
            target.write(host, &page::of_searches(report))?;
        }
        let gravest = files::traces(report.gravest()).first().copied();
        if let Some(chart) = gravest {
            ChartFiles::new(host, &self.chart, inputs)?.write(host, chart)?;
        }
        for (number, search) in (1..).zip(report.all()) {
            let Some(folder) = &self.charts else { break };
            let folder = if number == 1 { folder } else { &folder.join(format!("search-{number}")) };
            make_folder(host, folder)?;
            for (number, chart) in (1..).zip(files::traces(search)) {
                let kind = chart.outcome.map_or("witness", |(kind, _)| kind);
                let paths = ["msc", "svg"].map(|ending| folder.join(format!("{number}-{kind}.{ending}")));
                ChartFiles::new(host, &paths, inputs)?.write(host, chart)?;
            }
        }
        Ok(gravest.is_none() && !self.chart.is_empty())
    }

    /// Replaces the page with that of a refusal, so that the page of an earlier `pass` does not stay.
    pub fn write_refusal(
        &self,
        host: &dyn Host,
        refusal: &Diagnostics,
        given: &[PathBuf],
    ) -> Result<(), Diagnostics> {
        let read = refusal.sources.files().map(|(_, file)| PathBuf::from(file.name()));
        // A refusal may come before all inputs are known, so only a file that is named like a page is replaced.
        let page = self.report.as_deref().filter(|it| has_extension(it, &["html", "htm"]));
        match Target::optional(host, page, &Vec::from_iter(read.chain(given.iter().cloned()))) {
            Ok(Some(target)) => target.write(host, &page::of_diagnostics(refusal)),
            _ => Ok(()),
        }
    }
}
