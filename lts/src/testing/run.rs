//! Runs a test against a system, with every choice that the system has.

use common::Stop;
use rustc_hash::FxHashMap;

use super::tree::Observed;
use super::{Action, Next, Test, Verdict};
use crate::bfs::Bfs;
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
    pub may_be_inconclusive: bool,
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

/// A state of the system and the tester together.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Node {
    state: State,
    step: usize,
    /// How many of the system's ticks the step has waited.
    waited: u64,
}

impl<'a> Runner<'a> {
    /// `tick` is the system's only label for time, with how many of them make a tick of the suite.
    pub fn new(system: &'a mut dyn Successors, tick: Option<(Label, u64)>, limits: Limits<'a>) -> Self {
        let graph = Stored::new(Observed { ports: Ports::new(system), tick: tick.map(|(label, _)| label) });
        Self { graph, ratio: tick.map_or(1, |(_, ratio)| ratio), limits }
    }

    /// Runs a test of a suite that has no [`fault`](super::Suite::fault).
    pub fn run(&mut self, test: &Test) -> Result<Execution, Stop> {
        let labels = self.graph.labels().clone();
        let allowed = |step: &super::Step| {
            step.outputs.iter().map(|(text, next)| (labels.intern(text), *next)).collect()
        };
        let outputs: Vec<FxHashMap<Label, Next>> = test.steps.iter().map(allowed).collect();
        let mut search = Bfs::new(Node { state: self.graph.initial(), step: 0, waited: 0 });
        let (mut may_pass, mut may_be_inconclusive, mut has_gap) = (false, false, false);
        while let Some(Node { state, step: at, waited }) = search.pop() {
            self.limits.admit(search.nodes.len())?;
            let (step, mut moves) = (&test.steps[at], Vec::new());
            if let Action::Send(text) = &step.action {
                let input = labels.intern(text);
                let targets = self.graph.system.ports.send(state, input)?;
                moves.extend(targets.into_iter().map(|target| (input, target, step.then, 0)));
            }
            for edge in self.graph.edges(state)?.iter() {
                let (next, waited) = match (labels.kind(edge.label), &step.action) {
                    (Kind::Hidden, _) => (Next::Step(at), waited),
                    (Kind::Time, &Action::Wait(ticks)) => {
                        let is_over = waited + 1 >= self.ratio.saturating_mul(ticks.into());
                        if is_over { (step.then, 0) } else { (Next::Step(at), waited + 1) }
                    }
                    (Kind::Marker, Action::Observe) if edge.label == Label::QUIESCENCE => (step.then, 0),
                    (Kind::Time | Kind::Marker, _) => {
                        has_gap |= edge.label.is_gap();
                        continue;
                    }
                    _ => match outputs[at].get(&edge.label) {
                        Some(&next) if waited == 0 => (next, 0),
                        _ => (Next::End(step.otherwise), 0),
                    },
                };
                moves.push((edge.label, edge.target, next, waited));
            }
            for (label, state, next, waited) in moves {
                match next {
                    Next::Step(step) => search.push(label, Node { state, step, waited }),
                    Next::End(Verdict::Pass) => may_pass = true,
                    Next::End(Verdict::Inconclusive) => may_be_inconclusive = true,
                    Next::End(Verdict::Fail) => {
                        let trace = search.path().into_iter().map(|(label, _)| label).chain([label]);
                        let failure = trace.filter(|&label| label != Label::HIDDEN).collect();
                        return Ok(Execution {
                            verdict: Verdict::Fail,
                            failure,
                            may_be_inconclusive,
                            has_gap,
                        });
                    }
                }
            }
        }
        let verdict = if may_pass && !has_gap { Verdict::Pass } else { Verdict::Inconclusive };
        Ok(Execution { verdict, failure: Vec::new(), may_be_inconclusive, has_gap })
    }
}
