//! The report of a command on labelled transition systems.

use common::{Severity, Stop, Verdict};
use if_ir::{Decimal, Defines, Place, parse_decimal};
use lts::{Kind, Label, Labels, Parts};
use serde_json::{Map, Value, json};

use crate::document::Document;
use crate::style::{self, FAINT, paint, printable};
use crate::{Diagnostics, advice, counted, text};

/// How silence is written in a trace.
pub const QUIESCENCE: &str = "quiescence";

/// Of a longer trace, text shows only the start and the end.
const MAX_STEPS: usize = 120;

/// A trace of labels.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The labels.
    pub labels: Vec<String>,
    /// For a run without end: the position of the label that follows the last one again.
    pub loop_start: Option<usize>,
}

impl Run {
    /// The trace of these labels.
    pub fn of(table: &Labels, labels: &[Label]) -> Self {
        Self { labels: labels.iter().map(|it| table.text(*it).to_string()).collect(), loop_start: None }
    }

    /// With the ticks that follow each other before the last label added up.
    pub fn with_ticks_joined(self) -> Self {
        let length = |label: &str| {
            Some(Parts::of(label))
                .filter(|it| it.kind() == Kind::Time)
                .and_then(|it| parse_decimal(it.values()[0]))
        };
        let (last, mut labels) = (self.labels.len().saturating_sub(1), Vec::<String>::new());
        for (at, label) in self.labels.into_iter().enumerate() {
            match labels.last_mut().and_then(|before| Some((length(before)? + length(&label)?, before))) {
                Some((sum, before)) if at < last => *before = format!("tick({})", Decimal(sum)),
                _ => labels.push(label),
            }
        }
        Self { labels, loop_start: None }
    }

    /// One label on each line.
    pub fn text(&self) -> String {
        let (count, mut text) = (self.labels.len(), String::new());
        let skipped = MAX_STEPS / 4..count.saturating_sub(MAX_STEPS * 3 / 4);
        for (at, label) in self.labels.iter().enumerate() {
            if self.loop_start == Some(at) {
                text += "        from here on, again and again:\n";
            }
            if !skipped.contains(&at) {
                text += &format!("  {}  {}\n", paint(FAINT, format!("{:4}", at + 1)), printable(label));
            } else if at == skipped.start {
                text += &format!(
                    "        ({} left out; `--format json` has all)\n",
                    counted(skipped.len(), "step")
                );
            }
        }
        if count == 0 { text } else { format!("\n  Trace of {}:\n{text}\n", counted(count, "step")) }
    }

    /// A step for each label.
    pub fn json(&self) -> Value {
        self.labels.iter().map(|label| json!({ "text": label })).collect()
    }
}

/// A finding.
pub struct Remark {
    /// Its kind.
    pub kind: &'static str,
    /// What it means for the verdict.
    pub severity: Severity,
    /// A sentence for the user.
    pub message: String,
    /// Its file and place, and that line as it is shown.
    pub place: Option<(String, Place, String)>,
    /// The way to it.
    pub run: Run,
    /// A picture of that.
    pub chart: Option<msc::Chart>,
    /// What else there is to know.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
}

impl Remark {
    /// One that has only a message.
    pub fn new(kind: &'static str, severity: Severity, message: String) -> Self {
        let (place, run, chart, notes, help) = Default::default();
        Self { kind, severity, message, place, run, chart, notes, help }
    }

    /// The same at a place.
    pub fn at(self, reading: &Diagnostics, place: Place) -> Self {
        let shown = reading.file(place).zip(text::excerpt(reading, place));
        Self { place: shown.map(|(file, line)| (file.name().to_owned(), place, line)), ..self }
    }

    /// The finding of a search that ended early.
    pub fn limit(stop: Stop) -> Self {
        Self { help: Self::lift(stop), ..Self::new("limit", Severity::Bound, stop.message("before its end")) }
    }

    /// The finding of a search that has no answer, and no bound to name for that.
    pub fn open() -> Self {
        Self::new("approximate", Severity::Bound, "some steps are not known".to_owned())
    }

    /// How to lift a limit.
    pub fn lift(stop: Stop) -> Option<String> {
        advice::lift(stop).map(str::to_owned)
    }

    fn text(&self) -> String {
        if let (Severity::Warning, Some((file, place, _))) = (self.severity, &self.place) {
            return text::headline(
                self.severity,
                self.kind,
                &self.message,
                Some(format!("{file}:{}", place.line)),
            );
        }
        let mut text = text::headline(self.severity, self.kind, &self.message, None);
        text.extend(self.place.as_ref().map(|it| &it.2[..]));
        text += &self.run.text();
        for chart in self.chart.iter().filter(|_| self.run.labels.len() <= MAX_STEPS / 4) {
            text.extend(
                msc::draw::text(chart, &Default::default())
                    .lines()
                    .map(|it| format!("    {}\n", printable(it))),
            );
            text.push('\n');
        }
        text.extend(self.notes.iter().map(|it| text::note(it)));
        text + &text::help(self.help.clone())
    }

