//! The fast searches against the plain ones and against the definitions, on random systems.

use std::fmt::Write;
use std::num::NonZero;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use common::{Budget, Progress, Sources, Stop, Verdict};
use if_ir::{
    AtomId, Environment, FindingKind, Formula, Lasso, OnFull, Options, Place, Properties, PropertyKind,
    System, Timers,
};
use proptest::prelude::*;
use proptest::sample::select;
use sdl_front::{Settings, analyse};

use super::plain::is_fair;
use crate::{Interpreter, Report, Search, State, Step, Trace, Tuning, check};

fn system(text: &str, options: Options, formulas: &[(PropertyKind, &str)]) -> System {
    let mut sources = Sources::single("test.pr", text);
    let analysis = analyse(&sources, &Settings::default());
    let mut properties = Properties::default();
    for (kind, formula) in formulas {
        let file = sources.add("formula", *formula);
        analysis.add_property(&sources, file, *kind, None, &mut properties).unwrap();
    }
    let model = analysis.model.unwrap_or_else(|| panic!("{:?}", analysis.diagnostics));
    System::close(model, options, properties).unwrap()
}

fn fast() -> Search<'static> {
    Search { all: true, threads: NonZero::<usize>::MIN, tuning: Tuning::SMALL, ..Search::default() }
}

/// A process with two states, which can take `inputs` and do `actions`.
fn process(
    name: &'static str,
    inputs: &'static [&str],
    actions: &'static [&str],
) -> impl Strategy<Value = String> {
    let timers = ["", "", "SET (NOW + 1, t(True));", "SET (NOW + 2, t(False));", "RESET (t(True));"];
    let ends = ["NEXTSTATE one;", "NEXTSTATE two;"].repeat(6).into_iter().chain(["STOP;"]);
    let transition = (select(actions), select(timers.to_vec()), select(Vec::from_iter(ends)))
        .prop_map(|(action, timer, end)| format!("{action} {timer} {end}"));
    let triggers = inputs.iter().map(|it| (format!("INPUT {it};"), 0.7));
    let others = [("INPUT t;", 0.7), ("INPUT NONE;", 0.35), ("PROVIDED True;", 0.2)];
    let entry = |(trigger, odds): (String, f64)| {
        prop::option::weighted(odds, transition.clone())
            .prop_map(move |it| it.map(|it| format!("{trigger} {it}\n")).unwrap_or_default())
    };
    let state: Vec<_> = triggers.chain(others.map(|(it, odds)| (it.to_owned(), odds))).map(entry).collect();
    (transition, state.clone(), state, any::<bool>()).prop_map(move |(start, one, two, saves)| {
        let save = |entries: &[String]| if saves && entries[0].is_empty() { format!("SAVE {};", inputs[0]) } else { String::new() };
        let (one, two) = (one.concat() + &save(&one), two.concat() + &save(&two));
        format!("PROCESS {name} (1, 1); TIMER t(Boolean); START; {start}\nSTATE one; {one} STATE two; {two} ENDPROCESS;")
    })
}

fn specifications() -> impl Strategy<Value = String> {
    let p = process("p", &["b", "go"], &["", "", "OUTPUT a;", "OUTPUT done;"]);
    let q = process("q", &["a"], &["", "", "OUTPUT b;"]);
    (p, q, select(&["", "NODELAY"])).prop_map(|(p, q, delay)| {
        format!(
            "SYSTEM random; SIGNAL a, b, go, done;
            CHANNEL outer FROM ENV TO left WITH go; FROM left TO ENV WITH done; ENDCHANNEL;
            CHANNEL forth {delay} FROM left TO right WITH a; ENDCHANNEL;
            CHANNEL back NODELAY FROM right TO left WITH b; ENDCHANNEL;
            BLOCK left; {p} ENDBLOCK; BLOCK right; {q} ENDBLOCK; ENDSYSTEM;"
        )
    })
}

fn options() -> impl Strategy<Value = Options> {
    let on_full = select(&[OnFull::Cut, OnFull::Lose, OnFull::Lose, OnFull::Block]);
    let timers = select(&[Timers::Discrete, Timers::Discrete, Timers::Any]);
    let environment = select(&[Environment::Bursts, Environment::None]);
    let (fair, late) = (prop::bool::weighted(0.8), select(&[0, 0, 0, 1]));
    (on_full, timers, environment, fair, late).prop_map(|(on_full, timers, environment, fair, late)| {
        let small = Options { queue: 1, burst: 1, ..Options::default() };
        Options { on_full, timers, environment, fair, late, ..small }
    })
}

