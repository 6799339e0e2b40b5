//! The pages of the manual lead to one another.

use std::path::PathBuf;

use crate::support::{judge_all, repository};

fn pages(folder: &str) -> Vec<PathBuf> {
    let all = repository(folder).read_dir().unwrap().map(|it| it.unwrap().path());
    all.filter(|it| it.extension().is_some_and(|it| it == "md")).collect()
}

fn text(page: &PathBuf) -> String {
    std::fs::read_to_string(page).unwrap_or_default()
}

#[test]
fn the_readme_lists_every_page() {
    let readme = text(&repository("README.md"));
    judge_all(&pages("docs"), |page| {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        if readme.contains(&link) { Ok(()) } else { Err(link) }
    });
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = heading.trim().chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    judge_all(&[pages(""), pages("docs")].concat(), |page| {
        let is_broken = |link: &&str| {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_it =
                |line: &str| line.starts_with('#') && anchor(line.trim_start_matches('#')) == heading;
            !file.exists() || !heading.is_empty() && !text(&file).lines().any(has_it)
        };
        let text = text(page);
        let links = text.split("](").skip(1).filter_map(|it| Some(it.split_once(')')?.0));
        let broken =
            Vec::from_iter(links.filter(|it| it.contains(".md") || it.starts_with('#')).filter(is_broken));
        if broken.is_empty() { Ok(()) } else { Err(format!("{}: {broken:?}", page.display())) }
    });
}
