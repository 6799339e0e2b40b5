//! A state as a vector of ids: an instance and a port for each slot, then the channels, then the globals.

use super::interner::Interner;
use super::{Reader, Writer, decode, encode, version_1};
use crate::{Globals, Instance, Interpreter, Message, Slot, State, Tuning};

/// The id of an empty slot, port or channel.
pub(crate) const EMPTY: u32 = 0;

/// The id of a [`Message`].
pub(crate) type MessageId = u32;

/// A new id for one position of a vector.
#[derive(Clone, Copy)]
pub(crate) struct Update {
    pub at: u32,
    pub id: u32,
}

impl Update {
    #[inline]
    pub fn new(at: usize, id: u32) -> Self {
        Self { at: at as u32, id }
    }

    /// The id at a position of `source` after `changes`, of which a later one wins.
    #[inline]
    pub fn id_after(source: &[u32], changes: &[Self], at: usize) -> u32 {
        changes.iter().rfind(|it| it.at == at as u32).map_or(source[at], |it| it.id)
    }
}

/// Ports are interned apart from their instances, so that a long port does not multiply the instance's ids.
pub(crate) struct Components {
    instances: Vec<Interner<Box<[u8]>>>,
    queues: Vec<Interner<Box<[MessageId]>>>,
    messages: Interner<Message>,
    globals: Interner<Globals>,
    /// That of the search, for the memos of these ids.
    pub tuning: Tuning,
}

impl Components {
    pub fn new(interpreter: &Interpreter, tuning: Tuning) -> Self {
        let (slots, channels) = (interpreter.slot_count(), interpreter.model.channels.len());
        let components = Self {
            instances: std::iter::repeat_with(Interner::default).take(slots).collect(),
            queues: std::iter::repeat_with(Interner::default).take(slots + channels).collect(),
            messages: Interner::default(),
            globals: Interner::default(),
            tuning,
        };
        (0..slots).for_each(|slot| _ = components.instance_id(slot, None));
        (0..slots + channels).for_each(|queue| _ = components.queue_id(queue, &[]));
        components
    }

    /// The length of a state's vector.
    pub fn width(&self) -> usize {
        self.instances.len() + self.queues.len() + 1
    }

    /// Where the instance of `slot` stands in the vector.
    #[inline]
    pub fn of_instance(slot: Slot) -> usize {
        2 * slot
    }

    /// Where a port or channel stands in the vector.
    #[inline]
    pub fn of_queue(&self, queue: usize) -> usize {
        queue + (queue + 1).min(self.instances.len())
    }

    /// The port or channel at a position of the vector, or the slot of the instance there.
    pub fn unit_at(&self, at: usize) -> usize {
        if at < 2 * self.instances.len() { at / 2 } else { at - self.instances.len() }
    }

    /// Whether an instance stands at this position of the vector.
    pub fn is_instance(&self, at: usize) -> bool {
        at < 2 * self.instances.len() && at.is_multiple_of(2)
    }

    /// The id of the instance of a unit in `vector`, where a channel counts as an empty slot.
    #[inline]
    pub fn instance_in(&self, vector: &[u32], unit: usize) -> u32 {
        if unit < self.instances.len() { vector[Self::of_instance(unit)] } else { EMPTY }
    }

    /// Where the globals stand in the vector.
    pub fn of_globals(&self) -> usize {
        self.width() - 1
    }

