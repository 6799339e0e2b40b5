//! Names that are free in SDL, but not in Promela or C.

use super::feature::Feature;
use super::random::Random;

const RESERVED: &str = "k:len b:full n:linux hue:timeout who:sv q:chan i:int given:me cells:unsigned tag:typedef \
    flag:char red:EOF green:eval st0:accept st1:progress st2:end s0:skip s1:init s2:printf o0:mtype e0:od \
    p0:run p1:main p2:never t0:unless t1:trpt f0:inline c0:d_step c1:stdin v0:atomic";

/// Gives some of the names in a sketch another spelling.
pub(super) fn respell(sketch: &str, random: &Random) -> String {
    let pairs = RESERVED.split_whitespace().filter_map(|pair| pair.split_once(':'));
    let pairs: Vec<_> = pairs.filter(|_| random.percent(50)).collect();
    let is_letter = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let word = |piece: &str| {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|it| !is_letter(it)).len());
        let other = pairs.iter().find(|(own, _)| *own == word);
        other.map_or_else(|| piece.to_owned(), |(_, new)| format!("{new}{}{rest}", Feature::ReservedNames))
    };
    let piece = |(at, piece): (usize, &str)| match at % 2 {
        0 => piece.split_inclusive(|it| !is_letter(it)).map(word).collect(),
        _ => piece.to_owned(),
    };
    sketch.split('\'').enumerate().map(piece).collect::<Vec<String>>().join("'")
}
