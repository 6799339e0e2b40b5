//! The C around the user's: a type for each sort, and the way between values and words.

use std::collections::{BTreeMap, BTreeSet};

use common::names::underscored;
use if_ir::{External, ExternalId, SortId, SortKind, Sorts};

use super::source::line_marker;

const RUNTIME: &str = include_str!("runtime.c");

/// The predefined sorts that C has a type for. Any function may use these.
const BASIC: &str = "typedef _Bool SDL_Boolean;
typedef long long SDL_Integer, SDL_Natural;
typedef double SDL_Real, SDL_Duration;
typedef char SDL_Character;
typedef const char *SDL_Charstring;
";

const KEYWORDS: &str = "auto bool break case char const continue default do double else enum extern false float \
    for goto if inline int long register restrict return short signed sizeof static struct switch true typedef \
    union unsigned void volatile while";

/// The text for the functions that have been added.
pub struct Glue<'m> {
    sorts: &'m Sorts,
    /// The C type of each sort so far.
    names: BTreeMap<SortId, String>,
    types: String,
    conversions: String,
    calls: String,
}

impl<'m> Glue<'m> {
    /// Glue for no function.
    pub fn new(sorts: &'m Sorts) -> Self {
        Self {
            sorts,
            names: BTreeMap::new(),
            types: String::new(),
            conversions: String::new(),
            calls: String::new(),
        }
    }

    /// Lets `function` stand for an external. The error is the name of a sort that C has no form for.
    pub fn add(&mut self, id: ExternalId, external: &External, function: &str) -> Result<(), String> {
        let (mut body, mut arguments, mut outputs) = (String::new(), Vec::new(), String::new());
        for (at, &(sort, is_in_out)) in external.parameters.iter().enumerate() {
            let number = sort.index();
            body += &format!("    {} sdlv_{at} = sdlv_get_{number}();\n", self.name(sort)?);
            arguments.push(format!("{}sdlv_{at}", if is_in_out { "&" } else { "" }));
            if is_in_out {
                outputs += &format!("    if (sdlv_output == {at}) sdlv_put_{number}(sdlv_{at});\n");
            }
        }
        let mut call = format!("{function}({});", arguments.join(", "));
        if let Some(sort) = external.result {
            // The user's own type is kept, so that a value out of range is seen and not cut to fit.
            let own =
                if self.sorts[sort].ordinals().is_some() { "long long".to_owned() } else { self.name(sort)? };
            self.name(sort)?;
            call = format!("{own} sdlv_result = {call}");
            outputs += &format!("    if (sdlv_output < 0) sdlv_put_{}(sdlv_result);\n", sort.index());
        }
        let marker = line_marker(1, &format!("the call of {}", external.name));
        self.calls +=
            &format!("  case {}: {{\n{body}{marker}    {call}\n{outputs}    break;\n  }}\n", id.index());
        Ok(())
    }

    /// The whole text. The user's functions get other names, which no program around them has.
    pub fn around(&self, user: &str, functions: &BTreeSet<String>) -> String {
        let each = |line: fn(&String) -> String| functions.iter().map(line).collect::<String>();
        let (renamed, restored) =
            (each(|it| format!("#define {it} sdlv_user_{it}\n")), each(|it| format!("#undef {it}\n")));
        let Self { types, conversions, calls, .. } = self;
        format!(
            "{BASIC}{types}{RUNTIME}{conversions}{renamed}{user}{marker}\
             static int sdlv_call(int sdlv_id, int sdlv_output) {{\n  sdlv_begin();\n  switch (sdlv_id) {{\n{calls}  }}\n  \
             return sdlv_fault ? sdlv_fault : sdlv_written;\n}}\n{restored}",
            marker = line_marker(1, "the calls of sdlv"),
        )
    }

