// A fixed-point filter over 16-bit samples.
kernel void fir(global short *out, global const short *in, constant short *taps, int count) {
    int i = get_global_id(0), sum = 0;
    for (int k = 0; k < count; k++) sum += in[i + k] * taps[k];
    out[i] = convert_short_sat(sum >> 12);
}
