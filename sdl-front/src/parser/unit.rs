//! Files, units and the definitions in them.

use common::{Diagnostic, Span};

use super::declaration::declaration;
use super::expression::expression;
use super::heading::{heading, heading_tail, preamble, unit_kind, uses};
use super::input::{Input, parenthesized};
use super::reader::Reader;
use super::refusal::{self, Role};
use super::sentence::{ACTIONS, BODY_PARTS, CLOSERS, DEFINITIONS, end};
use crate::ast::*;
use crate::diagnostic::syntax;
use crate::lexer::Kind;

/// Whether a unit may lie directly within another, in SDL-92.
fn may_hold(outer: UnitKind, inner: &Unit) -> bool {
    match inner.kind {
        UnitKind::Procedure => true,
        _ if matches!(outer, UnitKind::Procedure | UnitKind::Operator | UnitKind::Service) => false,
        UnitKind::Service => inner.is_type || outer == UnitKind::Process,
        _ if outer == UnitKind::Process => false,
        UnitKind::Package | UnitKind::Operator => false,
        _ if inner.is_type => true,
        UnitKind::System => false,
        UnitKind::Block => matches!(outer, UnitKind::System | UnitKind::Substructure),
        UnitKind::Process | UnitKind::Substructure => outer == UnitKind::Block,
    }
}

fn begins_unit(keyword: Kind) -> bool {
    unit_kind(keyword).is_some()
        || matches!(keyword, Kind::Virtual | Kind::Redefined | Kind::Finalized | Kind::Exported)
}

impl Scope {
    pub(super) fn push(&mut self, kind: DefinitionKind, span: Span) {
        self.definitions.push(Definition { kind, span });
    }
}

impl<'a> Reader<'a> {
    pub(super) fn specification(&mut self) -> Specification {
        let mut scope = Scope::default();
        loop {
            self.file(&mut scope);
            scope.incomplete |= std::mem::take(&mut self.gave_up);
            let Some(next) = self.input.next_file() else { return Specification { scope } };
            self.input = next;
        }
    }

    fn file(&mut self, scope: &mut Scope) {
        let (mut pending, mut stray) = (
            Vec::new(),
            Unit::new(UnitKind::System, Name::new("", self.input.span()).into(), self.input.span()),
        );
        let mut has_strays = false;
        loop {
            match self.opener() {
                Kind::End if pending.is_empty() => return,
                Kind::End => return self.error("no system or package follows this file's `USE`"),
                Kind::Use => match self.sentence(uses) {
                    Some(clauses) => pending.extend(clauses),
                    None => scope.incomplete = true,
                },
                keyword if begins_unit(keyword) => {
                    let first = scope.definitions.len();
                    self.unit(scope, None);
                    let clauses = std::mem::take(&mut pending);
                    if let Some(Definition { kind: DefinitionKind::Unit(unit), .. }) =
                        scope.definitions.get_mut(first)
                    {
                        unit.uses = clauses;
                    }
                }
                _ if let Some(refused) = refusal::lookup(self.input) => drop(self.refuse(refused)),
                _ if self.input.has_opener() => {
                    if !std::mem::replace(&mut has_strays, true) {
                        self.error(format!(
                            "{} stands outside any system, package or other unit",
                            self.input.described()
                        ));
                    }
                    self.stray(&mut stray);
                    scope.incomplete = true;
                }
                _ => {
                    self.nonsense("`SYSTEM`, `PACKAGE` or a referenced definition");
                    scope.incomplete = true;
                }
            }
        }
    }

    /// Reads what stands outside all units, for the mistakes in it.
    fn stray(&mut self, unit: &mut Unit) {
        if CLOSERS.contains(&self.input.kind()) {
            self.skip_sentence(self.input);
        } else {
            unit.body = None;
            self.part(unit);
        }
    }

