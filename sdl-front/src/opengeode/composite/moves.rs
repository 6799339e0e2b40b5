//! The actions that enter, leave and resume composite states.

use common::Span;

use super::flat::Flat;
use super::{Flattener, Kind, ROOT};
use crate::ast::{ActionKind, Assignment, Definition, DefinitionKind, Entry, Expr, Name, Transition};
use crate::diagnostic::{dialects, semantics};
use crate::opengeode::tree::{Connect, Contents};
use crate::opengeode::{call_of, decision_of, predefined, variable_of};

/// The inner state of a composite one is the number of its node, or 0 before it has any, or this in a region.
pub(super) const RETURNED: i64 = -1;

/// The hidden variable for the inner state.
const INNER: &str = "inner state";
/// The hidden variable of an aggregation for the region whose start transition runs, counted from 1.
const STARTING: &str = "starting region";

/// The labels of each level.
const ENTER: &str = "enter";
const AGAIN: &str = "again";
const HISTORY: &str = "history";
/// Where an aggregation goes on when one of its regions has come to rest.
const RESTED: &str = "rested";

type Actions = Vec<ActionKind>;

impl Flattener<'_> {
    /// The place of generated text is empty.
    fn span(&self, id: usize) -> Span {
        let span = self.nodes[id].name.span;
        Span { end: span.start, ..span }
    }

    fn hidden(&self, id: usize, what: &str) -> Name {
        Name::new(format!("{} {what}", self.nodes[id].path).trim_start(), self.span(id))
    }

    fn label(&self, id: usize, what: &str) -> Name {
        Name::new(&format!("{id} {what}"), self.span(id))
    }

    fn join(&self, id: usize, what: &str) -> Actions {
        vec![ActionKind::Join(self.label(id, what))]
    }

    fn set(&self, id: usize, variable: &str, number: i64) -> Actions {
        let (target, value) = (Expr::name(self.hidden(id, variable)), Expr::integer(number, self.span(id)));
        vec![ActionKind::Assign(Assignment { target, value })]
    }

    fn switch(
        &self,
        id: usize,
        variable: &str,
        cases: impl IntoIterator<Item = (i64, Actions)>,
        otherwise: Actions,
    ) -> Actions {
        let answers: Vec<_> = cases
            .into_iter()
            .map(|(number, actions)| (Expr::integer(number, self.span(id)), actions))
            .collect();
        if answers.is_empty() {
            otherwise
        } else {
            vec![decision_of(Expr::name(self.hidden(id, variable)), answers, Some(otherwise))]
        }
    }

    /// What the hidden variables hold in a flat state.
    pub(super) fn inner_states(&self, flat: &Flat) -> Vec<(Name, i64)> {
        flat.choices.iter().map(|&(id, inner)| (self.hidden(id, INNER), inner)).collect()
    }

    pub(super) fn hidden_variables(&self, id: usize) -> Vec<Definition> {
        let names = if self.nodes[id].kind == Kind::Aggregation { &[INNER, STARTING][..] } else { &[INNER] };
        names
            .iter()
            .map(|what| variable_of(self.hidden(id, what), predefined("Integer", self.span(id)), None))
            .collect()
    }

    /// The call of the state's procedure `entry` or `exit`, if it has that.
    fn call(&self, id: usize, procedure: &str) -> Actions {
        let wanted = Name::new(&format!("{}.{procedure}", self.nodes[id].path), self.span(id));
        let own = self.nodes[id].contents.definitions.iter().filter_map(|it| match &it.kind {
            DefinitionKind::Unit(unit) if unit.name.name == wanted => {
                Some(call_of(unit.name.name.clone(), Vec::new()))
            }
            _ => None,
        });
        own.take(1).collect()
    }

    /// Runs the exit procedures of whichever of `states` is active, the innermost first.
    pub(super) fn leave_any(&self, level: usize, states: &[usize]) -> Actions {
        let cases = states.iter().map(|&it| (it as i64, self.leave(it))).filter(|it| !it.1.is_empty());
        self.switch(level, INNER, cases, Vec::new())
    }

    fn leave(&self, id: usize) -> Actions {
        let children = &self.nodes[id].children;
        let unless_returned = |&region: &usize| match self.leave(region) {
            exits if exits.is_empty() => exits,
            exits => self.switch(region, INNER, [(RETURNED, Vec::new())], exits),
        };
        let inner = match self.nodes[id].kind {
            Kind::Aggregation => children.iter().flat_map(unless_returned).collect(),
            _ => self.leave_any(id, children),
        };
        [inner, self.call(id, "exit")].concat()
    }

    fn aggregation_around(&self, id: usize) -> Option<usize> {
        self.ancestors(id).find(|&it| self.nodes[it].kind == Kind::Aggregation)
    }

    /// Enters a state that its parent has already chosen.
    fn enter(&mut self, id: usize, via: Option<&Name>, span: Span) -> Actions {
        let node = &self.nodes[id];
        let has_start = node.contents.starts.iter().any(|it| it.0.as_ref() == via);
        match (node.kind, via) {
            (Kind::Simple, None) => match self.aggregation_around(id) {
                Some(aggregation) => self.join(aggregation, RESTED),
                None => vec![ActionKind::NextState(Some(Name::new(&node.path, span)))],
            },
            (Kind::Aggregation, None) => self.join(id, ENTER),
            (_, None) if has_start => self.join(id, ENTER),
            (_, Some(point)) if has_start => self.join(id, &format!("{ENTER} {point}")),
            _ => {
                let message = format!(
                    "`{}` has no START {}",
                    node.name,
                    via.map_or("without a name".to_owned(), |it| format!("`{it}`"))
                );
                self.fail(dialects::MISSING_CONNECT, span, message).unwrap_or(vec![ActionKind::Stop])
            }
        }
    }

    /// Like [`Self::enter`], where the text may never get. Without a START there is no answer to give.
    fn enter_again(&mut self, id: usize) -> Option<Actions> {
        let node = &self.nodes[id];
        (node.kind != Kind::Composite || node.contents.starts.iter().any(|it| it.0.is_none()))
            .then(|| self.enter(id, None, self.span(id)))
    }

    fn return_from(&mut self, id: usize, point: Option<&Name>, span: Span) -> Actions {
        let (parent, name) = (self.nodes[id].parent, &self.nodes[id].name);
        if self.is_region(id) {
            return [self.call(id, "exit"), self.set(id, INNER, RETURNED), self.join(parent, RESTED)]
                .concat();
        }
        let connects = &self.nodes[parent].contents.connects;
        let is_here = |it: &Connect| it.states.is_empty() || it.states.contains(name);
        let names_it = |it: &Connect| {
            point.map_or(it.exit_points.is_empty() && !it.asterisk, |point| it.exit_points.contains(point))
        };
        let mut fitting: Vec<_> =
            (0..connects.len()).filter(|&at| is_here(&connects[at]) && names_it(&connects[at])).collect();
        if fitting.is_empty() {
            fitting.extend((0..connects.len()).filter(|&at| is_here(&connects[at]) && connects[at].asterisk));
        }
        let exit = point.map_or("without a name".to_owned(), |it| format!("`{it}`"));
        let (code, span, message) = match fitting[..] {
            [at] => return [self.call(id, "exit"), self.join(parent, &format!("connect {at}"))].concat(),
            [] => (
                dialects::MISSING_CONNECT,
                span,
                format!("the state `{name}` has no CONNECT for its exit {exit}"),
            ),
            [.., last] => (
                semantics::DUPLICATE_TRIGGER,
                connects[last].span,
                format!("the state `{name}` connects its exit {exit} twice"),
            ),
        };
        self.fail(code, span, message).unwrap_or(vec![ActionKind::Stop])
    }

    /// Gives the labels and the terminators of a transition at `level` their meaning in the flat body.
    pub(super) fn rewrite(&mut self, level: usize, transition: &mut Transition) {
        let path = self.nodes[level].path.clone();
        let local = |label: &Name| Name::new(&format!("{path}.{label}"), label.span);
        transition.rewrite(&mut |action| {
            let mut go_to = |state: &Name, via| match self.child(level, state) {
                Some(id) => [self.set(level, INNER, id as i64), self.enter(id, via, action.span)].concat(),
                None => vec![ActionKind::Stop],
            };
            Some(match &action.kind {
                ActionKind::NextState(Some(state)) => go_to(state, None),
                ActionKind::Enter(Entry::Via(state, point)) => go_to(state, Some(point)),
                ActionKind::NextState(None) => self.join(level, AGAIN),
                ActionKind::Enter(Entry::History) => self.join(level, HISTORY),
                _ if level == ROOT => return None,
                ActionKind::Label(label) => vec![ActionKind::Label(local(label))],
                ActionKind::Join(label) => vec![ActionKind::Join(local(label))],
                ActionKind::Return(Some(point)) if point.as_name().is_none() => self.fail(
                    semantics::MISPLACED,
                    point.span,
                    "a composite state returns by the name of an exit point",
                )?,
                ActionKind::Return(point) => {
                    self.return_from(level, point.as_ref().and_then(Expr::as_name), action.span)
                }
                _ => return None,
            })
        });
    }

    /// The free actions of a level: its own, its inner starts and its connects, and the generated ones.
    pub(super) fn generated(&mut self, id: usize, contents: &mut Contents) -> Vec<Transition> {
        let mut all = std::mem::take(&mut contents.free_actions);
        let span = self.span(id);
        let entry = [self.set(id, INNER, 0), self.call(id, "entry")].concat();
        for (point, start) in if id == ROOT { Vec::new() } else { std::mem::take(&mut contents.starts) } {
            let label = self.label(id, &point.map_or(ENTER.to_owned(), |it| format!("{ENTER} {it}")));
            let label = ActionKind::Label(Name::new(label.text(), start.span));
            all.push(start.transition);
            all.last_mut()
                .into_iter()
                .for_each(|it| it.prepend(start.span, [label.clone()].into_iter().chain(entry.clone())));
        }
        for (at, mut connect) in std::mem::take(&mut contents.connects).into_iter().enumerate() {
            let is_simple = |name: &Name| {
                self.by_name.get(&(id, name.clone())).is_some_and(|&it| self.nodes[it].kind == Kind::Simple)
            };
            if !connect.states.is_empty() && connect.states.iter().all(is_simple) {
                self.fail::<()>(
                    semantics::MISPLACED,
                    connect.span,
                    "only a state with a substructure has a CONNECT",
                );
            }
            connect.transition.prepend(span, [ActionKind::Label(self.label(id, &format!("connect {at}")))]);
            all.push(connect.transition);
        }
        let labelled = match self.nodes[id].kind {
            Kind::Aggregation => self.of_aggregation(id, entry),
            _ => self.of_composite(id),
        };
        let free = |(what, actions)| {
            Transition::of(span, [vec![ActionKind::Label(self.label(id, what))], actions].concat())
        };
        all.extend(labelled.into_iter().map(free));
        all
    }

    fn of_composite(&mut self, id: usize) -> Vec<(&'static str, Actions)> {
        let (mut again, mut history) = (Vec::new(), Vec::new());
        for child in self.nodes[id].children.clone() {
            let entered = self.enter_again(child);
            let resumed = if self.nodes[child].kind == Kind::Simple {
                entered.clone()
            } else {
                Some(self.join(child, HISTORY))
            };
            again.extend(entered.map(|it| (child as i64, it)));
            history.extend(resumed.map(|it| (child as i64, it)));
        }
        let nowhere =
            || vec![call_of(Name::new(NO_STATE, self.nodes[id].name.span), Vec::new()), ActionKind::Stop];
        let (again, nowhere) = (self.switch(id, INNER, again, nowhere()), nowhere());
        let afresh = if id == ROOT { None } else { self.enter_again(id) };
        vec![(AGAIN, again), (HISTORY, self.switch(id, INNER, history, afresh.unwrap_or(nowhere)))]
    }

    fn of_aggregation(&mut self, id: usize, entry: Actions) -> Vec<(&'static str, Actions)> {
        let regions = self.nodes[id].children.clone();
        let mut start = |(number, &region): (i64, &usize)| {
            (
                number - 1,
                [self.set(id, STARTING, number), self.enter(region, None, self.nodes[region].name.span)]
                    .concat(),
            )
        };
        let mut starts: Vec<_> = (1..).zip(&regions).map(&mut start).collect();
        let first = starts.remove(0).1;
        let rest = match self.aggregation_around(id) {
            Some(outer) => self.join(outer, RESTED),
            None => self.flats(id).map(|flats| self.settle(id, &flats, 0)).unwrap_or_default(),
        };
        let mut all_started = self.set(id, STARTING, 0);
        // Without a CONNECT it stays, with all its regions ended.
        let has_exit = self.is_region(id)
            || self.nodes[self.nodes[id].parent]
                .contents
                .connects
                .iter()
                .any(|it| it.states.is_empty() || it.states.contains(&self.nodes[id].name));
        if let Some(span) = self.nodes[id].returns.filter(|_| has_exit) {
            let leave = self.return_from(id, None, span);
            all_started.extend(
                regions.iter().fold(leave, |inner, &region| {
                    self.switch(region, INNER, [(RETURNED, inner)], Vec::new())
                }),
            );
        }
        let rested = self.switch(id, STARTING, starts, [all_started, rest].concat());
        vec![(ENTER, [entry, first].concat()), (RESTED, rested), (HISTORY, self.join(id, RESTED))]
    }

    /// Ends in the one of `flats` that the hidden variables pick. They all agree in the choices before `depth`.
    fn settle(&self, aggregation: usize, flats: &[Flat], mut depth: usize) -> Actions {
        let (Some(first), Some(last)) = (flats.first(), flats.last()) else { return vec![ActionKind::Stop] };
        if flats.len() == 1 {
            let node = &self.nodes[aggregation];
            let outer = &node.path[..node.path.len() - node.name.text().len()];
            return vec![ActionKind::NextState(Some(Name::new(
                &format!("{outer}{}", first.name),
                self.span(aggregation),
            )))];
        }
        while first.choices[depth] == last.choices[depth] {
            depth += 1;
        }
        let groups = flats.chunk_by(|a, b| a.choices[depth] == b.choices[depth]);
        let mut cases: Vec<_> =
            groups.map(|it| (it[0].choices[depth].1, self.settle(aggregation, it, depth + 1))).collect();
        let otherwise = cases.pop().map(|it| it.1).unwrap_or_default();
        self.switch(first.choices[depth].0, INNER, cases, otherwise)
    }
}

/// The procedure that reports a `NEXTSTATE -` with no state to go to. No text can spell it.
pub(crate) const NO_STATE: &str = "no state to stay in";
