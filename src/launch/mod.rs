//! Turns a kernel file and the user's wishes into a [`Plan`]: compiled kernels, shapes, arguments and buffers.

mod arguments;
mod bind;
mod buffer;
mod client;
mod data_file;
mod guess;
mod host;
mod notation;
mod oclgrind;
mod reorder;
mod shape;

use std::collections::HashMap;
use std::sync::Arc;

use crate::arch::{Arch, DEFAULT_ARCH, Dim, Shape};
pub use crate::cores::{cores, in_stretches};
pub use crate::gpu::Argument;
use crate::lang::token::{Name, Token, lex, synthesize};
use crate::lang::tree::{FunctionId, Program, Variable};
use crate::lang::types::Space;
use crate::lang::{FragmentKind, Input, Unit};
use crate::source::{Diagnostic, Error, Result, Sources, Span, list};
pub use buffer::Buffer;
use notation::Spec;
pub use oclgrind::SimFile;

/// What the command line, or a lesson, says about a launch. Each part overrides the file.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub launches: Vec<String>,
    pub kernel: Option<String>,
    pub grid: Option<String>,
    pub block: Option<String>,
    pub global: Option<String>,
    pub arch: Option<String>,
    pub warp_size: Option<u32>,
    pub multiprocessors: Option<u32>,
    pub registers: Option<u32>,
    /// `name = value`, for arguments of every launch that has such a parameter.
    pub settings: Vec<String>,
    /// Chooses other numbers for `random`.
    pub input_seed: u64,
    /// What a device is not known to have. The simulator then does without it too.
    pub lacks: Vec<Lack>,
    /// For one launch, the thread whose work each thread does.
    pub order: Option<(usize, Arc<Vec<u32>>)>,
    /// A lower limit on all buffers together than the usual one.
    pub max_bytes: Option<u64>,
    pub sim_file: Option<SimFile>,
    /// The fewest elements that a guessed size may have, learnt from runs that overran it.
    pub least_sizes: HashMap<Guessable, u64>,
    /// Guessed buffers hold small positive numbers, which suit a kernel that indexes or loops by its data.
    pub small_data: bool,
    /// How many cores may fill a buffer, or 0 for all.
    pub cores: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lack {
    IndependentThreads,
    ResidentBlocks,
    WarpsTakingTurns,
    BarriersCountingExits,
}

/// Memory whose size warpscope may have chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guessable {
    Buffer(usize),
    Local { launch: usize, index: usize },
    DynamicShared { launch: usize },
}

pub struct Plan {
    pub program: Arc<Program>,
    pub sources: Sources,
    pub arch: Arch,
    pub launches: Vec<Launch>,
    pub buffers: Vec<Buffer>,
    /// What was guessed, in sentences.
    pub notes: Vec<String>,
    pub fragment: Option<FragmentKind>,
    pub old_warp_calls: Vec<(Name, Span)>,
}

pub struct Launch {
    pub kernel: FunctionId,
    pub shape: Shape,
    pub dynamic_shared: u64,
    pub guessed_shared: bool,
    /// The parameters whose arguments warpscope chose.
    pub guessed_arguments: Vec<usize>,
    pub arguments: Vec<Argument>,
    /// In the launch notation, with nothing left out.
    pub text: String,
    /// Whether warpscope chose any of it.
    pub guessed: bool,
    guessed_iota: bool,
}

