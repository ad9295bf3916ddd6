//! The instructions and blocks made so far. A computation is made once, and as far out of its loops as it can be.

use rustc_hash::FxHashMap;

use super::code::{BasicBlock, BlockId, Instruction, InstructionId, Role};
use super::prices::Price;
use super::sum::{Sum, Value};
use crate::ir::Pc;
use crate::lang::scalar::Scalar;

/// Tells computations apart, together with their operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// An operator, by its number in its enum.
    Unary(u8, Scalar),
    Binary(u8, Scalar),
    Compare(u8, Scalar),
    Convert(Scalar, Scalar),
    Math(&'static str, Scalar),
    Query(u8),
    Select,
    /// Two instructions' results, each times a constant, or one plus a constant.
    Sum(i64, i64),
    Product,
    Reciprocal,
    FloatProduct,
    MultiplyAdd(u8),
    Load(u8),
    /// The scalar at this offset in a wider load.
    Part(u64),
}

/// What is known of an instruction's result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    pub operation: Option<Operation>,
    pub operands: [Value; 3],
    /// Lanes of a warp may hold different values.
    pub varies: bool,
    /// The allocation that it points into.
    pub allocation: Option<usize>,
    /// It is a multiple of 2 to this power.
    pub low_zero_bits: u32,
}

#[derive(Default)]
pub struct Graph {
    pub instructions: Vec<Instruction>,
    pub facts: Vec<Facts>,
    pub blocks: Vec<BasicBlock>,
    /// For each block, the nearest one that every path to it goes through.
    dominators: Vec<BlockId>,
    /// Where new instructions go, and the op that they are made from.
    pub block: BlockId,
    pub pc: Pc,
    /// The block before each of the loops around that place, outermost first. Loops that are unrolled whole have none.
    pub preheaders: Vec<BlockId>,
    computed: FxHashMap<(Operation, [Value; 3]), InstructionId>,
    pub(super) sums: Vec<Sum>,
    pub(super) values: FxHashMap<Sum, Value>,
}

impl Graph {
    pub fn new() -> Graph {
        let mut graph = Graph::default();
        // The default value is the constant 0.
        graph.constant(0);
        graph.add_block(0);
        graph
    }

    /// Starts a block, and goes on in it.
    pub fn add_block(&mut self, dominator: BlockId) -> BlockId {
        self.block = self.blocks.len();
        self.blocks.push(BasicBlock {
            issued_with: self.block,
            ..BasicBlock::default()
        });
        self.dominators.push(dominator);
        self.block
    }

    pub fn common_dominator(&self, mut first: BlockId, mut second: BlockId) -> BlockId {
        while first != second {
            if first > second {
                first = self.dominators[first];
            } else {
                second = self.dominators[second];
            }
        }
        first
    }

    /// Adds an instruction to the current block, whether or not there is one like it.
    pub fn emit(&mut self, role: Role, price: Price, inputs: Vec<InstructionId>) -> InstructionId {
        self.emit_in(self.block, role, price, inputs)
    }

    pub fn emit_in(
        &mut self,
        block: BlockId,
        role: Role,
        price: Price,
        inputs: Vec<InstructionId>,
    ) -> InstructionId {
        let id = self.instructions.len();
        self.facts.push(Facts {
            varies: inputs.iter().any(|&input| self.facts[input].varies),
            ..Facts::default()
        });
        self.instructions.push(Instruction {
            role,
            mix: price.mix,
            latency: price.latency,
            inputs,
            block,
            pc: self.pc,
            words: 1,
        });
        self.blocks[block].instructions.push(id);
        id
    }

    /// The instruction that has done this computation on every path to here, if there is one.
    pub fn find(&self, operation: Operation, operands: &[Value]) -> Option<InstructionId> {
        let &id = self.computed.get(&(operation, padded(operands)))?;
        let block = self.instructions[id].block;
        (self.common_dominator(block, self.block) == block).then_some(id)
    }

    /// Adds an instruction that depends on nothing but its inputs, and that later computations may reuse.
    pub fn emit_pure(
        &mut self,
        operation: Operation,
        operands: &[Value],
        role: Role,
        price: Price,
        inputs: Vec<InstructionId>,
    ) -> InstructionId {
        let levels = inputs.iter().map(|&input| self.loop_level(input));
        let preheader = self.preheaders.get(levels.max().unwrap_or(0));
        let block = preheader.copied().unwrap_or(self.block);
        let id = self.emit_in(block, role, price, inputs);
        self.facts[id].operation = Some(operation);
        self.facts[id].operands = padded(operands);
        self.computed.insert((operation, padded(operands)), id);
        id
    }

    /// The result of an operation, which is computed unless it is at hand.
    pub fn compute(&mut self, operation: Operation, operands: &[Value], price: Price) -> Value {
        let id = self.find(operation, operands).unwrap_or_else(|| {
            let inputs = self.in_registers(operands);
            self.emit_pure(operation, operands, Role::Compute, price, inputs)
        });
        self.result_of(id)
    }

    /// How many of the loops around the current block an instruction is inside.
    pub fn loop_level(&self, id: InstructionId) -> usize {
        let block = self.instructions[id].block;
        self.preheaders
            .partition_point(|&preheader| preheader < block)
    }
}

fn padded(operands: &[Value]) -> [Value; 3] {
    std::array::from_fn(|index| operands.get(index).copied().unwrap_or_default())
}
