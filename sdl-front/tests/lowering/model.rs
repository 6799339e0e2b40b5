//! What the model holds that no trace shows.

use if_ir::{Action, ExprKind, Model, Rational, Receiver, SortId, Value};

use crate::model_of;

const STATIONS: &str = "
SYSTEM stations;
  SIGNAL request, data, up;
  BLOCK TYPE Station;
    GATE user IN WITH request; OUT WITH up;
    GATE line IN WITH data; OUT WITH data;
    PROCESS coder (1, 1);
      TIMER t;
      START; NEXTSTATE idle;
      STATE idle; INPUT request; OUTPUT data VIA line; OUTPUT up; NEXTSTATE busy;
      STATE busy; SAVE *;
    ENDPROCESS;
  ENDBLOCK TYPE;
  BLOCK left: Station;
  BLOCK right: Station;
  CHANNEL access FROM ENV TO left VIA user WITH request; FROM left VIA user TO ENV WITH up; ENDCHANNEL;
  CHANNEL outlet FROM right VIA user TO ENV WITH up; ENDCHANNEL;
  CHANNEL wire FROM left VIA line TO right VIA line WITH data; FROM right VIA line TO left VIA line WITH data;
  ENDCHANNEL;
ENDSYSTEM;";

/// Each output as `sender: signal [channels] receivers`.
fn outputs(model: &Model) -> Vec<String> {
    let mut lines = Vec::new();
    for process in &model.processes {
        for node in &process.main().nodes {
            let Action::Output { signal, routes, .. } = &node.action else { continue };
            for route in routes.iter().map(|&it| &model.routes[it]) {
                let channels: Vec<_> =
                    route.channels.iter().map(|&it| &model.channels[it].name[..]).collect();
                let receivers = route.receivers.iter().map(|receiver| match receiver {
                    Receiver::Environment => "ENV",
                    Receiver::Process(id) => &model.processes[*id].name,
                });
                let (signal, receivers) =
                    (&model.signals[*signal].name, receivers.collect::<Vec<_>>().join(" "));
                lines.push(format!("{}: {signal} [{}] {receivers}", process.name, channels.join(", ")));
            }
        }
    }
    lines
}

#[test]
fn only_channels_between_blocks_delay() {
    let expected = [
        "left.coder: data [wire from left to right] right.coder",
        "left.coder: up [] ENV",
        "right.coder: data [wire from right to left] left.coder",
        "right.coder: up [] ENV",
    ];
    assert_eq!(outputs(&model_of(STATIONS)), expected);
}

#[test]
fn the_environment_sends_only_what_its_channels_carry() {
    let model = model_of(STATIONS);
    let counts: Vec<_> = model.processes.iter().map(|it| it.from_environment.len()).collect();
    assert_eq!(counts, [1, 0]);
}

#[test]
fn an_asterisk_covers_what_can_arrive_and_the_timers() {
    let model = model_of(STATIONS);
    let saved = model.processes[0].main().states[1].saves.iter().map(|&it| &model.signals[it].name[..]);
    assert_eq!(saved.collect::<Vec<_>>(), ["request", "data", "t"]);
}

fn process(definitions: &str, body: &str) -> String {
    format!("SYSTEM s; {definitions} BLOCK b; PROCESS p (1, 1); {body} ENDPROCESS; ENDBLOCK; ENDSYSTEM;")
}

#[test]
fn scale_factors_are_no_durations() {
    let body = "DCL d Duration; TIMER t; START; SET (NOW + timeout / 4, t); TASK d := d * 0.5; STOP;";
    let model = model_of(&process("SYNONYM timeout Duration = 12;", body));
    let exprs = model.processes[0].main().expressions().flat_map(|(_, expr)| expr.walk());
    let durations: Vec<_> =
        exprs.filter(|it| it.sort == SortId::DURATION).filter_map(|it| it.as_constant()).collect();
    assert_eq!(durations, [&Value::Real(Rational::from(3))]);
}

#[test]
fn a_written_transition_is_one_part() {
    let body = "DCL n Integer := 0; START; NEXTSTATE x; STATE x, y; INPUT a, c;
        DECISION n; (0): (1): NEXTSTATE -; (2 : 3): TASK n := 0; ENDDECISION; NEXTSTATE y;";
    let model = model_of(&process("SIGNAL a, c;", body));
    let parts: Vec<_> = model.processes[0].parts.iter().map(|it| &it.description[..]).collect();
    assert_eq!(parts, ["the start transition of p", "INPUT a, c in state x, y", "the branch (2 : 3)"]);
}

#[test]
fn a_process_has_only_the_procedures_that_it_calls() {
    let procedures =
        "PROCEDURE used; START; RETURN; ENDPROCEDURE; PROCEDURE spare; START; RETURN; ENDPROCEDURE;";
    let model = model_of(&process(procedures, "START; CALL used; CALL used; STOP;"));
    assert_eq!(model.processes[0].bodies.iter().map(|it| &it.name[..]).collect::<Vec<_>>(), ["p", "used"]);
}

#[test]
fn code_without_a_body_is_an_approximation() {
    let sort = "NEWTYPE T LITERALS a; OPERATORS Crc: Integer -> Integer; ENDNEWTYPE;";
    let text = process(sort, "DCL n Integer; START; TASK 'think'; TASK n := crc(1); STOP;");
    let described =
        |model: &Model| model.approximations.iter().map(|it| it.description.clone()).collect::<Vec<_>>();
    let informal = "an informal task does nothing";
    assert_eq!(
        described(&model_of(&text)),
        ["the operator `Crc` has no body, and stands for any result", informal]
    );
    let model = model_of(&text);
    assert!(model.processes[0].main().expressions().any(|(_, it)| matches!(it.kind, ExprKind::External(..))));
}

#[test]
fn services_have_only_the_combinations_that_they_reach() {
    let services = "SERVICE x; START; NEXTSTATE x1; STATE x1; INPUT a; STOP; STATE never; ENDSERVICE;
        SERVICE y; START; NEXTSTATE y1; STATE y1; ENDSERVICE;";
    let model = model_of(&process("SIGNAL a;", services));
    let states = &model.processes[0].main().states;
    // A state that is never entered stands alone, so that a property can name it.
    assert_eq!(states.iter().map(|it| &it.name[..]).collect::<Vec<_>>(), ["x.x1+y.y1", "y.y1", "x.never"]);
    assert!(states[0].is_named("x1") && states[0].is_named("y.y1"));
}
