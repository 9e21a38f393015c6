// Cooperative groups, on top of the masked shuffles and votes, so that they follow the dialect's warp.
#pragma once

#include <hip/detail/hide_macros.h>

#include <hip/detail/base.h>

#define HIP_RS_MEMBER __device__ HIP_RS_FORCE

#if defined(__HIP__)
extern "C" __device__ void __ockl_grid_sync();
extern "C" __device__ int __ockl_grid_is_valid();
#endif

namespace hip_rs {

HIP_RS_INLINE unsigned __block_threads() { return blockDim.x * blockDim.y * blockDim.z; }
HIP_RS_INLINE unsigned __rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
HIP_RS_INLINE unsigned __rank_in_warp() { return __rank_in_block() % unsigned(warpSize); }

#if defined(__HIP__)
constexpr unsigned __warp_lanes = warpSize;
typedef _Mask _GroupMask;
#if defined(HIP_RS_CUDA)
typedef unsigned long long _GridRank;
#else
typedef unsigned _GridRank;
#endif
HIP_RS_INLINE bool __is_cooperative() { return __ockl_grid_is_valid(); }
HIP_RS_INLINE void __sync_grid() { __ockl_grid_sync(); }
#else
constexpr unsigned __warp_lanes = 32;
typedef unsigned _GroupMask;
typedef unsigned long long _GridRank;

// A cooperative launch leaves the address of two words in these registers. The second counts the blocks that wait.
HIP_RS_INLINE unsigned* __workspace() {
    unsigned __high, __low;
    asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(__high), "=r"(__low));
    return reinterpret_cast<unsigned*>((unsigned long long)__high << 32 | __low);
}
HIP_RS_INLINE bool __is_cooperative() { return __workspace() != nullptr; }
HIP_RS_INLINE void __sync_grid() {
    if (!__is_cooperative()) __trap();
    __syncthreads();
    if (__rank_in_block() == 0) {
        // Together the blocks add 2^31, so the top bit flips when the last arrives.
        unsigned __others = gridDim.x * gridDim.y * gridDim.z - 1, *__arrived = __workspace() + 1;
        __threadfence();
        unsigned __before = atomicAdd(__arrived, blockIdx.x | blockIdx.y | blockIdx.z ? 1 : 0x80000000u - __others);
        while ((__before ^ *(volatile unsigned*)__arrived) >> 31 == 0) {}
        __threadfence();
    }
    __syncthreads();
}
#endif

// The `__threads` neighbouring lanes that the caller is among.
HIP_RS_INLINE _GroupMask __tile_mask(unsigned __threads) {
    return ~0ull >> (64 - __threads) << (__rank_in_warp() & ~(__threads - 1));
}

// A barrier for some of a block's warps. The count only grows, so a warp waits for the next multiple of their number.
HIP_RS_INLINE void __sync_warps(unsigned* __arrivals, unsigned __warps) {
    __syncwarp();
    __threadfence_block();
    if (__rank_in_warp() == 0) {
        unsigned __goal = (atomicAdd(__arrivals, 1u) / __warps + 1) * __warps;
        while (int(atomicAdd(__arrivals, 0u) - __goal) < 0) {}
    }
    __threadfence_block();
    __syncwarp();
}

} // namespace hip_rs

namespace cooperative_groups {

// Any group, for a function that takes several kinds.
class thread_group {
public:
    enum _Scope { __within_warp, __several_warps, __whole_block, __whole_grid };
    _Scope __scope;
    hip_rs::_GridRank __threads, __rank;
    hip_rs::_GroupMask __lanes;
    unsigned* __arrivals = nullptr;