fn formulas() -> impl Strategy<Value = String> {
    let atom = select(&["p@one", "q@two", "sent done", "received a", "received b", "sent a", "sent b"])
        .prop_map(str::to_owned);
    let any = atom.prop_recursive(2, 4, 2, |inner| {
        let unary =
            (select(&["!", "X", "[]", "<>"]), inner.clone()).prop_map(|(op, a)| format!("{op} ({a})"));
        let binary = (inner.clone(), select(&["&&", "||", "->", "U", "V", "W"]), inner);
        prop_oneof![unary, binary.prop_map(|(a, op, b)| format!("({a}) {op} ({b})"))]
    });
    (select(&["", "<>", "[] <>", "<> []", "[]"]), any).prop_map(|(prefix, a)| format!("{prefix} ({a})"))
}

/// Each step of a trace with its source, and the last state.
fn replay(interpreter: &Interpreter, trace: &Trace) -> (Vec<(State, Step)>, State) {
    let (mut steps, mut state) = (Vec::new(), interpreter.initial());
    for told in &trace.steps {
        let step = interpreter.moves(&state).steps.into_iter().find(|it| it.id == told.id).unwrap();
        steps.push((std::mem::replace(&mut state, step.target.clone().unwrap()), step));
    }
    (steps, state)
}

/// Asserts that `trace` is a whole, fair run of which `formula` is false, or a beginning that makes it so.
fn assert_violates(system: &System, trace: &Trace, formula: &Formula) {
    let interpreter = Interpreter::new(system, None);
    let (steps, last) = replay(&interpreter, trace);
    let letter = |state: &State, events| {
        let truths = AtomId::each(&system.properties.atoms)
            .map(|(id, _)| u64::from(interpreter.atom(id, state, events, Place::default()).unwrap()) << id.0);
        truths.sum::<u64>()
    };
    let mut letters = vec![letter(&interpreter.initial(), 0)];
    letters.extend(steps.iter().map(|(_, step)| letter(step.target.as_ref().unwrap(), step.log.events)));
    if let Some(start) = trace.loop_start {
        assert_eq!(steps[start].0, last);
        let cycle: Vec<_> = steps[start..].iter().map(|(state, step)| (state, step)).collect();
        assert!(!system.options.fair || is_fair(&interpreter, &cycle));
    } else {
        let accepts_all_from =
            if_ir::Automaton::violating(formula, system.properties.kinds()).unwrap().is_bad_prefix(&letters);
        assert!(accepts_all_from || interpreter.moves(&last).may_stay(&interpreter, false));
        letters.push(letter(&last, 0));
    }
    let loop_start = trace.loop_start.unwrap_or(steps.len()) + 1;
    assert!(!Lasso { letters, loop_start, kinds: system.properties.kinds() }.satisfies(formula));
}

/// What both searches must agree on. Runs may differ, but the paths into components are shortest.
fn gist(report: &Report) -> (Vec<Verdict>, Vec<(FindingKind, usize)>) {
    let length = |it: &crate::Finding| if it.kind == FindingKind::Stuck { it.trace.steps.len() } else { 0 };
    let mut findings: Vec<_> = report.findings.iter().map(|it| (it.kind, length(it))).collect();
    findings.sort_unstable();
    findings.dedup();
    (report.properties.iter().map(|it| it.verdict).collect(), findings)
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 200, ..crate::seeded(300) })]

    #[test]
    fn fast_and_plain_agree_and_each_counterexample_is_a_fair_violation(
        text in specifications(),
        options in options(),
        formula in formulas(),
        event in select(&["sent done", "received a", "q@one"]),
        mut doublings in prop::collection::vec(prop_oneof![Just(0), 0..12_u32], 64),
        threads in (1..4_usize).prop_map(|it| NonZero::new(it).unwrap()),
    ) {
        let tuning = Tuning::between(|small, default| default.min(small << doublings.pop().unwrap()));
        let mut system = system(&text, options, &[(PropertyKind::Ltl, &formula), (PropertyKind::Progress, event)]);
        let [fast, plain] = [false, true].map(|plain| check(&mut system, &Search { tuning, threads, plain, ..fast() }));
        prop_assert_eq!(gist(&fast), gist(&plain));
        let [ltl, progress] = [0, 1].map(|at| system.properties.list[at].formula.clone());
        let progress = Formula::Always(Formula::Eventually(progress.into()).into());
        for finding in fast.findings.iter().chain(&plain.findings) {
            match finding.kind {
                FindingKind::Ltl => assert_violates(&system, &finding.trace, &ltl),
                FindingKind::NonProgress => {
                    prop_assert!(finding.trace.loop_start.is_some());
                    assert_violates(&system, &finding.trace, &progress);
                }
                _ => {}
            }
        }
    }
}

