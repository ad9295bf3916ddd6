//! Takes the device's code out of a file, and ties each of the device's variables to its twin on the host.

use std::collections::HashSet;
use std::ops::Range;

use super::declaration::FunctionParts;
use super::stub;
use super::text::Preprocessed;
use crate::lang::texels::DESCRIPTOR_BYTES;
use crate::lang::token::Name;

const QUALIFIERS: [&str; 5] = [
    "__global__",
    "__device__",
    "__host__",
    "__constant__",
    "__managed__",
];

/// Makes the compiler refuse a call from the host, as nvcc does.
const DEVICE_ONLY: &str = "__attribute__((noinline, error(\"it is a __device__ function, which \
                           only a kernel can call: add __host__ to have it on both sides\")))";

/// The functions that a file declares outside its classes.
#[derive(Default)]
pub struct Functions {
    pub kernels: HashSet<Name>,
    pub others: HashSet<Name>,
}

pub fn remove(text: &mut Preprocessed) -> Functions {
    let mut functions = Functions::default();
    // For each open brace, whether it is a namespace's.
    let mut scopes: Vec<bool> = Vec::new();
    for index in 0..text.tokens.len() {
        if text.is_removed(index) {
            continue;
        }
        let is_in_namespace = scopes.last().is_none_or(|&is_namespace| is_namespace);
        match text.word(index) {
            "{" => {
                if is_in_namespace && let Some(name) = function_with_body(text, index) {
                    functions.others.insert(name);
                }
                scopes.push(opens_namespace(text, index));
            }
            "}" => {
                scopes.pop();
            }
            "texture" | "surface" if is_in_namespace && is_reference(text, index) => {
                register_references(text, index);
            }
            word if QUALIFIERS.contains(&word) => {
                let declaration = Declaration::at(text, index, is_in_namespace);
                declaration.remove(text, &mut functions);
            }
            _ => {}
        }
    }
    functions
}

fn opens_namespace(text: &Preprocessed, brace: usize) -> bool {
    let start = text.declaration_start(brace);
    let is_linkage = text.word(start) == "extern" && brace == start + 2;
    is_linkage || (start..brace).any(|index| text.word(index) == "namespace")
}

fn function_with_body(text: &Preprocessed, brace: usize) -> Option<Name> {
    if text.word_before(brace) != ")" {
        return None;
    }
    Some(text.word_before(text.opening(brace - 1)).into())
}

/// A declaration that has one of CUDA's qualifiers.
struct Declaration {
    start: usize,
    first_qualifier: usize,
    /// Where its specifiers end at the latest.
    head_end: usize,
    function: Option<FunctionParts>,
    is_in_namespace: bool,
}

impl Declaration {
    fn at(text: &Preprocessed, qualifier: usize, is_in_namespace: bool) -> Declaration {
        let mut after = qualifier;
        while QUALIFIERS.contains(&text.word(after)) {
            after += 1;
        }
        let is_data = |index: usize| matches!(text.word(index), "__constant__" | "__managed__");
        let function = if (qualifier..after).any(is_data) {
            None
        } else if text.word(after) == "{" {
            // A lambda may leave out its parameters.
            Some(FunctionParts {
                parameters: after,
                body: Some(after),
            })
        } else {
            text.function_from(after)
        };
        let head_end = match &function {
            Some(function) => function.parameters,
            None => end_of_statement(text, after),
        };
        Declaration {
            start: text.declaration_start(qualifier),
            first_qualifier: qualifier,
            head_end,
            function,
            is_in_namespace,
        }
    }

    fn has(&self, text: &Preprocessed, word: &str) -> bool {
        (self.start..self.head_end).any(|index| text.word(index) == word)
    }

    fn remove(&self, text: &mut Preprocessed, functions: &mut Functions) {
        for index in self.first_qualifier..self.head_end {
            if QUALIFIERS.contains(&text.word(index)) {
                text.remove(index..index + 1);
            }
        }
        match &self.function {
            Some(kernel) if self.has(text, "__global__") => {
                let name = stub::name_of(text, kernel.parameters);
                functions.kernels.insert(text.word(name).into());
                if let Some(body) = kernel.body {
                    text.remove(text.inside(body));
                    stub::write(text, self.start, kernel.parameters, body);
                }
            }
            Some(function) => self.remove_function(text, function),
            None => self.register_variables(text),
        }
    }

