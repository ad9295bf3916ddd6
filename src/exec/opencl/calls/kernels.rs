//! Makes kernels, sets their arguments, and describes them.

use std::rc::Rc;

use super::CallTable;
use super::Handler::{Describes, Does, Finds, Makes};
use super::info::Info::{self, Text, Uint, Word, Words};
use super::info::unknown;
use super::programs::executable;
use crate::arch::MAX_BLOCK_THREADS;
use crate::exec::channel::Request;
use crate::exec::context::Ended;
use crate::exec::opencl::cl::*;
use crate::exec::opencl::error::ClError;
use crate::exec::opencl::image::{ImageType, Sampler};
use crate::exec::opencl::memory::Buffer;
use crate::exec::opencl::objects::{Found, Handle, Kind};
use crate::exec::opencl::program::{Executable, Kernel, KernelArgument};
use crate::exec::opencl::refusal::{ArgumentMistake, ClRefusal, Parameter};
use crate::exec::opencl::state::{Answer, Failure, OpenCl};
use crate::lang::types::{Space, Type};

pub const CALLS: CallTable = &[
    ("clCreateKernel", Makes(Kind::Kernel, by_name)),
    ("clCreateKernelsInProgram", Finds(Kind::Kernel, all)),
    ("clCloneKernel", Makes(Kind::Kernel, clone)),
    ("clSetKernelArg", Does(set_argument)),
    ("clGetKernelInfo", Describes(describe)),
    ("clGetKernelArgInfo", Does(describe_parameter)),
    ("clGetKernelWorkGroupInfo", Does(describe_work_group)),
    ("clGetKernelSubGroupInfo", Does(describe_sub_groups)),
    ("clGetKernelSubGroupInfoKHR", Does(describe_sub_groups)),
];

const HANDLE_BYTES: u64 = size_of::<Handle>() as u64;

fn by_name(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [program, name] = request.words();
    let executable = executable(cl, program)?;
    if name == 0 {
        return Err(ClRefusal::BadParameter("kernel_name").into());
    }
    let name = cl.gpu.channel.read_text(name)?;
    let known = executable.kernel_names();
    match known.iter().position(|each| *each == name) {
        Some(index) => new_kernel(cl, program, &executable, index),
        None => Err(ClRefusal::NoSuchKernel { name, known }.into()),
    }
}

fn all(cl: &mut OpenCl, request: &Request) -> Answer {
    let [program, room, list, count] = request.words();
    let executable = executable(cl, program)?;
    let kernels = executable.kernels.len();
    if list != 0 {
        if room < kernels as u64 {
            return Err(ClRefusal::BadParameter("num_kernels").into());
        }
        for index in 0..kernels {
            let kernel = new_kernel(cl, program, &executable, index)?;
            cl.give_word(list + HANDLE_BYTES * index as u64, kernel)?;
        }
    }
    Ok(cl.give_count(count, kernels)?)
}

/// A kernel that uses something which warpscope lacks ends the program, since that is no error of its own.
fn new_kernel(
    cl: &mut OpenCl,
    program: Handle,
    executable: &Rc<Executable>,
    index: usize,
) -> Answer<Handle> {
    let (_, function) = &executable.kernels[index];
    let function = function.clone().map_err(Ended::Failed)?;
    cl.add(Kernel::new(executable.clone(), function), Some(program))
}

fn clone(cl: &mut OpenCl, request: &Request) -> Answer<Handle> {
    let [handle] = request.words();
    let kernel = cl.objects.get::<Kernel>(handle)?.clone();
    cl.add(kernel, cl.objects.parent(handle))
}

fn check_index(kernel: &Kernel, index: u64) -> Result<usize, ClRefusal> {
    let parameters = kernel.arguments.len() as u64;
    if index >= parameters {
        return Err(ClRefusal::ArgumentIndex {
            kernel: kernel.definition().name.clone(),
            index,
            parameters,
        });
    }
    Ok(index as usize)
}

