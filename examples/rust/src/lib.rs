//! A small wrapper of hone's C interface. Handles free themselves, failures are `Result`s, and an argument
//! borrows its buffer. All work goes to the default stream, so a read sees the launches before it.

mod sys;

use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::mem::{size_of, size_of_val};
use std::ptr::{null, null_mut};

/// The statuses `HONE_ERROR_*`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Source,
    Compile,
    Argument,
    Config,
    Device,
    NotCached,
    /// Any other, including those of later releases.
    Other,
}

#[derive(Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub type Result<T> = std::result::Result<T, Error>;

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|error| Error { kind: ErrorKind::Argument, message: error.to_string() })
}

fn check(status: sys::hone_status) -> Result<()> {
    let kind = match status {
        0 => return Ok(()),
        1 => ErrorKind::Source,
        2 => ErrorKind::Compile,
        3 => ErrorKind::Argument,
        4 => ErrorKind::Config,
        5 => ErrorKind::Device,
        6 => ErrorKind::NotCached,
        _ => ErrorKind::Other,
    };
    // SAFETY: the message is never null, and lasts until another call fails on this thread.
    let message = unsafe { CStr::from_ptr(sys::hone_error_message()) };
    Err(Error { kind, message: message.to_string_lossy().into_owned() })
}

/// Owns one of hone's handles.
struct Handle<T> {
    pointer: *mut T,
    destroy: unsafe extern "C" fn(*mut T),
}

impl<T> Handle<T> {
    fn new(
        destroy: unsafe extern "C" fn(*mut T),
        create: impl FnOnce(*mut *mut T) -> sys::hone_status,
    ) -> Result<Self> {
        let mut pointer = null_mut();
        check(create(&mut pointer))?;
        Ok(Self { pointer, destroy })
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        // SAFETY: nothing else owns it, and handles may be destroyed in any order.
        unsafe { (self.destroy)(self.pointer) }
    }
}

// SAFETY: hone's handles may be used by many threads at once. Settings, which may not, never leave a function.
unsafe impl<T> Send for Handle<T> {}
unsafe impl<T> Sync for Handle<T> {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Cpu,
    Cuda(u8),
}

impl Device {
    /// The first GPU, or without one the CPU.
    pub fn best() -> Result<Self> {
        let mut count = 0;
        check(unsafe { sys::hone_cuda_device_count(&mut count) })?;
        Ok(if count > 0 { Self::Cuda(0) } else { Self::Cpu })
    }

    fn raw(self) -> sys::hone_device {
        match self {
            Self::Cpu => sys::hone_device { device_type: sys::HONE_DEVICE_CPU, device_id: 0 },
            Self::Cuda(id) => sys::hone_device { device_type: sys::HONE_DEVICE_CUDA, device_id: id.into() },
        }
    }
}

/// What a buffer can hold.
///
/// # Safety
/// Every pattern of bits must be a value of the type, and it may have no padding.
pub unsafe trait Element: Copy + Default {
    /// DLPack's `DLDataTypeCode`.
    const CODE: u8;
}

macro_rules! elements {
    ($($element:ty = $code:literal),*) => {$(
        unsafe impl Element for $element {
            const CODE: u8 = $code;
        }
    )*};
}
elements!(i32 = 0, i64 = 0, u32 = 1, u64 = 1, f32 = 2, f64 = 2);

/// Elements on a device.
pub struct Buffer<T> {
    handle: Handle<sys::hone_buffer>,
    count: usize,
    elements: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    pub fn zeros(device: Device, count: usize) -> Result<Self> {
        let bits = u8::try_from(8 * size_of::<T>()).expect("an element has at most 16 bytes");
        let dtype = sys::hone_dtype { code: T::CODE, bits, lanes: 1 };
        let handle = Handle::new(sys::hone_buffer_destroy, |made| unsafe {
            sys::hone_buffer_create(device.raw(), dtype, count, made)
        })?;
        Ok(Self { handle, count, elements: PhantomData })
    }

    pub fn from_slice(device: Device, values: &[T]) -> Result<Self> {
        let buffer = Self::zeros(device, values.len())?;
        let (host, bytes) = (values.as_ptr().cast(), size_of_val(values));
        check(unsafe { sys::hone_buffer_write(buffer.handle.pointer, 0, host, bytes, null_mut()) })?;
        Ok(buffer)
    }

