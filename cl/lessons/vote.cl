// launch: vote<<<1, 32>>>(x = iota(32))
kernel void vote(global int* x) {
  int t = get_local_id(0);
  uint m = sub_group_ballot(t < 12).x; // @ballot
  if (t < 12)
    x[t] = sub_group_shuffle(t, 11) + popcount(m); // @use
}
