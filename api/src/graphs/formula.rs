//! `check --mcl`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use checker::{Finding, PropertyResult, Report, Search, Timing, Trace};
use common::{Diagnostic, FileId, Severity, Stop, Verdict};
use if_ir::{FindingKind, Place, SortKind, System};
use lts::mcl::{self, Abort, Context, MAX_VALUES};
use lts::{Labels, Parts, codes};
use report::Diagnostics;
use report::outcome::{Outcome, Remark, Run};

use super::{Subject, shapes, within};
use crate::load::Loaded;
use crate::load::files::{self, SettingsFile};
use crate::{Config, Host, SeparateProperties, Target};

/// Formulas that were read without error.
#[derive(Default)]
pub struct Formulas {
    list: Vec<Formula>,
    witness: Option<Target>,
}

struct Formula {
    name: String,
    parsed: mcl::Formula,
}

/// `options` with the formulas that the settings name.
pub(crate) fn with_settings(options: &SeparateProperties, file: &SettingsFile) -> SeparateProperties {
    let folder = file.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
    let listed = file.settings.mcl.iter().map(|it| folder.join(&it.text));
    SeparateProperties { mcl: listed.chain(options.mcl.iter().cloned()).collect(), ..options.clone() }
}

impl Formulas {
    /// Reads the formulas into `reading`, and adds their files to `inputs`.
    fn read(
        host: &dyn Host,
        options: &SeparateProperties,
        reading: &mut Diagnostics,
        inputs: &mut Vec<PathBuf>,
        is_literal: &dyn Fn(&str) -> bool,
    ) -> Result<Formulas, Diagnostics> {
        if options.witness.is_some() && options.mcl.len() != 1 {
            return Err(Diagnostics::refusal(
                report::codes::USAGE,
                "",
                "`--witness` needs exactly one MCL formula",
            ));
        }
        let mut list = Vec::new();
        for path in &options.mcl {
            let mut add = |path: PathBuf| {
                let text =
                    files::read_all(host, std::slice::from_ref(&path))?.file(FileId(0)).text().to_owned();
                let file = reading.sources.add(files::name(&path), &text);
                inputs.push(path);
                Ok::<_, Diagnostics>((file, text))
            };
            let (file, text) = add(path.clone())?;
            let mut library =
                |name: &str| add(path.with_file_name(name)).map_err(|it| it.diagnostics[0].message.clone());
            match mcl::Formula::parse(file, &text, Context { library: &mut library, is_literal }) {
                Ok(parsed) => {
                    reading.diagnostics.extend_from_slice(&parsed.warnings);
                    list.push(Formula { name: files::name(path), parsed });
                }
                Err(error) => reading.diagnostics.push(error),
            }
        }
        if reading.is_refused() {
            return Err(reading.clone());
        }
        Ok(Formulas { list, witness: Target::optional(host, options.witness.as_deref(), inputs)? })
    }

    /// Reads the formulas for an SDL system.
    pub fn read_for(
        host: &dyn Host,
        options: &SeparateProperties,
        loaded: &mut Loaded<System>,
    ) -> Result<Formulas, Diagnostics> {
        let Loaded { system, reading, inputs, .. } = loaded;
        let has = |kind: &SortKind, name: &str| matches!(kind, SortKind::Literals(all) if all.iter().any(|it| it.eq_ignore_ascii_case(name)));
        Self::read(host, options, reading, inputs, &|name| {
            system.model.sorts.all().iter().any(|sort| has(&sort.kind, name))
        })
    }

