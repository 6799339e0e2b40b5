//! Room for deep recursion.

/// What the deepest recursion takes in a build without optimisation. The parsers, lowering and the interpreter each
/// limit their depth to fit it.
const NEEDED: usize = 64 << 20;

/// A thread with a stack of this size never needs a second one.
pub const STACK_SIZE: usize = NEEDED + (1 << 20);

/// Runs `work` with room for the deepest recursion, on whatever thread calls it.
pub fn on_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(NEEDED, STACK_SIZE, work)
}
