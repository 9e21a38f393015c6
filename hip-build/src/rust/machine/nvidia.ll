; What hip-device asks of an NVIDIA GPU.

; for $AXIS: x, y, z
define internal range(i32 0, 1024) i32 @__hip_thread_$AXIS() nounwind willreturn speculatable memory(none) {
  %index = call i32 @llvm.nvvm.read.ptx.sreg.tid.$AXIS()
  ret i32 %index
}
define internal i32 @__hip_block_$AXIS() nounwind willreturn speculatable memory(none) {
  %index = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.$AXIS()
  ret i32 %index
}
define internal range(i32 1, 1025) i32 @__hip_block_size_$AXIS() nounwind willreturn speculatable memory(none) {
  %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.$AXIS()
  ret i32 %size
}
define internal range(i32 1, 0) i32 @__hip_grid_blocks_$AXIS() nounwind willreturn speculatable memory(none) {
  %blocks = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.$AXIS()
  ret i32 %blocks
}
define internal range(i32 1, 0) i32 @__hip_grid_threads_$AXIS() nounwind willreturn speculatable memory(none) {
  %blocks = call i32 @__hip_grid_blocks_$AXIS()
  %size = call i32 @__hip_block_size_$AXIS()
  %threads = mul nuw i32 %blocks, %size
  ret i32 %threads
}

define internal i32 @__hip_dynamic_shared_bytes() nounwind willreturn speculatable memory(none) {
  %bytes = call i32 asm "mov.u32 $0, %dynamic_smem_size;", "=r"()
  ret i32 %bytes
}

; Unlike `bar.sync`, this is defined when the threads of a warp reach it by different branches.
define internal void @__hip_barrier() convergent nounwind willreturn {
  call void @llvm.nvvm.barrier.sync(i32 0)
  ret void
}

define internal range(i32 32, 33) i32 @__hip_wave_size() nounwind willreturn speculatable memory(none) {
  ret i32 32
}

define internal range(i32 0, 32) i32 @__hip_lane() nounwind willreturn speculatable memory(none) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  ret i32 %lane
}

define internal i64 @__hip_ballot(i32 %predicate) convergent nounwind willreturn memory(inaccessiblemem: readwrite) {
  %vote = icmp ne i32 %predicate, 0
  %mask = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %vote)
  %wide = zext i32 %mask to i64
  ret i64 %wide
}

; for $NAME $MODE: shuffle idx, shuffle_xor bfly
define internal i32 @__hip_$NAME(i32 %word, i32 %lane) convergent nounwind willreturn memory(inaccessiblemem: readwrite) {
  %other = call i32 @llvm.nvvm.shfl.sync.$MODE.i32(i32 -1, i32 %word, i32 %lane, i32 31)
  ret i32 %other
}

define internal float @__hip_exp2_f32(float %x) nounwind willreturn speculatable memory(none) {
  %y = call float asm "ex2.approx.f32 $0, $1;", "=f,f"(float %x) nounwind willreturn memory(none)
  ret float %y
}

; e^x = 2^n * 2^f, where n is x * log2(e) rounded and kept to the exponents of normal numbers.
; Adding 1.5 * 2^23 + 127 rounds, and leaves the biased exponent in the low bits. log2(e) is split in two parts.
define internal float @__hip_exp_f32(float %x) nounwind willreturn speculatable memory(none) {
  %rounded = call float @llvm.fma.f32(float %x, float 0x3FF7154760000000, float 12583039.0)
  %above = call float @llvm.maxnum.f32(float %rounded, float 12582913.0)
  %within = call float @llvm.minnum.f32(float %above, float 12583166.0)
  %minus_n = fsub float 12583039.0, %within
  %rough = call float @llvm.fma.f32(float %x, float 0x3FF7154760000000, float %minus_n)
  %f = call float @llvm.fma.f32(float %x, float 0x3E54AE0C00000000, float %rough)
  %power = call float asm "ex2.approx.ftz.f32 $0, $1;", "=f,f"(float %f) nounwind willreturn memory(none)
  %bits = bitcast float %within to i32
  %exponent = shl i32 %bits, 23
  %scale = bitcast i32 %exponent to float
  %y = fmul float %power, %scale
  ret float %y
}

define internal i32 @__hip_opaque(i32 %value) nounwind willreturn {
  %same = call i32 asm sideeffect ".pragma \22nounroll\22; mov.u32 $0, $1;", "=r,r"(i32 %value)
  ret i32 %same
}

define internal void @__hip_end_thread() convergent nounwind {
  call void asm sideeffect "exit;", "~{memory}"() convergent
  ret void
}

define internal i32 @__hip_is_stack_low(i32 %limit) nounwind willreturn memory(none) {
  ret i32 0
}