/// A chain of `count` processes, beside one that is always busy.
fn chain(count: usize, last: &str) -> String {
    let mut text = "SYSTEM chain; BLOCK main;
        PROCESS busy (1, 1); START; NEXTSTATE s; STATE s; PROVIDED True; NEXTSTATE -; ENDPROCESS;"
        .to_owned();
    for at in 0..count {
        // Each is created by the one before, so that they do not start in every order.
        let (initial, next) = (u8::from(at == 0), format!("CREATE p{}; STOP;", at + 1));
        let then = if at + 1 < count { &next } else { last };
        write!(text, "PROCESS p{at} ({initial}, 1); START; {then} ENDPROCESS;").unwrap();
    }
    text + "ENDBLOCK; ENDSYSTEM;"
}

#[test]
fn more_actors_than_a_word_has_bits_are_all_treated_fairly() {
    let (text, formulas) = (chain(70, "NEXTSTATE done; STATE done;"), [(PropertyKind::Ltl, "<> p69@done")]);
    let report = check(&mut system(&text, Options::default(), &formulas), &fast());
    assert_eq!(gist(&report), (vec![Verdict::Pass], vec![(FindingKind::Stuck, 71)]));
    let unfair = Options { fair: false, ..Options::default() };
    assert_eq!(check(&mut system(&text, unfair, &formulas), &fast()).properties[0].verdict, Verdict::Fail);
}

const COUNTER: &str = "SYSTEM counter; BLOCK main;
    PROCESS p (1, 1); DCL n Integer := 0;
      START; NEXTSTATE counting;
      STATE counting;
        PROVIDED n >= 0; TASK n := (n + 1) MOD LIMIT; NEXTSTATE -;
        PROVIDED n = 3; NEXTSTATE idling;
      STATE idling; PROVIDED True; NEXTSTATE -;
    ENDPROCESS; ENDBLOCK; ENDSYSTEM;";

#[test]
fn a_counterexample_is_short_although_the_space_is_deep() {
    let formulas = [(PropertyKind::Ltl, "[] <> p@counting")];
    for (limit, max_states) in [("2000", None), ("1000000000", Some(500))] {
        let mut system = system(&COUNTER.replace("LIMIT", limit), Options::default(), &formulas);
        let report = check(&mut system, &Search { max_states, ..fast() });
        let crate::Finding { kind, trace, .. } = &report.findings[0];
        assert_eq!((*kind, trace.steps.len(), trace.loop_start), (FindingKind::Ltl, 6, Some(5)));
    }
}

#[test]
fn a_product_past_the_limit_of_states_is_no_pass() {
    let formulas = [(PropertyKind::Ltl, "[] (p@counting -> X X X X X (p@counting || p@idling))")];
    let mut system = system(&COUNTER.replace("LIMIT", "50"), Options::default(), &formulas);
    assert_eq!(check(&mut system, &fast()).verdict(), Verdict::Pass);
    let report = check(&mut system, &Search { max_states: Some(100), ..fast() });
    assert!(report.is_complete);
    assert_eq!(gist(&report), (vec![Verdict::Inconclusive], vec![(FindingKind::Limit, 0)]));
}

#[test]
fn without_the_search_for_components_only_a_timer_that_never_ends_is_found() {
    let text = "SYSTEM big; BLOCK main;
        PROCESS busy (1, 1); DCL n Integer := 0;
          START; NEXTSTATE s; STATE s; PROVIDED n >= 0; TASK n := (n + 1) MOD 7; NEXTSTATE -;
        ENDPROCESS;
        PROCESS sleeper (2, 2); DCL n Integer := 0; TIMER t;
          START; SET (NOW + 1, t); NEXTSTATE s;
          STATE s; INPUT t; STOP; PROVIDED n >= 0; TASK n := (n + 1) MOD 3; NEXTSTATE -;
        ENDPROCESS; ENDBLOCK; ENDSYSTEM;";
    let search = Search { find_stuck: false, reduce: false, ..fast() };
    let report = check(&mut system(text, Options::default(), &[]), &search);
    assert!(report.left_out_stuck);
    assert_eq!(gist(&report).1, [(FindingKind::FrozenTime, 0)]);
    assert_eq!(report.findings[0].trace.steps.len(), 1);
}

