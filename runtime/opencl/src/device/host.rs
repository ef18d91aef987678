//! What the machine under the device has.

use std::sync::LazyLock;

use sysinfo::{CpuRefreshKind, RefreshKind, System};

fn configured(name: libc::c_int) -> Option<usize> {
    // SAFETY: `sysconf` only reads.
    usize::try_from(unsafe { libc::sysconf(name) }).ok().filter(|&value| value > 0)
}

pub fn physical_memory() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(|| {
        let pages = configured(libc::_SC_PHYS_PAGES).unwrap_or(0);
        (pages * configured(libc::_SC_PAGESIZE).unwrap_or(0)).max(1 << 30)
    });
    *BYTES
}

/// The largest buffer, in bytes.
pub fn max_allocation() -> usize {
    physical_memory() / 2
}

/// The fastest core's clock in MHz. Programs divide by it, so a system that does not tell has 1000.
pub fn clock_frequency() -> u64 {
    static MHZ: LazyLock<u64> = LazyLock::new(|| {
        let wanted = RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing().with_frequency());
        let system = System::new_with_specifics(wanted);
        let cores = system.iter().flat_map(System::cpus);
        cores.map(|core| core.frequency()).filter(|&mhz| mhz > 0).max().unwrap_or(1000)
    });
    *MHZ
}

/// The bytes of the largest cache, and of a line. Where the C library does not tell, usual ones.
pub fn cache() -> (usize, usize) {
    #[cfg(target_env = "gnu")]
    let (size, line) = {
        let levels = [libc::_SC_LEVEL3_CACHE_SIZE, libc::_SC_LEVEL2_CACHE_SIZE];
        (levels.into_iter().find_map(configured), configured(libc::_SC_LEVEL1_DCACHE_LINESIZE))
    };
    #[cfg(not(target_env = "gnu"))]
    let (size, line) = (None, None);
    (size.unwrap_or(1 << 20), line.unwrap_or(64))
}
