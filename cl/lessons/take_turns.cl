// launch: take_turns<<<1, 64>>>(seen = fill(64, -1), work = zeros(1), rounds = 200)
kernel void take_turns(global int* seen, global int* work, int rounds) {
  local int ready;
  int t = get_local_id(0);
  if (t == 0) ready = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (t < 32) { // @split
    barrier(CLK_LOCAL_MEM_FENCE); // @own
    for (int j = 0; j < rounds; j++) atomic_inc(work); // @work
    if (t == 0) ready = 1; // @ready
  }
  barrier(CLK_LOCAL_MEM_FENCE); // @later
  if (t >= 32) {
    seen[t] = ready; // @read
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
