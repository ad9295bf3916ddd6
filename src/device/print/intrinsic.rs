//! Prints built-ins: as OpenCL's own where it has them, and otherwise through helpers that are added on first use.

use super::expression::{literal, string};
use super::types::scalar_name;
use super::{Printed, Printer};
use crate::device::Warps;
use crate::lang::builtins::{
    AtomicOp, FenceScope, Intrinsic, Party, Rounding, WarpOp, combiner_name,
};
use crate::lang::math::MathFunction;
use crate::lang::scalar::{BinaryOp, Scalar, Value};
use crate::lang::tree::{Expr, ExprKind};
use crate::lang::types::{Space, Type};
use crate::source::Diagnostic;

const BOTH_FENCES: &str = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";

impl Printer<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Expr],
        call: &Expr,
    ) -> Printed<String> {
        let mut list = self.list(arguments)?;
        // Overloads are chosen by exact type, and C would promote the narrow ones.
        for (text, argument) in list
            .iter_mut()
            .zip(arguments)
            .filter(|(_, argument)| argument.ty.scalar().is_some_and(|scalar| scalar.size() < 4))
        {
            *text = format!("({}){text}", self.type_of(argument)?);
        }
        let name = match intrinsic {
            Intrinsic::Math(function) => self.math(function, &arguments[0].ty, &mut list),
            Intrinsic::Query(query) if query.concerns_warps() => {
                format!("ws_{}", query.opencl_name())
            }
            Intrinsic::Query(query) => {
                return Ok(format!(
                    "((uint){}({}))",
                    query.opencl_name(),
                    list.concat()
                ));
            }
            Intrinsic::Atomic(op, _) => self.atomic(op, &arguments[0], call)?,
            Intrinsic::Barrier { counts: false } => return Ok(format!("barrier({BOTH_FENCES})")),
            Intrinsic::Barrier { counts: true } => {
                let barrier = format!("barrier({BOTH_FENCES});");
                let body = format!(
                    "{barrier} *count = 0; {barrier} if (vote) atomic_inc(count); {barrier} return *count;"
                );
                list.push("ws->count".into());
                self.helper(
                    "int",
                    "ws_count_votes",
                    "int vote, volatile local int* count",
                    &body,
                )
            }
            Intrinsic::Fence(FenceScope::Device) => return Ok("ws_fence()".into()),
            Intrinsic::Fence(FenceScope::Block) => return Ok(format!("mem_fence({BOTH_FENCES})")),
            Intrinsic::Warp(op, party) => {
                return Ok(self.warp(
                    op,
                    party,
                    list,
                    &arguments[usize::from(party == Party::Masked)].ty,
                ));
            }
            Intrinsic::Convert { saturate, rounding } => {
                let is_float = call.ty.element().is_some_and(Scalar::is_float);
                format!(
                    "convert_{}{}_{}",
                    call.ty,
                    if saturate && !is_float { "_sat" } else { "" },
                    Rounding::ALL[rounding as usize].1
                )
            }
            Intrinsic::Select if call.ty.is_vector() => {
                list[2] = format!(
                    "convert_{}({} < 0)",
                    call.ty.with_element(Scalar::integer(
                        call.ty.element().map_or(4, Scalar::size),
                        true
                    )),
                    signed(&list[2], &arguments[2].ty)
                );
                "select".into()
            }
            Intrinsic::Select => self.helper(
                &number_name(&call.ty),
                &format!("ws_select_{}", call.ty),
                &format!("{0} no, {0} yes, int test", number_name(&call.ty)),
                "return test ? yes : no;",
            ),
            Intrinsic::VectorLoad => {
                return Ok(format!("vload{}(0, {})", call.ty.components(), list[0]));
            }
            Intrinsic::VectorStore => {
                return Ok(format!(
                    "vstore{}({}, 0, {})",
                    arguments[0].ty.components(),
                    list[0],
                    list[1]
                ));
            }
            Intrinsic::Printf => {
                list[0] = format_string(&arguments[0])?;
                // OpenCL prints only strings that are written in the call.
                list.iter_mut()
                    .zip(arguments)
                    .skip(1)
                    .for_each(|(text, argument)| {
                        *text = text_of(argument).map_or(text.clone(), string)
                    });
                "printf".into()
            }
            // The simulator has already run the assertions, and OpenCL has no way to stop a kernel.
            Intrinsic::Assert | Intrinsic::Agree => "(void)".into(),
        };
        Ok(format!("{name}({})", list.join(", ")))
    }

    fn helper(&mut self, result: &str, name: &str, parameters: &str, body: &str) -> String {
        self.declare(name, |_| {
            format!("{result} {name}({parameters}) {{ {body} }}")
        });
        name.into()
    }

    fn math(&mut self, function: &MathFunction, ty: &Type, list: &mut [String]) -> String {
        if function.ends_with_int() {
            list[1] = format!("convert_{}({})", ty.with_element(Scalar::I32), list[1]);
        }
        match function.name {
            "min" | "max" if ty.element().is_some_and(Scalar::is_float) => {
                format!("f{}", function.name)
            }
            "ctz" => self.helper(
                &ty.to_string(),
                &format!("ws_ctz_{ty}"),
                &format!("{ty} x"),
                &format!("return popcount(({ty})(~x & (x - ({ty})1)));"),
            ),
            name => name.into(),
        }
    }

    fn atomic(&mut self, op: AtomicOp, pointer: &Expr, call: &Expr) -> Printed<String> {
        let (ty, scalar) = (&call.ty, call.ty.scalar().unwrap_or(Scalar::I32));
        let space = super::spaces::settled(&self.concrete(pointer)?)
            .pointee()
            .map_or(Space::Global, |(_, qualifiers)| qualifiers.space);
        if scalar.size() < 4 || space == Space::Private {
            return Err(Diagnostic::at(
                call.span,
                "OpenCL has atomics only on 32 and 64 bits of local or global memory",
            )
            .help("run this kernel on the simulator"));
        }
        let (prefix, bits) = if scalar.size() == 8 {
            ("atom", "ulong")
        } else {
            ("atomic", "uint")
        };
        if scalar.size() == 8 {
            self.declare("64-bit atomics", |_| {
                ["base", "extended"]
                    .map(|set| {
                        format!("#pragma OPENCL EXTENSION cl_khr_int64_{set}_atomics : enable")
                    })
                    .join("\n")
            });
        }
        let (name, rule) = match op {
            AtomicOp::CompareExchange => return Ok(format!("{prefix}_cmpxchg")),
            AtomicOp::Exchange if scalar != Scalar::F64 => return Ok(format!("{prefix}_xchg")),
            AtomicOp::Combine(op) if !scalar.is_float() => {
                return Ok(format!("{prefix}_{}", combiner_name(op)));
            }
            AtomicOp::Exchange => ("exchange", "x"),
            AtomicOp::Combine(_) => ("add", "old + x"),
            AtomicOp::WrappingIncrement => ("increment", "old >= x ? 0 : old + 1"),
            AtomicOp::WrappingDecrement => ("decrement", "old == 0 || old > x ? x : old - 1"),
        };
        let space = space.opencl_name();
        let body = format!(
            "volatile {space} {bits}* cell = (volatile {space} {bits}*)at; {bits} seen = *cell, expected; {ty} old; \
             do {{ expected = seen; old = as_{ty}(seen); seen = {prefix}_cmpxchg(cell, expected, as_{bits}(({ty})({rule}))); }} while (seen != expected); return old;"
        );
        Ok(self.helper(
            &ty.to_string(),
            &format!("ws_atomic_{name}_{space}_{ty}"),
            &format!("volatile {space} {ty}* at, {ty} x"),
            &body,
        ))
    }

    fn warp(&mut self, op: WarpOp, party: Party, mut list: Vec<String>, ty: &Type) -> String {
        if self.target.warps == Warps::Basic {
            return match op {
                WarpOp::Reduce(op) => {
                    format!("sub_group_reduce_{}({})", combiner_name(op), list[0])
                }
                WarpOp::Scan { op, inclusive } => format!(
                    "sub_group_scan_{}clusive_{}({})",
                    if inclusive { "in" } else { "ex" },
                    combiner_name(op),
                    list[0]
                ),
                WarpOp::Sync => format!("sub_group_barrier({BOTH_FENCES})"),
                _ => format!("sub_group_broadcast({})", list.join(", ")),
            };
        }
        let present = "(~0UL >> (64 - ws_get_sub_group_size()))";
        match party {
            Party::Masked => list[0] = format!("{} & {present}", list[0]),
            Party::Active if self.target.warps != Warps::Emulated => {
                list.insert(0, "ws_active()".into())
            }
            _ => list.insert(0, present.into()),
        }
        list.extend((self.target.warps == Warps::Emulated).then(|| "ws->scratch".into()));
        let name = match op {
            WarpOp::Sync if self.target.warps == Warps::Emulated => {
                return format!("barrier({BOTH_FENCES})");
            }
            WarpOp::Sync if party == Party::Whole => return "ws_sync_whole()".into(),
            WarpOp::Sync => return format!("ws_sync({})", list[0]),
            WarpOp::Ballot => "ws_ballot".into(),
            WarpOp::Shuffle => self.shuffle(ty),
            WarpOp::Match => self.across_lanes(
                "ulong",
                "match",
                ty,
                "0",
                "a | (ulong)(b == x) << lane",
                "1",
            ),
            WarpOp::Reduce(op) => self.combine(op, "reduce", ty, "1"),
            WarpOp::Scan {
                op,
                inclusive: true,
            } => self.combine(op, "inclusive", ty, "lane <= ws_get_sub_group_local_id()"),
            WarpOp::Scan { op, .. } => {
                self.combine(op, "exclusive", ty, "lane < ws_get_sub_group_local_id()")
            }
        };
        format!("{name}({})", list.join(", "))
    }

    /// What the helpers of an emulation add to their parameters, and to their calls.
    fn scratch(&self) -> (&'static str, &'static str) {
        if self.target.warps == Warps::Emulated {
            (", local uint* scratch", ", scratch")
        } else {
            ("", "")
        }
    }

    fn shuffle(&mut self, ty: &Type) -> String {
        let (parameter, scratch) = self.scratch();
        let (name, words) = (number_name(ty), self.program.layouts.size(ty).div_ceil(4));
        let body = format!(
            "union {{ {name} whole; uint words[{words}]; }} u; u.whole = x; for (int i = 0; i < {words}; i++) u.words[i] = ws_shuffle_word(lanes, u.words[i], lane{scratch}); return u.whole;"
        );
        self.helper(
            &name,
            &format!("ws_shuffle_{name}"),
            &format!("ulong lanes, {name} x, uint lane{parameter}"),
            &body,
        )
    }

    fn combine(&mut self, op: BinaryOp, kind: &str, ty: &Type, counts: &str) -> String {
        let rule = if matches!(op, BinaryOp::Min | BinaryOp::Max) {
            format!("{}(a, b)", op.symbol())
        } else {
            format!("a {} b", op.symbol())
        };
        let identity = literal(Value::identity(op, ty.scalar().unwrap_or(Scalar::I32)));
        self.across_lanes(
            &number_name(ty),
            &format!("{kind}_{}", combiner_name(op)),
            ty,
            &identity,
            &rule,
            counts,
        )
    }

    /// A helper that folds `rule` over the lanes in order, as the simulator does, so that floats round alike.
    fn across_lanes(
        &mut self,
        result: &str,
        name: &str,
        ty: &Type,
        first: &str,
        rule: &str,
        counts: &str,
    ) -> String {
        let (shuffle, ty, (parameter, scratch)) =
            (self.shuffle(ty), number_name(ty), self.scratch());
        let body = format!(
            "{result} a = {first}; for (uint lane = 0; lane < ws_get_max_sub_group_size(); lane++) \
             {{ {ty} b = {shuffle}(lanes, x, lane{scratch}); if ((lanes >> lane & 1) && {counts}) a = {rule}; }} return a;"
        );
        self.helper(
            result,
            &format!("ws_{name}_{ty}"),
            &format!("ulong lanes, {ty} x{parameter}"),
            &body,
        )
    }
}

