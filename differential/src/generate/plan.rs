//! What a system consists of, decided before any text is written.

use super::data::Sort;
use super::dice::Dice;

macro_rules! features {
    ($($feature:ident $chance:literal,)*) => {
        /// A construct that a seed may use. Most systems lack most, so that the rest meet more often.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Feature { $($feature,)* }

        /// How many systems in a hundred have each feature.
        const CHANCES: &[(Feature, usize)] = &[$((Feature::$feature, $chance),)*];
    };
}

features! {
    Blocks 45, Inputs 60, Instances 25, Create 30, Stop 35, Via 35, To 45,
    Save 40, Enabling 30, Priority 20, Continuous 25, Spontaneous 35, Asterisks 30,
    Timers 50, TimerParameters 40, Stamps 20, Durations 20, Reals 4,
    Procedures 35, ProcedureStates 50, Recursion 30, Operators 20, Statements 15,
    Decisions 75, Informal 20, Any 30, Loops 25, Joins 20, Endless 6,
    Literals 35, Structs 30, Arrays 25, Strings 20, Powersets 15, Text 12, Arithmetic 40,
    Faults 20, Undefined 15, Counters 20,
    ProcessTypes 15, BlockTypes 12, Services 12, Remote 15, Import 12, View 15,
    Invariants 25, Liveness 25,
}

/// The process that exports the remote procedure and the remote variable, and reveals a variable.
pub(super) const SERVER: usize = 0;

#[derive(Clone)]
pub(super) struct Signal {
    pub name: String,
    pub parameters: Vec<Sort>,
}

pub(super) struct Process {
    pub name: String,
    pub block: usize,
    pub initial: usize,
    pub maximum: Option<usize>,
    /// Whether CREATE may name it, with an argument for its one formal parameter.
    pub is_created: bool,
    pub is_typed: bool,
    pub states: Vec<String>,
}

/// A way for signals. An end is a process, or else the environment.
pub(super) struct Link {
    pub from: Option<usize>,
    pub to: Option<usize>,
    pub signals: Vec<usize>,
    /// The channel that it takes, if it leaves its block.
    pub channel: Option<usize>,
}

pub(super) struct Channel {
    /// Two blocks, or a block and the environment.
    pub ends: [Option<usize>; 2],
    pub nodelay: bool,
}

pub(super) struct Plan {
    pub dice: Dice,
    features: Vec<Feature>,
    /// The sorts of variables.
    pub sorts: Vec<Sort>,
    pub signals: Vec<Signal>,
    /// For each block, whether it is an instance of a type.
    pub blocks: Vec<bool>,
    pub processes: Vec<Process>,
    pub links: Vec<Link>,
    pub channels: Vec<Channel>,
}

