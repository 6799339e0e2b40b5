//! What a batch of systems was like.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use differential::{Agreement, CONSTRUCTS, SIZES, Sketch, Spin};

/// How many systems there were of each description.
#[derive(Default)]
pub struct Tally {
    counts: BTreeMap<String, u32>,
    /// For each construct, how many systems have it, and in how many a run gets there.
    constructs: BTreeMap<String, [u32; 2]>,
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
            (agreement.has_twin, "the search that forgets nothing"),
            (agreement.reductions.partial_order, "a search that partial order reduced"),
            (agreement.reductions.symmetry, "a search that symmetry reduced"),
            (agreement.is_respelled, "the plain spelling"),
            (agreement.spin == Spin::Agrees, "Spin"),
        ];
        others.iter().filter(|it| it.0).for_each(|it| count(&format!("agreed with {}", it.1)));
        if let Spin::Unable(why) = &agreement.spin {
            count(&format!("beyond Spin: {why}"));
        }
        let Some(coverage) = agreement.coverage else { return };
        coverage.situations.iter().for_each(|it| count(&format!("in some run, {it}")));
        // The first line has the properties.
        let uses = sketch.constructs();
        let runs = uses.iter().filter(|it| it.1 == 1 || coverage.lines.contains(&it.1));
        let names: [BTreeSet<_>; 2] = [uses.iter().map(|it| &it.0).collect(), runs.map(|it| &it.0).collect()];
        for (column, names) in names.into_iter().enumerate() {
            names.into_iter().for_each(|name| self.constructs.entry(name.clone()).or_default()[column] += 1);
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.constructs.is_empty() {
            writeln!(f, "occurs   runs")?;
            for name in CONSTRUCTS {
                let [occurs, runs] = self.constructs.get(*name).copied().unwrap_or_default();
                writeln!(f, "{occurs:6} {runs:6} {name}")?;
            }
            writeln!(f)?;
        }
        self.counts.iter().try_for_each(|(what, count)| writeln!(f, "{count:6} {what}"))?;
        writeln!(f, "{:6} disagreements", self.disagreements)
    }
}
