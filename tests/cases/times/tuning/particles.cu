// launch: pull<<<64, 256>>>(n = 16384, body = random(16384, 0, 1), force = zeros(16384))
// launch: pull_by_tiles<<<64, 256>>>(n = 16384, body = random(16384, 0, 1), force = zeros(16384))
// launch: pull_by_tiles<<<256, 256>>>(n = 65536, body = random(65536, 0, 1), force = zeros(65536))
// launch: pull_slowly<<<32, 128>>>(n = 4096, x = random(4096, 0, 1), y = random(4096, 0, 1), force = zeros(4096))
// launch: drift<<<16384, 256>>>(state = random(25165824, 0, 1))
__device__ float3 attract(float4 me, float4 other, float3 sum) {
    float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
    float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.001f);
    float strength = other.w * inverse * inverse * inverse;
    return make_float3(sum.x + dx * strength, sum.y + dy * strength, sum.z + dz * strength);
}

__global__ void pull(int n, const float4* body, float4* force) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 me = body[i];
    float3 sum = make_float3(0, 0, 0);
    for (int j = 0; j < n; j++) sum = attract(me, body[j], sum);
    force[i] = make_float4(sum.x, sum.y, sum.z, 0);
}

__global__ void pull_by_tiles(int n, const float4* body, float4* force) {
    __shared__ float4 tile[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 me = body[i];
    float3 sum = make_float3(0, 0, 0);
    for (int start = 0; start < n; start += 256) {
        tile[threadIdx.x] = body[start + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < 256; j++) sum = attract(me, tile[j], sum);
        __syncthreads();
    }
    force[i] = make_float4(sum.x, sum.y, sum.z, 0);
}

__global__ void pull_slowly(int n, const float* x, const float* y, float* force) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int j = 0; j < n; j++) {
        if (j == i) continue;
        float dx = x[j] - x[i], dy = y[j] - y[i];
        float distance = sqrtf(dx * dx + dy * dy + 0.001f);
        sum += dx / (distance * distance * distance);
    }
    force[i] = sum;
}

__global__ void drift(float* state) {
    float* mine = state + 6 * (blockIdx.x * blockDim.x + threadIdx.x);
    for (int axis = 0; axis < 3; axis++) mine[axis] += 0.01f * mine[axis + 3];
}
