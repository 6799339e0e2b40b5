//! `sdlv batch`.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use api::Target;
use api::discover::{Member, discover};
use api::load::files;
use api::options::{self, SearchOptions, Spec};
use api::translate::{Language, translate};
use common::Verdict;
use indicatif::{ProgressBar, ProgressStyle};
use native::memory;
use report::batch::summary::{Expectation, Row, Summary};
use report::batch::{junit, table};
use report::{Diagnostics, codes, sarif, seconds};

use super::check;
use super::lint::lint;
use super::translate::LANGUAGES;
use crate::HOST;
use crate::child::{self, Limits};
use crate::flags::{SearchingFlags, choice};
use crate::output::{self, Format};
use crate::site::Site;

/// The time of a system for which neither an option nor its settings give one.
const DEFAULT_TIME: Duration = Duration::from_secs(10);

/// The form of a summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Form {
    /// A table, for people.
    Text,
    /// One JSON object, with the report of each system.
    Json,
    /// JUnit XML, with a test case for each system.
    Junit,
    /// SARIF 2.1, with every diagnostic and finding.
    Sarif,
}

impl Form {
    fn render(self, summary: &Summary) -> anyhow::Result<String> {
        Ok(match self {
            Self::Text => table::render(summary),
            Self::Json => report::json(summary),
            Self::Junit => junit::report(summary).to_string()?,
            Self::Sarif => report::json(&sarif::log(summary.systems.iter().map(|row| &row.report))),
        })
    }
}

/// The summaries to write, and the index of the pages.
type Outputs = (Vec<(Form, Target)>, Option<Target>);

/// The arguments of `sdlv batch`.
#[derive(clap::Args)]
#[command(
    after_help = "The limits hold for each system. Unless an option or its sdlv.toml says otherwise, a system \
    gets 10 seconds, and an equal share of the free memory and of the cores."
)]
pub struct Batch {
    /// The folder to look in, with all its subfolders.
    folder: PathBuf,
    /// The form of what is printed.
    #[arg(long, value_enum, default_value = "text")]
    format: Form,
    /// Also write the results as JSON.
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Also write the results as JUnit XML.
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the results as SARIF.
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    /// Also write a page for each system, and an index of them: this file, or index.html in this folder.
    #[arg(long, value_name = "FILE.html|FOLDER", conflicts_with_all = ["lint_only", "translate_to"])]
    report: Option<PathBuf>,
    /// How many systems to work on at once [default: one for each core].
    #[arg(short, long, value_name = "N", value_parser = options::threads)]
    jobs: Option<NonZero<usize>>,
    /// Read and analyse each system, without a search.
    #[arg(long, conflicts_with = "translate_to")]
    lint_only: bool,
    /// Translate each system into this folder, without a search.
    #[arg(long, value_name = "FOLDER")]
    translate_to: Option<PathBuf>,
    /// The language of --translate-to.
    #[arg(long, value_parser = choice(LANGUAGES), default_value = "promela", requires = "translate_to")]
    to: Language,
    #[command(flatten)]
    member: MemberFlags,
    #[command(flatten)]
    options: SearchingFlags,
}

/// A child gets the command line of the batch, so that every option reaches it, and these to name its system.
#[derive(clap::Args)]
struct MemberFlags {
    #[arg(long, hide = true)]
    member_file: Vec<PathBuf>,
    #[arg(long, hide = true)]
    member_settings: Option<PathBuf>,
    #[arg(long, hide = true)]
    member_output: Option<PathBuf>,
    #[arg(long, hide = true)]
    member_page: Option<PathBuf>,
    #[arg(long, hide = true)]
    member_threads: Option<NonZero<usize>>,
    #[arg(long, hide = true)]
    member_memory: Option<u64>,
    #[arg(long, hide = true, value_parser = api::quantity::time)]
    member_time: Option<Duration>,
}

