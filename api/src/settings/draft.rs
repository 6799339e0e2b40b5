//! The `sdlv.toml` that `sdlv init` writes.
//!
//! What the user has not said stays a comment: a guessed value, or a list of inputs, would narrow every verdict.

use std::fmt::{self, Display, Formatter};

use if_ir::{Offer, Signal, Sorts, System};
use report::counted;
use report::style::printable;
use sdl_front::{Dialect, ExternalSynonym};

/// How many tries the example for a signal has.
const MAX_TRIES: usize = 3;

/// What is known of a specification without settings.
pub struct Draft<'a> {
    /// Its files, unless they are all those of the folder.
    pub files: &'a [String],
    /// The dialect, if the user has named one.
    pub dialect: Option<Dialect>,
    /// The values that the user has given.
    pub given: &'a [(String, String)],
    /// Its EXTERNAL synonyms.
    pub synonyms: &'a [ExternalSynonym],
    /// The system, unless that takes values which could not be guessed.
    pub system: Option<&'a System>,
}

impl Display for Draft<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "## Settings for sdlv. Remove a single `#` to use its line.\nversion = 1")?;
        if !self.files.is_empty() {
            writeln!(f, "files = {}", list(self.files.iter().map(|it| quoted(it))))?;
        }
        if let Some(it) = self.dialect {
            writeln!(f, "dialect = {}", quoted(it.name()))?;
        }
        if let Some(system) = self.system.filter(|it| it.model.runtime.interfaces.is_none()) {
            writeln!(f, "# queue = {}  # signals in a port or channel", system.options.queue)?;
            writeln!(f, "# instances = {}  # of a process without a maximum", system.options.instances)?;
        }
        if self.system.is_some_and(|it| it.model.runtime.interfaces.is_some()) {
            writeln!(f, "# project-properties = true  # those under work/modelchecking, also beside others")?;
        }
        writeln!(f, "# max-time = \"5m\"")?;
        self.define(f)?;
        self.values(f)?;
        self.system.map_or(Ok(()), |system| property(f, system))
    }
}

impl Draft<'_> {
    fn define(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if !self.synonyms.is_empty() {
            writeln!(f, "\n## The EXTERNAL synonyms, each with an SDL expression.\n[define]")?;
        }
        self.synonyms.iter().try_for_each(|ExternalSynonym { name, wanted }| {
            let given = self.given.iter().rfind(|(given, _)| given.to_lowercase() == name.to_lowercase());
            match (given, wanted) {
                (Some((_, given)), _) => writeln!(f, "{} = {}", key(name), value(given)),
                (None, Some(it)) => {
                    writeln!(f, "# {} = {}  # {}; must be given", key(name), value(&it.example), it.sort)
                }
                (None, None) => writeln!(f, "## {name} is not used, and needs no value."),
            }
        })
    }

    fn values(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(system) = self.system else {
            return writeln!(f, "\n## `sdlv init --output - --define NAME=VALUE` lists the inputs too.");
        };
        let signals = system.model.signals.iter().zip(&system.offers);
        let inputs = Vec::from_iter(signals.filter_map(|(signal, offer)| Some((signal, offer.as_ref()?))));
        if inputs.is_empty() {
            return writeln!(f, "\n## The environment has no signal to send.");
        }
        let note = "The inputs from the environment. One that is listed is sent only with these values.";
        writeln!(f, "\n## {note}\n[values]")?;
        for (signal, offer) in &inputs {
            // One entry stands for all signals of its name.
            let namesakes = inputs.iter().filter(|(other, _)| other.name.eq_ignore_ascii_case(&signal.name));
            input(f, &system.model.sorts, signal, offer, namesakes.count() == 1)?;
        }
        Ok(())
    }
}

fn input(f: &mut Formatter, sorts: &Sorts, signal: &Signal, offer: &Offer, can_list: bool) -> fmt::Result {
    if signal.parameters.is_empty() {
        return writeln!(f, "## {} has no parameters.", printable(&signal.name));
    }
    let names = Vec::from_iter(signal.parameters.iter().map(|it| sorts[*it].name.as_str())).join(", ");
    let tried = match offer.sampled {
        true => "only samples are tried, so a pass needs a list".to_owned(),
        false => format!("all that matter are tried, in {}", counted(offer.arguments.len(), "way")),
    };
    writeln!(f, "## {}: {tried}.", printable(format!("{}({names})", signal.name)))?;
    let written = |arguments: &Vec<_>| {
        let each = signal.parameters.iter().zip(arguments).map(|(sort, it)| sorts.expression(*sort, it));
        match &each.collect::<Option<Vec<_>>>()?[..] {
            [only] => Some(value(only)),
            several => Some(list(several.iter().map(|it| value(it)))),
        }
    };
    let tries = Vec::from_iter(offer.arguments.iter().filter_map(written).take(MAX_TRIES));
    if can_list && !tries.is_empty() {
        writeln!(f, "# {} = {}", key(&signal.name), list(tries.into_iter()))?;
    }
    Ok(())
}

fn property(f: &mut Formatter<'_>, system: &System) -> fmt::Result {
    let mut processes = system.model.processes.iter();
    let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let atom = processes.find_map(|process| {
        let state = process.states().filter(|it| is_plain(&process.name) && is_plain(&it.name)).last()?;
        Some(format!("{}@{}", process.name, state.name))
    });
    writeln!(f, "\n## A property has one of the keys invariant, reachable, ltl and progress.")?;
    writeln!(f, "# [property.example]\n# reachable = {}", quoted(atom.as_deref().unwrap_or("true")))
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

/// One line, whatever the text holds.
fn quoted(text: &str) -> String {
    // A string of JSON is one of TOML, but for this character.
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007f")
}

fn key(name: &str) -> String {
    if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') { name.to_owned() } else { quoted(name) }
}

fn value(expression: &str) -> String {
    let is_number = expression.parse::<i64>().is_ok_and(|it| it.to_string() == expression);
    if is_number || ["true", "false"].contains(&expression) {
        expression.to_owned()
    } else {
        quoted(expression)
    }
}
