//! The rules, as tables.

use common::Sources;
use common::Verdict::{Fail, Inconclusive, Pass};
use if_ir::{Approximation, FindingKind, Options, Place, Properties, PropertyKind, System};

use super::Answer::{Absent, Found, Unknown};
use super::{Answer, Evidence, conclude};
use crate::Trace;

/// A system with one property of this kind.
fn system(kind: PropertyKind) -> System {
    let text = "SYSTEM s; BLOCK b; PROCESS p (1, 1); START; NEXTSTATE idle; STATE idle; ENDPROCESS; ENDBLOCK; ENDSYSTEM;";
    let (mut sources, mut properties) = (Sources::single("test.pr", text), Properties::default());
    let analysis = sdl_front::analyse(&sources, &sdl_front::Settings::default());
    let file = sources.add("formula", "p@idle");
    analysis.add_property(&sources, file, kind, None, &mut properties).unwrap();
    System::close(analysis.model.unwrap(), Options::default(), properties).unwrap()
}

/// That of a complete search.
fn evidence(system: &System, answer: Answer, findings: &[FindingKind]) -> Evidence {
    let mut evidence = Evidence { is_complete: true, answers: [(0, answer)].into(), ..Evidence::default() };
    for kind in findings {
        evidence.add(system, *kind, String::new(), None, Trace::default());
    }
    evidence
}

#[test]
fn only_a_witness_or_a_proved_absence_passes_a_property() {
    // The verdicts where absence is proof, and where it is not.
    let table = [
        (PropertyKind::Invariant, Absent, Pass, Inconclusive),
        (PropertyKind::Invariant, Found, Fail, Fail),
        (PropertyKind::Invariant, Unknown, Inconclusive, Inconclusive),
        (PropertyKind::Ltl, Absent, Pass, Inconclusive),
        (PropertyKind::Progress, Absent, Pass, Inconclusive),
        (PropertyKind::Reachable, Found, Pass, Pass),
        (PropertyKind::Reachable, Absent, Fail, Inconclusive),
        (PropertyKind::Reachable, Unknown, Inconclusive, Inconclusive),
    ];
    for (kind, answer, proved, unproved) in table {
        let (exact, mut inexact) = (system(kind), system(kind));
        inexact.gaps.push(Approximation { place: Place::default(), description: String::new() });
        let plain = evidence(&exact, answer, &[]);
        let cases = [
            (&exact, plain.clone(), proved),
            (&exact, evidence(&exact, answer, &[FindingKind::FrozenTime]), unproved),
            (&exact, Evidence { may_freeze: true, ..plain.clone() }, unproved),
            (&inexact, plain, unproved),
        ];
        for (system, evidence, verdict) in cases {
            assert_eq!(conclude(system, evidence).properties[0].verdict, verdict, "{kind:?} {answer:?}");
        }
    }
}

#[test]
fn only_a_complete_search_that_decides_every_property_passes_a_system() {
    let system = system(PropertyKind::Reachable);
    let complete = |answer, findings| evidence(&system, answer, findings);
    let table = [
        (complete(Found, &[]), Pass),
        (complete(Found, &[FindingKind::Discard]), Pass),
        (complete(Found, &[FindingKind::QueueBound]), Inconclusive),
        (complete(Found, &[FindingKind::QueueBound, FindingKind::Deadlock]), Fail),
        (complete(Unknown, &[]), Inconclusive),
        (complete(Absent, &[]), Fail),
        (Evidence { is_complete: false, ..complete(Found, &[]) }, Inconclusive),
        (Evidence { may_freeze: true, ..complete(Found, &[]) }, Inconclusive),
        (Evidence { may_freeze: true, ..complete(Absent, &[]) }, Inconclusive),
        (Evidence::default(), Inconclusive),
    ];
    for (row, (evidence, verdict)) in table.into_iter().enumerate() {
        assert_eq!(evidence.verdict(&system), verdict, "row {row}");
        assert_eq!(conclude(&system, evidence).verdict(), verdict, "row {row}");
    }
}
