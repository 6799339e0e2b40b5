//! The relations against their definitions.

use std::collections::BTreeSet;

use super::*;
use crate::minimize::tests::{after, bisimilar, closure};
use crate::random::{Random, sketch};
use crate::stored::has;
use crate::{Edge, Kind, Labels, State};

const ALL: [Relation; 5] =
    [Relation::Included, Relation::Includes, Relation::Ioco, Relation::Strong, Relation::Branching];

fn conclusion(left: &Lts, right: &Lts, relation: Relation) -> Conclusion {
    compare(&mut left.clone(), &mut right.clone(), relation, Limits::NONE)
}

fn described(left: &str, right: &str, relation: Relation) -> String {
    let labels = Labels::exact();
    let words = |all: &[Label]| all.iter().map(|it| labels.text(*it)).collect::<Vec<_>>().join(" ");
    match conclusion(&sketch(left, &labels), &sketch(right, &labels), relation) {
        Conclusion::Fails(Some(it)) => {
            format!("{:?}: {} / {}", it.side, words(&it.trace), words(&it.instead))
        }
        other => format!("{other:?}"),
    }
}

/// The length of a shortest trace of `left` whose last label `right` lacks, among those that `must_match`.
fn shortest(left: &Lts, right: &Lts, must_match: impl Fn(Label) -> bool) -> Option<usize> {
    let start = |lts: &Lts| closure(lts, lts.initial()).into_iter().collect::<BTreeSet<_>>();
    let (mut level, mut seen) = (vec![(start(left), start(right))], BTreeSet::new());
    for length in 1.. {
        let mut next = Vec::new();
        for (ours, theirs) in &level {
            for label in left.alphabet().into_iter().filter(|it| *it != Label::HIDDEN) {
                let (ours, theirs) = (after(left, ours, label), after(right, theirs, label));
                match (ours.is_empty(), theirs.is_empty()) {
                    (false, true) if must_match(label) => return Some(length),
                    (false, false) if seen.insert((ours.clone(), theirs.clone())) => {
                        next.push((ours, theirs))
                    }
                    _ => {}
                }
            }
        }
        level = next;
        if level.is_empty() {
            break;
        }
    }
    None
}

/// With a loop for quiescence, and for each of `inputs` where it cannot be taken.
fn suspended(lts: &Lts, inputs: &[Label]) -> Lts {
    let mut all: Vec<_> = lts.transitions().collect();
    for state in 0..lts.states() as State {
        let near = closure(lts, state);
        let is_silent = |it: &State| {
            closure(lts, *it).contains(&state)
                && lts.edges(*it).iter().all(|edge| lts.labels().kind(edge.label) != Kind::Output)
        };
        let refused =
            inputs.iter().copied().filter(|input| !near.iter().any(|it| has(lts.edges(*it), *input)));
        let loops = refused.chain(near.iter().all(is_silent).then_some(Label::QUIESCENCE));
        all.extend(loops.map(|label| (state, Edge::new(label, state))));
    }
    Lts::new(lts.labels(), 0, lts.states(), &all)
}

fn pair(seed: u64) -> (Random, Lts, Lts) {
    let (mut random, labels, alphabet) =
        (Random::new(seed), Labels::exact(), ["?a", "?b", "!x", "!y", "i", "i"]);
    let right = random.lts(8, &alphabet[seed as usize % 2..], &labels);
    let left = match seed % 4 {
        0 => random.lts(4, &alphabet, &labels),
        1 => crate::minimize(&right, Equivalence::Trace, Limits::NONE).unwrap(),
        _ => random.mutant(&right),
    };
    (random, left, right)
}

#[test]
fn inclusion_and_ioco_give_a_shortest_trace_by_their_definitions() {
    for seed in 0..1500 {
        let (_, left, right) = pair(seed);
        let length = |conclusion| match conclusion {
            Conclusion::Holds => None,
            Conclusion::Fails(Some(difference)) => Some(difference.trace.len()),
            other => panic!("{other:?}"),
        };
        let is_seen = |label| left.labels().kind(label) != Kind::Input;
        let ioco = shortest(&suspended(&left, &right.inputs()), &suspended(&right, &[]), is_seen);
        let expected = [shortest(&left, &right, |_| true), shortest(&right, &left, |_| true), ioco];
        let found: Vec<_> = ALL[..3].iter().map(|it| length(conclusion(&left, &right, *it))).collect();
        assert_eq!(found, expected, "{left}{right}");

        // Systems as small as these are decided before they are minimised.
        let reactions = Reactions::new(&right);
        let [mut ours, mut theirs] = [&left, &right].map(|it| Suspension::new(it.clone(), &reactions));
        let both = minimized(&mut graphs(&mut ours, &mut theirs), Branching, usize::MAX, Limits::NONE);
        let found = minimal_inclusion(both.unwrap().unwrap(), Mode::Ioco(&reactions), Limits::NONE);
        assert_eq!(length(found.unwrap()), ioco, "{left}{right}");
    }
}

