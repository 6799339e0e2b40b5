//! The Boolean equation system of a formula on a system: its variables, made as they are needed.

mod blocks;

use std::rc::Rc;

use common::{Diagnostic, Stop};
use rustc_hash::FxHashMap;

use self::blocks::Progress;
pub(super) use self::blocks::Residue;
use super::Abort;
use super::action::{ParsedLabel, Values};
use super::equations::{Equations, Id, Node};
use super::value::{Value, assign};
use crate::system::entry;
use crate::{Edge, Label, Limits, Numbered, State, Successors};

/// The most combinations of values that the variables of a formula may take, and the widest quantifier.
pub const MAX_VALUES: usize = 1_000_000;

/// The steps of this many states are kept, since several equations ask for them in turn.
const RECENT_STATES: usize = 1 << 12;

/// The position of a variable.
pub(super) type Variable = u32;

/// What a Boolean variable stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    id: Id,
    state: State,
    /// The number of the values of the live data variables.
    combination: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Constant(bool),
    Variable(Variable),
}

pub(super) struct Solver<'a> {
    pub equations: &'a Equations,
    pub system: &'a mut dyn Successors,
    limits: Limits<'a>,
    keys: Vec<Key>,
    variables: FxHashMap<Key, Variable>,
    pub values: Vec<Option<bool>>,
    /// For some variables, the operand that decides them. A chain of these proves the value.
    pub reasons: FxHashMap<Variable, Variable>,
    progress: Progress,
    combinations: Numbered<Vec<Value>>,
    /// The current values of the data variables.
    data: Vec<Value>,
    labels: Vec<Option<Rc<ParsedLabel>>>,
    recent: Vec<Option<(State, Rc<[Edge]>)>>,
    /// Whether a state with unknown steps was looked at. They are taken to satisfy the formula.
    pub has_met_gap: bool,
}

impl From<Stop> for Abort {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl From<Diagnostic> for Abort {
    fn from(error: Diagnostic) -> Self {
        Self::Undefined(error)
    }
}

impl<'a> Solver<'a> {
    pub fn new(equations: &'a Equations, system: &'a mut dyn Successors, limits: Limits<'a>) -> Self {
        Self {
            equations,
            system,
            limits,
            keys: Vec::new(),
            variables: FxHashMap::default(),
            values: Vec::new(),
            reasons: FxHashMap::default(),
            progress: Progress::default(),
            combinations: Numbered::from_iter([Vec::new()]),
            data: vec![Value::Truth(false); equations.slots],
            labels: Vec::new(),
            recent: vec![None; RECENT_STATES],
            has_met_gap: false,
        }
    }

    /// The formula in the first state.
    pub fn root(&mut self) -> Result<Operand, Abort> {
        self.operand(self.equations.root, self.system.initial())
    }

    pub fn id(&self, variable: Variable) -> usize {
        self.keys[variable as usize].id as usize
    }

    pub fn state(&self, variable: Variable) -> State {
        self.keys[variable as usize].state
    }

    pub fn block(&self, variable: Variable) -> u32 {
        self.equations.block_of[self.id(variable)]
    }

    pub fn decisive(&self, variable: Variable) -> bool {
        self.equations.nodes[self.id(variable)].decisive()
    }

    /// The node `id` in `state` with the current data. Assignments and tests of data need no variable.
    fn operand(&mut self, mut id: Id, state: State) -> Result<Operand, Abort> {
        loop {
            id = match &self.equations.nodes[id as usize] {
                Node::Constant(truth) => return Ok(Operand::Constant(*truth)),
                Node::Let(assignments, next) => assign(assignments, &mut self.data).map(|()| *next)?,
                Node::If(condition, branches) => branches[usize::from(!condition.holds(&self.data)?)],
                _ => break,
            };
        }
        let key = Key { id, state, combination: self.combination(id)? };
        let variable = *self.variables.entry(key).or_insert(self.keys.len() as Variable);
        if variable as usize == self.keys.len() {
            self.keys.push(key);
            self.values.push(None);
            self.limits.admit(self.keys.len())?;
        }
        Ok(Operand::Variable(variable))
    }

