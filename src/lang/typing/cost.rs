//! Which implicit conversions the language allows, and what each costs when overloads are compared.

use super::Typer;
use super::candidate::{
    CallArgument, CallSite, Candidate, ConversionCost, EXACT_MATCH, PROMOTION, QUALIFICATION,
    STANDARD_CONVERSION, TO_ENUM, USER_CONVERSION, VECTOR_SPLAT,
};
use super::entity::DeclaredType;
use super::node::{decayed_type, lvalue_qualifiers};
use crate::lang::parse::syntax::{CONSTRUCTOR, CONVERSION_FUNCTION};
use crate::lang::scalar::Scalar;
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Nominal, Space, Type};

/// Whether a conversion is asked for in so many words, as by a cast, which allows more.
#[derive(Clone, Copy, PartialEq)]
pub enum ConversionMode {
    Implicit,
    Explicit,
}

impl Typer {
    /// What it costs to pass `value` for `parameter`, if it can be.
    pub(super) fn argument_cost(
        &mut self,
        value: &Expr,
        parameter: &DeclaredType,
        allows_user_conversions: bool,
    ) -> Option<ConversionCost> {
        if parameter.is_reference {
            // An rvalue can no more be changed than a constant can.
            let is_constant = lvalue_qualifiers(value).is_none_or(|each| each.constant);
            let wants_constant = parameter.qualifiers.constant;
            // The parser reads `T&&` as `T&`, so that must take a temporary struct too.
            let is_temporary_struct = !value.is_lvalue() && value.ty.is_struct();
            let is_same_nominal =
                !value.ty.is_scalar() || value.nominal == parameter.qualifiers.nominal;
            if value.ty == parameter.ty && (is_same_nominal || !wants_constant) {
                if !is_same_nominal {
                    return (!is_constant).then_some(TO_ENUM);
                }
                if is_constant == wants_constant {
                    return Some(EXACT_MATCH);
                }
                return (wants_constant || is_temporary_struct).then_some(QUALIFICATION);
            }
            // Only a reference to a constant can take a converted copy.
            let binds_to_base = !is_constant && self.is_derived_from(&value.ty, &parameter.ty);
            if !wants_constant && !binds_to_base {
                return None;
            }
        }
        if let Some(cost) = self.standard_cost(value, &parameter.ty) {
            return Some(cost_with_nominals(cost, value, parameter));
        }
        if !allows_user_conversions {
            return None;
        }
        self.user_conversion(value, &parameter.ty, ConversionMode::Implicit)?;
        Some(USER_CONVERSION)
    }

    /// What it costs to convert `value` by the language's own rules, if they allow it.
    pub(super) fn standard_cost(&self, value: &Expr, to: &Type) -> Option<ConversionCost> {
        let from = decayed_type(value);
        if from != *to && to.is_pointer() && is_null_pointer_constant(value) {
            return Some(STANDARD_CONVERSION);
        }
        self.type_cost(&from, to)
    }

    /// Like [`Self::standard_cost`], for any value of the type `from`.
    fn type_cost(&self, from: &Type, to: &Type) -> Option<ConversionCost> {
        if from == to {
            return Some(EXACT_MATCH);
        }
        match (from, to) {
            (Type::Scalar(from), Type::Scalar(to)) if is_promotion(*from, *to) => Some(PROMOTION),
            (Type::Scalar(_), Type::Scalar(_)) => Some(STANDARD_CONVERSION),
            (Type::Scalar(_), Type::Vector(..)) => Some(VECTOR_SPLAT),
            (Type::Pointer(..), &Type::BOOL) => Some(STANDARD_CONVERSION),
            (Type::Pointer(..), Type::Pointer(..)) => self.pointer_cost(from, to),
            _ => self
                .is_derived_from(from, to)
                .then_some(STANDARD_CONVERSION),
        }
    }

