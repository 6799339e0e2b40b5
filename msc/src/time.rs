//! Amounts and intervals of time.

use std::fmt;

const DIGITS: usize = 9;
const ONE: i128 = 10_i128.pow(DIGITS as u32);

/// Larger times are refused, so that sums of them cannot overflow.
const LARGEST: i128 = ONE * 10_i128.pow(19);

/// An exact amount of time, in billionths of the chart's unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i128);

impl Time {
    /// A decimal number such as `2.5`. With a unit, such as `20ms`, it is given in seconds.
    pub fn parse(text: &str) -> Option<Self> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let (times, per) = match unit {
            "" | "s" => (1, 1),
            "ms" => (1, 1_000),
            "us" | "µs" => (1, 1_000_000),
            "ns" => (1, ONE),
            "min" => (60, 1),
            "h" => (3600, 1),
            _ => return None,
        };
        let (sign, number) = number.trim().strip_prefix('-').map_or((1, number.trim()), |rest| (-1, rest));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let is_number = whole.bytes().chain(fraction.bytes()).all(|it| it.is_ascii_digit());
        if !is_number || whole.len() + fraction.len() == 0 || fraction.trim_end_matches('0').len() > DIGITS {
            return None;
        }
        let digits: i128 = format!("{whole}{:0<DIGITS$}", fraction.trim_end_matches('0')).parse().ok()?;
        let scaled = digits.checked_mul(times).filter(|it| it % per == 0 && it / per < LARGEST)?;
        Some(Self(sign * scaled / per))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let text = format!("{sign}{}.{:0DIGITS$}", self.0.abs() / ONE, self.0.abs() % ONE);
        f.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

/// One end of an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// Where it lies.
    pub time: Time,
    /// Whether that time itself is left out.
    pub is_open: bool,
}

/// An interval of time. A missing limit is infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    /// The least time.
    pub low: Option<Limit>,
    /// The greatest time.
    pub high: Option<Limit>,
}

impl Interval {
    /// From `low` to `high`, with both.
    pub fn closed(low: Time, high: Time) -> Self {
        let limit = |time| Some(Limit { time, is_open: false });
        Self { low: limit(low), high: limit(high) }
    }

    /// Whether `time` lies in it.
    pub fn contains(&self, time: Time) -> bool {
        self.low.is_none_or(|it| it.time < time || it.time == time && !it.is_open)
            && self.high.is_none_or(|it| time < it.time || it.time == time && !it.is_open)
    }

    /// The same distances, measured the other way.
    pub fn negated(&self) -> Self {
        let negate = |it: Limit| Limit { time: Time(-it.time.0), ..it };
        Self { low: self.high.map(negate), high: self.low.map(negate) }
    }

    /// The least interval that holds both.
    pub fn hull(&self, other: &Self) -> Self {
        let low = |(a, b)| std::cmp::min_by_key(a, b, |it: &Limit| (it.time, it.is_open));
        let high = |(a, b)| std::cmp::max_by_key(a, b, |it: &Limit| (it.time, !it.is_open));
        Self { low: self.low.zip(other.low).map(low), high: self.high.zip(other.high).map(high) }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.low {
            Some(low) if self.high == Some(low) && !low.is_open => return write!(f, "[{}]", low.time),
            Some(low) => write!(f, "{}{},", if low.is_open { '(' } else { '[' }, low.time)?,
            None => f.write_str("(-inf,")?,
        }
        match self.high {
            Some(high) => write!(f, "{}{}", high.time, if high.is_open { ')' } else { ']' }),
            None => f.write_str("inf)"),
        }
    }
}

/// The times that a bound allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Window {
    /// Those in any of these intervals.
    Known(Vec<Interval>),
    /// It has names in it, and stands here as written.
    Symbolic(String),
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(all) => f.write_str(&crate::write::joined(all, "+")),
            Self::Symbolic(text) => f.write_str(text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Time;

    #[test]
    fn numbers_are_exact_or_refused() {
        let shown = |text| Time::parse(text).map(|it| it.to_string());
        for (text, expected) in
            [("0", "0"), ("100", "100"), ("-2.50", "-2.5"), ("20ms", "0.02"), ("2 min", "120")]
        {
            assert_eq!(shown(text).as_deref(), Some(expected));
        }
        for text in ["", ".", "d", "1e9", "1.2.3", "0.0000000001", "0.5ns", "1+2", &"9".repeat(60)] {
            assert_eq!(shown(text), None, "{text}");
        }
    }
}
