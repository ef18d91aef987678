kernel void fetch(read_only image1d_t from, global uint4 *out) {
    out[get_global_id(0)] = read_imageui(from, (int)get_global_id(0)) + get_image_width(from);
}
