//! The program as its users run it.

mod batch;
mod cases;
mod charts;
mod explain;
mod external;
mod files;
mod limits;
mod opengeode;
mod pictures;
mod pragmadev;
mod reports;
mod scenarios;
mod search;
mod settings;
mod simulate;
mod spin;
mod support;
mod traces;
#[cfg(unix)]
mod tutorial;
