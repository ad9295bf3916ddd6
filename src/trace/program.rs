//! What a trace keeps of the source: its files, its statements and its variables.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

/// A statement: the unit of a thread's program counter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    /// An index into the trace's files.
    pub file: u32,
    pub line: u32,
    /// In bytes, from 0.
    #[serde(default)]
    pub column: u32,
    pub kind: SiteKind,
    /// For a branch, its condition.
    pub text: String,
    /// The sites that a true condition leads into.
    pub body: Range<u32>,
    /// It is a barrier for the whole block.
    #[serde(default)]
    pub is_barrier: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SiteKind {
    Plain,
    If,
    LoopTest,
    Switch,
    Break,
    Continue,
    Return,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub number: Number,
    /// The sites at which it is in scope.
    pub scope: Range<u32>,
}

/// How to read a value's 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Number {
    Signed,
    Unsigned,
    Float,
    Double,
    Half,
    Bfloat16,
}

impl Number {
    pub fn show(self, bits: u64) -> String {
        match self {
            Number::Signed => (bits as i64).to_string(),
            Number::Unsigned => bits.to_string(),
            Number::Float => format!("{:?}", f32::from_bits(bits as u32)),
            Number::Half => format!("{:?}", half::f16::from_bits(bits as u16)),
            Number::Bfloat16 => format!("{:?}", half::bf16::from_bits(bits as u16)),
            Number::Double => format!("{:?}", f64::from_bits(bits)),
        }
    }
}
