//! What a system consists of, decided before any text is written.

use std::cell::Cell;

use super::data::Sort;
use super::feature::{CHANCES, Feature};
use super::random::Random;
use super::variant::Variant;

/// The process that exports the remote procedures and the remote variable, and reveals a variable.
pub(super) const SERVER: usize = 0;

/// How the processes are arranged. The last two are what the reductions thrive on: their transitions are short,
/// and most pass on one signal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// At random.
    Mixed,
    /// A server, and like clients that hand PIds around.
    ClientServer,
    /// A chain of processes through several blocks.
    Pipeline,
}

#[derive(Clone)]
pub(super) struct Signal {
    pub name: String,
    pub parameters: Vec<Sort>,
    /// It inherits its first parameter.
    pub subtype: Variant,
}

#[derive(Default)]
pub(super) struct Block {
    pub typed: Variant,
    /// Whether it is a set of two.
    pub is_set: bool,
    /// Its processes lie in a block of its substructure.
    pub nested: Variant,
    /// Whether the channels of that substructure delay.
    pub delays: bool,
    /// Whether it has no signal routes.
    pub is_implicit: bool,
}

pub(super) struct Process {
    pub name: String,
    pub block: usize,
    pub initial: usize,
    pub maximum: Option<usize>,
    /// Whether CREATE may name it, with an argument for its one formal parameter.
    pub is_created: bool,
    pub typed: Variant,
    /// A subtype adds and redefines transitions.
    pub subtype: Variant,
    /// Its type has the context parameter `one`.
    pub context: Variant,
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
    /// Whether a process within it passes its signals on. It then has one direction, from the first end.
    pub has_relay: bool,
}

/// The variants that hold for the whole system.
#[derive(Default)]
pub(super) struct Variants {
    pub package: Variant,
    pub signal_lists: Variant,
    /// The synonyms `two`, which is external, and `unit`, which is selected.
    pub options: Variant,
    /// `Colour` inherits everything.
    pub colour_inherits: Variant,
    /// `succ` has axioms instead of a body.
    pub axioms: Variant,
    /// A generator makes `Pair`.
    pub generator: Variant,
}

pub(super) struct Plan {
    pub random: Random,
    pub layout: Layout,
    features: Vec<Feature>,
    numbers: Cell<usize>,
    pub variants: Variants,
    /// Which of the ranges `Wide` has.
    pub width: usize,
    /// The sorts of variables.
    pub sorts: Vec<Sort>,
    pub signals: Vec<Signal>,
    pub blocks: Vec<Block>,
    pub processes: Vec<Process>,
    pub links: Vec<Link>,
    pub channels: Vec<Channel>,
}

impl Plan {
    pub fn new(random: Random, layout: Layout) -> Self {
        use Feature::*;
        let (richness, needed): (_, &[_]) = match layout {
            Layout::Mixed => (random.pick(&[70, 100, 100, 150]), &[]),
            Layout::ClientServer => (random.pick(&[40, 70, 100]), &[To, Instances, Decisions]),
            Layout::Pipeline => (random.pick(&[40, 70, 100]), &[Blocks, Decisions]),
        };
        let features = CHANCES
            .iter()
            .filter(|(_, chance)| random.percent(chance * richness / 100))
            .map(|(feature, _)| *feature);
        let probes = (layout != Layout::Mixed && random.percent(50)).then_some(Probes);
        let (features, width) =
            (features.chain(needed.iter().copied()).chain(probes).collect(), random.below(12));
        let (numbers, variants, sorts, signals, blocks, processes, links, channels) = Default::default();
        let mut plan = Self {
            random,
            layout,
            features,
            numbers,
            variants,
            width,
            sorts,
            signals,
            blocks,
            processes,
            links,
            channels,
        };
        let [package, signal_lists, options, colour_inherits, axioms, generator] =
            [Packages, SignalLists, Options, SortInheritance, Axioms, Generators]
                .map(|it| plan.variant(it, 100));
        plan.variants = Variants { package, signal_lists, options, colour_inherits, axioms, generator };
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
        self.has(feature) && self.random.percent(chance)
    }

