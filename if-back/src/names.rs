//! Names that IF, and the C++ that its tools generate, accept.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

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
pub(super) struct Names {
    global: BTreeSet<String>,
    /// Those of the present process.
    local: BTreeSet<String>,
    /// Those of any process, which no later global name may hide.
    any_local: BTreeSet<String>,
    /// The last number that was put behind each stem in the present process.
    numbers: FxHashMap<String, u32>,
}

impl Default for Names {
    fn default() -> Self {
        let global = RESERVED.split_whitespace().map(str::to_owned).collect();
        Self { global, local: BTreeSet::new(), any_local: BTreeSet::new(), numbers: FxHashMap::default() }
    }
}

impl Names {
    /// A name like `wish` that nothing else has.
    pub fn global(&mut self, wish: &str) -> String {
        let name = free(wish, &mut 1, [&self.global, &self.any_local]);
        self.global.insert(name.to_lowercase());
        name
    }

    /// A name like `wish` that nothing else in the present process has.
    pub fn local(&mut self, wish: &str) -> String {
        let name = free(wish, self.numbers.entry(wish.to_owned()).or_insert(1), [&self.global, &self.local]);
        self.local.insert(name.to_lowercase());
        self.any_local.insert(name.to_lowercase());
        name
    }

    /// Goes on to the next process.
    pub fn leave(&mut self) {
        self.local.clear();
        self.numbers.clear();
    }
}

fn free(wish: &str, number: &mut u32, taken: [&BTreeSet<String>; 2]) -> String {
    let mut stem = wish.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
        stem.insert(0, 'n');
    }
    loop {
        let name = if *number == 1 { stem.clone() } else { format!("{stem}_{number}") };
        if !taken.iter().any(|names| names.contains(&name.to_lowercase())) {
            return name;
        }
        *number += 1;
    }
}

/// A user's text that cannot end the comment or string that it stands in.
pub(super) fn remark(text: &str) -> String {
    text.replace(|c: char| c.is_control() || c == '\\', " ").replace("*/", "* /")
}
