//! Pairs of kernels whose order is well known on GPUs, and which the estimate must put in that order.

use serde_json::Value;

use crate::harness::Folder;

/// `source` is the quicker with `GOOD` set to 1 than to 0, on the targets of two makers.
fn assert_good_is_quicker(source: &str, launch: &str) {
    let folder = Folder::with(&[("k.cl", source)]);
    for target in ["nvidia", "amd"] {
        let [bad, good] = [0, 1].map(|good| {
            let json = folder
                .succeeds(&format!("run k.cl -D GOOD={good} --target {target} {launch} --json -"));
            let profiles: Value = serde_json::from_str(&json).unwrap();
            let parts = profiles[0]["estimate"]["parts"].as_object().unwrap();
            parts.values().map(|cycles| cycles.as_u64().unwrap()).max().unwrap()
        });
        assert!(good < bad, "on {target}, {good} cycles are not fewer than {bad}");
    }
}

#[test]
fn a_tiled_product_of_matrices_beats_a_naive_one() {
    let source =
        "kernel void k(global float *c, global const float *a, global const float *b, int n) {
        int x = get_global_id(0), y = get_global_id(1), u = get_local_id(0), v = get_local_id(1);
        local float left[16][16], right[16][16];
        float sum = 0;
    #if GOOD
        for (int t = 0; t < n; t += 16) {
            left[v][u] = a[y * n + t + u];
            right[v][u] = b[(t + v) * n + x];
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = 0; i < 16; i++) sum += left[v][i] * right[i][u];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    #else
        for (int i = 0; i < n; i++) sum += a[y * n + i] * b[i * n + x];
    #endif
        c[y * n + x] = sum;
    }";
    assert_good_is_quicker(
        source,
        "--global 64,64 --local 16,16 --arg c=zeros:4096 --arg a=iota:4096 --arg b=iota:4096 --arg n=64",
    );
}

#[test]
fn a_padded_transpose_beats_one_with_bank_conflicts() {
    let source = "kernel void k(global float *to, global const float *from) {
        local float tile[32][32 + GOOD];
        int u = get_local_id(0), left = 32 * get_group_id(0), top = 32 * get_group_id(1);
        for (int v = get_local_id(1); v < 32; v += 8) tile[v][u] = from[(top + v) * 512 + left + u];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int v = get_local_id(1); v < 32; v += 8) to[(left + v) * 512 + top + u] = tile[u][v];
    }";
    assert_good_is_quicker(
        source,
        "--global 512,128 --local 32,8 --arg to=zeros:262144 --arg from=iota:262144",
    );
}

#[test]
fn neighbouring_accesses_beat_strided_ones() {
    let source = "kernel void k(global float *x) { x[get_global_id(0) * (GOOD ? 1 : 32)] += 1; }";
    assert_good_is_quicker(source, "--global 32768 --local 256 --arg x=zeros:1048576");
}

#[test]
fn a_sequential_reduction_beats_a_divergent_one() {
    let source = "kernel void k(global float *x) {
        local float part[256];
        uint me = get_local_id(0), size = get_local_size(0);
        part[me] = x[get_global_id(0)];
    #if GOOD
        for (uint step = size / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me < step) part[me] += part[me + step];
        }
    #else
        for (uint step = 1; step < size; step *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (me % (2 * step) == 0) part[me] += part[me + step];
        }
    #endif
        if (me == 0) x[get_global_id(0)] = part[0];
    }";
    assert_good_is_quicker(source, "--global 16384 --local 256 --arg x=iota:16384");
}

#[test]
fn a_local_histogram_beats_a_global_one() {
    let source = "kernel void k(global int *bins, global const uint *x) {
        local int own[16];
        uint me = get_local_id(0);
        if (GOOD && me < 16) own[me] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = get_global_id(0); i < 262144; i += get_global_size(0)) {
            uint bin = x[i] * 2654435761u >> 28;
            GOOD ? atomic_inc(&own[bin]) : atomic_inc(&bins[bin]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (GOOD && me < 16) atomic_add(&bins[me], own[me]);
    }";
    assert_good_is_quicker(
        source,
        "--global 32768 --local 256 --arg bins=zeros:16 --arg x=iota:262144",
    );
}

#[test]
fn a_struct_of_arrays_beats_an_array_of_structs() {
    let source = "#define FIELD(n) x[GOOD ? n * 131072 + i : 8 * i + n]
    kernel void k(global float *x) { size_t i = get_global_id(0); FIELD(0) += FIELD(5); }";
    assert_good_is_quicker(source, "--global 131072 --local 256 --arg x=zeros:1048576");
}

#[test]
fn a_branch_by_sub_group_beats_one_by_lane() {
    let source = "kernel void k(global float *x, int n) {
        size_t me = get_global_id(0);
        float v = x[me];
        if ((GOOD ? me / 64 : me) & 1) for (int i = 0; i < n; i++) v = v * v + 1;
        else for (int i = 0; i < n; i++) v = v * 3 - 2;
        x[me] = v;
    }";
    assert_good_is_quicker(source, "--global 1024 --local 256 --arg x=zeros:1024 --arg n=100");
}

#[test]
fn a_native_function_beats_an_exact_one() {
    let source = "kernel void k(global float *x) { global float *own = x + get_global_id(0); *own = GOOD ? native_sin(*own) : sin(*own); }";
    assert_good_is_quicker(source, "--global 1024 --local 256 --arg x=iota:1024");
}

#[test]
fn many_resident_groups_hide_latency_better_than_one() {
    let source = "kernel void k(global int *x) {
        local int room[GOOD ? 64 : 12000];
        int at = x[get_global_id(0)];
        room[get_local_id(0)] = x[at];
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0)] = room[at % 64];
    }";
    assert_good_is_quicker(source, "--global 131072 --local 64 --arg x=zeros:131072");
}
