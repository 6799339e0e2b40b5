//! What a file defines, and what it needs from other files.

use std::collections::BTreeSet;
use std::path::Path;

use common::Sources;
use sdl_front::ast::{DefinitionKind, EntityKind, Name, Properties, Scope, Unit, UnitForm, UnitKind};

use crate::Host;
use crate::load::files;

/// Something that may stand in a file of its own, by its name in lower case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Item {
    /// A package, which USE names.
    Package(String),
    /// A macro.
    Macro(String),
    /// A definition that is REFERENCED, with its keywords.
    Referenced(String, String),
}

/// The ties of one file to others.
#[derive(Debug, Default)]
pub struct Outline {
    /// The name of its system, if it has one.
    pub system: Option<String>,
    /// The systems that its definitions name in their qualifiers.
    pub belongs_to: BTreeSet<String>,
    /// What stands outermost in it.
    pub defines: BTreeSet<Item>,
    /// What it refers to.
    pub needs: BTreeSet<Item>,
}

impl Outline {
    /// A file that cannot be read has no ties, and so gets a row of its own that says why.
    pub fn of(host: &dyn Host, path: &Path) -> Self {
        let outline = || files::read_one(host, path).ok().map(|sources| Self::of_text(&sources));
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(outline)).ok().flatten().unwrap_or_default()
    }

    fn of_text(sources: &Sources) -> Self {
        let mut outline = Self::default();
        let (specification, diagnostics) = sdl_front::parse(sources);
        for definition in &specification.scope.definitions {
            let DefinitionKind::Unit(unit) = &definition.kind else { continue };
            if unit.kind == UnitKind::System && !unit.is_type {
                outline.system = Some(unit.name.name.key().to_owned());
            }
            let systems = unit.name.qualifier.iter().filter(|it| it.kind == EntityKind::System);
            outline.belongs_to.extend(systems.map(|it| it.name.key().to_owned()));
            outline.defines.insert(item(unit));
        }
        outline.refer(&specification.scope);
        // Macros are gone from the tree.
        let unknown = diagnostics.iter().filter(|it| it.code == sdl_front::diagnostic::syntax::UNKNOWN_MACRO);
        outline.needs.extend(unknown.flat_map(|it| words(sources.text(it.span))).map(Item::Macro));
        for (_, file) in sources.files() {
            let named = words(file.text()).zip(words(file.text()).skip(1));
            outline.defines.extend(named.filter(|it| it.0 == "macrodefinition").map(|it| Item::Macro(it.1)));
        }
        outline
    }

    fn enter(&mut self, unit: &Unit) {
        self.needs.extend(unit.uses.iter().map(|it| Item::Package(it.package.key().to_owned())));
        // A procedure without a body may have one in a side file.
        let is_bodiless = unit.kind == UnitKind::Procedure && unit.body.is_none() && unit.inherits.is_none();
        if is_bodiless || matches!(unit.form, UnitForm::Referenced) {
            self.needs.insert(item(unit));
        }
        self.refer(&unit.scope);
    }

    fn refer(&mut self, scope: &Scope) {
        for definition in &scope.definitions {
            match &definition.kind {
                DefinitionKind::Unit(unit) => self.enter(unit),
                DefinitionKind::Use(clause) => {
                    _ = self.needs.insert(Item::Package(clause.package.key().to_owned()))
                }
                DefinitionKind::Channel(channel) => channel.substructure.iter().for_each(|it| self.enter(it)),
                DefinitionKind::Newtype(newtype) => {
                    let Properties { operators, definitions, .. } = &newtype.properties;
                    definitions.iter().for_each(|it| self.enter(it));
                    let has_body =
                        |name: &Name| definitions.iter().any(|it| it.name.name == *name && it.body.is_some());
                    let bodiless = operators.iter().map(|it| &it.name).filter(|&it| !has_body(it));
                    self.needs.extend(bodiless.map(|it| referenced(EntityKind::Operator, it)));
                }
                DefinitionKind::Select(_, scope) => self.refer(scope),
                _ => {}
            }
        }
    }
}

fn item(unit: &Unit) -> Item {
    match unit.kind {
        UnitKind::Package => Item::Package(unit.name.name.key().to_owned()),
        _ => referenced(unit.entity_kind(), &unit.name.name),
    }
}

fn referenced(kind: EntityKind, name: &Name) -> Item {
    Item::Referenced(format!("{kind:?}"), name.key().to_owned())
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()).map(str::to_lowercase)
}
