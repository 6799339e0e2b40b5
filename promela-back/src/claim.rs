//! The never claim: the automata of the properties, each accepting only fair runs.
//!
//! Spin has one set of accepting states. So within each component of an automaton that can accept, a level counts
//! through all that must happen again and again. That time passes if it can is no such condition: a second copy of
//! the component takes the runs on which it never can.

use std::collections::BTreeSet;
use std::rc::Rc;

use if_ir::{Automaton, AutomatonEdge, FindingKind, PropertyKind};
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::behaviour::{Condition, Fairness, TimeFairness};
use crate::syntax::{Block, FALSE, Label, Stmt, TRUE, Term};
use crate::writer::Writer;
use crate::{Goal, PROPERTY};

/// Follows every run, since pan checks assertions only as far as the claim goes along.
const ANY_RUN: &str = "any__0";
const DEAD_END: &str = "dead__0";

/// Whether the user lets the property at this position count.
pub fn is_chosen(at: usize) -> Term {
    Term::word(PROPERTY).is(0).or(Term::word(PROPERTY).is(at as i64 + 1))
}

/// A state of the claim.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Node {
    state: u32,
    /// Whether time can never pass again.
    is_timeless: bool,
    /// How many of the component's acceptance conditions have been met since it last accepted.
    level: usize,
    accepts: bool,
}

/// A strongly connected component of an automaton in which it can accept.
#[derive(Clone, Copy, PartialEq)]
struct Component {
    number: usize,
    /// The promises that it puts off somewhere.
    promises: u64,
}

/// The part of the claim for one property.
struct Branch<'a> {
    number: usize,
    automaton: &'a Automaton,
    conditions: &'a [Condition],
    fairness: &'a Fairness,
    /// By state.
    components: Vec<Option<Component>>,
    /// Whether the state between two steps is part of a run that counts.
    counts: Term,
    /// The same, or a filter ends the run here.
    is_read: Term,
    /// Whether the state lies within a step.
    is_within: Term,
    /// The assertion for a bad prefix, after which every run violates the formula. Progress has none.
    bad_prefix: Option<Rc<str>>,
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
            let is_relevant = match property.kind {
                PropertyKind::Progress => has_ended.not(),
                _ if property.expects_inputs => self.global("silent", 1).not(),
                _ => TRUE,
            };
            let counts = is_running.and(is_within.not()).and(is_relevant);
            let is_filtered =
                if self.system.properties.filters.is_empty() { FALSE } else { self.global("filtered", 1) };
            (self.at.place, self.at.property) = (property.place, Some(*at));
            let message = format!("every run that begins like this violates {}", property.text);
            let bad_prefix =
                (property.kind == PropertyKind::Ltl).then(|| self.finding(FindingKind::Ltl, &message));
            self.at.property = None;
            let branch = Branch {
                number: at + 1,
                automaton,
                conditions,
                fairness,
                components: components(automaton),
                is_read: counts.or(is_filtered),
                counts,
                is_within: is_within.clone(),
                bad_prefix,
            };
            entries.push((is_chosen(*at), vec![Stmt::Goto(branch.label(Node::default()))]));
            states.push(Stmt::Comment(format!("property {}: {}", at + 1, property.text)));
            states.extend(branch.states());
        }
        if self.request.goal == Goal::All {
            entries.push((TRUE, vec![Stmt::Goto(ANY_RUN.into())]));
            states.push(Stmt::Comment("Any run, so that every assertion is checked.".to_owned()));
            states.extend([Stmt::Label(ANY_RUN.into()), Stmt::Do(vec![vec![Stmt::Await(is_running)]])]);
        }
        let first =
            [Stmt::Comment("The claim moves once before init does.".to_owned()), Stmt::Choice(entries)];
        first.into_iter().chain(states).chain([Stmt::Label(DEAD_END.into()), Stmt::Await(FALSE)]).collect()
    }
}

