//! The automaton of an instance as an SDL process.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::automaton::Automaton;
use super::names::{Names, Parameter};
use crate::write::{joined, list};
use crate::{EventKind, Flow, Message, Time, Window, enclosed};

struct Process<'p, 'k> {
    flow: &'p Flow<'p>,
    automaton: &'p Automaton<'p>,
    instance: usize,
    names: &'p Names<'k>,
    /// The name of each state of the automaton that is an SDL state too.
    states: BTreeMap<usize, String>,
    /// The timers that the instance starts.
    timers: BTreeMap<String, String>,
    /// The variables for the values of each signal.
    variables: BTreeMap<String, Vec<Variable>>,
}

struct Variable {
    name: String,
    sort: String,
}

fn timer_key(timer: &Message) -> String {
    timer.to_string().to_lowercase()
}

pub fn write(flow: &Flow, automata: &[Automaton], instance: usize, names: &Names) -> String {
    let (states, timers, variables) = Default::default();
    let mut process =
        Process { flow, automaton: &automata[instance], instance, names, states, timers, variables };
    process.declare_names(names.literals());
    let own_name = &flow.instances[instance].name;
    let creates = |event: &EventKind| matches!(event, EventKind::Create(it) if it.name == *own_name);
    let is_created = automata.iter().flat_map(Automaton::events).any(creates);
    let name = &names.processes[instance];
    let variables = process.variables.values().flatten();
    let mut lines = Vec::from_iter(variables.map(|Variable { name, sort }| format!("DCL {name} {sort};")));
    lines.extend(process.timers.values().map(|it| format!("TIMER {it};")));
    lines.push("START;".to_owned());
    lines.extend(indented(process.transition_from(0)));
    for (state, name) in &process.states {
        lines.push(format!("STATE {name};"));
        lines.extend(indented(process.triggers(*state)));
    }
    let body: String = lines.iter().map(|it| format!("      {it}\n")).collect();
    format!("\n    PROCESS {name} ({}, 1);\n{body}    ENDPROCESS {name};\n", u8::from(!is_created))
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|it| format!("  {it}"))
}

fn informal(text: &str) -> String {
    format!("TASK '{}';", text.replace(char::is_control, " ").replace('\'', "''"))
}

impl Process<'_, '_> {
    fn declare_names(&mut self, mut locals: HashSet<String>) {
        let (names, automaton) = (self.names, self.automaton);
        let mut fresh = |hint: &str| {
            let name = names.fresh_local(hint, &locals);
            locals.insert(name.to_lowercase());
            name
        };
        let mut arrivals = vec![0; automaton.states.len()];
        arrivals[0] = 1;
        for (event, to) in automaton.states.iter().flat_map(|it| &it.moves) {
            arrivals[*to] += usize::from(**event != EventKind::Stop);
            if let EventKind::StartTimer(timer, _) = event {
                self.timers.entry(timer_key(timer)).or_insert_with(|| fresh(&timer.name));
            }
        }
        for (at, state) in automaton.states.iter().enumerate() {
            let (waits, acts): (Vec<_>, Vec<_>) =
                state.moves.iter().map(|&(event, _)| event).partition(|it| self.trigger(it).is_some());
            // A process that only acts goes straight on, unless that would copy its actions or never end.
            if !waits.is_empty() || !acts.is_empty() && (arrivals[at] > 1 || acts.len() > 1 || state.is_final)
            {
                let awaited = waits.first().and_then(|it| self.trigger(it));
                let hint = awaited.map_or("ready".to_owned(), |it| format!("await_{}", it.to_lowercase()));
                self.states.insert(at, fresh(&hint));
            }
            for event in &waits {
                let needs_values =
                    waits.iter().filter(|it| self.trigger(it) == self.trigger(event)).count() > 1;
                if let Some((signal, _)) = names.signal(self.instance, event).filter(|_| needs_values) {
                    let hint = format!("{}_got", signal.name);
                    let variable = |it: &Parameter| Variable { name: fresh(&hint), sort: it.sort.clone() };
                    let variables = signal.parameters.iter().map(variable);
                    self.variables.entry(signal.name.clone()).or_insert_with(|| variables.collect());
                }
            }
        }
    }

    /// The signal or timer that an event waits for.
    fn trigger(&self, event: &EventKind) -> Option<String> {
        match event {
            EventKind::Input(..) => Some(self.names.signal(self.instance, event)?.0.name.clone()),
            EventKind::Timeout(timer) => self.timers.get(&timer_key(timer)).cloned(),
            _ => None,
        }
    }

    fn values(&self, event: &EventKind) -> Vec<String> {
        let (Some((signal, _)), Some((message, _))) =
            (self.names.signal(self.instance, event), event.message())
        else {
            return Vec::new();
        };
        let pairs = signal.parameters.iter().zip(&message.arguments);
        pairs.map(|(parameter, value)| parameter.values[value].clone()).collect()
    }

