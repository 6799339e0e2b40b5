//! `sdlv completions` and `sdlv man`, which tell a shell and `man` about the program.

use std::path::PathBuf;

use clap::CommandFactory;

use crate::output::{self, Target};
use crate::report::Verdict;
use crate::{Arguments, help};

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
        let write =
            |(name, text): &(String, String)| Target::new(Some(&self.folder.join(name)), &[])?.write(text);
        let written = output::make_folder(&self.folder).and_then(|()| pages.iter().try_for_each(write));
        Ok(written.map_or_else(|refusal| refusal.complain(), |()| Verdict::Pass))
    }
}
