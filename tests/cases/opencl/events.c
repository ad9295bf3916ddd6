// Two queues, an out-of-order queue, and user events, one of them set by another thread.
#include <pthread.h>
#include <unistd.h>

#include "lab.h"

static volatile int has_been_called;

static void note(cl_event event, cl_int status, void* data) { has_been_called = status == CL_COMPLETE; }

static void* set_later(void* event) {
    usleep(20000);
    clSetUserEventStatus(event, CL_COMPLETE);
    return NULL;
}

static int is_complete(cl_event event) {
    cl_int status;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status == CL_COMPLETE;
}

int main(void) {
    set_up();
    cl_kernel append = kernel_of("kernel void append(global int* x, int digit) { x[0] = 10 * x[0] + digit; }", "append");
    int value = 0;
    cl_mem x = ints(1, &value);
    clSetKernelArg(append, 0, sizeof x, &x);
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_command_queue unordered = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(context, NULL), first, second, third;
#define APPEND(queue, digit, count, waits, event) \
    value = digit, clSetKernelArg(append, 1, sizeof value, &value), clEnqueueTask(queue, append, count, waits, event)

    APPEND(queue, 1, 1, &gate, &first);
    APPEND(other, 2, 1, &first, &second);
    APPEND(unordered, 3, 1, &second, NULL);
    clEnqueueBarrierWithWaitList(unordered, 0, NULL, NULL);
    APPEND(unordered, 4, 0, NULL, NULL);
    clEnqueueMarkerWithWaitList(unordered, 0, NULL, &third);
    clSetEventCallback(first, CL_COMPLETE, note, NULL);
    printf("before the gate: %d %d\n", is_complete(first), has_been_called);

    pthread_t thread;
    pthread_create(&thread, NULL, set_later, gate);
    clFlush(queue);
    clFlush(other);
    clFlush(unordered);
    clEnqueueReadBuffer(other, x, CL_TRUE, 0, sizeof value, &value, 1, &third, NULL);
    pthread_join(thread, NULL);
    while (!has_been_called) usleep(1000);
    printf("after it: %d %d\n", is_complete(first), value);

    cl_ulong times[4];
    for (int i = 0; i < 4; i++) {
        clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_QUEUED + i, sizeof *times, times + i, NULL);
    }
    printf("in order: %d\n", times[0] <= times[1] && times[1] <= times[2] && times[2] < times[3]);
    printf("no times kept: %d\n", clGetEventProfilingInfo(second, CL_PROFILING_COMMAND_END, sizeof *times, times, NULL));
    return 0;
}
