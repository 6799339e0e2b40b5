//! Where the search of `sdlv check` runs, and where it is kept.

use std::path::PathBuf;
use std::time::Instant;

use checker::{Challenges, Checkpoints, Order, Peers, Report, Search, Stop};
use if_ir::{FindingKind, Severity, System};
use sdl_front::{Diagnostic, Span};

use crate::checkpoint::{CheckpointOptions, Keeper};
use crate::cluster::{Cluster, ClusterOptions};
use crate::fingerprint::{Fingerprint, Version1};
use crate::load::files::name;
use crate::options::{Engine, SearchOptions};
use crate::report::document::Document;
use crate::report::{Checked, Format, Reading, Verdict, text};
use crate::{codes, output, watch};

/// The options for a search that is too large for one machine, or too long for one run.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct VenueOptions {
    #[command(flatten)]
    cluster: ClusterOptions,
    #[command(flatten)]
    checkpoints: CheckpointOptions,
}

/// The cluster and the checkpoints of a search, where it has any.
pub struct Venue {
    cluster: Option<Cluster>,
    keeper: Option<Keeper>,
}

impl VenueOptions {
    /// Whether either is asked for.
    pub fn is_special(&self) -> bool {
        self.cluster.hosts.is_some() || self.checkpoints.mode().is_some()
    }

    /// Refuses what cannot be shared or kept. `asked` names what else the command line wants that needs the
    /// whole graph in one place.
    pub fn admit(&self, search: &SearchOptions, asked: Option<&str>) -> Result<(), Reading> {
        let spin = (search.engine == Some(Engine::Spin)).then_some("--engine spin");
        let order = |order, name| (search.order == Some(order)).then_some(name);
        let unshared = spin.or(order(Order::DepthFirst, "--order depth-first")).or(asked);
        if let Some(what) = unshared.filter(|_| self.cluster.hosts.is_some()) {
            return Err(Reading::refusal(
                codes::CLUSTER,
                "",
                format!("`{what}` cannot be shared among nodes"),
            )
            .with_help("leave it out here, and run it on one machine, without `--hosts`"));
        }
        match spin.or(order(Order::Swarm, "--order swarm")).filter(|_| self.checkpoints.mode().is_some()) {
            Some(what) => {
                Err(Reading::refusal(codes::CHECKPOINT, "", format!("`{what}` has no checkpoints")))
            }
            None => Ok(()),
        }
    }

    /// The files that no output may replace.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.checkpoints.files(self.cluster.node).into_iter().flatten().chain(self.cluster.hosts.clone())
    }

    /// Whether the search to resume was begun with a checkpoint of version 1.
    pub fn resumes_version_1(&self) -> bool {
        self.checkpoints.resumes_version_1(self.cluster.node)
    }

    /// Confirms the checkpoints, and waits for the other nodes.
    pub fn open(
        &self,
        system: &System,
        challenges: &Challenges,
        reading: &Reading,
        search: &SearchOptions,
    ) -> Result<Venue, Reading> {
        if !self.is_special() {
            return Ok(Venue { cluster: None, keeper: None });
        }
        let seat = self.cluster.seat()?;
        let fingerprint = Fingerprint::new(system, search, seat.as_ref().map_or(0, |it| it.nodes()));
        let version_1 = self.resumes_version_1().then(|| Version1::new(system, reading, &fingerprint));
        let keeper = self.checkpoints.keeper(fingerprint.clone(), version_1, self.cluster.node)?;
        let fingerprint = fingerprint
            .with("version", env!("CARGO_PKG_VERSION"))
            .with("the challenge of `--interleave`", challenges.has_interleave())
            .with("--all", search.all.unwrap_or_default())
            .with("--max-states", search.max_states.map_or("none".to_owned(), |it| it.to_string()))
            .with("checkpoint", self.checkpoints.mode().unwrap_or("none"));
        let cluster = seat.map(|it| it.join(fingerprint, search.max_time)).transpose()?;
        let mut venue = Venue { cluster, keeper };
        let peers = venue.cluster.as_ref().map(|it| it as &dyn Peers);
        venue.keeper.iter_mut().try_for_each(|it| it.settle(peers))?;
        Ok(venue)
    }
}

