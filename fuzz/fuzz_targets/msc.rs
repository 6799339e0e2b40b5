//! Z.120 charts.

#![no_main]

sdlv_fuzz::target!(sdlv_fuzz::charts);
