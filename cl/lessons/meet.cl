// launch: meet<<<8, 16>>>(here = zeros(1))
kernel void meet(global int* here) {
  int all = get_num_groups(0);
  if (get_local_id(0) == 0) {
    atomic_inc(here); // @arrive
    while (atomic_add(here, 0) < all) {} // @spin
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
}
