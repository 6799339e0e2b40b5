//! A scenario in the terms of a system.

use std::collections::HashMap;

use common::{Diagnostic, Span};
use if_ir::{Model, Place, SignalId, SignalKind, SortId, Value};
use msc::{
    Address, Chart, Distance, EventKind, Flow, Happening, Interval, Message, Occurrence, Scenario, Window,
};
use report::catalogue::charts as codes;
use report::chart::DISCARD;
use report::{Diagnostics, counted};
use sdl_front::Analysis;

use super::cast::{Cast, Role};
use super::{is_wildcard, key};
use crate::charts::Charts;

/// A signal with those of its values that the chart gives.
type Pattern = (SignalId, Vec<Option<Value>>);

/// One way through a chart.
pub struct Script {
    /// The chart's name, and the way if there are several.
    pub(super) title: String,
    /// The chart's heading.
    pub place: Place,
    pub(super) cast: Cast,
    pub(super) cues: Vec<Cue>,
    /// The chart's own bounds. The duration of a timer is a part of its cue.
    pub(super) distances: Vec<Distance>,
    pub(super) frames: Vec<Vec<usize>>,
    /// The values that the environment is to send, `None` standing for any.
    pub(super) offers: Vec<(SignalId, Vec<Option<Value>>)>,
    /// Whether it stands for the further rounds of a loop too, which no script follows.
    pub(super) has_more_rounds: bool,
}

/// Something that has to happen.
pub struct Cue {
    pub instance: usize,
    pub act: Act,
    /// The [`key`] of its signal or timer.
    pub name: String,
    /// For each value, the ways in which it may be shown; none for any value.
    pub values: Vec<Vec<String>>,
    /// The other end of a message, or the created instance.
    pub peer: Peer,
    /// The durations that a timer may be set to; none for any.
    pub durations: Vec<Interval>,
    /// The cues that come first.
    pub after: Vec<usize>,
    pub text: String,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    Output,
    Input,
    Discard,
    Set,
    Reset,
    Timeout,
    Create,
    Stop,
    /// The instance waits in one of these states.
    State(Vec<String>),
    /// It happens by itself: an action, a label, or an input of the environment.
    Free,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Peer {
    Instance(usize),
    /// The environment, or a process that the chart leaves out.
    Outside,
    Anyone,
}

impl Script {
    /// Whether every system can run it.
    pub fn is_idle(&self) -> bool {
        self.cues.iter().all(|it| it.act == Act::Free)
    }
}

/// A value as it is compared. Only within quotes do blanks and letter case count.
pub fn plain(value: &str) -> String {
    let part = |(at, part): (usize, &str)| {
        if at % 2 == 1 { part.to_owned() } else { part.replace(' ', "").to_lowercase() }
    };
    Vec::from_iter(value.split('\'').enumerate().map(part)).join("'")
}

/// Makes the scripts of one chart.
pub struct Writer<'a> {
    charts: &'a Charts,
    analysis: &'a Analysis,
    model: &'a Model,
    cast: Cast,
    values: HashMap<(String, SortId), Result<Value, String>>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Writer<'a> {
    pub fn new(
        charts: &'a Charts,
        analysis: &'a Analysis,
        model: &'a Model,
        flow: &Flow,
    ) -> Result<Self, Diagnostics> {
        let cast =
            Cast::new(model, &flow.instances).map_err(|(instance, why)| charts.misfit(instance.span, why))?;
        Ok(Self { charts, analysis, model, cast, values: HashMap::new(), warnings: Vec::new() })
    }

