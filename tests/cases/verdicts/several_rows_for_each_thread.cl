#define EDGE 16
#define SHARE 4
#define BAND (EDGE / SHARE)
kernel void turn(global const float* sheet, global float* turned, int width) {
  local float patch[EDGE][EDGE];
  int u = get_local_id(0), v = get_local_id(1);
  int left = get_group_id(0) * EDGE, top = get_group_id(1) * EDGE;
  for (int s = 0; s < SHARE; s++) patch[v + s * BAND][u] = sheet[(top + v + s * BAND) * width + left + u];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = 0; s < SHARE; s++) turned[(left + v + s * BAND) * width + top + u] = patch[u][v + s * BAND];
}
