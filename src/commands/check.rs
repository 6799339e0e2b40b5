//! `sdlv check`.

mod project;

use std::path::PathBuf;
use std::time::Instant;

use checker::{Challenges, Report, Search};
use if_ir::{Observe, System};

use crate::charts::requirement::search::Rehearsal;
use crate::graphs::formula::FormulaOptions;
use crate::load::{Loaded, load_with_scripts};
use crate::options::{Engine, ModelOptions, PropertyOptions, SearchOptions, Spec};
use crate::output::Target;
use crate::report::outcome::{Form, Outcome};
use crate::report::outputs::Pictures;
use crate::report::searches::{Searched, Searches};
use crate::report::{Format, Reading, Verdict};
use crate::simulation::saved::Recorder;
use crate::venue::VenueOptions;
use crate::{codes, graphs, spin, watch};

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
    /// Save the trace of the first error, or else of the first bound, for `sdlv simulate --replay`.
    #[arg(long, value_name = "FILE")]
    save_trace: Option<PathBuf>,
    #[command(flatten)]
    pictures: Pictures,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    formulas: FormulaOptions,
    /// Check each property under work/modelchecking of a TASTE project, in a search of its own
    /// [default: if no other is named].
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true, help_heading = "Properties")]
    project_properties: Option<bool>,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    venue: VenueOptions,
}

impl Check {
    /// The check of one system of a batch.
    pub fn of_member(
        spec: Spec,
        model: ModelOptions,
        search: SearchOptions,
        report: Option<PathBuf>,
    ) -> Self {
        let pictures = Pictures { report, ..Pictures::default() };
        let properties = PropertyOptions::default();
        Self {
            spec,
            format: Format::Json,
            traces: false,
            save_trace: None,
            pictures,
            properties,
            formulas: FormulaOptions::default(),
            project_properties: None,
            model,
            search,
            venue: VenueOptions::default(),
        }
    }

    /// Searches the system and prints the report.
    pub fn run(mut self) -> anyhow::Result<Verdict> {
        let started = Instant::now();
        self.model.is_of_version_1 = self.venue.resumes_version_1();
        watch::catch_interrupts();
        let formulas = match self.formulas.with_settings(&self.spec) {
            Ok(formulas) if graphs::is_stored(&self.spec) => return self.run_on_graph(&formulas, started),
            Ok(formulas) => formulas,
            Err(refusal) => return refusal.print(self.format),
        };
        let observe = if formulas.is_empty() { Observe::Findings } else { Observe::Labels };
        let loaded = load_with_scripts(&self.spec, &self.model, &self.properties, |_| {}).and_then(
            |(mut loaded, scripts)| {
                let project = self.project_properties()?;
                loaded.inputs.extend(self.venue.files().chain(project.iter().flat_map(|it| it.files())));
                self.pictures.admit(&loaded.inputs)?;
                let rehearsal = Rehearsal::new(scripts, &loaded.system)
                    .map_err(|it| loaded.reading.clone().with_error(codes::TOO_MANY_INSTANCES, it.0, it.1))?;
                let challenges = loaded.system.challenges();
                Ok((loaded.close(observe)?, challenges, rehearsal, project))
            },
        );
        let (Loaded { mut system, mut reading, search, mut inputs }, challenges, mut rehearsal, project) =
            match loaded {
                Ok(loaded) => loaded,
                Err(refusal) => return self.pictures.refuse(&refusal, self.format, &self.spec.paths),
            };
        let formulas = match formulas.read_for(&system, &mut reading, &mut inputs) {
            Ok(formulas) => formulas,
            Err(refusal) => return refusal.print(self.format),
        };
        let prepare = |path| Ok((Recorder::new(&self.spec, &self.model)?, Target::new(Some(path), &inputs)?));
        let saving: Option<(Recorder, Target)> = match self.save_trace.as_deref().map(prepare).transpose() {
            Ok(saving) => saving,
            Err(refusal) => return Reading::print(&refusal, self.format),
        };
        let options = self.search.over(&search);
        let venue = (self.venue.admit(&options, self.unshared_option(rehearsal.is_some())))
            .and_then(|()| self.venue.open(&system, &challenges, &reading, &options));
        let venue = match venue {
            Ok(venue) if venue.is_follower() => {
                return venue.follow(&system, &challenges, (&options, started), self.format);
            }
            Ok(venue) => venue,
            Err(refusal) => return refusal.print(self.format),
        };
        let share = project::first_share(&options, started, 1 + project.len());
        let report = venue.watched(&share, started, |search| {
            formulas.check(&mut system, search, &mut reading, |system| {
                verify(system, &challenges, &share, search)
            })
        });
        let mut report = match report {
            Ok(Ok(report)) => report,
            Err(refusal) => return self.pictures.refuse(&refusal, self.format, &inputs),
            Ok(Err(refusal)) => return self.pictures.refuse(&refusal.explain(reading), self.format, &inputs),
        };
        if let Some(rehearsal) = &mut rehearsal {
            watch::watched(&options, Instant::now(), |search| {
                rehearsal.add_to(&mut system, &mut report, search)
            });
        }
        let solo = unshared(&system, &report, rehearsal.is_some());
        venue.annotate(&mut report, &mut reading, &solo);
        let scenario_system = rehearsal.map(|it| it.system);
        let own =
            Searched { property: None, reading, system, scenario_system, report, time: started.elapsed() };
        let others = self.search_project(project, &own, (&options, started));
        let searches = Searches { own, others, time: started.elapsed() };
        venue.close(searches.verdict());
        let verdict = searches.print(self.format, self.traces)?;
        let Searched { property, system, report, .. } = searches.gravest();
        let saved = saving.map_or(Ok(()), |(recorder, target)| {
            recorder.with_project_property(property.clone()).save_first(system, report, &target)
        });
        let saved = saved.and(self.pictures.write(&searches, &inputs));
        Ok(saved.map_or_else(|refusal| refusal.complain(), |()| verdict))
    }

