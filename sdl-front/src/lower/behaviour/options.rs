//! ALTERNATIVE, which keeps one branch of a transition, and drops the states that only the others reach.

use common::Span;
use if_ir::{Comparison, Condition, Expr, compare};
use rustc_hash::{FxHashMap, FxHashSet};

use super::decision::Choice;
use crate::ast::{self, ActionKind, Decision};
use crate::diagnostic::semantics;
use crate::lower::names::Layer;
use crate::lower::{Lowerer, all};

/// Where a transition may begin.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin<'a> {
    Start,
    State(&'a str),
    Label(&'a str),
}

/// A NEXTSTATE or JOIN.
#[derive(Clone, Copy)]
struct Edge<'a> {
    to: Origin<'a>,
    /// It is in no dropped branch.
    is_kept: bool,
}

type Successors<'a> = FxHashMap<Origin<'a>, Vec<Edge<'a>>>;

/// What the start leads to over the edges that pass `test`.
fn reached<'a>(successors: &Successors<'a>, test: impl Fn(&Edge) -> bool) -> FxHashSet<Origin<'a>> {
    let (mut seen, mut todo) = (FxHashSet::default(), vec![Origin::Start]);
    while let Some(origin) = todo.pop() {
        if seen.insert(origin) {
            todo.extend(successors.get(&origin).into_iter().flatten().filter(|it| test(it)).map(|it| it.to));
        }
    }
    seen
}

/// Where one transition can be entered, and where it leads.
struct Ends<'a> {
    entries: Vec<Origin<'a>>,
    exits: Vec<Edge<'a>>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn alternative(&mut self, text: &'a Decision, span: Span) -> Option<()> {
        let Some(kept) = self.kept_branch(text, span) else {
            // What follows may or may not be reached.
            (self.frame.cursor, self.frame.is_live, self.frame.graph.incomplete) = (None, false, true);
            return None;
        };
        self.actions(&kept.transition);
        Some(())
    }

    fn kept_branch(&mut self, text: &'a Decision, span: Span) -> Option<&'a ast::Answer> {
        let key = std::ptr::from_ref(text).addr();
        if let Some(known) = self.frame.graph.options.get(&key) {
            return *known;
        }
        let kept = self.in_scope(self.frame.scope, |this| this.decide_option(text, span));
        self.frame.graph.options.insert(key, kept);
        kept
    }

    fn decide_option(&mut self, text: &'a Decision, span: Span) -> Option<&'a ast::Answer> {
        let Choice::Formal(question, answers) = self.choice(text, span)? else {
            return self.refuse(span, "an ALTERNATIVE without a value to go by");
        };
        let question = self.evaluated(question, span)?;
        let mut holds =
            |relation, bound: Expr| compare(relation, &question, &self.evaluated(bound, span)?).ok();
        let mut fitting = Vec::new();
        for (answer, conditions) in text.answers.iter().zip(answers) {
            let matching = all(conditions.into_iter().map(|condition| match condition {
                Condition::Is(relation, bound) => holds(relation, bound),
                Condition::Between(low, high) => {
                    Some(holds(Comparison::GreaterOrEqual, low)? && holds(Comparison::LessOrEqual, high)?)
                }
            }))?;
            if matching.contains(&true) {
                fitting.push(answer);
            }
        }
        match (&fitting[..], &text.otherwise) {
            (&[only], _) | (&[], Some(only)) => Some(only),
            ([], None) if text.incomplete => None,
            ([], None) => {
                self.fail(semantics::BAD_CONSTANT, span, "no answer of this ALTERNATIVE fits its value")
            }
            ([_, second, ..], _) => {
                let message = "two answers of this ALTERNATIVE fit its value, but only one can be kept";
                self.fail(semantics::BAD_CONSTANT, second.span, message)
            }
        }
    }

    /// Decides each ALTERNATIVE of a body, and notes the states and labels that go with the dropped branches.
    pub(super) fn decide_options(&mut self, layers: &[Layer<'a>]) {
        let mut transitions = Vec::new();
        for (layer, body) in layers.iter().filter_map(|layer| Some((layer, layer.text.body.as_ref()?))) {
            self.frame.scope = layer.scope;
            let mut add = |entries: Vec<Origin<'a>>, text| {
                let (mut ends, is_kept) = (Ends { entries, exits: Vec::new() }, true);
                self.find_ends(text, is_kept, &mut ends);
                transitions.push(ends);
            };
            body.start.iter().for_each(|start| add(vec![Origin::Start], &start.transition));
            body.free_actions.iter().for_each(|free| add(Vec::new(), free));
            for state in &body.states {
                let named = state.names.iter().map(|it| Origin::State(it.key()));
                let entries: Vec<_> = if state.asterisk { vec![Origin::Start] } else { named.collect() };
                state.triggers.iter().for_each(|trigger| add(entries.clone(), &trigger.transition));
            }
        }
        if self.frame.graph.options.is_empty() {
            return;
        }
        self.lints.dropped.extend(layers.iter().filter_map(|layer| Some(layer.text.body.as_ref()?.span)));
        let mut successors = Successors::default();
        for ends in transitions {
            ends.entries.iter().for_each(|&entry| successors.entry(entry).or_default().extend(&ends.exits));
            // A state stays while a JOIN leads into one of its transitions.
            let states = ends.entries.iter().filter(|it| matches!(it, Origin::State(_)));
            for &label in ends.entries.iter().filter(|it| matches!(it, Origin::Label(_))) {
                successors
                    .entry(label)
                    .or_default()
                    .extend(states.clone().map(|&to| Edge { to, is_kept: true }));
            }
        }
        let kept = reached(&successors, |it| it.is_kept);
        for origin in reached(&successors, |_| true).difference(&kept) {
            match *origin {
                Origin::State(key) => self.frame.graph.dropped_states.insert(key),
                Origin::Label(key) => self.frame.graph.dropped_labels.insert(key),
                Origin::Start => false,
            };
        }
    }

    fn find_ends(&mut self, text: &'a ast::Transition, is_kept: bool, ends: &mut Ends<'a>) {
        for action in &text.actions {
            match &action.kind {
                ActionKind::Label(name) => ends.entries.push(Origin::Label(name.key())),
                ActionKind::Join(name) => ends.exits.push(Edge { to: Origin::Label(name.key()), is_kept }),
                ActionKind::NextState(Some(name)) => {
                    ends.exits.push(Edge { to: Origin::State(name.key()), is_kept })
                }
                ActionKind::Decision(it) | ActionKind::Alternative(it) => {
                    let is_option = matches!(action.kind, ActionKind::Alternative(_));
                    let kept = (is_option && is_kept).then(|| self.kept_branch(it, action.span));
                    for answer in it.answers.iter().chain(&it.otherwise) {
                        let stays =
                            kept.is_none_or(|kept| kept.is_some_and(|kept| std::ptr::eq(kept, answer)));
                        self.find_ends(&answer.transition, is_kept && stays, ends);
                    }
                }
                ActionKind::For(it) => self.find_ends(&it.body, is_kept, ends),
                ActionKind::Compound(it) => self.find_ends(&it.body, is_kept, ends),
                ActionKind::If(it) => {
                    self.find_ends(&it.then, is_kept, ends);
                    self.find_ends(&it.otherwise, is_kept, ends);
                }
                ActionKind::Loop(it) => {
                    self.find_ends(&it.body, is_kept, ends);
                    self.find_ends(&it.finally, is_kept, ends);
                }
                _ => {}
            }
        }
    }
}
