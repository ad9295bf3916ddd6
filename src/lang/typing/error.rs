//! The errors of typing, as causes with their facts. Their words are in [`messages`](super::messages).

use crate::lang::Dialect;
use crate::lang::cause::{ErrorCause, Spanned};
use crate::lang::parse::ParseError;
use crate::lang::token::Name;
use crate::lang::translation::Translation;
use crate::lang::types::Type;
use crate::lang::unsupported::Unsupported;
use crate::source::Span;

/// How deep expressions, statements and declarations may lie inside each other, which bounds the stack.
pub const MAX_DEPTH: usize = 6000;
pub const MAX_INSTANCE_DEPTH: usize = 256;
/// Counts what is typed, and so bounds the time and memory that templates can cost.
pub const MAX_WORK: usize = 3_000_000;
pub const MAX_TYPE_BYTES: u64 = 1 << 30;
/// What CUDA allows for the `__constant__` variables of one file.
pub const MAX_CONSTANT_BYTES: u64 = 64 << 10;
pub const MAX_ALIGNMENT: u64 = 4096;

pub type TypeResult<T> = Result<T, Spanned<TypeError>>;

#[derive(Clone, Debug, PartialEq)]
pub enum TypeError {
    /// This follows from an error that was reported, so it is never reported itself.
    AlreadyReported,
    /// A kernel reaches something that did not parse.
    Syntax(ParseError),
    /// The same, for a statement that starts with a word of the other dialect.
    ForeignSyntax(ParseError, Translation),
    Unsupported(Unsupported),
    TooLarge,
    InstancesTooDeep,

    // Kernels
    NoSuchKernel {
        name: Name,
        kernels: Vec<Name>,
    },
    /// The host names a kernel by its line, and two of this name are on it.
    KernelsShareLine(Name),
    KernelReturnsValue,
    KernelPointerWithoutSpace(NamedType),

    // Names
    Undeclared(UndeclaredName),
    WrongEntity {
        name: Name,
        wanted: WantedEntity,
    },
    Redeclared(Name),
    DeclaredLater(Name),
    Circular,
    HostVariable(Name),
    NotCaptured(Name),

    // Constants
    NotConstant {
        purpose: ConstantPurpose,
        /// The file's dialect, if the constant is needed, however indirectly, for an array's length.
        for_array_length: Option<Dialect>,
    },
    NotInteger(ConstantPurpose),
    /// With the assertion's own message.
    StaticAssertionFailed(String),

    // Types
    AutoWithoutValue,
    BadArrayLength(i128),
    BadAlignment(i128),
    IncompleteType(Type),
    /// With the bytes that are used.
    TooMuchConstantMemory(u64),
    WrongTemplateArguments {
        name: Name,
        parameters: Vec<WantedTemplateArgument>,
    },
    NoSpecialization(Name),

    // Initialisers
    UninitializedReference,
    InitializedSharedMemory,
    ArrayWithoutBraces,
    BracesWithoutType,
    TooManyInitializers(Type),
    TooManyBindings(Type),
    BadDesignator(Type),
    NoConstructor {
        ty: Type,
        given: usize,
    },
    WrongComponentCount {
        ty: Type,
        given: usize,
    },

    // Conversions
    NoConversion {
        from: Type,
        to: Type,
    },
    ReferenceCannotBind {
        from: Type,
        to: Type,
    },

    // Operators
    InvalidOperands {
        operator: Name,
        operands: Vec<Type>,
    },
    AddressOfRvalue,
    AddressOfComponent,
    NotDereferenceable(Type),
    NotSubscriptable(Type),
    IndexNotInteger(Type),
    AssignmentToRvalue,
    AssignmentToArray,
    AssignmentToConstant,
    AssignmentToConstantMemory,

    // Members
    ArrowOnNonPointer(Type),
    DotOnPointer(Type),
    NoSuchMember {
        ty: Type,
        name: Name,
        fields: Vec<Name>,
    },
    NoSuchComponent {
        ty: Type,
        name: Name,
    },

    // Calls
    NotCallable(Type),
    NoViableOverload {
        name: Name,
        /// `None` stands for braces.
        arguments: Vec<Option<Type>>,
    },
    WrongArgumentCount {
        name: Name,
        parameters: Vec<NamedType>,
        given: usize,
    },
    MissingBody(Name),
    HostFunction(Name),
    /// `least` is the first `__CUDA_ARCH__` that has the built-in.
    NeedsNewerArch {
        name: Name,
        least: u32,
    },
    AtomicWithoutAddress(Name),
    AtomicOnWrongType {
        name: Name,
        pointer: Type,
        /// What CUDA has this function for. It is empty in OpenCL.
        accepted: &'static [&'static str],
    },

    // Statements
    BreakOutsideLoop,
    ContinueOutsideLoop,
    SwitchNotInteger(Type),
    DuplicateCaseLabel,
    MissingReturnValue(Type),
    ValueReturnedFromVoid,
    NestedFunction,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UndeclaredName {
    pub name: Name,
    pub translation: Option<Translation>,
    /// A declared name that it may misspell.
    pub similar: Option<Name>,
    pub missing_headers: Vec<String>,
}

/// A parameter, as a message shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedType {
    pub name: Name,
    pub ty: Type,
}

/// What a name had to be where it was used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WantedEntity {
    Type,
    Value,
    Struct,
    NamespaceOrStruct,
    StaticMember,
    StaticMethod,
}

/// What a template takes for the parameter that has this name.
#[derive(Clone, Debug, PartialEq)]
pub enum WantedTemplateArgument {
    Type(Name),
    Number(Name),
}

/// What a value must be known for when the kernel is compiled.
#[derive(Clone, Debug, PartialEq)]
pub enum ConstantPurpose {
    Alignment,
    ArrayLength,
    BlockSize,
    CaseLabel,
    Designator,
    Enumerator,
    IfConstexpr,
    /// The first value of this variable, which outlives its thread.
    Initializer(Name),
    Launch,
    StaticAssert,
    TemplateArgument,
}

/// The error to give up with when the cause has been reported.
pub fn already_reported() -> Spanned<TypeError> {
    TypeError::AlreadyReported.at(Span::default())
}

pub fn syntax_error(error: &Spanned<ParseError>) -> Spanned<TypeError> {
    error.clone().map(TypeError::Syntax)
}

pub fn unsupported(feature: Unsupported, span: Span) -> Spanned<TypeError> {
    TypeError::Unsupported(feature).at(span)
}

pub fn wrong_entity(name: &str, wanted: WantedEntity, span: Span) -> Spanned<TypeError> {
    let name = name.into();
    TypeError::WrongEntity { name, wanted }.at(span)
}

pub fn not_constant(purpose: ConstantPurpose, span: Span) -> Spanned<TypeError> {
    let error = TypeError::NotConstant {
        purpose,
        for_array_length: None,
    };
    error.at(span)
}

pub fn invalid_operands(operator: &str, operands: &[&Type], span: Span) -> Spanned<TypeError> {
    let error = TypeError::InvalidOperands {
        operator: operator.into(),
        operands: operands.iter().map(|&ty| ty.clone()).collect(),
    };
    error.at(span)
}
