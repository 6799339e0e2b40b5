//! The text of the user's C files, and the functions that it defines.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use api::Host;
use api::load::files;

use crate::Machine;

/// The files as one text that needs no other but the system's headers. `#line` keeps the places.
pub fn read(paths: &[PathBuf]) -> Result<String, String> {
    let (mut text, mut seen) = (String::new(), BTreeSet::new());
    paths.iter().try_for_each(|path| append(path, &mut text, &mut seen))?;
    Ok(text)
}

/// Each file comes once, as if it had an include guard.
fn append(path: &Path, text: &mut String, seen: &mut BTreeSet<PathBuf>) -> Result<(), String> {
    if !seen.insert(Machine::QUIET.identity(path)) {
        return Ok(());
    }
    let name = files::name(path);
    let own = files::read(&Machine::QUIET, path)
        .map_err(|error| format!("cannot read `{name}`: {}", files::cause(&error)))?;
    *text += &line_marker(1, &name);
    for (line, next) in own.lines().zip(2..) {
        match included(line).map(|header| path.with_file_name("").join(header)).filter(|it| it.is_file()) {
            Some(header) => {
                append(&header, text, seen)?;
                *text += &line_marker(next, &name);
            }
            None => *text += &format!("{line}\n"),
        }
    }
    Ok(())
}

/// What tells the compiler where the next line is from.
pub fn line_marker(line: usize, name: &str) -> String {
    let plain = |c: char| if c.is_alphanumeric() || " /._-".contains(c) { c } else { '_' };
    format!("#line {line} \"{}\"\n", name.chars().map(plain).collect::<String>())
}

fn included(line: &str) -> Option<&str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include")?;
    Some(rest.trim_start().strip_prefix('"')?.split_once('"')?.0)
}

/// The names of the functions that preprocessed C defines, without those of the system's headers.
pub fn functions(text: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let (mut braces, mut parentheses) = (0_usize, 0_usize);
    let (mut is_system, mut previous, mut name) = (false, "", None);
    for line in text.lines() {
        if line.starts_with('#') {
            // The flag 3 after a file's name marks a system header.
            let flags = line.rsplit_once('"').filter(|_| line.starts_with("# ")).map(|it| it.1);
            is_system = flags.map_or(is_system, |flags| flags.contains('3'));
            continue;
        }
        for token in tokens(line) {
            let is_outermost = braces == 0 && parentheses == 0;
            match token {
                "(" => {
                    if is_outermost && previous.starts_with(char::is_alphabetic) && !is_system {
                        name = name.or(Some(previous));
                    }
                    parentheses += 1;
                }
                ")" => parentheses = parentheses.saturating_sub(1),
                "{" => {
                    found.extend(name.take().filter(|_| is_outermost && previous == ")").map(str::to_owned));
                    braces += 1;
                }
                "}" => braces = braces.saturating_sub(1),
                ";" | "=" => name = None,
                _ => {}
            }
            previous = token;
        }
    }
    found
}

/// Words, quoted texts and single other characters.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let mut escaped = true;
        let length = match rest.chars().next()? {
            quote @ ('"' | '\'') => rest
                .find(|c| {
                    !std::mem::replace(&mut escaped, false) && {
                        escaped = c == '\\';
                        c == quote
                    }
                })
                .map(|at| at + 1),
            first if is_word(first) => rest.find(|c| !is_word(c)),
            other => Some(other.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some(token)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_definitions_count() {
        let text = r#"
# 1 "/usr/include/x.h" 1 3 4
static inline int of_the_system(int a) { return a; }
# 2 "user.c" 2
int declared(int);
struct pair { int (*pointer)(int); } table[] = { { declared } };
static const char *text = "int quoted() { \" }", brace = '{';
__attribute__((pure)) static int
plain(int a) { if (a) { return declared(a); } return 0; }
struct pair make(void) { return table[0]; }
"#;
        assert_eq!(functions(text), ["make", "plain"].map(String::from).into());
    }
}
