//! What the commands on labelled transition systems share: SDL systems and `.aut` files as one kind of input.

pub mod chart;
pub mod codes;
pub mod formula;
pub mod labels;
pub mod unit;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::Instant;

use checker::{Exploration, Labelled, Note, Progress, Search, Timing};
use if_ir::{FindingKind, Observe, Place, Properties, System};
use lts::{Labels, Limits, Lts, Stop, Successors, aut};
use sdl_front::source::FileId;

use crate::load::{Loaded, Open, files, load_with};
use crate::options::{ModelOptions, PropertyOptions, SearchOptions, Spec};
use crate::report::Reading;
use crate::settings::Settings;
use crate::watch;

/// Tables double all at once, so this many bytes for each state must be free.
const GROWTH_OF_STATE: u64 = 200;

/// A system, with the name that the user knows it by.
pub struct Subject {
    /// Its files or folder.
    pub name: String,
    /// What it does.
    pub behaviour: Behaviour,
    /// Its text and warnings.
    pub reading: Reading,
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
pub fn is_stored(spec: &Spec) -> bool {
    spec.paths.iter().any(|path| files::has_extension(path, &["aut"]) && !path.is_dir())
}

/// The table for these systems. SDL ignores letter case.
pub fn labels_for(specs: &[&Spec]) -> Labels {
    if specs.iter().all(|spec| is_stored(spec)) { Labels::exact() } else { Labels::loose() }
}

/// Reads an SDL system without its properties. What only they look at would split states that behave alike.
pub fn load_behaviour(
    spec: &Spec,
    model: &ModelOptions,
    adjust: impl FnOnce(&mut Settings),
) -> Result<Loaded<Open>, Reading> {
    let model = ModelOptions { end_state: Vec::new(), ..model.clone() };
    let mut loaded = load_with(spec, &model, &PropertyOptions::default(), |settings| {
        settings.clear_properties();
        settings.model.end_state.clear();
        adjust(settings);
    })?;
    loaded.system.properties = Properties::default();
    Ok(loaded)
}

impl Subject {
    /// Reads either kind of system.
    pub fn open(spec: &Spec, model: &ModelOptions, labels: &Labels) -> Result<Self, Reading> {
        if is_stored(spec) {
            Self::stored(spec, labels)
        } else {
            Self::closed(spec, load_behaviour(spec, model, |_| {})?)
        }
    }

    /// Closes an SDL system.
    pub fn closed(spec: &Spec, loaded: Loaded<Open>) -> Result<Self, Reading> {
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
    pub fn stored(spec: &Spec, labels: &Labels) -> Result<Self, Reading> {
        let [path] = &spec.paths[..] else {
            return Err(Reading::refusal(
                crate::codes::USAGE,
                "",
                "an .aut file is a whole system, so it stands alone",
            ));
        };
        let sources = files::read_all(&spec.paths)?;
        let lts = aut::read(sources.file(FileId(0)).text(), labels)
            .map_err(|error| Reading::malformed(&sources, error.line, codes::AUT, error.message))?;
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

fn shapes(system: &System) -> Vec<String> {
    checker::shapes(&system.model)
        .into_iter()
        .chain(system.has_time().then(|| "tick(1)".to_owned()))
        .collect()
}

/// Runs `work` on some systems within the limits of `options`. Also gives the reason behind a [`Stop::Asked`].
pub fn search<T>(
    subjects: &mut [&mut Subject],
    labels: (&Labels, Timing),
    (options, started): (&SearchOptions, Instant),
    mut work: impl FnMut(&mut [View], Limits) -> T,
) -> (T, Cause) {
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
    watch::watched(&options, started, |search| {
        let ((result, explorations), cause) = within(search, |limits| {
            checker::with_labels(&mut systems, labels, search, |labelled| {
                let mut labelled = labelled.iter_mut();
                let views = stored.iter_mut().filter_map(|it| {
                    it.as_deref_mut().map(View::Stored).or_else(|| labelled.next().map(View::Sdl))
                });
                work(&mut views.collect::<Vec<_>>(), limits)
            })
        });
        results.into_iter().zip(explorations).for_each(|(place, exploration)| *place = exploration);
        (result, cause)
    })
}

/// Lends `work` the limits of a search. Also gives the reason behind a [`Stop::Asked`].
pub fn within<T>(search: &Search, work: impl FnOnce(Limits) -> T) -> (T, Cause) {
    let (admitted, is_full) = (Cell::new(0), Cell::new(false));
    let should_stop = |states: u64| {
        if states > admitted.get() && !is_full.get() {
            admitted.set(states + states / 16 + 1024);
            is_full.set(!search.monitor.admits(admitted.get() * GROWTH_OF_STATE));
        }
        is_full.get() || search.monitor.poll(&Progress { states, ..Progress::default() }).is_some()
    };
    let result =
        work(Limits { max_states: search.max_states.unwrap_or(u64::MAX), should_stop: &should_stop });
    (
        result,
        Cause(is_full.get().then_some(checker::Stop::Memory).or(search.monitor.poll(&Progress::default()))),
    )
}

/// Why the monitor ended a search, if it did.
#[derive(Clone, Copy)]
pub struct Cause(Option<checker::Stop>);

impl Cause {
    /// The limit that `stop` stands for.
    pub fn explain(self, stop: Stop) -> checker::Stop {
        self.0.filter(|_| stop == Stop::Asked).unwrap_or(checker::Stop::States)
    }
}
