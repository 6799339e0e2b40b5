//! Suites against the relation that they test for.

use super::*;
use crate::conform::{Conclusion, Relation, compare};
use crate::query::Paths;
use crate::random::{Random, sketch};
use crate::{Label, Labels, Limits, Lts};

fn named(steps: Vec<Step>) -> Test {
    Test { steps, ..Test::default() }
}

fn suite(lts: &Lts, tick: Option<Label>) -> (Vec<Test>, Coverage) {
    let coverage = cover(&mut lts.clone(), (0..lts.size() as u32).collect(), tick, Limits::NONE);
    (coverage.tests.iter().map(|(steps, _)| named(steps.clone())).collect(), coverage)
}

fn verdicts(tests: &[Test], lts: &Lts, tick: Option<(Label, u64)>) -> Vec<Verdict> {
    let mut system = lts.clone();
    let mut runner = Runner::new(&mut system, tick, Limits::NONE);
    tests.iter().map(|test| runner.run(test).unwrap().verdict).collect()
}

#[test]
fn a_suite_covers_what_is_reachable_and_fails_only_what_does_not_conform() {
    let mut caught = 0;
    for seed in 0..1000 {
        let mut random = Random::new(seed);
        let mut lts = random.lts(8, &["?a", "?b", "!x", "!y", "i"], &Labels::exact());
        let (tests, coverage) = suite(&lts, None);
        let reachable = Paths::from(&lts, 0, |_| true).states;
        let dead = (0..).zip(lts.transitions()).filter(|(_, (source, _))| !reachable.contains(source));
        let dead = dead.map(|(goal, _)| goal);
        assert_eq!((coverage.left, coverage.is_complete), (dead.collect(), true), "{lts}");
        let stored = Suite { tests: tests.clone(), ..Suite::default() };
        assert_eq!(stored.fault().filter(|_| !tests.is_empty()), None);
        assert!(verdicts(&tests, &lts, None).iter().all(|it| *it == Verdict::Pass), "{lts}");

        let mut mutant = random.mutant(&lts);
        if verdicts(&tests, &mutant, None).contains(&Verdict::Fail) {
            let conclusion = compare(&mut mutant, &mut lts, Relation::Ioco, Limits::NONE);
            assert_ne!(conclusion, Conclusion::Holds, "{mutant}{lts}");
            caught += 1;
        }
        let cut = random.cut(&lts);
        assert!(!verdicts(&tests, &cut, None).contains(&Verdict::Fail), "{lts}{cut}");
        assert!(!verdicts(&suite(&cut, None).0, &lts, None).contains(&Verdict::Fail), "{lts}{cut}");
    }
    assert!(caught > 100, "{caught}");
}

#[test]
fn a_long_prefix_is_not_repeated_for_every_few_transitions() {
    let edges = (0..600).map(|at| format!("{at} {} {}", ["?a", "!x"][at % 2], at + 1));
    let (tests, coverage) = suite(&sketch(&Vec::from_iter(edges).join(", "), &Labels::exact()), None);
    assert!(coverage.left.is_empty());
    assert!(tests.len() <= 5, "{}", tests.len());
}

#[test]
fn another_choice_is_inconclusive_and_another_order_is_none() {
    let labels = Labels::exact();
    let (tests, _) = suite(&sketch("0 ?a 1, 1 !x 2, 1 !y 3", &labels), None);
    let against = |tests: &[Test], text| verdicts(tests, &sketch(text, &labels), None);
    assert_eq!(against(&tests, "0 ?a 1, 1 !x 2"), [Verdict::Pass, Verdict::Inconclusive]);
    assert_eq!(against(&tests, "0 ?b 1, 1 !x 2"), [Verdict::Fail; 2]);
    let (tests, _) = suite(&sketch("0 ?a 1, 1 !x 2, 2 !y 4, 1 !y 3, 3 !x 4", &labels), None);
    assert_eq!(against(&tests, "0 ?a 1, 1 !y 2, 2 !x 3"), [Verdict::Pass; 2]);
}

#[test]
fn an_output_at_another_time_fails() {
    let labels = Labels::exact();
    let after = |ticks: u32| {
        let waits: String = (1..=ticks).map(|at| format!("{at} tick(1) {}, ", at + 1)).collect();
        sketch(&format!("0 ?a 1, {waits}{} !x 0", ticks + 1), &labels)
    };
    let tick = labels.intern("tick(1)");
    let (tests, _) = suite(&after(3), Some(tick));
    assert!(tests[0].steps.iter().any(|step| step.action == Action::Wait(3)));
    let against = |ticks, ratio| verdicts(&tests, &after(ticks), Some((tick, ratio)))[0];
    assert_eq!([against(3, 1), against(6, 2)], [Verdict::Pass; 2]);
    for (ticks, ratio) in [(2, 1), (4, 1), (5, 2), (1, 2), (0, 1)] {
        assert_eq!(against(ticks, ratio), Verdict::Fail);
    }
}

#[test]
fn a_purpose_gets_a_preamble_and_may_be_impossible() {
    let lts = sketch("0 ?on 1, 1 ?ask(1) 2, 1 ?ask(2) 3, 2 !no 1, 3 !yes(7) 1, 3 !no 1", &Labels::exact());
    let path = |labels: &[&str]| {
        let event =
            |(at, label): (usize, &&str)| Event { label: label.to_string(), after: (0..at).collect() };
        let events: Vec<_> = labels.iter().enumerate().map(event).collect();
        let test = named(for_purpose(&mut lts.clone(), &events, None, Limits::NONE).unwrap().0?);
        assert_eq!(verdicts(std::slice::from_ref(&test), &lts, None), [Verdict::Pass]);
        let words = test.main_path().into_iter().filter_map(|(step, seen)| match &step.action {
            Action::Send(label) => seen.or(Some(label)),
            _ => seen,
        });
        Some(words.collect::<Vec<_>>().join(" "))
    };
    assert_eq!(path(&["?ASK(_)", "!yes"]).as_deref(), Some("?on ?ask(2) !yes(7)"));
    assert_eq!(path(&["?on", "?ask(1)", "!no"]).as_deref(), Some("?on ?ask(1) !no"));
    assert_eq!(path(&["?on", "!yes(8)"]), None);
}
