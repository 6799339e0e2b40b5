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
<<<<<<< HEAD
mod search;
=======
mod scenarios;
>>>>>>> b8625fd (Check a system against scenarios and TASTE's property charts)
mod settings;
mod simulate;
mod spin;
mod support;
mod traces;
#[cfg(unix)]
mod tutorial;
