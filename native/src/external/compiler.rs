//! The system's C compiler, and a scratch folder for it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use api::load::files::cause;

/// How many lines of the compiler's errors are passed on.
const MAX_LINES: usize = 20;

/// Each of these would otherwise be a warning, and a wrong value.
const CHECKS: [&str; 4] = [
    "-Werror=implicit-function-declaration",
    "-Werror=incompatible-pointer-types",
    "-Werror=int-conversion",
    "-Werror=return-type",
];

/// `$CC`, or else `cc`. What it makes lasts as long as this.
#[derive(Debug)]
pub struct Compiler {
    program: OsString,
    folder: tempfile::TempDir,
}

impl Compiler {
    /// Makes the scratch folder.
    pub fn new() -> Result<Self, String> {
        let folder =
            tempfile::tempdir().map_err(|it| format!("cannot make a scratch folder: {}", cause(&it)))?;
        Ok(Self { program: std::env::var_os("CC").unwrap_or("cc".into()), folder })
    }

    /// `text` without comments, and with its macros expanded.
    pub fn preprocess(&self, text: &str) -> Result<String, String> {
        self.run(&[("user.c", text)], &["-E"], &[])
    }

    /// The program that these files make.
    pub fn build(&self, files: &[(&str, &str)]) -> Result<PathBuf, String> {
        self.run(files, &[&["-O1", "-o", "external"], &CHECKS[..]].concat(), &["-lm"])?;
        Ok(self.folder.path().join("external"))
    }

    fn run(&self, files: &[(&str, &str)], options: &[&str], libraries: &[&str]) -> Result<String, String> {
        for (name, text) in files {
            let written = std::fs::write(self.folder.path().join(name), text);
            written.map_err(|it| format!("cannot write a scratch file: {}", cause(&it)))?;
        }
        let mut command = Command::new(&self.program);
        command.args(options).args(files.iter().map(|(name, _)| name)).args(libraries);
        let output = command.current_dir(&self.folder).stdin(Stdio::null()).output().map_err(|error| {
            let program = self.program.display();
            format!("cannot run the C compiler `{program}`: {}\ninstall one, or name it in CC", cause(&error))
        })?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        let first = errors.lines().find(|it| it.contains("error:") || it.contains("undefined"));
        let shown: Vec<_> = errors.lines().take(MAX_LINES).collect();
        Err(format!("the C compiler refuses this: {}\n{}", first.unwrap_or_default(), shown.join("\n")))
    }
}
