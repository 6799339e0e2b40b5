//! The values that the user has given to EXTERNAL synonyms.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Each name with its expression, as they were written. It is shown as `size = 3, window = 2`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Defines(pub BTreeMap<String, String>);

impl Defines {
    /// Those in force: the last one for a name wins, in any letter case.
    pub fn in_force(given: &[(String, String)]) -> Self {
        let last: BTreeMap<_, _> = given.iter().map(|it @ (name, _)| (name.to_lowercase(), it)).collect();
        Self(last.into_values().cloned().collect())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The text between `before` and `after`, unless there are none.
    pub fn between(&self, before: &str, after: &str) -> Option<String> {
        (!self.is_empty()).then(|| format!("{before}{self}{after}"))
    }
}

impl fmt::Display for Defines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A value from the settings may have several lines.
        let one = |(name, value): (_, &String)| format!("{name} = {}", value.replace(['\n', '\r'], " "));
        f.write_str(&self.0.iter().map(one).collect::<Vec<_>>().join(", "))
    }
}
