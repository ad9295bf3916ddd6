//! What a kernel's code says about the launch that it expects.

use std::collections::BTreeSet;
use std::ops::{BitOr, BitOrAssign};

use super::polynomial::{Polynomial, Symbol};
use crate::lang::tree::VariableId;
use crate::source::Span;

/// An index into [`Facts::sources`].
pub type SourceId = usize;

#[derive(Debug, Default)]
pub struct Facts {
    pub sources: Vec<Source>,
    pub derived: Vec<Derived>,
    /// For each [`Symbol::Lap`], the test that ends its loop, if that is understood.
    pub loops: Vec<Option<LoopBound>>,
    pub accesses: Vec<Access>,
    pub subscripts: Vec<Subscript>,
    pub comparisons: Vec<Comparison>,
    pub decisions: Vec<Decision>,
    /// All that reaches the test of a loop.
    pub loop_tests: Influence,
}

/// A number or a buffer that the launch passes, or a variable in constant memory.
#[derive(Debug)]
pub struct Source {
    /// Its name, or a field's as in `matrix.width`.
    pub path: String,
    pub kind: SourceKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SourceKind {
    Integer,
    Float,
    Buffer { item_bytes: u64 },
}

/// A value that is no sum or product.
#[derive(Clone, Debug, PartialEq)]
pub enum Derived {
    Quotient(Polynomial, Polynomial),
    Remainder(Polynomial, Polynomial),
    PowerOfTwo(Polynomial),
    /// Some number from 0 to this, such as a stride that a loop halves.
    AtMost(Polynomial),
    /// What this buffer holds at this offset.
    Loaded(SourceId, Polynomial),
    Unknown,
}

/// A loop goes on while its laps times `step` are less than `room`.
#[derive(Clone, Debug)]
pub struct LoopBound {
    pub room: Polynomial,
    pub step: Polynomial,
    /// The loop that it is in.
    pub outer: Option<usize>,
}

/// What a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Memory {
    Argument(SourceId),
    /// Any of the rows that this buffer of pointers leads to.
    Row(SourceId),
    Variable(VariableId),
}

/// A load or store that is not of a private variable.
#[derive(Debug)]
pub struct Access {
    /// `None` for a pointer that could not be followed.
    pub memory: Option<Memory>,
    /// In bytes.
    pub offset: Polynomial,
    pub bytes: u64,
    pub kind: AccessKind,
    pub span: Span,
    /// What the address depends on.
    pub address: Influence,
    /// What decides whether it happens.
    pub control: Influence,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

/// An index into a shared array whose length the source gives, which every thread of a block makes.
#[derive(Debug)]
pub struct Subscript {
    pub index: Polynomial,
    pub length: u64,
}

/// An ordering of two integers. The work that it guards is done where `margin` is above 0.
#[derive(Debug)]
pub struct Comparison {
    pub margin: Polynomial,
    /// The loop that it is the test of.
    pub of_loop: Option<usize>,
}

/// A branch, an assertion, a division, a barrier or a warp function, and all that decides how it goes.
#[derive(Debug)]
pub struct Decision {
    pub span: Span,
    pub influence: Influence,
}

/// The sources that a value depends on, and the kinds of test, as a bit for each. The last sources share one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Influence(u128);

impl Influence {
    /// A test that may part the threads of every block, as `threadIdx.x < 8` does and `i < n` does not.
    pub const THREAD_TEST: Influence = Influence(1 << 127);
    /// A test of a thread's position against a constant, as in `i % 2 == 0`.
    pub const POSITION_TEST: Influence = Influence(1 << 126);
    const LAST_SOURCE: usize = 125;

    pub fn of(source: SourceId) -> Influence {
        Influence(1 << source.min(Self::LAST_SOURCE))
    }

    pub fn overlaps(self, other: Influence) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Influence) -> Influence {
        Influence(self.0 & !other.0)
    }

    pub fn has(self, source: SourceId) -> bool {
        self.overlaps(Influence::of(source))
    }
}

impl BitOr for Influence {
    type Output = Influence;

    fn bitor(self, other: Influence) -> Influence {
        Influence(self.0 | other.0)
    }
}

impl BitOrAssign for Influence {
    fn bitor_assign(&mut self, other: Influence) {
        self.0 |= other.0;
    }
}

impl FromIterator<SourceId> for Influence {
    fn from_iter<T: IntoIterator<Item = SourceId>>(sources: T) -> Influence {
        let each = sources.into_iter().map(Influence::of);
        each.fold(Influence::default(), BitOr::bitor)
    }
}