impl Plan {
    pub fn new(input: &Input, request: &Request) -> Result<Plan> {
        let arch = choose_arch(input, request)?;
        let mut unit = Unit::new(input, arch.cuda_arch())?;
        let mut notes = Vec::new();
        let specs = choose_launches(&mut unit, input, request, &mut notes)?;
        let mut binder = bind::Binder::new(&mut unit, input, request, &arch, &mut notes);
        let launches = specs
            .into_iter()
            .map(|spec| binder.launch(spec))
            .collect::<Result<_>>()?;
        let buffers = binder.finish()?;
        if let Some(guesses) = unit
            .fragment
            .as_ref()
            .map(|fragment| &fragment.guesses)
            .filter(|guesses| !guesses.is_empty())
        {
            notes.insert(
                0,
                format!(
                    "This is a fragment, so warpscope guessed that {}.",
                    list(guesses)
                ),
            );
        }
        let (fragment, old_warp_calls) = (
            unit.fragment.as_ref().map(|fragment| fragment.kind),
            unit.old_warp_calls().to_vec(),
        );
        let (program, sources) = unit.finish();
        let mut plan = Plan {
            program: Arc::new(program),
            sources,
            arch,
            launches,
            buffers,
            notes,
            fragment,
            old_warp_calls,
        };
        request
            .order
            .iter()
            .for_each(|(launch, order)| reorder::apply(&mut plan, *launch, order));
        Ok(plan)
    }

    pub fn parameter(&self, launch: usize, index: usize) -> &Variable {
        &self.program.variables
            [self.program.functions[self.launches[launch].kernel].parameters[index]]
    }

    /// All the shared memory that one block takes.
    pub fn shared_bytes(&self, launch: usize) -> u64 {
        self.launches[launch].shared_bytes(&self.program)
    }

    /// Whether any launch reaches a built-in that passes `test`.
    pub fn uses(&self, test: impl Fn(crate::lang::builtins::Intrinsic) -> bool) -> bool {
        self.launches
            .iter()
            .any(|launch| self.program.uses(launch.kernel, &test))
    }

    pub fn error(&self, diagnostic: Diagnostic) -> Error {
        Error::of(vec![diagnostic], &self.sources)
    }
}

impl Launch {
    /// Whether warpscope chose `iota` for a buffer. Only then does [`Request::small_data`] change the launch.
    #[allow(dead_code)]
    pub fn has_guessed_iota(&self) -> bool {
        self.guessed_iota
    }

    fn shared_bytes(&self, program: &Program) -> u64 {
        static_shared_bytes(program, self.kernel)
            + self.dynamic_shared
            + self
                .arguments
                .iter()
                .map(Argument::shared_bytes)
                .sum::<u64>()
    }
}

fn static_shared_bytes(program: &Program, kernel: FunctionId) -> u64 {
    program
        .variables_used(kernel, Space::Shared)
        .into_iter()
        .map(|id| program.layouts.size(&program.variables[id].ty))
        .sum()
}

pub fn choose_arch(input: &Input, request: &Request) -> Result<Arch> {
    let in_file = notation::comment_lines(&input.text, "arch")
        .into_iter()
        .next()
        .and_then(|tokens| tokens.first().cloned());
    let name = request
        .arch
        .as_deref()
        .or(in_file.as_ref().map(|token| token.text.as_str()))
        .unwrap_or(DEFAULT_ARCH);
    let mut arch = Arch::named(name).ok_or_else(|| {
        let mut error = Error::new(
            format!("there is no architecture named `{name}`"),
            format!(
                "choose from {}",
                list(Arch::all().iter().map(|arch| &arch.name))
            ),
        );
        error.sources.add(&input.name, input.text.clone(), false);
        error.diagnostics[0].span = in_file
            .as_ref()
            .filter(|_| request.arch.is_none())
            .map(|token| token.span);
        error
    })?;
    match request.warp_size {
        Some(size @ (4 | 8 | 16 | 32 | 64)) => arch.set_warp_size(size),
        Some(size) => {
            return Err(Error::new(
                format!("a warp cannot have {size} lanes"),
                "use 4, 8, 16, 32 or 64",
            ));
        }
        None => {}
    }
    arch.multiprocessors = request.multiprocessors.unwrap_or(arch.multiprocessors);
    arch.registers = request.registers.unwrap_or(arch.registers);
    for lack in &request.lacks {
        match lack {
            Lack::IndependentThreads => arch.independent_threads = false,
            Lack::ResidentBlocks => (arch.blocks, arch.multiprocessors) = (1, 1),
            Lack::WarpsTakingTurns => arch.warps_take_turns = false,
            Lack::BarriersCountingExits => arch.barriers_count_exits = false,
        }
    }
    Ok(arch)
}

