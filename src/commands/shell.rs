//! `sdlv completions` and `sdlv man`, which tell a shell and `man` about the program.

use std::path::PathBuf;

use api::Target;
use clap::CommandFactory;
use common::Verdict;

use crate::{Arguments, HOST, help, output};

/// The arguments of `sdlv completions`.
#[derive(clap::Args)]
pub struct Completions {
    /// The shell that is to read the script.
    shell: clap_complete::Shell,
}

impl Completions {
    /// Prints the script.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "sdlv", &mut script);
        output::print(&String::from_utf8(script)?)?;
        Ok(Verdict::Pass)
    }
}

/// The arguments of `sdlv man`.
#[derive(clap::Args)]
pub struct Man {
    /// Where to write them, such as ~/.local/share/man/man1.
    folder: PathBuf,
}

impl Man {
    /// Writes a page for each command.
    pub fn run(self) -> anyhow::Result<Verdict> {
        let pages = help::man_pages(Arguments::command())?;
        api::target::make_folder(HOST, &self.folder)?;
        for (name, text) in pages {
            Target::new(HOST, Some(&self.folder.join(name)), &[])?.write(HOST, &text)?;
        }
        Ok(Verdict::Pass)
    }
}
