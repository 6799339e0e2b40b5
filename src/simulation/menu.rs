//! The possible steps, numbered for the user. An actor with many steps is one entry, which opens a menu of its own.

use checker::{Mover, RefinementRequest, Run, Step};
use report::style::{FAINT, paint, printable};
use report::trace::describe;

/// An actor with up to this many steps has an entry for each.
const FEW_STEPS: usize = 12;

/// How many entries are listed at once.
const PAGE: usize = 30;

/// What a number stands for.
#[derive(Clone)]
pub enum Entry {
    /// One step.
    Step(Step),
    /// The steps of an actor that begin with these choices.
    Group(Mover, Vec<u32>),
}

/// Numbered entries.
pub enum Menu {
    /// Those of a state.
    Whole(Vec<Entry>),
    /// One for each of the alternatives that follow these choices. They are computed when they are asked for.
    Group(Box<Mover>, Vec<u32>, usize),
}

impl Menu {
    /// The menu of the present state.
    pub fn of(run: &Run) -> Self {
        let entries = run.movers().iter().flat_map(|mover| match run.few_steps(mover, FEW_STEPS) {
            Some(steps) => steps.into_iter().map(Entry::Step).collect(),
            None => vec![Entry::Group(mover.clone(), Vec::new())],
        });
        Self::Whole(entries.collect())
    }

    /// The menu behind an [`Entry::Group`].
    pub fn open(run: &Run, mover: Mover, choices: Vec<u32>) -> Self {
        let width = run.way(&mover, &choices).1.get(choices.len()).copied().unwrap_or(1);
        Self::Group(Box::new(mover), choices, width as usize)
    }

    /// How many numbers it has.
    pub fn len(&self) -> usize {
        match self {
            Self::Whole(entries) => entries.len(),
            Self::Group(.., width) => *width,
        }
    }

    /// The entry at this position, unless that alternative is no step.
    pub fn entry(&self, run: &Run, at: usize) -> Option<Entry> {
        match self {
            Self::Whole(entries) => entries.get(at).cloned(),
            Self::Group(mover, choices, width) if at < *width => {
                let choices = [&choices[..], &[at as u32]].concat();
                match run.way(mover, &choices) {
                    (_, widths) if widths.len() > choices.len() => {
                        Some(Entry::Group(Mover::clone(mover), choices))
                    }
                    (step, _) => step.map(Entry::Step),
                }
            }
            Self::Group(..) => None,
        }
    }

    fn listed<'a>(&'a self, run: &'a Run, first: usize) -> impl Iterator<Item = (usize, Entry)> + 'a {
        (first..self.len()).take(PAGE).filter_map(|at| Some((at, self.entry(run, at)?)))
    }

    /// What a step of the first page lacks.
    pub fn refinement_request(&self, run: &Run) -> Option<RefinementRequest> {
        self.listed(run, 0).find_map(|(_, entry)| run.refinement_request(&entry.example(run)?.log.notes))
    }

    /// The entries from position `first` on, one on each line.
    pub fn page(&self, run: &Run, first: usize) -> String {
        let mut text = String::new();
        for (at, entry) in self.listed(run, first) {
            let step = entry.example(run).map(|step| run.tracer().clone().take(&step));
            let described = step.map(|step| describe(run.model(), &step).line());
            let words = match entry {
                Entry::Step(_) => described.unwrap_or_default(),
                Entry::Group(mover, _) => {
                    described.unwrap_or_else(|| run.tracer().actor(mover.actor)) + " (or other choices ...)"
                }
            };
            text += &format!("  [{}] {}\n", at + 1, printable(words));
        }
        let next = first.saturating_add(PAGE);
        if next < self.len() {
            let more = format!("... and so on up to [{}]; `list {}` shows the next", self.len(), next + 1);
            text += &format!("  {}\n", paint(FAINT, more));
        }
        text
    }
}

impl Entry {
    fn example(&self, run: &Run) -> Option<Step> {
        match self {
            Self::Step(step) => Some(step.clone()),
            Self::Group(mover, choices) => run.way(mover, choices).0,
        }
    }
}
