//! From the tokens of ASN.1 to its modules.

use super::tree::*;
use crate::ast::{Expr, ExprKind, Name, UnaryOp};
use crate::scan::{BRACES, Cursor, Language, Parsed};

/// The words that begin a type that sdlv does not read.
#[rustfmt::skip]
const OTHER_TYPES: &[&str] = &[
    "ANY", "BMPString", "CHARACTER", "CLASS", "DATE", "DATE-TIME", "DURATION", "EMBEDDED", "EXTERNAL",
    "GeneralString", "GeneralizedTime", "GraphicString", "INSTANCE", "ISO646String", "OID-IRI",
    "ObjectDescriptor", "RELATIVE-OID", "T61String", "TIME", "TIME-OF-DAY", "TYPE-IDENTIFIER",
    "TeletexString", "UTCTime", "UTF8String", "UniversalString", "VideotexString",
];

/// The characters of a string type that has only some of IA5's, as the first and last of each run.
fn alphabet(string_type: &Name) -> Option<Constraint> {
    let runs: &[_] = match string_type.text() {
        "NumericString" => &["  ", "09"],
        "PrintableString" => &["  ", "')", "+:", "==", "??", "AZ", "az"],
        "VisibleString" => &[" ~"],
        _ => return None,
    };
    let character = |text| Some(Expr::string(text, string_type.span));
    let intervals = runs.iter().map(|run| Interval { low: character(&run[..1]), high: character(&run[1..]) });
    Some(Constraint { kind: ConstraintKind::Alphabet(intervals.collect()), span: string_type.span })
}

/// Whether a module begins here.
pub(super) fn is_module(input: &Cursor) -> bool {
    let mut rest = input.tokens().iter().skip(1).map(|token| token.text);
    match rest.next() {
        Some("{") => rest.skip_while(|it| *it != "}").nth(1) == Some("DEFINITIONS"),
        second => second == Some("DEFINITIONS"),
    }
}

/// The modules of a file, as far as they can be read.
pub(super) fn modules(input: &mut Cursor) -> Vec<Module> {
    std::iter::from_fn(|| if input.is_at_end() { None } else { module(input).ok() }).collect()
}

fn module(input: &mut Cursor) -> Parsed<Module> {
    let name = module_name(input)?;
    input.expect("DEFINITIONS")?;
    if input.sees(1, "TAGS") {
        input.at += 2;
    }
    if input.is("EXTENSIBILITY") {
        return input.refuse("ASN.1's EXTENSIBILITY IMPLIED");
    }
    input.expect("::=")?;
    input.expect("BEGIN")?;
    if input.eat("EXPORTS") {
        skip_past(input, ";")?;
    }
    let imports = input.after("IMPORTS", imports)?.unwrap_or_default();
    let mut assignments = Vec::new();
    while !input.is("END") && !input.is_at_end() {
        let start = input.at;
        match assignment(input) {
            Ok(assignment) => assignments.push(assignment),
            Err(_) => skip_assignment(input, start),
        }
    }
    input.expect("END")?;
    Ok(Module { span: input.since(name.span), name, imports, assignments })
}

fn skip_past(input: &mut Cursor, closer: &str) -> Parsed {
    if input.skip_past(closer) { Ok(()) } else { input.expect(closer) }
}

/// Goes on at the next line that has a `::=`.
fn skip_assignment(input: &mut Cursor, start: usize) {
    let begins_one = |input: &Cursor| {
        let mut line = (1..).take_while(|&ahead| !input.peek(ahead).starts_line);
        input.at > start && input.peek(0).starts_line && line.any(|ahead| input.sees(ahead, "::="))
    };
    while !(input.is_at_end() || input.is("END") || begins_one(input)) {
        input.advance();
    }
}

/// Skips an object identifier behind the name, which says nothing about the data.
fn module_name(input: &mut Cursor) -> Parsed<Name> {
    let name = input.word()?;
    if input.is("{") {
        skip_past(input, "}")?;
    }
    Ok(name)
}

fn imports(input: &mut Cursor) -> Parsed<Vec<Import>> {
    let mut imports = Vec::new();
    while !input.eat(";") {
        let names = input.list(module_name)?;
        input.expect("FROM")?;
        let module = module_name(input)?;
        imports.extend(names.into_iter().map(|name| Import { name, from: module.clone() }));
    }
    Ok(imports)
}

fn is_value_name(input: &Cursor) -> bool {
    input.is_word() && input.peek(0).text.starts_with(char::is_lowercase)
}

