//! The links between the pages of the manual.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use crate::support::{ensure, judge_all, repository, repository_text};

fn pages(folder: &str) -> Vec<PathBuf> {
    let paths = repository(folder).read_dir().unwrap().map(|it| it.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

/// The fragment by which a link names the heading on this line.
fn anchor(line: &str) -> Option<String> {
    let heading = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
    Some(heading.replace(|it: char| !it.is_alphanumeric() && !" -_".contains(it), "").replace(' ', "-"))
}

fn is_broken(page: &Path, link: &str) -> bool {
    let (file, heading) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let Ok(text) = read_to_string(target) else { return true };
    !heading.is_empty() && !text.lines().filter_map(anchor).any(|it| it == heading)
}

#[test]
fn the_readme_lists_every_page() {
    let readme = repository_text("README.md");
    judge_all(&pages("docs"), |page| {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        ensure(readme.contains(&link), || link)
    });
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    judge_all(&[pages(""), pages("docs")].concat(), |page| {
        let text = read_to_string(page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        let to_pages = links.filter(|link| link.contains(".md") || link.starts_with('#'));
        let broken = Vec::from_iter(to_pages.filter(|link| is_broken(page, link)));
        ensure(broken.is_empty(), || format!("{}: {broken:?}", page.display()))
    });
}
