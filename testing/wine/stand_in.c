// Stands for one of AMD's DLLs, as far as finding it goes: the runtime, or with -DHIPRTC or -DCOMGR one of those.
#define EXPORT __declspec(dllexport) int

#if defined(HIPRTC)
// It compiles nothing. Its refusal shows that the search got this far.
EXPORT hiprtcCreateProgram(void) { return 2; }
EXPORT hiprtcCompileProgram(void) { return 2; }
#elif defined(COMGR)
EXPORT amd_comgr_create_action_info(void) { return 0; }
EXPORT amd_comgr_action_info_set_isa_name(void) { return 0; }
EXPORT amd_comgr_destroy_action_info(void) { return 0; }
#else
EXPORT hipInit(void) { return 0; }

EXPORT hipRuntimeGetVersion(int* version) {
    *version = VERSION;
    return 0;
}

EXPORT hipGetDeviceCount(int* count) {
    const int no_device = 100;
    *count = GPUS;
    return GPUS ? 0 : no_device;
}
#endif