/// The launches that the user asked for, or else the file's own, or else one that is left wholly to be guessed.
fn choose_launches(
    unit: &mut Unit,
    input: &Input,
    request: &Request,
    notes: &mut Vec<String>,
) -> Result<Vec<Spec>> {
    let chosen: Option<Vec<Token>> = request
        .kernel
        .as_ref()
        .map(|name| unit.add_text("--kernel", name))
        .filter(|tokens| !tokens.is_empty());
    let written: Vec<Vec<Token>> = match &request.launches[..] {
        [] => notation::comment_lines(&input.text, "launch")
            .into_iter()
            .filter(|line| is_launch(line, unit))
            .collect(),
        texts => texts
            .iter()
            .map(|text| unit.add_text("--launch", text))
            .collect(),
    };
    let mut specs = Vec::new();
    for tokens in &written {
        let names_another = chosen
            .as_ref()
            .zip(tokens.first())
            .is_some_and(|(chosen, first)| first.is_word() && first.text != chosen[0].text);
        if !names_another || !request.launches.is_empty() {
            specs.push(notation::parse(tokens, unit).map_err(|error| unit.fail(error))?);
        }
    }
    if specs.is_empty() {
        specs.push(Spec::default());
    }
    for spec in specs.iter_mut().filter(|spec| spec.kernel.is_empty()) {
        spec.kernel = chosen
            .clone()
            .unwrap_or_else(|| default_kernel(unit, notes));
    }
    if let Some(chosen) = chosen.filter(|chosen| chosen.len() > 1 && request.launches.is_empty()) {
        specs
            .iter_mut()
            .for_each(|spec| spec.kernel = chosen.clone());
    }
    Ok(specs)
}

/// Tells a launch from a comment that only starts with the word.
fn is_launch(line: &[Token], unit: &Unit) -> bool {
    line.iter().any(|token| token.text.starts_with("<<"))
        || line.first().is_some_and(|first| {
            unit.kernels()
                .iter()
                .any(|kernel| kernel.name == first.text)
        })
        || line
            .get(1)
            .is_some_and(|open| open.is("(") && !open.after_space)
}

/// The first kernel that the host launches, or else the first in the file.
fn default_kernel(unit: &Unit, notes: &mut Vec<String>) -> Vec<Token> {
    let kernels = unit.kernels();
    let launched_at = |name: &str| host::find_launch(&unit.tokens, name).unwrap_or(usize::MAX);
    let Some(first) = kernels
        .iter()
        .min_by_key(|kernel| (kernel.span.file != 0, launched_at(&kernel.name)))
    else {
        return lex("", 0, 0);
    };
    let mut others: Vec<String> = kernels
        .iter()
        .filter(|kernel| kernel.name != first.name)
        .map(|kernel| format!("`{}`", kernel.name))
        .collect();
    others.dedup();
    if !others.is_empty() {
        notes.push(format!(
            "This runs `{}`. The file also has {}: choose with `--kernel`.",
            first.name,
            list(others)
        ));
    }
    synthesize(&first.name, first.span)
}

fn dim_from_flag(
    unit: &mut Unit,
    flag: &str,
    text: &Option<String>,
) -> Result<Option<(Dim, Span)>> {
    let Some(text) = text else { return Ok(None) };
    let is_hexadecimal = text.starts_with("0x");
    let separated = if is_hexadecimal
        || !text
            .chars()
            .all(|c| c.is_ascii_digit() || "xX× ".contains(c))
    {
        text.clone()
    } else {
        text.replace(['x', 'X', '×'], ",")
    };
    let tokens = unit.add_text(flag, &separated);
    let span = crate::lang::token::span_of(&tokens).ok_or_else(|| {
        Error::new(
            format!("`{flag}` is empty"),
            "give it a size such as `256` or `16,16`",
        )
    })?;
    notation::dim(&tokens, span, unit)
        .map(|dim| Some((dim, span)))
        .map_err(|error| unit.fail(error))
}
