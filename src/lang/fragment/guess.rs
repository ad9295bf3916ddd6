//! What an undeclared name in a fragment is taken for, and the words that say so.

use std::fmt;

use crate::lang::scalar::Scalar;
use crate::lang::token::Name;

#[derive(Clone, Debug, PartialEq)]
pub struct NameGuess {
    pub name: Name,
    pub meaning: GuessedMeaning,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GuessedMeaning {
    ThreadIndex,
    Lane,
    Buffer {
        element: Scalar,
        /// How many subscripts it takes.
        dimensions: usize,
    },
    /// A buffer of structs with these fields.
    BufferOfStructs(Vec<Name>),
    /// A number that the launch passes.
    Parameter(Scalar),
    /// A parameter of the fragment's lone function, with the text that declares it.
    DeclaredParameter(String),
    /// A variable of each thread's own.
    Variable(Scalar),
    /// One `int` in global memory, whose address an atomic function takes.
    Counter,
    Constant(u32),
    Type(Scalar),
    /// The mask that names every lane.
    FullMask,
    /// True in every other thread.
    Condition,
    /// A function that stands for some work.
    Work,
}

impl NameGuess {
    /// Whether it is known when the kernel is compiled.
    pub fn is_constant(&self) -> bool {
        matches!(
            self.meaning,
            GuessedMeaning::Constant(_) | GuessedMeaning::FullMask | GuessedMeaning::Type(_)
        )
    }
}

/// A clause that can follow "warpscope guessed that".
impl fmt::Display for NameGuess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use GuessedMeaning::*;
        let name = &self.name;
        match &self.meaning {
            ThreadIndex => write!(f, "`{name}` is the thread's index"),
            Lane => write!(f, "`{name}` is the thread's lane"),
            Buffer { element, .. } => write!(f, "`{name}` is a buffer of `{}`", element.name()),
            BufferOfStructs(_) => write!(f, "`{name}` is a buffer of structs of `float`s"),
            Parameter(ty) => write!(f, "`{name}` is a parameter of type `{}`", ty.name()),
            DeclaredParameter(_) => write!(f, "`{name}` is a parameter"),
            Variable(ty) => write!(
                f,
                "`{name}` is each thread's own `{}`, starting at 0",
                ty.name()
            ),
            Counter => write!(f, "`{name}` is one `int` for all threads"),
            Constant(value) => write!(f, "`{name}` is {value}"),
            Type(ty) => write!(f, "`{name}` is `{}`", ty.name()),
            FullMask => write!(f, "`{name}` names every lane"),
            Condition => write!(f, "`{name}` holds in the even threads"),
            Work => write!(f, "`{name}()` stands for some work"),
        }
    }
}
