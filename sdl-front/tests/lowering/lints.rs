//! What is probably a mistake, beside what only looks like one.

use common::Sources;
use sdl_front::diagnostic::lints;
use sdl_front::{Settings, analyse};

use crate::{annotated, codes};

fn linting() -> Settings {
    Settings { lints: true, ..Settings::default() }
}

macro_rules! linted {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let text = include_str!(concat!("lints/", stringify!($name), ".pr"));
            let sources = Sources::single("case.pr", text);
            insta::assert_snapshot!(annotated(text, &sources, &analyse(&sources, &linting()).diagnostics));
        }
    )*};
}

linted!(signals bodies unused);

#[test]
fn each_example_provokes_its_code_and_only_those_of_lint_need_asking() {
    for &code in lints::CODES {
        assert!(codes(code.example, &linting()).contains(&code.name), "{code}");
        let is_always_told = codes(code.example, &Settings::default()).contains(&code.name);
        assert_eq!(is_always_told, !code.explanation.contains("Only `sdlv lint`"), "{code}");
    }
}
