//! Makes programs from source or from binaries, builds them, and describes them.

use std::rc::Rc;

use super::CallTable;
use super::Handler::{Does, Makes};
use super::info::Info::{Int, Text, Uint, Word};
use super::info::unknown;
use crate::exec::channel::Request;

use crate::exec::opencl::cl::*;
use crate::exec::opencl::error::ClError;
use crate::exec::opencl::objects::{Handle, Kind};
use crate::exec::opencl::options::BuildOptions;
use crate::exec::opencl::origin::locate;
use crate::exec::opencl::program::{Executable, Program, Recipe, Stage};
use crate::exec::opencl::refusal::ClRefusal;
use crate::exec::opencl::state::{Answer, Failure, OpenCl, current_folder};
use crate::source::{Error, MAX_FILE_BYTES};

pub const CALLS: CallTable = &[
    (
        "clCreateProgramWithSource",
        Makes(Kind::Program, from_source),
    ),
    (
        "clCreateProgramWithBinary",
        Makes(Kind::Program, from_binary),
    ),
    ("clBuildProgram", Does(build)),
    ("clCompileProgram", Does(compile)),
    ("clLinkProgram", Makes(Kind::Program, link)),
    ("clGetProgramInfo", Does(describe)),
    ("clGetProgramBuildInfo", Does(describe_build)),
];

pub fn executable(cl: &OpenCl, program: Handle) -> Answer<Rc<Executable>> {
    match &cl.objects.get::<Program>(program)?.stage {
        Stage::Built(executable) => Ok(executable.clone()),
        Stage::Failed(cause) => Err(Failure::Follows(
            ClError::InvalidProgramExecutable,
            Some(*cause),
        )),
        Stage::Source | Stage::Compiled(_) => Err(ClRefusal::NotBuilt.into()),
    }
}

fn from_source(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [context, count, strings, lengths] = request.words();
    cl.objects.check(context, Kind::Context)?;
    let strings = cl.read_list("strings", strings, count)?;
    if strings.is_empty() || strings.contains(&0) {
        return Err(ClRefusal::BadParameter("strings").into());
    }
    let lengths = match lengths {
        0 => vec![0; strings.len()],
        list => cl.read_list("lengths", list, count)?,
    };
    let mut source = String::new();
    for (string, length) in strings.into_iter().zip(lengths) {
        source += &match length {
            0 => cl.gpu.channel.read_text(string)?,
            _ => text_of(&read_sized(cl, string, length)?),
        };
    }
    let located = locate(&source, &current_folder(request), request.site.line());
    let program = Program {
        source: Some(located),
        ..Program::default()
    };
    cl.add(program, Some(context))
}

fn read_sized(cl: &mut OpenCl, address: u64, length: u64) -> Answer<Vec<u8>> {
    if length > MAX_FILE_BYTES {
        return Err(ClRefusal::BadParameter("lengths").into());
    }
    Ok(cl.gpu.channel.read_bytes(address, length)?)
}

/// Programs often count the zero that ends their text, or the whole array that holds it.
fn text_of(bytes: &[u8]) -> String {
    let before_zero = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(before_zero).into()
}

fn from_binary(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [context, count, devices, lengths, binaries, statuses] = request.words();
    cl.objects.check(context, Kind::Context)?;
    cl.check_devices(devices, count)?;
    let length = cl.read_list("lengths", lengths, 1)?[0];
    let binary = cl.read_list("binaries", binaries, 1)?[0];
    if length == 0 || binary == 0 {
        return Err(ClRefusal::BadParameter("binaries").into());
    }
    let recipe = Recipe::from_binary(&read_sized(cl, binary, length)?);
    let status = if recipe.is_some() {
        CL_SUCCESS
    } else {
        CL_INVALID_BINARY
    };
    cl.give(statuses, &status.to_le_bytes())?;
    let mut recipe = recipe.ok_or(ClRefusal::ForeignBinary)?;
    // The binary may come from a cache, and its source have moved since.
    let folder = recipe.folders.first().cloned().unwrap_or_default();
    recipe.source = locate(&recipe.source.given, &folder, request.site.line());
    let program = Program {
        stage: Stage::Compiled(recipe),
        ..Program::default()
    };
    cl.add(program, Some(context))
}

