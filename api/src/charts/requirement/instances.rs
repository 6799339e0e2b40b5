//! Which part of a system each instance of a chart stands for.

use if_ir::{Model, ProcessId};
use msc::Instance;
use report::chart::{ENVIRONMENT, process_of};

use super::key;

/// What an instance of a chart stands for.
#[derive(Clone, PartialEq)]
pub enum Role {
    /// The environment, with every process that the chart leaves out.
    Environment,
    /// The instance of a process with this number in order of creation.
    Instance(ProcessId, u32),
    /// All instances of these processes: a block, or the system.
    Group(Vec<ProcessId>),
}

/// The role of each instance of a chart.
#[derive(Clone)]
pub struct InstanceMap {
    pub roles: Vec<Role>,
}

impl InstanceMap {
    /// It fails with an instance that has no role, or that of another. In a TASTE project, an instance that is no
    /// process is a function outside.
    pub fn new<'a>(model: &Model, instances: &[&'a Instance]) -> Result<Self, (&'a Instance, String)> {
        let mut roles: Vec<Role> = Vec::new();
        for instance in instances {
            let (name, is_taste) = (&instance.name, model.runtime.interfaces.is_some());
            let role = role(model, instance, &roles).or(is_taste.then_some(Role::Environment)).ok_or_else(|| {
                let advice = format!("give it a kind, as in `{name}: instance process NAME;` or `{name}: instance {ENVIRONMENT};`");
                (*instance, format!("the system has no process or block `{name}`; {advice}"))
            })?;
            let overlaps = |other: &Role| match (&role, other) {
                (Role::Instance(..), Role::Instance(..)) => role == *other,
                _ => role.processes().iter().any(|it| other.processes().contains(it)),
            };
            if let Some(other) = roles.iter().position(overlaps) {
                let other = &instances[other].name;
                return Err((instance, format!("`{other}` and `{name}` stand for the same process")));
            }
            roles.push(role);
        }
        Ok(Self { roles })
    }

    /// The chart's instance for an instance of a run, such as `user[2]`.
    pub fn of(&self, model: &Model, name: &str) -> Option<usize> {
        let process = ProcessId::new(process_of(model, name)?);
        let number = name.rsplit_once('[').and_then(|(_, it)| it.trim_end_matches(']').parse().ok());
        let number = number.filter(|_| model.processes[process].name != name).unwrap_or(1);
        self.roles.iter().position(|role| match role {
            Role::Instance(..) => *role == Role::Instance(process, number),
            _ => role.processes().contains(&process),
        })
    }

    /// Whether an instance of the chart is outside the system.
    pub fn is_outside(&self, instance: usize) -> bool {
        self.roles[instance] == Role::Environment
    }
}

impl Role {
    /// The processes that it has a part of.
    pub fn processes(&self) -> &[ProcessId] {
        match self {
            Self::Environment => &[],
            Self::Instance(process, _) => std::slice::from_ref(process),
            Self::Group(all) => all,
        }
    }
}

/// The kind decides before the name. ObjectGEODE's kinds are paths, as in `PROCESS /system/block/name(1)`.
fn role(model: &Model, instance: &Instance, earlier: &[Role]) -> Option<Role> {
    let kind = instance.kind.as_deref().unwrap_or_default().to_lowercase();
    let words: Vec<_> = kind.split([' ', '/', '(', ')']).filter(|it| !it.is_empty()).collect();
    let given: Option<u32> = words.last().and_then(|it| it.parse().ok());
    let is_process = words.first() != Some(&"block") && words.first() != Some(&"system");
    let kind_name = words.iter().rev().nth(usize::from(given.is_some())).map(|it| key(it));
    let name = key(&instance.name);
    if [ENVIRONMENT, "env"].contains(&kind.as_str()) {
        return Some(Role::Environment);
    }
    let numbered =
        name.rsplit_once('_').and_then(|(stem, number)| Some((stem.to_owned(), number.parse::<u32>().ok()?)));
    let process = |name: &String| {
        let exact =
            ProcessId::each(&model.processes).find(|(_, it)| key(&it.name) == *name).map(|(id, _)| id);
        let only = || if let [only] = model.processes_named(name)[..] { Some(only) } else { None };
        exact.or_else(only).filter(|_| is_process)
    };
    let (stem, suffix) = numbered.unzip();
    let candidates = || kind_name.iter().chain([&name]);
    if let Some(id) = candidates().chain(&stem).find_map(process) {
        let is_numbered = stem.as_ref().and_then(process) == Some(id) && process(&name) != Some(id);
        let next = (1..).find(|it| !earlier.contains(&Role::Instance(id, *it)));
        return Some(Role::Instance(id, given.or(suffix.filter(|_| is_numbered)).or(next)?));
    }
    let block = |name: &String| {
        let is_system = *name == key(&model.name) || name == "taste_system" || kind == "system";
        let inside = ProcessId::each(&model.processes).filter(|(id, process)| {
            let mut blocks = process.path.iter().rev().skip(1);
            !model.runtime.observers.contains(id) && (is_system || blocks.any(|it| key(it) == *name))
        });
        Some(Vec::from_iter(inside.map(|(id, _)| id))).filter(|it| !it.is_empty())
    };
    candidates().find_map(block).map(Role::Group).or((name == ENVIRONMENT).then_some(Role::Environment))
}
