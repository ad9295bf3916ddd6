//! Finds the host's launch of a kernel, and reads its shape and its arguments.

use std::slice;

use super::code::{HostAllocation, HostCode};
use super::evaluate::{Assumable, AssumedVariable, HostEvaluator};
use super::templates::with_callers_arguments;
use crate::arch::Dim;
use crate::lang::Unit;
use crate::lang::scalar::Value;
use crate::lang::token::{Name, Token, closing, span_of};
use crate::launch::notation::{LaunchParts, inside_brackets, split_at_plus, split_launch};
use crate::source::Span;

/// How far past a kernel's name its `<<<` is looked for.
const MAX_TEMPLATE_TOKENS: usize = 64;
/// The value of an unknown variable in the size of a block.
const ASSUMED_BLOCK_SIZE: u32 = 256;

/// The host's launch of a kernel. Each part is there only if constants and assumed variables give it.
#[derive(Debug, Default)]
pub struct HostLaunch {
    pub grid: Option<Dim>,
    pub block: Option<Dim>,
    pub dynamic_shared: Option<u64>,
    pub arguments: Vec<HostArgument>,
    pub assumed: Vec<AssumedVariable>,
    /// Whether its grid or block is the number 0.
    pub has_zero_size: bool,
    /// Its text from the kernel's name to `>>>`.
    pub span: Option<Span>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct HostArgument {
    pub number: Option<Value>,
    /// Its number is one that no constant gives.
    pub is_assumed: bool,
    /// It is no variable, and differs from the number that is given in its place.
    pub ignores_given: bool,
    pub allocation: Option<HostAllocation>,
    /// For a pointer past the start of its allocation, how many elements past.
    pub offset: Option<u64>,
}

/// What to do about variables that no constant gives, such as a size that is read from the command line.
#[derive(Clone, Copy)]
pub struct Unknowns<'a> {
    /// The value of such a variable in the size of the grid.
    pub problem_size: u32,
    /// Whether any may be assumed, as suits a launch with no code round it. Otherwise only the kernel's arguments may.
    pub assume_all: bool,
    /// By argument: a value that the variable which is passed there has, whatever the host gives it.
    pub given: &'a [Option<i64>],
}

impl Unknowns<'_> {
    /// Leaves a grid that needs any unknown variable unread.
    pub const NONE: Unknowns<'static> = Unknowns {
        problem_size: 0,
        assume_all: false,
        given: &[],
    };
}

pub fn has_main(tokens: &[Token]) -> bool {
    let mut runs = tokens.windows(3);
    runs.any(|three| three[0].is_any(&["int", "void"]) && three[1].is("main") && three[2].is("("))
}

/// The position of the kernel's name in its first launch.
pub fn find_launch(tokens: &[Token], kernel: &str) -> Option<usize> {
    (0..tokens.len()).find(|&at| tokens[at].is(kernel) && leads_to_chevrons(&tokens[at + 1..]))
}

/// Whether `tokens` start with `<<<`, perhaps after a template's arguments.
fn leads_to_chevrons(tokens: &[Token]) -> bool {
    let starts_with_angle = tokens
        .first()
        .is_some_and(|first| first.is("<") || first.is("<<<"));
    let mut head = tokens
        .iter()
        .take(MAX_TEMPLATE_TOKENS)
        .take_while(|token| !token.is(";") && !token.is("(") && !token.is("{"));
    starts_with_angle && head.any(|token| token.is("<<<"))
}

/// A kernel's first launch, and the code that leads up to it.
struct LaunchSite {
    launch: Vec<Token>,
    code: HostCode,
}

impl LaunchSite {
    fn find(tokens: &[Token], kernel: &str) -> Option<LaunchSite> {
        let start = find_launch(tokens, kernel)?;
        let (before, rest) = tokens.split_at(start);
        let chevrons = rest.iter().position(|token| token.is(">>>"))?;
        let mut last = chevrons;
        if let Some(close) = closing(rest, chevrons + 1)
            && rest[chevrons + 1].is("(")
        {
            last = close;
        }
        Some(LaunchSite {
            launch: rest[..=last].to_vec(),
            code: HostCode::new(before),
        })
    }
}

/// The `<...>` after the kernel's name in the host's launch. It is empty if the host gives none.
pub fn read_template_arguments(unit: &mut Unit, kernel: &str) -> Option<Vec<Token>> {
    let site = LaunchSite::find(&unit.tokens, kernel)?;
    let parts = split_launch(&site.launch).ok()?;
    let at = find_launch(&unit.tokens, kernel)?;
    let written = with_callers_arguments(&unit.tokens, at, &parts.kernel[1..]);
    let evaluated = HostEvaluator::new(unit, &site.code).with_literals(&written);
    Some(evaluated.unwrap_or(written))
}

