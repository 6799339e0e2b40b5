//! From the tokens of ASN.1 to its modules.

use super::tree::*;
use crate::ast::{Expr, ExprKind, Name, Text, UnaryOp};
use crate::scan::{Cursor, Kind, Language, Parsed};

/// The words that begin a type that sdlv does not read.
const OTHER_TYPES: [&str; 26] = [
    "ANY",
    "BMPString",
    "CHARACTER",
    "CLASS",
    "DATE",
    "DATE-TIME",
    "DURATION",
    "EMBEDDED",
    "EXTERNAL",
    "GeneralString",
    "GeneralizedTime",
    "GraphicString",
    "INSTANCE",
    "ISO646String",
    "OID-IRI",
    "ObjectDescriptor",
    "RELATIVE-OID",
    "T61String",
    "TIME",
    "TIME-OF-DAY",
    "TYPE-IDENTIFIER",
    "TeletexString",
    "UTCTime",
    "UTF8String",
    "UniversalString",
    "VideotexString",
];

/// The strings that have only some of IA5's characters: the first and last of each run.
const ALPHABETS: [(&str, &[&str]); 3] = [
    ("NumericString", &["  ", "09"]),
    ("PrintableString", &["  ", "')", "+:", "==", "??", "AZ", "az"]),
    ("VisibleString", &[" ~"]),
];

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
    let imports = if input.eat("IMPORTS") { imports(input)? } else { Vec::new() };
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
    while !input.is(closer) && !input.is_at_end() {
        input.advance();
    }
    input.expect(closer)
}

/// Goes on at the next line that has a `::=`.
fn skip_assignment(input: &mut Cursor, start: usize) {
    let begins_one = |input: &Cursor| {
        let line = (1..).take_while(|&ahead| !input.peek(ahead).starts_line);
        input.at > start
            && input.peek(0).starts_line
            && line.into_iter().any(|ahead| input.sees(ahead, "::="))
    };
    while !(input.is_at_end() || input.is("END") || begins_one(input)) {
        input.advance();
    }
}

/// An object identifier behind it says nothing about the data.
fn module_name(input: &mut Cursor) -> Parsed<Name> {
    let name = input.word()?;
    if input.is("{") {
        skip_past(input, "}")?;
    }
    Ok(name)
}

fn imports(input: &mut Cursor) -> Parsed<Vec<(Name, Name)>> {
    let mut imports = Vec::new();
    while !input.eat(";") {
        let names = input.list(module_name)?;
        input.expect("FROM")?;
        let module = module_name(input)?;
        imports.extend(names.into_iter().map(|name| (name, module.clone())));
    }
    Ok(imports)
}

fn is_value_name(input: &Cursor) -> bool {
    *input.kind() == Kind::Word && input.peek(0).text.starts_with(char::is_lowercase)
}

fn assignment(input: &mut Cursor) -> Parsed<Assignment> {
    let (is_value, name) = (is_value_name(input), input.word()?);
    let parameters = if input.is("{") { input.bracketed(["{", "}"], parameter)? } else { Vec::new() };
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
            let _ = input.eat("IMPLICIT") || input.eat("EXPLICIT");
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
    if let Some(other) = input.among(&OTHER_TYPES).or(input.is("OBJECT").then_some("OBJECT IDENTIFIER")) {
        return input.refuse(&format!("ASN.1's {other}"));
    }
    if *input.kind() != Kind::Word {
        return input.expected("a type");
    }
    let word = input.word()?;
    Ok(match word.text() {
        "BOOLEAN" => TypeKind::Boolean,
        "NULL" => TypeKind::Null,
        "REAL" => TypeKind::Real,
        "IA5String" => TypeKind::Ia5String,
        name if let Some((_, runs)) = ALPHABETS.iter().find(|it| it.0 == name) => {
            let span = word.span;
            let character = |text: &str| {
                Some(Expr { kind: ExprKind::String(Box::default(), Text { value: text.into(), span }), span })
            };
            let kind = ConstraintKind::Alphabet(
                runs.iter().map(|it| (character(&it[..1]), character(&it[1..]))).collect(),
            );
            constraints.push(Constraint { kind, span });
            TypeKind::Ia5String
        }
        "INTEGER" => TypeKind::Integer(named_numbers(input)?),
        "ENUMERATED" if input.is("{") => TypeKind::Enumerated(named_numbers(input)?),
        "ENUMERATED" => return input.expected("`{`"),
        "OCTET" => input.expect("STRING").map(|()| TypeKind::OctetString)?,
        "BIT" => TypeKind::BitString(input.expect("STRING").and_then(|()| named_numbers(input))?),
        "CHOICE" => TypeKind::Choice(input.expect("{").and_then(|()| closed_list(input, component))?),
        "SEQUENCE" | "SET" if input.is("{") => TypeKind::Sequence(input.bracketed(["{", "}"], component)?),
        "SEQUENCE" | "SET" => {
            match input.among(&["(", "SIZE"]) {
                Some("(") => constraints.push(constraint(input)?),
                Some(_) => constraints.push(element(input)?),
                None => {}
            }
            input.expect("OF")?;
            input.at += usize::from(is_value_name(input));
            TypeKind::SequenceOf(Box::new(any_type(input)?))
        }
        _ => {
            let (module, name) = if input.eat(".") { (Some(word), input.word()?) } else { (None, word) };
            let actuals = if input.is("{") { input.bracketed(["{", "}"], actual)? } else { Vec::new() };
            TypeKind::Reference { module, name, actuals }
        }
    })
}

