//! Defines the OpenCL functions that `ocl` links against, and forwards each to the system's library if there is one.
//!
//! Only sizes matter to a forwarder, so every pointer and `size_t` is a `usize` here.

#![allow(non_snake_case)]

use std::sync::LazyLock;

use libloading::Library;

const LIBRARY_NAMES: [&str; 3] = ["libOpenCL.so.1", "libOpenCL.so", "OpenCL.dll"];
const INVALID_OPERATION: i32 = -59;

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: loading runs the library's initialisers, which is the point, and happens only in a worker process.
    let load = |name| unsafe { Library::new(name) }.ok();
    LIBRARY_NAMES.into_iter().find_map(load)
});

/// Each row is a function, and what it gives where the system has no OpenCL.
macro_rules! forward {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $missing:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($argument: $type),*) -> $result {
            type Function = unsafe extern "system" fn($($type),*) -> $result;
            let Some(library) = LIBRARY.as_ref() else {
                return $missing;
            };
            // SAFETY: the signature is the one in the OpenCL specification, and the arguments are the caller's own.
            unsafe {
                match library.get::<Function>(stringify!($name)) {
                    Ok(function) => function($($argument),*),
                    Err(_) => $missing,
                }
            }
        }
    )*};
}

/// Functions that give a status.
macro_rules! forward_status {
    ($($name:ident($($arguments:tt)*);)*) => { forward! { $($name($($arguments)*) -> i32 = INVALID_OPERATION;)* } };
}

/// Functions that take only an object.
macro_rules! forward_unary {
    ($($name:ident)*) => { forward_status! { $($name(object: usize);)* } };
}

/// Functions that ask an object one thing.
macro_rules! forward_query {
    ($($name:ident)*) => { forward_status! { $($name(object: usize, what: u32, size: usize, value: usize, written: usize);)* } };
}

forward_unary! {
    clRetainCommandQueue clRetainContext clRetainDevice clRetainEvent clRetainKernel clRetainMemObject clRetainProgram
    clReleaseCommandQueue clReleaseContext clReleaseDevice clReleaseEvent clReleaseKernel clReleaseMemObject
    clReleaseProgram clFinish
}

forward_query! {
    clGetPlatformInfo clGetDeviceInfo clGetContextInfo clGetCommandQueueInfo clGetProgramInfo clGetKernelInfo
    clGetMemObjectInfo clGetEventInfo clGetEventProfilingInfo
}

forward_status! {
    clGetPlatformIDs(entries: u32, platforms: usize, found: usize);
    clGetDeviceIDs(platform: usize, kind: u64, entries: u32, devices: usize, found: usize);
    clBuildProgram(program: usize, count: u32, devices: usize, options: usize, notify: usize, data: usize);
    clGetProgramBuildInfo(program: usize, device: usize, what: u32, size: usize, value: usize, written: usize);
    clSetKernelArg(kernel: usize, index: u32, size: usize, value: usize);
    clEnqueueNDRangeKernel(
        queue: usize, kernel: usize, rank: u32, offset: usize, global: usize, local: usize, waits: u32, list: usize, event: usize
    );
    clEnqueueWriteBuffer(
        queue: usize, buffer: usize, blocking: u32, offset: usize, size: usize, from: usize, waits: u32, list: usize, event: usize
    );
    clEnqueueReadBuffer(
        queue: usize, buffer: usize, blocking: u32, offset: usize, size: usize, into: usize, waits: u32, list: usize, event: usize
    );
}

forward! {
    clCreateContext(properties: usize, count: u32, devices: usize, notify: usize, data: usize, status: usize) -> usize = 0;
    clCreateCommandQueue(context: usize, device: usize, properties: u64, status: usize) -> usize = 0;
    clCreateBuffer(context: usize, flags: u64, size: usize, host: usize, status: usize) -> usize = 0;
    clCreateProgramWithSource(context: usize, count: u32, texts: usize, lengths: usize, status: usize) -> usize = 0;
    clCreateKernel(program: usize, name: usize, status: usize) -> usize = 0;
}

/// Functions that `ocl` names and the worker never reaches. Microsoft's linker wants each symbol even in code that it
/// then drops.
macro_rules! never_called {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "system" fn $name() {
            unreachable!("the worker needs a forwarder for {}", stringify!($name));
        }
    )*};
}

never_called! {
    clCompileProgram clCreateContextFromType clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromGLTexture
    clCreateFromGLTexture2D clCreateFromGLTexture3D clCreateImage clCreateKernelsInProgram clCreateProgramWithBinary
    clCreateProgramWithIL clCreateSampler clCreateSubBuffer clCreateUserEvent clEnqueueAcquireGLObjects
    clEnqueueBarrierWithWaitList clEnqueueCopyBuffer clEnqueueCopyBufferRect clEnqueueCopyBufferToImage
    clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueFillBuffer clEnqueueFillImage clEnqueueMapBuffer
    clEnqueueMapImage clEnqueueMarkerWithWaitList clEnqueueMigrateMemObjects clEnqueueNativeKernel
    clEnqueueReadBufferRect clEnqueueReadImage clEnqueueReleaseGLObjects clEnqueueTask clEnqueueUnmapMemObject
    clEnqueueWriteBufferRect clEnqueueWriteImage clFlush clGetExtensionFunctionAddressForPlatform
    clGetGLContextInfoKHR clGetImageInfo clGetKernelArgInfo clGetKernelWorkGroupInfo clGetSamplerInfo
    clGetSupportedImageFormats clLinkProgram clReleaseSampler clRetainSampler clSetEventCallback
    clSetMemObjectDestructorCallback clSetUserEventStatus clUnloadPlatformCompiler clWaitForEvents
}
