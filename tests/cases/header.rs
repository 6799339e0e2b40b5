//! The first comment of a case, which says what must happen. After its prose come these keys:
//!
//! - `trace:` one complete observable run; together they are all the runs there are.
//! - `verdict:` what `sdlv check` concludes; `pass` if it is not given.
//! - `finding:` a kind that must be among the findings.
//! - `flags:` further options.
//!
//! A line marked `/* here */` is the line of that finding, or of an error. The results are model-labelled.

use std::collections::BTreeSet;

use api::options;
use common::Verdict;
use if_ir::FindingKind;

use crate::traces::{self, Trace};

/// The expected results of a specification.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub traces: BTreeSet<Trace>,
    pub verdict: Option<Verdict>,
    pub findings: Vec<FindingKind>,
    pub flags: Vec<String>,
    pub marked: BTreeSet<u32>,
}

impl Header {
    /// A key that is not known is an error, since a misspelt one would leave its case untested.
    pub fn read(text: &str) -> Result<Self, String> {
        let marked = text.lines().zip(1..).filter(|(line, _)| line.contains("/* here */"));
        let mut header = Self { marked: marked.map(|(_, number)| number).collect(), ..Self::default() };
        let (comment, _) = text.split_once("*/").ok_or("there is no header")?;
        let mut has_keys = false;
        for line in comment.lines().map(str::trim).filter(|line| !line.is_empty()) {
            match line.split_once(':').filter(|(key, _)| !key.trim().contains(' ')) {
                Some((key, value)) => {
                    header.add(key, value.trim())?;
                    has_keys = true;
                }
                None if has_keys => return Err(format!("`{line}` has no key")),
                None => {}
            }
        }
        Ok(header)
    }

    fn add(&mut self, key: &str, value: &str) -> Result<(), String> {
        match key {
            "trace" => _ = self.traces.insert(value.split_whitespace().fold(Trace::new(), traces::extended)),
            "verdict" if self.verdict.is_some() => return Err("there are two verdicts".to_owned()),
            "verdict" => self.verdict = Some(options::one_of(value, &Verdict::ALL)?),
            "finding" => self.findings.push(options::kind(value)?),
            "flags" => self.flags.extend(shlex::split(value).ok_or("a quote is not closed")?),
            _ => return Err(format!("unknown key `{key}`")),
        }
        Ok(())
    }
}
