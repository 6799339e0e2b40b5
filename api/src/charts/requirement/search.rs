//! Looks for a run that follows a script, always going on from the state that has come furthest.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use checker::{
    Actor, Answer, Engine, EngineError, Evidence, Interpreter, Report, Search, Step, StepId, Task, Tracer,
    gather_evidence, trace_of,
};
use common::{Severity, Stop};
use if_ir::{
    Decimal, FindingKind, Observe, Options, Place, Properties, Rational, Refinement, System, Timers,
    parse_decimal,
};
use msc::Time;

use super::progress::{Progress, Prompter};
use super::{Script, key};
use crate::load::Open;

/// The most states for one script, unless the user says otherwise.
const DEFAULT_STATES: u64 = 200_000;

/// Scripts, and the system to run them on. It forgets no value, since a chart may ask for any.
pub struct ScenarioCheck {
    scripts: Vec<Script>,
    /// The system that the traces of the results are runs of.
    pub system: System,
}

/// What became of a script.
struct Outcome {
    /// The run that follows it, or else the one that comes furthest.
    steps: Vec<StepId>,
    /// For the latter: what was due, what happened instead, and where the first due cue is.
    failure: Option<(String, Place)>,
    /// Why some runs were not tried.
    gap: Option<(FindingKind, String)>,
    stop: Option<Stop>,
}

