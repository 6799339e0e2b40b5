//! The steps that no instance takes: of channels, timers and time.

use std::collections::BTreeSet;

use if_ir::{ChannelId, OnFull, ProcessId, RouteId, SignalId, Timers};

use super::queues::{Destination, Message};
use super::timers::due;
use super::{Head, Step};
use crate::Mover;
use crate::cells::{Home, MAX_INT, Role};
use crate::data::Num;
use crate::syntax::{CellId, Ex, FALSE, TRUE, ZERO};
use crate::writer::{Audience, Writer};

/// What is done with each value of some role: it gets its cell, and the value with its companion, if any.
type Visit<'v, 'a> = &'v dyn Fn(&mut Writer<'a>, Option<CellId>, [Ex; 2]);

impl<'a> Writer<'a> {
    pub fn positions(&self) -> Vec<(ProcessId, Ex)> {
        let each =
            |(id, slots): (usize, u32)| (0..slots.into()).map(move |at| (ProcessId::new(id), Ex::Int(at)));
        self.sets.iter().map(|set| set.slots).enumerate().flat_map(each).collect()
    }

    /// Whether a signal may set out for a port. Only `--on-full block` keeps it waiting.
    pub fn may_enter(&mut self, process: ProcessId, signal: SignalId, position: &Ex) -> Ex {
        let (size, port) = (self.system.queue_size(signal), self.port_for(process, signal, position));
        if self.system.options.on_full == OnFull::Block { port.length().below(i64::from(size)) } else { TRUE }
    }

    /// Like [`Self::step`], for one whose guard has made sure that its port has room.
    pub fn sure_step(&mut self, comment: String, guards: (Ex, Ex), write: impl Fn(&mut Self)) -> Step {
        self.step(String::new(), comment, guards, |w| {
            let mut body = w.block(|w| w.for_both(write));
            crate::syntax::rewrite(&mut body, &mut |it| {
                if it == crate::syntax::Stmt::Blocked { Vec::new() } else { vec![it] }
            });
            w.extend(body);
        })
    }

    pub fn channel_steps(&mut self) -> Vec<Step> {
        let mut steps = Vec::new();
        for (id, channel) in ChannelId::each(&self.system.model.channels) {
            if self.carried[id.index()].is_empty() {
                continue;
            }
            let (queue, comment) =
                (self.channel(id), format!("{}: {}", self.source(channel.place), channel.name));
            self.place = channel.place;
            let (is_loaded, late) = (queue.length().above(0), self.late_in_channel(id));
            let is_urgent = is_loaded.and(Ex::all(late.iter().map(Ex::not)));
            let step = self.step(String::new(), comment, (is_loaded, is_urgent), |w| {
                late.iter().for_each(|is_late| w.set(is_late, false));
                w.pass_on(id, &queue);
            });
            steps.push(Step { late, ..step });
        }
        steps
    }

    fn pass_on(&mut self, channel: ChannelId, queue: &Ex) {
        let (buffer, number, address) =
            (self.buffer(queue), self.register("route"), self.register("address"));
        self.announce(Mover::Channel(channel), &ZERO);
        self.emit(crate::syntax::Stmt::Receive(false, [vec![queue.clone()], buffer.clone()].concat()));
        let message: Message = buffer.into_iter().map(|field| (field.clone(), field)).collect();
        let (to, mut arms) = (Num::new(address.clone(), 0, self.last_pid()), Vec::new());
        for (id, route) in RouteId::each(&self.system.model.routes) {
            let Some(hop) = route.channels.iter().position(|it| *it == channel) else { continue };
            let receivers: BTreeSet<_> = route.receivers.iter().copied().collect();
            let arrive = |w: &mut Self, to: Option<&Num>| {
                let mut destinations = w.receivers(&receivers, to);
                destinations.retain(
                    |it| matches!(it.1, Destination::Port(id, _) if !w.sets[id.index()].arriving.is_empty()),
                );
                w.dispatch(destinations, &message, to, &Vec::new());
            };
            let onward = self.block(|w| match route.channels.get(hop + 1) {
                Some(next) => w.dispatch(
                    vec![(TRUE, Destination::Channel(*next, id))],
                    &message,
                    Some(&to),
                    &Vec::new(),
                ),
                // A signal to Null never gets into a channel, so 0 means that there is no address.
                None => w.either(&address.is(0), |w| arrive(w, None), |w| arrive(w, Some(&to))),
            });
            arms.push((number.is(i64::from(id.0)), onward));
        }
        let last = arms.pop().map(|arm| arm.1).unwrap_or_default();
        self.cases(arms, last);
    }