    /// A number that nothing else has.
    pub fn fresh(&self) -> usize {
        self.numbers.replace(self.numbers.get() + 1)
    }

    pub fn variant(&self, feature: Feature, chance: usize) -> Variant {
        if self.uses(feature, chance) {
            Variant::On(feature, format!("~{}", self.fresh()))
        } else {
            Variant::Off
        }
    }

    /// A sort for a parameter or an assignment.
    pub fn sort(&self, fits: impl Fn(Sort) -> bool) -> Sort {
        let is_favoured = self.layout == Layout::ClientServer && self.random.percent(50);
        let fitting = || self.sorts.iter().copied().filter(|sort| fits(*sort));
        let favourite = self.random.any(fitting().filter(|sort| is_favoured && sort.holds(Sort::PId)));
        favourite.or_else(|| self.random.any(fitting())).unwrap_or(Sort::Boolean)
    }

    pub fn block_of(&self, end: Option<usize>) -> Option<usize> {
        end.map(|process| self.processes[process].block)
    }

    /// The signals that can reach a process.
    pub fn incoming(&self, process: usize) -> Vec<usize> {
        distinct(self.links.iter().filter(|link| link.to == Some(process)).flat_map(|it| it.signals.clone()))
    }

    fn block(&self, number: usize) -> Block {
        if number > 0 && self.uses(Feature::BlockSets, 70) {
            return Block { typed: Variant::Fixed(Feature::BlockSets), is_set: true, ..Block::default() };
        }
        let typed = self.variant(Feature::BlockTypes, 70);
        if typed.is_used() {
            return Block { typed, ..Block::default() };
        }
        let delays = self.uses(Feature::Substructure, 35);
        let nested = if delays {
            Variant::Fixed(Feature::Substructure)
        } else {
            self.variant(Feature::Substructure, 70)
        };
        Block { typed, is_set: false, nested, delays, is_implicit: self.uses(Feature::ImplicitRoutes, 70) }
    }

    fn add_processes(&mut self) {
        let count = self.random.pick(match self.layout {
            Layout::Mixed => &[1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 4],
            Layout::ClientServer => &[2, 2, 2, 3],
            Layout::Pipeline => &[3, 3, 4, 4, 5],
        });
        let most = if self.layout == Layout::Pipeline { 4 } else { 3 };
        let blocks = if self.has(Feature::Blocks) { count.min(self.random.between(2, most)) } else { 1 };
        self.blocks = (0..blocks).map(|number| self.block(number)).collect();
        for number in 0..count {
            let block = if number < blocks { number } else { self.random.below(blocks) };
            let is_created = self.uses(Feature::Create, if number == 0 { 15 } else { 60 });
            let least = usize::from(!is_created || number < blocks || self.random.percent(30));
            let (initial, room) = match (self.layout, number) {
                (Layout::ClientServer, 0) => (1, 1),
                (Layout::ClientServer, 1) => {
                    (least * self.random.pick(&[2, 2, 3]), self.random.between(2, 3))
                }
                _ => {
                    let more = count < 4 && self.uses(Feature::Instances, 90 / count.max(2));
                    (least + usize::from(more), self.random.between(1, 2))
                }
            };
            let typed =
                self.variant(Feature::ProcessTypes, if self.blocks[block].is_implicit { 0 } else { 60 });
            let subtype = self.variant(Feature::Inheritance, if typed.is_used() { 90 } else { 0 });
            let is_alone = typed.is_used() && !subtype.is_used();
            let context = self.variant(Feature::ContextParameters, if is_alone { 100 } else { 0 });
            self.processes.push(Process {
                name: format!("p{number}"),
                block,
                initial,
                maximum: self.random.percent(85).then_some(if is_created {
                    room.max(initial)
                } else {
                    initial
                }),
                is_created,
                typed,
                subtype,
                context,
                states: self.random.several(1, 3, |state| format!("st{state}")),
            });
        }
    }