impl Access {
    pub fn is_write(&self) -> bool {
        self.kind == AccessKind::Write
    }

    pub fn is_read(&self) -> bool {
        self.kind == AccessKind::Read
    }
}

impl Derived {
    fn operands(&self) -> Vec<&Polynomial> {
        match self {
            Derived::Quotient(a, b) | Derived::Remainder(a, b) => vec![a, b],
            Derived::PowerOfTwo(a) | Derived::AtMost(a) => vec![a],
            Derived::Loaded(..) | Derived::Unknown => Vec::new(),
        }
    }
}

impl Facts {
    pub fn source(&self, path: &str) -> Option<SourceId> {
        self.sources.iter().position(|source| source.path == path)
    }

    pub fn accesses_to(&self, buffer: SourceId) -> impl Iterator<Item = &Access> {
        self.accesses_in(Memory::Argument(buffer))
    }

    pub fn accesses_in(&self, memory: Memory) -> impl Iterator<Item = &Access> {
        let accesses = self.accesses.iter();
        accesses.filter(move |access| access.memory == Some(memory))
    }

    /// The symbols of a polynomial, and those that its derived ones are made from.
    pub fn all_symbols(&self, polynomial: &Polynomial) -> BTreeSet<Symbol> {
        let mut all = BTreeSet::new();
        let mut pending = Vec::from_iter(polynomial.symbols());
        while let Some(symbol) = pending.pop() {
            if all.insert(symbol)
                && let Symbol::Derived(id) = symbol
            {
                pending.extend(
                    self.derived[id]
                        .operands()
                        .into_iter()
                        .flat_map(Polynomial::symbols),
                );
            }
        }
        all
    }

    /// Each symbol of a polynomial that is a quotient, with its dividend and its divisor.
    pub fn quotients(
        &self,
        polynomial: &Polynomial,
    ) -> impl Iterator<Item = (Symbol, &Polynomial, &Polynomial)> + use<'_> {
        polynomial.symbols().into_iter().filter_map(|symbol| {
            let Symbol::Derived(id) = symbol else {
                return None;
            };
            let Derived::Quotient(dividend, divisor) = &self.derived[id] else {
                return None;
            };
            Some((symbol, dividend, divisor))
        })
    }

    pub fn inputs(&self, polynomial: &Polynomial) -> Vec<SourceId> {
        let symbols = self.all_symbols(polynomial).into_iter();
        let input = |symbol| match symbol {
            Symbol::Input(id) => Some(id),
            _ => None,
        };
        symbols.filter_map(input).collect()
    }

    /// Whether it may differ from one thread or lap to the next.
    pub fn varies(&self, symbol: Symbol) -> bool {
        let varies_itself = |symbol| match symbol {
            Symbol::Thread(_) | Symbol::Block(_) | Symbol::Lap(_) => true,
            Symbol::BlockSize(_) | Symbol::GridSize(_) | Symbol::Input(_) => false,
            Symbol::Derived(id) => {
                matches!(
                    self.derived[id],
                    Derived::AtMost(_) | Derived::Loaded(..) | Derived::Unknown
                )
            }
        };
        match symbol {
            Symbol::Derived(_) => self
                .all_symbols(&Polynomial::symbol(symbol))
                .into_iter()
                .any(varies_itself),
            _ => varies_itself(symbol),
        }
    }

    pub fn varying_part(&self, polynomial: &Polynomial) -> Polynomial {
        polynomial.filter(|product, _| product.iter().any(|&symbol| self.varies(symbol)))
    }

    pub fn uniform_part(&self, polynomial: &Polynomial) -> Polynomial {
        polynomial.minus(&self.varying_part(polynomial))
    }

    /// Whether it holds a value that was read from memory, or that could not be followed.
    pub fn is_opaque(&self, polynomial: &Polynomial) -> bool {
        self.all_symbols(polynomial).into_iter().any(|symbol| {
            matches!(symbol, Symbol::Derived(id) if matches!(self.derived[id], Derived::Loaded(..) | Derived::Unknown))
        })
    }

    /// Whether it depends on which thread or block works it out.
    pub fn has_position(&self, polynomial: &Polynomial) -> bool {
        let mut symbols = self.all_symbols(polynomial).into_iter();
        symbols.any(|symbol| matches!(symbol, Symbol::Thread(_) | Symbol::Block(_)))
    }

    pub fn has_block(&self, polynomial: &Polynomial) -> bool {
        let mut symbols = self.all_symbols(polynomial).into_iter();
        symbols.any(|symbol| matches!(symbol, Symbol::Block(_)))
    }
}
