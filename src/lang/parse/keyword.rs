//! The keywords of each dialect, by the part that they play in a declaration.

use super::Parser;
use crate::lang::Dialect;
use crate::lang::types::Space;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keyword {
    Const,
    Volatile,
    /// One of OpenCL's address spaces, which qualifies a type.
    AddressSpace(Space),
    /// One of CUDA's memory spaces, which places the variable itself.
    Storage(Space),
    Typedef,
    Static,
    Extern,
    Constexpr,
    Explicit,
    Friend,
    Kernel,
    Device,
    /// A specifier that changes nothing about how a kernel runs here.
    Ignored,
    /// The start of an attribute.
    Attribute,
    /// `int`, `unsigned` and the like, which combine into a type.
    BasicType,
    /// The start of any other type, such as `struct` or `auto`.
    OtherType,
    /// No part of a declaration's specifiers.
    NoSpecifier,
}

impl Parser {
    pub(super) fn keyword(&self, word: &str) -> Option<Keyword> {
        if let Some(keyword) = c_keyword(word) {
            return Some(keyword);
        }
        if self.dialect == Dialect::OpenCl
            && let Some(keyword) = opencl_keyword(word)
        {
            return Some(keyword);
        }
        if self.is_cpp {
            cuda_keyword(word)
        } else {
            None
        }
    }

    pub(super) fn peek_keyword(&self) -> Option<Keyword> {
        self.keyword(&self.peek().text)
    }

    pub(super) fn is_keyword(&self, word: &str) -> bool {
        self.keyword(word).is_some()
    }
}

fn c_keyword(word: &str) -> Option<Keyword> {
    Some(match word {
        "const" | "__const" => Keyword::Const,
        "volatile" | "__volatile__" => Keyword::Volatile,
        "typedef" => Keyword::Typedef,
        "static" => Keyword::Static,
        "extern" => Keyword::Extern,
        "inline" | "__inline" | "__inline__" | "register" => Keyword::Ignored,
        "__restrict" | "__restrict__" => Keyword::Ignored,
        "__attribute__" | "__attribute" | "_Alignas" | "__declspec" => Keyword::Attribute,
        "void" | "bool" | "_Bool" | "float" | "double" | "_Float16" | "__bf16" => {
            Keyword::BasicType
        }
        "char" | "short" | "int" | "long" | "signed" | "unsigned" => Keyword::BasicType,
        "struct" | "union" | "enum" | "typeof" | "__typeof" | "__typeof__" => Keyword::OtherType,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "break"
        | "continue" | "return" | "goto" | "sizeof" | "true" | "false" | "asm" | "__asm"
        | "__asm__" => Keyword::NoSpecifier,
        _ => return None,
    })
}

fn opencl_keyword(word: &str) -> Option<Keyword> {
    Some(match word {
        "global" | "__global" => Keyword::AddressSpace(Space::Global),
        "local" | "__local" => Keyword::AddressSpace(Space::Shared),
        "constant" | "__constant" => Keyword::AddressSpace(Space::Constant),
        "private" | "__private" => Keyword::AddressSpace(Space::Private),
        "kernel" | "__kernel" => Keyword::Kernel,
        "restrict" | "__generic" | "read_only" | "__read_only" | "write_only" | "__write_only"
        | "read_write" | "__read_write" => Keyword::Ignored,
        _ => return None,
    })
}

/// The keywords of C++, and those that CUDA adds.
fn cuda_keyword(word: &str) -> Option<Keyword> {
    Some(match word {
        "__shared__" => Keyword::Storage(Space::Shared),
        "__constant__" => Keyword::Storage(Space::Constant),
        "__global__" => Keyword::Kernel,
        "__device__" | "__managed__" => Keyword::Device,
        "constexpr" | "consteval" => Keyword::Constexpr,
        "explicit" => Keyword::Explicit,
        "friend" => Keyword::Friend,
        "__host__" | "__forceinline__" | "__noinline__" | "__grid_constant__" | "mutable" => {
            Keyword::Ignored
        }
        "__align__" | "alignas" | "__launch_bounds__" | "__maxnreg__" => Keyword::Attribute,
        "class" | "auto" | "decltype" | "typename" => Keyword::OtherType,
        "template" | "namespace" | "using" | "operator" | "nullptr" | "new" | "delete"
        | "throw" | "try" | "virtual" | "static_cast" | "reinterpret_cast" | "const_cast"
        | "alignof" | "noexcept" => Keyword::NoSpecifier,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_dialects_keywords_are_plain_names_in_the_other() {
        let opencl = Parser::new(Dialect::OpenCl);
        assert_eq!(opencl.keyword("kernel"), Some(Keyword::Kernel));
        assert_eq!(opencl.keyword("class"), None);
        let cuda = Parser::new(Dialect::Cuda);
        assert_eq!(cuda.keyword("__global__"), Some(Keyword::Kernel));
        assert_eq!(cuda.keyword("local"), None);
    }
}
