//! The headings and bodies of procedures and operators.
//!
//! A procedure within another gets the variables around it as further IN/OUT parameters.

use std::sync::Arc;

use common::Diagnostic;
use if_ir::{Body, BodyId, ExternalId, VariableKind};

use super::variables::Origin;
use super::{Frame, RemoteId, Role, VariableId};
use crate::ast::Mode;
use crate::diagnostic::semantics;
use crate::lower::data::{OperatorId, TypeId};
use crate::lower::expression::fits;
use crate::lower::names::{Entity, Layer, UnitId};
use crate::lower::{Lowerer, all, optional};

/// What a call needs to know.
pub(in crate::lower) struct Callee {
    pub(in crate::lower) signature: Signature,
    pub(super) code: Code,
}

#[derive(Clone)]
pub(in crate::lower) struct Signature {
    pub(super) parameters: Vec<Parameter>,
    pub(in crate::lower) result: Option<TypeId>,
}

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    pub(super) sort: TypeId,
    pub(super) is_in_out: bool,
}

#[derive(Clone)]
pub(super) enum Code {
    /// A body of the calling process, and the variables around it.
    Body(BodyId, Vec<VariableId>),
    External(ExternalId),
    Remote(RemoteId),
}

impl<'a> Lowerer<'a> {
    /// The copy of a procedure for the process or service at hand.
    pub(super) fn procedure(&mut self, unit: UnitId) -> Option<Arc<Callee>> {
        let key = (self.frame.agent, unit);
        if let Some(known) = self.behaviour.callees.get(&key) {
            return known.clone();
        }
        let callee =
            self.instantiate(unit).and_then(|layers| self.procedure_heading(unit, layers)).map(Arc::new);
        self.behaviour.callees.insert(key, callee.clone());
        callee
    }

