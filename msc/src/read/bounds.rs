//! Time intervals.

use super::cursor::{Cursor, Read};
use super::lexer::Kind;
use super::structure_error;
use crate::{Bound, Interval, Limit, Side, Target, Time, Window};

/// Whether time bounds come next.
pub fn begin(cursor: &Cursor) -> bool {
    cursor.is_keyword(&["time", "top", "bottom"])
}

/// `time`, `top` or `bottom`, and the list after it.
pub fn list(cursor: &mut Cursor) -> Read<Vec<Bound>> {
    let own = side(cursor);
    cursor.at += usize::from(own.is_none());
    cursor.list(",", |cursor| bound(cursor, own))
}

fn bound(cursor: &mut Cursor, own: Option<Side>) -> Read<Bound> {
    let start = cursor.at;
    let other = if cursor.ahead(1).kind == Kind::Word { side(cursor) } else { None };
    let label = (cursor.peek().kind == Kind::Word).then(|| cursor.name("a label")).transpose()?;
    let is_origin = cursor.eat("origin");
    if cursor.eat("int_boundary") {
        cursor.name("the name of the interval")?;
    }
    let (window, is_absolute) = window(cursor)?;
    let span = cursor.span_from(start);
    let target = match label {
        Some(_) if is_absolute => {
            return Err(structure_error(span, "an absolute time is not measured to a label"));
        }
        Some(name) if is_origin => Target::Origin(name, other),
        Some(name) => Target::Label(name, other),
        None if is_absolute => Target::Start,
        None => Target::Implicit,
    };
    Ok(Bound { side: own, target, window, span })
}

fn side(cursor: &mut Cursor) -> Option<Side> {
    [Side::Top, Side::Bottom].into_iter().find(|side| cursor.eat(&side.to_string()))
}

/// Intervals with `+` between them, and whether an `@` makes them absolute.
pub fn window(cursor: &mut Cursor) -> Read<(Window, bool)> {
    let mut is_absolute = cursor.eat("@");
    let start = cursor.at;
    let intervals = cursor.list("+", |cursor| {
        let is_open = cursor.is("(");
        if !cursor.eat("(") && !cursor.eat("[") {
            return Err(cursor.expected("an interval such as `[2,5]`"));
        }
        let mut point = |cursor: &mut Cursor| {
            is_absolute |= cursor.eat("@");
            cursor.text_until(&[","])
        };
        let low = point(cursor);
        let high = cursor.eat(",").then(|| point(cursor));
        let ends_open = cursor.eat(")");
        if !ends_open {
            cursor.expect("]")?;
        }
        Ok(match high {
            None => Time::parse(&low).map(|time| Interval::closed(time, time)),
            Some(high) => {
                let low = limit(if low.is_empty() { "0" } else { &low }, is_open && !low.is_empty(), "-inf");
                low.zip(limit(&high, ends_open, "inf")).map(|(low, high)| Interval { low, high })
            }
        })
    })?;
    let known: Option<Vec<_>> = intervals.into_iter().collect();
    Ok((known.map_or_else(|| Window::Symbolic(cursor.text_from(start)), Window::Known), is_absolute))
}

/// One end of an interval: `Some(None)` if it is infinite, and `None` if `text` is no number.
fn limit(text: &str, is_open: bool, infinite: &str) -> Option<Option<Limit>> {
    if text.is_empty() || text.eq_ignore_ascii_case(infinite) {
        return Some(None);
    }
    Time::parse(text).map(|time| Some(Limit { time, is_open }))
}
