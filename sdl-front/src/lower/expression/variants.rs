//! CHOICE and OPTIONAL in Z.100's expressions, which Z.105 treats as fields that may be absent.

use if_ir::Notation;

use super::term::{Part, Resolved};
use crate::ast::{self, ExprKind, Name};
use crate::lower::Lowerer;
use crate::lower::data::TypeId;

impl Lowerer<'_> {
    fn notation(&mut self, sort: TypeId) -> Option<Notation> {
        self.sort(sort).and_then(|it| self.model.sorts.notation(it))
    }

    fn field_sort(&mut self, sort: TypeId, at: usize) -> Option<TypeId> {
        let root = self.root(sort)?;
        let (_, sorts) = self.data.types[root].shape.make()?;
        sorts.get(at).copied()
    }

    /// The sort of the value in a field, if that is OPTIONAL.
    fn optional_field(&mut self, whole: TypeId, name: &Name) -> Option<TypeId> {
        let (_, wrapper) = self.field_of(whole, name)?;
        if self.notation(wrapper)? == Notation::Optional { self.field_sort(wrapper, 1) } else { None }
    }

    /// The sort of `value!field` and how to read it, if it is more than a plain field: an alternative, `present` for
    /// the one in use, an OPTIONAL field `f`, or `fPresent` for whether that is there.
    pub(super) fn variant_field(&mut self, whole: TypeId, field: &Name) -> Option<(TypeId, Resolved)> {
        if !self.rules.asn1_data {
            return None;
        }
        let variant = || Resolved::Variant(whole, field.clone());
        match (self.notation(whole)?, self.field_of(whole, field)) {
            (Notation::Choice, Some((_, part))) => Some((part, variant())),
            (Notation::Choice, None) if field.key() == "present" => {
                Some(Part::resolved(Some(0), whole, self.field_sort(whole, 0)?))
            }
            (Notation::Sequence, Some(_)) => Some((self.optional_field(whole, field)?, variant())),
            (Notation::Sequence, None) => {
                let name = Name::new(field.key().strip_suffix("present")?, field.span);
                self.optional_field(whole, &name).map(|_| (TypeId::BOOLEAN, Resolved::Presence(whole, name)))
            }
            _ => None,
        }
    }

    /// The sort of what `target` assigns, if the way there leads through an alternative or an OPTIONAL field.
    pub(in crate::lower) fn variant_target(&mut self, target: &ast::Expr) -> Option<TypeId> {
        let mut part = target;
        while self.rules.asn1_data
            && let ExprKind::Field(whole, _) | ExprKind::Apply(whole, _) = &part.kind
        {
            if let ExprKind::Field(_, field) = &part.kind
                && self.term(whole).sorts().into_iter().any(|it| self.variant_field(it, field).is_some())
            {
                return self.term(target).sorts().pop();
            }
            part = whole;
        }
        None
    }
}
