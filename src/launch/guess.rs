//! Chooses what a launch leaves out, from how the kernel is written.

use std::collections::HashMap;

use super::notation::Data;
use crate::arch::{Dim, Shape};
use crate::lang::Kernel;
use crate::lang::builtins::{Intrinsic, Query};
use crate::lang::scalar::{Scalar, Value};
use crate::lang::tree::{Expr, ExprKind, FunctionId, Program, VariableId};
use crate::lang::types::{Space, Type};

/// What a kernel's text says about the launch that it expects.
pub struct Habits {
    /// The number of axes along which it asks for its thread's place, and for its block's.
    thread_axes: usize,
    block_axes: usize,
    /// The lengths of its largest shared array, innermost first.
    tile: Vec<u64>,
    /// For each variable, how often it is used, and how often only to write through.
    uses: HashMap<VariableId, (u32, u32)>,
}

impl Habits {
    pub fn of(program: &Program, kernel: FunctionId) -> Habits {
        let mut habits = Habits {
            thread_axes: 1,
            block_axes: 0,
            tile: Vec::new(),
            uses: HashMap::new(),
        };
        program.walk_reachable(kernel, &mut |expr| match &expr.kind {
            ExprKind::Variable(id) => habits.uses.entry(*id).or_default().0 += 1,
            ExprKind::Assign(target, _) => habits.note_write(target),
            ExprKind::Intrinsic(Intrinsic::Atomic(..), arguments) => {
                habits.note_write(&arguments[0])
            }
            _ => {}
        });
        // The library asks about every axis whether or not the kernel cares.
        for function in program
            .functions
            .iter()
            .filter(|function| !function.built_in)
        {
            function.walk_expressions(&mut |expr| habits.note_query(expr));
        }
        let arrays = program
            .variables_used(kernel, Space::Shared)
            .into_iter()
            .map(|id| &program.variables[id].ty);
        let mut ty = arrays.max_by_key(|ty| program.layouts.size(ty));
        while let Some(Type::Array(element, length)) = ty {
            habits.tile.insert(0, *length);
            ty = Some(element);
        }
        habits
    }

    fn note_query(&mut self, expr: &Expr) {
        let ExprKind::Intrinsic(Intrinsic::Query(query), arguments) = &expr.kind else {
            return;
        };
        let axes = arguments
            .first()
            .and_then(Expr::as_constant)
            .map_or(1, |axis| axis.bits.min(2) as usize + 1);
        if matches!(query, Query::ThreadIndex | Query::GlobalIndex) {
            self.thread_axes = self.thread_axes.max(axes);
        }
        if matches!(query, Query::BlockIndex | Query::GlobalIndex) {
            self.block_axes = self.block_axes.max(axes);
        }
    }

    fn note_write(&mut self, target: &Expr) {
        match &target.kind {
            ExprKind::Variable(id) => self.uses.entry(*id).or_default().1 += 1,
            ExprKind::Deref(inner)
            | ExprKind::Offset(inner, _)
            | ExprKind::Member(inner, _)
            | ExprKind::Convert(inner)
            | ExprKind::AddressOf(inner) => self.note_write(inner),
            _ => {}
        }
    }

    pub fn rank(&self) -> usize {
        self.thread_axes.max(self.block_axes)
    }

    pub fn block(&self, most_threads: Option<u32>) -> Dim {
        // A tile may have a halo or padding, so its size is rounded down.
        let fitting = |axis: usize, least: u64, most: u64| {
            self.tile
                .get(axis)
                .filter(|&&length| (least..2 * most).contains(&length))
                .map(|length| 1u32 << length.ilog2())
        };
        let mut block = match (self.thread_axes, self.tile.len()) {
            (1, 1) => [
                fitting(0, if self.tile[0] == 8 { 8 } else { 16 }, 1024)
                    .filter(|&length| length != 32)
                    .unwrap_or(if self.tile[0] == 32 { 32 } else { 64 }),
                1,
                1,
            ],
            (1, _) => [64, 1, 1],
            (2, 1) => self.tile[0]
                .isqrt()
                .checked_ilog2()
                .map(|bits| 1 << bits.clamp(2, 4))
                .map_or([16, 16, 1], |side| [side, side, 1]),
            (2, _) => [
                fitting(0, 2, 32).unwrap_or(16),
                fitting(1, 2, 32).unwrap_or(16),
                1,
            ],
            _ => [4, 4, 4],
        };
        while Dim(block).count() > most_threads.unwrap_or(u32::MAX).into() {
            block
                .iter_mut()
                .max()
                .into_iter()
                .for_each(|largest| *largest /= 2);
        }
        Dim(block)
    }

