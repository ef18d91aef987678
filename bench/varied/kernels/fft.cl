#define POINTS 512

// Radix-2 Stockham transforms in local memory, one for each work-group of 256.
kernel void fft(global float2 *out, global const float2 *in) {
    local float2 data[POINTS];
    int me = get_local_id(0), start = get_group_id(0) * POINTS;
    float2 a = in[start + me], b = in[start + me + POINTS / 2];
    for (int span = 1; span < POINTS; span *= 2) {
        int k = me & (span - 1), to = 2 * me - k;
        float c, s = sincos(-M_PI_F * k / span, &c);
        b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
        barrier(CLK_LOCAL_MEM_FENCE);
        data[to] = a + b;
        data[to + span] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
        a = data[me];
        b = data[me + POINTS / 2];
    }
    out[start + me] = a;
    out[start + me + POINTS / 2] = b;
}
