//! A run that the user steers, from a terminal or a pipe.

use std::io::{BufRead, IsTerminal};
use std::path::{Path, PathBuf};

use api::Target;
use api::replay::matching::follow;
use api::replay::refining;
use api::replay::saved::{Branches, Recorder};
use checker::{Dice, Interpreter, Lack, Run, Step, Trace, TraceStep};
use common::Verdict;
use if_ir::System;
use report::style::printable;
use report::{counted, inspect};

use super::menu::{Entry, Menu};
use super::printer::Printer;
use super::{Findings, random};
use crate::HOST;
use crate::output::Print;

const HELP: &str = "  N             take step [N]
  list [N]      list the possible steps, from [N] on
  back [N]      go back one step, or N
  random [N]    take one random step, or N
  show [NAME]   show variables, timers and ports, or those of one instance
  trace         print the run so far
  save FILE     save the run so far, for --replay
  quit          end the simulation
";

/// What lasts while the system is refined.
pub struct Session<'a> {
    /// Where the run is printed.
    pub printer: &'a Printer<'a>,
    /// What saves it.
    pub recorder: &'a Recorder,
    /// The files that no saved run may replace.
    pub inputs: &'a [PathBuf],
    /// The file in which the run is saved at the end.
    pub target: Option<Target>,
    /// The chance behind `random`.
    pub dice: Dice,
}

/// The run so far, and the steps on offer.
struct Walk<'a> {
    /// Each earlier state, and the step that left it.
    past: Vec<(Run<'a>, Findings, TraceStep)>,
    run: Run<'a>,
    findings: Findings,
    menu: Menu,
}

/// Why commands are no longer read.
enum Pause {
    Quit,
    /// The system must be refined. After that, this many random steps are still due.
    Refine(Lack, usize),
}

