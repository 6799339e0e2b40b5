//! Runs a test against a system, in every way that the system allows.

use common::Stop;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tree::Observed;
use super::{Action, Next, Test, Verdict};
use crate::ports::Ports;
use crate::stored::Stored;
use crate::{Kind, Label, Limits, State, Successors};

/// What all runs of a test come to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// `fail` if any run fails. Else `pass` if one passes, and no steps are unknown.
    pub verdict: Verdict,
    /// What the tester sees of a short run that fails.
    pub failure: Vec<Label>,
    /// Whether some run is inconclusive.
    pub may_stray: bool,
    /// Whether some run comes to unknown steps.
    pub has_gap: bool,
}

/// A system under test.
pub struct Runner<'a> {
    graph: Stored<Observed<&'a mut dyn Successors>>,
    /// How many of the system's ticks make one of the suite.
    ratio: u64,
    limits: Limits<'a>,
}

/// A state of the system, a step of the test, and how many of the system's ticks that has waited.
type Point = (State, usize, u64);

impl<'a> Runner<'a> {
    /// `tick` is the system's only label for time, with how many of them make a tick of the suite.
    pub fn new(system: &'a mut dyn Successors, tick: Option<(Label, u64)>, limits: Limits<'a>) -> Self {
        let graph = Stored::new(Observed { ports: Ports::new(system), tick: tick.map(|it| it.0) });
        Self { graph, ratio: tick.map_or(1, |it| it.1), limits }
    }

    /// Runs a test of a suite that has no [`fault`](super::Suite::fault).
    pub fn run(&mut self, test: &Test) -> Result<Execution, Stop> {
        let labels = self.graph.labels().clone();
        let allowed = |step: &super::Step| {
            step.outputs.iter().map(|(text, next)| (labels.intern(text), *next)).collect()
        };
        let outputs: Vec<FxHashMap<Label, Next>> = test.steps.iter().map(allowed).collect();
        let first: Point = (self.graph.initial(), 0, 0);
        let (mut found, mut seen, mut next) =
            (vec![(first, Label::HIDDEN, 0)], FxHashSet::from_iter([first]), 0);
        let mut result = Execution {
            verdict: Verdict::Inconclusive,
            failure: Vec::new(),
            may_stray: false,
            has_gap: false,
        };
        while let Some(&((state, at, waited), ..)) = found.get(next) {
            self.limits.admit(found.len())?;
            let (step, mut moves) = (&test.steps[at], Vec::new());
            if let Action::Send(text) = &step.action {
                let input = labels.intern(text);
                moves.extend(
                    self.graph
                        .system
                        .ports
                        .send(state, input)?
                        .into_iter()
                        .map(|it| (input, it, step.then, 0)),
                );
            }
            for edge in self.graph.edges(state)?.iter() {
                let (onward, waited) = match (labels.kind(edge.label), &step.action) {
                    (Kind::Hidden, _) => (Next::Step(at), waited),
                    (Kind::Time, Action::Wait(ticks))
                        if waited + 1 < self.ratio.saturating_mul((*ticks).into()) =>
                    {
                        (Next::Step(at), waited + 1)
                    }
                    (Kind::Time, Action::Wait(_)) => (step.then, 0),
                    (Kind::Remark, Action::Observe) if edge.label == Label::QUIESCENCE => (step.then, 0),
                    (Kind::Time | Kind::Remark, _) => {
                        result.has_gap |= edge.label.is_gap();
                        continue;
                    }
                    _ => (
                        outputs[at]
                            .get(&edge.label)
                            .filter(|_| waited == 0)
                            .map_or(Next::End(step.otherwise), |it| *it),
                        0,
                    ),
                };
                moves.push((edge.label, edge.target, onward, waited));
            }
            for (label, target, onward, waited) in moves {
                match onward {
                    Next::Step(at) => found.extend(seen.insert((target, at, waited)).then_some((
                        (target, at, waited),
                        label,
                        next,
                    ))),
                    Next::End(Verdict::Pass) => result.verdict = Verdict::Pass,
                    Next::End(Verdict::Inconclusive) => result.may_stray = true,
                    Next::End(Verdict::Fail) => {
                        let way = std::iter::successors(Some(next), |at| (*at > 0).then(|| found[*at].2));
                        let mut failure: Vec<_> =
                            [label].into_iter().chain(way.map(|at| found[at].1)).collect();
                        failure.retain(|label| *label != Label::HIDDEN);
                        failure.reverse();
                        return Ok(Execution { verdict: Verdict::Fail, failure, ..result });
                    }
                }
            }
            next += 1;
        }
        Ok(Execution {
            verdict: if result.has_gap { Verdict::Inconclusive } else { result.verdict },
            ..result
        })
    }
}
