//! `sdlv conform`.

use std::path::PathBuf;
use std::time::Instant;

use api::Target;
use api::graphs::labels::{self, LabelOptions};
use api::graphs::{self, Subject, View, chart};
use api::load::files::SettingsFile;
use api::load::{Loaded, Open};
use api::options::{MAX_BURST, ModelOptions, SearchOptions, Spec};
use api::quantity::count;
use checker::Timing;
use clap::ValueEnum;
use common::{Severity, Verdict};
use if_ir::{Place, SignalId};
use lts::conform::{self, Conclusion, Context, Difference, Side};
use lts::{Kind, Label, Labels, Relabelled, Relabelling, Successors};
use report::Diagnostics;
use report::catalogue::graphs as codes;
use report::outcome::{Outcome, Remark, Run};
use sdl_front::diagnostic::semantics::BAD_DEFINE;
use serde_json::json;

use crate::HOST;
use crate::flags::{Flags, Time};
use crate::output::{self, Form};

/// How many labels a note lists.
const MAX_LISTED: usize = 12;

/// The arguments of `sdlv conform`.
#[derive(clap::Args)]
pub struct Conform {
    /// The implementation: an SDL file, a folder that holds one system, or an .aut file.
    #[arg(value_name = "IMPL")]
    implementation: PathBuf,
    /// The specification, likewise.
    #[arg(value_name = "SPEC")]
    specification: PathBuf,
    /// What it means to conform.
    #[arg(long, value_enum, default_value_t)]
    relation: Relation,
    /// Put a FIFO for inputs and one for outputs, of this size, between the tester and the implementation.
    #[arg(long, value_name = "N", value_parser = count::<MAX_BURST>)]
    context: Option<u32>,
    /// Put the same FIFOs around the specification, to compare just what a tester behind them can tell.
    #[arg(long, requires = "context")]
    context_on_both: bool,
    /// Like --rename, but only in the implementation, and first.
    #[arg(long, value_name = "OLD=NEW")]
    rename_impl: Vec<String>,
    /// Write the distinguishing trace as a chart: Z.120 (.msc), a picture (.svg) or a drawing in text (.txt).
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Read no sdlv.toml.
    #[arg(long)]
    no_settings: bool,
    /// The form of the report.
    #[arg(long, value_enum, default_value_t)]
    format: Form,
    #[command(flatten)]
    labels: Flags<LabelOptions>,
    /// Whether the passing of time can be seen.
    #[arg(long, value_enum, default_value_t)]
    time: Time,
    #[command(flatten)]
    model: Flags<ModelOptions>,
    #[command(flatten)]
    search: Flags<SearchOptions>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Relation {
    /// Every trace of IMPL is one of SPEC.
    Included,
    /// Every trace of SPEC is one of IMPL.
    Includes,
    /// After every trace of SPEC, it allows each output and each silence of IMPL.
    #[default]
    Ioco,
    /// They are strongly bisimilar.
    Strong,
    /// They are branching bisimilar.
    Branching,
}

impl Relation {
    /// The relation, and the words for "IMPL ... SPEC" where it holds and where it does not.
    fn meaning(self) -> (conform::Relation, [&'static str; 2]) {
        use conform::Relation::*;
        match self {
            Self::Included => (Included, ["has only traces of", "has a trace that is none of"]),
            Self::Includes => (Includes, ["has every trace of", "lacks a trace of"]),
            Self::Ioco => (Ioco, ["conforms (ioco) to", "does not conform (ioco) to"]),
            Self::Strong => (Strong, ["is strongly bisimilar to", "is not strongly bisimilar to"]),
            Self::Branching => (Branching, ["is branching bisimilar to", "is not branching bisimilar to"]),
        }
    }
}

impl Conform {
    /// Compares the systems and prints the report.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let result = self.compare().or_else(|refusal| static_failure(&refusal).ok_or(refusal));
        output::print_outcome(result, self.format, false)
    }

