//! The host's buffers: how they are filled, and read back as numbers.

use std::path::Path;

use super::notation::Data;
use super::{data_file, in_stretches};
use crate::lang::scalar::{Scalar, Value};
use crate::lang::token::Name;
use crate::lang::tree::VariableId;
use crate::lang::types::{Layouts, Leaf, Type};
use crate::source::{Diagnostic, Span, count, grouped};

pub const MAX_BYTES: u64 = 2 << 30;
const MAX_ELEMENT_BYTES: u64 = 16 << 20;
const LEAST_SHARED_BYTES: usize = 1 << 20;
const RUN_BYTES: usize = 4096;

pub struct Buffer {
    pub name: Name,
    pub element_bytes: u64,
    /// The scalars of one element.
    pub leaves: Vec<Leaf>,
    pub bytes: Vec<u8>,
    /// The `constant` or `__device__` variable that it is, if it is no argument.
    pub variable: Option<VariableId>,
    /// False for a constant that the file itself sets.
    pub shown: bool,
    pub guessed: bool,
    pub undefined: bool,
    /// With the name, it decides what `random` gives.
    pub seed: u64,
    /// How many may fill it, or 0 for all.
    pub cores: usize,
}

impl Buffer {
    /// An empty buffer of elements of `ty`. Of an array, the elements are what it finally holds.
    pub fn of(name: Name, mut ty: &Type, layouts: &Layouts) -> Buffer {
        while let Type::Array(element, _) = ty {
            ty = element;
        }
        let element_bytes = layouts.size(ty).max(1);
        let is_opaque = *ty == Type::Void
            || element_bytes > MAX_ELEMENT_BYTES
            || layouts.shown_leaves(ty).is_empty();
        let leaves = if is_opaque {
            vec![Leaf {
                offset: 0,
                scalar: Scalar::U8,
            }]
        } else {
            layouts.shown_leaves(ty)
        };
        Buffer {
            name,
            element_bytes,
            leaves,
            bytes: Vec::new(),
            variable: None,
            shown: true,
            guessed: false,
            undefined: false,
            seed: 0,
            cores: 1,
        }
    }

