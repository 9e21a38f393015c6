// The types and constants that the runtime APIs of HIP and CUDA share, so that the host code beside a kernel parses.
// It is never compiled, so a constant has any value. The including file defines `_Name(name)`, which adds its prefix,
// and the names of two structs.

typedef struct CUstream_st* _Name(Stream_t);
typedef struct CUevent_st* _Name(Event_t);
typedef struct CUgraph_st* _Name(Graph_t);
typedef struct CUgraphExec_st* _Name(GraphExec_t);
typedef struct CUgraphNode_st* _Name(GraphNode_t);
typedef struct CUmemPoolHandle_st* _Name(MemPool_t);
typedef struct CUfunc_st* _Name(Function_t);
typedef void (*_Name(HostFn_t))(void*);

typedef enum _Name(Error) {
    _Name(Success), _Name(ErrorInvalidValue), _Name(ErrorMemoryAllocation), _Name(ErrorOutOfMemory),
    _Name(ErrorInitializationError), _Name(ErrorNotInitialized), _Name(ErrorInvalidConfiguration),
    _Name(ErrorInvalidDevice), _Name(ErrorNoDevice), _Name(ErrorNotReady), _Name(ErrorInvalidDevicePointer),
    _Name(ErrorInvalidDeviceFunction), _Name(ErrorInvalidSymbol), _Name(ErrorInsufficientDriver),
    _Name(ErrorIllegalAddress), _Name(ErrorLaunchFailure), _Name(ErrorLaunchOutOfResources), _Name(ErrorAssert),
    _Name(ErrorUnknown), _Name(ErrorNotSupported), _Name(ErrorPeerAccessAlreadyEnabled),
    _Name(ErrorPeerAccessNotEnabled), _Name(ErrorCooperativeLaunchTooLarge), _Name(ErrorInvalidResourceHandle),
    _Name(ErrorMissingConfiguration), _Name(ErrorPriorLaunchFailure), _Name(ErrorLaunchTimeout),
    _Name(ErrorInvalidPitchValue), _Name(ErrorInvalidMemcpyDirection), _Name(ErrorNoKernelImageForDevice),
    _Name(ErrorUnsupportedLimit), _Name(ErrorSetOnActiveProcess), _Name(ErrorHostMemoryAlreadyRegistered),
    _Name(ErrorGraphExecUpdateFailure), _Name(ErrorStreamCaptureInvalidated),
} _Name(Error_t);

enum _Name(MemcpyKind) {
    _Name(MemcpyHostToHost), _Name(MemcpyHostToDevice), _Name(MemcpyDeviceToHost), _Name(MemcpyDeviceToDevice),
    _Name(MemcpyDefault),
};
enum _Name(MemoryType) {
    _Name(MemoryTypeUnregistered), _Name(MemoryTypeHost), _Name(MemoryTypeDevice), _Name(MemoryTypeManaged),
};
enum _Name(MemoryAdvise) {
    _Name(MemAdviseSetReadMostly), _Name(MemAdviseUnsetReadMostly), _Name(MemAdviseSetPreferredLocation),
    _Name(MemAdviseUnsetPreferredLocation), _Name(MemAdviseSetAccessedBy), _Name(MemAdviseUnsetAccessedBy),
};
enum _Name(FuncAttribute) {
    _Name(FuncAttributeMaxDynamicSharedMemorySize), _Name(FuncAttributePreferredSharedMemoryCarveout),
};
enum _Name(FuncCache) {
    _Name(FuncCachePreferNone), _Name(FuncCachePreferShared), _Name(FuncCachePreferL1), _Name(FuncCachePreferEqual),
};
enum _Name(Limit) {
    _Name(LimitStackSize), _Name(LimitPrintfFifoSize), _Name(LimitMallocHeapSize), _Name(LimitPersistingL2CacheSize),
};
enum _Name(ComputeMode) {
    _Name(ComputeModeDefault), _Name(ComputeModeExclusive), _Name(ComputeModeProhibited),
    _Name(ComputeModeExclusiveProcess),
};
enum _Name(StreamCaptureMode) {
    _Name(StreamCaptureModeGlobal), _Name(StreamCaptureModeThreadLocal), _Name(StreamCaptureModeRelaxed),
};
enum _Name(StreamCaptureStatus) {
    _Name(StreamCaptureStatusNone), _Name(StreamCaptureStatusActive), _Name(StreamCaptureStatusInvalidated),
};
enum _Name(GraphNodeType) {
    _Name(GraphNodeTypeKernel), _Name(GraphNodeTypeMemcpy), _Name(GraphNodeTypeMemset), _Name(GraphNodeTypeHost),
};
enum _Name(SharedMemConfig) {
    _Name(SharedMemBankSizeDefault), _Name(SharedMemBankSizeFourByte), _Name(SharedMemBankSizeEightByte),
};
enum _Name(GraphExecUpdateResult) {
    _Name(GraphExecUpdateSuccess), _Name(GraphExecUpdateError), _Name(GraphExecUpdateErrorTopologyChanged),
};
enum _Name(GraphMemAttributeType) {
    _Name(GraphMemAttrUsedMemCurrent), _Name(GraphMemAttrUsedMemHigh), _Name(GraphMemAttrReservedMemCurrent),
    _Name(GraphMemAttrReservedMemHigh),
};
enum _Name(MemLocationType) { _Name(MemLocationTypeInvalid), _Name(MemLocationTypeDevice), _Name(MemLocationTypeHost) };
enum _Name(MemAllocationType) { _Name(MemAllocationTypeInvalid), _Name(MemAllocationTypePinned) };
enum _Name(MemAllocationHandleType) {
    _Name(MemHandleTypeNone), _Name(MemHandleTypePosixFileDescriptor), _Name(MemHandleTypeWin32),
};
enum _Name(MemAccessFlags) {
    _Name(MemAccessFlagsProtNone), _Name(MemAccessFlagsProtRead), _Name(MemAccessFlagsProtReadWrite),
};
enum _Name(MemPoolAttr) {
    _Name(MemPoolAttrReleaseThreshold), _Name(MemPoolAttrReservedMemCurrent), _Name(MemPoolAttrReservedMemHigh),
    _Name(MemPoolAttrUsedMemCurrent), _Name(MemPoolAttrUsedMemHigh),
};
enum _Name(AccessProperty) {
    _Name(AccessPropertyNormal), _Name(AccessPropertyStreaming), _Name(AccessPropertyPersisting),
};

