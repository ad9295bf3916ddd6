// launch: welcome<<<1, 32>>>(x = iota(32))
kernel void welcome(global int* x) {
    int i = get_local_id(0);
    int v = x[i];
    if (i < 16) {
        v += 1;
        if (i % 4 < 2) v *= 2;
        else v *= 3;
    } else {
        v -= 1;
        v *= v;
    }
    v += i;
    for (int k = 0; k < i / 6; k++) v += k;
    v ^= 5;
    switch (i % 4) {
    case 0: v += 1; break;
    case 1: v += 2; break;
    default: v += 3;
    }
    x[i] = v;
}
