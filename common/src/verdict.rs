//! How grave a finding is, and what all findings amount to.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a finding or a diagnostic means for the verdict. The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// A finding makes the verdict `fail`, and a diagnostic makes it `invalid`.
    Error,
    /// The search did not cover everything, so the verdict is at best `inconclusive`.
    Bound,
    /// The verdict is unaffected.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Bound => "bound",
            Self::Warning => "warning",
        })
    }
}

/// The conclusion about a system, a property or a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// No error and no bound, and everything was covered.
    Pass,
    /// An error was found.
    Fail,
    /// The input was refused, so nothing was searched.
    #[default]
    Invalid,
    /// No error was found, but not everything was covered.
    Inconclusive,
}

impl Verdict {
    /// Every verdict with its name, in the order of their exit statuses.
    pub const ALL: [(&str, Self); 4] = [
        ("pass", Self::Pass),
        ("fail", Self::Fail),
        ("invalid", Self::Invalid),
        ("inconclusive", Self::Inconclusive),
    ];

    /// What findings of these severities amount to, given that all that was left out is among them as a bound.
    pub fn of(severities: impl IntoIterator<Item = Severity>) -> Self {
        match severities.into_iter().min() {
            Some(Severity::Error) => Self::Fail,
            Some(Severity::Bound) => Self::Inconclusive,
            Some(Severity::Warning) | None => Self::Pass,
        }
    }

    /// The exit status that stands for it.
    pub fn exit_status(self) -> u8 {
        self as u8
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, _) = Self::ALL[*self as usize];
        f.pad(name)
    }
}
