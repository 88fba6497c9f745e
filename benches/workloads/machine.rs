//! Names the machine, and makes its timings repeatable.

/// The CPU's model name, or else its architecture.
pub fn cpu_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let line = info.lines().find(|line| line.starts_with("model name"));
    let name = line.and_then(|line| line.split_once(':')).map(|(_, name)| name.trim());
    name.unwrap_or(std::env::consts::ARCH).to_owned()
}

/// Pins this thread, and the programs it starts, to the core it is on. Returns that core.
#[cfg(target_os = "linux")]
pub fn pin_to_one_core() -> Option<usize> {
    use std::ffi::{c_int, c_ulong};

    unsafe extern "C" {
        safe fn sched_getcpu() -> c_int;
        fn sched_setaffinity(thread: c_int, bytes: usize, mask: *const c_ulong) -> c_int;
    }
    const BITS: usize = c_ulong::BITS as usize;

    let core = usize::try_from(sched_getcpu()).ok()?;
    let mut mask = vec![0; core / BITS + 1];
    mask[core / BITS] = 1 << (core % BITS);
    // SAFETY: the pointer and the size are those of `mask`, which is only read.
    let status = unsafe { sched_setaffinity(0, size_of_val(&mask[..]), mask.as_ptr()) };
    (status == 0).then_some(core)
}

#[cfg(not(target_os = "linux"))]
pub fn pin_to_one_core() -> Option<usize> {
    None
}

/// Gives this process the allocator settings that the Enzyme programs run with.
///
/// By default glibc adapts its thresholds to what was freed earlier, so a workload's page faults
/// would depend on which workloads ran before it.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::ffi::c_int;

        unsafe extern "C" {
            fn mallopt(parameter: c_int, value: c_int) -> c_int;
        }
        const M_TRIM_THRESHOLD: c_int = -1;
        const M_MMAP_MAX: c_int = -4;

        // SAFETY: both are documented parameters, and no other thread is allocating.
        unsafe {
            mallopt(M_TRIM_THRESHOLD, c_int::MAX);
            mallopt(M_MMAP_MAX, 0);
        }
    }
}
