// let: n = 2000, shop = random(n, 0, 100), amount = random(n, 1, 50), total = zeros(100)
// launch: sales<<<2, 64>>>(shop, amount, total, n)
kernel void sales(global const int* shop, global const int* amount, global int* total, int n) {
  for (int i = get_global_id(0); i < n; i += 128)
    atomic_add(&total[shop[i]], amount[i]);
}
