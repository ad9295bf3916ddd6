//! The words of typing's errors: for each cause, a message and a remedy.

use std::fmt::{self, Display};

use super::error::{
    ConstantPurpose, MAX_ALIGNMENT, MAX_CONSTANT_BYTES, MAX_INSTANCE_DEPTH, NamedType, TypeError,
    UndeclaredName, WantedEntity, WantedTemplateArgument,
};
use crate::lang::Dialect;
use crate::lang::cause::{ErrorCause, explain};
use crate::lang::parse::syntax::CONVERSION_FUNCTION;
use crate::lang::token::Name;
use crate::lang::translation::Translation;
use crate::lang::types::{Space, Type};
use crate::source::{Diagnostic, closest, count, grouped, list};

/// How to call the built-ins whose arguments are most often forgotten.
const USAGES: &[&str] = &[
    "get_global_id(0)",
    "get_local_id(0)",
    "get_group_id(0)",
    "get_global_size(0)",
    "get_local_size(0)",
    "get_num_groups(0)",
    "barrier(CLK_LOCAL_MEM_FENCE)",
    "sub_group_barrier(CLK_LOCAL_MEM_FENCE)",
    "atomicAdd(&x[i], 1)",
    "atomic_add(&x[i], 1)",
    "atomicCAS(&x[i], expected, value)",
    "atomicInc(&x[i], limit)",
    "__shfl_sync(0xffffffff, value, lane)",
    "__shfl_up_sync(0xffffffff, value, by)",
    "__shfl_down_sync(0xffffffff, value, by)",
    "__shfl_xor_sync(0xffffffff, value, bits)",
];

