/* trefoil-test 1
# Arguments of every size arrive whole, in any order.
reference = '''
out = [a, b, c, d, e * 4, f * 4, h[0], h[1], i[0], i[15]]
'''

[[launch]]
global = [1]
args.a = "-7"
args.b = "-5000000000"
args.c = "65535"
args.d = "4000000000"
args.e = "2.25"
args.f = "-8.5"
args.h = "200 100"
args.i = "16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1"
args.out = "zeros:10"
expect.out = "-7 -5000000000 65535 4000000000 9 -34 200 100 16 1"
*/

kernel void k(char a, long b, ushort c, uint d, double e, float f, uchar2 h, int16 i,
              global long *out) {
    long all[] = { a, b, c, d, e * 4, f * 4, h.x, h.y, i.s0, i.sf };
    for (int n = 0; n < 10; n++) out[n] = all[n];
}
