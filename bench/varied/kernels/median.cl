#define ORDER(a, b) { uchar low = min(v[a], v[b]); v[b] = max(v[a], v[b]); v[a] = low; }

// The median of each 3 by 3 block of bytes.
kernel void median(global uchar *out, global const uchar *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar v[9];
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            v[3 * dy + dx + 4] = in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
    for (int settled = 0; settled < 5; settled++)
        for (int k = 8; k > settled; k--) ORDER(k - 1, k)
    out[y * n + x] = v[4];
}
