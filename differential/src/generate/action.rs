//! Transitions and their actions.

use super::data::Sort;
use super::plan::{Feature, Link, SERVER};
use super::scope::{Scope, Signature, indent, listed};
use crate::sketch::{optional, reducible};

/// Where a transition begins, which decides how it may end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Start,
    State,
}

impl Scope<'_> {
    pub fn transition(&self, origin: Origin) -> String {
        let dice = &self.plan.dice;
        let label = self.plan.uses(Feature::Joins, 40).then(|| self.fresh_label());
        let actions = dice.several(1, 4, |_| self.action(origin, 2)).concat();
        let text = format!("{actions}{}", self.terminator(origin));
        let heading = label.as_ref().map(|label| optional(format!(" {label}:"))).unwrap_or_default();
        self.labels.borrow_mut().extend(label);
        heading + &indent(text)
    }

    fn terminator(&self, origin: Origin) -> String {
        let (plan, dice) = (self.plan, &self.plan.dice);
        let is_late = origin == Origin::State;
        let leave = self.within.as_ref().map(|procedure| match procedure.result {
            Some(sort) => format!("RETURN {}", self.value(sort, 1)),
            None => "RETURN".to_owned(),
        });
        let state = dice.any(&self.states).map(|state| format!("NEXTSTATE {state}"));
        let simplest = leave.clone().or(self.states.first().map(|state| format!("NEXTSTATE {state}")));
        let text = dice.until(12, |face| match face {
            0..5 => state.clone(),
            5..8 if is_late => Some("NEXTSTATE -".to_owned()),
            8 if is_late && leave.is_none() && plan.has(Feature::Stop) => Some("STOP".to_owned()),
            9 => {
                dice.any(self.labels.borrow().iter()).filter(|_| is_late).map(|label| format!("JOIN {label}"))
            }
            _ => leave.clone(),
        });
        format!("\n{};", reducible(text, &[&simplest.unwrap_or_default()]))
    }

    fn actions(&self, origin: Origin, depth: usize) -> String {
        self.plan.dice.several(1, 2, |_| self.action(origin, depth)).concat()
    }

    fn action(&self, origin: Origin, depth: usize) -> String {
        let (plan, inner) = (self.plan, depth.checked_sub(1));
        let line = |text: Option<String>| text.map(|text| format!("\n{text};"));
        optional(plan.dice.until(34, |face| match face {
            0..6 => line(Some(format!("TASK {}", self.assignment()?))),
            6..10 => line(self.output(|link| link.to.is_some())),
            10..14 => line(self.output(|link| link.to.is_none())),
            14..18 => line(self.timer_action()),
            18..22 if plan.has(Feature::Decisions) => self.decision(origin, inner?),
            22..25 => line(self.call(plan.dice.any(&self.procedures)?)),
            25 | 26 => line(self.create()),
            27 if plan.has(Feature::Loops) => Some(self.counted_loop(origin, inner.filter(|_| depth == 2)?)),
            28 if plan.has(Feature::Endless) => Some(self.open_loop()),
            29 if plan.has(Feature::Counters) => line(Some("TASK count := count + 1".to_owned())),
            30 if plan.has(Feature::Statements) => {
                line(Some(format!("TASK {{ {} }}", self.statement(depth))))
            }
            31 | 32 => line(self.sharing()),
            33 if plan.uses(Feature::Informal, 30) => line(Some("TASK 'think it over'".to_owned())),
            33 if plan.uses(Feature::To, 50) => line(self.output_to_self()),
            _ => None,
        }))
    }

    fn assignment(&self) -> Option<String> {
        let sort = self.plan.dice.pick(&self.plan.sorts);
        Some(format!("{} := {}", self.place(sort)?, self.value(sort, 2)))
    }

    fn output(&self, is_wanted: impl Fn(&Link) -> bool) -> Option<String> {
        let (plan, dice) = (self.plan, &self.plan.dice);
        let own = || plan.links.iter().enumerate().filter(|(_, link)| link.from == Some(self.process));
        let (number, link) = dice.any(own().filter(|(_, link)| is_wanted(link)))?;
        let id = dice.pick(&link.signals);
        let (signal, process) = (&plan.signals[id], &plan.processes[self.process]);
        let path = |number: usize| match plan.links[number].channel {
            _ if process.is_typed => format!("g{number}"),
            Some(channel) if !plan.blocks[process.block] && dice.percent(40) => format!("c{channel}"),
            _ => format!("r{number}"),
        };
        let is_near = link.channel.is_none() && !process.is_typed;
        let address = match (dice.below(10), link.to) {
            (0..4, Some(_)) if plan.has(Feature::To) => {
                let takes_it = self.signals.iter().any(|it| it.name == signal.name);
                let pid =
                    dice.until(1, |_| Some(self.value(Sort::PId, 0)).filter(|it| takes_it || it != "SELF"));
                format!(" TO {pid}")
            }
            (4, Some(to)) if is_near && plan.has(Feature::To) => format!(" TO {}", plan.processes[to].name),
            (5 | 6, _) if plan.has(Feature::Via) => format!(" VIA {}", path(number)),
            (7 | 8, _) if plan.has(Feature::Via) => {
                let mut paths: Vec<_> =
                    own().filter(|it| it.1.signals.contains(&id)).map(|it| path(it.0)).collect();
                paths.dedup();
                format!(" VIA {}{}", dice.pick(&["ALL ", "ALL ", ""]), paths.join(", "))
            }
            _ => String::new(),
        };
        let arguments = self.arguments(&signal.parameters, true);
        Some(format!("OUTPUT {}{arguments}{}", signal.name, optional(address)))
    }

    fn output_to_self(&self) -> Option<String> {
        let signal = self.plan.dice.any(&self.signals)?;
        Some(format!("OUTPUT {}{} TO SELF", signal.name, self.arguments(&signal.parameters, true)))
    }

    pub fn timer_action(&self) -> Option<String> {
        let dice = &self.plan.dice;
        let timer = dice.any(&self.timers)?;
        let name = format!("{}{}", timer.name, self.arguments(&timer.parameters, false));
        let stored = self.place(Sort::Time).filter(|_| dice.percent(30));
        Some(match dice.below(20) {
            0..4 => format!("RESET ({name})"),
            4 => format!("SET (NOW, {name})"),
            5..8 => format!("SET ({name})"),
            _ => format!(
                "SET ({} + {}, {name})",
                stored.as_deref().unwrap_or("NOW"),
                self.value(Sort::Duration, 1)
            ),
        })
    }

    fn create(&self) -> Option<String> {
        let own = &self.plan.processes[self.process];
        let processes = self.plan.processes.iter().filter(|it| it.is_created && it.block == own.block);
        let process = self.plan.dice.any(processes.filter(|it| !own.is_typed || it.name == own.name))?;
        let name = if own.is_typed { "THIS" } else { &process.name };
        Some(format!("CREATE {name}{}", self.arguments(&[Sort::Small], true)))
    }

    /// IN/OUT arguments are drawn from few variables, so that two often name the same.
    pub fn call(&self, procedure: &Signature) -> Option<String> {
        let argument = |&(sort, is_shared): &(Sort, bool)| match is_shared {
            true => self.place(sort),
            false => Some(self.value(sort, 1)),
        };
        let arguments: Vec<String> = procedure.parameters.iter().map(argument).collect::<Option<_>>()?;
        let call = format!("CALL {}{}", procedure.name, listed(arguments));
        Some(match procedure.result {
            Some(Sort::Integer) => format!("TASK n := (n + ({call})) REM 3"),
            Some(sort) => format!("TASK {} := {call}", self.place(sort)?),
            None => call,
        })
    }

    /// Remote calls, and what it takes to export, import and reveal a variable.
    fn sharing(&self) -> Option<String> {
        let (plan, value) = (self.plan, self.value(Sort::Small, 1));
        let serves = |feature| plan.has(feature) && self.process == SERVER;
        match plan.dice.below(4) {
            0 | 1 if self.is_service => None,
            0 if self.is_client(Feature::Remote) => Some(format!("CALL serve({value}, k)")),
            1 if self.is_client(Feature::Import) => Some("TASK k := IMPORT (level)".to_owned()),
            2 if serves(Feature::Import) => Some(format!("TASK level := {value}; EXPORT (level)")),
            3 if serves(Feature::View) => Some(format!("TASK shown := {value}")),
            _ => None,
        }
    }

    fn decision(&self, origin: Origin, depth: usize) -> Option<String> {
        let (plan, dice) = (self.plan, &self.plan.dice);
        let (question, answers): (String, &[&str]) = match dice.below(12) {
            0..4 => (self.condition(1), &["(True)", "(False)"]),
            4 => (self.place(Sort::Small)?, &["(0)", "(1:2)"]),
            5 => (self.number(1), &["(< 0)", "(0, 2)", "ELSE"]),
            6 if plan.has(Feature::Faults) => (self.number(1), &["(<= 0)", "(1)"]),
            6 => (self.number(1), &["(/= 1)", "(= 1)"]),
            7 => (self.place(Sort::Colour)?, &["(red)", "(green, blue)"]),
            8 | 9 if plan.has(Feature::Any) => ("ANY".to_owned(), &["()", "()"]),
            10 if plan.has(Feature::Informal) => ("'is it lost?'".to_owned(), &["('yes')", "('no')"]),
            10 => (self.variable(Sort::Charstring)?, &["('ab')", "('')", "ELSE"]),
            11 => (format!("NOW - {}", self.place(Sort::Time)?), &["(< 1)", "(1:2)", "ELSE"]),
            _ => return None,
        };
        // The first branch goes on, so that what follows the decision can be reached.
        let bodies: Vec<String> = answers.iter().map(|_| self.actions(origin, depth)).collect();
        let ending =
            |at| if at > 0 && dice.percent(25) { optional(self.terminator(origin)) } else { String::new() };
        let branches = answers.iter().zip(&bodies).enumerate();
        let branches =
            branches.map(|(at, (answer, body))| format!("\n{answer}:{}", indent(body.clone() + &ending(at))));
        let text = format!("\nDECISION {question};{}\nENDDECISION;", indent(branches.collect::<String>()));
        Some(reducible(text, &bodies.iter().map(String::as_str).collect::<Vec<_>>()))
    }

    fn counted_loop(&self, origin: Origin, depth: usize) -> String {
        let (label, body) = (self.fresh_label(), self.actions(origin, depth));
        let test = format!("DECISION i < 2; (True): JOIN {label}; ELSE: ENDDECISION;");
        reducible(format!("\nTASK i := 0;\n{label}: TASK i := i + 1;{}\n{test}", indent(&body)), &[&body])
    }

    /// A loop that may never end. It sends nothing, since that would only fill a port.
    fn open_loop(&self) -> String {
        let label = self.fresh_label();
        let task = self.assignment().unwrap_or_else(|| "b := NOT b".to_owned());
        let exit = match self.plan.uses(Feature::Any, 40) {
            true => format!("ANY; (): JOIN {label}; ():"),
            false => format!("{}; (True): JOIN {label}; ELSE:", self.condition(1)),
        };
        format!("\n{label}: TASK {task};\nDECISION {exit} ENDDECISION;")
    }

    /// A compound statement of SDL-2000.
    fn statement(&self, depth: usize) -> String {
        let inner = || Some(self.statement(depth.checked_sub(1)?));
        self.plan.dice.until(7, |face| match face {
            0 => Some(format!("{};", self.assignment()?)),
            1 => Some(format!("{};", self.output(|_| true)?)),
            2 | 3 => Some(format!("if ({}) {{ {} }} else {{ {} }}", self.condition(1), inner()?, inner()?)),
            4 | 5 => {
                let (counter, jump) = (format!("j{depth}"), self.plan.dice.pick(&["break", "continue"]));
                let heading = format!("for (dcl {counter} Integer := 0, {counter} < 2, {counter} + 1)");
                Some(format!("{heading} {{ if ({counter} = k) {jump}; {} }}", inner()?))
            }
            _ => Some(format!("decision ({}) {{ (0): {} else: {} }}", self.number(0), inner()?, inner()?)),
        })
    }
}
