//! A run as a chart. The span of each item is the position of its step.

use std::collections::{BTreeSet, HashMap};

use checker::{Actor, EventKind as Told, Signal, Trace, TraceStep};
use common::Span;
use if_ir::{Decimal, Model, Place, Rational, System, Timers, parse_decimal};
use msc::draw::{self, Mark, Notes};
use msc::{
    Address, Basic, Body, Bound, Chart, Condition, Content, Event, EventKind, Frame, Instance, Interval,
    Item, Message, Operator, Target, Time, Window, to_name,
};

/// The kind of the instance that stands for the environment.
pub const ENVIRONMENT: &str = "environment";

/// The action that tells a discard from an input.
pub const DISCARD: &str = "discard";

/// A chart with more lines or columns than this is not drawn in a terminal unasked.
const SHORT: (usize, usize) = (48, 120);

/// A run, and the kind and message of what it leads to.
#[derive(Clone, Copy)]
pub struct TraceChart<'a> {
    /// The system that runs.
    pub system: &'a System,
    /// Its steps.
    pub trace: &'a Trace,
    /// What they lead to.
    pub outcome: Option<(&'a str, &'a str)>,
}

impl TraceChart<'_> {
    /// The most steps that a short chart can have.
    pub const SHORT_STEPS: usize = 2 * SHORT.0;

    /// Z.120 text.
    pub fn z120(self) -> String {
        let note =
            self.outcome.map(|(kind, message)| format!("/* {kind}: {} */\n", message.replace("*/", "* /")));
        format!("{}{}", note.unwrap_or_default(), self.chart(true))
    }

    /// An `svg` element.
    pub fn svg(self) -> String {
        draw::svg([draw::picture(&self.chart(false), &self.notes(true))])
    }

    /// A drawing for a terminal.
    pub fn text(self) -> String {
        draw::text(&self.chart(false), &self.notes(true))
    }

    /// The drawing, if it fits a terminal and has a signal in it.
    pub fn short_text(self) -> Option<String> {
        let is_signal = |it: &checker::Event| matches!(it.kind, Told::Output { .. });
        if self.trace.steps.len() > Self::SHORT_STEPS
            || !self.trace.steps.iter().flat_map(|it| &it.events).any(is_signal)
        {
            return None;
        }
        let text = draw::text(&self.chart(false), &self.notes(false));
        let fits = text.lines().count() <= SHORT.0 && text.lines().all(|it| it.chars().count() <= SHORT.1);
        fits.then(|| textwrap::indent(&text, "    "))
    }

    fn notes(self, is_marked: bool) -> Notes {
        let steps = &self.trace.steps;
        let cut = steps.last().filter(|it| it.is_cut).map(|_| span(steps.len() - 1));
        let mark = |(kind, message)| Mark {
            spans: [span(steps.len())].into_iter().chain(cut).collect(),
            text: format!("{kind}: {message}"),
        };
        let margin = (0..steps.len()).map(|at| (span(at), (at + 1).to_string()));
        Notes {
            marks: self.outcome.filter(|_| is_marked).map(mark).into_iter().collect(),
            margin: margin.collect(),
        }
    }

    /// A drawing has a line for the passing of time, and needs no `times` on its events.
    fn chart(self, times: bool) -> Chart {
        let mut builder = Builder::new(self.system, self.trace);
        let mut loop_start = None;
        for (at, step) in self.trace.steps.iter().enumerate() {
            if self.trace.loop_start == Some(at) {
                loop_start = Some(builder.items.len());
                builder.has_ticked = false;
            }
            builder.is_timed = times && loop_start.is_none();
            builder.step(at, step);
        }
        builder.finish(loop_start);
        let Builder { instances, mut items, .. } = builder;
        if let Some(start) = loop_start.filter(|_| !instances.is_empty()) {
            let content = Content::Inline(Operator::Loop(None, None), vec![items.split_off(start)]);
            let frame = Frame {
                label: None,
                content,
                bounds: Vec::new(),
                span: span(self.trace.loop_start.unwrap_or_default()),
            };
            items.push(Item::Frame((0..instances.len()).collect(), frame));
        }
        let end = span(self.trace.steps.len());
        items.extend(
            (self.trace.loop_start == Some(self.trace.steps.len()))
                .then(|| Item::Note("nothing more happens".to_owned(), end)),
        );
        items.extend(self.outcome.map(|(kind, _)| Item::Note(kind.to_owned(), end)));
        Chart {
            name: to_name(&self.system.model.name),
            span: end,
            body: Body::Basic(Basic { instances, items }),
        }
    }
}

