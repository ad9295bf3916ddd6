//! The calls of the parts of OpenCL that the platform does not have. Each is refused by the part's name.

use super::Handler;

/// Each part, and its calls between spaces.
const PARTS: &[(&str, &str)] = &[
    (
        "sharing with OpenGL",
        "clCreateFromGLBuffer clCreateFromGLTexture clCreateFromGLTexture2D \
         clCreateFromGLTexture3D clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo \
         clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clGetGLContextInfoKHR",
    ),
    (
        "shared virtual memory",
        "clSVMAlloc clSVMFree clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill \
         clEnqueueSVMMap clEnqueueSVMUnmap clEnqueueSVMMigrateMem clSetKernelArgSVMPointer \
         clSetKernelExecInfo",
    ),
    ("pipes", "clCreatePipe clGetPipeInfo"),
    (
        "SPIR-V",
        "clCreateProgramWithIL clSetProgramSpecializationConstant clSetProgramReleaseCallback",
    ),
    (
        "native or built-in kernels",
        "clEnqueueNativeKernel clCreateProgramWithBuiltInKernels",
    ),
    ("sub-devices", "clCreateSubDevices"),
    ("queues on the device", "clSetDefaultDeviceCommandQueue"),
    (
        "a way to change a queue's properties",
        "clSetCommandQueueProperty",
    ),
    (
        "OpenCL 2.1's timers",
        "clGetDeviceAndHostTimer clGetHostTimer",
    ),
];

pub fn calls() -> impl Iterator<Item = (&'static str, Handler)> {
    PARTS.iter().flat_map(|&(part, names)| {
        names
            .split_whitespace()
            .map(move |name| (name, Handler::Lacks(part)))
    })
}
