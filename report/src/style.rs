//! Colours. They are always written, and dropped on output where they are not wanted.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use common::{Severity, Verdict};

/// Headings and names.
pub const STRONG: Style = Style::new().bold();
/// Places and other detail.
pub const FAINT: Style = Style::new().dimmed();
/// Advice.
pub const HELP: Style = AnsiColor::Cyan.on_default();

/// The colour of a severity.
pub fn of_severity(severity: Severity) -> Style {
    match severity {
        Severity::Error => AnsiColor::Red.on_default().bold(),
        Severity::Bound => AnsiColor::Magenta.on_default().bold(),
        Severity::Warning => AnsiColor::Yellow.on_default().bold(),
    }
}

/// The colour of a verdict.
pub fn of_verdict(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => AnsiColor::Green.on_default().bold(),
        Verdict::Fail | Verdict::Invalid => of_severity(Severity::Error),
        Verdict::Inconclusive => of_severity(Severity::Bound),
    }
}

/// `text` in a style.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", printable(text))
}

/// A user's text on one line. Control characters would reach the terminal as commands.
pub fn printable(text: impl Display) -> String {
    text.to_string().replace(char::is_control, " ")
}
