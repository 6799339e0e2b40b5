//! A run that the user steers, from a terminal or a pipe.

use std::io::{BufRead, IsTerminal};
use std::path::{Path, PathBuf};

use api::Target;
use api::replay::matching::follow;
use api::replay::saved::{Branches, Recorder};
use checker::{Interpreter, Random, Refine, RefinementRequest, Run, Step, Trace, TraceStep, refining};
use common::Verdict;
use if_ir::System;
use report::style::printable;
use report::{counted, inspect};

use super::menu::{Entry, Menu};
use super::printer::Printer;
use super::{Findings, random};
use crate::{HOST, output};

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
    /// The generator for `random`.
    pub random: Random,
}

/// An earlier state, and the step that left it.
struct Past<'a> {
    run: Run<'a>,
    findings: Findings,
    step: TraceStep,
}

/// The run so far, and the steps on offer.
struct History<'a> {
    past: Vec<Past<'a>>,
    run: Run<'a>,
    findings: Findings,
    menu: Menu,
}

/// Why commands are no longer read.
enum Exit {
    Quit,
    /// The system must be refined. After that, this many random steps are still due.
    Refine(RefinementRequest, usize),
}

impl Session<'_> {
    /// Takes `steps`, and then executes commands until the input ends.
    pub fn run(mut self, system: &mut System, mut steps: Vec<(usize, Step)>) -> anyhow::Result<Verdict> {
        let (mut due, mut is_first) = (0, true);
        loop {
            let interpreter = Interpreter::new(system, None);
            let mut history = History::new(Run::new(&interpreter));
            let printer = Some(self.printer).filter(|_| std::mem::take(&mut is_first));
            history.findings.collect(&history.run, printer)?;
            steps.iter().try_for_each(|(_, step)| history.take(step, printer))?;
            let Exit::Refine(request, left) = self.read_commands(&mut history, due)? else {
                return self.end(&history);
            };
            let branches = Branches::of(system);
            let saved: Vec<_> = history.past.iter().map(|it| branches.step(&it.step)).collect();
            request.refine(system);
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

    fn read_commands(&mut self, history: &mut History, due: usize) -> anyhow::Result<Exit> {
        let mut exit = self.take_random_steps(history, due)?;
        let mut lines = std::io::stdin().lock().split(b'\n');
        loop {
            if let Some(exit) = exit {
                return Ok(exit);
            }
            self.printer.say("> ")?;
            let Some(line) = lines.next().transpose()? else {
                return self.printer.say("\n").map(|()| Exit::Quit);
            };
            let line = encoding_rs::UTF_8.decode(&line).0;
            if !std::io::stdin().is_terminal() {
                self.printer.say(&format!("{}\n", printable(line.trim())))?;
            }
            exit = self.execute(history, line.trim())?;
        }
    }

    fn execute(&mut self, history: &mut History, line: &str) -> anyhow::Result<Option<Exit>> {
        let (word, rest) = line.split_once(char::is_whitespace).map_or((line, ""), |(a, b)| (a, b.trim()));
        let count = if rest.is_empty() { Some(1) } else { rest.parse::<usize>().ok() };
        let answer = match (word.to_lowercase().as_str(), count, line.parse::<usize>()) {
            (.., Ok(number)) => return self.choose(history, number),
            ("", ..) => String::new(),
            ("q" | "quit" | "exit", ..) => return Ok(Some(Exit::Quit)),
            ("r" | "random", Some(count), _) => return self.take_random_steps(history, count),
            ("b" | "back", Some(count), _) => {
                history.back(count);
                self.printer.say(&format!("back to before step {}\n", history.past.len() + 1))?;
                return self.offer(history, Menu::of(&history.run));
            }
            ("l" | "list", ..) if rest.is_empty() => return self.offer(history, Menu::of(&history.run)),
            ("l" | "list", Some(first), _) => history.menu.page(&history.run, first.saturating_sub(1)),
            ("s" | "show", ..) => inspect::show(&history.run, Some(rest).filter(|it| !it.is_empty())),
            ("t" | "trace", ..) => {
                for (number, past) in (1..).zip(&history.past) {
                    self.printer.step(history.run.model(), number, &past.step)?;
                }
                String::new()
            }
            ("save", ..) if !rest.is_empty() => {
                let target = Target::new(HOST, Some(Path::new(rest.trim_matches(['"', '\'']))), self.inputs);
                match target.and_then(|target| history.save(self.recorder, &target)) {
                    Ok(()) => format!("saved {}\n", counted(history.past.len(), "step")),
                    Err(refusal) => {
                        output::complain_of(&refusal);
                        String::new()
                    }
                }
            }
            ("h" | "help" | "?", ..) => HELP.to_owned(),
            _ => format!("`{}` is no command; the commands are:\n{HELP}", printable(line)),
        };
        self.printer.say(&answer).map(|()| None)
    }

    fn choose(&mut self, history: &mut History, number: usize) -> anyhow::Result<Option<Exit>> {
        match number.checked_sub(1).and_then(|at| history.menu.entry(&history.run, at)) {
            Some(Entry::Group(mover, choices)) => {
                self.offer(history, Menu::open(&history.run, mover, choices))
            }
            Some(Entry::Step(step)) => match history.run.refinement_request(&step.log.notes) {
                Some(request) => {
                    self.printer.say("the model had to be refined for that step; choose it again\n")?;
                    Ok(Some(Exit::Refine(request, 0)))
                }
                None => {
                    history.take(&step, Some(self.printer)).and_then(|()| self.take_random_steps(history, 0))
                }
            },
            None => self.printer.say(&format!("there is no step [{number}]\n")).map(|()| None),
        }
    }

    /// Takes up to `count` random steps, and lists the next ones.
    fn take_random_steps(&mut self, history: &mut History, count: usize) -> anyhow::Result<Option<Exit>> {
        for left in (0..=count).rev() {
            if let Some(request) = history.run.refinement_request(history.run.notes()) {
                return Ok(Some(Exit::Refine(request, left)));
            }
            // Only an error that this command meets ends it.
            let draw = if left == count { Run::random_step } else { random::next };
            if left == 0 {
                break;
            }
            let Some(step) = draw(&history.run, &mut self.random) else { break };
            if let Some(request) = history.run.refinement_request(&step.log.notes) {
                return Ok(Some(Exit::Refine(request, left)));
            }
            history.take(&step, Some(self.printer))?;
        }
        self.offer(history, Menu::of(&history.run))
    }

    fn offer(&self, history: &mut History, menu: Menu) -> anyhow::Result<Option<Exit>> {
        if let Some(request) = menu.refinement_request(&history.run) {
            return Ok(Some(Exit::Refine(request, 0)));
        }
        history.menu = menu;
        match history.menu.len() {
            0 => self.printer.say("no step is possible; `back` goes back\n")?,
            _ => self.printer.say(&history.menu.page(&history.run, 0))?,
        }
        Ok(None)
    }

    fn end(&self, history: &History) -> anyhow::Result<Verdict> {
        if let Some(target) = &self.target {
            history.save(self.recorder, target)?;
        }
        self.printer.chart(
            history.run.interpreter().system(),
            &history.trace(),
            history.findings.gravest(),
        )?;
        let summary = format!("{} in {}", history.findings.summary(), counted(history.past.len(), "step"));
        self.printer.end(history.findings.verdict(), &summary)
    }
}

impl<'a> History<'a> {
    fn new(run: Run<'a>) -> Self {
        Self { past: Vec::new(), run, findings: Findings::default(), menu: Menu::Whole(Vec::new()) }
    }

    fn take(&mut self, step: &Step, printer: Option<&Printer>) -> anyhow::Result<()> {
        let (before, described) = (self.run.clone(), self.run.take(step));
        printer.map_or(Ok(()), |printer| printer.step(self.run.model(), self.past.len() + 1, &described))?;
        self.past.push(Past { run: before, findings: self.findings.clone(), step: described });
        // A bound that is about to be lifted is no finding.
        let is_final = self.run.refinement_request(self.run.notes()).is_none();
        if is_final { self.findings.collect(&self.run, printer) } else { Ok(()) }
    }

    fn back(&mut self, count: usize) {
        let kept = self.past.len().saturating_sub(count);
        if let Some(Past { run, findings, .. }) = self.past.drain(kept..).next() {
            (self.run, self.findings) = (run, findings);
        }
    }

    fn trace(&self) -> Trace {
        Trace { steps: self.past.iter().map(|it| it.step.clone()).collect(), loop_start: None }
    }

    fn save(&self, recorder: &Recorder, target: &Target) -> Result<(), report::Diagnostics> {
        recorder.save(HOST, self.run.interpreter().system(), &self.trace(), self.findings.gravest(), target)
    }
}