    fn combination(&mut self, id: Id) -> Result<u32, Abort> {
        let live: Vec<_> =
            self.equations.live[id as usize].iter().map(|slot| self.data[*slot].clone()).collect();
        let number = if live.is_empty() { 0 } else { self.combinations.insert_full(live).0 };
        if number > MAX_VALUES { Err(Abort::Diverged) } else { Ok(number as u32) }
    }

    /// Restores the data variables of `key`.
    fn load(&mut self, key: Key) {
        let values = &self.combinations[key.combination as usize];
        for (&slot, value) in self.equations.live[key.id as usize].iter().zip(values) {
            self.data[slot] = value.clone();
        }
    }

    fn edges(&mut self, state: State) -> Result<Rc<[Edge]>, Stop> {
        let place = &mut self.recent[state as usize % RECENT_STATES];
        if let Some((_, edges)) = place.as_ref().filter(|(own, _)| *own == state) {
            return Ok(edges.clone());
        }
        let mut edges = Vec::new();
        self.system.steps(state, &mut edges)?;
        Ok(place.insert((state, edges.into())).1.clone())
    }

    fn parsed(&mut self, label: Label) -> Rc<ParsedLabel> {
        let parse = || Rc::new(ParsedLabel::of(&self.system.labels().text(label)));
        entry(&mut self.labels, label.0).get_or_insert_with(parse).clone()
    }

    /// The operands of a variable, each with the step that leads to it, up to the first constant that decides.
    pub fn operands(&mut self, variable: Variable) -> Result<Vec<(Operand, Option<Edge>)>, Abort> {
        let (key, mut all) = (self.keys[variable as usize], Vec::new());
        let (node, state) = (&self.equations.nodes[key.id as usize], key.state);
        let mut is_decided_by = |operand, edge| {
            all.push((operand, edge));
            operand == Operand::Constant(node.decisive())
        };
        match node {
            Node::Junction(_, operands) => {
                for &id in operands {
                    self.load(key);
                    if is_decided_by(self.operand(id, state)?, None) {
                        break;
                    }
                }
            }
            Node::Quantifier(_, slot, ends, body) => {
                self.load(key);
                let ends = [ends[0].value(&self.data)?, ends[1].value(&self.data)?];
                for value in range(ends)? {
                    self.load(key);
                    self.data[*slot] = value;
                    if is_decided_by(self.operand(*body, state)?, None) {
                        break;
                    }
                }
            }
            Node::Modality(is_diamond, action, next) => {
                let edges = self.edges(state)?;
                self.has_met_gap |= edges.iter().any(|edge| edge.label.is_gap());
                for &edge in edges.iter() {
                    self.load(key);
                    let operand = if edge.label.is_gap() {
                        let mut inputs =
                            edges.iter().filter(|it| !it.label.is_gap()).map(|it| self.parsed(it.label));
                        let may_match = edge.label == Label::UNKNOWN
                            || inputs.any(|it| it.is_input() && action.may_fit(&it, Values::Any));
                        (*is_diamond && may_match).then_some(Operand::Constant(true))
                    } else {
                        let matches = action.matches(&self.parsed(edge.label), &mut self.data)?;
                        matches.then(|| self.operand(*next, edge.target)).transpose()?
                    };
                    if operand.is_some_and(|operand| is_decided_by(operand, Some(edge))) {
                        break;
                    }
                }
            }
            Node::Constant(_) | Node::Let(..) | Node::If(..) => {}
        }
        Ok(all)
    }
}

/// The values from one end to the other.
pub(super) fn range(ends: [Value; 2]) -> Result<Vec<Value>, Abort> {
    match ends {
        [Value::Integer(low), Value::Integer(high)] if high.saturating_sub(low) >= MAX_VALUES as i64 => {
            Err(Abort::Diverged)
        }
        [Value::Integer(low), Value::Integer(high)] => Ok((low..=high).map(Value::Integer).collect()),
        [low, high] => {
            let is_within = |it: &Value| {
                low.compare(it).zip(it.compare(&high)).is_some_and(|(a, b)| a.is_le() && b.is_le())
            };
            Ok([false, true].map(Value::Truth).into_iter().filter(is_within).collect())
        }
    }
}
