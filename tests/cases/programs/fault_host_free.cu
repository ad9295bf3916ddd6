// Device memory is given to the host's own free.
#include <cstdio>

#include <cstdlib>

int main() {
    int* x;
    cudaMalloc(&x, 128); // finding: wrong-memory
    free(x); // finding: wrong-memory
}
