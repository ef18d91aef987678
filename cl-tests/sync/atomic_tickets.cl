/* trefoil-test 1
# Each work-item that takes a ticket gets a different one.
reference = '''
count = (g % 3 > 0).sum()
next, taken = [count], g < count
'''

[[launch]]
global = [96]
local = [32]
args.next = "0"
args.taken = "zeros:96"
expect.next = "64"
expect.taken = """
1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1
1 1 1 1 1 1 1 1 1 1 1 1 1 1 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0"""
*/

kernel void k(global int *next, global int *taken) {
    if (get_global_id(0) % 3) atomic_inc(&taken[atomic_inc(next)]);
}
