typedef struct {
    float x, y, z, vx, vy, vz, age;
} particle_t;

// An array of structs, 28 bytes each.
kernel void particles(global particle_t *out, global const particle_t *in, float dt) {
    particle_t p = in[get_global_id(0)];
    p.vz -= 9.81f * dt;
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    p.z += p.vz * dt;
    if (p.z < 0.0f) {
        p.z = -p.z;
        p.vz *= -0.5f;
    }
    p.age += dt;
    out[get_global_id(0)] = p;
}