constexpr int _Name(StreamNonBlocking) = 1, _Name(EventDefault) = 0, _Name(EventBlockingSync) = 1,
    _Name(EventDisableTiming) = 2, _Name(EventInterprocess) = 4, _Name(HostAllocDefault) = 0,
    _Name(HostAllocPortable) = 1, _Name(HostAllocMapped) = 2, _Name(HostAllocWriteCombined) = 4,
    _Name(HostRegisterDefault) = 0, _Name(HostRegisterPortable) = 1, _Name(HostRegisterMapped) = 2,
    _Name(HostRegisterReadOnly) = 8, _Name(MemAttachGlobal) = 1, _Name(MemAttachHost) = 2, _Name(MemAttachSingle) = 4,
    _Name(DeviceScheduleAuto) = 0, _Name(DeviceScheduleSpin) = 1, _Name(DeviceScheduleYield) = 2,
    _Name(DeviceScheduleBlockingSync) = 4, _Name(DeviceMapHost) = 8, _Name(CpuDeviceId) = -1,
    _Name(InvalidDeviceId) = -2, _Name(SharedmemCarveoutMaxShared) = 100, _Name(IpcMemLazyEnablePeerAccess) = 1,
    _Name(EventWaitDefault) = 0, _Name(SharedmemCarveoutDefault) = -1, _Name(SharedmemCarveoutMaxL1) = 0;
constexpr _Name(Stream_t) _Name(StreamPerThread) = nullptr, _Name(StreamLegacy) = nullptr;

struct HIP_RS_PROPERTIES {
    char name[256], gcnArchName[256];
    struct { char bytes[16]; } uuid;
    size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor,
        maxSharedMemoryPerMultiProcessor, reservedSharedMemPerBlock, memPitch, textureAlignment, texturePitchAlignment;
    int major, minor, warpSize, regsPerBlock, regsPerMultiprocessor, maxThreadsPerBlock, maxThreadsDim[3],
        maxGridSize[3], multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, clockRate,
        clockInstructionRate, memoryClockRate, memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize, computeMode,
        integrated, isLargeBar, asicRevision, canMapHostMemory, concurrentKernels, asyncEngineCount, deviceOverlap,
        kernelExecTimeoutEnabled, ECCEnabled, tccDriver, pciBusID, pciDeviceID, pciDomainID, isMultiGpuBoard,
        unifiedAddressing, managedMemory, concurrentManagedAccess, pageableMemoryAccess, cooperativeLaunch,
        cooperativeMultiDeviceLaunch, streamPrioritiesSupported, memoryPoolsSupported, maxTexture1D, maxTexture2D[2],
        maxTexture3D[3], accessPolicyMaxWindowSize;
};
struct _Name(FuncAttributes) {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes, preferredShmemCarveout;
};
struct HIP_RS_POINTER_ATTRIBUTES { _Name(MemoryType) type; int device; void *devicePointer, *hostPointer; };
struct _Name(Extent) { size_t width, height, depth; };
struct _Name(Pos) { size_t x, y, z; };
struct _Name(PitchedPtr) { void* ptr; size_t pitch, xsize, ysize; };
struct _Name(Memcpy3DParms) {
    void *srcArray, *dstArray;
    _Name(Pos) srcPos, dstPos;
    _Name(PitchedPtr) srcPtr, dstPtr;
    _Name(Extent) extent;
    _Name(MemcpyKind) kind;
};
struct _Name(KernelNodeParams) {
    void *func, **kernelParams, **extra;
    dim3 gridDim, blockDim;
    unsigned sharedMemBytes;
};
struct _Name(MemsetParams) { void* dst; size_t pitch, width, height; unsigned value, elementSize; };
struct _Name(HostNodeParams) { _Name(HostFn_t) fn; void* userData; };
struct _Name(IpcMemHandle_t) { char __bytes[64]; };
struct _Name(IpcEventHandle_t) { char __bytes[64]; };
struct _Name(MemPoolPtrExportData) { char __bytes[64]; };
struct _Name(MemLocation) { _Name(MemLocationType) type; int id; };
struct _Name(MemAccessDesc) { _Name(MemLocation) location; _Name(MemAccessFlags) flags; };
struct _Name(MemPoolProps) {
    _Name(MemAllocationType) allocType;
    _Name(MemAllocationHandleType) handleTypes;
    _Name(MemLocation) location;
    void* win32SecurityAttributes;
    size_t maxSize;
};
struct _Name(MemAllocNodeParams) { _Name(MemPoolProps) poolProps; size_t bytesize; void* dptr; };
struct _Name(GraphExecUpdateResultInfo) { _Name(GraphExecUpdateResult) result; _Name(GraphNode_t) errorNode; };
struct _Name(AccessPolicyWindow) {
    void* base_ptr;
    size_t num_bytes;
    float hitRatio;
    _Name(AccessProperty) hitProp, missProp;
};

#undef HIP_RS_PROPERTIES
#undef HIP_RS_POINTER_ATTRIBUTES
