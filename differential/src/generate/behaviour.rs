//! Processes, services and procedures: their declarations and states.

use super::action::Origin;
use super::data::Sort;
use super::plan::{Feature, Plan, SERVER, Signal};
use super::scope::{Scope, Signature, indent, listed};
use crate::sketch::{optional, reducible};

/// The inside of a process, and what a subtype adds to it.
pub(super) struct Behaviour {
    pub text: String,
    pub addition: Option<String>,
}

pub(super) fn process(plan: &Plan, number: usize) -> Behaviour {
    let process = &plan.processes[number];
    let mut scope = Scope {
        plan,
        process: number,
        is_service: false,
        variables: Vec::new(),
        timers: Vec::new(),
        signals: plan.incoming(number).into_iter().map(|id| plan.signals[id].clone()).collect(),
        procedures: Vec::new(),
        states: process.states.clone(),
        within: None,
        labels: Default::default(),
        label_count: Default::default(),
    };
    let mut text = scope.declare_variables(&plan.sorts, "") + &scope.declare_shared();
    if process.is_created && process.initial == 0 {
        scope.variables.push(("given".to_owned(), Sort::Small));
    }
    if !process.is_typed && number != SERVER && plan.uses(Feature::Services, 70) {
        return Behaviour { text: text + &scope.services(), addition: None };
    }
    text += &(scope.declare_timers("t") + &scope.declare_procedures("f", 2));
    if number == SERVER && plan.has(Feature::Remote) {
        let parameters = vec![(Sort::Small, false), (Sort::Small, true)];
        text += &scope.procedure(
            "EXPORTED ",
            &Signature { name: "serve".to_owned(), parameters, result: None },
            0,
        );
    }
    text += &scope.start();
    if !process.is_typed || plan.dice.percent(50) {
        return Behaviour { text: text + &scope.state_parts(), addition: None };
    }
    let state = &process.states[0];
    let trigger = |virtuality| {
        scope.labels.take();
        format!("\nSTATE {state};\n  INPUT {virtuality} NONE;{}", indent(scope.transition(Origin::State)))
    };
    text += &scope.state_parts();
    Behaviour { text: text + &trigger("VIRTUAL"), addition: Some(optional(trigger("REDEFINED"))) }
}