fn set_argument(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, index, size, value] = request.words();
    let kernel = cl.objects.get::<Kernel>(handle)?;
    let index = check_index(kernel, index)?;
    let parameter = kernel.parameter(index);
    let bytes = kernel.executable.module.program.layouts.size(&parameter.ty);
    let refusal = match read_argument(cl, parameter, bytes, [size, value]) {
        Ok(argument) => {
            cl.objects.get_mut::<Kernel>(handle)?.arguments[index] = argument;
            return Ok(());
        }
        Err(Failure::Refused(refusal)) => refusal,
        Err(other) => return Err(other),
    };
    let error = refusal.error();
    let fault = cl.report(&request.site, refusal);
    let argument = &mut cl.objects.get_mut::<Kernel>(handle)?.arguments[index];
    if matches!(argument, KernelArgument::Unset) {
        *argument = KernelArgument::Refused(fault);
    }
    Err(Failure::Reported(error, fault))
}

/// `wanted` is the size of the parameter's type.
fn read_argument(
    cl: &mut OpenCl,
    parameter: Parameter,
    wanted: u64,
    [size, value]: [u64; 2],
) -> Answer<KernelArgument> {
    let space = parameter
        .ty
        .pointee()
        .map(|(_, qualifiers)| qualifiers.space);
    let is_image = ImageType::of(&parameter.ty).is_some();
    let wanted = if is_image { HANDLE_BYTES } else { wanted };
    // To a kernel, a sampler is a `uint`.
    if parameter.ty == Type::UINT && size == HANDLE_BYTES && value != 0 {
        let [handle] = cl.gpu.channel.read_words(value)?;
        if let Ok(sampler) = cl.objects.get::<Sampler>(handle) {
            return Ok(KernelArgument::Value(sampler.flags().to_le_bytes().into()));
        }
    }
    let mistake = match space {
        Some(Space::Shared) if value != 0 => ArgumentMistake::LocalWithValue,
        Some(Space::Shared) if size == 0 => ArgumentMistake::LocalWithoutSize,
        Some(Space::Shared) => return Ok(KernelArgument::Local { bytes: size }),
        _ if size != wanted => ArgumentMistake::Size {
            given: size,
            wanted,
        },
        Some(_) => return read_buffer(cl, parameter, value),
        None if is_image => return read_buffer(cl, parameter, value),
        None if value == 0 => ArgumentMistake::NoValue,
        None => {
            return Ok(KernelArgument::Value(
                cl.gpu.channel.read_bytes(value, size)?,
            ));
        }
    };
    Err(ClRefusal::Argument(parameter, mistake).into())
}

fn read_buffer(cl: &mut OpenCl, parameter: Parameter, pointer: u64) -> Answer<KernelArgument> {
    if cl.objects.kind_of(pointer) == Some(Kind::Buffer) {
        return Err(ClRefusal::Argument(parameter, ArgumentMistake::BufferByValue).into());
    }
    let [handle] = if pointer == 0 {
        [0]
    } else {
        cl.gpu.channel.read_words(pointer)?
    };
    let image_type = ImageType::of(&parameter.ty);
    match cl.objects.get::<Buffer>(handle) {
        Ok(buffer) if buffer.image.map(|image| image.image_type) != image_type => {
            Err(ClRefusal::Argument(parameter, ArgumentMistake::OtherKindOfMemory).into())
        }
        Ok(buffer) => Ok(KernelArgument::Buffer {
            handle,
            address: buffer.address,
            texels: buffer.image.map(|image| image.texels),
        }),
        Err(bad) => match bad.found {
            Found::Null if image_type.is_none() => Ok(null_buffer(cl, pointer)),
            Found::NoHandle => {
                Err(ClRefusal::Argument(parameter, ArgumentMistake::NotABuffer).into())
            }
            Found::Null | Found::ReleasedAt(_) | Found::Other(_) => Err(bad.into()),
        },
    }
}

/// A kernel may be given no buffer. But one that the program has failed to make is a mistake, unless it was to be empty.
fn null_buffer(cl: &mut OpenCl, pointer: u64) -> KernelArgument {
    match cl.failed_to_make.get(&Kind::Buffer) {
        Some(&(error, cause)) if pointer != 0 && error != ClError::InvalidBufferSize => {
            cl.mark_ignored(cause, true);
            KernelArgument::Refused(cause)
        }
        _ => KernelArgument::Value(vec![0; HANDLE_BYTES as usize]),
    }
}

