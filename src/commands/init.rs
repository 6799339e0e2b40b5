//! `sdlv init`.

use std::path::PathBuf;

use api::load::files;
use api::options;
use common::Verdict;
use report::style::printable;
use sdl_front::Dialect;

use crate::{HOST, output};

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
        let Self { paths, output, dialect, define } = self;
        let drafted = api::init::Init { paths, output, dialect, define }.write(HOST)?;
        if let Some(path) = drafted.path {
            let mut note = format!("wrote {}", files::name(&path));
            if !drafted.missing.is_empty() {
                note += &format!("; it still needs values for {}", drafted.missing.join(", "));
            }
            output::complain(&(printable(note) + "\n"));
        }
        Ok(output::complain_of(&drafted.warnings))
    }
}
