//! Writes the stub that takes a kernel's place: it says which kernel it is, and passes on its arguments.

use std::ops::Range;

use super::text::Preprocessed;

/// Stands in for a parameter that has the kernel's own name, and so would hide it.
const RENAMED_PARAMETER: &str = "__warpscope_parameter";

/// The token that names the kernel whose parameters open at `parameters`.
pub fn name_of(text: &Preprocessed, parameters: usize) -> usize {
    let last = parameters.saturating_sub(1);
    if text.word(last).starts_with('>') {
        return text.opening_angle(last).saturating_sub(1);
    }
    last
}

/// Fills the emptied body of the kernel that is declared from `start`.
pub fn write(text: &mut Preprocessed, start: usize, parameters: usize, body: usize) {
    let name_index = name_of(text, parameters);
    let name = text.spell(name_index..name_index + 1);
    let template = TemplateParameters::of(text, start);
    // An explicit specialisation has written its arguments already.
    let mut instance = text.spell(name_index..parameters);
    if !template.names.is_empty() {
        instance += &format!("<{}>", template.names.join(", "));
    }

    let mut declarations = Vec::new();
    let mut arguments = Vec::new();
    for item in text.list_items(text.inside(parameters)) {
        let declaration = text.without_initializer(item);
        if text.spell(declaration.clone()) != "void" {
            declarations.push(text.spell(declaration.clone()));
            arguments.push(argument_for(text, declaration, &name));
        }
    }

    let stub = format!(
        "struct __warpscope_stub {{ static const ::__warpscope::Kernel* describe() {{ static \
         const ::__warpscope::TemplateArgument __warpscope_arguments[] = {{{descriptions}{{}}}}; \
         static const ::__warpscope::Kernel __warpscope_kernel = {{(const void*)static_cast<void \
         (*)({declarations})>(&{instance}), &__warpscope_module, \"{name}\", {place}, \
         __warpscope_arguments}}; return &__warpscope_kernel; }} }}; \
         ::__warpscope::launch<__warpscope_stub>({arguments});",
        descriptions = template.descriptions,
        declarations = declarations.join(", "),
        place = text.place_as_arguments(name_index),
        arguments = arguments.join(", "),
    );
    text.insert_after(body, &stub);
}

/// The expression by which the stub passes on one parameter.
fn argument_for(text: &mut Preprocessed, declaration: Range<usize>, kernel: &str) -> String {
    let Some(index) = text.declared_name(declaration, false) else {
        return "::__warpscope::Unnamed()".into();
    };
    let mut name = text.spell(index..index + 1);
    if name == kernel {
        text.replace(index, RENAMED_PARAMETER);
        name = RENAMED_PARAMETER.into();
    }
    match text.word_before(index) {
        "..." => format!("{name}..."),
        // A kernel takes a reference as the address that it is.
        "&" => format!("__builtin_addressof({name})"),
        _ => name,
    }
}

#[derive(Default)]
struct TemplateParameters {
    /// As they are written in a list of arguments.
    names: Vec<String>,
    /// The expressions that describe them at run time, each with a comma after it.
    descriptions: String,
}

impl TemplateParameters {
    fn of(text: &Preprocessed, start: usize) -> TemplateParameters {
        let mut parameters = TemplateParameters::default();
        if text.word(start) != "template" {
            return parameters;
        }
        for item in text.list_items(start + 2..text.closing_angle(start + 1)) {
            let item = text.without_initializer(item);
            let is_type = matches!(text.word(item.start), "typename" | "class" | "template")
                && !matches!(text.word(item.start + 2), "::" | "<");
            // One with no name has a default, and so has every one after it.
            let Some(index) = text.declared_name(item, is_type) else {
                break;
            };
            let name = text.spell(index..index + 1);
            let pack = if text.word_before(index) == "..." {
                "..."
            } else {
                ""
            };
            parameters.descriptions += &if is_type {
                format!("::__warpscope::type_argument<{name}>(){pack}, ")
            } else {
                format!("::__warpscope::value_argument({name}){pack}, ")
            };
            parameters.names.push(name + pack);
        }
        parameters
    }
}
