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

/// Runs `work` on a stack of `size` bytes, or on the present one if the address space has no room for that.
pub fn on_stack_of<T>(size: usize, work: impl FnOnce() -> T) -> T {
    // `stacker` panics where it gets no memory, so this asks first.
    let has_room = std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(size + STACK_SIZE).is_ok();
    if has_room { stacker::grow(size, work) } else { work() }
}
