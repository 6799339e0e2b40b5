//! What a batch of systems was like.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use differential::{Agreement, CONSTRUCTS, SIZES, Sketch, Spin};

/// How many systems there were of each description.
#[derive(Default)]
pub struct Tally {
    counts: BTreeMap<String, u32>,
    /// For each construct, how many systems have it.
    occurs: BTreeMap<String, u32>,
    /// And in how many a run gets there.
    runs: BTreeMap<String, u32>,
    pub disagreements: u32,
}

impl Tally {
    pub fn fail(&mut self, report: String) {
        println!("{report}\n");
        self.disagreements += 1;
    }

    pub fn add(&mut self, sketch: &Sketch, agreement: Option<Agreement>) {
        let mut count = |what: &str| *self.counts.entry(what.to_owned()).or_default() += 1;
        let Some(agreement) = agreement else { return count("too large to compare") };
        count("agreed");
        count(&format!("verdict: {:?}", agreement.verdict).to_lowercase());
        count(&match SIZES.into_inner() {
            (least, _) if agreement.states < least => format!("states: under {least}"),
            (_, most) if agreement.states > most => format!("states: over {most}"),
            (least, most) => format!("states: {least} to {most}"),
        });
        agreement.kinds.iter().for_each(|kind| count(&format!("finding: {kind}")));
        let others = [
            (agreement.has_unsliced, "the search that forgets nothing"),
            (agreement.reductions.partial_order, "a search that partial order reduced"),
            (agreement.reductions.symmetry, "a search that symmetry reduced"),
            (agreement.is_respelled, "the plain spelling"),
            (agreement.spin == Spin::Agrees, "Spin"),
        ];
        for (_, other) in others.iter().filter(|(was_compared, _)| *was_compared) {
            count(&format!("agreed with {other}"));
        }
        if let Spin::Unable(why) = &agreement.spin {
            count(&format!("beyond Spin: {why}"));
        }
        let Some(coverage) = agreement.coverage else { return };
        coverage.situations.iter().for_each(|it| count(&format!("in some run, {it}")));
        let uses = sketch.constructs();
        for name in BTreeSet::from_iter(uses.iter().map(|(name, _)| name)) {
            // The first line has the properties, which every search evaluates.
            let is_run =
                uses.iter().any(|(own, line)| own == name && (*line == 1 || coverage.lines.contains(line)));
            *self.occurs.entry(name.clone()).or_default() += 1;
            *self.runs.entry(name.clone()).or_default() += u32::from(is_run);
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.occurs.is_empty() {
            writeln!(f, "occurs   runs")?;
            for name in CONSTRUCTS {
                let [occurs, runs] = [&self.occurs, &self.runs].map(|it| it.get(*name).unwrap_or(&0));
                writeln!(f, "{occurs:6} {runs:6} {name}")?;
            }
            writeln!(f)?;
        }
        self.counts.iter().try_for_each(|(what, count)| writeln!(f, "{count:6} {what}"))?;
        writeln!(f, "{:6} disagreements", self.disagreements)
    }
}
