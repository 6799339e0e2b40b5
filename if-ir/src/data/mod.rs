//! Sorts, values and the predefined operators.

mod notation;
mod number;
mod ops;
mod parts;
mod show;
mod sort;
mod value;
mod written;

pub use notation::Notation;
pub use number::{Rational, gcd, parse_decimal};
pub use ops::{Comparison, Fault, Op, RealFunction, compare};
pub use parts::Key;
pub use show::{Decimal, Shown};
pub use sort::{Field, MAX_DENSE_ARRAY, Range, Sort, SortKind, Sorts};
pub(crate) use sort::{covers, rational_boundaries};
pub use value::{Beyond, MAX_STRING_LENGTH, Map, Pid, Value};
