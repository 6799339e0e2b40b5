//! The monitor that shows an observer of a TASTE project each event as a value of `Observable_Event`.

use std::collections::BTreeSet;

use common::Span;
use if_ir::{Expr, Field, NodeId, Notation, Op, ProcessId, Range, SortId, SortKind, Value, Var};

use super::graft::At;
use super::observers::{Effect, Tap};
use super::passages::Party;
use crate::ast::Name;
use crate::lower::{Lowerer, all};
use crate::opengeode::observer::EventKind;
use crate::taste::view::{Function, Interface};

const KINDS: [(&str, EventKind); 3] = [
    ("input_event", EventKind::Input),
    ("output_event", EventKind::Output),
    ("unhandled_input", EventKind::Unhandled),
];

impl Lowerer<'_> {
    /// The monitor itself, if that is all of `path`. Its fields are read like any others.
    pub(super) fn monitored_event(&mut self, path: &[&Name], span: Span) -> Option<Option<Expr>> {
        if self.links.plan.view.is_none() {
            return Some(self.refuse(span, "outside a TASTE project, reading the event from a monitor"));
        }
        (path.len() == 1).then(|| {
            let observer = self.process_id();
            if !self.links.monitors.events.contains_key(&observer) {
                let sort = self.event_sort(span)?;
                let monitor = Expr::variable(sort, Var::Process(self.observer_variable("event", sort, span)));
                self.links.monitors.events.insert(observer, monitor);
            }
            self.links.monitors.events.get(&observer).cloned()
        })
    }

    fn sequence_sort(&mut self, name: &str, fields: Vec<(String, SortId)>) -> SortId {
        let fields = fields.into_iter().map(|(name, sort)| Field { name, sort }).collect();
        self.intern(name, SortKind::Struct(fields), Range::All, Some(Notation::Sequence))
    }

    fn choice_sort(&mut self, name: &str, alternatives: Vec<(String, SortId)>) -> SortId {
        let literals = SortKind::Literals(alternatives.iter().map(|it| it.0.clone()).collect());
        let selector = (
            "present alternative".to_owned(),
            self.intern(&format!("{name}_selection"), literals, Range::All, None),
        );
        let fields =
            [selector].into_iter().chain(alternatives).map(|(name, sort)| Field { name, sort }).collect();
        self.intern(name, SortKind::Struct(fields), Range::All, Some(Notation::Choice))
    }

    /// The type that TASTE generates, without the events that never happen here.
    fn event_sort(&mut self, span: Span) -> Option<SortId> {
        let functions = self.links.plan.view.as_ref()?.functions.clone();
        let (nothing, pid) = (self.sequence_sort("T_Null_Record", Vec::new()), self.identity_sort(span)?);
        let mut events = all(functions
            .iter()
            .map(|it| Some((it.name.key().to_owned(), self.function_events(it, nothing)?))))?;
        let expiries = functions.iter().flat_map(|it| {
            self.timers_of(it).into_iter().map(move |timer| format!("{}_{timer}", it.name.key()))
        });
        let expiries: Vec<_> =
            expiries.map(|it| (it, nothing)).chain([("tick".to_owned(), nothing)]).collect();
        let expiries = self.choice_sort("Timer_Manager_Output", expiries);
        events.push((
            "timer_manager".to_owned(),
            self.choice_sort("Timer_Manager_Event", vec![("msg_out".to_owned(), expiries)]),
        ));
        let event = self.choice_sort("Function_Event", events);
        let fields =
            [("source", pid), ("dest", pid), ("event", event)].map(|(name, sort)| (name.to_owned(), sort));
        let between = self.sequence_sort("Interface_Event", fields.into());
        let kinds = [("no_event", nothing), ("system_startup", nothing)]
            .into_iter()
            .chain(KINDS.map(|it| (it.0, between)));
        Some(
            self.choice_sort("Observable_Event", kinds.map(|(name, sort)| (name.to_owned(), sort)).collect()),
        )
    }

    /// The names of a function's timers and cyclic interfaces.
    fn timers_of(&self, function: &Function) -> BTreeSet<String> {
        let timers = self.agent_of(&function.name).into_iter().flat_map(|it| &self.network.agents[it].timers);
        let cyclic = function.provided.iter().filter(|it| it.kind == crate::taste::view::Kind::Cyclic);
        timers
            .map(|it| self.model.signals[*it].name.to_lowercase())
            .chain(cyclic.map(|it| it.name.key().to_owned()))
            .collect()
    }

    fn function_events(&mut self, function: &Function, nothing: SortId) -> Option<SortId> {
        let scope = self.system_scope()?;
        let mut signals = |interfaces: &[Interface]| {
            all(interfaces.iter().filter(|it| !it.is_synchronous()).map(|interface| {
                let fields = all(interface.parameters.iter().map(|it| {
                    Some((
                        it.name.key().to_owned(),
                        self.sort_named(scope, &it.sort.clone().into()).and_then(|it| self.sort(it))?,
                    ))
                }))?;
                Some((interface.name.key().to_owned(), self.sequence_sort(interface.name.text(), fields)))
            }))
        };
        let (mut inputs, mut outputs) = (signals(&function.provided)?, signals(&function.required)?);
        let others = self.timers_of(function).into_iter().chain(["input_none".to_owned()]);
        inputs.extend(
            others
                .filter(|name| inputs.iter().all(|it| it.0 != *name))
                .map(|it| (it, nothing))
                .collect::<Vec<_>>(),
        );
        // A function may send itself what it provides.
        outputs.extend(
            inputs.iter().filter(|own| outputs.iter().all(|it| it.0 != own.0)).cloned().collect::<Vec<_>>(),
        );
        let ways = [("msg_in", inputs), ("msg_out", outputs)]
            .map(|(way, all)| (way.to_owned(), self.choice_sort(&format!("{}_{way}", function.name), all)));
        Some(self.choice_sort(&format!("{}_Event", function.name), ways.into()))
    }

    /// An observer that reads this monitor listens to every event.
    pub(super) fn monitor_taps(&self, observer: ProcessId, span: Span) -> Vec<Tap> {
        let Some(monitor) = self.links.monitors.events.get(&observer) else { return Vec::new() };
        let passages: BTreeSet<_> = (0..self.links.passages.len()).collect();
        KINDS
            .map(|(_, kind)| Tap {
                effect: Effect::Monitor(monitor.clone()),
                kind,
                passages: passages.clone(),
                to: None,
                span,
            })
            .into()
    }

    /// Puts an event into the monitor, or else `no_event`.
    pub(super) fn show_event(
        &mut self,
        at: At,
        monitor: &Expr,
        event: Option<&(EventKind, usize, Party)>,
        values: &[Expr],
        next: NodeId,
    ) -> Option<NodeId> {
        let value = match event {
            Some(event) => self.event_value(at, monitor.sort, event, values)?,
            None => Expr::constant(monitor.sort, self.model.sorts.zero(monitor.sort)),
        };
        Some(at.fill(&mut self.model, std::slice::from_ref(monitor), &[value], next))
    }

    fn event_value(
        &mut self,
        at: At,
        sort: SortId,
        (kind, passage, to): &(EventKind, usize, Party),
        values: &[Expr],
    ) -> Option<Expr> {
        let passage = self.links.passages[*passage].clone();
        let (owner, way, signal) = match kind {
            EventKind::Output => (&passage.from, "msg_out", &passage.sent_as),
            _ => (to, "msg_in", &passage.received_as),
        };
        let owner = match owner {
            Party::Process(it) => self.model.processes[*it].name.to_lowercase(),
            Party::Outside(name) => name.clone(),
            Party::Timers => "timer_manager".to_owned(),
        };
        let kind = KINDS.iter().find(|it| it.1 == *kind)?.0;
        let parties = [self.identity(&passage.from)?, self.identity(to)?];
        self.nested(at, sort, &[kind, "event", &owner, way, signal], (&parties, values))
    }

    /// The value of `sort` that has the signal's values at the end of `path`.
    fn nested(
        &mut self,
        at: At,
        sort: SortId,
        path: &[&str],
        (parties, values): (&[Expr], &[Expr]),
    ) -> Option<Expr> {
        let SortKind::Struct(fields) = self.kind(sort).clone() else { return None };
        let sorts: Vec<_> = fields.iter().map(|it| it.sort).collect();
        let Some((name, rest)) = path.split_first() else {
            let parts = self.converted(at, values, &sorts)?;
            return Some(if parts.is_empty() {
                Expr::constant(sort, Value::record(Vec::new()))
            } else {
                Expr::apply(sort, Op::MakeStruct, parts)
            });
        };
        let position = fields.iter().position(|it| it.name == *name)?;
        let inner = self.nested(at, sorts[position], rest, (parties, values))?;
        if self.model.sorts.notation(sort) == Some(Notation::Choice) {
            return self.variant(sort, position as i64 - 1, Some(inner), self.span_at(at.place));
        }
        Some(Expr::apply(sort, Op::MakeStruct, parties.iter().cloned().chain([inner]).collect()))
    }
}
