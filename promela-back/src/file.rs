//! One pass over the model, and the file that is put together from the last.

use common::Severity;
use if_ir::{FindingKind, OnFull, ProcessId, SignalId};

use crate::behaviour::{Fairness, SetSteps, Step};
use crate::cells::{Cell, Region};
use crate::claim::is_chosen;
use crate::passes::{fuse, tidy};
use crate::syntax::{Assertion, Block, FALSE, File, Label, Proctype, Stmt, TRUE, Term};
use crate::writer::Writer;
use crate::{Check, Goal, PROPERTY};

/// Everything that can happen, before it is put into proctypes.
pub struct Steps {
    own: Vec<SetSteps>,
    /// The proctypes that stand for no SDL process.
    daemons: [Daemon; 3],
    after_step: Block,
    claim: Block,
    init: Block,
}

struct Daemon {
    name: Label,
    comment: String,
    steps: Vec<Step>,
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
        let mut own: Vec<_> = processes.iter().map(|id| self.steps_of(*id)).collect();
        let (mut channels, mut clock, mut environment) =
            (self.channel_steps(), self.timer_steps(), self.environment_steps(None));
        let others: Vec<&Step> = channels.iter().chain(&clock).chain(&environment).collect();
        let urgent = self.movers_where(&own, &others, &|step| step.urgent.clone());
        let optional = self.movers_where(&own, &others, &|step| step.guard.and(step.guard != step.urgent));
        let never_late = self.movers_where(&own, &others, &|step| step.urgent.and(step.late.is_false()));
        let (may_move, heads) = (Term::any(optional), self.heads(&own, &channels));
        // Spin's `timeout` means that nothing can move, which is less than quiet.
        let has_timeout = may_move.is_false() && !self.has_claim() && self.impolite().is_none();
        let is_quiet = if has_timeout { Term::word("timeout") } else { self.global("quiet", 1) };
        let mut tick = self.tick(&is_quiet, &may_move, &heads);
        let needs_quiet = !has_timeout && (tick.is_some() || self.burst().is_some() || self.has_claim());
        let is_over = is_quiet.and(may_move.not()).and(Term::all(tick.iter().map(|it| it.guard.not())));
        let is_moving = if self.impolite().is_some() { self.global("moving", 1) } else { FALSE };
        if !is_moving.is_false() {
            environment.extend(self.environment_steps(Some(&is_moving)));
        }
        let is_demanded = self.fair_steps(&own, clock.iter().chain(&tick).chain(&channels));
        let ending =
            self.has_claim().then(|| self.ending(&is_quiet.and(is_demanded.not()), &may_move, &environment));
        self.at.site = Default::default();
        let mut after_step = self.after_step(needs_quiet.then_some(&urgent), &may_move);
        after_step.extend(self.block(|w| {
            w.update_lateness(&heads, &never_late);
            w.set(&is_moving, is_over.not());
        }));
        let (observe, conditions) = self.capture(Self::observe);
        let (detect_repetition, fairness) = self.capture(|w| {
            let round = w.watch_fairness(&mut own, &mut channels);
            Fairness { time: round.as_ref().and(tick.as_mut()).map(|tick| w.watch_time(tick)), round }
        });
        after_step.extend(observe.into_iter().chain(detect_repetition));
        self.forbid_after_end(own.iter_mut().flatten().flatten().chain(&mut environment));
        clock.extend(tick.into_iter().chain(ending));
        let claim = self.claim(&conditions, &fairness);
        init.splice(..0, self.block(Self::fill_tables));
        let daemon = |name: &str, why: &str, steps| Daemon { name: name.into(), comment: why.into(), steps };
        let daemons = [
            daemon("channels", "The delaying channels.", channels),
            daemon("clock", "Timers expire, and time passes while the system is quiet.", clock),
            daemon("environment", "What the environment may send.", environment),
        ];
        Steps { own, daemons, after_step, claim, init }
    }

    fn initial_state(&mut self) {
        for (id, process) in ProcessId::each(&self.model.processes) {
            self.at.place = process.place;
            let count = Term::Int(process.initial.into());
            self.for_both(|w| w.repeat(&count, |w, at| w.spawn(id, at, &[], None)));
        }
        for gap in &self.system.gaps {
            self.at.place = gap.place;
            self.report_gap(FindingKind::Approximate, &gap.description);
        }
    }

    pub fn assemble(&mut self, mut steps: Steps) -> File {
        let daemons = steps.daemons.iter_mut().flat_map(|it| &mut it.steps);
        let all = steps.own.iter_mut().flatten().flatten().chain(daemons).map(|step| &mut step.body);
        let mut blocks: Vec<&mut Block> = all.chain([&mut steps.after_step, &mut steps.init]).collect();
        for block in &mut blocks {
            tidy(block);
            self.find_spanning(block);
        }
        blocks.into_iter().for_each(|block| self.clear_spanning(block));
        let (mut proctypes, mut runs, has_epilogue) = (Vec::new(), Vec::new(), !steps.after_step.is_empty());
        for (id, locations) in steps.own.into_iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            let proctype = self.proctype(ProcessId::new(id), locations, has_epilogue);
            let slots = self.sets[id].slots;
            runs.extend((0..slots).map(|at| Stmt::Run(proctype.name.clone(), (slots > 1).then_some(at))));
            proctypes.push(proctype);
        }
        for Daemon { name, comment, steps } in steps.daemons {
            let body = self.daemon_body(steps, has_epilogue);
            if !body.is_empty() {
                runs.push(Stmt::Run(name.clone(), None));
                proctypes.push(Proctype { comment, name, takes_position: false, body });
            }
        }
        let (halted, busy) = (self.global("halted", 1), self.global("busy", 255));
        let mut begin = Vec::new();
        if self.request.goal != Goal::All {
            begin.push(Stmt::SwitchOff(self.legend.checks.values().cloned().collect()));
        }
        begin.push(Stmt::DetectVerifier);
        begin.extend(self.fused(steps.init).into_iter().chain([Stmt::AfterStep]).chain(runs));
        let mut idle = vec![vec![Stmt::Await(halted.clone())]];
        if self.draft.has_pauses && self.has_claim() {
            let resume = self.global("resume", 1);
            let is_waiting = Stmt::Await(busy.is_not(0).and(resume.not()));
            idle.push(vec![Stmt::DStep(vec![is_waiting, Stmt::Assign(resume, TRUE)])]);
        }
        let why = Stmt::Comment("A path that was cut is no deadlock.".to_owned());
        let is_free = if self.draft.has_pauses { busy.is(0).or(busy.is(Term::word("_pid"))) } else { TRUE };
        let mut checks: Vec<_> = self.legend.checks.iter().collect();
        checks.sort_by_key(|&(check, name)| (check.place, name));
        File {
            assertions: checks.into_iter().map(|(check, name)| self.assertion(check, name)).collect(),
            header: crate::header::lines(self),
            claim: steps.claim,
            code: self.model.code.as_ref().map(|it| it.c_text().to_owned()),
            signals: self.queued_signals().into_iter().map(|it| self.signal_name(it)).collect(),
            after_step: self.fused(steps.after_step),
            proctypes,
            init: vec![Stmt::Atomic(begin), why, Stmt::Label("end".into()), Stmt::Do(idle)],
            provided: halted.not().and(is_free),
            halted,
        }
    }

    fn assertion(&self, check: &Check, name: &Label) -> Assertion {
        let counts = match (self.options.severity(check.kind), check.property) {
            (_, Some(at)) if check.kind == FindingKind::Unreachable => Term::word(PROPERTY).is(at as i64 + 1),
            (Severity::Bound, _) => Term::word("BOUND"),
            // An allowed deadlock on locks still cuts its path.
            (Severity::Warning, _) if check.kind == FindingKind::Deadlock => Term::word("BOUND"),
            (Severity::Warning, _) => 0.into(),
            (Severity::Error, Some(at)) => is_chosen(at),
            (Severity::Error, None) => 1.into(),
        };
        Assertion { name: name.clone(), meaning: self.title(check.place, &check.message), counts }
    }

    fn queued_signals(&self) -> std::collections::BTreeSet<SignalId> {
        self.sets.iter().map(|set| &set.arriving).chain(&self.queues.carried).flatten().copied().collect()
    }

    fn fused(&mut self, block: Block) -> Block {
        let is_hidden = |cell: &Cell| cell.is_hidden() && !matches!(cell.region, Region::Queue(_));
        let hidden = self.facts.cells.iter().filter(|(_, it)| is_hidden(it)).map(|(id, _)| id).collect();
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
        Stmt::Atomic(vec![Stmt::Await(TRUE), Stmt::Label(label.clone()), Stmt::AfterStep, onward])
    }

    fn daemon_body(&mut self, mut steps: Vec<Step>, has_epilogue: bool) -> Block {
        steps.retain(|step| !step.guard.is_false());
        if steps.is_empty() {
            return Vec::new();
        }
        let after = self.label("settle");
        let then = if has_epilogue { vec![Stmt::Goto(after.clone())] } else { Vec::new() };
        let options = steps.into_iter().map(|step| self.option(step, then.clone())).collect();
        let epilogue = has_epilogue.then(|| Self::epilogue(&after, Stmt::Goto("end".into())));
        [Stmt::Label("end".into()), Stmt::Do(options)].into_iter().chain(epilogue).collect()
    }

    /// Goes to the one of `targets` where the instance now waits.
    fn onward(&mut self, process: ProcessId, targets: impl IntoIterator<Item = Option<usize>>) -> Block {
        let state = self.state_of(process, &self.me_in(process));
        let locations = &self.sets[process.index()].locations;
        let arm = |target: Option<usize>| match target {
            Some(at) => (state.is(&locations[at].number), vec![Stmt::Goto(locations[at].label.clone())]),
            None => (state.is(0), vec![Stmt::Goto(ABSENT.into())]),
        };
        let arms = targets.into_iter().map(arm).collect();
        self.block(|w| w.all_cases(arms))
    }

    fn proctype(&mut self, process: ProcessId, locations: SetSteps, has_epilogue: bool) -> Proctype {
        let (set, after) = (self.sets[process.index()].clone(), self.label("settle"));
        let state = self.state_of(process, &self.me_in(process));
        let is_born = state.is(&set.locations[0].number);
        // An empty slot waits for its start transition, unless that may be blocked, which is no valid end.
        // A claim would count the step out of that wait, and needs no valid ends.
        let is_merged = set.is_created && (self.options.on_full != OnFull::Block || self.has_claim());
        let mut body = Vec::new();
        if set.is_created && !is_merged {
            let birth =
                Stmt::Atomic(vec![Stmt::Await(is_born.clone()), Stmt::Goto(set.locations[0].label.clone())]);
            body.extend([Stmt::Label(ABSENT.into()), Stmt::Do(vec![vec![birth]])]);
        }
        let is_moved =
            !self.entered_states(process).is_empty() && !self.model.runtime.observers.contains(&process);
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
                    _ if has_epilogue => vec![Stmt::Goto(after.clone())],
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
        if has_epilogue {
            let first = if is_merged { 1 } else { set.first };
            let absent = (set.may_stop || is_merged).then_some(None);
            let onward =
                self.onward(process, absent.into_iter().chain((first..set.locations.len()).map(Some)));
            body.extend(onward.into_iter().map(|onward| Self::epilogue(&after, onward)));
        }
        let comment = self.title(set.process.place, &format!("PROCESS {}", set.process.name));
        Proctype { comment, name: self.facts.names.proctype(&set.name), takes_position: set.slots > 1, body }
    }
}

/// Where a proctype waits while its slot holds no instance.
const ABSENT: &str = "end__absent";