    fn json(&self) -> Value {
        let (file, place) = self.place.as_ref().map(|it| (&it.0, it.1)).unzip();
        json!({
            "kind": self.kind, "severity": self.severity, "message": self.message,
            "file": file, "line": place.map(|it| it.line), "column": place.map(|it| it.column),
            "help": self.help, "assumes": [], "notes": self.notes, "trace": self.run.json(), "loop_start": self.run.loop_start,
            "chart": self.chart.clone().map(|it| msc::Document { name: None, charts: vec![it] }.to_string()),
        })
    }
}

/// All that such a command has to say.
#[derive(Default)]
pub struct Outcome {
    /// Each system's text and warnings, and where its model is not exact.
    pub readings: Vec<(Diagnostics, Vec<if_ir::Approximation>)>,
    /// The states and the transitions.
    pub size: (u64, u64),
    /// How long it took.
    pub seconds: f64,
    /// Each topic, and what is assumed about it.
    pub assumptions: Vec<(&'static str, String)>,
    /// What was found.
    pub findings: Vec<Remark>,
    /// Text for people, which comes before the verdict.
    pub body: String,
    /// The same for programs: further fields of the object.
    pub details: Map<String, Value>,
    /// What follows the verdict. Without it, text has no verdict.
    pub summary: String,
    /// Whether text leaves out the figures, and all assumptions but the values of synonyms.
    pub is_brief: bool,
}

/// A line of a list of verdicts.
pub fn row(verdict: Verdict, what: &str) -> String {
    format!("  {}  {}\n", paint(style::of_verdict(verdict), format!("{verdict:12}")), printable(what))
}

impl Outcome {
    /// A brief report on a specification that was not searched.
    pub fn unsearched(defines: &Defines) -> Self {
        let reading = Diagnostics { defines: defines.clone(), ..Diagnostics::default() };
        let assumptions = Vec::from_iter(defines.between("", "").map(|it| ("defined", it)));
        Self { readings: vec![(reading, Vec::new())], assumptions, is_brief: true, ..Self::default() }
    }

    /// Sets the numbers of states and transitions.
    pub fn resize(&mut self, states: usize, transitions: usize) {
        self.size = (states as u64, transitions as u64);
    }

    /// What the findings come to.
    pub fn verdict(&self) -> Verdict {
        Verdict::of(self.findings.iter().map(|it| it.severity))
    }

    /// The report for people.
    pub fn text(&self) -> String {
        let mut assumed = self.assumptions.clone();
        assumed.retain(|(topic, _)| !self.is_brief || *topic == "defined");
        let mut parts = vec![text::topics(&assumed)];
        for (reading, approximations) in &self.readings {
            let own = [text::inexact(reading, approximations), text::diagnostics(reading, false)];
            parts.extend(own.into_iter().filter(|it| !parts.contains(it)).collect::<Vec<_>>());
        }
        let with =
            |severity| self.findings.iter().filter(move |it| it.severity == severity).map(Remark::text);
        parts.push(with(Severity::Warning).collect());
        parts.extend(with(Severity::Bound).chain(with(Severity::Error)));
        let (states, transitions) = (counted(self.size.0, "state"), counted(self.size.1, "transition"));
        let figures = (!self.is_brief).then(|| format!("{states}, {transitions}, {:.2} s\n", self.seconds));
        let verdict = (!self.summary.is_empty()).then(|| text::verdict_line(self.verdict(), &self.summary));
        let mut last = self.body.clone();
        if let Some(figures) = figures {
            parts.push(std::mem::replace(&mut last, figures));
        }
        parts.push(last + &verdict.unwrap_or_default());
        text::paragraphs(parts)
    }

    /// The report as data.
    pub fn json(&self) -> Value {
        let (states, transitions, complete) = (self.size.0, self.size.1, self.verdict() == Verdict::Pass);
        let empty = Document::of_reading(&Diagnostics::default(), &[]);
        let mut all = Document {
            verdict: self.verdict(),
            states,
            transitions,
            complete,
            seconds: self.seconds,
            ..empty
        };
        for (reading, approximations) in &self.readings {
            let own = Document::of_reading(reading, approximations);
            for (name, value) in own.defines.0 {
                all.defines.0.entry(name).or_insert(value);
            }
            all.diagnostics.extend(own.diagnostics);
            all.approximations.extend(own.approximations);
        }
        all.assumptions.extend(
            self.assumptions.iter().map(|(topic, text)| (topic.replace(' ', "_"), text.replace(",\n", ", "))),
        );
        let (mut object, mut findings) = (json!(all), Vec::from_iter(&self.findings));
        findings.sort_by_key(|it| it.severity);
        object["findings"] = findings.into_iter().map(Remark::json).collect();
        self.details.iter().for_each(|(key, value)| object[key] = value.clone());
        object
    }
}
