//! Fetches each lane's arguments and strings for a call of `printf`.

use super::Interpreter;
use crate::ir::Reg;
use crate::lang::scalar::{Scalar, Value};
use crate::lang::types::Type;
use crate::sim::execution::printf::PrintfArgument;
use crate::trace::{Mask, lanes};

impl Interpreter<'_> {
    /// Prints for each lane in turn. The first operand is the format.
    #[inline(never)]
    pub(super) fn print(&mut self, operands: &[(Type, Vec<Reg>)], mask: Mask) {
        for lane in lanes(mask) {
            if self.output.is_cut {
                return;
            }
            let arguments: Vec<PrintfArgument> = operands
                .iter()
                .map(|(ty, regs)| self.printf_argument(ty, regs, lane))
                .collect();
            let private = &mut self.warp.private;
            let mut string_at = |pointer: Value| {
                let pointer = self.memory.layout.placements.resolve(pointer.bits);
                match self.memory.rest_of_allocation(private, pointer, lane) {
                    Some(bytes) => up_to_zero(bytes),
                    None => "(null)".to_string(),
                }
            };
            let format = string_at(arguments[0][0]);
            self.output.print(&format, &arguments[1..], string_at);
        }
    }

    fn printf_argument(&self, ty: &Type, regs: &[Reg], lane: usize) -> PrintfArgument {
        // Only a pointer has no element type.
        let scalar = ty.element().unwrap_or(Scalar::U64);
        let component = |&reg: &Reg| Value {
            scalar,
            bits: self.warp.registers.get(reg, lane),
        };
        regs.iter().map(component).collect()
    }
}

/// A C string. One with no zero ends with its allocation.
fn up_to_zero(bytes: &[u8]) -> String {
    let length = bytes.iter().take_while(|&&byte| byte != 0).count();
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}

#[cfg(test)]
mod tests {
    use crate::sim::testing::TestLaunch;

    #[test]
    fn lanes_print_in_order_each_with_its_own_strings() {
        let source = r#"__global__ void k() {
            char name[2] = {'a', (char)('x' + threadIdx.x)};
            printf("%d %s %s;", threadIdx.x, name, (char*)0);
        }"#;
        let run = TestLaunch::cuda(source).blocks_of(1, 2).run();
        assert_eq!(run.output.text, "0 ax (null);1 ay (null);");
    }
}
