//! What the commands on labelled transition systems share: SDL systems and `.aut` files as one kind of input.

pub mod chart;
pub mod formula;
pub mod labels;
pub mod unit;

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use checker::{Exploration, Labelled, Note, Search, Timing};
use common::{Budget, FileId, Progress, Severity, Stop};
use if_ir::{FindingKind, Observe, Place, Properties, System};
use lts::{Labels, Limits, Lts, Successors, aut};
use report::characters::explained;
use report::outcome::{Outcome, Remark};
use report::{Diagnostics, advice, assumptions};

use crate::load::{Loaded, Open, files, load_with};
use crate::options::{ModelOptions, PropertyOptions, SearchOptions, Spec};
use crate::settings::Settings;
use crate::{Host, with_search};

/// Tables double all at once, so this many bytes for each state must be free.
const GROWTH_OF_STATE: u64 = 200;

/// A system, with the name that the user knows it by.
pub struct Subject {
    /// Its files or folder.
    pub name: String,
    /// What it does.
    pub behaviour: Behaviour,
    /// Its text and warnings.
    pub reading: Diagnostics,
    /// The search options of its settings.
    pub search: SearchOptions,
    /// Every file that was read.
    pub inputs: Vec<PathBuf>,
    /// What the last search saw of an SDL system.
    pub explored: Exploration,
}

/// Where a system's steps come from.
pub enum Behaviour {
    /// An `.aut` file.
    Stored(Lts),
    /// SDL.
    Sdl(Box<System>),
}

/// A system while it is searched.
pub enum View<'v, 'a> {
    /// An `.aut` file.
    Stored(&'v mut Lts),
    /// SDL.
    Sdl(&'v mut Labelled<'a>),
}

impl View<'_, '_> {
    /// Its states and steps.
    pub fn steps(&mut self) -> &mut dyn Successors {
        match self {
            Self::Stored(lts) => *lts,
            Self::Sdl(system) => *system,
        }
    }
}

/// Whether a specification is an `.aut` file.
pub fn is_stored(host: &dyn Host, spec: &Spec) -> bool {
    spec.paths.iter().any(|path| files::has_extension(path, &["aut"]) && !host.is_folder(path))
}

/// The table for these systems. SDL ignores letter case.
pub fn labels_for(host: &dyn Host, specs: &[&Spec]) -> Labels {
    if specs.iter().all(|spec| is_stored(host, spec)) { Labels::exact() } else { Labels::loose() }
}

/// Reads an SDL system without its properties. What only they look at would split states that behave alike.
pub fn load_behaviour(
    host: &dyn Host,
    spec: &Spec,
    model: &ModelOptions,
    adjust: impl FnOnce(&mut Settings),
) -> Result<Loaded<Open>, Diagnostics> {
    let model = ModelOptions { end_state: Vec::new(), ..model.clone() };
    let mut loaded = load_with(host, spec, &model, &PropertyOptions::default(), |settings| {
        settings.clear_properties();
        settings.model.end_state.clear();
        adjust(settings);
    })?;
    loaded.system.properties = Properties::default();
    Ok(loaded)
}

impl Subject {
    /// Reads either kind of system.
    pub fn open(
        host: &dyn Host,
        spec: &Spec,
        model: &ModelOptions,
        labels: &Labels,
    ) -> Result<Self, Diagnostics> {
        if is_stored(host, spec) {
            Self::stored(host, spec, labels)
        } else {
            Self::closed(spec, load_behaviour(host, spec, model, |_| {})?)
        }
    }

    /// Closes an SDL system.
    pub fn closed(spec: &Spec, loaded: Loaded<Open>) -> Result<Self, Diagnostics> {
        let Loaded { system, reading, search, inputs } = loaded.close(Observe::Labels)?;
        let name = spec.paths.iter().map(|it| files::name(it)).collect::<Vec<_>>().join(" ");
        Ok(Self {
            name,
            behaviour: Behaviour::Sdl(system.into()),
            reading,
            search,
            inputs,
            explored: Exploration::default(),
        })
    }

    /// Reads an `.aut` file.
    pub fn stored(host: &dyn Host, spec: &Spec, labels: &Labels) -> Result<Self, Diagnostics> {
        let [path] = &spec.paths[..] else {
            return Err(Diagnostics::refusal(
                report::codes::USAGE,
                "",
                "an .aut file is a whole system, so it stands alone",
            ));
        };
        let sources = files::read_all(host, &spec.paths)?;
        let lts = aut::read(sources.file(FileId(0)).text(), labels)
            .map_err(|error| Diagnostics::new(sources.clone(), vec![explained(error, &sources)]))?;
        let gap = lts.has_gaps().then(|| {
            let message = format!(
                "{} is incomplete: steps are missing where it has a loop `(unknown)` or `(sampled)`",
                files::name(path)
            );
            Note::new(FindingKind::Approximate, Place::default(), message)
        });
        let explored = Exploration {
            states: lts.states() as u64,
            transitions: lts.size() as u64,
            omissions: Vec::from_iter(gap),
        };
        let (name, inputs, (reading, search)) = (files::name(path), spec.paths.clone(), Default::default());
        Ok(Self { name, behaviour: Behaviour::Stored(lts), reading, search, inputs, explored })
    }