fn components(automaton: &Automaton) -> Vec<Option<Component>> {
    let edges = || (0..).zip(&automaton.states).flat_map(|(from, all)| all.iter().map(move |it| (from, it)));
    let graph: DiGraphMap<u32, ()> = edges().map(|(from, it)| (from, it.target)).collect();
    let mut components = vec![None; automaton.states.len()];
    for (number, members) in kosaraju_scc(&graph).into_iter().map(BTreeSet::from_iter).enumerate() {
        let inner = members.iter().flat_map(|it| &automaton.states[*it as usize]);
        let postponed: Vec<u64> =
            inner.filter(|it| members.contains(&it.target)).map(|it| it.postponed).collect();
        if postponed.iter().copied().reduce(|a, b| a & b) == Some(0) {
            let promises = postponed.iter().fold(0, |a, b| a | b);
            members.iter().for_each(|it| components[*it as usize] = Some(Component { number, promises }));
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
            let mut options = self.errors(transitions);
            for it in transitions.iter().filter(|it| it.failing == 0) {
                match self.bad_prefix.as_ref().filter(|_| self.automaton.accepts_all_from(it.target)) {
                    Some(finding) => options.push(failure(self.is_read.and(self.admits(it)), finding)),
                    None => moves.extend(self.moves(node, it)),
                }
            }
            moves.retain(|(guard, _)| !guard.is_false());
            todo.extend(moves.iter().rev().map(|(_, next)| *next));
            for (guard, next) in moves {
                options.push(vec![Stmt::Await(guard), Stmt::Goto(self.label(next))]);
            }
            let body = if options.is_empty() { Stmt::Await(FALSE) } else { Stmt::Do(options) };
            block.extend([Stmt::Label(self.label(node)), body]);
        }
        block
    }

    fn admits(&self, transition: &AutomatonEdge) -> Term {
        Term::all(transition.literals().map(|(at, truth)| self.conditions[at].is(truth)))
    }

    /// Where `transition` may lead from `node`, and when.
    fn moves(&self, node: Node, transition: &AutomatonEdge) -> Vec<(Term, Node)> {
        let guard = self.counts.and(self.admits(transition));
        let target = Node { state: transition.target, ..Node::default() };
        let [own, next] = [node.state, transition.target].map(|it| self.components[it as usize]);
        let Some(Component { promises, .. }) = own.filter(|_| own == next) else {
            return if node.is_timeless { Vec::new() } else { vec![(guard, target)] };
        };
        let (mut moves, mut guard, mut acceptance) = (Vec::new(), guard, Vec::new());
        match &self.fairness.time {
            Some(TimeFairness { may_tick, .. }) if node.is_timeless => guard = guard.and(may_tick.not()),
            Some(TimeFairness { has_ticked, may_tick }) => {
                // The tick comes first, so a run that is fair but for that ends up on level 0.
                acceptance.push(has_ticked.clone());
                let stops_time = guard.and(may_tick.not()).and(node.level == 0);
                moves.push((stops_time, Node { is_timeless: true, ..target }));
            }
            None => {}
        }
        acceptance.extend(self.fairness.round.clone());
        let open_promises = (0..u64::BITS).filter(|it| promises >> it & 1 == 1);
        acceptance.extend(open_promises.map(|it| Term::Bool(transition.postponed >> it & 1 == 0)));
        let target = Node { is_timeless: node.is_timeless, ..target };
        for (level, is_met) in acceptance.into_iter().enumerate().skip(node.level) {
            moves.push((guard.and(is_met.not()), Node { level, ..target }));
            guard = guard.and(is_met);
        }
        moves.push((guard, Node { accepts: true, ..target }));
        moves.reverse();
        moves
    }

    /// The options that report an error in a condition that the formula needs.
    fn errors(&self, transitions: &[AutomatonEdge]) -> Vec<Block> {
        let mut options = Vec::new();
        for transition in transitions {
            let mut failing = transition.failures().map(|at| &self.conditions[at]);
            let Some(first) = failing.next() else { continue };
            let is_open =
                self.is_read.and(self.admits(transition)).and(Term::all(failing.map(Condition::fails)));
            for (value, error) in (2_i64..).zip(&first.errors) {
                options.push(failure(is_open.and(first.value.is(value)), error));
            }
        }
        options
    }
}

/// An option that fails an assertion, and follows the run no further.
fn failure(guard: Term, finding: &Rc<str>) -> Block {
    vec![Stmt::Atomic(vec![Stmt::Await(guard), Stmt::Report(finding.clone())]), Stmt::Goto(DEAD_END.into())]
}

impl Condition {
    fn fails(&self) -> Term {
        if self.errors.is_empty() { FALSE } else { self.value.above(1) }
    }

    fn is(&self, truth: bool) -> Term {
        if self.errors.is_empty() { self.value.is(truth) } else { self.value.is(i64::from(truth)) }
    }
}
