// launch: plan<<<1, 256>>>(heavy = random(256, 0, 8), ends = zeros(2), order = zeros(256))
// launch: work<<<1, 256>>>(heavy = heavy, order = order, x = random(256, 1, 1000))
kernel void work(global int* heavy, global int* order, global uint* x) {
  int i = order[get_local_id(0)];
  uint v = x[i];
  for (int left = heavy[i] == 0 ? 100 : 1; left > 0; left--) v = v * 3 + 1;
  x[i] = v;
}

// Element i is heavy if heavy[i] is 0. `ends` holds two counters that start at 0.
kernel void plan(global int* heavy, global int* ends, global int* order) {
  int i = get_local_id(0);
  order[i] = i;
}
