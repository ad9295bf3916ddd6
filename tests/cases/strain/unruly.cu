// Misbehaves in the way that its argument names.
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

__global__ void add(int* x) { *x += 1; }

__global__ void chatter() {
    for (;;) printf("thread %d\n", threadIdx.x);
}

int added(int value) {
    int* x;
    cudaMalloc(&x, sizeof value);
    cudaMemcpy(x, &value, sizeof value, cudaMemcpyHostToDevice);
    add<<<1, 1>>>(x);
    cudaMemcpy(&value, x, sizeof value, cudaMemcpyDeviceToHost);
    cudaFree(x);
    return value;
}

void use_forks() {
    added(0);
    for (int child = 0; child < 3; child++) {
        if (fork() == 0) exit(added(child) != child + 1);
    }
    int right = 0;
    for (int status; wait(&status) > 0;) right += status == 0;
    printf("%d of %d\n", right, added(2));
}

void* count_up(void* counter) {
    for (int step = 0; step < 10; step++) *(int*)counter = added(*(int*)counter);
    return nullptr;
}

void use_threads() {
    pthread_t threads[8];
    int counters[8];
    for (int index = 0; index < 8; index++) {
        counters[index] = 100 * index;
        pthread_create(&threads[index], nullptr, count_up, &counters[index]);
    }
    int right = 0;
    for (int index = 0; index < 8; index++) {
        pthread_join(threads[index], nullptr);
        right += counters[index] == 100 * index + 10;
    }
    printf("%d of 8\n", right);
}

int recurse(int depth) {
    volatile char frame[1000] = {(char)depth};
    return depth < 0 ? 0 : recurse(depth + 1) + frame[0];
}

void ask_for_too_much() {
    void* memory;
    puts(cudaGetErrorString(cudaMalloc(&memory, size_t(1) << 40)));
    puts(cudaGetErrorString(cudaMallocManaged(&memory, size_t(-1))));
    puts(cudaGetErrorString(cudaMallocHost(&memory, size_t(1) << 36)));
}

int main(int, char** arguments) {
    const auto is = [&](const char* way) { return strcmp(arguments[1], way) == 0; };
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (is("fork")) use_forks();
    if (is("threads")) use_threads();
    if (is("recurse")) return recurse(added(0));
    if (is("memory")) ask_for_too_much();
    if (is("chatter")) {
        printf("%d\n", added(0));
        chatter<<<1, 32>>>();
        cudaDeviceSynchronize();
    }
    while (is("host-chatter")) printf("%d\n", added(1));
    if (is("endless")) {
        added(0);
        puts(getenv("WARPSCOPE_SOCKET"));
        for (;;) added(0);
    }
}