    /// Every scalar in `bytes`, which are laid out like this buffer's.
    pub fn values<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = Value> + 'a {
        let read = |element: &'a [u8]| {
            self.leaves.iter().map(move |leaf| Value {
                scalar: leaf.scalar,
                bits: leaf.scalar.read(&element[leaf.offset as usize..]),
            })
        };
        bytes
            .chunks_exact(self.element_bytes as usize)
            .flat_map(read)
    }

    /// Makes the contents. `unit_bytes` is the size of what `zeros(n)` and the like count, and `room` the bytes left.
    pub(super) fn fill(
        &mut self,
        data: &Data,
        unit_bytes: u64,
        room: u64,
        folder: Option<&Path>,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let listed = match data {
            Data::List(_) => Some(numbers(data, span)?),
            Data::File(path) => {
                Some(data_file::read(path, folder).map_err(|error| Diagnostic {
                    span: Some(span),
                    ..error
                })?)
            }
            _ => None,
        };
        let bytes = match (data, &listed) {
            (_, Some(values)) if values.len() % self.leaves.len() != 0 => {
                let error = Diagnostic::at(
                    span,
                    format!(
                        "{} do not make whole elements of `{}`",
                        count(values.len() as u64, "number"),
                        self.name
                    ),
                );
                return Err(error.help(format!("each element takes {}", self.leaves.len())));
            }
            (_, Some(values)) => (values.len() / self.leaves.len()) as u64 * self.element_bytes,
            (
                Data::Zeros(count)
                | Data::Undefined(count)
                | Data::Fill(count, _)
                | Data::Iota(count)
                | Data::Random(count, ..),
                _,
            ) => count.saturating_mul(unit_bytes),
            _ => {
                return Err(
                    Diagnostic::at(span, format!("`{}` needs a buffer", self.name))
                        .help("write `zeros(n)`, `iota(n)`, `fill(n, value)` or `[1, 2, 3]`"),
                );
            }
        };
        if bytes > room {
            return Err(Diagnostic::at(
                span,
                format!(
                    "`{}` would take {} bytes, and all buffers together may take 2 GiB",
                    self.name,
                    grouped(bytes)
                ),
            )
            .help("use a smaller size"));
        }
        self.bytes = vec![0; bytes as usize];
        self.undefined = matches!(data, Data::Undefined(_));
        match (data, listed) {
            (_, Some(values)) => {
                values
                    .iter()
                    .zip(self.leaves.iter().cycle())
                    .try_for_each(|(value, leaf)| exactly(*value, leaf.scalar, span).map(drop))?;
                self.generate(|index, _| values[index]);
            }
            (&Data::Fill(_, value), _) => {
                exactly(
                    value,
                    self.leaves
                        .iter()
                        .map(|leaf| leaf.scalar)
                        .max()
                        .unwrap_or(Scalar::F64),
                    span,
                )?;
                let size = self.element_bytes as usize;
                let mut element = vec![0; size];
                self.leaves.iter().for_each(|leaf| {
                    leaf.scalar.write(
                        value.to(leaf.scalar).bits,
                        &mut element[leaf.offset as usize..],
                    )
                });
                let (run, cores) = (element.repeat(RUN_BYTES.div_ceil(size)), self.cores());
                in_stretches(&mut self.bytes, size, cores, |_, stretch| {
                    stretch
                        .chunks_mut(run.len())
                        .for_each(|part| part.copy_from_slice(&run[..part.len()]))
                });
            }
            (Data::Iota(_), _) => self.generate(|index, _| Value {
                scalar: Scalar::U64,
                bits: index as u64,
            }),
            (&Data::Random(_, low, high), _) if low.as_float() < high.as_float() => {
                self.randomize(low, high)
            }
            (Data::Random(..), _) => {
                return Err(Diagnostic::at(span, "this range holds no numbers").help(
                    "`random(n, low, high)` gives from `low` up to, but not including, `high`",
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn cores(&self) -> usize {
        if self.bytes.len() < LEAST_SHARED_BYTES {
            1
        } else {
            super::cores(self.cores)
        }
    }

    fn generate(&mut self, mut value: impl FnMut(usize, Scalar) -> Value) {
        let mut index = 0;
        for element in self.bytes.chunks_exact_mut(self.element_bytes as usize) {
            for leaf in &self.leaves {
                leaf.scalar.write(
                    value(index, leaf.scalar).to(leaf.scalar).bits,
                    &mut element[leaf.offset as usize..],
                );
                index += 1;
            }
        }
    }

    /// The buffer's name goes into the seed, so two buffers differ and every run is the same.
    fn randomize(&mut self, low: Value, high: Value) {
        let mut random =
            fastrand::Rng::with_seed(self.name.bytes().fold(self.seed, |seed: u64, byte| {
                seed.wrapping_mul(257).wrapping_add(byte.into())
            }));
        let (from, to) = (low.as_float(), high.as_float());
        let whole = |bound: Value| {
            if bound.scalar.is_float() {
                bound.as_float().ceil() as i128
            } else {
                bound.as_integer()
            }
        };
        self.generate(|_, scalar| match scalar.is_float() {
            true => Some(Value::float(scalar, from + random.f64() * (to - from)))
                .filter(|value| value.as_float() < to)
                .unwrap_or(low),
            false => Value::integer(
                scalar,
                random.i128(
                    whole(low)
                        ..whole(high)
                            .max(whole(low).saturating_add(1))
                            .max(i128::MIN + 1),
                ),
            ),
        });
    }
}

/// The numbers in a list, however it is nested.
pub fn numbers(data: &Data, span: Span) -> Result<Vec<Value>, Diagnostic> {
    match data {
        Data::Number(value) | Data::Named(_, Some(value)) => Ok(vec![*value]),
        Data::List(items) => items
            .iter()
            .map(|item| numbers(item, span))
            .collect::<Result<Vec<_>, _>>()
            .map(|parts| parts.concat()),
        other => Err(Diagnostic::at(span, format!("`{other}` is not a number"))
            .help("use a number, or a constant that the file defines")),
    }
}

/// Converts, unless an integer type would silently hold something else. Its bits may be given either signed or not.
pub fn exactly(value: Value, scalar: Scalar, span: Span) -> Result<Value, Diagnostic> {
    let is_whole = !value.scalar.is_float() || value.as_float().fract() == 0.0;
    let fits = [true, false].iter().any(|&signed| {
        Scalar::integer(scalar.size(), signed)
            .range()
            .contains(&value.as_integer())
    });
    match scalar.is_float() || is_whole && fits {
        true if scalar.is_float() => Ok(value.to(scalar)),
        true => Ok(Value::integer(scalar, value.as_integer())),
        false => Err(Diagnostic::at(
            span,
            format!("the type `{}` cannot hold {value}", scalar.name()),
        )
        .help("give a whole number in its range, or change the type")),
    }
}