    fn add_signals(&mut self, prefix: &str, most: usize, fits: impl Fn(Sort) -> bool) -> Vec<usize> {
        let first = self.signals.len();
        for number in 0..self.random.between(most.div_ceil(2), most) {
            let counts: &[usize] = match prefix {
                "e" => &[0, 0, 0, 0, 1, 1, 1, 2],
                "o" => &[1, 1, 1, 2],
                _ => &[0, 1, 1, 2],
            };
            let parameters: Vec<_> = (0..self.random.pick(counts)).map(|_| self.sort(&fits)).collect();
            let subtype = self.variant(Feature::SignalInheritance, 50 * parameters.len());
            self.signals.push(Signal { name: format!("{prefix}{number}"), parameters, subtype });
        }
        (first..self.signals.len()).collect()
    }

    /// A chain through all processes, and some links at random.
    fn add_inner_links(&mut self) {
        let (signals, count) = (self.add_signals("s", 4, |_| true), self.processes.len());
        let chain = (1..count).map(|to| (to - 1, to));
        let random = |least, most| {
            self.random.several(least, most, |_| (self.random.below(count), self.random.below(count)))
        };
        let others = match self.layout {
            Layout::Mixed => random(1, 3),
            Layout::ClientServer => [vec![(1, 0)], random(0, 1)].concat(),
            Layout::Pipeline => {
                [vec![(count - 1, self.random.pick(&[0, 0, count - 1]))], random(0, 1)].concat()
            }
        };
        for (from, to) in chain.chain(others).filter(|(from, to)| from != to) {
            let carried = distinct(self.random.several(1, 3, |_| self.random.pick(&signals)));
            self.link(Some(from), Some(to), carried);
        }
    }

    fn add_outer_links(&mut self) {
        let outputs = self.add_signals("o", 3, Sort::is_printable);
        (0..self.processes.len()).for_each(|process| self.link(Some(process), None, outputs.clone()));
        if self.has(Feature::Inputs) {
            let (first, is_wide) = (self.signals.len(), self.random.percent(8));
            let fits = |sort| match sort {
                Sort::Integer | Sort::Wide | Sort::List | Sort::Members | Sort::Duration => is_wide,
                Sort::Pair => true,
                _ => Sort::is_countable(sort),
            };
            for signal in self.add_signals("e", 2, fits) {
                let is_first =
                    signal == first && self.layout != Layout::ClientServer || self.random.percent(40);
                let to = if is_first { 0 } else { self.random.below(self.processes.len()) };
                self.link(None, Some(to), vec![signal]);
            }
        }
    }

    fn link(&mut self, from: Option<usize>, to: Option<usize>, signals: Vec<usize>) {
        let way = [self.block_of(from), self.block_of(to)];
        let is_ordinary = |end: &Option<usize>| end.is_some_and(|it| !self.blocks[it].typed.is_used());
        let has_relay = way.iter().all(is_ordinary) && self.uses(Feature::ChannelSubstructure, 60);
        let ends = if has_relay { way } else { [way[0].min(way[1]), way[0].max(way[1])] };
        let channel = (ends[0] != ends[1]).then(|| {
            let shared = self.channels.iter().position(|it| it.ends == ends && it.has_relay == has_relay);
            shared.filter(|_| self.random.percent(65)).unwrap_or_else(|| {
                self.channels.push(Channel { ends, nodelay: self.random.percent(30), has_relay });
                self.channels.len() - 1
            })
        });
        self.links.push(Link { from, to, signals, channel });
    }
}

pub(super) fn distinct(items: impl IntoIterator<Item = usize>) -> Vec<usize> {
    std::collections::BTreeSet::from_iter(items).into_iter().collect()
}
