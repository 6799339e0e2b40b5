//! The state of a process as a value, which others can read and change.

use if_ir::{Action, Body, Comparison, Expr, NodeId, ProcessId, SortId, StateId, Value, Var, VarId};

use super::graft::{At, compare, either, hidden, number};
use crate::lower::Lowerer;
use crate::lower::behaviour::Role;

/// What the variable holds before the start transition, and from there to the first state.
pub(super) const UNSTARTED: i64 = -2;
const STARTING: i64 = -1;

/// The value in `table` at the position that `state` holds, or `before` while there is no state yet.
pub(super) fn by_state(state: &Expr, before: Expr, table: Vec<Expr>) -> Expr {
    fn pick(state: &Expr, runs: &[(i64, Expr)]) -> Expr {
        match runs.split_at(runs.len() / 2) {
            ([], only) => only[0].1.clone(),
            (low, high) => {
                let is_low = compare(Comparison::Less, state.clone(), number(high[0].0));
                either(low[0].1.sort, is_low, pick(state, low), pick(state, high))
            }
        }
    }
    let mut runs: Vec<_> = (STARTING..).zip([before].into_iter().chain(table)).collect();
    runs.dedup_by(|later, earlier| later.1 == earlier.1);
    pick(state, &runs)
}

/// The regions of a flat state, each with its active state. Both are paths with `_0_` between their parts,
/// as in TASTE. The process itself is the region without a name.
pub(super) fn regions(flat: &str) -> Vec<(String, String)> {
    let (mut all, mut around) = (Vec::new(), vec![String::new()]);
    let name = flat.to_lowercase();
    for piece in name.split_inclusive(['(', ',', ')']) {
        let (own, outer) =
            (piece.trim_end_matches(['(', ',', ')']), around.last().cloned().unwrap_or_default());
        let path = format!("{outer}{}", own.replace('.', "_0_"));
        if !own.is_empty() {
            let first = own.split('.').next().unwrap_or_default();
            all.push((
                if outer.is_empty() { String::new() } else { format!("{outer}{first}") },
                path.clone(),
            ));
        }
        match piece.chars().last() {
            Some('(') => around.push(format!("{path}_0_")),
            Some(')') => drop(around.pop()),
            _ => {}
        }
    }
    all
}

impl Lowerer<'_> {
    /// The own body of a process, also while that is being lowered.
    pub(super) fn main_body(&mut self, process: ProcessId) -> &mut Body {
        if self.frame.role == Role::Process && self.process_id() == process {
            return &mut self.frame.body;
        }
        &mut self.model.processes[process].bodies[0]
    }

    /// The variable that holds the position of the state that a process last entered.
    pub(super) fn state_variable(&mut self, process: ProcessId) -> VarId {
        if let Some(known) = self.links.state_variables.get(&process) {
            return *known;
        }
        let variable = hidden(
            "current state",
            self.model.processes[process].place,
            SortId::INTEGER,
            Value::Int(UNSTARTED),
        );
        let id = VarId::push(&mut self.main_body(process).variables, variable);
        *self.links.state_variables.entry(process).or_insert(id)
    }

    /// Makes those variables follow their processes.
    pub(super) fn track_states(&mut self) {
        for (process, var) in self.links.state_variables.clone() {
            let (var, main) = (Var::Process(var), At::main(&self.model, process));
            let moves = |it: &Action| matches!(it, Action::NextState(_) | Action::Enter { .. });
            for (at, node) in At::nodes(&self.model, process, moves) {
                let state = match *at.action(&self.model, node) {
                    Action::NextState(state) if at.body == main.body => state,
                    Action::Enter { state, .. } => state,
                    _ => continue,
                };
                at.before(&mut self.model, node, |model, next| {
                    at.assign(model, var, number(state.0.into()), next)
                });
            }
            let start = self.model.processes[process].main().start.entry;
            let entry = main.assign(&mut self.model, var, number(STARTING), start);
            main.start_at(&mut self.model, entry);
            let dashes = At::nodes(&self.model, process, |it| matches!(it, Action::SameState));
            if self.links.moved.contains(&process) && !dashes.is_empty() {
                let rest = self.rest_where_put(main);
                dashes
                    .iter()
                    .filter(|it| it.0.body == main.body)
                    .for_each(|(at, node)| at.divert(&mut self.model, *node, rest));
            }
        }
    }

    /// Ends a transition in the state that the variable holds.
    pub(super) fn rest_where_put(&mut self, main: At) -> NodeId {
        let state = Expr::variable(SortId::INTEGER, Var::Process(self.state_variable(main.process)));
        let states = 0..self.model.processes[main.process].main().states.len();
        let case =
            |at: usize| (number(at as i64), main.node(&mut self.model, Action::NextState(StateId::new(at))));
        let mut cases: Vec<_> = states.map(case).collect();
        let last = cases.pop().map_or_else(|| main.node(&mut self.model, Action::Stop), |it| it.1);
        main.switch(&mut self.model, state, cases, last)
    }

    /// Puts a process that has been invoked into a state, with all that its composite states remember of that.
    pub(super) fn put_into(&mut self, at: At, state: StateId, next: NodeId) -> NodeId {
        let agent = &self.network.agents[self.network.processes[at.process.index()]];
        let main = self.model.processes[at.process].main();
        let flats =
            agent.layers.iter().filter_map(|it| it.text.body.as_ref()).flat_map(|it| &it.inner_states);
        let choices = flats.filter(|it| it.0.text() == main.states[state].name).flat_map(|it| &it.1);
        let variable = |name: &str| VarId::each(&main.variables).find(|it| it.1.name == name).map(|it| it.0);
        let mut stores: Vec<_> =
            choices.filter_map(|(name, value)| Some((variable(name.text())?, *value))).collect();
        stores.push((self.state_variable(at.process), state.0.into()));
        let enter = at.node(&mut self.model, Action::Enter { state, next });
        stores.into_iter().fold(enter, |next, (var, value)| {
            at.assign(&mut self.model, Var::Process(var), number(value), next)
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn regions_are_named_as_in_taste() {
        let shown = |flat| {
            super::regions(flat).iter().map(|(region, state)| format!("{region}={state}")).collect::<Vec<_>>()
        };
        assert_eq!(shown("Outer.Inner"), ["=outer_0_inner"]);
        assert_eq!(
            shown("a.run(l.x(p.u,q.v),r.y)"),
            [
                "=a_0_run",
                "a_0_run_0_l=a_0_run_0_l_0_x",
                "a_0_run_0_l_0_x_0_p=a_0_run_0_l_0_x_0_p_0_u",
                "a_0_run_0_l_0_x_0_q=a_0_run_0_l_0_x_0_q_0_v",
                "a_0_run_0_r=a_0_run_0_r_0_y",
            ]
        );
    }
}