    pub fn script(
        &mut self,
        chart: &Chart,
        scenario: &Scenario,
        is_one_of_many: bool,
    ) -> Result<Script, Diagnostics> {
        if scenario.is_cyclic() {
            return Err(self.charts.misfit(
                chart.span,
                "an event of this chart comes before itself; `sdlv msc check` shows which",
            ));
        }
        if let Some((span, why)) = scenario.unmeasured.first() {
            return Err(self.charts.misfit(*span, format!("this bound cannot be checked: {why}")));
        }
        let way = match &scenario.way[..] {
            _ if !is_one_of_many => String::new(),
            [] => " (with no option or round)".to_owned(),
            way => format!(" (through {})", way.join(", ")),
        };
        let is_timer = |span: Span| scenario.occurrences.iter().any(|it| it.span() == span);
        let mut script = Script {
            title: format!("msc {}{way}", chart.name),
            place: self.charts.place(chart.span),
            cast: self.cast.clone(),
            cues: Vec::new(),
            distances: scenario.distances.iter().filter(|it| !is_timer(it.span)).cloned().collect(),
            frames: scenario.frames.clone(),
            offers: Vec::new(),
            has_more_rounds: false,
        };
        for at in 0..scenario.occurrences.len() {
            let cue = self
                .cue(scenario, at, &mut script.offers)
                .map_err(|why| self.charts.misfit(scenario.occurrences[at].span(), why))?;
            script.cues.push(cue);
        }
        Ok(script)
    }

    fn cue(
        &mut self,
        scenario: &Scenario,
        at: usize,
        offers: &mut Vec<(SignalId, Vec<Option<Value>>)>,
    ) -> Result<Cue, String> {
        let occurrence = &scenario.occurrences[at];
        let (instance, place) = (occurrence.instance, self.charts.place(occurrence.span()));
        let (name, values, durations) = Default::default();
        let (after, text) = (occurrence.predecessors().collect(), scenario.describe(at));
        let mut cue =
            Cue { instance, act: Act::Free, name, values, peer: Peer::Anyone, durations, after, text, place };
        let kind = match occurrence.what {
            Happening::Event(event) => &event.kind,
            Happening::Condition(condition) => {
                return Ok(Cue { act: self.state(instance, condition), ..cue });
            }
        };
        let named = |name: &str| scenario.instances.iter().position(|it| it.name == name);
        let peer = |instance: Option<usize>| {
            instance.filter(|it| !self.cast.is_outside(*it)).map_or(Peer::Outside, Peer::Instance)
        };
        cue.peer = match (kind, kind.message().map(|it| it.1), occurrence.partner) {
            (_, _, Some(partner)) => peer(Some(scenario.occurrences[partner].instance)),
            (EventKind::Create(Message { name, .. }), ..)
            | (_, Some(Address::Instance(name) | Address::Missing(Some(name))), _) => peer(named(name)),
            (_, Some(Address::Environment | Address::Gate(_)), _) => Peer::Outside,
            _ => Peer::Anyone,
        };
        let is_discard = |it: &Occurrence| {
            it.after == [at] && matches!(it.kind(), Some(EventKind::Action(text)) if text == DISCARD)
        };
        let next = scenario.occurrences[at + 1..].iter().find(|it| it.instance == instance);
        let is_outside = self.cast.is_outside(instance);
        cue.act = match kind {
            EventKind::Output(..) if !is_outside || cue.peer != Peer::Outside => Act::Output,
            EventKind::Action(_) => Act::Free,
            _ if is_outside => Act::Free,
            EventKind::Output(..) => Act::Output,
            EventKind::Input(..) if next.is_some_and(is_discard) => Act::Discard,
            EventKind::Input(..) => Act::Input,
            EventKind::StartTimer(_, duration) => {
                cue.durations =
                    if let Some(Window::Known(all)) = duration { all.clone() } else { Vec::new() };
                Act::Set
            }
            EventKind::StopTimer(_) => Act::Reset,
            EventKind::Timeout(_) => Act::Timeout,
            EventKind::Create(created) if !created.arguments.is_empty() => {
                return Err("sdlv does not compare the values of a creation; leave them out".to_owned());
            }
            EventKind::Create(_) => Act::Create,
            EventKind::Stop => Act::Stop,
        };
        if let Some(message) =
            kind.message().map(|it| it.0).or(kind.timer()).filter(|_| !is_outside || kind.message().is_some())
        {
            let is_offered = if is_outside {
                cue.act == Act::Output
            } else {
                occurrence.is_input() && !matches!(cue.peer, Peer::Instance(_))
            };
            let all = self.signal(message, kind.timer().is_some(), &mut cue)?;
            offers.extend(all.into_iter().filter(|_| is_offered));
        }
        Ok(cue)
    }

