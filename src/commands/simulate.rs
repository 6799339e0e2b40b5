//! `sdlv simulate`.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use api::charts::files::ChartFiles;
use api::load::{Loaded, load};
use api::options::{ModelOptions, PropertyOptions};
use api::replay::Replay;
use api::replay::saved::{Recorder, Saved};
use api::{Target, quantity};
use checker::{Interpreter, Random, Run};
use common::Verdict;
use if_ir::{Observe, PropertyKind};
use report::Diagnostics;

use crate::HOST;
use crate::flags::{Flags, SpecFlags};
use crate::output::Print;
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
    properties: Flags<PropertyOptions>,
    #[command(flatten)]
    model: Flags<ModelOptions>,
}

impl Simulate {
    /// Prints one run.
    pub fn run(self) -> anyhow::Result<Verdict> {
        if let Some(message) = self.misuse() {
            return Ok(Diagnostics::usage(message).complain());
        }
        let outcome = match &self.replay {
            Some(path) => Saved::read(HOST, path).and_then(|saved| self.replayed(&saved)),
            None => self.fresh(),
        };
        outcome.unwrap_or_else(|refusal| Ok(refusal.complain()))
    }

    fn seed(&self) -> u64 {
        self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) % SEEDS)
    }

    fn target(&self, inputs: &[PathBuf]) -> Result<Option<Target>, Diagnostics> {
        Target::optional(HOST, self.save_trace.as_deref(), inputs)
    }

    /// Why the options ask for what this run cannot give.
    fn misuse(&self) -> Option<&'static str> {
        if self.properties.requirements().any(|it| it.kind != PropertyKind::Invariant) {
            return Some(
                "one run can only be held against invariants; give other properties to `sdlv check`",
            );
        }
        let is_saved_already = self.replay.is_some() && self.save_trace.is_some() && !self.interactive;
        is_saved_already.then_some("a replay is saved again only with `--interactive`")
    }

    fn fresh(&self) -> Result<anyhow::Result<Verdict>, Diagnostics> {
        let loaded =
            load(HOST, &self.spec.get(), &self.model, &self.properties)?.close(Observe::Everything)?;
        let Loaded { mut system, diagnostics, inputs, .. } = loaded;
        let recorder = &Recorder::new(HOST, &self.spec.get(), &self.model)?;
        let target = self.target(&inputs)?;
        let charts = ChartFiles::new(HOST, &self.chart, &inputs)?;
        let (printer, seed) = (&Printer::new(&diagnostics, &system, self.quiet, charts), self.seed());
        if self.interactive {
            let session = Session { printer, recorder, inputs: &inputs, target, random: Random::new(seed) };
            return Ok(printer
                .begin(&title(&system, seed))
                .and_then(|()| session.run(&mut system, Vec::new())));
        }
        let limit = self.steps.map_or(DEFAULT_STEPS, |it| usize::try_from(it).unwrap_or(usize::MAX));
        Ok(random::simulate(&mut system, seed, limit, printer, target.map(|target| (recorder, target))))
    }

    fn replayed(&self, saved: &Saved) -> Result<anyhow::Result<Verdict>, Diagnostics> {
        let replay = Replay {
            host: HOST,
            saved,
            spec: &self.spec.get(),
            model: &self.model,
            properties: &self.properties,
        };
        let mut views = [Observe::Findings, Observe::Everything];
        if self.interactive {
            views.reverse();
        }
        let (mut loaded, followed) = replay.follow(&views)?;
        loaded.inputs.extend(self.replay.clone());
        let target = self.target(&loaded.inputs)?;
        let charts = ChartFiles::new(HOST, &self.chart, &loaded.inputs)?;
        let printer = &Printer::new(&loaded.diagnostics, &loaded.system, self.quiet, charts);
        if !self.interactive {
            return Ok(replay::print(&replay, &loaded, &followed, printer));
        }
        let recorder = &Recorder::new(HOST, &self.spec.get(), &self.model.over(&saved.model_options()))?
            .with_project_property(saved.project_property.clone());
        let (seed, mut opening) = (self.seed(), String::new());
        if let Some(departure) = &followed.departure {
            let interpreter = Interpreter::new(&loaded.system, None);
            let mut run = Run::new(&interpreter);
            followed.steps.iter().for_each(|(_, step)| _ = run.take(step));
            opening = replay::departure(&replay, departure, &run) + "\n";
        }
        let session =
            Session { printer, recorder, inputs: &loaded.inputs, target, random: Random::new(seed) };
        let begun = printer.begin(&title(&loaded.system, seed)).and_then(|()| printer.say(&opening));
        Ok(begun.and_then(|()| session.run(&mut loaded.system, followed.steps)))
    }
}

fn title(system: &if_ir::System, seed: u64) -> String {
    format!("A run of {}, with --seed {seed} for `random`; `help` lists the commands", system.model.name)
}
