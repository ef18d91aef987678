/* trefoil-test 1
# A kernel that requires a work-group size gets it when the launch names none.
options = "-cl-std=CL3.0"
reference = '''
out = g // 12 % 2 * 6 + g % 6 + 600
'''

[[launch]]
global = [12, 4]
args.out = "zeros:48"
expect.out = """
600 601 602 603 604 605 600 601 602 603 604 605 606 607 608 609 610 611 606 607 608 609 610 611 600
601 602 603 604 605 600 601 602 603 604 605 606 607 608 609 610 611 606 607 608 609 610 611"""
*/

__attribute__((reqd_work_group_size(6, 2, 1)))
kernel void k(global int *out) {
    out[get_global_linear_id()] = get_local_linear_id() + 100 * get_local_size(0);
}