fn text_of(expr: &Expr) -> Option<&[u8]> {
    match &expr.kind {
        ExprKind::String(bytes) => Some(bytes),
        ExprKind::AddressOf(inner) | ExprKind::Convert(inner) => text_of(inner),
        _ => None,
    }
}

/// OpenCL's only 64-bit length is `l`.
fn format_string(format: &Expr) -> Printed<String> {
    let bytes = text_of(format).ok_or_else(|| {
        Diagnostic::at(
            format.span,
            "on a device, the format of `printf` must be written in the call",
        )
        .help("put the string here")
    })?;
    let (mut fixed, mut in_conversion) = (Vec::new(), false);
    for &byte in bytes {
        match byte {
            b'l' | b'z' | b'j' | b't' if in_conversion => {
                fixed.extend((fixed.last() != Some(&b'l')).then_some(b'l'))
            }
            _ => fixed.push(byte),
        }
        in_conversion = if byte == b'%' {
            !in_conversion
        } else {
            in_conversion && (!byte.is_ascii_alphabetic() || b"hlzjtv".contains(&byte))
        };
    }
    Ok(string(&fixed))
}

fn number_name(ty: &Type) -> String {
    ty.scalar()
        .map_or(ty.to_string(), |scalar| scalar_name(scalar).into())
}

fn signed(text: &str, ty: &Type) -> String {
    format!(
        "as_{}({text})",
        ty.with_element(Scalar::integer(ty.element().map_or(4, Scalar::size), true))
    )
}
