//! The user's C in a Promela file.
//!
//! Spin would expand the file's macros in it, count its braces even in strings, and refuse more than 64 KiB. So it
//! stands in a part of the file that Spin's preprocessor skips, and a `c_code` includes that part in the verifier.

use std::collections::BTreeSet;

const SWITCH: &str = "SDLV_C_PART";

/// `promela`, which follows the opening comment, together with the C text `code`.
pub fn embed(promela: &str, code: &str) -> String {
    // The user's macros must neither meet those of the verifier, nor change the rest of it.
    let defined = |line: &str| {
        let rest = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("define")?.trim_start();
        rest.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next().map(str::to_owned)
    };
    let macros: BTreeSet<String> = code.lines().filter_map(defined).filter(|it| !it.is_empty()).collect();
    let hide: String =
        macros.iter().map(|it| format!("#pragma push_macro(\"{it}\")\n#undef {it}\n")).collect();
    let restore: String =
        macros.iter().map(|it| format!("#undef {it}\n#pragma pop_macro(\"{it}\")\n")).collect();
    let invoke = include_str!("invoke.c");
    format!(
        "#ifndef {SWITCH}\n\n/* The C at the end of this file. */\nc_code {{\n\\#define {SWITCH}\n\\#include __FILE__\n}}\n\n\
         {promela}\n#else\n\n{hide}{code}\n{restore}\n{invoke}\n#endif\n"
    )
}
