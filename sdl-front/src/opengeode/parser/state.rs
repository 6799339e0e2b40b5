//! Starts, states and composite states.

use super::action::transition;
use super::expression::{expression, variable};
use super::{Reader, closing, end, is_name, name, optional_name, plain_signal};
use crate::ast::{ActionKind, Name, State, Stimulus, Transition, Trigger, TriggerKind};
use crate::opengeode::tree::{Composite, Connect, Contents, NamedStart, StateInstance};
use crate::scan::{Cursor, PARENTHESES, Parsed};

/// Adds `terminator` to a transition that has none.
pub(super) fn terminated(mut transition: Transition, terminator: ActionKind) -> Transition {
    use ActionKind::*;
    let last = transition.actions.last().map(|it| &it.kind);
    if !matches!(last, Some(NextState(_) | Enter(_) | Join(_) | Return(_) | Stop)) {
        transition.push(terminator, transition.span.after());
    }
    transition
}

pub(super) fn start(input: &mut Cursor) -> Parsed<NamedStart> {
    let (keyword, entry_point) = (input.previous(), optional_name(input)?);
    let span = input.since(keyword);
    end(input)?;
    Ok(NamedStart { entry_point, transition: transition(input)?, span })
}

pub(super) fn free_action(input: &mut Cursor) -> Parsed<Transition> {
    if !input.sees(1, ":") {
        return input.expected("a label");
    }
    let free = transition(input)?;
    if input.is("endconnection") {
        closing(input, "endconnection")?;
    }
    Ok(free)
}

fn stimulus(input: &mut Cursor) -> Parsed<Stimulus> {
    let signal = plain_signal(input)?;
    let variables = input.optional_list(PARENTHESES, |it| variable(it).map(Some))?;
    Ok(Stimulus { span: input.since(signal.name.span()), signal, variables })
}

fn connect(input: &mut Cursor, states: &[Name]) -> Parsed<Connect> {
    let (keyword, asterisk) = (input.previous(), input.eat("*"));
    let exit_points = if is_name(input) { input.list(name)? } else { Vec::new() };
    let span = input.since(keyword);
    end(input)?;
    let transition = terminated(transition(input)?, ActionKind::NextState(None));
    Ok(Connect { states: states.to_vec(), exit_points, asterisk, transition, span })
}

impl Reader {
    /// What follows `STATE`.
    pub(super) fn state(&mut self, input: &mut Cursor, contents: &mut Contents) -> Parsed {
        let keyword = input.previous();
        let is_aggregation = !input.sees(1, ";") && !input.sees(1, ",") && input.eat("aggregation");
        let asterisk = input.eat("*");
        let names = if asterisk { input.optional_list(PARENTHESES, name)? } else { input.list(name)? };
        if let Some(composite) = input.after(":", name)? {
            let instance = |name: &Name| StateInstance { name: name.clone(), composite: composite.clone() };
            contents.instances.extend(names.iter().map(instance));
        }
        // A symbol that also ends a transition has the entry point that its NEXTSTATE names.
        input.after("via", name)?;
        let span = input.since(keyword);
        end(input)?;
        if is_aggregation || input.is("substructure") {
            let [name] = &names[..] else { return input.expected("an input") };
            input.expect("substructure")?;
            let inner = input.nested(|input| self.substructure(input))?;
            contents.composites.push(Composite { name: name.clone(), is_aggregation, contents: inner });
            return Ok(());
        }
        let mut triggers = Vec::new();
        while let Some(keyword) = input.eat_any(&["input", "priority", "save", "provided", "connect"]) {
            match keyword {
                "connect" => contents.connects.push(connect(input, if asterisk { &[] } else { &names })?),
                _ => triggers.push(Self::trigger(input, keyword)?),
            }
        }
        contents.states.push(State { names, asterisk, triggers, span });
        if !input.is("endstate") {
            return input.expected("an action, an input or `ENDSTATE`");
        }
        closing(input, "endstate")
    }

    /// The starts and connects show which entry and exit points there are, so their lists add nothing.
    fn substructure(&mut self, input: &mut Cursor) -> Parsed<Contents> {
        while input.eat("in") || input.eat("out") {
            input.bracketed(PARENTHESES, name)?;
            end(input)?;
        }
        let contents = self.contents(input)?;
        closing(input, "endsubstructure").map(|()| contents)
    }

    fn trigger(input: &mut Cursor, keyword: &str) -> Parsed<Trigger> {
        let start = input.previous();
        let mut kind = match keyword {
            "provided" => TriggerKind::Continuous { condition: expression(input)?, priority: None },
            "save" if input.eat("*") => TriggerKind::SaveAsterisk,
            "save" => TriggerKind::Save(input.list(plain_signal)?),
            "priority" => {
                TriggerKind::PriorityInput(input.expect("input").and_then(|()| input.list(stimulus))?)
            }
            _ if input.eat("*") => TriggerKind::InputAsterisk,
            _ if input.eat("none") => TriggerKind::Spontaneous,
            _ => TriggerKind::Input(input.list(stimulus)?),
        };
        let span = input.since(start);
        end(input)?;
        let mut provided = None;
        match &mut kind {
            TriggerKind::Save(_) | TriggerKind::SaveAsterisk => {
                let transition = Transition::default();
                return Ok(Trigger { kind, virtuality: None, provided, transition, span });
            }
            TriggerKind::Continuous { priority, .. } if input.is("priority") && !input.sees(1, "input") => {
                input.advance();
                *priority = Some(expression(input)?);
                end(input)?;
            }
            TriggerKind::Continuous { .. } => {}
            _ if input.eat("provided") => {
                provided = Some(expression(input)?);
                end(input)?;
            }
            _ => {}
        }
        let transition = terminated(transition(input)?, ActionKind::NextState(None));
        Ok(Trigger { kind, virtuality: None, provided, transition, span })
    }
}