#[test]
fn a_near_counterexample_ends_the_search_of_an_endless_space() {
    let formulas = [(PropertyKind::Ltl, "[] <> p@counting"), (PropertyKind::Ltl, "[] <> (p.n >= 0)")];
    let text = COUNTER.replace("LIMIT", "1000000000").replace("n = 3", "n = 0");
    let report = check(&mut system(&text, Options::default(), &formulas), &Search { all: false, ..fast() });
    assert_eq!(gist(&report), (vec![Verdict::Fail, Verdict::Inconclusive], vec![(FindingKind::Ltl, 0)]));
}

/// `COUNT` like workers, each of which does `ACTION` at its third poll.
const WORKERS: &str = "SYSTEM workers; BLOCK main; SIGNAL job, poll;
    PROCESS boss (1, 1); TIMER t;
      START; SET (NOW + 1, t); NEXTSTATE s;
      STATE s; INPUT t; OUTPUT poll; SET (NOW + 1, t); NEXTSTATE -;
    ENDPROCESS;
    PROCESS worker (COUNT, COUNT); DCL n Integer := 0;
      START; NEXTSTATE ready;
      STATE ready; INPUT poll; TASK n := (n + 1) MOD 3; DECISION n; (0): ACTION (/= 0): NEXTSTATE -; ENDDECISION;
        INPUT job; NEXTSTATE -;
      STATE holding; SAVE job; INPUT poll; NEXTSTATE -;
      STATE deaf;
    ENDPROCESS; ENDBLOCK; ENDSYSTEM;";

#[test]
fn like_instances_are_followed_from_slot_to_slot() {
    let cases = [
        ("OUTPUT job TO SELF; NEXTSTATE -;", None),
        ("OUTPUT job TO SELF; NEXTSTATE holding;", Some("worker holds job in holding")),
        ("NEXTSTATE deaf;", Some("worker waits in deaf")),
    ];
    for (action, wait) in cases {
        // The whole graph has more states than the limit.
        let text = WORKERS.replace("COUNT", "7").replace("ACTION", action);
        let search = Search { max_states: Some(3000), ..fast() };
        let report = check(&mut system(&text, Options::default(), &[]), &search);
        let stuck = report.findings.iter().find(|it| it.kind == FindingKind::Stuck);
        assert!(report.reductions.symmetry && report.stop.is_none());
        let expected = wait.map(|it| format!("the system runs on, but {it} for ever"));
        assert_eq!(stuck.map(|it| &it.message), expected.as_ref());
        let system = system(&text, Options::default(), &[]);
        if let Some(stuck) = stuck {
            let (steps, _) = replay(&Interpreter::new(&system, None), &stuck.trace);
            assert!(steps.len() > 7 * 3);
        }
    }
}

/// Ends a search that begins anew, as that for components does.
struct OneSearch(AtomicU64);

impl Budget for OneSearch {
    fn poll(&self, progress: &Progress) -> Option<Stop> {
        (self.0.fetch_max(progress.states, Relaxed) > progress.states).then_some(Stop::Time)
    }

    fn admits(&self, _: u64) -> bool {
        true
    }
}

#[test]
fn components_that_are_not_examined_leave_no_pass() {
    let text = WORKERS.replace("COUNT", "1").replace("ACTION", "NEXTSTATE -;");
    let verdicts = |find_stuck| {
        let mut system = system(&text, Options::default(), &[(PropertyKind::Invariant, "!worker@deaf")]);
        let budget = &OneSearch(0.into());
        let report = check(&mut system, &Search { find_stuck, budget, reduce: false, ..fast() });
        let names_way_out = report.findings.iter().any(|it| it.message.contains("--find-stuck=false"));
        (report.verdict(), report.properties[0].verdict, names_way_out)
    };
    assert_eq!(verdicts(true), (Verdict::Inconclusive, Verdict::Inconclusive, true));
    assert_eq!(verdicts(false), (Verdict::Pass, Verdict::Pass, false));
}
