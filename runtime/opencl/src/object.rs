//! Handles and reference counts.
//!
//! A handle is the address of an [`Object`], because the loader reads the dispatch table from
//! there. The driver itself only looks handles up, so a stale or mistyped one is an error code.

use std::any::Any;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_int, cl_uint};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::dispatch::DISPATCH;
use crate::error::{ClError, ClResult};
use crate::ffi::{Notify, UserData, status};

/// What the objects of one kind hold.
pub trait Kind: Any + Send + Sync + Sized {
    /// The error for a handle that is not a live object of this kind.
    const INVALID: ClError;
    /// Where its handles wait once they are stale.
    const DROPPED: &'static Dropped = &DROPPED;

    fn get(handle: *mut c_void) -> ClResult<Ref<Self>> {
        let object = LIVE.lock().get(&handle.addr()).and_then(|entry| entry.object.upgrade());
        object.and_then(|object| object.downcast().ok()).ok_or(Self::INVALID)
    }

    /// Makes an object, with one reference that belongs to the application.
    fn create(self) -> *mut c_void {
        let object =
            Arc::new(Object { dispatch: &DISPATCH, body: self, on_drop: Mutex::default() });
        let handle = object.handle();
        let object: Arc<Erased> = object;
        let (object, held) = (Arc::downgrade(&object), Some(object));
        let entry = Entry { object, held, references: 1, dropped: Self::DROPPED };
        LIVE.lock().insert(handle.addr(), entry);
        handle
    }
}

/// A reference held by the driver. An object lives until neither it nor the application has one.
pub type Ref<T> = Arc<Object<T>>;

#[repr(C)]
pub struct Object<T> {
    dispatch: &'static cl_icd_dispatch,
    body: T,
    on_drop: Mutex<Vec<Destructor>>,
}

type Destructor = (unsafe extern "C" fn(*mut c_void, *mut c_void), UserData);
type Erased = dyn Any + Send + Sync;

struct Entry {
    object: Weak<Erased>,
    /// Stands for the application's references while it has any.
    held: Option<Arc<Erased>>,
    references: cl_uint,
    dropped: &'static Dropped,
}

/// Every object, by handle. Dropping an object takes this lock, so none is dropped under it.
static LIVE: Mutex<FxHashMap<usize, Entry>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// The memory of the objects that were dropped last. While it is kept, the loader still finds the
/// dispatch table behind a stale handle, and no new object gets that handle.
pub struct Dropped {
    objects: Mutex<VecDeque<Weak<Erased>>>,
    most: usize,
}

impl Dropped {
    pub const fn keeping(most: usize) -> Self {
        Self { objects: Mutex::new(VecDeque::new()), most }
    }
}

static DROPPED: Dropped = Dropped::keeping(4096);

fn retire(handle: *mut c_void) {
    let Some(entry) = LIVE.lock().remove(&handle.addr()) else { return };
    let mut dropped = entry.dropped.objects.lock();
    if dropped.len() == entry.dropped.most {
        dropped.pop_front();
    }
    dropped.push_back(entry.object);
}

impl<T> Object<T> {
    pub fn handle(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    /// The application's references, and one for all of the driver's if it has no others.
    pub fn references(&self) -> cl_uint {
        LIVE.lock().get(&self.handle().addr()).map_or(0, |entry| entry.references).max(1)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.body
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        let handle = self.handle();
        retire(handle);
        for (destructor, data) in self.on_drop.get_mut().drain(..).rev() {
            // SAFETY: the application registered this function to be called in this way.
            unsafe { destructor(handle, data.get()) };
        }
    }
}

pub extern "C" fn retain<T: Kind>(handle: *mut c_void) -> cl_int {
    status(|| {
        let object = T::get(handle)?;
        let mut live = LIVE.lock();
        let entry = live.get_mut(&handle.addr()).ok_or(T::INVALID)?;
        entry.references = entry.references.checked_add(1).ok_or(ClError::OutOfResources)?;
        entry.held = Some(object.clone());
        Ok(())
    })
}

pub extern "C" fn release<T: Kind>(handle: *mut c_void) -> cl_int {
    status(|| {
        // Declared first, so that it is dropped after the lock.
        let _object = T::get(handle)?;
        let mut live = LIVE.lock();
        let entry = live.get_mut(&handle.addr()).ok_or(T::INVALID)?;
        entry.references = entry.references.checked_sub(1).ok_or(T::INVALID)?;
        if entry.references == 0 {
            entry.held = None;
        }
        Ok(())
    })
}

pub unsafe extern "C" fn set_destructor_callback<T: Kind>(
    handle: *mut c_void,
    callback: Notify,
    data: *mut c_void,
) -> cl_int {
    status(|| {
        let object = T::get(handle)?;
        let callback = callback.ok_or(ClError::InvalidValue)?;
        object.on_drop.lock().push((callback, UserData::new(data)));
        Ok(())
    })
}

/// The platform or the device: an object that always exists and holds nothing.
#[repr(C)]
pub struct Singleton {
    dispatch: &'static cl_icd_dispatch,
    invalid: ClError,
}

impl Singleton {
    pub const fn new(invalid: ClError) -> Self {
        Self { dispatch: &DISPATCH, invalid }
    }

    pub fn handle(&'static self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    pub fn check(&'static self, handle: *mut c_void) -> ClResult {
        if handle == self.handle() { Ok(()) } else { Err(self.invalid) }
    }

    /// For the calls in which null means this object.
    pub fn check_optional(&'static self, handle: *mut c_void) -> ClResult {
        if handle.is_null() { Ok(()) } else { self.check(handle) }
    }
}