    fn remove_function(&self, text: &mut Preprocessed, function: &FunctionParts) {
        // The host's own constants may be worked out by a `constexpr` function.
        if self.has(text, "__host__") || self.has(text, "constexpr") {
            return;
        }
        if let Some(body) = function.body {
            text.remove(text.inside(body));
            text.insert_after(body, "__builtin_trap();");
        }
        // Methods and operators are left out, since the compiler may call those with no word from the source.
        let name = stub::name_of(text, function.parameters);
        let is_free = self.is_in_namespace
            && text.is_identifier(name)
            && text.word_before(name) != "::"
            && !self.has(text, "operator");
        if is_free {
            text.insert_before(self.first_qualifier, DEVICE_ONLY);
        }
    }

    fn register_variables(&self, text: &mut Preprocessed) {
        let is_only_declared = self.has(text, "extern") && !self.has(text, "=");
        if !self.is_in_namespace || is_only_declared || self.has(text, "template") {
            return;
        }
        let is_managed = self.has(text, "__managed__");
        let mut registrations = String::new();
        let declarators = text.list_items(self.start..self.head_end);
        for (position, declarator) in declarators.into_iter().enumerate() {
            if let Some(name) = text.declared_name(declarator.clone(), position > 0) {
                registrations += &registration(text, name, declarator, is_managed);
            }
        }
        text.insert_after(self.head_end, &registrations);
    }
}

/// Whether `texture<...> name` is declared here, which is a device's variable though it has no qualifier.
fn is_reference(text: &Preprocessed, index: usize) -> bool {
    let is_first = matches!(
        text.word_before(index),
        "" | ";" | "{" | "}" | "static" | "extern"
    );
    is_first && text.word(index + 1) == "<"
}

fn register_references(text: &mut Preprocessed, type_name: usize) {
    text.replace(type_name, &format!("__warpscope_{}", text.word(type_name)));
    if text.word_before(type_name) == "extern" {
        return;
    }
    let end = end_of_statement(text, type_name);
    let mut registrations = String::new();
    for declarator in text.list_items(text.closing_angle(type_name + 1) + 1..end) {
        let index = declarator.start;
        let name = text.word(index);
        let place = text.place_as_arguments(index);
        registrations += &format!(
            "__attribute__((unused)) static void* const __warpscope_variable_{index} = \
             ::__warpscope::register_variable(&__warpscope_module, \"{name}\", {place}, &{name}, \
             {DESCRIPTOR_BYTES}, false, false); "
        );
    }
    text.insert_after(end, &registrations);
}

fn end_of_statement(text: &Preprocessed, mut index: usize) -> usize {
    let last = text.tokens.len() - 1;
    while index < last && text.word(index) != ";" {
        if matches!(text.word(index), "(" | "[" | "{") {
            index = text.closing(index);
        }
        index += 1;
    }
    index.min(last)
}

/// The declaration that tells the runtime about one variable.
fn registration(
    text: &mut Preprocessed,
    name_index: usize,
    declarator: Range<usize>,
    is_managed: bool,
) -> String {
    let name = text.spell(name_index..name_index + 1);
    let has_initializer =
        (name_index..declarator.end).any(|index| matches!(text.word(index), "=" | "{" | "("));
    let shadow = if is_managed {
        format!("__warpscope_shadow_{name}")
    } else {
        name.clone()
    };
    let call = format!(
        "::__warpscope::register_variable(&__warpscope_module, \"{name}\", {place}, (const \
         void*)&{shadow}, sizeof {shadow}, {has_initializer}, {is_managed})",
        place = text.place_as_arguments(name_index)
    );
    if !is_managed {
        return format!(
            "__attribute__((unused)) static void* const __warpscope_variable_{name_index} = \
             {call}; "
        );
    }
    // Both sides must see the same bytes, so the host's name becomes a reference into shared memory.
    text.replace(name_index, &shadow);
    format!("static decltype({shadow})& {name} = *(decltype({shadow})*){call}; ")
}
