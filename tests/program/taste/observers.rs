//! Observers, of projects and of classic SDL.

use super::*;
use crate::support::LAMP;

/// An observer with these signals, these declarations, and this in its first state.
pub fn watching(signals: &str, declarations: &str, idle: &str) -> String {
    let signals: String = signals.split_terminator(';').map(|it| format!("signal {it};\n")).collect();
    format!(
        "system watch;\n{signals}process watch;\n{declarations}\nstart; nextstate idle;
         state idle;\n{idle}\nendstate;\nstate bad, good; endstate;\nendprocess;\nendsystem;\n"
    )
}

#[track_caller]
fn expect_of_lamp(observer: &str, wanted: &str) -> Value {
    expect_of(&Folder::with(&[("s.pr", LAMP), ("watch.pr", observer)]), "s.pr --observer watch.pr", wanted)
}

fn on_glow(states: &str, limit: u32) -> String {
    let idle = format!(
        "input shone(v); decision v > {limit}; (true): nextstate bad; (false): nextstate -; enddecision;"
    );
    watching("shone(Level) renames output glow from Bulb", &format!("{states} bad; dcl v Level;"), &idle)
}

#[test]
fn an_error_state_is_a_finding() {
    expect_of_lamp(&on_glow("errorstates", 3), "pass");
    let report = expect_of_lamp(&on_glow("errorstates", 2), "fail observer");
    assert_eq!(report["findings"][0]["file"], "watch.pr");
}

#[test]
fn a_success_state_must_be_reached() {
    expect_of_lamp(&on_glow("successstates", 2), "fail ltl");
    let dark = "provided st.Bulb.state = Dark; nextstate good;";
    expect_of_lamp(&watching("", "monitor st System_State; successstates good;", dark), "pass");
}

#[test]
fn an_ignore_state_ends_the_run() {
    let folder = Folder::with(&[
        ("s.pr", LAMP),
        ("watch.pr", &on_glow("ignorestates", 1)),
        ("stop.scl", "never Bulb.brightness = 2 and get_state(Bulb) = Dark;"),
    ]);
    expect_of(&folder, "s.pr --observer watch.pr --stop-conditions stop.scl", "pass");
}

#[test]
fn a_monitor_shows_variables_states_and_timers() {
    let declarations = "monitor st System_State; errorstates bad;";
    let when = |condition: &str| watching("", declarations, &format!("provided {condition}; nextstate bad;"));
    expect_of_lamp(&when("st.Bulb.brightness = 2 and st.Bulb.state = Dark"), "fail observer");
    expect_of_lamp(&when("st.timers.Bulb.off.timer_enabled"), "fail observer");
    expect_of_lamp(&when("st.timers.Bulb.off.timer_enabled and st.Bulb.state = Dark"), "pass");
}

#[test]
fn an_event_that_cannot_happen_is_refused() {
    for event in ["input glow to Bulb", "output dim from Bulb", "input absent"] {
        let observer = watching(&format!("seen(Level) renames {event}"), "", "input seen; nextstate -;");
        expect_of_lamp(&observer, "invalid bad-observer watch.pr:2");
    }
}

/// `a` sends `ping(1)` to `b`, and a GUI may send `put`.
fn pinging(observer: &str) -> Folder {
    let view = [
        function("ui", "GUI", &["needs sporadic put in:Small"]),
        function("a", "SDL", &["needs sporadic ping in:Small"]),
        function("b", "SDL", &["sporadic pinged in:Small", "sporadic put in:Small"]),
        connections("a.ping>b.pinged ui.put>b.put"),
    ];
    let a = "start; output ping(1); nextstate on; state on; endstate;";
    let b = "dcl got Small := 0, level Small := 0; start; nextstate on;
        state on; input pinged(got); nextstate -; input put(level); nextstate -; endstate;";
    let folder = project(&view, &[("a", a), ("b", b)]);
    folder.write("watch.pr", observer);
    folder
}

const OBSERVER: &str = "--observer watch.pr";

#[test]
fn an_output_is_seen_before_the_input_and_the_input_after_its_transition() {
    let seeing = |event: &str, got: u32| {
        let idle = format!(
            "input seen; decision st.b.got = {got}; (true): nextstate good; (false): nextstate bad; enddecision;"
        );
        let declarations = "monitor st System_State; errorstates bad; successstates good;";
        pinging(&watching(&format!("seen(Small) renames {event} from a to b"), declarations, &idle))
    };
    expect(&seeing("output ping", 0), OBSERVER, "pass");
    expect(&seeing("input pinged", 1), OBSERVER, "pass");
    expect(&seeing("input pinged", 0), OBSERVER, "fail observer");
}

#[test]
fn an_observer_may_change_or_drop_a_signal() {
    let changing = |event: &str, action: &str| {
        let idle = format!("input seen(v); {action} nextstate -;");
        pinging(&watching(&format!("seen(Small) renames output {event}"), "dcl v Small;", &idle))
    };
    let folder = changing("ping from a to b", "output seen(v + 1);");
    expect_with(&folder, "never b.got = 1; eventually b.got = 2;", OBSERVER, "pass");
    let folder =
        changing("put from ui to b", "decision v = 3; (true): (false): output seen(v); enddecision;");
    expect_with(&folder, "never b.level = 3;", OBSERVER, "pass");
    expect_with(&folder, "never b.level = 2;", OBSERVER, "fail invariant");
}

#[test]
fn an_observer_may_write_to_the_system() {
    let idle = "provided st.b.got = 1; task st.b.got := 3; nextstate good;";
    let folder = pinging(&watching("", "monitor st System_State;", idle));
    expect_with(&folder, "eventually b.got = 3;", OBSERVER, "pass");
}

#[test]
fn a_condition_may_name_an_event() {
    let declarations = "monitor event Observable_Event; errorstates bad; dcl v Small;";
    let named = "provided input put(v) from ui to b; decision v = 2; (true): nextstate bad; (false): nextstate -; enddecision;";
    expect(&pinging(&watching("", declarations, named)), OBSERVER, "fail observer");
    let from = |source| {
        format!(
            "provided present(event) = input_event and then event.input_event.source = {source}; nextstate bad;"
        )
    };
    expect(&pinging(&watching("", declarations, &from("a"))), OBSERVER, "fail observer");
    expect(&pinging(&watching("", declarations, &from("b"))), OBSERVER, "pass");
}
