//! OpenGEODE's models with their ASN.1, TASTE's views, stop conditions and observers.

#![no_main]

use sdl_front::Dialect;

sdlv_fuzz::target!(|text: &str| {
    let dialect = if text.contains(sdl_front::taste::VIEW) { Dialect::Taste } else { Dialect::OpenGeode };
    sdlv_fuzz::specification(text, Some(dialect))
});
