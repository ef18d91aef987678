// Reverses each work-group's part of `x`. It has a bug, which `--check all` finds.
kernel void reverse(global int *x) {
    local int tile[64];
    int i = get_local_id(0), last = get_local_size(0) - 1;
    tile[i] = x[get_global_id(0)];
#ifdef FIXED
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    x[get_global_id(0)] = tile[last - i];
}
