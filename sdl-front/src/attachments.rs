//! The texts that are checked together with a specification: observers, stop conditions and input subtypes.

use std::collections::BTreeSet;

use common::{Diagnostic, FileId, Sources, Span};

use crate::asn1;
use crate::ast::{DefinitionKind, Identifier, Name, Specification, UnitKind};
use crate::diagnostic::taste;
use crate::opengeode;
use crate::opengeode::observer::Observer;
use crate::opengeode::stop_conditions::{self, StopCondition};
use crate::taste::view::View;

/// The name and the text of a file.
pub type File = (String, String);

/// Properties in the forms that TASTE's model checker reads. They are in OpenGEODE's dialect, whatever the system's.
#[derive(Clone, Debug, Default)]
pub struct Attachments {
    /// The files of each observer, in the order in which they see an event. Any of ASN.1 define its own types.
    pub observers: Vec<Vec<File>>,
    /// Files of stop conditions.
    pub stop_conditions: Vec<File>,
    /// ASN.1 types that narrow what the environment of a TASTE project sends.
    pub subtypes: Option<File>,
    /// The formulas that will be added to the analysis. The model tells only of the calls that they name.
    pub formulas: Vec<String>,
    /// Whether each cyclic interface of a TASTE project waits one more period before its first cycle.
    pub delays_first_cycle: bool,
}

/// What lowering must know besides the tree, to join its parts.
#[derive(Default)]
pub(crate) struct Plan {
    /// The interface view, if the system is a TASTE project.
    pub(crate) view: Option<View>,
    pub(crate) observers: Vec<Attached>,
    pub(crate) stop_conditions: Vec<StopCondition>,
    /// The types in the subtypes file.
    pub(crate) subtypes: Vec<Identifier>,
    /// The words of the formulas with `sent` or `received`, in lower case.
    pub(crate) events: BTreeSet<String>,
    pub(crate) delays_first_cycle: bool,
}

/// An observer, whose process has been put into the system.
#[derive(Clone)]
pub(crate) struct Attached {
    pub(crate) name: Name,
    pub(crate) files: Vec<FileId>,
    pub(crate) declared: Observer,
    /// Whether a route leads out of it.
    pub(crate) has_outputs: bool,
}

impl Plan {
    pub(crate) fn subtype(&self, key: &str) -> Option<&Identifier> {
        self.subtypes.iter().find(|it| it.name.key() == key)
    }

    /// The position of the observer whose text is at `span`.
    pub(crate) fn observer_at(&self, span: Span) -> Option<usize> {
        self.observers.iter().position(|it| it.files.contains(&span.file))
    }

    /// Whether the text at `span` is a stop condition.
    pub(crate) fn is_stop_condition(&self, span: Span) -> bool {
        self.stop_conditions.iter().any(|it| it.span.file == span.file)
    }

    /// Whether a definition at `span` stems from the interface view, or belongs to an observer.
    pub(crate) fn is_imposed(&self, span: Span) -> bool {
        self.observer_at(span).is_some()
            || self.view.as_ref().is_some_and(|it| it.span.file == span.file || span.start == span.end)
    }
}

impl Attachments {
    /// Adds the observers and stop conditions to `sources` and to `plan`, and each observer's process to the system.
    pub(crate) fn join(
        &self,
        sources: &mut Sources,
        specification: &mut Specification,
        plan: &mut Plan,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        plan.delays_first_cycle = self.delays_first_cycle;
        for formula in self.formulas.iter().map(|it| it.to_lowercase()) {
            let words = || formula.split(|it: char| !it.is_alphanumeric() && it != '_');
            if words().any(|it| ["sent", "received"].contains(&it)) {
                plan.events.extend(words().map(str::to_owned));
            }
        }
        for (name, text) in &self.stop_conditions {
            let file = sources.add(name, text);
            plan.stop_conditions.extend(stop_conditions::read(sources, file, diagnostics));
        }
        for files in &self.observers {
            let files: Vec<_> = files.iter().map(|(name, text)| sources.add(name, text)).collect();
            let attached = add_observer(sources, &files, specification, diagnostics);
            plan.observers.extend(attached);
        }
    }
}

fn add_observer(
    sources: &Sources,
    files: &[FileId],
    specification: &mut Specification,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Attached> {
    let (data, texts): (Vec<_>, Vec<_>) = files.iter().partition(|&&file| asn1::is_asn1(sources, file));
    let first = Span { file: *files.first()?, start: 0, end: 0 };
    let mut model = opengeode::read(sources, &texts, diagnostics)?;
    let (declared, has_outputs) = (std::mem::take(&mut model.observer), model.has_outputs());
    let Some((name, mut block)) = declared.block(model) else {
        diagnostics.push(Diagnostic::new(taste::BAD_OBSERVER, first, "an observer has exactly one process"));
        return None;
    };
    let outermost = &mut specification.scope.definitions;
    let mut packages = asn1::read(sources, &data, diagnostics);
    let is_known = |name: &Name| {
        outermost.iter().any(|it| matches!(&it.kind, DefinitionKind::Unit(it) if it.kind == UnitKind::Package && it.name.name == *name))
    };
    packages.units.retain(|it| !is_known(&it.name.name));
    let own = packages.modules.into_iter().filter(|it| !is_known(&it.1));
    block.uses =
        own.map(|(_, package)| crate::ast::Use { package, selection: None, span: name.span }).collect();
    let define = |unit: crate::ast::Unit| opengeode::define(unit.span, DefinitionKind::Unit(Box::new(unit)));
    outermost.extend(packages.units.into_iter().map(define));
    let system = outermost.iter_mut().find_map(|it| match &mut it.kind {
        DefinitionKind::Unit(it) if it.kind == UnitKind::System && !it.is_type => Some(it),
        _ => None,
    })?;
    // A system that is an instance has no definitions of its own, so it becomes a subtype.
    if let crate::ast::UnitForm::Instance(of) =
        std::mem::replace(&mut system.form, crate::ast::UnitForm::Defined)
    {
        system.inherits = Some(of);
    }
    system.scope.definitions.push(define(block));
    Some(Attached { name, files: texts, declared, has_outputs })
}
