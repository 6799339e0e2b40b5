//! `interfaceview.xml`: the functions that run, and which interface of one leads to which of another.

use std::ops::RangeInclusive;

use common::{Diagnostic, FileId, Sources, Span};

use crate::ast::Name;
use crate::diagnostic::{syntax, taste};
use crate::xml::{self, Element, Text};

/// The longest queue that an interface may ask for.
const MAX_QUEUE: u32 = 65_535;

/// The period, in milliseconds, of a cyclic interface that gives none.
const DEFAULT_PERIOD: u32 = 1000;

/// The functions of a project, without their types and those that only group others.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) functions: Vec<Function>,
    pub(crate) connections: Vec<Connection>,
    pub(crate) span: Span,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) name: Name,
    pub(crate) language: String,
    pub(crate) instance_of: Option<Name>,
    pub(crate) implementation: String,
    /// The lowest number starts first.
    pub(crate) startup_priority: u32,
    pub(crate) provided: Vec<Interface>,
    pub(crate) required: Vec<Interface>,
    pub(super) context: Vec<ContextParameter>,
    is_type: bool,
    /// It only holds other functions.
    is_group: bool,
}

#[derive(Clone)]
pub(super) struct ContextParameter {
    pub(super) name: Name,
    pub(super) sort: Name,
    pub(super) value: Text,
}

#[derive(Clone)]
pub(crate) struct Interface {
    pub(crate) name: Name,
    pub(crate) kind: Kind,
    pub(crate) queue_size: u32,
    /// In milliseconds.
    pub(crate) period: u32,
    pub(crate) offset: u32,
    pub(crate) parameters: Vec<Parameter>,
    id: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Sporadic,
    Cyclic,
    Protected,
    Unprotected,
    /// A required interface that takes the kind of what it leads to.
    Any,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    pub(crate) name: Name,
    pub(crate) sort: Name,
    pub(crate) is_output: bool,
}

/// A required interface and a provided one, each by the positions of its function and of itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Connection {
    pub(crate) from: (usize, usize),
    pub(crate) to: (usize, usize),
}

impl Function {
    pub(crate) fn is_sdl(&self) -> bool {
        self.language.eq_ignore_ascii_case("SDL")
    }

    pub(crate) fn is_gui(&self) -> bool {
        self.language.eq_ignore_ascii_case("GUI")
    }

    /// The name of its process, or of the process's type.
    pub(crate) fn process_name(&self) -> &Name {
        self.instance_of.as_ref().unwrap_or(&self.name)
    }

    fn runs(&self) -> bool {
        !self.is_type && !self.is_group
    }
}

impl Interface {
    /// Whether it is a call, which returns, and no signal.
    pub(crate) fn is_synchronous(&self) -> bool {
        matches!(self.kind, Kind::Protected | Kind::Unprotected)
    }

    /// Whether a required one is a procedure. Where nothing tells its kind, a result does.
    pub(crate) fn is_call(&self) -> bool {
        self.is_synchronous() || self.kind == Kind::Any && self.parameters.iter().any(|it| it.is_output)
    }
}

impl View {
    /// The name of the type in a subtypes file for a value that `function` passes to or gets from the environment.
    pub(crate) fn subtype_name(function: &Name, interface: &Name, parameter: &Name) -> String {
        format!("{}_{}_{}", function.key(), interface.key(), parameter.key())
    }

