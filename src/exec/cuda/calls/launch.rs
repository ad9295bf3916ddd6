//! Launches a kernel, by `<<< >>>`, by `cudaLaunchKernel` or cooperatively.

use super::Handler::{OnlyAsks, UsesDevice};
use super::{CallTable, LAUNCH, textures};
use crate::arch::{Dim, Shape};
use crate::exec::allocation::MemoryKind;
use crate::exec::channel::Request;
use crate::exec::context::{Ended, Extent, KernelFailure, NewAllocation, Region, StreamId};
use crate::exec::cuda::kernels::CudaKernel;
use crate::exec::cuda::refusal::{CudaError, CudaRefusal};
use crate::exec::cuda::state::{Answer, Cuda, Failure, StickyError};
use crate::exec::site::Site;
use crate::gpu::{
    Argument, BufferId, Launch, SharedMemoryUse, check_residency, check_resources, check_shape,
};
use crate::lang::evaluate::write_constant;
use crate::lang::tree::VariableId;
use crate::sim::{LaunchContext, ThreadPosition};
use crate::source::{Diagnostic, Error, count};

const COOPERATIVE_LAUNCH: &str = "cudaLaunchCooperativeKernel";

pub const CALLS: CallTable = &[
    (LAUNCH, UsesDevice(with_chevrons)),
    ("cudaLaunchKernel", UsesDevice(with_argument_list)),
    (COOPERATIVE_LAUNCH, UsesDevice(with_argument_list)),
    ("launchUnconfigured", OnlyAsks(refuse_plain_call)),
];

/// The request's bytes hold each argument's length, and then the argument.
fn with_chevrons(cuda: &mut Cuda, request: &Request) -> Answer {
    let [description] = request.words();
    let kernel = cuda.kernel(description)?.clone();
    let mut values = Vec::new();
    let mut rest = &request.bytes[..];
    while let Some((length, after)) = rest.split_first_chunk()
        && let Some((value, after)) = after.split_at_checked(u64::from_le_bytes(*length) as usize)
    {
        values.push(value.to_vec());
        rest = after;
    }
    launch(cuda, request, &kernel, values)
}

fn with_argument_list(cuda: &mut Cuda, request: &Request) -> Answer {
    let [description, .., list] = request.words::<10>();
    let kernel = cuda.kernel(description)?.clone();
    let program = &kernel.module.program;
    let mut values = Vec::new();
    for (&parameter, index) in program.functions[kernel.function]
        .parameters
        .iter()
        .zip(0..)
    {
        let [pointer] = cuda.gpu.channel.read_words(list.wrapping_add(8 * index))?;
        let bytes = program.layouts.size(&program.variables[parameter].ty);
        values.push(cuda.gpu.channel.read_bytes(pointer, bytes)?);
    }
    launch(cuda, request, &kernel, values)
}

fn refuse_plain_call(cuda: &mut Cuda, request: &Request) -> Answer {
    let [description] = request.words();
    let kernel = cuda.kernel(description)?;
    let function = &kernel.module.program.functions[kernel.function];
    let message = format!(
        "the kernel `{}` is called like a plain function, which nvcc refuses",
        function.name
    );
    let diagnostic = Diagnostic::at(function.span, message).help(format!(
        "launch it, as in `{}<<<blocks, threads>>>(...)`",
        function.name
    ));
    Err(Ended::Failed(kernel.module.error(diagnostic)).into())
}

