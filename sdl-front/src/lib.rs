//! Reads SDL and lowers it to sdlv's model.