    /// The provided interfaces that a required one leads to.
    pub(crate) fn targets(&self, from: (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
        self.connections.iter().filter(move |it| it.from == from).map(|it| it.to)
    }

    /// The required interfaces that lead to a provided one.
    pub(crate) fn sources(&self, to: (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
        self.connections.iter().filter(move |it| it.to == to).map(|it| it.from)
    }
}

/// One end of a connection as it is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
struct End {
    function: usize,
    is_provided: bool,
    interface: usize,
}

/// A connection as it is drawn, in the direction of the call. It may end at the border of a group.
struct Link {
    from: End,
    to: End,
    span: Span,
}

/// A name of the view as SDL spells it.
fn sdl_spelling(name: &str) -> String {
    name.trim().replace(['-', ' '], "_")
}

struct Reader<'d> {
    functions: Vec<Function>,
    diagnostics: &'d mut Vec<Diagnostic>,
}

/// The view in `file`. There is none after an error.
pub(super) fn read(sources: &Sources, file: FileId, diagnostics: &mut Vec<Diagnostic>) -> Option<View> {
    let root = xml::parse(sources, file).map_err(|error| diagnostics.push(error)).ok()?;
    let before = diagnostics.len();
    let (mut reader, mut drawn) = (Reader { functions: Vec::new(), diagnostics }, Vec::new());
    if root.name != "InterfaceView" {
        return reader.fail(root.span, format!("this is a `{}`, not an `InterfaceView`", root.name));
    }
    reader.gather(&root, &mut drawn);
    reader.instantiate();
    let has_all_functions = reader.diagnostics.len() == before;
    let links: Vec<_> =
        drawn.into_iter().filter(|_| has_all_functions).filter_map(|it| reader.link(it)).collect();
    let view = reader.join(&links, root.span);
    (diagnostics.len() == before).then_some(view)
}

impl Reader<'_> {
    fn fail<T>(&mut self, span: Span, message: String) -> Option<T> {
        self.diagnostics.push(Diagnostic::new(taste::BAD_VIEW, span, message));
        None
    }

