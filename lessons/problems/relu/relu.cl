// let: n = 6, x = random(n, -9, 9), y = fill(n, -1)
// launch: relu<<<1, 1>>>(x, y, n)
kernel void relu(global const float* x, global float* y, int n) {
}