    HIP_RS_MEMBER thread_group(_Scope __s, hip_rs::_GridRank __t, hip_rs::_GridRank __r, hip_rs::_GroupMask __l = 0)
        : __scope(__s), __threads(__t), __rank(__r), __lanes(__l) {}
    HIP_RS_MEMBER hip_rs::_GridRank num_threads() const { return __threads; }
    HIP_RS_MEMBER hip_rs::_GridRank size() const { return __threads; }
    HIP_RS_MEMBER hip_rs::_GridRank thread_rank() const { return __rank; }
    HIP_RS_MEMBER bool is_valid() const { return __scope != __whole_grid || hip_rs::__is_cooperative(); }
    HIP_RS_MEMBER void sync() const {
        if (__scope == __within_warp) __syncwarp(__lanes);
        else if (__scope == __several_warps) hip_rs::__sync_warps(__arrivals, __threads / hip_rs::__warp_lanes);
        else if (__scope == __whole_block) __syncthreads();
        else hip_rs::__sync_grid();
    }
};

class thread_block : public thread_group {
public:
    HIP_RS_MEMBER thread_block() : thread_group(__whole_block, size(), thread_rank()) {}
    HIP_RS_INLINE unsigned num_threads() { return hip_rs::__block_threads(); }
    HIP_RS_INLINE unsigned size() { return num_threads(); }
    HIP_RS_INLINE unsigned thread_rank() { return hip_rs::__rank_in_block(); }
    HIP_RS_INLINE dim3 group_index() { return dim3(blockIdx.x, blockIdx.y, blockIdx.z); }
    HIP_RS_INLINE dim3 thread_index() { return dim3(threadIdx.x, threadIdx.y, threadIdx.z); }
    HIP_RS_INLINE dim3 dim_threads() { return dim3(blockDim.x, blockDim.y, blockDim.z); }
    HIP_RS_INLINE dim3 group_dim() { return dim_threads(); }
    HIP_RS_INLINE bool is_valid() { return true; }
    HIP_RS_INLINE void sync() { __syncthreads(); }
};

// Its `sync` needs a cooperative launch.
class grid_group : public thread_group {
public:
    HIP_RS_MEMBER grid_group()
        : thread_group(__whole_grid, num_blocks() * thread_block::size(),
                       block_rank() * thread_block::size() + thread_block::thread_rank()) {}
    HIP_RS_INLINE hip_rs::_GridRank num_blocks() { return hip_rs::_GridRank(gridDim.x) * gridDim.y * gridDim.z; }
    HIP_RS_INLINE hip_rs::_GridRank block_rank() {
        return (hip_rs::_GridRank(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    HIP_RS_INLINE dim3 block_index() { return thread_block::group_index(); }
    HIP_RS_INLINE dim3 dim_blocks() { return dim3(gridDim.x, gridDim.y, gridDim.z); }
    HIP_RS_INLINE dim3 group_dim() { return dim_blocks(); }
};

// Some lanes of one warp. `_Size` of them lie side by side, or for 0 any number anywhere.
template <unsigned _Size> class _LaneGroup : public thread_group {
    unsigned __group, __groups;

    HIP_RS_INLINE bool __is_tile() { return _Size != 0; }
    // The lane of the thread with this rank.
    HIP_RS_MEMBER int __lane_of(unsigned __member) const {
        if (__is_tile()) return (hip_rs::__rank_in_warp() & ~(_Size - 1)) | __member;
        hip_rs::_GroupMask __rest = __lanes;
        while (__member--) __rest &= __rest - 1;
        return __ffsll(__rest) - 1;
    }
    // One bit for each rank, from one for each lane.
    HIP_RS_MEMBER hip_rs::_GroupMask __by_rank(hip_rs::_GroupMask __by_lane) const {
        if (__is_tile()) return (__by_lane & __lanes) >> __lane_of(0);
        hip_rs::_GroupMask __result = 0, __bit = 1;
        for (hip_rs::_GroupMask __rest = __lanes; __rest; __rest &= __rest - 1, __bit <<= 1) {
            if (__by_lane & __rest & (0 - __rest)) __result |= __bit;
        }
        return __result;
    }

public:
    HIP_RS_MEMBER _LaneGroup(hip_rs::_GroupMask __members, unsigned __index, unsigned __siblings)
        : thread_group(__within_warp, _Size ? _Size : __popcll(__members),
                       _Size ? hip_rs::__rank_in_warp() & (_Size - 1)
                           : __popcll(__members & ((1ull << hip_rs::__rank_in_warp()) - 1)),
                       __members),
          __group(__index), __groups(__siblings) {}
    HIP_RS_MEMBER unsigned num_threads() const { return _Size ? _Size : __threads; }
    HIP_RS_MEMBER unsigned size() const { return num_threads(); }
    HIP_RS_MEMBER unsigned thread_rank() const { return __rank; }
    HIP_RS_MEMBER unsigned meta_group_rank() const { return __group; }
    HIP_RS_MEMBER unsigned meta_group_size() const { return __groups; }
    HIP_RS_MEMBER bool is_valid() const { return true; }
    HIP_RS_MEMBER void sync() const { __syncwarp(__lanes); }

    template <class _Tp> HIP_RS_MEMBER _Tp shfl(HIP_RS_MAYBE_UNSET _Tp __value, unsigned __source) const {
        int __words[(sizeof(_Tp) + 3) / 4] = {}, __lane = __lane_of(__source % size());
        memcpy(__words, &__value, sizeof(_Tp));
        for (int& __word : __words) __word = __shfl_sync(__lanes, __word, __lane);
        memcpy((void*)&__value, __words, sizeof(_Tp));
        return __value;
    }
    template <class _Tp> HIP_RS_MEMBER _Tp shfl_up(HIP_RS_MAYBE_UNSET _Tp __value, unsigned __delta) const {
        return shfl(__value, __rank >= __delta ? __rank - __delta : __rank);
    }
    template <class _Tp> HIP_RS_MEMBER _Tp shfl_down(HIP_RS_MAYBE_UNSET _Tp __value, unsigned __delta) const {
        return shfl(__value, __rank + __delta < size() ? __rank + __delta : __rank);
    }
    template <class _Tp> HIP_RS_MEMBER _Tp shfl_xor(HIP_RS_MAYBE_UNSET _Tp __value, unsigned __bits) const {
        return shfl(__value, (__rank ^ __bits) < size() ? __rank ^ __bits : __rank);
    }

    HIP_RS_MEMBER hip_rs::_GroupMask ballot(int __predicate) const {
        return __by_rank(__ballot_sync(__lanes, __predicate));
    }
    HIP_RS_MEMBER int any(int __predicate) const { return __any_sync(__lanes, __predicate); }
    HIP_RS_MEMBER int all(int __predicate) const { return __all_sync(__lanes, __predicate); }
    template <class _Tp> HIP_RS_MEMBER hip_rs::_GroupMask match_any(_Tp __value) const {
        return __by_rank(__match_any_sync(__lanes, __value));
    }
    template <class _Tp> HIP_RS_MEMBER hip_rs::_GroupMask match_all(_Tp __value, int& __agree) const {
        return __by_rank(__match_all_sync(__lanes, __value, &__agree));
    }
};

typedef _LaneGroup<0> coalesced_group, tiled_group;

// Several whole warps, which meet and exchange values in shared memory.
template <unsigned _Size> class _WarpGroup : public thread_group {
    unsigned __group, __groups;

public:
    static constexpr unsigned __warps = _Size / hip_rs::__warp_lanes;

    // All the threads of the parent do this together.
    template <class _Parent> HIP_RS_MEMBER _WarpGroup(const _Parent& __parent, unsigned __index, unsigned __siblings)
        : thread_group(__several_warps, _Size, hip_rs::__rank_in_block() % _Size), __group(__index),
          __groups(__siblings) {
        __arrivals = __own_part<unsigned, 1>();
        __parent.sync();
        if (__rank == 0) *__arrivals = 0;
        __parent.sync();
    }
    HIP_RS_MEMBER unsigned thread_rank() const { return __rank; }
    HIP_RS_MEMBER unsigned meta_group_rank() const { return __group; }
    HIP_RS_MEMBER unsigned meta_group_size() const { return __groups; }
    HIP_RS_MEMBER void sync() const { hip_rs::__sync_warps(__arrivals, __warps); }

    // Every thread must name the same source.
    template <class _Tp> HIP_RS_MEMBER _Tp shfl(HIP_RS_MAYBE_UNSET _Tp __value, unsigned __source) const {
        unsigned __sender = __source % _Size / hip_rs::__warp_lanes;
        auto __later = [](_Tp, _Tp __b) { return __b; };
        return __join_warps(__warp().shfl(__value, __source), __sender + 1, __later);
    }
    HIP_RS_MEMBER int any(int __predicate) const {
        return __join_warps(__warp().any(__predicate), __warps, [](int __a, int __b) { return __a | __b; });
    }
    HIP_RS_MEMBER int all(int __predicate) const { return !any(!__predicate); }

    HIP_RS_INLINE _LaneGroup<hip_rs::__warp_lanes> __warp() {
        return {hip_rs::__tile_mask(hip_rs::__warp_lanes), 0, 1};
    }
    // Joins the values that the last lanes of the first `__count` warps hold, or for 0 gives the first warp's.
    template <class _Tp, class _Join>
    HIP_RS_MEMBER _Tp __join_warps(_Tp __value, unsigned __count, _Join __join) const {
        struct alignas(_Tp) _Slot { char __bytes[sizeof(_Tp)]; };
        _Tp* __slots = reinterpret_cast<_Tp*>(__own_part<_Slot, __warps>());
        if (hip_rs::__rank_in_warp() == hip_rs::__warp_lanes - 1) __slots[__rank / hip_rs::__warp_lanes] = __value;
        sync();
        __value = __slots[0];
        for (unsigned __i = 1; __i < __count; __i++) __value = __join(__value, __slots[__i]);
        sync();
        return __value;
    }

private:
    template <class _Tp, unsigned _Length> HIP_RS_INLINE _Tp* __own_part() {
        __shared__ _Tp __parts[1024 / _Size][_Length];
        return __parts[hip_rs::__rank_in_block() / _Size];
    }
};

template <unsigned _Size, bool = (_Size <= hip_rs::__warp_lanes)> struct _Tile { typedef _LaneGroup<_Size> _Type; };
template <unsigned _Size> struct _Tile<_Size, false> { typedef _WarpGroup<_Size> _Type; };

template <unsigned _Size, class _Parent = void> class thread_block_tile : public _Tile<_Size>::_Type {
    typedef typename _Tile<_Size>::_Type _Base;
    static_assert(_Size != 0 && _Size <= 1024 && (_Size & (_Size - 1)) == 0, "a tile's size is a power of two to 1024");

public:
    HIP_RS_MEMBER thread_block_tile(const _Base& __tile) : _Base(__tile) {}
    HIP_RS_INLINE constexpr unsigned num_threads() { return _Size; }
    HIP_RS_INLINE constexpr unsigned size() { return _Size; }
};

// CUDA takes the memory of large tiles from the caller. Here they have their own.
template <unsigned = 1024> struct block_tile_memory {};
template <unsigned _Threads> HIP_RS_INLINE thread_block this_thread_block(block_tile_memory<_Threads>&) { return {}; }

HIP_RS_INLINE thread_block this_thread_block() { return {}; }
HIP_RS_INLINE grid_group this_grid() { return {}; }
HIP_RS_INLINE coalesced_group coalesced_threads() { return {__activemask(), 0, 1}; }

template <unsigned _Size, class _Parent>
HIP_RS_INLINE thread_block_tile<_Size, _Parent> tiled_partition(const _Parent& __parent) {
    unsigned __index = __parent.thread_rank() / _Size, __siblings = (__parent.size() + _Size - 1) / _Size;
    if constexpr (_Size > hip_rs::__warp_lanes) return _WarpGroup<_Size>(__parent, __index, __siblings);
    else return _LaneGroup<_Size>(hip_rs::__tile_mask(_Size), __index, __siblings);
}
HIP_RS_INLINE thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

HIP_RS_INLINE tiled_group tiled_partition(const thread_group& __parent, unsigned __size) {
    unsigned __index = __parent.thread_rank() / __size, __siblings = (__parent.size() + __size - 1) / __size;
    if (__parent.__scope != thread_group::__within_warp) return {hip_rs::__tile_mask(__size), __index, __siblings};
    return {hip_rs::_GroupMask(__match_any_sync(__parent.__lanes, __index)), __index, __siblings};
}
template <unsigned _Size, class _Label>
HIP_RS_INLINE coalesced_group labeled_partition(const _LaneGroup<_Size>& __parent, _Label __label) {
    return {hip_rs::_GroupMask(__match_any_sync(__parent.__lanes, __label)), 0, 1};
}
template <unsigned _Size>
HIP_RS_INLINE coalesced_group binary_partition(const _LaneGroup<_Size>& __parent, bool __side) {
    hip_rs::_GroupMask __chosen = __ballot_sync(__parent.__lanes, __side);
    bool __is_split = __chosen && __chosen != __parent.__lanes;
    return {__side ? __chosen : __parent.__lanes & ~__chosen, __side, __is_split ? 2u : 1u};
}

template <class _Group> HIP_RS_INLINE void sync(const _Group& __group) { __group.sync(); }
template <class _Group> HIP_RS_INLINE bool is_valid(const _Group& __group) { return __group.is_valid(); }
template <class _Group> HIP_RS_INLINE auto group_size(const _Group& __group) { return __group.size(); }
template <class _Group> HIP_RS_INLINE auto thread_rank(const _Group& __group) { return __group.thread_rank(); }

} // namespace cooperative_groups

#include <hip/detail/restore_macros.h>
