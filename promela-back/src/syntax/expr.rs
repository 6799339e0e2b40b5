//! Promela expressions. Their constructors fold constants, so that checks that cannot fail vanish.

use std::rc::Rc;

/// A variable, array or channel of the file, by its position among the [`Cells`](crate::cells::Cells).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellId(pub usize);

#[derive(Clone, Debug, PartialEq)]
pub enum Ex {
    Int(i64),
    Bool(bool),
    /// A number that the file defines as a macro.
    Named(Rc<str>, i64),
    /// A name that is no variable: a signal, `_`, `_pid` or `timeout`.
    Word(Rc<str>),
    /// The running instance's position in its set.
    Me,
    /// True in the verifier, false in a simulation.
    Verifying,
    Cell(CellId, Box<Ex>),
    Not(Box<Ex>),
    Binary(Operator, Box<[Ex; 2]>),
    Conditional(Box<[Ex; 3]>),
    Length(Box<Ex>),
    /// A field that a message must match.
    Eval(Box<Ex>),
    /// Whether a channel, the first of the list, holds a message that fits the rest. Only its oldest counts
    /// unless the flag is set.
    Poll(bool, Vec<Ex>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Plus,
    Minus,
    Times,
    Over,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
}

pub const TRUE: Ex = Ex::Bool(true);
pub const FALSE: Ex = Ex::Bool(false);
pub const ZERO: Ex = Ex::Int(0);

impl From<i64> for Ex {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

macro_rules! operators {
    ($($method:ident $operator:ident),*) => {$(
        pub fn $method(&self, other: impl Into<Self>) -> Self {
            Self::binary(Operator::$operator, self.clone(), other.into())
        }
    )*};
}

impl From<&Ex> for Ex {
    fn from(ex: &Ex) -> Self {
        ex.clone()
    }
}

impl Ex {
    operators!(or Or, and And, is Equal, is_not Unequal, below Less, at_most AtMost, above Greater);
    operators!(at_least AtLeast, plus Plus, minus Minus, times Times, over Over, remainder Remainder);

    pub fn word(word: &str) -> Self {
        Self::Word(word.into())
    }

    pub fn constant(&self) -> Option<i64> {
        match self {
            Self::Int(number) | Self::Named(_, number) => Some(*number),
            Self::Bool(truth) => Some((*truth).into()),
            _ => None,
        }
    }

    pub fn is_false(&self) -> bool {
        self.constant() == Some(0)
    }

    pub fn is_true(&self) -> bool {
        self.constant().is_some_and(|it| it != 0)
    }

    pub fn binary(operator: Operator, a: Self, b: Self) -> Self {
        use Operator::*;
        match (operator, a.constant(), b.constant()) {
            (_, Some(x), Some(y)) => operator.apply(x, y),
            (And, Some(0), _) | (And, _, Some(0)) => FALSE,
            (Or, Some(1), _) | (Or, _, Some(1)) => TRUE,
            (Times, Some(0), _) | (Times, _, Some(0)) => ZERO,
            (Or | Plus, Some(0), _) | (And | Times, Some(1), _) => b,
            (Or | Plus | Minus, _, Some(0)) | (And | Times | Over, _, Some(1)) => a,
            (Or | And, ..) if a == b => a,
            (Equal, ..) if b == TRUE => a,
            (Equal, ..) if b == FALSE => a.not(),
            (Plus, _, Some(y)) if y < 0 => Self::binary(Minus, a, Self::Int(y.saturating_neg())),
            (Minus, _, Some(y)) if y < 0 => Self::binary(Plus, a, Self::Int(y.saturating_neg())),
            _ => Self::Binary(operator, Box::new([a, b])),
        }
    }

    pub fn not(&self) -> Self {
        match self {
            _ if self.constant().is_some() => Self::Bool(self.is_false()),
            Self::Not(inner) => (**inner).clone(),
            Self::Binary(operator, operands) if let Some(opposite) = operator.opposite() => {
                Self::Binary(opposite, operands.clone())
            }
            _ => Self::Not(Box::new(self.clone())),
        }
    }

