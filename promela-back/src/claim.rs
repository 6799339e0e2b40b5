//! The never claim: the automata of the properties, each accepting only fair runs.
//!
//! Spin has one set of accepting states. So within each component of an automaton that can accept, a level counts
//! through all that must happen again and again. That time passes if it can is no such condition: a second copy of
//! the component takes the runs on which it never can.

use std::collections::BTreeSet;
use std::rc::Rc;

use if_ir::{Automaton, FindingKind, Guarded, PropertyKind};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::behaviour::{Condition, Fairness};
use crate::syntax::{Block, Ex, FALSE, Label, Stmt, TRUE};
use crate::writer::Writer;
use crate::{Goal, PROPERTY};

/// Follows every run, since pan checks assertions only as far as the claim goes along.
const ANY_RUN: &str = "any__0";
const DEAD_END: &str = "dead__0";

/// Whether the user lets the property at this position count.
pub fn is_chosen(at: usize) -> Ex {
    Ex::word(PROPERTY).is(0).or(Ex::word(PROPERTY).is(at as i64 + 1))
}

/// A state of the claim.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Node {
    state: u32,
    /// Whether time can never pass again.
    is_timeless: bool,
    /// How many of the component's duties have been met since it last accepted.
    level: usize,
    accepts: bool,
}

/// Something that must happen again and again.
enum Duty {
    Probe(Ex),
    Promise(u32),
}

struct Branch<'a> {
    number: usize,
    automaton: &'a Automaton,
    conditions: &'a [Condition],
    fairness: &'a Fairness,
    /// For each state: the number of its component, and the promises that this puts off, if it can accept.
    components: Vec<Option<(usize, u64)>>,
    /// Whether the state between two steps is part of a run that counts.
    is_on: Ex,
    /// The same, or a filter ends the run here.
    is_read: Ex,
    /// Whether the state lies within a step.
    is_within: Ex,
    /// The assertion for a beginning after which every run violates the formula. Progress has none.
    doom: Option<Rc<str>>,
}

impl Writer<'_> {
    /// The claim for the automata whose `conditions` are given by the position of their property.
    pub fn claim(&mut self, conditions: &[(usize, Vec<Condition>)], fairness: &Fairness) -> Block {
        if conditions.is_empty() {
            return Vec::new();
        }
        let (is_running, has_ended) = (self.global("halted", 1).not(), self.global("ended", 1));
        let is_within = if self.draft.has_pauses { self.global("busy", 255).is_not(0) } else { FALSE };
        let (mut entries, mut states) = (Vec::new(), Vec::new());
        for (at, conditions) in conditions {
            let (property, Some(automaton)) = (&self.system.properties.list[*at], &self.system.automata[*at])
            else {
                continue;
            };
            let counts = match property.kind {
                PropertyKind::Progress => has_ended.not(),
                _ if property.expects_inputs => self.global("silent", 1).not(),
                _ => TRUE,
            };
            let (is_on, is_within) = (is_running.and(is_within.not()).and(counts), is_within.clone());
            let components = components(automaton);
            let is_filtered =
                if self.system.properties.filters.is_empty() { FALSE } else { self.global("filtered", 1) };
            (self.place, self.draft.property) = (property.place, Some(*at));
            let message = format!("every run that begins like this violates {}", property.text);
            let doom =
                (property.kind == PropertyKind::Ltl).then(|| self.finding(FindingKind::Ltl, &message, false));
            self.draft.property = None;
            let (number, is_read) = (at + 1, is_on.or(is_filtered));
            let branch = Branch {
                number,
                automaton,
                conditions,
                fairness,
                components,
                is_on,
                is_read,
                is_within,
                doom,
            };
            entries.push((is_chosen(*at), vec![Stmt::Goto(branch.label(Node::default()))]));
            states.push(Stmt::Comment(format!("property {}: {}", at + 1, property.text)));
            states.extend(branch.states());
        }
        if self.goal == Goal::All {
            entries.push((TRUE, vec![Stmt::Goto(ANY_RUN.into())]));
            states.push(Stmt::Comment("Any run, so that every assertion is checked.".to_owned()));
            states.extend([Stmt::Label(ANY_RUN.into()), Stmt::Do(vec![vec![Stmt::Await(is_running)]])]);
        }
        let first =
            [Stmt::Comment("The claim moves once before init does.".to_owned()), Stmt::Choice(entries)];
        first.into_iter().chain(states).chain([Stmt::Label(DEAD_END.into()), Stmt::Await(FALSE)]).collect()
    }
}

fn components(automaton: &Automaton) -> Vec<Option<(usize, u64)>> {
    let edges = || (0..).zip(&automaton.states).flat_map(|(from, all)| all.iter().map(move |it| (from, it)));
    let graph: DiGraphMap<u32, ()> = edges().map(|(from, it)| (from, it.target)).collect();
    let mut components = vec![None; automaton.states.len()];
    for (number, members) in kosaraju_scc(&graph).into_iter().map(BTreeSet::from_iter).enumerate() {
        let inner = members.iter().flat_map(|it| &automaton.states[*it as usize]);
        let owed: Vec<u64> = inner.filter(|it| members.contains(&it.target)).map(|it| it.owed).collect();
        if owed.iter().copied().reduce(|a, b| a & b) == Some(0) {
            let promises = owed.iter().fold(0, |a, b| a | b);
            members.iter().for_each(|it| components[*it as usize] = Some((number, promises)));
        }
    }
    components
}