impl ErrorCause for TypeError {
    fn describe(&self) -> Diagnostic {
        match self {
            // These words are seen only if the first error was met in work whose errors are dropped.
            Self::AlreadyReported => explain(
                "the kernel could not be compiled",
                "simplify its templates and macros",
            ),
            Self::Syntax(error) => error.describe(),
            Self::ForeignSyntax(error, translation) => {
                explain(error.describe().message, translate(translation))
            }
            Self::Unsupported(feature) => feature.describe(),
            Self::TooLarge => explain(
                "the kernel is too large or too deeply nested once its templates are expanded",
                "the limits are 3 million operations, 6,000 deep; look for a template that never \
                 stops",
            ),
            Self::InstancesTooDeep => explain(
                format!("calls and templates are nested more than {MAX_INSTANCE_DEPTH} deep"),
                "look for a template that uses itself with no case that stops it",
            ),

            // Kernels
            Self::NoSuchKernel { name, kernels } => explain(
                format!("there is no kernel named `{name}`"),
                did_you_mean(name, kernels)
                    .unwrap_or_else(|| format!("this file has {}", quoted_list(kernels))),
            ),
            Self::KernelsShareLine(name) => explain(
                format!(
                    "warpscope cannot tell apart the kernels named `{name}` that are defined here"
                ),
                "give each a line of its own, or a name of its own",
            ),
            Self::KernelReturnsValue => explain(
                "a kernel must return `void`",
                "give its results by writing to a buffer",
            ),
            Self::KernelPointerWithoutSpace(parameter) => explain(
                "a kernel's pointer must say which memory it points to",
                format!("write `global {parameter}`"),
            ),

            // Names
            Self::Undeclared(undeclared) => describe_undeclared(undeclared),
            Self::WrongEntity { name, wanted } => explain(
                format!("`{name}` is not a {wanted}"),
                "check its spelling, and whether another declaration hides the one you mean",
            ),
            Self::Redeclared(name) => explain(
                format!("`{name}` is already declared in this scope"),
                "rename one, or drop the type to assign to it",
            ),
            Self::DeclaredLater(name) => explain(
                format!("`{name}` is called before it is declared"),
                "move it above this function, or put its prototype there",
            ),
            Self::Circular => explain(
                "this is defined in terms of itself",
                "give it a value or type of its own",
            ),
            Self::HostVariable(name) => explain(
                format!("`{name}` is a host variable, which a kernel cannot see"),
                "pass it as a parameter, or declare it `const`, `__constant__` or `__device__`",
            ),

            Self::NotCaptured(name) => explain(
                format!("the lambda does not capture `{name}`"),
                "start it with `[&]` or `[=]`, or name the variable between the brackets",
            ),

            // Constants
            Self::NotConstant {
                purpose,
                for_array_length,
            } => describe_not_constant(purpose, *for_array_length),
            Self::NotInteger(purpose) => explain(
                format!("{purpose} must be an integer"),
                "cast it with `(int)`",
            ),
            Self::StaticAssertionFailed(message) => explain(
                format!("static assertion failed: {message}").trim_end_matches([':', ' ']),
                "change the constants or template arguments that it tests",
            ),

            // Types
            Self::AutoWithoutValue => explain(
                "`auto` has no value to take its type from here",
                "write the type out",
            ),
            Self::BadArrayLength(length) => explain(
                format!("an array cannot have {length} elements"),
                "it needs at least one, and may take at most 1 GiB",
            ),
            Self::BadAlignment(bytes) => explain(
                format!("nothing can be aligned to {bytes} bytes"),
                format!("use a power of two up to {MAX_ALIGNMENT}"),
            ),
            Self::TooMuchConstantMemory(bytes) => explain(
                format!(
                    "the file's `__constant__` variables take {} bytes, and CUDA allows {}",
                    grouped(*bytes),
                    grouped(MAX_CONSTANT_BYTES)
                ),
                "keep the large ones in global memory, and read them through a `const \
                 __restrict__` pointer",
            ),
            Self::IncompleteType(ty) => {
                let as_written = ty.to_string().replace("[0]", "[]");
                explain(
                    format!("`{as_written}` has no usable size here"),
                    "give an array its length, keep a struct under 1 GiB, and let it hold only \
                     pointers to itself",
                )
            }
            Self::WrongTemplateArguments { name, parameters } => {
                describe_template_arguments(name, parameters)
            }
            Self::NoSpecialization(name) => explain(
                format!("`{name}` is not defined for these arguments"),
                "add a specialisation for them",
            ),

            // Initialisers
            Self::UninitializedReference => explain(
                "a reference must be given something to refer to",
                "add `= variable`",
            ),
            Self::InitializedSharedMemory => explain(
                "memory that a block shares cannot be given a first value",
                "let one thread assign it, then put a barrier before the others read it",
            ),
            Self::ArrayWithoutBraces => explain(
                "an array takes its first values in braces",
                "write `= {1, 2, 3}`, or `= {0}` for zeros",
            ),
            Self::BracesWithoutType => explain(
                "nothing here says what type these braces make",
                "put the type before them, as `(Type){...}`",
            ),
            Self::TooManyInitializers(ty) => explain(
                format!("there is no room for this in a `{ty}`"),
                "remove the extra values, or make it larger",
            ),
            Self::TooManyBindings(ty) => explain(
                format!("a `{ty}` has no part for this name"),
                "write one name for each of its fields or elements",
            ),
            Self::BadDesignator(ty) => explain(
                format!("a `{ty}` has no such part"),
                "check the name or index before the `=`",
            ),
            Self::NoConstructor { ty, given } => {
                let given = count(*given as u64, "value");
                let remedy = if ty.is_struct() {
                    "list its fields in `{ }`, or give it a constructor"
                } else {
                    "give it one"
                };
                explain(format!("a `{ty}` cannot be made from {given}"), remedy)
            }
            Self::WrongComponentCount { ty, given } => {
                let wanted = ty.components();
                explain(
                    format!("a `{ty}` has {wanted} components, but {given} are given"),
                    "give them all, or one to use for each",
                )
            }

            // Conversions
            Self::NoConversion { from, to } => explain(
                format!("this is a `{from}`, but a `{to}` is needed"),
                conversion_remedy(from, to),
            ),
            Self::ReferenceCannotBind { from, to } => explain(
                format!("a `{to}&` cannot refer to this `{from}`"),
                "give it a variable of exactly that type that is not `const`, or make the \
                 reference `const`",
            ),

            // Operators
            Self::InvalidOperands { operator, operands } => {
                let types = list(operands.iter().map(|ty| format!("a `{ty}`")));
                explain(
                    format!("`{operator}` cannot be applied to {types}"),
                    operator_remedy(operator, operands),
                )
            }
            Self::AddressOfRvalue => {
                explain("this value has no address", "store it in a variable first")
            }
            Self::AddressOfComponent => explain(
                "a vector's component has no address",
                "copy it to a variable first",
            ),
            Self::NotDereferenceable(ty) => explain(
                format!("a `{ty}` points to nothing that can be read"),
                "`*` needs a pointer with a type",
            ),
            Self::NotSubscriptable(ty) => explain(
                format!("a `{ty}` cannot be indexed"),
                "only arrays and pointers take `[ ]`; a buffer is passed as a pointer",
            ),
            Self::IndexNotInteger(ty) => {
                let remedy = if ty.is_struct() {
                    "pick a field, as in `threadIdx.x`"
                } else {
                    "cast it with `(int)`"
                };
                explain(format!("an index must be an integer, not a `{ty}`"), remedy)
            }
            Self::AssignmentToRvalue => explain(
                "this is a value, not a place that can be assigned",
                "to compare, use `==`",
            ),
            Self::AssignmentToArray => explain(
                "an array cannot be assigned as a whole",
                "copy its elements in a loop",
            ),
            Self::AssignmentToConstant => explain(
                "this is constant, so it cannot be changed",
                "remove its `const`, or write to another variable",
            ),

            Self::AssignmentToConstantMemory => explain(
                "a kernel cannot change `__constant__` memory",
                "set it from the host, or declare it `__device__`",
            ),

            // Members
            Self::ArrowOnNonPointer(ty) => explain(
                format!("this is a `{ty}`, not a pointer"),
                "use `.` and not `->`",
            ),
            Self::DotOnPointer(ty) => explain(
                format!("this `{ty}` has no fields of its own"),
                "use `->`, or index it first",
            ),
            Self::NoSuchMember { ty, name, fields } => explain(
                format!("a `{ty}` has no member `{name}`"),
                member_remedy(name, fields),
            ),
            Self::NoSuchComponent { ty, name } => explain(
                format!("a `{ty}` has no component `{name}`"),
                format!(
                    "use the first {} of `xyzw` or `s0123456789abcdef`, or `lo`, `hi`, `even`, \
                     `odd`",
                    ty.components()
                ),
            ),

            // Calls
            Self::NotCallable(ty) => explain(
                format!("this is a `{ty}`, not a function"),
                "index with `[ ]`, multiply with `*`, or rename a variable that hides the function",
            ),
            Self::NoViableOverload { name, arguments } => describe_no_overload(name, arguments),
            Self::WrongArgumentCount {
                name,
                parameters,
                given,
            } => {
                let wanted = count(parameters.len() as u64, "argument");
                explain(
                    format!("`{}` takes {wanted}, not {given}", callee(name)),
                    format!("its parameters are ({})", with_commas(parameters)),
                )
            }
            Self::MissingBody(name) => explain(
                format!(
                    "`{}` is declared, but its body is not in this file",
                    callee(name)
                ),
                "copy its definition here, or `#include` the file that has it",
            ),
            Self::HostFunction(name) => explain(
                format!(
                    "`{}` is a host function, which a kernel cannot call",
                    callee(name)
                ),
                "put `__device__` before its definition",
            ),
            Self::NeedsNewerArch { name, least } => explain(
                format!("`{name}` needs sm_{} or newer", least / 10),
                format!(
                    "choose such a machine, or put the call inside `#if __CUDA_ARCH__ >= {least}`"
                ),
            ),
            Self::AtomicWithoutAddress(name) => explain(
                format!("`{name}` needs the address of a number first"),
                format!("write `{name}(&x[i], ...)`"),
            ),
            Self::AtomicOnWrongType {
                name,
                pointer,
                accepted: accepted @ [_, ..],
            } => explain(
                format!("`{name}` does not work on a `{pointer}`"),
                format!(
                    "CUDA has it for {}, and none of them may be `const`",
                    quoted_list(accepted)
                ),
            ),
            Self::AtomicOnWrongType { name, pointer, .. } => explain(
                format!("`{name}` does not work on a `{pointer}`"),
                "use a 32- or 64-bit integer that is not `const`; for a float, loop on a \
                 compare-and-swap of its bits",
            ),

            // Statements
            Self::BreakOutsideLoop => explain(
                "`break` is outside any loop or `switch`",
                "to leave the kernel, use `return`",
            ),
            Self::ContinueOutsideLoop => explain(
                "`continue` is outside any loop",
                "to leave the kernel, use `return`",
            ),
            Self::SwitchNotInteger(ty) => explain(
                format!("`switch` needs an integer, not a `{ty}`"),
                "cast it with `(int)`, or use `if`",
            ),
            Self::DuplicateCaseLabel => explain(
                "this `switch` already has this label",
                "give each `case` its own value",
            ),
            Self::MissingReturnValue(ty) => explain(
                format!("this function must return a `{ty}`"),
                "put a value after `return`",
            ),
            Self::ValueReturnedFromVoid => explain(
                "a `void` function cannot return a value",
                "a kernel gives its results by writing to a buffer",
            ),
            Self::NestedFunction => explain(
                "a function cannot be defined inside another",
                "look for a missing `}` above it",
            ),
        }
    }
}

