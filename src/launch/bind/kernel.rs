//! Finds the kernel that a launch names, and the template arguments that it leaves out.

use crate::lang::Unit;
use crate::lang::token::{Token, span_of, synthesize};
use crate::lang::tree::FunctionId;
use crate::launch::guess::guess_template_arguments;
use crate::launch::host::read_template_arguments;
use crate::source::{Result, Span};

/// A kernel that has been compiled for a launch.
pub struct ResolvedKernel {
    pub id: FunctionId,
    /// Its name, with all the template arguments that it needs.
    pub name: Vec<Token>,
    /// Where the launch names it. An error about a part that the launch leaves out points here.
    pub span: Span,
}

/// A template that is named without arguments gets the host's, or else guessed ones.
pub fn resolve_kernel(unit: &mut Unit, written: &[Token]) -> Result<ResolvedKernel> {
    let span = span_of(written).unwrap_or_default();
    let [name] = written else {
        return compile(unit, written, &[], span);
    };
    let declared = unit.kernels().iter().find(|kernel| name.is(&kernel.name));
    let Some(guessed) = declared.and_then(guess_template_arguments) else {
        return compile(unit, written, &[], span);
    };
    if let Some(from_host) = read_template_arguments(unit, &name.text)
        && let Ok(kernel) = compile(unit, written, &from_host, span)
    {
        return Ok(kernel);
    }
    compile(unit, written, &synthesize(&guessed, span), span)
}

fn compile(
    unit: &mut Unit,
    written: &[Token],
    added_arguments: &[Token],
    span: Span,
) -> Result<ResolvedKernel> {
    let name = [written, added_arguments].concat();
    let id = unit.kernel(&name, span)?;
    Ok(ResolvedKernel { id, name, span })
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
    fn arguments_are_guessed_where_the_hosts_do_not_compile() {
        let plan = plan(&format!(
            "{TEMPLATE}int main() {{ k<Real, 4><<<1, 8>>>(); }}"
        ));
        assert_eq!(texts(&plan), ["k<float, 16><<<1, 8>>>()"]);
    }
}