fn assignment(input: &mut Cursor) -> Parsed<Assignment> {
    let (is_value, name) = (is_value_name(input), input.word()?);
    let parameters = input.optional_list(BRACES, parameter)?;
    if !is_value || input.is("::=") {
        input.expect("::=")?;
        return Ok(Assignment { name, parameters, of: any_type(input)?, value: None });
    }
    if !parameters.is_empty() {
        return input.refuse("an ASN.1 value with parameters");
    }
    let of = any_type(input)?;
    input.expect("::=")?;
    Ok(Assignment { name, parameters, of, value: Some(value(input)?) })
}

/// `Type`, or `Governor : value`.
fn parameter(input: &mut Cursor) -> Parsed<Name> {
    if !input.sees(1, ",") && !input.sees(1, "}") {
        any_type(input)?;
        input.expect(":")?;
    }
    input.word()
}

fn any_type(input: &mut Cursor) -> Parsed<Type> {
    input.nested(|input| {
        // Tags concern only the encoding.
        while input.eat("[") {
            skip_past(input, "]")?;
            input.eat_any(&["IMPLICIT", "EXPLICIT"]);
        }
        let (start, mut constraints) = (input.span(), Vec::new());
        let kind = type_kind(input, &mut constraints)?;
        while input.is("(") {
            input.descend()?;
            constraints.push(constraint(input)?);
        }
        Ok(Type { kind, constraints, span: input.since(start) })
    })
}

fn type_kind(input: &mut Cursor, constraints: &mut Vec<Constraint>) -> Parsed<TypeKind> {
    let other = if input.is("OBJECT") { Some("OBJECT IDENTIFIER") } else { input.which_of(OTHER_TYPES) };
    if let Some(other) = other {
        return input.refuse(&format!("ASN.1's {other}"));
    }
    if !input.is_word() {
        return input.expected("a type");
    }
    let word = input.word()?;
    Ok(match word.text() {
        "BOOLEAN" => TypeKind::Boolean,
        "NULL" => TypeKind::Null,
        "REAL" => TypeKind::Real,
        "IA5String" => TypeKind::Ia5String,
        _ if let Some(alphabet) = alphabet(&word) => {
            constraints.push(alphabet);
            TypeKind::Ia5String
        }
        "INTEGER" => TypeKind::Integer(named_numbers(input)?),
        "ENUMERATED" if input.is("{") => TypeKind::Enumerated(named_numbers(input)?),
        "ENUMERATED" => return input.expected("`{`"),
        "OCTET" => input.expect("STRING").map(|()| TypeKind::OctetString)?,
        "BIT" => TypeKind::BitString(input.expect("STRING").and_then(|()| named_numbers(input))?),
        "CHOICE" => TypeKind::Choice(input.expect("{").and_then(|()| input.closed_list("}", component))?),
        "SEQUENCE" | "SET" if input.is("{") => TypeKind::Sequence(input.bracketed(BRACES, component)?),
        "SEQUENCE" | "SET" => {
            if input.is("(") {
                constraints.push(constraint(input)?);
            } else if input.is("SIZE") {
                constraints.push(element(input)?);
            }
            input.expect("OF")?;
            // The items may have a name, which means nothing.
            input.at += usize::from(is_value_name(input));
            TypeKind::SequenceOf(Box::new(any_type(input)?))
        }
        _ => {
            let (module, name) = if input.eat(".") { (Some(word), input.word()?) } else { (None, word) };
            TypeKind::Reference { module, name, actuals: input.optional_list(BRACES, actual)? }
        }
    })
}

fn not_extensible(input: &mut Cursor) -> Parsed {
    if input.is("...") { input.refuse("ASN.1's extension marker `...`") } else { Ok(()) }
}

fn named_numbers(input: &mut Cursor) -> Parsed<Vec<NamedNumber>> {
    if input.eat("{") { input.closed_list("}", named_number) } else { Ok(Vec::new()) }
}

fn named_number(input: &mut Cursor) -> Parsed<NamedNumber> {
    not_extensible(input)?;
    let (name, number) = (input.word()?, input.after("(", value)?);
    if number.is_some() {
        input.expect(")")?;
    }
    Ok(NamedNumber { name, number })
}

fn component(input: &mut Cursor) -> Parsed<Component> {
    not_extensible(input)?;
    if input.is("COMPONENTS") {
        return input.refuse("ASN.1's COMPONENTS OF");
    }
    let (name, of, is_optional) = (input.word()?, any_type(input)?, input.eat("OPTIONAL"));
    let default = if is_optional { None } else { input.after("DEFAULT", value)? };
    Ok(Component { name, of, is_optional, default })
}

fn actual(input: &mut Cursor) -> Parsed<Actual> {
    let is_type = input.is_word() && !is_value_name(input) && !input.is_any(&["TRUE", "FALSE"]);
    if is_type { any_type(input).map(Actual::Type) } else { value(input).map(Actual::Value) }
}

