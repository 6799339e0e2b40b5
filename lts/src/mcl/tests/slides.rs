//! The properties with which Mateescu introduces MCL, on systems that have them and systems that do not.

use super::*;
use crate::{Edge, State};

const MUTUAL_EXCLUSION: &str = r#"
    [ true* . { CS !"ENTER" ?j:Nat } . (not { CS !"LEAVE" !j })* . { CS !"ENTER" ?k:Nat where k <> j } ] false"#;

const LIVELOCK_OF_TWO: &str = r#"
    [ true* . { NCS ?j:Nat } . (not { ?any ?"READ"|"WRITE" ... !j })* . { ?any ?"READ"|"WRITE" ... !j } ]
    not < (not { CS ... })* . { ?G:String ... ?k:Nat where G <> "CS" } .
          (not { CS ... })* . { ?G:String ... !1 - k where G <> "CS" } > @"#;

const LIVELOCK_OF_MANY: &str = r#"
    let n:Nat := 2 in
    [ true* . { NCS ?j:Nat } . (not { ?any ?"READ"|"WRITE" ... !j })* . { ?any ?"READ"|"WRITE" ... !j } ]
    not < for j:Nat from 0 to n - 1 do (not { CS ... })* . { ?G:String ... !j where G <> "CS" } end for > @
    end let"#;

/// The same in fixed points, with a round over both processes.
const LIVELOCK_IN_FIXED_POINTS: &str = r#"
    let n:Nat := 2 in
    nu X . ( [ { NCS ?j:Nat } ]
      nu Y . ( [ { ?any ?"READ"|"WRITE" ... !j } ]
        mu Z . nu U (j:Nat := 0) .
          if j = n then Z else
            nu W . [ { ?G:String ... !j where G <> "CS" } ] U (j + 1) and [ (not { CS ... })* ] W
          end if
        and [ not { ?any ?"READ"|"WRITE" ... !j } ] Y)
      and [ true ] X)
    end let"#;

const OVERTAKING: &str = r#"
    let i:Nat := 1, j:Nat := 0, times:Nat := 1 in
    < true* . { NCS !i } . (not { ?any ?"READ"|"WRITE" ... !i })* . { ?any ?"READ"|"WRITE" ... !i } .
      ( (not { CS ?any !i })* . { ?G:String ... !i where G <> "CS" } .
        (not { CS ?any !i })* . { CS !"ENTER" !j } ) { times } > true
    end let"#;

const BUFFER: &str = "[ true* . {PUT ?n:nat} ] < true* . {PUT ?m:nat where m <> n} . true* . {GET !m} > @";

