//! Gives each parameter its value, and makes the buffers.

use std::collections::BTreeSet;

use super::bind::{Binder, Bound, Clues, MAX_HOST_BYTES};
use super::buffer::{self, Buffer};
use super::host::HostArgument;
use super::notation::{Data, Written};
use super::{Argument, Guessable, guess};
use crate::lang::evaluate::write_constant;
use crate::lang::scalar::Scalar;
use crate::lang::token::Name;
use crate::lang::tree::{FunctionId, VariableId};
use crate::lang::types::{Space, Type};
use crate::source::{Diagnostic, Span, closest, count};

impl Binder<'_> {
    pub fn argument(
        &mut self,
        id: VariableId,
        index: usize,
        written: Option<&Written>,
        hint: HostArgument,
        clues: &Clues,
    ) -> Bound<(Argument, Data)> {
        let program = self.unit.program();
        let parameter = program.variables[id].clone();
        let span = written.map_or(parameter.span, |written| written.span);
        let name = if parameter.name.is_empty() {
            format!("argument{}", index + 1).into()
        } else {
            parameter.name.clone()
        };
        if let Some((element, _)) = parameter
            .ty
            .pointee()
            .filter(|(_, qualifiers)| qualifiers.space == Space::Shared)
        {
            let least = self
                .request
                .least_sizes
                .get(&Guessable::Local {
                    launch: self.launches,
                    index,
                })
                .copied()
                .unwrap_or(0);
            let count = match written.map(|written| &written.data) {
                Some(Data::Local(count)) => (*count).min(1 << 32),
                Some(_) => {
                    return Err(Diagnostic::at(
                        span,
                        format!("`{name}` points to local memory, which starts out undefined"),
                    )
                    .help("give only its size, as `local(n)`"));
                }
                None => clues.shape.block.count().max(least),
            };
            return Ok((
                Argument::Local {
                    count,
                    element_bytes: program.layouts.size(element),
                },
                Data::Local(count),
            ));
        }
        let mut value = Packed {
            bytes: vec![0; program.layouts.size(&parameter.ty) as usize],
            pointers: Vec::new(),
            guessed: written.is_none(),
            span,
        };
        let data = match (written, hint.number.zip(parameter.ty.scalar())) {
            (Some(written), _) => written.data.clone(),
            (_, Some((number, scalar))) => Data::Number(number.to(scalar)),
            _ => {
                let bytes = hint.allocated.filter(|&bytes| bytes <= MAX_HOST_BYTES);
                let data = self.guess(
                    &name,
                    &parameter.ty,
                    Some(id),
                    bytes,
                    clues,
                    &mut self.buffers.len(),
                );
                match (hint.offset.zip(bytes), parameter.ty.pointee()) {
                    (Some((elements, bytes)), Some((element, _)))
                        if elements < bytes / program.layouts.size(element).max(1) =>
                    {
                        Data::Offset(data.into(), elements)
                    }
                    _ => data,
                }
            }
        };
        self.pack(&name, &parameter.ty, &data, 0, &mut value)?;
        if let (None, Some(allocated), [(_, buffer)]) =
            (written, hint.allocated, &value.pointers[..])
            && self.buffers[*buffer].bytes.len() as u64 > allocated
        {
            self.notes.push(format!("The host allocates {} for `{name}`, and the kernel went past them, so it is larger here. Look for a missing `if (i < n)` or `sizeof`.", count(allocated, "byte")));
        }
        Ok((
            Argument::Value {
                bytes: value.bytes,
                pointers: value.pointers,
            },
            data,
        ))
    }

    /// `next_buffer` is the number that the next buffer to be made will have.
    fn guess(
        &self,
        name: &str,
        ty: &Type,
        parameter: Option<VariableId>,
        bytes: Option<u64>,
        clues: &Clues,
        next_buffer: &mut usize,
    ) -> Data {
        let layouts = &self.unit.program().layouts;
        match ty {
            Type::Pointer(..) if self.named.contains_key(name) => Data::Named(name.into(), None),
            Type::Pointer(element, _) => {
                let (unit, scalars) = (
                    layouts.size(element).max(1),
                    Buffer::of(Name::default(), element, layouts).element_bytes,
                );
                let least = self
                    .request
                    .least_sizes
                    .get(&Guessable::Buffer(*next_buffer))
                    .map_or(1, |least| (least * scalars).div_ceil(unit));
                *next_buffer += 1;
                let count = bytes
                    .map_or(clues.elements.min(MAX_HOST_BYTES / unit), |bytes| {
                        bytes / unit
                    })
                    .max(least);
                if layouts.holds_pointer(element) {
                    Data::Zeros(count)
                } else {
                    clues
                        .habits
                        .buffer(parameter, count, self.request.small_data)
                }
            }
            Type::Scalar(scalar) => Data::Number(guess::number(name, *scalar, clues.shape)),
            _ => Data::List(
                self.parts(name, ty)
                    .iter()
                    .map(|(name, ty, _)| self.guess(name, ty, None, None, clues, next_buffer))
                    .collect(),
            ),
        }
    }

    /// The name, type and offset of each part of a struct, array or vector.
    fn parts(&self, name: &str, ty: &Type) -> Vec<(String, Type, u64)> {
        let layouts = &self.unit.program().layouts;
        let run = |element: Type, length: u64| {
            (0..length.min(1 << 16))
                .map(|i| {
                    (
                        format!("{name}[{i}]"),
                        element.clone(),
                        i * layouts.size(&element),
                    )
                })
                .collect()
        };
        match ty {
            Type::Array(element, length) => run((**element).clone(), *length),
            Type::Vector(scalar, length) => run(Type::Scalar(*scalar), (*length).into()),
            _ => layouts
                .fields(ty)
                .iter()
                .take(if layouts.is_union(ty) { 1 } else { usize::MAX })
                .map(|field| {
                    (
                        format!("{name}.{}", field.name),
                        field.ty.clone(),
                        field.offset,
                    )
                })
                .collect(),
        }
    }

    fn pack(
        &mut self,
        name: &str,
        ty: &Type,
        data: &Data,
        offset: u64,
        into: &mut Packed,
    ) -> Bound<()> {
        let span = into.span;
        match (ty, data) {
            (Type::Pointer(element, _), Data::Offset(buffer, elements)) => {
                self.pack(name, ty, buffer, offset, into)?;
                let bytes =
                    elements.saturating_mul(self.unit.program().layouts.size(element).max(1));
                let buffer = into
                    .pointers
                    .last()
                    .map(|&(_, buffer)| &self.buffers[buffer]);
                if buffer.is_none_or(|buffer| bytes > buffer.bytes.len() as u64) {
                    return Err(Diagnostic::at(
                        span,
                        format!("`+ {elements}` points past the end of the buffer"),
                    )
                    .help("make the buffer longer, or the offset smaller"));
                }
                Scalar::U64.write(bytes, &mut into.bytes[offset as usize..]);
            }
            (Type::Scalar(_), Data::Offset(unknown, _)) if matches!(**unknown, Data::Named(..)) => {
                self.pack(name, ty, unknown, offset, into)?
            }
            (Type::Pointer(..), Data::Named(earlier, _)) if self.named.contains_key(earlier) => {
                into.pointers.push((offset, self.named[earlier]))
            }
            (Type::Pointer(..), Data::Number(null) | Data::Named(_, Some(null)))
                if !null.is_true() => {}
            (Type::Pointer(..), Data::Named(unknown, _)) => {
                let help = closest(unknown, self.named.keys().map(Name::as_str)).map_or(
                    "make one with `zeros(n)`, `iota(n)` or `[1, 2, 3]`".into(),
                    |near| format!("did you mean `{near}`?"),
                );
                return Err(Diagnostic::at(
                    span,
                    format!("there is no buffer named `{unknown}` yet"),
                )
                .help(help));
            }
            (Type::Pointer(element, _), _) => {
                let layouts = &self.unit.program().layouts;
                let taken = |name: &Name| self.buffers.iter().any(|buffer| buffer.name == *name);
                let unique = (1..)
                    .map(|n| {
                        Name::from(if n == 1 {
                            name.into()
                        } else {
                            format!("{name}_{n}")
                        })
                    })
                    .find(|name| !taken(name))
                    .unwrap_or_default();
                let mut buffer = Buffer {
                    guessed: into.guessed,
                    ..Buffer::of(unique.clone(), element, layouts)
                };
                (buffer.seed, buffer.cores) = (self.request.input_seed, self.request.cores);
                buffer.fill(
                    data,
                    layouts.size(element),
                    self.room(),
                    self.input.folder.as_deref(),
                    span,
                )?;
                self.named.extend([
                    (name.into(), self.buffers.len()),
                    (unique, self.buffers.len()),
                ]);
                into.pointers.push((offset, self.buffers.len()));
                self.buffers.push(buffer);
            }
            (Type::Scalar(scalar), Data::Number(value) | Data::Named(_, Some(value))) => {
                scalar.write(
                    buffer::exactly(
                        *value,
                        if *scalar == Scalar::Bool {
                            Scalar::U8
                        } else {
                            *scalar
                        },
                        span,
                    )?
                    .to(*scalar)
                    .bits,
                    &mut into.bytes[offset as usize..],
                );
            }
            (Type::Scalar(_), _) => {
                return Err(Diagnostic::at(
                    span,
                    format!("`{name}` takes one number, not `{data}`"),
                )
                .help(format!(
                    "write `{name} = 1`, or use a constant that the file defines"
                )));
            }
            (_, Data::List(items))
                if items.len() == self.parts(name, ty).len()
                    && items
                        .iter()
                        .zip(self.parts(name, ty))
                        .all(|(item, (_, ty, _))| {
                            ty.element().is_some() && !ty.is_vector()
                                || !matches!(item, Data::Number(_))
                                || ty.pointee().is_some()
                        }) =>
            {
                self.parts(name, ty)
                    .iter()
                    .zip(items)
                    .try_for_each(|((name, ty, at), item)| {
                        self.pack(name, ty, item, offset + at, into)
                    })?;
            }
            _ => {
                let (leaves, values) = (
                    self.unit.program().layouts.shown_leaves(ty),
                    buffer::numbers(data, span)?,
                );
                if values.len() != leaves.len() && !(values.len() == 1 && ty.is_vector()) {
                    return Err(Diagnostic::at(
                        span,
                        format!(
                            "`{name}` is a `{ty}`, which takes {}",
                            count(leaves.len() as u64, "number")
                        ),
                    )
                    .help("list them in order, as `[1, 2, 3]`"));
                }
                leaves
                    .iter()
                    .zip(values.into_iter().cycle())
                    .try_for_each(|(leaf, value)| {
                        self.pack(
                            name,
                            &Type::Scalar(leaf.scalar),
                            &Data::Number(value),
                            offset + leaf.offset,
                            into,
                        )
                    })?;
            }
        }
        Ok(())
    }

    fn room(&self) -> u64 {
        self.request
            .max_bytes
            .unwrap_or(buffer::MAX_BYTES)
            .saturating_sub(
                self.buffers
                    .iter()
                    .map(|buffer| buffer.bytes.len() as u64)
                    .sum(),
            )
    }

    /// Values for the constant memory that only the host's code would have set.
    pub fn guess_constants(&self, kernel: FunctionId, clues: &Clues) -> Vec<(VariableId, Written)> {
        let program = self.unit.program();
        let guess = |id: VariableId| {
            let variable = &program.variables[id];
            let is_unset = variable.initial.is_none()
                && self
                    .buffers
                    .iter()
                    .all(|buffer| buffer.variable != Some(id));
            let data = match &variable.ty {
                _ if !is_unset || program.layouts.holds_pointer(&variable.ty) => return None,
                Type::Scalar(scalar) => {
                    Data::Number(guess::number(&variable.name, *scalar, clues.shape))
                }
                ty => clues.habits.buffer(
                    None,
                    program.layouts.size(ty)
                        / Buffer::of(Name::default(), ty, &program.layouts).element_bytes,
                    true,
                ),
            };
            Some((
                id,
                Written {
                    name: None,
                    data,
                    span: variable.span,
                },
            ))
        };
        program
            .variables_used(kernel, Space::Constant)
            .into_iter()
            .filter_map(guess)
            .collect()
    }

    /// Gives a buffer to each variable in global or constant memory. A launch sets one before the first kernel runs.
    pub fn device_variables(
        &mut self,
        kernel: FunctionId,
        settings: &[(VariableId, &Written)],
    ) -> Bound<()> {
        let program = self.unit.program();
        let used = [Space::Global, Space::Constant]
            .into_iter()
            .flat_map(|space| program.variables_used(kernel, space));
        for id in used
            .chain(settings.iter().map(|(id, _)| *id))
            .collect::<BTreeSet<_>>()
        {
            let variable = &program.variables[id];
            let setting = settings
                .iter()
                .find(|(set, _)| *set == id)
                .map(|(_, written)| written);
            if self
                .buffers
                .iter()
                .any(|buffer| buffer.variable == Some(id))
            {
                match setting {
                    Some(written) => {
                        return Err(Diagnostic::at(
                            written.span,
                            format!("an earlier launch already uses `{}`", variable.name),
                        )
                        .help("set it in the first launch that does"));
                    }
                    None => continue,
                }
            }
            let size = program.layouts.size(&variable.ty);
            if size > self.room() {
                return Err(Diagnostic::at(
                    variable.span,
                    "all buffers and variables together may take 2 GiB",
                )
                .help("make this one smaller"));
            }
            let shown = variable.space == Space::Global || setting.is_some();
            let mut buffer = Buffer {
                variable: Some(id),
                shown,
                ..Buffer::of(variable.name.clone(), &variable.ty, &program.layouts)
            };
            if let Some(written) = setting {
                let data = if matches!(written.data, Data::Number(_) | Data::Named(..)) {
                    Data::List(vec![written.data.clone()])
                } else {
                    written.data.clone()
                };
                buffer.fill(
                    &data,
                    buffer.element_bytes,
                    self.room(),
                    self.input.folder.as_deref(),
                    written.span,
                )?;
                if buffer.bytes.len() as u64 > size {
                    let error = Diagnostic::at(
                        written.span,
                        format!(
                            "`{}` holds only {}",
                            variable.name,
                            count(size / buffer.element_bytes, "element")
                        ),
                    );
                    return Err(error.help("give it no more than that"));
                }
            }
            buffer.bytes.resize(size as usize, 0);
            match &variable.initial {
                _ if setting.is_some() => {}
                Some(initial) => write_constant(&program.layouts, initial, &mut buffer.bytes),
                None if variable.space == Space::Constant => self.notes.push(format!(
                    "`{0}` is all zeros: set it in the launch, as `{0} = [1, 2, 3]`.",
                    variable.name
                )),
                None => {}
            }
            self.buffers.push(buffer);
        }
        Ok(())
    }
}

/// An argument's bytes, as they are put together.
struct Packed {
    bytes: Vec<u8>,
    pointers: Vec<(u64, usize)>,
    guessed: bool,
    span: Span,
}
