//! The options that commands share. `sdlv.toml` has a key for each, read by the same function.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use checker::{Order, Stated, Storage};
use clap::Args;
use if_ir::{Environment, FindingKind, MAX_INSTANCES, OnFull, PropertyKind, Severity, Timers};
use sdl_front::Dialect;
use sdl_front::diagnostic::did_you_mean;

use crate::quantity::{self, amount, count};

/// The longest port or channel.
pub const MAX_QUEUE: u32 = 65_535;
/// The longest burst from the environment.
pub const MAX_BURST: u32 = 255;
/// The most signals of a run that may be late.
pub const MAX_LATE: u32 = 255;
/// The most threads.
pub const MAX_THREADS: u32 = 1024;

/// The option and key for each kind of property.
pub const PROPERTY_KINDS: &[(&str, PropertyKind)] = &[
    ("invariant", PropertyKind::Invariant),
    ("reachable", PropertyKind::Reachable),
    ("ltl", PropertyKind::Ltl),
    ("progress", PropertyKind::Progress),
];

/// The name of each order of search.
pub const ORDERS: &[(&str, Order)] =
    &[("breadth-first", Order::BreadthFirst), ("depth-first", Order::DepthFirst), ("swarm", Order::Swarm)];

/// The name of each kind of storage.
pub const STORAGES: &[(&str, Storage)] =
    &[("exact", Storage::Exact), ("compact", Storage::Compact), ("bitstate", Storage::Bitstate)];

/// Where a specification and its settings are.
#[derive(Args, Clone, Debug)]
pub struct Spec {
    /// The files of one system, or the folder that holds them.
    #[arg(value_name = "SPEC", required = true)]
    pub paths: Vec<PathBuf>,
    /// Read the settings from FILE, not from the sdlv.toml beside the specification.
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// Read no sdlv.toml.
    #[arg(long, conflicts_with = "settings")]
    pub no_settings: bool,
}

/// A text of the user's that is understood only with the specification at hand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    /// The text.
    pub text: String,
    /// Where it starts in the settings, in bytes, unless it is from the command line.
    pub offset: Option<usize>,
}

impl From<String> for Written {
    fn from(text: String) -> Self {
        Self { text, offset: None }
    }
}

/// What a specification means. An option that is not given is `None`.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// The dialect of SDL [default: recognised from the files].
    #[arg(long, value_name = "NAME", value_parser = dialect)]
    pub dialect: Option<Dialect>,
    /// How many signals a port or channel holds [default: 8].
    #[arg(long, value_name = "N", value_parser = count::<MAX_QUEUE>)]
    pub queue: Option<u32>,
    /// How many instances a process without a maximum may have [default: 4].
    #[arg(long, value_name = "N", value_parser = count::<MAX_INSTANCES>)]
    pub instances: Option<u32>,
    /// At a full port or channel: cut the path, lose the signal, or block the step [default: cut].
    #[arg(long, value_name = "cut|lose|block", value_parser = on_full)]
    pub on_full: Option<OnFull>,
    /// Treat every channel as NODELAY.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    pub nodelay: Option<bool>,
    /// Let others move between two outputs, CREATEs, VIEWs or calls of a transition [default: false, and
    /// `check` tries true as well].
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    pub interleave: Option<bool>,
    /// How many signals of a run may stay on a delaying channel, or in a TASTE queue, while time passes [default: 0,
    /// and `check` tries 1 as well].
    #[arg(long, value_name = "N", value_parser = amount::<MAX_LATE>)]
    pub late: Option<u32>,
    /// Timers expire when their time has come, or at any moment [default: discrete].
    #[arg(long, value_name = "discrete|any", value_parser = timers)]
    pub timers: Option<Timers>,
    /// The environment sends in short bursts, without limit, or nothing [default: bursts].
    #[arg(long, value_name = "bursts|eager|none", value_parser = environment)]
    pub env: Option<Environment>,
    /// How many signals the environment sends from one quiet state to the next [default: 2, and `check` tries 3 as well].
    #[arg(long, value_name = "N", value_parser = count::<MAX_BURST>)]
    pub env_burst: Option<u32>,
    /// How many of those may be ones that the receiver's state does not take, or whose like still waits [default: 0,
    /// and `check` tries 1 as well].
    #[arg(long, value_name = "N", value_parser = amount::<MAX_BURST>)]
    pub env_impolite: Option<u32>,
    /// Assume no fairness in LTL and progress properties.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    pub unfair: Option<bool>,
    /// A state in which waiting for ever is no deadlock.
    #[arg(long, value_name = "PROCESS@STATE")]
    pub end_state: Vec<Written>,
    /// The value of an EXTERNAL synonym.
    #[arg(long, value_name = "NAME=VALUE", value_parser = definition)]
    pub define: Vec<(String, String)>,
    /// Compile this C file, and run its functions for the operators and procedures without a body.
    /// No sdlv.toml can ask for this.
    #[arg(long, value_name = "FILE.c")]
    pub external_c: Vec<PathBuf>,
    /// A condition on the EXTERNAL synonyms that their values must meet, such as "window <= 7".
    #[arg(long, value_name = "CONDITION")]
    pub constraint: Vec<Written>,
    /// Make a kind of finding no error.
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = allowable)]
    pub allow: Vec<FindingKind>,
    /// Make a kind of finding an error.
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind)]
    pub deny: Vec<FindingKind>,
    /// Whether the options are those of a trace or checkpoint of version 1, and mean what they did then.
    #[arg(skip)]
    pub is_of_version_1: bool,
    /// What a test suite was made with, which counts for a TASTE project.
    #[arg(skip)]
    pub suite: Option<SuiteTime>,
}

