/* trefoil-test 1
reference = '''
def steps(n):
    count = 0
    while n != 1 and count < 50:
        n, count = 3 * n + 1 if n % 2 else n // 2, count + 1
    return count
expect["y"] = [steps(n + 1) + [1100, 1000, 7, 7][n % 4] for n in g]
'''

[[launch]]
global = [32]
args.y = "zeros:32"
expect.y = """
1100 1001 14 9 1105 1008 23 10 1119 1006 21 16 1109 1017 24 11 1112 1020 27 14 1107 1015 22 17 1123
1010 57 25 1118 1018 57 12"""
*/

#version 450
layout(local_size_x = 16) in;
layout(binding = 0) buffer Y { int y[]; };

int steps(uint n) {
    for (int count = 0;; count++) {
        if (n == 1 || count == 50) return count;
        if (n % 2 == 0) {
            n /= 2;
            continue;
        }
        n = 3 * n + 1;
    }
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    int extra = 0;
    switch (i % 4) {
    case 0: extra += 100;
    case 1: extra += 1000; break;
    default: do extra++; while (extra < 7);
    }
    y[i] = steps(i + 1) + extra;
}
