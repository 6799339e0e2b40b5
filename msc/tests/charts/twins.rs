//! The analyses against slow and obvious ones, on random charts.

use std::collections::HashSet;

use msc::Architecture::{self, Pair, Process, Unordered};

use crate::{Random, chart, kinds};

const NAMES: [&str; 3] = ["a", "b", "c"];

fn messages(random: &mut Random, most: usize) -> Vec<(usize, usize)> {
    let message = |random: &mut Random| {
        let from = random.below(3);
        (from, (from + 1 + random.below(2)) % 3)
    };
    (0..=random.below(most)).map(|_| message(random)).collect()
}

fn body(messages: &[(usize, usize)]) -> String {
    let word = |(at, &(from, to)): (usize, &(usize, usize))| format!("{}>{}:m{at} ", NAMES[from], NAMES[to]);
    messages.iter().enumerate().map(word).collect()
}

/// Explores all runs of the chart. An instance sends once all above is done, and messages arrive as the queues let them.
fn arrives_early(messages: &[(usize, usize)], architecture: Architecture) -> bool {
    let (mut open, mut seen) = (vec![(Vec::<usize>::new(), 0_u32)], HashSet::new());
    while let Some((sent, arrived)) = open.pop() {
        let has_arrived = |at: usize| arrived >> at & 1 == 1;
        let is_ready = |instance: usize, at: usize| {
            (0..at).all(|it| {
                let (from, to) = messages[it];
                (from != instance || sent.contains(&it)) && (to != instance || has_arrived(it))
            })
        };
        for (at, &(from, to)) in messages.iter().enumerate().filter(|(at, _)| !has_arrived(*at)) {
            let is_ahead = |other: &usize| {
                let is_same_queue =
                    architecture == Process || architecture == Pair && messages[*other].0 == from;
                is_same_queue && messages[*other].1 == to && !has_arrived(*other)
            };
            let next = match sent.iter().position(|it| *it == at) {
                None if is_ready(from, at) => ([&sent[..], &[at]].concat(), arrived),
                Some(position) if !sent[..position].iter().any(is_ahead) => {
                    if !is_ready(to, at) {
                        return true;
                    }
                    (sent.clone(), arrived | 1 << at)
                }
                _ => continue,
            };
            if seen.insert(next.clone()) {
                open.push(next);
            }
        }
    }
    false
}

#[test]
fn a_race_is_a_run_in_another_order() {
    let (mut random, mut counts) = (Random::new(2), [0; 2]);
    for _ in 0..600 {
        let messages = messages(&mut random, 6);
        for architecture in [Process, Pair, Unordered] {
            let has_race = arrives_early(&messages, architecture);
            let found = kinds(&chart("m", &body(&messages)), architecture);
            assert_eq!(found == "race", has_race, "{messages:?} {architecture:?}");
            counts[usize::from(has_race)] += 1;
        }
    }
    assert!(counts.iter().all(|it| *it > 200), "{counts:?}");
}

#[test]
fn a_graph_has_a_race_if_one_of_its_paths_has() {
    let (mut random, mut counts) = (Random::new(3), [0; 2]);
    for _ in 0..400 {
        let parts: Vec<_> = (0..3).map(|_| messages(&mut random, 2)).collect();
        let next: Vec<Vec<usize>> =
            (0..3).map(|_| (0..=random.below(2)).map(|_| random.below(3)).collect()).collect();
        let mut text = "msc top; initial connect n0, n1, n2;".to_owned();
        for (at, next) in next.iter().enumerate() {
            let next = Vec::from_iter(next.iter().map(|it| format!("n{it}"))).join(", ");
            text += &format!("n{at}: reference p{at} connect {next};");
        }
        text += "endmsc;";
        text.extend(parts.iter().enumerate().map(|(at, it)| chart(&format!("p{at}"), &body(it))));
        let mut paths = vec![vec![0], vec![1], vec![2]];
        for _ in 0..4 {
            let longer = |path: Vec<usize>| {
                next[path[path.len() - 1]].iter().map(move |&to| [&path[..], &[to]].concat())
            };
            paths = paths.into_iter().flat_map(longer).collect();
        }
        let architecture = [Process, Pair][random.below(2)];
        let has_race = paths.iter().any(|path| {
            arrives_early(&Vec::from_iter(path.iter().flat_map(|it| parts[*it].clone())), architecture)
        });
        assert_eq!(kinds(&text, architecture).contains("race"), has_race, "{text} {architecture:?}");
        counts[usize::from(has_race)] += 1;
    }
    assert!(counts.iter().all(|it| *it > 10), "{counts:?}");
}

/// Closed bounds of whole numbers have a solution in whole numbers, if they have any.
#[test]
fn bounds_conflict_if_no_whole_times_fit() {
    let (mut random, mut counts) = (Random::new(4), [0; 2]);
    for _ in 0..400 {
        let bound = |random: &mut Random| {
            let (from, low) = (random.below(3), random.below(3));
            let other = random.below(6);
            (from, from + 1 + random.below(3 - from), [(low, low + random.below(2)), (other, other)])
        };
        let bounds: Vec<_> = (0..3).map(|_| bound(&mut random)).collect();
        let event = |at: usize| {
            let own = bounds.iter().filter(|it| it.0 == at);
            let own: String =
                own.map(|(_, to, [a, b])| format!("time e{to} [{},{}]+[{}];", a.0, a.1, b.0)).collect();
            format!("a: label e{at} action 'x'; {own}")
        };
        let text = chart("m", &(0..4).map(event).collect::<String>());
        let fits = (0..216).any(|gaps: usize| {
            let times = [0, gaps % 6, gaps % 6 + gaps / 6 % 6, gaps % 6 + gaps / 6 % 6 + gaps / 36];
            bounds.iter().all(|(from, to, options)| {
                options.iter().any(|it| (it.0..=it.1).contains(&(times[*to] - times[*from])))
            })
        });
        assert_eq!(kinds(&text, Pair), if fits { "" } else { "timing" }, "{text}");
        counts[usize::from(fits)] += 1;
    }
    assert!(counts.iter().all(|it| *it > 50), "{counts:?}");
}