    /// `sizes` holds the numbers that the user gave for parameters that sound like sizes.
    pub fn grid(&self, block: Dim, sizes: &[(usize, u64)]) -> Dim {
        let along = |axis: usize| {
            sizes
                .iter()
                .find(|(each, _)| *each == axis)
                .or(sizes.first())
                .map(|(_, size)| size.div_ceil(block.0[axis].into()).clamp(1, 65535) as u32)
        };
        Dim(std::array::from_fn(|axis| {
            if axis < self.block_axes {
                along(axis).unwrap_or(2)
            } else {
                1
            }
        }))
    }

    /// Data that is not all zero, unless the kernel only writes it.
    pub fn buffer(&self, parameter: Option<VariableId>, count: u64, is_small: bool) -> Data {
        let (uses, writes) = parameter
            .and_then(|id| self.uses.get(&id))
            .copied()
            .unwrap_or((1, 0));
        match uses == writes {
            true => Data::Zeros(count),
            false if is_small => Data::Random(
                count,
                Value::integer(Scalar::I32, 1),
                Value::integer(Scalar::I32, 4),
            ),
            false => Data::Iota(count),
        }
    }
}

/// The axis of the grid that a parameter of this name would measure, if it sounds like a size.
pub fn size_axis(name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    let has = |words: &str| {
        words.split(' ').any(|word| {
            if word.len() <= 2 {
                name == word
            } else {
                name.contains(word)
            }
        })
    };
    match () {
        () if has(
            "iter round time repeat radius kernel filter mask chan batch bins tile block stride offset halo pad",
        ) =>
        {
            None
        }
        () if has("height row h ny m dy") => Some(1),
        () if has("depth nz") => Some(2),
        () if has("width col w nx n k ds size len num count elem dim total order points")
            || name.starts_with('n') =>
        {
            Some(0)
        }
        () => None,
    }
}

/// `path` is a variable's name, or a field's after its struct's and a dot.
pub fn number(path: &str, scalar: Scalar, shape: Shape) -> Value {
    let name = path.rsplit('.').next().unwrap_or(path).to_lowercase();
    let has = |words: &str| words.split(' ').any(|word| name.contains(word));
    if scalar.is_float() {
        return Value::float(
            scalar,
            if has("eps tol dt") {
                0.125
            } else if has("min x0 y0 low left") {
                -2.0
            } else {
                2.0
            },
        );
    }
    let value = match size_axis(&name) {
        Some(axis) => shape.extent(if axis < shape.rank() { axis } else { 0 }),
        // `cudaMallocPitch` gives a `size_t`, in bytes.
        None if has("pitch") && scalar == Scalar::U64 => 16 * shape.extent(0),
        // A matrix's stride is the length of its rows.
        None if has("pitch ld") || path.ends_with(".stride") => shape.extent(0),
        None if has("iter") && has("max") => 64,
        None if has("block tile") => shape.block.0[0].into(),
        None if has("offset start base begin pad") => 0,
        None if has("stride step radius halo") => 1,
        None => 3,
    };
    Value::integer(scalar, i128::from(value).min(*scalar.range().end()))
}

/// `<float, 16>`, for a template kernel that was named without arguments.
pub fn template_arguments(kernel: &Kernel) -> String {
    let needed = kernel
        .template_parameters()
        .iter()
        .take_while(|parameter| parameter.default.is_none());
    let arguments: Vec<&str> = needed
        .map(|parameter| match parameter.name.to_lowercase() {
            _ if parameter.value_type.is_none() => "float",
            name if (name.contains("block") || name.contains("threads"))
                && !name.contains(['x', 'y'])
                && !name.contains("dim") =>
            {
                "64"
            }
            _ => "16",
        })
        .collect();
    if arguments.is_empty() {
        String::new()
    } else {
        format!("<{}>", arguments.join(", "))
    }
}
