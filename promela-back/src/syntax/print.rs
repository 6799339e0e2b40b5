//! The one place where Promela text is written.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::{Access, Assertion, Block, CellId, File, Proctype, Stmt, Term};
use crate::cells::{Cell, Cells, Region, Type};
use crate::{ERRORS_ONLY, PROPERTY};

/// Spin refuses an inline of more than 64 KiB, counted after macros are expanded.
const MAX_INLINE: usize = 16_000;

/// Spin has no more `mtype` names. Further signals are numbered by macros.
const MAX_MTYPES: usize = 255;

/// An option that fits in so many characters stays on one line.
const SHORT: usize = 80;

const VERIFYING: &str = "sdl__verifying";

struct Printer<'a> {
    file: &'a File,
    cells: &'a Cells,
    /// The lines of `after_step`, where they are too many for an inline.
    pasted: Option<Vec<String>>,
    macros: BTreeMap<Rc<str>, i64>,
    /// The cells that occur, and whether they do so outside the code that only simulations run.
    used: BTreeMap<CellId, bool>,
    findings: BTreeSet<Rc<str>>,
    /// Whether only simulations run the statements at hand, and whether there are any such.
    is_simulated: bool,
    has_modes: bool,
}

impl File {
    pub fn print(&self, cells: &Cells) -> String {
        let (file, (pasted, macros, used, findings, is_simulated, has_modes)) = (self, Default::default());
        let mut printer = Printer { file, cells, pasted, macros, used, findings, is_simulated, has_modes };
        let mut code = vec![printer.after_step()];
        code.extend(self.proctypes.iter().map(|it| printer.proctype(it)));
        code.push(braced("init", printer.block(&self.init)));
        if !self.claim.is_empty() {
            code.push(braced("never", printer.block(&self.claim)));
        }
        let halted = printer.term(&self.halted);
        let header = self.header.iter().map(|line| format!(" * {}", plain(line)).trim_end().to_owned());
        let mut sections = vec![printer.constants(), printer.assertions(&halted)];
        sections.extend(printer.declarations().into_iter().chain(code));
        sections.retain(|lines| !lines.is_empty());
        let model = sections.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n");
        let model = if let Some(code) = &self.code { super::c::embed(&model, code) } else { model };
        format!("/*\n{}\n */\n\n{model}", header.collect::<Vec<_>>().join("\n"))
    }
}

/// Text that can neither end a comment nor join its line to the next.
fn plain(text: &str) -> String {
    let text = text.replace(|it: char| it.is_control(), " ").replace('\\', "/");
    text.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?")
}

fn comment(text: &str) -> String {
    format!("/* {} */", plain(text))
}

fn indented(lines: Vec<String>, by: usize) -> impl Iterator<Item = String> {
    lines.into_iter().map(move |line| format!("{:by$}{line}", ""))
}

fn braced(head: &str, lines: Vec<String>) -> Vec<String> {
    [format!("{head} {{")].into_iter().chain(indented(lines, 2)).chain(["}".to_owned()]).collect()
}

fn is_short(lines: &[String]) -> bool {
    lines.iter().map(String::len).sum::<usize>() <= SHORT
}

fn one_line(lines: &[String]) -> Option<String> {
    let is_simple = |line: &String| line.ends_with(';') && !line.starts_with([' ', ':']);
    (is_short(lines) && lines.iter().all(is_simple)).then(|| lines.join(" ").trim_end_matches(';').to_owned())
}

fn arm(guard: &str, lines: Vec<String>) -> Vec<String> {
    match one_line(&lines) {
        Some(line) if line.is_empty() => vec![format!(":: {guard}")],
        Some(line) => vec![format!(":: {guard} -> {line}")],
        None => [format!(":: {guard} ->")].into_iter().chain(indented(lines, 3)).collect(),
    }
}

