//! Composite and parallel states, flattened.
//!
//! A flat state is one choice of a state in each active region. The transitions are not copied for each:
//! every composite state has a hidden variable for its inner state, and generated decisions on those
//! find the flat state that a transition ends in.

mod flat;
mod moves;

use common::{Code, Diagnostic, Span};
use flat::Flat;
use rustc_hash::FxHashMap;

use super::rename;
use super::tree::{Composite, Contents};
use crate::ast::{ActionKind, MAX_NESTING, Name, State, TriggerKind, Unit};
use crate::diagnostic::{semantics, syntax};
pub(crate) use moves::NO_STATE;

/// The most flat states of a process, and the most states with all instances of composite ones.
const MAX_STATES: usize = 20_000;

/// The process itself.
const ROOT: usize = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Simple,
    Composite,
    Aggregation,
}

/// A state, in the tree of all.
struct Node {
    name: Name,
    /// `outer.inner`; empty for the process.
    path: String,
    kind: Kind,
    parent: usize,
    children: Vec<usize>,
    contents: Contents,
    /// Where it first returns. An aggregation does when all its regions can.
    returns: Option<Span>,
}

struct Flattener<'d> {
    nodes: Vec<Node>,
    by_name: FxHashMap<(usize, Name), usize>,
    diagnostics: &'d mut Vec<Diagnostic>,
}

/// Makes `contents` the definitions and the body of a process.
pub(super) fn flatten(unit: &mut Unit, mut contents: Contents, diagnostics: &mut Vec<Diagnostic>) {
    if contents.composites.is_empty() && contents.connects.is_empty() && contents.instances.is_empty() {
        rename::expand_aliases(&mut contents);
        // Where no state has a history, going back to it is staying.
        let is_history = |kind: &ActionKind| matches!(kind, ActionKind::Enter(crate::ast::Entry::History));
        contents.transitions_mut().for_each(|it| {
            it.rewrite(&mut |it| is_history(&it.kind).then(|| vec![ActionKind::NextState(None)]))
        });
        return contents.into_unit(unit, diagnostics);
    }
    let mut flattener = Flattener { nodes: Vec::new(), by_name: FxHashMap::default(), diagnostics };
    let process = Composite { name: unit.name.name.clone(), is_aggregation: false, contents };
    let flats = flattener.add(process, None, &mut Vec::new()).and_then(|_| flattener.flats(ROOT));
    let Some(flats) = flats else { return };
    let contents = flattener.merged(&flats);
    let aliases = flattener.aliases(&flats);
    let inner_states = flats.iter().map(|flat| (flat.name.clone(), flattener.inner_states(flat))).collect();
    contents.into_unit(unit, diagnostics);
    if let Some(body) = &mut unit.body {
        (body.aliases, body.inner_states) = (aliases, inner_states);
    }
}

