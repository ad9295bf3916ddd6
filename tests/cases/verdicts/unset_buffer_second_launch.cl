// launch: tally<<<1, 16>>>()
// launch: tally<<<1, 32>>>()
kernel void tally(global int* counts) {
  if (get_local_size(0) == 32)  // only the second launch adds
    counts[get_global_id(0)] += 1;
}
