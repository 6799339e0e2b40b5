//! Counts, times and sizes as users write and read them.

use std::time::Duration;

/// A whole number from 1 to `MAX`.
pub fn count<const MAX: u32>(text: &str) -> Result<u32, String> {
    within(text, 1, MAX)
}

/// A whole number from 0 to `MAX`.
pub fn amount<const MAX: u32>(text: &str) -> Result<u32, String> {
    within(text, 0, MAX)
}

fn within(text: &str, least: u32, most: u32) -> Result<u32, String> {
    let number = text.parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("expected a whole number from {least} to {most}"))
}

/// A number of states, such as `100000`, `500k` or `20M`.
pub fn states(text: &str) -> Result<u64, String> {
    let states = scaled(text, &[("", 1.0), ("k", 1e3), ("m", 1e6), ("g", 1e9)]);
    let states = states.filter(|states| states.fract() == 0.0).map(|states| states as u64);
    states.ok_or_else(|| "expected a positive whole number, such as 100000, 500k or 20M".to_owned())
}

/// A time, such as `90`, `90s`, `5m` or `1.5h`.
pub fn time(text: &str) -> Result<Duration, String> {
    let units = [("", 1.0), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)];
    let time = scaled(text, &units).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or_else(|| "expected a positive time, such as 90s, 5m or 2h".to_owned())
}

/// A number of bytes, such as `500M` or `4G`. A bare number is refused: tools differ on what it counts.
pub fn size(text: &str) -> Result<u64, String> {
    let lower = text.to_lowercase();
    let short = lower.strip_suffix("ib").or(lower.strip_suffix('b')).unwrap_or(&lower);
    let units = [("k", 10), ("m", 20), ("g", 30), ("t", 40)].map(|(name, bits)| (name, 2f64.powi(bits)));
    let size = scaled(short, &units).map(|bytes| bytes as u64);
    size.ok_or_else(|| "expected a positive size with its unit, such as 500M or 4G".to_owned())
}

fn scaled(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim().replace('_', "");
    let number = text.trim_end_matches(char::is_alphabetic);
    let (_, factor) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text[number.len()..]))?;
    number.trim().parse::<f64>().ok().map(|number| number * factor).filter(|it| it.is_finite() && *it > 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_scale() {
        assert_eq!(["90", "90s", "1.5m", "0.025H"].map(time), [0; 4].map(|_| Ok(Duration::from_secs(90))));
        assert_eq!(["4G", "4096M", "4 GiB", "4gb"].map(size), [0; 4].map(|_| Ok(4 << 30)));
        assert_eq!(["2000000", "2_000_000", "2M", "2e6"].map(states), [0; 4].map(|_| Ok(2_000_000)));
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "0", "-1", "nan", "inf", "1e999", "5x", "m", "1,5"] {
            assert!(time(text).is_err() && size(text).is_err() && states(text).is_err(), "{text}");
        }
        assert!(size("500").is_err() && states("1.5").is_err() && count::<9>("10").is_err());
    }
}