impl Flattener<'_> {
    fn fail<T>(&mut self, code: &'static Code, span: Span, message: impl Into<String>) -> Option<T> {
        self.diagnostics.push(Diagnostic::new(code, span, message));
        None
    }

    fn too_many<T>(&mut self, name: &Name) -> Option<T> {
        self.fail(
            syntax::TOO_LARGE,
            name.span,
            format!("`{name}` stands for more than {MAX_STATES} combinations of states"),
        )
    }

    fn push(&mut self, name: Name, kind: Kind, parent: Option<usize>) -> usize {
        let id = self.nodes.len();
        let path = match parent {
            None => String::new(),
            Some(ROOT) => name.to_string(),
            Some(parent) => format!("{}.{name}", self.nodes[parent].path),
        };
        if let Some(parent) = parent {
            self.nodes[parent].children.push(id);
            self.by_name.insert((parent, name.clone()), id);
        }
        let (parent, contents) = (parent.unwrap_or(ROOT), Contents::default());
        self.nodes.push(Node { name, path, kind, parent, children: Vec::new(), contents, returns: None });
        id
    }

    /// Adds a state and all within it. `around` has the composite states that an instance may name, level by level.
    fn add(
        &mut self,
        text: Composite,
        parent: Option<usize>,
        around: &mut Vec<Vec<Composite>>,
    ) -> Option<usize> {
        let Composite { name, is_aggregation, mut contents } = text;
        if self.nodes.len() > MAX_STATES || around.len() > MAX_NESTING {
            return self.too_many(&name);
        }
        let id = self.push(name, if is_aggregation { Kind::Aggregation } else { Kind::Composite }, parent);
        rename::expand_aliases(&mut contents);
        if parent.is_some() {
            rename::qualify(&mut contents, &self.nodes[id].path);
        }
        let named: Vec<_> =
            contents.states.iter().filter(|it| !it.asterisk).flat_map(|it| &it.names).cloned().collect();
        let mut inner = std::mem::take(&mut contents.composites);
        around.push(inner.clone());
        inner
            .retain(|it| named.contains(&it.name) || contents.instances.iter().all(|(_, of)| *of != it.name));
        let mut seen = rustc_hash::FxHashSet::default();
        for (name, of) in contents.instances.iter().filter(|it| seen.insert(*it)) {
            let Some(text) = around.iter().rev().flatten().find(|it| it.name == *of) else {
                return self.fail(
                    semantics::UNKNOWN_NAME,
                    of.span,
                    format!("there is no composite state `{of}`"),
                );
            };
            inner.push(Composite { name: name.clone(), ..text.clone() });
        }
        for text in inner {
            if self.by_name.contains_key(&(id, text.name.clone())) {
                return self.fail(
                    semantics::DUPLICATE_DEFINITION,
                    text.name.span,
                    format!("`{}` has two substructures", text.name),
                );
            }
            self.add(text, Some(id), around)?;
        }
        around.pop();
        for name in named {
            if !self.by_name.contains_key(&(id, name.clone())) {
                self.push(name, Kind::Simple, Some(id));
            }
        }
        self.nodes[id].returns =
            if is_aggregation { self.check_regions(id, &contents)? } else { first_return(&mut contents) };
        self.nodes[id].contents = contents;
        Some(id)
    }

    /// Gives where the aggregation returns, if it can.
    fn check_regions(&mut self, id: usize, contents: &Contents) -> Option<Option<Span>> {
        let triggers = contents.states.iter().flat_map(|it| &it.triggers).map(|it| it.span);
        let others =
            contents.connects.iter().map(|it| it.span).chain(contents.starts.iter().map(|it| it.1.span));
        if let Some(span) = triggers.chain(others).chain(contents.free_actions.iter().map(|it| it.span)).min()
        {
            return self.fail(
                semantics::MISPLACED,
                span,
                "a transition belongs inside a region of the aggregation, or outside it",
            );
        }
        let regions = || self.nodes[id].children.iter().map(|&it| &self.nodes[it]);
        match regions()
            .find(|it| it.kind == Kind::Simple)
            .or(regions().next().is_none().then_some(&self.nodes[id]))
        {
            Some(empty) => self.fail(
                semantics::MISPLACED,
                empty.name.span,
                format!("`{}` needs a substructure with states", empty.name),
            ),
            None => Some(regions().all(|it| it.returns.is_some()).then_some(self.nodes[id].name.span)),
        }
    }

    /// The state of this name within `level`.
    fn child(&mut self, level: usize, name: &Name) -> Option<usize> {
        self.by_name.get(&(level, name.clone())).copied().or_else(|| {
            let Node { name: around, children, .. } = &self.nodes[level];
            let diagnostic = Diagnostic::new(
                semantics::UNKNOWN_NAME,
                name.span,
                format!("there is no state `{name}` in `{around}`"),
            );
            self.diagnostics.push(
                diagnostic
                    .with_suggestion(name.text(), children.iter().map(|&it| self.nodes[it].name.text())),
            );
            None
        })
    }

    fn states_meant(&mut self, level: usize, part: &State) -> Vec<usize> {
        let named: Vec<_> = part.names.iter().filter_map(|name| self.child(level, name)).collect();
        self.nodes[level].children.iter().copied().filter(|it| named.contains(it) != part.asterisk).collect()
    }

    /// All levels as one body.
    fn merged(&mut self, flats: &[Flat]) -> Contents {
        let mut merged = Contents::default();
        let declared = |flat: &Flat| State {
            names: vec![flat.name.clone()],
            asterisk: false,
            triggers: Vec::new(),
            span: flat.name.span,
        };
        merged.states.extend(flats.iter().map(declared));
        let mut parts = Vec::new();
        for level in
            (0..self.nodes.len()).filter(|&it| self.nodes[it].kind != Kind::Simple).collect::<Vec<_>>()
        {
            let mut contents = self.nodes[level].contents.clone();
            contents.transitions_mut().for_each(|it| self.rewrite(level, it));
            merged.free_actions.extend(self.generated(level, &mut contents));
            merged.definitions.extend(contents.definitions.into_iter().chain(self.hidden_variables(level)));
            merged.starts.extend(contents.starts);
            parts.extend(
                contents.states.into_iter().map(|part| (level, self.states_meant(level, &part), part)),
            );
        }
        let is_asterisk =
            |kind: &TriggerKind| matches!(kind, TriggerKind::InputAsterisk | TriggerKind::SaveAsterisk);
        let with_asterisk = parts.iter().filter(|it| it.2.triggers.iter().any(|it| is_asterisk(&it.kind)));
        let with_asterisk: Vec<_> = with_asterisk.flat_map(|it| it.1.clone()).collect();
        for (level, states, part) in parts {
            for mut trigger in part.triggers {
                // An asterisk yields to one further in.
                let yields = |flat: &Flat, state| {
                    is_asterisk(&trigger.kind)
                        && with_asterisk.iter().any(|&it| flat.has(it) && self.lies_within(it, state))
                };
                let holds =
                    |flat: &&Flat| states.iter().any(|&state| flat.has(state) && !yields(flat, state));
                let names = flats.iter().filter(holds).map(|flat| flat.name.clone()).collect();
                if !matches!(trigger.kind, TriggerKind::Save(_) | TriggerKind::SaveAsterisk) {
                    trigger.transition.prepend(trigger.span, self.leave_any(level, &states));
                }
                merged.states.push(State {
                    names,
                    asterisk: false,
                    triggers: vec![trigger],
                    span: part.span,
                });
            }
        }
        merged
    }

    /// The states around `id`, from the inside out, without the process.
    fn ancestors(&self, id: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(self.nodes[id].parent), |&it| Some(self.nodes[it].parent))
            .take_while(|&it| it != ROOT)
    }

    fn lies_within(&self, inner: usize, outer: usize) -> bool {
        self.ancestors(inner).any(|it| it == outer)
    }

    fn is_region(&self, id: usize) -> bool {
        self.nodes[self.nodes[id].parent].kind == Kind::Aggregation
    }
}

fn first_return(contents: &mut Contents) -> Option<Span> {
    let mut first = None;
    for transition in contents.transitions_mut() {
        transition.rewrite(&mut |action| {
            first = first.or(matches!(action.kind, ActionKind::Return(_)).then_some(action.span));
            None
        });
    }
    first
}
