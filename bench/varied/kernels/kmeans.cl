// The nearest centre to each point. Points are rows of `features` floats.
kernel void kmeans(global int *out, global const float *points, global const float *centres,
                   int clusters, int features) {
    int i = get_global_id(0), best = 0;
    float least = INFINITY;
    for (int c = 0; c < clusters; c++) {
        float distance = 0.0f;
        for (int f = 0; f < features; f++) {
            float d = points[i * features + f] - centres[c * features + f];
            distance += d * d;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    out[i] = best;
}