const BUFFER_IN_FIXED_POINTS: &str = "
    nu X . ( [ {PUT ?n:nat} ] nu Y (n':Nat := n) .
               < true* . {PUT ?m:nat where m <> n} . true* . {GET !m} > Y (n')
             and [ true ] X )";

const PARENTHESES: &str = r#"
    mu X (c:Nat := 0) . (([ true ] false implies (c = 0)) and [ "(" ] X (c + 1) and [ ")" ] ((c > 0) and X (c - 1)))"#;

pub const ALL: [&str; 8] = [
    MUTUAL_EXCLUSION,
    LIVELOCK_OF_TWO,
    LIVELOCK_OF_MANY,
    LIVELOCK_IN_FIXED_POINTS,
    OVERTAKING,
    BUFFER,
    BUFFER_IN_FIXED_POINTS,
    PARENTHESES,
];

fn explored<T: Clone + PartialEq>(first: T, steps: impl Fn(&T) -> Vec<(String, T)>) -> Lts {
    let (labels, mut states, mut transitions, mut next) = (Labels::exact(), vec![first], Vec::new(), 0);
    while let Some(state) = states.get(next) {
        for (label, target) in steps(state) {
            let at = states.iter().position(|it| *it == target).unwrap_or(states.len());
            if at == states.len() {
                states.push(target);
            }
            transitions.push((next as State, Edge::new(labels.intern(&label), at as State)));
        }
        next += 1;
    }
    Lts::new(&labels, 0, states.len(), &transitions)
}

#[derive(Clone, Copy, PartialEq)]
enum Protocol {
    Peterson,
    /// Each raises its flag, and waits for the other's to fall.
    Flags,
    /// Each waits first, and raises its flag then.
    Unsafe,
}

/// Two processes: where each is, their flags, and whose turn it is.
fn mutex(kind: Protocol) -> Lts {
    explored(([0, 0], [false; 2], 0), |&(places, flags, turn)| {
        let step = |own: usize| {
            let (mut places, mut flags, mut turn, other) = (places, flags, turn, 1 - own);
            let (label, place) = match (places[own], kind) {
                (0, Protocol::Unsafe) => ("NCS", 3),
                (0, _) => ("NCS", 1),
                (1, Protocol::Peterson) => ("FLAG !WRITE", 2),
                (1, Protocol::Flags) => ("FLAG !WRITE", 3),
                (1, Protocol::Unsafe) => ("FLAG !WRITE", 5),
                (2, _) => ("TURN !WRITE", 3),
                (3, Protocol::Peterson) if flags[other] => ("FLAG !READ", 4),
                (3, _) if flags[other] => ("FLAG !READ", 3),
                (3, _) => ("FLAG !READ", if kind == Protocol::Unsafe { 1 } else { 5 }),
                (4, _) => ("TURN !READ", if turn == other { 3 } else { 5 }),
                (5, _) => ("CS !ENTER", 6),
                (6, _) => ("CS !LEAVE", 7),
                _ => ("FLAG !WRITE", 0),
            };
            match std::mem::replace(&mut places[own], place) {
                at @ (1 | 7) => flags[own] = at == 1,
                2 => turn = other,
                _ => {}
            }
            (format!("{label} !{own}"), (places, flags, turn))
        };
        vec![step(0), step(1)]
    })
}

#[test]
fn mutual_exclusion() {
    assert!(holds(MUTUAL_EXCLUSION, &mutex(Protocol::Peterson)));
    assert!(holds(MUTUAL_EXCLUSION, &mutex(Protocol::Flags)));
    let outcome = checked(MUTUAL_EXCLUSION, &mutex(Protocol::Unsafe));
    assert_eq!((outcome.holds, outcome.run.steps.len()), (Ok(Some(false)), 8));
}

#[test]
fn livelock() {
    for formula in [LIVELOCK_OF_TWO, LIVELOCK_OF_MANY, LIVELOCK_IN_FIXED_POINTS] {
        assert!(holds(formula, &mutex(Protocol::Peterson)), "{formula}");
        let outcome = checked(formula, &mutex(Protocol::Flags));
        assert_eq!((outcome.holds, outcome.run.loop_start.is_some()), (Ok(Some(false)), true), "{formula}");
    }
}

#[test]
fn bounded_overtaking() {
    let can = |times: u32, kind| {
        holds(&OVERTAKING.replace("times:Nat := 1", &format!("times:Nat := {times}")), &mutex(kind))
    };
    assert_eq!([1, 2, 3].map(|times| can(times, Protocol::Peterson)), [true, false, false]);
    assert!(can(50, Protocol::Unsafe));
}

#[test]
fn the_buffer() {
    let buffer = |keeps_ones: bool| {
        explored((None, None), |&(first, second): &(Option<u8>, Option<u8>)| {
            let mut steps = Vec::new();
            match (first, second) {
                (None, _) => steps.extend([0, 1].map(|it| (format!("PUT !{it}"), (Some(it), second)))),
                (Some(it), None) => steps.push(("i".to_owned(), (None, Some(it * u8::from(keeps_ones))))),
                _ => {}
            }
            steps.extend(second.map(|it| (format!("GET !{it}"), (first, None))));
            steps
        })
    };
    for formula in [BUFFER, BUFFER_IN_FIXED_POINTS] {
        assert_eq!([true, false].map(|it| holds(formula, &buffer(it))), [true, false], "{formula}");
    }
}

#[test]
fn parentheses() {
    let of = |text: &str| {
        explored(0, |at| text.get(*at..at + 1).map(|it| (it.to_owned(), at + 1)).into_iter().collect())
    };
    assert_eq!(["(()())", "(()", "())("].map(|text| holds(PARENTHESES, &of(text))), [true, false, false]);
}

#[test]
fn a_formula_that_diverges_meets_the_limit() {
    let lts = sketch("0 a 0", &Labels::exact());
    assert_eq!(checked("mu X (n:Nat := 0) . <a> X (n + 1)", &lts).holds, Err(Abort::Diverged));
    assert!(matches!(checked("mu X (n:Nat := 3) . <a> X (n - 1)", &lts).holds, Err(Abort::Undefined(_))));
}
