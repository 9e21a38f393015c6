; What hip-device asks of the machine, where LLVM has one form for both vendors.

; for $NAME: sqrt, floor, ceil, trunc, roundeven
define internal float @__hip_$NAME_f32(float %x) nounwind willreturn speculatable memory(none) {
  %y = call float @llvm.$NAME.f32(float %x)
  ret float %y
}
define internal double @__hip_$NAME_f64(double %x) nounwind willreturn speculatable memory(none) {
  %y = call double @llvm.$NAME.f64(double %x)
  ret double %y
}

; for $TYPE $SUFFIX: float f32, double f64
define internal $TYPE @__hip_fma_$SUFFIX($TYPE %x, $TYPE %y, $TYPE %z) nounwind willreturn speculatable memory(none) {
  %sum = call $TYPE @llvm.fma.$SUFFIX($TYPE %x, $TYPE %y, $TYPE %z)
  ret $TYPE %sum
}
define internal $TYPE @__hip_atomic_add_$SUFFIX(ptr %target, $TYPE %value) nounwind willreturn memory(argmem: readwrite) {
  %old = atomicrmw fadd ptr %target, $TYPE %value monotonic
  ret $TYPE %old
}

define internal float @__hip_f16_to_f32(i16 zeroext %bits) nounwind willreturn speculatable memory(none) {
  %half = bitcast i16 %bits to half
  %single = fpext half %half to float
  ret float %single
}

define internal zeroext i16 @__hip_f32_to_f16(float %single) nounwind willreturn speculatable memory(none) {
  %half = fptrunc float %single to half
  %bits = bitcast half %half to i16
  ret i16 %bits
}

; The optimiser would forget across a bare cast that a slice's pointer is not null.
define internal nonnull ptr @__hip_slice_start(ptr addrspace(1) %global) nounwind willreturn speculatable memory(none) {
  %generic = addrspacecast ptr addrspace(1) %global to ptr
  ret ptr %generic
}

@__hip_dynamic_shared_memory = external addrspace(3) global [0 x i8], align 16
define internal ptr @__hip_dynamic_shared() nounwind willreturn speculatable memory(none) {
  ret ptr addrspacecast (ptr addrspace(3) @__hip_dynamic_shared_memory to ptr)
}

define internal void @__hip_trap() nounwind noreturn cold {
  call void @llvm.trap()
  unreachable
}

define internal void @__hip_panic_if(i1 %has_failed, ptr %location, ptr %text, i32 %len, i64 %first, i64 %second) alwaysinline convergent nounwind {
  %x = call i32 @__hip_thread_x()
  %y = call i32 @__hip_thread_y()
  %z = call i32 @__hip_thread_z()
  %y_bits = shl i32 %y, 10
  %z_bits = shl i32 %z, 20
  %xy = or i32 %x, %y_bits
  %thread = or i32 %xy, %z_bits
  %block_x = call i32 @__hip_block_x()
  %block_y = call i32 @__hip_block_y()
  %block_z = call i32 @__hip_block_z()
  %own = select i1 %has_failed, ptr %location, ptr null
  %any_text = freeze ptr %text
  %any_len = freeze i32 %len
  %any_first = freeze i64 %first
  %any_second = freeze i64 %second
  call void @__hip_report_panic(ptr %own, ptr %any_text, i32 %any_len, i64 %any_first, i64 %any_second, i32 %thread, i32 %block_x, i32 %block_y, i32 %block_z) cold
  ret void
}

define internal void @__hip_panic(ptr %location, ptr %text, i32 %len, i64 %first, i64 %second) alwaysinline nounwind noreturn {
  call void @__hip_panic_if(i1 true, ptr %location, ptr %text, i32 %len, i64 %first, i64 %second)
  unreachable
}
