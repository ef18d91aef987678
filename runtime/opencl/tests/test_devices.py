"""Several devices, and sub-devices."""

from client import run, script

COUNTER = "global int count; kernel void k(global int *x) { x[0] = count += STEP; }"


def check(body: str, **variables: str) -> None:
    done = run(*script(body), **variables)
    assert (done.returncode, done.stderr) == (0, "")


def test_each_device_has_its_own_build_and_variables_and_all_share_buffers() -> None:
    check(
        f"""
        first, second, third = context.devices
        assert len({{device.name for device in context.devices}}) == 3
        program = cl._cl._Program(context, "{COUNTER}")
        program._build(b"-cl-std=CL3.0 -DSTEP=1", [first])
        program._build(b"-cl-std=CL3.0 -DSTEP=10", [second])
        kernel, x = cl.Kernel(program, "k"), upload(context, [0])
        counts = []
        for device in (first, second, second, first):
            own = cl.CommandQueue(context, device)
            kernel(own, (1,), None, x).wait()
            counts += download(queue, x)
        assert counts == [1, 10, 20, 2], counts
        with refused("INVALID_PROGRAM_EXECUTABLE"):
            kernel(cl.CommandQueue(context, third), (1,), None, x)
    """,
        TREFOIL_DEVICES="3",
    )


def test_sub_devices_split_the_compute_units_and_run_their_parents_programs() -> None:
    check(
        """
        [root], how = context.devices, cl.device_partition_property
        parts = root.create_sub_devices([how.EQUALLY, 2])
        assert [part.max_compute_units for part in parts] == [2, 2]
        parts = root.create_sub_devices([how.BY_COUNTS, 1, 4, how.BY_COUNTS_LIST_END])
        assert [part.max_compute_units for part in parts] == [1, 4]
        assert parts[1].parent_device == root
        with refused("INVALID_DEVICE_PARTITION_COUNT"):
            root.create_sub_devices([how.BY_COUNTS, 3, 3, how.BY_COUNTS_LIST_END])
        kernel, x = only_kernel(context, ADD), upload(context, [1, 2])
        for part in parts:
            kernel(cl.CommandQueue(context, part), (2,), None, x, np.int32(5)).wait()
        assert download(queue, x) == [11, 12]
        with refused("INVALID_DEVICE"):
            cl.CommandQueue(cl.Context(parts[:1]), parts[1])
    """,
        TREFOIL_THREADS="5",
    )
