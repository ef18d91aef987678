typedef struct {
    float x, y, z, radius;
    int colour;
} sphere_t;

// The colour of the nearest sphere along each pixel's ray.
kernel void spheres(global int *out, global const sphere_t *scene, int count, int n) {
    int x = get_global_id(0), y = get_global_id(1), colour = -1;
    float3 ray = normalize((float3)((float)x / n, (float)y / n, 1.0f));
    float nearest = INFINITY;
    for (int k = 0; k < count; k++) {
        sphere_t s = scene[k];
        float3 centre = (float3)(s.x, s.y, s.z);
        float along = dot(centre, ray), inside = s.radius * s.radius - dot(centre, centre) + along * along;
        if (inside <= 0.0f) continue;
        float distance = along - sqrt(inside);
        if (distance < nearest) {
            nearest = distance;
            colour = s.colour;
        }
    }
    out[y * n + x] = colour;
}
