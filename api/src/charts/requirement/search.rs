//! Looks for a run that follows a script, always going on from the state that has come furthest.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use checker::guided::{self, Frontier, Guide, Path};
use checker::{
    Actor, Answer, Engine, EngineError, Evidence, Interpreter, Report, Search, State, Step, StepId, Task,
    Tracer, gather_evidence, trace_of,
};
use common::{Progress, Severity, Stop};
use if_ir::{
    Decimal, FindingKind, Observe, Options, Place, Properties, Rational, Refinement, SignalId, System,
    Timers, Value, parse_decimal,
};
use msc::Time;
use report::{Diagnostics, codes};

use super::matcher::{Digest, Matched, Matcher};
use super::script::Pattern;
use super::{Script, key};
use crate::load::{Loaded, Open};

/// The most states for one script, unless the user says otherwise.
const DEFAULT_STATES: u64 = 200_000;

/// A message names at most this many of the events that could have come next.
const LISTED_EVENTS: usize = 4;

/// Scripts, and the system to run them on. It forgets no value, since a chart may ask for any.
pub struct ScenarioCheck {
    scripts: Vec<Script>,
    /// The system that the traces of the results are runs of.
    pub system: System,
}

impl ScenarioCheck {
    /// There is none without scripts. It fails where the system cannot be closed.
    pub fn new(scripts: Vec<Script>, loaded: &Loaded<Open>) -> Result<Option<Self>, Diagnostics> {
        if scripts.is_empty() {
            return Ok(None);
        }
        let Loaded { system: open, diagnostics, .. } = loaded;
        let options = Options { observe: Observe::Everything, ..open.options.clone() };
        let mut system = System::close(open.model.clone(), options, Properties::default())
            .map_err(|it| diagnostics.clone().with_error(codes::TOO_MANY_INSTANCES, it.place, it.message))?;
        for Pattern { signal, values } in scripts.iter().flat_map(|it| &it.offers) {
            let Some(offer) = &mut system.offers[signal.index()] else { continue };
            for mut tuple in offer.arguments.clone() {
                for (own, given) in tuple.iter_mut().zip(values) {
                    *own = given.as_ref().unwrap_or(own).clone();
                }
                if !offer.arguments.contains(&tuple) {
                    offer.arguments.push(tuple);
                }
            }
        }
        let limits = Vec::from_iter(scripts.iter().flat_map(Script::limits));
        let positive = limits.iter().map(|it| it.time).filter(|time| *time > Time(0));
        for amount in positive.filter_map(|time| parse_decimal(&time.to_string())) {
            system.refine(Refinement::Unit(amount));
        }
        // An open interval needs a time between its ends.
        if limits.iter().any(|it| it.is_open) {
            system.refine(Refinement::Unit(system.clock.unit / Rational::from(2)));
        }
        Ok(Some(Self { scripts, system }))
    }

    /// Adds the result for each script to `report`.
    pub fn add_to(&mut self, report: &mut Report, search: &Search) {
        let evidence =
            gather_evidence(&Scenarios(&self.scripts), &mut self.system, Task::Everything(None), search);
        let titles = self.scripts.iter().map(|script| script.title.clone());
        report.add_scenarios(titles, evidence.expect("no scenario is refused"));
    }
}

/// The engine that looks for a witness of each script. Its answers are by the position of the script.
struct Scenarios<'a>(&'a [Script]);

impl Engine for Scenarios<'_> {
    fn search(&self, system: &mut System, _: Task, search: &Search) -> Result<Evidence, EngineError> {
        let (interpreter, mut evidence) = (Interpreter::new(system, search.external), Evidence::default());
        for (at, script) in self.0.iter().enumerate() {
            let mut guide = ScenarioGuide::new(script, &interpreter, search);
            let first = guide.first_node();
            match guided::search(&mut guide, first) {
                // A refinement changes what the steps found so far mean, so all scripts start again.
                Some(End::Refine(it)) => {
                    return Ok(Evidence { refinements: vec![it], ..Evidence::default() });
                }
                Some(End::Stopped(stop)) => evidence.stop = evidence.stop.or(Some(stop)),
                Some(End::Matched) | None => {}
            }
            let steps = Vec::from_iter(guide.furthest.steps.items().into_iter().cloned());
            let (title, trace) = (&script.title, trace_of(&interpreter, &steps));
            let (kind, message, place) = match (guide.missing_events(), guide.gap) {
                (None, _) if let Some(message) = unchecked_part(script, system) => {
                    (FindingKind::Approximate, message, script.place)
                }
                (None, _) => {
                    evidence.add_witness(at, trace);
                    continue;
                }
                (Some((furthest, place)), None) => {
                    evidence.answers.insert(at, Answer::Absent);
                    (FindingKind::Unreachable, format!("no run follows `{title}`: {furthest}"), place)
                }
                (Some((furthest, place)), Some((kind, why))) => {
                    (kind, format!("no run was found that follows `{title}`, but {why}: {furthest}"), place)
                }
            };
            evidence.add(system, kind, message, Some(place), trace);
        }
        Ok(evidence)
    }
}

