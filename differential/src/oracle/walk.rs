//! What the interpreter can reach, step by step.

use std::collections::BTreeSet;

use checker::{Interpreter, Label};
use if_ir::System;
use rustc_hash::FxHashSet;

/// The labels of the outputs to the environment.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Outputs {
    /// Those in steps that reach a state.
    pub complete: BTreeSet<String>,
    /// Those, and the ones in steps that an error or a bound cuts short.
    pub begun: BTreeSet<String>,
}

/// `system` observes labels, and a search has shown that it is finite.
pub(super) fn outputs(system: &System) -> Outputs {
    let interpreter = Interpreter::new(system, None);
    let mut outputs = Outputs::default();
    let mut todo = vec![interpreter.initial()];
    let mut seen: FxHashSet<_> = todo.iter().cloned().collect();
    while let Some(state) = todo.pop() {
        for step in interpreter.moves(&state).steps {
            for label in step.log.labels.iter().filter(|label| matches!(label, Label::Output(..))) {
                let text = label.text(&interpreter);
                outputs.complete.extend(step.target.is_some().then(|| text.clone()));
                outputs.begun.insert(text);
            }
            todo.extend(step.target.filter(|target| seen.insert(target.clone())));
        }
    }
    outputs
}