fn describe_undeclared(undeclared: &UndeclaredName) -> Diagnostic {
    let name = &undeclared.name;
    let mut diagnostic = Diagnostic::new(format!("`{name}` is not declared"));
    if let Some(translation) = &undeclared.translation {
        return diagnostic.help(translate(translation));
    }
    if let Some(similar) = &undeclared.similar {
        diagnostic = diagnostic.help(format!("did you mean `{similar}`?"));
    }
    if !undeclared.missing_headers.is_empty() {
        let headers = quoted_list(&undeclared.missing_headers);
        diagnostic = diagnostic.help(format!(
            "it may be in {headers}, which could not be found: add the folder with `-I FOLDER`"
        ));
    }
    let looks_like_macro = !name.contains(char::is_lowercase);
    if looks_like_macro {
        diagnostic = diagnostic.help(format!("if the build defines it, pass `-D {name}=VALUE`"));
    }
    if diagnostic.help.is_empty() {
        diagnostic = diagnostic.help("declare it before this line, or make it a parameter");
    }
    diagnostic
}

fn describe_not_constant(purpose: &ConstantPurpose, for_array: Option<Dialect>) -> Diagnostic {
    let diagnostic = explain(
        format!("{purpose} must be a constant"),
        "use numbers, macros and `const` variables",
    );
    let way = match for_array {
        None => return diagnostic,
        Some(Dialect::Cuda) => "`extern __shared__` and the launch's third parameter",
        Some(Dialect::OpenCl) => "a `local` pointer parameter",
    };
    diagnostic.help(format!("for shared memory sized at launch, use {way}"))
}

