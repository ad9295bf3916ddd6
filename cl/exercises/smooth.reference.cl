// launch: smooth<<<1, 1>>>(x = random(128, 0, 1000))
kernel void smooth(global int* x) {
  for (int round = 0; round < 3; round++) {
    int last = x[127];
    for (int t = 127; t >= 0; t--) x[t] += t > 0 ? x[t - 1] : last;
  }
}
