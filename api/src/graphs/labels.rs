//! The options that hide and rename labels.

use common::did_you_mean;
use lts::{Parts, Pattern, Relabelling};
use report::Diagnostics;
use report::assumptions::Topic;

use super::system::TransitionSystem;
use crate::options::verbatim;
use crate::table::options;

const WHAT_LABELS_ARE: &str =
    "only signals from and to the environment are labels; `sdlv lts --query labels` lists them";

options! {
    /// What becomes of labels. A PATTERN is a signal or gate (DT, ?DT), or a whole label; * stands for any text.
    #[derive(Clone, Debug, Default)]
    pub struct LabelOptions under "Labels" {
        /// Give a signal, a gate or a whole label another name.
        rename: Vec<String> = Word("OLD=NEW", verbatim),
        /// Hide these signals, gates or labels, such as DT,?AK,'c*'.
        hide: Vec<String> = Word("PATTERNS", verbatim),
        /// Hide all but these, and time.
        keep: Vec<String> = Word("PATTERNS", verbatim),
        /// In an .aut file without ? and !: these labels are inputs, and the others outputs.
        input: Vec<String> = Word("PATTERNS", verbatim),
    }
    and without a name {
        /// Whether the passing of time is a hidden step.
        hides_time: bool,
    }
}

/// The patterns in some lists. An empty list is one empty pattern, which names nothing.
pub(super) fn patterns(lists: &[String]) -> Vec<Pattern> {
    let pieces =
        lists.iter().flat_map(|list| if list.trim().is_empty() { vec![""] } else { Parts::split(list, ',') });
    pieces.map(|it| Pattern(it.to_owned())).collect()
}

/// The renamings in some lists.
pub(super) fn renamings(lists: &[String]) -> Result<Vec<(Pattern, String)>, Diagnostics> {
    let renaming = |Pattern(text)| match Parts::split(&text, '=')[..] {
        [old, new] if !old.is_empty() && !new.is_empty() && !new.contains(char::is_control) => {
            Ok((Pattern(old.to_owned()), new.to_owned()))
        }
        _ => Err(Diagnostics::usage(format!("expected OLD=NEW to rename, not `{text}`"))),
    };
    patterns(lists).into_iter().map(renaming).collect()
}

/// Refuses a pattern that names neither a label nor a new name among the `renamed`. A slip could hide all that matters.
pub(super) fn check<'a>(
    option: &str,
    patterns: impl IntoIterator<Item = &'a Pattern>,
    systems: &[&TransitionSystem],
    renamed: &[(Pattern, String)],
) -> Result<(), Diagnostics> {
    let alphabets = Vec::from_iter(systems.iter().map(|it| it.alphabet()));
    for pattern in patterns {
        let parts = Parts::of(&pattern.0);
        let signal = Pattern(format!("{}{}", parts.mark, parts.name));
        let is_label = systems.iter().zip(&alphabets).any(|(system, alphabet)| {
            // Before the search, the values in the labels of an SDL system are not known.
            let pattern = if system.sdl().is_some() { &signal } else { pattern };
            alphabet.iter().any(|label| pattern.matches(label))
        });
        let is_new_name = |new| ["", "?", "!"].iter().any(|mark| signal.matches(&format!("{mark}{new}")));
        if !is_label && !renamed.iter().any(|(_, new)| is_new_name(new)) {
            let meant = did_you_mean(parts.name, alphabets.iter().flatten().map(|it| Parts::of(it).name));
            let help = meant.map_or(WHAT_LABELS_ARE.into(), |it| format!("did you mean `{it}`?"));
            let refusal = Diagnostics::usage(format!("`{option} {}` names no label", pattern.0));
            return Err(refusal.with_help(&help));
        }
    }
    Ok(())
}

impl LabelOptions {
    /// The rules for these systems, in which labels may have been `renamed` before.
    pub(super) fn rules(
        &self,
        systems: &[&TransitionSystem],
        renamed: &[(Pattern, String)],
    ) -> Result<Relabelling, Diagnostics> {
        let rename = renamings(&self.rename)?;
        check("--rename", rename.iter().map(|(old, _)| old), systems, renamed)?;
        let renamed = [renamed, &rename].concat();
        let [inputs, hide, keep] = [&self.input, &self.hide, &self.keep].map(|it| patterns(it));
        check("--input", &inputs, systems, &renamed)?;
        check("--hide", &hide, systems, &renamed)?;
        check("--keep", &keep, systems, &renamed)?;
        Ok(Relabelling { rename, inputs, hide, keep, hides_time: self.hides_time })
    }

    /// What they do, for a report.
    pub(super) fn assumptions(&self) -> Vec<Topic> {
        let rows = [
            ("renamed", &self.rename),
            ("inputs", &self.input),
            ("hidden", &self.hide),
            ("visible", &self.keep),
        ];
        Topic::all(rows.map(|(name, lists)| (name, lists.join(", "))))
    }
}

/// Refuses an `.aut` file in which a label is neither input nor output under these rules.
pub(super) fn check_directions(system: &TransitionSystem, rules: &[&Relabelling]) -> Result<(), Diagnostics> {
    let table = lts::Labels::exact();
    for text in system.alphabet() {
        let label = rules.iter().fold(table.intern(&text), |label, rules| rules.apply(&table, label));
        if table.kind(label) == lts::Kind::Plain {
            let refusal =
                Diagnostics::usage(format!("`{text}` in {} is neither an input nor an output", system.name));
            return Err(refusal.with_help("write `?coin` and `!tea`, or name the inputs with `--input`"));
        }
    }
    Ok(())
}
