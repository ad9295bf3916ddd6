//! Prints built-ins: as OpenCL's own where it has them, and otherwise through helpers that are added on first use.

use super::literal::is_narrower_than_int;
use super::printer::{BOTH_FENCES, Helper, Printer, call_text};
use super::printf::printf_call;
use super::refusal::{NvidiaFeature, PrintResult, Unprintable};
use super::types::arithmetic_type_name;
use crate::device::Warps;
use crate::lang::builtins::{FenceScope, Intrinsic, Query, Requirement, Rounding};
use crate::lang::math::MathFunction;
use crate::lang::scalar::Scalar;
use crate::lang::tree::Expr;
use crate::lang::types::Type;

impl Printer<'_> {
    /// Prints `call`, which applies `intrinsic` to `arguments`.
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Expr],
        call: &Expr,
    ) -> PrintResult<String> {
        let texts = self.exactly_typed(arguments)?;
        Ok(match intrinsic {
            Intrinsic::Math(function) if function.is_cuda_only() => {
                return Err(Unprintable::LacksFunction(function.name, call.span));
            }
            Intrinsic::Math(function) => self.math(function, &arguments[0].ty, texts),
            Intrinsic::Query(Query::Clock) => {
                self.ptx_call("clock", &texts, NvidiaFeature::Clock, call)?
            }
            Intrinsic::Query(Query::Multiprocessor) => {
                self.ptx_call("smid", &texts, NvidiaFeature::MultiprocessorNumber, call)?
            }
            Intrinsic::NamedBarrier { waits } => {
                let name = if waits { "bar_sync" } else { "bar_arrive" };
                self.ptx_call(name, &texts, NvidiaFeature::NamedBarriers, call)?
            }
            Intrinsic::Query(query) => query_call(query, &texts),
            Intrinsic::Atomic(op, _) => {
                let function = self.atomic_function(op, &arguments[0], call)?;
                call_text(&function, &texts)
            }
            Intrinsic::Barrier { counts: false } => format!("barrier({BOTH_FENCES})"),
            Intrinsic::Barrier { counts: true } => {
                let helper = self.define_helper(counting_barrier());
                format!("{helper}({}, ws->count)", texts[0])
            }
            Intrinsic::Fence(FenceScope::Device) => "ws_fence()".into(),
            Intrinsic::Fence(FenceScope::Block) => format!("mem_fence({BOTH_FENCES})"),
            Intrinsic::Warp(op, party) => self.warp_call(op, party, arguments, texts),
            Intrinsic::Convert { rounding, .. } if call.ty.has_halves() => {
                self.round_to_half(&arguments[0].ty, &call.ty, rounding, &texts[0])
            }
            Intrinsic::Convert { saturate, rounding } => {
                call_text(&conversion_name(&call.ty, saturate, rounding), &texts)
            }
            Intrinsic::Select if call.ty.is_vector() => {
                vector_select(&call.ty, &arguments[2].ty, texts)
            }
            Intrinsic::Select => call_text(&self.define_helper(scalar_select(&call.ty)), &texts),
            Intrinsic::VectorLoad => format!("vload{}(0, {})", call.ty.components(), texts[0]),
            Intrinsic::VectorStore => {
                let length = arguments[0].ty.components();
                format!("vstore{length}({}, 0, {})", texts[0], texts[1])
            }
            Intrinsic::Printf => printf_call(arguments, texts)?,
            Intrinsic::Require(Requirement::Body) => {
                return Err(Unprintable::MissingBody(call.span));
            }
            // The simulator has already run the assertions, and OpenCL has no way to stop a kernel.
            Intrinsic::Assert | Intrinsic::Require(_) | Intrinsic::Agree => {
                call_text("(void)", &texts)
            }
        })
    }

    /// Calls a function that only the prelude for NVIDIA has.
    fn ptx_call(
        &self,
        name: &str,
        arguments: &[String],
        feature: NvidiaFeature,
        call: &Expr,
    ) -> PrintResult<String> {
        if self.target.warps != Warps::Ptx {
            return Err(Unprintable::NeedsNvidia(feature, call.span));
        }
        Ok(call_text(&format!("ws_{name}"), arguments))
    }

    /// Prints arguments with a cast on each narrow one. Overloads are chosen by exact type, and C would promote those.
    fn exactly_typed(&mut self, arguments: &[Expr]) -> PrintResult<Vec<String>> {
        let mut texts = self.expressions(arguments)?;
        for (text, argument) in texts.iter_mut().zip(arguments) {
            if argument.ty.scalar().is_some_and(is_narrower_than_int) {
                *text = format!("({}){text}", self.type_name_of(argument)?);
            }
        }
        Ok(texts)
    }

    fn math(&mut self, function: &MathFunction, ty: &Type, mut arguments: Vec<String>) -> String {
        // The tree gives every argument one type, but functions such as `ldexp` take their second as an `int`.
        if function.ends_with_int() {
            let int_type = ty.with_element(Scalar::I32);
            arguments[1] = format!("convert_{int_type}({})", arguments[1]);
        }
        let name = match function.name {
            // OpenCL leaves `min` and `max` of a NaN undefined.
            "min" if is_floating(ty) => "fmin".into(),
            "max" if is_floating(ty) => "fmax".into(),
            "ctz" => self.define_helper(count_trailing_zeros(ty)),
            name => name.into(),
        };
        call_text(&name, &arguments)
    }
}

