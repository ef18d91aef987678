// Structs by value, a switch, calls, local memory, a barrier, an atomic and some built-ins.
typedef struct {
    uchar bounce;
    float3 gravity;
} world;

constant float drag[3] = {1.0f, 0.5f, 0.25f};

static float limit(float speed, int kind) {
    switch (kind) {
    case 0: return speed;
    case 1: return clamp(speed, -1.0f, 1.0f);
    default: return tanh(speed);
    }
}

kernel void particles(global float4 *velocity, global uint *fast, world w) {
    local uint count;
    size_t i = get_global_id(0);
    if (get_local_id(0) == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    float3 v = (velocity[i].xyz + w.gravity) * drag[i % 3];
    float speed = limit(length(v), w.bounce);
    velocity[i] = (float4)(v, speed);
    if (convert_uchar_sat_rtp(speed) > 1) atomic_inc(&count);

    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) fast[get_group_id(0)] = count;
}
