//! The variables of the file, and what is known of their values.
//!
//! Every value is held in cells, one for each scalar part, and arrays of structs become arrays of cells.
//! Each store widens what is known of its cell, and the model is translated again until nothing widens.
//! That gives the smallest types, and tells which checks cannot fail.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use if_ir::SignalId;

use crate::syntax::{CellId, Ex};

/// The largest magnitude of a number. One more marks an undefined `int`.
pub const MAX_INT: i64 = i32::MAX as i64 - 1;

/// How often a cell's bounds grow exactly before they jump to those of a type.
const EXACT_GROWTHS: u32 = 6;

/// Spin copies names into buffers of fixed size.
const MAX_NAME: usize = 90;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Bit,
    Byte,
    Short,
    Int,
}

/// How long a cell's value lasts.
#[derive(Clone, Debug, PartialEq)]
pub enum Home {
    /// From step to step.
    State,
    /// Within one step.
    Scratch,
    /// For ever: a constant table.
    Table,
    /// In a message, and in the buffer while that is read or written.
    Message(SignalId),
    Queue(Queue),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Queue {
    pub capacity: u32,
    /// The types of the fields after the signal.
    pub types: Vec<Type>,
    /// Where each field of a message is buffered, the signal included.
    pub buffer: Vec<Ex>,
}

/// What must happen to a cell when time passes or an instance stops.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    Pid,
    /// The number of a Time, and the cell that tells whether it is exact.
    Time(CellId),
    Timer,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub name: Rc<str>,
    pub home: Home,
    pub role: Role,
    pub size: u32,
    /// The bounds of its defined values. They include 0, which it holds while it is dead.
    pub low: i64,
    pub high: i64,
    pub may_be_undefined: bool,
    /// Whether verification uses it, and not only simulation.
    pub is_verified: bool,
    /// Whether it is scratch that outlives a choice, so that the verifier must restore it when it backtracks.
    pub spans_choice: bool,
    growths: u32,
}

#[derive(Default)]
pub struct Cells {
    all: Vec<Cell>,
    ids: BTreeMap<String, CellId>,
    /// Whether anything has become known since this was last cleared.
    pub has_grown: bool,
    /// Whether bounds go to their limit at once, which ends long chains of small growths.
    pub is_hurried: bool,
}

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bit => "bit",
            Self::Byte => "byte",
            Self::Short => "short",
            Self::Int => "int",
        }
    }

    pub fn of(low: i64, high: i64) -> Self {
        match (low, high) {
            (0.., ..=1) => Self::Bit,
            (0.., ..=255) => Self::Byte,
            (-32_767.., ..=32_767) => Self::Short,
            _ => Self::Int,
        }
    }
}

impl Cell {
    pub fn kind(&self) -> Type {
        let least = if self.may_be_undefined || self.size > 1 { Type::Byte } else { Type::Bit };
        Type::of(self.low, self.high + i64::from(self.may_be_undefined)).max(least)
    }

    /// What it holds while it is undefined: the largest value of its type.
    pub fn undefined(&self) -> Ex {
        match self.kind() {
            Type::Bit | Type::Byte => Ex::Named("UNDEFINED__BYTE".into(), u8::MAX.into()),
            Type::Short => Ex::Named("UNDEFINED__SHORT".into(), i16::MAX.into()),
            Type::Int => Ex::Named("UNDEFINED__INT".into(), i32::MAX.into()),
        }
    }

    /// Whether it only ever holds 0, and so needs no variable.
    pub fn is_constant(&self) -> bool {
        (self.low, self.high, self.may_be_undefined) == (0, 0, false)
    }

    pub fn is_hidden(&self) -> bool {
        self.home != Home::State && !self.spans_choice
    }
}

impl Cells {
    /// The cell of this name, with room for at least `size` values.
    pub fn get(&mut self, name: &str, home: &Home, size: u32) -> CellId {
        let id = self.ids.get(name).copied().unwrap_or_else(|| self.add(name, home));
        let cell = &mut self.all[id.0];
        self.has_grown |= size > cell.size;
        cell.size = cell.size.max(size);
        id
    }

    fn add(&mut self, name: &str, home: &Home) -> CellId {
        let id = CellId(self.all.len());
        self.ids.insert(name.to_owned(), id);
        let name =
            if name.len() > MAX_NAME { format!("{name:.MAX_NAME$}__{}", id.0) } else { name.to_owned() };
        self.all.push(Cell {
            name: name.into(),
            home: home.clone(),
            role: Role::Plain,
            size: 0,
            low: 0,
            high: 0,
            may_be_undefined: false,
            is_verified: false,
            spans_choice: false,
            growths: 0,
        });
        id
    }

    /// Makes room in a cell for `low..=high`, which lies within `limits`.
    pub fn admit(&mut self, id: CellId, (low, high): (i64, i64), limits: (i64, i64)) {
        let cell = &mut self.all[id.0];
        if cell.low <= low && high <= cell.high {
            return;
        }
        cell.growths += 1;
        let rounded = |end: i64| match end {
            _ if cell.growths <= EXACT_GROWTHS => end,
            0..=254 if !self.is_hurried => 254,
            -32_766..=32_766 if !self.is_hurried => 32_766 * end.signum(),
            _ => MAX_INT * end.signum(),
        };
        let widest = (rounded(low).max(limits.0).min(low), rounded(high).min(limits.1).max(high));
        cell.low = if low < cell.low { widest.0 } else { cell.low };
        cell.high = if high > cell.high { widest.1 } else { cell.high };
        self.has_grown = true;
    }

    /// Changes what is known of a cell, other than its bounds.
    pub fn learn<T: PartialEq>(&mut self, id: CellId, fact: fn(&mut Cell) -> &mut T, value: T) {
        let known = fact(&mut self.all[id.0]);
        self.has_grown |= *known != value;
        *known = value;
    }

    pub fn iter(&self) -> impl Iterator<Item = (CellId, &Cell)> {
        self.all.iter().enumerate().map(|(at, cell)| (CellId(at), cell))
    }
}

impl Index<CellId> for Cells {
    type Output = Cell;

    fn index(&self, id: CellId) -> &Cell {
        &self.all[id.0]
    }
}

impl IndexMut<CellId> for Cells {
    fn index_mut(&mut self, id: CellId) -> &mut Cell {
        &mut self.all[id.0]
    }
}
