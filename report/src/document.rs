//! A report as data: the object that `--format json` prints.
#![expect(missing_docs, reason = "the manual describes each field")]

use std::collections::BTreeMap;

use checker::Trace;
use common::{Severity, Verdict};
use if_ir::{Approximation, Defines, FindingKind, Model, Place};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Checked, Diagnostics, advice, assumptions, codes, trace};

/// Rises when a field goes or changes its meaning, not when one is added.
pub const VERSION: u32 = 1;

/// The whole report. `docs/usage.md` describes the fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Document {
    pub version: u32,
    pub verdict: Verdict,
    pub system: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dialect: Option<String>,
    #[serde(default, skip_serializing_if = "Defines::is_empty")]
    pub defines: Defines,
    pub states: u64,
    pub transitions: u64,
    pub depth: u64,
    pub complete: bool,
    #[serde(default)]
    pub stuck_left_out: bool,
    #[serde(default)]
    pub reductions: checker::Reductions,
    pub coverage: Option<checker::Coverage>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<checker::NodeShare>,
    pub seconds: f64,
    pub stopped: Option<String>,
    pub findings: Vec<Finding>,
    pub unlisted_deadlocks: usize,
    pub properties: Vec<Property>,
    pub diagnostics: Vec<Diagnostic>,
    pub growth: Vec<Remark>,
    pub approximations: Vec<Remark>,
    pub assumptions: BTreeMap<String, String>,
    #[serde(default)]
    pub challenges: Vec<checker::ChallengeResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub searches: Vec<Document>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub property: Option<String>,
}

/// A place, as far as there is one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

/// What a search found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub severity: Severity,
    pub message: String,
    #[serde(flatten)]
    pub at: Location,
    pub help: Option<String>,
    pub assumes: Vec<String>,
    pub trace: Vec<Step>,
    pub loop_start: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub property: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub challenge: Option<checker::Challenge>,
}

/// A step of a trace: in words, and as the checker tells it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub text: String,
    #[serde(flatten)]
    pub at: Location,
    #[serde(flatten)]
    pub details: BTreeMap<String, Value>,
}

/// The result for one property.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Property {
    pub name: Option<String>,
    pub kind: String,
    pub formula: String,
    pub verdict: Verdict,
    pub witness: Option<Vec<Step>>,
}

/// An error or warning about the text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnostic {
    pub code: String,
    pub severity: Severity,
    pub message: String,
    #[serde(flatten)]
    pub at: Location,
    pub help: Option<String>,
    pub related: Vec<Remark>,
}

/// A sentence about a place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remark {
    pub message: String,
    #[serde(flatten)]
    pub at: Location,
}

impl Document {
    /// The report of a specification that is not searched.
    pub fn of_reading(reading: &Diagnostics, approximations: &[Approximation]) -> Self {
        let remark = |it: &Approximation| Remark {
            message: it.description.clone(),
            at: Location::of_place(reading, Some(it.place)),
        };
        Self {
            version: VERSION,
            verdict: reading.verdict(),
            dialect: reading.vendor_dialect().map(|it| it.to_string()),
            defines: reading.defines.clone(),
            diagnostics: reading.diagnostics.iter().map(|it| Diagnostic::new(reading, it)).collect(),
            approximations: approximations.iter().map(remark).collect(),
            ..Self::default()
        }
    }

