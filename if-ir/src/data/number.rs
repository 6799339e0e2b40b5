//! Exact arithmetic on Real, Duration and Time.

use num_integer::Integer;
use num_rational::Ratio;

/// The number type of Real, Duration and Time.
pub type Rational = Ratio<i64>;

/// Wide enough that one operation on two [`Rational`]s cannot overflow.
pub(super) type Wide = Ratio<i128>;

pub(super) fn widen(number: Rational) -> Wide {
    Wide::new_raw((*number.numer()).into(), (*number.denom()).into())
}

/// Leaves out `i64::MIN`, so that every result can be negated.
pub(super) fn narrow(number: Wide) -> Option<Rational> {
    let part = |part: i128| i64::try_from(part).ok().filter(|&part| part != i64::MIN);
    Some(Rational::new_raw(part(*number.numer())?, part(*number.denom())?))
}

/// The largest number of which both are whole multiples, if it can be held.
pub fn gcd(a: Rational, b: Rational) -> Option<Rational> {
    let (a, b) = (widen(a), widen(b));
    narrow(Wide::new(a.numer().gcd(b.numer()), a.denom().lcm(b.denom())))
}

/// Reads `3`, `3.`, `.5`, `3.14` or `1.5e-3`, unless it has too many digits.
pub fn parse_decimal(text: &str) -> Option<Rational> {
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
        None => (text, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let digits: i128 = digits.parse().ok()?;
    let exponent = exponent.checked_sub(i32::try_from(fraction.len()).ok()?)?;
    let scale = 10_i128.checked_pow(exponent.unsigned_abs())?;
    narrow(if exponent < 0 { Wide::new(digits, scale) } else { Wide::from(digits.checked_mul(scale)?) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_read_exactly() {
        assert_eq!(parse_decimal("3."), Some(3.into()));
        assert_eq!(parse_decimal("0.125"), Some(Rational::new(1, 8)));
        assert_eq!(parse_decimal("1.5e-3"), Some(Rational::new(3, 2000)));
        for bad in ["", ".", "1.2.3", "-1", "1e99", "99999999999999999999", "2nd"] {
            assert_eq!(parse_decimal(bad), None, "{bad}");
        }
    }

    #[test]
    fn gcd_of_fractions() {
        assert_eq!(gcd(Rational::new(1, 2), Rational::new(-3, 4)), Some(Rational::new(1, 4)));
        assert_eq!(gcd(0.into(), 6.into()), Some(6.into()));
    }
}