fn build(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, .., notify, data] = request.words::<6>();
    let recipe = prepare(cl, request)?;
    let outcome = finish_build(cl, request, handle, recipe, ClRefusal::BuildFailed);
    cl.call_back([notify, handle, data, 0])?;
    outcome
}

/// A source cannot be checked without the functions that it calls, so its errors come when it is linked.
fn compile(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, .., header_count, headers, names, notify, data] = request.words::<9>();
    let mut recipe = prepare(cl, request)?;
    let headers = cl.read_list("input_headers", headers, header_count)?;
    let names = cl.read_list("header_include_names", names, header_count)?;
    for (header, name) in headers.into_iter().zip(names) {
        let source = cl.objects.get::<Program>(header)?.source.as_ref();
        let source = source.ok_or(ClRefusal::BadParameter("input_headers"))?;
        recipe
            .headers
            .push((cl.gpu.channel.read_text(name)?, source.given.clone()));
    }
    cl.objects.get_mut::<Program>(handle)?.stage = Stage::Compiled(recipe);
    Ok(cl.call_back([notify, handle, data, 0])?)
}

/// Reads the first four arguments, which building and compiling share.
fn prepare(cl: &mut OpenCl, request: &Request) -> Answer<Recipe> {
    let [handle, device_count, devices, options] = request.words();
    cl.objects.check(handle, Kind::Program)?;
    cl.check_devices(devices, device_count)?;
    let line = read_options(cl, options)?;
    let program = cl.objects.get_mut::<Program>(handle)?;
    if matches!(&program.stage, Stage::Built(executable) if Rc::strong_count(executable) > 1) {
        return Err(ClRefusal::HasKernels.into());
    }
    let folder = current_folder(request);
    let options = BuildOptions::parse(&line, &folder);
    program.options = line;
    match (options, &program.source) {
        (Ok(options), Some(source)) => Ok(Recipe::new(source, &folder, options)),
        (Ok(_), None) => Ok(program.recipe().cloned().ok_or(ClRefusal::ForeignBinary)?),
        (Err(error), _) => {
            let log = format!("error: {}\n", error.reason());
            Err(fail_build(
                cl,
                request,
                handle,
                log,
                ClRefusal::BadOption(error),
            ))
        }
    }
}

fn read_options(cl: &mut OpenCl, address: u64) -> Answer<String> {
    if address == 0 {
        return Ok(String::new());
    }
    Ok(cl.gpu.channel.read_text(address)?)
}

fn finish_build(
    cl: &mut OpenCl,
    request: &Request,
    handle: Handle,
    recipe: Recipe,
    refusal: fn(Error) -> ClRefusal,
) -> Answer {
    match recipe.build() {
        Ok((executable, warnings)) => {
            let program = cl.objects.get_mut::<Program>(handle)?;
            program.stage = Stage::Built(Rc::new(executable));
            program.log = warnings;
            Ok(())
        }
        Err(error) => Err(fail_build(
            cl,
            request,
            handle,
            format!("{error}\n"),
            refusal(error),
        )),
    }
}

fn fail_build(
    cl: &mut OpenCl,
    request: &Request,
    handle: Handle,
    log: String,
    refusal: ClRefusal,
) -> Failure {
    let error = refusal.error();
    let fault = cl.report(&request.site, refusal.into());
    if let Ok(program) = cl.objects.get_mut::<Program>(handle) {
        program.stage = Stage::Failed(fault);
        program.log = log;
    }
    Failure::Reported(error, fault)
}