pub fn read_launch(unit: &mut Unit, kernel: &str, unknowns: Unknowns) -> Option<HostLaunch> {
    let site = LaunchSite::find(&unit.tokens, kernel)?;
    let parts = split_launch(&site.launch).ok()?;
    let names: Vec<Option<Name>> = parts
        .arguments
        .iter()
        .map(|argument| written_name(argument, unit))
        .collect();
    let mut evaluator = HostEvaluator::new(unit, &site.code);

    for (argument, given) in names.into_iter().zip(unknowns.given) {
        if let (Some(name), Some(value)) = (argument, given) {
            evaluator.given.insert(name, *value);
        }
    }

    // The block comes first, so that a variable in both sizes is taken for a block's size and not the problem's.
    let block = read_block(&mut evaluator, &parts, unknowns);
    let grid = read_grid(&mut evaluator, &parts, unknowns);
    evaluator.assumable = Assumable::None;

    let mut sizes = parts.configuration.iter().take(2);
    let has_zero_size = sizes.any(|size| evaluator.number(size).is_some_and(is_zero));
    let dynamic_shared = match parts.configuration.get(2) {
        Some(bytes) => evaluator.size(bytes),
        None => Some(0),
    };
    let mut arguments = Vec::new();
    for (index, tokens) in parts.arguments.iter().enumerate() {
        let mut argument = read_argument(&mut evaluator, tokens);
        let given = unknowns.given.get(index).copied().flatten();
        let number = argument.number.map(Value::as_integer);
        argument.ignores_given =
            given.is_some_and(|given| number.is_some_and(|number| number != given.into()));
        arguments.push(argument);
    }
    let configuration = site.launch.split(|token| token.is(">>>")).next();
    Some(HostLaunch {
        grid,
        block,
        dynamic_shared,
        arguments,
        assumed: evaluator.into_assumed(),
        has_zero_size,
        span: configuration.and_then(span_of),
    })
}

/// The variable or the macro that is all of an argument.
fn written_name(argument: &[Token], unit: &Unit) -> Option<Name> {
    let first = argument.first()?;
    if argument.len() == 1 && first.is_word() {
        return Some(first.text.clone());
    }
    let written = unit.sources().text(first.span);
    let is_name = written.starts_with(char::is_alphabetic) && !written.contains('(');
    (is_name && argument.iter().all(|token| token.span == first.span)).then(|| written.into())
}

fn is_zero(value: Value) -> bool {
    !value.is_true()
}

fn read_block(
    evaluator: &mut HostEvaluator,
    parts: &LaunchParts,
    unknowns: Unknowns,
) -> Option<Dim> {
    let tokens = parts.configuration.get(1)?;
    let block = evaluator.dim(tokens);
    if block.is_some() || !unknowns.assume_all {
        return block;
    }
    evaluator.assumable = Assumable::Undeclared {
        value: ASSUMED_BLOCK_SIZE,
    };
    evaluator.dim(tokens)
}

fn read_grid(
    evaluator: &mut HostEvaluator,
    parts: &LaunchParts,
    unknowns: Unknowns,
) -> Option<Dim> {
    let value = unknowns.problem_size;
    evaluator.assumable = if unknowns.assume_all {
        Assumable::Undeclared { value }
    } else {
        // The kernel is told the value of an argument, so the grid and the kernel agree whatever it is.
        let names = passed_variables(&parts.arguments);
        Assumable::Listed { names, value }
    };
    evaluator.dim(parts.configuration.first()?)
}

/// The arguments that are only a name.
fn passed_variables(arguments: &[&[Token]]) -> Vec<Name> {
    let mut names = Vec::new();
    for argument in arguments {
        if let [name] = argument {
            names.push(name.text.clone());
        }
    }
    names
}

fn read_argument(evaluator: &mut HostEvaluator, tokens: &[Token]) -> HostArgument {
    let (pointer, offset) = split_pointer(tokens);
    let offset = offset.and_then(|offset| evaluator.size(offset));
    let number = evaluator.number(tokens);
    let allocation = match pointer {
        [name] => evaluator.allocation(&name.text),
        _ => None,
    };
    HostArgument {
        number,
        is_assumed: matches!(tokens, [name] if evaluator.is_assumed(&name.text)),
        ignores_given: false,
        allocation,
        offset: offset.filter(|&elements| elements > 0),
    }
}

