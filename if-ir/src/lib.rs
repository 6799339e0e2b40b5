//! The flat model of an SDL system that sdlv's back ends share.