impl Venue {
    /// Whether this is a node other than 0, which only does its share.
    pub fn is_follower(&self) -> bool {
        self.cluster.as_ref().is_some_and(|it| it.node() > 0)
    }

    /// [`watch::watched`], here.
    pub fn watched<T>(
        &self,
        options: &SearchOptions,
        started: Instant,
        work: impl FnOnce(&Search) -> T,
    ) -> T {
        let peers = self.cluster.as_ref().map(|it| it as &dyn Peers);
        let keeping = self.keeper.as_ref().map(|it| it.among(peers));
        let checkpoints = keeping.as_ref().map(|it| it as &dyn Checkpoints);
        watch::watched(options, started, |search| work(&Search { peers, checkpoints, ..*search }))
    }

    /// Does a follower's share, and prints the verdict of node 0.
    pub fn follow(
        &self,
        system: &System,
        challenges: &Challenges,
        (options, started): (&SearchOptions, Instant),
        format: Format,
    ) -> anyhow::Result<Verdict> {
        let follow = |search: &Search| checker::follow(system, Some(challenges), search.peers?, search).ok();
        let (word, reading) = (self.watched(options, started, follow), &Reading::default());
        let Some(&(_, verdict)) = word.and_then(|it| Verdict::ALL.get(usize::from(it))) else {
            let (kind, message) = (FindingKind::Limit, checker::limit(Stop::Node, "before its end"));
            let severity = Severity::Bound;
            let findings = vec![checker::Finding::new(kind, severity, message, None, Default::default())];
            let mut report = Report { findings, stop: Some(Stop::Node), ..Report::default() };
            self.explain_stop(&mut report);
            return Checked { reading, system, report: &report, time: started.elapsed() }
                .print(format, false);
        };
        match format {
            Format::Text => output::show(&text::verdict_line(verdict, "node 0 has the report"))?,
            _ => Document { verdict, ..Document::of_reading(reading, &[]) }.print(format)?,
        }
        Ok(verdict)
    }

    /// Adds what the checker cannot know. `solo` names what node 0 has checked by itself.
    pub fn annotate(&self, report: &mut Report, reading: &mut Reading, solo: &[String]) {
        self.explain_stop(report);
        reading.diagnostics.extend(self.keeper.iter().flat_map(Keeper::warnings));
        if self.cluster.is_some() && !solo.is_empty() {
            let message = format!("{} cannot be shared among nodes, and is left to node 0", solo.join(", "));
            reading.diagnostics.push(Diagnostic::new(codes::UNSHARED, Span::default(), message));
        }
    }

    fn explain_stop(&self, report: &mut Report) {
        let Some(limit) = report.findings.iter_mut().find(|it| it.kind == FindingKind::Limit) else { return };
        let failure = self.cluster.as_ref().and_then(Cluster::failure);
        limit.message.extend(failure.map(|how| format!(": {how}")));
        let stopped = report.nodes.iter().position(|it| it.stopped.is_some_and(|it| it != Stop::States));
        limit.message.extend(stopped.map(|node| format!(", on node {node}")));
        // A lossy table keeps its size.
        let is_full = report.stop == Some(Stop::Memory) && report.coverage.is_some_and(|it| it.missed > 0.0);
        let kept = self.keeper.as_ref().and_then(Keeper::written).filter(|_| !is_full);
        limit.message.extend(kept.map(|path| format!("; `--resume {}` goes on", name(path))));
    }

    /// Tells the followers the verdict, with which they end.
    pub fn close(self, verdict: Verdict) {
        self.cluster.iter().for_each(|it| checker::dismiss(it, verdict.exit_status()));
    }
}