fn between(open: &str, lines: Vec<String>, close: &str) -> Vec<String> {
    [open.to_owned()].into_iter().chain(lines).chain([close.to_owned()]).collect()
}

impl Printer<'_> {
    fn after_step(&mut self) -> Vec<String> {
        let lines = self.block(&self.file.after_step);
        if lines.is_empty() || lines.iter().map(String::len).sum::<usize>() > MAX_INLINE {
            self.pasted = Some(lines);
            return Vec::new();
        }
        let why = comment("What follows every step, within the same atomic sequence.");
        [vec![why], braced("inline settle()", lines)].concat()
    }

    fn proctype(&mut self, proctype: &Proctype) -> Vec<String> {
        let parameter = if proctype.takes_position { "byte me" } else { "" };
        let head =
            format!("proctype {}({parameter}) provided ({})", proctype.name, self.term(&self.file.provided));
        [vec![comment(&proctype.comment)], braced(&head, self.block(&proctype.body))].concat()
    }

    fn constants(&self) -> Vec<String> {
        let signals = &self.file.signals;
        let mut lines: Vec<String> = match signals.len() {
            0 => Vec::new(),
            1..=MAX_MTYPES => {
                let rows = signals.chunks(8).map(|row| row.join(", ")).collect::<Vec<_>>();
                vec![format!("mtype = {{ {} }};", rows.join(",\n          "))]
            }
            _ => (1..).zip(signals).map(|(number, name)| format!("#define {name} {number}")).collect(),
        };
        lines.extend(self.macros.iter().map(|(name, number)| format!("#define {name} {number}")));
        lines
    }

    fn assertions(&mut self, halted: &str) -> Vec<String> {
        let mut lines = vec![
            comment("A failed check names its finding, and nothing moves after it."),
            format!(
                "#define CHECK(holds, finding, exit) \
                 if :: holds :: else -> assert(!finding); {halted} = true; goto exit fi"
            ),
        ];
        let defaults = format!(
            "#ifdef {ERRORS_ONLY}\n#define BOUND 0\n#else\n#define BOUND 1\n#endif\n\
             #ifndef {PROPERTY}\n#define {PROPERTY} 0\n#endif"
        );
        lines.push(defaults);
        for Assertion { name, meaning, counts } in &self.file.assertions {
            if self.findings.contains(name) {
                let counts = self.operand(counts, u8::MAX);
                lines.push(format!("hidden byte {name} = {counts}; {}", comment(meaning)));
            }
        }
        lines
    }

    fn declarations(&self) -> [Vec<String>; 2] {
        let (mut state, mut hidden) = (Vec::new(), Vec::new());
        for (&id, &is_verified) in &self.used {
            let cell = &self.cells[id];
            let size = if cell.size > 1 { format!("[{}]", cell.size) } else { String::new() };
            if let Region::Queue(queue) = &cell.region {
                let signal = if self.file.signals.len() > MAX_MTYPES { "int" } else { "mtype" };
                let fields = [signal].into_iter().chain(queue.types.iter().map(|it| it.name()));
                let fields = fields.collect::<Vec<_>>().join(", ");
                state.push(format!("chan {}{size} = [{}] of {{ {fields} }};", cell.name, queue.capacity));
            } else if is_verified && !cell.is_hidden() {
                state.push(format!("{} {}{size};", cell.kind().name(), cell.name));
            } else {
                hidden.push(format!("hidden {} {}{size};", cell.kind().max(Type::Byte).name(), cell.name));
            }
        }
        if self.has_modes {
            hidden.push(format!("hidden byte {VERIFYING};"));
        }
        let name = |line: &String| line.trim_start_matches("hidden ").split(' ').nth(1).map(str::to_owned);
        let section = |title, mut lines: Vec<String>| {
            lines.sort_by_cached_key(name);
            if lines.is_empty() { lines } else { [vec![comment(title)], lines].concat() }
        };
        [
            section("The state.", state),
            section("Scratch, constants, and values that only simulations print.", hidden),
        ]
    }

    fn block(&mut self, block: &[Stmt]) -> Vec<String> {
        let mut lines = Vec::new();
        for (at, stmt) in block.iter().enumerate() {
            match (stmt, block.get(at + 1)) {
                (Stmt::Label(label), Some(Stmt::Do(_) | Stmt::Await(Term::Bool(false)))) => {
                    lines.push(format!("{label}:"))
                }
                _ => lines.extend(self.stmt(stmt)),
            }
        }
        if !block.is_empty() && block.iter().all(|stmt| matches!(stmt, Stmt::Comment(_))) {
            lines.push("skip;".to_owned());
        }
        lines
    }

    fn stmt(&mut self, stmt: &Stmt) -> Vec<String> {
        let line = match stmt {
            Stmt::Comment(text) => return vec![comment(text)],
            Stmt::Assign(target, value) => format!("{} = {}", self.term(target), self.term(value)),
            Stmt::Await(guard) | Stmt::Pause(guard) => self.term(guard),
            Stmt::Send(all) => self.message("!", all),
            Stmt::Receive(Access::Fifo, all) => self.message("?", all),
            Stmt::Receive(Access::Random, all) => self.message("??", all),
            Stmt::Print(format, arguments) => {
                let arguments: String = arguments.iter().map(|it| format!(", {}", self.term(it))).collect();
                format!("printf(\"{format}\"{arguments})")
            }
            Stmt::Check { holds, finding, exit } => {
                self.findings.insert(finding.clone());
                // The commas of a poll would split the macro's argument.
                let holds = self.term(holds);
                let holds = if holds.contains(',') { format!("({holds})") } else { holds };
                format!("CHECK({holds}, {finding}, {})", exit.as_deref().unwrap_or_default())
            }
            Stmt::Report(finding) => {
                self.findings.insert(finding.clone());
                format!("assert(!{finding})")
            }
            Stmt::Code(code) => format!("c_code {{ {code} }}"),
            Stmt::SwitchOff(names) => {
                self.findings.extend(names.iter().cloned());
                return names.iter().map(|it| format!("c_code {{ {it} = !getenv(\"{it}\"); }};")).collect();
            }
            Stmt::If(arms, otherwise) => return self.selection(arms, Some(otherwise)),
            Stmt::Choice(arms) => return self.selection(arms, None),
            Stmt::While(condition, body) => {
                // A `break` must not lead out of a d_step, nor into one.
                let lines =
                    [arm(&self.term(condition), self.block(body)), vec![":: else -> break".to_owned()]];
                return between("do", lines.concat(), "od; skip;");
            }
            Stmt::Label(label) => format!("{label}: skip"),
            Stmt::Goto(label) => format!("goto {label}"),
            Stmt::DStep(body) => return self.sequence("d_step", body),
            Stmt::Atomic(body) => return self.sequence("atomic", body),
            Stmt::Do(options) => {
                return between("do", options.iter().flat_map(|it| self.option(it)).collect(), "od;");
            }
            Stmt::Run(name, Some(position)) => format!("run {name}({position})"),
            Stmt::Run(name, None) => format!("run {name}()"),
            Stmt::DetectVerifier if self.has_modes => {
                let why = comment("A simulation does not run C, and takes every c_expr for true.");
                return vec![why, format!("if :: c_expr {{ 0 }} :: else -> {VERIFYING} = true fi;")];
            }
            Stmt::AfterStep => return self.pasted.clone().unwrap_or_else(|| vec!["settle();".to_owned()]),
            Stmt::DetectVerifier | Stmt::LoopMark(_) | Stmt::Blocked => return Vec::new(),
        };
        vec![line + ";"]
    }

    fn sequence(&mut self, keyword: &str, body: &Block) -> Vec<String> {
        let lines = self.block(body);
        if let Some(line) = one_line(&lines) {
            return vec![format!("{keyword} {{ {line} }};")];
        }
        between(&format!("{keyword} {{"), indented(lines, 2).collect(), "};")
    }

    fn option(&mut self, option: &Block) -> Vec<String> {
        if let [Stmt::Await(guard), rest @ ..] = &option[..] {
            return arm(&self.term(guard), self.block(rest));
        }
        let mut lines: Vec<String> = indented(self.block(option), 3).collect();
        if let Some(first) = lines.first_mut() {
            first.replace_range(..2, "::");
        }
        lines
    }

    fn selection(&mut self, arms: &[(Term, Block)], otherwise: Option<&Block>) -> Vec<String> {
        let mut lines: Vec<String> =
            arms.iter().flat_map(|(guard, body)| arm(&self.term(guard), self.block(body))).collect();
        if let Some(otherwise) = otherwise {
            let outer = self.is_simulated;
            self.is_simulated |= matches!(arms, [(Term::Verifying, _)]);
            lines.extend(arm("else", self.block(otherwise)));
            self.is_simulated = outer;
        }
        if is_short(&lines) && lines.iter().all(|line| line.starts_with("::")) {
            return vec![format!("if {} fi;", lines.join(" "))];
        }
        between("if", lines, "fi;")
    }

    fn message(&mut self, sign: &str, all: &[Term]) -> String {
        let all: Vec<String> = all.iter().map(|it| self.operand(it, u8::MAX)).collect();
        format!("{}{sign}{}", all[0], all[1..].join(","))
    }

    /// `term`, in parentheses unless it binds more tightly than `level`.
    fn operand(&mut self, term: &Term, level: u8) -> String {
        let is_loose = match term {
            Term::Binary(operator, _) => matches!(operator.spelling(), (_, own) if own <= level),
            Term::Int(number) => *number < 0,
            Term::Not(_) => level > 1,
            _ => false,
        };
        if is_loose { format!("({})", self.term(term)) } else { self.term(term) }
    }

    fn term(&mut self, term: &Term) -> String {
        match term {
            Term::Int(number) => number.to_string(),
            Term::Bool(truth) => truth.to_string(),
            Term::Named(name, number) => {
                self.macros.insert(name.clone(), *number);
                name.to_string()
            }
            Term::Word(word) => word.to_string(),
            Term::Me => "me".to_owned(),
            Term::Verifying => {
                self.has_modes = true;
                VERIFYING.to_owned()
            }
            Term::Cell(id, index) => {
                *self.used.entry(*id).or_default() |= !self.is_simulated;
                let Cell { name, size, .. } = &self.cells[*id];
                if *size > 1 { format!("{name}[{}]", self.term(index)) } else { name.to_string() }
            }
            Term::Not(inner) if matches!(**inner, Term::Poll(..)) => format!("!({})", self.term(inner)),
            Term::Not(inner) => format!("!{}", self.operand(inner, u8::MAX)),
            Term::Binary(operator, operands) => {
                let (sign, level) = operator.spelling();
                let mut side = |it: &Term, is_left: bool| match it {
                    Term::Binary(inner, _) if inner == operator && (level == 1 || is_left && level > 2) => {
                        self.term(it)
                    }
                    _ => self.operand(it, level),
                };
                // The left side of a long chain is extended, and not copied for each operand.
                side(&operands[0], true) + " " + sign + " " + &side(&operands[1], false)
            }
            Term::Conditional(it) => {
                format!("({} -> {} : {})", self.term(&it[0]), self.term(&it[1]), self.term(&it[2]))
            }
            Term::Length(queue) => format!("len({})", self.term(queue)),
            Term::Eval(inner) => format!("eval({})", self.term(inner)),
            Term::Poll(Access::Fifo, all) => self.message("?[", all) + "]",
            Term::Poll(Access::Random, all) => self.message("??[", all) + "]",
        }
    }
}
