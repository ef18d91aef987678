kernel void print(global const float *in, constant char *name) {
    printf("%d %s %s %5.2f %v2hld\n", 1, "text", name, in[get_global_id(0)], (int2)(2, 3));
}
