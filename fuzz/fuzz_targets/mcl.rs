//! An `.aut` file, and a formula of MCL about it.

#![no_main]

sdlv_fuzz::target!(sdlv_fuzz::graph);