    /// Reads a unit into `outer`. A substructure without a name takes that of its `owner`.
    pub(super) fn unit(&mut self, outer: &mut Scope, owner: Option<&Name>) {
        let start = self.input;
        let Some((mut unit, closer)) = self.sentence(preamble) else {
            outer.incomplete = true;
            return;
        };
        let has_contents = self.heading(&mut unit);
        if let Some(owner) =
            owner.filter(|_| unit.kind == UnitKind::Substructure && unit.name.name.key().is_empty())
        {
            unit.name.name = Name::new(owner.text(), start.span());
        }
        unit.span = start.span_to(self.input);
        let overrun = if has_contents { self.contents(&mut unit, closer) } else { Vec::new() };
        let span = start.span_to(self.input);
        unit.span = span;
        if unit.name.name.key().is_empty() || unit.scope.incomplete && !has_contents {
            outer.incomplete = true;
            outer.push(DefinitionKind::Error(vec![unit.name.name]), span);
        } else {
            outer.push(DefinitionKind::Unit(unit), span);
        }
        outer.definitions.extend(overrun);
    }

    /// Reads a heading, and says whether definitions follow it.
    fn heading(&mut self, unit: &mut Unit) -> bool {
        const LONGEST_CONTEXT: usize = 300;
        let start = self.input;
        if self.attempt(|input| heading(input, unit)).is_some() {
            let is_nameless = unit.name.name.key().is_empty() && self.open.is_empty();
            if is_nameless {
                start.report(Diagnostic::new(
                    syntax::SYNTAX,
                    start.span(),
                    "a referenced substructure needs a name",
                ));
            }
            return matches!(unit.form, UnitForm::Defined);
        }
        let (mistake, since) = (self.input.at, |end: usize| start.onward().take_while(move |at| at.at < end));
        if since(mistake).any(|at| at.is(Kind::Less)) && !since(mistake).any(|at| at.is(Kind::Greater)) {
            self.input = self
                .input
                .onward()
                .take(LONGEST_CONTEXT)
                .find(|at| at.is(Kind::Greater))
                .unwrap_or(self.input);
        }
        self.input = self
            .input
            .find(|at| matches!(at.kind(), Kind::Semicolon | Kind::LeftBrace) || at.begins_sentence());
        unit.scope.incomplete = true;
        let is_elsewhere = |at: Input<'_>| match at.kind() {
            Kind::Colon => at.next().kind().is_name() && unit.kind != UnitKind::Procedure && !unit.is_type,
            kind => matches!(kind, Kind::Referenced | Kind::External),
        };
        !since(self.input.at).any(is_elsewhere)
    }

    /// Reads up to and including `closer`. If that is missing, gives back the definitions that were
    /// meant to come after it.
    fn contents(&mut self, unit: &mut Unit, closer: Kind) -> Vec<Definition> {
        // The number of definitions before the first that seems to lie outside, and the token before that.
        let mut overrun = None;
        self.enter(closer);
        let is_closed = loop {
            let keyword = self.opener();
            let (count, last) = (unit.scope.definitions.len(), self.input.last_written());
            if keyword == closer || self.is_wrong_closer(unit, closer) {
                break true;
            }
            if self.ends_unit(unit, closer, keyword) {
                break false;
            }
            if keyword == Kind::LeftBrace && unit.body.is_none()
                || matches!(keyword, Kind::Referenced | Kind::External) && count == 0
            {
                return self.alternative_contents(unit, closer);
            }
            self.part(unit);
            if !matches!(unit.form, UnitForm::Defined) {
                self.leave();
                return Vec::new();
            }
            let is_outside = |definition: &Definition| match &definition.kind {
                DefinitionKind::Unit(inner) if !may_hold(unit.kind, inner) => true,
                _ => unit.body.is_some(),
            };
            if unit.scope.definitions.get(count).is_some_and(is_outside) {
                overrun.get_or_insert((count, last));
            }
        };
        self.leave();
        if is_closed {
            self.close(Some(&unit.name.name).filter(|_| !matches!(closer, Kind::EndSelect)));
            return Vec::new();
        }
        let (count, last) = overrun.unwrap_or((unit.scope.definitions.len(), self.input.last_written()));
        self.missing_end(closer, unit.span, last);
        unit.scope.incomplete = true;
        if let Some(body) = &mut unit.body {
            body.incomplete = true;
        }
        unit.scope.definitions.split_off(count)
    }

    /// Whether what begins here shows that the unit should have ended.
    fn ends_unit(&self, unit: &Unit, closer: Kind, keyword: Kind) -> bool {
        match keyword {
            Kind::End => true,
            Kind::Start
                if unit.body.as_ref().is_some_and(|body| body.start.is_some()) && self.open.len() > 1 =>
            {
                let next = self
                    .input
                    .next()
                    .find(|at| at.is(Kind::Start) || at.is(closer) || at.is(Kind::EndProcess));
                unit.kind == UnitKind::Procedure && !next.is(closer)
            }
            Kind::Package | Kind::System | Kind::Block | Kind::Process | Kind::Service => unit.body.is_some(),
            _ => CLOSERS.contains(&keyword) && self.open.contains(&keyword),
        }
    }

    /// Reports the closing keyword of another kind of unit, where it can only be meant for this one.
    fn is_wrong_closer(&self, unit: &Unit, closer: Kind) -> bool {
        let (found, after) = (self.input.kind(), self.input.next());
        if !matches!(
            found,
            Kind::EndSystem
                | Kind::EndBlock
                | Kind::EndProcess
                | Kind::EndProcedure
                | Kind::EndService
                | Kind::EndPackage
        ) {
            return false;
        }
        let following = after.past_sentence();
        let is_last =
            following.is(Kind::End) || following.kind() != closer && !BODY_PARTS.contains(&following.kind());
        let is_meant = if self.open.contains(&found) {
            after.key() == unit.name.name.key() && following.is(found)
        } else {
            after.key() == unit.name.name.key() || after.is(Kind::Semicolon) && is_last
        };
        if is_meant {
            self.error(format!("expected `{}`, found {}", closer.shown(), self.input.described()));
        }
        is_meant
    }

    /// Contents that need no closing keyword: `REFERENCED;`, `EXTERNAL;` or statements in braces.
    fn alternative_contents(&mut self, unit: &mut Unit, closer: Kind) -> Vec<Definition> {
        if !self.input.is(Kind::LeftBrace) {
            unit.scope.incomplete |= self.sentence(|input| heading_tail(input, unit)).is_none();
        } else if matches!(unit.kind, UnitKind::Procedure | UnitKind::Operator) {
            unit.body = Some(self.textual_body());
        } else {
            self.input.refuse(
                "the braces of SDL-2000 around anything but statements are",
                &format!("write `;` and `{}`", closer.shown()),
            );
            self.input = self.input.past_sentence();
            unit.scope.incomplete = true;
        }
        self.leave();
        let repeats_name = self.opener() == closer && self.input.next().key() == unit.name.name.key();
        if self.input.is(closer) && (repeats_name || !self.open.contains(&closer)) {
            self.close(Some(&unit.name.name));
        }
        Vec::new()
    }

    /// Reads one definition of a unit, or one part of its heading or body.
    fn part(&mut self, unit: &mut Unit) {
        let (keyword, start) = (self.opener(), self.input);
        let is_composite_state = self.composite_state();
        match keyword {
            _ if is_composite_state => unit.body.get_or_insert_default().incomplete = true,
            Kind::Fpar | Kind::Returns | Kind::Arrow => self.late_heading(unit),
            Kind::Select => self.select(unit),
            _ if begins_unit(keyword) => self.unit(&mut unit.scope, Some(&unit.name.name)),
            _ if DEFINITIONS.contains(&keyword) => self.definition(&mut unit.scope),
            _ if let Some(refused) = refusal::lookup(start) => {
                let names = self.refuse(refused);
                match (refused.role, &mut unit.body) {
                    (Role::Definition, _) => {
                        unit.scope.push(DefinitionKind::Error(names), start.span_to(self.input))
                    }
                    (_, Some(body)) => body.incomplete = true,
                    (_, None) => {}
                }
            }
            _ if BODY_PARTS.contains(&keyword)
                || ACTIONS.contains(&keyword)
                || start.is_label() && unit.body.is_some() =>
            {
                self.body_part(
                    unit.body.get_or_insert_with(|| Body { span: start.span(), ..Body::default() }),
                );
            }
            _ => {
                if CLOSERS.contains(&keyword) {
                    self.error(format!("{} has nothing to close", start.described()));
                    self.skip_sentence(start);
                } else {
                    self.nonsense(if unit.body.is_some() {
                        "a state or the end of the definition"
                    } else {
                        "a definition"
                    });
                }
                unit.scope.incomplete = true;
                if let Some(body) = &mut unit.body {
                    body.incomplete = true;
                }
            }
        }
    }

    fn late_heading(&mut self, unit: &mut Unit) {
        let start = self.input;
        let is_routine = matches!(unit.kind, UnitKind::Procedure | UnitKind::Operator);
        let fits = if start.is(Kind::Fpar) {
            is_routine || unit.kind == UnitKind::Process
        } else {
            is_routine && unit.result.is_none()
        };
        if !fits || self.open.last() == Some(&Kind::EndSelect) {
            self.error(format!("this {} cannot have {} here", unit.entity_kind(), start.described()));
            self.skip_sentence(start);
        } else if self.sentence(|input| heading_tail(input, unit)).is_some() {
            return;
        }
        unit.scope.incomplete = true;
        unit.scope.push(DefinitionKind::Error(self.names_since(start)), start.span_to(self.input));
    }

    fn select(&mut self, outer: &mut Unit) {
        let start = self.input;
        let condition = self.sentence((Kind::Select, Kind::If, parenthesized(expression), end));
        let span = start.span_to(self.input);
        let condition = condition.map_or(Expr::error(span), |(_, _, condition, _)| condition);
        let mut inner = Box::new(Unit::new(outer.kind, outer.name.clone(), span));
        let overrun = self.contents(&mut inner, Kind::EndSelect);
        if inner.body.is_some() || !matches!(inner.form, UnitForm::Defined) {
            let message = "`SELECT` holds only definitions; `ALTERNATIVE` chooses between actions";
            start.report(Diagnostic::new(syntax::SYNTAX, span, message));
            outer.body.get_or_insert_default().incomplete = true;
        }
        outer.scope.push(DefinitionKind::Select(condition, inner.scope), start.span_to(self.input));
        outer.scope.definitions.extend(overrun);
    }

    /// Reads a definition that is no unit.
    fn definition(&mut self, scope: &mut Scope) {
        let start = self.input;
        match start.kind() {
            Kind::Channel | Kind::SignalRoute => self.channel(scope),
            Kind::Newtype | Kind::Syntype | Kind::Generator => self.data_type(scope),
            keyword => match self.sentence(declaration) {
                Some(definitions) => scope.definitions.extend(definitions),
                None => {
                    scope.incomplete |=
                        matches!(keyword, Kind::Use | Kind::Connect | Kind::Gate | Kind::SignalSet);
                    let names = self.names_since(start);
                    self.skip_continuation(keyword);
                    scope.push(DefinitionKind::Error(names), start.span_to(self.input));
                }
            },
        }
    }

    /// Skips the further sentences of a faulty definition that begins with `keyword`.
    fn skip_continuation(&mut self, keyword: Kind) {
        let continues = |next| match keyword {
            Kind::Gate => matches!(next, Kind::In | Kind::Out),
            Kind::Remote | Kind::Imported => matches!(next, Kind::Fpar | Kind::Returns),
            _ => next == Kind::EndRefinement,
        };
        while continues(self.input.kind()) {
            self.skip_sentence(self.input);
        }
    }
}
