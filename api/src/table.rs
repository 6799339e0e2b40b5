//! Tables of options, so that each option's name, help and values are written once.

use std::ffi::OsStr;

/// How the value of an option is written on a command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `true` or `false`, of which `true` may be left out.
    Switch,
    /// One value.
    Word,
    /// Values with commas between them.
    Words,
    /// One value, which may begin with `-`.
    Formula,
    /// A path.
    File,
}

/// One option of the group `T`.
pub struct Row<T> {
    /// Its name on the command line, and its key in `sdlv.toml`.
    pub name: String,
    /// What it does.
    pub help: &'static str,
    /// What the help calls its value.
    pub value_name: &'static str,
    /// How that is written.
    pub syntax: Syntax,
    /// Whether it may be given several times.
    pub is_list: bool,
    /// Reads one value into the group, or says what is expected.
    pub set: fn(&mut T, &OsStr) -> Result<(), String>,
}

impl<T> Row<T> {
    /// Asks `value` for what is written in the option's syntax, and reads that into `group`.
    pub(crate) fn read(
        &self,
        group: &mut T,
        value: impl FnOnce(Syntax) -> Option<String>,
    ) -> Result<(), String> {
        let text = value(self.syntax).ok_or_else(|| format!("`{}` needs a value", self.name))?;
        for word in text.split(|c| c == ',' && self.syntax == Syntax::Words) {
            let invalid = |help| format!("invalid value `{word}` for `{}`: {help}", self.name);
            (self.set)(group, word.as_ref()).map_err(invalid)?;
        }
        Ok(())
    }
}

/// A group of options.
pub trait Table: Default {
    /// What the help calls the group.
    const HEADING: &str;

    /// Its options.
    fn rows() -> Vec<Row<Self>>;

    /// These options where they are given, and else those of `base`. Lists add up.
    fn merged(&self, base: &Self) -> Self;

    /// The option of this name.
    fn row(name: &str) -> Option<Row<Self>> {
        Self::rows().into_iter().find(|row| row.name == name)
    }
}

/// The field that holds the value of an option, or its list of values.
pub(crate) trait Field {
    type Value;
    const IS_LIST: bool;

    fn add(&mut self, value: Self::Value);
    fn merged(&self, base: &Self) -> Self;
}

impl<T: Clone> Field for Option<T> {
    type Value = T;
    const IS_LIST: bool = false;

    fn add(&mut self, value: T) {
        *self = Some(value);
    }

    fn merged(&self, base: &Self) -> Self {
        self.as_ref().or(base.as_ref()).cloned()
    }
}

impl<T: Clone> Field for Vec<T> {
    type Value = T;
    const IS_LIST: bool = true;

    fn add(&mut self, value: T) {
        self.push(value);
    }

    fn merged(&self, base: &Self) -> Self {
        [&base[..], self].concat()
    }
}

/// Declares a struct and its [`Table`]. A field's documentation is the option's help, and it ends in its [`Syntax`],
/// with the name of its value and the function that reads one.
macro_rules! options {
    (
        $(#[$attribute:meta])*
        pub struct $group:ident under $heading:literal {
            $($(#[doc = $help:literal])* $field:ident: $type:ty = $syntax:ident($value_name:literal $(, $read:expr)?),)*
        }
        $(and without a name { $($(#[$other_attribute:meta])* $other:ident: $other_type:ty,)* })?
    ) => {
        $(#[$attribute])*
        pub struct $group {
            $($(#[doc = $help])* pub $field: $type,)*
            $($($(#[$other_attribute])* pub $other: $other_type,)*)?
        }

        impl $crate::table::Table for $group {
            const HEADING: &str = $heading;

            fn rows() -> Vec<$crate::table::Row<Self>> {
                vec![$($crate::table::Row {
                    name: stringify!($field).replace('_', "-"),
                    help: concat!($($help),*).trim(),
                    value_name: $value_name,
                    syntax: $crate::table::Syntax::$syntax,
                    is_list: <$type as $crate::table::Field>::IS_LIST,
                    set: |group: &mut Self, text| {
                        $crate::table::Field::add(&mut group.$field, options!(@read text $(, $read)?));
                        Ok(())
                    },
                }),*]
            }

            fn merged(&self, base: &Self) -> Self {
                Self {
                    $($field: $crate::table::Field::merged(&self.$field, &base.$field),)*
                    $($($other: self.$other,)*)?
                }
            }
        }
    };
    (@read $path:ident) => { std::path::PathBuf::from($path) };
    (@read $text:ident, $read:expr) => { $read(&$text.to_string_lossy())? };
}
pub(crate) use options;
