// OpenCL's C API, for programs that run on warpscope.
//
// The platform is OpenCL 1.2. The types and calls of later versions are here too, since the C++ bindings name them.
#pragma once

#include <CL/cl_constants.h>
#include <CL/cl_platform.h>

typedef struct _cl_platform_id* cl_platform_id;
typedef struct _cl_device_id* cl_device_id;
typedef struct _cl_context* cl_context;
typedef struct _cl_command_queue* cl_command_queue;
typedef struct _cl_mem* cl_mem;
typedef struct _cl_program* cl_program;
typedef struct _cl_kernel* cl_kernel;
typedef struct _cl_event* cl_event;
typedef struct _cl_sampler* cl_sampler;

// Sets of flags.
typedef cl_ulong cl_bitfield;
typedef cl_bitfield cl_device_type, cl_device_fp_config, cl_device_exec_capabilities, cl_device_svm_capabilities,
    cl_device_affinity_domain, cl_device_atomic_capabilities, cl_device_device_enqueue_capabilities,
    cl_command_queue_properties, cl_mem_flags, cl_svm_mem_flags, cl_mem_migration_flags, cl_map_flags,
    cl_kernel_arg_type_qualifier;

// The items of lists that end in 0.
typedef cl_ulong cl_properties;
typedef cl_properties cl_queue_properties, cl_sampler_properties, cl_mem_properties;
typedef intptr_t cl_context_properties, cl_device_partition_property, cl_pipe_properties;

// Queries.
typedef cl_uint cl_platform_info, cl_device_info, cl_context_info, cl_command_queue_info, cl_mem_info, cl_image_info,
    cl_sampler_info, cl_pipe_info, cl_program_info, cl_program_build_info, cl_kernel_info, cl_kernel_arg_info,
    cl_kernel_work_group_info, cl_kernel_sub_group_info, cl_kernel_exec_info, cl_event_info, cl_profiling_info,
    cl_gl_texture_info, cl_gl_context_info;

// Choices.
typedef cl_uint cl_bool, cl_device_mem_cache_type, cl_device_local_mem_type, cl_channel_order, cl_channel_type,
    cl_mem_object_type, cl_buffer_create_type, cl_addressing_mode, cl_filter_mode, cl_program_binary_type,
    cl_kernel_arg_address_qualifier, cl_kernel_arg_access_qualifier, cl_command_type, cl_gl_object_type;
typedef cl_int cl_build_status;

typedef unsigned int cl_GLuint, cl_GLenum;
typedef int cl_GLint;

typedef struct _cl_buffer_region {
    size_t origin, size;
} cl_buffer_region;

typedef struct _cl_image_format {
    cl_channel_order image_channel_order;
    cl_channel_type image_channel_data_type;
} cl_image_format;

typedef struct _cl_image_desc {
    cl_mem_object_type image_type;
    size_t image_width, image_height, image_depth, image_array_size, image_row_pitch, image_slice_pitch;
    cl_uint num_mip_levels, num_samples;
    __extension__ union {
        cl_mem buffer, mem_object;
    };
} cl_image_desc;

// A version has 10 bits for its major number, 10 for its minor number and 12 for its patch.
typedef cl_uint cl_version;
#define CL_MAKE_VERSION(major, minor, patch) ((major) << 22 | (minor) << 12 | (patch))
#define CL_VERSION_MAJOR(version) ((version) >> 22)
#define CL_VERSION_MINOR(version) ((version) >> 12 & 0x3FF)
#define CL_VERSION_PATCH(version) ((version) & 0xFFF)
#define CL_NAME_VERSION_MAX_NAME_SIZE 64

typedef struct _cl_name_version {
    cl_version version;
    char name[CL_NAME_VERSION_MAX_NAME_SIZE];
} cl_name_version;

#ifdef __cplusplus
extern "C" {
#endif

// The specification gives these callbacks no names.
typedef void (*cl_context_notify)(const char* message, const void* details, size_t length, void* data);
typedef void (*cl_context_destructor_notify)(cl_context context, void* data);
typedef void (*cl_program_notify)(cl_program program, void* data);
typedef void (*cl_event_notify)(cl_event event, cl_int status, void* data);
typedef void (*cl_mem_notify)(cl_mem buffer, void* data);
typedef void (*cl_svm_free_notify)(cl_command_queue queue, cl_uint count, void** pointers, void* data);
typedef void (*cl_native_kernel)(void* arguments);

#define WS_CALL(version, name, parameters, ...) cl_int name parameters;
#define WS_CREATE(version, result, name, parameters, ...) result name parameters;
#define WS_SPECIAL(version, result, name, parameters) result name parameters;
#define WS_GAP(count)
#include <CL/cl_calls.h>

#ifdef __cplusplus
}
#endif
