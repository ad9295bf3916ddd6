// let: rows = 2, columns = 3, entries = 5, longest = 3
// let: start = random(rows, 0, entries - longest + 1)
// let: length = random(rows, 0, longest + 1), y = fill(rows, -1)
// let: column = random(entries, 0, columns), x = random(columns, 1, 4)
// let: value = random(entries, 1, 4)
// launch: sparse_product<<<1, 1>>>(start, length, column, value, x, y, rows)
kernel void sparse_product(
    global const int* start, global const int* length,
    global const int* column, global const float* value,
    global const float* x, global float* y, int rows) {
}
