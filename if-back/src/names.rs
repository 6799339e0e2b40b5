//! Names that IF, and the C++ that its tools generate, accept.

use std::collections::BTreeSet;

use common::names::Mangler;
use rustc_hash::FxHashMap;

const MANGLER: Mangler = Mangler { reserved: RESERVED, first_letter: 'n', max_length: None, first_suffix: 2 };

const RESERVED: &str = "abstract acquire active and array boolean call clock const cut deadline delayable \
    deliver discard do eager else endabstract endenum endif endobserver endprocedure endprocess endrecord \
    endstate endsystem endwhile enum env false float flush fork fpar from if in informal inout input \
    instanceof instate integer intrusive kill lazy length match nextstate nil not observer of or out output pid \
    priority private procedure process provided public pure range real record release reset resource returns \
    save self set signal signalroute skip state stop string system task then timer to tpc tree true type var via \
    when while with \
    asm auto bool break case catch char class continue default delete double explicit extern for friend goto \
    inline int long main namespace new null operator protected register return short signed sizeof static \
    struct switch template this throw try typedef typename union unsigned using virtual void volatile xor";

/// The names that are taken, in lower case.
#[derive(Default)]
pub(super) struct Names {
    global: BTreeSet<String>,
    /// Those of the present process.
    local: BTreeSet<String>,
    /// Those of any process, which no later global name may hide.
    any_local: BTreeSet<String>,
    /// How many forms of each name are known not to be free in the present process.
    skipped: FxHashMap<String, u32>,
}

impl Names {
    /// A name like `wanted` that nothing else has.
    pub fn global(&mut self, wanted: &str) -> String {
        let name = MANGLER.unique(wanted, |name| is_among(name, [&self.global, &self.any_local]));
        self.global.insert(name.to_lowercase());
        name
    }

    /// A name like `wanted` that nothing else in the present process has.
    pub fn local(&mut self, wanted: &str) -> String {
        let skipped = self.skipped.entry(wanted.to_owned()).or_default();
        let is_taken = |name: &str| is_among(name, [&self.global, &self.local]);
        let name = MANGLER.first_free(&MANGLER.stem(wanted), skipped, is_taken);
        self.local.insert(name.to_lowercase());
        self.any_local.insert(name.to_lowercase());
        name
    }

    /// Goes on to the next process.
    pub fn next_process(&mut self) {
        self.local.clear();
        self.skipped.clear();
    }
}

fn is_among(name: &str, taken: [&BTreeSet<String>; 2]) -> bool {
    taken.iter().any(|names| names.contains(&name.to_lowercase()))
}

/// A user's text that cannot end the comment or string that it stands in.
pub(super) fn sanitised(text: &str) -> String {
    text.replace(|c: char| c.is_control() || c == '\\', " ").replace("*/", "* /")
}
