//! The library's options as clap's arguments.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use api::options::{ModelOptions, PropertyOptions, SearchOptions, Spec};
use api::table::{Row, Syntax, Table};
use api::{Config, quantity};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use native::{CheckpointOptions, ClusterOptions, DistributionOptions};

/// The group of options `T`, with a flag for each row of its table.
pub struct Flags<T>(pub T);

impl<T: Table + 'static> Args for Flags<T> {
    fn augment_args(command: Command) -> Command {
        command.next_help_heading(T::HEADING).args(T::rows().into_iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<T: Table> FromArgMatches for Flags<T> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(T::default());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for row in T::rows() {
            for value in matches.get_raw(&row.name).into_iter().flatten() {
                (row.set)(&mut self.0, value)
                    .map_err(|why| clap::Error::raw(clap::error::ErrorKind::InvalidValue, why))?;
            }
        }
        Ok(())
    }
}

fn flag<T: Table + 'static>(row: Row<T>) -> Arg {
    let Row { name, help, value_name, syntax, is_list, set } = row;
    let action = if is_list { ArgAction::Append } else { ArgAction::Set };
    let flag =
        Arg::new(&name).long(name).value_name(value_name).help(help.trim_end_matches('.')).action(action);
    // A trial lets clap name the flag of a wrong value.
    let trial = move |text: &str| set(&mut T::default(), &OsString::from(text));
    match syntax {
        Syntax::Switch => flag
            .value_parser(value_parser!(bool))
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .hide_possible_values(true),
        Syntax::Word => flag.value_parser(trial),
        Syntax::Words => flag.value_parser(trial).value_delimiter(','),
        Syntax::Formula => flag.value_parser(trial).allow_hyphen_values(true),
        Syntax::File => flag.value_parser(value_parser!(PathBuf)),
    }
}

/// Where a specification and its settings are.
#[derive(Args)]
pub struct SpecFlags {
    /// The files of one system, or the folder that holds them.
    #[arg(value_name = "SPEC", required = true)]
    paths: Vec<PathBuf>,
    /// Read the settings from FILE, not from the sdlv.toml beside the specification.
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Read no sdlv.toml.
    #[arg(long, conflicts_with = "settings")]
    no_settings: bool,
}

impl SpecFlags {
    /// The same for the library.
    pub fn get(&self) -> Spec {
        Spec { paths: self.paths.clone(), settings: self.settings.clone(), no_settings: self.no_settings }
    }
}

/// Whether the passing of time can be seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Time {
    /// It has labels of its own.
    #[default]
    Observed,
    /// It is a hidden step.
    Hidden,
}

/// The flags of a command that reads a system with its properties, and does not search it.
#[derive(Args)]
pub struct ReadingFlags {
    #[command(flatten)]
    properties: Flags<PropertyOptions>,
    #[command(flatten)]
    model: Flags<ModelOptions>,
}

impl ReadingFlags {
    /// The same for the library.
    pub fn config(&self, spec: Spec) -> Config {
        let (model, properties) = (self.model.0.clone(), self.properties.0.clone());
        Config { spec, model, properties, ..Config::default() }
    }
}

/// The flags of a command that searches a system, and takes no properties.
#[derive(Args)]
pub struct SearchingFlags {
    #[command(flatten)]
    pub model: Flags<ModelOptions>,
    #[command(flatten)]
    pub search: Flags<SearchOptions>,
}

impl SearchingFlags {
    /// The same for the library.
    pub fn config(self, spec: Spec) -> Config {
        Config { spec, model: self.model.0, search: self.search.0, ..Config::default() }
    }
}

/// The options of a search on several machines. No settings file can ask for one.
#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// Share the search among the nodes in FILE, one `host:port` a line. Start the same command on each,
    /// with the same secret in SDLV_CLUSTER_KEY.
    #[arg(long, value_name = "FILE", requires = "node")]
    hosts: Option<PathBuf>,
    /// Which of those nodes this is, counted from 0. Node 0 prints the report.
    #[arg(long, value_name = "K", requires = "hosts")]
    node: Option<usize>,
    /// How long to wait for the other nodes to come [default: 30s].
    #[arg(long, value_name = "TIME", requires = "hosts", value_parser = quantity::time)]
    wait: Option<Duration>,
}

/// The options that keep a search. No settings file can ask for that.
#[derive(clap::Args)]
#[command(next_help_heading = "Checkpoints")]
#[command(group = clap::ArgGroup::new("kept").multiple(true))]
pub struct CheckpointFlags {
    /// Keep the search in FILE from time to time, and when a limit or Ctrl-C ends it.
    #[arg(long, value_name = "FILE", group = "kept")]
    checkpoint: Option<PathBuf>,
    /// Go on from the checkpoint in FILE, and keep later ones there unless --checkpoint names another.
    #[arg(long, value_name = "FILE", group = "kept")]
    resume: Option<PathBuf>,
    /// The time between two checkpoints [default: 10m].
    #[arg(long, value_name = "TIME", requires = "kept", value_parser = quantity::time)]
    checkpoint_every: Option<Duration>,
}

/// The library's options for a search that is too large for one machine, or too long for one run.
pub fn distribution(cluster: ClusterFlags, checkpoints: CheckpointFlags) -> DistributionOptions {
    let ClusterFlags { hosts, node, wait } = cluster;
    let CheckpointFlags { checkpoint, resume, checkpoint_every } = checkpoints;
    let checkpoints = CheckpointOptions { checkpoint, resume, checkpoint_every };
    DistributionOptions { cluster: ClusterOptions { hosts, node, wait }, checkpoints }
}

/// For each value of an option: its name and aliases, the library's value, and its help.
pub type Choices<T> = &'static [(&'static [&'static str], T, &'static str)];

/// Reads one of the `choices`, which `--help` and the shells' completions list.
pub fn choice<T: Copy + Send + Sync>(choices: Choices<T>) -> impl TypedValueParser<Value = T> {
    let values = choices.iter().map(|&(names, _, help)| {
        let value = PossibleValue::new(names[0]).aliases(&names[1..]);
        if help.is_empty() { value } else { value.help(help) }
    });
    PossibleValuesParser::new(values).try_map(|name| {
        let found = choices.iter().find(|(names, ..)| names.contains(&name.as_str()));
        found.map(|&(_, value, _)| value).ok_or("unknown value")
    })
}