impl Session<'_> {
    /// Takes `steps`, and then obeys commands until the input ends.
    pub fn run(mut self, system: &mut System, mut steps: Vec<(usize, Step)>) -> anyhow::Result<Verdict> {
        let (mut due, mut is_first) = (0, true);
        loop {
            let interpreter = Interpreter::new(system, None);
            let mut walk = Walk::new(Run::new(&interpreter));
            let printer = Some(self.printer).filter(|_| std::mem::take(&mut is_first));
            walk.findings.collect(&walk.run, printer)?;
            steps.iter().try_for_each(|(_, step)| walk.take(step, printer))?;
            let Pause::Refine(lack, left) = self.converse(&mut walk, due)? else { return self.end(&walk) };
            let branches = Branches::of(system);
            let saved: Vec<_> = walk.past.iter().map(|it| branches.step(&it.2)).collect();
            lack.lift(system);
            let followed = refining(system, |system| follow(system, &saved, None));
            if let Some(departure) = followed.departure {
                let number = departure.position + 1;
                self.printer.say(&format!(
                    "with time counted more exactly, the run goes back to before step {number}\n"
                ))?;
            }
            (steps, due) = (followed.steps, left);
        }
    }

    fn converse(&mut self, walk: &mut Walk, due: usize) -> anyhow::Result<Pause> {
        let mut pause = self.wander(walk, due)?;
        let mut lines = std::io::stdin().lock().split(b'\n');
        loop {
            if let Some(pause) = pause {
                return Ok(pause);
            }
            self.printer.say("> ")?;
            let Some(line) = lines.next().transpose()? else {
                return self.printer.say("\n").map(|()| Pause::Quit);
            };
            let line = encoding_rs::UTF_8.decode(&line).0;
            if !std::io::stdin().is_terminal() {
                self.printer.say(&format!("{}\n", printable(line.trim())))?;
            }
            pause = self.obey(walk, line.trim())?;
        }
    }

    fn obey(&mut self, walk: &mut Walk, line: &str) -> anyhow::Result<Option<Pause>> {
        let (word, rest) = line.split_once(char::is_whitespace).map_or((line, ""), |(a, b)| (a, b.trim()));
        let count = if rest.is_empty() { Some(1) } else { rest.parse::<usize>().ok() };
        let answer = match (word.to_lowercase().as_str(), count, line.parse::<usize>()) {
            (.., Ok(number)) => return self.choose(walk, number),
            ("", ..) => String::new(),
            ("q" | "quit" | "exit", ..) => return Ok(Some(Pause::Quit)),
            ("r" | "random", Some(count), _) => return self.wander(walk, count),
            ("b" | "back", Some(count), _) => {
                walk.back(count);
                self.printer.say(&format!("back to before step {}\n", walk.past.len() + 1))?;
                return self.offer(walk, Menu::of(&walk.run));
            }
            ("l" | "list", ..) if rest.is_empty() => return self.offer(walk, Menu::of(&walk.run)),
            ("l" | "list", Some(first), _) => walk.menu.page(&walk.run, first.saturating_sub(1)),
            ("s" | "show", ..) => inspect::show(&walk.run, Some(rest).filter(|it| !it.is_empty())),
            ("t" | "trace", ..) => {
                (1..)
                    .zip(&walk.past)
                    .try_for_each(|(number, it)| self.printer.step(walk.run.model(), number, &it.2))?;
                String::new()
            }
            ("save", ..) if !rest.is_empty() => {
                let target = Target::new(HOST, Some(Path::new(rest.trim_matches(['"', '\'']))), self.inputs);
                match target.and_then(|target| walk.save(self.recorder, &target)) {
                    Ok(()) => format!("saved {}\n", counted(walk.past.len(), "step")),
                    Err(refusal) => {
                        refusal.complain();
                        String::new()
                    }
                }
            }
            ("h" | "help" | "?", ..) => HELP.to_owned(),
            _ => format!("`{}` is no command; the commands are:\n{HELP}", printable(line)),
        };
        self.printer.say(&answer).map(|()| None)
    }

    fn choose(&mut self, walk: &mut Walk, number: usize) -> anyhow::Result<Option<Pause>> {
        match number.checked_sub(1).and_then(|at| walk.menu.entry(&walk.run, at)) {
            Some(Entry::Group(mover, choices)) => self.offer(walk, Menu::open(&walk.run, mover, choices)),
            Some(Entry::Step(step)) => match walk.run.lack(&step.log.notes) {
                Some(lack) => {
                    self.printer.say("the model had to be refined for that step; choose it again\n")?;
                    Ok(Some(Pause::Refine(lack, 0)))
                }
                None => walk.take(&step, Some(self.printer)).and_then(|()| self.wander(walk, 0)),
            },
            None => self.printer.say(&format!("there is no step [{number}]\n")).map(|()| None),
        }
    }

    /// Takes up to `count` random steps, and lists the next ones.
    fn wander(&mut self, walk: &mut Walk, count: usize) -> anyhow::Result<Option<Pause>> {
        for left in (0..=count).rev() {
            if let Some(lack) = walk.run.lack(walk.run.notes()) {
                return Ok(Some(Pause::Refine(lack, left)));
            }
            // Only an error that this command meets ends it.
            let draw = if left == count { Run::random_step } else { random::next };
            let Some(step) = (left > 0).then(|| draw(&walk.run, &mut self.dice)).flatten() else { break };
            if let Some(lack) = walk.run.lack(&step.log.notes) {
                return Ok(Some(Pause::Refine(lack, left)));
            }
            walk.take(&step, Some(self.printer))?;
        }
        self.offer(walk, Menu::of(&walk.run))
    }

    fn offer(&self, walk: &mut Walk, menu: Menu) -> anyhow::Result<Option<Pause>> {
        if let Some(lack) = menu.lack(&walk.run) {
            return Ok(Some(Pause::Refine(lack, 0)));
        }
        walk.menu = menu;
        match walk.menu.len() {
            0 => self.printer.say("no step is possible; `back` goes back\n")?,
            _ => self.printer.say(&walk.menu.page(&walk.run, 0))?,
        }
        Ok(None)
    }

    fn end(&self, walk: &Walk) -> anyhow::Result<Verdict> {
        if let Some(Err(refusal)) = self.target.as_ref().map(|target| walk.save(self.recorder, target)) {
            return Ok(refusal.complain());
        }
        let trace = Trace { steps: walk.past.iter().map(|it| it.2.clone()).collect(), loop_start: None };
        if let Err(refusal) =
            self.printer.chart(walk.run.interpreter().system(), &trace, walk.findings.gravest())?
        {
            return Ok(refusal.complain());
        }
        let summary = format!("{} in {}", walk.findings.summary(), counted(walk.past.len(), "step"));
        self.printer.end(walk.findings.verdict(), &summary)
    }
}

impl<'a> Walk<'a> {
    fn new(run: Run<'a>) -> Self {
        Self { past: Vec::new(), run, findings: Findings::default(), menu: Menu::Whole(Vec::new()) }
    }

    fn take(&mut self, step: &Step, printer: Option<&Printer>) -> anyhow::Result<()> {
        let (before, told) = (self.run.clone(), self.run.take(step));
        printer.map_or(Ok(()), |printer| printer.step(self.run.model(), self.past.len() + 1, &told))?;
        self.past.push((before, self.findings.clone(), told));
        // A bound that is about to be lifted is no finding.
        let is_final = self.run.lack(self.run.notes()).is_none();
        if is_final { self.findings.collect(&self.run, printer) } else { Ok(()) }
    }

    fn back(&mut self, count: usize) {
        if let Some((run, findings, _)) = self.past.drain(self.past.len().saturating_sub(count)..).next() {
            (self.run, self.findings) = (run, findings);
        }
    }

    fn save(&self, recorder: &Recorder, target: &Target) -> Result<(), report::Diagnostics> {
        let steps = self.past.iter().map(|it| it.2.clone()).collect();
        let system = self.run.interpreter().system();
        recorder.save(HOST, system, &Trace { steps, ..Trace::default() }, self.findings.gravest(), target)
    }
}