    /// Checks them on an `.aut` file.
    pub fn check_stored(host: &dyn Host, config: &Config) -> Result<Outcome, Diagnostics> {
        let (Config { spec, search: options, .. }, started) = (config, Instant::now());
        let separate = with_settings(&config.separate, &SettingsFile::of(host, spec)?);
        if separate.mcl.is_empty() {
            let refusal = Diagnostics::refusal(
                report::codes::USAGE,
                "",
                "an .aut file is checked only against `--mcl FILE`",
            );
            return Err(refusal.with_help("`sdlv lts FILE.aut --query` finds its deadlocks and livelocks"));
        }
        let labels = Labels::exact();
        let mut subject = Subject::stored(host, spec, &labels)?;
        let alphabet = subject.alphabet();
        let is_literal = |name: &str| alphabet.iter().any(|it| Parts::of(it).values().contains(&name));
        let formulas = Self::read(host, &separate, &mut subject.reading, &mut subject.inputs, &is_literal)?;
        let results = super::search(
            host,
            &mut [&mut subject],
            (&labels, Timing::Own),
            (options, started),
            |views, limits| {
                let check =
                    |it: &Formula| it.parsed.check(views[0].steps(), formulas.witness.is_some(), limits);
                formulas.list.iter().map(check).collect::<Vec<_>>()
            },
        );
        let (mut remarks, mut properties, mut body) = (Vec::new(), Vec::new(), String::new());
        for (formula, result) in formulas.list.iter().zip(&results) {
            formulas.follow_up(host, formula, result, (&alphabet, &[]), &mut subject.reading)?;
            let steps: Vec<_> = result.run.steps.iter().map(|it| it.1.label).collect();
            let run = Run { loop_start: result.run.loop_start, ..Run::of(&labels, &steps) };
            let (verdict, finding) = formula.conclusion(result);
            let witness = (verdict == Verdict::Pass && !steps.is_empty()).then_some(&run);
            body += &report::outcome::row(verdict, &format!("mcl {}", formula.name));
            body.extend(witness.map(Run::text));
            properties.push(serde_json::json!({
                "name": null, "kind": "mcl", "formula": formula.name, "verdict": verdict, "witness": witness.map(Run::json),
            }));
            remarks.extend(finding.map(|(kind, message)| {
                Remark {
                    run,
                    help: result.holds.as_ref().err().and_then(stop).and_then(Remark::lift),
                    ..Remark::new(kind.name(), kind.default_severity(), message)
                        .at(&subject.reading, formula.place(&subject.reading))
                }
            }));
        }
        let mut outcome = super::outcome(&[&subject], started);
        outcome.findings = remarks;
        if results.iter().any(|it| it.holds == Ok(None)) {
            outcome.findings.extend(subject.omissions());
        }
        outcome.body = format!("Properties\n{body}");
        outcome.details.insert("properties".to_owned(), properties.into());
        outcome.summary = match outcome.verdict() {
            Verdict::Pass => format!("every formula holds in {}", subject.name),
            Verdict::Fail => format!("mcl in {}", subject.name),
            _ => format!("not every formula was decided in {}", subject.name),
        };
        Ok(outcome)
    }
}

fn stop(abort: &Abort) -> Option<Stop> {
    if let Abort::Stopped(stop) = abort { Some(*stop) } else { None }
}

impl Formula {
    fn place(&self, reading: &Diagnostics) -> Place {
        let start = self.parsed.span;
        let at = reading.sources.position(start);
        Place { file: start.file.0, line: at.line, column: at.column }
    }

    fn conclusion(&self, result: &mcl::Outcome) -> (Verdict, Option<(FindingKind, String)>) {
        let (name, mcl::Run { steps, loop_start, branches }) = (&self.name, &result.run);
        let message = match &result.holds {
            Ok(Some(true)) => return (Verdict::Pass, None),
            Ok(Some(false)) => {
                let why = match (steps.is_empty(), *branches && loop_start.is_none()) {
                    (true, true) => {
                        "; no single run shows why, but `--witness FILE.aut` writes the part that does"
                    }
                    (false, true) => "; what it asks for after this trace does not hold",
                    _ => "",
                };
                return (
                    Verdict::Fail,
                    Some((FindingKind::Mcl, format!("the formula in {name} is false{why}"))),
                );
            }
            Err(Abort::Stopped(stop)) => stop.message(&format!("on the formula in {name}")),
            Err(_) => {
                format!("the formula in {name} diverges: its variables take more than {MAX_VALUES} values")
            }
            Ok(None) => return (Verdict::Inconclusive, None),
        };
        (Verdict::Inconclusive, Some((FindingKind::Limit, message)))
    }
}

