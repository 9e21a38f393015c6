use std::ptr::{self, NonNull};
use std::sync::Arc;

use hip::{Buffer, ErrorKind, Platform, Stream};
use hip_interop::dlpack::sys::*;
use hip_interop::dlpack::{self, Capsule, Tensor};

use crate::{assert_fails, device};

fn assert_no_race(device: &hip::Device) {
    device.synchronize().unwrap();
    if device.platform() == Platform::Sim {
        assert_eq!(hip::sim::inspect(device.as_raw()).unwrap().problems(), [""; 0]);
    }
}

/// Enqueues a fill as another library would, unseen by `hip`.
fn foreign_fill(stream: &Stream, tensor: &DLTensor, value: i32, len: usize) {
    // SAFETY: the callers' tensors hold `len` words.
    let fill = |raw| unsafe { stream.device().table().hipMemsetD32Async(tensor.data, value, len, raw) };
    stream.lend(&[], fill).unwrap().unwrap().result().unwrap();
}

/// A capsule as another library would make it of `buffer`, and a value that it holds until it is deleted.
fn foreign(buffer: &Buffer<i32>, change: impl FnOnce(&mut DLManagedTensorVersioned)) -> (Capsule, Arc<()>) {
    static SHAPE: [i64; 2] = [2, 3];
    unsafe extern "C" fn delete(managed: *mut DLManagedTensorVersioned) {
        // SAFETY: both were leaked below.
        drop(unsafe { Arc::from_raw(Box::from_raw(managed).manager_ctx.cast::<()>()) });
    }
    let witness = Arc::new(());
    let mut managed = DLManagedTensorVersioned {
        version: DLPackVersion { major: 1, minor: 3 },
        manager_ctx: Arc::into_raw(witness.clone()).cast_mut().cast(),
        deleter: Some(delete),
        flags: 0,
        dl_tensor: DLTensor {
            data: buffer.as_ptr().cast_mut().cast(),
            device: dlpack::device(buffer.device()),
            ndim: 2,
            dtype: DLDataType { code: TYPE_INT, bits: 32, lanes: 1 },
            shape: SHAPE.as_ptr().cast_mut(),
            strides: ptr::null_mut(),
            byte_offset: 0,
        },
    };
    change(&mut managed);
    // SAFETY: the callers keep the buffer.
    (unsafe { Capsule::from_raw(NonNull::from(Box::leak(Box::new(managed)))) }, witness)
}

#[test]
fn an_export_follows_earlier_work_and_outlasts_the_consumers() {
    for device in (0..8).map(device) {
        let [writer, stream, consumer] = [(); 3].map(|()| device.stream().unwrap());
        let mut buffer = writer.alloc(6).unwrap();
        writer.fill(&mut buffer, 1).unwrap();
        let capsule: Capsule<DLManagedTensor> = Tensor::<i32>::new(buffer, &[2, 3]).unwrap().export(&stream).unwrap();
        // SAFETY: the consumer is a stream of this device.
        unsafe { dlpack::make_wait(Some(dlpack::stream_number(&consumer)), &stream) }.unwrap();
        foreign_fill(&consumer, capsule.tensor().unwrap(), 2, 6);
        drop(capsule);
        assert_eq!(writer.download(&writer.zeros::<i32>(6).unwrap()).unwrap(), [0; 6]);
        assert_no_race(&device);
    }
}

#[test]
fn an_import_follows_the_producer_and_is_deleted_after_its_work() {
    for device in (0..8).map(device) {
        let [stream, reader] = [(); 2].map(|()| device.stream().unwrap());
        let theirs = stream.upload(&[0; 7]).unwrap();
        let (capsule, witness) = foreign(&theirs, |managed| managed.dl_tensor.byte_offset = 4);
        foreign_fill(&stream, capsule.tensor().unwrap(), 5, 6);
        // SAFETY: the fill was on `stream`.
        let tensor = unsafe { Tensor::<i32>::import(capsule, &stream) }.unwrap();
        assert!(tensor.is_contiguous());
        assert_eq!((tensor.shape(), tensor.strides()), (&[2, 3][..], &[3, 1][..]));
        let mut buffer = tensor.into_buffer().unwrap();
        assert_eq!(reader.download(&buffer).unwrap(), [5, 5, 5, 5, 5, 0]);
        reader.fill(&mut buffer, 9).unwrap();
        assert_eq!(Arc::strong_count(&witness), 2);
        drop(buffer);
        assert_eq!(Arc::strong_count(&witness), 1);
        assert_eq!(stream.download(&theirs).unwrap(), [5, 9, 9, 9, 9, 9, 9]);
        assert_no_race(&device);
    }
}

