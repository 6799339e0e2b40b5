//! A relay of stations with wide values: the size at which the fast search takes other paths than on small
//! systems. Its levels are shared among threads, and its states do not fit in one word.

use super::random::Random;
use super::scope::indent;
use crate::sketch::optional;

pub(super) fn flags(random: &Random) -> String {
    let flag = random.pick(&["", " --interleave", " --deny no-receiver", " --invariant \"!sent done(7)\""]);
    format!("--allow deadlock{}", optional(flag))
}

pub(super) fn system(random: &Random) -> String {
    let (stations, side) = (random.between(6, 8), random.between(47, 52));
    let mut text = format!(
        "\nSIGNALROUTE start_line FROM source TO station0 WITH token;
SIGNALROUTE finish FROM station{} TO ENV WITH token, done;
CONNECT report AND finish;
PROCESS source (1, 1);
  TIMER t;
  START; SET (NOW + 1, t); NEXTSTATE idle;
  STATE idle; INPUT t; OUTPUT token(ANY(Side) * {side} + ANY(Side)); STOP;
ENDPROCESS source;",
        stations - 1
    );
    for number in 1..stations {
        text += &format!("\nSIGNALROUTE r{number} FROM station{} TO station{number} WITH token;", number - 1);
    }
    text.extend((0..stations).map(|number| station(random, number, number == stations - 1)));
    format!(
        "\nSYSTEM relay;
  SYNTYPE Side = Integer CONSTANTS 1:{side} ENDSYNTYPE Side;
  SIGNAL token(Integer), done(Integer);
  CHANNEL report FROM main TO ENV WITH token, done; ENDCHANNEL report;
  BLOCK main;{}
  ENDBLOCK main;
ENDSYSTEM relay;\n",
        indent(indent(text))
    )
}

/// Its continuous signal keeps the last value in the state.
fn station(random: &Random, number: usize, is_last: bool) -> String {
    let (factor, offset, special) = (random.between(1, 30), random.below(100), random.below(4001));
    let (ending, output) = (
        random.pick(&["STOP", "TASK n := -1; NEXTSTATE -"]),
        if is_last { "done(n MOD 9)" } else { "token(n)" },
    );
    format!(
        "\nPROCESS station{number} (1, 1);
  DCL n Integer := -1;
  START; NEXTSTATE idle;
  STATE idle;
    INPUT token(n); TASK n := (n * {factor} + {offset}) MOD 4001; OUTPUT {output}; NEXTSTATE -;
    PROVIDED n = {special}; {ending};
ENDPROCESS station{number};"
    )
}
