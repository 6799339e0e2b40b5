//! Constructs that change how a system is written, but not what it means.
//!
//! The front end lowers them away, so no back end can tell if that goes wrong. The plain spelling can.

use super::feature::Feature;
use crate::sketch::tied;

/// One use of such a construct.
#[derive(Clone, Default)]
pub(super) enum Variant {
    #[default]
    Off,
    /// The plain text lacks it. All its parts have this key.
    On(Feature, String),
    /// It has no plain spelling here.
    Fixed(Feature),
}

impl Variant {
    pub fn is_used(&self) -> bool {
        !matches!(self, Self::Off)
    }

    /// `varied` where it is used, and else `plain`. Text that both have belongs outside the call: inside, shrinking
    /// could drop it from one spelling only, and the two would no longer mean the same.
    pub fn pick(&self, varied: impl AsRef<str>, plain: impl AsRef<str>) -> String {
        match self {
            Self::Off => plain.as_ref().to_owned(),
            Self::On(feature, key) => tied(key, format!("{}{feature}", varied.as_ref()), plain),
            Self::Fixed(feature) => format!("{}{feature}", varied.as_ref()),
        }
    }

    /// Text that the plain spelling lacks.
    pub fn add(&self, varied: impl AsRef<str>) -> String {
        self.pick(varied, "")
    }

    /// Counts the present line as a use of the construct.
    pub fn mark(&self) -> String {
        self.add("")
    }

    /// Text that the construct moves to `anchor`, and that the plain spelling has here.
    pub fn moved(&self, anchor: &str, text: impl AsRef<str>) -> String {
        self.add(format!("⟨{anchor}⟩")) + text.as_ref() + &self.add("⟨⟩")
    }
}