    fn compare(&self) -> Result<Outcome, Diagnostics> {
        let started = Instant::now();
        let specs = [&self.implementation, &self.specification].map(|path| Spec {
            paths: vec![path.clone()],
            settings: None,
            no_settings: self.no_settings,
        });
        let table = graphs::labels_for(HOST, &[&specs[0], &specs[1]]);
        let [mut left, mut right] = self.open(&specs, &table)?;
        let own = Relabelling { rename: labels::renamings(&self.rename_impl)?, ..Relabelling::default() };
        labels::check("--rename-impl", own.rename.iter().map(|it| &it.0), &[&left], &[])?;
        let rules = self.labels.rules(&[&left, &right], &own.rename, self.time == Time::Hidden)?;
        if self.relation == Relation::Ioco || self.context.is_some() {
            labels::check_directions(&left, &[&own, &rules])?;
            labels::check_directions(&right, &[&rules])?;
        }
        let inputs = [&left.inputs[..], &right.inputs].concat();
        let target = self.chart.as_deref().map(|path| Target::new(HOST, Some(path), &inputs)).transpose()?;
        // An .aut file has the ticks that `sdlv lts` writes, and no others.
        let timing = match self.time {
            Time::Hidden => Timing::Hidden,
            Time::Observed if specs.iter().any(|it| graphs::is_stored(HOST, it)) => Timing::Own,
            Time::Observed => Timing::Clock(None),
        };
        let conclusion = graphs::search(
            HOST,
            &mut [&mut left, &mut right],
            (&table, timing),
            (&self.search, started),
            |views, limits| {
                let [ours, theirs] = views else { return Conclusion::Open };
                let mut sides = [(ours, &own, true), (theirs, &Relabelling::default(), self.context_on_both)]
                    .map(|(view, first, is_queued)| {
                        dressed(view, first, &rules, self.context.filter(|_| is_queued))
                    });
                let [ours, theirs] = &mut sides;
                let conclusion = conform::compare(ours, theirs, self.relation.meaning().0, limits);
                drop(sides);
                views.iter_mut().fold(conclusion, |conclusion, view| match (conclusion, view) {
                    (Conclusion::Holds, View::Sdl(system)) => match system.look_for_frozen_time() {
                        Ok(is_frozen) => {
                            if is_frozen {
                                Conclusion::Open
                            } else {
                                Conclusion::Holds
                            }
                        }
                        Err(stop) => Conclusion::Stopped(stop),
                    },
                    (other, _) => other,
                })
            },
        );
        let mut outcome = graphs::outcome(&[&right, &left], started);
        outcome.assumptions.extend(self.assumptions(timing));
        let omissions = || left.omissions().chain(right.omissions());
        let is_approximate =
            [&left, &right].iter().any(|it| it.system().is_some_and(|it| !it.gaps.is_empty()));
        match conclusion {
            Conclusion::Holds if !is_approximate => {}
            Conclusion::Fails(difference) if !is_approximate => {
                let remark = self.failure(difference, [&left, &right], &table);
                if let Some((target, chart)) = target.as_ref().zip(remark.chart.clone()) {
                    target.write(HOST, &chart::written(vec![chart], target.path()))?;
                }
                outcome.findings.push(remark);
            }
            Conclusion::Stopped(stop) => outcome.findings.extend(omissions().chain([Remark::limit(stop)])),
            _ => outcome
                .findings
                .extend(omissions().chain([Remark::open()].into_iter().filter(|_| omissions().count() == 0))),
        }
        let (words, (ours, theirs)) = (self.relation.meaning().1, (&left.name, &right.name));
        outcome.summary = match outcome.verdict() {
            Verdict::Pass => format!("{ours} {} {theirs}", words[0]),
            Verdict::Fail => format!("{ours} {} {theirs}", words[1]),
            _ => format!("no difference between {ours} and {theirs} is certain, but not all was covered"),
        };
        outcome.details.insert(
            "relation".to_owned(),
            json!(self.relation.to_possible_value().map(|it| it.get_name().to_owned())),
        );
        Ok(outcome)
    }