impl Branch<'_> {
    fn label(&self, node: Node) -> Label {
        let word = if node.accepts { "accept" } else { "state" };
        let timeless = if node.is_timeless { "_timeless" } else { "" };
        format!("{word}__{}_{}_{}{timeless}", self.number, node.state, node.level).into()
    }

    fn states(&self) -> Block {
        let (mut todo, mut seen, mut block) = (vec![Node::default()], BTreeSet::new(), Vec::new());
        while let Some(node) = todo.pop() {
            if !seen.insert(node) {
                continue;
            }
            let transitions = &self.automaton.states[node.state as usize];
            // A loop within a step is no run, so it must not accept.
            let mut moves = vec![(self.is_within.clone(), Node { accepts: false, ..node })];
            let (doomed, open): (Vec<_>, Vec<_>) = transitions
                .iter()
                .filter(|it| it.failing == 0)
                .partition(|it| self.doom.is_some() && self.automaton.is_doomed(it.target));
            moves.extend(open.into_iter().flat_map(|it| self.moves(node, it)));
            moves.retain(|it| !it.0.is_false());
            todo.extend(moves.iter().rev().map(|it| it.1));
            let jump = |(guard, next)| vec![Stmt::Await(guard), Stmt::Goto(self.label(next))];
            let doomed = doomed
                .into_iter()
                .filter_map(|it| Some(failure(self.is_read.and(self.admits(it)), self.doom.as_ref()?)));
            let options: Vec<Block> = self
                .errors(transitions)
                .into_iter()
                .chain(doomed)
                .chain(moves.into_iter().map(jump))
                .collect();
            let body = if options.is_empty() { Stmt::Await(FALSE) } else { Stmt::Do(options) };
            block.extend([Stmt::Label(self.label(node)), body]);
        }
        block
    }

    fn admits(&self, transition: &Guarded) -> Ex {
        Ex::all(transition.literals().map(|(at, truth)| self.conditions[at].is(truth)))
    }

    /// Where `transition` may lead from `node`, and when.
    fn moves(&self, node: Node, transition: &Guarded) -> Vec<(Ex, Node)> {
        let guard = self.is_on.and(self.admits(transition));
        let target = Node { state: transition.target, ..Node::default() };
        let [own, next] = [node.state, transition.target].map(|it| self.components[it as usize]);
        let Some((_, promises)) = own.filter(|_| own == next) else {
            return (!node.is_timeless).then_some((guard, target)).into_iter().collect();
        };
        let (mut moves, mut guard, mut duties) = (Vec::new(), guard, Vec::new());
        match &self.fairness.time {
            Some((_, may_tick)) if node.is_timeless => guard = guard.and(may_tick.not()),
            Some((has_ticked, may_tick)) => {
                // The tick comes first, so a run that is fair but for that comes to rest on level 0.
                duties.push(Duty::Probe(has_ticked.clone()));
                moves.push((
                    guard.and(may_tick.not()).and(node.level == 0),
                    Node { is_timeless: true, ..target },
                ));
            }
            None => {}
        }
        duties.extend(self.fairness.round.clone().map(Duty::Probe));
        duties.extend((0..u64::BITS).filter(|it| promises >> it & 1 == 1).map(Duty::Promise));
        let target = Node { is_timeless: node.is_timeless, ..target };
        for (level, duty) in duties.into_iter().enumerate().skip(node.level) {
            let is_met = match duty {
                Duty::Probe(probe) => probe,
                Duty::Promise(promise) => Ex::Bool(transition.owed >> promise & 1 == 0),
            };
            moves.push((guard.and(is_met.not()), Node { level, ..target }));
            guard = guard.and(is_met);
        }
        moves.push((guard, Node { accepts: true, ..target }));
        moves.reverse();
        moves
    }

    /// The options that report an error in a condition that the formula needs.
    fn errors(&self, transitions: &[Guarded]) -> Vec<Block> {
        let mut options = Vec::new();
        for transition in transitions {
            let mut failing = transition.failures().map(|at| &self.conditions[at]);
            let Some(first) = failing.next() else { continue };
            let is_open =
                self.is_read.and(self.admits(transition)).and(Ex::all(failing.map(Condition::fails)));
            for (value, error) in (2_i64..).zip(&first.errors) {
                options.push(failure(is_open.and(first.value.is(value)), error));
            }
        }
        options
    }
}

/// An option that fails an assertion, and follows the run no further.
fn failure(guard: Ex, finding: &Rc<str>) -> Block {
    vec![Stmt::Atomic(vec![Stmt::Await(guard), Stmt::Report(finding.clone())]), Stmt::Goto(DEAD_END.into())]
}

impl Condition {
    fn fails(&self) -> Ex {
        if self.errors.is_empty() { FALSE } else { self.value.above(1) }
    }

    fn is(&self, truth: bool) -> Ex {
        if self.errors.is_empty() { self.value.is(truth) } else { self.value.is(i64::from(truth)) }
    }
}
