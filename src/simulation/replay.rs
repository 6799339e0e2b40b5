//! A saved run, held against the specification of today.

use std::collections::BTreeSet;
use std::time::Instant;

use checker::{Actor, EventKind, Interpreter, Note, Run};
use if_ir::{FindingKind, Formula, Lasso, Observe, PropertyKind, System};

use super::matching::{Departure, Followed, follow};
use super::saved::{self, Saved};
use super::{Findings, menu, refining};
use crate::load::{Loaded, Open, load_with, load_with_scripts, project};
use crate::options::{ModelOptions, PropertyOptions, SearchOptions, Spec};
use crate::quantity::counted;
use crate::report::run::Printer;
use crate::report::style::{STRONG, paint, printable};
use crate::report::trace::tell;
use crate::report::{Reading, Verdict};
use crate::settings::{Offered, Settings};
use crate::{output, watch};

/// A saved run, and what the command line says about its specification.
pub struct Replay<'a> {
    /// The run.
    pub saved: &'a Saved,
    /// The specification.
    pub spec: &'a Spec,
    /// The flags, which win over the saved options.
    pub model: &'a ModelOptions,
    /// Further properties.
    pub properties: &'a PropertyOptions,
}

impl Replay<'_> {
    /// The system under the saved options, and how far it follows the run.
    ///
    /// A run from a search may need the values forgotten that the search forgot, and a simulated one may need
    /// them kept. So each of `views` is tried, and the one that gets furthest wins.
    pub fn follow(&self, views: &[Observe]) -> Result<(Loaded<System>, Followed), Reading> {
        let mut best = self.follow_in(views[0])?;
        for view in &views[1..] {
            let Some(reached) = best.1.departure.as_ref().map(|it| it.position) else { break };
            let other = self.follow_in(*view)?;
            if other.1.departure.as_ref().is_none_or(|it| it.position > reached) {
                best = other;
            }
        }
        Ok(best)
    }

    fn follow_in(&self, view: Observe) -> Result<(Loaded<System>, Followed), Reading> {
        let mut loaded = self.load(true).or_else(|_| self.load(false))?.close(view)?;
        self.saved.set_clock(&mut loaded.system);
        self.offer_saved_inputs(&mut loaded.system);
        let pause = self.saved.loop_start.map(|number| number - 1);
        let followed = refining(&mut loaded.system, |system| follow(system, &self.saved.steps, pause));
        Ok((loaded, followed))
    }

    /// `with_names` includes the saved end states and property, whose names may be gone.
    fn load(&self, with_names: bool) -> Result<Loaded<Open>, Reading> {
        if let Some(name) = &self.saved.project_property {
            return self.load_with_project_property(name, with_names);
        }
        load_with(self.spec, self.model, self.properties, |settings| {
            self.restore_options(settings, with_names);
            let Some(property) = self.saved.property().filter(|_| with_names) else { return };
            let is_it =
                |it: &crate::options::Requirement| property.is(it.name.as_ref(), it.kind, &it.formula.text);
            // What only another property looks at could keep the loop from closing.
            settings.requirements.retain(|it| self.saved.loop_start.is_none() || is_it(it));
            if !settings.requirements.iter().any(is_it)
                && !self.properties.requirements().any(|it| is_it(&it))
            {
                settings.requirements.push(property.requirement());
            }
        })
    }

    /// The system of the search for a property of the project, with what the command line adds.
    fn load_with_project_property(&self, name: &str, with_names: bool) -> Result<Loaded<Open>, Reading> {
        let own = project::property(self.spec, name, self.properties.subtypes.as_deref())?;
        let mut all = PropertyOptions { subtypes: own.subtypes, ..self.properties.clone() };
        all.stop_conditions.extend(own.stop_conditions);
        all.observer.extend(own.observer);
        all.msc.extend(own.msc);
        let (loaded, _) = load_with_scripts(self.spec, self.model, &all, |settings| {
            self.restore_options(settings, with_names);
            settings.clear_properties();
        })?;
        Ok(loaded)
    }

    fn restore_options(&self, settings: &mut Settings, with_names: bool) {
        let mut saved = self.saved.model_options();
        saved.end_state.retain(|_| with_names);
        settings.model = saved.over(&settings.model);
    }

    /// Lets the environment send what it sent then. Its samples of a large sort shift with the constants.
    fn offer_saved_inputs(&self, system: &mut System) {
        let inputs = self.saved.steps.iter().filter(|step| step.actor == "env").flat_map(|step| &step.events);
        let signals: BTreeSet<_> = inputs
            .filter_map(|event| match &event.kind {
                EventKind::Output { signal, .. } if !signal.values.is_empty() => {
                    Some((&signal.name, &signal.values))
                }
                _ => None,
            })
            .collect();
        for same in signals.into_iter().collect::<Vec<_>>().chunk_by(|a, b| a.0 == b.0) {
            let tries = same.iter().map(|(_, values)| values.iter().map(|it| it.clone().into()).collect());
            let offered = Offered { signal: same[0].0.clone().into(), tries: tries.collect() };
            let read = load_with(self.spec, self.model, &PropertyOptions::default(), |settings| {
                self.restore_options(settings, false);
                settings.values = vec![offered];
            });
            for (signal, tries) in read.map(|it| it.system.options.offered).unwrap_or_default() {
                let Some(offer) = &mut system.offers[signal.index()] else { continue };
                offer.arguments.retain(|it| !tries.contains(it));
                offer.arguments.splice(..0, tries);
            }
        }
    }

    /// Prints the run, and whether it still leads to its finding.
    pub fn print(
        &self,
        loaded: &Loaded<System>,
        followed: &Followed,
        printer: &Printer,
    ) -> anyhow::Result<Verdict> {
        let (system, saved) = (&loaded.system, self.saved);
        printer.begin(&format!("A saved run of {}", saved.system))?;
        let interpreter = Interpreter::new(system, None);
        let (mut run, mut findings) = (Run::new(&interpreter), Findings::default());
        let mut lasso = Loop { letters: vec![run.letter(false)], ..Loop::default() };
        findings.collect(&run, Some(printer))?;
        let mut trace = checker::Trace::default();
        for (position, step) in &followed.steps {
            if saved.loop_start == Some(position + 1) && lasso.start.is_none() {
                printer
                    .say(&format!("  {}\n", paint(STRONG, "-- the steps from here on repeat for ever --")))?;
                lasso.begin(&run);
                trace.loop_start = followed.departure.is_none().then_some(trace.steps.len());
            }
            lasso.leave(&run, step.id.actor);
            let told = run.take(step);
            printer.step(&system.model, position + 1, &told)?;
            trace.steps.push(told);
            lasso.letters.push(run.letter(false));
            findings.collect(&run, Some(printer))?;
        }
        if let Err(refusal) = printer.chart(system, &trace, findings.gravest())? {
            return Ok(refusal.complain());
        }
        if let Some(departure) = &followed.departure {
            printer.alert(&self.departure(departure, &run))?;
            let verdict =
                if findings.verdict() == Verdict::Fail { Verdict::Fail } else { Verdict::Inconclusive };
            let (number, all) = (departure.position + 1, saved.steps.len());
            let met = findings.summary();
            return printer
                .end(verdict, &format!("the run departs at step {number} of {all}, with {met} before it"));
        }
        let all = format!("the whole run replays ({})", counted(saved.steps.len(), "step"));
        let Some(finding) = &saved.finding else {
            return printer.end(findings.verdict(), &format!("{all}, with {}", findings.summary()));
        };
        let again = match finding.kind {
            FindingKind::Ltl | FindingKind::NonProgress => lasso.judge(&run, finding),
            FindingKind::Stuck | FindingKind::FrozenTime => search_for(finding, system, &loaded.search),
            _ => Ok(finding.property_in(system).and_then(|at| run.trouble(at))),
        };
        if let Ok(Some(note)) = &again {
            findings.add(system, note, Some(printer))?;
        }
        let (kind, verdict) = (finding.kind, findings.verdict());
        match again {
            Err(why) if verdict == Verdict::Pass => {
                printer.end(Verdict::Inconclusive, &format!("{all}, but {why}"))
            }
            _ if findings.0.iter().any(|it| it.1.kind == kind) => {
                printer.end(verdict, &format!("{all}, with {kind} as saved"))
            }
            _ => {
                printer.end(verdict, &format!("{all}, with {}; the saved {kind} is gone", findings.summary()))
            }
        }
    }

    /// What was saved, and what the model does in its place.
    pub fn departure(&self, departure: &Departure, run: &Run) -> String {
        let number = departure.position + 1;
        let saved = tell(run.model(), &self.saved.steps[departure.position].told()).line();
        let mut text = format!(
            "\n{}\n",
            paint(STRONG, format!("The specification departs from the run at step {number}."))
        );
        text += &format!("  saved:  {}\n", printable(saved));
        match &departure.nearest {
            Some(nearest) => text += &format!("  now:    {}\n", printable(tell(run.model(), nearest).line())),
            None => {
                text += &format!("  now:    no such step is possible\n{}", menu::Menu::of(run).page(run, 0))
            }
        }
        text
    }
}