/// Why a run that follows `script` is no witness of its whole chart.
fn unchecked_part(script: &Script, system: &System) -> Option<String> {
    let title = &script.title;
    if system.options.timers == Timers::Any && !script.distances.is_empty() {
        return Some(format!("the time bounds of `{title}` are not checked, since no time is counted"));
    }
    let advice = "give the loop a last round, as in `loop <0,9>`";
    let message =
        || format!("a run follows `{title}`, but further rounds of its loop are not checked; {advice}");
    script.has_more_rounds.then(message)
}

/// A run, and how much of the script it has matched.
#[derive(Clone)]
struct Node<'a> {
    tracer: Tracer<'a>,
    matched: Matched,
    /// The time that has passed while nothing in the system counted it.
    idle: Time,
    steps: Path<StepId>,
    depth: usize,
}

fn time(amount: Rational) -> Time {
    Time::parse(&Decimal(amount).to_string()).unwrap_or_default()
}

impl Node<'_> {
    fn now(&self) -> Time {
        Time(time(self.tracer.now()).0 + self.idle.0)
    }
}

/// The run that has matched the most events.
struct Furthest {
    matched: Matched,
    steps: Path<StepId>,
    /// What its last step does that the script does not allow.
    mismatch: Option<String>,
}

/// Why the search for a script ends early.
enum End {
    Matched,
    Stopped(Stop),
    Refine(Refinement),
}

/// Goes on from the run that has matched the most events, and among those from the shortest.
struct ScenarioGuide<'a> {
    script: &'a Script,
    interpreter: &'a Interpreter<'a>,
    search: &'a Search<'a>,
    matcher: Matcher<'a>,
    furthest: Furthest,
    /// Why some runs were not tried.
    gap: Option<(FindingKind, String)>,
    transitions: u64,
}

impl<'a> Guide for ScenarioGuide<'a> {
    type Node = Node<'a>;
    /// The state, the names of its instances, and what the script still depends on.
    type Key = (State, Vec<String>, Digest);
    type Rank = (Reverse<usize>, usize);
    type End = End;

    fn expand(&mut self, node: Node<'a>, frontier: &mut Frontier<Self>) -> ControlFlow<End> {
        if self.furthest.matched.count >= self.script.events.len() {
            return ControlFlow::Break(End::Matched);
        }
        let (states, transitions) = (frontier.added() as u64, self.transitions);
        let stop = self.search.budget.poll(&Progress { states, transitions, depth: node.depth as u64 });
        let is_too_large = states > self.search.max_states.unwrap_or(DEFAULT_STATES);
        if let Some(stop) = stop.or(is_too_large.then_some(Stop::States)) {
            self.gap = Some((FindingKind::Limit, stop.message(&format!("after {states} states"))));
            return ControlFlow::Break(End::Stopped(stop));
        }
        for mut next in self.successors(&node)? {
            let now = next.now();
            next.matched = self.settle(&next.tracer, next.matched, now);
            if next.matched.count > self.furthest.matched.count {
                self.furthest =
                    Furthest { matched: next.matched.clone(), steps: next.steps.clone(), mismatch: None };
            }
            if self.matcher.is_in_time(&next.matched, now) {
                let names = (0..self.interpreter.slot_count()).map(|slot| next.tracer.name(slot).to_owned());
                let key =
                    (next.tracer.state().clone(), names.collect(), self.matcher.digest(&next.matched, now));
                frontier.add((Reverse(next.matched.count), next.depth), key, next);
            }
        }
        ControlFlow::Continue(())
    }
}

impl<'a> ScenarioGuide<'a> {
    fn new(script: &'a Script, interpreter: &'a Interpreter<'a>, search: &'a Search<'a>) -> Self {
        let matcher = Matcher::new(script, interpreter.system());
        let furthest = Furthest { matched: matcher.start(), steps: Path::EMPTY, mismatch: None };
        Self { script, interpreter, search, matcher, furthest, gap: None, transitions: 0 }
    }