fn launch(cuda: &mut Cuda, request: &Request, kernel: &CudaKernel, values: Vec<Vec<u8>>) -> Answer {
    let [
        _,
        grid @ ..,
        block_x,
        block_y,
        block_z,
        dynamic_shared,
        stream,
    ] = request.words::<9>();
    let shape = Shape {
        grid: Dim(grid.map(|size| size as u32)),
        block: Dim([block_x, block_y, block_z].map(|size| size as u32)),
    };
    let arguments = arguments(cuda, kernel, values)?;
    let is_cooperative = &*request.site.name == COOPERATIVE_LAUNCH;
    let checked = check(cuda, kernel, shape, dynamic_shared, stream, is_cooperative);
    let stream = checked.map_err(|refusal| {
        cuda.gpu.excuse_launch(&arguments);
        Failure::from(refusal)
    })?;
    if cuda.sticky.is_some() {
        cuda.gpu.excuse_launch(&arguments);
        return Ok(());
    }

    textures::refresh_references(cuda)?;
    let site = &request.site;
    let bind = |&id: &VariableId| Ok((id, bind_variable(cuda, site, kernel, id)?));
    let launch = Launch {
        variables: kernel
            .variables
            .iter()
            .map(bind)
            .collect::<Result<_, Ended>>()?,
        module: kernel.module.clone(),
        kernel: kernel.function,
        shape,
        dynamic_shared,
        arguments,
    };
    copy_mirrors(cuda, site, stream, true)?;
    let failure = cuda.gpu.launch(site, stream, launch, |address| {
        cuda.variables.shadow_at(address)
    })?;
    copy_mirrors(cuda, site, stream, false)?;

    let printed = cuda.gpu.take_output()?;
    if !printed.is_empty() {
        let (unshown, _) = cuda
            .unshown_output
            .get_or_insert_with(|| (String::new(), site.clone()));
        *unshown += &printed;
    }
    cuda.sticky = failure.map(sticky_error);
    Ok(())
}

/// Gives the stream, if the launch is one that CUDA takes.
fn check(
    cuda: &Cuda,
    kernel: &CudaKernel,
    shape: Shape,
    bytes: u64,
    stream: u64,
    is_cooperative: bool,
) -> Result<StreamId, CudaRefusal> {
    let arch = &cuda.gpu.options.arch;
    check_shape(shape, &kernel.module.program.functions[kernel.function])
        .map_err(CudaRefusal::Launch)?;
    let allowed = kernel.allowed_dynamic_shared(arch);
    if bytes > allowed {
        let most = kernel.most_dynamic_shared(arch);
        return Err(CudaRefusal::SharedMemoryNotAllowed {
            bytes,
            allowed,
            most,
        });
    }
    let shared = SharedMemoryUse {
        static_bytes: kernel.static_shared,
        dynamic_bytes: bytes,
    };
    check_resources(shape.block, shared, arch).map_err(CudaRefusal::Launch)?;
    if is_cooperative {
        check_residency(shape, shared, arch).map_err(CudaRefusal::Launch)?;
    } else if kernel.syncs_grid {
        return Err(CudaRefusal::NotCooperative);
    }
    Ok(cuda.handles.stream(stream)?.id)
}

fn arguments(
    cuda: &mut Cuda,
    kernel: &CudaKernel,
    values: Vec<Vec<u8>>,
) -> Result<Vec<Argument>, Ended> {
    let program = &kernel.module.program;
    let mut values = values.into_iter();
    let mut arguments = Vec::new();
    for &parameter in &program.functions[kernel.function].parameters {
        let parameter = &program.variables[parameter];
        let size = program.layouts.size(&parameter.ty);
        let mut bytes = values.next().unwrap_or_default();
        // A parameter with no name is sent with no bytes.
        if !bytes.is_empty() && bytes.len() as u64 != size {
            let on_host = count(bytes.len() as u64, "byte");
            let message = format!(
                "`{}` takes {on_host} on the host, and {size} in warpscope's kernel",
                parameter.name
            );
            let remedy = "give its type the same plain fields on both sides, whether or not \
                          `__CUDA_ARCH__` is defined";
            return Err(kernel
                .module
                .error(Diagnostic::at(parameter.span, message).help(remedy))
                .into());
        }
        bytes.resize(size as usize, 0);
        arguments.push(cuda.gpu.argument(parameter, &program.layouts, bytes));
    }
    Ok(arguments)
}

