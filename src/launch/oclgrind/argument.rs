//! Turns one argument of a `.sim` file, such as `<size=16 int range=0:1:3>`, into a value of the launch notation.

use super::error::SimArgumentError;
use crate::gpu::Restriction;
use crate::lang::scalar::{BinaryOp, Scalar, Value, binary};
use crate::lang::token::Name;
use crate::lang::types::{Layouts, Space, Type};
use crate::launch::buffer::Buffer;
use crate::launch::notation::ArgumentValue;

const MAX_ARGUMENT_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug)]
pub struct SimArgument {
    /// The words between `<` and `>`: flags such as `noinit`, and options such as `size=16`.
    header: Vec<String>,
    /// The words after the header.
    data: Vec<String>,
}

impl SimArgument {
    pub fn new(header: &str, data: &str) -> SimArgument {
        let words = |text: &str| text.split_whitespace().map(String::from).collect();
        SimArgument {
            header: words(header),
            data: words(data),
        }
    }

    /// What it gives to a parameter of type `ty`.
    pub fn value(&self, ty: &Type, layouts: &Layouts) -> Result<ArgumentValue, SimArgumentError> {
        if self.has_flag("null") {
            return Ok(ArgumentValue::Number(Value::integer(Scalar::I32, 0)));
        }
        let size = self.size().ok_or(SimArgumentError::BadSize)?;
        let pointee = ty.pointee();
        let item = pointee.map_or(ty, |(item, _)| item);
        let count = size / layouts.size(item).max(1);
        if pointee.is_some_and(|(_, qualifiers)| qualifiers.space == Space::Shared) {
            return Ok(ArgumentValue::Local(count));
        }
        if self.has_flag("noinit") {
            return Ok(ArgumentValue::Undefined(count.into()));
        }

        // The file's type need not be the kernel's, so the numbers go through their bytes.
        let buffer = Buffer::new(Name::default(), item, layouts);
        let scalar = self.declared_scalar().unwrap_or(buffer.leaves[0].scalar);
        let bytes = self.bytes(scalar, size as usize)?;
        let values: Vec<Value> = buffer.values(&bytes).collect();
        Ok(shortest_form(values, ty, count))
    }

    pub fn restriction(&self) -> Option<Restriction> {
        if self.has_flag("ro") {
            return Some(Restriction::ReadOnly);
        }
        self.has_flag("wo").then_some(Restriction::WriteOnly)
    }

    fn has_flag(&self, flag: &str) -> bool {
        self.header.iter().any(|word| word == flag)
    }

    fn option(&self, key: &str) -> Option<&str> {
        let mut words = self.header.iter();
        words.find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    }

    fn size(&self) -> Option<u64> {
        let size = self.option("size")?.parse().ok()?;
        (size <= MAX_ARGUMENT_BYTES).then_some(size)
    }

    fn declared_scalar(&self) -> Option<Scalar> {
        let mut words = self.header.iter();
        words.find_map(|word| Type::from_opencl_name(word)?.scalar())
    }

    fn bytes(&self, scalar: Scalar, size: usize) -> Result<Vec<u8>, SimArgumentError> {
        let scalar_bytes = scalar.size() as usize;
        let numbers = self.numbers(scalar, size / scalar_bytes)?;
        let mut bytes = vec![0; size];
        for (number, cell) in numbers.iter().zip(bytes.chunks_mut(scalar_bytes)) {
            scalar.write(number.bits, cell);
        }
        Ok(bytes)
    }

    /// The numbers come from `fill=value`, from `range=first:step:last`, or from the data.
    fn numbers(&self, scalar: Scalar, length: usize) -> Result<Vec<Value>, SimArgumentError> {
        if let Some(word) = self.option("fill") {
            return Ok(vec![self.number(word, scalar)?; length]);
        }
        if let Some(range) = self.option("range")
            && let [first, step, _last] = range.split(':').collect::<Vec<_>>()[..]
        {
            let first = self.number(first, scalar)?;
            let step = self.number(step, scalar)?;
            return Ok(progression(first, step, length));
        }
        if self.data.len() != length {
            return Err(SimArgumentError::ValueCount {
                needed: length,
                given: self.data.len(),
            });
        }
        let words = self.data.iter();
        words.map(|word| self.number(word, scalar)).collect()
    }

    fn number(&self, word: &str, scalar: Scalar) -> Result<Value, SimArgumentError> {
        let radix = if self.has_flag("hex") { 16 } else { 10 };
        if let Ok(integer) = i128::from_str_radix(word.trim_start_matches("0x"), radix) {
            return Ok(Value::integer(scalar, integer));
        }
        match word.parse() {
            Ok(float) => Ok(Value::float(scalar, float)),
            Err(_) => Err(SimArgumentError::NotANumber(word.into())),
        }
    }
}

/// Adds in the numbers' own type, so that they wrap and round as it does.
fn progression(first: Value, step: Value, length: usize) -> Vec<Value> {
    let mut numbers = Vec::with_capacity(length);
    let mut next = first;
    for _ in 0..length {
        numbers.push(next);
        next.bits = binary(BinaryOp::Add, next.scalar, next.bits, step.bits);
    }
    numbers
}

/// The launch is shown to the user, so a buffer of `count` equal items is a `fill` and not a long list.
fn shortest_form(values: Vec<Value>, ty: &Type, count: u64) -> ArgumentValue {
    match (ty, &values[..]) {
        (Type::Scalar(_), &[value]) => ArgumentValue::Number(value),
        (Type::Pointer(..), &[value, ..]) if values.iter().all(|each| *each == value) => {
            ArgumentValue::Fill {
                shape: count.into(),
                value,
            }
        }
        _ => ArgumentValue::List(values.into_iter().map(ArgumentValue::Number).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn for_int_pointer(header: &str, data: &str) -> Result<ArgumentValue, SimArgumentError> {
        let ty = Type::INT.pointer(Default::default());
        SimArgument::new(header, data).value(&ty, &Layouts::default())
    }

    #[test]
    fn each_header_has_its_form_in_the_notation() {
        let rows = [
            ("size=12", "4 5 6", "[4, 5, 6]"),
            ("size=12 range=1:2:5", "", "[1, 3, 5]"),
            ("size=8 hex fill=0x10", "", "fill(2, 16)"),
            ("size=8 uchar", "1 1 0 0 2 0 0 0", "[257, 2]"),
            ("null", "", "0"),
        ];
        for (header, data, expected) in rows {
            assert_eq!(for_int_pointer(header, data).unwrap().to_string(), expected);
        }
        let undefined = for_int_pointer("size=8 noinit", "");
        assert_eq!(undefined, Ok(ArgumentValue::Undefined(2.into())));
    }

    #[test]
    fn each_mistake_has_its_own_cause() {
        use SimArgumentError::*;
        let error = |header, data| for_int_pointer(header, data).unwrap_err();
        assert_eq!(error("fill=0", ""), BadSize);
        assert_eq!(error("size=4", "x"), NotANumber("x".into()));
        assert!(matches!(
            error("size=8", "1"),
            ValueCount {
                needed: 2,
                given: 1
            }
        ));
    }
}
