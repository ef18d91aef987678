// A blur that forgets the ends of its row. docs/reports.md shows what is reported.
#define AT(row, i) (row)[i]

float weighted(global const float *row, int i, float weight) {
    return weight * AT(row, i);
}

kernel void blur(global const float *in, global float *out) {
    int i = get_global_id(0);
    float sum = weighted(in, i, 0.5f);
    sum += weighted(in, i - 1, 0.25f);
    sum += weighted(in, i + 1, 0.25f);
    out[i] = sum;
}