fn is_floating(ty: &Type) -> bool {
    ty.element().is_some_and(Scalar::is_float)
}

fn query_call(query: Query, arguments: &[String]) -> String {
    let call = call_text(query.opencl_name(), arguments);
    if query.concerns_warps() {
        // The target's prelude defines these, even for a device with no sub-groups.
        format!("ws_{call}")
    } else {
        // OpenCL gives a `size_t`, where the tree expects a `uint`.
        format!("((uint){call})")
    }
}

fn conversion_name(result: &Type, saturate: bool, rounding: Rounding) -> String {
    // OpenCL has no saturating conversion to a float.
    let saturates = saturate && !is_floating(result);
    let saturation = if saturates { "_sat" } else { "" };
    let (_, mode) = Rounding::ALL[rounding as usize];
    format!("convert_{result}{saturation}_{mode}")
}

/// OpenCL's `select` wants a condition whose components are as wide as the result's, so it is converted to one.
fn vector_select(result: &Type, condition: &Type, mut arguments: Vec<String>) -> String {
    let top_bit_is_set = format!("as_{}({}) < 0", signed_like(condition), arguments[2]);
    arguments[2] = format!("convert_{}({top_bit_is_set})", signed_like(result));
    call_text("select", &arguments)
}

/// The signed integer type that has the length and the width of `ty`.
fn signed_like(ty: &Type) -> Type {
    let bytes = ty.element().unwrap_or(Scalar::I32).size();
    let is_signed = true;
    ty.with_element(Scalar::integer(bytes, is_signed))
}

/// Unlike `?:`, a call evaluates both of its values.
fn scalar_select(ty: &Type) -> Helper {
    let type_name = arithmetic_type_name(ty);
    Helper {
        name: format!("ws_select_{ty}"),
        parameters: format!("{type_name} no, {type_name} yes, int test"),
        body: "return test ? yes : no;".into(),
        result: type_name,
    }
}

/// OpenCL has `ctz` only from 2.0 on.
fn count_trailing_zeros(ty: &Type) -> Helper {
    Helper {
        result: ty.to_string(),
        name: format!("ws_ctz_{ty}"),
        parameters: format!("{ty} x"),
        body: format!("return popcount(({ty})(~x & (x - ({ty})1)));"),
    }
}

/// CUDA's `__syncthreads_count`. The first barrier lets every thread read the previous count before it is cleared.
fn counting_barrier() -> Helper {
    let barrier = format!("barrier({BOTH_FENCES});");
    Helper {
        result: "int".into(),
        name: "ws_count_votes".into(),
        parameters: "int vote, volatile local int* count".into(),
        body: format!(
            "{barrier} *count = 0; {barrier} if (vote) atomic_inc(count); {barrier} return *count;"
        ),
    }
}