#[test]
fn every_layout_comes_back_as_it_went() {
    let stream = device(0).stream().unwrap();
    let layouts: [(&[usize], &[usize], usize, bool); 5] = [
        (&[], &[], 1, true),
        (&[3, 0], &[1, 1], 0, true),
        (&[3, 2], &[1, 3], 6, false),
        (&[9, 2], &[0, 4], 5, false),
        (&[1, 6], &[99, 1], 6, true),
    ];
    for (shape, strides, len, is_contiguous) in layouts {
        // Nothing writes it, so the consumer must see zeros.
        let buffer = stream.alloc::<hip::bf16>(6).unwrap();
        let address = buffer.as_ptr();
        let capsule: Capsule = Tensor::with_strides(buffer, shape, strides).unwrap().export(&stream).unwrap();
        assert_eq!(capsule.tensor().unwrap().dtype, DLDataType { code: 4, bits: 16, lanes: 1 });
        // SAFETY: it is ready on `stream`.
        let mut back = unsafe { Tensor::<hip::bf16>::import(capsule, &stream) }.unwrap();
        assert_eq!((back.shape(), back.strides(), back.is_contiguous()), (shape, strides, is_contiguous));
        assert_eq!(back.view().as_ptr(), address);
        assert_eq!(stream.download(back.view()).unwrap(), vec![hip::bf16::ZERO; len]);
        stream.fill(back.view_mut().unwrap(), hip::bf16::ONE).unwrap();
    }
}

#[test]
fn a_layout_must_fit_its_buffer() {
    let stream = device(0).stream().unwrap();
    let tensor = |shape, strides| Tensor::with_strides(stream.alloc::<f32>(6).unwrap(), shape, strides);
    assert_fails(tensor(&[2, 3], &[4, 1]), ErrorKind::InvalidInput, "needs 7 elements");
    assert_fails(tensor(&[2, 3], &[1]), ErrorKind::InvalidInput, "needs 2 strides");
    assert_fails(tensor(&[3, 3], &[usize::MAX, 1]), ErrorKind::InvalidInput, "overflows");
    assert_fails(tensor(&[0, usize::MAX], &[1, 1]), ErrorKind::InvalidInput, "overflows");
}

#[test]
fn a_tensor_that_is_refused_is_still_deleted() {
    static BACKWARDS: [i64; 2] = [3, -1];
    let stream = device(0).stream().unwrap();
    let theirs = stream.upload(&[0; 7]).unwrap();
    let refuse = |change: fn(&mut DLManagedTensorVersioned), kind, text| {
        let (capsule, witness) = foreign(&theirs, change);
        // SAFETY: the upload has ended.
        assert_fails(unsafe { Tensor::<i32>::import(capsule, &stream) }, kind, text);
        assert_eq!(Arc::strong_count(&witness), 1);
    };
    let invalid = ErrorKind::InvalidInput;
    refuse(|it| it.version.major = 2, invalid, "DLPack 2");
    refuse(|it| it.dl_tensor.device.device_type = 1, ErrorKind::WrongDevice, "device_type: 1");
    refuse(|it| it.dl_tensor.dtype.code = TYPE_FLOAT, invalid, "float32, not int32");
    refuse(|it| it.dl_tensor.strides = BACKWARDS.as_ptr().cast_mut(), invalid, "[3, -1]");
    refuse(|it| it.dl_tensor.shape = ptr::null_mut(), invalid, "2 sizes");
    refuse(|it| it.dl_tensor.ndim = -1, invalid, "negative");
    refuse(|it| it.dl_tensor.byte_offset = 2, invalid, "misaligned");
}

#[test]
fn a_read_only_tensor_stays_read_only() {
    let stream = device(0).stream().unwrap();
    let theirs = stream.upload(&[4; 6]).unwrap();
    // SAFETY: the upload has ended.
    let import = |capsule: Capsule| unsafe { Tensor::<i32>::import(capsule, &stream) }.unwrap();
    let (capsule, witness) = foreign(&theirs, |managed| managed.flags = FLAG_READ_ONLY);
    let mut tensor = import(import(capsule).export(&stream).unwrap());
    assert_eq!(stream.download(tensor.view()).unwrap(), [4; 6]);
    assert_fails(tensor.view_mut(), ErrorKind::InvalidInput, "read-only");
    assert_fails(tensor.export::<DLManagedTensor>(&stream), ErrorKind::InvalidInput, "read-only");
    assert_eq!(Arc::strong_count(&witness), 1);
}
