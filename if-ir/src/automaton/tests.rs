use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::AtomId;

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

fn formulas() -> impl Strategy<Value = Formula> {
    let leaf = prop_oneof![8 => (0..3_u32).prop_map(atom), 1 => any::<bool>().prop_map(Formula::Constant)];
    leaf.prop_recursive(5, 24, 2, |inner| {
        (0..9, inner.clone(), inner).prop_map(|(operator, a, b)| match operator {
            0 => Formula::Not(a.into()),
            1 => Formula::Next(a.into()),
            2 => always(a),
            3 => eventually(a),
            4 => and(a, b),
            5 => implies(a, b),
            6 => Formula::Or(a.into(), b.into()),
            7 => Formula::Until(a.into(), b.into()),
            _ => Formula::Release(a.into(), b.into()),
        })
    })
}

fn lassos() -> impl Strategy<Value = Lasso> {
    (prop::collection::vec(0..8_u64, 1..7), any::<usize>())
        .prop_map(|(letters, start)| Lasso { loop_start: start % letters.len(), letters })
}

fn accepts(automaton: &Automaton, lasso: &Lasso) -> bool {
    let (mut graph, mut edges, mut todo) =
        (DiGraphMap::<_, (), rustc_hash::FxBuildHasher>::new(), Vec::new(), vec![(0, 0)]);
    graph.add_node((0, 0));
    while let Some((state, at)) = todo.pop() {
        let is_open = |it: &&Guarded| {
            it.literals().all(|(condition, truth)| lasso.holds(&automaton.conditions[condition], at) == truth)
        };
        for transition in automaton.states[state as usize].iter().filter(is_open) {
            let target = (transition.target, lasso.next(at));
            todo.extend((!graph.contains_node(target)).then_some(target));
            graph.add_edge((state, at), target, ());
            edges.push(((state, at), target, transition.owed));
        }
    }
    kosaraju_scc(&graph).iter().any(|component| {
        let inner = edges.iter().filter(|it| component.contains(&it.0) && component.contains(&it.1));
        inner.map(|it| it.2).reduce(|a, b| a & b) == Some(0)
    })
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn an_automaton_accepts_the_lassos_that_violate_its_formula(
        formula in formulas(),
        lassos in prop::collection::vec(lassos(), 12),
    ) {
        let automaton = Automaton::violating(&formula).unwrap();
        for lasso in lassos {
            prop_assert_eq!(accepts(&automaton, &lasso), !lasso.satisfies(&formula), "{:?}", lasso);
            let stem = &lasso.letters[..lasso.loop_start];
            prop_assert!(!automaton.is_doomed_by(stem) || !lasso.satisfies(&formula), "{:?}", lasso);
        }
    }
}

#[test]
fn common_formulas_have_small_automata() {
    let size = |formula| Automaton::violating(&formula).map(|it| (it.states.len(), it.promises)).unwrap();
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
    let automaton = Automaton::violating(&implies(eventually(always(atom(0))), response)).unwrap();
    let is_free = |it: &&Guarded| it.required | it.forbidden == 0;
    assert_eq!((automaton.states.len(), automaton.states[0].iter().filter(is_free).count()), (3, 1));
}

#[test]
fn only_a_safety_formula_is_refuted_by_a_beginning() {
    let is_refuted = |formula, letters: &[u64]| Automaton::violating(&formula).unwrap().is_doomed_by(letters);
    assert!(is_refuted(always(atom(0)), &[1, 0, 1]));
    assert!(!is_refuted(always(atom(0)), &[1, 1]));
    assert!(!is_refuted(eventually(atom(0)), &[0, 0]));
}

#[test]
fn a_tautology_has_no_transition() {
    let automaton = Automaton::violating(&implies(always(atom(0)), eventually(atom(0)))).unwrap();
    assert_eq!(automaton.states, [[]]);
}

#[test]
fn formulas_past_the_limits_are_refused() {
    let nexts = |count| (0..count).fold(atom(0), |a, _| Formula::Next(a.into()));
    assert!(Automaton::violating(&nexts(MAX_TEMPORAL_OPERATORS)).is_ok());
    assert_eq!(Automaton::violating(&nexts(MAX_TEMPORAL_OPERATORS + 1)), Err(TooComplex::Formula));
    let not_all = Formula::Not((0..30).map(atom).map(eventually).reduce(and).unwrap().into());
    assert_eq!(Automaton::violating(&not_all), Err(TooComplex::Automaton));
}