impl Batch {
    /// Works through the folder and prints the summary.
    pub fn run(self) -> anyhow::Result<Verdict> {
        if !self.member.member_file.is_empty() {
            return self.run_member();
        }
        let started = Instant::now();
        let members = discover(HOST, &self.folder);
        let (targets, index) = match self.admit(&members) {
            Ok(targets) => targets,
            Err(refusal) if self.format == Form::Json => return Format::Json.print_diagnostics(&refusal),
            Err(refusal) => return Err(refusal.into()),
        };
        native::catch_interrupts();
        let summary =
            Summary::new(self.run_all(&members, &std::env::current_exe()?), seconds(started.elapsed()));
        match self.format {
            Form::Text => output::show(&Form::Text.render(&summary)?)?,
            form => output::print(&form.render(&summary)?)?,
        }
        for (form, target) in targets {
            target.write(HOST, &form.render(&summary)?)?;
        }
        if let Some((site, target)) = self.site().zip(index) {
            target.write(HOST, &site.index(&files::name(&self.folder), &summary))?;
        }
        Ok(summary.verdict)
    }

    /// Refuses what it can before the work starts, and gives the files to write.
    fn admit(&self, members: &[Member]) -> Result<Outputs, Diagnostics> {
        let folder = files::name(&self.folder);
        self.folder.read_dir().map_err(|error| files::unreadable(&self.folder, &error))?;
        if members.is_empty() {
            let message = format!("there is no .pr, .sdl or .cif file below `{folder}`");
            return Err(Diagnostics::refusal(codes::FILE, folder, message));
        }
        if let Some(message) = self.options.model.0.contradiction() {
            return Err(Diagnostics::usage(message));
        }
        let named = members.iter().flat_map(|it| files::of_settings(it.settings_file.as_ref(), &it.settings));
        let inputs: Vec<_> = members.iter().flat_map(|it| it.files.clone()).chain(named).collect();
        let wanted = [(Form::Json, &self.json), (Form::Junit, &self.junit), (Form::Sarif, &self.sarif)];
        let wanted = wanted.into_iter().filter(|(_, path)| path.is_some());
        let targets = wanted.map(|(form, path)| Ok((form, Target::new(HOST, path.as_deref(), &inputs)?)));
        let index = self.site().map(|site| site.prepare(&inputs));
        Ok((targets.collect::<Result<_, Diagnostics>>()?, index.transpose()?))
    }

