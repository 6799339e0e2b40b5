//! `sdlv check`.

use std::time::Instant;

use if_ir::Observe;

use crate::load::{Loaded, load};
use crate::options::{Engine, ModelOptions, PropertyOptions, SearchOptions, Spec};
use crate::report::{Checked, Format, Verdict};
use crate::{spin, watch};

/// The arguments of `sdlv check`.
#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    spec: Spec,
    /// The form of the report.
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Show every trace in full: those of warnings, further bounds and reachable states too.
    #[arg(long)]
    traces: bool,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    search: SearchOptions,
}

impl Check {
    /// The check of one system of a batch.
    pub fn of_member(spec: Spec, model: ModelOptions, search: SearchOptions) -> Self {
        let properties = PropertyOptions::default();
        Self { spec, format: Format::Json, traces: false, properties, model, search }
    }

    /// Searches the system and prints the report.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let started = Instant::now();
        watch::catch_interrupts();
        let loaded =
            load(&self.spec, &self.model, &self.properties).and_then(|it| it.close(Observe::Findings));
        let Loaded { mut system, reading, search, .. } = match loaded {
            Ok(loaded) => loaded,
            Err(refusal) => return refusal.print(self.format),
        };
        let options = self.search.over(&search);
        let report = watch::watched(&options, started, |search| match options.engine {
            Some(Engine::Spin) => spin::check(&mut system, &options, search),
            _ => Ok(checker::check(&mut system, search)),
        });
        let report = match report {
            Ok(report) => report,
            Err(refusal) => return refusal.explain(reading).print(self.format),
        };
        let checked =
            Checked { reading: &reading, system: &system, report: &report, time: started.elapsed() };
        checked.print(self.format, self.traces)
    }
}
