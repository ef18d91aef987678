//! Running on a thread that belongs to someone else.
//!
//! The host's thread may have a small stack, flush-to-zero or another rounding mode, and must
//! never see a panic.

use std::any::Any;
use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Error;

/// Stack for the compiler, whose recursion follows the nesting of its input. Only the pages that
/// are touched cost memory.
pub(crate) const COMPILER_STACK: usize = 128 << 20;
/// Stack for a running kernel. Private memory is on the heap, so this holds spills and calls.
pub(crate) const KERNEL_STACK: usize = 2 << 20;

/// Runs `work` with at least `stack` bytes of stack and the default floating-point environment.
/// A panic comes back as [`Error::Internal`].
pub(crate) fn isolated<T>(
    stack: usize,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    let _restore = DefaultFloatEnvironment::enter();
    contained(|| stacker::maybe_grow(stack, stack, work))?
}

/// Runs `work`. A panic comes back as [`Error::Internal`].
pub(crate) fn contained<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|payload| Error::Internal(panic_message(&*payload)))
}

fn panic_message(payload: &(dyn Any + Send)) -> String {
    let literal = payload.downcast_ref::<&str>().copied();
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    literal.or(formatted).unwrap_or("a panic").to_owned()
}

/// Room for C's `fenv_t`, which takes at most 32 bytes on the platforms that Rust supports.
#[repr(C, align(16))]
struct FloatEnvironment([u8; 64]);

unsafe extern "C" {
    fn fegetenv(environment: *mut FloatEnvironment) -> c_int;
    fn fesetenv(environment: *const FloatEnvironment) -> c_int;
}

/// `FE_DFL_ENV` in glibc and musl.
const DEFAULT_ENVIRONMENT: *const FloatEnvironment = std::ptr::without_provenance(usize::MAX);

/// Holds the thread's own floating-point environment, and puts it back when dropped.
struct DefaultFloatEnvironment(FloatEnvironment);

impl DefaultFloatEnvironment {
    fn enter() -> Self {
        let mut saved = FloatEnvironment([0; 64]);
        // SAFETY: `saved` has room for an `fenv_t`, and the default is what Rust code assumes.
        unsafe {
            fegetenv(&raw mut saved);
            fesetenv(DEFAULT_ENVIRONMENT);
        }
        Self(saved)
    }
}

impl Drop for DefaultFloatEnvironment {
    fn drop(&mut self) {
        // SAFETY: `fegetenv` filled this environment on the same thread.
        unsafe { fesetenv(&raw const self.0) };
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let result = isolated::<()>(KERNEL_STACK, || panic!("lost {}", black_box(3)));
        assert_eq!(result, Err(Error::Internal("lost 3".into())));
    }

    #[test]
    fn a_small_host_stack_is_enough() {
        let deep = || isolated(COMPILER_STACK, || Ok(black_box([1_u8; 1 << 20]).len()));
        let thread = std::thread::Builder::new().stack_size(64 << 10).spawn(deep).unwrap();
        assert_eq!(thread.join().unwrap(), Ok(1 << 20));
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn the_rounding_mode_is_default_inside_and_restored_after() {
        const UPWARD: c_int = 0x800;
        unsafe extern "C" {
            safe fn fegetround() -> c_int;
            fn fesetround(mode: c_int) -> c_int;
        }
        let _restore = DefaultFloatEnvironment::enter();
        // SAFETY: no floating-point arithmetic runs before the mode is restored.
        unsafe { fesetround(UPWARD) };
        assert_eq!(isolated(KERNEL_STACK, || Ok(fegetround())), Ok(0));
        assert_eq!(fegetround(), UPWARD);
    }
}
