//! Visits every Time or PId of the state, when time passes or an instance stops.

use std::collections::BTreeSet;

use if_ir::{ChannelId, ProcessId, SignalId, Timers};

use crate::cells::{Cell, Region, Role};
use crate::syntax::{CellId, TRUE, Term, ZERO};
use crate::writer::Writer;

/// One value of the state.
pub struct Visited {
    /// Its cell, unless it is the sender or address of a message.
    pub cell: Option<CellId>,
    pub value: Term,
    /// For a Time: 1 while it is exact.
    pub is_exact: Term,
}

type Visit<'v, 'a> = &'v dyn Fn(&mut Writer<'a>, Visited);

impl<'a> Writer<'a> {
    /// The cells that the present mode uses, with a role that passes `test`.
    pub fn cells_with(&self, test: impl Fn(Role) -> bool) -> Vec<CellId> {
        let is_used = |it: &Cell| it.is_verified || self.is_simulation();
        let is_empty = |it: &Cell| it.is_constant() && !matches!(it.role, Role::Time(_));
        let cells = self.facts.cells.iter().filter(|(_, it)| test(it.role) && is_used(it) && !is_empty(it));
        cells.map(|(id, _)| id).collect()
    }

    /// Visits the values of those `cells` that lie in `region`.
    fn visit_cells(&mut self, cells: &[CellId], region: &Region, visit: Visit<'_, 'a>) {
        for &id in cells {
            let cell = &self.facts.cells[id];
            let side = if let Role::Time(side) = cell.role { side } else { id };
            let size = if cell.region == *region { i64::from(cell.size) } else { 0 };
            self.repeat(&size.into(), |w, at| {
                let [value, is_exact] = [id, side].map(|id| w.raw(id, at));
                visit(w, Visited { cell: Some(id), value, is_exact });
            });
        }
    }

    /// Visits every value of the state whose role passes `test`: in variables, timers, ports and channels.
    pub fn visit_state(&mut self, test: impl Fn(Role) -> bool, visit: Visit<'_, 'a>) {
        let cells = self.cells_with(&test);
        self.visit_cells(&cells, &Region::State, visit);
        let mut queues = Vec::new();
        for process in (0..self.sets.len()).map(ProcessId::new) {
            let slots = self.sets[process.index()].slots;
            queues.extend(self.ports(process, &ZERO).into_iter().map(|(port, all)| (all, slots, port)));
        }
        for channel in (0..self.queues.carried.len()).map(ChannelId::new) {
            queues.push((self.queues.carried[channel.index()].clone(), 1, self.channel(channel)));
        }
        for (signals, count, first) in queues.into_iter().filter(|(signals, ..)| !signals.is_empty()) {
            // The loops within need other variables than the two around them.
            self.at.loops += 2;
            let each = self.block(|w| {
                for field in ["sender", "address"].map(|name| w.register(name)) {
                    if test(Role::Pid) && w.buffer(&first).contains(&field) {
                        visit(w, Visited { cell: None, value: field, is_exact: ZERO });
                    }
                }
                w.visit_message(&signals, &cells, visit);
            });
            self.at.loops -= 2;
            let Some(id) = first.cell().filter(|_| !each.is_empty()) else { continue };
            let rotate = |w: &mut Self, at: &Term| {
                w.rotate(&id.at(at), |w, put_back| w.extend([each, vec![put_back]].concat()))
            };
            if count == 1 { rotate(self, &ZERO) } else { self.count_to(&i64::from(count).into(), rotate) }
        }
    }

    /// Visits the values of the message in the buffer, which is of one of `signals`.
    fn visit_message(&mut self, signals: &BTreeSet<SignalId>, cells: &[CellId], visit: Visit<'_, 'a>) {
        let mut arms = Vec::new();
        for &signal in signals {
            let visits = self.block(|w| w.visit_cells(cells, &Region::Message(signal), visit));
            arms.push((self.register("signal").is(self.signal(signal)), visits));
        }
        self.cases(arms, Vec::new());
    }

    pub fn visit_times(&mut self, visit: Visit<'_, 'a>) {
        self.for_both(|w| w.visit_state(|role| matches!(role, Role::Time(_)), visit));
    }

    /// Whether any Time is part of the state, for verification or for simulation.
    pub fn holds_times(&self) -> bool {
        let is_time =
            |it: &Cell| matches!((it.role, &it.region), (Role::Time(_), Region::State | Region::Message(_)));
        self.options.timers == Timers::Discrete && self.facts.cells.iter().any(|(_, it)| is_time(it))
    }

    /// Whether a Time is still young enough to be told from older ones.
    pub fn is_ageing(&self, time: &Visited) -> Term {
        let cell = time.cell.map(|id| &self.facts.cells[id]).filter(|cell| cell.may_be_undefined);
        let is_defined = cell.map_or(TRUE, |cell| time.value.is_not(cell.undefined()));
        is_defined.and(time.value.is_not(0).or(time.is_exact.is_not(0)))
    }
}
