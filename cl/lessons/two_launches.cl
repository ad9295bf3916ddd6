// launch: give<<<2, 32>>>(a = zeros(2))
// launch: take<<<2, 32>>>(a = a, b = zeros(2))
kernel void give(global int* a) {
  if (get_local_id(0) == 0) a[get_group_id(0)] = 7;
}
kernel void take(global int* a, global int* b) {
  int me = get_group_id(0);
  if (get_local_id(0) == 0) b[me] = a[1 - me];
}
