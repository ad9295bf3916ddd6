//! Reads Oclgrind's `.sim` files: a kernel's file and name, its sizes, and a `<header>` with data for each argument.

use super::buffer::Buffer;
use super::notation::{Data, Written};
use crate::arch::Dim;
use crate::lang::scalar::{BinaryOp, Scalar, Value, binary};
use crate::lang::tree::{FunctionId, Program};
use crate::lang::types::{Space, Type};
use crate::source::{Diagnostic, Error, Result};

const MAX_VALUES: u64 = 64 << 20;

#[derive(Clone, Debug)]
pub struct SimFile {
    name: String,
    pub program: String,
    pub kernel: String,
    pub global: Dim,
    pub local: Dim,
    /// Each argument's header words and data words.
    arguments: Vec<(Vec<String>, Vec<String>)>,
}

const LAYOUT: &str = "a .sim file gives the kernel's file and name, three global and three local sizes, then `<size=BYTES ...>` for each argument";

impl SimFile {
    pub fn parse(name: &str, text: &str) -> Result<SimFile> {
        let wrong = |what: &str| Error::new(format!("`{name}` {what}"), LAYOUT);
        let text = text
            .lines()
            .map(|line| line.split('#').next().unwrap_or(""))
            .collect::<Vec<_>>()
            .join("\n");
        let words = |text: &str| {
            text.split_whitespace()
                .map(String::from)
                .collect::<Vec<_>>()
        };
        let mut parts = text.split('<');
        let head = words(parts.next().unwrap_or(""));
        let sizes: Option<Vec<u32>> = head
            .iter()
            .skip(2)
            .map(|size| size.parse().ok().filter(|&size| size > 0))
            .collect();
        let Some(&[x, y, z, a, b, c]) = sizes.as_deref() else {
            return Err(wrong("does not start with two names and six sizes"));
        };
        let arguments = parts
            .map(|part| {
                part.split_once('>')
                    .map(|(header, data)| (words(header), words(data)))
            })
            .collect::<Option<_>>();
        let arguments = arguments.ok_or_else(|| wrong("has a `<` with no `>`"))?;
        Ok(SimFile {
            name: name.into(),
            program: head[0].clone(),
            kernel: head[1].clone(),
            global: Dim([x, y, z]),
            local: Dim([a, b, c]),
            arguments,
        })
    }

    pub(super) fn arguments(
        &self,
        program: &Program,
        kernel: FunctionId,
    ) -> Result<Vec<Written>, Diagnostic> {
        let parameters = &program.functions[kernel].parameters;
        if parameters.len() != self.arguments.len() {
            let error = Diagnostic::new(format!(
                "`{}` has {} arguments, but `{}` takes {}",
                self.name,
                self.arguments.len(),
                self.kernel,
                parameters.len()
            ));
            return Err(error.help(LAYOUT));
        }
        let argument = |(&id, (header, data)): (&usize, &(Vec<String>, Vec<String>))| {
            let parameter = &program.variables[id];
            let data = argument(header, data, &parameter.ty, program);
            let wrong = |what: String| {
                Diagnostic::new(format!(
                    "in `{}`, the argument for `{}` {what}",
                    self.name, parameter.name
                ))
                .help(LAYOUT)
            };
            Ok(Written {
                name: None,
                data: data.map_err(wrong)?,
                span: parameter.span,
            })
        };
        parameters
            .iter()
            .zip(&self.arguments)
            .map(argument)
            .collect()
    }
}

fn argument(
    header: &[String],
    data: &[String],
    ty: &Type,
    program: &Program,
) -> Result<Data, String> {
    let has = |word: &str| header.iter().any(|each| each == word);
    let setting = |key: &str| {
        header
            .iter()
            .find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
    };
    if has("null") {
        return Ok(Data::Number(Value::integer(Scalar::I32, 0)));
    }
    let size: u64 = setting("size")
        .and_then(|size| size.parse().ok())
        .filter(|&size| size <= MAX_VALUES)
        .ok_or("has no `size=` of up to 64 MiB")?;
    let (target, space) = ty
        .pointee()
        .map_or((ty, Space::Private), |(target, qualifiers)| {
            (target, qualifiers.space)
        });
    let shape = Buffer::of("".into(), target, &program.layouts);
    let count = size / program.layouts.size(target).max(1);
    if space == Space::Shared || has("noinit") {
        return Ok(if space == Space::Shared {
            Data::Local(count)
        } else {
            Data::Undefined(count)
        });
    }
    let scalar = header
        .iter()
        .find_map(|word| Type::from_opencl_name(word)?.scalar())
        .unwrap_or(shape.leaves[0].scalar);
    let number = |text: &str| {
        let integer = i128::from_str_radix(
            text.trim_start_matches("0x"),
            if has("hex") { 16 } else { 10 },
        )
        .ok()
        .map(|value| Value::integer(scalar, value));
        integer
            .or(text.parse().ok().map(|value| Value::float(scalar, value)))
            .ok_or(format!("holds `{text}`, which is not a number"))
    };
    let length = (size / scalar.size()) as usize;
    let values: Vec<Value> = match (
        setting("fill"),
        setting("range")
            .map(|range| range.split(':').collect::<Vec<_>>())
            .as_deref(),
    ) {
        (Some(fill), _) => vec![number(fill)?; length],
        (_, Some([first, step, _])) => {
            let (first, step) = (number(first)?, number(step)?);
            let next = |value: &Value| {
                Some(Value {
                    scalar,
                    bits: binary(BinaryOp::Add, scalar, value.bits, step.bits),
                })
            };
            std::iter::successors(Some(first), next)
                .take(length)
                .collect()
        }
        _ if data.len() == length => data
            .iter()
            .map(|word| number(word))
            .collect::<Result<_, _>>()?,
        _ => return Err(format!("needs {length} values, and has {}", data.len())),
    };
    // The file's type need not be the kernel's: only the bytes count.
    let mut bytes = vec![0; size as usize];
    values
        .iter()
        .zip(bytes.chunks_mut(scalar.size() as usize))
        .for_each(|(value, cell)| scalar.write(value.bits, cell));
    let values: Vec<Value> = shape.values(&bytes).collect();
    Ok(match values[..] {
        [value] if ty.scalar().is_some() => Data::Number(value),
        [first, ..] if ty.pointee().is_some() && values.iter().all(|value| *value == first) => {
            Data::Fill(count, first)
        }
        _ => Data::List(values.into_iter().map(Data::Number).collect()),
    })
}
