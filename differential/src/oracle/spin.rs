//! Spin against the checker.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use api::options::{Engine, SearchOptions};
use api::{Host, Project};
use checker::Report;
use common::Severity;
use if_ir::{Environment, FindingKind, Place};
use native::{Machine, Printing, Verifier};
use promela_back::pan::{Outcome, Violation};
use promela_back::{Goal, Limits, Translation, translate_for};

use super::searches::verdicts;
use super::walk::Walk;
use super::{Checked, Disagreement, Spin, same};
use crate::case;

/// One level more than generated systems need. Each further one makes the file much longer.
const RECURSION: u32 = 4;

/// Spin's time grows with the square of a file's size, and is a minute or more past this.
const MAX_BYTES: usize = 1 << 20;

/// Many times what pan needs for any generated system.
const MAX_MEMORY: u64 = 400 << 20;
const MAX_TIME: Duration = Duration::from_secs(600);

/// An error or bound. `Unreachable` tells that its state is reached, as it does in Promela.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    kind: FindingKind,
    file: u32,
    line: u32,
}

/// Why a comparison ends early.
enum Abort {
    Unable(String),
    Disagrees(Disagreement),
}

impl From<Disagreement> for Abort {
    fn from(disagreement: Disagreement) -> Self {
        Self::Disagrees(disagreement)
    }
}

/// `checked` is the system in `text`, and `walk` is that of `labelled`.
pub(super) fn compare(
    text: &str,
    checked: &Checked,
    labelled: &Checked,
    walk: &Walk,
) -> Result<Spin, Disagreement> {
    match compare_all(text, checked, labelled, walk) {
        Ok(()) => Ok(Spin::Agrees),
        Err(Abort::Unable(why)) => Ok(Spin::Unable(why)),
        Err(Abort::Disagrees(disagreement)) => Err(disagreement),
    }
}

/// Half the systems are searched as `translate` writes them, and half by `--engine spin`. Both forget the values in
/// outputs, so those are asked of a file that keeps them.
fn compare_all(text: &str, checked: &Checked, labelled: &Checked, walk: &Walk) -> Result<(), Abort> {
    let usual = Limits { recursion: RECURSION, ..Limits::default() };
    // Few generated systems are so large that they lose their `d_step`s by themselves.
    let limits = if checked.report.states.is_multiple_of(5) { Limits { d_steps: 0, ..usual } } else { usual };
    let translation = small(translate_for(Goal::States, &labelled.system, None, limits))?;
    let output = compare_findings(labelled, Goal::States, &translation, Printing::Always)?;
    let labels = output.lines().filter_map(|line| line.trim_start().strip_prefix("MSC: "));
    let outputs = BTreeSet::from_iter(labels.filter(|label| label.starts_with('!')).map(str::to_owned));
    // In a step that is cut short, an output before the error may be printed or not.
    let none = Vec::<&String>::new;
    same("Spin misses outputs", none(), walk.outputs.complete.difference(&outputs).collect())?;
    // The checker drops all that an endless transition sends, and pan has printed it by then.
    if !labelled.report.findings.iter().any(|it| it.kind == FindingKind::EndlessTransition) {
        same("Spin invents outputs", none(), outputs.difference(&walk.outputs.begun).collect())?;
    }
    let is_for_engine = !checked.report.states.is_multiple_of(2)
        && small(translate_for(Goal::States, &checked.system, None, Limits::default())).is_ok();
    if is_for_engine {
        return compare_engine(text, &checked.report);
    }
    let translation = small(translate_for(Goal::All, &checked.system, Some(&labelled.system), limits))?;
    compare_findings(checked, Goal::All, &translation, Printing::InTrails).map(drop)
}

fn small(translation: Result<Translation, promela_back::Refusal>) -> Result<Translation, Abort> {
    match translation {
        Ok(translation) if translation.text.len() <= MAX_BYTES => Ok(translation),
        Ok(_) => Err(Abort::Unable("a file of more than 1 MiB".to_owned())),
        Err(refusal) => Err(Abort::Unable(refusal.message)),
    }
}

/// The library's check with Spin as its engine must give the verdicts and findings of `own`.
fn compare_engine(text: &str, own: &Report) -> Result<(), Abort> {
    let (host, mut config) = case::project(text)?;
    config.search = SearchOptions {
        engine: Some(Engine::Spin),
        all: Some(true),
        max_time: Some(MAX_TIME),
        ..config.search
    };
    // What is stated is not challenged.
    config.model.interleave.get_or_insert(false);
    config.model.late.get_or_insert(0);
    config.model.env.get_or_insert(Environment::Bursts);
    let report =
        Project::load(&host, &config).and_then(|it| it.check(&Machine::QUIET)).map_err(case::refusal)?;
    let spin = &report.own.report;
    let keys = |report: &Report| {
        let grave = report.findings.iter().filter(|it| it.severity != Severity::Warning);
        BTreeSet::from_iter(grave.map(|it| key(it.kind, it.place)))
    };
    let mut bounds = spin.findings.iter().filter(|it| it.kind == FindingKind::ValueBound);
    if let Some(bound) = bounds.find(|it| !keys(own).contains(&key(it.kind, it.place))) {
        return Err(Abort::Unable(bound.message.clone()));
    }
    same_findings("`--engine spin`", &keys(own), &keys(spin))?;
    Ok(same("`--engine spin`: verdicts", verdicts(own), verdicts(spin))?)
}