    /// An option on the command line that needs the whole graph on one machine.
    fn unshared_option(&self, has_scenario: bool) -> Option<&'static str> {
        let options = [
            ("--ltl", !self.properties.ltl.is_empty()),
            ("--progress", !self.properties.progress.is_empty()),
            ("--mcl", !self.formulas.is_empty()),
            ("--msc", has_scenario && !self.properties.msc.is_empty()),
        ];
        options.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }

    /// An `.aut` file has only labels, so only MCL applies.
    fn run_on_graph(&self, formulas: &FormulaOptions, started: Instant) -> anyhow::Result<Verdict> {
        let (Pictures { report, chart, charts }, properties) = (&self.pictures, &self.properties);
        let needs_sdl = properties.names_any()
            || !chart.is_empty()
            || [&self.save_trace, &properties.subtypes, report, charts].iter().any(|it| it.is_some());
        if needs_sdl || self.venue.is_special() || self.format == Format::Sarif {
            let message = "other properties than `--mcl`, saved traces, pictures, SARIF, clusters and checkpoints need SDL";
            return Reading::refusal(codes::USAGE, "", message).print(self.format);
        }
        let form = if self.format == Format::Json { Form::Json } else { Form::Text };
        Outcome::print(formulas.check_stored(&self.spec, &self.search, started), form, false)
    }
}

/// Lets the chosen engine search a system, and make its challenges.
fn verify(
    system: &mut System,
    challenges: &Challenges,
    options: &SearchOptions,
    search: &Search,
) -> Result<Report, spin::Refusal> {
    match options.engine {
        Some(Engine::Spin) => checker::verify(&spin::Spin(options), system, challenges, search),
        _ => checker::verify(&checker::Explicit, system, challenges, search).map_err(|never| match never {}),
    }
}

/// The like among all that was checked, which the settings have then asked for.
fn unshared(system: &System, report: &Report, has_scenario: bool) -> Vec<String> {
    let of_runs = system.properties.list.iter().zip(&system.automata).filter(|(_, it)| it.is_some());
    let names = of_runs.map(|(it, _)| it.name.as_ref().unwrap_or(&it.text));
    let quoted = names.chain(report.formulas.iter().map(|(name, _)| name)).map(|name| format!("`{name}`"));
    quoted.chain(has_scenario.then(|| "each scenario".to_owned())).collect()
}
