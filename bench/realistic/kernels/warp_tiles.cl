// Each warp passes a tile of structs round its lanes, as molecular dynamics does.
typedef struct { float x, y, z, charge, pull; } Atom;

kernel void warp_tiles(global float *out, global const float4 *atoms, int tiles) {
    local Atom tile[32];
    uint warp = get_global_id(0) / 32, lane = get_local_id(0) & 31;
    float4 mine = atoms[get_global_id(0)];
    float sum = 0;
    for (uint next = warp; next < warp + tiles; next++) {
        float4 other = atoms[next * 32 + lane];
        tile[lane] = (Atom){other.x, other.y, other.z, other.w, 0};
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint turn = 0; turn < 32; turn++) {
            uint j = (lane + turn) & 31;
            float3 apart = (float3)(tile[j].x, tile[j].y, tile[j].z) - mine.xyz;
            tile[j].pull += mine.w * tile[j].charge * rsqrt(dot(apart, apart) + 1);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        sum += tile[lane].pull;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
}
