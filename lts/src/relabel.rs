//! Hiding and renaming.

use common::Stop;
use common::names::matches_glob;
use rustc_hash::FxHashMap;

use crate::{Edge, Kind, Label, Labels, Lts, Parts, State, Successors};

/// Names some labels: by their signal or gate (`DT`), with its mark (`?DT`), or by their whole text.
/// `*` stands for any text. Letter case counts only in labels without a mark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(pub String);

impl Pattern {
    /// Whether it names the label of this text.
    pub fn matches(&self, label: &str) -> bool {
        self.matches_name(Parts::of(label)) || self.fits(label, Parts::of(label))
    }

    fn matches_name(&self, parts: Parts) -> bool {
        self.fits(parts.name, parts) || self.fits(&format!("{}{}", parts.mark, parts.name), parts)
    }

    fn fits(&self, text: &str, of: Parts) -> bool {
        if of.mark.is_empty() {
            return matches_glob(&self.0, text);
        }
        matches_glob(&self.0.to_lowercase().replace(", ", ","), &text.to_lowercase().replace(", ", ","))
    }
}

/// What becomes of each label. Its fields apply in their order.
#[derive(Clone, Debug, Default)]
pub struct Relabelling {
    /// The first that matches gives the new name. Values stay, unless only the whole text matched.
    pub rename: Vec<(Pattern, String)>,
    /// If there are any: the labels without a mark that are inputs. The others become outputs.
    pub inputs: Vec<Pattern>,
    /// What is hidden.
    pub hide: Vec<Pattern>,
    /// If there are any: all else is hidden, but time.
    pub keep: Vec<Pattern>,
    /// Whether the passing of time is hidden.
    pub hides_time: bool,
}

impl Relabelling {
    /// What `label` becomes.
    pub fn apply(&self, labels: &Labels, label: Label) -> Label {
        if matches!(labels.kind(label), Kind::Hidden | Kind::Marker) {
            return label;
        }
        let mut text = self.renamed(&labels.text(label));
        let any = |patterns: &[Pattern], text: &str| patterns.iter().any(|it| it.matches(text));
        let kind = Parts::of(&text).kind();
        let is_kept = self.keep.is_empty() || any(&self.keep, &text);
        let is_hidden = any(&self.hide, &text) || if kind == Kind::Time { self.hides_time } else { !is_kept };
        if kind == Kind::Plain && !self.inputs.is_empty() {
            text.insert(0, if any(&self.inputs, &text) { '?' } else { '!' });
        }
        if is_hidden { Label::HIDDEN } else { labels.intern(&text) }
    }

    fn renamed(&self, text: &str) -> String {
        let Some((pattern, new)) = self.rename.iter().find(|(pattern, _)| pattern.matches(text)) else {
            return text.into();
        };
        let (old, new) = (Parts::of(text), Parts::of(new));
        let mark = if old.mark.is_empty() { new.mark } else { old.mark };
        let rest = if new.rest.is_empty() && pattern.matches_name(old) { old.rest } else { new.rest };
        format!("{mark}{}{rest}", new.name)
    }

    /// `lts` with its labels replaced.
    pub fn of(&self, lts: &Lts) -> Lts {
        let new: FxHashMap<_, _> =
            lts.alphabet().into_iter().map(|it| (it, self.apply(lts.labels(), it))).collect();
        lts.filter_map(|source, edge| Some((source, Edge::new(new[&edge.label], edge.target))))
    }
}

/// A system whose labels are replaced as its steps are found.
pub struct Relabelled<S> {
    system: S,
    rules: Relabelling,
    replaced: FxHashMap<Label, Label>,
    origins: FxHashMap<Label, Vec<Label>>,
}

impl<S: Successors> Relabelled<S> {
    /// `system` under these rules.
    pub fn new(system: S, rules: Relabelling) -> Self {
        Self { system, rules, replaced: FxHashMap::default(), origins: FxHashMap::default() }
    }

