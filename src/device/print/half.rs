//! Prints conversions to and from the floats of 16 bits, which a device holds as `ushort`s.

use super::printer::{Helper, Printer};
use super::types::arithmetic_type_name;
use crate::lang::builtins::Rounding;
use crate::lang::scalar::Scalar;
use crate::lang::types::Type;

impl Printer<'_> {
    /// `value`, which is a `from` of halves, as floats.
    pub(super) fn widen_half(&mut self, from: &Type, value: &str) -> String {
        let body = match from.element() {
            Some(Scalar::BF16) => "return as_float((uint)x << 16);".into(),
            _ => format!(
                "return vload_half{}(0, (const half*)&x);",
                length_suffix(from)
            ),
        };
        let helper = self.define_helper(Helper {
            result: from.with_element(Scalar::F32).to_string(),
            name: format!("ws_widen_{from}"),
            parameters: format!("{} x", arithmetic_type_name(from)),
            body,
        });
        format!("{helper}({value})")
    }

    /// `value`, which is a `from`, rounded to the halves of `to`.
    pub(super) fn round_to_half(
        &mut self,
        from: &Type,
        to: &Type,
        rounding: Rounding,
        value: &str,
    ) -> String {
        let (_, mode) = Rounding::ALL[rounding as usize];
        let result = arithmetic_type_name(to);
        let source = arithmetic_type_name(from);
        let length = length_suffix(to);
        let body = match to.element() {
            Some(Scalar::BF16) => bfloat16_rounding(&source, rounding),
            _ => {
                // An integer that a `float` would round is far too large for a half.
                let is_float = from.element().is_some_and(Scalar::is_float);
                let number = if is_float {
                    "x".into()
                } else {
                    format!("convert_float{length}(x)")
                };
                format!("{result} h; vstore_half{length}_{mode}({number}, 0, (half*)&h); return h;")
            }
        };
        let helper = self.define_helper(Helper {
            result,
            name: format!("ws_round_{source}_to_{to}_{mode}"),
            parameters: format!("{source} x"),
            body,
        });
        format!("{helper}({value})")
    }
}

/// The `4` of `vload_half4`.
fn length_suffix(ty: &Type) -> String {
    match ty {
        Type::Vector(_, length) => length.to_string(),
        _ => String::new(),
    }
}

/// Cuts `x` to a `float` whose last bit says whether any were lost, and rounds off the low half of that.
fn bfloat16_rounding(source: &str, rounding: Rounding) -> String {
    let carry = match rounding {
        Rounding::Nearest => "0x7fff + (bits >> 16 & 1)",
        Rounding::Zero => "0",
        Rounding::Up => "(signbit(cut) ? 0 : 0xffff)",
        Rounding::Down => "(signbit(cut) ? 0xffff : 0)",
    };
    format!(
        "float cut = convert_float_rtz(x); uint bits = as_uint(cut) | (({source})cut != x); \
         return isnan(cut) ? 0x7fff : (bits + {carry}) >> 16;"
    )
}
