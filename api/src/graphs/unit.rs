//! The system under test: all of it, or one process or block.

use common::did_you_mean;
use if_ir::{Model, ProcessId};
use lts::{Labels, Pattern, Relabelling};
use report::Diagnostics;
use report::catalogue::graphs as codes;

use super::{Behaviour, Subject, is_stored, labels, load_behaviour};
use crate::Host;
use crate::load::Loaded;
use crate::options::{ModelOptions, Spec};

/// Reads the system, and gives the names of the unit and of all that is in it.
/// In an `.aut` file, `inputs` tells inputs from outputs, and time is hidden if `hides_time`.
pub fn open(
    host: &dyn Host,
    spec: &Spec,
    model: &ModelOptions,
    unit: Option<&str>,
    (table, inputs): (&Labels, &[Pattern]),
    hides_time: bool,
) -> Result<(Subject, Vec<String>), Diagnostics> {
    if is_stored(host, spec) {
        if unit.is_some() {
            return Err(Diagnostics::refusal(report::codes::USAGE, "", "an .aut file has no units"));
        }
        let (mut subject, rules) = (
            Subject::stored(host, spec, table)?,
            Relabelling { inputs: inputs.to_vec(), hides_time, ..Default::default() },
        );
        labels::check_directions(&subject, &[&rules])?;
        if let Behaviour::Stored(lts) = &mut subject.behaviour {
            *lts = rules.of(lts);
        }
        let title = subject.title();
        return Ok((subject, vec![title]));
    }
    let mut loaded = load_behaviour(host, spec, model, |_| {})?;
    let Loaded { system, reading, .. } = &mut loaded;
    let Some(unit) = unit else {
        let paths = system.model.processes.iter().flat_map(|it| &it.path);
        let names = paths.chain([&system.model.name]).cloned().collect();
        return Ok((Subject::closed(spec, loaded)?, names));
    };
    let (members, names) = members(&system.model, unit)?;
    if let Err((place, message)) = checker::isolate(&mut system.model, &members) {
        return Err(reading.clone().with_error(codes::UNIT, place, message));
    }
    Ok((Subject::closed(spec, loaded)?, names))
}

/// The processes in the one process or block that `unit` names, and the names from there inward.
fn members(model: &Model, unit: &str) -> Result<(Vec<ProcessId>, Vec<String>), Diagnostics> {
    let wanted: Vec<_> = unit.split(['.', '/']).map(str::to_lowercase).collect();
    let (mut members, mut names, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for (id, process) in ProcessId::each(&model.processes) {
        let path: Vec<_> = process.path.iter().map(|it| it.to_lowercase()).collect();
        if let Some(start) = path.windows(wanted.len()).position(|it| it == wanted) {
            members.push(id);
            names.extend_from_slice(&process.path[start + wanted.len() - 1..]);
            found.push(process.path[..start + wanted.len()].join("."));
        }
    }
    found.sort_unstable();
    found.dedup();
    let refusal = |message| Diagnostics::refusal(report::codes::USAGE, "", message);
    match &found[..] {
        [_] => Ok((members, names)),
        [] => {
            let known = model.processes.iter().flat_map(|it| &it.path).map(String::as_str);
            let help = did_you_mean(unit, known)
                .map_or("`--unit` names a process or a block".to_owned(), |it| {
                    format!("did you mean `{it}`?")
                });
            Err(refusal(format!("there is no process or block `{unit}`")).with_help(&help))
        }
        _ => Err(refusal(format!("`{unit}` may be {}", found.join(" or ")))
            .with_help("write the name with that of its block")),
    }
}
