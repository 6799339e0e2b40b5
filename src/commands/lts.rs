//! `sdlv lts`.

use std::path::PathBuf;
use std::time::Instant;

use if_ir::{Observe, Properties};

use crate::load::{Loaded, load};
use crate::options::{ModelOptions, PropertyOptions, SearchOptions, Spec};
use crate::output::{self, Target};
use crate::report::{self, Reading, Verdict};
use crate::watch;

/// The arguments of `sdlv lts`.
#[derive(clap::Args)]
pub struct Lts {
    #[command(flatten)]
    spec: Spec,
    /// The file to write [default: standard output].
    #[arg(short, long, value_name = "FILE.aut")]
    output: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    search: SearchOptions,
}

impl Lts {
    /// Writes the graph, and says what is missing from it.
    pub fn run(self) -> anyhow::Result<Verdict> {
        match self.export() {
            Ok((target, summary, verdict)) => {
                match target.path() {
                    Some(_) => output::show(&summary)?,
                    None => output::complain(&summary),
                }
                Ok(verdict)
            }
            Err(refusal) => Ok(refusal.complain()),
        }
    }

    fn export(&self) -> Result<(Target, String, Verdict), Reading> {
        let started = Instant::now();
        let mut loaded = load(&self.spec, &self.model, &PropertyOptions::default())?;
        // What only a property looks at would split states that behave alike.
        loaded.system.properties = Properties::default();
        let Loaded { mut system, reading, search, inputs } = loaded.close(Observe::Labels)?;
        let target = Target::new(self.output.as_deref(), &inputs)?;
        let export = watch::watched(&self.search.over(&search), started, |it| checker::lts(&mut system, it));
        target.write(&export.lts)?;
        let (summary, verdict) = report::export(&reading, &system, &export, target.path());
        Ok((target, summary, verdict))
    }
}
