//! One run of a system, step by step.

mod movers;

use if_ir::{FindingKind, Model, PropertyKind, Rational, Refinement, System};
pub use movers::Mover;
use num_traits::CheckedAdd;
use rand_pcg::Pcg64Mcg;
use rand_pcg::rand_core::{Rng, SeedableRng};

use crate::interpreter::tape::Tape;
use crate::{Interpreter, Note, Refine, State, Step, TraceStep, Tracer};

/// The random generator of a run. PCG promises the same numbers for a seed on every platform and in every version.
#[derive(Clone, Debug)]
pub struct Random(Pcg64Mcg);

impl Random {
    /// The generator with this seed.
    pub fn new(seed: u64) -> Self {
        Self(Pcg64Mcg::seed_from_u64(seed))
    }

    pub(crate) fn below(&mut self, count: usize) -> usize {
        (self.0.next_u64() % count as u64) as usize
    }

    /// A generator of its own, seeded from this one.
    fn fork(&mut self) -> Self {
        Self::new(self.0.next_u64())
    }

    fn pick<T>(&mut self, mut items: Vec<T>) -> Option<T> {
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }
}

/// A run's request for a refinement, with the time at which it arose. Once that is granted, the run starts again.
#[derive(Clone, Copy, Debug)]
pub struct RefinementRequest {
    refinement: Refinement,
    now: Rational,
}

impl RefinementRequest {
    /// A search must limit the ages that it tells apart. One run can afford them all.
    fn horizon(self, system: &System) -> Option<Rational> {
        let is_due = matches!(self.refinement, Refinement::Horizon(_)) && system.clock.horizon < self.now;
        self.now.checked_add(&self.now).filter(|_| is_due)
    }
}

impl Refine<System> for RefinementRequest {
    fn refine(self, system: &mut System) {
        match self.horizon(system) {
            Some(horizon) => system.clock.horizon = horizon,
            None => _ = system.refine(self.refinement),
        }
    }
}

/// A run at some state. Clone it to go back.
#[derive(Clone)]
pub struct Run<'a> {
    interpreter: &'a Interpreter<'a>,
    tracer: Tracer<'a>,
    /// The `sent` and `received` atoms of the last step.
    events: u64,
    movers: Vec<Mover>,
    notes: Vec<Note>,
}

impl<'a> Run<'a> {
    /// A run at the first state.
    pub fn new(interpreter: &'a Interpreter<'a>) -> Self {
        let tracer = Tracer::new(interpreter);
        let mut run = Self { interpreter, tracer, events: 0, movers: Vec::new(), notes: Vec::new() };
        run.examine_state();
        run
    }

    /// Takes one of the present state's steps. After one that is cut, nobody can move.
    pub fn take(&mut self, step: &Step) -> TraceStep {
        let described = self.tracer.take(step);
        (self.events, self.notes, self.movers) = (step.log.events, step.log.notes.clone(), Vec::new());
        if step.target.is_some() {
            self.examine_state();
        }
        // One run never claims to have tried every value.
        self.notes.retain(|note| note.kind != FindingKind::SampledInput);
        described
    }

    /// Finds the movers and the findings of the present state.
    fn examine_state(&mut self) {
        let (interpreter, state) = (self.interpreter, self.tracer.state());
        let properties = &interpreter.system().properties.list;
        for invariant in properties.iter().filter(|it| it.kind == PropertyKind::Invariant) {
            match interpreter.holds(invariant, &invariant.formula, state, self.events) {
                Ok(true) => {}
                Ok(false) => self.notes.push(Note::violation(invariant)),
                Err(note) => self.notes.push(note),
            }
        }
        let (movers, notes) = interpreter.movers(state);
        self.notes.extend(notes);
        if movers.is_empty() {
            self.notes.extend(interpreter.deadlock(state));
        }
        self.movers = movers;
    }

    /// An error that a condition of the property at this position raises now.
    pub fn condition_error(&self, at: usize) -> Option<Note> {
        self.interpreter.condition_errors(at, self.state(), self.events).into_iter().next()
    }

    /// The interpreter.
    pub fn interpreter(&self) -> &'a Interpreter<'a> {
        self.interpreter
    }

    /// The model.
    pub fn model(&self) -> &'a Model {
        &self.interpreter.system().model
    }

    /// The names and values of the present state.
    pub fn tracer(&self) -> &Tracer<'a> {
        &self.tracer
    }

    /// The present state.
    pub fn state(&self) -> &State {
        self.tracer.state()
    }

    /// The findings of the last step and of the present state.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The first bound among `notes` that a finer system would not meet.
    pub fn refinement_request(&self, notes: &[Note]) -> Option<RefinementRequest> {
        let system = self.interpreter.system();
        let mut requests = notes
            .iter()
            .filter_map(|it| Some(RefinementRequest { refinement: it.refinement?, now: self.tracer.now() }));
        requests.find(|it| it.horizon(system).is_some() || system.can_refine(it.refinement))
    }

    /// The atoms that are true now, a bit for each. `is_idle` is for a run that has ended, where nothing is sent.
    pub fn true_atoms(&self, is_idle: bool) -> u64 {
        self.interpreter.true_atoms(u64::MAX, self.state(), if is_idle { 0 } else { self.events })
    }

    /// Those who may move. Some may turn out to have no step, but never all.
    pub fn movers(&self) -> &[Mover] {
        &self.movers
    }

    /// All steps of `mover`, unless there may be more than `most`.
    pub fn few_steps(&self, mover: &Mover, most: usize) -> Option<Vec<Step>> {
        mover.few_steps(self.interpreter, self.state(), most)
    }

    /// The step of `mover` that makes these choices and then takes first alternatives, if there is one;
    /// and how many alternatives each choice on that way has.
    pub fn way(&self, mover: &Mover, choices: &[u32]) -> (Option<Step>, Vec<u32>) {
        let mut tape = Tape::following(choices);
        tape.journal = None;
        (mover.step(self.interpreter, self.state(), &mut tape), tape.widths())
    }

    /// A step, unless none is possible. Every actor that can move has the same chance.
    pub fn random_step(&self, random: &mut Random) -> Option<Step> {
        let mut movers: Vec<&Mover> = self.movers.iter().collect();
        while !movers.is_empty() {
            let mover = movers.swap_remove(random.below(movers.len()));
            if let Some(step) = mover.random_step(self.interpreter, self.state(), random) {
                return Some(step);
            }
        }
        None
    }
}