fn describe_template_arguments(name: &str, parameters: &[WantedTemplateArgument]) -> Diagnostic {
    let wanted = count(parameters.len() as u64, "template argument");
    let remedy = if parameters.is_empty() {
        format!("write `{name}`")
    } else {
        format!("write `{name}<{}>`", with_commas(parameters))
    };
    explain(format!("`{name}` takes {wanted}"), remedy)
}

fn describe_no_overload(name: &str, arguments: &[Option<Type>]) -> Diagnostic {
    let types = with_commas(arguments.iter().map(|argument| match argument {
        Some(ty) => ty.to_string(),
        None => "{...}".into(),
    }));
    let mut usages = USAGES.iter();
    let remedy = match usages.find(|usage| usage.split('(').next() == Some(name)) {
        Some(usage) => format!("it is called like `{usage}`"),
        None => "check the number of arguments, and cast them so that their types agree".into(),
    };
    let name = callee(name);
    explain(format!("no version of `{name}` takes ({types})"), remedy)
}

fn conversion_remedy(from: &Type, to: &Type) -> String {
    match (from, to) {
        (Type::Pointer(_, had), Type::Pointer(_, wanted)) => {
            if wanted.space == Space::Generic || wanted.space == had.space {
                format!(
                    "make the types and their `const` and `volatile` agree, or cast with `({to})`"
                )
            } else {
                "each memory has its own pointers: make the `global`, `local` or `constant` on \
                 both agree"
                    .into()
            }
        }
        (Type::Pointer(..), _) => {
            "to use what it points to, index it with `[i]` or put `*` before it".into()
        }
        (_, Type::Pointer(..)) => "to point to it, put `&` before it".into(),
        (Type::Vector(_, had), Type::Vector(_, wanted)) if had == wanted => {
            format!("use `convert_{to}(...)`")
        }
        (Type::Vector(..), &Type::BOOL) => "use `any(...)` or `all(...)`".into(),
        (Type::Vector(..), _) => "pick components with `.x`, `.xy` and so on".into(),
        (Type::Struct(_, name), _) if name == "uint3" || name == "dim3" => {
            "pick an axis, as in `threadIdx.x`".into()
        }
        (Type::Void, _) => "this gives no value: call it as a statement of its own".into(),
        _ => "pick a field with `.name`, or build the struct with `{ }`".into(),
    }
}