impl Plan {
    pub fn new(dice: Dice) -> Self {
        let richness = dice.pick(&[70, 100, 100, 150]);
        let features =
            CHANCES.iter().filter(|it| dice.percent(it.1 * richness / 100)).map(|it| it.0).collect();
        let (signals, blocks, processes, links, channels) = Default::default();
        let mut plan =
            Self { dice, features, sorts: Vec::new(), signals, blocks, processes, links, channels };
        plan.sorts = Sort::available(&plan);
        plan.add_processes();
        plan.add_inner_links();
        plan.add_outer_links();
        plan
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    /// Whether to use a feature at this place.
    pub fn uses(&self, feature: Feature, chance: usize) -> bool {
        self.has(feature) && self.dice.percent(chance)
    }

    pub fn block_of(&self, end: Option<usize>) -> Option<usize> {
        end.map(|process| self.processes[process].block)
    }

    /// The signals that can reach a process.
    pub fn incoming(&self, process: usize) -> Vec<usize> {
        distinct(self.links.iter().filter(|link| link.to == Some(process)).flat_map(|it| it.signals.clone()))
    }

    fn add_processes(&mut self) {
        let count = self.dice.pick(&[1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4]);
        let blocks = if self.has(Feature::Blocks) { count.min(self.dice.between(2, 3)) } else { 1 };
        self.blocks = (0..blocks).map(|_| self.uses(Feature::BlockTypes, 60)).collect();
        for number in 0..count {
            let is_created = self.uses(Feature::Create, if number == 0 { 15 } else { 60 });
            let least = usize::from(!is_created || number < blocks || self.dice.percent(30));
            let initial = least + usize::from(count < 4 && self.uses(Feature::Instances, 90 / count.max(2)));
            let room = if is_created { self.dice.between(1, 2).max(initial) } else { initial };
            self.processes.push(Process {
                name: format!("p{number}"),
                block: if number < blocks { number } else { self.dice.below(blocks) },
                initial,
                maximum: self.dice.percent(85).then_some(room),
                is_created,
                is_typed: self.uses(Feature::ProcessTypes, 60),
                states: self.dice.several(1, 3, |state| format!("st{state}")),
            });
        }
    }

    fn add_signals(&mut self, prefix: &str, most: usize, fits: impl Fn(Sort) -> bool) -> Vec<usize> {
        let first = self.signals.len();
        let sorts: Vec<Sort> = self.sorts.iter().copied().filter(|sort| fits(*sort)).collect();
        for number in 0..self.dice.between(most.div_ceil(2), most) {
            let counts: &[usize] = match prefix {
                "e" => &[0, 0, 0, 0, 1, 1, 1, 2],
                "o" => &[1, 1, 1, 2],
                _ => &[0, 1, 1, 2],
            };
            let parameters = (0..self.dice.pick(counts)).map(|_| self.dice.pick(&sorts)).collect();
            self.signals.push(Signal { name: format!("{prefix}{number}"), parameters });
        }
        (first..self.signals.len()).collect()
    }

    /// A chain through all processes, and some links at random.
    fn add_inner_links(&mut self) {
        let (signals, count) = (self.add_signals("s", 4, |_| true), self.processes.len());
        let chain = (1..count).map(|to| (to - 1, to));
        let others = self.dice.several(1, 3, |_| (self.dice.below(count), self.dice.below(count)));
        for (from, to) in chain.chain(others).filter(|(from, to)| from != to) {
            let carried = distinct(self.dice.several(1, 3, |_| self.dice.pick(&signals)));
            self.link(Some(from), Some(to), carried);
        }
    }

    fn add_outer_links(&mut self) {
        let outputs = self.add_signals("o", 3, Sort::is_printable);
        (0..self.processes.len()).for_each(|process| self.link(Some(process), None, outputs.clone()));
        if self.has(Feature::Inputs) {
            let (first, is_wide) = (self.signals.len(), self.dice.percent(8));
            let fits = |sort| match sort {
                Sort::Integer => is_wide,
                Sort::Pair => true,
                _ => Sort::is_countable(sort),
            };
            for signal in self.add_signals("e", 2, fits) {
                let to = if signal == first || self.dice.percent(40) {
                    0
                } else {
                    self.dice.below(self.processes.len())
                };
                self.link(None, Some(to), vec![signal]);
            }
        }
    }

    fn link(&mut self, from: Option<usize>, to: Option<usize>, signals: Vec<usize>) {
        let mut ends = [self.block_of(from), self.block_of(to)];
        ends.sort_unstable();
        let channel = (ends[0] != ends[1]).then(|| {
            let shared =
                self.channels.iter().position(|it| it.ends == ends).filter(|_| self.dice.percent(65));
            shared.unwrap_or_else(|| {
                self.channels.push(Channel { ends, nodelay: self.dice.percent(30) });
                self.channels.len() - 1
            })
        });
        self.links.push(Link { from, to, signals, channel });
    }
}

pub(super) fn distinct(items: impl IntoIterator<Item = usize>) -> Vec<usize> {
    std::collections::BTreeSet::from_iter(items).into_iter().collect()
}