    /// Reads the functions within `element`, and notes the connections.
    fn gather<'e>(&mut self, element: &'e Element, drawn: &mut Vec<&'e Element>) {
        for child in &element.children {
            match child.name.as_str() {
                "Function" => {
                    let function = self.function(child);
                    self.functions.extend(function);
                }
                "Connection" => drawn.push(child),
                _ => {}
            }
            self.gather(child, drawn);
        }
    }

    /// A name as SDL spells it.
    fn name(&mut self, element: &Element, attribute: &str) -> Option<Name> {
        let Some(Text { value, span }) = element.attribute(attribute) else {
            return self.fail(element.span, format!("this `{}` has no `{attribute}`", element.name));
        };
        let name = sdl_spelling(value);
        let is_name = name.starts_with(|it: char| it.is_ascii_alphabetic())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        if !is_name {
            return self.fail(*span, format!("`{value}` is no name"));
        }
        Some(Name::new(&name, *span))
    }

    fn number(
        &mut self,
        element: &Element,
        attribute: &str,
        range: RangeInclusive<u32>,
        default: u32,
    ) -> u32 {
        let written = element.attribute(attribute).filter(|it| !it.value.trim().is_empty());
        let Some(Text { value, span }) = written else { return default };
        let number = value.trim().parse().ok().filter(|it| range.contains(it));
        let (least, most) = range.into_inner();
        let message = || format!("`{attribute}` is a number from {least} to {most}, not `{value}`");
        number.or_else(|| self.fail(*span, message())).unwrap_or(default)
    }

    fn function(&mut self, element: &Element) -> Option<Function> {
        let name = self.name(element, "name")?;
        if name.key() == "env" || self.functions.iter().any(|it| it.name == name) {
            return self.fail(name.span, format!("the name `{name}` is taken"));
        }
        let is_type = element.get("is_type").eq_ignore_ascii_case("yes");
        let counts = ["instances_min", "instances_max"].map(|it| self.number(element, it, 0..=u32::MAX, 1));
        if counts != [1, 1] && !is_type {
            let message = format!("`{name}` has a varying number of instances, which is not supported");
            self.diagnostics.push(Diagnostic::new(syntax::UNSUPPORTED, name.span, message));
        }
        let implementation =
            Some(element.get("default_implementation")).filter(|it| !it.is_empty()).unwrap_or("default");
        let mut implementations = element.each("Implementations").flat_map(|it| it.each("Implementation"));
        let chosen =
            implementations.find(|it| it.get("name") == implementation).map_or("", |it| it.get("language"));
        let languages = [element.get("language"), chosen, element.get("type_language")];
        let mut context = Vec::new();
        for it in element.each("ContextParameter") {
            if let (Some(name), Some(sort)) = (self.name(it, "name"), self.name(it, "type")) {
                context.push(ContextParameter { name, sort, value: it.attribute_or_empty("value") });
            }
        }
        let is_instance = !element.get("instance_of").is_empty();
        Some(Function {
            name,
            language: languages.into_iter().find(|it| !it.is_empty()).unwrap_or_default().to_owned(),
            instance_of: if is_instance { self.name(element, "instance_of") } else { None },
            implementation: implementation.to_owned(),
            startup_priority: self.number(element, "startup_priority", 0..=u32::MAX, 1),
            provided: self.interfaces(element, "Provided_Interface"),
            required: self.interfaces(element, "Required_Interface"),
            context,
            is_type,
            is_group: element.each("Function").next().is_some(),
        })
    }

    fn interfaces(&mut self, function: &Element, tag: &str) -> Vec<Interface> {
        let mut all: Vec<Interface> = Vec::new();
        for element in function.each(tag) {
            let Some(interface) = self.interface(element) else { continue };
            if all.iter().any(|it| it.name == interface.name) {
                let message = format!("the function has two interfaces `{}`", interface.name);
                self.fail::<()>(interface.name.span, message);
            }
            all.push(interface);
        }
        all
    }

    fn interface(&mut self, element: &Element) -> Option<Interface> {
        let name = self.name(element, "name")?;
        let kind = match element.get("kind").to_lowercase().trim_end_matches("_operation") {
            "sporadic" => Kind::Sporadic,
            "cyclic" => Kind::Cyclic,
            "protected" => Kind::Protected,
            "unprotected" => Kind::Unprotected,
            "any" | "" if element.name == "Required_Interface" => Kind::Any,
            _ => {
                let (kind, kinds) = (element.get("kind"), "Sporadic, Cyclic, Protected and Unprotected");
                let message = format!("`{name}` is of the kind `{kind}`; the kinds are {kinds}");
                return self.fail(name.span, message);
            }
        };
        let mut parameters = Vec::new();
        for it in &element.children {
            let is_output = it.name == "Output_Parameter";
            if is_output || it.name == "Input_Parameter" {
                let (name, sort) = (self.name(it, "name")?, self.name(it, "type")?);
                parameters.push(Parameter { name, sort, is_output });
            }
        }
        let is_forbidden = |it: &&Parameter| kind == Kind::Cyclic || kind == Kind::Sporadic && it.is_output;
        if let Some(it) = parameters.iter().find(is_forbidden) {
            return self.fail(it.name.span, format!("an interface of this kind cannot have `{}`", it.name));
        }
        let mut number = |attribute, wanted, range, default| {
            if kind == wanted { self.number(element, attribute, range, default) } else { default }
        };
        Some(Interface {
            name,
            kind,
            queue_size: number("queue_size", Kind::Sporadic, 0..=MAX_QUEUE, 1).max(1),
            period: number("period", Kind::Cyclic, 0..=u32::MAX, DEFAULT_PERIOD).max(1),
            offset: number("dispatch_offset", Kind::Cyclic, 0..=u32::MAX, 0),
            parameters,
            id: element.get("id").to_owned(),
        })
    }

    /// Gives each instance what only its type says. A type from a library is not in the view.
    fn instantiate(&mut self) {
        let types: Vec<_> = self.functions.iter().filter(|it| it.is_type).cloned().collect();
        for function in &mut self.functions {
            let Some(of) = types.iter().find(|it| Some(&it.name) == function.instance_of.as_ref()) else {
                continue;
            };
            if !of.language.is_empty() {
                function.language.clone_from(&of.language);
            }
            for (own, inherited) in
                [(&mut function.provided, &of.provided), (&mut function.required, &of.required)]
            {
                let missing: Vec<_> =
                    inherited.iter().filter(|it| own.iter().all(|own| own.name != it.name)).collect();
                own.extend(missing.into_iter().map(|it| Interface { id: String::new(), ..it.clone() }));
            }
            let missing =
                of.context.iter().filter(|it| function.context.iter().all(|own| own.name != it.name));
            function.context.extend(missing.cloned().collect::<Vec<_>>());
        }
        let is_unknown = |it: &&Function| it.language.is_empty() && it.runs();
        for name in self.functions.iter().filter(is_unknown).map(|it| it.name.clone()).collect::<Vec<_>>() {
            self.fail::<()>(name.span, format!("the function `{name}` has no language"));
        }
    }

    fn link(&mut self, element: &Element) -> Option<Link> {
        let [source, target] = ["Source", "Target"].map(|tag| match element.each(tag).next() {
            Some(end) => self.end(end),
            None => self.fail(element.span, format!("this connection has no `{tag}`")),
        });
        let (source, target) = (source?, target?);
        let is_reversed = source.is_provided && !self.functions[source.function].is_group
            || !target.is_provided && !self.functions[target.function].is_group;
        let (from, to) = if is_reversed { (target, source) } else { (source, target) };
        Some(Link { from, to, span: element.span })
    }

    /// The interface that an element names, or else has the id of.
    fn end(&mut self, element: &Element) -> Option<End> {
        let key = |attribute| sdl_spelling(element.get(attribute)).to_lowercase();
        let (owner_name, id) = (key("func_name"), element.get("iface_id"));
        let names_provided = !element.get("pi_name").is_empty();
        let name = key(if names_provided { "pi_name" } else { "ri_name" });
        let mut by_id = None;
        for (function, owner) in self.functions.iter().enumerate() {
            for (is_provided, interfaces) in [(true, &owner.provided), (false, &owner.required)] {
                for (interface, it) in interfaces.iter().enumerate() {
                    let end = End { function, is_provided, interface };
                    if is_provided == names_provided
                        && owner.name.key() == owner_name
                        && it.name.key() == name
                    {
                        return Some(end);
                    } else if !id.is_empty() && it.id == id {
                        by_id.get_or_insert(end);
                    }
                }
            }
        }
        let message = if by_id.is_some() {
            return by_id;
        } else if owner_name.is_empty() {
            format!("no interface has the id `{id}`")
        } else if self.functions.iter().all(|it| it.name.key() != owner_name) {
            format!("there is no function `{owner_name}`")
        } else {
            format!(
                "`{owner_name}` {} no interface `{name}`",
                if names_provided { "provides" } else { "requires" }
            )
        };
        self.fail(element.span, message)
    }

    /// Follows the links through the borders of groups, and leaves out all functions that do not run.
    fn join(mut self, links: &[Link], span: Span) -> View {
        let runs: Vec<bool> = self.functions.iter().map(Function::runs).collect();
        let position = |end: End| (runs[..end.function].iter().filter(|it| **it).count(), end.interface);
        let mut connections = Vec::new();
        for &Link { from, to: first, span } in links.iter().filter(|it| runs[it.from.function]) {
            let (mut reached, mut next) = (vec![first], 0);
            while let Some(&to) = reached.get(next) {
                next += 1;
                if self.functions[to.function].is_group {
                    let onward = links.iter().filter(|it| it.from == to && !reached.contains(&it.to));
                    reached.extend(onward.map(|it| it.to).collect::<Vec<_>>());
                    continue;
                }
                let connection = Connection { from: position(from), to: position(to) };
                if self.check_ends(from, to, span).is_some() && !connections.contains(&connection) {
                    connections.push(connection);
                }
            }
        }
        self.functions.retain(Function::runs);
        View { functions: self.functions, connections, span }
    }

    /// Checks that the ends go together. The required one takes the kind and parameters that it leaves open.
    fn check_ends(&mut self, from: End, to: End, span: Span) -> Option<()> {
        if from.is_provided || !to.is_provided || self.functions[to.function].is_type {
            let message = "this does not lead from a required interface to one that a function provides";
            return self.fail(span, message.to_owned());
        }
        let provided = self.functions[to.function].provided[to.interface].clone();
        let required = &mut self.functions[from.function].required[from.interface];
        if required.kind == Kind::Any {
            required.kind = provided.kind;
        }
        if required.parameters.is_empty() {
            required.parameters.clone_from(&provided.parameters);
        }
        let directions = |it: &Interface| it.parameters.iter().map(|it| it.is_output).collect::<Vec<_>>();
        let error = if provided.kind == Kind::Cyclic {
            "is cyclic, so nothing may call it"
        } else if provided.is_synchronous() != required.is_synchronous() {
            "is of another kind"
        } else if directions(&provided) != directions(required) {
            "has other parameters"
        } else {
            return Some(());
        };
        let message = format!("`{}` leads to `{}`, which {error}", required.name, provided.name);
        self.fail(span, message)
    }
}