/// At least one item, and the closing brace.
fn closed_list<T>(input: &mut Cursor, item: fn(&mut Cursor) -> Parsed<T>) -> Parsed<Vec<T>> {
    let items = input.list(|input| item(input))?;
    if input.eat("}") { Ok(items) } else { input.expected("`,` or `}`") }
}

fn not_extensible(input: &mut Cursor) -> Parsed {
    if input.is("...") { input.refuse("ASN.1's extension marker `...`") } else { Ok(()) }
}

fn named_numbers(input: &mut Cursor) -> Parsed<Vec<Named>> {
    if !input.eat("{") {
        return Ok(Vec::new());
    }
    closed_list(input, |input| {
        not_extensible(input)?;
        let name = input.word()?;
        let number = if input.eat("(") { Some(value(input)?) } else { None };
        number.iter().try_for_each(|_| input.expect(")"))?;
        Ok((name, number))
    })
}

fn component(input: &mut Cursor) -> Parsed<Component> {
    not_extensible(input)?;
    if input.is("COMPONENTS") {
        return input.refuse("ASN.1's COMPONENTS OF");
    }
    let (name, of, is_optional) = (input.word()?, any_type(input)?, input.eat("OPTIONAL"));
    let default = if !is_optional && input.eat("DEFAULT") { Some(value(input)?) } else { None };
    Ok(Component { name, of, is_optional, default })
}

fn actual(input: &mut Cursor) -> Parsed<Actual> {
    let is_type =
        *input.kind() == Kind::Word && !is_value_name(input) && input.among(&["TRUE", "FALSE"]).is_none();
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
        if let Some(operator) = input.among(&["EXCEPT", "<"]) {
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
    if let Some(word) = input.among(&["ALL", "INCLUDES", "PATTERN", "CONTAINING", "CONSTRAINED"]) {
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
        let high = match input.eat("..") {
            false => low.clone(),
            true if input.eat("MAX") => None,
            true if input.is("<") => return input.refuse("`<` in an ASN.1 constraint"),
            true => Some(value(input)?),
        };
        ConstraintKind::Values(vec![(low, high)])
    };
    Ok(Constraint { kind, span: input.since(start) })
}

fn components(input: &mut Cursor) -> Parsed<ConstraintKind> {
    if input.eat("COMPONENT") {
        return constraint(input).map(|it| ConstraintKind::Item(Box::new(it)));
    }
    input.expect("COMPONENTS")?;
    input.expect("{")?;
    // ASN1SCC takes every such constraint as partial.
    let is_partial = input.eat("...") && input.eat(",") || input.language == Language::Asn1Scc;
    let named = closed_list(input, |input| {
        let name = input.word()?;
        let constraint = if input.is("(") { Some(constraint(input)?) } else { None };
        let presence = input.among(&["PRESENT", "ABSENT", "OPTIONAL"]).inspect(|_| input.advance());
        Ok(ComponentConstraint {
            name,
            constraint,
            is_present: presence.filter(|it| *it != "OPTIONAL").map(|it| it == "PRESENT"),
        })
    })?;
    Ok(ConstraintKind::Components { named, is_partial })
}

fn value(input: &mut Cursor) -> Parsed<Expr> {
    input.nested(|input| {
        let start = input.span();
        if let Some(special) = input.among(&["PLUS-INFINITY", "MINUS-INFINITY", "NOT-A-NUMBER"]) {
            return input.refuse(&format!("ASN.1's {special}"));
        }
        let kind = match literal(input) {
            Some(literal) => literal,
            None if input.eat("-") => ExprKind::Unary(UnaryOp::Negate, Box::new(value(input)?)),
            None if input.is("{") => ExprKind::Braces(input.bracketed(["{", "}"], item)?),
            None if *input.kind() != Kind::Word => return input.expected("a value"),
            None => match (input.word()?, input.eat(":")) {
                (alternative, true) => ExprKind::Choice(alternative, Box::new(value(input)?)),
                (name, false) => ExprKind::Name(name.into()),
            },
        };
        Ok(Expr { kind, span: input.since(start) })
    })
}

fn item(input: &mut Cursor) -> Parsed<(Option<Name>, Expr)> {
    let is_named = is_value_name(input) && ![",", "}", ":"].iter().any(|it| input.sees(1, it));
    Ok((if is_named { Some(input.word()?) } else { None }, value(input)?))
}

/// Takes a number or string, if one stands here.
pub(crate) fn literal(input: &mut Cursor) -> Option<ExprKind> {
    let span = input.span();
    let literal = match input.kind() {
        Kind::Number(digits) => ExprKind::Name(Name::new(digits, span).into()),
        Kind::Text(text) => ExprKind::String(Box::default(), Text { value: text.as_str().into(), span }),
        Kind::Bits(bits) => ExprKind::Bits(bits.as_str().into()),
        _ => return None,
    };
    input.advance();
    Some(literal)
}
