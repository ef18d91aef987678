/* trefoil-test 1
# The benchmark kernel `hash`, at a small size.
reference = '''
s = [inp + np.uint32(k * 0x9E3779B9 % 2**32) for k in range(8)]
for a, b, c, d in [(0, 2, 4, 6), (1, 3, 5, 7), (0, 3, 4, 7), (1, 2, 5, 6)] * rounds:
    for to, add, spin, by in ((a, b, d, 13), (c, d, b, 9)):
        s[to] = s[to] + s[add]
        mixed = s[spin] ^ s[to]
        s[spin] = mixed << by | mixed >> 32 - by
out = np.bitwise_xor.reduce(s)
'''

[[launch]]
global = [64]
args.out = "zeros:64"
args.in = "random:64"
args.rounds = "5"
expect.out = """
3092947136 2892724009 1412485479 29558463 4092864626 2823144656 3636863333 1543671864 2058572463
201508458 1898744734 2439145380 3323570251 2887126372 1878337327 628694702 420324973 3002397613
3705714852 2181509392 1203831790 1955777226 3789778284 3204870923 2530027775 2490326619 3562897373
542511268 3718946204 1133961869 2496157694 1199670267 4038347155 2226006976 2643518932 2828748052
4244370627 3493056698 955472210 241001247 2535444632 3323683956 2147349916 2750265338 2080490946
4277831352 3707429564 491664483 645665236 3986053424 2072252353 3037345863 2647804082 383134152
3559910069 2150900250 1787063551 1529578115 1168829257 3754713866 348879383 2525761251 520165656
1868887607"""
*/

void mix4(uint *s, int a, int b, int c, int d) {
    s[a] += s[b]; s[d] = rotate(s[d] ^ s[a], 13u);
    s[c] += s[d]; s[b] = rotate(s[b] ^ s[c], 9u);
}

kernel void hash(global uint *out, global const uint *in, int rounds) {
    uint s[8], digest = 0;
    for (int k = 0; k < 8; k++) s[k] = in[get_global_id(0)] + k * 0x9e3779b9u;
    for (int r = 0; r < rounds; r++) {
        mix4(s, 0, 2, 4, 6); mix4(s, 1, 3, 5, 7);
        mix4(s, 0, 3, 4, 7); mix4(s, 1, 2, 5, 6);
    }
    for (int k = 0; k < 8; k++) digest ^= s[k];
    out[get_global_id(0)] = digest;
}
