//! The files in which runs are written as charts.

use std::path::{Path, PathBuf};

use checker::Trace;
use common::Severity;
use report::chart::TraceChart;
use report::{Checked, Diagnostics, codes};

use super::Medium;
use crate::load::files::name;
use crate::target::make_folder;
use crate::{Host, Target};

/// The files of `--chart`.
#[derive(Default)]
pub struct ChartFiles(Vec<(Medium, Target)>);

impl ChartFiles {
    /// Refuses what it can before the work is done.
    pub fn new(host: &dyn Host, paths: &[PathBuf], inputs: &[PathBuf]) -> Result<Self, Diagnostics> {
        let file = |path: &PathBuf| {
            let medium = Medium::of(path).filter(|it| *it != Medium::Dot).ok_or_else(|| {
                Diagnostics::refusal(
                    codes::USAGE,
                    name(path),
                    format!("the name `{}` of a chart must end in .msc, .svg or .txt", name(path)),
                )
            })?;
            Ok((medium, Target::new(host, Some(path), inputs)?))
        };
        paths.iter().map(file).collect::<Result<_, _>>().map(Self)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes a run into each.
    pub fn write(&self, host: &dyn Host, course: TraceChart) -> Result<(), Diagnostics> {
        self.0.iter().try_for_each(|(medium, target)| {
            target.write(
                host,
                &match medium {
                    Medium::Svg => course.svg(),
                    Medium::Msc => course.z120(),
                    Medium::Text | Medium::Dot => course.text(),
                },
            )
        })
    }

    /// Writes the run that matters most: that of the first error or bound, or else of a property, or else of a warning.
    /// It says whether a chart that was asked for is missing, since the report has no trace.
    pub fn write_first(&self, host: &dyn Host, checked: Checked) -> Result<bool, Diagnostics> {
        match courses(checked).first() {
            Some((_, course)) => self.write(host, *course).map(|()| false),
            None => Ok(!self.is_empty()),
        }
    }
}

/// Every run of a report, the gravest first, each with a word for it.
fn courses(checked: Checked<'_>) -> Vec<(&str, TraceChart<'_>)> {
    let (system, report) = (checked.system, checked.report);
    let findings = |is_warning: bool| {
        let all = report.findings.iter().filter(move |it| (it.severity == Severity::Warning) == is_warning);
        all.map(|it| {
            (
                it.kind.name(),
                TraceChart { system, trace: &it.trace, outcome: Some((it.kind.name(), &it.message)) },
            )
        })
    };
    let witnesses = report.properties.iter().filter_map(|it| it.witness.as_ref());
    let witnesses = witnesses.map(|trace: &Trace| ("witness", TraceChart { system, trace, outcome: None }));
    findings(false).chain(witnesses).chain(findings(true)).filter(|it| !it.1.trace.steps.is_empty()).collect()
}

/// Writes every run of a report into a folder, as Z.120 and as SVG.
pub fn write_all(
    host: &dyn Host,
    checked: Checked,
    folder: &Path,
    inputs: &[PathBuf],
) -> Result<(), Diagnostics> {
    make_folder(host, folder)?;
    for (number, (word, course)) in (1..).zip(courses(checked)) {
        let paths = ["msc", "svg"].map(|ending| folder.join(format!("{number}-{word}.{ending}")));
        ChartFiles::new(host, &paths, inputs)?.write(host, course)?;
    }
    Ok(())
}
