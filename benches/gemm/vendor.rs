//! cuBLAS or rocBLAS, loaded at run time.

use std::ffi::{CStr, c_int, c_void};
use std::path::PathBuf;
use std::{mem, ptr};

use hip::sys::{Library, hipStream_t};
use hip::{Buffer, Platform, Queue, Stream, Use};

use crate::Result;
use crate::check::Number;
use crate::shapes::Shape;

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(*mut Handle) -> c_int;
type SetStream = unsafe extern "C" fn(Handle, hipStream_t) -> c_int;
type SetWorkspace = unsafe extern "C" fn(Handle, *mut c_void, usize) -> c_int;
type Destroy = unsafe extern "C" fn(Handle) -> c_int;

/// Both start with the handle, two transposes, m, n, k, alpha, A, B, beta and C. A matrix is its address, type, leading
/// dimension and batch stride.
macro_rules! gemm_ex {
    ($($rest:ty),*) => {
        unsafe extern "C" fn(
            Handle, c_int, c_int, c_int, c_int, c_int,
            *const c_void, *const c_void, c_int, c_int, i64, *const c_void, c_int, c_int, i64,
            *const c_void, *mut c_void, c_int, c_int, i64, $($rest),*
        ) -> c_int
    };
}

enum GemmEx {
    /// Goes on with the batch's size, the type of the sums, and the algorithm.
    Cublas(gemm_ex!(c_int, c_int, c_int)),
    /// Goes on with the result D, the batch's size, the type of the sums, the algorithm, a solution and flags.
    Rocblas(gemm_ex!(*mut c_void, c_int, c_int, i64, c_int, c_int, c_int, i32, u32)),
}

/// What NVIDIA recommends for Hopper.
const WORKSPACE_BYTES: usize = 32 << 20;

/// The vendor's library.
pub struct Vendor {
    pub name: &'static str,
    pub path: PathBuf,
    handle: Handle,
    workspace: Buffer<u8>,
    set_stream: SetStream,
    set_workspace: SetWorkspace,
    gemm_ex: GemmEx,
    destroy: Destroy,
}

impl Vendor {
    pub fn open(stream: &Stream, hip: Option<&Library>) -> Result<Self> {
        let platform = stream.device().platform();
        let (name, files, [create, set_stream, set_workspace, destroy, gemm_ex]) = match (platform, hip) {
            (Platform::Nvidia, _) => (
                "cuBLAS",
                ["libcublas.so.13", "libcublas.so.12", "cublas64_13.dll", "cublas64_12.dll"].map(PathBuf::from).into(),
                [
                    c"cublasCreate_v2",
                    c"cublasSetStream_v2",
                    c"cublasSetWorkspace_v2",
                    c"cublasDestroy_v2",
                    c"cublasGemmStridedBatchedEx",
                ],
            ),
            // Only the one beside the runtime: that of another release would bring a second HIP with it.
            (Platform::Amd, Some(hip)) => (
                "rocBLAS",
                ["librocblas.so", "librocblas.so.5", "librocblas.so.4", "librocblas.so.0", "rocblas.dll"]
                    .map(|file| hip.path().with_file_name(file))
                    .to_vec(),
                [
                    c"rocblas_create_handle",
                    c"rocblas_set_stream",
                    c"rocblas_set_workspace",
                    c"rocblas_destroy_handle",
                    c"rocblas_gemm_strided_batched_ex",
                ],
            ),
            _ => return Err(format!("the platform `{platform}` has no BLAS").into()),
        };
        // SAFETY: the library is the vendor's, and the types are those of its header.
        unsafe {
            let library = Library::open(name, gemm_ex, files)?;
            let (mut handle, create) = (ptr::null_mut(), function::<Create>(&library, create)?);
            succeeded(name, stream.lend(&[], |_| create(&mut handle))?)?;
            Ok(Self {
                name,
                path: library.path().into(),
                handle,
                workspace: stream.zeros(WORKSPACE_BYTES)?,
                set_stream: function(&library, set_stream)?,
                set_workspace: function(&library, set_workspace)?,
                gemm_ex: match platform {
                    Platform::Nvidia => GemmEx::Cublas(function(&library, gemm_ex)?),
                    _ => GemmEx::Rocblas(function(&library, gemm_ex)?),
                },
                destroy: function(&library, destroy)?,
            })
        }
    }