/// How time passed in the TASTE project that a test suite was made from.
#[derive(Clone, Copy, Debug)]
pub struct SuiteTime {
    /// The timers, unless an option or the settings say otherwise.
    pub timers: Timers,
    /// Whether the first release has made it.
    pub is_of_first_release: bool,
}

impl ModelOptions {
    /// These options on top of `base`. Lists add up.
    pub fn over(&self, base: &Self) -> Self {
        let kinds = |own: &[FindingKind], base: &[FindingKind], overruled: &[FindingKind]| {
            base.iter().filter(|kind| !overruled.contains(kind)).chain(own).copied().collect()
        };
        Self {
            dialect: self.dialect.or(base.dialect),
            queue: self.queue.or(base.queue),
            instances: self.instances.or(base.instances),
            on_full: self.on_full.or(base.on_full),
            nodelay: self.nodelay.or(base.nodelay),
            interleave: self.interleave.or(base.interleave),
            late: self.late.or(base.late),
            timers: self.timers.or(base.timers),
            env: self.env.or(base.env),
            env_burst: self.env_burst.or(base.env_burst),
            env_impolite: self.env_impolite.or(base.env_impolite),
            unfair: self.unfair.or(base.unfair),
            end_state: [&base.end_state[..], &self.end_state].concat(),
            define: [&base.define[..], &self.define].concat(),
            constraint: [&base.constraint[..], &self.constraint].concat(),
            external_c: self.external_c.clone(),
            allow: kinds(&self.allow, &base.allow, &self.deny),
            deny: kinds(&self.deny, &base.deny, &self.allow),
            is_of_version_1: self.is_of_version_1 || base.is_of_version_1,
            suite: self.suite.or(base.suite),
        }
    }

    /// A kind that is both allowed and denied.
    pub fn contradiction(&self) -> Option<String> {
        let kind = self.allow.iter().find(|kind| self.deny.contains(kind))?;
        Some(format!("`{kind}` is both allowed and denied"))
    }

    /// Which assumptions the user has made. `--nodelay` leaves no signal under way, and `--env` names all of its limits.
    pub fn stated(&self) -> Stated {
        Stated {
            interleave: self.interleave.is_some(),
            late: self.late.is_some() || self.nodelay == Some(true),
            burst: self.env_burst.is_some() || self.env.is_some(),
            impolite: self.env_impolite.is_some() || self.env.is_some(),
        }
    }

    /// Whether a cyclic interface starts one period late, as it did in the first release.
    /// Without durations it must too: a timer that is set to now would expire at once, and not at any time.
    pub fn delays_first_cycle(&self, timers: Timers) -> bool {
        timers == Timers::Any || self.is_of_version_1 || self.suite.is_some_and(|it| it.is_of_first_release)
    }

