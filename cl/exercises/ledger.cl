// arch: sm_61
// launch: ledger<<<2, 64>>>(x = random(64, 1, 1000), taken = zeros(1), product = [1])
kernel void ledger(global int* x, global int* taken, global int* product) {
  int mine = x[get_local_id(0)];
  while (atomic_cmpxchg(taken, 0, 1) != 0) {}
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  *product = *product * mine % 10007;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  atomic_xchg(taken, 0);
}
