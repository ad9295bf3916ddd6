// launch: ledger<<<1, 1>>>(x = random(32, 1, 1000), taken = zeros(1), product = [1])
kernel void ledger(global int* x, global int* taken, global int* product) {
  for (int t = 0; t < 32; t++) *product = *product * x[t] % 10007;
}
