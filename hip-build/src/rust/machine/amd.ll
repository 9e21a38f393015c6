; What hip-device asks of an AMD GPU. Sizes come from the dispatch packet, which every code object version has.

; for $AXIS $BLOCK_SIZE $GRID_SIZE: x 4 12, y 6 16, z 8 20
define internal range(i32 0, 1024) i32 @__hip_thread_$AXIS() nounwind willreturn speculatable memory(none) {
  %index = call i32 @llvm.amdgcn.workitem.id.$AXIS()
  ret i32 %index
}
define internal i32 @__hip_block_$AXIS() nounwind willreturn speculatable memory(none) {
  %index = call i32 @llvm.amdgcn.workgroup.id.$AXIS()
  ret i32 %index
}
define internal range(i32 1, 1025) i32 @__hip_block_size_$AXIS() nounwind willreturn speculatable memory(none) {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 $BLOCK_SIZE
  %short = load i16, ptr addrspace(4) %field, align 2, !invariant.load !{}, !range !{i16 1, i16 1025}
  %size = zext i16 %short to i32
  ret i32 %size
}
define internal range(i32 1, 0) i32 @__hip_grid_threads_$AXIS() nounwind willreturn speculatable memory(none) {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 $GRID_SIZE
  %size = load i32, ptr addrspace(4) %field, align 4, !invariant.load !{}, !range !{i32 1, i32 0}
  ret i32 %size
}
define internal range(i32 1, 0) i32 @__hip_grid_blocks_$AXIS() nounwind willreturn speculatable memory(none) {
  %threads = call i32 @__hip_grid_threads_$AXIS()
  %size = call i32 @__hip_block_size_$AXIS()
  %blocks = udiv exact i32 %threads, %size
  ret i32 %blocks
}

; The packet has the size of all shared memory, of which the dynamic part comes last.
define internal i32 @__hip_dynamic_shared_bytes() nounwind willreturn speculatable memory(none) {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %field = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 28
  %total = load i32, ptr addrspace(4) %field, align 4, !invariant.load !{}
  %start = ptrtoint ptr addrspace(3) @__hip_dynamic_shared_memory to i32
  %bytes = call i32 @llvm.usub.sat.i32(i32 %total, i32 %start)
  ret i32 %bytes
}

define internal void @__hip_barrier() convergent nounwind willreturn {
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  ret void
}

define internal range(i32 32, 65) i32 @__hip_wave_size() nounwind willreturn speculatable memory(none) {
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  ret i32 %size
}

define internal range(i32 0, 64) i32 @__hip_lane() nounwind willreturn speculatable memory(none) {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %both = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  %is_wide = icmp eq i32 %size, 64
  %lane = select i1 %is_wide, i32 %both, i32 %low
  ret i32 %lane
}

define internal i64 @__hip_ballot(i32 %predicate) convergent nounwind willreturn memory(inaccessiblemem: readwrite) {
  %vote = icmp ne i32 %predicate, 0
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)
  ret i64 %mask
}

define internal i32 @__hip_shuffle(i32 %word, i32 %lane) convergent nounwind willreturn memory(inaccessiblemem: readwrite) {
  %address = shl i32 %lane, 2
  %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %word)
  ret i32 %other
}

define internal i32 @__hip_shuffle_xor(i32 %word, i32 %mask) convergent nounwind willreturn memory(inaccessiblemem: readwrite) {
  %own = call i32 @__hip_lane()
  %lane = xor i32 %own, %mask
  %other = call i32 @__hip_shuffle(i32 %word, i32 %lane)
  ret i32 %other
}

; for $NAME: exp, exp2
define internal float @__hip_$NAME_f32(float %x) nounwind willreturn speculatable memory(none) {
  %y = call float @llvm.$NAME.f32(float %x)
  ret float %y
}

define internal i32 @__hip_opaque(i32 %value) nounwind willreturn {
  %same = call i32 asm sideeffect "", "=v,0"(i32 %value)
  ret i32 %same
}

; It ends the whole wave, which barriers then stop waiting for.
define internal void @__hip_end_thread() convergent nounwind {
  call void asm sideeffect "s_endpgm", "~{memory}"() convergent
  ret void
}

define internal i32 @__hip_is_stack_low(i32 %limit) nounwind willreturn memory(inaccessiblemem: read) {
  %top = alloca i32, addrspace(5)
  %used = ptrtoint ptr addrspace(5) %top to i32
  %is_low = icmp ugt i32 %used, %limit
  %answer = zext i1 %is_low to i32
  ret i32 %answer
}
