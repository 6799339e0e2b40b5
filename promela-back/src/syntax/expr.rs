//! Promela expressions. Their constructors fold constants, so that checks that cannot fail vanish.

use std::rc::Rc;

/// A variable, array or channel of the file, by its position among the [`Cells`](crate::cells::Cells).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellId(pub usize);

/// Which message of a channel is looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// The oldest.
    Fifo,
    /// The oldest that fits, wherever it is.
    Random,
}

/// An expression of Promela, as opposed to an [`if_ir::Expr`].
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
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
    Cell(CellId, Box<Term>),
    Not(Box<Term>),
    Binary(Operator, Box<[Term; 2]>),
    Conditional(Box<[Term; 3]>),
    Length(Box<Term>),
    /// A field that a message must match.
    Eval(Box<Term>),
    /// Whether a channel, the first of the list, holds a message that fits the rest.
    Poll(Access, Vec<Term>),
}

/// Gives each operator its sign, how tightly it binds, and its result for the constants `$a` and `$b`.
macro_rules! operator_table {
    (|$a:ident, $b:ident| $($operator:ident $sign:literal $level:literal => $result:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Operator { $($operator),* }

        impl Operator {
            pub fn spelling(self) -> (&'static str, u8) {
                match self { $(Self::$operator => ($sign, $level)),* }
            }

            fn apply(self, $a: i64, $b: i64) -> Term {
                match self { $(Self::$operator => $result.into()),* }
            }
        }
    };
}

operator_table! { |a, b|
    Or "||" 1 => a != 0 || b != 0;
    And "&&" 1 => a != 0 && b != 0;
    BitAnd "&" 2 => a & b;
    BitOr "|" 2 => a | b;
    BitXor "^" 2 => a ^ b;
    Equal "==" 2 => a == b;
    Unequal "!=" 2 => a != b;
    Less "<" 2 => a < b;
    AtMost "<=" 2 => a <= b;
    Greater ">" 2 => a > b;
    AtLeast ">=" 2 => a >= b;
    Plus "+" 3 => a.saturating_add(b);
    Minus "-" 3 => a.saturating_sub(b);
    Times "*" 4 => a.saturating_mul(b);
    // A check has cut the path before any division by zero, so its result does not matter.
    Over "/" 4 => a.checked_div(b).unwrap_or(0);
    Remainder "%" 4 => a.checked_rem(b).unwrap_or(0);
}

pub const TRUE: Term = Term::Bool(true);
pub const FALSE: Term = Term::Bool(false);
pub const ZERO: Term = Term::Int(0);

impl From<i64> for Term {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl From<bool> for Term {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

macro_rules! operators {
    ($($method:ident $operator:ident),*) => {$(
        pub fn $method(&self, other: impl Into<Self>) -> Self {
            Self::binary(Operator::$operator, self.clone(), other.into())
        }
    )*};
}

impl From<&Term> for Term {
    fn from(term: &Term) -> Self {
        term.clone()
    }
}

impl Term {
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
            Self::Cell(_, it) | Self::Not(it) | Self::Length(it) | Self::Eval(it) => std::slice::from_ref(it),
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

    /// Whether this expression, or one within it, passes `test`.
    pub fn has(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.operands().iter().any(|operand| operand.has(test))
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
            Self::Poll(access, operands) => Self::Poll(*access, operands.iter().map(of).collect()),
            _ => self.clone(),
        }
    }
}

impl Operator {
    fn opposite(self) -> Option<Self> {
        use Operator::*;
        let pairs = [(Equal, Unequal), (Less, AtLeast), (Greater, AtMost)];
        pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|(a, _)| *a == self).map(|(_, b)| b)
    }
}
