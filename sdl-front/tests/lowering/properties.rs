//! Formulas and values in the names of a specification.

use if_ir::{Atom, Formula, Properties, PropertyKind, Value};

use crate::{analysed, annotated};

const SYSTEM: &str = "
SYSTEM s;
  NEWTYPE Colour LITERALS red, green; ENDNEWTYPE;
  NEWTYPE Row Array(Colour, Integer) ENDNEWTYPE;
  NEWTYPE Frame STRUCT cells Row; stamp Time; ENDNEWTYPE;
  NEWTYPE Pair STRUCT a Natural; b Charstring; ENDNEWTYPE;
  SYNONYM limit Integer = 4;
  SIGNAL DT(Natural, Colour), both(Pair);
  BLOCK left;
    PROCESS X (1, 1);
      NEWTYPE Mode LITERALS calm, busy; ENDNEWTYPE;
      DCL x, u, v Integer, f Frame, m Mode, done Boolean;
      TIMER t;
      START; NEXTSTATE idle; STATE idle, Connected;
    ENDPROCESS;
    PROCESS user (2, 2); DCL n Integer; START; NEXTSTATE s; STATE s; ENDPROCESS;
    PROCESS coder (1, 1); START; NEXTSTATE s; STATE s; ENDPROCESS;
  ENDBLOCK;
  BLOCK right; PROCESS coder (1, 1); DCL n Integer; START; NEXTSTATE s; STATE s; ENDPROCESS; ENDBLOCK;
ENDSYSTEM;";

fn outline(formula: &Formula, atoms: &[Atom]) -> String {
    let operands: Vec<_> = formula.operands().into_iter().map(|it| outline(it, atoms)).collect();
    match formula {
        Formula::Constant(truth) => truth.to_string(),
        Formula::Atom(id) => match &atoms[id.index()] {
            Atom::InState { process, instance, state } => format!("{}{instance:?}@{state}", process.0),
            Atom::Paused { .. } => unreachable!("only a closed system has these"),
            Atom::Holds(_) => format!("holds{}", id.0),
            Atom::Sent { pattern, .. } => format!("sent{pattern:?}"),
            Atom::Spontaneous(process) => format!("spontaneous{}", process.0),
            Atom::Received { pattern, .. } => format!("received{pattern:?}"),
        },
        _ => format!("{}({})", format!("{formula:?}").split('(').next().unwrap(), operands.join(", ")),
    }
}

/// Each formula with what it means, or with its errors.
fn read(kind: PropertyKind, formulas: &[&str]) -> String {
    let (mut sources, analysis) = analysed(SYSTEM);
    let show = |text: &&str| {
        let (file, mut properties) = (sources.add("formula", *text), Properties::default());
        match analysis.add_property(&sources, file, kind, None, &mut properties) {
            Ok(()) => format!("{text}\n    {}\n", outline(&properties.list[0].formula, &properties.atoms)),
            Err(errors) => {
                assert!(properties.atoms.is_empty() && errors.iter().all(|it| it.span.file == file));
                annotated(text, &sources, &errors)
            }
        }
    };
    formulas.iter().map(show).collect()
}

#[test]
fn formulas() {
    insta::assert_snapshot!(read(
        PropertyKind::Ltl,
        &[
            "[](sent DT(0, _) -> <>received dt(_, green))",
            "X X@connected U X.u > X.v V X X.x = 1",
            "not X.x < 4 and X.x<limit || !X.done && X.x < 4",
            "[] user[2]@s U left/coder@s -> right.coder@s -> false",
            "X.x/X.v != 2 <-> X.f!cells(red) <= right/coder.n",
            "X.f.cells(green) - -1 == user[1].n W received t",
            "(X.done and True) = (X.m = busy)",
            "<> (NOW - X.f!stamp > 3. or X.sender = Null)",
            "sent both((. 1, 'it''s' .))",
            "sent both((. 1, _ .))",
        ]
    ));
}

#[test]
fn faulty_formulas() {
    insta::assert_snapshot!(read(
        PropertyKind::Invariant,
        &[
            "usr[1]@s and X@Conected",
            "usr.n = 1 or X.dome",
            "sent TD or sent DT(1, blue) or received DT(-1) or sent DT(1, red, 2)",
            "sent t or sent both((. _ .)) or sent both((. -1, _ .))",
            "coder@s",
            "user.n < 2 or user[0]@s",
            "done or Connected",
            "X.x",
            "[] X.done",
            "X.f!stamp > 5",
            "X.x < (X@idle)",
            "(X.done",
            "X.x <",
            "X.done X.done",
        ]
    ));
}

#[test]
fn atoms_are_shared_between_properties() {
    let (mut sources, analysis) = analysed(SYSTEM);
    let mut properties = Properties::default();
    for text in ["X.x < 4 && X@idle", "x@IDLE || x.X<4"] {
        let file = sources.add("formula", text);
        analysis.add_property(&sources, file, PropertyKind::Reachable, None, &mut properties).unwrap();
    }
    assert_eq!((properties.atoms.len(), properties.list.len()), (2, 2));
}

#[test]
fn values_have_the_sort_that_is_asked_for() {
    let (mut sources, mut analysis) = analysed(SYSTEM);
    let model = analysis.model.take().unwrap();
    let [number, colour] = model.signals[0].parameters[..] else { panic!() };
    let mut value = |text: &str, sort| {
        let file = sources.add("value", text);
        analysis.value(&sources, file, sort).map_err(|errors| errors[0].code.name)
    };
    assert_eq!(value("limit - 1", number), Ok(Value::Int(3)));
    assert_eq!(value("green", colour), Ok(Value::Int(1)));
    assert_eq!(value("-1", number), Err("bad-constant"));
    assert_eq!(value("green", number), Err("sort-mismatch"));
}
