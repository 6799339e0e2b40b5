//! The variables of the file, and what is known of their values.
//!
//! Every value is held in cells, one for each scalar part, and arrays of structs become arrays of cells.
//! Each store widens what is known of its cell, and the model is translated again until nothing widens.
//! That gives the smallest types, and tells which checks cannot fail.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use if_ir::SignalId;

use crate::syntax::{CellId, Term};

/// The largest magnitude of a number. One more marks an undefined `int`.
pub const MAX_INT: i64 = i32::MAX as i64 - 1;

/// The same for a `short`, and for a `byte`.
pub const MAX_SHORT: i64 = i16::MAX as i64 - 1;
pub const MAX_BYTE: i64 = u8::MAX as i64 - 1;

/// How often a cell's bounds grow exactly before they are widened to those of a type.
const EXACT_WIDENINGS: u32 = 6;

/// Spin copies names into buffers of fixed size.
const MAX_NAME: usize = 90;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Bit,
    Byte,
    Short,
    Int,
}

/// Where a cell is stored, and so how long its value lasts.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Region {
    /// From step to step.
    #[default]
    State,
    /// Within one step.
    Scratch,
    /// For ever, outside the state: a constant table, or a number that is set before each use.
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
    pub buffer: Vec<Term>,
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

/// A variable, array or channel of the file.
#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub name: Rc<str>,
    pub region: Region,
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
    widenings: u32,
}

#[derive(Default)]
pub struct Cells {
    all: Vec<Cell>,
    ids: BTreeMap<String, CellId>,
    /// Whether anything has become known since this was last cleared.
    pub has_grown: bool,
    /// Whether bounds go to their limit at once, which ends long chains of small growths.
    pub widens_fully: bool,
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
    pub fn undefined(&self) -> Term {
        match self.kind() {
            Type::Bit | Type::Byte => Term::Named("UNDEFINED__BYTE".into(), u8::MAX.into()),
            Type::Short => Term::Named("UNDEFINED__SHORT".into(), i16::MAX.into()),
            Type::Int => Term::Named("UNDEFINED__INT".into(), i32::MAX.into()),
        }
    }

    /// Whether it only ever holds 0, and so needs no variable.
    pub fn is_constant(&self) -> bool {
        (self.low, self.high, self.may_be_undefined) == (0, 0, false)
    }

    pub fn is_hidden(&self) -> bool {
        self.region != Region::State && !self.spans_choice
    }
}

impl Cells {
    /// The cell of this name, with room for at least `size` values.
    pub fn get(&mut self, name: &str, region: &Region, size: u32) -> CellId {
        let id = self.ids.get(name).copied().unwrap_or_else(|| self.add(name, region));
        let cell = &mut self.all[id.0];
        self.has_grown |= size > cell.size;
        cell.size = cell.size.max(size);
        id
    }

    fn add(&mut self, name: &str, region: &Region) -> CellId {
        let id = CellId(self.all.len());
        self.ids.insert(name.to_owned(), id);
        let name =
            if name.len() > MAX_NAME { format!("{name:.MAX_NAME$}__{}", id.0) } else { name.to_owned() };
        self.all.push(Cell { name: name.into(), region: region.clone(), ..Cell::default() });
        id
    }

    /// Widens the bounds of a cell to include `values`, which lie within `limits`.
    pub fn widen(&mut self, id: CellId, values: (i64, i64), limits: (i64, i64)) {
        let ((low, high), (least, most)) = (values, limits);
        let cell = &mut self.all[id.0];
        if cell.low <= low && high <= cell.high {
            return;
        }
        cell.widenings += 1;
        let rounded = |end: i64| match end {
            _ if cell.widenings <= EXACT_WIDENINGS => end,
            0..=MAX_BYTE if !self.widens_fully => MAX_BYTE,
            _ if (-MAX_SHORT..=MAX_SHORT).contains(&end) && !self.widens_fully => MAX_SHORT * end.signum(),
            _ => MAX_INT * end.signum(),
        };
        let (lowest, highest) = (rounded(low).max(least).min(low), rounded(high).min(most).max(high));
        cell.low = if low < cell.low { lowest } else { cell.low };
        cell.high = if high > cell.high { highest } else { cell.high };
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