fn span(step: usize) -> Span {
    Span { start: step as u32, end: step as u32 + 1, ..Span::default() }
}

fn message(signal: &Signal) -> Message {
    Message { name: to_name(&signal.name), id: None, arguments: signal.values.clone() }
}

fn time(amount: Rational) -> Option<Time> {
    Time::parse(&Decimal(amount).to_string())
}

/// The position of the process of an instance such as `user[2]`.
pub fn process_of(model: &Model, instance: &str) -> Option<usize> {
    let find = |name: &str| model.processes.iter().position(|it| it.name == name);
    find(instance).or_else(|| find(instance.rsplit_once('[')?.0))
}

/// The instance that sets or resets a timer at `place`: the one that moves, or one that it has called.
pub fn timer_owner<'s>(model: &Model, step: &'s TraceStep, place: Option<Place>) -> &'s str {
    let callees = step
        .events
        .iter()
        .filter_map(|it| if let Told::Call { instance, .. } = &it.kind { Some(instance) } else { None });
    let has_it = |instance: &&String| {
        let bodies = process_of(model, instance).into_iter().flat_map(|at| &model.processes[at].bodies);
        bodies.flat_map(|it| &it.nodes).any(|it| Some(it.place) == place)
    };
    callees.into_iter().find(has_it).unwrap_or(&step.actor)
}

/// A signal that has been sent and not yet consumed.
struct Pending<'a> {
    signal: &'a Signal,
    sender: usize,
    /// The instance or channel that has it.
    holder: &'a str,
    is_in_channel: bool,
    /// The position of its output among the items.
    item: usize,
}

struct Builder<'a> {
    system: &'a System,
    instances: Vec<Instance>,
    /// The instance for each name in the trace.
    columns: HashMap<&'a str, usize>,
    items: Vec<Item>,
    pending: Vec<Pending<'a>>,
    /// For each signal that was consumed: the items of its output and input, and its sender, receiver and name.
    consumed: Vec<(usize, usize, (usize, &'a str, &'a str))>,
    /// The running timers: the item that sets each, and when.
    timers: HashMap<(usize, String), (usize, Rational)>,
    now: Rational,
    at: usize,
    /// Whether the last item is the passing of time.
    has_ticked: bool,
    is_timed: bool,
}

impl<'a> Builder<'a> {
    fn new(system: &'a System, trace: &'a Trace) -> Self {
        let (model, mut names) = (&system.model, BTreeSet::new());
        for step in &trace.steps {
            names.extend((!matches!(step.id.actor, Actor::Channel(_) | Actor::Time)).then_some(&step.actor));
            for event in &step.events {
                match &event.kind {
                    Told::Output { sender, to, .. } if !matches!(step.id.actor, Actor::Channel(_)) => {
                        names.extend(to.iter().chain([sender]))
                    }
                    Told::Output { to: instance, .. } | Told::Create { instance, .. } => {
                        names.extend(instance)
                    }
                    Told::Call { instance, .. } | Told::Enter { instance, .. } => names.extend([instance]),
                    _ => {}
                }
            }
        }
        let mut known: Vec<_> =
            names.into_iter().map(|name| (process_of(model, name), name.len(), name.as_str())).collect();
        known.retain(|it| it.0.is_some() || it.2 == "env");
        known.sort_unstable();
        let (mut instances, mut taken) = (Vec::new(), BTreeSet::new());
        for (process, _, name) in &known {
            let mut name = to_name(if process.is_some() { name } else { ENVIRONMENT });
            while !taken.insert(name.to_lowercase()) {
                name.push('_');
            }
            let kind = process.map_or(ENVIRONMENT.to_owned(), |at| {
                format!("process {}", to_name(&model.processes[at].name))
            });
            instances.push(Instance { name, kind: Some(kind), span: Span::default() });
        }
        let columns = known.iter().map(|it| it.2).zip(0..).collect();
        let (items, pending, consumed, timers, now) = Default::default();
        Self {
            system,
            instances,
            columns,
            items,
            pending,
            consumed,
            timers,
            now,
            at: 0,
            has_ticked: false,
            is_timed: false,
        }
    }

    fn address(&self, instance: usize) -> Address {
        Address::Instance(self.instances[instance].name.clone())
    }

