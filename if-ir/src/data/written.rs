//! Values as `write` prints them, which is as Ada's `'Image` does.

use num_traits::ToPrimitive;

use crate::{Notation, SortId, SortKind, Sorts, Value};

impl Sorts {
    /// The text that [`Action::Write`](crate::Action::Write) gives for a value.
    pub fn written(&self, sort: SortId, value: &Value) -> String {
        let signed = |text: String| if text.starts_with('-') { text } else { format!(" {text}") };
        let character = |code: &Value| match code {
            Value::Int(code) => u32::try_from(*code).ok().and_then(char::from_u32).unwrap_or('?'),
            _ => '?',
        };
        match (&self[sort].kind, value) {
            (SortKind::Integer, Value::Int(number)) => signed(number.to_string()),
            (SortKind::Real, Value::Real(number)) => signed(scientific(number.to_f64().unwrap_or_default())),
            (SortKind::Character, _) => character(value).into(),
            (SortKind::Boolean | SortKind::Literals(_), _) => {
                self.show(sort, value).to_string().to_uppercase()
            }
            (SortKind::String(item), Value::List(items))
                if self[*item].kind == SortKind::Character
                    || self.notation(sort) == Some(Notation::Octets) =>
            {
                items.iter().map(character).collect()
            }
            _ => self.show(sort, value).to_string(),
        }
    }
}

fn scientific(number: f64) -> String {
    let text = format!("{number:.14e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{mantissa}E{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rational;

    #[test]
    fn values_are_written_as_ada_writes_them() {
        let sorts = Sorts::default();
        assert_eq!(sorts.written(SortId::INTEGER, &Value::Int(7)), " 7");
        assert_eq!(sorts.written(SortId::INTEGER, &Value::Int(-7)), "-7");
        assert_eq!(sorts.written(SortId::REAL, &Value::Real(Rational::new(1, 40))), " 2.50000000000000E-02");
        assert_eq!(sorts.written(SortId::BOOLEAN, &true.into()), "TRUE");
        assert_eq!(sorts.written(SortId::CHARSTRING, &Value::charstring("it's")), "it's");
    }
}
