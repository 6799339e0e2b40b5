//! The actions that reach other instances, and timers.

use super::data::Sort;
use super::feature::Feature::*;
use super::plan::{Layout, Link, SERVER, Signal};
use super::scope::Scope;
use crate::sketch::optional;

impl Scope<'_> {
    /// Whether the present transition may send one more signal within the system.
    fn spend_output(&self) -> Option<()> {
        self.outputs.get().checked_sub(1).map(|left| self.outputs.set(left))
    }

    fn sending(&self, signal: &Signal) -> String {
        format!("OUTPUT {}{}{}", signal.name, signal.subtype.mark(), self.arguments(&signal.parameters, true))
    }

    fn links(&self) -> impl Iterator<Item = (usize, &Link)> {
        self.plan.links.iter().enumerate().filter(|(_, link)| link.from == Some(self.process))
    }

    pub fn output(&self, is_inner: bool) -> Option<String> {
        let (plan, random) = (self.plan, &self.plan.random);
        let (number, link) = random.any(self.links().filter(|(_, link)| link.to.is_some() == is_inner))?;
        if is_inner {
            self.spend_output()?;
        }
        let id = random.pick(&link.signals);
        let crosses = (is_inner && link.channel.is_some()).then_some(Blocks);
        let is_implicit = plan.blocks[self.own().block].is_implicit.then_some(ImplicitRoutes);
        let marks: String = crosses.into_iter().chain(is_implicit).map(|it| it.to_string()).collect();
        let address = self.address(number, id).map(optional).unwrap_or_default();
        Some([self.sending(&plan.signals[id]), address, marks, plan.variants.signal_lists.mark()].concat())
    }

    fn address(&self, number: usize, signal: usize) -> Option<String> {
        let (plan, random, link) = (self.plan, &self.plan.random, &self.plan.links[number]);
        let is_near = link.channel.is_none() && !self.own().typed.is_used();
        let is_reply = plan.layout == Layout::ClientServer && link.to == Some(1) && random.percent(60);
        match (if is_reply { 0 } else { random.below(10) }, link.to) {
            (0..4, Some(_)) if plan.has(To) => {
                let takes_it = self.signals.iter().any(|it| it.name == plan.signals[signal].name);
                let pid = || Some(self.value(Sort::PId, 1)).filter(|it| takes_it || !it.contains("SELF"));
                Some(format!(" TO {}{To}", random.until(1, |_| pid())))
            }
            (4, Some(to)) if is_near && plan.has(To) => Some(format!(" TO {}", plan.processes[to].name)),
            (5 | 6, _) if plan.has(Via) => Some(format!(" VIA {}{Via}", self.path(number)?)),
            (7 | 8, _) if plan.has(ViaAll) => {
                let carriers = self.links().filter(|(_, link)| link.signals.contains(&signal));
                let mut paths: Vec<_> = carriers.filter_map(|(number, _)| self.path(number)).collect();
                paths.dedup();
                let all = if random.percent(75) { format!("ALL {ViaAll}") } else { String::new() };
                (!paths.is_empty()).then(|| format!(" VIA {all}{}", paths.join(", ")))
            }
            _ => None,
        }
    }

    /// A name for the way of a link.
    fn path(&self, number: usize) -> Option<String> {
        let (typed, block) = (&self.own().typed, &self.plan.blocks[self.own().block]);
        let is_visible = !typed.is_used() && !block.typed.is_used();
        match self.plan.links[number].channel {
            Some(channel) if is_visible && (block.is_implicit || self.plan.random.percent(40)) => {
                Some(block.nested.pick(format!("d{channel}"), format!("c{channel}")))
            }
            _ => (!block.is_implicit).then(|| typed.pick(format!("g{number}"), format!("r{number}"))),
        }
    }

    /// An output to this instance, or to another of its set.
    pub fn output_to_own_set(&self) -> Option<String> {
        let (plan, signal) = (self.plan, self.plan.random.any(&self.signals)?);
        if self.is_service && plan.uses(PriorityOutput, 70) {
            return self
                .spend_output()
                .map(|()| format!("{PriorityOutput}PRIORITY {}", self.sending(signal)));
        }
        if !plan.has(To) {
            return None;
        }
        self.spend_output()?;
        let to = if self.own().initial > 1 { self.value(Sort::PId, 1) } else { "SELF".to_owned() };
        Some(format!("{} TO {to}{To}", self.sending(signal)))
    }

    /// An output to the PId that is kept, if there is one.
    pub fn output_to_kept(&self) -> Option<String> {
        let inner = self.links().filter(|(_, link)| link.to.is_some()).flat_map(|(_, link)| &link.signals);
        let signal = self.plan.random.any(inner.map(|id| &self.plan.signals[*id]).chain(&self.signals))?;
        self.spend_output()?;
        Some(format!("\nDECISION who; (Null): ELSE:\n  {} TO who{To};\nENDDECISION;", self.sending(signal)))
    }

    pub fn timer_action(&self) -> Option<String> {
        let random = &self.plan.random;
        let timer = random.any(&self.timers)?;
        let mark = if timer.parameters.is_empty() { Timers } else { TimerParameters };
        let name = format!("{mark}{}{}", timer.name, self.arguments(&timer.parameters, false));
        let stored = self.place(Sort::Time).filter(|_| random.percent(30));
        Some(match random.below(20) {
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

    pub fn create(&self) -> Option<String> {
        let own = self.own();
        let processes = self.plan.processes.iter().filter(|it| it.is_created && it.block == own.block);
        let process =
            self.plan.random.any(processes.filter(|it| !own.typed.is_used() || it.name == own.name))?;
        let name = own.typed.pick("THIS", &process.name);
        Some(format!("{Create}CREATE {name}{}", self.arguments(&[Sort::Small], true)))
    }

    /// Remote calls, and what it takes to export, import and reveal a variable.
    pub fn sharing(&self) -> Option<String> {
        let (plan, value) = (self.plan, self.value(Sort::Small, 1));
        let serves = |feature| plan.has(feature) && self.process == SERVER;
        let to = if plan.uses(To, 20) { " TO SENDER" } else { "" };
        match plan.random.below(5) {
            0..3 if !self.may_call_remotely => None,
            0 if self.is_client(Remote) => Some(format!("{Remote}CALL serve({value}, k){to}")),
            1 if self.is_client(Remote) => Some(format!("{Remote}TASK k := CALL ask({value}){to}")),
            2 if self.is_client(Import) => {
                Some(format!("{Import}TASK k := IMPORT (level{})", to.replace(" TO", ",")))
            }
            3 if serves(Import) => Some(format!("TASK level := {value}; EXPORT (level)")),
            4 if serves(View) => Some(format!("TASK shown := {value}")),
            _ => None,
        }
    }
}
