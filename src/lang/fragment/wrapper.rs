//! Writes the kernel round a fragment's statements, with a declaration for each guess.

use super::gaps::WORK_FUNCTION;
use super::guess::{GuessedMeaning, NameGuess};
use crate::lang::Dialect;
use crate::lang::prelude::LIBRARY_FILE;
use crate::lang::token::{Token, synthesize};
use crate::source::Span;

pub const KERNEL_NAME: &str = "fragment";
pub const CUDA_THREAD_INDEX: &str = "blockIdx.x * blockDim.x + threadIdx.x";
/// The length of each inner dimension of a buffer that takes several subscripts.
const ROW_LENGTH: usize = 64;
/// What is added is said to come from the library, so that it is no step in a trace.
const ADDED: Span = Span {
    file: LIBRARY_FILE,
    start: 0,
    end: 0,
};

/// How a dialect writes what the declarations need.
struct Spellings {
    global: &'static str,
    thread_index: &'static str,
    lane: &'static str,
}

/// The source text that declares the guessed names.
#[derive(Default)]
pub struct Declarations {
    types: Vec<String>,
    pub parameters: Vec<String>,
    locals: Vec<String>,
}

/// A kernel named [`KERNEL_NAME`] that runs `statements`.
pub fn kernel(statements: &[Token], guesses: &[NameGuess], dialect: Dialect) -> Vec<Token> {
    let declarations = Declarations::of(guesses, dialect);
    let types = declarations.types.concat();
    let keyword = dialect.kernel_keyword();
    let parameters = declarations.parameters.join(", ");
    let locals = declarations.locals.concat();
    // The inner block lets the statements declare a name again.
    let head = format!("{types} {keyword} void {KERNEL_NAME}({parameters}) {{ {locals} {{");

    let mut tokens = synthesize(&head, ADDED);
    for token in statements {
        tokens.extend(respell(token, guesses));
    }
    let end = statements.last().map_or(ADDED, |last| last.span);
    tokens.extend(synthesize("}}", end));
    tokens
}

/// What stands in the kernel for a token of the fragment.
pub fn respell(token: &Token, guesses: &[NameGuess]) -> Vec<Token> {
    let guess = guesses.iter().find(|guess| guess.name == token.text);
    match guess.map(|guess| &guess.meaning) {
        Some(GuessedMeaning::Counter) => synthesize(&format!("(*{})", token.text), token.span),
        Some(GuessedMeaning::Work) => vec![Token {
            text: WORK_FUNCTION.into(),
            ..token.clone()
        }],
        _ => vec![token.clone()],
    }
}

impl Spellings {
    fn of(dialect: Dialect) -> Spellings {
        match dialect {
            Dialect::OpenCl => Spellings {
                global: "global",
                thread_index: "get_global_id(0)",
                lane: "get_sub_group_local_id()",
            },
            Dialect::Cuda => Spellings {
                global: "",
                thread_index: CUDA_THREAD_INDEX,
                lane: "threadIdx.x % warpSize",
            },
        }
    }
}

impl Declarations {
    pub fn of<'a>(
        guesses: impl IntoIterator<Item = &'a NameGuess>,
        dialect: Dialect,
    ) -> Declarations {
        let mut declarations = Declarations::default();
        for guess in guesses {
            declarations.add(guess, Spellings::of(dialect));
        }
        declarations
    }

    pub fn types(&self) -> Vec<Token> {
        synthesize(&self.types.concat(), ADDED)
    }

    pub fn locals(&self) -> Vec<Token> {
        synthesize(&self.locals.concat(), ADDED)
    }

    fn add(&mut self, guess: &NameGuess, spellings: Spellings) {
        use GuessedMeaning::*;
        let Spellings {
            global,
            thread_index,
            lane,
        } = spellings;
        let name = &guess.name;
        match &guess.meaning {
            ThreadIndex => self.locals.push(format!("int {name} = {thread_index};")),
            Lane => self.locals.push(format!("int {name} = {lane};")),
            Variable(ty) => self.locals.push(format!("{} {name} = 0;", ty.name())),
            Constant(value) => self.locals.push(format!("const int {name} = {value};")),
            FullMask => self
                .locals
                .push(format!("const uint {name} = {};", u32::MAX)),
            Condition => self
                .locals
                .push(format!("bool {name} = ({thread_index}) % 2 == 0;")),
            Parameter(ty) => self.parameters.push(format!("{} {name}", ty.name())),
            DeclaredParameter(text) => self.parameters.push(text.clone()),
            Counter => self.parameters.push(format!("{global} int* {name}")),
            Buffer {
                element,
                dimensions,
            } => {
                let element = element.name();
                let rows = format!("[{ROW_LENGTH}]").repeat(dimensions.saturating_sub(1));
                self.parameters
                    .push(format!("{global} {element} (*{name}){rows}"));
            }
            BufferOfStructs(fields) => {
                let element = format!("struct {name}_element");
                self.types
                    .push(format!("{element} {{ float {}; }};", fields.join(", ")));
                self.parameters.push(format!("{global} {element}* {name}"));
            }
            Type(_) | Work => {}
        }
    }
}