    /// The options that need no names looked up, with defaults for those not given.
    pub fn with_defaults(&self, dialect: Dialect) -> if_ir::Options {
        let stored = self.suite.map(|it| it.timers).or(self.is_of_version_1.then_some(Timers::Any));
        let default = match dialect {
            Dialect::Taste => if_ir::Options {
                on_full: OnFull::Lose,
                timers: stored.unwrap_or_default(),
                ..Default::default()
            },
            _ => if_ir::Options::default(),
        };
        if_ir::Options {
            queue: self.queue.unwrap_or(default.queue),
            instances: self.instances.unwrap_or(default.instances),
            on_full: self.on_full.unwrap_or(default.on_full),
            nodelay: self.nodelay.unwrap_or(default.nodelay),
            interleave: self.interleave.unwrap_or(default.interleave),
            pauses_only_at_outputs: self.is_of_version_1 && self.interleave == Some(true),
            late: self.late.unwrap_or(default.late),
            timers: self.timers.unwrap_or(default.timers),
            environment: self.env.unwrap_or(default.environment),
            burst: self.env_burst.unwrap_or(default.burst),
            impolite: self.env_impolite.unwrap_or(default.impolite),
            fair: self.unfair.map_or(default.fair, |unfair| !unfair),
            allow: self.allow.iter().copied().collect(),
            deny: self.deny.iter().copied().collect(),
            ..default
        }
    }
}

/// A property as the user wrote it.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// Its name in the settings.
    pub name: Option<String>,
    /// How the formula is read.
    pub kind: PropertyKind,
    /// The formula.
    pub formula: Written,
}

/// The properties on the command line. They are checked besides those in the settings.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Properties")]
pub struct PropertyOptions {
    /// A condition that must hold in every state, such as "not (a@busy and b@busy)".
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    pub invariant: Vec<Written>,
    /// A condition that must hold in some state, such as "sent done".
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    pub reachable: Vec<Written>,
    /// A formula that must be true of every run, such as "[] (received ask -> <> sent answer)".
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    pub ltl: Vec<Written>,
    /// A condition that no endless run may do without for ever, such as "sent deliver".
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    pub progress: Vec<Written>,
    /// A file of TASTE's `always`, `never`, `eventually` and `filter_out` statements.
    #[arg(long, value_name = "FILE")]
    pub stop_conditions: Vec<PathBuf>,
    /// An observer in OpenGEODE's dialect, with error, ignore or success states.
    #[arg(long, value_name = "FILE")]
    pub observer: Vec<PathBuf>,
    /// A sequence chart (Z.120): a scenario that the system must be able to run, or one of TASTE's properties.
    #[arg(long, value_name = "FILE")]
    pub msc: Vec<PathBuf>,
    /// ASN.1 types that narrow what the environment of a TASTE project sends.
    #[arg(long, value_name = "FILE")]
    pub subtypes: Option<PathBuf>,
}

impl PropertyOptions {
    /// Whether they name a property of any kind.
    pub fn names_any(&self) -> bool {
        let files = [&self.stop_conditions, &self.observer, &self.msc];
        self.requirements().next().is_some() || files.iter().any(|it| !it.is_empty())
    }

    /// All of them.
    pub fn requirements(&self) -> impl Iterator<Item = Requirement> {
        let lists = [
            (PropertyKind::Invariant, &self.invariant),
            (PropertyKind::Reachable, &self.reachable),
            (PropertyKind::Ltl, &self.ltl),
            (PropertyKind::Progress, &self.progress),
        ];
        lists.into_iter().flat_map(|(kind, formulas)| {
            formulas.iter().map(move |formula| Requirement { name: None, kind, formula: formula.clone() })
        })
    }
}

/// How far and how fast to search. None of it changes what a specification means.
#[derive(Args, Clone, Copy, Debug, Default)]
#[command(next_help_heading = "Search")]
pub struct SearchOptions {
    /// Who searches: `sdlv` itself, or `spin`, which needs Spin and gcc [default: sdlv].
    #[arg(long, value_name = "NAME", value_parser = engine)]
    pub engine: Option<Engine>,
    /// Go on after the first error.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    pub all: Option<bool>,
    /// Decide whether an instance is stuck or time is frozen, which takes a second search [default: true].
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    pub find_stuck: Option<bool>,
    /// How many threads to use [default: one for each core].
    #[arg(long, value_name = "N", value_parser = threads)]
    pub threads: Option<NonZero<usize>>,
    /// Explore every order of steps, and tell like instances apart.
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    pub no_reduce: Option<bool>,
    /// Which states to expand first: breadth-first, or for errors that lie deep, depth-first or swarm
    /// [default: breadth-first].
    #[arg(long, value_name = "ORDER", value_parser = order)]
    pub order: Option<Order>,
    /// How to keep visited states: exact, or where memory is short, compact or bitstate, which may miss some
    /// [default: exact].
    #[arg(long, value_name = "KIND", value_parser = storage)]
    pub storage: Option<Storage>,
    /// Give up after this many states, such as 100000 or 20M.
    #[arg(long, value_name = "N", value_parser = quantity::states)]
    pub max_states: Option<u64>,
    /// Give up after this long, such as 90s or 5m.
    #[arg(long, value_name = "TIME", value_parser = quantity::time)]
    pub max_time: Option<Duration>,
    /// Give up at this much memory, such as 500M or 4G [default: nearly all that is free].
    #[arg(long, value_name = "SIZE", value_parser = quantity::size)]
    pub max_memory: Option<u64>,
}

