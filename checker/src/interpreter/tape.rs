//! The choices that a step makes, and its record.
//!
//! The interpreter is written as if it were deterministic. To find every step it is run again and again,
//! while the choices count up like an odometer.

use if_ir::Place;

use crate::step::Recorded;
use crate::{Log, Note, Random};

/// How many nodes all runs of one transition may pass together.
pub(crate) const FUEL: u64 = 5_000_000;

/// The most ways in which one phase of a step may go.
pub(crate) const MAX_ALTERNATIVES: usize = 1 << 17;

/// Why a run does not reach its end.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    /// A dynamic error or a bound cuts the path.
    Cut(Box<Note>),
    /// The step cannot be taken now.
    Blocked,
    /// It reads other instances, which the caller did not supply.
    NeedsWorld,
}

impl From<Note> for Halt {
    fn from(note: Note) -> Self {
        Self::Cut(Box::new(note))
    }
}

/// All that happens in a step, and where.
pub(crate) type Journal = Vec<(Place, Recorded)>;

/// The alternative that is taken, and how many there are.
struct Choice {
    taken: u32,
    count: u32,
}

pub(crate) struct Tape {
    choices: Vec<Choice>,
    /// How many of them this run has made.
    cursor: usize,
    pub log: Log,
    /// What is left of [`FUEL`].
    pub fuel: u64,
    /// Kept only for a trace.
    pub journal: Option<Journal>,
    /// Makes the choices that are not on the tape yet. Without it, they are the first alternatives.
    pub random: Option<Random>,
}

impl Tape {
    pub fn new() -> Self {
        Self { choices: Vec::new(), cursor: 0, log: Log::default(), fuel: FUEL, journal: None, random: None }
    }

    /// A tape that makes these choices, and keeps a journal.
    pub fn following(choices: &[u32]) -> Self {
        let choices = choices.iter().map(|&taken| Choice { taken, count: 0 }).collect();
        Self { choices, journal: Some(Vec::new()), ..Self::new() }
    }

    /// One of `count` alternatives.
    pub fn pick(&mut self, count: usize) -> usize {
        if count <= 1 {
            return 0;
        }
        if self.is_past_known_choices() {
            let taken = self.random.as_mut().map_or(0, |random| random.below(count) as u32);
            self.choices.push(Choice { taken, count: 0 });
        }
        let choice = &mut self.choices[self.cursor];
        choice.count = count as u32;
        self.cursor += 1;
        (choice.taken as usize).min(count - 1)
    }

    /// One of `alternatives`, if there are any.
    pub fn pick_from<T>(&mut self, mut alternatives: Vec<T>) -> Option<T> {
        (!alternatives.is_empty()).then(|| alternatives.swap_remove(self.pick(alternatives.len())))
    }

    /// How many choices this run has made.
    pub fn position(&self) -> usize {
        self.cursor
    }

    /// Whether this run has used up the choices that were on the tape when it began.
    pub fn is_past_known_choices(&self) -> bool {
        self.cursor >= self.choices.len()
    }

    pub fn choices(&self) -> Vec<u32> {
        self.choices_since(0)
    }

    pub fn choices_since(&self, position: usize) -> Vec<u32> {
        self.choices[position..self.cursor].iter().map(|choice| choice.taken).collect()
    }

    /// How many alternatives each choice of this run had.
    pub fn widths(&self) -> Vec<u32> {
        self.choices[..self.cursor].iter().map(|choice| choice.count).collect()
    }

    /// Prepares the next run, if there is one.
    pub fn advance(&mut self) -> bool {
        self.choices.truncate(std::mem::take(&mut self.cursor));
        while let Some(Choice { taken, count }) = self.choices.pop() {
            if taken + 1 < count {
                self.choices.push(Choice { taken: taken + 1, count });
                return true;
            }
        }
        false
    }

    pub fn record(&mut self, place: Place, entry: impl FnOnce() -> Recorded) {
        if let Some(journal) = &mut self.journal {
            journal.push((place, entry()));
        }
    }
}

/// One way in which a phase of a step can go.
#[derive(Clone, Debug)]
pub(crate) struct Branch<T> {
    pub choices: Vec<u32>,
    pub log: Log,
    pub result: Result<T, Halt>,
}

impl<T> Branch<T> {
    /// Ends a run, and takes its record off the tape.
    pub fn take(tape: &mut Tape, result: Result<T, Halt>) -> Self {
        Self { choices: tape.choices(), log: std::mem::take(&mut tape.log), result }
    }

    /// Stands for the ways that are left out past [`MAX_ALTERNATIVES`].
    pub fn too_many(place: Place) -> Self {
        let message = format!("one step can go in more than {MAX_ALTERNATIVES} ways");
        let result = Err(Note::new(if_ir::FindingKind::ValueBound, place, message).into());
        Self { choices: Vec::new(), log: Log::default(), result }
    }
}

/// Runs `phase` with every sequence of choices.
pub(crate) fn every_branch<T>(
    place: Place,
    mut phase: impl FnMut(&mut Tape) -> Result<T, Halt>,
) -> Vec<Branch<T>> {
    let (mut tape, mut branches) = (Tape::new(), Vec::new());
    loop {
        let result = phase(&mut tape);
        branches.push(Branch::take(&mut tape, result));
        if !tape.advance() {
            return branches;
        }
        if branches.len() >= MAX_ALTERNATIVES || tape.fuel == 0 {
            branches.push(Branch::too_many(place));
            return branches;
        }
    }
}
