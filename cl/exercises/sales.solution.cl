// let: n = 2000, shop = random(n, 0, 100), amount = random(n, 1, 50), total = zeros(100)
// launch: sales<<<2, 64>>>(shop, amount, total, n)
kernel void sales(global const int* shop, global const int* amount, global int* total, int n) {
  local int own[100];
  int t = get_local_id(0);
  for (int s = t; s < 100; s += 64) own[s] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = get_global_id(0); i < n; i += 128)
    atomic_add(&own[shop[i]], amount[i]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = t; s < 100; s += 64) atomic_add(&total[s], own[s]);
}
