//! The options that hide and rename labels.

use common::did_you_mean;
use lts::{Parts, Pattern, Relabelling};
use report::{Diagnostics, codes};

use super::Subject;
use crate::options::verbatim;
use crate::table::options;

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
}

/// The patterns in some lists.
pub fn patterns(lists: &[String]) -> Vec<Pattern> {
    let pieces =
        lists.iter().flat_map(|list| if list.trim().is_empty() { vec![""] } else { Parts::split(list, ',') });
    pieces.map(|it| Pattern(it.to_owned())).collect()
}

/// The renamings in some lists.
pub fn renamings(lists: &[String]) -> Result<Vec<(Pattern, String)>, Diagnostics> {
    let renaming = |Pattern(text)| match Parts::split(&text, '=')[..] {
        [old, new] if !old.is_empty() && !new.is_empty() && !new.contains(char::is_control) => {
            Ok((Pattern(old.to_owned()), new.to_owned()))
        }
        _ => Err(Diagnostics::refusal(codes::USAGE, "", format!("expected OLD=NEW to rename, not `{text}`"))),
    };
    patterns(lists).into_iter().map(renaming).collect()
}

/// Refuses a pattern that names nothing. A slip in one could hide all that matters.
pub fn check<'a>(
    option: &str,
    patterns: impl IntoIterator<Item = &'a Pattern>,
    subjects: &[&Subject],
    renamed: &[(Pattern, String)],
) -> Result<(), Diagnostics> {
    let alphabets: Vec<_> = subjects.iter().map(|it| (it.alphabet(), it.system().is_some())).collect();
    for pattern in patterns {
        let parts = Parts::of(&pattern.0);
        let signal = Pattern(format!("{}{}", parts.mark, parts.name));
        let is_in = |(all, has_shapes): &(Vec<String>, bool)| {
            all.iter().any(|it| if *has_shapes { &signal } else { pattern }.matches(it))
        };
        let is_new = |(_, new): &(_, String)| {
            ["", "?", "!"].iter().any(|mark| signal.matches(&format!("{mark}{new}")))
        };
        if !alphabets.iter().any(is_in) && !renamed.iter().any(is_new) {
            let names = alphabets.iter().flat_map(|it| &it.0).map(|it| Parts::of(it).name);
            let help = did_you_mean(parts.name, names).map_or_else(
                || "only signals from and to the environment are labels; `sdlv lts --query labels` lists them".to_owned(),
                |meant| format!("did you mean `{meant}`?"),
            );
            return Err(Diagnostics::refusal(
                codes::USAGE,
                "",
                format!("`{option} {}` names no label", pattern.0),
            )
            .with_help(&help));
        }
    }
    Ok(())
}

impl LabelOptions {
    /// The rules for these systems, in which labels may have been `renamed` before.
    pub fn rules(
        &self,
        subjects: &[&Subject],
        renamed: &[(Pattern, String)],
        hides_time: bool,
    ) -> Result<Relabelling, Diagnostics> {
        let [inputs, hide, keep] = [&self.input, &self.hide, &self.keep].map(|it| patterns(it));
        let rules = Relabelling { rename: renamings(&self.rename)?, inputs, hide, keep, hides_time };
        check("--rename", rules.rename.iter().map(|it| &it.0), subjects, renamed)?;
        let renamed = [renamed, &rules.rename].concat();
        for (option, patterns) in
            [("--input", &rules.inputs), ("--hide", &rules.hide), ("--keep", &rules.keep)]
        {
            check(option, patterns, subjects, &renamed)?;
        }
        Ok(rules)
    }

    /// What they do, for a report.
    pub fn assumptions(&self) -> Vec<(&'static str, String)> {
        let all = [
            ("renamed", &self.rename),
            ("inputs", &self.input),
            ("hidden", &self.hide),
            ("visible", &self.keep),
        ];
        all.into_iter()
            .filter(|it| !it.1.is_empty())
            .map(|(topic, lists)| (topic, lists.join(", ")))
            .collect()
    }
}

/// Refuses an `.aut` file in which a label is neither input nor output under these rules.
pub fn check_directions(subject: &Subject, rules: &[&Relabelling]) -> Result<(), Diagnostics> {
    let labels = lts::Labels::exact();
    let is_plain = |text: &&String| {
        labels.kind(rules.iter().fold(labels.intern(text), |label, it| it.apply(&labels, label)))
            == lts::Kind::Plain
    };
    subject.alphabet().iter().find(is_plain).map_or(Ok(()), |text| {
        let message = format!("`{text}` in {} is neither an input nor an output", subject.name);
        Err(Diagnostics::refusal(codes::USAGE, "", message)
            .with_help("write `?coin` and `!tea`, or name the inputs with `--input`"))
    })
}
