//! Where values live, and how they are read and written.

use super::{Lowered, Lowering};
use crate::ir::{Access, Address, Fixed, Op, Reg};
use crate::lang::evaluate::part_offsets;
use crate::lang::scalar::{BinaryOp, Scalar};
use crate::lang::tree::{Expr, ExprKind, VariableId};
use crate::lang::types::{Leaf, Space, Type};

const WIDEST_ACCESS: u64 = 16;

#[derive(Clone)]
pub enum Place {
    /// One for each leaf, with the variable if they are all of one.
    Registers(Vec<Reg>, Option<VariableId>),
    Memory {
        address: Address,
        alignment: u64,
        volatile: bool,
    },
    /// A swizzle of a vector in memory.
    Components(Vec<Place>),
}

impl Address {
    pub(super) fn of(base: Reg) -> Address {
        Address {
            base,
            index: None,
            scale: 0,
            offset: 0,
        }
    }

    fn plus(self, bytes: i64) -> Address {
        Address {
            offset: self.offset.wrapping_add(bytes),
            ..self
        }
    }
}

impl Place {
    /// The part of a place in memory that starts `offset` bytes in.
    fn part(&self, offset: u64) -> Place {
        let Place::Memory {
            address,
            alignment,
            volatile,
        } = *self
        else {
            return self.clone();
        };
        Place::Memory {
            address: address.plus(offset as i64),
            alignment: 1 << (alignment | offset).trailing_zeros(),
            volatile,
        }
    }
}

