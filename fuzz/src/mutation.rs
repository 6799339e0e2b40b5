//! Changes of whole words and lines. Most changes of bytes end in a syntax error, and so never reach lowering.

use std::hash::{DefaultHasher, Hash, Hasher};

/// Numbers at which something may overflow.
const NUMBERS: [&str; 10] = [
    "0",
    "1",
    "-1",
    "0.0000000001",
    "256",
    "65536",
    "2147483648",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
];

/// Changes the first `size` of `bytes`, and returns how many there are then, which is at most `most`.
pub fn mutate(bytes: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut hasher = DefaultHasher::new();
    let roll = |sides: usize| {
        seed.hash(&mut hasher);
        hasher.finish() as usize % sides
    };
    match changed(&String::from_utf8_lossy(&bytes[..size]), roll).filter(|it| it.len() <= most) {
        Some(text) => {
            bytes[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(bytes, size, most),
    }
}

/// The text with one change, or nothing if it is libFuzzer's turn.
fn changed(text: &str, mut roll: impl FnMut(usize) -> usize) -> Option<String> {
    let kind = roll(12);
    let mut parts: Vec<_> = match kind {
        0..3 => return None,
        3..6 => text.split_inclusive(['\n', ';']).collect(),
        _ => words(text),
    };
    let mut pick = |fits: &dyn Fn(&str) -> bool| {
        let fitting: Vec<_> = (0..parts.len()).filter(|&at| fits(parts[at])).collect();
        fitting.get(roll(fitting.len().max(1))).copied()
    };
    let is_name = |it: &str| it.contains(char::is_lowercase) || it.starts_with(char::is_numeric);
    let (to, from) = match kind {
        6 => (pick(&|it| it.starts_with(char::is_numeric))?, 0),
        7..10 => (pick(&is_name)?, pick(&is_name)?),
        _ => (pick(&|it| !it.trim().is_empty())?, pick(&|it| !it.trim().is_empty())?),
    };
    match kind {
        3 | 10 => _ = parts.remove(to),
        4 => parts.insert(to, parts[from]),
        5 => parts.swap(to, from),
        6 => parts[to] = NUMBERS[roll(NUMBERS.len())],
        _ => parts[to] = parts[from],
    }
    Some(parts.concat())
}

/// Each word, and each character between words.
fn words(text: &str) -> Vec<&str> {
    let is_sign = |it: char| !it.is_alphanumeric() && it != '_';
    let pieces = text.split_inclusive(is_sign);
    let pieces = pieces.flat_map(|it| <[&str; 2]>::from(it.split_at(it.trim_end_matches(is_sign).len())));
    pieces.filter(|it| !it.is_empty()).collect()
}
