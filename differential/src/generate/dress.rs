//! Constructs that change how a system is written, but not what it means.
//!
//! The front end lowers them away, so no back end can tell if that goes wrong. The plain spelling can.

use super::feature::Feature;
use crate::sketch::tied;

/// One use of such a construct.
#[derive(Clone, Default)]
pub(super) enum Dress {
    #[default]
    Off,
    /// The plain text lacks it. All its parts have this key.
    On(Feature, String),
    /// It has no plain spelling here.
    Fixed(Feature),
}

impl Dress {
    pub fn is_worn(&self) -> bool {
        !matches!(self, Self::Off)
    }

    /// What both texts have must stand outside, or else it could shrink in one alone.
    pub fn pick(&self, dressed: impl AsRef<str>, plain: impl AsRef<str>) -> String {
        match self {
            Self::Off => plain.as_ref().to_owned(),
            Self::On(feature, key) => tied(key, format!("{}{feature}", dressed.as_ref()), plain),
            Self::Fixed(feature) => format!("{}{feature}", dressed.as_ref()),
        }
    }

    pub fn add(&self, dressed: impl AsRef<str>) -> String {
        self.pick(dressed, "")
    }

    /// Tells that a line depends on it.
    pub fn mark(&self) -> String {
        self.add("")
    }

    /// Text that stands at an anchor, but plainly stands here.
    pub fn moved(&self, anchor: &str, text: impl AsRef<str>) -> String {
        self.add(format!("⟨{anchor}⟩")) + text.as_ref() + &self.add("⟨⟩")
    }
}
