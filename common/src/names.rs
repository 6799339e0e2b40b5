//! The name mangler: users' names as identifiers of a target language.

/// `text` with `_` for each character that is no ASCII letter or digit.
pub fn underscored(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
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
        let stem = self.stem(name);
        let (mut candidate, mut suffix) = (stem.clone(), self.first_suffix);
        while self.is_reserved(&candidate) || is_taken(&candidate) {
            candidate = format!("{stem}_{suffix}");
            suffix += 1;
        }
        candidate
    }
}
