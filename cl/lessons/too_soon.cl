// launch: too_soon<<<2, 32>>>(a = zeros(2), b = zeros(2))
kernel void too_soon(global int* a, global int* b) {
  int me = get_group_id(0);
  if (get_local_id(0) == 0) a[me] = 7;
  barrier(CLK_GLOBAL_MEM_FENCE); // @barrier
  if (get_local_id(0) == 0) b[me] = a[1 - me];
}
