//! The files of a batch's HTML report.

use std::path::{Path, PathBuf};

use api::Target;
use api::load::files::has_extension;
use api::target::make_folder;
use report::Diagnostics;
use report::batch::summary::Summary;

use crate::HOST;

/// Where the pages of a batch go.
pub struct Site {
    index: PathBuf,
    /// The folder of the systems' pages, as seen from the index. It may be empty.
    pages: String,
}

impl Site {
    /// `path` is the index if it ends in `.html`, and else a folder for it.
    pub fn new(path: &Path) -> Self {
        if has_extension(path, &["html", "htm"]) {
            let pages = format!("{}-pages", path.file_stem().unwrap_or_default().display());
            Self { index: path.to_owned(), pages }
        } else {
            Self { index: path.join("index.html"), pages: String::new() }
        }
    }

    /// Makes the folders, and gives the file of the index.
    pub fn prepare(&self, inputs: &[PathBuf]) -> Result<Target, Diagnostics> {
        make_folder(HOST, &self.index.with_file_name(&self.pages))?;
        Target::new(HOST, Some(&self.index), inputs)
    }

    /// The page of the system at this position.
    pub fn page(&self, position: usize, name: &str) -> PathBuf {
        self.index.with_file_name(&self.pages).join(file_name(position, name))
    }

    /// The index, which links to the pages that were written.
    pub fn index(&self, folder: &str, summary: &Summary) -> String {
        let rows = summary.systems.iter().enumerate();
        let pages = rows.map(|(position, row)| Path::new(&self.pages).join(file_name(position, &row.name)));
        let written = pages.map(|page| Some(page).filter(|page| self.index.with_file_name(page).is_file()));
        report::page::index::index(folder, summary, &Vec::from_iter(written))
    }
}

/// A name that every file system and every link can take as it is.
fn file_name(position: usize, system: &str) -> String {
    let plain: String =
        system.chars().take(80).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!("{}-{plain}.html", position + 1)
}
