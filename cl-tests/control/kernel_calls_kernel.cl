/* trefoil-test 1
# A kernel can be called as a function, and still be launched.
reference = '''
data = (data + by) * 2 + by if kernel == "outer" else data + by
'''

[[launch]]
kernel = "inner"
global = [8]
args.data = "iota:8"
args.by = "5"
expect.data = "5 6 7 8 9 10 11 12"

[[launch]]
kernel = "outer"
global = [8]
args.data = "iota:8"
args.by = "5"
expect.data = "15 17 19 21 23 25 27 29"
*/

kernel void inner(global int *data, int by) { data[get_global_id(0)] += by; }

kernel void outer(global int *data, int by) {
    inner(data, by);
    data[get_global_id(0)] *= 2;
    inner(data, by);
}