    fn pointer_cost(&self, from: &Type, to: &Type) -> Option<ConversionCost> {
        let (from, had) = from.pointee()?;
        let (to, wanted) = to.pointee()?;
        if wanted.space != Space::Generic && wanted.space != had.space {
            return None;
        }
        // C only warns of what C++ forbids.
        if self.is_cuda() {
            let loses_qualifier =
                (had.constant && !wanted.constant) || (had.volatile && !wanted.volatile);
            let mixes_longs =
                (had.nominal == Nominal::LongLong) != (wanted.nominal == Nominal::LongLong);
            let is_related =
                (from == to && !mixes_longs) || *to == Type::Void || self.is_derived_from(from, to);
            if loses_qualifier || !is_related {
                return None;
            }
        }
        Some(if from == to && had.nominal == wanted.nominal {
            QUALIFICATION
        } else {
            STANDARD_CONVERSION
        })
    }

    /// The constructor, or else the conversion function, that makes a `to` from `value`.
    pub(super) fn user_conversion(
        &mut self,
        value: &Expr,
        to: &Type,
        mode: ConversionMode,
    ) -> Option<Candidate> {
        if !value.ty.is_struct() && !to.is_struct() {
            return None;
        }
        let arguments = [CallArgument::Value(value.clone())];
        let call = CallSite::new(CONSTRUCTOR, &arguments, value.span);
        let constructors = self.usable_converters(to, call, mode);
        if let Some(best) = constructors.into_iter().next() {
            return Some(best);
        }

        let call = CallSite::new(CONVERSION_FUNCTION, &[], value.span);
        let mut choices = Vec::new();
        for function in self.usable_converters(&value.ty, call, mode) {
            let result = &function.declaration.result;
            if let Ok(result) =
                self.within(function.scope, value.span, |typer| typer.resolve(result))
                && let Some(cost) = self.type_cost(&result.ty, to)
            {
                choices.push((cost, function));
            }
        }
        let (_, cheapest) = choices.into_iter().min_by_key(|(cost, _)| *cost)?;
        Some(cheapest)
    }

    /// The members of `owner` that `call` could use as a conversion, best first.
    fn usable_converters(
        &mut self,
        owner: &Type,
        call: CallSite,
        mode: ConversionMode,
    ) -> Vec<Candidate> {
        let overloads = self.methods(owner, call.name);
        let ranking = self.rank(&overloads, &call.without_user_conversions());
        let mut candidates = ranking.candidates;
        candidates.retain(Candidate::is_viable);
        if mode == ConversionMode::Implicit {
            candidates.retain(|candidate| !candidate.declaration.specifiers.is_explicit);
        }
        candidates
    }
}

/// Corrects the `cost` of converting a number for the types that act alike, and that overloads tell apart.
fn cost_with_nominals(
    cost: ConversionCost,
    value: &Expr,
    parameter: &DeclaredType,
) -> ConversionCost {
    if !value.ty.is_scalar() || !parameter.ty.is_scalar() {
        return cost;
    }
    match (value.nominal, parameter.qualifiers.nominal) {
        (Nominal::Enum(given), Nominal::Enum(wanted)) if given == wanted => EXACT_MATCH,
        (_, Nominal::Enum(_)) => TO_ENUM,
        (Nominal::Enum(_), _) => cost.max(PROMOTION),
        (given, wanted) if given != wanted && cost == EXACT_MATCH => STANDARD_CONVERSION,
        _ => cost,
    }
}

fn is_promotion(from: Scalar, to: Scalar) -> bool {
    from.promoted() == to
        || (from == Scalar::F32 && to == Scalar::F64)
        || (from.is_half() && to == Scalar::F32)
}

/// Whether `value` is `0` or `nullptr`, which convert to any pointer.
fn is_null_pointer_constant(value: &Expr) -> bool {
    match value.kind {
        ExprKind::Constant(constant) => constant.is_integer_zero(),
        ExprKind::Zero => decayed_type(value).is_pointer(),
        _ => false,
    }
}
