// A long body of table lookups, as an unrolled cipher has.
#define ROUND(a, b, by) a += table[b >> by & 255] ^ b;
#define FOUR ROUND(v.x, v.y, 0) ROUND(v.y, v.z, 8) ROUND(v.z, v.w, 16) ROUND(v.w, v.x, 24)
#define SIXTEEN FOUR FOUR FOUR FOUR
#define SIXTY_FOUR SIXTEEN SIXTEEN SIXTEEN SIXTEEN

kernel void table_rounds(global uint4 *out, global const uint4 *in, constant uint *table) {
    uint4 v = in[get_global_id(0)];
    SIXTY_FOUR SIXTY_FOUR SIXTY_FOUR SIXTY_FOUR
    out[get_global_id(0)] = v;
}