fn link(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [
        context,
        device_count,
        devices,
        options,
        count,
        inputs,
        notify,
        data,
    ] = request.words();
    cl.objects.check(context, Kind::Context)?;
    cl.check_devices(devices, device_count)?;
    let options = read_options(cl, options)?;
    let mut parts = Vec::new();
    for input in cl.read_list("input_programs", inputs, count.max(1))? {
        let recipe = cl.objects.get::<Program>(input)?.recipe();
        parts.push(recipe.cloned().ok_or(ClRefusal::NotBuilt)?);
    }
    let recipe = Recipe::linked(parts);
    let is_library = options
        .split_whitespace()
        .any(|word| word == "-create-library");
    let program = Program {
        options,
        stage: Stage::Compiled(recipe.clone()),
        ..Program::default()
    };
    let handle = cl.add(program, Some(context))?;
    if !is_library
        && let Err(failure) = finish_build(cl, request, handle, recipe, ClRefusal::LinkFailed)
    {
        cl.release(handle, &request.site)?;
        return Err(failure);
    }
    cl.call_back([notify, handle, data, 0])?;
    Ok(handle)
}

fn describe(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, query, output @ ..] = request.words::<5>();
    let program = cl.objects.get::<Program>(handle)?;
    let binary = || program.recipe().map_or(Vec::new(), Recipe::to_binary);
    let info = match query as u32 {
        CL_PROGRAM_REFERENCE_COUNT => Uint(cl.objects.references(handle)),
        CL_PROGRAM_CONTEXT => Word(cl.objects.context_of(handle)),
        CL_PROGRAM_NUM_DEVICES => Uint(1),
        CL_PROGRAM_DEVICES => Word(cl.objects.device()),
        CL_PROGRAM_SOURCE => Text(
            program
                .source
                .as_ref()
                .map_or(String::new(), |source| source.given.clone()),
        ),
        CL_PROGRAM_BINARY_SIZES => Word(binary().len() as u64),
        CL_PROGRAM_BINARIES => {
            // The answer is an array of the host's own pointers, which say where to put each binary.
            let binary = binary();
            let [_, list, _] = output;
            let [pointer] = if list == 0 {
                [0]
            } else {
                cl.gpu.channel.read_words(list)?
            };
            cl.give(pointer, &binary)?;
            Word(pointer)
        }
        CL_PROGRAM_NUM_KERNELS => Word(executable(cl, handle)?.kernels.len() as u64),
        CL_PROGRAM_KERNEL_NAMES => Text(executable(cl, handle)?.kernel_names().join(";")),
        other => return Err(unknown(other)),
    };
    info.give(cl, output)
}

fn describe_build(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, device, query, output @ ..] = request.words::<6>();
    let program = cl.objects.get::<Program>(handle)?;
    cl.objects.check(device, Kind::Device)?;
    let (status, binary_type) = match program.stage {
        Stage::Source => (CL_BUILD_NONE, CL_PROGRAM_BINARY_TYPE_NONE),
        Stage::Compiled(_) => (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT),
        Stage::Built(_) => (CL_BUILD_SUCCESS, CL_PROGRAM_BINARY_TYPE_EXECUTABLE),
        Stage::Failed(_) => (CL_BUILD_ERROR, CL_PROGRAM_BINARY_TYPE_NONE),
    };
    let info = match query as u32 {
        CL_PROGRAM_BUILD_STATUS => Int(status),
        CL_PROGRAM_BINARY_TYPE => Uint(binary_type as u32),
        CL_PROGRAM_BUILD_OPTIONS => Text(program.options.clone()),
        CL_PROGRAM_BUILD_LOG => {
            let log = program.log.clone();
            // A program that fetches the log has noticed the failure, whatever it did with the build's own result.
            if let Stage::Failed(fault) = program.stage {
                cl.mark_ignored(fault, false);
            }
            Text(log)
        }
        other => return Err(unknown(other)),
    };
    info.give(cl, output)
}
