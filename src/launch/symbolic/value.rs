//! What the interpreter knows of a value.

use super::facts::{Influence, Memory};
use super::polynomial::Polynomial;

/// A number, or a pointer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Symbolic {
    /// What a pointer points into.
    pub memory: Option<Memory>,
    /// The number, or a pointer's offset in bytes.
    pub sum: Polynomial,
    pub influence: Influence,
    /// Some threads may have another value, as they do past a clamp.
    pub is_approximate: bool,
    /// The scalars of a struct or vector, by their offsets.
    pub parts: Vec<(u64, Symbolic)>,
}

impl Symbolic {
    pub fn of(sum: Polynomial) -> Symbolic {
        Symbolic {
            sum,
            ..Symbolic::default()
        }
    }

    pub fn start_of(memory: Memory) -> Symbolic {
        Symbolic {
            memory: Some(memory),
            ..Symbolic::default()
        }
    }

    /// The result of an operation on this and `other`.
    pub fn combined(&self, other: &Symbolic, sum: Polynomial) -> Symbolic {
        Symbolic {
            memory: self.memory.or(other.memory),
            sum,
            influence: self.influence | other.influence,
            is_approximate: self.is_approximate || other.is_approximate,
            parts: Vec::new(),
        }
    }

    pub fn moved_by(&self, bytes: u64) -> Symbolic {
        Symbolic {
            sum: self.sum.plus(&Polynomial::constant(bytes as i64)),
            ..self.clone()
        }
    }
}
