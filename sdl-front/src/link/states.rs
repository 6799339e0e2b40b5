//! Keeping the state variable of a process up to date, and letting others change its state.

use if_ir::{Action, BodyId, Expr, NodeId, SortId, StateId, Var, VarId};

use super::Linker;
use crate::ir::edit::{Cases, Site};
use crate::ir::int;
use crate::ir::states::STARTING;

impl Linker<'_, '_> {
    /// Goes on at the case for the position of the process's state.
    pub(super) fn by_state(&mut self, site: Site, cases: Cases, otherwise: NodeId) -> NodeId {
        let var = Var::Process(self.lowering.state_variable(self.model, site.process));
        site.switch(self.model, Expr::variable(SortId::INTEGER, var), cases, otherwise)
    }

    /// Assigns each state variable wherever its process enters a state.
    pub(super) fn track_states(&mut self) {
        for (process, var) in self.lowering.notes().state_variables.clone() {
            let (var, main) = (Var::Process(var), Site::main(self.model, process));
            let enters = |it: &Action| matches!(it, Action::NextState(_) | Action::Enter { .. });
            for (site, node) in Site::nodes(self.model, process, enters) {
                let state = match *site.action(self.model, node) {
                    Action::NextState(state) if site.body == BodyId::MAIN => state,
                    Action::Enter { state, .. } => state,
                    _ => continue,
                };
                let next = site.duplicate(self.model, node);
                let entry = site.assign(self.model, var, int(state.0.into()), next);
                site.divert(self.model, node, entry);
            }
            let start = main.body(self.model).start.entry;
            let entry = main.assign(self.model, var, int(STARTING), start);
            main.start_at(self.model, entry);
            // `NEXTSTATE -` must not undo what another process has done to the state meanwhile.
            let dashes = Site::nodes(self.model, process, |it| matches!(it, Action::SameState));
            if self.lowering.notes().moved.contains(&process) && !dashes.is_empty() {
                let entry = self.next_state_by_variable(main);
                for (site, node) in dashes.into_iter().filter(|(site, _)| site.body == BodyId::MAIN) {
                    site.divert(self.model, node, entry);
                }
            }
        }
    }

    /// Ends a transition in the state that the variable holds.
    pub(super) fn next_state_by_variable(&mut self, main: Site) -> NodeId {
        let states = 0..main.body(self.model).states.len();
        let case = |at: usize| (int(at as i64), main.node(self.model, Action::NextState(StateId::new(at))));
        let mut cases: Vec<_> = states.map(case).collect();
        let last = cases.pop().map_or_else(|| main.node(self.model, Action::Stop), |(_, entry)| entry);
        self.by_state(main, cases, last)
    }

    /// Puts a process that has been invoked into a state, with all that its composite states remember of that.
    pub(super) fn enter_state(&mut self, site: Site, state: StateId, next: NodeId) -> NodeId {
        let main = self.model.processes[site.process].main();
        let variable = |name: &str| main.variables.iter().position(|it| it.name == name).map(VarId::new);
        let substates = self.lowering.substates(site.process, &main.states[state].name).into_iter();
        let mut stores: Vec<_> =
            substates.filter_map(|(name, value)| Some((variable(name.text())?, value))).collect();
        stores.push((self.lowering.state_variable(self.model, site.process), state.0.into()));
        let mut next = site.node(self.model, Action::Enter { state, next });
        for (var, value) in stores {
            next = site.assign(self.model, Var::Process(var), int(value), next);
        }
        next
    }
}
