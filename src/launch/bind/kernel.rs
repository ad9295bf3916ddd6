//! Finds the kernel that a launch names, and the template arguments that it leaves out.

use crate::arch::Dim;
use crate::lang::token::{Name, Token, closing, span_of, split_commas, synthesize};
use crate::lang::tree::FunctionId;
use crate::lang::{Kernel, Unit};
use crate::launch::guess::guess_template_number;
use crate::launch::host::{Unknowns, read_launch, read_template_arguments};
use crate::source::{Result, Span};

/// A kernel that has been compiled for a launch.
pub struct ResolvedKernel {
    pub id: FunctionId,
    /// Its name, with all the template arguments that it needs.
    pub name: Vec<Token>,
    /// Where the launch names it. An error about a part that the launch leaves out points here.
    pub span: Span,
    /// Whether a number among its template arguments is a guess.
    pub has_guessed_numbers: bool,
}

/// What a type is tried as, where neither the launch nor the host gives one that the kernel can see.
const GUESSED_TYPES: [&str; 2] = ["float", "int"];

const USUAL_SQUARE_BLOCK: Dim = Dim([16, 16, 1]);

/// A template that is named without arguments gets the host's, and guesses for those that are of no use.
pub fn resolve_kernel(unit: &mut Unit, written: &[Token]) -> Result<ResolvedKernel> {
    let span = span_of(written).unwrap_or_default();
    let [name] = written else {
        return compile(unit, written, &[], span);
    };
    let declared = unit.kernels().iter().find(|kernel| name.is(&kernel.name));
    let parameters = declared.map_or(Vec::new(), required_parameters);
    if parameters.is_empty() {
        return compile(unit, written, &[], span);
    }
    let from_host = read_template_arguments(unit, &name.text);
    if let Some(arguments) = &from_host
        && let Ok(kernel) = compile(unit, written, arguments, span)
    {
        return Ok(kernel);
    }

    let hosts_arguments = match from_host.as_deref() {
        Some([_open, inside @ .., _close]) => split_commas(inside),
        _ => Vec::new(),
    };
    let block = read_launch(unit, &name.text, Unknowns::NONE).and_then(|host| host.block);
    let block = block.or(has_rows_of_threads(&unit.tokens, name).then_some(USUAL_SQUARE_BLOCK));
    let mut has_guessed_numbers = false;
    let mut numbers = Vec::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let hosts = hosts_arguments
            .get(index)
            .and_then(|tokens| unit.constant(tokens, span).ok());
        has_guessed_numbers |= !parameter.is_type && hosts.is_none();
        numbers.push(hosts.map_or(
            guess_template_number(&parameter.name, block).to_string(),
            |value| value.to_string(),
        ));
    }
    let mut with_type = |ty: &str| {
        let pairs = parameters.iter().zip(&numbers);
        let arguments: Vec<&str> = pairs
            .map(|(parameter, number)| if parameter.is_type { ty } else { number })
            .collect();
        compile(
            unit,
            written,
            &synthesize(&format!("<{}>", arguments.join(", ")), span),
            span,
        )
    };
    let [first, second] = GUESSED_TYPES;
    let kernel = with_type(first).or_else(|error| with_type(second).map_err(|_| error))?;
    Ok(ResolvedKernel {
        has_guessed_numbers,
        ..kernel
    })
}

/// Whether a template's body names `threadIdx.y`. It cannot be compiled until its arguments are chosen.
fn has_rows_of_threads(tokens: &[Token], name: &Token) -> bool {
    let body = || {
        let mut pairs = tokens.windows(2);
        let head = pairs.position(|pair| pair[0].is(&name.text) && pair[1].is("("))?;
        let open = head + tokens[head..].iter().position(|token| token.is("{"))?;
        Some(&tokens[open..closing(tokens, open)?])
    };
    let mut triples = body().unwrap_or_default().windows(3);
    triples.any(|triple| triple[0].is("threadIdx") && triple[2].is("y"))
}

struct RequiredParameter {
    name: Name,
    is_type: bool,
}

/// A template's parameters up to the first that has a default.
fn required_parameters(kernel: &Kernel) -> Vec<RequiredParameter> {
    let parameters = kernel.template_parameters().iter();
    let required = parameters.take_while(|parameter| parameter.default.is_none());
    required
        .map(|parameter| RequiredParameter {
            name: parameter.name.clone(),
            is_type: parameter.value_type.is_none(),
        })
        .collect()
}

fn compile(
    unit: &mut Unit,
    written: &[Token],
    added_arguments: &[Token],
    span: Span,
) -> Result<ResolvedKernel> {
    let name = [written, added_arguments].concat();
    let id = unit.kernel(&name, span)?;
    Ok(ResolvedKernel {
        id,
        name,
        span,
        has_guessed_numbers: false,
    })
}

#[cfg(test)]
mod tests {
    use crate::launch::testing::{plan, texts};

    const TEMPLATE: &str = "template <class T, int N> __global__ void k() {}\n";

    #[test]
    fn a_template_takes_the_hosts_arguments() {
        let plan = plan(&format!(
            "{TEMPLATE}int main() {{ k<int, 4><<<1, 8>>>(); }}"
        ));
        assert_eq!(texts(&plan), ["k<int, 4><<<1, 8>>>()"]);
    }

    #[test]
    fn only_those_of_the_hosts_arguments_that_do_not_compile_are_guessed() {
        let plan = plan(&format!(
            "{TEMPLATE}int main() {{ k<Real, 4><<<1, 8>>>(); }}"
        ));
        assert_eq!(texts(&plan), ["k<float, 4><<<1, 8>>>()"]);
    }
}
