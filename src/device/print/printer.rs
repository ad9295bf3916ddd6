//! The printer's state: the text so far, and what has been declared in it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::variable::fixed_tables;
use super::{Batch, Target};
use crate::lang::tree::{FunctionId, Program, VariableId};
use crate::lang::types::Type;
use crate::source::Sources;

/// The flags of every barrier and fence that is printed. CUDA's order both memories, and more order does no harm.
pub const BOTH_FENCES: &str = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";

pub struct Printer<'a> {
    pub batch: &'a Batch,
    pub program: &'a Program,
    pub sources: &'a Sources,
    pub target: &'a Target,
    /// The text of structs, constants and helpers, each after what it uses.
    pub declarations: String,
    /// The names of those, and of the functions.
    pub declared: HashSet<String>,
    /// The text of functions and kernels, each after those that it calls.
    pub functions: String,
    pub specializations: HashMap<SpecializationKey, Specialization>,
    /// Of the function that is being printed.
    pub inferred: InferredTypes,
    /// The variables that are reached through the context.
    pub context_variables: BTreeSet<VariableId>,
    /// CUDA's constants that stay in constant memory.
    pub fixed_tables: BTreeSet<VariableId>,
}

/// A function, and the types of its parameters with their address spaces.
#[derive(PartialEq, Eq, Hash)]
pub struct SpecializationKey {
    pub function: FunctionId,
    pub parameters: Vec<Type>,
}

/// A copy of a function that was printed for one [`SpecializationKey`].
#[derive(Clone)]
pub struct Specialization {
    pub name: String,
    pub result: Type,
}

/// Types in one function, with the address spaces that are known so far. What is not here has its declared type.
#[derive(Default)]
pub struct InferredTypes {
    pub result: Option<Type>,
    pub variables: HashMap<VariableId, Type>,
    /// The callers' variables that it reaches through pointers.
    pub borrowed: BTreeSet<VariableId>,
}

/// A function of ours that does what OpenCL has no built-in for. Its parts are OpenCL C.
pub struct Helper {
    pub result: String,
    pub name: String,
    pub parameters: String,
    pub body: String,
}

impl<'a> Printer<'a> {
    pub fn new(batch: &'a Batch, target: &'a Target) -> Printer<'a> {
        let module = &batch.launches[0].module;
        Printer {
            batch,
            program: &module.program,
            sources: &module.sources,
            target,
            declarations: String::new(),
            declared: HashSet::new(),
            functions: String::new(),
            specializations: HashMap::new(),
            inferred: InferredTypes::default(),
            context_variables: BTreeSet::new(),
            fixed_tables: fixed_tables(&module.program, batch),
        }
    }

    /// Adds a declaration, unless one of this name is there already.
    ///
    /// The name is taken before `text` runs, so a struct that points to itself is declared once.
    pub fn declare(&mut self, name: &str, text: impl FnOnce(&mut Self) -> String) {
        if self.declared.insert(name.into()) {
            let text = text(self);
            self.declarations += &text;
            self.declarations.push('\n');
        }
    }

    /// Defines `helper` if this is its first use, and gives its name.
    pub fn define_helper(&mut self, helper: Helper) -> String {
        let Helper {
            result,
            name,
            parameters,
            body,
        } = helper;
        self.declare(&name, |_| {
            format!("{result} {name}({parameters}) {{ {body} }}")
        });
        name
    }
}

/// Makes a C identifier of any name, such as `operator+` or `Vec<int>`, or the empty name of a temporary.
///
/// Callers add a number to it, which keeps it apart from keywords and from other things of the same name.
pub fn identifier(name: &str) -> String {
    // C reserves names that start with an underscore.
    let name = name.trim_start_matches('_');
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name
    } else {
        format!("t{name}")
    }
}

/// `name(a, b)`
pub fn call_text(name: &str, arguments: &[String]) -> String {
    format!("{name}({})", arguments.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier() {
        assert_eq!(identifier("Vec<int>"), "Vec_int_");
        assert_eq!(identifier("__shfl"), "shfl");
        assert_eq!(identifier("_2d"), "t2d");
        assert_eq!(identifier(""), "t");
    }
}
