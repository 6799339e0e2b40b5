//! State machines: states, triggers and transitions.

use common::Span;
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
use super::statement::{ACTIONS, BODY_PARTS, comment, end, is_outside_transitions, optional_end};
use crate::ast::*;
use crate::lexer::Kind;

fn start_heading(input: Input<'_>) -> Parsed<'_, Option<Virtuality>> {
    let (input, virtuality) = virtuality(input.next())?;
    let is_named = input.is(Kind::Word) && !input.token().starts_line() && input.next().is(Kind::Semicolon);
    let (input, ()) = refusal::clause(input, is_named, "the named entry points of SDL-2000 are", LATER)?;
    end(input).map(|(rest, ())| (rest, virtuality))
}

/// The names of a state, and whether they follow an asterisk.
fn state_heading(input: Input<'_>) -> Parsed<'_, (Vec<Name>, bool)> {
    let (input, asterisk) = input.next().eat(Kind::Star);
    let (input, names) =
        if asterisk { optional_list(name).parse(input)? } else { list(new_name).parse(input)? };
    let (input, ()) = refusal::clause(input, input.key() == "awake", "QSDL's AWAKE is", QSDL)?;
    let is_typed = input.is(Kind::Colon) && input.next().kind().is_name();
    let (input, ()) = refusal::clause(input, is_typed, "the composite states of SDL-2000 are", LATER)?;
    end(input).map(|(rest, ())| (rest, (names, asterisk)))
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
        for item in items.filter(|item| item.kind == SignalItemKind::Plain) {
            item.kind = SignalItemKind::Procedure;
        }
    }
}

fn stimuli(input: Input<'_>) -> Parsed<'_, Vec<Stimulus>> {
    let (input, mut stimuli) = list(stimulus).parse(input)?;
    spread_procedure(stimuli.iter_mut().map(|stimulus| &mut stimulus.signal));
    Ok((input, stimuli))
}

fn trigger_heading(start: Input<'_>) -> Parsed<'_, (Option<Virtuality>, TriggerKind)> {
    let input = if start.is(Kind::Priority) { start.next().expect(Kind::Input)? } else { start.next() };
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
    end(input).map(|(rest, ())| (rest, (virtuality, kind)))
}

fn continuous_signal(input: Input<'_>) -> Parsed<'_, TriggerKind> {
    let (input, condition) = expression(input)?;
    let keyword = optional_end(input)?;
    let has_priority =
        keyword.is(Kind::Priority) && !matches!(keyword.next().kind(), Kind::Input | Kind::Output);
    let (input, priority) =
        if has_priority { after(Kind::Priority, expression).parse(keyword)? } else { (input, None) };
    Ok((input, TriggerKind::Continuous { condition, priority }))
}

impl Transition {
    /// Adds an action that could not be read, and may have been a terminator or label.
    pub(super) fn push_gap(&mut self, span: Span) {
        self.push(ActionKind::Error, span);
        self.incomplete = true;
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
                let virtuality = self.parse_or_skip(start_heading).flatten();
                let span = start.span_to(self.input);
                let transition = self.transition();
                body.start.get_or_insert(Start { virtuality, transition, span });
            }
            Kind::State => self.state(body),
            _ if start.is(Kind::Connection) || start.is_label() => self.free_action(body),
            kind => {
                body.incomplete = true;
                if BODY_PARTS.contains(&kind) && self.has_trigger() {
                    self.misplaced("must follow a `STATE`");
                    self.triggers(body);
                    self.end_state(&[]);
                } else {
                    self.misplaced("must be part of a transition, after `START` or `INPUT`");
                    self.transition();
                }
            }
        }
        if self.input.at == start.at {
            self.skip_statement(start);
        }
        body.span = body.span.to(start.span_to(self.input));
    }

    fn free_action(&mut self, body: &mut Body) {
        if !self.input.is_label() {
            self.advance();
        }
        let label = Some(self.input).filter(|at| at.is_label()).map(Input::name);
        if label.is_none() {
            self.expected("a label after `CONNECTION`");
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
                self.skip_statement(start);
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
        let heading = self.parse_or_skip(state_heading);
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
            // The CONNECT of a channel has an AND.
            let is_stop = |at: Input<'_>| matches!(at.kind(), Kind::And | Kind::Semicolon | Kind::Connect);
            if keyword == Kind::Connect && !start.next().find(is_stop).is(Kind::And) {
                start.refuse("leaving a composite state of SDL-2000 is", LATER);
                self.skip_statement(start);
            } else if ACTIONS.contains(&keyword) {
                self.expected("`INPUT`, `SAVE` or `PROVIDED`");
            } else if self.ends_transition(keyword) || start.is_label() || refusal::lookup(start).is_some() {
                return triggers;
            } else {
                self.skip_unexpected("`INPUT`, `SAVE` or `PROVIDED`");
            }
            body.incomplete = true;
            self.transition();
        }
    }

    fn trigger(&mut self) -> Trigger {
        let start = self.input;
        let (virtuality, kind) = self.parse_or_skip(trigger_heading).unwrap_or((None, TriggerKind::Error));
        let span = start.span_to(self.input);
        let mut provided = None;
        if matches!(start.kind(), Kind::Input | Kind::Priority) && self.opener() == Kind::Provided {
            let unread = Expr::error(self.input.span());
            if start.is(Kind::Priority) {
                self.error("a priority input cannot have an enabling condition");
            }
            provided = Some(self.parse_or_skip(delimited(Kind::Provided, expression, end)).unwrap_or(unread));
        }
        let transition =
            if start.is(Kind::Save) { Transition::of(span.after(), []) } else { self.transition() };
        Trigger { kind, virtuality, provided, transition, span }
    }

    pub(super) fn in_decision(&self) -> bool {
        matches!(self.open.last(), Some(Kind::EndDecision | Kind::EndAlternative))
    }

    /// Whether the statement that begins here with `keyword` is no part of a transition.
    pub(super) fn ends_transition(&self, keyword: Kind) -> bool {
        match keyword {
            Kind::End => true,
            Kind::Priority => self.has_trigger(),
            Kind::LeftParen | Kind::Else | Kind::EndDecision | Kind::EndAlternative => self.in_decision(),
            Kind::Word | Kind::Interface => {
                refusal::lookup(self.input).is_some_and(|it| matches!(it.role, Role::Definition(_)))
            }
            _ => is_outside_transitions(keyword),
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

    /// Reads a statement or decision that begins with the keyword of an action.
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
        use Kind::{Colon, Invalid, Join, NextState, Return, Stop};
        let start = self.input;
        if start.is(Kind::Task) && start.next().is(Kind::For) {
            let help = "write `TASK { for (dcl i Integer := 0, i < n, i + 1) ... }`";
            start.next().refuse("OpenGEODE's FOR ... ENDFOR is", help);
            self.skip_construct("for", "endfor");
            transition.push_gap(start.span());
        } else if let Some(actions) = self.parse_or_skip(action) {
            transition.actions.extend(actions);
        } else {
            let is_control =
                |at: Input<'_>| matches!(at.kind(), NextState | Join | Stop | Return | Invalid | Colon);
            transition.incomplete |= start.onward().take(self.input.at - start.at).any(is_control);
            transition.push(ActionKind::Error, start.span_to(self.input));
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
                transition.incomplete |= refused.role != Role::Action;
                return transition.push(ActionKind::Error, start.span_to(self.input));
            }
            Kind::LeftParen | Kind::Else => {
                self.error("this answer belongs to no `DECISION`");
                let mut decision = Decision { incomplete: true, ..Decision::default() };
                self.answers(&mut decision, start, Kind::EndDecision);
                self.eat(Kind::EndDecision);
            }
            Kind::EndDecision | Kind::EndAlternative => {
                self.misplaced("has nothing to close");
                self.advance();
            }
            _ if start.kind().is_name()
                && start.find(|at| !at.kind().is_name() && !at.is(Kind::Bang)).is(Kind::Assign) =>
            {
                self.error("an assignment must begin with `TASK`");
                self.parse_or_skip((list(assignment), end));
            }
            _ => self.skip_unexpected("an action"),
        }
        transition.push_gap(start.span_to(self.input));
    }

    pub(super) fn label(&mut self, transition: &mut Transition) {
        if let Some((name, span)) = self.parse_or_skip(spanned(terminated(name, Kind::Colon))) {
            transition.push(ActionKind::Label(name), span);
        }
    }
}
