//! A saved run, held against the specification of today.

pub mod lasso;
pub mod matching;
pub mod saved;

use std::collections::BTreeSet;
use std::time::Instant;

pub use checker::refining;
use checker::{EventKind, Lack, Note, Run};
use if_ir::{Observe, System};
use report::Diagnostics;

use self::matching::{Followed, follow};
use self::saved::Saved;
use crate::load::{Loaded, Open, load_with, load_with_scripts, project};
use crate::options::{ModelOptions, PropertyOptions, SearchOptions, Spec};
use crate::settings::{Offered, Settings};
use crate::{Host, with_search};

/// A saved run, and what the command line says about its specification.
pub struct Replay<'a> {
    /// Where the files are.
    pub host: &'a dyn Host,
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
    pub fn follow(&self, views: &[Observe]) -> Result<(Loaded<System>, Followed), Diagnostics> {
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

    fn follow_in(&self, view: Observe) -> Result<(Loaded<System>, Followed), Diagnostics> {
        let mut loaded = self.load(true).or_else(|_| self.load(false))?.close(view)?;
        self.saved.set_clock(&mut loaded.system);
        self.offer_saved_inputs(&mut loaded.system);
        let pause = self.saved.loop_start.map(|number| number - 1);
        let followed = refining(&mut loaded.system, |system| follow(system, &self.saved.steps, pause));
        Ok((loaded, followed))
    }

    /// `with_names` includes the saved end states and property, whose names may be gone.
    fn load(&self, with_names: bool) -> Result<Loaded<Open>, Diagnostics> {
        if let Some(name) = &self.saved.project_property {
            return self.load_with_project_property(name, with_names);
        }
        load_with(self.host, self.spec, self.model, self.properties, |settings| {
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
    fn load_with_project_property(&self, name: &str, with_names: bool) -> Result<Loaded<Open>, Diagnostics> {
        let own = project::property(self.host, self.spec, name, self.properties.subtypes.as_deref())?;
        let mut all = PropertyOptions { subtypes: own.subtypes, ..self.properties.clone() };
        all.stop_conditions.extend(own.stop_conditions);
        all.observer.extend(own.observer);
        all.msc.extend(own.msc);
        let (loaded, _) = load_with_scripts(self.host, self.spec, self.model, &all, |settings| {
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
            let read = load_with(self.host, self.spec, self.model, &PropertyOptions::default(), |settings| {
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
}

/// A finding that speaks of all the ways on from a state, which takes a search.
pub fn search_for(
    host: &dyn Host,
    finding: &saved::Finding,
    system: &System,
    options: &SearchOptions,
) -> Result<Option<Note>, String> {
    let options = SearchOptions { all: Some(true), find_stuck: Some(true), ..*options };
    let report =
        with_search(host, &options, Instant::now(), |search| checker::check(&mut system.clone(), search));
    let same_kind = report.findings.iter().filter(|it| it.kind == finding.kind);
    match same_kind.min_by_key(|it| it.message != finding.message) {
        Some(it) => Ok(Some(Note::new(it.kind, it.place.unwrap_or_default(), it.message.clone()))),
        None if report.is_complete && report.stop.is_none() => Ok(None),
        None => Err(format!("the search for `{}` did not cover everything", finding.kind)),
    }
}

/// Fails with what `run` lacks for these findings.
pub fn lacks_nothing(run: &Run, notes: &[Note]) -> Result<(), Lack> {
    run.lack(notes).map_or(Ok(()), Err)
}
