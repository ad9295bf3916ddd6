// launch: lock<<<1, 4>>>(taken = zeros(1), count = zeros(1))
kernel void lock(global int* taken,
    global int* count) {
  while (atomic_cmpxchg(taken, 0, 1)) {} // @spin
  atomic_inc(count); // @inside
  atomic_xchg(taken, 0); // @release
}