/// The pointer and the offset in `&pointer[offset]`, `pointer + offset` or a bare `pointer`.
fn split_pointer(tokens: &[Token]) -> (&[Token], Option<&[Token]>) {
    if let [ampersand, name, subscript @ ..] = tokens
        && ampersand.is("&")
    {
        return (slice::from_ref(name), inside_brackets(subscript));
    }
    match split_at_plus(tokens) {
        Some((pointer, offset)) => (pointer, Some(offset)),
        None => (tokens, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lang::token::spell;
    use crate::launch::testing::unit;

    fn read(host_code: &str) -> HostLaunch {
        let mut unit = unit(&format!("__global__ void k() {{}}\n{host_code}"));
        let unknowns = Unknowns {
            problem_size: 1000,
            assume_all: false,
            given: &[],
        };
        read_launch(&mut unit, "k", unknowns).unwrap()
    }

    #[test]
    fn variables_are_followed_to_their_latest_values() {
        let host = read(
            "int main() {
                int n = 10; n = n * 100; options.n = 5;
                dim3 block(16, 8), grid;
                grid.x = (n + block.x - 1) / block.x;
                k<<<grid, block, block.y * sizeof(float)>>>(n);
            }",
        );
        assert_eq!(host.block, Some(Dim([16, 8, 1])));
        assert_eq!(host.grid, Some(Dim([63, 1, 1])));
        assert_eq!(host.dynamic_shared, Some(32));
        assert_eq!(host.arguments[0].number.unwrap().as_integer(), 1000);
    }

    #[test]
    fn a_variable_has_its_declared_type() {
        let host = read("int main() { int blocks = 2.9; k<<<blocks * 10, 32>>>(); }");
        assert_eq!(host.grid, Some(Dim([20, 1, 1])));
    }

    #[test]
    fn another_functions_variables_are_out_of_scope() {
        let host = read("void other() { int b = 3; } void run(int b) { k<<<b, 32>>>(); }");
        assert_eq!(host.grid, None);
    }

    #[test]
    fn an_unknown_that_the_kernel_is_given_is_assumed() {
        let host = read("void run(int n) { k<<<(n + 99) / 100, 100>>>(n); }");
        assert_eq!(host.grid, Some(Dim([10, 1, 1])));
        let assumed = AssumedVariable {
            name: "n".into(),
            value: 1000,
        };
        assert_eq!(host.assumed, [assumed]);
    }

    #[test]
    fn a_pointer_has_its_allocation_and_offset() {
        let host = read(
            "int main() {
                cudaMalloc((void**)&a, 10 * sizeof(int));
                k<<<1, 1>>>(a, a + 2, &a[3], b);
            }",
        );
        let arguments = || host.arguments.iter();
        let bytes: Vec<_> = arguments()
            .map(|each| each.allocation.map(|allocation| allocation.bytes))
            .collect();
        let offsets: Vec<_> = arguments().map(|each| each.offset).collect();
        assert_eq!(bytes, [Some(40), Some(40), Some(40), None]);
        assert_eq!(offsets, [None, Some(2), Some(3), None]);
    }

    #[test]
    fn memory_is_undefined_only_if_nothing_could_have_filled_it() {
        let host = read(
            "int* d;
            int main() {
                int *a, *b, *c;
                cudaMalloc(&a, 4); cudaMalloc(&b, 4); cudaMalloc(&c, 4); cudaMalloc(&d, 4);
                cudaMemset(b, 0, 4); fill(c); fill_globals();
                k<<<1, 1>>>(a, b, c, d);
            }",
        );
        let contents: Vec<_> = host
            .arguments
            .iter()
            .map(|each| each.allocation.unwrap().contents)
            .collect();
        use crate::launch::host::HostContents::*;
        assert_eq!(contents, [Undefined, Zeros, Unknown, Unknown]);
    }

    #[test]
    fn a_variable_that_is_updated_is_not_known() {
        let host = read("int main() { int blocks = 3; if (rest) blocks++; k<<<blocks, 32>>>(); }");
        assert_eq!(host.grid, None);
    }

    #[test]
    fn template_arguments_have_their_variables_worked_out() {
        let mut unit = unit(
            "template <class T, int N> __global__ void k() {}
            int main() { const int tile = 4 * 8; k<float, tile><<<1, 1>>>(); }",
        );
        let arguments = read_template_arguments(&mut unit, "k").unwrap();
        assert_eq!(spell(&arguments).replace(' ', ""), "<float,32>");
    }
}