fn describe(cl: &mut OpenCl, handle: Handle, query: u32) -> Answer<Info> {
    let definition = cl.objects.get::<Kernel>(handle)?.definition();
    let attribute = |[x, y, z]: [u32; 3]| format!("reqd_work_group_size({x},{y},{z})");
    Ok(match query {
        CL_KERNEL_FUNCTION_NAME => Text(definition.name.to_string()),
        CL_KERNEL_NUM_ARGS => Uint(definition.parameters.len() as u32),
        CL_KERNEL_REFERENCE_COUNT => Uint(cl.objects.references(handle)),
        CL_KERNEL_CONTEXT => Word(cl.objects.context_of(handle)),
        CL_KERNEL_PROGRAM => Word(cl.objects.parent(handle).unwrap_or(0)),
        CL_KERNEL_ATTRIBUTES => Text(definition.block_size.map_or(String::new(), attribute)),
        _ => return Err(unknown(query)),
    })
}

fn describe_parameter(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, index, query, output @ ..] = request.words::<6>();
    let kernel = cl.objects.get::<Kernel>(handle)?;
    let Parameter { name, ty, .. } = kernel.parameter(check_index(kernel, index)?);
    let qualifiers = ty
        .pointee()
        .map(|(_, qualifiers)| qualifiers)
        .unwrap_or_default();
    let info = match query as u32 {
        CL_KERNEL_ARG_NAME => Text(name.to_string()),
        CL_KERNEL_ARG_TYPE_NAME => Text(match &ty {
            Type::Pointer(pointee, _) => format!("{pointee}*"),
            other => other.to_string(),
        }),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Uint(match qualifiers.space {
            Space::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            Space::Shared => CL_KERNEL_ARG_ADDRESS_LOCAL,
            Space::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            Space::Generic | Space::Private => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Uint(CL_KERNEL_ARG_ACCESS_NONE),
        CL_KERNEL_ARG_TYPE_QUALIFIER => Word(
            (u64::from(qualifiers.is_read_only()) * CL_KERNEL_ARG_TYPE_CONST)
                | (u64::from(qualifiers.volatile) * CL_KERNEL_ARG_TYPE_VOLATILE),
        ),
        other => return Err(unknown(other)),
    };
    info.give(cl, output)
}

/// With one device, a program may leave it out.
fn kernel_on(cl: &OpenCl, kernel: Handle, device: Handle) -> Answer<&Kernel> {
    let kernel = cl.objects.get(kernel)?;
    if device != 0 {
        cl.objects.check(device, Kind::Device)?;
    }
    Ok(kernel)
}

fn describe_work_group(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, device, query, output @ ..] = request.words::<6>();
    let kernel = kernel_on(cl, handle, device)?;
    let required = kernel
        .definition()
        .block_size
        .map(|sizes| sizes.map(u64::from));
    let program = &kernel.executable.module.program;
    let info = match query as u32 {
        CL_KERNEL_WORK_GROUP_SIZE => {
            Word(required.map_or(MAX_BLOCK_THREADS, |sizes| sizes.iter().product()))
        }
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Words(required.unwrap_or_default().into()),
        CL_KERNEL_LOCAL_MEM_SIZE => Word(kernel.local_memory().total()),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Word(cl.gpu.options.arch.warp_size.into()),
        CL_KERNEL_PRIVATE_MEM_SIZE => {
            let private = program.variables_used(kernel.function, Space::Private);
            let types = private.into_iter().map(|id| &program.variables[id].ty);
            Word(
                types
                    .filter(|ty| ty.is_array())
                    .map(|ty| program.layouts.size(ty))
                    .sum(),
            )
        }
        other => return Err(unknown(other)),
    };
    info.give(cl, output)
}

fn describe_sub_groups(cl: &mut OpenCl, request: &Request) -> Answer {
    let [handle, device, query, input_size, input, output @ ..] = request.words::<8>();
    kernel_on(cl, handle, device)?;
    let warp_size = u64::from(cl.gpu.options.arch.warp_size);
    let mut work_items = || -> Answer<u64> {
        let local_size = cl.read_list("input_value", input, (input_size / 8).clamp(1, 3))?;
        Ok(local_size.into_iter().fold(1, u64::saturating_mul))
    };
    let answer = match query as u32 {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => work_items().map(|_| warp_size)?,
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => work_items()?.div_ceil(warp_size),
        CL_KERNEL_MAX_NUM_SUB_GROUPS => MAX_BLOCK_THREADS / warp_size,
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => 0,
        other => return Err(unknown(other)),
    };
    Word(answer).give(cl, output)
}
