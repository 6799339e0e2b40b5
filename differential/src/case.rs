//! An SDL text with its flags, read as `sdlv check` would read them.

use std::collections::BTreeSet;

use checker::{Challenges, Stated};
use common::{Diagnostic, Severity, Sources};
use if_ir::{Environment, Model, Observe, OnFull, Options, Properties, PropertyKind, System, Timers};
use sdl_front::{Attachments, Dialect, Settings};

use crate::Disagreement;

/// With a name, the line at which a further file begins.
pub(crate) const FILE: &str = "-- file: ";

pub(crate) const OBSERVER: &str = "watch.pr";
pub(crate) const STOP_CONDITIONS: &str = "stop.scl";

/// A model, and what it is checked under.
pub(crate) struct Case {
    model: Model,
    options: Options,
    properties: Properties,
}

impl Case {
    /// Reads a specification whose comment has a line `flags: ...`.
    pub fn read(text: &str) -> Result<Self, Disagreement> {
        let (sources, attachments) = files(text);
        let defines = flags(text).filter(|it| it.0 == "define").filter_map(|it| it.1.split_once('='));
        let defines = defines.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let dialect =
            Dialect::ALL.into_iter().find(|it| flags(text).any(|flag| flag == ("dialect", it.name())));
        let mut analysis =
            sdl_front::analyse(&sources, &Settings { defines, dialect, attachments, ..Settings::default() });
        let model = analysis.model.take().ok_or_else(|| refusal(&analysis.diagnostics))?;
        let options = match dialect {
            Some(Dialect::Taste) => Options { on_full: OnFull::Lose, ..Options::default() },
            _ => Options::default(),
        };
        let mut sources = analysis.sources.clone();
        let mut case = Self { model, options, properties: analysis.properties.clone() };
        for (flag, value) in flags(text) {
            let Some(kind) = property_kind(flag) else {
                case.set(flag, value)
                    .ok_or_else(|| Disagreement::new("flags", format!("--{flag} {value}")))?;
                continue;
            };
            let file = sources.add(flag, value);
            analysis
                .add_property(&sources, file, kind, None, &mut case.properties)
                .map_err(|it| refusal(&it))?;
        }
        case.model.files = sources.files().map(|(_, file)| file.name().to_owned()).collect();
        Ok(case)
    }

    pub fn without_properties(self) -> Self {
        Self { properties: Properties::default(), ..self }
    }

    /// Without what no challenge looks for.
    pub fn for_safety(&self) -> Self {
        let mut case = self.with_options(Options { deny: BTreeSet::new(), ..self.options.clone() });
        case.properties.list.retain(|it| it.kind == PropertyKind::Invariant);
        case
    }

    pub fn with_options(&self, options: Options) -> Self {
        Self { model: self.model.clone(), options, properties: self.properties.clone() }
    }

    pub fn challenges(&self) -> Challenges {
        let stated = Stated { late: self.options.late > 0, ..Stated::default() };
        Challenges::new(self.model.clone(), self.options.clone(), self.properties.clone(), stated)
    }

    pub fn close(&self, observe: Observe) -> Result<System, Disagreement> {
        System::close(
            self.model.clone(),
            Options { observe, ..self.options.clone() },
            self.properties.clone(),
        )
        .map_err(|error| Disagreement::new("closing", error.message))
    }

    fn set(&mut self, flag: &str, value: &str) -> Option<()> {
        let options = &mut self.options;
        match (flag, value) {
            ("queue", _) => options.queue = value.parse().ok()?,
            ("instances", _) => options.instances = value.parse().ok()?,
            ("env-burst", _) => options.burst = value.parse().ok()?,
            ("env-impolite", _) => options.impolite = value.parse().ok()?,
            ("late", _) => options.late = value.parse().ok()?,
            ("on-full", "lose") => options.on_full = OnFull::Lose,
            ("on-full", "block") => options.on_full = OnFull::Block,
            ("env", "eager") => options.environment = Environment::Eager,
            ("env", "none") => options.environment = Environment::None,
            ("timers", "any") => options.timers = Timers::Any,
            ("nodelay", "") => options.nodelay = true,
            ("interleave", "") => options.interleave = true,
            ("unfair", "") => options.fair = false,
            ("on-full", "cut") => options.on_full = OnFull::Cut,
            ("timers", "discrete") => options.timers = Timers::Discrete,
            ("define" | "dialect" | "observer" | "stop-conditions", _) => {}
            ("allow", _) => _ = options.allow.insert(value.parse().ok()?),
            ("deny", _) => _ = options.deny.insert(value.parse().ok()?),
            ("end-state", _) => {
                let (name, state) = value.split_once('@')?;
                let sets = Some(self.model.processes_named(name)).filter(|it| !it.is_empty())?;
                options.end_states.extend(sets.into_iter().map(|id| (id, state.to_owned())));
            }
            _ => return None,
        }
        Some(())
    }
}

/// The files of the specification, and those that the flags attach. Each keeps the line numbers of the whole text.
fn files(text: &str) -> (Sources, Attachments) {
    let (mut sources, mut attachments, mut lines) = (Sources::default(), Attachments::default(), 0);
    for (at, part) in text.split(FILE).enumerate() {
        let (name, _) = part.split_once('\n').filter(|_| at > 0).unwrap_or_default();
        let padded = "\n".repeat(lines) + &part[name.len()..];
        lines += part.matches('\n').count();
        match name {
            OBSERVER | STOP_CONDITIONS if flags(text).all(|it| it.1 != name) => {}
            OBSERVER => attachments.observers.push(vec![(name.to_owned(), padded)]),
            STOP_CONDITIONS => attachments.stop_conditions.push((name.to_owned(), padded)),
            _ => _ = sources.add(if at == 0 { "generated.pr" } else { name }, &padded),
        }
    }
    let formulas = flags(text).filter(|it| property_kind(it.0).is_some());
    attachments.formulas = formulas.map(|it| it.1.to_owned()).collect();
    attachments.delays_first_cycle = flags(text).any(|it| it == ("timers", "any"));
    (sources, attachments)
}

/// Each flag with its value.
fn flags(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let line = text.lines().find_map(|line| line.split_once("flags:")).map_or("", |it| it.1);
    line.trim_end_matches("*/").split(" --").skip(1).map(|flag| {
        let (name, value) = flag.split_once(' ').unwrap_or((flag, ""));
        (name, value.trim().trim_matches('"'))
    })
}

fn property_kind(flag: &str) -> Option<PropertyKind> {
    match flag {
        "invariant" => Some(PropertyKind::Invariant),
        "reachable" => Some(PropertyKind::Reachable),
        "ltl" => Some(PropertyKind::Ltl),
        "progress" => Some(PropertyKind::Progress),
        _ => None,
    }
}

/// The words are part of the topic, so that shrinking does not drift to a mistake of its own making.
fn refusal(diagnostics: &[Diagnostic]) -> Disagreement {
    let errors = diagnostics.iter().filter(|it| it.severity == Severity::Error);
    let messages: Vec<&str> = errors.map(|it| it.message.as_str()).collect();
    Disagreement::new(format!("refused: {}", messages.first().unwrap_or(&"")), messages.join("\n"))
}
