// launch: histogram<<<2, 256>>>(x = random(2048, 0, 256), count = zeros(256), n = 2048, bins = 256)
kernel void histogram(global const int* x, global int* count,
    int n, int bins) {
  local int own[256];
  int t = get_local_id(0), first = get_global_id(0);
  if (t < bins) own[t] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = first; i < n; i += get_global_size(0))
    atomic_add(&own[x[i] % bins], 1); // @add
  barrier(CLK_LOCAL_MEM_FENCE);
  if (t < bins)
    atomic_add(&count[t], own[t]); // @merge
}
