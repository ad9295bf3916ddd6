//! Why an OpenCL call is refused, as facts, and the code and the words for each.

use super::error::ClError;
use super::objects::{BadHandle, Found, Kind};
use super::options::OptionError;
use crate::arch::{Dim, MAX_BLOCK_THREADS};
use crate::exec::context::AddressSpace;
use crate::exec::findings::{Refusal, RefusalWords};
use crate::exec::site::{CallSite, HostLine, Site};
use crate::gpu::LimitViolation;
use crate::lang::token::Name;
use crate::lang::types::Type;
use crate::source::{Error, closest, count, grouped, list};

/// A sub-buffer starts at a multiple of this.
pub const SUB_BUFFER_ALIGNMENT: u64 = 128;

pub enum ClRefusal {
    BadHandle(BadHandle),
    BadWaitList(BadHandle),
    /// A list is null and its count is not 0, or the other way round.
    UnevenWaitList,
    OtherContext(Kind),
    TooManyObjects,
    /// The specification's name of a parameter that is null, 0 or otherwise not allowed.
    BadParameter(&'static str),
    UnknownProperty(u64),
    UnknownQuery(u64),
    AnswerTooLong {
        bytes: u64,
        room: u64,
    },
    /// A part of OpenCL that the platform does not have.
    Lacking(&'static str),
    UnknownDeviceType,
    NoSuchDevice,

    BufferSize(u64),
    OutOfMemory(u64),
    TooManyBuffers,
    NoRoomToMap(u64),
    ConflictingFlags,
    HostPointerWithoutFlag,
    FlagWithoutHostPointer,
    SubBufferOfSubBuffer,
    MisalignedSubBuffer(u64),
    OutsideBuffer {
        end: u64,
        size: u64,
        made_at: Site,
    },
    OutsideMapping,
    HandleAsHostPointer,
    HostAccessDenied,
    Overlap,
    NotMapped,

    ImageFormat,
    ImageFormatsDiffer,
    ImageSize {
        length: u64,
        limit: u64,
    },
    OutsideImage {
        size: Dim,
    },
    NotAnImage,

    BadOption(OptionError),
    BuildFailed(Error),
    LinkFailed(Error),
    ForeignBinary,
    NotBuilt,
    HasKernels,
    NoSuchKernel {
        name: String,
        known: Vec<Name>,
    },

    ArgumentIndex {
        kernel: Name,
        index: u64,
        parameters: u64,
    },
    Argument(Parameter, ArgumentMistake),
    ArgumentNotSet(Parameter),
    Dimensions(u64),
    GlobalSize(u64),
    Launch(LimitViolation),
    LocalMemory {
        bytes: u64,
        limit: u64,
    },

    NotAUserEvent,
    UserEventAlreadySet,
    WaitedForFailure,
    NoProfiling,
    NotComplete,
}

pub struct Parameter {
    pub kernel: Name,
    pub index: usize,
    pub name: Name,
    pub ty: Type,
}

pub enum ArgumentMistake {
    Size {
        given: u64,
        wanted: u64,
    },
    NoValue,
    LocalWithValue,
    LocalWithoutSize,
    /// The buffer itself was given, and not its address.
    BufferByValue,
    NotABuffer,
    /// An image for a pointer, a buffer for an image, or an image of another type.
    OtherKindOfMemory,
}

impl From<BadHandle> for ClRefusal {
    fn from(bad: BadHandle) -> ClRefusal {
        ClRefusal::BadHandle(bad)
    }
}

impl ClRefusal {
    pub fn error(&self) -> ClError {
        use ClRefusal::*;
        match self {
            BadHandle(bad) => bad.wanted.error(),
            BadWaitList(_) | UnevenWaitList => ClError::InvalidEventWaitList,
            OtherContext(_) => ClError::InvalidContext,
            TooManyObjects => ClError::OutOfHostMemory,
            BadParameter(_)
            | UnknownQuery(_)
            | AnswerTooLong { .. }
            | ConflictingFlags
            | OutsideBuffer { .. }
            | OutsideMapping
            | HandleAsHostPointer
            | NotMapped => ClError::InvalidValue,
            UnknownProperty(_) => ClError::InvalidProperty,
            Lacking(_) | HostAccessDenied | HasKernels | UserEventAlreadySet => {
                ClError::InvalidOperation
            }
            UnknownDeviceType => ClError::InvalidDeviceType,
            NoSuchDevice => ClError::DeviceNotFound,
            BufferSize(_) => ClError::InvalidBufferSize,
            OutOfMemory(_) | TooManyBuffers => ClError::MemObjectAllocationFailure,
            NoRoomToMap(_) => ClError::MapFailure,
            HostPointerWithoutFlag | FlagWithoutHostPointer => ClError::InvalidHostPtr,
            SubBufferOfSubBuffer => ClError::InvalidMemObject,
            MisalignedSubBuffer(_) => ClError::MisalignedSubBufferOffset,
            Overlap => ClError::MemCopyOverlap,
            ImageFormat => ClError::ImageFormatNotSupported,
            ImageFormatsDiffer => ClError::ImageFormatMismatch,
            ImageSize { .. } => ClError::InvalidImageSize,
            OutsideImage { .. } => ClError::InvalidValue,
            NotAnImage => ClError::InvalidMemObject,
            BadOption(_) => ClError::InvalidBuildOptions,
            BuildFailed(_) => ClError::BuildProgramFailure,
            LinkFailed(_) => ClError::LinkProgramFailure,
            ForeignBinary => ClError::InvalidBinary,
            NotBuilt => ClError::InvalidProgramExecutable,
            NoSuchKernel { .. } => ClError::InvalidKernelName,
            ArgumentIndex { .. } => ClError::InvalidArgIndex,
            Argument(_, mistake) => mistake.error(),
            ArgumentNotSet(_) => ClError::InvalidKernelArgs,
            Dimensions(_) => ClError::InvalidWorkDimension,
            GlobalSize(_) | Launch(LimitViolation::TooLargeToSimulate { .. }) => {
                ClError::InvalidGlobalWorkSize
            }
            Launch(LimitViolation::BlockTooLong { .. }) => ClError::InvalidWorkItemSize,
            Launch(LimitViolation::OutOfResources { .. }) | LocalMemory { .. } => {
                ClError::OutOfResources
            }
            Launch(_) => ClError::InvalidWorkGroupSize,
            NotAUserEvent => ClError::InvalidEvent,
            WaitedForFailure => ClError::ExecStatusErrorForEventsInWaitList,
            NoProfiling | NotComplete => ClError::ProfilingInfoNotAvailable,
        }
    }

    /// The kind of object that the call was given a null handle for.
    pub fn null_handle(&self) -> Option<Kind> {
        match self {
            ClRefusal::BadHandle(bad) | ClRefusal::BadWaitList(bad) => {
                matches!(bad.found, Found::Null).then_some(bad.wanted)
            }
            _ => None,
        }
    }

    /// Whether programs ask such a thing only to learn whether there is an answer.
    pub fn is_a_probe(&self) -> bool {
        matches!(self, ClRefusal::UnknownQuery(_))
    }
}

impl Refusal for ClRefusal {
    fn error_name(&self) -> &'static str {
        self.error().name()
    }

    fn is_about_wrong_memory(&self) -> bool {
        use ClRefusal::*;
        match self {
            BadHandle(bad) => {
                bad.wanted == Kind::Buffer
                    && matches!(bad.found, Found::ReleasedAt(_) | Found::NoHandle)
            }
            Argument(_, mistake) => matches!(mistake, ArgumentMistake::NotABuffer),
            HandleAsHostPointer | OutsideMapping => true,
            _ => false,
        }
    }

    fn words(&self) -> RefusalWords {
        use ClRefusal::*;
        match self {
            BadHandle(bad) | BadWaitList(bad) => bad.words(),
            UnevenWaitList => words(
                "its wait list and the count of its events disagree",
                "give `0, NULL` for no events, or a count above 0 and their array",
            ),
            OtherContext(kind) => words(
                format!("the {kind} belongs to another context than the queue"),
                "make them all from one context",
            ),
            TooManyObjects => words(
                "the program holds millions of OpenCL objects",
                "release each event with `clReleaseEvent` once it has been used",
            ),
            BadParameter(name) => words(
                format!("the value of its parameter `{name}` is not allowed"),
                "compare the arguments with the call's description, in order",
            ),
            UnknownProperty(name) => words(
                format!("the platform does not know the property {name:#x}"),
                "give pairs of a name and a value, and end the list with 0",
            ),
            UnknownQuery(name) => words(
                format!("OpenCL 1.2 has no query {name:#x} for this call"),
                "ask only what the platform's version and extensions have",
            ),
            AnswerTooLong { bytes, room } => words(
                format!(
                    "the answer takes {}, and it is given room for {room}",
                    count(*bytes, "byte")
                ),
                "give a variable of the query's own type, or ask for the size first",
            ),
            Lacking(feature) => words(
                format!("warpscope's platform does not have {feature}"),
                "keep to OpenCL 1.2's buffers and images, and programs built from source",
            ),
            UnknownDeviceType => words("that is no type of device", "ask for `CL_DEVICE_TYPE_GPU`"),
            NoSuchDevice => words(
                "warpscope's one device is a GPU, and another type was asked for",
                "ask for `CL_DEVICE_TYPE_GPU` or `CL_DEVICE_TYPE_DEFAULT`",
            ),
            BufferSize(bytes) => words(
                format!(
                    "a buffer must have from 1 to {} bytes, not {}",
                    grouped(AddressSpace::DEVICE_BYTES),
                    grouped(*bytes)
                ),
                "check how the size is worked out: a negative `int` becomes a huge `size_t`",
            ),
            OutOfMemory(bytes) | NoRoomToMap(bytes) => words(
                format!("there is no room for {} more", count(*bytes, "byte")),
                "release the buffers that are no longer needed, or use a smaller size",
            ),
            TooManyBuffers => words(
                format!(
                    "warpscope allows {} live allocations, and the program has them all",
                    grouped(AddressSpace::MOST_LIVE_ALLOCATIONS)
                ),
                "release the buffers that are no longer needed, or make one large buffer and \
                 divide it",
            ),
            ConflictingFlags => words(
                "its flags contradict each other, or those of the buffer that it is part of",
                "choose one kind of access for kernels, one for the host, and one use of the \
                 host's pointer",
            ),
            HostPointerWithoutFlag => words(
                "it is given a host pointer, but no flag that says what to do with it",
                "add `CL_MEM_COPY_HOST_PTR` to the flags, or pass `NULL`",
            ),
            FlagWithoutHostPointer => words(
                "its flags ask for the host's data, but the host pointer is null",
                "pass the array, or leave out `CL_MEM_COPY_HOST_PTR` and `CL_MEM_USE_HOST_PTR`",
            ),
            SubBufferOfSubBuffer => words(
                "a sub-buffer cannot have one of its own",
                "make it from the whole buffer, and add the two origins",
            ),
            MisalignedSubBuffer(origin) => words(
                format!(
                    "a sub-buffer must start at a multiple of {SUB_BUFFER_ALIGNMENT} bytes, not \
                     at {origin}"
                ),
                "round the origin down, or pass the whole buffer and an offset to the kernel",
            ),
            OutsideBuffer { end, size, made_at } => labelled(
                words(
                    format!(
                        "it reaches to byte {} of a buffer that has {}",
                        grouped(*end),
                        grouped(*size)
                    ),
                    "sizes and offsets are in bytes, as in `n * sizeof(float)`: check this one, \
                     and the buffer's",
                ),
                made_at,
                format!("{} on the device", count(*size, "byte")),
            ),
            OutsideMapping => words(
                "its host pointer leads outside a buffer's mapping, or into that of a released \
                 buffer",
                "keep the copy inside the mapped bytes, and release the buffer only after their \
                 last use",
            ),
            HandleAsHostPointer => words(
                "it is given an OpenCL object where the host's array belongs",
                "pass the array itself; between two buffers, copy with `clEnqueueCopyBuffer`",
            ),
            HostAccessDenied => words(
                "the buffer's `CL_MEM_HOST_...` flag forbids the host this access",
                "make the buffer without that flag",
            ),
            Overlap => words(
                "its source and its target overlap",
                "copy through another buffer",
            ),
            NotMapped => words(
                "that pointer is not a mapping of this buffer",
                "unmap each pointer that `clEnqueueMapBuffer` gave, unchanged and just once",
            ),
            ImageFormat => words(
                "the device has no images of this format",
                "use `CL_R`, `CL_RG` or `CL_RGBA`; three colours need a fourth channel, as on a \
                 GPU",
            ),
            ImageFormatsDiffer => words(
                "the two images have different formats",
                "convert the texels with a kernel",
            ),
            ImageSize { length, limit } => words(
                format!(
                    "that side of an image must have from 1 to {} texels, not {}",
                    grouped(*limit),
                    grouped(*length)
                ),
                "set the size for each dimension that the image has, in texels",
            ),
            OutsideImage { size } => words(
                format!("its region is empty, or leaves an image whose size is {size}"),
                "give the origin and the region in texels, with 0 and 1 for a dimension that is \
                 not used",
            ),
            NotAnImage => words(
                "it is given a buffer where an image belongs",
                "use the call for buffers",
            ),
            BadOption(error) => words(error.reason(), "write options such as `-D N=4 -I include`"),
            BuildFailed(error) | LinkFailed(error) => build_words(error),
            ForeignBinary => words(
                "warpscope did not make this binary",
                "build from the source, with `clCreateProgramWithSource`",
            ),
            NotBuilt => words(
                "the program has not been built",
                "call `clBuildProgram` first",
            ),
            HasKernels => words(
                "a program cannot be built again while it has kernels",
                "release its kernels first, or make another program",
            ),
            NoSuchKernel { name, known } => no_such_kernel(name, known),
            ArgumentIndex {
                kernel,
                index,
                parameters,
            } => words(
                format!(
                    "`{kernel}` has {}, so none has the index {index}",
                    count(*parameters, "parameter")
                ),
                "count the arguments from 0",
            ),
            Argument(parameter, mistake) => mistake.words(parameter),
            ArgumentNotSet(parameter) => words(
                format!("{} has not been set", parameter.describe()),
                format!(
                    "call `clSetKernelArg` with the index {} before the launch",
                    parameter.index
                ),
            ),
            Dimensions(number) => words(
                format!("a launch has 1, 2 or 3 dimensions, not {number}"),
                "give the length of the global size's array there",
            ),
            GlobalSize(size) => words(
                format!(
                    "a global size with its offset must be from 1 to 2³² - 1, not {}",
                    grouped(*size)
                ),
                "give an array of `size_t`, and not of `int`, with a size for each dimension",
            ),
            Launch(violation) => launch_words(violation),
            LocalMemory { bytes, limit } => words(
                format!(
                    "a work-group needs {} bytes of local memory, and the device has {}",
                    grouped(*bytes),
                    grouped(*limit)
                ),
                "size a local argument for one work-group, and not for the whole range",
            ),
            NotAUserEvent => words(
                "only a user event can be given a status",
                "make one with `clCreateUserEvent`",
            ),
            UserEventAlreadySet => words(
                "a user event can be given its status only once",
                "make a new event each time",
            ),
            WaitedForFailure => words(
                "it waits for a user event that was set to an error",
                "set the event to `CL_COMPLETE` to let its commands run",
            ),
            NoProfiling => words(
                "the event's queue does not keep times",
                "make the queue with `CL_QUEUE_PROFILING_ENABLE`",
            ),
            NotComplete => words(
                "the event's command has not run",
                "wait for it with `clWaitForEvents` first",
            ),
        }
    }
}

fn words(reason: impl Into<String>, fix: impl Into<String>) -> RefusalWords {
    RefusalWords {
        reason: reason.into(),
        fix: fix.into(),
        labels: Vec::new(),
    }
}

fn labelled(mut words: RefusalWords, site: &Site, text: String) -> RefusalWords {
    words.labels.push((site.clone(), text));
    words
}

impl BadHandle {
    fn words(&self) -> RefusalWords {
        let wanted = self.wanted;
        match &self.found {
            Found::Null => words(
                format!("its {wanted} is null"),
                format!("make the {wanted} first, and test the error that this gives"),
            ),
            Found::ReleasedAt(site) => labelled(
                words(
                    format!("its {wanted} has been released"),
                    "release it just once, after its last use",
                ),
                site,
                "released here".into(),
            ),
            Found::Other(kind) => words(
                format!("its {wanted} is really the program's {kind}"),
                "compare the arguments with the call's description, in order",
            ),
            Found::NoHandle => words(
                format!("what it is given as its {wanted} is none that OpenCL made"),
                format!("pass the {wanted} itself, once the call that makes it has succeeded"),
            ),
        }
    }
}

impl OptionError {
    pub fn reason(&self) -> String {
        match self {
            OptionError::UnclosedQuote => "its options have a quote that is not closed".into(),
            OptionError::MissingValue(flag) => format!("the option `{flag}` needs a value"),
            OptionError::Unknown(word) => format!("`{word}` is no option of OpenCL's compiler"),
        }
    }
}

impl Parameter {
    fn describe(&self) -> String {
        format!(
            "argument {} of `{}`, `{} {}`,",
            self.index, self.kernel, self.ty, self.name
        )
    }
}

impl ArgumentMistake {
    fn error(&self) -> ClError {
        match self {
            ArgumentMistake::Size { .. } | ArgumentMistake::LocalWithoutSize => {
                ClError::InvalidArgSize
            }
            ArgumentMistake::NoValue
            | ArgumentMistake::LocalWithValue
            | ArgumentMistake::OtherKindOfMemory => ClError::InvalidArgValue,
            ArgumentMistake::BufferByValue | ArgumentMistake::NotABuffer => {
                ClError::InvalidMemObject
            }
        }
    }

