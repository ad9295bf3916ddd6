kernel void flip(global int* cells) {
  local int held[TEAM_SIZE];
  int me = get_local_id(0);
  held[me] = cells[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  cells[get_global_id(0)] = held[TEAM_SIZE - 1 - me];
}