    /// Enqueues `C = A * B` for dense matrices, with sums in f32 or f64 and no TF32. C is row-major.
    pub fn multiply<T: Number>(
        &mut self,
        queue: &Queue,
        shape: Shape,
        [a, b]: [&Buffer<T>; 2],
        c: &mut Buffer<T>,
    ) -> Result {
        let Shape { m, n, k, batches, layout } = shape;
        let sizes = [m * k, k * n, m * n];
        assert_eq!([a.len(), b.len(), c.len()], sizes.map(|size| size * batches));
        let [a_size, b_size, c_size] = sizes.map(|size| size as i64);
        let [m, n, k, batches] = [m.try_into()?, n.try_into()?, k.try_into()?, batches.try_into()?];
        // BLAS is column-major, so it is asked for the transpose of C: that of B times that of A.
        let (turn_a, stride_a) = if layout.starts_with('n') { (0, k) } else { (1, m) };
        let (turn_b, stride_b) = if layout.ends_with('n') { (0, n) } else { (1, k) };
        let (from_a, from_b, to) = (a.as_ptr().cast(), b.as_ptr().cast(), c.as_mut_ptr().cast());
        let alpha = if T::NAME == "f64" { ptr::from_ref(&1f64).cast() } else { ptr::from_ref(&1f32).cast() };
        // Zero has the same bytes in both types.
        let (beta, handle, workspace) = (ptr::from_ref(&0f64).cast(), self.handle, self.workspace.as_mut_ptr().cast());
        macro_rules! call {
            ($function:ident, $as_is:expr, $type:expr, $($rest:expr),*) => {
                $function(
                    handle, $as_is + turn_b, $as_is + turn_a, n, m, k,
                    alpha, from_b, $type, stride_b, b_size, from_a, $type, stride_a, a_size,
                    beta, to, $type, n, c_size, $($rest),*
                )
            };
        }
        // The numbers of the elements' type and of the sums', in cuBLAS and in rocBLAS.
        let ([cuda_type, cuda_sums], [roc_type, roc_sums]) = match T::NAME {
            "f16" => ([2, 68], [150, 151]),
            "bf16" => ([14, 68], [168, 151]),
            "f32" => ([0, 68], [151, 151]),
            _ => ([1, 70], [152, 152]),
        };
        let uses = [Use::read(a), Use::read(b), Use::write(c), Use::write(&mut self.workspace)];
        // SAFETY: the buffers are declared, and hold matrices of these shapes.
        queue.lend(&uses, |stream| unsafe {
            succeeded(self.name, (self.set_stream)(handle, stream))?;
            // With a workspace of its own, the library allocates nothing in a graph.
            succeeded(self.name, (self.set_workspace)(handle, workspace, WORKSPACE_BYTES))?;
            let status = match self.gemm_ex {
                GemmEx::Cublas(gemm) => call!(gemm, CUBLAS_OP_N, cuda_type, batches, cuda_sums, CUBLAS_GEMM_DEFAULT),
                GemmEx::Rocblas(gemm) => {
                    call!(gemm, ROCBLAS_OPERATION_NONE, roc_type, to, roc_type, n, c_size, batches, roc_sums, 0, 0, 0)
                }
            };
            succeeded(self.name, status)
        })?
    }
}

const CUBLAS_OP_N: c_int = 0;
const CUBLAS_GEMM_DEFAULT: c_int = -1;
const ROCBLAS_OPERATION_NONE: c_int = 111;

impl Drop for Vendor {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and is not used again.
        unsafe { (self.destroy)(self.handle) };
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