    fn run_all(&self, members: &[Member], program: &Path) -> Vec<Row> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let jobs = self.jobs.map_or(cores, NonZero::get).min(members.len());
        let share = SearchOptions {
            threads: NonZero::new((cores / jobs).max(1)),
            max_time: Some(DEFAULT_TIME),
            max_memory: memory::available().map(|free| memory::with_margin(free) / jobs as u64),
            ..SearchOptions::default()
        };
        let outputs = self.outputs(members);
        let style = ProgressStyle::with_template("{elapsed_precise} {bar:30} {pos}/{len} {wide_msg}");
        let bar =
            ProgressBar::new(members.len() as u64).with_style(style.unwrap_or(ProgressStyle::default_bar()));
        bar.enable_steady_tick(Duration::from_millis(250));
        let next = AtomicUsize::new(0);
        let work = || {
            let turns =
                std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|at| *at < members.len());
            let rows = turns.map(|at| {
                bar.set_message(self.name(&members[at]));
                let page = self.site().map(|site| site.page(at, &self.name(&members[at])));
                let row =
                    self.run_one(&members[at], program, &share, outputs[at].as_deref(), page.as_deref());
                bar.inc(1);
                (at, row)
            });
            rows.collect::<Vec<_>>()
        };
        let mut rows: Vec<_> = std::thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
            workers.into_iter().flat_map(|it| it.join().unwrap_or_else(|it| resume_unwind(it))).collect()
        });
        bar.finish_and_clear();
        rows.sort_by_key(|(at, _)| *at);
        rows.into_iter().map(|(_, row)| row).collect()
    }

    fn run_one(
        &self,
        member: &Member,
        program: &Path,
        share: &SearchOptions,
        output: Option<&Path>,
        page: Option<&Path>,
    ) -> Row {
        // If the child dies, the index must not lead to the page of an earlier batch.
        _ = page.map(std::fs::remove_file);
        let search = self.options.search.0.over(&member.settings.search).over(share);
        let limits = Limits {
            time: search.max_time.unwrap_or(DEFAULT_TIME),
            memory: search.max_memory.unwrap_or(u64::MAX),
        };
        let mut arguments = std::env::args_os().skip(1);
        let mut command = Command::new(program);
        command
            .args(arguments.next())
            .args(member.files.iter().map(|file| option("file", file)))
            .args(member.settings_file.iter().map(|file| option("settings", file)))
            .args(output.map(|file| option("output", file)))
            .args(page.map(|file| option("page", file)))
            .args(search.threads.map(|threads| option("threads", threads.to_string())))
            .arg(option("memory", limits.memory.to_string()))
            .arg(option("time", limits.time.as_secs_f64().to_string()))
            .args(arguments);
        let started = Instant::now();
        let result = child::run(&mut command, limits);
        let files = member.files.iter().map(|file| files::name(file)).collect();
        Row::new(self.name(member), files, &self.expectation(member), result, seconds(started.elapsed()))
    }

    /// What a child does.
    fn run_member(self) -> anyhow::Result<Verdict> {
        let member = self.member;
        let no_settings = member.member_settings.is_none();
        let spec = Spec { paths: member.member_file, settings: member.member_settings, no_settings };
        let mut config = self.options.config(spec);
        config.search.threads = member.member_threads;
        config.search.max_time = member.member_time;
        config.search.max_memory = member.member_memory;
        if let Some(output) = member.member_output {
            // Where the folder cannot be made, writing the file says so.
            _ = output.parent().map(std::fs::create_dir_all);
            let translation = translate(HOST, &config, self.to, Some(&output));
            return Format::Json.print_diagnostics(&translation.unwrap_or_else(|refusal| refusal));
        }
        if self.lint_only {
            return lint(&config, Format::Json);
        }
        let outputs =
            check::Outputs { format: Format::Json, report: member.member_page, ..Default::default() };
        check::check(config, &outputs, &Default::default())
    }

    /// Without a search, all that is left of an expected verdict is whether the input is refused.
    fn expectation(&self, member: &Member) -> Expectation {
        let expect = &member.settings.expect;
        if !self.lint_only && self.translate_to.is_none() {
            return expect.clone();
        }
        let verdict = expect.verdict.map(|it| if it == Verdict::Invalid { it } else { Verdict::Pass });
        Expectation { verdict, findings: Vec::new() }
    }

    fn site(&self) -> Option<Site> {
        self.report.as_deref().map(Site::new)
    }

    fn relative(&self, member: &Member) -> PathBuf {
        let within = member.path.strip_prefix(&self.folder).ok().filter(|it| *it != Path::new(""));
        let own_name = || HOST.identity(&member.path).file_name().unwrap_or("system".as_ref()).into();
        within.map_or_else(own_name, Path::to_owned)
    }

    fn name(&self, member: &Member) -> String {
        self.relative(member).display().to_string()
    }

    /// Where each translation goes. It keeps the old ending too where two would get one name.
    fn outputs(&self, members: &[Member]) -> Vec<Option<PathBuf>> {
        let mut taken = BTreeSet::new();
        let output = |member: &Member| {
            let (own, ending) =
                (self.translate_to.as_ref()?.join(self.relative(member)), self.to.extension());
            let added = own.with_added_extension(ending);
            let first = if member.path.is_dir() { added.clone() } else { own.with_extension(ending) };
            let numbered = (2..).map(|number| own.with_added_extension(format!("{number}.{ending}")));
            let mut paths = [first, added].into_iter().chain(numbered);
            paths.find(|path| taken.insert(path.to_string_lossy().to_lowercase()))
        };
        members.iter().map(output).collect()
    }
}

fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    [format!("--member-{name}=").as_ref(), value.as_ref()].into_iter().collect()
}
