// launch: lucky<<<1, 64>>>(out = zeros(64))
kernel void lucky(global int* out) {
  local int tile[32];
  int t = get_local_id(0);
  if (t < 32) tile[t] = 7; // @write
  else out[t] = tile[t - 32]; // @read
}
