// OpenCL's calls, in the order of the table through which an ICD loader reaches them. Whoever includes this defines:
//
// - WS_CALL(version, name, (parameters), arguments...), for a call that gives a status.
// - WS_CREATE(version, result, name, (parameters), arguments...), for one that gives an object. Its last parameter is
//   `status`.
// - WS_SPECIAL(version, result, name, (parameters)), for one that the runtime does not simply pass on.
// - WS_GAP(count), for places in that table which belong to extensions that warpscope does not have.
//
// The version is the one that brought the call in, which a loader makes part of its symbol.

WS_CALL(1.0, clGetPlatformIDs, (cl_uint room, cl_platform_id* platforms, cl_uint* count), room, platforms, count)
WS_CALL(1.0, clGetPlatformInfo, (cl_platform_id platform, cl_uint query, size_t room, void* answer, size_t* length),
    platform, query, room, answer, length)
WS_CALL(1.0, clGetDeviceIDs, (cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* devices,
    cl_uint* count), platform, type, room, devices, count)
WS_CALL(1.0, clGetDeviceInfo, (cl_device_id device, cl_uint query, size_t room, void* answer, size_t* length), device,
    query, room, answer, length)
WS_CREATE(1.0, cl_context, clCreateContext, (const cl_context_properties* properties, cl_uint device_count,
    const cl_device_id* devices, cl_context_notify notify, void* data, cl_int* status), properties, device_count,
    devices, notify, data)
WS_CREATE(1.0, cl_context, clCreateContextFromType, (const cl_context_properties* properties, cl_device_type type,
    cl_context_notify notify, void* data, cl_int* status), properties, type, notify, data)
WS_CALL(1.0, clRetainContext, (cl_context context), context)
WS_CALL(1.0, clReleaseContext, (cl_context context), context)
WS_CALL(1.0, clGetContextInfo, (cl_context context, cl_uint query, size_t room, void* answer, size_t* length), context,
    query, room, answer, length)
WS_CREATE(1.0, cl_command_queue, clCreateCommandQueue, (cl_context context, cl_device_id device,
    cl_command_queue_properties properties, cl_int* status), context, device, properties)
WS_CALL(1.0, clRetainCommandQueue, (cl_command_queue queue), queue)
WS_CALL(1.0, clReleaseCommandQueue, (cl_command_queue queue), queue)
WS_CALL(1.0, clGetCommandQueueInfo, (cl_command_queue queue, cl_uint query, size_t room, void* answer, size_t* length),
    queue, query, room, answer, length)
WS_CALL(1.0, clSetCommandQueueProperty, (cl_command_queue queue, cl_command_queue_properties properties, cl_bool enable,
    cl_command_queue_properties* old), queue, properties, enable, old)
WS_CREATE(1.0, cl_mem, clCreateBuffer, (cl_context context, cl_mem_flags flags, size_t size, void* host,
    cl_int* status), context, flags, size, host)
WS_CREATE(1.0, cl_mem, clCreateImage2D, (cl_context context, cl_mem_flags flags, const cl_image_format* format,
    size_t width, size_t height, size_t row_pitch, void* host, cl_int* status), context, flags, format, width, height,
    row_pitch, host)
WS_CREATE(1.0, cl_mem, clCreateImage3D, (cl_context context, cl_mem_flags flags, const cl_image_format* format,
    size_t width, size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void* host, cl_int* status),
    context, flags, format, width, height, depth, row_pitch, slice_pitch, host)
WS_CALL(1.0, clRetainMemObject, (cl_mem buffer), buffer)
WS_CALL(1.0, clReleaseMemObject, (cl_mem buffer), buffer)
WS_CALL(1.0, clGetSupportedImageFormats, (cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint room,
    cl_image_format* formats, cl_uint* count), context, flags, type, room, formats, count)
WS_CALL(1.0, clGetMemObjectInfo, (cl_mem buffer, cl_uint query, size_t room, void* answer, size_t* length), buffer,
    query, room, answer, length)
