//! SDL/PR and formulas. The dialect is recognised, as the program does it.

#![no_main]

sdlv_fuzz::target!(|text| sdlv_fuzz::specification(text, None));
