//! Processes, services and procedures, with their declarations.

use super::action::Origin;
use super::data::Sort;
use super::feature::Feature::*;
use super::plan::{Plan, SERVER, Signal};
use super::scope::{Scope, Signature, indent, listed};
use super::variant::Variant;
use crate::sketch::{anchor, optional};

/// The inside of a process. `marks` tell of what lies around it.
pub(super) fn process(plan: &Plan, number: usize, marks: String) -> String {
    let process = &plan.processes[number];
    let mut scope = Scope {
        plan,
        process: number,
        is_service: false,
        may_call_remotely: true,
        variables: Vec::new(),
        timers: Vec::new(),
        signals: plan.incoming(number).into_iter().map(|id| plan.signals[id].clone()).collect(),
        procedures: Vec::new(),
        states: process.states.clone(),
        within: None,
        labels: Default::default(),
        ending: Default::default(),
        outputs: Default::default(),
        marks: if process.initial > 1 { format!("{marks}{Instances}") } else { marks },
    };
    let mut text = scope.declare_variables(&plan.sorts, "") + &scope.declare_shared();
    if process.is_created && process.initial == 0 {
        scope.variables.push(("given".to_owned(), Sort::Small));
    }
    let is_ordinary = !process.typed.is_used() && !plan.blocks[process.block].is_implicit;
    if is_ordinary && number != SERVER && plan.uses(Services, 70) {
        return text + &scope.services();
    }
    text += &(scope.declare_timers("t") + &scope.declare_procedures("f", 2));
    if number == SERVER && plan.has(Remote) {
        let (value, shared) = ((Sort::Small, false), (Sort::Small, true));
        for (name, parameters, result) in
            [("serve", vec![value, shared], None), ("ask", vec![value], Some(Sort::Small))]
        {
            let mut signature = Signature { name: name.to_owned(), parameters, result, marks: String::new() };
            text += &optional(scope.procedure(true, &mut signature, 0));
        }
    }
    text + &scope.graph(Scope::start)
}