WS_CALL(1.0, clGetImageInfo, (cl_mem image, cl_uint query, size_t room, void* answer, size_t* length), image, query,
    room, answer, length)
WS_CREATE(1.0, cl_sampler, clCreateSampler, (cl_context context, cl_bool is_normalized, cl_addressing_mode addressing,
    cl_filter_mode filter, cl_int* status), context, is_normalized, addressing, filter)
WS_CALL(1.0, clRetainSampler, (cl_sampler sampler), sampler)
WS_CALL(1.0, clReleaseSampler, (cl_sampler sampler), sampler)
WS_CALL(1.0, clGetSamplerInfo, (cl_sampler sampler, cl_uint query, size_t room, void* answer, size_t* length), sampler,
    query, room, answer, length)
WS_CREATE(1.0, cl_program, clCreateProgramWithSource, (cl_context context, cl_uint count, const char** texts,
    const size_t* lengths, cl_int* status), context, count, texts, lengths)
WS_CREATE(1.0, cl_program, clCreateProgramWithBinary, (cl_context context, cl_uint device_count,
    const cl_device_id* devices, const size_t* lengths, const unsigned char** binaries, cl_int* statuses,
    cl_int* status), context, device_count, devices, lengths, binaries, statuses)
WS_CALL(1.0, clRetainProgram, (cl_program program), program)
WS_CALL(1.0, clReleaseProgram, (cl_program program), program)
WS_CALL(1.0, clBuildProgram, (cl_program program, cl_uint device_count, const cl_device_id* devices,
    const char* options, cl_program_notify notify, void* data), program, device_count, devices, options, notify, data)
WS_CALL(1.0, clUnloadCompiler, (void), 0)
WS_CALL(1.0, clGetProgramInfo, (cl_program program, cl_uint query, size_t room, void* answer, size_t* length), program,
    query, room, answer, length)
WS_CALL(1.0, clGetProgramBuildInfo, (cl_program program, cl_device_id device, cl_uint query, size_t room, void* answer,
    size_t* length), program, device, query, room, answer, length)
WS_CREATE(1.0, cl_kernel, clCreateKernel, (cl_program program, const char* name, cl_int* status), program, name)
WS_CALL(1.0, clCreateKernelsInProgram, (cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count), program,
    room, kernels, count)
WS_CALL(1.0, clRetainKernel, (cl_kernel kernel), kernel)
WS_CALL(1.0, clReleaseKernel, (cl_kernel kernel), kernel)
WS_CALL(1.0, clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void* value), kernel, index, size,
    value)
WS_CALL(1.0, clGetKernelInfo, (cl_kernel kernel, cl_uint query, size_t room, void* answer, size_t* length), kernel,
    query, room, answer, length)
WS_CALL(1.0, clGetKernelWorkGroupInfo, (cl_kernel kernel, cl_device_id device, cl_uint query, size_t room, void* answer,
    size_t* length), kernel, device, query, room, answer, length)
WS_CALL(1.0, clWaitForEvents, (cl_uint count, const cl_event* events), count, events)
WS_CALL(1.0, clGetEventInfo, (cl_event event, cl_uint query, size_t room, void* answer, size_t* length), event, query,
    room, answer, length)
WS_CALL(1.0, clRetainEvent, (cl_event event), event)
WS_CALL(1.0, clReleaseEvent, (cl_event event), event)
WS_CALL(1.0, clGetEventProfilingInfo, (cl_event event, cl_uint query, size_t room, void* answer, size_t* length), event,
    query, room, answer, length)
