#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <iostream>

const char* source = R"(
kernel void square(global int* x) {
    x[get_global_id(0)] *= x[get_global_id(0)];
})";

int main(int count, char**) {
    std::vector<int> values = {1, 2, 3, 4};
    cl::Buffer x(values.begin(), values.end(), false);
    cl::KernelFunctor<cl::Buffer> square(cl::Program(source, true), "square");
    square(cl::EnqueueArgs(cl::NDRange(3 + count)), x);
    cl::copy(x, values.begin(), values.end());
    std::cout << values[2] << ' ' << values[3] << '\n';
}
