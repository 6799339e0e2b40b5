//! The slow, obvious twin: sets of states and values, with each fixed point iterated from the start.

use std::collections::BTreeMap;

use super::*;
use crate::mcl::action::Parsed;
use crate::mcl::solver::range;
use crate::mcl::syntax::{Property, Regular};
use crate::mcl::value::{Value, assign};
use crate::{Edge, State};

/// A state, and the value of each data variable.
type Point = (State, Vec<Value>);

/// The parameter of a fixed point is 0, 1 or 2 in the formulas that are drawn.
type Table = BTreeMap<(State, Option<i64>), bool>;

struct Naive<'a> {
    lts: &'a Lts,
    /// For each fixed point: its parameter, and its present approximation.
    tables: BTreeMap<usize, (Option<usize>, Table)>,
}

impl Naive<'_> {
    fn holds(&mut self, formula: &Property, (state, mut data): Point) -> bool {
        match formula {
            Property::Holds(expr) => expr.holds(&data).unwrap(),
            Property::Not(inner) => !self.holds(inner, (state, data)),
            Property::Or(all) => all.iter().any(|it| self.holds(it, (state, data.clone()))),
            Property::Possibly(regular, inner) => {
                self.ends(regular, (state, data)).into_iter().any(|it| self.holds(inner, it))
            }
            Property::Repeats(regular, _) => {
                let mut alive: Vec<State> = (0..self.lts.states() as State).collect();
                for _ in 0..self.lts.states() {
                    let old = alive.clone();
                    alive.retain(|it| {
                        self.ends(regular, (*it, data.clone())).iter().any(|end| old.contains(&end.0))
                    });
                }
                alive.contains(&state)
            }
            Property::Exists(slot, ends, body) => {
                range(ends.each_ref().map(|it| it.value(&data).unwrap())).unwrap().into_iter().any(|value| {
                    data[*slot] = value;
                    self.holds(body, (state, data.clone()))
                })
            }
            Property::Let(assignments, body) => {
                assign(assignments, &mut data).unwrap();
                match &**body {
                    Property::Fixed { .. } => {
                        self.fixed_point(body, assignments.first().map(|it| it.0), (state, data))
                    }
                    _ => self.holds(body, (state, data)),
                }
            }
            Property::If(parts) => {
                let way = if self.holds(&parts[0], (state, data.clone())) { 1 } else { 2 };
                self.holds(&parts[way], (state, data))
            }
            Property::Again(number, _) | Property::Fixed { number, .. } => {
                let (parameter, table) = &self.tables[number];
                let argument = parameter.map(|slot| if let Value::Whole(it) = data[slot] { it } else { -1 });
                table[&(state, argument)]
            }
        }
    }

    fn fixed_point(&mut self, formula: &Property, parameter: Option<usize>, point: Point) -> bool {
        let Property::Fixed { number, is_greatest, body, .. } = formula else { unreachable!() };
        let arguments = if parameter.is_some() { vec![Some(0), Some(1), Some(2)] } else { vec![None] };
        let keys =
            (0..self.lts.states() as State).flat_map(|state| arguments.iter().map(move |it| (state, *it)));
        let mut table: Table = keys.clone().map(|key| (key, *is_greatest)).collect();
        loop {
            self.tables.insert(*number, (parameter, table.clone()));
            let entry = |(state, argument): (State, Option<i64>)| {
                let mut data = point.1.clone();
                parameter.zip(argument).into_iter().for_each(|(slot, it)| data[slot] = Value::Whole(it));
                ((state, argument), self.holds(body, (state, data)))
            };
            let next: Table = keys.clone().map(entry).collect();
            if std::mem::replace(&mut table, next) == table {
                return self.holds(formula, point);
            }
        }
    }

    /// Where the sequences of `regular` lead.
    fn ends(&mut self, regular: &Regular, (state, mut data): Point) -> Vec<Point> {
        match regular {
            Regular::Step(action) => {
                let step = |edge: &Edge| {
                    let (label, mut data) = (Parsed::of(&self.lts.labels().text(edge.label)), data.clone());
                    action.matches(&label, &mut data).unwrap().then_some((edge.target, data))
                };
                self.lts.edges(state).iter().filter_map(step).collect()
            }
            Regular::Sequence(parts) => parts.iter().fold(vec![(state, data)], |points, part| {
                points.into_iter().flat_map(|point| self.ends(part, point)).collect()
            }),
            Regular::Choice(ways) => {
                ways.iter().flat_map(|way| self.ends(way, (state, data.clone()))).collect()
            }
            Regular::Repeat(body, is_needed, _) => {
                let (mut all, mut todo) = (Vec::new(), vec![(state, data)]);
                if *is_needed {
                    todo = self.ends(body, todo.remove(0));
                }
                while let Some(point) = todo.pop() {
                    if !all.contains(&point) {
                        all.push(point.clone());
                        todo.extend(self.ends(body, point));
                    }
                }
                all
            }
            Regular::Let(assignments) => {
                assign(assignments, &mut data).map(|()| vec![(state, data)]).unwrap()
            }
            Regular::Test(test) => {
                Vec::from_iter(self.holds(test, (state, data.clone())).then_some((state, data)))
            }
        }
    }
}