    /// Waits for the launches before it.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = vec![T::default(); self.count];
        let bytes = size_of_val(values.as_slice());
        let host = values.as_mut_ptr().cast();
        check(unsafe { sys::hone_buffer_read(self.handle.pointer, 0, host, bytes, null_mut()) })?;
        Ok(values)
    }
}

/// An argument of a launch: an integer, a `&mut Buffer`, or a `&Buffer`, which hone refuses for a pointer that
/// the kernel may write through.
#[repr(transparent)]
pub struct Arg<'a>(sys::hone_arg, PhantomData<&'a ()>);

impl Arg<'_> {
    fn new(kind: u16, flags: u16, value: sys::hone_arg_value) -> Self {
        let dtype = sys::hone_dtype::default();
        Self(sys::hone_arg { kind, flags, dtype, value, count: 0, name: null() }, PhantomData)
    }
}

impl From<i64> for Arg<'_> {
    fn from(i: i64) -> Self {
        Self::new(sys::HONE_ARG_INT, 0, sys::hone_arg_value { i })
    }
}

impl From<u64> for Arg<'_> {
    fn from(u: u64) -> Self {
        Self::new(sys::HONE_ARG_UINT, 0, sys::hone_arg_value { u })
    }
}

impl From<usize> for Arg<'_> {
    fn from(size: usize) -> Self {
        Self::from(size as u64)
    }
}

impl<'a, T> From<&'a Buffer<T>> for Arg<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        let value = sys::hone_arg_value { buffer: buffer.handle.pointer };
        Self::new(sys::HONE_ARG_BUFFER, sys::HONE_ARG_READONLY, value)
    }
}

impl<'a, T> From<&'a mut Buffer<T>> for Arg<'a> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self::new(sys::HONE_ARG_BUFFER, 0, sys::hone_arg_value { buffer: buffer.handle.pointer })
    }
}

pub struct Engine(Handle<sys::hone_engine>);

impl Engine {
    /// Takes its settings from the environment, and then from pairs such as `("tune", "off")`.
    pub fn new(changes: &[(&str, &str)]) -> Result<Self> {
        let settings = Handle::new(sys::hone_settings_destroy, |made| unsafe {
            sys::hone_settings_from_environment(made)
        })?;
        for &(name, value) in changes {
            let (name, value) = (c_string(name)?, c_string(value)?);
            check(unsafe { sys::hone_settings_set(settings.pointer, name.as_ptr(), value.as_ptr()) })?;
        }
        Handle::new(sys::hone_engine_destroy, |made| unsafe {
            sys::hone_engine_create(settings.pointer, made)
        })
        .map(Self)
    }

    /// Reads the kernel `name` from `text`, which messages call `path`. It compiles nothing yet.
    pub fn load(&self, path: &str, text: &str, name: &str) -> Result<Kernel> {
        let (path, name) = (c_string(path)?, c_string(name)?);
        let file = sys::hone_file { path: path.as_ptr(), text: text.as_ptr().cast(), size: text.len() };
        Handle::new(sys::hone_kernel_destroy, |made| unsafe {
            sys::hone_load_source(self.0.pointer, &file, 1, name.as_ptr(), null(), 0, made)
        })
        .map(Kernel)
    }

    /// The configs that it has tried so far.
    pub fn trials(&self) -> Result<u64> {
        let mut count = 0;
        check(unsafe { sys::hone_engine_stat(self.0.pointer, sys::HONE_STAT_TRIALS, &mut count) })?;
        Ok(count)
    }
}

/// It may outlive its engine.
pub struct Kernel(Handle<sys::hone_kernel>);

impl Kernel {
    /// The same kernel, with another value for one of its options.
    pub fn with(&self, option: &str, value: i64) -> Result<Self> {
        let name = c_string(option)?;
        let modifier = sys::hone_modifier {
            kind: sys::HONE_MODIFY_OPTION_INT,
            name: name.as_ptr(),
            numbers: [value, 0, 0],
        };
        Handle::new(sys::hone_kernel_destroy, |made| unsafe {
            sys::hone_kernel_with(self.0.pointer, &modifier, 1, made)
        })
        .map(Self)
    }

    /// Launches, first compiling and tuning if these types and sizes are new.
    ///
    /// # Safety
    /// The kernel is C++, and must be free of undefined behaviour for these arguments. hone checks their
    /// dtypes and devices, and their sizes against the kernel's `extent` directives.
    pub unsafe fn launch(&self, args: &[Arg]) -> Result<()> {
        check(sys::hone_launch(self.0.pointer, args.as_ptr().cast(), args.len(), null(), 0))
    }
}
