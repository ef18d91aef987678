/* trefoil-test 1
# Bit fields that are empty, whole, at either end and in the middle, in each size of integer.
reference = '''
bits = 8 * a.itemsize
x, y = (v.reshape(len(g), -1).astype(object) % 2**bits for v in (a, b))
offset, count = (field[:, [i]].astype(object) for i in (0, 1))
mask = 2**count - 1
unsigned = x >> offset & mask
signed = np.where(2 * unsigned > mask, unsigned - 2**count, unsigned)
inserted = x & ~(mask << offset) | (y & mask) << offset
reverse = np.frompyfunc(lambda n: int(f"{n:0{bits}b}"[::-1], 2), 1, 1)
out = (np.stack([inserted, signed, unsigned, reverse(x)], 1) % 2**bits).astype(f"u{a.itemsize}")
'''

[[launch]]
kernel = "on_char"
global = [6]
args.a = "random:6"
args.b = "random:6"
args.field = "0 0  8 0  0 8  7 1  0 3  2 5"
args.out = "zeros:24"
expect.out = "-30 0 0 71 110 0 0 118 63 6 6 96 120 -1 1 31 27 3 3 -40 123 -12 20 -54"

[[launch]]
kernel = "on_ushort2"
global = [6]
args.a = "random:6"
args.b = "random:6"
args.field = "0 0  16 0  0 16  15 1  0 7  3 9"
args.out = "zeros:24"
expect.out = """
57888 28280 0 0 0 0 1095 7798 1732 63627 0 0 0 0 9056 53535 17288 56997 6969 21451 6969 21451 40152
54218 11394 17796 0 65535 0 1 16692 8611 16062 62417 65509 56 101 56 42876 7631 27142 50603 175 90
175 90 32422 52035"""

[[launch]]
kernel = "on_int"
global = [6]
args.a = "random:6"
args.b = "random:6"
args.field = "0 0  32 0  0 32  31 1  0 31  9 14"
args.out = "zeros:24"
expect.out = """
-501176263 0 0 -1676344249 1853398634 0 0 1450778230 1066489963 113532184 113532184 414851936
2022422696 -1 1 354275615 1133027350 456755562 456755562 1452383448 1405406988 -6705 9679 821679050"""

[[launch]]
kernel = "on_ulong"
global = [6]
args.a = "random:6"
args.b = "random:6"
args.field = "0 0  64 0  0 64  63 1  0 33  20 30"
args.out = "zeros:24"
expect.out = """
16294208416658607535 0 0 17704697826364425287 7960286522194355700 0 0 3433604961923571318
4580539516616893266 487617019471545679 487617019471545679 17483695037789905760 17909611376780542444
18446744073709551615 1 3999533255024824607 1961750201381792363 1369994395 1369994395
15649469439061105880 6037354496871277290 18446744073607890759 972080967 6288571191548040138"""
*/

#define BODY(T)                                                            \
    size_t g = get_global_id(0);                                           \
    uint offset = field[g].x, count = field[g].y;                          \
    out[4 * g] = bitfield_insert(a[g], b[g], offset, count);               \
    out[4 * g + 1] = as_##T(bitfield_extract_signed(a[g], offset, count));   \
    out[4 * g + 2] = as_##T(bitfield_extract_unsigned(a[g], offset, count)); \
    out[4 * g + 3] = bit_reverse(a[g]);

kernel void on_char(global char *a, global char *b, global uint2 *field, global char *out) {
    BODY(char)
}

kernel void on_ushort2(global ushort2 *a, global ushort2 *b, global uint2 *field,
                       global ushort2 *out) {
    BODY(ushort2)
}

kernel void on_int(global int *a, global int *b, global uint2 *field, global int *out) { BODY(int) }

kernel void on_ulong(global ulong *a, global ulong *b, global uint2 *field, global ulong *out) {
    BODY(ulong)
}