    pub fn timer_steps(&mut self) -> Vec<Step> {
        let mut steps = Vec::new();
        for (process, position) in self.positions() {
            for signal in self.sets[process.index()].timers.clone() {
                let declared = &self.system.model.signals[signal];
                self.place = declared.place;
                for timer in self.each_timer(process, signal, &position) {
                    let guard = self.is_due(&timer).and(self.may_enter(process, signal, &position));
                    let urgent = guard.and(self.system.options.timers == Timers::Discrete);
                    let comment = format!("{}: {} expires", self.source(declared.place), declared.name);
                    steps.push(self.sure_step(comment, (guard, urgent), |w| {
                        w.announce(Mover::Timer(process, signal), &position);
                        w.expire(&timer);
                    }));
                }
            }
        }
        steps
    }

    /// The cells that the audience uses, with a role that passes `test`.
    fn cells_with(&self, test: impl Fn(Role) -> bool) -> Vec<CellId> {
        let is_used = |it: &crate::cells::Cell| it.is_verified || self.audience == Audience::Simulator;
        let is_empty = |it: &crate::cells::Cell| it.is_constant() && !matches!(it.role, Role::Time(_));
        self.facts
            .cells
            .iter()
            .filter(|(_, it)| test(it.role) && is_used(it) && !is_empty(it))
            .map(|it| it.0)
            .collect()
    }

    fn visit_cell(&mut self, id: CellId, visit: Visit<'_, 'a>) {
        let cell = &self.facts.cells[id];
        let (size, side) = (i64::from(cell.size), if let Role::Time(side) = cell.role { side } else { id });
        self.repeat(&size.into(), |w, at| {
            let values = [id, side].map(|id| w.raw(id, at));
            visit(w, Some(id), values);
        });
    }

    /// Visits every value of the state whose role passes `test`: in variables, timers, ports and channels.
    pub fn sweep(&mut self, test: impl Fn(Role) -> bool, visit: Visit<'_, 'a>) {
        let cells = self.cells_with(&test);
        let held: Vec<_> = cells.iter().filter(|id| self.facts.cells[**id].home == Home::State).collect();
        held.into_iter().for_each(|id| self.visit_cell(*id, visit));
        let mut queues = Vec::new();
        for process in (0..self.sets.len()).map(ProcessId::new) {
            let slots = self.sets[process.index()].slots;
            queues
                .extend(self.ports(process, &ZERO).into_iter().map(|(port, signals)| (signals, slots, port)));
        }
        for channel in (0..self.carried.len()).map(ChannelId::new) {
            queues.push((self.carried[channel.index()].clone(), 1, self.channel(channel)));
        }
        for (signals, count, first) in queues.into_iter().filter(|it| !it.0.is_empty()) {
            // The loops within need other variables than the two around them.
            self.draft.loops += 2;
            let each = self.block(|w| w.sweep_message(&first, &signals, (&cells, test(Role::Pid)), visit));
            self.draft.loops -= 2;
            let Some(id) = first.cell().filter(|_| !each.is_empty()) else { continue };
            let rotate = |w: &mut Self, at: &Ex| {
                w.rotate(&id.at(at), |w, put_back| w.extend([each, vec![put_back]].concat()))
            };
            if count == 1 { rotate(self, &ZERO) } else { self.count_to(&i64::from(count).into(), rotate) }
        }
    }