    fn first_node(&mut self) -> Node<'a> {
        let tracer = Tracer::new(self.interpreter);
        self.furthest.matched = self.settle(&tracer, self.matcher.start(), Time(0));
        Node { tracer, matched: self.furthest.matched.clone(), idle: Time(0), steps: Path::EMPTY, depth: 0 }
    }

    /// Matches the events that need no step, in the present state of `tracer`.
    fn settle(&self, tracer: &Tracer, matched: Matched, now: Time) -> Matched {
        let (interpreter, model) = (self.interpreter, &self.interpreter.system().model);
        let waits_in = |slot, wanted: &String| {
            tracer.state_name(slot).is_some_and(|name| key(&name) == *wanted)
                || interpreter.waiting_in(tracer.state(), slot).is_some_and(|state| state.is_named(wanted))
        };
        self.matcher.settle(matched, now, &|instance, states| {
            let is_own = |slot: &usize| self.script.instances.of(model, tracer.name(*slot)) == Some(instance);
            let mut slots = (0..interpreter.slot_count()).filter(is_own);
            slots.any(|slot| states.iter().any(|it| waits_in(slot, it)))
        })
    }

    /// The runs that are one step longer than that of `node`, and still fit the script.
    fn successors(&mut self, node: &Node<'a>) -> ControlFlow<End, Vec<Node<'a>>> {
        let (script, system) = (self.script, self.interpreter.system());
        let (steps, mut successors) = (self.interpreter.moves(node.tracer.state()).steps, Vec::new());
        // A bound of the chart may need time to pass where the system has no step for that.
        if !script.distances.is_empty() && steps.iter().all(|it| it.optional && it.id.actor != Actor::Time) {
            successors.push(Node { idle: Time(node.idle.0 + time(system.clock.unit).0), ..node.clone() });
        }
        for step in &steps {
            let mut refinements = step.log.notes.iter().filter_map(|it| it.refinement);
            if let Some(refinement) = refinements.find(|it| system.can_refine(*it)) {
                return ControlFlow::Break(End::Refine(refinement));
            }
            let mut tracer = node.tracer.clone();
            let (ways, mismatch) = self.matcher.follow(&node.matched, &tracer.take(step), node.now());
            let input = if let Actor::Environment(_, signal) = step.id.actor { Some(signal) } else { None };
            // An input that the chart has may fit with a value that was left out.
            let may_fit = mismatch.is_none() || input.is_some_and(|it| script.offers_of(it).count() > 0);
            if self.gap.is_none() && may_fit {
                self.gap = bound(script, step, input);
            }
            if mismatch.is_some() && input.is_some() {
                continue;
            }
            self.transitions += 1;
            let (path, idle, depth) = (node.steps.then(step.id.clone()), node.idle, node.depth + 1);
            for matched in ways {
                let steps = path.clone();
                let best = (self.furthest.matched.count, self.furthest.mismatch.is_some());
                if mismatch.is_none() && step.target.is_some() {
                    successors.push(Node { tracer: tracer.clone(), matched, idle, steps, depth });
                } else if (matched.count, mismatch.is_some()) > best {
                    self.furthest = Furthest { matched, steps, mismatch: mismatch.clone() };
                }
            }
        }
        ControlFlow::Continue(successors)
    }

    /// What the furthest run lacks, and the place of the first such event, unless it has matched all.
    fn missing_events(&self) -> Option<(String, Place)> {
        let Furthest { matched, mismatch, .. } = &self.furthest;
        let due = Vec::from_iter(self.matcher.due(matched).map(|(_, event)| event).take(LISTED_EVENTS));
        let (place, count, all) = (due.first()?.place, matched.count, self.script.events.len());
        let next = Vec::from_iter(due.iter().map(|it| it.text.as_str())).join(" or ");
        let timely = if self.script.distances.is_empty() { "" } else { " within the time bounds" };
        let instead = mismatch.as_ref().map(|it| format!("; instead {it}")).unwrap_or_default();
        let text = format!("the furthest has {count} of its {all} events, and lacks {next}{timely}{instead}");
        Some((text, place))
    }
}

/// The bound that a step meets. Samples of an `input` leave nothing out where the chart gives every value.
fn bound(script: &Script, step: &Step, input: Option<SignalId>) -> Option<(FindingKind, String)> {
    let offers = Vec::from_iter(input.into_iter().flat_map(|signal| script.offers_of(signal)));
    let is_given = |values: &&[Option<Value>]| !values.is_empty() && values.iter().all(Option::is_some);
    let is_exact = !offers.is_empty() && offers.iter().all(is_given);
    let mut bounds = step.log.notes.iter().filter(|it| it.kind.default_severity() == Severity::Bound);
    let bound = bounds.find(|it| it.kind != FindingKind::SampledInput || !is_exact)?;
    Some((bound.kind, bound.message.clone()))
}
