//! Checks the names in a document, and gives every instance one spelling.

use std::collections::{BTreeSet, HashSet};

use common::{Diagnostic, Span};

use super::misfit;
use crate::chart::{position, reachable};
use crate::{
    Address, Basic, Body, Bound, Chart, Content, Document, Event, EventKind, Frame, Item, Name, Target,
    codes, matching,
};

pub fn resolve(document: &mut Document, errors: &mut Vec<Diagnostic>) {
    spell_instances(document, errors);
    let mut names = HashSet::new();
    for chart in &document.charts {
        if !names.insert(&chart.name) {
            errors.push(unknown(chart.span, format!("there is another chart `{}`", chart.name)));
        }
        labels(chart, errors);
    }
    references(document, errors);
    let roots = document.roots();
    let basics = || {
        document
            .charts
            .iter()
            .filter_map(|it| if let Body::Basic(basic) = &it.body { Some((it, basic)) } else { None })
    };
    let events = |basic: &'_ Basic| {
        basic
            .events()
            .into_iter()
            .map(|it| (basic.instances[it.instance].name.clone(), it.clone()))
            .collect::<Vec<_>>()
    };
    let mut composed = Vec::new();
    for (chart, basic) in basics() {
        let is_flat = !basic.items.iter().any(|it| matches!(it, Item::Frame(..)));
        if is_flat && roots.iter().any(|it| std::ptr::eq(*it, chart)) {
            single_ends(&events(basic), basic, errors);
        } else {
            composed.extend(events(basic));
        }
        after_stop(basic, errors);
    }
    let known: HashSet<_> = basics().flat_map(|it| &it.1.instances).map(|it| it.name.as_str()).collect();
    ends_of_no_kind(&composed, &known, errors);
}

fn unknown(span: Span, message: String) -> Diagnostic {
    Diagnostic::new(codes::NAME, span, message)
}

fn spell_instances(document: &mut Document, errors: &mut Vec<Diagnostic>) {
    let mut everywhere = BTreeSet::new();
    for chart in &document.charts {
        if let Body::Basic(basic) = &chart.body {
            everywhere.extend(basic.instances.iter().map(|it| it.name.clone()));
        }
    }
    let mut outside = HashSet::new();
    for chart in &mut document.charts {
        let Body::Basic(Basic { instances, items }) = &mut chart.body else { continue };
        let own = instances.iter().map(|it| it.name.as_str());
        let find = |name: &str| {
            let mut all = everywhere.iter();
            let elsewhere = || all.find(|it| it.eq_ignore_ascii_case(name)).cloned();
            let here = position(own.clone(), name).map(|at| instances[at].name.clone());
            here.or_else(|| everywhere.get(name).cloned()).or_else(elsewhere)
        };
        each_event(items, &mut |event| {
            let (name, is_created) = match &mut event.kind {
                EventKind::Output(_, Address::Instance(name))
                | EventKind::Input(_, Address::Instance(name)) => (name, false),
                EventKind::Create(created) => (&mut created.name, true),
                _ => return,
            };
            match find(name) {
                Some(spelling) => *name = spelling,
                None if is_created => {
                    errors.push(unknown(event.span, format!("there is no instance `{name}`")))
                }
                None if outside.insert(name.clone()) => {
                    let message =
                        format!("no chart has an instance `{name}`, so it counts as the environment");
                    errors.push(Diagnostic::new(codes::OUTSIDE, event.span, message));
                }
                None => {}
            }
        });
    }
}

fn each_event(items: &mut [Item], visit: &mut impl FnMut(&mut Event)) {
    for item in items {
        match item {
            Item::Event(event) => visit(event),
            Item::Frame(_, Frame { content: Content::Inline(_, operands), .. }) => {
                operands.iter_mut().for_each(|operand| each_event(operand, visit));
            }
            _ => {}
        }
    }
}

