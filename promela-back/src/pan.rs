//! What Spin's verifier prints, as a typed result.

use if_ir::SignalId;

/// What a model for [`Goal::States`](crate::Goal) prints before the number of a timer's signal.
pub(crate) const TIMER_IS_SET: &str = "timer is set: ";
pub(crate) const TIMER_ENDS: &str = "timer ends: ";

/// What pan complains of under `-b`.
const TOO_DEEP: &str = "depth limit reached";

/// The first error that pan met.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Violation {
    /// The assertion of this name failed. [`Translation::checks`](crate::Translation::checks) explains it.
    Assertion(String),
    /// An invalid end state, which is a deadlock.
    EndState,
    /// The never claim ends, or has an acceptance cycle.
    Claim,
    /// Anything else, in pan's words. A translation should never cause it.
    Other(String),
}

/// Why pan did not cover every state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortage {
    /// A run is longer than `-m` allows.
    Depth,
    /// A state is larger than `-DVECTORSZ` allows.
    Vector,
    /// The states need more than `-DMEMLIM`, or than the machine has.
    Memory,
    /// It was stopped, or ended without its summary.
    Interrupted,
}

/// The result of one run of pan.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The error, if there is one.
    pub violation: Option<Violation>,
    /// What cut the search short, apart from that error.
    pub shortage: Option<Shortage>,
    /// How many states were stored.
    pub states: u64,
    /// How many transitions were taken.
    pub transitions: u64,
    /// How long the longest run was, in Promela's steps.
    pub depth: u64,
    /// A timer that was set somewhere and ended nowhere. Only a model for [`Goal::States`](crate::Goal) tells.
    pub endless_timer: Option<SignalId>,
}

impl Outcome {
    /// Reads pan's standard output. Text that is no complete report gives a [`Shortage`], and never a pass.
    pub fn read(output: &str) -> Self {
        let has = |words: &str| output.contains(words);
        let errors = number_after(output, "errors: ");
        let complaint = output.lines().find_map(|line| line.strip_prefix("pan:1: "));
        let is_too_wide = has("VECTORSZ too small") || has("VECTORSZ is too small");
        let violation = match complaint {
            _ if is_too_wide => None,
            Some(complaint) if complaint.starts_with(TOO_DEEP) => None,
            Some(complaint) => Some(Violation::read(complaint)),
            None => errors.filter(|errors| *errors > 0).map(|_| Violation::Other("an error".to_owned())),
        };
        let shortage = if is_too_wide {
            Some(Shortage::Vector)
        } else if has(TOO_DEEP) {
            Some(Shortage::Depth)
        } else if has("out of memory") || has("-DMEMLIM bound") {
            Some(Shortage::Memory)
        } else if violation.is_none() && (errors.is_none() || has("Search not completed")) {
            Some(Shortage::Interrupted)
        } else {
            has("max search depth too small").then_some(Shortage::Depth)
        };
        let timers = |words| {
            output.lines().filter_map(move |line| line.strip_prefix(words)?.parse().ok().map(SignalId::new))
        };
        Self {
            endless_timer: timers(TIMER_IS_SET).find(|set| timers(TIMER_ENDS).all(|ended| ended != *set)),
            violation,
            shortage,
            states: number_before(output, " states, stored"),
            transitions: number_before(output, " transitions (= "),
            depth: number_after(output, "depth reached ").unwrap_or(0),
        }
    }
}

impl Violation {
    fn read(complaint: &str) -> Self {
        let words = complaint.split(" (at depth").next().unwrap_or(complaint);
        let name = words.strip_prefix("assertion violated").map(|it| it.trim_matches([' ', '!', '(', ')']));
        match name {
            Some(name) if name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') => {
                Self::Assertion(name.to_owned())
            }
            _ if words.starts_with("invalid end state") => Self::EndState,
            _ if words.starts_with("acceptance cycle") || words.contains("claim") => Self::Claim,
            _ => Self::Other(words.to_owned()),
        }
    }
}

/// The states, transitions and depth in the last line of progress that pan has printed so far.
pub fn progress(output: &str) -> Option<(u64, u64, u64)> {
    let (_, last) = output.rsplit_once("Depth=")?;
    let (line, _) = last.split_once('\n')?;
    let mut words = line.split_whitespace();
    let mut number = |skipped| words.nth(skipped)?.parse::<f64>().ok().map(|it| it as u64);
    let depth = number(0)?;
    Some((number(1)?, number(1)?, depth))
}

fn number_after(output: &str, words: &str) -> Option<u64> {
    let (_, rest) = output.rsplit_once(words)?;
    rest.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()
}

/// Large counts are printed as `1.2345678e+08`.
fn number_before(output: &str, words: &str) -> u64 {
    let number = output.split_once(words).and_then(|(before, _)| before.split_whitespace().next_back());
    number.and_then(|it| it.parse::<f64>().ok()).map_or(0, |it| it as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SUMMARY: &str = "State-vector 28 byte, depth reached 17, errors: 0\n\
        1.2345678e+08 states, stored\n       44 transitions (= stored+matched)\n";

    #[test]
    fn a_complete_report_is_clean() {
        let expected = Outcome { states: 123_456_780, transitions: 44, depth: 17, ..Outcome::default() };
        assert_eq!(Outcome::read(SUMMARY), expected);
    }

    #[test]
    fn a_search_cut_short_is_never_clean() {
        let shortage = |first: &str| Outcome::read(&format!("{first}\n{SUMMARY}")).shortage;
        assert_eq!(shortage("error: max search depth too small"), Some(Shortage::Depth));
        assert_eq!(shortage("pan:1: depth limit reached (at depth 9)"), Some(Shortage::Depth));
        assert_eq!(shortage("pan: reached -DMEMLIM bound"), Some(Shortage::Memory));
        assert_eq!(shortage("Interrupted\nWarning: Search not completed"), Some(Shortage::Interrupted));
        assert_eq!(shortage("pan: error, VECTORSZ too small\npan:1: aborting"), Some(Shortage::Vector));
        assert_eq!(Outcome::read("").shortage, Some(Shortage::Interrupted));
    }

    #[test]
    fn progress_is_read_from_whole_lines() {
        let line = "Depth=  59 States=  1e+06 Transitions= 4.5e+06 Memory= 189.2\n";
        assert_eq!(progress(line), Some((1_000_000, 4_500_000, 59)));
        assert_eq!(progress("Depth=  59 States=  1"), None);
    }

    #[test]
    fn a_timer_that_never_ends_is_noticed() {
        let outcome = Outcome::read(&format!("timer is set: 1\ntimer is set: 3\ntimer ends: 1\n{SUMMARY}"));
        assert_eq!(outcome.endless_timer, Some(SignalId::new(3)));
    }

    #[test]
    fn errors_are_told_apart() {
        let violation = |first: &str| Outcome::read(&format!("pan:1: {first} (at depth 3)\n")).violation;
        let range = Violation::Assertion("range__line_7".to_owned());
        assert_eq!(violation("assertion violated  !(range__line_7)"), Some(range));
        assert_eq!(violation("invalid end state"), Some(Violation::EndState));
        let index = "assertion violated - invalid array index";
        assert_eq!(violation(index), Some(Violation::Other(index.to_owned())));
    }
}