/// The endless part of a run, while it is replayed.
#[derive(Default)]
struct Loop {
    /// The true atoms of each state so far.
    letters: Vec<u64>,
    /// The state in which the loop begins, and how many letters there were then.
    start: Option<(checker::State, usize)>,
    /// Those who could have moved in every state of the loop so far, and never did.
    starved: BTreeSet<Actor>,
}

impl Loop {
    fn begin(&mut self, run: &Run) {
        self.start = Some((run.state().clone(), self.letters.len()));
        self.starved = run.movers().iter().map(|it| it.actor).collect();
    }

    fn leave(&mut self, run: &Run, moving: Actor) {
        let moving = if let Actor::Spontaneous(slot) = moving { Actor::Instance(slot) } else { moving };
        let is_ready = |actor: &Actor| {
            let mover = run.movers().iter().find(|it| it.actor == *actor && !it.optional);
            mover.is_some_and(|it| run.few_steps(it, 64).is_none_or(|steps| !steps.is_empty()))
        };
        self.starved.retain(|actor| *actor != moving && is_ready(actor));
    }

    /// The finding if the endless run still violates its property, or why that cannot be told.
    fn judge(mut self, run: &Run, finding: &saved::Finding) -> Result<Option<Note>, String> {
        let system = run.interpreter().system();
        let at = finding.property_in(system).ok_or("its property no longer fits the specification")?;
        let (property, automaton) = (&system.properties.list[at], &system.automata[at]);
        let note = Note::new(finding.kind, property.place, finding.message.clone());
        if property.kind == PropertyKind::Ltl
            && automaton.as_ref().is_some_and(|it| it.is_doomed_by(&self.letters))
        {
            return Ok(Some(note));
        }
        let loop_start = match &self.start {
            Some((state, _)) if state != run.state() => return Err("its loop no longer closes".to_owned()),
            Some((_, start)) => *start,
            None if !run.may_stay(property.expects_inputs) => {
                return Err("it goes on, and is no violation so far".to_owned());
            }
            None => {
                self.letters.push(run.letter(true));
                self.letters.len() - 1
            }
        };
        if let Some(actor) = self.starved.first().filter(|_| system.options.fair) {
            return Err(format!("its loop is no longer fair to {}", run.narrator().actor(*actor)));
        }
        let formula = match (property.kind, property.formula.clone()) {
            (PropertyKind::Progress, event) => {
                Formula::Always(Box::new(Formula::Eventually(Box::new(event))))
            }
            (_, formula) => formula,
        };
        Ok((!Lasso { letters: self.letters, loop_start, kinds: system.properties.kinds() }
            .satisfies(&formula))
        .then_some(note))
    }
}

/// A finding that speaks of all the ways on from a state, which takes a search.
fn search_for(
    finding: &saved::Finding,
    system: &System,
    options: &SearchOptions,
) -> Result<Option<Note>, String> {
    output::complain(&format!("note: one run cannot show `{}`, so the system is searched\n", finding.kind));
    let options = SearchOptions { all: Some(true), find_stuck: Some(true), ..*options };
    let report =
        watch::watched(&options, Instant::now(), |search| checker::check(&mut system.clone(), search));
    let same_kind = report.findings.iter().filter(|it| it.kind == finding.kind);
    match same_kind.min_by_key(|it| it.message != finding.message) {
        Some(it) => Ok(Some(Note::new(it.kind, it.place.unwrap_or_default(), it.message.clone()))),
        None if report.is_complete && report.stop.is_none() => Ok(None),
        None => Err(format!("the search for `{}` did not cover everything", finding.kind)),
    }
}