    /// What is missing from the explored part of it.
    pub fn omissions(&self) -> impl Iterator<Item = Remark> {
        self.explored.omissions.iter().map(|it| Remark {
            help: self.system().and_then(|system| advice::help(it.kind, system, None)),
            ..Remark::new(it.kind.name(), Severity::Bound, it.message.clone()).at(&self.reading, it.place)
        })
    }

    /// The SDL system, if it is one.
    pub fn system(&self) -> Option<&System> {
        if let Behaviour::Sdl(system) = &self.behaviour { Some(system) } else { None }
    }

    /// The name of the SDL system, or of the file without its extension.
    pub fn title(&self) -> String {
        let stem = || Path::new(&self.name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.system().map_or_else(stem, |system| system.model.name.clone())
    }

    /// The labels of an `.aut` file, or one with `_` for its values for each signal to or from the environment.
    pub fn alphabet(&self) -> Vec<String> {
        match &self.behaviour {
            Behaviour::Stored(lts) => lts
                .alphabet()
                .iter()
                .filter(|it| !it.is_gap())
                .map(|it| lts.labels().text(*it).to_string())
                .collect(),
            Behaviour::Sdl(system) => shapes(system),
        }
    }
}

/// A report on these systems that has found nothing so far.
pub fn outcome(subjects: &[&Subject], started: Instant) -> Outcome {
    let mut outcome =
        Outcome { seconds: started.elapsed().as_millis() as f64 / 1000.0, ..Outcome::default() };
    for subject in subjects {
        let approximations = subject.system().map(|it| it.model.approximations.clone()).unwrap_or_default();
        outcome.readings.push((subject.reading.clone(), approximations));
        outcome.size =
            (outcome.size.0 + subject.explored.states, outcome.size.1 + subject.explored.transitions);
        for (topic, text) in
            subject.system().map(|it| assumptions::of(&subject.reading, it)).unwrap_or_default()
        {
            match outcome.assumptions.iter_mut().find(|it| it.0 == topic) {
                Some((_, first)) if *first != text => {
                    *first = format!("{first}\nin {}: {text}", subject.name)
                }
                Some(_) => {}
                None => outcome.assumptions.push((topic, text)),
            }
        }
    }
    outcome
}

fn shapes(system: &System) -> Vec<String> {
    checker::shapes(&system.model)
        .into_iter()
        .chain(system.has_time().then(|| "tick(1)".to_owned()))
        .collect()
}

/// Runs `work` on some systems within the limits of `options`.
pub fn search<T>(
    host: &dyn Host,
    subjects: &mut [&mut Subject],
    labels: (&Labels, Timing),
    (options, started): (&SearchOptions, Instant),
    mut work: impl FnMut(&mut [View], Limits) -> T,
) -> T {
    let options = subjects.iter().rfold(*options, |options, it| options.over(&it.search));
    let (mut stored, mut systems, mut results) = (Vec::new(), Vec::new(), Vec::new());
    for Subject { behaviour, explored, .. } in subjects.iter_mut().map(|it| &mut **it) {
        match behaviour {
            Behaviour::Stored(lts) => stored.push(Some(lts)),
            Behaviour::Sdl(system) => {
                stored.push(None);
                systems.push(&mut **system);
                results.push(explored);
            }
        }
    }
    with_search(host, &options, started, |search| {
        let (result, explorations) = within(search, |limits| {
            checker::with_labels(&mut systems, labels, search, |labelled| {
                let mut labelled = labelled.iter_mut();
                let views = stored.iter_mut().filter_map(|it| {
                    it.as_deref_mut().map(View::Stored).or_else(|| labelled.next().map(View::Sdl))
                });
                work(&mut views.collect::<Vec<_>>(), limits)
            })
        });
        results.into_iter().zip(explorations).for_each(|(place, exploration)| *place = exploration);
        result
    })
}

/// Lends `work` the limits of a search.
pub fn within<T>(search: &Search, work: impl FnOnce(Limits) -> T) -> T {
    let budget =
        TableBudget { inner: search.budget, admitted: AtomicU64::new(0), is_full: AtomicBool::new(false) };
    work(Limits { max_states: search.max_states.unwrap_or(u64::MAX), budget: &budget })
}

/// The budget of an algorithm on labels, whose tables grow without asking.
struct TableBudget<'a> {
    inner: &'a dyn Budget,
    /// So many states are known to fit.
    admitted: AtomicU64,
    is_full: AtomicBool,
}

impl Budget for TableBudget<'_> {
    fn poll(&self, progress: &Progress) -> Option<Stop> {
        if progress.states > self.admitted.load(Relaxed) && !self.is_full.load(Relaxed) {
            // Measuring memory is slow, so it is asked for in steps of a sixteenth.
            let admitted = progress.states + progress.states / 16 + 1024;
            self.admitted.store(admitted, Relaxed);
            self.is_full.store(!self.admits(admitted * GROWTH_OF_STATE), Relaxed);
        }
        if self.is_full.load(Relaxed) { Some(Stop::Memory) } else { self.inner.poll(progress) }
    }

    fn admits(&self, bytes: u64) -> bool {
        self.inner.admits(bytes)
    }
}
