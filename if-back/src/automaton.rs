//! An IF process while it is written: its variables, and states whose transitions grow line by line.

use crate::declarations::Declarations;
use crate::names::sanitised;
use if_ir::{FindingKind, Model, SortId};

/// A transition of an [`Automaton`].
#[derive(Clone, Copy, Default)]
pub(super) struct TransitionRef {
    state: usize,
    transition: usize,
}

/// A state of an [`Automaton`].
#[derive(Clone, Copy)]
pub(super) struct StateRef(usize);

struct State {
    name: String,
    option: &'static str,
    saves: Vec<String>,
    transitions: Vec<Transition>,
}

struct Transition {
    trigger: Vec<String>,
    actions: Vec<String>,
}

/// An IF process.
pub(super) struct Automaton<'a, 's> {
    pub system: &'a mut Declarations<'s>,
    pub model: &'s Model,
    pub name: String,
    /// The transition that gets the next line.
    pub current: TransitionRef,
    pub parameters: Vec<String>,
    variables: Vec<String>,
    states: Vec<State>,
}

impl<'a, 's> Automaton<'a, 's> {
    pub fn new(system: &'a mut Declarations<'s>, name: String) -> Self {
        system.names.next_process();
        let (current, parameters, variables, states) = Default::default();
        Self { model: system.model, system, name, current, parameters, variables, states }
    }

    pub fn refuse(&mut self, what: impl Into<String>) -> String {
        self.system.refuse(what)
    }

    /// Declares a variable of one of IF's types.
    pub fn declare(&mut self, wanted: &str, type_name: &str) -> String {
        let name = self.system.names.local(wanted);
        self.variables.push(format!("var {name} {type_name};"));
        name
    }

    /// Declares a variable of an SDL sort.
    pub fn variable(&mut self, wanted: &str, sort: SortId) -> String {
        let type_name = self.system.type_name(sort);
        self.declare(wanted, &type_name)
    }

    /// Adds a state. `option` is empty, ` #start` or ` #unstable`.
    pub fn state(&mut self, wanted: &str, option: &'static str, saves: Vec<String>) -> StateRef {
        let name = self.system.names.local(wanted);
        self.states.push(State { name, option, saves, transitions: Vec::new() });
        StateRef(self.states.len() - 1)
    }

    /// Adds a state within a step.
    pub fn unstable(&mut self) -> StateRef {
        self.state(&format!("line{}", self.system.place.line), " #unstable", Vec::new())
    }

    /// Adds a transition to a state, without making it the current one.
    fn transition(&mut self, state: StateRef, trigger: Vec<String>) -> TransitionRef {
        let transitions = &mut self.states[state.0].transitions;
        transitions.push(Transition { trigger, actions: Vec::new() });
        TransitionRef { state: state.0, transition: transitions.len() - 1 }
    }

    /// Adds a transition to a state, and goes on in it.
    pub fn begin(&mut self, state: StateRef, trigger: Vec<String>) {
        self.current = self.transition(state, trigger);
    }

    fn actions(&mut self) -> &mut Vec<String> {
        &mut self.states[self.current.state].transitions[self.current.transition].actions
    }

    /// Adds an action to the current transition.
    pub fn line(&mut self, text: impl Into<String>) {
        self.actions().push(text.into());
    }

    pub fn task(&mut self, target: &str, value: &str) {
        self.line(format!("task {target} := {value};"));
    }

    /// Writes what `body` writes between two lines, such as `if a then` and `endif`.
    pub fn block(&mut self, opening: String, closing: &str, body: impl FnOnce(&mut Self)) {
        self.line(opening);
        let first = self.actions().len();
        body(self);
        self.actions()[first..].iter_mut().for_each(|line| line.insert_str(0, "  "));
        self.line(closing);
    }

    /// Runs what `body` writes only if `condition` holds. `body` stays within the transition.
    pub fn only_if(&mut self, condition: &str, body: impl FnOnce(&mut Self)) {
        self.block(format!("if {condition} then"), "endif", body);
    }

