// let: blocks = 5, x = random((blocks, 32), -50, 50), counts = zeros(blocks), y = zeros((blocks, 32))
// launch: count<<<blocks, 32>>>(x, counts)
// launch: scan_counts<<<1, blocks>>>(counts)
// launch: scatter<<<blocks, 32>>>(x, counts, y)
kernel void count(global const int* x, global int* counts) {
  uint kept = sub_group_ballot(x[get_global_id(0)] > 0).x;
  if (get_local_id(0) == 0) counts[get_group_id(0)] = popcount(kept);
}

kernel void scan_counts(global int* counts) {
}

kernel void scatter(global const int* x, global const int* counts, global int* y) {
  int t = get_local_id(0), v = x[get_global_id(0)];
  uint kept = sub_group_ballot(v > 0).x;
  int place = popcount(kept & ((1u << t) - 1));
  if (v > 0) y[place] = v;
}
