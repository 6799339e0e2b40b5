//! A suite as a module of TTCN-3.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use common::names::underscored;

use super::{Action, Next, Step, Suite, Test};
use crate::{Kind, Parts};

/// Shows a suite as one module, with a record type for each signal and one port to the system.
pub struct Module<'a> {
    suite: &'a Suite,
    signals: BTreeMap<Key, Signal>,
}

struct Signal {
    name: String,
    fields: Vec<Field>,
}

/// The type of a field. A float also holds integers, and text holds any value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Integer,
    Float,
    Boolean,
    /// A string, or any other value as SDL writes it.
    Text,
}

impl Field {
    fn of(value: &str) -> Self {
        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
        let number = value.strip_prefix('-').unwrap_or(value);
        match number.split_once('.') {
            _ if number.len() > 1 && number.starts_with('0') && !number.starts_with("0.") => Self::Text,
            None if is_digits(number) => Self::Integer,
            Some((whole, part)) if is_digits(whole) && is_digits(part) => Self::Float,
            _ if value == "true" || value == "false" => Self::Boolean,
            _ => Self::Text,
        }
    }

    fn with(self, other: Self) -> Self {
        if self == other || self.max(other) == Self::Float { self.max(other) } else { Self::Text }
    }

    fn name(self) -> &'static str {
        ["integer", "float", "boolean", "universal charstring"][self as usize]
    }

    fn value(self, text: &str) -> String {
        match self {
            Self::Float if !text.contains('.') => format!("{text}.0"),
            Self::Text => string(text),
            _ => text.to_owned(),
        }
    }
}

/// Tools differ on backslashes, so those are spelt by their code, like all that is not plain ASCII.
fn string(text: &str) -> String {
    let character = |c: char| match c {
        '"' => "\"\"".to_owned(),
        ' '..='~' if c != '\\' => c.to_string(),
        _ => {
            let [group, plane, row, cell] = u32::from(c).to_be_bytes();
            format!("\" & char({group}, {plane}, {row}, {cell}) & \"")
        }
    };
    format!("\"{}\"", text.chars().map(character).collect::<String>())
}

fn comment(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_graphic() && c != '\\' { c } else { ' ' }).collect()
}

/// What tells the record types apart.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    is_input: bool,
    name: String,
    arity: usize,
}

fn key(label: &str) -> Key {
    let parts = Parts::of(label);
    Key { is_input: parts.kind() == Kind::Input, name: parts.name.to_owned(), arity: parts.values().len() }
}

impl<'a> Module<'a> {
    /// The module of `suite`.
    pub fn of(suite: &'a Suite) -> Self {
        let mut signals = BTreeMap::<_, Signal>::new();
        for step in suite.tests.iter().flat_map(|test| &test.steps) {
            let sent = if let Action::Send(label) = &step.action { Some(label) } else { None };
            for label in step.outputs.keys().chain(sent) {
                let key = key(label);
                let fields: Vec<_> = Parts::of(label).values().into_iter().map(Field::of).collect();
                let mut name =
                    format!("{}_{}", if key.is_input { "In" } else { "Out" }, underscored(&key.name));
                while signals.values().any(|it| it.name == name) {
                    name.push('_');
                }
                let signal = signals.entry(key).or_insert(Signal { name, fields: fields.clone() });
                signal.fields.iter_mut().zip(fields).for_each(|(known, field)| *known = known.with(field));
            }
        }
        Self { suite, signals }
    }

    /// The name of the module, which some tools want its file to have.
    pub fn name(&self) -> String {
        format!("Test_{}", underscored(self.suite.unit.as_ref().unwrap_or(&self.suite.system)))
    }

    fn template(&self, label: &str) -> String {
        let signal = &self.signals[&key(label)];
        let values =
            signal.fields.iter().zip(Parts::of(label).values()).map(|(field, text)| field.value(text));
        format!("{}:{{{}}}", signal.name, values.collect::<Vec<_>>().join(", "))
    }

