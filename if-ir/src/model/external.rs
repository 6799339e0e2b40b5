//! The user's own implementation of operators and procedures that have no body.

use std::fmt;

use crate::{ExternalId, FindingKind, Value};

/// The code behind the externals of a model that are [`linked`](crate::External::linked).
pub trait ExternalCode: fmt::Debug + Send + Sync {
    /// The result of a pure call, or with `output` the new value of that IN/OUT parameter.
    /// A failure is a kind of finding, and the words that follow "the call f(1, 2)".
    fn call(
        &self,
        id: ExternalId,
        output: Option<u32>,
        arguments: &[Value],
    ) -> Result<Value, (FindingKind, String)>;

    /// The same code as one C text, for a back end to embed.
    ///
    /// It defines the arrays `sdlv_in` and `sdlv_out` of `long long`, and `int sdlv_call(int id, int output)`,
    /// where `output` is -1 for the result. That reads the arguments from `sdlv_in`, and gives the number of words
    /// in `sdlv_out`, or a negative number if the value does not fit. Ranges are not checked.
    ///
    /// A value that is held as a whole number is one word. A Real or Duration is its numerator and its
    /// denominator, a struct or array its parts, and a string or powerset its length and then its items.
    fn c_text(&self) -> &str;
}