    /// The report of a search.
    pub fn of_search(Checked { reading, system, report, time }: Checked) -> Self {
        let findings = report.findings.iter().map(|it| Finding {
            kind: it.kind,
            severity: it.severity,
            message: it.message.clone(),
            at: Location::of_place(reading, it.place),
            help: advice::for_finding(it, system, report).reduce(|all, next| format!("{all}; {next}")),
            challenge: it.challenged.as_ref().map(|it| it.challenge),
            assumes: advice::guesses(it, reading),
            trace: steps(reading, &system.model, &it.trace),
            loop_start: it.trace.loop_start,
            property: None,
        });
        let properties = report.listed(system).map(|it| Property {
            name: it.name.map(str::to_owned),
            kind: it.kind.name().to_owned(),
            formula: it.text.to_owned(),
            verdict: it.result.verdict,
            witness: it.result.witness.as_ref().map(|trace| steps(reading, &system.model, trace)),
        });
        let formulas = report.formulas.iter().map(|(name, result)| Property {
            name: None,
            kind: "mcl".to_owned(),
            formula: name.clone(),
            verdict: result.verdict,
            witness: result.witness.as_ref().map(|trace| steps(reading, &system.model, trace)),
        });
        let growth = report.growth.iter();
        let growth = growth.map(|it| Remark {
            message: advice::growth(it),
            at: Location::of_place(reading, Some(it.place)),
        });
        let assumed = assumptions::of_search(Checked { reading, system, report, time }).into_iter();
        Self {
            verdict: report.verdict(),
            system: Some(system.model.name.clone()),
            states: report.states,
            transitions: report.transitions,
            depth: report.depth,
            complete: report.is_complete,
            stuck_left_out: report.left_out_stuck,
            reductions: report.reductions,
            coverage: report.coverage,
            nodes: report.nodes.clone(),
            seconds: time.as_millis() as f64 / 1000.0,
            stopped: json!(report.stop).as_str().map(str::to_owned),
            findings: findings.collect(),
            unlisted_deadlocks: report.unlisted,
            properties: properties.chain(formulas).collect(),
            growth: growth.collect(),
            challenges: report.challenges.clone(),
            assumptions: assumed
                .map(|(topic, text)| (topic.replace(' ', "_"), text.replace(",\n", ", ")))
                .collect(),
            ..Self::of_reading(reading, &system.model.approximations)
        }
    }
}

impl Location {
    fn of_place(reading: &Diagnostics, place: Option<Place>) -> Self {
        let known = place.and_then(|place| Some((reading.file(place)?.name().to_owned(), place)));
        known.map_or_else(Self::default, |(file, place)| Self {
            file: Some(file),
            line: Some(place.line),
            column: Some(place.column),
        })
    }

    /// Where a span begins.
    pub fn of_span(reading: &Diagnostics, span: common::Span, has_line: bool) -> Self {
        let (name, at) = (reading.sources.file(span.file).name(), reading.sources.position(span));
        let file = (!name.is_empty()).then(|| name.to_owned());
        Self { file, line: has_line.then_some(at.line), column: has_line.then_some(at.column) }
    }
}

impl Diagnostic {
    fn new(reading: &Diagnostics, diagnostic: &common::Diagnostic) -> Self {
        let related = diagnostic.labels.iter();
        Self {
            code: diagnostic.code.name.to_owned(),
            severity: if diagnostic.is_error() { Severity::Error } else { Severity::Warning },
            message: diagnostic.message.clone(),
            at: Location::of_span(reading, diagnostic.span, codes::has_line(diagnostic.code)),
            help: diagnostic.help.clone(),
            related: related
                .map(|it| Remark { message: it.text.clone(), at: Location::of_span(reading, it.span, true) })
                .collect(),
        }
    }
}

fn steps(reading: &Diagnostics, model: &Model, trace: &Trace) -> Vec<Step> {
    let step = |step: &checker::TraceStep| {
        let events = step.events.iter().map(|event| {
            let mut object = json!(event.kind);
            let Location { file, line, .. } = Location::of_place(reading, event.place);
            (object["file"], object["line"]) = (json!(file), json!(line));
            object
        });
        let details = [
            ("actor", json!(step.actor)),
            ("time", json!(step.time)),
            ("from", json!(step.from)),
            ("to", json!(step.to)),
            ("events", events.collect()),
            ("changes", json!(step.changes)),
            ("is_cut", json!(step.is_cut)),
        ];
        Step {
            text: trace::tell(model, step).line(),
            at: Location::of_place(reading, step.place),
            details: details.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
        }
    };
    trace.steps.iter().map(step).collect()
}
