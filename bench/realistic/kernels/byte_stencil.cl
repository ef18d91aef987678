// The largest of 5 by 5 bytes, four pixels a work-item, as image libraries write it.
kernel void byte_stencil(global uchar4 *out, global const uchar *padded, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar4 most = 0;
    for (int row = 0; row < 5; row++)
        for (int column = 0; column < 5; column++)
            most = max(most, vload4(x, padded + (y + row) * (width + 4) + column));
    out[y * (width / 4) + x] = most;
}