    /// The inputs, saves and spontaneous transitions of a state.
    fn triggers(&self, at: usize) -> Vec<String> {
        let state = &self.automaton.states[at];
        let (mut waits, mut acts) = (BTreeMap::<String, Vec<_>>::new(), Vec::new());
        for &(event, to) in &state.moves {
            match self.trigger(event) {
                Some(signal) => waits.entry(signal).or_default().push((event, to)),
                None => acts.push(self.transition_by(event, to)),
            }
        }
        let mut lines = Vec::new();
        for (signal, moves) in &waits {
            let variables =
                self.variables.get(signal).filter(|_| moves.len() > 1).map_or(&[][..], Vec::as_slice);
            lines.push(format!("INPUT {signal}{};", enclosed(variables.iter().map(|it| &it.name))));
            lines.extend(indented(self.branch_on_values(moves, variables)));
        }
        // Signals that other states await are saved. The environment sends only what is awaited.
        let is_internal = |it: &&EventKind| {
            self.names.signal(self.instance, it).is_none_or(|(_, ends)| ends.from.is_some())
        };
        let early = self.automaton.events().filter(is_internal);
        let saved: BTreeSet<_> =
            early.filter_map(|it| self.trigger(it)).filter(|it| !waits.contains_key(it)).collect();
        if !saved.is_empty() {
            lines.push(format!("SAVE {};", list(saved)));
        }
        match (waits.is_empty(), state.is_final) {
            (true, true) => acts.push(vec!["STOP;".to_owned()]),
            (false, true) => acts.push(vec!["NEXTSTATE -; /* The chart may end here. */".to_owned()]),
            _ => {}
        }
        if !acts.is_empty() {
            lines.push(if waits.is_empty() { "PROVIDED true;" } else { "INPUT NONE;" }.to_owned());
            let choice = if acts.len() == 1 {
                acts.remove(0)
            } else {
                decision("ANY", acts.into_iter().map(|it| ("()", it)))
            };
            lines.extend(indented(choice));
        }
        lines
    }

    /// Decides by the values of a signal which of several moves its input is.
    fn branch_on_values(&self, moves: &[(&EventKind, usize)], variables: &[Variable]) -> Vec<String> {
        let mut rest = moves.iter().rev();
        let last = rest.next().map(|&(_, to)| self.transition_from(to)).unwrap_or_default();
        rest.filter(|_| !variables.is_empty()).fold(last, |otherwise, (event, to)| {
            let values = variables.iter().zip(self.values(event));
            let test =
                joined(values.map(|(variable, value)| format!("{} = {value}", variable.name)), " AND ");
            decision(&test, [("(true)", self.transition_from(*to)), ("(false)", otherwise)])
        })
    }

    /// The rest of a transition that has come to a state of the automaton.
    fn transition_from(&self, mut at: usize) -> Vec<String> {
        let mut lines = Vec::new();
        while let (None, Some(&(event, to))) = (self.states.get(&at), self.automaton.states[at].moves.first())
            && *event != EventKind::Stop
        {
            lines.extend(self.action(event));
            at = to;
        }
        lines.push(self.states.get(&at).map_or("STOP;".to_owned(), |it| format!("NEXTSTATE {it};")));
        lines
    }

    fn transition_by(&self, event: &EventKind, to: usize) -> Vec<String> {
        if *event == EventKind::Stop {
            vec!["STOP;".to_owned()]
        } else {
            self.action(event).into_iter().chain(self.transition_from(to)).collect()
        }
    }

    fn action(&self, event: &EventKind) -> Option<String> {
        Some(match event {
            EventKind::Output(message, _) => match self.names.signal(self.instance, event) {
                Some((signal, ends)) => {
                    let route =
                        self.names.routes.get(&ends).map_or("TO SELF".to_owned(), |it| format!("VIA {it}"));
                    format!("OUTPUT {}{} {route};", signal.name, enclosed(self.values(event)))
                }
                None => informal(&format!("{} is lost", message.shown())),
            },
            EventKind::StartTimer(timer, duration) => {
                let first = if let Some(Window::Known(all)) = duration { all.first() } else { None };
                let limit = first.and_then(|it| it.high.filter(|high| !high.is_open).or(it.low));
                let duration =
                    limit.filter(|it| it.time > Time(0)).map_or("1".to_owned(), |it| it.time.to_string());
                format!("SET (NOW + {duration}, {});", self.timers.get(&timer_key(timer))?)
            }
            EventKind::StopTimer(timer) => format!("RESET ({});", self.timers.get(&timer_key(timer))?),
            EventKind::Timeout(timer) => informal(&format!("{} expires", timer.shown())),
            EventKind::Action(text) => informal(text),
            EventKind::Create(created) => {
                let at = self.flow.instance_named(&created.name)?;
                format!("CREATE {};", self.names.processes[at])
            }
            EventKind::Input(..) | EventKind::Stop => return None,
        })
    }
}

fn decision<'a>(question: &str, answers: impl IntoIterator<Item = (&'a str, Vec<String>)>) -> Vec<String> {
    let mut lines = vec![format!("DECISION {question};")];
    for (answer, branch) in answers {
        lines.push(format!("  {answer}:"));
        lines.extend(branch.iter().map(|line| format!("    {line}")));
    }
    lines.push("ENDDECISION;".to_owned());
    lines
}