/// The buffer of one of a kernel's variables. One that the host does not know, such as a table inside a function, is
/// made when it is first used.
fn bind_variable(
    cuda: &mut Cuda,
    site: &Site,
    kernel: &CudaKernel,
    id: VariableId,
) -> Result<BufferId, Ended> {
    let program = &kernel.module.program;
    let variable = &program.variables[id];
    let bytes = program.layouts.size(&variable.ty);
    let key = (kernel.module_address, id);
    let line = kernel.module.sources.line(variable.span);
    let known = cuda.variables.bound.get(&key).copied().or_else(|| {
        let registered = cuda
            .variables
            .by_name(kernel.module_address, &variable.name, line)?;
        let fits = registered.shadow.end - registered.shadow.start == bytes || bytes == 0;
        // A table inside a function has values of its own, and may share its name with another file's variable.
        let is_another = variable.initial.is_some()
            && registered.module_address != kernel.module_address
            && registered.line != line;
        (fits && !is_another).then_some(registered.address)
    });
    let address = match known {
        Some(address) => address,
        None => {
            let new = NewAllocation {
                variable: Some(variable.name.clone()),
                ..NewAllocation::of(bytes.max(1), MemoryKind::Device)
            };
            let no_room = Diagnostic::at(variable.span, "the device has no room for this")
                .help("make it smaller");
            let address = cuda
                .gpu
                .allocate(site, new)?
                .ok_or_else(|| kernel.module.error(no_room))?;
            if let Some(initial) = &variable.initial {
                let mut first = vec![0; bytes as usize];
                write_constant(&program.layouts, initial, &mut first);
                cuda.gpu.initialize(address, &first)?;
            }
            address
        }
    };
    cuda.variables.bound.insert(key, address);
    Ok(cuda
        .gpu
        .bind_variable(variable, &program.layouts, address)
        .ok_or_else(Error::own_bug)?)
}

/// Keeps registered host memory and its copy on the device in step.
fn copy_mirrors(
    cuda: &mut Cuda,
    site: &Site,
    stream: StreamId,
    is_to_device: bool,
) -> Result<(), Ended> {
    for (&host, memory) in &cuda.registered {
        if let Some(mirror) = memory.mirror {
            let [to, from] = if is_to_device {
                [mirror, host]
            } else {
                [host, mirror]
            };
            cuda.gpu.copy(
                site,
                stream,
                Region::linear(to),
                Region::linear(from),
                Extent::linear(memory.bytes),
            )?;
        }
    }
    Ok(())
}

fn sticky_error(failure: KernelFailure) -> StickyError {
    let mut message = String::new();
    let error = match failure {
        KernelFailure::BadAddress => CudaError::IllegalAddress,
        KernelFailure::Misaligned => CudaError::MisalignedAddress,
        KernelFailure::Hang => CudaError::LaunchTimeout,
        KernelFailure::Assertion(context, thread) => match assertion_message(&context, thread) {
            Some(text) => {
                message = text;
                CudaError::Assert
            }
            None => CudaError::LaunchFailure,
        },
    };
    StickyError {
        error,
        is_known: false,
        message,
    }
}

/// The line that CUDA prints for a failed `assert`. `None` for a `__trap()`, which prints nothing.
fn assertion_message(context: &LaunchContext, thread: ThreadPosition) -> Option<String> {
    let span = context.kernel.span(thread.pc);
    let sources = context.sources();
    let text = sources.quote(span);
    if text.starts_with("__trap") {
        return None;
    }
    let condition = text.strip_prefix("assert").map(str::trim_start);
    let condition = condition
        .and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')'))
        .unwrap_or(&text);
    let launch = &context.launch;
    let types: Vec<String> = (0..launch.arguments.len())
        .map(|index| launch.parameter(index).ty.to_string())
        .collect();
    let coordinates =
        |sizes: Dim, index: u64| sizes.locate(index).map(|each| each.to_string()).join(",");
    Some(format!(
        "{}:{}: void {}({}): block: [{}], thread: [{}] Assertion `{condition}` failed.\n",
        sources.file(span.file).name,
        sources.line(span),
        launch.function().name,
        types.join(", "),
        coordinates(launch.shape.grid, thread.block),
        coordinates(
            launch.shape.block,
            (thread.warp * context.arch.warp_size + thread.lane).into()
        ),
    ))
}
