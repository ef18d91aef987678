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
use opencl_sys::{cl_context, cl_int, cl_uint};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::dispatch::DISPATCH;
use crate::error::{ClError, ClResult, Refusal, refusal};
use crate::explain::note_context;
use crate::ffi::{Notify, UserData, status};

/// What the objects of one kind hold.
pub trait Kind: Any + Send + Sync + Sized {
    /// The error for a handle that is not a live object of this kind.
    const INVALID: ClError;
    /// What follows `clRetain` and `clRelease`.
    const NAME: &str;
    /// What messages call one.
    const NOUN: &str;
    /// Where its handles wait once they are stale.
    const DROPPED: &'static Dropped = &DROPPED;

    /// The context whose callback hears of a failed call on `object`, or null.
    fn context_of(object: &Object<Self>) -> cl_context;

    /// Whether the application's references count. They do not for a root device.
    fn is_counted(&self) -> bool {
        true
    }

    /// What a report of a leak says of it.
    fn held(&self) -> Held {
        Held { noun: Self::NOUN, bytes: 0 }
    }

    fn get(handle: *mut c_void) -> ClResult<Ref<Self>> {
        let object = LIVE.lock().get(&handle.addr()).and_then(|entry| entry.object.upgrade());
        let object = object.and_then(|object| object.downcast::<Object<Self>>().ok());
        let object = object.ok_or_else(|| not_live::<Self>(handle))?;
        note_context(Self::context_of(&object));
        Ok(object)
    }

    /// Makes an object, with one reference that belongs to the application.
    fn create(self) -> *mut c_void {
        register(self, 1).handle()
    }

    /// Makes an object that only lives as long as the driver holds it.
    fn create_unowned(self) -> Ref<Self> {
        register(self, 0)
    }
}

fn register<T: Kind>(body: T, references: cl_uint) -> Ref<T> {
    let object = Arc::new(Object { dispatch: &DISPATCH, body, on_drop: Mutex::default() });
    let erased: Arc<Erased> = object.clone();
    let entry = Entry {
        object: Arc::downgrade(&erased),
        held: (references > 0).then_some(erased),
        references,
        dropped: T::DROPPED,
        describe: |object| object.downcast_ref::<Object<T>>().map(|object| object.held()),
    };
    LIVE.lock().insert(object.handle().addr(), entry);
    object
}

#[cold]
fn not_live<T: Kind>(handle: *mut c_void) -> Refusal {
    let noun = T::NOUN;
    let is_it = |dropped: &Weak<Erased>| dropped.as_ptr().addr() == handle.addr();
    if handle.is_null() {
        Refusal::new(T::INVALID, format_args!("the {noun} is null"))
    } else if T::DROPPED.objects.lock().iter().any(is_it) {
        Refusal::new(T::INVALID, format_args!("the {noun} {handle:?} has been released"))
    } else {
        Refusal::new(T::INVALID, format_args!("{handle:?} is no {noun}"))
    }
}

/// Something that the application has to release.
pub struct Held {
    pub noun: &'static str,
    pub bytes: usize,
}

pub fn held_by_application() -> Vec<Held> {
    let live = LIVE.lock();
    live.values().filter_map(|entry| (entry.describe)(entry.held.as_deref()?)).collect()
}

/// Every object of a kind.
pub fn all<T: Kind>() -> Vec<Ref<T>> {
    let objects: Vec<_> = LIVE.lock().values().filter_map(|entry| entry.object.upgrade()).collect();
    objects.into_iter().filter_map(|object| object.downcast().ok()).collect()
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
    describe: fn(&Erased) -> Option<Held>,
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
    status(format_args!("clRetain{}", T::NAME), || {
        let object = T::get(handle)?;
        if let Some(entry) = LIVE.lock().get_mut(&handle.addr()).filter(|_| object.is_counted()) {
            let more = entry.references.checked_add(1);
            entry.references =
                more.ok_or_else(|| refusal!(OutOfResources, "too many references"))?;
            entry.held = Some(object.clone());
        }
        Ok(())
    })
}

pub extern "C" fn release<T: Kind>(handle: *mut c_void) -> cl_int {
    status(format_args!("clRelease{}", T::NAME), || {
        // Declared first, so that it is dropped after the lock.
        let object = T::get(handle)?;
        let mut live = LIVE.lock();
        let Some(entry) = live.get_mut(&handle.addr()).filter(|_| object.is_counted()) else {
            return Ok(());
        };
        entry.references = entry.references.checked_sub(1).ok_or_else(|| {
            let noun = T::NOUN;
            Refusal::new(
                T::INVALID,
                format_args!("the {noun} is released more often than retained"),
            )
        })?;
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
    status(format_args!("clSet{}DestructorCallback", T::NAME), || {
        let object = T::get(handle)?;
        let callback = callback.ok_or_else(|| refusal!(InvalidValue, "the callback is null"))?;
        object.on_drop.lock().push((callback, UserData::new(data)));
        Ok(())
    })
}
