// Stands for one of AMD's DLLs, as far as finding it goes: the runtime, or with -DHIPRTC or -DCOMGR one of those.
#define EXPORT __declspec(dllexport) int

#if defined(HIPRTC)
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// It compiles nothing. Its refusal shows that the search got this far. One word in a source ends the process, as in LLVM.
EXPORT hiprtcCreateProgram(void* program, const char* source) {
    if (strstr(source, "fatal")) {
        fputs("LLVM ERROR: cannot select\n", stderr);
        exit(1);
    }
    return 2;
}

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