    /// A condition that names no state of its process is only a label.
    fn state(&mut self, instance: usize, condition: &msc::Condition) -> Act {
        let role = &self.cast.0[instance];
        let bodies = || role.processes().iter().flat_map(|it| &self.model.processes[*it].bodies);
        let is_state = |name: &String| {
            bodies().any(|body| {
                body.states.iter().any(|it| {
                    it.is_named(name)
                        || [key(&it.name), key(&format!("{}.{}", body.name, it.name))].contains(name)
                })
            })
        };
        let states: Vec<_> = condition.names.iter().map(|it| key(it)).filter(is_state).collect();
        if states.is_empty() && *role != Role::Environment {
            let processes =
                Vec::from_iter(role.processes().iter().map(|it| self.model.processes[*it].name.as_str()))
                    .join(" or ");
            let message = format!("`{condition}` is no state of {processes}, so it is not checked there");
            self.warnings.push(Diagnostic::new(codes::UNCHECKED, condition.span, message));
        }
        if states.is_empty() { Act::Free } else { Act::State(states) }
    }

    /// Gives `cue` the name and the values of a message, and returns them for each signal that it may be.
    fn signal(&mut self, message: &Message, is_timer: bool, cue: &mut Cue) -> Result<Vec<Pattern>, String> {
        let (model, arguments) = (self.model, &message.arguments);
        cue.name = key(&message.name);
        cue.values =
            arguments.iter().map(|it| Vec::from_iter((!is_wildcard(it)).then(|| plain(it)))).collect();
        let named = || {
            SignalId::each(&model.signals).filter(|(_, it)| {
                key(&it.name) == key(&message.name) && (it.kind == SignalKind::Timer) == is_timer
            })
        };
        let is_call = !is_timer
            && model
                .invoked()
                .iter()
                .any(|(process, body)| key(&model.processes[*process].bodies[*body].name) == cue.name);
        let mut fault = match named().next() {
            None => {
                format!("the system has no {} `{}`", if is_timer { "timer" } else { "signal" }, message.name)
            }
            Some((_, first)) => format!(
                "`{}` carries {}, not {}",
                message.name,
                counted(first.parameters.len(), "value"),
                arguments.len()
            ),
        };
        let mut all = Vec::new();
        for (id, signal) in
            named().filter(|it| arguments.is_empty() || it.1.parameters.len() == arguments.len())
        {
            match arguments
                .iter()
                .zip(&signal.parameters)
                .map(|(text, sort)| self.value(text, *sort))
                .collect::<Result<Vec<_>, _>>()
            {
                Ok(values) => {
                    for ((shown, value), sort) in cue.values.iter_mut().zip(&values).zip(&signal.parameters) {
                        shown.extend(value.iter().map(|it| plain(&model.sorts.show(*sort, it).to_string())));
                    }
                    all.push((id, values));
                }
                Err(why) => fault = why,
            }
        }
        if all.is_empty() && !is_call { Err(fault) } else { Ok(all) }
    }

    /// Nothing for a wildcard, or for what only a trace can show, such as a PId. That is compared as text.
    fn value(&mut self, text: &str, sort: SortId) -> Result<Option<Value>, String> {
        if is_wildcard(text) || [SortId::PID, SortId::TIME].contains(&sort) || text.contains("undefined") {
            return Ok(None);
        }
        let (analysis, sources) = (self.analysis, &self.charts.reading.sources);
        let read = |text: &str| {
            let mut sources = sources.clone();
            let file = sources.add("", text);
            analysis
                .value(&sources, file, sort)
                .map_err(|faults| faults.into_iter().next().map(|it| it.message).unwrap_or_default())
        };
        let value = self
            .values
            .entry((text.to_owned(), sort))
            .or_insert_with(|| read(text).or_else(|why| read(&without_hyphens(text)).map_err(|_| why)));
        match value {
            Err(why) if self.model.sorts[sort].is_scalar() => {
                Err(format!("`{text}` is no value of {}: {why}", self.model.sorts[sort].name))
            }
            _ => Ok(value.clone().ok()),
        }
    }
}

/// The names in an ASN.1 value, as SDL spells them.
fn without_hyphens(text: &str) -> String {
    let is_inner = |at: usize| {
        text[..at].ends_with(char::is_alphanumeric)
            && text[..at].matches(['"', '\'']).count().is_multiple_of(2)
    };
    text.char_indices().map(|(at, c)| if c == '-' && is_inner(at) { '_' } else { c }).collect()
}
