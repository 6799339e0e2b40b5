//! The examples with which each `--help` starts, and the pages of the manual for `man`.

use std::io;

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

/// A command line without `sdlv`, and what it does.
type Example = (&'static str, &'static str);

const OVERVIEW: &[Example] = &[
    ("check link.pr", "search for deadlocks and dynamic errors"),
    ("check link.pr --ltl '[] (received ask -> <> sent answer)'", "check a property too"),
    ("init link.pr", "write an sdlv.toml to start from"),
    ("simulate link.pr --interactive", "take one step at a time"),
    ("explain deadlock", "what a finding means, and its cure"),
];

/// Each belongs to the command that it starts with, and to those around that one.
const EXAMPLES: &[Example] = &[
    OVERVIEW[0],
    OVERVIEW[1],
    ("check link.pr --report link.html", "write a page with charts and coverage"),
    ("check link.pr --save-trace run.json", "keep the way to the first error"),
    ("lint link.pr", "all errors and warnings"),
    ("lint link.pr --format sarif", "the same for an editor"),
    OVERVIEW[2],
    ("init link.pr --output -", "only print it"),
    OVERVIEW[3],
    ("simulate link.pr --seed 7 --steps 50 --chart run.svg", "draw a random run"),
    ("translate link.pr --to promela -o link.pml", "a model for Spin"),
    ("translate link.pr --to dot", "the architecture and the state machines"),
    ("lts link.pr -o link.aut", "write the graph"),
    ("lts link.pr --minimize branching --query", "minimise it, and describe what is left"),
    ("conform new.pr link.pr", "does new.pr implement link.pr?"),
    ("conform new.pr link.pr --relation branching", "do they behave alike?"),
    ("testgen link.pr", "list tests that cover every transition"),
    ("testgen link.pr -o suite.json -o Test_Link.ttcn", "save them as JSON and TTCN-3"),
    ("test suite.json new.pr", "run what `sdlv testgen` wrote"),
    ("batch .", "check every system below this folder"),
    ("batch . --junit results.xml --report pages", "with reports for CI and for people"),
    ("msc check order.msc", "find races and conflicts of time bounds"),
    ("msc draw order.msc -o order.svg", "draw the chart with its faults"),
    ("msc synthesize order.msc -o order.pr", "derive an SDL system"),
    OVERVIEW[4],
    ("explain", "list all codes"),
    ("completions bash", "the script for bash"),
    ("man pages", "write sdlv.1 and a page for each command"),
];

/// Those of the command with these words behind `sdlv`.
fn examples(words: &[&str]) -> Vec<Example> {
    if words.is_empty() {
        return OVERVIEW.to_vec();
    }
    EXAMPLES.iter().copied().filter(|it| Vec::from_iter(it.0.split(' ')).starts_with(words)).collect()
}

/// Puts examples in front of the help of `command`, which has these `words`, and of all below it.
pub fn with_examples(command: Command, words: &[&str]) -> Command {
    let command = command.mut_subcommands(|below| {
        let name = below.get_name().to_owned();
        with_examples(below, &[words, &[&name]].concat())
    });
    let examples = examples(words);
    if examples.is_empty() {
        return command;
    }
    let lines: String =
        examples.iter().map(|(line, what)| format!("\n  sdlv {line}\n      {what}")).collect();
    let style = *command.get_styles().get_header();
    command.before_help(format!("{style}Examples:{style:#}{lines}"))
}

/// The file name and the text of the page of each command.
pub fn man_pages(program: Command) -> io::Result<Vec<(String, String)>> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let (mut pages, mut waiting) = (Vec::new(), vec![(&program, Vec::new())]);
    while let Some((command, words)) = waiting.pop() {
        let below = command.get_subcommands().filter(|it| !it.is_hide_set());
        waiting.extend(below.map(|it| (it, [&words[..], &[it.get_name()]].concat())));
        pages.push(man_page(command, &examples(&words))?);
    }
    Ok(pages)
}

fn man_page(command: &Command, examples: &[Example]) -> io::Result<(String, String)> {
    let man = Man::new(command.clone()).source(concat!("sdlv ", env!("CARGO_PKG_VERSION")));
    let (mut page, mut shown) = (Vec::new(), Roff::new());
    man.render(&mut page)?;
    if !examples.is_empty() {
        shown.control("SH", ["EXAMPLES"]);
    }
    for (line, what) in examples {
        shown.control("TP", []).text([bold(format!("sdlv {line}"))]).text([roman(*what)]);
    }
    Ok((man.get_filename(), String::from_utf8_lossy(&page).into_owned() + &shown.render()))
}