WS_CALL(1.0, clFlush, (cl_command_queue queue), queue)
WS_CALL(1.0, clFinish, (cl_command_queue queue), queue)
WS_CALL(1.0, clEnqueueReadBuffer, (cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
    void* host, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, buffer, blocks, offset, size, host,
    waits, wait_list, event)
WS_CALL(1.0, clEnqueueWriteBuffer, (cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
    const void* host, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, buffer, blocks, offset, size,
    host, waits, wait_list, event)
WS_CALL(1.0, clEnqueueCopyBuffer, (cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
    size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, from, to, from_offset, to_offset,
    size, waits, wait_list, event)
WS_CALL(1.0, clEnqueueReadImage, (cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t* origin,
    const size_t* region, size_t row_pitch, size_t slice_pitch, void* host, cl_uint waits, const cl_event* wait_list,
    cl_event* event), queue, image, blocks, origin, region, row_pitch, slice_pitch, host, waits, wait_list, event)
WS_CALL(1.0, clEnqueueWriteImage, (cl_command_queue queue, cl_mem image, cl_bool blocks, const size_t* origin,
    const size_t* region, size_t row_pitch, size_t slice_pitch, const void* host, cl_uint waits,
    const cl_event* wait_list, cl_event* event), queue, image, blocks, origin, region, row_pitch, slice_pitch, host,
    waits, wait_list, event)
WS_CALL(1.0, clEnqueueCopyImage, (cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin,
    const size_t* to_origin, const size_t* region, cl_uint waits, const cl_event* wait_list, cl_event* event), queue,
    from, to, from_origin, to_origin, region, waits, wait_list, event)
WS_CALL(1.0, clEnqueueCopyImageToBuffer, (cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
    const size_t* region, size_t offset, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, image,
    buffer, origin, region, offset, waits, wait_list, event)
WS_CALL(1.0, clEnqueueCopyBufferToImage, (cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
    const size_t* origin, const size_t* region, cl_uint waits, const cl_event* wait_list, cl_event* event), queue,
    buffer, image, offset, origin, region, waits, wait_list, event)
WS_CREATE(1.0, void*, clEnqueueMapBuffer, (cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
    size_t offset, size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event, cl_int* status), queue,
    buffer, blocks, flags, offset, size, waits, wait_list, event)
WS_CREATE(1.0, void*, clEnqueueMapImage, (cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
    const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch, cl_uint waits,
    const cl_event* wait_list, cl_event* event, cl_int* status), queue, image, blocks, flags, origin, region, row_pitch,
    slice_pitch, waits, wait_list, event)
WS_CALL(1.0, clEnqueueUnmapMemObject, (cl_command_queue queue, cl_mem buffer, void* mapped, cl_uint waits,
    const cl_event* wait_list, cl_event* event), queue, buffer, mapped, waits, wait_list, event)
WS_CALL(1.0, clEnqueueNDRangeKernel, (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
    const size_t* offset, const size_t* global_size, const size_t* local_size, cl_uint waits, const cl_event* wait_list,
    cl_event* event), queue, kernel, dimensions, offset, global_size, local_size, waits, wait_list, event)
WS_CALL(1.0, clEnqueueTask, (cl_command_queue queue, cl_kernel kernel, cl_uint waits, const cl_event* wait_list,
    cl_event* event), queue, kernel, waits, wait_list, event)
WS_CALL(1.0, clEnqueueNativeKernel, (cl_command_queue queue, cl_native_kernel function, void* arguments, size_t size,
    cl_uint count, const cl_mem* buffers, const void** places, cl_uint waits, const cl_event* wait_list,
    cl_event* event), queue, function, arguments, size, count, buffers, places, waits, wait_list, event)
WS_CALL(1.0, clEnqueueMarker, (cl_command_queue queue, cl_event* event), queue, event)
WS_CALL(1.0, clEnqueueWaitForEvents, (cl_command_queue queue, cl_uint count, const cl_event* events), queue, count,
    events)
WS_CALL(1.0, clEnqueueBarrier, (cl_command_queue queue), queue)
WS_SPECIAL(1.0, void*, clGetExtensionFunctionAddress, (const char* name))
WS_CREATE(1.0, cl_mem, clCreateFromGLBuffer, (cl_context context, cl_mem_flags flags, cl_GLuint name, cl_int* status),
    context, flags, name)
WS_CREATE(1.0, cl_mem, clCreateFromGLTexture2D, (cl_context context, cl_mem_flags flags, cl_GLenum target,
    cl_GLint level, cl_GLuint name, cl_int* status), context, flags, target, level, name)
WS_CREATE(1.0, cl_mem, clCreateFromGLTexture3D, (cl_context context, cl_mem_flags flags, cl_GLenum target,
    cl_GLint level, cl_GLuint name, cl_int* status), context, flags, target, level, name)
WS_CREATE(1.0, cl_mem, clCreateFromGLRenderbuffer, (cl_context context, cl_mem_flags flags, cl_GLuint name,
    cl_int* status), context, flags, name)
WS_CALL(1.0, clGetGLObjectInfo, (cl_mem buffer, cl_gl_object_type* type, cl_GLuint* name), buffer, type, name)
WS_CALL(1.0, clGetGLTextureInfo, (cl_mem image, cl_uint query, size_t room, void* answer, size_t* length), image, query,
    room, answer, length)
WS_CALL(1.0, clEnqueueAcquireGLObjects, (cl_command_queue queue, cl_uint count, const cl_mem* buffers, cl_uint waits,
    const cl_event* wait_list, cl_event* event), queue, count, buffers, waits, wait_list, event)
WS_CALL(1.0, clEnqueueReleaseGLObjects, (cl_command_queue queue, cl_uint count, const cl_mem* buffers, cl_uint waits,
    const cl_event* wait_list, cl_event* event), queue, count, buffers, waits, wait_list, event)
WS_CALL(1.0, clGetGLContextInfoKHR, (const cl_context_properties* properties, cl_uint query, size_t room, void* answer,
    size_t* length), properties, query, room, answer, length)
WS_GAP(6) // Direct3D 10
WS_CALL(1.1, clSetEventCallback, (cl_event event, cl_int status, cl_event_notify notify, void* data), event, status,
    notify, data)
WS_CREATE(1.1, cl_mem, clCreateSubBuffer, (cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
    const void* region, cl_int* status), buffer, flags, type, region)
WS_CALL(1.1, clSetMemObjectDestructorCallback, (cl_mem buffer, cl_mem_notify notify, void* data), buffer, notify, data)
WS_CREATE(1.1, cl_event, clCreateUserEvent, (cl_context context, cl_int* status), context)
WS_CALL(1.1, clSetUserEventStatus, (cl_event event, cl_int status), event, status)
WS_CALL(1.1, clEnqueueReadBufferRect, (cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t* origin,
    const size_t* other_origin, const size_t* region, size_t row_pitch, size_t slice_pitch, size_t other_row_pitch,
    size_t other_slice_pitch, void* host, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, buffer,
    blocks, origin, other_origin, region, row_pitch, slice_pitch, other_row_pitch, other_slice_pitch, host, waits,
    wait_list, event)
WS_CALL(1.1, clEnqueueWriteBufferRect, (cl_command_queue queue, cl_mem buffer, cl_bool blocks, const size_t* origin,
    const size_t* other_origin, const size_t* region, size_t row_pitch, size_t slice_pitch, size_t other_row_pitch,
    size_t other_slice_pitch, const void* host, cl_uint waits, const cl_event* wait_list, cl_event* event), queue,
    buffer, blocks, origin, other_origin, region, row_pitch, slice_pitch, other_row_pitch, other_slice_pitch, host,
    waits, wait_list, event)
WS_CALL(1.1, clEnqueueCopyBufferRect, (cl_command_queue queue, cl_mem from, cl_mem to, const size_t* origin,
    const size_t* other_origin, const size_t* region, size_t row_pitch, size_t slice_pitch, size_t other_row_pitch,
    size_t other_slice_pitch, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, from, to, origin,
    other_origin, region, row_pitch, slice_pitch, other_row_pitch, other_slice_pitch, waits, wait_list, event)
WS_GAP(4) // The early form of sub-devices, and events from OpenGL
WS_CALL(1.2, clCreateSubDevices, (cl_device_id device, const cl_device_partition_property* properties, cl_uint room,
    cl_device_id* devices, cl_uint* count), device, properties, room, devices, count)
WS_CALL(1.2, clRetainDevice, (cl_device_id device), device)
WS_CALL(1.2, clReleaseDevice, (cl_device_id device), device)
WS_CREATE(1.2, cl_mem, clCreateImage, (cl_context context, cl_mem_flags flags, const cl_image_format* format,
    const cl_image_desc* description, void* host, cl_int* status), context, flags, format, description, host)
WS_CREATE(1.2, cl_program, clCreateProgramWithBuiltInKernels, (cl_context context, cl_uint device_count,
    const cl_device_id* devices, const char* names, cl_int* status), context, device_count, devices, names)
WS_CALL(1.2, clCompileProgram, (cl_program program, cl_uint device_count, const cl_device_id* devices,
    const char* options, cl_uint header_count, const cl_program* headers, const char** header_names,
    cl_program_notify notify, void* data), program, device_count, devices, options, header_count, headers, header_names,
    notify, data)
WS_CREATE(1.2, cl_program, clLinkProgram, (cl_context context, cl_uint device_count, const cl_device_id* devices,
    const char* options, cl_uint count, const cl_program* programs, cl_program_notify notify, void* data,
    cl_int* status), context, device_count, devices, options, count, programs, notify, data)
WS_CALL(1.2, clUnloadPlatformCompiler, (cl_platform_id platform), platform)
WS_CALL(1.2, clGetKernelArgInfo, (cl_kernel kernel, cl_uint index, cl_uint query, size_t room, void* answer,
    size_t* length), kernel, index, query, room, answer, length)
WS_CALL(1.2, clEnqueueFillBuffer, (cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
    size_t offset, size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, buffer, pattern,
    pattern_size, offset, size, waits, wait_list, event)
WS_CALL(1.2, clEnqueueFillImage, (cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin,
    const size_t* region, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, image, colour, origin,
    region, waits, wait_list, event)
WS_CALL(1.2, clEnqueueMigrateMemObjects, (cl_command_queue queue, cl_uint count, const cl_mem* buffers,
    cl_mem_migration_flags flags, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, count, buffers,
    flags, waits, wait_list, event)
WS_CALL(1.2, clEnqueueMarkerWithWaitList, (cl_command_queue queue, cl_uint waits, const cl_event* wait_list,
    cl_event* event), queue, waits, wait_list, event)
WS_CALL(1.2, clEnqueueBarrierWithWaitList, (cl_command_queue queue, cl_uint waits, const cl_event* wait_list,
    cl_event* event), queue, waits, wait_list, event)
WS_SPECIAL(1.2, void*, clGetExtensionFunctionAddressForPlatform, (cl_platform_id platform, const char* name))
WS_CREATE(1.2, cl_mem, clCreateFromGLTexture, (cl_context context, cl_mem_flags flags, cl_GLenum target, cl_GLint level,
    cl_GLuint name, cl_int* status), context, flags, target, level, name)
WS_GAP(14) // Direct3D 11, DirectX 9 and EGL
WS_CREATE(2.0, cl_command_queue, clCreateCommandQueueWithProperties, (cl_context context, cl_device_id device,
    const cl_queue_properties* properties, cl_int* status), context, device, properties)
WS_CREATE(2.0, cl_mem, clCreatePipe, (cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint packets,
    const cl_pipe_properties* properties, cl_int* status), context, flags, packet_size, packets, properties)
WS_CALL(2.0, clGetPipeInfo, (cl_mem pipe, cl_uint query, size_t room, void* answer, size_t* length), pipe, query, room,
    answer, length)
WS_SPECIAL(2.0, void*, clSVMAlloc, (cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment))
WS_SPECIAL(2.0, void, clSVMFree, (cl_context context, void* memory))
WS_CALL(2.0, clEnqueueSVMFree, (cl_command_queue queue, cl_uint count, void** pointers, cl_svm_free_notify notify,
    void* data, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, count, pointers, notify, data, waits,
    wait_list, event)
WS_CALL(2.0, clEnqueueSVMMemcpy, (cl_command_queue queue, cl_bool blocks, void* to, const void* from, size_t size,
    cl_uint waits, const cl_event* wait_list, cl_event* event), queue, blocks, to, from, size, waits, wait_list, event)
WS_CALL(2.0, clEnqueueSVMMemFill, (cl_command_queue queue, void* to, const void* pattern, size_t pattern_size,
    size_t size, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, to, pattern, pattern_size, size,
    waits, wait_list, event)
WS_CALL(2.0, clEnqueueSVMMap, (cl_command_queue queue, cl_bool blocks, cl_map_flags flags, void* memory, size_t size,
    cl_uint waits, const cl_event* wait_list, cl_event* event), queue, blocks, flags, memory, size, waits, wait_list,
    event)
WS_CALL(2.0, clEnqueueSVMUnmap, (cl_command_queue queue, void* memory, cl_uint waits, const cl_event* wait_list,
    cl_event* event), queue, memory, waits, wait_list, event)
WS_CREATE(2.0, cl_sampler, clCreateSamplerWithProperties, (cl_context context, const cl_sampler_properties* properties,
    cl_int* status), context, properties)
WS_CALL(2.0, clSetKernelArgSVMPointer, (cl_kernel kernel, cl_uint index, const void* value), kernel, index, value)
WS_CALL(2.0, clSetKernelExecInfo, (cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value), kernel,
    name, size, value)
WS_CALL(2.0, clGetKernelSubGroupInfoKHR, (cl_kernel kernel, cl_device_id device, cl_uint query, size_t input_size,
    const void* input, size_t room, void* answer, size_t* length), kernel, device, query, input_size, input, room,
    answer, length)
WS_CREATE(2.1, cl_kernel, clCloneKernel, (cl_kernel kernel, cl_int* status), kernel)
WS_CREATE(2.1, cl_program, clCreateProgramWithIL, (cl_context context, const void* code, size_t length, cl_int* status),
    context, code, length)
WS_CALL(2.1, clEnqueueSVMMigrateMem, (cl_command_queue queue, cl_uint count, const void** pointers, const size_t* sizes,
    cl_mem_migration_flags flags, cl_uint waits, const cl_event* wait_list, cl_event* event), queue, count, pointers,
    sizes, flags, waits, wait_list, event)
WS_CALL(2.1, clGetDeviceAndHostTimer, (cl_device_id device, cl_ulong* on_device, cl_ulong* on_host), device, on_device,
    on_host)
WS_CALL(2.1, clGetHostTimer, (cl_device_id device, cl_ulong* on_host), device, on_host)
WS_CALL(2.1, clGetKernelSubGroupInfo, (cl_kernel kernel, cl_device_id device, cl_uint query, size_t input_size,
    const void* input, size_t room, void* answer, size_t* length), kernel, device, query, input_size, input, room,
    answer, length)
WS_CALL(2.1, clSetDefaultDeviceCommandQueue, (cl_context context, cl_device_id device, cl_command_queue queue), context,
    device, queue)
WS_CALL(2.2, clSetProgramReleaseCallback, (cl_program program, cl_program_notify notify, void* data), program, notify,
    data)
WS_CALL(2.2, clSetProgramSpecializationConstant, (cl_program program, cl_uint id, size_t size, const void* value),
    program, id, size, value)
WS_CREATE(3.0, cl_mem, clCreateBufferWithProperties, (cl_context context, const cl_mem_properties* properties,
    cl_mem_flags flags, size_t size, void* host, cl_int* status), context, properties, flags, size, host)
WS_CREATE(3.0, cl_mem, clCreateImageWithProperties, (cl_context context, const cl_mem_properties* properties,
    cl_mem_flags flags, const cl_image_format* format, const cl_image_desc* description, void* host, cl_int* status),
    context, properties, flags, format, description, host)
WS_CALL(3.0, clSetContextDestructorCallback, (cl_context context, cl_context_destructor_notify notify, void* data),
    context, notify, data)

#undef WS_CALL
#undef WS_CREATE
#undef WS_SPECIAL
#undef WS_GAP