    fn push(&mut self, instance: &str, kind: EventKind) {
        let Some(&instance) = self.columns.get(instance) else { return };
        let mut event = Event::new(instance, kind, span(self.at));
        if let Some(now) = time(self.now).filter(|_| std::mem::take(&mut self.has_ticked) && self.is_timed) {
            let window = Window::Known(vec![Interval::closed(now, now)]);
            event.bounds.push(Bound { side: None, target: Target::Start, window, span: event.span });
        }
        self.items.push(Item::Event(event));
    }

    fn state(&mut self, instance: &str, state: &str) {
        let condition = Condition { names: vec![to_name(state)], is_guard: false, span: span(self.at) };
        self.items.extend(self.columns.get(instance).map(|at| Item::Condition(vec![*at], condition)));
    }

    /// Says where an output went.
    fn settle(&mut self, item: usize, address: Address, remark: Option<String>) {
        if let Some(Item::Event(Event { kind: EventKind::Output(_, to), comment, .. })) =
            self.items.get_mut(item)
        {
            (*to, *comment) = (address, remark);
        }
    }

    fn step(&mut self, at: usize, step: &'a TraceStep) {
        (self.at, self.now) = (at, parse_decimal(&step.time).unwrap_or(self.now));
        let (actor, model) = (step.actor.as_str(), &self.system.model);
        for event in &step.events {
            match &event.kind {
                Told::Output { to, is_refused, .. } if matches!(step.id.actor, Actor::Channel(_)) => {
                    if let Some(oldest) =
                        self.pending.iter().position(|it| it.is_in_channel && it.holder == actor)
                    {
                        let pending = self.pending.remove(oldest);
                        self.deliver(pending, to.as_deref(), *is_refused);
                    }
                }
                Told::Output { signal, sender, to, is_refused } => {
                    let Some(&from) = self.columns.get(sender.as_str()).or(self.columns.get(actor)) else {
                        continue;
                    };
                    let owner = if self.columns.contains_key(sender.as_str()) { sender } else { actor };
                    self.push(owner, EventKind::Output(message(signal), Address::Missing(None)));
                    let pending = Pending {
                        signal,
                        sender: from,
                        holder: "",
                        is_in_channel: false,
                        item: self.items.len() - 1,
                    };
                    self.deliver(pending, to.as_deref(), *is_refused);
                }
                Told::Input { signal, sender } => self.consume(actor, signal, sender),
                Told::Discard { signal, sender } => {
                    self.consume(actor, signal, sender);
                    self.push(actor, EventKind::Action(DISCARD.to_owned()));
                }
                Told::Set { timer, after } => self.set(timer_owner(model, step, event.place), timer, after),
                Told::Reset { timer } => {
                    let owner = timer_owner(model, step, event.place);
                    self.end_timer(owner, timer);
                    self.push(owner, EventKind::StopTimer(message(timer)));
                }
                Told::Expire { timer, is_refused: true } => {
                    self.push(actor, EventKind::Action(format!("{timer} is lost at the full port")))
                }
                Told::Create { instance: Some(created), .. }
                    if let Some(&created) = self.columns.get(created.as_str()) =>
                {
                    let name = self.instances[created].name.clone();
                    self.push(actor, EventKind::Create(Message { name, ..Message::default() }));
                }
                Told::Create { process, .. } => {
                    self.push(actor, EventKind::Action(format!("no room for another {process}")))
                }
                Told::Call { procedure, instance } => {
                    if let (Some(&from), Some(&to)) =
                        (self.columns.get(actor), self.columns.get(instance.as_str()))
                    {
                        self.push(actor, EventKind::Output(message(procedure), self.address(to)));
                        self.push(instance, EventKind::Input(message(procedure), self.address(from)));
                    }
                }
                Told::Enter { instance, state } => self.state(instance, state),
                Told::Stop => self.push(actor, EventKind::Stop),
                Told::Spontaneous => self.push(actor, EventKind::Action("input NONE".to_owned())),
                Told::Write { text } => {
                    self.push(actor, EventKind::Action(format!("write {}", text.trim_end())))
                }
                Told::Tick { duration, .. } => self.tick(duration),
                Told::Start
                | Told::Resume
                | Told::Continuous
                | Told::Expire { .. }
                | Told::Branch { .. }
                | Told::Pick { .. } => {}
            }
        }
        if step.is_cut && !step.events.iter().any(|it| it.kind == Told::Stop) {
            self.push(actor, EventKind::Action("cut short".to_owned()));
        }
        step.to.iter().filter(|_| step.to != step.from).for_each(|state| self.state(actor, state));
    }

