//! The explicit-state model checker of sdlv.