    /// `yes` if this is true, else `no`.
    pub fn select(&self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        let (yes, no) = (yes.into(), no.into());
        match self.constant() {
            Some(0) => no,
            None if yes != no => Self::Conditional(Box::new([self.clone(), yes, no])),
            _ => yes,
        }
    }

    pub fn any(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().fold(FALSE, |a, b| Self::binary(Operator::Or, a, b))
    }

    pub fn all(all: impl IntoIterator<Item = Self>) -> Self {
        all.into_iter().fold(TRUE, |a, b| Self::binary(Operator::And, a, b))
    }

    pub fn length(&self) -> Self {
        Self::Length(Box::new(self.clone()))
    }

    fn operands(&self) -> &[Self] {
        match self {
            Self::Cell(_, inner) | Self::Not(inner) | Self::Length(inner) | Self::Eval(inner) => {
                std::slice::from_ref(inner)
            }
            Self::Binary(_, operands) => &operands[..],
            Self::Conditional(operands) => &operands[..],
            Self::Poll(_, operands) => operands,
            _ => &[],
        }
    }

    /// Calls `visit` on this expression and all within it.
    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.operands().iter().for_each(|operand| operand.walk(visit));
    }

    pub fn size(&self) -> usize {
        1 + self.operands().iter().map(Self::size).sum::<usize>()
    }

    pub fn cell(&self) -> Option<CellId> {
        if let Self::Cell(id, _) = self { Some(*id) } else { None }
    }

    /// This expression as the instance at `position` would mean it.
    pub fn of_instance(&self, position: &Self) -> Self {
        let of = |inner: &Self| inner.of_instance(position);
        match self {
            Self::Me => position.clone(),
            Self::Cell(id, index) => Self::Cell(*id, Box::new(of(index))),
            Self::Not(inner) => of(inner).not(),
            Self::Length(inner) => of(inner).length(),
            Self::Binary(operator, it) => Self::binary(*operator, of(&it[0]), of(&it[1])),
            Self::Conditional(it) => of(&it[0]).select(of(&it[1]), of(&it[2])),
            Self::Poll(anywhere, operands) => Self::Poll(*anywhere, operands.iter().map(of).collect()),
            _ => self.clone(),
        }
    }
}

impl Operator {
    /// A check has cut the path before any division by zero, so its result does not matter.
    fn apply(self, a: i64, b: i64) -> Ex {
        match self {
            Self::Or => Ex::Bool(a != 0 || b != 0),
            Self::And => Ex::Bool(a != 0 && b != 0),
            Self::Equal => Ex::Bool(a == b),
            Self::Unequal => Ex::Bool(a != b),
            Self::Less => Ex::Bool(a < b),
            Self::AtMost => Ex::Bool(a <= b),
            Self::Greater => Ex::Bool(a > b),
            Self::AtLeast => Ex::Bool(a >= b),
            Self::Plus => Ex::Int(a.saturating_add(b)),
            Self::Minus => Ex::Int(a.saturating_sub(b)),
            Self::Times => Ex::Int(a.saturating_mul(b)),
            Self::Over => Ex::Int(a.checked_div(b).unwrap_or(0)),
            Self::BitAnd => Ex::Int(a & b),
            Self::BitOr => Ex::Int(a | b),
            Self::BitXor => Ex::Int(a ^ b),
            Self::Remainder => Ex::Int(a.checked_rem(b).unwrap_or(0)),
        }
    }

    fn opposite(self) -> Option<Self> {
        let pairs =
            [(Self::Equal, Self::Unequal), (Self::Less, Self::AtLeast), (Self::Greater, Self::AtMost)];
        pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|it| it.0 == self).map(|it| it.1)
    }
}
