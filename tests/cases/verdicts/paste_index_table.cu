// Can I choose which threads share a warp?
int slot = blockIdx.x * blockDim.x + threadIdx.x;
int job = job_of_slot[slot];
int input = inputs[job];
outputs[job] = input + 1;