    /// The inputs of the system that become `input`, also with values that it would not try by itself.
    fn origins(&self, input: Label) -> Vec<Label> {
        let (labels, mut origins) = (self.labels(), self.system.inputs());
        let (text, own) = (labels.text(input), origins.iter().map(|it| labels.text(*it)));
        let mut names: Vec<_> = own.map(|it| Parts::of(&it).name.to_owned()).collect();
        names.dedup();
        origins.extend(names.iter().map(|name| labels.intern(&format!("?{name}{}", Parts::of(&text).rest))));
        origins.retain(|origin| self.rules.apply(labels, *origin) == input);
        origins.sort_unstable();
        origins.dedup();
        origins
    }
}

impl<S: Successors> Successors for Relabelled<S> {
    fn labels(&self) -> &Labels {
        self.system.labels()
    }

    fn initial(&self) -> State {
        self.system.initial()
    }

    fn steps(&mut self, state: State, edges: &mut Vec<Edge>) -> Result<(), Stop> {
        let first = edges.len();
        self.system.steps(state, edges)?;
        let (labels, mut changes_input) = (self.system.labels(), false);
        for edge in &mut edges[first..] {
            let new =
                *self.replaced.entry(edge.label).or_insert_with(|| self.rules.apply(labels, edge.label));
            changes_input |= new != edge.label && labels.kind(edge.label) == Kind::Input;
            edge.label = new;
        }
        // A value that was left out might now be a hidden step, or look like one that was tried.
        for edge in edges[first..].iter_mut().filter(|edge| changes_input && edge.label == Label::SAMPLED) {
            edge.label = Label::UNKNOWN;
        }
        Ok(())
    }

    fn inputs(&self) -> Vec<Label> {
        let all = self.system.inputs().into_iter().map(|input| self.rules.apply(self.labels(), input));
        let mut inputs: Vec<_> = all.filter(|label| self.labels().kind(*label) == Kind::Input).collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    fn has_ports(&self) -> bool {
        self.system.has_ports()
    }

    fn offer(&mut self, state: State, input: Label, insists: bool) -> Result<Vec<State>, Stop> {
        if !self.origins.contains_key(&input) {
            self.origins.insert(input, self.origins(input));
        }
        let origins = &self.origins[&input];
        let mut targets = if origins.is_empty() { vec![state] } else { Vec::new() };
        for &origin in origins {
            targets.extend(self.system.offer(state, origin, insists)?);
        }
        Ok(targets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(rules: &Relabelling, texts: &[&str]) -> Vec<String> {
        let labels = Labels::exact();
        texts.iter().map(|it| labels.text(rules.apply(&labels, labels.intern(it))).to_string()).collect()
    }

    fn patterns(texts: &[&str]) -> Vec<Pattern> {
        texts.iter().map(|it| Pattern(it.to_string())).collect()
    }

    #[test]
    fn a_pattern_names_a_signal_or_a_whole_label() {
        let rules = Relabelling { hide: patterns(&["dt", "!AK", "G !1", "c*(*e)"]), ..Default::default() };
        let texts = ["?DT(1)", "!DT", "?DTX", "!AK(0)", "?AK(0)", "G !1", "G !12", "c3(e)", "c3(d)", "DT"];
        let expected = ["i", "i", "?DTX", "i", "?AK(0)", "i", "G !12", "i", "c3(d)", "DT"];
        assert_eq!(applied(&rules, &texts), expected);
    }

    #[test]
    fn renaming_keeps_marks_and_values() {
        let rename = [("a", "b"), ("b", "a"), ("G !1", "one"), ("x", "tau")];
        let rename = rename.map(|(old, new)| (Pattern(old.into()), new.to_owned())).into();
        let rules = Relabelling { rename, ..Default::default() };
        let texts = ["?a(1)", "b !2", "G !1", "G !2", "x"];
        assert_eq!(applied(&rules, &texts), ["?b(1)", "a !2", "one", "G !2", "i"]);
    }

    #[test]
    fn keeping_spares_time_and_inputs_get_marks() {
        let rules =
            Relabelling { keep: patterns(&["a", "b"]), inputs: patterns(&["a"]), ..Default::default() };
        assert_eq!(applied(&rules, &["a", "b(1)", "c", "tick(2)"]), ["?a", "!b(1)", "i", "tick(2)"]);
    }
}