/// One search of `translation` must meet the findings of `subject`. Gives all that it printed.
fn compare_findings(
    subject: &Checked,
    goal: Goal,
    translation: &Translation,
    printing: Printing,
) -> Result<String, Abort> {
    let Checked { system, report } = subject;
    let of_runs =
        system.properties.list.iter().zip(&system.automata).filter(|(_, automaton)| automaton.is_some());
    let of_runs = Vec::from_iter(of_runs.map(|(property, _)| (property.place.file, property.place.line)));

    let options = SearchOptions { max_time: Some(MAX_TIME), ..SearchOptions::default() };
    let budget = Machine::QUIET.budget(&options, Instant::now());
    let purpose = if of_runs.is_empty() { Goal::States } else { goal };
    let output = Verifier::new(&translation.text, purpose, &*budget, MAX_MEMORY, printing)
        .and_then(|verifier| verifier.search_all())
        .map_err(|failure| Disagreement::new("Spin fails", format!("{failure:?}")))?;
    if let Some(shortage) = Outcome::read(&output).shortage {
        return Err(Abort::Unable(format!("pan lacks {shortage:?}").to_lowercase()));
    }

    let (mut expected, mut found, mut is_refuted) = (expected(subject, goal), BTreeSet::new(), false);
    for violation in BTreeSet::from_iter(output.lines().filter_map(complaint)) {
        match Outcome::read(&format!("pan:1: {violation}")).violation {
            None => {}
            Some(Violation::Claim) => is_refuted = true,
            Some(Violation::EndState) => _ = found.insert(key(FindingKind::Deadlock, None)),
            Some(Violation::Assertion(name)) if let Some(check) = translation.checks.get(&name) => {
                let finding = key(check.kind, Some(check.place));
                if check.kind == FindingKind::ValueBound && !expected.contains(&finding) {
                    return Err(Abort::Unable(check.message.clone()));
                }
                // A bad prefix of a formula fails an assertion.
                is_refuted |= check.kind == FindingKind::Ltl;
                found.insert(finding);
            }
            Some(_) => Err(Disagreement::new("Spin: a strange error", violation))?,
        }
    }
    for keys in [&mut expected, &mut found] {
        keys.retain(|key| !of_runs.contains(&(key.file, key.line)));
    }
    same_findings("Spin", &expected, &found)?;
    if goal == Goal::All {
        let is_false =
            report.findings.iter().any(|it| matches!(it.kind, FindingKind::Ltl | FindingKind::NonProgress));
        let topic = format!("Spin {} a counterexample", if is_false { "misses" } else { "invents" });
        same(&topic, is_false, is_refuted)?;
    }
    Ok(output)
}

/// The words of a line such as `pan:7: invalid end state (at depth 12)`.
fn complaint(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("pan:")?;
    let (number, words) = rest.split_once(": ")?;
    number.parse::<u64>().ok().and(words.split(" (at depth").next())
}

/// The topic names the first kind that differs, so that shrinking keeps to it.
fn same_findings(who: &str, expected: &BTreeSet<Key>, found: &BTreeSet<Key>) -> Result<(), Disagreement> {
    let missed = expected.difference(found).map(|key| format!("{who} misses {}", key.kind));
    let invented = found.difference(expected).map(|key| format!("{who} invents {}", key.kind));
    missed.chain(invented).next().map_or(Ok(()), |topic| same(&topic, expected, found))
}

/// Spin has no place for a deadlock.
fn key(kind: FindingKind, place: Option<Place>) -> Key {
    let Place { file, line, .. } = place.filter(|_| kind != FindingKind::Deadlock).unwrap_or_default();
    Key { kind, file, line }
}

fn expected(Checked { system, report }: &Checked, goal: Goal) -> BTreeSet<Key> {
    use FindingKind::*;
    let properties = &system.properties.list;
    let findings = report.findings.iter().filter(|it| match it.kind {
        // These need the whole graph.
        Stuck | FrozenTime | Unreachable => false,
        Invariant if goal != Goal::All && properties.iter().any(|own| it.place == Some(own.place)) => true,
        // One on locks cuts its path even where it is allowed.
        Deadlock if it.trace.is_cut() => true,
        _ => it.severity != Severity::Warning,
    });
    let reached = properties.iter().zip(&report.properties);
    let reached = reached.filter(|(_, result)| goal != Goal::All && result.witness.is_some());
    let reached = reached.map(|(property, _)| key(Unreachable, Some(property.place)));
    findings.map(|it| key(it.kind, it.place)).chain(reached).collect()
}
