/* trefoil-test 1
# The right side of && and ||, and the arm of ?: not taken, have no effect.
reference = '''
a, b = g % 2 == 1, g % 3 == 0
out = a * 1 + ~(a & b) * 10 + np.where(b, 100, 1000)
'''

[[launch]]
global = [24]
args.out = "zeros:24"
expect.out = """
110 1011 1010 101 1010 1011 110 1011 1010 101 1010 1011 110 1011 1010 101 1010 1011 110 1011 1010
101 1010 1011"""
*/

bool note(int *log, int mark, bool result) {
    *log += mark;
    return result;
}

kernel void k(global int *out) {
    int g = get_global_id(0), log = 0;
    bool any = (g % 2 && note(&log, 1, g % 3 == 0)) || note(&log, 10, true);
    bool picked = g % 3 == 0 ? note(&log, 100, any) : note(&log, 1000, any);
    out[g] = picked ? log : -1;
}