impl Formulas {
    /// Refuses a formula that had no value, warns of patterns that fit no label, and writes the witness.
    fn follow_up(
        &self,
        host: &dyn Host,
        formula: &Formula,
        result: &mcl::Outcome,
        labels: (&[String], &[String]),
        reading: &mut Diagnostics,
    ) -> Result<(), Diagnostics> {
        if let Err(Abort::Undefined(error)) = &result.holds {
            reading.diagnostics.push(error.clone());
            return Err(reading.clone());
        }
        for unmatched in formula.parsed.unmatched(labels.0, labels.1) {
            let message = format!("`{}` matches no label that was met", reading.sources.text(unmatched));
            let help = "a name alone stands for a label without values; `{ NAME ... }` allows any";
            reading.diagnostics.push(Diagnostic::new(codes::MCL_DOUBT, unmatched, message).with_help(help));
        }
        self.witness
            .as_ref()
            .zip(result.evidence.as_ref())
            .map_or(Ok(()), |(target, evidence)| target.write(host, evidence))
    }

    /// Checks them on an SDL system, and then all else by `others`, unless an error has been found.
    pub fn check<E>(
        &self,
        host: &dyn Host,
        system: &mut System,
        search: &Search,
        reading: &mut Diagnostics,
        others: impl FnOnce(&mut System) -> Result<Report, E>,
    ) -> Result<Result<Report, E>, Diagnostics> {
        if self.list.is_empty() {
            return Ok(others(system));
        }
        let labels = Labels::loose();
        let (results, explored) = within(search, |limits| {
            checker::with_labels(&mut [&mut *system], (&labels, Timing::Own), search, |views| {
                let check = |it: &Formula| {
                    let result = it.parsed.check(&mut views[0], self.witness.is_some(), limits);
                    let trace = views[0].trace_of(&result.run.steps, result.run.loop_start);
                    (result, trace)
                };
                self.list.iter().map(check).collect::<Vec<_>>()
            })
        });
        let (met, unmet) = labels_met(system, &labels);
        let mut own =
            Report { states: explored[0].states, transitions: explored[0].transitions, ..Report::default() };
        for (formula, (result, trace)) in self.list.iter().zip(results) {
            self.follow_up(host, formula, &result, (&met, &unmet), reading)?;
            let ((verdict, finding), place) = (formula.conclusion(&result), Some(formula.place(reading)));
            let witness = (verdict == Verdict::Pass && !trace.steps.is_empty()).then(|| trace.clone());
            own.formulas.push((formula.name.clone(), PropertyResult { verdict, witness }));
            own.stop = own.stop.or(result.holds.err().and_then(|it| stop(&it)));
            own.findings.extend(finding.map(|(kind, message)| {
                Finding::new(kind, system.options.severity(kind), message, place, trace)
            }));
        }
        if !search.all && own.findings.iter().any(|it| it.severity == Severity::Error) {
            own.properties = vec![
                PropertyResult { verdict: Verdict::Inconclusive, witness: None };
                system.properties.list.len()
            ];
            return Ok(Ok(own));
        }
        Ok(others(system).map(|mut report| {
            let is_open = own.formulas.iter().any(|it| it.1.verdict == Verdict::Inconclusive);
            let new = explored[0]
                .omissions
                .iter()
                .filter(|note| is_open && report.findings.iter().all(|it| it.kind != note.kind));
            own.findings.extend(new.map(|it| {
                Finding::new(it.kind, Severity::Bound, it.message.clone(), Some(it.place), Trace::default())
            }));
            report.findings.append(&mut own.findings);
            (report.formulas, report.stop) = (own.formulas, report.stop.or(own.stop));
            report.sort();
            report
        }))
    }
}

/// The labels that were met, and the shape of each signal of which none was.
fn labels_met(system: &System, labels: &Labels) -> (Vec<String>, Vec<String>) {
    let met: Vec<_> = labels.all().into_iter().map(|it| labels.text(it).to_string()).collect();
    let heads: std::collections::BTreeSet<_> =
        met.iter().map(|it| Parts::of(it)).map(|it| (it.mark, it.name)).collect();
    let mut unmet = shapes(system);
    unmet.retain(|shape| !heads.contains(&(Parts::of(shape).mark, Parts::of(shape).name)));
    (met, unmet)
}
