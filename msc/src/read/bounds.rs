//! Time intervals.

use common::Diagnostic;

use super::lexer::{Cursor, Kind};
use super::misfit;
use crate::{Bound, Interval, Limit, Side, Target, Time, Window};

/// Whether time bounds come next.
pub fn begin(cursor: &Cursor) -> bool {
    cursor.is_keyword(&["time", "top", "bottom"])
}

/// `time`, `top` or `bottom`, and the list after it.
pub fn list(cursor: &mut Cursor) -> Result<Vec<Bound>, Diagnostic> {
    let own = side(cursor);
    cursor.at += usize::from(own.is_none());
    let mut bounds = Vec::new();
    loop {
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
                return Err(misfit(span, "an absolute time is not measured to a label"));
            }
            Some(name) if is_origin => Target::Origin(name, other),
            Some(name) => Target::Label(name, other),
            None if is_absolute => Target::Start,
            None => Target::Implicit,
        };
        bounds.push(Bound { side: own, target, window, span });
        if !cursor.eat(",") {
            return Ok(bounds);
        }
    }
}

fn side(cursor: &mut Cursor) -> Option<Side> {
    [("top", Side::Top), ("bottom", Side::Bottom)].into_iter().find(|it| cursor.eat(it.0)).map(|it| it.1)
}

/// Intervals with `+` between them, and whether an `@` makes them absolute.
pub fn window(cursor: &mut Cursor) -> Result<(Window, bool), Diagnostic> {
    let mut is_absolute = cursor.eat("@");
    let (start, mut intervals) = (cursor.at, Some(Vec::new()));
    loop {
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
        let interval = match high {
            None => Time::parse(&low).map(|time| Interval::closed(time, time)),
            Some(high) => {
                let low = limit(if low.is_empty() { "0" } else { &low }, is_open && !low.is_empty(), "-inf");
                low.zip(limit(&high, ends_open, "inf")).map(|(low, high)| Interval { low, high })
            }
        };
        intervals = intervals.zip(interval).map(|(all, it)| [all, vec![it]].concat());
        if !cursor.eat("+") {
            let window = intervals.map_or_else(|| Window::Symbolic(cursor.text_from(start)), Window::Known);
            return Ok((window, is_absolute));
        }
    }
}

/// Nothing, if `text` is no number.
fn limit(text: &str, is_open: bool, infinite: &str) -> Option<Option<Limit>> {
    if text.is_empty() || text.eq_ignore_ascii_case(infinite) {
        return Some(None);
    }
    Time::parse(text).map(|time| Some(Limit { time, is_open }))
}