impl ScenarioCheck {
    /// There is none without scripts. It fails where the system cannot be closed.
    pub fn new(scripts: Vec<Script>, open: &Open) -> Result<Option<Self>, (Place, String)> {
        if scripts.is_empty() {
            return Ok(None);
        }
        let options = Options { observe: Observe::Everything, ..open.options.clone() };
        let mut system = System::close(open.model.clone(), options, Properties::default())
            .map_err(|it| (it.place, it.message))?;
        for (signal, values) in scripts.iter().flat_map(|it| &it.offers) {
            let Some(offer) = &mut system.offers[signal.index()] else { continue };
            for mut tuple in offer.arguments.clone() {
                tuple
                    .iter_mut()
                    .zip(values)
                    .for_each(|(own, given)| given.iter().for_each(|it| *own = it.clone()));
                offer.arguments.extend((!offer.arguments.contains(&tuple)).then_some(tuple));
            }
        }
        let limits = || {
            scripts
                .iter()
                .flat_map(|it| &it.distances)
                .flat_map(|it| &it.intervals)
                .flat_map(|it| [it.low, it.high])
                .flatten()
        };
        for amount in
            limits().filter(|it| it.time > Time(0)).filter_map(|it| parse_decimal(&it.time.to_string()))
        {
            system.refine(Refinement::Unit(amount));
        }
        // An open interval needs a time between its ends.
        if limits().any(|it| it.is_open) {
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
            let Outcome { steps, failure, gap, stop } = match play(script, system, search) {
                Ok(outcome) => outcome,
                // A refinement changes what the steps found so far mean, so all scripts start again.
                Err(refinement) => {
                    return Ok(Evidence { refinements: vec![refinement], ..Evidence::default() });
                }
            };
            evidence.stop = evidence.stop.or(stop);
            let (title, trace) = (&script.title, trace_of(&interpreter, &steps));
            let (kind, message, place) = match (failure, gap) {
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

#[derive(Clone)]
struct Node<'a> {
    tracer: Tracer<'a>,
    progress: Progress,
    /// The time that has passed while nothing in the system counted it.
    idle: Time,
    /// Its last step, among all that were taken.
    trail: Option<usize>,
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

/// Fails with what the system lacks to tell.
fn play(script: &Script, system: &System, search: &Search) -> Result<Outcome, Refinement> {
    let (interpreter, prompter) = (Interpreter::new(system, search.external), Prompter::new(script, system));
    let slots = || 0..interpreter.slot_count();
    let settle = |tracer: &Tracer, progress, now| {
        let is_in = |instance, states: &[String]| {
            let mut own =
                slots().filter(|slot| script.cast.of(&system.model, tracer.name(*slot)) == Some(instance));
            own.any(|slot| {
                let (state, name) = (
                    interpreter.waiting_in(tracer.state(), slot),
                    tracer.state_name(slot).map(|it| key(&it)),
                );
                states
                    .iter()
                    .any(|it| name.as_ref() == Some(it) || state.is_some_and(|state| state.is_named(it)))
            })
        };
        prompter.settle(progress, now, &is_in)
    };
    let tracer = Tracer::new(&interpreter);
    let first = Node {
        progress: settle(&tracer, prompter.start(), Time(0)),
        tracer,
        idle: Time(0),
        trail: None,
        depth: 0,
    };
    let (mut trails, mut seen): (Vec<(Option<usize>, StepId)>, _) = (Vec::new(), HashSet::new());
    let mut furthest = (first.progress.clone(), None, None::<String>);
    let (mut open, mut gap, mut stop) = (BTreeMap::from([((Reverse(0), 0, 0), first)]), None, None);
    while let Some((_, node)) = open.pop_first().filter(|_| furthest.0.count < script.cues.len()) {
        let figures = common::Progress {
            states: seen.len() as u64,
            transitions: trails.len() as u64,
            depth: node.depth as u64,
        };
        stop = search
            .budget
            .poll(&figures)
            .or((figures.states > search.max_states.unwrap_or(DEFAULT_STATES)).then_some(Stop::States));
        if let Some(stop) = stop {
            gap = Some((FindingKind::Limit, stop.message(&format!("after {} states", figures.states))));
            break;
        }
        let (steps, mut next) = (interpreter.moves(node.tracer.state()).steps, Vec::new());
        if !script.distances.is_empty() && steps.iter().all(|it| it.optional && it.id.actor != Actor::Time) {
            next.push(Node { idle: Time(node.idle.0 + time(system.clock.unit).0), ..node.clone() });
        }
        for step in &steps {
            if let Some(refinement) =
                step.log.notes.iter().find_map(|it| it.refinement.filter(|it| system.can_refine(*it)))
            {
                return Err(refinement);
            }
            let mut tracer = node.tracer.clone();
            let told = tracer.take(step);
            let (ways, instead) = match prompter.follow(&node.progress, &told, node.now()) {
                Ok(ways) => (ways, None),
                Err((progress, instead)) => (vec![progress], Some(instead)),
            };
            let is_offer = matches!(step.id.actor, Actor::Environment(..));
            gap = gap.or_else(|| {
                bound(script, step).filter(|_| instead.is_none() || is_offer && is_wanted(script, step))
            });
            if instead.is_some() && is_offer {
                continue;
            }
            trails.push((node.trail, step.id.clone()));
            for progress in ways {
                let after = Node {
                    tracer: tracer.clone(),
                    progress,
                    idle: node.idle,
                    trail: Some(trails.len() - 1),
                    depth: node.depth + 1,
                };
                if instead.is_none() && step.target.is_some() {
                    next.push(after);
                } else if (after.progress.count, instead.is_some()) > (furthest.0.count, furthest.2.is_some())
                {
                    furthest = (after.progress, after.trail, instead.clone());
                }
            }
        }
        for mut node in next {
            let now = node.now();
            node.progress = settle(&node.tracer, node.progress, now);
            if node.progress.count > furthest.0.count {
                furthest = (node.progress.clone(), node.trail, None);
            }
            let names: Vec<_> = slots().map(|slot| node.tracer.name(slot).to_owned()).collect();
            if prompter.is_in_time(&node.progress, now)
                && seen.insert((node.tracer.state().clone(), names, prompter.digest(&node.progress, now)))
            {
                open.insert((Reverse(node.progress.count), node.depth, seen.len()), node);
            }
        }
    }
    let (progress, trail, instead) = furthest;
    let mut steps: Vec<_> =
        std::iter::successors(trail, |at| trails[*at].0).map(|at| trails[at].1.clone()).collect();
    steps.reverse();
    let due: Vec<_> = prompter.due(&progress).map(|it| it.1).collect();
    let failure = due.first().map(|first| {
        let next = Vec::from_iter(due.iter().take(4).map(|it| it.text.as_str())).join(" or ");
        let timely = if script.distances.is_empty() { "" } else { " within the time bounds" };
        let instead = instead.map(|it| format!("; instead {it}")).unwrap_or_default();
        (
            format!(
                "the furthest has {} of its {} events, and lacks {next}{timely}{instead}",
                progress.count,
                script.cues.len()
            ),
            first.place,
        )
    });
    Ok(Outcome { steps, failure, gap, stop })
}

/// The bound that a step meets. Samples leave nothing out where the chart gives every value.
fn bound(script: &Script, step: &Step) -> Option<(FindingKind, String)> {
    let is_given = |signal| {
        let own = || script.offers.iter().filter(move |it| it.0 == signal);
        own().next().is_some() && own().all(|it| !it.1.is_empty() && it.1.iter().all(Option::is_some))
    };
    let is_exact = matches!(step.id.actor, Actor::Environment(_, signal) if is_given(signal));
    let mut bounds = step.log.notes.iter().filter(|it| it.kind.default_severity() == Severity::Bound);
    bounds
        .find(|it| it.kind != FindingKind::SampledInput || !is_exact)
        .map(|it| (it.kind, it.message.clone()))
}

/// Whether the chart has the environment send the signal of this step, with whatever values.
fn is_wanted(script: &Script, step: &Step) -> bool {
    matches!(step.id.actor, Actor::Environment(_, signal) if script.offers.iter().any(|it| it.0 == signal))
}