    fn types(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for Signal { name, fields } in self.signals.values() {
            let fields: Vec<_> =
                (1..).zip(fields).map(|(at, field)| format!("{} p{at}", field.name())).collect();
            writeln!(f, "  type record {name} {{{}}}", fields.join(", "))?;
        }
        writeln!(f, "  // For an output that no test expects.")?;
        writeln!(f, "  type record Unexpected {{universal charstring text}}\n")?;
        writeln!(f, "  type port Signals message {{\n    in Unexpected;")?;
        for (key, signal) in &self.signals {
            writeln!(f, "    {} {};", if key.is_input { "out" } else { "in" }, signal.name)?;
        }
        writeln!(f, "  }}\n\n  type component Tester {{ port Signals pco; timer clock; }}")?;
        writeln!(f, "  type component System {{ port Signals pco; }}")
    }

    fn test(&self, f: &mut Formatter<'_>, name: &str, test: &Test) -> fmt::Result {
        writeln!(f)?;
        test.covers.iter().try_for_each(|goal| writeln!(f, "  // {}", comment(goal)))?;
        writeln!(f, "  testcase {name}() runs on Tester system System {{\n    map(self:pco, system:pco);")?;
        for (at, step) in test.steps.iter().enumerate() {
            if at > 0 {
                writeln!(f, "    label step_{at};")?;
            }
            self.step(f, step)?;
        }
        writeln!(f, "  }}")
    }

    fn step(&self, f: &mut Formatter<'_>, step: &Step) -> fmt::Result {
        let then = statement(step.then);
        let other = format!("      [] pco.receive {{ {} }}\n", statement(Next::End(step.otherwise)));
        let expected = step.outputs.iter().map(|(label, next)| {
            format!("      [] pco.receive({}) {{ {} }}\n", self.template(label), statement(*next))
        });
        let outputs = String::from_iter(expected) + &other;
        let mut wait = |time: &str, on_timeout: &str, outputs: &str| {
            writeln!(f, "    clock.start({time});")?;
            writeln!(f, "    alt {{\n      [] clock.timeout {{ {on_timeout}}}\n{outputs}    }}")
        };
        match &step.action {
            Action::Send(label) => {
                let send = format!("[else] {{ pco.send({}); {then} }}", self.template(label));
                writeln!(f, "    alt {{\n{outputs}      {send}\n    }}")
            }
            Action::Observe => wait("quiescence", &(then + " "), &outputs),
            Action::Wait(ticks) => {
                // The outputs of this instant come first. Then none may, until just before the last tick.
                let mut time = format!("{ticks}.0 * tick - quiescence / 2.0");
                if !step.outputs.is_empty() {
                    wait("quiescence", "", &outputs)?;
                    time += " - quiescence";
                }
                wait(&time, &(then + " "), &other)
            }
        }
    }
}

fn statement(next: Next) -> String {
    match next {
        Next::Step(at) => format!("goto step_{at};"),
        Next::End(verdict) => format!("setverdict({}); stop;", ["pass", "inconc", "fail"][verdict as usize]),
    }
}

impl Display for Module<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "// Tests of {}, written by sdlv.", comment(&self.suite.system))?;
        writeln!(f, "module {} {{", self.name())?;
        if let Some(tick) = &self.suite.tick {
            writeln!(f, "  // The seconds that {} in the specification's time take.", comment(tick))?;
            writeln!(f, "  modulepar float tick := 1.0;")?;
            writeln!(f, "  // The seconds within which the system reacts. Keep them far below a tick.")?;
            writeln!(f, "  modulepar float quiescence := 0.01;\n")?;
        } else {
            writeln!(f, "  // The seconds after which no output comes any more.")?;
            writeln!(f, "  modulepar float quiescence := 1.0;\n")?;
        }
        self.types(f)?;
        let name = |(at, test): (usize, &Test)| format!("tc{at}_{}", underscored(&test.name));
        let names: Vec<_> = (1..).zip(&self.suite.tests).map(name).collect();
        names.iter().zip(&self.suite.tests).try_for_each(|(name, test)| self.test(f, name, test))?;
        writeln!(f, "\n  control {{")?;
        names.iter().try_for_each(|name| writeln!(f, "    execute({name}());"))?;
        writeln!(f, "  }}\n}}")
    }
}

#[test]
fn values_stay_text() {
    assert_eq!(string("a\"\\ä"), r#""a""" & char(0, 0, 0, 92) & "" & char(0, 0, 0, 228) & """#);
    assert_eq!(comment("a\nb\\"), "a b ");
    assert_eq!(Field::of("-2").with(Field::of("0.5")).value("-2"), "-2.0");
    assert_eq!(Field::of("1").with(Field::of("true")).value("1"), "\"1\"");
}
