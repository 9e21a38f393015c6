#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device))

static DEVICE unsigned thread() { return __builtin_amdgcn_workitem_id_x(); }

KERNEL mark(unsigned* words, unsigned stride) { words[thread() * stride] = thread(); }

KERNEL count(unsigned* counter) { __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED); }

// The runtime cannot tell that this argument is a pointer.
KERNEL poke(unsigned long long address) { *(unsigned*)address = 1; }

KERNEL sizes(unsigned* out) {
    out[0] = __builtin_amdgcn_workgroup_size_x();
    out[1] = __builtin_amdgcn_workgroup_size_y();
    out[2] = __builtin_amdgcn_workgroup_size_z();
    out[3] = __builtin_amdgcn_grid_size_x();
    out[4] = __builtin_amdgcn_grid_size_y();
    out[5] = __builtin_amdgcn_grid_size_z();
}

KERNEL __attribute__((amdgpu_flat_work_group_size(1, 64))) spin(volatile unsigned* flag) {
    while (*flag) {}
}

#ifdef UNDEFINED
extern DEVICE __attribute__((visibility("default"))) unsigned elsewhere;
KERNEL dangle(unsigned* out) { *out = elsewhere; }
#endif
