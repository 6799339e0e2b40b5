//! `interfaceview.xml`: the functions that run, and which interface of one leads to which of another.

use common::{Diagnostic, FileId, Sources, Span};

use crate::ast::Name;
use crate::diagnostic::{syntax, taste};
use crate::xml::{self, Element, Text};

/// The longest queue.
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
    /// Each context parameter: its name, its type, and its value.
    pub(crate) context: Vec<(Name, Name, Text)>,
    is_type: bool,
    is_group: bool,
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
    pub(crate) fn text_name(&self) -> &Name {
        self.instance_of.as_ref().unwrap_or(&self.name)
    }

    fn interfaces(&self, is_provided: bool) -> &[Interface] {
        if is_provided { &self.provided } else { &self.required }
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

struct Reader<'d> {
    functions: Vec<Function>,
    diagnostics: &'d mut Vec<Diagnostic>,
}

/// The view in `file`. There is none after an error.
pub(super) fn read(sources: &Sources, file: FileId, diagnostics: &mut Vec<Diagnostic>) -> Option<View> {
    let root = xml::parse(sources, file).map_err(|fault| diagnostics.push(fault)).ok()?;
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
        let name = value.trim().replace(['-', ' '], "_");
        let is_name = name.starts_with(|it: char| it.is_ascii_alphabetic())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        if is_name {
            Some(Name::new(&name, *span))
        } else {
            self.fail(*span, format!("`{value}` is no name"))
        }
    }

    fn number(&mut self, element: &Element, attribute: &str, (least, most): (u32, u32), default: u32) -> u32 {
        let Some(Text { value, span }) =
            element.attribute(attribute).filter(|it| !it.value.trim().is_empty())
        else {
            return default;
        };
        let number = value.trim().parse().ok().filter(|it| (least..=most).contains(it));
        let message = || format!("`{attribute}` is a number from {least} to {most}, not `{value}`");
        number.or_else(|| self.fail(*span, message())).unwrap_or(default)
    }

    fn function(&mut self, element: &Element) -> Option<Function> {
        let name = self.name(element, "name")?;
        if name.key() == "env" || self.functions.iter().any(|it| it.name == name) {
            return self.fail(name.span, format!("the name `{name}` is taken"));
        }
        let is_type = element.get("is_type").eq_ignore_ascii_case("yes");
        let counts = ["instances_min", "instances_max"].map(|it| self.number(element, it, (0, u32::MAX), 1));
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
            let value =
                it.attribute("value").cloned().unwrap_or(Text { value: String::new(), span: it.span });
            context.extend(
                self.name(it, "name").zip(self.name(it, "type")).map(|(name, sort)| (name, sort, value)),
            );
        }
        Some(Function {
            name,
            language: languages.into_iter().find(|it| !it.is_empty()).unwrap_or_default().to_owned(),
            instance_of: if element.get("instance_of").is_empty() {
                None
            } else {
                self.name(element, "instance_of")
            },
            implementation: implementation.to_owned(),
            startup_priority: self.number(element, "startup_priority", (0, u32::MAX), 1),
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
                self.fail::<()>(
                    interface.name.span,
                    format!("the function has two interfaces `{}`", interface.name),
                );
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
                return self
                    .fail(name.span, format!("`{name}` is of the kind `{kind}`; the kinds are {kinds}"));
            }
        };
        let mut parameters = Vec::new();
        for it in &element.children {
            let is_output = it.name == "Output_Parameter";
            if is_output || it.name == "Input_Parameter" {
                parameters.push(Parameter {
                    name: self.name(it, "name")?,
                    sort: self.name(it, "type")?,
                    is_output,
                });
            }
        }
        if let Some(it) =
            parameters.iter().find(|it| kind == Kind::Cyclic || kind == Kind::Sporadic && it.is_output)
        {
            return self.fail(it.name.span, format!("an interface of this kind cannot have `{}`", it.name));
        }
        let mut number = |attribute, wanted, range, default| {
            if kind == wanted { self.number(element, attribute, range, default) } else { default }
        };
        Some(Interface {
            name,
            kind,
            queue_size: number("queue_size", Kind::Sporadic, (0, MAX_QUEUE), 1).max(1),
            period: number("period", Kind::Cyclic, (0, u32::MAX), DEFAULT_PERIOD).max(1),
            offset: number("dispatch_offset", Kind::Cyclic, (0, u32::MAX), 0),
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
            let missing = of.context.iter().filter(|it| function.context.iter().all(|own| own.0 != it.0));
            function.context.extend(missing.cloned().collect::<Vec<_>>());
        }
        let is_unknown = |it: &&Function| it.language.is_empty() && !it.is_type && !it.is_group;
        for name in self.functions.iter().filter(is_unknown).map(|it| it.name.clone()).collect::<Vec<_>>() {
            self.fail::<()>(name.span, format!("the function `{name}` has no language"));
        }
    }

    /// The ends of a connection, in the direction of the call.
    fn link(&mut self, element: &Element) -> Option<(End, End, Span)> {
        let [source, target] = ["Source", "Target"].map(|tag| match element.each(tag).next() {
            Some(end) => self.end(end),
            None => self.fail(element.span, format!("this connection has no `{tag}`")),
        });
        let (source, target) = (source?, target?);
        let is_reversed = source.is_provided && !self.functions[source.function].is_group
            || !target.is_provided && !self.functions[target.function].is_group;
        Some(if is_reversed { (target, source, element.span) } else { (source, target, element.span) })
    }

    fn end(&mut self, element: &Element) -> Option<End> {
        let spelt = |attribute| element.get(attribute).trim().replace(['-', ' '], "_").to_lowercase();
        let (function, id) = (spelt("func_name"), element.get("iface_id"));
        let is_provided = !element.get("pi_name").is_empty();
        let interface = spelt(if is_provided { "pi_name" } else { "ri_name" });
        let all = || {
            self.functions.iter().enumerate().flat_map(|(function, owner)| {
                [true, false].into_iter().flat_map(move |is_provided| {
                    let each = owner.interfaces(is_provided).iter().enumerate();
                    each.map(move |(interface, it)| {
                        (End { function, is_provided, interface }, &owner.name, it)
                    })
                })
            })
        };
        let named = all().find(|it| {
            it.0.is_provided == is_provided && it.1.key() == function && it.2.name.key() == interface
        });
        if let Some((end, ..)) = named.or_else(|| all().find(|it| !id.is_empty() && it.2.id == id)) {
            return Some(end);
        }
        let message = match () {
            () if function.is_empty() => format!("no interface has the id `{id}`"),
            () if self.functions.iter().all(|it| it.name.key() != function) => {
                format!("there is no function `{function}`")
            }
            () if is_provided => format!("`{function}` provides no interface `{interface}`"),
            () => format!("`{function}` requires no interface `{interface}`"),
        };
        self.fail(element.span, message)
    }

    /// Follows the links through the borders of groups, and leaves out all functions that do not run.
    fn join(mut self, links: &[(End, End, Span)], span: Span) -> View {
        let runs: Vec<bool> = self.functions.iter().map(|it| !it.is_type && !it.is_group).collect();
        let position = |end: End| (runs[..end.function].iter().filter(|it| **it).count(), end.interface);
        let mut connections = Vec::new();
        for &(from, first, span) in links.iter().filter(|it| runs[it.0.function]) {
            let (mut reached, mut next) = (vec![first], 0);
            while let Some(&to) = reached.get(next) {
                next += 1;
                if self.functions[to.function].is_group {
                    let onward = links.iter().filter(|it| it.0 == to && !reached.contains(&it.1));
                    reached.extend(onward.map(|it| it.1).collect::<Vec<_>>());
                    continue;
                }
                let connection = Connection { from: position(from), to: position(to) };
                if self.confirm(from, to, span).is_some() && !connections.contains(&connection) {
                    connections.push(connection);
                }
            }
        }
        self.functions.retain(|it| !it.is_type && !it.is_group);
        View { functions: self.functions, connections, span }
    }

    /// Confirms that the ends go together. The required one takes over what it leaves open.
    fn confirm(&mut self, from: End, to: End, span: Span) -> Option<()> {
        if from.is_provided || !to.is_provided || self.functions[to.function].is_type {
            return self.fail(
                span,
                "this does not lead from a required interface to one that a function provides".to_owned(),
            );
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
        let fault = match () {
            () if provided.kind == Kind::Cyclic => "is cyclic, so nothing may call it",
            () if provided.is_synchronous() != required.is_synchronous() => "is of another kind",
            () if directions(&provided) != directions(required) => "has other parameters",
            () => return Some(()),
        };
        let message = format!("`{}` leads to `{}`, which {fault}", required.name, provided.name);
        self.fail(span, message)
    }
}
