//! Handles. Each is the address of a counted [`Object`].

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use ash::vk::{self, Handle};
use parking_lot::Mutex;

use crate::error::{Error, Result, guarded, status};
use crate::ffi::Allocator;

/// What the loader expects at the start of a dispatchable object, before it puts its table there.
const LOADER_MAGIC: usize = 0x01cd_c0de;

/// What every object has, whatever its kind.
#[repr(C)]
pub struct Header {
    loader_data: AtomicUsize,
    /// From `VK_EXT_debug_utils`, or empty.
    pub name: Mutex<String>,
    /// By the number of its slot.
    pub private_data: Mutex<BTreeMap<u64, u64>>,
}

impl Header {
    pub unsafe fn of<'a>(handle: u64) -> Option<&'a Self> {
        (handle as *const Self).as_ref()
    }

    /// As in ``buffer `particles` ``, if it has a name.
    pub fn describe(&self, noun: &str) -> Option<String> {
        let name = self.name.lock();
        (!name.is_empty()).then(|| format!("{noun} `{name}`"))
    }
}

#[repr(C)]
pub struct Object<T> {
    pub header: Header,
    value: T,
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// Keeps an object alive after the application has destroyed its handle.
pub type Ref<T> = Arc<Object<T>>;

/// A kind of object.
pub trait Kind: Sized {
    type Handle: Handle + Copy;

    /// Runs when the application destroys the object, which others may still refer to.
    fn on_destroy(_: &Object<Self>) {}

    fn into_ref(self) -> Ref<Self> {
        let (name, private_data) = Default::default();
        let header = Header { loader_data: LOADER_MAGIC.into(), name, private_data };
        Arc::new(Object { header, value: self })
    }

    /// A handle that lives until it is destroyed.
    fn create(self) -> Self::Handle {
        Self::Handle::from_raw(Arc::into_raw(self.into_ref()) as u64)
    }

    /// A handle that lives as long as `object` does.
    fn handle(object: &Ref<Self>) -> Self::Handle {
        Self::Handle::from_raw(Arc::as_ptr(object) as u64)
    }

    unsafe fn get<'a>(handle: Self::Handle) -> &'a Object<Self> {
        (handle.as_raw() as *const Object<Self>).as_ref().unwrap_or_else(|| refuse_null::<Self>())
    }

    unsafe fn keep(handle: Self::Handle) -> Ref<Self> {
        Self::keep_unless_null(handle).unwrap_or_else(|| refuse_null::<Self>())
    }

    unsafe fn keep_unless_null(handle: Self::Handle) -> Option<Ref<Self>> {
        let object = handle.as_raw() as *const Object<Self>;
        (!object.is_null()).then(|| {
            Arc::increment_strong_count(object);
            Arc::from_raw(object)
        })
    }

    unsafe fn release(handle: Self::Handle) {
        if !handle.is_null() {
            let object = Arc::from_raw(handle.as_raw() as *const Object<Self>);
            Self::on_destroy(&object);
        }
    }
}

fn refuse_null<T: Kind>() -> ! {
    let kind = std::any::type_name::<T::Handle>().rsplit("::").next().unwrap_or_default();
    Error::refused(format!("a Vk{kind} is needed, but the handle is null")).unwind()
}

/// The body of a `vkCreate…`.
pub unsafe fn created<T: Kind>(
    out: *mut T::Handle,
    make: impl FnOnce() -> Result<T>,
) -> vk::Result {
    out.write(T::Handle::from_raw(0));
    status(|| make().map(|object| out.write(object.create())))
}

/// Every `vkDestroy…` of a device's objects.
pub unsafe extern "system" fn destroy<T: Kind>(_: vk::Device, handle: T::Handle, _: Allocator) {
    guarded(|| {
        T::release(handle);
        Ok(())
    });
}
