//! The part of `<hone/c.h>` that the wrapper uses.
#![allow(non_camel_case_types)]

use std::ffi::c_void;
use std::os::raw::c_char;

macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[repr(C)]
        pub struct $name([u8; 0]);
    )*};
}
opaque!(hone_settings, hone_engine, hone_kernel, hone_buffer, CUstream_st);

pub type hone_status = i32;

pub const HONE_DEVICE_CPU: i32 = 1;
pub const HONE_DEVICE_CUDA: i32 = 2;
pub const HONE_STAT_TRIALS: i32 = 2;
pub const HONE_ARG_INT: u16 = 1;
pub const HONE_ARG_UINT: u16 = 2;
pub const HONE_ARG_BUFFER: u16 = 9;
pub const HONE_ARG_READONLY: u16 = 1;
pub const HONE_MODIFY_OPTION_INT: i32 = 7;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct hone_device {
    pub device_type: i32,
    pub device_id: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct hone_dtype {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}

#[repr(C)]
pub union hone_arg_value {
    pub u: u64,
    pub i: i64,
    pub buffer: *const hone_buffer,
}

#[repr(C)]
pub struct hone_arg {
    pub kind: u16,
    pub flags: u16,
    pub dtype: hone_dtype,
    pub value: hone_arg_value,
    pub count: usize,
    pub name: *const c_char,
}

#[repr(C)]
pub struct hone_modifier {
    pub kind: i32,
    pub name: *const c_char,
    /// The largest member of the union.
    pub numbers: [i64; 3],
}

#[repr(C)]
pub struct hone_file {
    pub path: *const c_char,
    pub text: *const c_char,
    pub size: usize,
}

extern "C" {
    pub fn hone_error_message() -> *const c_char;
    pub fn hone_cuda_device_count(count: *mut i32) -> hone_status;

    pub fn hone_settings_from_environment(settings: *mut *mut hone_settings) -> hone_status;
    pub fn hone_settings_set(
        settings: *mut hone_settings,
        name: *const c_char,
        value: *const c_char,
    ) -> hone_status;
    pub fn hone_settings_destroy(settings: *mut hone_settings);

    pub fn hone_engine_create(settings: *const hone_settings, engine: *mut *mut hone_engine) -> hone_status;
    pub fn hone_engine_stat(engine: *const hone_engine, stat: i32, value: *mut u64) -> hone_status;
    pub fn hone_engine_destroy(engine: *mut hone_engine);

    pub fn hone_load_source(
        engine: *const hone_engine,
        files: *const hone_file,
        file_count: usize,
        name: *const c_char,
        options: *const c_void,
        option_count: usize,
        kernel: *mut *mut hone_kernel,
    ) -> hone_status;
    pub fn hone_kernel_with(
        kernel: *const hone_kernel,
        modifiers: *const hone_modifier,
        modifier_count: usize,
        changed: *mut *mut hone_kernel,
    ) -> hone_status;
    pub fn hone_launch(
        kernel: *const hone_kernel,
        args: *const hone_arg,
        count: usize,
        modifiers: *const hone_modifier,
        modifier_count: usize,
    ) -> hone_status;
    pub fn hone_kernel_destroy(kernel: *mut hone_kernel);

    pub fn hone_buffer_create(
        device: hone_device,
        dtype: hone_dtype,
        count: usize,
        buffer: *mut *mut hone_buffer,
    ) -> hone_status;
    pub fn hone_buffer_write(
        buffer: *mut hone_buffer,
        offset: usize,
        host: *const c_void,
        bytes: usize,
        stream: *mut CUstream_st,
    ) -> hone_status;
    pub fn hone_buffer_read(
        buffer: *const hone_buffer,
        offset: usize,
        host: *mut c_void,
        bytes: usize,
        stream: *mut CUstream_st,
    ) -> hone_status;
    pub fn hone_buffer_destroy(buffer: *mut hone_buffer);
}
