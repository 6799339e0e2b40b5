//! The automaton of an instance as an SDL process.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::automaton::Automaton;
use super::names::{Names, enclosed};
use crate::{EventKind, Flow, Message, Time, Window};

struct Process<'p, 'k> {
    flow: &'p Flow<'p>,
    automaton: &'p Automaton<'p>,
    instance: usize,
    names: &'p Names<'k>,
    /// The name of each state of the automaton that is an SDL state too.
    states: BTreeMap<usize, String>,
    /// The timers that the instance starts.
    timers: BTreeMap<String, String>,
    /// The variables for the values of each signal, with their sorts.
    variables: BTreeMap<String, Vec<(String, String)>>,
}

fn timer_key(timer: &Message) -> String {
    timer.to_string().to_lowercase()
}

pub fn write(flow: &Flow, automata: &[Automaton], instance: usize, names: &Names) -> String {
    let (states, timers, variables) = Default::default();
    let mut process =
        Process { flow, automaton: &automata[instance], instance, names, states, timers, variables };
    process.name_things(names.literals());
    let creates = |event: &EventKind| matches!(event, EventKind::Create(it) if it.name == flow.instances[instance].name);
    let is_created =
        automata.iter().flat_map(|it| &it.states).flat_map(|it| &it.moves).any(|it| creates(it.0));
    let name = &names.processes[instance];
    let mut lines = Vec::new();
    lines.extend(process.variables.values().flatten().map(|(name, sort)| format!("DCL {name} {sort};")));
    lines.extend(process.timers.values().map(|it| format!("TIMER {it};")));
    lines.push("START;".to_owned());
    lines.extend(indented(process.go(0)));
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
    fn name_things(&mut self, mut locals: HashSet<String>) {
        let (names, automaton) = (self.names, self.automaton);
        let mut fresh = |wish: &str| {
            let name = names.unlike(wish, &locals);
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
                state.moves.iter().map(|it| it.0).partition(|it| self.trigger(it).is_some());
            // A process that only acts goes straight on, unless that would copy its actions or never end.
            if !waits.is_empty() || !acts.is_empty() && (arrivals[at] > 1 || acts.len() > 1 || state.may_rest)
            {
                let awaited = waits
                    .first()
                    .and_then(|it| self.trigger(it))
                    .map(|it| format!("await_{}", it.to_lowercase()));
                self.states.insert(at, fresh(awaited.as_deref().unwrap_or("ready")));
            }
            for event in &waits {
                let is_told_apart =
                    waits.iter().filter(|it| self.trigger(it) == self.trigger(event)).count() > 1;
                if let Some((signal, _)) = names.signal(self.instance, event).filter(|_| is_told_apart) {
                    let variables = || {
                        signal
                            .parameters
                            .iter()
                            .map(|it| (fresh(&format!("{}_got", signal.name)), it.sort.clone()))
                            .collect()
                    };
                    self.variables.entry(signal.name.clone()).or_insert_with(variables);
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
        let parts = self.names.signal(self.instance, event).zip(event.message());
        let pairs = parts
            .into_iter()
            .flat_map(|((signal, _), (message, _))| signal.parameters.iter().zip(&message.arguments));
        pairs.map(|(parameter, value)| parameter.values[value].clone()).collect()
    }

    fn triggers(&self, at: usize) -> Vec<String> {
        let state = &self.automaton.states[at];
        let (mut waits, mut acts) = (BTreeMap::<String, Vec<_>>::new(), Vec::new());
        for &(event, to) in &state.moves {
            match self.trigger(event) {
                Some(signal) => waits.entry(signal).or_default().push((event, to)),
                None => acts.push(self.act(event, to)),
            }
        }
        let mut lines = Vec::new();
        for (signal, moves) in &waits {
            let variables =
                self.variables.get(signal).filter(|_| moves.len() > 1).map_or(&[][..], Vec::as_slice);
            lines.push(format!("INPUT {signal}{};", enclosed(variables.iter().map(|it| it.0.clone()))));
            lines.extend(indented(self.tell_apart(moves, variables)));
        }
        // What comes before its time waits. The environment sends only what is asked for.
        let early = self.automaton.states.iter().flat_map(|it| &it.moves).map(|it| it.0);
        let early =
            early.filter(|it| self.names.signal(self.instance, it).is_none_or(|(_, ends)| ends.0.is_some()));
        let saved: BTreeSet<_> =
            early.filter_map(|it| self.trigger(it)).filter(|it| !waits.contains_key(it)).collect();
        lines.extend((!saved.is_empty()).then(|| format!("SAVE {};", Vec::from_iter(saved).join(", "))));
        match (waits.is_empty(), state.may_rest) {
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

    /// Goes on by the values that came with a signal.
    fn tell_apart(&self, moves: &[(&EventKind, usize)], variables: &[(String, String)]) -> Vec<String> {
        let mut rest = moves.iter().rev();
        let last = rest.next().map(|it| self.go(it.1)).unwrap_or_default();
        rest.filter(|_| !variables.is_empty()).fold(last, |otherwise, (event, to)| {
            let tests: Vec<_> = variables
                .iter()
                .zip(self.values(event))
                .map(|(it, value)| format!("{} = {value}", it.0))
                .collect();
            decision(&tests.join(" AND "), [("(true)", self.go(*to)), ("(false)", otherwise)])
        })
    }

    /// The rest of a transition that has come to a state of the automaton.
    fn go(&self, mut at: usize) -> Vec<String> {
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

    fn act(&self, event: &EventKind, to: usize) -> Vec<String> {
        if *event == EventKind::Stop {
            vec!["STOP;".to_owned()]
        } else {
            self.action(event).into_iter().chain(self.go(to)).collect()
        }
    }

    fn action(&self, event: &EventKind) -> Option<String> {
        Some(match event {
            EventKind::Output(message, _) => match self.names.signal(self.instance, event) {
                Some((signal, ends)) => {
                    let way =
                        self.names.routes.get(&ends).map_or("TO SELF".to_owned(), |it| format!("VIA {it}"));
                    format!("OUTPUT {}{} {way};", signal.name, enclosed(self.values(event)))
                }
                None => informal(&format!("{} is lost", message.shown())),
            },
            EventKind::StartTimer(timer, duration) => {
                let limits = match duration {
                    Some(Window::Known(all)) => {
                        all.first().and_then(|it| it.high.filter(|it| !it.is_open).or(it.low))
                    }
                    _ => None,
                };
                let duration = limits
                    .map(|it| it.time)
                    .filter(|it| *it > Time(0))
                    .map_or("1".to_owned(), |it| it.to_string());
                format!("SET (NOW + {duration}, {});", self.timers.get(&timer_key(timer))?)
            }
            EventKind::StopTimer(timer) => format!("RESET ({});", self.timers.get(&timer_key(timer))?),
            EventKind::Timeout(timer) => informal(&format!("{} expires", timer.shown())),
            EventKind::Action(text) => informal(text),
            EventKind::Create(created) => {
                let at = self.flow.instances.iter().position(|it| it.name == created.name)?;
                format!("CREATE {};", self.names.processes[at])
            }
            EventKind::Input(..) | EventKind::Stop => return None,
        })
    }
}

fn decision<'a>(question: &str, answers: impl IntoIterator<Item = (&'a str, Vec<String>)>) -> Vec<String> {
    let answers = answers
        .into_iter()
        .flat_map(|(answer, lines)| [format!("{answer}:")].into_iter().chain(indented(lines)));
    [format!("DECISION {question};")]
        .into_iter()
        .chain(indented(answers.collect()))
        .chain(["ENDDECISION;".to_owned()])
        .collect()
}