fn operator_remedy(operator: &str, operands: &[Type]) -> &'static str {
    if operands.iter().any(Type::is_struct) {
        "work on the fields one by one, or in CUDA define the operator"
    } else if operands.iter().any(Type::is_pointer) {
        "to use what a pointer points to, index it with `[i]`"
    } else if operands.iter().any(Type::has_halves) && operands.iter().all(Type::is_scalar) {
        "make both sides halves with `__float2half`, or both floats with `__half2float`"
    } else if operator == "%" && operands.iter().all(Type::is_arithmetic) {
        "for floats, use `fmod`"
    } else if operands.iter().any(Type::is_vector) {
        "make the types agree with `convert_TYPE(...)`"
    } else {
        "this operator needs integers: cast with `(int)`"
    }
}

fn member_remedy(name: &str, fields: &[Name]) -> String {
    if fields.is_empty() {
        return "only structs, unions and vectors have members".into();
    }
    did_you_mean(name, fields).unwrap_or_else(|| format!("it has {}", quoted_list(fields)))
}

fn translate(translation: &Translation) -> String {
    let Translation {
        foreign, native, ..
    } = translation;
    match translation.dialect {
        Dialect::Cuda => format!(
            "`{foreign}` is OpenCL, and this file is CUDA: write `{native}`, or name the file \
             `.cl`"
        ),
        Dialect::OpenCl => format!(
            "`{foreign}` is CUDA, and this file is OpenCL C: write `{native}`, or name the file \
             `.cu`"
        ),
    }
}

fn did_you_mean(name: &str, candidates: &[Name]) -> Option<String> {
    let similar = closest(name, candidates.iter().map(Name::as_str))?;
    Some(format!("did you mean `{similar}`?"))
}

/// A function's name, as a message shows it.
fn callee(name: &str) -> &str {
    if name == CONVERSION_FUNCTION {
        "this conversion"
    } else {
        name
    }
}

fn quoted_list(names: &[impl Display]) -> String {
    list(names.iter().map(|name| format!("`{name}`")))
}

fn with_commas(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

impl Display for NamedType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

impl Display for WantedTemplateArgument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Type(name) => write!(f, "a type for {name}"),
            Self::Number(name) => write!(f, "a number for {name}"),
        }
    }
}

impl Display for WantedEntity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Type => "type",
            Self::Value => "value",
            Self::Struct => "struct",
            Self::NamespaceOrStruct => "namespace or struct",
            Self::StaticMember => "static member",
            Self::StaticMethod => "static method",
        })
    }
}

impl Display for ConstantPurpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Alignment => "an alignment",
            Self::ArrayLength => "an array's length",
            Self::BlockSize => "a block's size",
            Self::CaseLabel => "a `case` label",
            Self::Designator => "an index in braces",
            Self::Enumerator => "an enum's value",
            Self::IfConstexpr => "the condition of `if constexpr`",
            Self::Initializer(name) => return write!(f, "the first value of `{name}`"),
            Self::Launch => "a number in a launch",
            Self::StaticAssert => "a `static_assert`'s condition",
            Self::TemplateArgument => "a template argument",
        })
    }
}