    /// How many ids each position of the vector has so far.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![self.globals.len(); self.width()];
        self.instances.iter().enumerate().for_each(|(slot, it)| counts[Self::of_instance(slot)] = it.len());
        self.queues.iter().enumerate().for_each(|(queue, it)| counts[self.of_queue(queue)] = it.len());
        counts
    }

    pub fn instance_id(&self, slot: Slot, instance: Option<&Instance>) -> u32 {
        let bytes = encode(&instance);
        self.instances[slot].intern(&bytes[..], || bytes[..].into())
    }

    pub fn instance(&self, slot: Slot, id: u32) -> Option<Instance> {
        decode(self.instances[slot].get(id))
    }

    pub fn queue_id(&self, queue: usize, ids: &[MessageId]) -> u32 {
        self.queues[queue].intern(ids, || ids.into())
    }

    pub fn queue(&self, queue: usize, id: u32) -> &[MessageId] {
        self.queues[queue].get(id)
    }

    pub fn message_id(&self, message: &Message) -> MessageId {
        self.messages.intern(message, || message.clone())
    }

    pub fn message(&self, id: MessageId) -> &Message {
        self.messages.get(id)
    }

    pub fn messages(&self, queue: usize, id: u32) -> Vec<Message> {
        self.queue(queue, id).iter().map(|id| self.message(*id).clone()).collect()
    }

    pub fn messages_id(&self, queue: usize, messages: &[Message]) -> u32 {
        self.queue_id(queue, &messages.iter().map(|message| self.message_id(message)).collect::<Vec<_>>())
    }

    pub fn globals_id(&self, globals: &Globals) -> u32 {
        self.globals.intern(globals, || globals.clone())
    }

    pub fn globals(&self, id: u32) -> &Globals {
        self.globals.get(id)
    }

    /// The part with this id at a position of the vector, in bytes that do not depend on any id.
    pub fn encode_part(&self, at: usize, id: u32) -> Vec<u8> {
        match self.unit_at(at) {
            _ if at == self.of_globals() => encode(self.globals(id)),
            slot if self.is_instance(at) => self.instances[slot].get(id).to_vec(),
            queue => encode(&self.messages(queue, id)),
        }
    }

    /// The id of what [`Self::encode_part`] gave; `None` if the bytes are no such part.
    pub fn decode_part(&self, at: usize, bytes: &[u8]) -> Option<u32> {
        use postcard::from_bytes as read;
        Some(match self.unit_at(at) {
            _ if at > self.of_globals() => return None,
            _ if at == self.of_globals() => self.globals_id(&read(bytes).ok()?),
            slot if self.is_instance(at) => self.instance_id(slot, read::<Option<_>>(bytes).ok()?.as_ref()),
            queue => self.messages_id(queue, &read::<Vec<_>>(bytes).ok()?),
        })
    }

    pub fn save(&self, writer: &mut Writer) {
        self.instances.iter().for_each(|it| it.save(writer));
        self.queues.iter().for_each(|it| it.save(writer));
        self.messages.save(writer);
        self.globals.save(writer);
    }

    /// Gives each part the id that it had. No search may have begun.
    pub fn restore(&self, reader: &mut Reader) -> Option<()> {
        self.instances.iter().try_for_each(|it| it.restore(reader))?;
        self.queues.iter().try_for_each(|it| it.restore(reader))?;
        self.messages.restore(reader)?;
        self.globals.restore(reader)
    }

    /// The same from a checkpoint of version 1, of a search under these `options`.
    pub fn restore_version_1(&self, reader: &mut Reader, options: &if_ir::Options) -> Option<()> {
        self.instances.iter().try_for_each(|it| it.migrate(reader, version_1::instance))?;
        self.queues.iter().try_for_each(|it| it.restore(reader))?;
        self.messages.migrate(reader, |old| Some(version_1::message(old, options.marks_unexpected())))?;
        self.globals.migrate(reader, |old| Some(version_1::globals(old)))
    }

    /// The whole state that a vector stands for.
    pub fn state(&self, ids: &[u32]) -> State {
        let instances =
            (0..self.instances.len()).map(|slot| self.instance(slot, ids[Self::of_instance(slot)]));
        let queues = (0..self.queues.len()).map(|queue| self.messages(queue, ids[self.of_queue(queue)]));
        let globals = self.globals(ids[self.of_globals()]).clone();
        State { instances: instances.collect(), queues: queues.collect(), globals }
    }

    /// The vector of a whole state.
    pub fn ids(&self, state: &State) -> Vec<u32> {
        let mut ids = vec![EMPTY; self.width()];
        self.differences(None, state, |at, id| ids[at] = id);
        ids
    }

    /// Tells the position and id of each component of `state` that differs from `old`.
    pub fn differences(&self, old: Option<&State>, state: &State, mut change: impl FnMut(usize, u32)) {
        for (slot, instance) in state.instances.iter().enumerate() {
            if old.is_none_or(|old| old.instances[slot] != *instance) {
                change(Self::of_instance(slot), self.instance_id(slot, instance.as_ref()));
            }
        }
        for (queue, messages) in state.queues.iter().enumerate() {
            if old.is_none_or(|old| old.queues[queue] != *messages) {
                change(self.of_queue(queue), self.messages_id(queue, messages));
            }
        }
        if old.is_none_or(|old| old.globals != state.globals) {
            change(self.of_globals(), self.globals_id(&state.globals));
        }
    }
}
