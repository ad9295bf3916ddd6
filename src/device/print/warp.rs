//! Prints warp functions.
//!
//! The target's prelude defines a ballot, a shuffle of one 32-bit word and a sync, which each take the mask of the
//! lanes that take part. The helpers here build the rest from those.

use super::literal::number_literal;
use super::printer::{BOTH_FENCES, Helper, Printer, call_text};
use super::types::arithmetic_type_name;
use crate::device::Warps;
use crate::lang::builtins::{Party, WarpOp, combiner_name};
use crate::lang::scalar::{BinaryOp, Scalar, Value};
use crate::lang::tree::Expr;
use crate::lang::types::Type;

/// The mask of the lanes that the warp has, which are fewer in a block's last warp.
const EXISTING_LANES: &str = "(~0UL >> (64 - ws_get_sub_group_size()))";
const SHUFFLED_WORD_BYTES: u64 = 4;

/// A fold over the values of a warp's lanes. Its parts are OpenCL C, in which `a` is the result so far, `b` the value
/// of `lane`, and `x` the caller's own value.
struct LaneFold {
    name: String,
    result: String,
    initial: String,
    step: String,
    /// Whether `lane` counts, if it takes part at all.
    includes: &'static str,
}

impl LaneFold {
    /// The mask of the lanes that hold the same bits as the caller, so that a NaN matches itself and -0 does not match 0.
    fn matching(ty: &Type) -> LaneFold {
        let is_same = match ty.scalar() {
            Some(Scalar::F32) => "as_uint(b) == as_uint(x)",
            Some(Scalar::F64) => "as_ulong(b) == as_ulong(x)",
            _ => "b == x",
        };
        LaneFold {
            name: "match".into(),
            result: "ulong".into(),
            initial: "0".into(),
            step: format!("a | (ulong)({is_same}) << lane"),
            includes: "1",
        }
    }

    fn reduction(op: BinaryOp, ty: &Type) -> LaneFold {
        LaneFold::combining("reduce", op, ty, "1")
    }

    fn scan(op: BinaryOp, ty: &Type, inclusive: bool) -> LaneFold {
        if inclusive {
            LaneFold::combining("inclusive", op, ty, "lane <= ws_get_sub_group_local_id()")
        } else {
            LaneFold::combining("exclusive", op, ty, "lane < ws_get_sub_group_local_id()")
        }
    }

    fn combining(kind: &str, op: BinaryOp, ty: &Type, includes: &'static str) -> LaneFold {
        let step = match op {
            BinaryOp::Min | BinaryOp::Max => format!("{}(a, b)", op.symbol()),
            _ => format!("a {} b", op.symbol()),
        };
        let identity = Value::identity(op, ty.scalar().unwrap_or(Scalar::I32));
        LaneFold {
            name: format!("{kind}_{}", combiner_name(op)),
            result: arithmetic_type_name(ty),
            initial: number_literal(identity),
            step,
            includes,
        }
    }
}

/// A device with only basic sub-groups has no masks. It is sent only calls that every lane makes.
fn sub_group_call(op: WarpOp, arguments: &[String]) -> String {
    let value = &arguments[0];
    match op {
        WarpOp::Reduce(op) => format!("sub_group_reduce_{}({value})", combiner_name(op)),
        WarpOp::Scan { op, inclusive } => {
            let kind = if inclusive { "inclusive" } else { "exclusive" };
            format!("sub_group_scan_{kind}_{}({value})", combiner_name(op))
        }
        WarpOp::Sync => format!("sub_group_barrier({BOTH_FENCES})"),
        _ => call_text("sub_group_broadcast", arguments),
    }
}

