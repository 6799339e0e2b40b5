//! Labels as text, and back.

use std::collections::BTreeSet;

use if_ir::{
    Action, Decimal, Model, Notation, Pid, Receiver, RouteId, SignalId, SortId, SortKind, Sorts, Value,
    parse_decimal,
};
use lts::Parts;

use crate::{Interpreter, Label};

impl Label {
    /// The label as `.aut` files have it: `?sig(1,true)`, `!sig` or `tick(2.5)`.
    pub fn text(&self, interpreter: &Interpreter) -> String {
        let (mark, signal, values): (_, _, &[Value]) = match self {
            Self::Tick(passed) => return lts::tick(Decimal(*passed)),
            Self::Input(signal, values) => ('?', signal, values),
            Self::Output(signal, values) => ('!', signal, values),
        };
        let model = interpreter.model;
        let pids = |pid| match pid {
            Pid::Instance(process, slot) => format!("{}[{}]", model.processes[process].name, slot + 1),
            _ => "stopped".to_owned(),
        };
        let signal = &model.signals[*signal];
        let show = |(sort, value): (&SortId, _)| model.sorts.show(*sort, value).naming(&pids).to_string();
        label_text(mark, &signal.name, signal.parameters.iter().zip(values).map(show).collect())
    }
}

fn label_text(mark: char, name: &str, values: Vec<String>) -> String {
    if values.is_empty() { format!("{mark}{name}") } else { format!("{mark}{name}({})", values.join(",")) }
}

/// A label for each signal that a path may carry from or to the environment, with `_` for each value.
pub fn shapes(model: &Model) -> BTreeSet<String> {
    let inputs = model.processes.iter().flat_map(|process| &process.from_environment).map(|it| ('?', *it));
    let leaves = |route: &RouteId| model.routes[*route].receivers.contains(&Receiver::Environment);
    let outputs = model.bodies().flat_map(|body| &body.nodes).filter_map(|node| match &node.action {
        Action::Output { signal, routes, .. } if routes.iter().any(leaves) => Some(('!', *signal)),
        _ => None,
    });
    let shape = |(mark, id): (char, SignalId)| {
        label_text(mark, &model.signals[id].name, vec!["_".to_owned(); model.signals[id].parameters.len()])
    };
    inputs.chain(outputs).map(shape).collect()
}

/// Why a text is no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReadError {
    /// The sort has no such value.
    NotOfSort,
    /// It may have, but the text is in no form that is read here.
    Unreadable,
}

/// The arguments of `signal` that a label shows as these `texts`.
pub fn read_arguments(model: &Model, signal: SignalId, texts: &[&str]) -> Option<Vec<Value>> {
    read(&model.sorts, &model.signals[signal].parameters, texts).ok()
}

pub(super) fn read(sorts: &Sorts, wanted: &[SortId], texts: &[&str]) -> Result<Vec<Value>, ReadError> {
    if wanted.len() != texts.len() {
        return Err(ReadError::NotOfSort);
    }
    wanted.iter().zip(texts).map(|(sort, text)| value(sorts, *sort, text)).collect()
}

fn value(sorts: &Sorts, id: SortId, text: &str) -> Result<Value, ReadError> {
    let within = |open, close| {
        text.strip_prefix(open).and_then(|it: &str| it.strip_suffix(close)).ok_or(ReadError::Unreadable)
    };
    let list = |open, close| within(open, close).map(|it| Parts::split(it, ','));
    let named = |names: &mut dyn Iterator<Item = &str>| {
        let position = names.map(str::to_lowercase).position(|it| it == text.to_lowercase());
        position.map(|at| Value::Int(at as _)).ok_or(ReadError::NotOfSort)
    };
    let value = match (&sorts[id].kind, sorts.notation(id)) {
        (SortKind::Boolean, _) => named(&mut ["false", "true"].into_iter())?,
        (SortKind::Literals(names), _) => named(&mut names.iter().map(String::as_str))?,
        (SortKind::Integer, _) => Value::Int(text.parse().or(Err(ReadError::NotOfSort))?),
        (SortKind::Real | SortKind::Duration, _) => {
            let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
            let magnitude = parse_decimal(digits).or_else(|| digits.parse().ok());
            Value::Real(magnitude.ok_or(ReadError::Unreadable)? * sign)
        }
        (SortKind::Pid, _) if text == "env" => Value::Pid(Pid::Environment),
        (SortKind::Pid, _) if text == "null" => Value::Pid(Pid::Null),
        (SortKind::Character, _) => {
            let content = within("'", "'")?.replace("''", "'");
            Value::Int(u32::from(content.parse::<char>().or(Err(ReadError::Unreadable))?).into())
        }
        (SortKind::String(item), _) if sorts[*item].kind == SortKind::Character && !text.contains('\\') => {
            Value::charstring(&within("'", "'")?.replace("''", "'"))
        }
        (SortKind::String(item), notation @ (None | Some(Notation::List))) => {
            let items = if notation.is_some() { list("{", "}") } else { list("[", "]") }?;
            Value::List(read(sorts, &vec![*item; items.len()], &items)?.into())
        }
        (SortKind::Array(index, item), None) => {
            let length = sorts[*index].dense_length().ok_or(ReadError::Unreadable)?;
            Value::record(read(sorts, &vec![*item; length], &list("[", "]")?)?)
        }
        (SortKind::Powerset(item), None) => {
            Value::set(list("{", "}").and_then(|items| read(sorts, &vec![*item; items.len()], &items))?)
        }
        (SortKind::Struct(fields), notation @ (None | Some(Notation::Sequence))) => {
            let mut parts = if notation.is_some() { list("{", "}") } else { list("(.", ".)") }?;
            for (part, field) in parts.iter_mut().zip(fields).filter(|_| notation.is_some()) {
                *part = part.strip_prefix(&format!("{} ", field.name)).ok_or(ReadError::Unreadable)?;
            }
            // An optional field may be left out.
            if parts.len() < fields.len() && notation.is_some() {
                return Err(ReadError::Unreadable);
            }
            Value::record(read(sorts, &fields.iter().map(|it| it.sort).collect::<Vec<_>>(), &parts)?)
        }
        _ => return Err(ReadError::Unreadable),
    };
    if sorts[id].range.contains(&value) { Ok(value) } else { Err(ReadError::NotOfSort) }
}
