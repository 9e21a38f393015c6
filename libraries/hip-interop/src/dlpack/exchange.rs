//! Turning a tensor into a capsule, and back.

use std::ptr::NonNull;
use std::{mem, slice, thread};

use hip::{Buffer, Error, ErrorKind, Result, Stream, Use};

use super::sys::{DLDataType, DLTensor};
use super::tensor::{data_type, row_major_strides, span};
use super::{Capsule, Element, Managed, Tensor};
use crate::invalid;

/// What an exported tensor keeps alive.
struct Export<T> {
    buffer: Buffer<T>,
    /// The shape, and then the strides.
    numbers: Vec<i64>,
}

impl<T: Element> Tensor<T> {
    /// Gives the tensor away. It is ready for work that follows on `stream`, wherever it was written.
    ///
    /// The receiver may still have work queued on any stream when it lets go of the tensor. So the deleter waits for
    /// the device, as `hipFree` does.
    ///
    /// # Errors
    /// If `stream` cannot reach the buffer, or a read-only tensor is to go out in the form that cannot say so.
    pub fn export<M: Managed>(self, stream: &Stream) -> Result<Capsule<M>> {
        let Self { mut buffer, shape, strides, is_read_only } = self;
        let ndim = i32::try_from(shape.len()).map_err(|_| invalid("the tensor has too many dimensions"))?;
        stream.lend(&[Use::write(&mut buffer)], |_| ())?;

        let mut numbers: Vec<_> = shape.iter().chain(&strides).map(|&number| number as i64).collect();
        let first = numbers.as_mut_ptr();
        let tensor = DLTensor {
            data: buffer.as_mut_ptr().cast(),
            device: super::device(buffer.device()),
            ndim,
            dtype: data_type::<T>(),
            shape: first,
            strides: first.wrapping_add(shape.len()),
            byte_offset: 0,
        };
        let export = Box::into_raw(Box::new(Export { buffer, numbers }));
        // SAFETY: on failure nothing else has the box.
        let managed = M::new(tensor, is_read_only, export.cast(), delete::<T, M>)
            .inspect_err(|_| drop(unsafe { Box::from_raw(export) }))?;
        // SAFETY: the description is true until `delete` runs, which it can on any thread.
        Ok(unsafe { Capsule::from_raw(NonNull::from(Box::leak(Box::new(managed)))) })
    }

    /// Takes a tensor from another library. Its deleter is called once the tensor is dropped and its work has ended.
    ///
    /// # Errors
    /// [`ErrorKind::WrongDevice`] unless it is on `stream`'s device. [`ErrorKind::InvalidInput`] if its elements are not
    /// `T`s, or are misaligned, or a stride is negative. The capsule is dropped then.
    ///
    /// # Safety
    /// The tensor is ready for work that follows on `stream`. Until the result and what is made of it are dropped,
    /// other code neither writes that memory, nor reads it while this side writes it.
    pub unsafe fn import<M: Managed>(capsule: Capsule<M>, stream: &Stream) -> Result<Self> {
        let (&tensor, is_read_only) = capsule.managed().contents()?;
        let device = super::device(stream.device());
        if tensor.device != device {
            let message = format!("the tensor is on {:?}, and the stream on {device:?}", tensor.device);
            return Err(Error::new(ErrorKind::WrongDevice, message));
        }
        if tensor.dtype != data_type::<T>() {
            let (theirs, ours) = (describe(tensor.dtype), describe(data_type::<T>()));
            return Err(invalid(format_args!("the tensor holds {theirs}, not {ours}")));
        }
        // SAFETY: the capsule follows the specification.
        let (shape, strides) = unsafe { layout(&tensor)? };
        let len = span::<T>(&shape, &strides)?;
        let address = tensor.data.wrapping_byte_add(tensor.byte_offset as usize).cast::<T>();
        if !address.is_aligned() || (tensor.data.is_null() && len > 0) {
            return Err(invalid(format_args!("the tensor's data at {address:p} is null or misaligned")));
        }
        // SAFETY: the capsule keeps the memory, and the caller keeps others out of it.
        let mut buffer = unsafe { Buffer::from_raw_with_owner(stream.device(), address, len, capsule) };
        // Work on other streams now waits for the producer's too.
        stream.lend(&[Use::write(&mut buffer)], |_| ())?;
        Ok(Self { buffer, shape, strides, is_read_only })
    }
}

/// # Safety
/// `managed` came from [`Tensor::export`] for a `T`, and is not used again.
unsafe extern "C" fn delete<T: Element, M: Managed>(managed: *mut M) {
    // SAFETY: `export` made both boxes.
    let Export { buffer, numbers } = *unsafe { Box::from_raw(Box::from_raw(managed).context().cast::<Export<T>>()) };
    drop(numbers);
    release(buffer);
}

/// Drops a buffer once the device is idle. If it has faulted, nothing tells what still uses the memory, which leaks.
fn release<T: Element>(buffer: Buffer<T>) {
    match buffer.device().synchronize() {
        Ok(()) => drop(buffer),
        // A graph is being recorded, perhaps by this thread. Each attempt waits a while for that to end.
        Err(error) if error.kind() == ErrorKind::Busy => {
            let kept = mem::ManuallyDrop::new(buffer);
            let _ = thread::Builder::new().spawn(move || release(mem::ManuallyDrop::into_inner(kept)));
        }
        Err(_) => mem::forget(buffer),
    }
}

/// The shape and the strides.
///
/// # Safety
/// Each of the two pointers is null, or points at `ndim` numbers.
unsafe fn layout(tensor: &DLTensor) -> Result<(Vec<usize>, Vec<usize>)> {
    let rank = usize::try_from(tensor.ndim).map_err(|_| invalid("the tensor has a negative number of dimensions"))?;
    let read = |numbers: *mut i64, what: &str| {
        // SAFETY: as the caller promises.
        let numbers = if numbers.is_null() { &[] } else { unsafe { slice::from_raw_parts(numbers, rank) } };
        let unsigned: Option<Vec<_>> = numbers.iter().map(|&number| usize::try_from(number).ok()).collect();
        let whole = unsigned.filter(|unsigned| unsigned.len() == rank);
        whole.ok_or_else(|| invalid(format_args!("expected {rank} {what} that are not negative, and got {numbers:?}")))
    };
    let shape = read(tensor.shape, "sizes")?;
    let strides = if tensor.strides.is_null() { row_major_strides(&shape) } else { read(tensor.strides, "strides")? };
    Ok((shape, strides))
}

/// As NumPy spells it, such as `float32`.
fn describe(DLDataType { code, bits, lanes }: DLDataType) -> String {
    let kinds = ["int", "uint", "float", "handle", "bfloat", "complex", "bool"];
    let scalar =
        kinds.get(usize::from(code)).map_or(format!("type {code} of {bits} bits"), |kind| format!("{kind}{bits}"));
    if lanes == 1 { scalar } else { format!("{scalar}x{lanes}") }
}