impl Printer<'_> {
    /// `texts` are the `arguments` as they were printed: the mask if the party has one, the value, and any lane.
    pub(super) fn warp_call(
        &mut self,
        op: WarpOp,
        party: Party,
        arguments: &[Expr],
        mut texts: Vec<String>,
    ) -> String {
        if self.target.warps == Warps::Basic {
            return sub_group_call(op, &texts);
        }
        let value_index = if party == Party::Masked { 1 } else { 0 };
        let ty = &arguments[value_index].ty;
        let mask = match party {
            Party::Masked => format!("{} & {EXISTING_LANES}", texts.remove(0)),
            Party::Active if !self.emulates_warps() => "ws_active()".into(),
            // Emulation is used only where the whole block makes each call, so there every lane is active.
            Party::Active | Party::Whole => EXISTING_LANES.into(),
        };
        let function = match op {
            WarpOp::Sync => return self.warp_sync(party, &mask),
            WarpOp::Ballot => "ws_ballot".into(),
            WarpOp::Shuffle => self.define_shuffle(ty),
            WarpOp::Match => self.define_fold(LaneFold::matching(ty), ty),
            WarpOp::Reduce(op) => self.define_fold(LaneFold::reduction(op, ty), ty),
            WarpOp::Scan { op, inclusive } => {
                self.define_fold(LaneFold::scan(op, ty, inclusive), ty)
            }
        };
        texts.insert(0, mask);
        if self.emulates_warps() {
            texts.push("ws->scratch".into());
        }
        call_text(&function, &texts)
    }

    fn emulates_warps(&self) -> bool {
        self.target.warps == Warps::Emulated
    }

    fn warp_sync(&self, party: Party, mask: &str) -> String {
        if self.emulates_warps() {
            format!("barrier({BOTH_FENCES})")
        } else if party == Party::Whole {
            "ws_sync_whole()".into()
        } else {
            format!("ws_sync({mask})")
        }
    }

    /// Under emulation, values cross lanes through local memory, which each helper takes last and hands on.
    fn scratch_parameter(&self) -> &'static str {
        if self.emulates_warps() {
            ", local uint* scratch"
        } else {
            ""
        }
    }

    fn scratch_argument(&self) -> &'static str {
        if self.emulates_warps() {
            ", scratch"
        } else {
            ""
        }
    }

    /// Defines a helper that shuffles a value of any size word by word, and gives its name.
    fn define_shuffle(&mut self, ty: &Type) -> String {
        let words = self.program.layouts.size(ty).div_ceil(SHUFFLED_WORD_BYTES);
        let ty = arithmetic_type_name(ty);
        let scratch = self.scratch_argument();
        let body = format!(
            "union {{ {ty} whole; uint words[{words}]; }} u; u.whole = x; for (int i = 0; i < \
             {words}; i++) u.words[i] = ws_shuffle_word(lanes, u.words[i], lane{scratch}); return \
             u.whole;"
        );
        self.define_helper(Helper {
            name: format!("ws_shuffle_{ty}"),
            parameters: format!("ulong lanes, {ty} x, uint lane{}", self.scratch_parameter()),
            result: ty,
            body,
        })
    }

    /// Defines a helper for `fold`, and gives its name. It takes the lanes in order, as the simulator does, so that
    /// floats round alike.
    fn define_fold(&mut self, fold: LaneFold, ty: &Type) -> String {
        let LaneFold {
            name,
            result,
            initial,
            step,
            includes,
        } = fold;
        let shuffle = self.define_shuffle(ty);
        let ty = arithmetic_type_name(ty);
        let scratch = self.scratch_argument();
        let body = format!(
            "{result} a = {initial}; for (uint lane = 0; lane < ws_get_max_sub_group_size(); \
             lane++) {{ {ty} b = {shuffle}(lanes, x, lane{scratch}); if ((lanes >> lane & 1) && \
             {includes}) a = {step}; }} return a;"
        );
        self.define_helper(Helper {
            result,
            name: format!("ws_{name}_{ty}"),
            parameters: format!("ulong lanes, {ty} x{}", self.scratch_parameter()),
            body,
        })
    }
}
