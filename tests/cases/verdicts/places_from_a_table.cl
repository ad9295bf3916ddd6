// `starts` holds, for each group, the number of items in the groups before it.
kernel void pack(global const int* items, global const int* starts, global int* packed) {
  packed[starts[get_group_id(0)] + get_local_id(0)] = items[get_global_id(0)];
}
