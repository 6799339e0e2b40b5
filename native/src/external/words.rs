//! Values as the words that [`if_ir::ExternalCode::c_text`] describes.

use if_ir::{FindingKind, MAX_STRING_LENGTH, Rational, SortId, SortKind, Sorts, Value};

/// A kind of finding, and the words that follow "the call f(1, 2)".
pub type Failure = (FindingKind, String);

/// Appends the words of a value that is wholly defined.
pub fn write(sorts: &Sorts, sort: SortId, value: &Value, words: &mut Vec<i64>) {
    match (value, &sorts[sort].kind) {
        (Value::Int(number), _) => words.push(*number),
        (Value::Real(number), _) => words.extend([*number.numer(), *number.denom()]),
        (Value::List(parts), SortKind::Struct(fields)) => {
            fields.iter().zip(parts.iter()).for_each(|(field, part)| write(sorts, field.sort, part, words));
        }
        (Value::List(items), &SortKind::Array(_, item)) => {
            items.iter().for_each(|it| write(sorts, item, it, words));
        }
        (Value::List(items) | Value::Set(items), &(SortKind::String(item) | SortKind::Powerset(item))) => {
            words.push(items.len() as i64);
            items.iter().for_each(|it| write(sorts, item, it, words));
        }
        _ => {}
    }
}

/// The next value among `words`. C knows nothing of ranges, so that of each part is checked.
pub fn read(sorts: &Sorts, id: SortId, words: &mut impl Iterator<Item = i64>) -> Result<Value, Failure> {
    let sort = &sorts[id];
    let garbled = || (FindingKind::ExternalCode, format!("gives no value of `{}`", sort.name));
    let mut next = || words.next().ok_or_else(garbled);
    let value = match sort.kind {
        SortKind::Real | SortKind::Duration => match (next()?, next()?) {
            (numerator, denominator @ 1..) => Value::Real(Rational::new(numerator, denominator)),
            _ => return Err(garbled()),
        },
        SortKind::Struct(ref fields) => {
            Value::List(fields.iter().map(|it| read(sorts, it.sort, words)).collect::<Result<_, _>>()?)
        }
        SortKind::Array(index, item) => {
            let items = (0..sorts[index].dense_length().unwrap_or(0)).map(|_| read(sorts, item, words));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        SortKind::String(item) | SortKind::Powerset(item) => {
            let length = usize::try_from(next()?).map_err(|_| garbled())?;
            if length > MAX_STRING_LENGTH {
                return Err((FindingKind::ValueBound, format!("gives more than {MAX_STRING_LENGTH} items")));
            }
            let items = (0..length).map(|_| read(sorts, item, words)).collect::<Result<Vec<_>, _>>()?;
            if matches!(sort.kind, SortKind::String(_)) {
                Value::List(items.into())
            } else {
                Value::set(items)
            }
        }
        _ => Value::Int(next()?),
    };
    let shown = match (&value, sort.ordinals()) {
        (Value::Int(n), Some(all)) if !all.iter().any(|&(least, most)| (least..=most).contains(n)) => {
            n.to_string()
        }
        _ if !sort.range.contains(&value) => sorts.show(id, &value).to_string(),
        _ => return Ok(value),
    };
    Err((FindingKind::Range, format!("gives {shown}, which is outside `{}`", sort.name)))
}