    fn sweep_message(
        &mut self,
        queue: &Ex,
        signals: &BTreeSet<SignalId>,
        (cells, pids): (&[CellId], bool),
        visit: Visit<'_, 'a>,
    ) {
        for field in ["sender", "address"].map(|name| self.register(name)) {
            if pids && self.buffer(queue).contains(&field) {
                visit(self, None, [field, ZERO]);
            }
        }
        let mut arms = Vec::new();
        for &signal in signals {
            let own: Vec<_> =
                cells.iter().filter(|id| self.facts.cells[**id].home == Home::Message(signal)).collect();
            let visits = self.block(|w| own.into_iter().for_each(|id| w.visit_cell(*id, visit)));
            arms.push((self.register("signal").is(self.signal(signal)), visits));
        }
        self.cases(arms, Vec::new());
    }

    /// Whether any Time is part of the state, for verification or for simulation.
    pub fn holds_times(&self) -> bool {
        let is_held = |home: &Home| matches!(home, Home::State | Home::Message(_));
        self.system.options.timers == Timers::Discrete
            && self
                .facts
                .cells
                .iter()
                .any(|(_, cell)| matches!(cell.role, Role::Time(_)) && is_held(&cell.home))
    }

    /// Whether a Time, as [`Self::sweep`] gives it, is still young enough to be told from older ones.
    pub fn is_ageing(&self, id: Option<CellId>, [number, is_exact]: &[Ex; 2]) -> Ex {
        let cell = id.map(|id| &self.facts.cells[id]).filter(|cell| cell.may_be_undefined);
        cell.map_or(TRUE, |cell| number.is_not(cell.undefined())).and(number.is_not(0).or(is_exact.is_not(0)))
    }

    fn timer_numbers(&self) -> Vec<Ex> {
        let cells = self.cells_with(|role| role == Role::Timer).into_iter();
        cells.flat_map(|id| (0..self.facts.cells[id].size.into()).map(move |at| id.at(Ex::Int(at)))).collect()
    }

    /// The passing of time, unless none ever does. `may_move` tells whether an optional step is possible.
    pub fn tick(&mut self, is_quiet: &Ex, may_move: &Ex, heads: &[Head]) -> Option<Step> {
        let timers =
            if self.system.options.timers == Timers::Discrete { self.timer_numbers() } else { Vec::new() };
        let is_watched = if self.holds_times() { self.global("watched", 1) } else { FALSE };
        let is_wanted = Ex::any(timers.iter().map(|it| it.above(due()))).or(&is_watched);
        if is_wanted.is_false() {
            return None;
        }
        let guard = is_quiet.or(self.may_be_late(heads)).and(is_wanted);
        Some(self.step(String::new(), "time passes".to_owned(), (guard, FALSE), |w| {
            let passed = w.register("passed");
            let until_expiry = |w: &mut Self| {
                w.set(&passed, MAX_INT);
                for timer in &timers {
                    w.when(&timer.above(due()).and(timer.minus(due()).below(&passed)), |w| {
                        w.set(&passed, timer.minus(due()))
                    });
                }
            };
            w.either(&is_watched.or(may_move), |w| w.set(&passed, 1), until_expiry);
            w.delay_signals(heads);
            w.announce(Mover::Time, &ZERO);
            w.say("MSC: tick(");
            w.show_decimal(&Num { unit: w.system.clock.unit, ..Num::new(passed.clone(), 1, MAX_INT) });
            w.say(")\n");
            timers
                .iter()
                .for_each(|timer| w.when(&timer.above(due()), |w| w.set(timer, timer.minus(&passed))));
            w.for_both(|w| {
                w.sweep(|role| matches!(role, Role::Time(_)), &|w, id, time| {
                    let outgrow = |w: &mut Self| time.iter().for_each(|it| w.set(it, 0));
                    let age = |w: &mut Self| {
                        w.either(&time[0].below(&passed), outgrow, |w| {
                            w.set(&time[0], time[0].minus(&passed))
                        })
                    };
                    w.when(&w.is_ageing(id, &time), age);
                });
            });
        }))
    }
}
