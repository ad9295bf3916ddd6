//! Chooses the machine that a plan is for, from the request and the file's `// arch:` comment.

use super::notation::directives;
use super::request::{Lack, Request};
use crate::arch::{Arch, DEFAULT_ARCH};
use crate::lang::Input;
use crate::source::{Diagnostic, Error, Result, Sources, Span, list};

const WARP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];
/// How the names of AMD's instruction sets and accelerators start.
const AMD_PREFIXES: [&str; 2] = ["gfx", "mi"];

#[derive(Debug, PartialEq)]
enum ArchError {
    /// There is a span if the name stands in the file.
    UnknownName {
        name: String,
        span: Option<Span>,
    },
    BadWarpSize(u32),
}

pub fn choose_arch(input: &Input, request: &Request) -> Result<Arch> {
    requested_arch(&input.text, request).map_err(|error| {
        // The file has not been compiled yet, since the architecture decides `__CUDA_ARCH__`.
        let mut sources = Sources::default();
        sources.add(&input.name, input.text.clone(), false);
        Error::of(vec![error.into_diagnostic()], &sources)
    })
}

fn requested_arch(text: &str, request: &Request) -> Result<Arch, ArchError> {
    let mut arch = named_arch(text, request)?;
    if let Some(size) = request.warp_size {
        if !WARP_SIZES.contains(&size) {
            return Err(ArchError::BadWarpSize(size));
        }
        arch.set_warp_size(size);
    }
    arch.multiprocessors = request.multiprocessors.unwrap_or(arch.multiprocessors);
    arch.registers = request.registers.unwrap_or(arch.registers);
    for &lack in &request.lacks {
        remove_guarantee(&mut arch, lack);
    }
    Ok(arch)
}

fn named_arch(text: &str, request: &Request) -> Result<Arch, ArchError> {
    if let Some(name) = &request.arch {
        return look_up(name, None);
    }
    let comments = directives(text, "arch");
    match comments.first().and_then(|tokens| tokens.first()) {
        Some(name) => look_up(&name.text, Some(name.span)),
        None => look_up(DEFAULT_ARCH, None),
    }
}

fn look_up(name: &str, span: Option<Span>) -> Result<Arch, ArchError> {
    Arch::named(name).ok_or_else(|| ArchError::UnknownName {
        name: name.into(),
        span,
    })
}

fn remove_guarantee(arch: &mut Arch, lack: Lack) {
    match lack {
        Lack::IndependentThreads => arch.independent_threads = false,
        Lack::ResidentBlocks => {
            arch.multiprocessors = 1;
            arch.blocks = 1;
        }
        Lack::WarpsTakingTurns => arch.warps_take_turns = false,
        Lack::BarriersCountingExits => arch.barriers_count_exits = false,
    }
}

impl ArchError {
    fn into_diagnostic(self) -> Diagnostic {
        match self {
            ArchError::UnknownName { name, span } => {
                let known = list(Arch::all().iter().map(|arch| &arch.name));
                let mut diagnostic =
                    Diagnostic::new(format!("there is no architecture named `{name}`"));
                let name = name.to_ascii_lowercase();
                if AMD_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
                    diagnostic = diagnostic.help(
                        "for an AMD GPU use `gcn`, with `--warp-size 32` if it is an RDNA one",
                    );
                }
                let diagnostic = diagnostic.help(format!("choose from {known}"));
                Diagnostic { span, ..diagnostic }
            }
            ArchError::BadWarpSize(size) => {
                Diagnostic::new(format!("a warp cannot have {size} lanes"))
                    .help("use 4, 8, 16, 32 or 64")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flag_overrides_the_comment_and_the_comment_the_default() {
        let mut request = Request::default();
        assert_eq!(requested_arch("", &request).unwrap().name, DEFAULT_ARCH);
        let text = "// arch: sm_61\n";
        assert_eq!(requested_arch(text, &request).unwrap().name, "sm_61");
        request.arch = Some("9.0".into());
        assert_eq!(requested_arch(text, &request).unwrap().name, "sm_90");
    }

    #[test]
    fn an_unknown_name_in_the_file_is_pointed_at() {
        let error = requested_arch("// arch: arm", &Request::default()).unwrap_err();
        let span = error.into_diagnostic().span.unwrap();
        assert_eq!(span.start..span.end, 9..12);
    }

    #[test]
    fn an_amd_name_is_pointed_to_amds_machine() {
        let error = requested_arch("// arch: gfx90a", &Request::default()).unwrap_err();
        assert!(error.into_diagnostic().help[0].contains("use `gcn`"));
    }

    #[test]
    fn a_warp_size_must_be_one_of_the_list() {
        let request = Request {
            warp_size: Some(12),
            ..Request::default()
        };
        let error = requested_arch("", &request).unwrap_err();
        assert_eq!(error, ArchError::BadWarpSize(12));
    }
}
