kernel void binary_search(global int *out, global const uint *sorted, global const uint *keys, int n) {
    uint key = keys[get_global_id(0)];
    int low = 0, high = n;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    out[get_global_id(0)] = low;
}
