//! Starts, states and composite states.

use super::action::transition;
use super::expression::{expression, variable};
use super::{Reader, closing, end, is_name, name, plain_signal};
use crate::ast::{ActionKind, Name, Start, State, Stimulus, Transition, Trigger, TriggerKind};
use crate::opengeode::tree::{Composite, Connect, Contents};
use crate::scan::{Cursor, Parsed};

/// A transition that does not end stays in its state, and a procedure that does not end returns.
pub(super) fn ended(mut transition: Transition, ending: ActionKind) -> Transition {
    use ActionKind::*;
    if !matches!(
        transition.actions.last().map(|it| &it.kind),
        Some(NextState(_) | Enter(_) | Join(_) | Return(_) | Stop)
    ) {
        transition.actions.extend(Transition::of(transition.span.after(), [ending]).actions);
    }
    transition
}

pub(super) fn start(input: &mut Cursor) -> Parsed<(Option<Name>, Start)> {
    let keyword = input.previous();
    let entry_point = if is_name(input) { Some(input.word()?) } else { None };
    let span = input.since(keyword);
    end(input)?;
    Ok((entry_point, Start { virtuality: None, transition: transition(input)?, span }))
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
    let variables =
        if input.is("(") { input.bracketed(["(", ")"], |it| variable(it).map(Some))? } else { Vec::new() };
    Ok(Stimulus { span: input.since(signal.name.span()), signal, variables })
}

fn connect(input: &mut Cursor, states: &[Name]) -> Parsed<Connect> {
    let (keyword, asterisk) = (input.previous(), input.eat("*"));
    let exit_points = if is_name(input) { input.list(name)? } else { Vec::new() };
    let span = input.since(keyword);
    end(input)?;
    let transition = ended(transition(input)?, ActionKind::NextState(None));
    Ok(Connect { states: states.to_vec(), exit_points, asterisk, transition, span })
}

impl Reader {
    /// What follows `STATE`.
    pub(super) fn state(&mut self, input: &mut Cursor, contents: &mut Contents) -> Parsed {
        let keyword = input.previous();
        let is_aggregation = !input.sees(1, ";") && !input.sees(1, ",") && input.eat("aggregation");
        let asterisk = input.eat("*");
        let names = match asterisk {
            true if input.is("(") => input.bracketed(["(", ")"], name)?,
            true => Vec::new(),
            false => input.list(name)?,
        };
        if input.eat(":") {
            let of = name(input)?;
            contents.instances.extend(names.iter().map(|it| (it.clone(), of.clone())));
        }
        // A symbol that also ends a transition has the entry point that its NEXTSTATE names.
        if input.eat("via") {
            name(input)?;
        }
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
        while let Some(keyword) = input.among(&["input", "priority", "save", "provided", "connect"]) {
            input.advance();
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
            input.bracketed(["(", ")"], name)?;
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
                return Ok(Trigger {
                    kind,
                    virtuality: None,
                    provided,
                    transition: Transition::default(),
                    span,
                });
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
        let transition = ended(transition(input)?, ActionKind::NextState(None));
        Ok(Trigger { kind, virtuality: None, provided, transition, span })
    }
}
