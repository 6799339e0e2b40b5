//! A suite as a module of TTCN-3.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use super::{Action, Next, Step, Suite, Test, Verdict};
use crate::Parts;

/// Shows a suite as one module, with a record type for each signal and one port to the system.
pub struct Module<'a> {
    suite: &'a Suite,
    /// By a label's mark, name and number of values.
    signals: BTreeMap<(bool, String, usize), Signal>,
}

struct Signal {
    name: String,
    fields: Vec<Field>,
}

/// The types of values, each able to stand for those before it, if they are numbers.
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

fn identifier(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect()
}

fn comment(text: &str) -> String {
    text.chars().map(|c| if c.is_ascii_graphic() && c != '\\' { c } else { ' ' }).collect()
}

fn key(label: &str) -> (bool, String, usize) {
    let parts = Parts::of(label);
    (parts.kind() == crate::Kind::Input, parts.name.to_owned(), parts.values().len())
}

impl<'a> Module<'a> {
    /// The module of `suite`.
    pub fn of(suite: &'a Suite) -> Self {
        let mut signals = BTreeMap::<_, Signal>::new();
        for step in suite.tests.iter().flat_map(|test| &test.steps) {
            let sent = if let Action::Send(label) = &step.action { Some(label) } else { None };
            for label in step.outputs.keys().chain(sent) {
                let (key, fields): (_, Vec<_>) =
                    (key(label), Parts::of(label).values().into_iter().map(Field::of).collect());
                let mut name = format!("{}_{}", if key.0 { "In" } else { "Out" }, identifier(&key.1));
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
        format!("Test_{}", identifier(self.suite.unit.as_ref().unwrap_or(&self.suite.system)))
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
        writeln!(
            f,
            "  // For an output that no test expects.\n  type record Unexpected {{universal charstring text}}\n"
        )?;
        writeln!(f, "  type port Signals message {{\n    in Unexpected;")?;
        for ((is_input, ..), signal) in &self.signals {
            writeln!(f, "    {} {};", if *is_input { "out" } else { "in" }, signal.name)?;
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
        let Step { action, then, outputs, otherwise } = step;
        match action {
            Action::Send(label) => {
                let sending = format!("[else] {{ pco.send({}); {} }}", self.template(label), go(*then));
                self.alternatives(f, [None, Some(sending)], outputs, *otherwise)
            }
            Action::Observe | Action::Wait(_) => {
                let timeout = |then: String| [Some(format!("[] clock.timeout {{ {then}}}")), None];
                let Action::Wait(ticks) = action else {
                    writeln!(f, "    clock.start(quiescence);")?;
                    return self.alternatives(f, timeout(go(*then) + " "), outputs, *otherwise);
                };
                // The outputs of this instant come first. Then none may, until just before the last tick.
                let mut time = format!("{ticks}.0 * tick - quiescence / 2.0");
                if !outputs.is_empty() {
                    writeln!(f, "    clock.start(quiescence);")?;
                    self.alternatives(f, timeout(String::new()), outputs, *otherwise)?;
                    time += " - quiescence";
                }
                writeln!(f, "    clock.start({time});")?;
                self.alternatives(f, timeout(go(*then) + " "), &BTreeMap::new(), *otherwise)
            }
        }
    }

    fn alternatives(
        &self,
        f: &mut Formatter<'_>,
        [first, last]: [Option<String>; 2],
        outputs: &BTreeMap<String, Next>,
        otherwise: Verdict,
    ) -> fmt::Result {
        let expected = outputs
            .iter()
            .map(|(label, next)| format!("[] pco.receive({}) {{ {} }}", self.template(label), go(*next)));
        let other = format!("[] pco.receive {{ {} }}", go(Next::End(otherwise)));
        writeln!(f, "    alt {{")?;
        first
            .into_iter()
            .chain(expected)
            .chain([other])
            .chain(last)
            .try_for_each(|line| writeln!(f, "      {line}"))?;
        writeln!(f, "    }}")
    }
}

fn go(next: Next) -> String {
    match next {
        Next::Step(at) => format!("goto step_{at};"),
        Next::End(verdict) => format!("setverdict({}); stop;", ["pass", "inconc", "fail"][verdict as usize]),
    }
}

impl Display for Module<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "// Tests of {}, written by sdlv.\nmodule {} {{",
            comment(&self.suite.system),
            self.name()
        )?;
        if let Some(tick) = &self.suite.tick {
            writeln!(f, "  // The seconds that {} in the specification's time take.", comment(tick))?;
            writeln!(f, "  modulepar float tick := 1.0;")?;
            writeln!(f, "  // The seconds within which the system reacts. Keep them far below a tick.")?;
            writeln!(f, "  modulepar float quiescence := 0.01;\n")?;
        } else {
            writeln!(
                f,
                "  // The seconds after which no output comes any more.\n  modulepar float quiescence := 1.0;\n"
            )?;
        }
        self.types(f)?;
        let names: Vec<_> =
            (1..).zip(&self.suite.tests).map(|(at, it)| format!("tc{at}_{}", identifier(&it.name))).collect();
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
