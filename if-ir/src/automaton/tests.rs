use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::AtomId;

/// The atoms 0 and 1 are inputs, 2 and 3 are outputs, and 4 and 5 may raise errors.
const KINDS: AtomKinds = AtomKinds { inputs: 0b11, outputs: 0b1100, fallible: 0b11_0000 };

fn plain(formula: &Formula) -> Result<Automaton, TooComplex> {
    Automaton::violating(formula, AtomKinds::default())
}

fn atom(number: u32) -> Formula {
    Formula::Atom(AtomId(number))
}

fn always(a: Formula) -> Formula {
    Formula::Always(a.into())
}

fn eventually(a: Formula) -> Formula {
    Formula::Eventually(a.into())
}

fn and(a: Formula, b: Formula) -> Formula {
    Formula::And(a.into(), b.into())
}

fn implies(a: Formula, b: Formula) -> Formula {
    Formula::Implies(a.into(), b.into())
}

fn not(a: Formula) -> Formula {
    Formula::Not(a.into())
}

fn until(a: Formula, b: Formula) -> Formula {
    Formula::Until(a.into(), b.into())
}

fn weak_until(a: Formula, b: Formula) -> Formula {
    Formula::Release(b.clone().into(), Formula::Or(a.into(), b.into()).into())
}

fn formulas() -> impl Strategy<Value = Formula> {
    let leaf = prop_oneof![8 => (0..6_u32).prop_map(atom), 1 => any::<bool>().prop_map(Formula::Constant)];
    leaf.prop_recursive(5, 24, 2, |inner| {
        (0..10, inner.clone(), inner).prop_map(|(operator, a, b)| match operator {
            0 => Formula::Not(a.into()),
            1 => Formula::Next(a.into()),
            2 => always(a),
            3 => eventually(a),
            4 => and(a, b),
            5 => implies(a, b),
            6 => Formula::Or(a.into(), b.into()),
            7 => Formula::Until(a.into(), b.into()),
            8 => weak_until(a, b),
            _ => Formula::Release(a.into(), b.into()),
        })
    })
}

fn lassos() -> impl Strategy<Value = Lasso> {
    let parts = (prop::collection::vec(0..64_u64, 1..7), any::<usize>());
    parts.prop_map(|(letters, start)| Lasso { loop_start: start % letters.len(), letters, kinds: KINDS })
}

/// The truth of a condition, unless it needs one of the `failing` atoms.
fn truth(condition: &Formula, letter: u64, failing: u64) -> Option<bool> {
    let of = |operand| truth(operand, letter, failing);
    match condition {
        Formula::Constant(truth) => Some(*truth),
        Formula::Atom(atom) => (failing >> atom.0 & 1 == 0).then_some(letter >> atom.0 & 1 == 1),
        Formula::Not(a) => Some(!of(a)?),
        Formula::And(a, b) => Some(of(a)? && of(b)?),
        Formula::Or(a, b) => Some(of(a)? || of(b)?),
        _ => unreachable!("rewriting leaves no other connective"),
    }
}

/// Whether the run is accepted, unless an error is reported on it. `failing` has the atoms that raise one, by position.
fn accepts(automaton: &Automaton, lasso: &Lasso, failing: &[u64]) -> Option<bool> {
    let mut graph: DiGraphMap<_, ()> = DiGraphMap::new();
    let (mut edges, mut todo) = (Vec::new(), vec![(0, 0)]);
    graph.add_node((0, 0));
    while let Some((state, at)) = todo.pop() {
        let value = |condition: usize| {
            truth(&automaton.conditions[condition], lasso.letters[at], failing.get(at).map_or(0, |it| *it))
        };
        let is_open = |it: &&AutomatonEdge| {
            it.literals().all(|(condition, truth)| value(condition) == Some(truth))
                && it.failures().all(|condition| value(condition).is_none())
        };
        for transition in automaton.states[state as usize].iter().filter(is_open) {
            if transition.failing != 0 {
                return None;
            }
            let target = (transition.target, lasso.next(at));
            if !graph.contains_node(target) {
                todo.push(target);
            }
            graph.add_edge((state, at), target, ());
            edges.push(((state, at), target, transition.postponed));
        }
    }
    Some(kosaraju_scc(&graph).iter().any(|component| {
        let inner = edges.iter().filter(|(from, to, _)| component.contains(from) && component.contains(to));
        inner.map(|&(_, _, postponed)| postponed).reduce(|a, b| a & b) == Some(0)
    }))
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_automaton_accepts_the_lassos_that_violate_its_formula(
        formula in formulas(),
        lassos in prop::collection::vec(lassos(), 12),
        failing in prop::collection::vec(prop::sample::select(&[0, 0, 0, 16, 32_u64]), 6),
    ) {
        let automaton = Automaton::violating(&formula, KINDS).unwrap();
        for lasso in lassos {
            let is_violated = !lasso.satisfies(&formula);
            prop_assert_eq!(accepts(&automaton, &lasso, &[]), Some(is_violated), "{:?}", lasso);
            // Where no error is reported, the verdict is right whatever the failing atoms stand for.
            prop_assert_ne!(accepts(&automaton, &lasso, &failing), Some(!is_violated), "{:?}", lasso);
            let stem = &lasso.letters[..lasso.loop_start];
            prop_assert!(!automaton.is_bad_prefix(stem) || !lasso.satisfies(&formula), "{:?}", lasso);
        }
    }
}

#[test]
fn common_formulas_have_small_automata() {
    let size = |formula| plain(&formula).map(|it| (it.states.len(), it.promises)).unwrap();
    let often = |number| always(eventually(atom(number)));
    assert_eq!(size(eventually(atom(0))), (1, 0));
    assert_eq!(size(always(atom(0))), (2, 1));
    assert_eq!(size(often(0)), (2, 1));
    assert_eq!(size(always(implies(atom(0), eventually(atom(1))))), (2, 1));
    assert_eq!(size(implies((1..6).map(often).reduce(and).unwrap(), often(0))), (2, 5));
}