/// A union in parentheses.
fn constraint(input: &mut Cursor) -> Parsed<Constraint> {
    use ConstraintKind::{Size, Values};
    input.nested(|input| {
        let start = input.span();
        input.expect("(")?;
        let mut kind = intersection(input)?;
        while input.eat("|") || input.eat("UNION") {
            match (&mut kind, intersection(input)?) {
                (Values(all), Values(more)) | (Size(all), Size(more)) => all.extend(more),
                _ => return input.refuse("a union of constraints other than ranges or sizes"),
            }
        }
        if let Some(operator) = input.which_of(&["EXCEPT", "<"]) {
            return input.refuse(&format!("`{operator}` in an ASN.1 constraint"));
        }
        if input.is(",") && input.sees(1, "...") {
            input.advance();
            not_extensible(input)?;
        }
        input.expect(")")?;
        Ok(Constraint { kind, span: input.since(start) })
    })
}

fn intersection(input: &mut Cursor) -> Parsed<ConstraintKind> {
    let mut all = vec![element(input)?];
    while input.eat("^") || input.eat("INTERSECTION") {
        all.push(element(input)?);
    }
    Ok(if all.len() == 1 { all.remove(0).kind } else { ConstraintKind::Intersection(all) })
}

fn element(input: &mut Cursor) -> Parsed<Constraint> {
    let start = input.span();
    if let Some(word) = input.which_of(&["ALL", "INCLUDES", "PATTERN", "CONTAINING", "CONSTRAINED"]) {
        return input.refuse(&format!("the ASN.1 constraint {word}"));
    }
    let kind = if input.is("(") {
        constraint(input)?.kind
    } else if input.eat("SIZE") {
        let ConstraintKind::Values(sizes) = constraint(input)?.kind else {
            return input.refuse("a SIZE that is no range");
        };
        ConstraintKind::Size(sizes)
    } else if input.eat("FROM") {
        let ConstraintKind::Values(characters) = constraint(input)?.kind else {
            return input.refuse("a FROM that is no union of characters");
        };
        ConstraintKind::Alphabet(characters)
    } else if input.eat("WITH") {
        components(input)?
    } else {
        let low = if input.eat("MIN") { None } else { Some(value(input)?) };
        let high = if input.eat("..") { upper_end(input)? } else { low.clone() };
        ConstraintKind::Values(vec![Interval { low, high }])
    };
    Ok(Constraint { kind, span: input.since(start) })
}

fn upper_end(input: &mut Cursor) -> Parsed<Option<Expr>> {
    if input.is("<") {
        return input.refuse("`<` in an ASN.1 constraint");
    }
    if input.eat("MAX") { Ok(None) } else { value(input).map(Some) }
}

fn components(input: &mut Cursor) -> Parsed<ConstraintKind> {
    if input.eat("COMPONENT") {
        return constraint(input).map(|it| ConstraintKind::Item(Box::new(it)));
    }
    input.expect("COMPONENTS")?;
    input.expect("{")?;
    // ASN1SCC takes every such constraint as partial.
    let is_partial = input.eat("...") && input.eat(",") || input.language == Language::Asn1Scc;
    let named = input.closed_list("}", |input| {
        let name = input.word()?;
        let constraint = if input.is("(") { Some(constraint(input)?) } else { None };
        let presence = input.eat_any(&["PRESENT", "ABSENT", "OPTIONAL"]);
        let is_present = presence.filter(|it| *it != "OPTIONAL").map(|it| it == "PRESENT");
        Ok(ComponentConstraint { name, constraint, is_present })
    })?;
    Ok(ConstraintKind::Components { named, is_partial })
}

fn value(input: &mut Cursor) -> Parsed<Expr> {
    input.nested(|input| {
        let start = input.span();
        if let Some(special) = input.which_of(&["PLUS-INFINITY", "MINUS-INFINITY", "NOT-A-NUMBER"]) {
            return input.refuse(&format!("ASN.1's {special}"));
        }
        let kind = match input.literal() {
            Some(literal) => literal,
            None if input.eat("-") => ExprKind::Unary(UnaryOp::Negate, Box::new(value(input)?)),
            None if input.is("{") => ExprKind::Braces(input.bracketed(BRACES, item)?),
            None if !input.is_word() => return input.expected("a value"),
            None => match (input.word()?, input.after(":", value)?) {
                (alternative, Some(value)) => ExprKind::Choice(alternative, Box::new(value)),
                (name, None) => ExprKind::Name(name.into()),
            },
        };
        Ok(Expr { kind, span: input.since(start) })
    })
}

fn item(input: &mut Cursor) -> Parsed<(Option<Name>, Expr)> {
    let is_named = is_value_name(input) && ![",", "}", ":"].iter().any(|it| input.sees(1, it));
    Ok((if is_named { Some(input.word()?) } else { None }, value(input)?))
}
