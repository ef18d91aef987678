// A row for each work-item, summed in global memory.
kernel void gemv(global double *out, global const double *matrix, global const double *x, int n) {
    int row = get_global_id(0);
    out[row] = 0.0;
    for (int k = 0; k < n; k++) out[row] += matrix[row * n + k] * x[k];
}
