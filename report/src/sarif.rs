//! Reports as a SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::Path;

use common::Severity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::catalogue::Entry;
use crate::codes;
use crate::document::{Diagnostic, Document, Finding, Location, Note};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// One run with the diagnostics and findings of all `documents`.
pub fn log<'a>(documents: impl IntoIterator<Item = &'a Document>) -> Value {
    let (mut results, mut systems) = (Vec::new(), Vec::new());
    for document in documents {
        let first = results.len();
        results.extend(document.diagnostics.iter().map(diagnostic));
        results.extend(document.findings.iter().map(finding));
        results.extend(document.approximations.iter().map(approximation));
        if !document.defines.is_empty() {
            systems.push(json!({ "system": document.system, "defines": document.defines }));
            for result in &mut results[first..] {
                result["properties"] = json!({ "defines": document.defines });
            }
        }
    }
    // Systems that share a file share its diagnostics.
    let mut seen = BTreeSet::new();
    results.retain(|result| seen.insert(result.to_string()));
    let codes: BTreeSet<_> = results.iter().filter_map(|result| result["ruleId"].as_str()).collect();
    let rules: Vec<_> = codes.into_iter().filter_map(Entry::find).map(rule).collect();
    let mut log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "sdlv", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    });
    if !systems.is_empty() {
        log["runs"][0]["properties"] = json!({ "systems": systems });
    }
    log
}

fn rule(entry: Entry) -> Value {
    json!({
        "id": entry.code,
        "shortDescription": { "text": entry.summary },
        "fullDescription": { "text": entry.explanation },
        "help": { "text": entry.cure },
        "defaultConfiguration": { "level": level(entry.severity) },
    })
}

fn diagnostic(diagnostic: &Diagnostic) -> Value {
    let Diagnostic { code, severity, message, at, help, related, .. } = diagnostic;
    let mut result = result(code, *severity, message, help.as_slice(), at);
    if !related.is_empty() {
        let related = related.iter().enumerate().map(|(id, it)| {
            let mut location = location(&it.message, &it.at);
            location["id"] = json!(id);
            location
        });
        result["relatedLocations"] = related.collect();
    }
    result
}

fn finding(finding: &Finding) -> Value {
    let Finding { kind, severity, message, at, help, trace, assumes, .. } = finding;
    let message =
        assumes.iter().fold(message.clone(), |text, guess| format!("{text}, assuming that {guess}"));
    let mut result = result(kind.0, *severity, &message, help, at);
    if !trace.is_empty() {
        let nowhere = Location::default();
        let steps = trace.iter().map(|it| location(&it.text, it.sdl.as_ref().map_or(&nowhere, |it| &it.at)));
        let steps = Vec::from_iter(steps.map(|it| json!({ "location": it })));
        result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps }] }]);
    }
    result
}

fn approximation(note: &Note) -> Value {
    let mut result = result(codes::APPROXIMATION.name, Severity::Warning, &note.message, &[], &note.at);
    result["level"] = json!("note");
    result
}

fn result(code: &str, severity: Severity, message: &str, help: &[String], at: &Location) -> Value {
    let help = if help.is_empty() { String::new() } else { format!("\nhelp: {}", help.join("; ")) };
    let message = format!("{message}{help}");
    let locations = Vec::from_iter(physical(at).map(|it| json!({ "physicalLocation": it })));
    json!({ "ruleId": code, "level": level(severity), "message": text(&message), "locations": locations })
}

fn location(message: &str, at: &Location) -> Value {
    let mut location = json!({ "message": text(message) });
    if let Some(physical) = physical(at) {
        location["physicalLocation"] = physical;
    }
    location
}

/// In a message, braces would be placeholders.
fn text(message: &str) -> Value {
    json!({ "text": message.replace('{', "{{").replace('}', "}}") })
}

/// The text of an option is in no file: its source is named after the option.
fn physical(at: &Location) -> Option<Value> {
    let file = at.file.as_deref().filter(|file| !file.starts_with("--"))?;
    let path = utf8_percent_encode(&file.replace(std::path::MAIN_SEPARATOR, "/"), ESCAPED).to_string();
    let absolute = format!("file:///{}", path.trim_start_matches('/'));
    let uri = if Path::new(file).is_absolute() { absolute } else { path };
    let mut location = json!({ "artifactLocation": { "uri": uri } });
    if let Some(line) = at.line {
        location["region"] = json!({ "startLine": line, "startColumn": at.column.unwrap_or(1).max(1) });
    }
    Some(location)
}

fn level(severity: Severity) -> &'static str {
    if severity == Severity::Error { "error" } else { "warning" }
}
