use std::path::PathBuf;
use std::ptr::{null, null_mut};

use hip_sys::{Library, hiprtcResult};

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_gives_a_cubin_for_hips_options() {
    let tools = PathBuf::from(std::env::var_os("HIP_TEST_TOOLS").expect("HIP_TEST_TOOLS is not set"));
    unsafe {
        Library::open("NVRTC", c"nvrtcVersion", [tools.join("nvrtc/nvidia/cu13/lib/libnvrtc.so.13")]).unwrap();
        let rtc = hip_nvidia::rtc_table().unwrap();
        let ok = Ok(hiprtcResult::HIPRTC_SUCCESS);

        let (mut program, mut size) = (null_mut(), 0);
        let source = c"__global__ void k(float* x) { *x = sinf(*x); }";
        assert_eq!(rtc.hiprtcCreateProgram(&mut program, source.as_ptr(), c"k".as_ptr(), 0, null(), null()), ok);
        let options =
            [c"--offload-arch=sm_90", c"-O3", c"-g", c"-ffast-math", c"-ffp-contract=off"].map(|o| o.as_ptr());
        assert_eq!(rtc.hiprtcCompileProgram(program, options.len() as i32, options.as_ptr()), ok);
        assert_eq!(rtc.hiprtcGetCodeSize(program, &mut size), ok);
        let mut code = vec![0u8; size];
        assert_eq!(rtc.hiprtcGetCode(program, code.as_mut_ptr().cast()), ok);
        assert_eq!(rtc.hiprtcDestroyProgram(&mut program), ok);
        assert_eq!((&code[..4], code[18], code[49]), (&b"\x7fELF"[..], 190, 90));
    }
}