#[test]
fn an_assumption_waits_until_something_has_gone_wrong() {
    let response = always(implies(atom(1), eventually(atom(2))));
    let automaton = plain(&implies(eventually(always(atom(0))), response)).unwrap();
    let is_free = |it: &&AutomatonEdge| it.required | it.forbidden == 0;
    assert_eq!((automaton.states.len(), automaton.states[0].iter().filter(is_free).count()), (3, 1));
}

#[test]
fn only_a_safety_formula_is_refuted_by_a_prefix() {
    let is_refuted = |formula, letters: &[u64]| plain(&formula).unwrap().is_bad_prefix(letters);
    assert!(is_refuted(always(atom(0)), &[1, 0, 1]));
    assert!(!is_refuted(always(atom(0)), &[1, 1]));
    assert!(!is_refuted(eventually(atom(0)), &[0, 0]));
}

#[test]
fn a_tautology_has_no_transition() {
    let automaton = plain(&implies(always(atom(0)), eventually(atom(0)))).unwrap();
    assert_eq!(automaton.states, [[]]);
}

#[test]
fn formulas_past_the_limits_are_refused() {
    let nexts = |count| (0..count).fold(atom(0), |a, _| Formula::Next(a.into()));
    assert!(plain(&nexts(MAX_TEMPORAL_OPERATORS)).is_ok());
    assert_eq!(plain(&nexts(MAX_TEMPORAL_OPERATORS + 1)), Err(TooComplex::Formula));
    let not_all = Formula::Not((0..30).map(atom).map(eventually).reduce(and).unwrap().into());
    assert_eq!(plain(&not_all), Err(TooComplex::Automaton));
}

/// Whether `formula` is true of these steps, after which nothing happens. `None` for an error in the atom 4,
/// which has a value only where the atom 5 is true.
fn verdict(formula: &Formula, steps: &[&[u32]]) -> Option<bool> {
    let letters: Vec<u64> =
        steps.iter().map(|atoms| atoms.iter().map(|it| 1 << it).sum()).chain([0]).collect();
    let failing: Vec<u64> =
        letters.iter().map(|letter| if letter >> 5 & 1 == 1 { 0 } else { 1 << 4 }).collect();
    let lasso = Lasso { letters, loop_start: steps.len(), kinds: KINDS };
    let holds = !accepts(&Automaton::violating(formula, KINDS).unwrap(), &lasso, &failing)?;
    assert_eq!(holds, lasso.satisfies(formula));
    Some(holds)
}

#[test]
fn an_input_comes_before_the_outputs_of_its_step() {
    let (input, output, other) = (|| atom(0), || atom(2), || atom(3));
    let after_output = |then| always(implies(output(), then));
    let of_one_step = [
        (after_output(eventually(input())), false),
        (always(Formula::Or(eventually(input()).into(), not(output()).into())), false),
        (not(eventually(and(output(), always(not(input()))))), false),
        (after_output(until(not(atom(1)), input())), false),
        (after_output(always(not(input()))), true),
        (after_output(input()), true),
        (after_output(until(not(input()), other())), true),
        (after_output(eventually(and(other(), not(input())))), false),
        (after_output(always(implies(other(), input()))), true),
        (always(implies(input(), output())), true),
        (always(implies(input(), eventually(output()))), true),
        (always(implies(input(), Formula::Next(output().into()))), false),
        (until(not(input()), output()), false),
        (weak_until(not(input()), output()), false),
        (until(not(input()), and(input(), output())), true),
        (until(not(output()), input()), true),
        (weak_until(not(output()), input()), true),
        (Formula::Release(input().into(), not(output()).into()), true),
        (Formula::Release(output().into(), not(input()).into()), false),
    ];
    for (formula, holds) in of_one_step {
        assert_eq!(verdict(&formula, &[&[0, 2, 3]]), Some(holds), "{formula:?}");
    }
    assert_eq!(verdict(&after_output(eventually(input())), &[&[0, 2], &[0]]), Some(true));
}

#[test]
fn a_guard_protects_the_atoms_within_a_temporal_operator() {
    let (value, guard, next) = (|| atom(4), || atom(5), |a: Formula| Formula::Next(a.into()));
    let cases = [
        (eventually(and(guard(), next(value()))), Some(true)),
        (eventually(and(next(value()), guard())), Some(true)),
        (eventually(and(guard(), eventually(value()))), Some(true)),
        (until(not(guard()), and(guard(), until(value(), not(guard())))), Some(true)),
        (always(implies(guard(), weak_until(value(), not(guard())))), Some(true)),
        (always(implies(next(guard()), next(value()))), Some(true)),
        (implies(always(guard()), always(value())), Some(true)),
        (and(guard(), always(value())), Some(false)),
        (eventually(value()), None),
        (always(implies(guard(), next(value()))), None),
        (always(implies(value(), eventually(not(guard())))), None),
        (implies(always(value()), eventually(value())), None),
    ];
    for (formula, holds) in cases {
        assert_eq!(verdict(&formula, &[&[], &[], &[4, 5], &[4, 5]]), holds, "{formula:?}");
    }
}

#[test]
fn the_search_for_errors_shares_the_states_of_common_formulas() {
    let size = |formula| Automaton::violating(&formula, KINDS).unwrap().states.len();
    // One more state than without errors is where the transitions that are never taken lead.
    assert_eq!(size(eventually(atom(4))), 2);
    assert_eq!(size(always(atom(4))), 2);
    assert_eq!(size(always(implies(atom(0), eventually(atom(4))))), 3);
}
