//! Bounds on whole numbers that follow from their sorts alone. They prove the check in `n := n + 1` needless
//! for a Natural, without which no counter of that sort could be forgotten.

use crate::data::covers;
use crate::{Expr, ExprKind, Op, SortId, Sorts, Value};

/// Stands for no bound. No 64-bit number comes near it, and sums of it do not overflow.
const INFINITY: i128 = 1 << 100;

type Interval = (i128, i128);

fn widened(interval: (i64, i64)) -> Interval {
    let (low, high) = interval;
    let low = if low == i64::MIN { -INFINITY } else { low.into() };
    (low, if high == i64::MAX { INFINITY } else { high.into() })
}

fn hull(values: impl IntoIterator<Item = i128>) -> Interval {
    let (low, high) =
        values.into_iter().fold((i128::MAX, i128::MIN), |(low, high), n| (low.min(n), high.max(n)));
    let is_far = |n: i128| n.unsigned_abs() > u128::from(u64::MAX);
    let low = if is_far(low) { if low < 0 { -INFINITY } else { u64::MAX.into() } } else { low };
    let high = if is_far(high) { if high > 0 { INFINITY } else { -i128::from(u64::MAX) } } else { high };
    (low, high)
}

fn bounds(sorts: &Sorts, expr: &Expr) -> Option<Interval> {
    let of_sort = widened(sorts[expr.sort].bounds()?);
    let operand = |at: usize| bounds(sorts, expr.operands.get(at)?);
    let computed = || match &expr.kind {
        ExprKind::Constant(Value::Int(n)) => Some(((*n).into(), (*n).into())),
        ExprKind::If => operand(1).zip(operand(2)).map(|((a, b), (c, d))| (a.min(c), b.max(d))),
        ExprKind::Apply(Op::Length) => Some((0, INFINITY)),
        ExprKind::Apply(Op::Num) => operand(0),
        ExprKind::Apply(Op::Negate) => operand(0).map(|(low, high)| (-high, -low)),
        ExprKind::Apply(op @ (Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Mod | Op::Rem)) => {
            arithmetic(*op, operand(0)?, operand(1)?)
        }
        _ => None,
    };
    Some(computed().unwrap_or(of_sort))
}

fn arithmetic(op: Op, a: Interval, b: Interval) -> Option<Interval> {
    let ((a_low, a_high), (b_low, b_high)) = (a, b);
    let largest_divisor = b_low.abs().max(b_high.abs());
    let largest_remainder = if largest_divisor >= INFINITY { INFINITY } else { (largest_divisor - 1).max(0) };
    Some(match op {
        Op::Add => hull([a_low + b_low, a_high + b_high]),
        Op::Subtract => hull([a_low - b_high, a_high - b_low]),
        Op::Multiply => hull([a_low, a_high].map(|x| [b_low, b_high].map(|y| x.saturating_mul(y))).concat()),
        Op::Divide if a_low < 0 || b_low < 0 => return None,
        Op::Divide => (0, if a_high >= INFINITY { INFINITY } else { a_high / b_low.max(1) }),
        Op::Mod => (0, largest_remainder),
        Op::Rem => (if a_low >= 0 { 0 } else { -largest_remainder }, largest_remainder),
        _ => return None,
    })
}

/// Whether every value that `expr` can have lies in `sort`.
pub(super) fn lies_within(sorts: &Sorts, expr: &Expr, sort: SortId) -> bool {
    let (own, wanted) = (&sorts[expr.sort].range, &sorts[sort].range);
    if wanted.includes(own) {
        return true;
    }
    if let Some(value) = expr.as_constant() {
        return wanted.contains(value);
    }
    let intervals: Vec<_> = sorts[sort].ordinals().into_iter().flatten().map(widened).collect();
    bounds(sorts, expr).is_some_and(|own| covers(&intervals, &[own]))
}

/// Whether `expr` cannot be zero.
pub(super) fn is_nonzero(sorts: &Sorts, expr: &Expr) -> bool {
    match expr.as_constant() {
        Some(Value::Real(x)) => *x != 0.into(),
        _ => bounds(sorts, expr).is_some_and(|(low, high)| low > 0 || high < 0),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn results_lie_within_the_computed_bounds(
            op in prop::sample::select(vec![Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::Mod, Op::Rem]),
            values in [-20..20_i64, -20..20_i64],
            slack in prop::array::uniform4(prop::option::weighted(0.8, 0..9_i64)),
        ) {
            let around = |n: i64, below: Option<i64>, above: Option<i64>| {
                widened((below.map_or(i64::MIN, |it| n - it), above.map_or(i64::MAX, |it| n + it)))
            };
            let computed = arithmetic(op, around(values[0], slack[0], slack[1]), around(values[1], slack[2], slack[3]));
            let result = op.apply(&Sorts::default(), SortId::INTEGER, SortId::INTEGER, &values.map(Value::Int));
            if let (Some((low, high)), Ok(Value::Int(result))) = (computed, result) {
                prop_assert!((low..=high).contains(&result.into()), "{result} outside {low}..={high}");
            }
        }
    }
}
