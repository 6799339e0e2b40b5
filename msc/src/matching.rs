//! Which output belongs to which input.

use std::collections::{HashMap, VecDeque};

use crate::{Address, EventKind, Message};

/// For each event, given with the name of its instance, the other end of its message.
///
/// Messages of one name between two instances are paired in order, those with equal values first.
pub fn partners(events: &[Option<(&str, &EventKind)>]) -> Vec<Option<usize>> {
    let mut partners = vec![None; events.len()];
    let spellings: [fn(&Message) -> String; 3] = [
        |it| format!("{}({})", it.name, it.arguments.join(",").replace(' ', "")),
        |it| it.name.clone(),
        |it| it.name.to_lowercase(),
    ];
    for spelling in spellings {
        let open: Vec<_> = (0..events.len()).filter(|&at| partners[at].is_none()).collect();
        let mut sent: HashMap<_, VecDeque<usize>> = HashMap::new();
        for &at in &open {
            if let Some((from, EventKind::Output(message, Address::Instance(to)))) = events[at] {
                sent.entry((from, to.as_str(), spelling(message), &message.id)).or_default().push_back(at);
            }
        }
        for &at in &open {
            if let Some((to, EventKind::Input(message, Address::Instance(from)))) = events[at]
                && let Some(queue) = sent.get_mut(&(from.as_str(), to, spelling(message), &message.id))
                && let Some(output) = queue.pop_front()
            {
                (partners[at], partners[output]) = (Some(output), Some(at));
            }
        }
    }
    through_gates(events, &mut partners);
    partners
}

/// Pairs the messages that pass a gate. A gate matches any instance, and within a referenced chart the
/// address may be just `env`.
fn through_gates(events: &[Option<(&str, &EventKind)>], partners: &mut [Option<usize>]) {
    let fits = |address: &Address, instance: &str| match address {
        Address::Instance(name) => name == instance,
        other => !matches!(other, Address::Missing(_)),
    };
    let is_gate = |address: &Address| matches!(address, Address::Gate(_));
    let is_named = |address: &Address| matches!(address, Address::Instance(_));
    let are_partners = |output: usize, input: usize| match (events[output], events[input]) {
        (Some((sender, EventKind::Output(sent, to))), Some((receiver, EventKind::Input(got, from)))) => {
            let is_joined = to.is_inner_gate()
                || from.is_inner_gate()
                || is_gate(to) && is_named(from)
                || is_named(to) && is_gate(from);
            is_joined && fits(to, receiver) && fits(from, sender) && sent.name.eq_ignore_ascii_case(&got.name)
        }
        _ => false,
    };
    for at in 0..events.len() {
        let has_gate = matches!(events[at].and_then(|(_, kind)| kind.message()), Some((_, Address::Gate(_))));
        if has_gate
            && partners[at].is_none()
            && let Some(other) = (0..events.len())
                .find(|&it| partners[it].is_none() && (are_partners(at, it) || are_partners(it, at)))
        {
            (partners[at], partners[other]) = (Some(other), Some(at));
        }
    }
}
