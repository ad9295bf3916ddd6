// let: n = 4, a = 2.0, x = random(n, -9, 9), y = random(n, -9, 9)
// launch: saxpy<<<1, 1>>>(a, x, y, n)
kernel void saxpy(
    float a, global const float* x, global float* y, int n) {
}
