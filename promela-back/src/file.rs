//! One pass over the model, and the file that is put together from the last.

use common::Severity;
use if_ir::{FindingKind, OnFull, ProcessId, SignalId};

use crate::behaviour::Step;
use crate::cells::Home;
use crate::claim::is_chosen;
use crate::passes::{fuse, tidy};
use crate::syntax::{Assertion, Block, Ex, File, Label, Proctype, Stmt, TRUE};
use crate::writer::Writer;
use crate::{Check, Goal, PROPERTY};

/// Everything that can happen, before it is put into proctypes.
pub struct Steps {
    /// By set and location.
    own: Vec<Vec<Vec<Step>>>,
    /// The name, the purpose and the steps of each further proctype.
    services: [(&'static str, &'static str, Vec<Step>); 3],
    settle: Block,
    claim: Block,
    init: Block,
}

impl Writer<'_> {
    pub fn write_steps(&mut self) -> Steps {
        let processes: Vec<_> = (0..self.sets.len()).map(ProcessId::new).collect();
        self.lay_out_queues();
        // Labels must differ from the names of signals and proctypes, so those come first.
        self.queued_signals().into_iter().for_each(|signal| _ = self.signal_name(signal));
        self.sets.iter().for_each(|set| _ = self.facts.names.proctype(&set.name));
        processes.iter().for_each(|id| self.begin_set(*id));
        let mut init = self.block(Self::initial_state);
        let steps_of =
            |id: &ProcessId| if self.sets[id.index()].slots > 0 { self.steps_of(*id) } else { Vec::new() };
        let mut own: Vec<_> = processes.iter().map(steps_of).collect();
        let (mut channels, mut clock, mut environment) =
            (self.channel_steps(), self.timer_steps(), self.polite_steps());
        let others: Vec<&Step> = channels.iter().chain(&clock).chain(&environment).collect();
        let urgent = self.movers_where(&own, &others, |step| step.urgent.clone());
        let optional = self.movers_where(&own, &others, |step| step.guard.and(step.guard != step.urgent));
        let never_late = self.movers_where(&own, &others, |step| step.urgent.and(step.late.is_none()));
        let (may_move, heads) = (Ex::any(optional), self.heads(&own, &channels));
        // Spin's `timeout` means that nothing can move, which is less than quiet.
        let has_timeout = may_move.is_false() && !self.has_claim() && self.impolite().is_none();
        let is_quiet = if has_timeout { Ex::word("timeout") } else { self.global("quiet", 1) };
        let mut tick = self.tick(&is_quiet, &may_move, &heads);
        let needs_quiet = !has_timeout && (tick.is_some() || self.burst().is_some() || self.has_claim());
        let is_over = is_quiet.and(may_move.not()).and(Ex::all(tick.iter().map(|it| it.guard.not())));
        let is_moving = self.impolite().map(|_| self.global("moving", 1));
        if let Some(is_moving) = &is_moving {
            environment.extend(self.impolite_steps(is_moving));
        }
        let owed = self.owed_steps(&own, clock.iter().chain(&tick).chain(&channels));
        let ending =
            self.has_claim().then(|| self.ending(&is_quiet.and(owed.not()), &may_move, &environment));
        self.site = Default::default();
        let mut settle = self.settle(needs_quiet.then_some(&urgent), &may_move);
        settle.extend(self.block(|w| {
            w.update_lateness(&heads, &never_late);
            is_moving.iter().for_each(|is_moving| w.set(is_moving, is_over.not()));
        }));
        let (observe, conditions) = self.capture(Self::observe);
        let (watch, fairness) = self.capture(|w| w.watch_fairness(&mut own, &mut channels, tick.as_mut()));
        settle.extend(observe.into_iter().chain(watch));
        self.forbid_after_end(own.iter_mut().flatten().flatten().chain(&mut environment));
        clock.extend(tick.into_iter().chain(ending));
        let claim = self.claim(&conditions, &fairness);
        init.splice(..0, self.block(Self::fill_tables));
        let services = [
            ("channels", "The delaying channels.", channels),
            ("clock", "Timers expire, and time passes while the system is quiet.", clock),
            ("environment", "What the environment may send.", environment),
        ];
        Steps { own, services, settle, claim, init }
    }

    fn initial_state(&mut self) {
        for (id, process) in ProcessId::each(&self.system.model.processes) {
            self.place = process.place;
            self.for_both(|w| {
                w.repeat(&i64::from(process.initial).into(), |w, at| w.spawn(id, at, &[], None))
            });
        }
        for gap in &self.system.gaps {
            self.place = gap.place;
            self.report_gap(FindingKind::Approximate, &gap.description);
        }
    }

    pub fn assemble(&mut self, mut steps: Steps) -> File {
        let services = steps.services.iter_mut().flat_map(|it| &mut it.2);
        let all = steps.own.iter_mut().flatten().flatten().chain(services).map(|step| &mut step.body);
        let mut blocks: Vec<&mut Block> = all.chain([&mut steps.settle, &mut steps.init]).collect();
        for block in &mut blocks {
            tidy(block);
            self.find_spanning(block);
        }
        blocks.into_iter().for_each(|block| self.clear_spanning(block));
        let (mut proctypes, mut runs, settles) = (Vec::new(), Vec::new(), !steps.settle.is_empty());
        for (id, locations) in steps.own.into_iter().enumerate().filter(|it| !it.1.is_empty()) {
            let (proctype, slots) =
                (self.proctype(ProcessId::new(id), locations, settles), self.sets[id].slots);
            runs.extend((0..slots).map(|at| Stmt::Run(proctype.name.clone(), (slots > 1).then_some(at))));
            proctypes.push(proctype);
        }
        for (name, comment, steps) in steps.services {
            let body = self.service(steps, settles);
            runs.extend((!body.is_empty()).then(|| Stmt::Run(name.into(), None)));
            proctypes.extend((!body.is_empty()).then(|| Proctype {
                comment: comment.to_owned(),
                name: name.into(),
                takes_position: false,
                body,
            }));
        }
        let (halted, busy) = (self.global("halted", 1), self.global("busy", 255));
        let spare = (self.goal != Goal::All).then(|| Stmt::Spare(self.checks.values().cloned().collect()));
        let begin = [
            spare.into_iter().chain([Stmt::DetectVerifier]).collect(),
            self.fused(steps.init),
            vec![Stmt::Settle],
            runs,
        ]
        .concat();
        let resume =
            (self.draft.has_pauses && self.has_claim()).then(|| self.global("resume", 1)).map(|it| {
                vec![Stmt::DStep(vec![Stmt::Await(busy.is_not(0).and(it.not())), Stmt::Assign(it, TRUE)])]
            });
        let idle = [
            Stmt::Comment("A path that was cut is no deadlock.".to_owned()),
            Stmt::Label("end".into()),
            Stmt::Do([vec![Stmt::Await(halted.clone())]].into_iter().chain(resume).collect()),
        ];
        let is_free = if self.draft.has_pauses { busy.is(0).or(busy.is(Ex::word("_pid"))) } else { TRUE };
        let mut checks: Vec<_> = self.checks.iter().collect();
        checks.sort_by_key(|it| (it.0.place, it.1));
        File {
            assertions: checks.into_iter().map(|(check, name)| self.assertion(check, name)).collect(),
            header: crate::header::lines(
                self.system,
                self.limits,
                self.has_claim(),
                self.draft.cuts_recursion,
            ),
            claim: steps.claim,
            code: self.system.model.code.as_ref().map(|it| it.c_text().to_owned()),
            signals: self.queued_signals().into_iter().map(|it| self.signal_name(it)).collect(),
            settle: self.fused(steps.settle),
            proctypes,
            init: [Stmt::Atomic(begin)].into_iter().chain(idle).collect(),
            provided: halted.not().and(is_free),
            halted,
        }
    }

    fn assertion(&self, check: &Check, name: &Label) -> Assertion {
        let counts = match (self.system.options.severity(check.kind), check.property) {
            (_, Some(at)) if check.kind == FindingKind::Unreachable => Ex::word(PROPERTY).is(at as i64 + 1),
            (Severity::Bound, _) => Ex::word("BOUND"),
            // An allowed deadlock on locks still cuts its path.
            (Severity::Warning, _) if check.kind == FindingKind::Deadlock => Ex::word("BOUND"),
            (Severity::Warning, _) => 0.into(),
            (Severity::Error, Some(at)) => is_chosen(at),
            (Severity::Error, None) => 1.into(),
        };
        Assertion {
            name: name.clone(),
            meaning: format!("{}: {}", self.source(check.place), check.message),
            counts,
        }
    }

    fn queued_signals(&self) -> std::collections::BTreeSet<SignalId> {
        self.sets.iter().map(|set| &set.arriving).chain(&self.carried).flatten().copied().collect()
    }

    fn fused(&mut self, block: Block) -> Block {
        let cells =
            self.facts.cells.iter().filter(|it| it.1.is_hidden() && !matches!(it.1.home, Home::Queue(_)));
        let hidden = cells.map(|it| it.0).collect();
        fuse(block, &hidden, &mut || self.label("cut"))
    }

    /// An option of a `do`, which goes on with `then`.
    fn option(&mut self, step: Step, then: Block) -> Block {
        let mut body = self.fused([vec![Stmt::Await(step.guard)], step.body].concat());
        body.extend(then);
        let whole = if matches!(body[..], [Stmt::DStep(_)]) { body.remove(0) } else { Stmt::Atomic(body) };
        vec![Stmt::Comment(step.comment), whole]
    }

    /// The end of every step of a proctype. A jump into an atomic sequence keeps the step atomic.
    fn epilogue(label: &Label, onward: Stmt) -> Stmt {
        Stmt::Atomic(vec![Stmt::Await(TRUE), Stmt::Label(label.clone()), Stmt::Settle, onward])
    }

    fn service(&mut self, mut steps: Vec<Step>, settles: bool) -> Block {
        steps.retain(|step| !step.guard.is_false());
        if steps.is_empty() {
            return Vec::new();
        }
        let after = self.label("settle");
        let then: Block = settles.then(|| Stmt::Goto(after.clone())).into_iter().collect();
        let options = steps.into_iter().map(|step| self.option(step, then.clone())).collect();
        let epilogue = settles.then(|| Self::epilogue(&after, Stmt::Goto("end".into())));
        [Stmt::Label("end".into()), Stmt::Do(options)].into_iter().chain(epilogue).collect()
    }

    /// Goes to the one of `targets` where the instance now rests.
    fn onward(&mut self, process: ProcessId, targets: impl IntoIterator<Item = Option<usize>>) -> Block {
        let state = self.state_of(process, &self.position(process));
        let locations = &self.sets[process.index()].locations;
        let arm = |target: Option<usize>| match target {
            Some(at) => (state.is(&locations[at].number), vec![Stmt::Goto(locations[at].label.clone())]),
            None => (state.is(0), vec![Stmt::Goto(ABSENT.into())]),
        };
        let mut arms: Vec<_> = targets.into_iter().map(arm).collect();
        let last = arms.pop().map(|arm| arm.1).unwrap_or_default();
        self.block(|w| w.cases(arms, last))
    }

    fn position(&self, process: ProcessId) -> Ex {
        if self.sets[process.index()].slots > 1 { Ex::Me } else { 0.into() }
    }

    fn proctype(&mut self, process: ProcessId, locations: Vec<Vec<Step>>, settles: bool) -> Proctype {
        let (set, after) = (self.sets[process.index()].clone(), self.label("settle"));
        let is_born = self.state_of(process, &self.position(process)).is(&set.locations[0].number);
        // An empty slot waits for its start transition, unless that may be held back, which is no valid end.
        // A claim would count the step out of that wait, and needs no valid ends.
        let is_merged = set.is_created && (self.system.options.on_full != OnFull::Block || self.has_claim());
        let mut body = Vec::new();
        if set.is_created && !is_merged {
            let birth =
                Stmt::Atomic(vec![Stmt::Await(is_born.clone()), Stmt::Goto(set.locations[0].label.clone())]);
            body.extend([Stmt::Label(ABSENT.into()), Stmt::Do(vec![vec![birth]])]);
        }
        let entered = self.entered_states(process);
        let is_moved = !entered.is_empty() && !self.system.model.runtime.observers.contains(&process);
        let state = self.state_of(process, &self.position(process));
        // A claim would count the step to another label, and needs no valid ends, so there all states share one loop.
        let (is_flat, mut options) = (is_moved && self.has_claim(), Vec::new());
        for (at, steps) in locations.into_iter().enumerate().skip(set.first) {
            let is_here = if is_moved && at > 0 { state.is(&set.locations[at].number) } else { TRUE };
            if !is_here.is_true() && !is_flat {
                // Another instance has moved this one, which has yet to go to that label.
                let onward = self.onward(process, (1..set.locations.len()).map(Some));
                options.push(vec![Stmt::Atomic([vec![Stmt::Await(is_here.not())], onward].concat())]);
            }
            for mut step in steps.into_iter().filter(|step| !step.guard.is_false()) {
                step.guard = if is_merged && at == 0 { &is_born } else { &is_here }.and(step.guard);
                let then = match std::mem::take(&mut step.targets) {
                    _ if settles => vec![Stmt::Goto(after.clone())],
                    targets if targets.iter().all(|it| *it == Some(at)) => Vec::new(),
                    targets => self.onward(process, targets),
                };
                options.push(self.option(step, then));
            }
            let label = if is_merged && at == 0 { ABSENT.into() } else { set.locations[at].label.clone() };
            body.push(Stmt::Label(label));
            if !is_flat || at == 0 || at + 1 == set.locations.len() {
                let options = std::mem::take(&mut options);
                body.push(if options.is_empty() { Stmt::Await(false.into()) } else { Stmt::Do(options) });
            }
        }
        if set.may_stop && !set.is_created {
            body.extend([Stmt::Label(ABSENT.into()), Stmt::Await(false.into())]);
        }
        if settles {
            let first = if is_merged { 1 } else { set.first };
            let absent = (set.may_stop || is_merged).then_some(None);
            let onward =
                self.onward(process, absent.into_iter().chain((first..set.locations.len()).map(Some)));
            body.extend(onward.into_iter().map(|onward| Self::epilogue(&after, onward)));
        }
        let comment = format!("{}: PROCESS {}", self.source(set.process.place), set.process.name);
        Proctype { comment, name: self.facts.names.proctype(&set.name), takes_position: set.slots > 1, body }
    }
}

/// Where a proctype waits while its slot holds no instance.
const ABSENT: &str = "end__absent";
