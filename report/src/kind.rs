//! The kind of a finding, whichever command has found it.

use std::fmt;

use if_ir::FindingKind;
use serde::{Deserialize, Deserializer, Serialize};

/// The name of a kind of finding. That of a search can be compared with a [`FindingKind`], and read back from JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Kind(pub &'static str);

impl PartialEq<FindingKind> for Kind {
    fn eq(&self, other: &FindingKind) -> bool {
        self.0 == other.name()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        FindingKind::deserialize(from).map(|kind| Self(kind.name()))
    }
}
