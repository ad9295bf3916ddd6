// Pointers that one side stores and the other follows: rows of a matrix, a list in pinned memory, and a symbol.
#include <cstdio>

struct Node {
    int value;
    Node* next;
};

__device__ int* remembered;
__constant__ int weights[3] = {1, 2, 3};
__device__ int launches = 10;

__global__ void fill_rows(int** rows) {
    rows[blockIdx.x][threadIdx.x] = weights[blockIdx.x] * threadIdx.x;
    if (blockIdx.x == 2 && threadIdx.x == 0) {
        remembered = rows[2] + 5;
        launches++;
    }
}

__global__ void reverse(Node* head, Node** new_head) {
    Node* reversed = nullptr;
    while (head) {
        Node* next = head->next;
        head->next = reversed;
        reversed = head;
        head = next;
    }
    *new_head = reversed;
}

int main() {
    int *rows[3], **device_rows;
    for (int*& row : rows) cudaMalloc(&row, 8 * sizeof(int));
    cudaMalloc(&device_rows, sizeof rows);
    cudaMemcpy(device_rows, rows, sizeof rows, cudaMemcpyHostToDevice);
    const int last_weight = 100;
    cudaMemcpyToSymbol(weights, &last_weight, sizeof(int), 2 * sizeof(int));
    fill_rows<<<3, 8>>>(device_rows);

    int *pointer, value, count;
    cudaMemcpyFromSymbol(&pointer, remembered, sizeof pointer);
    cudaMemcpyFromSymbol(&count, launches, sizeof count);
    cudaMemcpy(&value, pointer, sizeof value, cudaMemcpyDeviceToHost);
    printf("offset %d, value %d, count %d\n", (int)(pointer - rows[2]), value, count);

    Node *nodes, **head;
    cudaMallocHost(&nodes, 4 * sizeof(Node));
    cudaHostAlloc(&head, sizeof(Node*), cudaHostAllocMapped);
    for (int i = 0; i < 4; i++) nodes[i] = {i, i < 3 ? &nodes[i + 1] : nullptr};
    reverse<<<1, 1>>>(nodes, head);
    cudaDeviceSynchronize();
    for (Node* node = *head; node; node = node->next) printf("%d ", node->value);
    printf("\n");
}
