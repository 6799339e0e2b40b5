//! `sdlv init`.

use std::path::{Component, Path, PathBuf};

use if_ir::Observe;
use sdl_front::{Dialect, ExternalSynonym, Sources};

use crate::load::files::{self, SettingsFile, identity};
use crate::load::{companions, load};
use crate::options::{self, ModelOptions, PropertyOptions, Spec};
use crate::output::{self, Target};
use crate::report::style::printable;
use crate::report::{Reading, Verdict};
use crate::settings::draft::Draft;
use crate::{codes, settings};

/// Names of synonyms, each with a value that only serves to find the inputs.
type Guesses = Vec<(String, String)>;

/// The arguments of `sdlv init`.
#[derive(clap::Args)]
pub struct Init {
    /// The files of one system, or the folder that holds them.
    #[arg(value_name = "SPEC", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The file to write, which must be new [default: sdlv.toml beside the specification].
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The dialect of SDL [default: recognised from the files].
    #[arg(long, value_name = "NAME", value_parser = options::dialect)]
    dialect: Option<Dialect>,
    /// The value of an EXTERNAL synonym.
    #[arg(long, value_name = "NAME=VALUE", value_parser = options::definition)]
    define: Vec<(String, String)>,
}

impl Init {
    /// Writes settings that change nothing until the user fills them in.
    pub fn run(self) -> anyhow::Result<Verdict> {
        Ok(self.write().unwrap_or_else(|refusal| refusal).complain())
    }

    fn write(&self) -> Result<Reading, Reading> {
        let spec = Spec { paths: self.paths.clone(), settings: None, no_settings: true };
        let named = files::of(&spec, &SettingsFile::default())?;
        let sources = companions::read(&mut named.clone())?;
        let beside = named[0].with_file_name(settings::FILE_NAME);
        let path = self.output.as_ref().unwrap_or(&beside);
        if path.is_file() {
            let message = format!("`{}` is there already", files::name(path));
            let refusal = Reading::refusal(codes::FILE, files::name(path), message);
            return Err(refusal.with_help("`--output -` prints what a new one would hold"));
        }
        let target = Target::new(Some(path), &named)?;
        let (synonyms, guesses) = self.synonyms(&sources)?;
        let define = [&self.define[..], &guesses].concat();
        let model = ModelOptions { dialect: self.dialect, define, ..ModelOptions::default() };
        let loaded = load(&spec, &model, &PropertyOptions::default());
        // A fault may be due to a guess, and `check` will tell if it is not.
        let (system, reading) = match loaded.and_then(|it| it.close(Observe::Findings)) {
            Ok(loaded) if guesses.is_empty() => (Some(loaded.system), loaded.reading),
            Err(refusal) if guesses.is_empty() => return Err(refusal),
            guessed => (guessed.ok().map(|it| it.system), Reading::default()),
        };
        target.write(&Draft {
            files: &listed(&named, output::folder(target.path().unwrap_or(&beside))),
            dialect: self.dialect,
            given: &self.define,
            synonyms: &synonyms,
            system: system.as_ref(),
        })?;
        if let Some(path) = target.path() {
            let names = Vec::from_iter(guesses.iter().map(|it| it.0.as_str())).join(", ");
            let task = if names.is_empty() { names } else { format!("; it still needs values for {names}") };
            output::complain(&(printable(format!("wrote {}{task}", files::name(path))) + "\n"));
        }
        Ok(reading)
    }

    /// The EXTERNAL synonyms, and a guess for each that lacks its value. A value may make others needed.
    fn synonyms(&self, sources: &Sources) -> Result<(Vec<ExternalSynonym>, Guesses), Reading> {
        let mut front =
            sdl_front::Settings { defines: self.define.clone(), dialect: self.dialect, ..Default::default() };
        let mut synonyms = Vec::<ExternalSynonym>::new();
        loop {
            let (analysis, known) = (sdl_front::analyse(sources, &front), front.defines.len());
            let is_fault = |it: &sdl_front::Diagnostic| {
                it.is_error() && it.code != sdl_front::diagnostic::semantics::MISSING_VALUE
            };
            if synonyms.is_empty() && analysis.diagnostics.iter().any(is_fault) {
                return Err(Reading::new(analysis.sources, analysis.diagnostics));
            }
            for synonym in analysis.external_synonyms {
                front
                    .defines
                    .extend(synonym.wanted.iter().map(|it| (synonym.name.clone(), it.example.clone())));
                match synonyms.iter_mut().find(|it| it.name == synonym.name) {
                    Some(earlier) => earlier.wanted = earlier.wanted.take().or(synonym.wanted),
                    None => synonyms.push(synonym),
                }
            }
            if front.defines.len() == known {
                return Ok((synonyms, front.defines.split_off(self.define.len())));
            }
        }
    }
}

/// The files as seen from the folder of the settings. There are none if that folder stands for just these.
fn listed(named: &[PathBuf], folder: &Path) -> Vec<String> {
    let sorted = |all: &[PathBuf]| std::collections::BTreeSet::from_iter(all.iter().map(|it| identity(it)));
    if files::in_folder(folder).is_ok_and(|all| sorted(&all) == sorted(named)) {
        return Vec::new();
    }
    let folder = identity(folder);
    let relative = |file: &PathBuf| {
        let file = identity(output::folder(file)).join(file.file_name().unwrap_or_default());
        let shared = folder.components().zip(file.components()).take_while(|it| it.0 == it.1).count();
        let up = folder.components().skip(shared).map(|_| Component::ParentDir);
        let parts = up.chain(file.components().skip(shared)).map(|it| it.as_os_str().to_string_lossy());
        Vec::from_iter(parts).join("/")
    };
    named.iter().map(relative).collect()
}
