//! The observable runs of a labelled graph.

use std::collections::{BTreeMap, BTreeSet};

use if_ir::{Decimal, parse_decimal};

const LONGEST_TRACE: usize = 60;
const MOST_STEPS: usize = 200_000;

/// Labels, without hidden steps.
pub type Trace = Vec<String>;

/// Appends a label. Case and spaces do not count, and neighbouring ticks add up.
pub fn extended(mut trace: Trace, label: &str) -> Trace {
    let label = label.to_lowercase().replace(' ', "");
    let time = |label: &str| parse_decimal(label.strip_prefix("tick(")?.strip_suffix(')')?);
    if let Some(passed) = time(&label) {
        let before = trace.pop_if(|last| time(last).is_some()).and_then(|last| time(&last));
        trace.push(format!("tick({})", Decimal(passed + before.unwrap_or_default())));
    } else if label != "i" {
        trace.push(label);
    }
    trace
}

/// The traces of all runs of an Aldebaran file that end in a state without transitions.
pub fn of_aut(aut: &str) -> Result<BTreeSet<Trace>, String> {
    assert!(aut.starts_with("des (0,"), "{aut}");
    let mut edges = BTreeMap::<_, Vec<_>>::new();
    for line in aut.lines().skip(1) {
        let (source, rest) = line.trim_matches(['(', ')']).split_once(", \"").unwrap();
        let (label, target) = rest.rsplit_once("\", ").unwrap();
        edges.entry(source).or_default().push((label, target));
    }
    let mut todo = vec![("0", Trace::new())];
    let (mut seen, mut complete) = (BTreeSet::new(), BTreeSet::new());
    while let Some((state, trace)) = todo.pop() {
        if trace.len() > LONGEST_TRACE || seen.len() > MOST_STEPS {
            return Err(format!("a run does not end: {}", trace.join(" ")));
        }
        let Some(steps) = edges.get(state) else {
            complete.insert(trace);
            continue;
        };
        for &(label, target) in steps {
            let next = (target, extended(trace.clone(), label));
            if seen.insert(next.clone()) {
                todo.push(next);
            }
        }
    }
    Ok(complete)
}