impl SearchOptions {
    /// These options on top of `base`.
    pub fn over(&self, base: &Self) -> Self {
        Self {
            engine: self.engine.or(base.engine),
            all: self.all.or(base.all),
            find_stuck: self.find_stuck.or(base.find_stuck),
            threads: self.threads.or(base.threads),
            no_reduce: self.no_reduce.or(base.no_reduce),
            order: self.order.or(base.order),
            storage: self.storage.or(base.storage),
            max_states: self.max_states.or(base.max_states),
            max_time: self.max_time.or(base.max_time),
            max_memory: self.max_memory.or(base.max_memory),
        }
    }
}

/// The value that `text` names, in any letter case.
pub fn one_of<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let names = || choices.iter().map(|(name, _)| *name);
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
    found.map(|(_, value)| *value).ok_or_else(|| match did_you_mean(text, names()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("expected one of {}", names().collect::<Vec<_>>().join(", ")),
    })
}

/// Who searches a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// The checker.
    Own,
    /// Spin, on the Promela translation.
    Spin,
}

/// The value of `--engine`.
pub fn engine(text: &str) -> Result<Engine, String> {
    one_of(text, &[("sdlv", Engine::Own), ("spin", Engine::Spin)])
}

/// The value of `--dialect`.
pub fn dialect(text: &str) -> Result<Dialect, String> {
    one_of(text, &Dialect::ALL.map(|it| (it.name(), it)))
}

/// The value of `--on-full`.
pub fn on_full(text: &str) -> Result<OnFull, String> {
    one_of(text, &[("cut", OnFull::Cut), ("lose", OnFull::Lose), ("block", OnFull::Block)])
}

/// The value of `--timers`.
pub fn timers(text: &str) -> Result<Timers, String> {
    one_of(text, &[("discrete", Timers::Discrete), ("any", Timers::Any)])
}

/// The value of `--env`.
pub fn environment(text: &str) -> Result<Environment, String> {
    one_of(
        text,
        &[("bursts", Environment::Bursts), ("eager", Environment::Eager), ("none", Environment::None)],
    )
}

/// The value of `--order`.
pub fn order(text: &str) -> Result<Order, String> {
    one_of(text, ORDERS)
}

/// The value of `--storage`.
pub fn storage(text: &str) -> Result<Storage, String> {
    one_of(text, STORAGES)
}

/// The value of `--threads`.
pub fn threads(text: &str) -> Result<NonZero<usize>, String> {
    count::<MAX_THREADS>(text).map(|count| NonZero::new(count as usize).unwrap_or(NonZero::<usize>::MIN))
}

/// The value of `--deny`.
pub fn kind(text: &str) -> Result<FindingKind, String> {
    one_of(text, &FindingKind::ALL.iter().map(|kind| (kind.name(), *kind)).collect::<Vec<_>>())
}

/// The value of `--allow`.
pub fn allowable(text: &str) -> Result<FindingKind, String> {
    let kind = kind(text)?;
    if kind.default_severity() == Severity::Bound {
        return Err(format!(
            "a bound cannot be allowed, since the search has not seen what lies behind it; \
             `sdlv explain {kind}` tells how to lift it"
        ));
    }
    Ok(kind)
}

/// The value of `--define`.
pub fn definition(text: &str) -> Result<(String, String), String> {
    let parts = text.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    parts.filter(|(name, value)| !name.is_empty() && !value.is_empty()).ok_or("expected NAME=VALUE".into())
}
