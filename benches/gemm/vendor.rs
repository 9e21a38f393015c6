//! cuBLAS or rocBLAS, loaded at run time.

use std::ffi::{CStr, c_int, c_void};
use std::path::PathBuf;
use std::{mem, ptr};

use hip::sys::{Library, hipStream_t};
use hip::{Buffer, Platform, Stream, Use};

use crate::Result;
use crate::check::{Number, Operand};

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(*mut Handle) -> c_int;
type SetStream = unsafe extern "C" fn(Handle, hipStream_t) -> c_int;
type Destroy = unsafe extern "C" fn(Handle) -> c_int;

/// Both start with the handle, two transposes, m, n, k, alpha, A, B, beta and C. A matrix is its address, type and
/// leading dimension.
macro_rules! gemm_ex {
    ($($rest:ty),*) => {
        unsafe extern "C" fn(
            Handle, c_int, c_int, c_int, c_int, c_int,
            &f32, *const c_void, c_int, c_int, *const c_void, c_int, c_int,
            &f32, *mut c_void, c_int, c_int, $($rest),*
        ) -> c_int
    };
}

enum GemmEx {
    /// Goes on with the type of the sums, and the algorithm.
    Cublas(gemm_ex!(c_int, c_int)),
    /// Goes on with the result D, the type of the sums, the algorithm, a solution and flags.
    Rocblas(gemm_ex!(*mut c_void, c_int, c_int, c_int, c_int, i32, u32)),
}

/// The vendor's library, set to work on one stream.
pub struct Vendor<'a> {
    pub name: &'static str,
    pub path: PathBuf,
    stream: &'a Stream,
    handle: Handle,
    gemm_ex: GemmEx,
    destroy: Destroy,
}

impl<'a> Vendor<'a> {
    pub fn open(stream: &'a Stream, hip: Option<&Library>) -> Result<Self> {
        let platform = stream.device().platform();
        let (name, files, [create, set_stream, destroy, gemm_ex]) = match (platform, hip) {
            (Platform::Nvidia, _) => (
                "cuBLAS",
                ["libcublas.so.13", "libcublas.so.12", "cublas64_13.dll", "cublas64_12.dll"].map(PathBuf::from).into(),
                [c"cublasCreate_v2", c"cublasSetStream_v2", c"cublasDestroy_v2", c"cublasGemmEx"],
            ),
            // Only the one beside the runtime: that of another release would bring a second HIP with it.
            (Platform::Amd, Some(hip)) => (
                "rocBLAS",
                ["librocblas.so", "librocblas.so.5", "librocblas.so.4", "librocblas.so.0", "rocblas.dll"]
                    .map(|file| hip.path().with_file_name(file))
                    .to_vec(),
                [c"rocblas_create_handle", c"rocblas_set_stream", c"rocblas_destroy_handle", c"rocblas_gemm_ex"],
            ),
            _ => return Err(format!("the platform `{platform}` has no BLAS").into()),
        };
        // SAFETY: the library is the vendor's, and the types are those of its header. The stream outlives the handle.
        unsafe {
            let library = Library::open(name, gemm_ex, files)?;
            let gemm_ex = match platform {
                Platform::Nvidia => GemmEx::Cublas(function(&library, gemm_ex)?),
                _ => GemmEx::Rocblas(function(&library, gemm_ex)?),
            };
            let (mut handle, destroy) = (ptr::null_mut(), function(&library, destroy)?);
            stream.lend(&[], |raw| {
                succeeded(name, function::<Create>(&library, create)?(&mut handle))?;
                succeeded(name, function::<SetStream>(&library, set_stream)?(handle, raw))
            })??;
            Ok(Self { name, path: library.path().into(), stream, handle, gemm_ex, destroy })
        }
    }

    /// Enqueues `C = A * B`, with sums in f32 and no TF32. Each buffer is a copy of its operand, and C is row-major.
    pub fn multiply<T: Number>(&self, operands: [(&Operand<T>, &Buffer<T>); 2], c: &mut Buffer<T>) -> Result {
        let [(host_a, a), (host_b, b)] = operands;
        let (m, n, k) = (host_a.rows, host_b.columns, host_a.columns);
        assert_eq!([a.len(), b.len(), c.len()], [m * k, k * n, m * n]);
        let [m, n, k] = [m.try_into()?, n.try_into()?, k.try_into()?];
        // BLAS is column-major, so it is asked for the transpose of C: that of B times that of A.
        let (turn_a, stride_a) = if host_a.is_row_major { (0, k) } else { (1, m) };
        let (turn_b, stride_b) = if host_b.is_row_major { (0, n) } else { (1, k) };
        let (from_a, from_b, to) = (a.as_ptr().cast(), b.as_ptr().cast(), c.as_mut_ptr().cast());
        macro_rules! call {
            ($function:ident, $as_is:expr, $type:expr, $($rest:expr),*) => {
                $function(
                    self.handle, $as_is + turn_b, $as_is + turn_a, n, m, k,
                    &1.0, from_b, $type, stride_b, from_a, $type, stride_a,
                    &0.0, to, $type, n, $($rest),*
                )
            };
        }
        let (cuda_type, rocblas_type) = match T::NAME {
            "f16" => (2, 150),
            "bf16" => (14, 168),
            _ => (0, ROCBLAS_F32),
        };
        // SAFETY: the buffers are declared, and hold matrices of these shapes.
        let status = self.stream.lend(&[Use::read(a), Use::read(b), Use::write(c)], |_| unsafe {
            match self.gemm_ex {
                GemmEx::Cublas(gemm) => call!(gemm, CUBLAS_OP_N, cuda_type, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
                GemmEx::Rocblas(gemm) => {
                    call!(gemm, ROCBLAS_OPERATION_NONE, rocblas_type, to, rocblas_type, n, ROCBLAS_F32, 0, 0, 0)
                }
            }
        })?;
        succeeded(self.name, status)
    }
}

const CUBLAS_OP_N: c_int = 0;
const CUBLAS_COMPUTE_32F: c_int = 68;
const CUBLAS_GEMM_DEFAULT: c_int = -1;
const ROCBLAS_OPERATION_NONE: c_int = 111;
const ROCBLAS_F32: c_int = 151;

impl Drop for Vendor<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and is not used again.
        let _ = self.stream.lend(&[], |_| unsafe { (self.destroy)(self.handle) });
    }
}

/// # Safety
/// `F` is the type of a pointer to that function.
unsafe fn function<F>(library: &Library, name: &CStr) -> Result<F> {
    // SAFETY: as the caller promises; a null address becomes `None`.
    let found: Option<F> = unsafe { mem::transmute_copy(&library.symbol(name)) };
    found.ok_or_else(|| format!("{} lacks {name:?}", library.path().display()).into())
}

fn succeeded(library: &str, status: c_int) -> Result {
    if status == 0 { Ok(()) } else { Err(format!("{library} failed with status {status}").into()) }
}
