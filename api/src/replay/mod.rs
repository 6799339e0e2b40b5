//! A saved run, held against the specification of today.

pub mod lasso;
pub mod matching;
pub mod saved;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use checker::{EventKind, Note, RefinementRequest, Run, refining};
use if_ir::{Observe, System};
use report::Diagnostics;

use self::matching::{Followed, follow};
use self::saved::Saved;
use crate::load::{Loaded, Open, load_with, load_with_scripts, project};
use crate::options::{PropertyOptions, Requirement, SearchOptions};
use crate::settings::{Offered, Settings};
use crate::table::Table;
use crate::{Config, Host, with_search};

/// A saved run, and what the command line says about its specification.
pub struct Replay<'a> {
    /// Where the files are.
    pub host: &'a dyn Host,
    /// The run.
    pub saved: &'a Saved,
    /// The specification, further properties, and the flags, which win over the saved options.
    pub config: &'a Config,
}

/// Whether the saved end states and property are restored. What they name may be gone from the specification.
#[derive(Clone, Copy, PartialEq)]
enum Names {
    Saved,
    Dropped,
}

impl Replay<'_> {
    /// The system under the saved options, and how far it follows the run.
    ///
    /// A run from a search may need the values forgotten that the search forgot, and a simulated one may need
    /// them kept. So each of `views` is tried, and the one that gets furthest wins.
    pub fn follow(&self, views: &[Observe]) -> Result<(Loaded<System>, Followed), Diagnostics> {
        let departure = |(_, followed): &(_, Followed)| followed.departure.as_ref().map(|it| it.position);
        let mut best = self.follow_in(views[0])?;
        for view in &views[1..] {
            let Some(reached) = departure(&best) else { break };
            let other = self.follow_in(*view)?;
            if departure(&other).is_none_or(|position| position > reached) {
                best = other;
            }
        }
        Ok(best)
    }

    fn follow_in(&self, view: Observe) -> Result<(Loaded<System>, Followed), Diagnostics> {
        let mut loaded = self.load(Names::Saved).or_else(|_| self.load(Names::Dropped))?.close(view)?;
        self.saved.set_clock(&mut loaded.system);
        self.offer_saved_inputs(&mut loaded.system);
        let pause = self.saved.loop_start.map(|number| number - 1);
        let followed = refining(&mut loaded.system, |system| follow(system, &self.saved.steps, pause));
        Ok((loaded, followed))
    }

    fn load(&self, names: Names) -> Result<Loaded<Open>, Diagnostics> {
        if let Some(name) = &self.saved.project_property {
            return self.load_with_project_property(name, names);
        }
        load_with(self.host, self.config, |settings| {
            self.restore_options(settings, names);
            let Some(property) = self.saved.property().filter(|_| names == Names::Saved) else { return };
            let is_it = |it: &Requirement| property.is(it.name.as_ref(), it.kind, &it.formula.text);
            // What only another property looks at could keep the loop from closing.
            settings.requirements.retain(|it| self.saved.loop_start.is_none() || is_it(it));
            let is_given = self.config.properties.requirements().any(|it| is_it(&it));
            if !is_given && !settings.requirements.iter().any(is_it) {
                settings.requirements.push(property.requirement());
            }
        })
    }

    /// The system of the search for a property of the project, with what the command line adds.
    fn load_with_project_property(&self, name: &str, names: Names) -> Result<Loaded<Open>, Diagnostics> {
        let Config { spec, properties: given, .. } = self.config;
        let own = project::property(self.host, spec, name, given.subtypes.as_deref())?;
        let config = Config { properties: own.merged(given), ..self.config.clone() };
        let (loaded, _) = load_with_scripts(self.host, &config, |settings| {
            self.restore_options(settings, names);
            settings.clear_properties();
        })?;
        Ok(loaded)
    }

    fn restore_options(&self, settings: &mut Settings, names: Names) {
        let mut saved = self.saved.model_options();
        saved.end_state.retain(|_| names == Names::Saved);
        settings.model = saved.over(&settings.model);
    }

    /// Lets the environment send what it sent then. Its samples of a large sort shift with the constants.
    fn offer_saved_inputs(&self, system: &mut System) {
        let inputs = self.saved.steps.iter().filter(|step| step.actor == "env").flat_map(|step| &step.events);
        let mut sent: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for event in inputs {
            if let EventKind::Output { signal, .. } = &event.kind
                && !signal.values.is_empty()
            {
                sent.entry(&signal.name).or_default().insert(&signal.values);
            }
        }
        let config = Config { properties: PropertyOptions::default(), ..self.config.clone() };
        for (name, tuples) in sent {
            let tries = tuples.iter().map(|values| values.iter().map(|it| it.clone().into()).collect());
            let offered = Offered { signal: name.clone().into(), tries: tries.collect() };
            let read = load_with(self.host, &config, |settings| {
                self.restore_options(settings, Names::Dropped);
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

/// Fails with the refinement that `run` needs for these findings, if any.
pub fn needs_no_refinement(run: &Run, notes: &[Note]) -> Result<(), RefinementRequest> {
    run.refinement_request(notes).map_or(Ok(()), Err)
}