#[test]
fn bisimilarity_and_its_game_follow_the_definition() {
    for seed in 0..800 {
        let (_, left, right) = pair(seed);
        let (both, second) = left.union(&right);
        for (relation, equivalence) in [(Relation::Strong, Strong), (Relation::Branching, Branching)] {
            let expected = bisimilar(&both, equivalence).contains(&(0, second));
            match conclusion(&left, &right, relation) {
                Conclusion::Holds => assert!(expected, "{left}{right}"),
                other => assert!(!expected && matches!(other, Conclusion::Fails(Some(_))), "{left}{right}"),
            }
            let (mut ours, mut theirs) = (left.clone(), right.clone());
            let play =
                game::play(graphs(&mut ours, &mut theirs).each_mut(), equivalence, usize::MAX, Limits::NONE);
            assert_eq!(play.unwrap().is_none(), expected, "{left}{right}");
        }
    }
}

#[test]
fn a_cut_never_leads_to_a_wrong_conclusion() {
    for seed in 0..1500 {
        let (mut random, left, right) = pair(seed);
        let (cut_left, cut_right) = (random.cut(&left), random.cut(&right));
        for relation in ALL {
            let holds = conclusion(&left, &right, relation) == Conclusion::Holds;
            match conclusion(&cut_left, &cut_right, relation) {
                Conclusion::Open => {}
                other => assert_eq!(other == Conclusion::Holds, holds, "{relation:?}\n{cut_left}{cut_right}"),
            }
        }
    }
}

#[test]
fn an_input_that_is_left_out_is_no_way_to_conform() {
    let (specification, lazy) = ("0 ?a 1, 1 !x 0, 0 ?b 2, 2 !y 0", "0 ?a 1, 1 !x 0");
    assert_eq!(described(lazy, specification, Relation::Included), "Holds");
    assert_eq!(described(lazy, specification, Relation::Ioco), "Implementation: ?b quiescence / !y");
    assert_eq!(described(specification, lazy, Relation::Ioco), "Holds");
    assert_eq!(described("0 ?a 1, 1 i 1", lazy, Relation::Ioco), "Implementation: ?a quiescence / !x");
}

#[test]
fn an_early_choice_shows_only_in_bisimulation() {
    let (early, late) = ("0 a 1, 0 a 2, 1 b 3, 2 c 3", "0 a 1, 1 b 2, 1 c 2");
    assert_eq!(described(early, late, Relation::Includes), "Holds");
    assert_eq!(described(early, late, Relation::Branching), "Specification: a c / b");
}

#[test]
fn a_value_that_was_not_tried_is_no_difference() {
    let sampled = "0 ?a(1) 1, 0 ?... 0, 1 !x 0";
    for relation in ALL {
        assert_eq!(described(sampled, sampled, relation), "Open");
    }
    assert_eq!(described("0 ?a(2) 1", sampled, Relation::Included), "Open");
    assert_eq!(described("0 ?b 1", sampled, Relation::Included), "Implementation: ?b / ?a(1)");
    assert_eq!(described("0 ?a(1) 1, 1 !y 0", sampled, Relation::Included), "Implementation: ?a(1) !y / !x");
}

#[test]
fn queues_let_an_input_overtake_an_output() {
    let labels = Labels::exact();
    let system = sketch("0 !x 1, 1 ?a 2", &labels);
    let mut queued = Context::new(system.clone(), 1);
    let mut compared = |relation| compare(&mut queued, &mut system.clone(), relation, Limits::NONE);
    let Conclusion::Fails(Some(found)) = compared(Relation::Included) else { panic!("no difference") };
    assert_eq!(found.trace, [labels.intern("?a")]);
    assert_eq!(compared(Relation::Includes), Conclusion::Holds);
}

/// Counts without end, and can say `!odd` at one number.
struct Counter {
    labels: Labels,
    odd: State,
}

impl Successors for Counter {
    fn labels(&self) -> &Labels {
        &self.labels
    }

    fn initial(&self) -> State {
        0
    }

    fn steps(&mut self, state: State, edges: &mut Vec<Edge>) -> Result<(), Stop> {
        edges.push(Edge::new(self.labels.intern("!up"), state + 1));
        if state == self.odd {
            edges.push(Edge::new(self.labels.intern("!odd"), 0));
        }
        Ok(())
    }

    fn inputs(&self) -> Vec<Label> {
        Vec::new()
    }
}

#[test]
fn systems_without_end_are_compared_on_the_fly() {
    let (labels, limits) = (Labels::exact(), Limits { max_states: 20_000, ..Limits::NONE });
    for relation in ALL {
        let counter = |odd| Counter { labels: labels.clone(), odd };
        let of = |a, b| compare(&mut counter(a), &mut counter(b), relation, limits);
        let Conclusion::Fails(Some(found)) = of(3000, 3001) else { panic!("{relation:?}") };
        assert!(found.trace.len() <= 3002, "{relation:?}");
        assert_eq!(of(5, 5), Conclusion::Stopped(Stop::States));
    }
}
