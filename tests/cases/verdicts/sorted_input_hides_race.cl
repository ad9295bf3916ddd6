kernel void tidy(global int* cards, int count) {
  int me = get_global_id(0);
  if (me + 1 < count && cards[me] > cards[me + 1]) {
    int kept = cards[me];
    cards[me] = cards[me + 1];
    cards[me + 1] = kept;
  }
}