impl Scope<'_> {
    /// What a subtype of the process may hold instead.
    pub fn subtype(&self, chance: usize) -> Variant {
        if self.within.is_none() && self.plan.random.percent(chance) {
            self.own().subtype.clone()
        } else {
            Variant::Off
        }
    }

    /// Text for the subtype, which shares no labels with its supertype.
    pub fn inherited(&self, subtype: &Variant, write: impl FnOnce() -> String) -> String {
        if !subtype.is_used() {
            return write();
        }
        let (labels, ending) = (self.labels.take(), self.ending.take());
        let text = write();
        (*self.labels.borrow_mut(), *self.ending.borrow_mut()) = (labels, ending);
        subtype.moved(&format!("subtype{}", self.process), text)
    }

    /// The start transition, the states and the free actions.
    fn graph(&self, start: impl FnOnce(&Self) -> String) -> String {
        let ending = format!("free{}", self.plan.fresh());
        self.ending.replace(Some(ending.clone()));
        start(self) + &self.state_parts() + &anchor(&ending)
    }

    fn declare_variables(&mut self, sorts: &[Sort], suffix: &str) -> String {
        let (plan, mut text) = (self.plan, optional("\nDCL i, j0, j1, j2 Integer;"));
        for &sort in sorts {
            for twin in ["", "2"].iter().take(1 + usize::from(plan.random.percent(25))) {
                let name = format!("{}{twin}{suffix}", sort.stem());
                let absence = [Undefined, Defaults].into_iter().find(|it| plan.uses(*it, 30));
                let absence = absence.filter(|it| *it == Undefined || sort == Sort::Small);
                let is_set = sort.has_constants() && absence.is_none();
                let initial = if is_set { format!(" := {}", sort.literal(plan)) } else { String::new() };
                text += &optional(format!("\nDCL {name} {sort:?}{initial};"));
                self.variables.push((name + &absence.map(|it| it.to_string()).unwrap_or_default(), sort));
            }
        }
        text
    }

    fn declare_shared(&self) -> String {
        let (plan, is_server) = (self.plan, self.process == SERVER);
        let lines = [
            (plan.has(Counters), "DCL count Integer := 0"),
            (plan.has(Probes), "DCL trail Small := 0"),
            (is_server && plan.has(Import), "DCL EXPORTED level Small := 1"),
            (is_server && plan.has(View), "DCL REVEALED shown Small := 0"),
            (self.is_client(Import), "IMPORTED level Small"),
            (self.is_client(View), "VIEWED shown Small"),
            (self.is_client(Remote), "IMPORTED PROCEDURE serve; FPAR IN Small, IN/OUT Small"),
            (self.is_client(Remote), "IMPORTED PROCEDURE ask; FPAR IN Small; RETURNS Small"),
        ];
        lines.iter().filter(|(is_due, _)| *is_due).map(|(_, line)| optional(format!("\n{line};"))).collect()
    }

    fn declare_timers(&mut self, prefix: &str) -> String {
        let plan = self.plan;
        let count = if plan.uses(Timers, 75) { plan.random.between(1, 2) } else { 0 };
        let mut text = String::new();
        for number in 0..count {
            let fits =
                |sort: Sort| sort.is_countable() || matches!(sort, Sort::Integer | Sort::PId | Sort::Pair);
            let arity = if plan.uses(TimerParameters, 50) { plan.random.pick(&[1, 1, 1, 2]) } else { 0 };
            let parameters = (0..arity).map(|_| plan.sort(fits)).collect();
            let timer = Signal { name: format!("{prefix}{number}"), parameters, subtype: Variant::Off };
            text +=
                &optional(format!("\nTIMER {} := {};", timer.declaration(), Sort::Duration.literal(plan)));
            self.timers.push(timer);
        }
        text
    }

    fn declare_procedures(&mut self, prefix: &str, depth: usize) -> String {
        let (plan, random) = (self.plan, &self.plan.random);
        let count = if plan.uses(Procedures, 35 * depth) { random.between(1, depth) } else { 0 };
        let mut text = String::new();
        for number in 0..count {
            let sort = if random.percent(50) { Sort::Small } else { plan.sort(|_| true) };
            let mut signature = Signature {
                name: format!("{prefix}{number}"),
                parameters: random.several(0, 2, |_| (sort, random.percent(55))),
                result: random.percent(40).then(|| plan.sort(|_| true)),
                marks: Procedures.to_string(),
            };
            if !self.is_service && plan.uses(Recursion, 40) {
                signature.parameters.insert(0, (Sort::Small, false));
            }
            text += &optional(self.procedure(false, &mut signature, depth - 1));
            self.procedures.push(signature);
        }
        text
    }

    fn procedure(&self, is_exported: bool, signature: &mut Signature, depth: usize) -> String {
        let (plan, name) = (self.plan, signature.name.clone());
        let mut inner = Scope { within: Some(signature.clone()), labels: Default::default(), ..self.clone() };
        let count = if plan.uses(ProcedureStates, if is_exported { 20 } else { 60 }) {
            plan.random.between(1, 2)
        } else {
            0
        };
        inner.states = (0..count).map(|it| format!("{name}_st{it}")).collect();
        let mut formals = Vec::new();
        for (at, &(sort, is_shared)) in signature.parameters.iter().enumerate() {
            formals.push(format!("{} a{at}_{name} {sort:?}", if is_shared { "IN/OUT" } else { "IN" }));
            // Twice, so that it is used more than the variables around.
            inner.variables.extend(std::iter::repeat_n((format!("a{at}_{name}"), sort), 2));
        }
        let mut formals =
            if formals.is_empty() { String::new() } else { format!(" FPAR {};", formals.join(", ")) };
        formals.extend(signature.result.map(|sort| format!(" RETURNS {sort:?};")));
        let mut text = inner.declare_variables(&[Sort::Small], &format!("_{name}"));
        text += &inner.declare_procedures(&format!("{name}_"), depth);
        let recursion = inner.recursion(signature).filter(|_| !is_exported).unwrap_or_default();
        // A virtual procedure is redefined by the subtype of its process, and any other by a name of its own.
        let virtuality = self.subtype(if is_exported { 0 } else { 50 });
        let subtype =
            plan.variant(ProcedureInheritance, if is_exported || virtuality.is_used() { 0 } else { 70 });
        let (redefined, base) = if virtuality.is_used() {
            (&virtuality, [format!("VIRTUAL PROCEDURE {name}"), format!("REDEFINED PROCEDURE {name};")])
        } else {
            let inheriting = format!("PROCEDURE {name} INHERITS {name}_base ADDING;");
            (&subtype, [format!("PROCEDURE {name}_base"), inheriting])
        };
        signature.marks += &redefined.mark();
        text += &inner.graph(|inner| {
            format!(
                "\nSTART{};{}{}",
                redefined.add(" REDEFINED"),
                indent(recursion),
                inner.transition(Origin::Start)
            )
        });
        let plain = format!("{}PROCEDURE {name};{formals}", if is_exported { "EXPORTED " } else { "" });
        let own = || format!("\n{}{}\nENDPROCEDURE;", redefined.pick(&base[1], plain), indent(text));
        redefined.add(format!("\n{};{formals} START VIRTUAL; RETURN; ENDPROCEDURE;", base[0]))
            + &self.inherited(&virtuality, own)
    }

    /// A call of the procedure itself, which counts its first parameter down.
    fn recursion(&self, signature: &Signature) -> Option<String> {
        let name = &signature.name;
        if signature.parameters.first() != Some(&(Sort::Small, false))
            || !self.plan.has(Recursion)
            || self.is_service
        {
            return None;
        }
        let others = signature.parameters[1..].iter().map(|(sort, _)| self.place(*sort).unwrap_or_default());
        let call = format!("CALL {name}{}", listed([format!("a0_{name} - 1")].into_iter().chain(others)));
        let call = match signature.result {
            Some(sort) => format!("TASK {} := {call}", self.place(sort)?),
            None => call,
        };
        Some(optional(format!("\nDECISION a0_{name}; (0): ELSE:\n  {Recursion}{call};\nENDDECISION;")))
    }

    /// Two services, which divide the signals between them.
    fn services(&self) -> String {
        let service = |number: usize| {
            let signals = self.signals.iter().skip(number).step_by(2).cloned().collect();
            let typed = self.plan.variant(ServiceTypes, 70);
            let marks = format!("{}{Services}{}", self.marks, typed.mark());
            let mut inner =
                Scope { signals, is_service: true, may_call_remotely: number == 0, marks, ..self.clone() };
            let names: Vec<&str> = inner.signals.iter().map(|signal| signal.name.as_str()).collect();
            let mut text = format!("\nSIGNALSET {};", names.join(", "));
            text += &(inner.declare_timers(&format!("u{number}")) + &inner.declare_procedures("f", 1));
            text += &inner.graph(Scope::start);
            [
                typed.pick(format!("\nSERVICE TYPE Part{number};"), format!("\nSERVICE v{number};")),
                indent(text),
                typed.pick(format!("\nENDSERVICE TYPE;\nSERVICE v{number}: Part{number};"), "\nENDSERVICE;"),
            ]
            .concat()
        };
        service(0) + &service(1)
    }

    /// It gives a value to the variables that hold a Time, and mostly sets a timer going.
    fn start(&self) -> String {
        let unset = self.variables.iter().filter(|(_, sort)| !sort.has_constants());
        let unset = unset.filter(|_| !self.plan.uses(Undefined, 25));
        let tasks = unset.map(|(name, sort)| format!("TASK {name} := {}", sort.literal(self.plan)));
        let first: String =
            tasks.chain(self.timer_action()).map(|it| optional(format!("\n  {it};"))).collect();
        let subtype = self.subtype(30);
        let own =
            || format!("\nSTART{};{first}{}", subtype.add(" REDEFINED"), self.transition(Origin::Start));
        subtype.add("\nSTART VIRTUAL; STOP;") + &self.inherited(&subtype, own)
    }
}

impl Signal {
    /// Its name and sorts.
    pub fn declaration(&self) -> String {
        self.name.clone() + &listed(self.parameters.iter().map(|sort| format!("{sort:?}")))
    }
}