impl Lowering<'_> {
    fn memory(&self, address: Address, ty: &Type) -> Place {
        Place::Memory {
            address,
            alignment: self.program.layouts.alignment(ty),
            volatile: false,
        }
    }

    /// Makes a home for a private variable that is coming into scope.
    pub(super) fn allocate(&mut self, id: VariableId) -> Lowered<Place> {
        let ty = &self.program.variables[id].ty;
        let home = if self.in_memory.contains(&id)
            || matches!(ty, Type::Array(..))
            || self.program.layouts.size(ty) > 256
        {
            let object = self.private_object(Some(id), ty);
            self.memory(Address::of(object), ty)
        } else {
            Place::Registers(self.pinned_registers(ty)?, Some(id))
        };
        self.homes.insert(id, home.clone());
        Ok(home)
    }

    /// With `share`, a parameter that never changes uses its argument's registers.
    pub(super) fn bind_parameter(
        &mut self,
        id: VariableId,
        argument: Vec<Reg>,
        share: bool,
    ) -> Lowered<()> {
        if share && !self.in_memory.contains(&id) && !self.assigned.contains(&id) {
            self.pinned.extend(&argument);
            self.homes.insert(id, Place::Registers(argument, None));
            return Ok(());
        }
        let home = self.allocate(id)?;
        self.write(&home, &self.program.variables[id].ty, argument)
            .map(drop)
    }

    pub(super) fn undefine(&mut self, home: &Place) {
        match home {
            Place::Registers(regs, _) => self.emit(Op::Undefine(regs[..].into())),
            Place::Memory { address, .. } => self.emit(Op::UndefineMemory(address.base)),
            Place::Components(_) => return,
        };
    }

    /// Gives a new variable its first value. An array is filled piece by piece, so that it may be of any size.
    pub(super) fn initialize(&mut self, home: &Place, value: &Expr) -> Lowered<()> {
        match (home, &value.kind) {
            (Place::Memory { address, .. }, ExprKind::Aggregate(_) | ExprKind::Zero)
                if !value.ty.is_vector() && value.ty.pointee().is_none() =>
            {
                self.emit(Op::Clear(address.base));
                self.fill(home, value)
            }
            _ => self
                .scoped(|lowering| {
                    lowering
                        .value(value)
                        .and_then(|regs| lowering.write(home, &value.ty, regs))
                })
                .map(drop),
        }
    }

    fn fill(&mut self, place: &Place, value: &Expr) -> Lowered<()> {
        match &value.kind {
            ExprKind::Zero => Ok(()),
            ExprKind::Constant(constant) if constant.bits == 0 => Ok(()),
            ExprKind::Aggregate(parts) if !value.ty.is_vector() => {
                let offsets = part_offsets(&self.program.layouts, &value.ty, parts);
                parts
                    .iter()
                    .zip(offsets)
                    .try_for_each(|(part, offset)| self.fill(&place.part(offset), part))
            }
            _ => self
                .scoped(|lowering| {
                    lowering
                        .value(value)
                        .and_then(|regs| lowering.write(place, &value.ty, regs))
                })
                .map(drop),
        }
    }

    /// Reads bits as another type, by way of private memory.
    pub(super) fn reinterpret(
        &mut self,
        regs: Vec<Reg>,
        from: &Type,
        to: &Type,
    ) -> Lowered<Vec<Reg>> {
        let size = |ty| self.program.layouts.size(ty);
        let object = self.private_object(None, if size(from) > size(to) { from } else { to });
        self.emit(Op::Clear(object));
        self.write(&self.memory(Address::of(object), from), from, regs)?;
        self.read(&self.memory(Address::of(object), to), to)
    }

    /// Where `expr` is. A value that is no lvalue is in the registers that it was computed into.
    pub(super) fn place(&mut self, expr: &Expr) -> Lowered<Place> {
        let mut place = self.at(expr.span, |lowering| lowering.plain_place(expr))?;
        if let Place::Memory { volatile, .. } = &mut place {
            *volatile = expr.place.is_some_and(|qualifiers| qualifiers.volatile);
        }
        Ok(place)
    }

    fn plain_place(&mut self, expr: &Expr) -> Lowered<Place> {
        let layouts = &self.program.layouts;
        let address = match &expr.kind {
            ExprKind::Variable(id) if self.program.variables[*id].space != Space::Private => {
                Address::of(self.fixed(Fixed::Variable(*id), Scalar::U64))
            }
            // A `case` may jump past a declaration, and a variable may be named in its own first value.
            ExprKind::Variable(id) => {
                return self
                    .homes
                    .get(id)
                    .cloned()
                    .map_or_else(|| self.allocate(*id), Ok);
            }
            ExprKind::String(bytes) => {
                Address::of(self.fixed(Fixed::Text(bytes.clone()), Scalar::U64))
            }
            ExprKind::Deref(pointer) => self.address(pointer)?,
            ExprKind::Temporary(id, value) => {
                let home = self.allocate(*id)?;
                return self.initialize(&home, value).map(|()| home);
            }
            ExprKind::Member(whole, index) => {
                let fields = layouts.fields(&whole.ty);
                return Ok(match self.place(whole)? {
                    Place::Registers(regs, _) if layouts.is_union(&whole.ty) => {
                        Place::Registers(self.reinterpret(regs, &whole.ty, &expr.ty)?, None)
                    }
                    Place::Registers(regs, _) => {
                        let first: usize = fields[..*index]
                            .iter()
                            .map(|field| layouts.leaves(&field.ty).len())
                            .sum();
                        Place::Registers(
                            regs[first..first + layouts.leaves(&expr.ty).len()].to_vec(),
                            None,
                        )
                    }
                    memory => memory.part(fields[*index].offset),
                });
            }
            ExprKind::Swizzle(vector, components) => {
                let size = expr.ty.element().map_or(0, Scalar::size);
                let picked = components.iter().map(|&component| usize::from(component));
                return Ok(match self.place(vector)? {
                    Place::Registers(regs, _) => {
                        Place::Registers(picked.map(|component| regs[component]).collect(), None)
                    }
                    memory if components.len() == 1 => memory.part(u64::from(components[0]) * size),
                    memory => Place::Components(
                        picked
                            .map(|component| memory.part(component as u64 * size))
                            .collect(),
                    ),
                });
            }
            _ => return self.value(expr).map(|regs| Place::Registers(regs, None)),
        };
        Ok(self.memory(address, &expr.ty))
    }

    /// The address that `pointer` holds, with as much as possible folded into the access.
    pub(super) fn address(&mut self, pointer: &Expr) -> Lowered<Address> {
        match &pointer.kind {
            ExprKind::AddressOf(target) => match self.place(target)? {
                Place::Memory { address, .. } => Ok(address),
                _ => Err(
                    crate::source::Diagnostic::at(target.span, "this has no address")
                        .help("copy it to a variable first"),
                ),
            },
            ExprKind::Convert(inner) if inner.ty.pointee().is_some() => {
                self.at(inner.span, |lowering| lowering.address(inner))
            }
            ExprKind::Offset(base, index) => {
                let address = self.at(base.span, |lowering| lowering.address(base))?;
                let scale = pointer
                    .ty
                    .pointee()
                    .map_or(1, |(to, _)| self.program.layouts.size(to))
                    as i64;
                self.indexed(
                    address,
                    index,
                    scale,
                    matches!(base.kind, ExprKind::AddressOf(_)),
                )
            }
            _ => self.scalar(pointer).map(Address::of),
        }
    }

    fn indexed(
        &mut self,
        mut address: Address,
        mut index: &Expr,
        scale: i64,
        within_array: bool,
    ) -> Lowered<Address> {
        if let Some(constant) = index.as_constant() {
            return Ok(address.plus((constant.as_integer() as i64).wrapping_mul(scale)));
        }
        if let ExprKind::Convert(narrow) = &index.kind
            && narrow.ty.is_integer()
            && index.ty.scalar().is_some_and(|wide| wide.size() == 8)
        {
            index = narrow;
        }
        let (mut reg, scalar) = (
            self.scalar(index)?,
            index.ty.scalar().unwrap_or(Scalar::I32).promoted(),
        );
        match address.index {
            // `tile[y][x]` is one index, as a compiler would make it.
            Some((row, row_scalar))
                if within_array
                    && row_scalar == scalar
                    && scalar.size() == 4
                    && scale > 0
                    && address.scale % scale == 0 =>
            {
                let width = self.constant(scalar, (address.scale / scale) as u64);
                let start = self.binary(BinaryOp::Multiply, scalar, row, width);
                reg = self.binary(BinaryOp::Add, scalar, start, reg);
            }
            Some(_) => address = Address::of(self.pointer(address)),
            None => {}
        }
        Ok(Address {
            index: Some((reg, scalar)),
            scale,
            ..address
        })
    }

    pub(super) fn pointer(&mut self, address: Address) -> Reg {
        if address.index.is_none() && address.offset == 0 {
            address.base
        } else {
            self.compute(Scalar::U64, |dst| Op::Address {
                dst,
                address: address.into(),
            })
        }
    }

    /// Cuts a value into the widest accesses that its alignment allows.
    fn accesses(&self, place: &Place, ty: &Type, regs: &[Reg]) -> Lowered<Vec<Access>> {
        let Place::Memory {
            address,
            alignment,
            volatile,
        } = *place
        else {
            return Ok(Vec::new());
        };
        let width = alignment
            .min(self.program.layouts.alignment(ty))
            .min(WIDEST_ACCESS);
        let parts: Vec<(Leaf, Reg)> = self
            .leaves(ty)?
            .into_iter()
            .zip(regs.iter().copied())
            .collect();
        let access = |group: &[(Leaf, Reg)]| {
            let start = group[0].0.offset / width * width;
            let parts: Vec<_> = group
                .iter()
                .map(|&(leaf, reg)| {
                    (
                        Leaf {
                            offset: leaf.offset - start,
                            ..leaf
                        },
                        reg,
                    )
                })
                .collect();
            let bytes = parts
                .iter()
                .map(|(leaf, _)| leaf.offset + leaf.scalar.size())
                .fold(width, u64::max);
            Access {
                address: address.plus(start as i64),
                bytes: bytes as u8,
                alignment: width as u8,
                parts,
                volatile,
                polled: false,
            }
        };
        Ok(parts
            .chunk_by(|a, b| a.0.offset / width == b.0.offset / width)
            .map(access)
            .collect())
    }

    pub(super) fn read(&mut self, place: &Place, ty: &Type) -> Lowered<Vec<Reg>> {
        match place {
            Place::Registers(regs, _) => Ok(regs.clone()),
            Place::Components(parts) => parts
                .iter()
                .map(|part| {
                    self.read(
                        part,
                        &Type::of_length(ty.element().unwrap_or(Scalar::I32), 1),
                    )
                    .map(|regs| regs[0])
                })
                .collect(),
            Place::Memory { .. } => {
                let regs: Vec<Reg> = self
                    .leaves(ty)?
                    .iter()
                    .map(|leaf| self.register(leaf.scalar))
                    .collect();
                self.accesses(place, ty, &regs)?
                    .into_iter()
                    .for_each(|access| _ = self.emit(Op::Load(access.into())));
                Ok(regs)
            }
        }
    }

    /// Gives the registers that hold the value afterwards.
    pub(super) fn write(&mut self, place: &Place, ty: &Type, regs: Vec<Reg>) -> Lowered<Vec<Reg>> {
        match place {
            Place::Registers(targets, variable) => {
                let moved = self.assign_registers(targets, &regs);
                if let (Some(variable), Some(origin), true) = (
                    variable,
                    self.kernel.origins.last_mut(),
                    moved && ty.scalar().is_some(),
                ) {
                    origin.assigns = Some((*variable, targets[0]));
                }
                return Ok(targets.clone());
            }
            Place::Components(parts) => {
                for (part, &reg) in parts.iter().zip(&regs) {
                    self.write(
                        part,
                        &Type::of_length(ty.element().unwrap_or(Scalar::I32), 1),
                        vec![reg],
                    )?;
                }
            }
            Place::Memory { .. } => self
                .accesses(place, ty, &regs)?
                .into_iter()
                .for_each(|access| _ = self.emit(Op::Store(access.into()))),
        }
        Ok(regs)
    }

    /// Whether any instruction was needed.
    pub(super) fn assign_registers(&mut self, targets: &[Reg], sources: &[Reg]) -> bool {
        if let ([target], [source]) = (targets, sources)
            && !self.pinned.contains(source)
            && let Some(result) = self
                .kernel
                .ops
                .last_mut()
                .and_then(Op::result_mut)
                .filter(|result| **result == *source)
        {
            *result = *target;
            return true;
        }
        // In `v.xy = v.yx` the first move would spoil the second.
        let sources: Vec<Reg> = (sources.iter().enumerate())
            .map(|(index, &src)| {
                if targets[..index].contains(&src) {
                    self.copy(src)
                } else {
                    src
                }
            })
            .collect();
        let moves: Vec<_> = targets
            .iter()
            .zip(sources)
            .filter(|(dst, src)| *dst != src)
            .collect();
        moves
            .iter()
            .for_each(|&(&dst, src)| _ = self.emit(Op::Move { dst, src }));
        !moves.is_empty()
    }

    pub(super) fn copy(&mut self, src: Reg) -> Reg {
        self.compute(
            if src.is_wide() {
                Scalar::U64
            } else {
                Scalar::U32
            },
            |dst| Op::Move { dst, src },
        )
    }
}
