//! The actions of a transition.

use crate::automaton::{Automaton, TransitionRef, all, any, not};
use crate::output::{Message, kind};
use crate::process::{Binding, Exit, Job, Timer, Writer};
use if_ir::{
    Action, Answer, Argument, Body, Comparison, Condition, Expr, ExprKind, FindingKind, NodeId, Op,
    ProcessId, Receiver, Selector, SignalId, SortId, SortKind, Target, Timers, Transition, Value, Var, VarId,
};

impl<'s> Writer<'_, 's> {
    /// Writes the nodes from `first` on into `current`, as far as they go straight ahead.
    pub fn run(&mut self, current: TransitionRef, first: NodeId) {
        self.current = current;
        let mut next = Some(first);
        while let Some(id) = next {
            let (frame, node) = (self.frame, &self.frames[self.frame].body.nodes[id]);
            self.system.place = node.place;
            match self.frames[frame].joins.get(&id) {
                Some(&Some(written)) => return self.go_to(written),
                Some(None) => {
                    let join = self.unstable();
                    self.frames[frame].joins.insert(id, Some(join));
                    self.go_to(join);
                    self.begin(join, Vec::new());
                }
                None => {}
            }
            let goes_on = !matches!(node.action, Action::Decide { .. } | Action::Choose { .. });
            self.act(&node.action);
            next = node.action.successors().first().map(|it| **it).filter(|_| goes_on);
        }
    }

    fn act(&mut self, action: &'s Action) {
        match action {
            Action::Join(_) => {}
            Action::Assign { target, value, .. } => {
                let (target, value) = (self.target(target, |_, _, index| index), self.expression(value));
                self.task(&target, &value);
            }
            Action::Evaluate { checks: all, .. } | Action::Announce { arguments: all, .. } => {
                _ = self.expressions(all)
            }
            Action::Write { values, .. } => {
                self.expressions(values);
                self.line("informal \"write\";");
            }
            Action::Assert { condition, .. } => {
                let condition = self.expression(condition);
                self.require(&condition, FindingKind::Invariant);
            }
            Action::Output { signal, arguments, to, routes, .. } => {
                let (values, to) = (self.expressions(arguments), to.as_ref().map(|it| self.expression(it)));
                let message = Message { signal: *signal, sender: self.me.clone(), to, values };
                self.send(&message, routes, 0);
            }
            Action::Set { time, timer, .. } => self.set(*timer, time),
            Action::Reset { timer, .. } => {
                if let Some(timer) = self.timers.get(timer).cloned() {
                    self.reset(&timer)
                }
            }
            Action::Create { process, arguments, .. } => self.create(*process, arguments),
            Action::Call { procedure, arguments, result, .. } => {
                let arguments = arguments.iter().map(|argument| match argument {
                    Argument::Value(value) => Binding::Value(self.expression(value)),
                    // The indices are fixed at the call.
                    Argument::Reference(it) => {
                        Binding::Reference(self.target(it, |this, sort, it| this.copy(sort, &it)))
                    }
                });
                let arguments: Vec<_> = arguments.collect();
                let body = &self.model.processes[self.id].bodies[*procedure];
                self.call(body, arguments, result.map(|it| self.name_of(it)));
            }
            Action::Decide { question, answers, otherwise } => self.decide(question, answers, otherwise),
            Action::Choose { branches: all, .. } => self.fork(&vec!["true".into(); all.len()], all.iter()),
            Action::Invoke { .. } | Action::Enter { .. } => _ = self.refuse("a call into another process"),
            Action::NextState(state) => self.next_state(*state),
            Action::SameState => _ = self.refuse("`NEXTSTATE -` in a model that is not closed"),
            Action::Return(value) => {
                let value = value.as_ref().map(|it| self.expression(it));
                let Some(Exit { after, result }) = self.frames[self.frame].exit.clone() else { return };
                if let Some((result, value)) = result.zip(value) {
                    self.task(&result, &value);
                }
                self.go_to(after);
            }
            Action::Stop => {
                if let Some(growth) = self.system.growth[self.id.index()].clone() {
                    self.task(&growth, &format!("{growth} - 1"));
                }
                self.line("stop;");
            }
        }
    }

    /// Writes a call out. `result` is the variable for what it returns.
    pub fn call(&mut self, body: &'s Body, arguments: Vec<Binding>, result: Option<String>) {
        if !self.admits_call(body) {
            return;
        }
        let (place, after) = (self.system.place, self.unstable());
        let variables = VarId::each(&body.variables).map(|(id, variable)| {
            let argument = body.parameters.iter().position(|it| *it == id).map(|at| &arguments[at]);
            if let Some(Binding::Reference(target)) = argument {
                return target.clone();
            }
            self.system.place = variable.place;
            let name = self.variable(&format!("{}_{}", body.name, variable.name), variable.sort);
            match argument {
                Some(Binding::Value(value)) => self.task(&name, value),
                _ => self.initialise(&name, variable),
            }
            name
        });
        let variables = variables.collect();
        self.enter(body, variables, Some(Exit { after, result }));
        self.system.place = place;
        self.begin(after, Vec::new());
    }

    /// A variable or a part of it. `index_of` gives the text that is used for each index, from its sort and value.
    fn target(&mut self, target: &Target, index_of: fn(&mut Self, SortId, String) -> String) -> String {
        let (body, id) = match target.var {
            Var::Process(id) => (self.frames[0].body, id),
            Var::Local(id) => (self.frames[self.frame].body, id),
        };
        let (mut text, mut sort) = (self.name_of(target.var), body.variables[id].sort);
        for selector in &target.path {
            (text, sort) = match (selector, &self.model.sorts[sort].kind) {
                (Selector::Field(at), SortKind::Struct(fields)) => {
                    (format!("{text}.{}", self.system.member(sort, *at as usize)), fields[*at as usize].sort)
                }
                (Selector::Index(index), SortKind::Array(_, item) | SortKind::String(item)) => {
                    let value = self.expression(index);
                    let value = index_of(self, index.sort, value);
                    (self.element(&text, sort, &value, index), *item)
                }
                _ => (self.refuse("this assignment"), sort),
            };
        }
        text
    }

    fn decide(&mut self, question: &Expr, answers: &[Answer], otherwise: &Option<Transition>) {
        let (sort, question) = (question.sort, self.expression(question));
        let mut test = |relation, value: &Expr| {
            let value = self.expression(value);
            self.compare(relation, sort, &question, &value)
        };
        let guards = answers.iter().map(|answer| {
            any(answer.conditions.iter().map(|condition| match condition {
                Condition::Is(relation, value) => test(*relation, value),
                Condition::Between(low, high) => {
                    all([test(Comparison::GreaterOrEqual, low), test(Comparison::LessOrEqual, high)])
                }
            }))
        });
        let mut guards: Vec<_> = guards.collect();
        let truths = [false, true].map(|truth| Expr::constant(sort, Value::from(truth)));
        let conditions = answers.iter().flat_map(|it| &it.conditions);
        let is_answer = |truth| {
            conditions.clone().any(|it| matches!(it, Condition::Is(Comparison::Equal, own) if own == truth))
        };
        let is_total = self.model.sorts[sort].kind == SortKind::Boolean && truths.iter().all(is_answer);
        if !is_total {
            guards.push(not(&any(guards.clone())));
        }
        self.fork(&guards, answers.iter().map(|it| &it.transition).chain(otherwise));
    }

    /// A guard without a branch is the case that no answer matches.
    fn fork<'t>(&mut self, guards: &[String], mut branches: impl Iterator<Item = &'t Transition>) {
        for current in self.branch(guards) {
            self.current = current;
            match branches.next() {
                Some(branch) => self.todo.push((self.frame, Job::Node(current, branch.entry))),
                None => self.fail(FindingKind::NoAnswer),
            }
        }
    }

    fn set(&mut self, id: SignalId, time: &Expr) {
        let length = self.distance(time);
        let length = length.unwrap_or_else(|| self.refuse("a timer's time other than NOW + duration"));
        let timer = self.timers[&id].clone();
        self.reset(&timer);
        let start = |this: &mut Automaton| {
            this.task(&timer.running, "true");
            this.task(&timer.length, &length);
            if this.system.closed.options.timers == Timers::Discrete {
                this.line(format!("set {} := 0;", timer.clock));
            }
        };
        if length.parse::<u64>().is_ok_and(|it| it > 0) {
            return start(self);
        }
        let me = self.me.clone();
        self.only_if(&format!("{length} > 0"), start);
        self.only_if(&format!("{length} <= 0"), |this| timer.self_signal.send(this, &me));
    }

    /// How far ahead of NOW a time lies, if it is written that way.
    fn distance(&mut self, time: &Expr) -> Option<String> {
        let is_time = |it: &Expr| self.model.sorts[it.sort].kind == SortKind::Time;
        let (base, sign, duration) = match (&time.kind, &time.operands[..]) {
            (ExprKind::Now, _) => return Some("0".to_owned()),
            (ExprKind::Apply(Op::Add), [a, b]) if is_time(b) => (b, '+', a),
            (ExprKind::Apply(Op::Add), [a, b]) => (a, '+', b),
            (ExprKind::Apply(Op::Subtract), [a, b]) => (a, '-', b),
            _ => return None,
        };
        let (base, duration) = (self.distance(base)?, self.expression(duration));
        let is_plain = base == "0" && sign == '+';
        Some(if is_plain { duration } else { format!("({base} {sign} {duration})") })
    }

    fn reset(&mut self, timer: &Timer) {
        self.stop_clock(timer);
        self.cancel(&timer.self_signal);
    }

    /// Stops a timer's clock.
    pub fn stop_clock(&mut self, timer: &Timer) {
        self.task(&timer.running, "false");
        self.line(format!("reset {};", timer.clock));
    }

    fn create(&mut self, set: ProcessId, arguments: &[Expr]) {
        let arguments: Vec<_> = [self.me.clone()].into_iter().chain(self.expressions(arguments)).collect();
        let (offspring, null) = (self.name_of(Var::Process(VarId::OFFSPRING)), self.zero(SortId::PID));
        let limit = self.system.population(set).zip(self.model.processes[set].maximum);
        let has_room = limit.map_or("true".to_owned(), |(count, maximum)| format!("{count} < {maximum}"));
        let (name, growth) =
            (self.system.processes[set.index()].clone(), self.system.growth[set.index()].clone());
        let newborn = self.scratch("newborn", SortId::PID);
        self.task(&newborn, &null);
        self.only_if(&has_room, |this| {
            this.line(format!("{newborn}.instance := fork {name}({});", arguments.join(", ")));
            this.task(&format!("{newborn}.kind"), &kind(Receiver::Process(set)));
            if let Some(growth) = growth {
                this.task(&growth, &format!("{growth} + 1"));
            }
        });
        self.task(&offspring, &newborn);
    }
}
