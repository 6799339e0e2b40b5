//! The state of a process as a value: a hidden variable holds the position of the state that it last entered.

use if_ir::{Comparison, Expr};

use super::{compare, conditional, int};

/// What the variable holds before the start transition.
pub(crate) const UNSTARTED: i64 = -2;
/// What it holds from there to the first state.
pub(crate) const STARTING: i64 = -1;

/// The value in `table` at the position that `state` holds, or `before` while there is no state yet.
pub(crate) fn by_state(state: &Expr, before: Expr, table: Vec<Expr>) -> Expr {
    /// A binary search among runs of equal values, each with its first position.
    fn search(state: &Expr, runs: &[(i64, Expr)]) -> Expr {
        let (low, high) = runs.split_at(runs.len() / 2);
        let (middle, value) = &high[0];
        let Some((_, first)) = low.first() else { return value.clone() };
        let is_low = compare(Comparison::Less, state.clone(), int(*middle));
        conditional(first.sort, is_low, search(state, low), search(state, high))
    }
    let mut runs: Vec<_> = (STARTING..).zip([before].into_iter().chain(table)).collect();
    runs.dedup_by(|(_, later), (_, earlier)| later == earlier);
    search(state, &runs)
}

/// The parallel regions of a flattened state, each with its active state. Both are paths with `_0_` between their
/// parts, as in TASTE. The process itself is the region without a name.
pub(crate) fn regions(flat: &str) -> Vec<(String, String)> {
    let (mut all, mut around) = (Vec::new(), vec![String::new()]);
    for piece in flat.to_lowercase().split_inclusive(['(', ',', ')']) {
        let own = piece.trim_end_matches(['(', ',', ')']);
        let outer = around.last().cloned().unwrap_or_default();
        let path = format!("{outer}{}", own.replace('.', "_0_"));
        if !own.is_empty() {
            let first = own.split('.').next().unwrap_or_default();
            let region = if outer.is_empty() { String::new() } else { format!("{outer}{first}") };
            all.push((region, path.clone()));
        }
        match piece.chars().last() {
            Some('(') => around.push(format!("{path}_0_")),
            Some(')') => drop(around.pop()),
            _ => {}
        }
    }
    all
}

#[cfg(test)]
mod tests {
    #[test]
    fn regions_are_named_as_in_taste() {
        let shown = |flat| {
            super::regions(flat).iter().map(|(region, state)| format!("{region}={state}")).collect::<Vec<_>>()
        };
        assert_eq!(shown("Outer.Inner"), ["=outer_0_inner"]);
        assert_eq!(
            shown("a.run(l.x(p.u,q.v),r.y)"),
            [
                "=a_0_run",
                "a_0_run_0_l=a_0_run_0_l_0_x",
                "a_0_run_0_l_0_x_0_p=a_0_run_0_l_0_x_0_p_0_u",
                "a_0_run_0_l_0_x_0_q=a_0_run_0_l_0_x_0_q_0_v",
                "a_0_run_0_r=a_0_run_0_r_0_y",
            ]
        );
    }
}
