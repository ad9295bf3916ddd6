// launch: radix<<<1, 16>>>(x = [5, 2, 7, 0, 3, 6, 1, 4, 6, 3, 0, 5, 2, 7, 4, 1], keys = zeros(16), bits = 3)
kernel void radix(global const int* x, global int* keys, int bits) {
  int t = get_local_id(0), key = x[t];
  for (int bit = 0; bit < bits; bit++) {
    int is_one = key >> bit & 1;
    uint zeros = sub_group_ballot(!is_one).x;
    int zeros_before = popcount(zeros & ((1u << t) - 1));
    keys[is_one ? popcount(zeros) + t - zeros_before : zeros_before] = key;
    barrier(CLK_GLOBAL_MEM_FENCE);
    key = keys[t];
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
}
