//! Checks each property that a TASTE project keeps, in a search of its own.
//!
//! An observer may change signals and a filter ends runs, so in one search each could hide the errors of the others.

use std::time::Instant;

use checker::{Finding, Report};
use if_ir::{FindingKind, Observe, Properties, Severity};

use super::Check;
use crate::charts::requirement::search::Rehearsal;
use crate::load::files::SettingsFile;
use crate::load::project::{self, ProjectProperty};
use crate::load::{Loaded, load_with_scripts};
use crate::options::{PropertyOptions, SearchOptions};
use crate::report::Reading;
use crate::report::searches::Searched;
use crate::settings::Settings;
use crate::{codes, watch};

/// The options for the first of so many `searches`, which share the time that is left.
pub(super) fn first_share(options: &SearchOptions, started: Instant, searches: usize) -> SearchOptions {
    let (spent, searches) = (started.elapsed(), u32::try_from(searches).unwrap_or(u32::MAX));
    let share = |limit: std::time::Duration| spent.min(limit) + limit.saturating_sub(spent) / searches;
    SearchOptions { max_time: options.max_time.map(share), ..*options }
}

impl Check {
    /// The properties of the project, if they are asked for or the user names no other.
    pub(super) fn project_properties(&self) -> Result<Vec<ProjectProperty>, Reading> {
        let file = SettingsFile::of(&self.spec)?;
        let is_any_named =
            self.properties.names_any() || !self.formulas.is_empty() || file.settings.has_properties();
        match self.project_properties.or(file.settings.project_properties).unwrap_or(!is_any_named) {
            true => project::properties(&self.spec, &file, self.properties.subtypes.as_deref()),
            false => Ok(Vec::new()),
        }
    }

    /// Searches for each of them, after the search of the system's `own`.
    pub(super) fn search_project(
        &self,
        properties: Vec<ProjectProperty>,
        own: &Searched,
        (options, started): (&SearchOptions, Instant),
    ) -> Vec<Searched> {
        let searches_left = (1..=properties.len()).rev();
        let each = properties.into_iter().zip(searches_left).map(|(property, left)| {
            let share = first_share(options, started, left);
            let searched = property.options.and_then(|it| self.search_property(&it, &share, started));
            let searched = searched.unwrap_or_else(|refusal| unchecked(&property.name, refusal, own));
            Searched { property: Some(property.name), ..searched }
        });
        each.collect()
    }

    fn search_property(
        &self,
        property: &PropertyOptions,
        options: &SearchOptions,
        started: Instant,
    ) -> Result<Searched, Reading> {
        let begun = Instant::now();
        let (loaded, scripts) =
            load_with_scripts(&self.spec, &self.model, property, Settings::clear_properties)?;
        let mut rehearsal = Rehearsal::new(scripts, &loaded.system)
            .map_err(|it| loaded.reading.clone().with_error(codes::TOO_MANY_INSTANCES, it.0, it.1))?;
        let challenges = loaded.system.challenges();
        let Loaded { mut system, reading, .. } = loaded.close(Observe::Findings)?;
        let report = watch::watched(options, started, |search| {
            let mut report = super::verify(&mut system, &challenges, options, search)?;
            rehearsal.iter_mut().for_each(|it| it.add_to(&mut system, &mut report, search));
            Ok(report)
        });
        let mut report = report.map_err(|it: crate::spin::Refusal| it.explain(reading.clone()))?;
        // What only this property keeps from running is not dead.
        report.findings.retain(|it| it.kind != FindingKind::DeadCode);
        let scenario_system = rehearsal.map(|it| it.system);
        Ok(Searched { property: None, reading, system, scenario_system, report, time: begun.elapsed() })
    }
}

/// What stands for the search of a property that was refused. Nothing is known of it, which prevents a pass.
fn unchecked(name: &str, refusal: Reading, own: &Searched) -> Searched {
    let message = format!("the property `{name}` was refused, so it is not checked");
    let finding = Finding::new(FindingKind::Approximate, Severity::Bound, message, None, Default::default());
    let mut system = own.system.clone();
    (system.properties, system.automata, system.gaps) = (Properties::default(), Vec::new(), Vec::new());
    system.model.approximations.clear();
    let report = Report { findings: vec![finding], ..Report::default() };
    Searched {
        property: None,
        reading: refusal,
        system,
        scenario_system: None,
        report,
        time: Default::default(),
    }
}
