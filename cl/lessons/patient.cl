// launch: patient<<<1, 32>>>(taken = zeros(1), count = zeros(1))
kernel void patient(global int* taken, global int* count) {
  int tries = 0;
  while (atomic_cmpxchg(taken, 0, 1)) // @spin
    if (++tries == 40) return;
  atomic_inc(count); // @inside
  atomic_xchg(taken, 0);
}
