//! `sdlv simulate`.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use anyhow::bail;
use api::charts::files::ChartFiles;
use api::load::{Loaded, load};
use api::replay::Replay;
use api::replay::saved::{Recorder, Saved};
use api::{Config, Target, quantity};
use checker::{Interpreter, Random, Run};
use common::Verdict;
use if_ir::{Observe, PropertyKind};
use report::Diagnostics;

use crate::HOST;
use crate::flags::{ReadingFlags, SpecFlags};
use crate::simulation::interactive::Session;
use crate::simulation::printer::Printer;
use crate::simulation::{random, replay};

const DEFAULT_STEPS: usize = 1000;

/// A seed that sdlv picks is short enough to type.
const SEEDS: u64 = 1_000_000;

/// The arguments of `sdlv simulate`.
#[derive(clap::Args)]
pub struct Simulate {
    #[command(flatten)]
    spec: SpecFlags,
    /// The seed of the random choices [default: a new one, which is printed].
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// End a random run after this many steps [default: 1000].
    #[arg(long, value_name = "N", value_parser = quantity::states, conflicts_with_all = ["interactive", "replay"])]
    steps: Option<u64>,
    /// Choose each step yourself. With --replay, go on from the end of the saved run.
    #[arg(short, long, conflicts_with = "quiet")]
    interactive: bool,
    /// Follow a saved run, and tell where the specification departs from it.
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    /// Print only what the model writes. Errors go to standard error.
    #[arg(short, long)]
    quiet: bool,
    /// Save the run, for --replay.
    #[arg(long, value_name = "FILE")]
    save_trace: Option<PathBuf>,
    /// Write the run as a sequence chart: Z.120 (.msc), a picture (.svg) or a drawing in text (.txt).
    #[arg(long, value_name = "FILE")]
    chart: Vec<PathBuf>,
    #[command(flatten)]
    options: ReadingFlags,
}

impl Simulate {
    /// Prints one run.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let config = self.options.config(self.spec.get());
        if config.properties.requirements().any(|it| it.kind != PropertyKind::Invariant) {
            let message =
                "one run can only be held against invariants; give other properties to `sdlv check`";
            bail!(Diagnostics::usage(message));
        }
        if self.replay.is_some() && self.save_trace.is_some() && !self.interactive {
            bail!(Diagnostics::usage("a replay is saved again only with `--interactive`"));
        }
        let seed = self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) % SEEDS);
        match &self.replay {
            Some(path) => self.replayed(&config, &Saved::read(HOST, path)?, seed),
            None => self.fresh(&config, seed),
        }
    }

    fn fresh(&self, config: &Config, seed: u64) -> anyhow::Result<Verdict> {
        let Loaded { mut system, diagnostics, inputs, .. } =
            load(HOST, config)?.close(Observe::Everything)?;
        let recorder = &Recorder::new(HOST, config, None)?;
        let target = Target::optional(HOST, self.save_trace.as_deref(), &inputs)?;
        let charts = ChartFiles::new(HOST, &self.chart, &inputs)?;
        let printer = &Printer::new(&diagnostics, &system, self.quiet, charts);
        if self.interactive {
            printer.begin(&title(&system, seed))?;
            let session = Session { printer, recorder, inputs: &inputs, target, random: Random::new(seed) };
            return session.run(&mut system, Vec::new());
        }
        let limit = self.steps.map_or(DEFAULT_STEPS, |it| usize::try_from(it).unwrap_or(usize::MAX));
        random::simulate(&mut system, seed, limit, printer, target.map(|target| (recorder, target)))
    }

    fn replayed(&self, config: &Config, saved: &Saved, seed: u64) -> anyhow::Result<Verdict> {
        let mut views = [Observe::Findings, Observe::Everything];
        if self.interactive {
            views.reverse();
        }
        let (mut loaded, followed) = Replay { host: HOST, saved, config }.follow(&views)?;
        loaded.inputs.extend(self.replay.clone());
        let target = Target::optional(HOST, self.save_trace.as_deref(), &loaded.inputs)?;
        let charts = ChartFiles::new(HOST, &self.chart, &loaded.inputs)?;
        let printer = &Printer::new(&loaded.diagnostics, &loaded.system, self.quiet, charts);
        if !self.interactive {
            return replay::print(saved, &loaded, &followed, printer);
        }
        let recorder = &Recorder::new(HOST, config, Some(saved))?;
        printer.begin(&title(&loaded.system, seed))?;
        if let Some(departure) = &followed.departure {
            let interpreter = Interpreter::new(&loaded.system, None);
            let mut run = Run::new(&interpreter);
            followed.steps.iter().for_each(|(_, step)| _ = run.take(step));
            printer.say(&(replay::departure(saved, departure, &run) + "\n"))?;
        }
        let session =
            Session { printer, recorder, inputs: &loaded.inputs, target, random: Random::new(seed) };
        session.run(&mut loaded.system, followed.steps)
    }
}

fn title(system: &if_ir::System, seed: u64) -> String {
    format!("A run of {}, with --seed {seed} for `random`; `help` lists the commands", system.model.name)
}