    /// Both get the environment of the specification, and each the values of the synonyms that it has.
    fn open(&self, specs: &[Spec; 2], table: &Labels) -> Result<[Subject; 2], Diagnostics> {
        let settings =
            |spec| Ok::<_, Diagnostics>(SettingsFile::of(HOST, spec)?.path.map(|it| HOST.identity(&it)));
        let is_sdl = specs.each_ref().map(|it| !graphs::is_stored(HOST, it));
        let shares_settings = is_sdl == [true; 2] && settings(&specs[0])? == settings(&specs[1])?;
        let load = |side: usize, left_out: &[String]| {
            let mut model = self.model.clone();
            model.define.retain(|it| !left_out.contains(&it.0));
            model.constraint.retain(|_| side == 1 || !is_sdl[1]);
            graphs::load_behaviour(HOST, &specs[side], &model, |settings| {
                settings.model.define.retain(|it| !left_out.contains(&it.0));
                if side == 0 && shares_settings {
                    settings.values.clear();
                    settings.model.constraint.clear();
                }
            })
        };
        let first = |side: usize| is_sdl[side].then(|| load(side, &[])).transpose();
        let (specification, implementation) = (first(1), first(0));
        let alien = [&implementation, &specification]
            .map(|it| it.as_ref().err().map(alien_defines).unwrap_or_default());
        let again = |side: usize, first| match &alien[side][..] {
            names
                if names.is_empty()
                    || !is_sdl[1 - side]
                    || names.iter().any(|it| alien[1 - side].contains(it)) =>
            {
                first
            }
            names => load(side, names).map(Some),
        };
        let specification: Option<Loaded<Open>> = again(1, specification)?;
        let mut implementation = again(0, implementation)?;
        if let Some((ours, theirs)) = implementation.as_mut().zip(specification.as_ref()) {
            share_environment(&mut ours.system, &theirs.system);
        }
        let close = |side: usize, loaded| match loaded {
            Some(loaded) => Subject::closed(&specs[side], loaded),
            None => Subject::stored(HOST, &specs[side], table),
        };
        if is_sdl == [false; 2] && !self.model.constraint.is_empty() {
            return Err(Diagnostics::refusal(
                report::codes::USAGE,
                "",
                "`--constraint` needs a system in SDL",
            ));
        }
        Ok([close(0, implementation)?, close(1, specification)?])
    }

    fn assumptions(&self, timing: Timing) -> Vec<(&'static str, String)> {
        let whom = if self.context_on_both { "both systems" } else { "the implementation" };
        let context =
            self.context.map(|size| ("context", format!("a FIFO of {size} in each direction around {whom}")));
        let tester = (self.relation == Relation::Ioco).then(|| {
            (
                "tester",
                "sends what the specification takes, whether the implementation expects it or not".to_owned(),
            )
        });
        let time = ("ticks", if timing == Timing::Hidden { "hidden" } else { "observed" }.to_owned());
        let renamed =
            (!self.rename_impl.is_empty()).then(|| ("renamed in IMPL", self.rename_impl.join(", ")));
        [time]
            .into_iter()
            .chain(tester)
            .chain(context)
            .chain(renamed)
            .chain(self.labels.assumptions())
            .collect()
    }