    /// The C type of a sort, which is defined on first use.
    fn name(&mut self, id: SortId) -> Result<String, String> {
        if let Some(known) = self.names.get(&id) {
            return Ok(known.clone());
        }
        let (definition, get, put) = self.form(id)?;
        let mut name = format!("SDL_{}", underscored(&self.sorts[id].name));
        if id > SortId::TIME {
            let is_taken = |name: &String| {
                BASIC.split([' ', ',', ';', '*']).any(|it| it == name)
                    || self.names.values().any(|it| it == name)
            };
            while is_taken(&name) {
                name += "_";
            }
            self.types += &format!("typedef {definition} {name};\n");
        }
        if let SortKind::Literals(literals) = &self.sorts[id].kind {
            let constant = |(at, literal): (usize, &String)| {
                let is_plain = literal.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                format!("{name}_{}", if is_plain { literal.clone() } else { format!("literal_{at}") })
            };
            let constants: Vec<_> = literals.iter().enumerate().map(constant).collect();
            self.types += &format!("enum {{ {} }};\n", constants.join(", "));
        }
        let number = id.index();
        let taken = if self.sorts[id].ordinals().is_some() { "long long" } else { &name };
        self.conversions += &format!(
            "static inline {name} sdlv_get_{number}(void) {{ {name} v; {get} return v; }}\n\
             static inline void sdlv_put_{number}({taken} v) {{ {put} }}\n"
        );
        self.names.insert(id, name.clone());
        Ok(name)
    }

    /// The definition of a sort's type, and the statements that read and that write a value `v` of it.
    fn form(&mut self, id: SortId) -> Result<(String, String, String), String> {
        let (sorts, sort) = (self.sorts, &self.sorts[id]);
        let plain = |own: &str, what: &str| {
            Ok((own.to_owned(), format!("v = sdlv_get{what}();"), format!("sdlv_put{what}(v);")))
        };
        let each_item = |length: &str, item: SortId| {
            let (each, item) = (format!("for (int i = 0; i < {length} && !sdlv_fault; i++)"), item.index());
            (format!("{each} v.item[i] = sdlv_get_{item}();"), format!("{each} sdlv_put_{item}(v.item[i]);"))
        };
        match sort.kind {
            SortKind::Boolean => Ok(("_Bool".into(), "v = sdlv_get();".into(), "sdlv_put(v != 0);".into())),
            SortKind::Integer => plain("long long", ""),
            SortKind::Character => plain("char", ""),
            SortKind::Literals(_) => plain("int", ""),
            SortKind::Real | SortKind::Duration => plain("double", "_real"),
            SortKind::String(SortId::CHARACTER) => plain("const char *", "_text"),
            SortKind::Time | SortKind::Pid => Err(sort.name.clone()),
            SortKind::Struct(ref fields) => {
                let (mut members, mut get, mut put) = (String::new(), String::new(), String::new());
                for field in fields {
                    let (name, number) = (underscored(&field.name), field.sort.index());
                    let name = if KEYWORDS.split(' ').any(|it| it == name) { name + "_" } else { name };
                    let name = if name.starts_with(char::is_numeric) { format!("_{name}") } else { name };
                    members += &format!("{} {name}; ", self.name(field.sort)?);
                    get += &format!("v.{name} = sdlv_get_{number}(); ");
                    put += &format!("sdlv_put_{number}(v.{name}); ");
                }
                Ok((format!("struct {{ {members}}}"), get, put))
            }
            SortKind::Array(index, item) => {
                let length = sorts[index].dense_length().ok_or_else(|| sort.name.clone())?.to_string();
                let (get, put) = each_item(&length, item);
                Ok((format!("struct {{ {} item[{length}]; }}", self.name(item)?), get, put))
            }
            SortKind::String(item) | SortKind::Powerset(item) => {
                let (get, put) = each_item("v.length", item);
                Ok((
                    format!("struct {{ int length; {} *item; }}", self.name(item)?),
                    format!("v.length = sdlv_get(); v.item = sdlv_room(v.length * sizeof *v.item); {get}"),
                    format!("sdlv_put(v.length); {put}"),
                ))
            }
        }
    }
}
