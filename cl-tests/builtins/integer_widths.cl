/* trefoil-test 1
# Multiply-adds, trailing zeros and joined halves, on the narrowest and the widest integers.
options = "-cl-std=CL3.0"
reference = '''
x, y, z = (v.astype(object) for v in (a, b, c))
if kernel == "narrow_products":
    p, q = x >> 8, y >> 8
    u, v = x % 2**32 >> 8, y % 2**32 >> 8
    columns = [p * q, p * q + z, u * v, u * v + z, ((x + 2**15) % 2**16 - 2**15) * 2**16 + y % 2**16]
    out = (np.stack(columns, 1) % 2**32).astype(np.uint32)
else:
    bits, limits = 8 * a.itemsize, np.iinfo(a.dtype)
    zeros = np.frompyfunc(lambda n: (n & -n).bit_length() - 1 if n else bits, 1, 1)
    columns = [(x * y >> bits) + z, np.clip(x * y + z, limits.min, limits.max), zeros(x), np.maximum(x, y)]
    out = (np.stack(columns, 1) % 2**bits).astype(f"u{a.itemsize}")
'''

[[launch]]
kernel = "on_char2"
global = [3]
args.a = "0 -128  127 8  -5 96"
args.b = "9 -128  127 -100  7 1"
args.c = "-3 -128  1 127  30 31"
args.out = "zeros:12"
expect.out = "-3 -64 -3 127 8 7 9 -128 64 123 127 -128 0 3 127 8 29 31 -5 127 0 5 7 96"

[[launch]]
kernel = "on_long"
global = [4]
args.a = "0 -9223372036854775808 4294967296 -3037000500"
args.b = "5 -1 2147483648 3037000500"
args.c = "-7 -1 -1 9223372036854775807"
args.out = "zeros:16"
expect.out = """
-7 -7 64 5 -1 9223372036854775807 63 -1 -1 9223372036854775807 32 4294967296 9223372036854775806
-145474193 2 3037000500"""

[[launch]]
kernel = "on_ulong"
global = [3]
args.a = "18446744073709551615 4294967296 6"
args.b = "18446744073709551615 4294967295 7"
args.c = "1 4294967296 8"
args.out = "zeros:12"
expect.out = """
18446744073709551615 18446744073709551615 0 18446744073709551615 4294967296 18446744073709551615 32
4294967296 8 50 1 7"""

[[launch]]
kernel = "narrow_products"
global = [4]
args.a = "random:4"
args.b = "random:4"
args.c = "random:4"
args.out = "zeros:20"
expect.out = """
-1025841552 -950294211 -656742800 -581195459 -1472653698 -674671800 -1365620897 -674671800
-1365620897 -1637213074 711929080 1613395867 711929080 1613395867 1561876587 1036333704 1945631147
1824862856 -1560806997 -1196918890"""
*/

#define BODY                                     \
    size_t g = get_global_id(0);                 \
    out[4 * g] = mad_hi(a[g], b[g], c[g]);       \
    out[4 * g + 1] = mad_sat(a[g], b[g], c[g]);  \
    out[4 * g + 2] = ctz(a[g]);                  \
    out[4 * g + 3] = max(a[g], b[g]);

kernel void on_char2(global char2 *a, global char2 *b, global char2 *c, global char2 *out) { BODY }
kernel void on_long(global long *a, global long *b, global long *c, global long *out) { BODY }
kernel void on_ulong(global ulong *a, global ulong *b, global ulong *c, global ulong *out) { BODY }

kernel void narrow_products(global int *a, global int *b, global int *c, global int *out) {
    size_t g = get_global_id(0);
    int p = a[g] >> 8, q = b[g] >> 8;
    uint u = (uint)a[g] >> 8, v = (uint)b[g] >> 8;
    out[5 * g] = mul24(p, q);
    out[5 * g + 1] = mad24(p, q, c[g]);
    out[5 * g + 2] = mul24(u, v);
    out[5 * g + 3] = mad24(u, v, (uint)c[g]);
    out[5 * g + 4] = upsample((short)a[g], (ushort)b[g]);
}
