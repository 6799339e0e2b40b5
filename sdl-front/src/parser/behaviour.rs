//! State machines: states, triggers and transitions.

use common::{Diagnostic, Span};
use nom::Parser;
use nom::sequence::{delimited, terminated};

use super::action::{action, assignment};
use super::channel::{signal_item, signal_items};
use super::expression::{expression, variable};
use super::heading::virtuality;
use super::input::{Input, Parsed, after, list, omissible, optional_list, spanned};
use super::name::{name, new_name};
use super::reader::Reader;
use super::refusal::{self, LATER, QSDL, Role};
use super::sentence::{ACTIONS, BODY_PARTS, CLOSERS, DEFINITIONS, comment, end};
use crate::ast::*;
use crate::diagnostic::syntax;
use crate::lexer::Kind;

fn start_heading(input: Input<'_>) -> Parsed<'_, Option<Virtuality>> {
    let (input, virtuality) = virtuality(input.next())?;
    let is_named = input.is(Kind::Word) && !input.token().starts_line() && input.next().is(Kind::Semicolon);
    let (input, ()) = refusal::clause(input, is_named, "the named entry points of SDL-2000 are", LATER)?;
    Ok((end(input)?.0, virtuality))
}

fn state_heading(input: Input<'_>) -> Parsed<'_, (Vec<Name>, bool)> {
    let (input, asterisk) = input.next().eat(Kind::Star);
    let (input, names) =
        if asterisk { optional_list(name).parse(input)? } else { list(new_name).parse(input)? };
    let (input, ()) = refusal::clause(input, input.key() == "awake", "QSDL's AWAKE is", QSDL)?;
    let is_typed = input.is(Kind::Colon) && input.next().kind().is_name();
    let (input, ()) = refusal::clause(input, is_typed, "the composite states of SDL-2000 are", LATER)?;
    Ok((end(input)?.0, (names, asterisk)))
}

fn stimulus(input: Input<'_>) -> Parsed<'_, Stimulus> {
    let (input, ((signal, variables), span)) =
        spanned((signal_item, optional_list(omissible(variable)))).parse(input)?;
    let (input, ()) =
        refusal::clause(input, input.is(Kind::Via), "the input via a gate of SDL-2010 is", LATER)?;
    Ok((input, Stimulus { signal, variables, span }))
}

/// In `INPUT PROCEDURE p, q` the keyword holds for both.
fn spread_procedure<'i>(mut items: impl Iterator<Item = &'i mut SignalItem>) {
    if items.next().is_some_and(|first| first.kind == SignalItemKind::Procedure) {
        items
            .filter(|item| item.kind == SignalItemKind::Plain)
            .for_each(|item| item.kind = SignalItemKind::Procedure);
    }
}

fn stimuli(input: Input<'_>) -> Parsed<'_, Vec<Stimulus>> {
    let (input, mut stimuli) = list(stimulus).parse(input)?;
    spread_procedure(stimuli.iter_mut().map(|stimulus| &mut stimulus.signal));
    Ok((input, stimuli))
}

fn trigger_heading(start: Input<'_>) -> Parsed<'_, (Option<Virtuality>, TriggerKind)> {
    let input = if start.is(Kind::Priority) { Kind::Input.parse(start.next())?.0 } else { start.next() };
    let is_name = matches!(input.next().kind(), Kind::Semicolon | Kind::Comma | Kind::Comment | Kind::Equal);
    let (input, virtuality) = if is_name { (input, None) } else { virtuality(input)? };
    let (input, kind) = match (start.kind(), input.kind()) {
        (Kind::Priority, _) => stimuli.map(TriggerKind::PriorityInput).parse(input)?,
        (Kind::Input, Kind::Star) => (input.next(), TriggerKind::InputAsterisk),
        (Kind::Input, _) if input.is_keyword(Kind::None) => (input.next(), TriggerKind::Spontaneous),
        (Kind::Input, _) => stimuli.map(TriggerKind::Input).parse(input)?,
        (Kind::Save, Kind::Star) => (input.next(), TriggerKind::SaveAsterisk),
        (Kind::Save, _) => {
            let (input, mut items) = signal_items(input)?;
            spread_procedure(items.iter_mut());
            (input, TriggerKind::Save(items))
        }
        _ => continuous_signal(input)?,
    };
    Ok((end(input)?.0, (virtuality, kind)))
}

fn continuous_signal(input: Input<'_>) -> Parsed<'_, TriggerKind> {
    let (input, condition) = expression(input)?;
    let keyword = comment(input)?.0.skip(Kind::Semicolon);
    let has_priority =
        keyword.is(Kind::Priority) && !matches!(keyword.next().kind(), Kind::Input | Kind::Output);
    let (input, priority) =
        if has_priority { after(Kind::Priority, expression).parse(keyword)? } else { (input, None) };
    Ok((input, TriggerKind::Continuous { condition, priority }))
}

impl Transition {
    /// Adds an action that could not be read.
    pub(super) fn push_error(&mut self, span: Span, may_be_control: bool) {
        self.actions.push(Action { kind: ActionKind::Error, span });
        self.incomplete |= may_be_control;
    }
}

impl Reader<'_> {
    /// Reads a start transition, state or free action.
    pub(super) fn body_part(&mut self, body: &mut Body) {
        let start = self.input;
        match start.kind() {
            Kind::Start => {
                if body.start.is_some() {
                    self.error("there is a `START` already");
                    body.incomplete = true;
                }
                let virtuality = self.sentence(start_heading).flatten();
                let span = start.span_to(self.input);
                let transition = self.transition();
                body.start.get_or_insert(Start { virtuality, transition, span });
            }
            Kind::State => self.state(body),
            _ if start.is(Kind::Connection) || start.is_label() => self.free_action(body),
            kind => {
                body.incomplete = true;
                if BODY_PARTS.contains(&kind) && self.has_trigger() {
                    self.error(format!("{} must follow a `STATE`", start.described()));
                    self.triggers(body);
                    self.end_state(&[]);
                } else {
                    self.error(format!(
                        "{} must be part of a transition, after `START` or `INPUT`",
                        start.described()
                    ));
                    self.transition();
                }
            }
        }
        if self.input.at == start.at {
            self.skip_sentence(start);
        }
        body.span = body.span.to(start.span_to(self.input));
    }

    fn free_action(&mut self, body: &mut Body) {
        if !self.input.is_label() {
            self.advance();
        }
        let label = Some(self.input).filter(|at| at.is_label()).map(Input::name);
        if label.is_none() {
            self.error(format!("expected a label after `CONNECTION`, found {}", self.input.described()));
        }
        let transition = self.transition();
        match label {
            Some(_) => body.free_actions.push(transition),
            None => body.incomplete = true,
        }
        if self.opener() == Kind::EndConnection {
            self.close(label.as_ref());
        }
    }

    /// Refuses and skips a composite state, if one begins here.
    pub(super) fn composite_state(&mut self) -> bool {
        let (start, next) = (self.input, self.input.next());
        if !start.is(Kind::State) {
            return false;
        }
        let is_marked = matches!(next.kind(), Kind::Substructure | Kind::Type)
            || next.key() == "aggregation" && next.next().kind().is_word();
        let after_name = next.next().skip(Kind::Semicolon);
        let has_substructure = after_name.is(Kind::Substructure) && self.open.last() != Some(&Kind::EndBlock);
        if is_marked && !next.next().is(Kind::Semicolon) || has_substructure {
            start.refuse("the composite states of SDL-2000 are", LATER);
            if start.find(|at| matches!(at.kind(), Kind::Semicolon | Kind::Referenced)).is(Kind::Referenced) {
                self.skip_sentence(start);
            } else {
                self.skip_construct("substructure", "endsubstructure");
            }
            self.end_state(&[]);
            return true;
        }
        false
    }

    fn state(&mut self, body: &mut Body) {
        let start = self.input;
        let heading = self.sentence(state_heading);
        let span = start.span_to(self.input);
        let triggers = self.triggers(body);
        body.incomplete |= heading.is_none();
        let (names, asterisk) = heading.unwrap_or_default();
        self.end_state(if asterisk { &[] } else { &names });
        if asterisk || !names.is_empty() {
            body.states.push(State { names, asterisk, triggers, span });
        }
    }

    fn end_state(&mut self, names: &[Name]) {
        if self.opener() == Kind::EndState {
            let written = self.input.next().key();
            self.close(names.iter().find(|name| name.key() == written).or(names.first()));
        }
    }

    fn has_trigger(&self) -> bool {
        matches!(self.input.kind(), Kind::Input | Kind::Save | Kind::Provided)
            || self.input.is(Kind::Priority) && !self.input.next().is(Kind::Output)
    }

    fn triggers(&mut self, body: &mut Body) -> Vec<Trigger> {
        let mut triggers = Vec::new();
        loop {
            let (keyword, start) = (self.opener(), self.input);
            if self.has_trigger() {
                let trigger = self.trigger();
                body.incomplete |= matches!(trigger.kind, TriggerKind::Error);
                triggers.push(trigger);
                continue;
            }
            if keyword == Kind::Connect
                && !start
                    .next()
                    .find(|at| matches!(at.kind(), Kind::And | Kind::Semicolon | Kind::Connect))
                    .is(Kind::And)
            {
                start.refuse("leaving a composite state of SDL-2000 is", LATER);
                self.skip_sentence(start);
            } else if ACTIONS.contains(&keyword) {
                self.error(format!("expected `INPUT`, `SAVE` or `PROVIDED`, found {}", start.described()));
            } else if self.ends_transition(keyword) || start.is_label() || refusal::lookup(start).is_some() {
                return triggers;
            } else {
                self.nonsense("`INPUT`, `SAVE` or `PROVIDED`");
            }
            body.incomplete = true;
            self.transition();
        }
    }

    fn trigger(&mut self) -> Trigger {
        let start = self.input;
        let (virtuality, kind) = self.sentence(trigger_heading).unwrap_or((None, TriggerKind::Error));
        let span = start.span_to(self.input);
        let mut provided = None;
        if matches!(start.kind(), Kind::Input | Kind::Priority) && self.opener() == Kind::Provided {
            let condition = self.input;
            if start.is(Kind::Priority) {
                self.error("a priority input cannot have an enabling condition");
            }
            provided = self
                .sentence(delimited(Kind::Provided, expression, end))
                .or(Some(Expr::error(condition.span())));
        }
        let transition = if start.is(Kind::Save) {
            Transition { span: span.after(), ..Transition::default() }
        } else {
            self.transition()
        };
        Trigger { kind, virtuality, provided, transition, span }
    }

    pub(super) fn in_decision(&self) -> bool {
        matches!(self.open.last(), Some(Kind::EndDecision | Kind::EndAlternative))
    }

    /// Whether the sentence that begins here with `keyword` is no part of a transition.
    pub(super) fn ends_transition(&self, keyword: Kind) -> bool {
        match keyword {
            Kind::End => true,
            Kind::Priority => self.has_trigger(),
            Kind::LeftParen | Kind::Else | Kind::EndDecision | Kind::EndAlternative => self.in_decision(),
            Kind::Word | Kind::Interface => {
                refusal::lookup(self.input).is_some_and(|refused| refused.role == Role::Definition)
            }
            _ => [BODY_PARTS, DEFINITIONS, CLOSERS].iter().any(|keywords| keywords.contains(&keyword)),
        }
    }

    pub(super) fn transition(&mut self) -> Transition {
        let (mut transition, start) = (Transition::default(), self.input);
        loop {
            let keyword = self.opener();
            match keyword {
                _ if ACTIONS.contains(&keyword) => self.action(&mut transition),
                _ if self.ends_transition(keyword) => break,
                Kind::Priority => self.action(&mut transition),
                _ => self.other_than_action(&mut transition),
            }
        }
        transition.incomplete |= self.input.is(Kind::End);
        transition.span = start.span_to(self.input);
        transition
    }

    /// Reads a sentence or decision that begins with the keyword of an action.
    pub(super) fn action(&mut self, transition: &mut Transition) {
        let start = self.input;
        match (start.kind(), start.next().kind()) {
            (Kind::Decision | Kind::Alternative, _) => self.decision(transition),
            (Kind::Task, Kind::LeftBrace) => {
                self.advance();
                self.compound(transition);
                self.input = comment(self.input).map_or(self.input, |(rest, ())| rest);
            }
            _ => self.simple_action(transition),
        }
    }

    fn simple_action(&mut self, transition: &mut Transition) {
        let start = self.input;
        if start.is(Kind::Task) && start.next().is(Kind::For) {
            start.next().refuse(
                "OpenGEODE's FOR ... ENDFOR is",
                "write `TASK { for (dcl i Integer := 0, i < n, i + 1) ... }`",
            );
            self.skip_construct("for", "endfor");
            return transition.push_error(start.span(), true);
        }
        match self.sentence(action) {
            Some(actions) => transition.actions.extend(actions),
            None => {
                let is_control = |at: Input<'_>| {
                    matches!(
                        at.kind(),
                        Kind::NextState
                            | Kind::Join
                            | Kind::Stop
                            | Kind::Return
                            | Kind::Invalid
                            | Kind::Colon
                    )
                };
                let lost_control = start.onward().take(self.input.at - start.at).any(is_control);
                transition.push_error(start.span_to(self.input), lost_control);
            }
        }
    }

    /// Reads a label, or reports what stands in place of an action.
    fn other_than_action(&mut self, transition: &mut Transition) {
        let start = self.input;
        match start.kind() {
            _ if start.is_label() => return self.label(transition),
            Kind::LeftBrace => return self.compound(transition),
            _ if let Some(refused) = refusal::lookup(start) => {
                self.refuse(refused);
                return transition.push_error(start.span_to(self.input), refused.role != Role::Action);
            }
            Kind::LeftParen | Kind::Else => {
                self.error("this answer belongs to no `DECISION`");
                let mut decision =
                    Decision { question: None, answers: Vec::new(), otherwise: None, incomplete: true };
                self.answers(&mut decision, start, Kind::EndDecision);
                self.eat(Kind::EndDecision);
            }
            Kind::EndDecision | Kind::EndAlternative => {
                self.error(format!("{} has nothing to close", start.described()));
                self.advance();
            }
            _ if start.kind().is_name()
                && start.find(|at| !at.kind().is_name() && !at.is(Kind::Bang)).is(Kind::Assign) =>
            {
                let needs_task =
                    Diagnostic::new(syntax::SYNTAX, start.span(), "an assignment must begin with `TASK`");
                start.report(needs_task);
                self.sentence((list(assignment), end));
            }
            _ => self.nonsense("an action"),
        }
        transition.push_error(start.span_to(self.input), true);
    }

    pub(super) fn label(&mut self, transition: &mut Transition) {
        if let Some((name, span)) = self.sentence(spanned(terminated(name, Kind::Colon))) {
            transition.actions.push(Action { kind: ActionKind::Label(name), span });
        }
    }
}
