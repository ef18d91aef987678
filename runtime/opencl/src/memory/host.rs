//! The host's side of a read or a write.
//!
//! A read and its write have one entry point. Their C signatures differ only in whether the host's
//! pointer is `const`, so the type of that pointer says which way the bytes go.

use std::ffi::c_void;

use opencl_sys::cl_command_type;
use trefoil::{Buffer, Command, Error, Rect};

use super::{Memory, slice, svm};
use crate::enqueue::Enqueue;
use crate::error::{ClResult, refusal, require};

pub type ReadInto = *mut c_void;
pub type WriteFrom = *const c_void;

/// The command types of a read and of the matching write.
type Kinds = [cl_command_type; 2];

pub trait HostPointer: Copy {
    const IS_READ_INTO: bool;
    /// In the names of the calls.
    const VERB: &str = if Self::IS_READ_INTO { "Read" } else { "Write" };

    fn start(self) -> *mut u8;
}

impl HostPointer for ReadInto {
    const IS_READ_INTO: bool = true;

    fn start(self) -> *mut u8 {
        self.cast()
    }
}

impl HostPointer for WriteFrom {
    const IS_READ_INTO: bool = false;

    fn start(self) -> *mut u8 {
        self.cast_mut().cast()
    }
}

/// A read or a write whose command is still to be made.
pub(super) struct HostTransfer<'a, P> {
    pub enqueue: Enqueue,
    pub memory: &'a Memory,
    pub host: P,
    pub kinds: Kinds,
}

impl<P: HostPointer> HostTransfer<'_, P> {
    pub unsafe fn submit_range(mut self, offset: usize, size: usize) -> ClResult {
        let (object, host) = (slice(&self.memory.buffer, offset, size)?, self.host_bytes(size)?);
        let in_place = object.addresses() == host.addresses();
        self.submit(object, host, in_place, Command::copy)
    }

    pub unsafe fn submit_box(
        mut self,
        in_object: Rect,
        in_host: Rect,
        size: [usize; 3],
    ) -> ClResult {
        let object = &self.memory.buffer;
        let host = self.host_bytes(in_host.span(size).ok_or_else(|| refusal!(InvalidValue, "the region {size:?} is empty or does not fit the host's pitches: {in_host:?}"))?.end)?;
        let in_place = object.as_ptr() == host.as_ptr() && in_object == in_host;
        let copy = |source, destination| Command::copy_rect(source, destination, size);
        self.submit((object, in_object), (&host, in_host), in_place, copy)
    }

    /// They may be part of a shared block, which the command then keeps.
    unsafe fn host_bytes(&mut self, size: usize) -> ClResult<Buffer> {
        require!(!self.host.start().is_null(), InvalidValue, "the host pointer is null")?;
        svm::view(&mut self.enqueue, self.host.start().cast(), size)
    }

    fn submit<T>(
        self,
        object: T,
        host: T,
        in_place: bool,
        copy: impl FnOnce(T, T) -> Result<Command, Error>,
    ) -> ClResult {
        let ([read, write], flags) = (self.kinds, self.memory.flags);
        let (kind, copy, permission) = if P::IS_READ_INTO {
            (read, copy(object, host), flags.check_host_may_read())
        } else {
            (write, copy(host, object), flags.check_host_may_write())
        };
        let command = match copy {
            // An object made over a host pointer may be read into that pointer, or written from
            // it, to bring the two in step. Here they are the same bytes.
            Err(Error::Overlap) if in_place => Command::nothing(),
            other => other?,
        };
        permission?;
        self.enqueue.submit(kind, command)
    }
}
