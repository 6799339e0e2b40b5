//! PragmaDev's projects and diagrams, with standard ASN.1.

#![no_main]

sdlv_fuzz::target!(|text| sdlv_fuzz::specification(text, Some(sdl_front::Dialect::PragmaDev)));
