//! Short texts that stand for very much are refused, and long chains overflow no stack.

use sdl_front::Settings;

use crate::codes;

/// A system of `count` definitions, each made from its number and that of the next.
fn chain(count: usize, link: impl Fn(usize, usize) -> String, rest: &str) -> Vec<&'static str> {
    let links: String = (0..count).map(|at| link(at, at + 1) + "\n").collect();
    let mut codes = codes(
        &format!("SYSTEM s;\n{links}{}\nENDSYSTEM;", rest.replace('$', &count.to_string())),
        &Settings::default(),
    );
    codes.dedup();
    codes
}

#[test]
fn chains_of_definitions() {
    let synonym = |a, b| format!("SYNONYM n{a} Integer = n{b} + 1;");
    assert_eq!(chain(500, synonym, "SYNONYM n$ Integer = 0;"), [""; 0]);
    assert_eq!(chain(10_000, synonym, "SYNONYM n$ Integer = 0;"), ["too-large"]);
    assert_eq!(
        chain(10_000, |a, b| format!("SYNTYPE t{a} = t{b} ENDSYNTYPE;"), "SYNTYPE t$ = Integer ENDSYNTYPE;"),
        ["too-large"]
    );
    assert_eq!(
        chain(10_000, |a, b| format!("SIGNALLIST l{a} = (l{b});"), "SIGNAL a; SIGNALLIST l$ = a;"),
        ["too-large"]
    );
}

#[test]
fn sorts_that_double() {
    let doubling = |a, b| format!("NEWTYPE t{a} STRUCT x, y t{b}; ENDNEWTYPE;");
    assert_eq!(chain(40, doubling, "SYNTYPE t$ = Integer ENDSYNTYPE;"), ["too-large"]);
}

#[test]
fn constants_of_generators_that_double() {
    let doubling = |a, b| format!("GENERATOR g{a} (CONSTANT c) g{b}(c + c) ENDGENERATOR;");
    let rest = "GENERATOR g$ (CONSTANT c) STRUCT x Integer; ADDING DEFAULT (. c .); ENDGENERATOR; NEWTYPE t g0(1) ENDNEWTYPE;";
    assert_eq!(chain(3, doubling, rest), [""; 0]);
    assert_eq!(chain(60, doubling, rest), ["too-large"]);
}

#[test]
fn block_types_that_double() {
    let doubling = |a, b| format!("BLOCK TYPE t{a}; BLOCK x: t{b}; BLOCK y: t{b}; ENDBLOCK TYPE;");
    assert_eq!(chain(40, doubling, "BLOCK TYPE t$; ENDBLOCK TYPE; BLOCK b: t0;"), ["too-large"]);
}

#[test]
fn services_that_multiply() {
    let service = |at| {
        format!("SERVICE s{at}; START; NEXTSTATE x; STATE x; INPUT NONE; NEXTSTATE y; STATE y; ENDSERVICE;")
    };
    let services: String = (0..30).map(service).collect();
    let text = format!("SYSTEM s; BLOCK b; PROCESS p (1, 1); {services} ENDPROCESS; ENDBLOCK; ENDSYSTEM;");
    assert_eq!(codes(&text, &Settings::default()), ["too-large"]);
}