    fn words(&self, parameter: &Parameter) -> RefusalWords {
        const PASS_A_BUFFER: &str =
            "pass `sizeof(cl_mem), &buffer`, with a buffer from `clCreateBuffer`";
        const SIZE_LOCAL_MEMORY: &str = "pass the bytes that one work-group needs, and `NULL`";
        let argument = parameter.describe();
        match self {
            ArgumentMistake::Size { given, wanted } => {
                let reason = format!("{argument} takes {}, not {given}", count(*wanted, "byte"));
                if parameter.ty.is_pointer() {
                    return words(reason, PASS_A_BUFFER);
                }
                words(
                    reason,
                    format!(
                        "pass a variable of the kernel's own type, `{}`",
                        parameter.ty
                    ),
                )
            }
            ArgumentMistake::NoValue => words(
                format!("{argument} is given a null pointer"),
                "pass the address of its value",
            ),
            ArgumentMistake::LocalWithValue => words(
                format!("{argument} is local memory, which the host cannot fill"),
                SIZE_LOCAL_MEMORY,
            ),
            ArgumentMistake::LocalWithoutSize => words(
                format!("{argument} is given no bytes of local memory"),
                SIZE_LOCAL_MEMORY,
            ),
            ArgumentMistake::BufferByValue => words(
                format!("{argument} is given the buffer, and not its address"),
                PASS_A_BUFFER,
            ),
            ArgumentMistake::OtherKindOfMemory => words(
                format!("{argument} is given another kind of memory"),
                "pass a buffer for a pointer, and for an image one that has the parameter's \
                 dimensions",
            ),
            ArgumentMistake::NotABuffer => words(
                format!("{argument} is given the host's memory, which a kernel cannot use"),
                PASS_A_BUFFER,
            ),
        }
    }
}

/// The first error stands for them all, since the build log has the rest.
fn build_words(error: &Error) -> RefusalWords {
    const READ_THE_LOG: &str =
        "`clGetProgramBuildInfo` gives every error, as `CL_PROGRAM_BUILD_LOG`";
    let Some(first) = error.diagnostics.first() else {
        return words("the source does not compile", READ_THE_LOG);
    };
    let mut help = first.help.clone();
    help.push(READ_THE_LOG.into());
    let fix = help.join("\n");
    let Some(span) = first.span.filter(|&span| !error.sources.is_built_in(span)) else {
        return words(&first.message, fix);
    };
    let file = &error.sources.file(span.file).name;
    let line = error.sources.line(span);
    let place = CallSite::at_line("".into(), HostLine::new(file.into(), line), false);
    let reason = format!("{} ({file}:{line})", first.message);
    labelled(words(reason, fix), &place, "this does not compile".into())
}

fn no_such_kernel(name: &str, known: &[Name]) -> RefusalWords {
    let reason = format!("the program has no kernel `{name}`");
    if let Some(near) = closest(name, known.iter().map(Name::as_str)) {
        return words(reason, format!("did you mean `{near}`?"));
    }
    if known.is_empty() {
        return words(
            reason,
            "it has none at all: check that its source was read, and that each says `kernel`",
        );
    }
    let names = list(known.iter().map(|name| format!("`{name}`")));
    words(reason, format!("it has {names}"))
}

fn launch_words(violation: &LimitViolation) -> RefusalWords {
    match violation {
        LimitViolation::ZeroSize => words(
            "a local size cannot be 0",
            "give a size for each dimension, or `NULL` to leave it to the device",
        ),
        LimitViolation::TooManyThreadsInBlock { shape } => words(
            format!(
                "a work-group of {} work-items is over the limit of {}",
                grouped(shape.block.count()),
                grouped(MAX_BLOCK_THREADS)
            ),
            "use a smaller local size, such as 256 or 16 × 16; the global size counts all the \
             work-items",
        ),
        other => {
            let diagnostic = other.clone().into_diagnostic();
            words(diagnostic.message, diagnostic.help.join("\n"))
        }
    }
}