fn regular(dice: &mut Dice, depth: usize) -> String {
    let actions =
        ["true", "b", "not b", "tau", "{a ...}", "{a !n}", "{a ?n:nat}", "{a ?n:nat where n > 0} or b"];
    let (first, second) =
        if depth > 0 { (regular(dice, depth - 1), regular(dice, depth - 1)) } else { Default::default() };
    match if depth > 0 { dice.below(12) } else { 0 } {
        0..4 => dice.pick(&actions).to_owned(),
        4 | 5 => format!("({first} . {second})"),
        6 => format!("({first} | {second})"),
        7 => format!("if <{first}> true then {second} else b end if"),
        _ => format!("({first}){}", dice.pick(&["*", "*", "+", "?", "{n}", "{1 ...}", "{n ... 1}"])),
    }
}

/// `calls` are the fixed points in scope.
fn property(dice: &mut Dice, depth: usize, calls: &[&str]) -> String {
    if depth == 0 {
        let closed = ["true", "false", "n = 1", "<b> true", "[{a !n}] false"];
        let is_call = !calls.is_empty() && dice.below(4) > 0;
        return dice.pick(if is_call { calls } else { &closed }).to_owned();
    }
    let inner = |dice: &mut Dice| property(dice, depth - 1, calls);
    let length = dice.pick(&[0, 0, 0, 1, 2]);
    match dice.below(if calls.is_empty() { 20 } else { 14 }) {
        0..3 => format!("({} and {})", inner(dice), inner(dice)),
        3..6 => format!("({} or {})", inner(dice), inner(dice)),
        6 | 7 => format!("<{}> {}", regular(dice, length), inner(dice)),
        8 | 9 => format!("[{}] {}", regular(dice, length), inner(dice)),
        10 => format!("{}<{}> @", dice.pick(&["", "not "]), regular(dice, 2)),
        11 => format!("if {} then {} else {} end if", property(dice, 1, &[]), inner(dice), inner(dice)),
        12 => format!("{} n:nat among {{ 0 ... n }} . ({})", dice.pick(&["exists", "forall"]), inner(dice)),
        14 => format!("not {}", inner(dice)),
        _ => {
            let (heading, call) =
                dice.pick(&[("X", "X"), ("Y", "Y"), ("Z (n:nat := n)", "Z ((n + 1) mod 3)")]);
            format!(
                "{} {heading} . ({})",
                dice.pick(&["mu", "nu"]),
                property(dice, depth - 1, &[calls, &[call]].concat())
            )
        }
    }
}

#[test]
fn the_solver_agrees_with_its_twin() {
    let (mut solved, mut with_dependencies) = (0, 0);
    for seed in 0..2500 {
        let mut dice = Dice::new(seed);
        let depth = 3 + dice.below(2);
        let prefix = dice.pick(&["", "[true*]", "<true*>"]);
        let text = format!("let n:nat := 1 in {prefix} {} end let", property(&mut dice, depth, &[]));
        let lts = dice.lts(5, &["a !0", "a !1", "a !2", "b", "b", "i"], &Labels::exact());
        if let Err(fault) = parsed(&text) {
            assert!(fault.message.contains("alternation-free"), "{text}: {fault:?}");
            continue;
        }
        let tree =
            parser::parse(&macros::expand(FileId(0), &text, &mut |_| Err(String::new())).unwrap(), &|_| {
                false
            })
            .unwrap();
        let mut naive = Naive { lts: &lts, tables: BTreeMap::new() };
        let expected = naive.holds(&tree.formula, (0, vec![Value::Whole(0); tree.slots]));
        let outcome = checked(&text, &lts);
        assert_eq!(outcome.holds, Ok(Some(expected)), "{text}\n{lts}");
        assert_eq!(holds(&text, &outcome.evidence.unwrap()), expected, "the evidence for {text}\n{lts}");
        let end = outcome
            .run
            .steps
            .iter()
            .try_fold(0, |at, it| (it.0 == at && lts.edges(at).contains(&it.1)).then_some(it.1.target));
        assert!(
            end.is_some_and(|end| outcome.run.loop_start.is_none_or(|at| outcome.run.steps[at].0 == end))
        );

        let cut = dice.cut(&lts);
        assert_ne!(checked(&text, &cut).holds, Ok(Some(!expected)), "{text}\n{lts}{cut}");
        (solved, with_dependencies) = (solved + 1, with_dependencies + usize::from(outcome.dependencies > 0));
    }
    assert!(solved > 1500 && with_dependencies > 20, "{solved} {with_dependencies}");
}
