//! The `sdlv` program.

fn main() {}