    fn failure(&self, difference: Option<Difference>, subjects: [&Subject; 2], table: &Labels) -> Remark {
        let remark = |message| Remark::new(codes::NON_CONFORMANCE.name, Severity::Error, message);
        let Some(Difference { trace, side, instead, is_choice }) = difference else {
            return remark(
                "the systems differ in their choices, but too deep within to show a trace".to_owned(),
            );
        };
        let name =
            |side| if side == Side::Implementation { "the implementation" } else { "the specification" };
        let (able, unable, last) = (name(side), name(side.other()), trace[trace.len() - 1]);
        let deed = match table.kind(last) {
            _ if last == Label::QUIESCENCE => "stay silent".to_owned(),
            Kind::Input => format!("take {}", table.text(last)),
            Kind::Output => format!("send {}", table.text(last)),
            Kind::Time => "let time pass".to_owned(),
            Kind::Hidden => "take a hidden step".to_owned(),
            _ => format!("do {}", table.text(last)),
        };
        let lack = if is_choice { "may be in a state in which it cannot" } else { "cannot" };
        let when = if trace.len() > 1 { "at the end of this trace" } else { "at first" };
        let mut listed = Run::of(table, &instead).labels;
        listed.sort_unstable();
        if listed.len() > MAX_LISTED {
            listed.splice(MAX_LISTED.., ["...".to_owned()]);
        }
        let run = Run::of(table, &trace).with_ticks_joined();
        Remark {
            notes: vec![format!(
                "there {unable} has {}",
                if listed.is_empty() { "nothing".to_owned() } else { listed.join(", ") }
            )],
            chart: Some(chart::of_run("difference", &subjects[side as usize].title(), &run)),
            run,
            ..remark(format!("{when} {able} can {deed}, but {unable} {lack}"))
        }
    }
}

/// A system as the tester sees it: renamed, then behind its context, then with labels hidden.
fn dressed<'v>(
    view: &'v mut View,
    first: &Relabelling,
    rules: &Relabelling,
    context: Option<u32>,
) -> Box<dyn Successors + 'v> {
    let names =
        Relabelling { rename: rules.rename.clone(), inputs: rules.inputs.clone(), ..Relabelling::default() };
    let mut system: Box<dyn Successors + 'v> = match view {
        View::Stored(lts) => Box::new(names.of(&first.of(lts))),
        view => {
            let renaming = [first.clone(), names].into_iter().filter(|it| !it.rename.is_empty());
            renaming.fold(Box::new(view.steps()), |system, rules| Box::new(Relabelled::new(system, rules)))
        }
    };
    if let Some(size) = context {
        system = Box::new(Context::new(system, size as usize));
    }
    let hiding = Relabelling { rename: Vec::new(), inputs: Vec::new(), ..rules.clone() };
    if hiding.hide.is_empty() && hiding.keep.is_empty() && !hiding.hides_time {
        system
    } else {
        Box::new(Relabelled::new(system, hiding))
    }
}

/// The names that were given a value, but are no EXTERNAL synonyms of this system.
fn alien_defines(refusal: &Diagnostics) -> Vec<String> {
    let faults = refusal
        .diagnostics
        .iter()
        .filter(|it| it.code == BAD_DEFINE && it.message.ends_with("no EXTERNAL synonym"));
    faults.filter_map(|it| Some(it.message.split('`').nth(1)?.to_owned())).collect()
}

/// Two environments would make two equal systems differ.
fn share_environment(ours: &mut Open, theirs: &Open) {
    (ours.options.environment, ours.options.burst) = (theirs.options.environment, theirs.options.burst);
    for (signal, tries) in &theirs.options.offered {
        let signal = &theirs.model.signals[*signal];
        for (id, _) in
            SignalId::each(&ours.model.signals).filter(|it| it.1.name.eq_ignore_ascii_case(&signal.name))
        {
            let read = |values: &Vec<_>| {
                let shown = signal
                    .parameters
                    .iter()
                    .zip(values)
                    .map(|(sort, it)| theirs.model.sorts.show(*sort, it).to_string());
                checker::read_arguments(
                    &ours.model,
                    id,
                    &shown.collect::<Vec<_>>().iter().map(String::as_str).collect::<Vec<_>>(),
                )
            };
            if let Some(tries) = tries.iter().map(read).collect() {
                ours.options.offered.insert(id, tries);
            }
        }
    }
}

/// The failure that a refusal stands for, if all that is wrong is a combination of options.
fn static_failure(refusal: &Diagnostics) -> Option<Outcome> {
    let mut outcome = Outcome::unsearched(&refusal.defines);
    for error in refusal.diagnostics.iter().filter(|it| it.is_error()) {
        let at = refusal.sources.position(Some(error).filter(|it| it.code == codes::CONSTRAINT)?.span);
        let remark = Remark::new(codes::STATIC_CONFORMANCE.name, Severity::Error, error.message.clone());
        outcome
            .findings
            .push(remark.at(refusal, Place { file: error.span.file.0, line: at.line, column: at.column }));
    }
    outcome.summary = "this combination of options is not allowed".to_owned();
    (!outcome.findings.is_empty()).then_some(outcome)
}