    fn deliver(&mut self, pending: Pending<'a>, to: Option<&'a str>, is_refused: bool) {
        let receiver = to.and_then(|it| self.columns.get(it).copied());
        let missing = Address::Missing(receiver.map(|it| self.instances[it].name.clone()));
        match (to, receiver) {
            (None, _) => self.settle(pending.item, missing, Some("it reaches nobody".to_owned())),
            _ if is_refused => self.settle(pending.item, missing, Some("the queue is full".to_owned())),
            (Some("env"), Some(environment)) => {
                self.settle(pending.item, self.address(environment), None);
                self.push("env", EventKind::Input(message(pending.signal), self.address(pending.sender)));
            }
            (Some(holder), _) => {
                let remark = if receiver.is_some() {
                    "not consumed".to_owned()
                } else {
                    format!("in the channel {holder}")
                };
                self.settle(pending.item, missing, Some(remark));
                self.pending.push(Pending { holder, is_in_channel: receiver.is_none(), ..pending });
            }
        }
    }

    fn consume(&mut self, actor: &'a str, signal: &'a Signal, sender: &str) {
        let is_here = |it: &Pending| !it.is_in_channel && it.holder == actor && it.signal.name == signal.name;
        let is_exact =
            |it: &Pending| is_here(it) && it.signal == signal && self.columns.get(sender) == Some(&it.sender);
        let found = self.pending.iter().position(is_exact).or_else(|| self.pending.iter().position(is_here));
        if let (Some(at), Some(&receiver)) = (found, self.columns.get(actor)) {
            let pending = self.pending.remove(at);
            self.settle(pending.item, self.address(receiver), None);
            self.consumed.push((pending.item, self.items.len(), (pending.sender, actor, &signal.name)));
            self.push(actor, EventKind::Input(message(pending.signal), self.address(pending.sender)));
        } else if self
            .system
            .model
            .signals
            .iter()
            .any(|it| it.name == signal.name && it.kind == if_ir::SignalKind::Timer)
        {
            self.end_timer(actor, signal);
            self.push(actor, EventKind::Timeout(message(signal)));
        } else {
            self.push(actor, EventKind::Input(message(signal), Address::Missing(None)));
        }
    }

    fn set(&mut self, owner: &str, timer: &Signal, after: &str) {
        self.end_timer(owner, timer);
        let after = Time::parse(after)
            .filter(|_| self.system.options.timers != Timers::Any)
            .map(|it| it.max(Time(0)));
        self.push(
            owner,
            EventKind::StartTimer(
                message(timer),
                after.map(|it| Window::Known(vec![Interval::closed(it, it)])),
            ),
        );
        self.timers.extend(
            self.columns.get(owner).map(|at| ((*at, timer.to_string()), (self.items.len() - 1, self.now))),
        );
    }

    /// The signal of a timer may wait in the port, but a timer of Z.120 lasts until its timeout.
    fn end_timer(&mut self, owner: &str, timer: &Signal) {
        if let Some((item, since)) =
            self.columns.get(owner).and_then(|at| self.timers.remove(&(*at, timer.to_string())))
            && let Item::Event(Event { kind: EventKind::StartTimer(_, Some(Window::Known(all))), .. }) =
                &mut self.items[item]
            && let Some((high, age)) = all[0].high.as_mut().zip(time(self.now - since))
        {
            high.time = high.time.max(age);
        }
    }

    /// A run of ticks is one line.
    fn tick(&mut self, duration: &str) {
        let first = self.items.pop_if(|it| self.has_ticked && matches!(it, Item::Note(..)));
        let start = if let Some(Item::Note(_, span)) = first { span } else { span(self.at) };
        self.now += parse_decimal(duration).unwrap_or_default();
        self.items.push(Item::Note(format!("NOW = {}", Decimal(self.now)), start));
        self.has_ticked = true;
    }

    /// What a loop leaves for its next round is not lost.
    fn finish(&mut self, loop_start: Option<usize>) {
        let Some(start) = loop_start else { return };
        let mut awaited: Vec<_> =
            self.consumed.iter().filter(|it| it.0 < start && it.1 >= start).map(|it| it.2).collect();
        for pending in std::mem::take(&mut self.pending).into_iter().filter(|it| it.item >= start) {
            let fits = |it: &(usize, &str, &str)| {
                (it.0, it.2) == (pending.sender, &pending.signal.name)
                    && (pending.is_in_channel || it.1 == pending.holder)
            };
            if let Some(at) = awaited.iter().position(fits) {
                let receiver = self.columns[awaited.remove(at).1];
                self.settle(pending.item, self.address(receiver), Some("for the next round".to_owned()));
            }
        }
    }
}
