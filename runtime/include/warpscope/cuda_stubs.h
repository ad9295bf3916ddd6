/* What the host's half of a `.cu` file calls, once warpscope has taken the device code out of it.
 *
 * Each kernel becomes a stub that describes itself and passes on its arguments. `k<<<grid, block>>>(x)` becomes
 * `configure(grid, block), k(x)`. The layouts here are read by src/exec/cuda/kernels.rs, as 64-bit words. */
#pragma once

#include "../driver_types.h"

/* Only declared, for the initialisers of device constructors, which stay in the host's half. */
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;

namespace __warpscope {

/* The device code of one `.cu` file: its sources and how to read them. */
struct Module {
    const char* bytes;
    size_t length;
};

struct TemplateArgument {
    /* The compiler's name for `signature<T>`, which spells the type. Null after the last argument. */
    const char* signature;
    size_t is_value;
    long long value;
};

struct Kernel {
    const void* stub;
    const Module* module;
    const char* name;
    const char* file;
    size_t line;
    const TemplateArgument* template_arguments;
};

struct Argument {
    /* Null for a parameter with no name, which the kernel cannot use. */
    const void* bytes;
    size_t length;
};

struct Unnamed {};

/* One link in the list of every kernel in the program, by which a stub's address is traced to its kernel. */
struct Registration {
    explicit Registration(const Kernel* (*describe)());
    const Kernel* (*describe)();
    const Registration* next;
};

template <class T> const char* signature() { return __PRETTY_FUNCTION__; }
template <template <class...> class T> const char* signature() { return __PRETTY_FUNCTION__; }

template <class T> TemplateArgument type_argument() { return {signature<T>(), 0, 0}; }
template <template <class...> class T> TemplateArgument type_argument() { return {signature<T>(), 0, 0}; }
template <class T> TemplateArgument value_argument(T value) { return {signature<T>(), 1, (long long)value}; }

template <class T> Argument argument(const T& value) { return {(const void*)__builtin_addressof(value), sizeof value}; }
inline Argument argument(const Unnamed&) { return {nullptr, 0}; }

void configure(const char* file, int line, dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
void launch_configured(const Kernel* kernel, const Argument* arguments, size_t count);

/* A static member of a template is made before `main` for every instance, launched yet or not. */
template <class Stub> struct Registered {
    static const Registration registration;
};
template <class Stub> const Registration Registered<Stub>::registration(&Stub::describe);

template <class Stub, class... Parameters> void launch(const Parameters&... parameters) {
    (void)&Registered<Stub>::registration;
    const Argument arguments[] = {__warpscope::argument(parameters)..., {nullptr, 0}};
    launch_configured(Stub::describe(), arguments, sizeof...(parameters));
}

/* Ties a variable of the host's to the device's variable of that name. Gives the address of a managed one. */
void* register_variable(const Module* module, const char* name, const char* file, int line, const void* shadow,
                        size_t length, bool has_initializer, bool is_managed);

}

/* Defined at the end of each `.cu` file. */
namespace {
extern const __warpscope::Module __warpscope_module;
}