    fn signature(&mut self, layers: &[Layer<'a>]) -> Option<Signature> {
        let parameters = all(self.variables_of_layers(layers).into_iter().filter_map(|id| {
            let Origin::Parameter(mode) = self.behaviour.variables[id].origin else { return None };
            Some(self.variable_sort(id).map(|sort| Parameter { sort, is_in_out: mode != Mode::In }))
        }));
        let result = layers.iter().rev().find_map(|it| Some((it.scope, it.text.result.as_ref()?)));
        let result = optional(result, |(scope, result)| self.valid_sort_named(scope, &result.sort))?;
        // A heading with a mistake may have had more parameters.
        let is_whole = layers.iter().all(|it| !it.text.scope.incomplete);
        Some(Signature { parameters: parameters.filter(|_| is_whole)?, result })
    }

    fn procedure_heading(&mut self, unit: UnitId, layers: Vec<Layer<'a>>) -> Option<Callee> {
        let name = &layers.last()?.text.name.name;
        let signature = self.signature(&layers);
        let result = signature.as_ref().and_then(|it| it.result);
        if layers.iter().all(|layer| layer.text.body.is_none()) {
            let signature = signature?;
            let parameters =
                all(signature.parameters.iter().map(|it| Some((self.sort(it.sort)?, it.is_in_out))))?;
            let result = result.and_then(|sort| self.sort(sort));
            let external = self.add_external(name, "procedure", parameters, result);
            return Some(Callee { signature, code: Code::External(external) });
        }
        let process = self.process_id();
        let body_id = BodyId::push(&mut self.model.processes[process].bodies, Body::default());
        let sort = result.and_then(|it| self.sort(it));
        let body = Body { name: name.text().to_owned(), result: sort, ..Body::default() };
        let (role, agent) = (Role::Procedure, self.frame.agent);
        let frame = Frame { role, agent, body, body_id, unit: Some(unit), result, ..Frame::default() };
        let (around, mut frame) = self.in_frame(frame, |this| {
            this.allocate_locals(&layers);
            let mut around = this.variables_around(&layers);
            around.retain(|&id| {
                let slot = this.allocate(id, VariableKind::Reference);
                this.frame.body.parameters.extend(slot);
                slot.is_some()
            });
            around
        });
        frame.has_faulty_heading = signature.is_none();
        self.behaviour.waiting.push_back((frame, layers));
        Some(Callee { signature: signature?, code: Code::Body(body_id, around) })
    }

    fn allocate_locals(&mut self, layers: &[Layer<'a>]) {
        for id in self.variables_of_layers(layers) {
            self.check_is_private(id);
            let origin = self.behaviour.variables[id].origin;
            let is_reference = matches!(origin, Origin::Parameter(Mode::InOut | Mode::Out));
            let slot = self
                .allocate(id, if is_reference { VariableKind::Reference } else { VariableKind::Declared });
            match origin {
                Origin::Parameter(_) => self.frame.body.parameters.extend(slot),
                Origin::Result => self.frame.result_variable = Some(id),
                Origin::Declared(_) => {}
            }
        }
    }

    /// The variables of other procedures that the text of this one can name.
    fn variables_around(&self, layers: &[Layer]) -> Vec<VariableId> {
        let scopes = layers.iter().flat_map(|layer| self.names.around(layer.scope));
        let entities = scopes.filter(|&it| self.names.is_procedure(it)).flat_map(|it| self.entities(it));
        let is_foreign = |id: &VariableId| {
            self.behaviour.variables[*id].slot.is_none() && !self.frame.locals.contains_key(id)
        };
        let variables = entities.filter_map(|it| if let Entity::Variable(id) = it { Some(id) } else { None });
        let mut around: Vec<_> = variables.filter(is_foreign).collect();
        around.sort_unstable();
        around.dedup();
        around
    }

    /// Lowers the bodies of the procedures that have been called, and of those that they call.
    pub(super) fn lower_procedures(&mut self) {
        while let Some((frame, layers)) = self.behaviour.waiting.pop_front() {
            let ((), frame) = self.in_frame(frame, |this| this.local_body(&layers));
            let process = self.network.agents[frame.agent].process;
            self.model.processes[process].bodies[frame.body_id] = frame.body;
        }
    }

    fn local_body(&mut self, layers: &[Layer<'a>]) {
        let Some(span) = layers.last().map(|it| it.text.name.span()) else { return };
        self.frame.body.start.place = self.place(span);
        let entry = self.begin();
        self.initialise(&self.variables_of_layers(layers));
        self.lower_own_graph(layers, entry, span);
    }

    /// The body of an operator, with the ranges of its signature.
    pub(in crate::lower) fn operator_body(&mut self, id: OperatorId, unit: UnitId) -> Option<Body> {
        let layers = self.instantiate(unit)?;
        let (text, signature) = (layers.last()?.text, self.signature(&layers)?);
        let (declared, result) = (self.data.operators[id].parameters.clone(), self.data.operators[id].result);
        for ((written, parameter), &declared) in
            text.parameters.iter().zip(&signature.parameters).zip(&*declared)
        {
            let (sort, declared) = (self.sort(parameter.sort)?, self.sort(declared)?);
            if parameter.is_in_out || !fits(&self.model.sorts, declared, sort) {
                let (name, sort) = (&text.name, &self.model.sorts[declared].name);
                let message = format!("the signature of `{name}` passes a copy of any `{sort}` here");
                let fault = Diagnostic::new(semantics::SORT_MISMATCH, written.name.span, message);
                return self.fail_with(fault.with_help("give the parameter the sort that the signature has"));
            }
        }
        // RETURNS may be narrower than the signature.
        let (written, wide) = (signature.result?, self.sort(result)?);
        let is_narrower = self.sort(written).is_some_and(|it| fits(&self.model.sorts, it, wide));
        let result = Some(if is_narrower { written } else { result });
        let frame = Frame { result, ..Frame::operator(text.name.name.text(), wide) };
        let ((), frame) = self.in_frame(frame, |this| {
            this.allocate_locals(&layers);
            this.local_body(&layers);
        });
        Some(frame.body)
    }
}
