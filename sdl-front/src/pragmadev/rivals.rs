//! A state with several symbols for one signal. PragmaDev Studio runs such a diagram, and picks one of them.

use common::{Diagnostic, Severity, Span};
use rustc_hash::FxHashMap;

use crate::ast::{
    ActionKind, Answer, BinaryOp, Body, Decision, Expr, ExprKind, Name, Range, RangeCondition, State,
    Stimulus, Text, Transition, Trigger, TriggerKind,
};
use crate::diagnostic::semantics;

/// The position of a state among those of a body, and that of a trigger in it.
type Position = (usize, usize);

/// Makes rival inputs one that may take any of their transitions, and lets an input win over a save. What is more
/// intricate, such as rivals with other variables or in lists, stays an error.
pub(super) fn settle(body: &mut Body, diagnostics: &mut Vec<Diagnostic>) {
    let mut inputs = FxHashMap::<(Name, Name), Vec<Position>>::default();
    for (part, state) in body.states.iter().enumerate() {
        for (at, trigger) in state.triggers.iter().enumerate() {
            if let Some((name, stimulus)) = only_name(state).zip(only_stimulus(trigger)) {
                inputs.entry((name.clone(), stimulus.signal.name.name.clone())).or_default().push((part, at));
            }
        }
    }
    let mut warn = |span, message| {
        diagnostics.push(Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::new(semantics::DUPLICATE_TRIGGER, span, message)
        });
    };
    for ((state, signal), rivals) in inputs.iter().filter(|it| it.1.len() > 1) {
        let mut triggers = rivals.iter().map(|&(part, at)| &body.states[part].triggers[at]);
        let first = triggers.next().and_then(variables);
        if first.is_some() && triggers.clone().all(|it| variables(it) == first) {
            triggers.for_each(|it| {
                warn(
                    it.span,
                    format!("state `{state}` has another input of `{signal}`, and either may be taken"),
                )
            });
            merge(body, rivals);
        }
    }
    for state in &mut body.states {
        let Some(name) = only_name(state).cloned() else { continue };
        state.triggers.retain_mut(|trigger| {
            let TriggerKind::Save(items) = &mut trigger.kind else { return true };
            for item in items.extract_if(.., |it| inputs.contains_key(&(name.clone(), it.name.name.clone())))
            {
                warn(
                    item.name.span(),
                    format!("state `{name}` has an input of `{}`, so it is never saved", item.name),
                );
            }
            !items.is_empty()
        });
    }
}

fn only_name(state: &State) -> Option<&Name> {
    state.names.first().filter(|_| state.names.len() == 1 && !state.asterisk)
}

fn only_stimulus(trigger: &Trigger) -> Option<&Stimulus> {
    match &trigger.kind {
        TriggerKind::Input(list)
            if list.len() == 1 && trigger.provided.is_none() && trigger.virtuality.is_none() =>
        {
            list.first()
        }
        _ => None,
    }
}

/// The variables of an input, if they are all whole ones.
fn variables(trigger: &Trigger) -> Option<Vec<&Name>> {
    only_stimulus(trigger)?.variables.iter().map(|it| it.as_ref()?.as_name()).collect()
}

/// The decision is informal, so that a finding which depends on it says so. The other triggers become empty saves.
fn merge(body: &mut Body, rivals: &[Position]) {
    let informal = |text: String, span: Span| Expr {
        kind: ExprKind::String(Box::default(), Text { value: text.into(), span }),
        span,
    };
    let mut answers = Vec::new();
    for (number, &(part, at)) in (1..).zip(rivals) {
        let Trigger { kind, transition, span, .. } = &mut body.states[part].triggers[at];
        let ranges = vec![Range::Open(BinaryOp::Equal, informal(format!("input {number}"), *span))];
        answers.push(Answer {
            condition: Some(RangeCondition { ranges, span: *span }),
            transition: std::mem::take(transition),
            span: *span,
        });
        if number > 1 {
            *kind = TriggerKind::Save(Vec::new());
        }
    }
    let first = &mut body.states[rivals[0].0].triggers[rivals[0].1];
    let question = Some(informal("which of the inputs".to_owned(), first.span));
    let decision = Decision { question, answers, otherwise: None, incomplete: false };
    first.transition = Transition::of(first.span, [ActionKind::Decision(Box::new(decision))]);
}
