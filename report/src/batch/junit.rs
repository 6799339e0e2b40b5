//! A batch as JUnit XML.

use std::time::Duration;

use common::{Severity, Verdict};
use quick_junit::{NonSuccessKind, Property, Report, TestCase, TestCaseStatus, TestSuite};

use super::summary::{Row, Summary};
use crate::document::Headline;

/// A test case for each system. One that is `invalid` or `inconclusive` is an error: it was not verified.
pub fn report(summary: &Summary) -> Report {
    let mut suite = TestSuite::new("sdlv");
    suite.add_test_cases(summary.systems.iter().map(case));
    let mut report = Report::new("sdlv");
    report.set_time(Duration::from_secs_f64(summary.seconds)).add_test_suite(suite);
    report
}

fn case(row: &Row) -> TestCase {
    let mut status = match row.outcome {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Invalid | Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let first = row.report.cause().map(|it| format!("{}: {}", it.code, it.message));
    let parts = [Some(row.verdict.to_string()), row.mismatch.clone(), first];
    status.set_type(row.verdict.to_string()).set_description(details(row));
    status.set_message(parts.into_iter().flatten().collect::<Vec<_>>().join("; "));
    let mut case = TestCase::new(row.name.as_str(), status);
    case.set_classname("sdlv").set_time(Duration::from_secs_f64(row.seconds));
    for (name, value) in &row.report.defines.0 {
        case.add_property(Property::new(format!("define.{name}"), value));
    }
    case
}

/// The errors and bounds, with their traces.
fn details(row: &Row) -> String {
    let mut text = String::from_iter(row.report.errors().map(|it| line(it.headline())));
    for finding in row.report.findings.iter().filter(|it| it.severity != Severity::Warning) {
        text += &line(finding.headline());
        for (number, step) in (1..).zip(finding.trace.iter()) {
            text += &format!("{number:5}  {}\n", step.text);
        }
    }
    text
}

fn line(Headline { code, message, at }: Headline) -> String {
    format!("{}{code}: {message}\n", at.long().map(|place| place + ": ").unwrap_or_default())
}
