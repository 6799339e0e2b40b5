//! States and their triggers.

use super::action::Origin;
use super::data::Sort;
use super::feature::Feature::*;
use super::plan::{Layout, SERVER, Signal};
use super::scope::{Scope, indent, listed};
use crate::sketch::{optional, reducible};

impl Scope<'_> {
    pub fn state_parts(&self) -> String {
        let mut stimuli: Vec<&Signal> = self.signals.iter().chain(&self.timers).collect();
        let is_shared = !self.states.is_empty() && self.plan.uses(Asterisks, 50);
        let shared = stimuli.pop_if(|_| is_shared).map(|signal| {
            let states = match &self.states[..] {
                [first, _, ..] if self.plan.random.percent(30) => format!("*({first})"),
                [first, second, ..] if self.plan.random.percent(30) => format!("{first}, {second}"),
                _ => "*".to_owned(),
            };
            optional(format!("\nSTATE {states};{}", indent(self.input(signal, &Asterisks.to_string()))))
        });
        let state = |name: &String| {
            let (triggers, saves) = self.triggers(name, &stimuli);
            let mark = if saves.is_empty() { String::new() } else { Save.to_string() };
            format!("\nSTATE {name};{mark}{}", indent(saves + &triggers))
        };
        shared.unwrap_or_default() + &self.states.iter().map(state).collect::<String>()
    }

    /// The triggers of a state, and its saves.
    fn triggers(&self, state: &str, stimuli: &[&Signal]) -> (String, String) {
        let (plan, random) = (self.plan, &self.plan.random);
        let transition = || self.transition(Origin::State);
        let (mut parts, mut saves) = (Vec::new(), Vec::new());
        for signal in stimuli {
            if plan.uses(Save, 20) {
                saves.push(format!("\nSAVE {};", signal.name));
            } else if random.percent(if plan.layout == Layout::Mixed { 88 } else { 95 }) {
                parts.push(self.own_or_inherited_input(state, signal));
            }
        }
        match plan.uses(Asterisks, 35) {
            true if random.percent(40) => saves.push("\nSAVE *;".to_owned()),
            true => parts.push(format!("\nINPUT *;{Asterisks}{}", transition())),
            false => {}
        }
        if self.process == SERVER && self.within.is_none() && plan.uses(Remote, 40) {
            let input = || format!("\nINPUT PROCEDURE serve;{}", transition());
            parts.push(if random.percent(50) { "\nSAVE PROCEDURE serve;".to_owned() } else { input() });
        }
        // Something must keep a closed system going.
        let (is_closed, is_mixed) = (!plan.has(Inputs), plan.layout == Layout::Mixed);
        let is_motor = self.process == 0 && is_closed && random.percent(if is_mixed { 85 } else { 20 });
        if plan.uses(Spontaneous, 35) || is_motor || parts.is_empty() && is_mixed {
            let subtype = self.subtype(30);
            let own = || {
                let heading = subtype.pick(format!("\nSTATE {state}; INPUT REDEFINED"), "\nINPUT");
                format!("{heading} NONE;{Spontaneous}{}{}", self.enabling(), transition())
            };
            parts.push(subtype.add("\nINPUT VIRTUAL NONE; STOP;") + &self.inherited(&subtype, own));
        }
        for _ in (0..2).filter(|_| plan.uses(Continuous, 25)) {
            let subtype = self.subtype(30);
            parts.push(
                self.inherited(&subtype, || subtype.add(format!("\nSTATE {state};")) + &self.continuous()),
            );
        }
        (parts.into_iter().map(optional).collect(), saves.into_iter().map(optional).collect())
    }

    /// A subtype may add it, or put it in place of a virtual input or save.
    fn own_or_inherited_input(&self, state: &str, signal: &Signal) -> String {
        let (subtype, name) = (self.subtype(40), &signal.name);
        let base = match self.plan.random.below(3) {
            0 => format!("\nINPUT VIRTUAL {name}; STOP;"),
            1 => format!("\nSAVE VIRTUAL {name};"),
            _ => String::new(),
        };
        let virtuality = subtype.add(if base.is_empty() { "" } else { "REDEFINED " });
        let own = || subtype.add(format!("\nSTATE {state};")) + &self.input(signal, &virtuality);
        subtype.add(&base) + &self.inherited(&subtype, own)
    }

    /// Most make their own condition false, or else few systems would ever be quiet.
    fn continuous(&self) -> String {
        let random = &self.plan.random;
        let (condition, priority) = (self.guard(), random.pick(&["", " PRIORITY 1;", " PRIORITY 2;"]));
        let (condition, task) = if random.percent(70) {
            (reducible(format!("b AND {condition}"), &[&condition]), optional("\n  TASK b := False;"))
        } else {
            (condition, String::new())
        };
        format!("\nPROVIDED {condition};{Continuous}{priority}{task}{}", self.transition(Origin::State))
    }

    fn guard(&self) -> String {
        if self.is_client(Import) && self.plan.random.percent(20) {
            format!("({Import}IMPORT (level) /= k)")
        } else {
            self.condition(1)
        }
    }

    fn enabling(&self) -> String {
        let condition = self.plan.uses(Enabling, 35).then(|| self.guard());
        condition.map(|it| optional(format!(" PROVIDED {it};{Enabling}"))).unwrap_or_default()
    }

    fn input(&self, signal: &Signal, prefix: &str) -> String {
        let (plan, random) = (self.plan, &self.plan.random);
        let target = |sort: &Sort| match *sort {
            _ if random.percent(10) => None,
            Sort::Integer if plan.uses(Faults, 30) => self.variable(Sort::Small),
            sort if random.percent(25) => self.place(sort),
            sort => self.variable(sort),
        };
        let variables = listed(signal.parameters.iter().map(|sort| target(sort).unwrap_or_default()));
        let mut stimulus = format!("INPUT {prefix}{}{};", signal.name, optional(variables));
        if signal.name.starts_with('e') {
            stimulus += &Inputs.to_string();
        }
        if self.within.is_some() {
            stimulus += &ProcedureStates.to_string();
        }
        let heading = if plan.uses(Priority, 30) {
            optional(format!("PRIORITY {Priority}")) + &stimulus
        } else {
            stimulus + &self.enabling()
        };
        format!("\n{heading}{}", self.transition(Origin::State))
    }
}
