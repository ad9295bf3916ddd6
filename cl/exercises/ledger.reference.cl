// launch: ledger<<<1, 1>>>(x = random(64, 1, 1000), taken = zeros(1), product = [1])
kernel void ledger(global int* x, global int* taken, global int* product) {
  for (int t = 0; t < 128; t++) *product = *product * x[t % 64] % 10007;
}
