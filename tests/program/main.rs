//! The program as its users run it.

mod batch;
mod cases;
mod explain;
mod external;
mod files;
mod limits;
mod reports;
mod settings;
mod support;
mod traces;
