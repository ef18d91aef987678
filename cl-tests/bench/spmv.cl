/* trefoil-test 1
# The benchmark kernel `spmv`, at a small size.
reference = '''
out = np.add.reduceat(values * x[columns], starts[:-1])
'''

[[launch]]
global = [40]
args.out = "zeros:40"
args.starts = """
0 4 8 13 14 17 19 21 26 30 32 33 35 38 43 48 49 50 55 57 59 63 65 69 72 73 76 81 86 90 94 96 99 101
104 107 109 110 115 119 121"""
args.columns = """
11 35 7 26 21 36 33 14 25 16 1 14 22 33 39 38 3 32 8 18 20 33 28 29 38 20 7 7 32 9 14 28 15 7 15 22
24 32 9 26 34 24 30 10 32 4 26 1 14 1 16 9 12 22 25 16 3 8 21 12 1 18 33 31 0 26 8 1 20 19 6 7 15 34
4 35 19 22 38 29 12 27 27 32 20 11 22 9 22 29 30 38 4 9 32 22 6 21 25 14 10 30 39 5 19 14 7 17 9 38
8 27 19 28 24 39 21 9 17 24 13"""
args.values = "iota:121"
args.x = "iota:40"
expect.out = """
127.0 560.0 772.0 429.0 1164.0 688.0 742.0 3388.0 1528.0 1288.0 480.0 741.0 2818.0 4960.0 3261.0
672.0 49.0 4399.0 1048.0 1674.0 3912.0 1953.0 3645.0 2228.0 1080.0 5403.0 9353.0 9672.0 7192.0
7363.0 5098.0 5063.0 2386.0 7523.0 4188.0 2791.0 4142.0 11905.0 9980.0 4416.0"""
*/

kernel void spmv(global float *out, global const int *starts, global const int *columns,
                 global const float *values, global const float *x) {
    int row = get_global_id(0);
    float sum = 0.0f;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    out[row] = sum;
}
