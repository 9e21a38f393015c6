//! The structs of DLPack's C interface, under their C names.
#![allow(missing_docs)]

use std::ffi::c_void;

/// The version that exported tensors state.
pub const VERSION: DLPackVersion = DLPackVersion { major: 1, minor: 0 };

pub const DEVICE_CUDA: i32 = 2;
pub const DEVICE_ROCM: i32 = 10;

pub const TYPE_INT: u8 = 0;
pub const TYPE_UINT: u8 = 1;
pub const TYPE_FLOAT: u8 = 2;
pub const TYPE_BFLOAT: u8 = 4;
pub const TYPE_COMPLEX: u8 = 5;
pub const TYPE_BOOL: u8 = 6;

pub const FLAG_READ_ONLY: u64 = 1;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DLPackVersion {
    pub major: u32,
    pub minor: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DLDevice {
    pub device_type: i32,
    pub device_id: i32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DLDataType {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct DLTensor {
    pub data: *mut c_void,
    pub device: DLDevice,
    pub ndim: i32,
    pub dtype: DLDataType,
    pub shape: *mut i64,
    /// In elements. Null stands for a row-major tensor with no gaps.
    pub strides: *mut i64,
    pub byte_offset: u64,
}

/// What a Python capsule named `dltensor` holds. PyTorch before 2.9 knows only this one.
#[repr(C)]
#[derive(Debug)]
pub struct DLManagedTensor {
    pub dl_tensor: DLTensor,
    pub manager_ctx: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

/// What a Python capsule named `dltensor_versioned` holds.
#[repr(C)]
#[derive(Debug)]
pub struct DLManagedTensorVersioned {
    pub version: DLPackVersion,
    pub manager_ctx: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
    pub flags: u64,
    pub dl_tensor: DLTensor,
}
