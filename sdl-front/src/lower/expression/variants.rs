//! CHOICE and OPTIONAL in Z.100's expressions, which Z.105 treats as fields that may be absent.

use if_ir::{Notation, Op};

use super::term::How;
use crate::ast::{self, ExprKind, Name};
use crate::lower::Lowerer;
use crate::lower::data::{Shape, TypeId};

impl Lowerer<'_> {
    fn notation(&mut self, sort: TypeId) -> Option<Notation> {
        self.sort(sort).and_then(|it| self.model.sorts.notation(it))
    }

    fn field_sort(&mut self, sort: TypeId, at: usize) -> Option<TypeId> {
        let root = self.form(sort)?;
        if let Shape::Struct(fields) = &self.data.types[root].shape { Some(fields.get(at)?.1) } else { None }
    }

    /// The sort of the value in a field, if that is OPTIONAL.
    fn optional_field(&mut self, whole: TypeId, name: &Name) -> Option<TypeId> {
        let (_, wrapper) = self.field_of(whole, name)?;
        (self.notation(wrapper)? == Notation::Optional).then(|| self.field_sort(wrapper, 1))?
    }

    /// The sort of `value!field` and how to read it, if it is more than a plain field: an alternative, `present` for
    /// the one in use, an OPTIONAL field `f`, or `fPresent` for whether that is there.
    pub(super) fn variant_field(&mut self, whole: TypeId, field: &Name) -> Option<(TypeId, How)> {
        let variant = |name: &Name, presence| How::Variant { whole, name: name.clone(), presence };
        self.rules.asn1_data.then_some(())?;
        match (self.notation(whole)?, self.field_of(whole, field)) {
            (Notation::Choice, Some((_, part))) => Some((part, variant(field, false))),
            (Notation::Choice, None) if field.key() == "present" => {
                let part = self.field_sort(whole, 0)?;
                Some((part, How::Part { op: Op::Field(0), whole, part }))
            }
            (Notation::Sequence, Some(_)) => {
                Some((self.optional_field(whole, field)?, variant(field, false)))
            }
            (Notation::Sequence, None) => {
                let name = Name::new(field.key().strip_suffix("present")?, field.span);
                self.optional_field(whole, &name).map(|_| (TypeId::BOOLEAN, variant(&name, true)))
            }
            _ => None,
        }
    }

    /// The sort of what `target` assigns, if the way there leads through an alternative or an OPTIONAL field.
    pub(in crate::lower) fn variant_target(&mut self, target: &ast::Expr) -> Option<TypeId> {
        let mut part = self.rules.asn1_data.then_some(target)?;
        loop {
            let (ExprKind::Field(whole, _) | ExprKind::Apply(whole, _)) = &part.kind else { return None };
            if let ExprKind::Field(_, field) = &part.kind
                && self.term(whole).sorts().into_iter().any(|it| self.variant_field(it, field).is_some())
            {
                return self.term(target).sorts().pop();
            }
            part = whole;
        }
    }
}
