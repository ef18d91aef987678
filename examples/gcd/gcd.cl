kernel void gcd(global uint *x, uint other) {
    int i = get_global_id(0);
    uint a = x[i], b = other;
    while (b != 0) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    x[i] = a;
}
