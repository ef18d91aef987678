kernel void store(write_only image3d_t to, int4 colour) {
    write_imagei(to, (int4)(get_global_id(0), 1, 0, 0), colour);
}
