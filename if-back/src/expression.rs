//! Expressions. The text of one is a single term or in parentheses. What IF has no expression for is
//! computed by lines before it, into a variable of its own.

use num_traits::{CheckedDiv, ToPrimitive};

use crate::automaton::{all, any, not};
use crate::declarations::STRING_CAPACITY;
use crate::process::{Binding, Writer};
use if_ir::{Domain, Expr, ExprKind, FindingKind, Pid, Range, Rational, SortId, SortKind, Value};

/// The most values of an ANY, each of which is a transition.
const MAX_CHOICES: usize = 256;

impl Writer<'_, '_> {
    pub fn expressions(&mut self, list: &[Expr]) -> Vec<String> {
        list.iter().map(|it| self.expression(it)).collect()
    }

    pub fn expression(&mut self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Constant(value) => self.constant(expr.sort, value),
            ExprKind::Variable(var) => self.name_of(*var),
            ExprKind::SelfPid => self.me.clone(),
            ExprKind::Apply(op) => {
                let operands = self.expressions(&expr.operands);
                self.apply(*op, expr, &operands)
            }
            ExprKind::If => self.conditional(expr),
            ExprKind::Active(timer) => match self.timers.get(timer) {
                Some(it) => any([it.running.clone(), it.self_signal.queued.clone()]),
                None => "false".to_owned(),
            },
            ExprKind::Call(operator) => {
                let arguments = self.expressions(&expr.operands).into_iter().map(Binding::Value).collect();
                let (body, result) = (&self.model.operators[*operator], self.variable("result", expr.sort));
                self.call(body, arguments, Some(result.clone()));
                result
            }
            ExprKind::OneOf(domain) => {
                self.expressions(&expr.operands);
                self.one_of(expr.sort, domain)
            }
            ExprKind::Error(kind, _) => {
                self.require("false", *kind);
                self.zero(expr.sort)
            }
            ExprKind::Now | ExprKind::Epoch => self.refuse("NOW outside a SET"),
            ExprKind::View(..) => self.refuse("VIEW"),
            ExprKind::External(..) => self.refuse("a call of C code"),
            _ => self.refuse("this expression"),
        }
    }

    fn conditional(&mut self, expr: &Expr) -> String {
        let (condition, result) = (self.expression(&expr.operands[0]), self.variable("chosen", expr.sort));
        let (arms, after) = (self.branch(&[condition.clone(), not(&condition)]), self.unstable());
        for (current, arm) in arms.into_iter().zip(&expr.operands[1..]) {
            self.current = current;
            let value = self.expression(arm);
            self.task(&result, &value);
            self.go_to(after);
        }
        self.begin(after, Vec::new());
        result
    }

    fn one_of(&mut self, sort: SortId, domain: &Domain) -> String {
        if domain.sampled || domain.values.len() > MAX_CHOICES {
            return self.refuse(format!("ANY or external code with more than {MAX_CHOICES} values"));
        }
        let result = self.variable("any", sort);
        let values: Vec<_> = domain.values.iter().map(|value| self.constant(sort, value)).collect();
        self.choose(&vec!["true".to_owned(); values.len()], |this, at| this.task(&result, &values[at]));
        result
    }

    /// A variable that is never assigned, and so holds what IF starts a variable with.
    pub fn zero(&mut self, sort: SortId) -> String {
        self.scratch(if sort == SortId::PID { "nobody" } else { "blank" }, sort)
    }

    /// A new variable with this value.
    pub fn copy(&mut self, sort: SortId, value: &str) -> String {
        let copy = self.variable("value", sort);
        self.task(&copy, value);
        copy
    }

    fn constant(&mut self, sort: SortId, value: &Value) -> String {
        match (&self.model.sorts[sort].kind, value) {
            (_, Value::Undefined | Value::Pid(Pid::Null)) => self.zero(sort),
            (SortKind::Boolean, Value::Int(truth)) => (*truth != 0).to_string(),
            (SortKind::Literals(_), Value::Int(position)) => self.system.member(sort, *position as usize),
            (_, Value::Int(number)) => signed(number),
            (_, Value::Real(number)) => self.fraction(sort, *number),
            _ => {
                // Its variable only ever gets this value, so what is left out stays blank.
                let name = self.variable("constant", sort);
                self.store(&name, sort, value);
                name
            }
        }
    }

    fn fraction(&mut self, sort: SortId, number: Rational) -> String {
        if self.model.sorts[sort].kind == SortKind::Real {
            let text = number.to_f64().unwrap_or_default().to_string();
            return signed(if text.contains('.') { text } else { text + ".0" });
        }
        let units = number.checked_div(&self.system.closed.clock.unit).filter(Rational::is_integer);
        units.map_or_else(|| self.refuse("a Duration that is no whole number of units"), signed)
    }

    /// Assigns a constant, part by part.
    pub fn store(&mut self, target: &str, sort: SortId, value: &Value) {
        let sorts = &self.model.sorts;
        if matches!(sorts[sort].kind, SortKind::String(_) | SortKind::Powerset(_)) {
            let blank = self.zero(sort);
            self.task(target, &blank);
        }
        match (&sorts[sort].kind, value) {
            (SortKind::Struct(fields), Value::List(parts)) => {
                for (at, (field, part)) in fields.iter().zip(parts.iter()).enumerate() {
                    let name = self.system.member(sort, at);
                    self.store(&format!("{target}.{name}"), field.sort, part);
                }
            }
            (SortKind::Array(index, item), Value::List(parts)) => {
                let ordinals =
                    sorts[*index].ordinals().into_iter().flatten().flat_map(|(low, high)| low..=high);
                let (low, _) = self.system.extent(*index).unwrap_or_default();
                for (ordinal, part) in ordinals.zip(parts.iter()) {
                    self.store(&format!("{target}[{}]", ordinal.saturating_sub(low)), *item, part);
                }
            }
            (SortKind::String(item), Value::List(items)) if items.len() <= STRING_CAPACITY => {
                self.task(&format!("{target}.size"), &items.len().to_string());
                for (at, it) in items.iter().enumerate() {
                    self.store(&format!("{target}.items[{at}]"), *item, it);
                }
            }
            (SortKind::Powerset(item), Value::Set(items)) => {
                for value in items.iter() {
                    let value = self.constant(*item, value);
                    let position = self.position(*item, &value);
                    self.task(&format!("{target}[{position}]"), "true");
                }
            }
            (_, Value::Undefined | Value::Int(_) | Value::Real(_) | Value::Pid(Pid::Null)) => {
                let value = self.constant(sort, value);
                self.task(target, &value);
            }
            (SortKind::String(_), _) => {
                _ = self.refuse(format!("a string of more than {STRING_CAPACITY} items"))
            }
            _ => _ = self.refuse(format!("this value of {}", sorts[sort].name)),
        }
    }

    /// A value as a whole number. Only a Boolean needs converting.
    pub fn ordinal(&mut self, sort: SortId, value: &str) -> String {
        if self.model.sorts[sort].kind != SortKind::Boolean {
            return value.to_owned();
        }
        let number = self.copy(SortId::INTEGER, "0");
        self.only_if(value, |this| this.task(&number, "1"));
        number
    }

    /// Where a value of an index sort lies in an IF array, which counts from 0.
    pub fn position(&mut self, index: SortId, value: &str) -> String {
        match (self.ordinal(index, value), self.system.extent(index).unwrap_or_default()) {
            (ordinal, (0, _)) => ordinal,
            (ordinal, (low, _)) => format!("({ordinal} - {})", signed(low)),
        }
    }

    /// The element of an array or string at `value`, which is that of `index`.
    pub fn element(&mut self, whole: &str, sort: SortId, value: &str, index: &Expr) -> String {
        if let SortKind::Array(bounds, _) = self.model.sorts[sort].kind {
            if index.sort != bounds {
                self.check_range(bounds, value, FindingKind::Index);
            }
            return format!("{whole}[{}]", self.position(bounds, value));
        }
        self.require(&format!("({value} >= 1 and {value} <= {whole}.size)"), FindingKind::Index);
        format!("{whole}.items[{value} - 1]")
    }

    /// Fails with `kind` unless the value lies in the range of `sort`.
    pub fn check_range(&mut self, sort: SortId, value: &str, kind: FindingKind) {
        let condition = self.within(sort, value);
        if condition != "true" {
            self.require(&condition, kind);
        }
    }

    /// Whether the value lies in the range of `sort`.
    pub fn within(&mut self, sort: SortId, value: &str) -> String {
        use std::ops::Bound::{Excluded, Included, Unbounded};
        let range = &self.model.sorts[sort].range;
        match range {
            Range::All => "true".to_owned(),
            Range::Ordinals(intervals) | Range::Lengths(intervals) => {
                let is_size = matches!(range, Range::Lengths(_));
                let value = if is_size { format!("{value}.size") } else { self.ordinal(sort, value) };
                let end =
                    |sign, end: i64, open| (end != open).then(|| format!("({value} {sign} {})", signed(end)));
                let ends =
                    |&(low, high)| all(end(">=", low, i64::MIN).into_iter().chain(end("<=", high, i64::MAX)));
                any(intervals.iter().map(ends))
            }
            Range::Rationals(intervals) => any(intervals.iter().map(|(low, high)| {
                all([(">", low), ("<", high)].map(|(sign, end)| match end {
                    Included(end) => format!("({value} {sign}= {})", self.fraction(sort, *end)),
                    Excluded(end) => format!("({value} {sign} {})", self.fraction(sort, *end)),
                    Unbounded => "true".to_owned(),
                }))
            })),
        }
    }
}

fn signed(number: impl ToString) -> String {
    let text = number.to_string();
    if text.starts_with('-') { format!("({text})") } else { text }
}