impl Scope<'_> {
    fn declare_variables(&mut self, sorts: &[Sort], suffix: &str) -> String {
        let (plan, mut text) = (self.plan, optional("\nDCL i Integer;"));
        for &sort in sorts {
            for twin in ["", "2"].iter().take(1 + usize::from(plan.dice.percent(25))) {
                let name = format!("{}{twin}{suffix}", sort.stem());
                let is_set = sort.has_constants() && !plan.uses(Feature::Undefined, 25);
                let initial = if is_set { format!(" := {}", sort.literal(plan)) } else { String::new() };
                text += &optional(format!("\nDCL {name} {sort:?}{initial};"));
                self.variables.push((name, sort));
            }
        }
        text
    }

    fn declare_shared(&self) -> String {
        let (plan, is_server) = (self.plan, self.process == SERVER);
        let lines = [
            (plan.has(Feature::Counters), "DCL count Integer := 0"),
            (is_server && plan.has(Feature::Import), "DCL EXPORTED level Small := 1"),
            (is_server && plan.has(Feature::View), "DCL REVEALED shown Small := 0"),
            (self.is_client(Feature::Import), "IMPORTED level Small"),
            (self.is_client(Feature::View), "VIEWED shown Small"),
            (self.is_client(Feature::Remote), "IMPORTED PROCEDURE serve; FPAR IN Small, IN/OUT Small"),
        ];
        lines.iter().filter(|it| it.0).map(|it| optional(format!("\n{};", it.1))).collect()
    }

    fn declare_timers(&mut self, prefix: &str) -> String {
        let plan = self.plan;
        let count = if plan.uses(Feature::Timers, 75) { plan.dice.between(1, 2) } else { 0 };
        let mut text = String::new();
        for number in 0..count {
            let sort = plan.dice.pick(&[Sort::Small, Sort::Boolean, Sort::Integer]);
            let parameters = Vec::from_iter(plan.uses(Feature::TimerParameters, 50).then_some(sort));
            let timer = Signal { name: format!("{prefix}{number}"), parameters };
            text +=
                &optional(format!("\nTIMER {} := {};", timer.declaration(), Sort::Duration.literal(plan)));
            self.timers.push(timer);
        }
        text
    }

    fn declare_procedures(&mut self, prefix: &str, depth: usize) -> String {
        let (plan, dice) = (self.plan, &self.plan.dice);
        let count = if plan.uses(Feature::Procedures, 35 * depth) { dice.between(1, depth) } else { 0 };
        let mut text = String::new();
        for number in 0..count {
            let sort = if dice.percent(50) { Sort::Small } else { dice.pick(&plan.sorts) };
            let signature = Signature {
                name: format!("{prefix}{number}"),
                parameters: dice.several(0, 2, |_| (sort, dice.percent(55))),
                result: dice.percent(40).then(|| dice.pick(&plan.sorts)),
            };
            text += &optional(self.procedure("", &signature, depth - 1));
            self.procedures.push(signature);
        }
        text
    }

    fn procedure(&self, prefix: &str, signature: &Signature, depth: usize) -> String {
        let (plan, name) = (self.plan, &signature.name);
        let mut inner = Scope { within: Some(signature.clone()), labels: Default::default(), ..self.clone() };
        let has_states = prefix.is_empty() && !self.is_service && plan.uses(Feature::ProcedureStates, 60);
        inner.states =
            if has_states { plan.dice.several(1, 2, |it| format!("{name}_st{it}")) } else { Vec::new() };
        let mut formals = Vec::new();
        for (at, &(sort, is_shared)) in signature.parameters.iter().enumerate() {
            formals.push(format!("{} a{at}_{name} {sort:?}", if is_shared { "IN/OUT" } else { "IN" }));
            // Twice, so that it is used more than the variables around.
            inner.variables.extend(std::iter::repeat_n((format!("a{at}_{name}"), sort), 2));
        }
        let mut text =
            if formals.is_empty() { String::new() } else { format!("\nFPAR {};", formals.join(", ")) };
        text.extend(signature.result.map(|sort| format!("\nRETURNS {sort:?};")));
        text += &inner.declare_variables(&[Sort::Small], &format!("_{name}"));
        text += &inner.declare_procedures(&format!("{name}_"), depth);
        let recursion = inner.recursion(signature).filter(|_| prefix.is_empty()).unwrap_or_default();
        text += &format!(
            "\nSTART;{}{}{}",
            indent(recursion),
            inner.transition(Origin::Start),
            inner.state_parts()
        );
        format!("\n{prefix}PROCEDURE {name};{}\nENDPROCEDURE {name};", indent(text))
    }

    /// A call of the procedure itself, which counts its first parameter down.
    fn recursion(&self, signature: &Signature) -> Option<String> {
        let name = &signature.name;
        if signature.parameters.first() != Some(&(Sort::Small, false)) || !self.plan.has(Feature::Recursion) {
            return None;
        }
        let others = signature.parameters[1..].iter().map(|it| self.place(it.0).unwrap_or_default());
        let call = format!("CALL {name}{}", listed([format!("a0_{name} - 1")].into_iter().chain(others)));
        let call = match signature.result {
            Some(sort) => format!("TASK {} := {call}", self.place(sort)?),
            None => call,
        };
        Some(optional(format!("\nDECISION a0_{name}; (0): ELSE: {call}; ENDDECISION;")))
    }

    /// Two services, which divide the signals between them.
    fn services(&self) -> String {
        let service = |number: usize| {
            let signals = self.signals.iter().skip(number).step_by(2).cloned().collect();
            let mut inner = Scope { signals, is_service: true, ..self.clone() };
            let names: Vec<&str> = inner.signals.iter().map(|signal| signal.name.as_str()).collect();
            let mut text = format!("\nSIGNALSET {};", names.join(", "));
            text += &(inner.declare_timers(&format!("u{number}")) + &inner.declare_procedures("f", 1));
            text += &(inner.start() + &inner.state_parts());
            format!("\nSERVICE v{number};{}\nENDSERVICE v{number};", indent(text))
        };
        service(0) + &service(1)
    }

    /// It gives a value to the variables that hold a Time, and mostly sets a timer going.
    fn start(&self) -> String {
        let unset = self.variables.iter().filter(|it| !it.1.has_constants());
        let unset = unset.filter(|_| !self.plan.uses(Feature::Undefined, 25));
        let tasks = unset.map(|(name, sort)| format!("TASK {name} := {}", sort.literal(self.plan)));
        let first: String =
            tasks.chain(self.timer_action()).map(|it| optional(format!("\n  {it};"))).collect();
        format!("\nSTART;{first}{}", self.transition(Origin::Start))
    }

    fn state_parts(&self) -> String {
        let mut stimuli: Vec<&Signal> = self.signals.iter().chain(&self.timers).collect();
        let is_shared = !self.states.is_empty() && self.plan.uses(Feature::Asterisks, 50);
        let shared = stimuli.pop_if(|_| is_shared).map(|signal| {
            let states = match &self.states[..] {
                [first, _, ..] if self.plan.dice.percent(30) => format!("*({first})"),
                [first, second, ..] if self.plan.dice.percent(30) => format!("{first}, {second}"),
                _ => "*".to_owned(),
            };
            optional(format!("\nSTATE {states};{}", indent(self.input(signal))))
        });
        let state = |name| format!("\nSTATE {name};{}", indent(self.triggers(&stimuli)));
        shared.unwrap_or_default() + &self.states.iter().map(state).collect::<String>()
    }

    fn triggers(&self, stimuli: &[&Signal]) -> String {
        let (plan, dice) = (self.plan, &self.plan.dice);
        let transition = || self.transition(Origin::State);
        let mut parts = Vec::new();
        for signal in stimuli {
            if plan.uses(Feature::Save, 20) {
                parts.push(format!("\nSAVE {};", signal.name));
            } else if dice.percent(88) {
                parts.push(self.input(signal));
            }
        }
        if plan.uses(Feature::Asterisks, 35) {
            parts.push(if dice.percent(40) {
                "\nSAVE *;".to_owned()
            } else {
                format!("\nINPUT *;{}", transition())
            });
        }
        if self.process == SERVER && self.within.is_none() && plan.uses(Feature::Remote, 40) {
            let input = || format!("\nINPUT PROCEDURE serve;{}", transition());
            parts.push(if dice.percent(50) { "\nSAVE PROCEDURE serve;".to_owned() } else { input() });
        }
        // Something must keep a closed system going.
        let is_motor = self.process == 0 && !plan.has(Feature::Inputs) && dice.percent(85);
        if plan.uses(Feature::Spontaneous, 35) || is_motor || parts.is_empty() {
            parts.push(format!("\nINPUT NONE;{}{}", self.enabling(), transition()));
        }
        for _ in (0..2).filter(|_| plan.uses(Feature::Continuous, 25)) {
            parts.push(self.continuous());
        }
        parts.into_iter().map(optional).collect()
    }

    /// Most make their own condition false, or else few systems would ever be quiet.
    fn continuous(&self) -> String {
        let dice = &self.plan.dice;
        let (condition, priority) = (self.condition(1), dice.pick(&["", " PRIORITY 1;", " PRIORITY 2;"]));
        let (condition, task) = match dice.percent(70) {
            true => {
                (reducible(format!("b AND {condition}"), &[&condition]), optional("\n  TASK b := False;"))
            }
            false => (condition, String::new()),
        };
        format!("\nPROVIDED {condition};{priority}{task}{}", self.transition(Origin::State))
    }

    fn enabling(&self) -> String {
        let condition = self.plan.uses(Feature::Enabling, 35).then(|| self.condition(1));
        condition.map(|it| optional(format!(" PROVIDED {it};"))).unwrap_or_default()
    }

    fn input(&self, signal: &Signal) -> String {
        let (plan, dice) = (self.plan, &self.plan.dice);
        let target = |sort: &Sort| match *sort {
            _ if dice.percent(10) => None,
            Sort::Integer if plan.uses(Feature::Faults, 30) => self.variable(Sort::Small),
            sort if dice.percent(25) => self.place(sort),
            sort => self.variable(sort),
        };
        let variables = listed(signal.parameters.iter().map(|sort| target(sort).unwrap_or_default()));
        let stimulus = format!("INPUT {}{};", signal.name, optional(variables));
        let heading = match plan.uses(Feature::Priority, 30) {
            true => optional("PRIORITY ") + &stimulus,
            false => stimulus + &self.enabling(),
        };
        format!("\n{heading}{}", self.transition(Origin::State))
    }
}

impl Signal {
    /// Its name and sorts.
    pub fn declaration(&self) -> String {
        self.name.clone() + &listed(self.parameters.iter().map(|sort| format!("{sort:?}")))
    }
}
