//! Each snapshot shows a specification from `cases/`, and then its IF or why there is none.

use common::Sources;
use if_ir::{Observe, OnFull, Options, Properties, System, Timers};
use sdl_front::{Settings, analyse};

fn translated(source: &str, options: Options) -> String {
    let analysis = analyse(&Sources::single("case.pr", source), &Settings::default());
    let model = analysis.model.unwrap_or_else(|| panic!("{:?}", analysis.diagnostics));
    let options = Options { observe: Observe::Everything, ..options };
    let output = sdlv_if_back::write(&System::close(model, options, Properties::default()).unwrap())
        .unwrap_or_else(|all| all.iter().map(|it| format!("line {}: {it}\n", it.place.line)).collect());
    format!("{source}\n===== becomes =====\n\n{output}")
}

macro_rules! cases {
    ($($test:ident: $file:literal $(, $option:ident = $value:expr)?;)*) => {$(
        #[test]
        fn $test() {
            let source = include_str!(concat!("cases/", $file));
            insta::assert_snapshot!(translated(source, Options { $($option: $value,)? ..Options::default() }));
        }
    )*};
}

cases! {
    save: "saving.pr";
    enabling_conditions: "conditions.pr";
    continuous_signals: "continuous.pr";
    timers: "timers.pr";
    timers_without_time: "smallest.pr", timers = Timers::Any;
    procedures: "procedures.pr";
    create: "creation.pr";
    delaying_channels: "channels.pr";
    data: "data.pr";
    reserved_names: "names.pr";
    refused_constructs: "refusals.pr";
    refused_interleave: "smallest.pr", interleave = true;
    refused_late: "smallest.pr", late = 1;
    refused_on_full: "smallest.pr", on_full = OnFull::Lose;
}