    /// Runs what `body` writes with a counter from 0 to below `count`.
    pub fn repeat(&mut self, count: &str, body: impl FnOnce(&mut Self, &str)) {
        let counter = self.declare("i", "integer");
        self.block(format!("while {counter} < {count} do"), "endwhile", |this| {
            body(this, &counter);
            this.task(&counter, &format!("{counter} + 1"));
        });
        self.task(&counter, "0");
    }

    /// Ends the current transition.
    pub fn go_to(&mut self, state: StateRef) {
        self.line(format!("nextstate {};", self.states[state.0].name));
    }

    /// Ends the current transition with a choice among those guards that hold.
    pub fn branch(&mut self, guards: &[String]) -> Vec<TransitionRef> {
        let state = self.unstable();
        self.go_to(state);
        guards.iter().map(|guard| self.transition(state, vec![format!("provided {guard};")])).collect()
    }

    /// Makes a choice among guards, lets `arm` write each branch, and goes on where they meet again.
    pub fn choose(&mut self, guards: &[String], mut arm: impl FnMut(&mut Self, usize)) {
        if guards == ["true"] {
            return arm(self, 0);
        }
        let (arms, after) = (self.branch(guards), self.unstable());
        for (position, current) in arms.into_iter().enumerate() {
            self.current = current;
            arm(self, position);
            self.go_to(after);
        }
        self.begin(after, Vec::new());
    }

    /// Goes on only if `condition` holds, and fails otherwise.
    pub fn require(&mut self, condition: &str, kind: FindingKind) {
        let arms = self.branch(&[condition.to_owned(), not(condition)]);
        self.current = arms[1];
        self.fail(kind);
        self.current = arms[0];
    }

    /// Ends the current transition with a dynamic error.
    pub fn fail(&mut self, kind: FindingKind) {
        let place = sanitised(&self.model.short_place(self.system.place)).replace('"', "'");
        self.line(format!("informal \"error: {kind} at {place}\";"));
        self.line("stop;");
    }

    /// The text of the process, with this many instances at the start.
    pub fn text(&self, initial: u32) -> String {
        let mut text = format!("process {}({initial});\n", self.name);
        if !self.parameters.is_empty() {
            text += &format!("  fpar {};\n", self.parameters.join(", "));
        }
        text.extend(self.variables.iter().map(|line| format!("  {line}\n")));
        for State { name, option, saves, transitions } in &self.states {
            text += &format!("\n  state {name}{option} ;\n");
            if !saves.is_empty() {
                text += &format!("    save {};\n", saves.join(", "));
            }
            for Transition { trigger, actions } in transitions {
                text.extend(trigger.iter().map(|line| format!("    {line}\n")));
                text.extend(actions.iter().map(|line| format!("      {line}\n")));
            }
            text += "  endstate;\n";
        }
        text + "endprocess;\n"
    }
}

/// The trigger that is a guard.
pub(super) fn provided(guard: &str) -> Vec<String> {
    if guard == "true" { Vec::new() } else { vec![format!("provided {guard};")] }
}

pub(super) fn not(condition: &str) -> String {
    format!("(not {condition})")
}

/// Whether some condition holds. Each is a single term or in parentheses, and so is the result.
pub(super) fn any(conditions: impl IntoIterator<Item = String>) -> String {
    joined(conditions, " or ", "false", "true")
}

/// Whether all conditions hold.
pub(super) fn all(conditions: impl IntoIterator<Item = String>) -> String {
    joined(conditions, " and ", "true", "false")
}

fn joined(conditions: impl IntoIterator<Item = String>, word: &str, neutral: &str, decisive: &str) -> String {
    let conditions: Vec<_> = conditions.into_iter().filter(|it| it != neutral).collect();
    match &conditions[..] {
        _ if conditions.iter().any(|it| it == decisive) => decisive.to_owned(),
        [] => neutral.to_owned(),
        [only] => only.clone(),
        _ => format!("({})", conditions.join(word)),
    }
}
