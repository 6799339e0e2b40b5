//! Users' names: as identifiers of a target language, and matched against patterns.

/// `text` with `_` for each character that is no ASCII letter or digit.
pub fn underscored(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// Whether `text` fits `pattern`, in which `*` stands for any text.
pub fn matches_glob(pattern: &str, text: &str) -> bool {
    let Some((first, others)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = others.rsplit_once('*').unwrap_or(("", others));
    let between = text.strip_prefix(first).and_then(|it| it.strip_suffix(last));
    let after = |rest, piece| str::split_once(rest, piece).map(|(_, after)| after);
    between.and_then(|between| middle.split('*').try_fold(between, after)).is_some()
}

/// What a target language asks of its identifiers.
#[derive(Clone, Copy)]
pub struct Mangler {
    /// The words that no identifier may be, in any letter case, with spaces between them.
    pub reserved: &'static str,
    /// What is put before a name that does not begin with a letter.
    pub first_letter: char,
    /// With a limit, longer names are cut, and no `_` is doubled or comes first or last.
    pub max_length: Option<usize>,
    /// The number behind the second name that has the same stem.
    pub first_suffix: u32,
}

impl Mangler {
    /// `name` in the characters of an identifier. It may still be reserved or taken.
    pub fn stem(&self, name: &str) -> String {
        let mut stem = underscored(name);
        if let Some(max_length) = self.max_length {
            stem = Vec::from_iter(stem.split('_').filter(|word| !word.is_empty())).join("_");
            stem.truncate(max_length);
            stem.truncate(stem.trim_end_matches('_').len());
        }
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, self.first_letter);
        }
        stem
    }

    /// Whether the language has a use of its own for `name`.
    pub fn is_reserved(&self, name: &str) -> bool {
        self.reserved.split_whitespace().any(|word| word.eq_ignore_ascii_case(name))
    }

    /// The identifier nearest to `name` that is neither reserved nor taken.
    pub fn unique(&self, name: &str, is_taken: impl Fn(&str) -> bool) -> String {
        self.first_free(&self.stem(name), &mut 0, is_taken)
    }

    /// The first of `stem` and its numbered forms that is neither reserved nor taken. It passes over `skipped` of
    /// them untried, and counts on, so a caller who keeps that number for each stem names in linear time.
    pub fn first_free(&self, stem: &str, skipped: &mut u32, is_taken: impl Fn(&str) -> bool) -> String {
        loop {
            let candidate = match *skipped {
                0 => stem.to_owned(),
                count => format!("{stem}_{}", self.first_suffix + count - 1),
            };
            if !is_taken(&candidate) && !self.is_reserved(&candidate) {
                return candidate;
            }
            *skipped += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Mangler =
        Mangler { reserved: "if do", first_letter: 'x', max_length: None, first_suffix: 2 };

    #[test]
    fn a_stem_is_an_identifier() {
        let (names, short) =
            (["a__b.", "7up", "größe", "+", "abcd_ef"], Mangler { max_length: Some(5), ..PLAIN });
        assert_eq!(names.map(|it| PLAIN.stem(it)), ["a__b_", "x7up", "gr__e", "x_", "abcd_ef"]);
        assert_eq!(names.map(|it| short.stem(it)), ["a_b", "x7up", "gr_e", "x", "abcd"]);
    }

    #[test]
    fn reserved_and_taken_names_are_numbered() {
        let is_taken = |name: &str| ["a", "a_2"].contains(&name);
        assert_eq!(["Do", "a", "b"].map(|it| PLAIN.unique(it, is_taken)), ["Do_2", "a_3", "b"]);
        let mut skipped = 0;
        assert_eq!(PLAIN.first_free("a", &mut skipped, is_taken), "a_3");
        assert_eq!(PLAIN.first_free("a", &mut skipped, |_| false), "a_3");
    }
}