fn labels(chart: &Chart, errors: &mut Vec<Diagnostic>) {
    let (mut events, mut frames) = (HashSet::new(), HashSet::new());
    let (mut orders, mut bounds): (Vec<&Name>, Vec<&Bound>) = Default::default();
    match &chart.body {
        Body::High(nodes) => {
            frames.extend(nodes.iter().filter(|it| it.expression().is_some()).map(|it| &it.label));
            bounds.extend(nodes.iter().flat_map(|it| &it.bounds));
        }
        Body::Basic(basic) => {
            for item in basic.all_items() {
                let (label, span, set) = match item {
                    Item::Event(event) => {
                        let is_input = matches!(event.kind, EventKind::Input(..));
                        let unclear =
                            event.bounds.iter().filter(|it| is_input && it.target == Target::Implicit);
                        let message = "name the event that this bound measures to, or write the delay of the message on its output";
                        errors.extend(unclear.map(|it| misfit(it.span, message)));
                        orders.extend(event.before.iter().chain(&event.after));
                        bounds.extend(&event.bounds);
                        (&event.label, event.span, &mut events)
                    }
                    Item::Frame(_, frame) => {
                        bounds.extend(&frame.bounds);
                        (&frame.label, frame.span, &mut frames)
                    }
                    _ => continue,
                };
                if let Some(label) = label.as_ref().filter(|label| !set.insert(*label)) {
                    errors.push(unknown(span, format!("there is another label `{label}`")));
                }
            }
        }
    }
    let uses =
        orders.into_iter().map(|it| (it, None)).chain(bounds.iter().filter_map(|it| it.target.label()));
    for (Name { text, span }, side) in uses {
        let message = match (side, events.contains(text), frames.contains(text)) {
            (None, true, _) | (Some(_), _, true) => continue,
            (None, _, true) => format!("`{text}` is no event; a bound can name its `top` or `bottom`"),
            (None, ..) => format!("no event of `{}` has the label `{text}`", chart.name),
            _ => format!("no reference or inline expression of `{}` has the label `{text}`", chart.name),
        };
        errors.push(unknown(*span, message));
    }
}

fn references(document: &Document, errors: &mut Vec<Diagnostic>) {
    let find = |name: &Name| position(document.charts.iter().map(|it| it.name.as_str()), &name.text);
    let uses: Vec<Vec<_>> = document
        .charts
        .iter()
        .map(|chart| chart.references().into_iter().map(|it| (it, find(it))).collect())
        .collect();
    let next = |at: usize| uses[at].iter().filter_map(|it| it.1);
    for (at, chart) in document.charts.iter().enumerate() {
        let missing = uses[at].iter().filter(|it| it.1.is_none());
        errors.extend(
            missing.map(|(name, _)| unknown(name.span, format!("there is no chart `{}`", name.text))),
        );
        if reachable(uses.len(), next(at), next)[at] {
            errors.push(misfit(chart.span, format!("`{}` refers to itself; use a loop instead", chart.name)));
        }
    }
}

fn after_stop(basic: &Basic, errors: &mut Vec<Diagnostic>) {
    let mut has_stopped = vec![false; basic.instances.len()];
    for item in &basic.items {
        if let Item::Event(event) = item
            && std::mem::replace(&mut has_stopped[event.instance], event.kind == EventKind::Stop)
        {
            errors.push(misfit(
                event.span,
                format!("`{}` has stopped before this", basic.instances[event.instance].name),
            ));
        }
    }
}

/// In a chart that stands alone and has no choices, every message between two instances has both its ends.
fn single_ends(events: &[(String, Event)], basic: &Basic, errors: &mut Vec<Diagnostic>) {
    let named: Vec<_> =
        events.iter().map(|(instance, event)| Some((instance.as_str(), &event.kind))).collect();
    for ((_, event), partner) in events.iter().zip(matching::partners(&named)) {
        if let (Some((_, Address::Instance(peer))), None) = (event.kind.message(), partner)
            && basic.instances.iter().any(|it| it.name == *peer)
        {
            errors.push(unmatched(event, peer));
        }
    }
}

/// Where charts are composed, the other end may be in any of them, or behind a gate.
fn ends_of_no_kind(events: &[(String, Event)], known: &HashSet<&str>, errors: &mut Vec<Diagnostic>) {
    let key = |own: &str, peer: Option<&str>, event: &Event, is_output: bool| {
        let message = event.kind.message()?.0;
        let id = peer.and(message.id.clone());
        Some((own.to_owned(), peer.map(str::to_owned), message.name.to_lowercase(), id, is_output))
    };
    let is_output = |event: &Event| matches!(event.kind, EventKind::Output(..));
    let ends = events.iter().filter_map(|(own, event)| match event.kind.message()?.1 {
        Address::Instance(peer) => key(own, Some(peer), event, is_output(event)),
        Address::Gate(_) => key(own, None, event, is_output(event)),
        _ => None,
    });
    let ends: HashSet<_> = ends.collect();
    for (own, event) in events {
        if let Some((_, Address::Instance(peer))) = event.kind.message()
            && known.contains(peer.as_str())
            && ![Some(own.as_str()), None]
                .into_iter()
                .filter_map(|it| key(peer, it, event, !is_output(event)))
                .any(|it| ends.contains(&it))
        {
            errors.push(unmatched(event, peer));
        }
    }
}

fn unmatched(event: &Event, peer: &str) -> Diagnostic {
    let (verb, cure) = match event.kind {
        EventKind::Output(..) => ("consumes", format!("to lost {peer}")),
        _ => ("sends", format!("from found {peer}")),
    };
    let name = event.kind.message().map(|it| it.0.name.as_str()).unwrap_or_default();
    Diagnostic::new(
        codes::UNMATCHED,
        event.span,
        format!("`{peer}` never {verb} this `{name}`; if that is meant, write `{cure}`"),
    )
}
