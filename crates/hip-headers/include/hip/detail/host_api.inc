// The runtime API that HIP and CUDA share, so that the host code beside a kernel parses. It is never compiled, so a
// function takes any arguments and a constant has any value. The including file defines `_Name(name)`, which adds its
// prefix, and `_Call(name)`, which also adds the parameters.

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
} _Name(Error_t);
typedef void (*_Name(StreamCallback_t))(_Name(Stream_t), _Name(Error_t), void*);

enum _Name(MemcpyKind) {
    _Name(MemcpyHostToHost), _Name(MemcpyHostToDevice), _Name(MemcpyDeviceToHost), _Name(MemcpyDeviceToDevice),
    _Name(MemcpyDefault),
};
enum _Name(MemoryType) { _Name(MemoryTypeUnregistered), _Name(MemoryTypeHost), _Name(MemoryTypeDevice),
    _Name(MemoryTypeManaged) };
enum _Name(MemoryAdvise) {
    _Name(MemAdviseSetReadMostly), _Name(MemAdviseUnsetReadMostly), _Name(MemAdviseSetPreferredLocation),
    _Name(MemAdviseUnsetPreferredLocation), _Name(MemAdviseSetAccessedBy), _Name(MemAdviseUnsetAccessedBy),
};
enum _Name(FuncAttribute) { _Name(FuncAttributeMaxDynamicSharedMemorySize),
    _Name(FuncAttributePreferredSharedMemoryCarveout) };
enum _Name(FuncCache) { _Name(FuncCachePreferNone), _Name(FuncCachePreferShared), _Name(FuncCachePreferL1),
    _Name(FuncCachePreferEqual) };
enum _Name(Limit) { _Name(LimitStackSize), _Name(LimitPrintfFifoSize), _Name(LimitMallocHeapSize) };
enum _Name(ComputeMode) { _Name(ComputeModeDefault), _Name(ComputeModeExclusive), _Name(ComputeModeProhibited),
    _Name(ComputeModeExclusiveProcess) };
enum _Name(StreamCaptureMode) { _Name(StreamCaptureModeGlobal), _Name(StreamCaptureModeThreadLocal),
    _Name(StreamCaptureModeRelaxed) };
enum _Name(StreamCaptureStatus) { _Name(StreamCaptureStatusNone), _Name(StreamCaptureStatusActive),
    _Name(StreamCaptureStatusInvalidated) };
enum _Name(GraphNodeType) { _Name(GraphNodeTypeKernel), _Name(GraphNodeTypeMemcpy), _Name(GraphNodeTypeMemset),
    _Name(GraphNodeTypeHost) };

constexpr int _Name(StreamNonBlocking) = 1, _Name(EventDefault) = 0, _Name(EventBlockingSync) = 1,
    _Name(EventDisableTiming) = 2, _Name(EventInterprocess) = 4, _Name(HostAllocDefault) = 0, _Name(HostAllocPortable) =
    1, _Name(HostAllocMapped) = 2, _Name(HostAllocWriteCombined) = 4, _Name(HostRegisterDefault) = 0,
    _Name(HostRegisterPortable) = 1, _Name(HostRegisterMapped) = 2, _Name(HostRegisterReadOnly) = 8,
    _Name(MemAttachGlobal) = 1, _Name(MemAttachHost) = 2, _Name(MemAttachSingle) = 4, _Name(DeviceScheduleAuto) = 0,
    _Name(DeviceScheduleSpin) = 1, _Name(DeviceScheduleYield) = 2, _Name(DeviceScheduleBlockingSync) = 4,
    _Name(DeviceMapHost) = 8, _Name(CpuDeviceId) = -1, _Name(InvalidDeviceId) = -2, _Name(SharedmemCarveoutMaxShared) =
    100;
constexpr _Name(Stream_t) _Name(StreamPerThread) = nullptr, _Name(StreamLegacy) = nullptr;

struct HIP_RS_PROPERTIES {
    char name[256], gcnArchName[256];
    struct { char bytes[16]; } uuid;
    size_t totalGlobalMem, totalConstMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor,
        maxSharedMemoryPerMultiProcessor, reservedSharedMemPerBlock, memPitch, textureAlignment, texturePitchAlignment;
    int major, minor, warpSize, regsPerBlock, regsPerMultiprocessor, maxThreadsPerBlock, maxThreadsDim[3],
    maxGridSize[3],
        multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, clockRate, clockInstructionRate,
        memoryClockRate, memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize, computeMode, integrated, isLargeBar,
        asicRevision, canMapHostMemory, concurrentKernels, asyncEngineCount, deviceOverlap, kernelExecTimeoutEnabled,
        ECCEnabled, tccDriver, pciBusID, pciDeviceID, pciDomainID, isMultiGpuBoard, unifiedAddressing, managedMemory,
        concurrentManagedAccess, pageableMemoryAccess, cooperativeLaunch, cooperativeMultiDeviceLaunch,
        streamPrioritiesSupported, memoryPoolsSupported, maxTexture1D, maxTexture2D[2], maxTexture3D[3];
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
struct _Name(KernelNodeParams) { void* func; dim3 gridDim, blockDim; unsigned sharedMemBytes; void **kernelParams,
    **extra; };
struct _Name(MemsetParams) { void* dst; size_t pitch, width, height; unsigned value, elementSize; };
struct _Name(HostNodeParams) { _Name(HostFn_t) fn; void* userData; };
struct _Name(IpcMemHandle_t) { char __bytes[64]; };
struct _Name(IpcEventHandle_t) { char __bytes[64]; };
_Name(Extent) HIP_RS_MAKE(Extent)(...);
_Name(Pos) HIP_RS_MAKE(Pos)(...);
_Name(PitchedPtr) HIP_RS_MAKE(PitchedPtr)(...);

const char *_Name(GetErrorString)(_Name(Error_t)), *_Name(GetErrorName)(_Name(Error_t));

// These keep their types, since programs take their addresses to make deleters.
_Name(Error_t) _Name(Free)(void*), _Name(FreeHost)(void*), _Name(StreamDestroy)(_Name(Stream_t)),
    _Name(EventDestroy)(_Name(Event_t));

_Name(Error_t)
    _Call(GetLastError), _Call(PeekAtLastError), _Call(DriverGetVersion), _Call(RuntimeGetVersion),
    _Call(ProfilerStart), _Call(ProfilerStop), _Call(GetDevice), _Call(SetDevice), _Call(GetDeviceCount),
    _Call(GetDeviceProperties), _Call(ChooseDevice), _Call(DeviceGetAttribute), _Call(SetDeviceFlags),
    _Call(GetDeviceFlags), _Call(DeviceSynchronize), _Call(DeviceReset), _Call(DeviceGetLimit), _Call(DeviceSetLimit),
    _Call(DeviceSetCacheConfig), _Call(DeviceGetPCIBusId), _Call(DeviceCanAccessPeer), _Call(DeviceEnablePeerAccess),
    _Call(DeviceDisablePeerAccess), _Call(DeviceGetStreamPriorityRange), _Call(DeviceGetDefaultMemPool), _Call(Malloc),
    _Call(MallocHost), _Call(MallocManaged), _Call(MallocPitch), _Call(Malloc3D), _Call(MallocAsync), _Call(FreeAsync),
    _Call(MallocFromPoolAsync), _Call(MemPoolTrimTo), _Call(HostAlloc), _Call(HostRegister), _Call(HostUnregister),
    _Call(HostGetDevicePointer), _Call(MemGetInfo), _Call(MemAdvise), _Call(MemPrefetchAsync),
    _Call(PointerGetAttributes), _Call(GetSymbolAddress), _Call(GetSymbolSize), _Call(Memcpy), _Call(MemcpyAsync),
    _Call(Memcpy2D), _Call(Memcpy2DAsync), _Call(Memcpy3D), _Call(Memcpy3DAsync), _Call(MemcpyPeer),
    _Call(MemcpyPeerAsync), _Call(Memset), _Call(MemsetAsync), _Call(Memset2D), _Call(Memset2DAsync), _Call(Memset3D),
    _Call(StreamCreate), _Call(StreamCreateWithFlags), _Call(StreamCreateWithPriority), _Call(StreamSynchronize),
    _Call(StreamQuery), _Call(StreamWaitEvent), _Call(StreamAddCallback), _Call(StreamAttachMemAsync),
    _Call(StreamGetFlags), _Call(StreamGetPriority), _Call(StreamBeginCapture), _Call(StreamEndCapture),
    _Call(StreamIsCapturing), _Call(EventCreate), _Call(EventCreateWithFlags), _Call(EventRecord),
    _Call(EventSynchronize), _Call(EventQuery), _Call(EventElapsedTime), _Call(LaunchKernel),
    _Call(LaunchCooperativeKernel), _Call(LaunchHostFunc), _Call(FuncGetAttributes), _Call(FuncSetAttribute),
    _Call(FuncSetCacheConfig), _Call(OccupancyMaxActiveBlocksPerMultiprocessor), _Call(OccupancyMaxPotentialBlockSize),
    _Call(GraphCreate), _Call(GraphDestroy), _Call(GraphClone), _Call(GraphInstantiate),
    _Call(GraphInstantiateWithFlags), _Call(GraphLaunch), _Call(GraphExecDestroy), _Call(GraphExecUpdate),
    _Call(GraphGetNodes), _Call(GraphAddDependencies), _Call(GraphAddEmptyNode), _Call(GraphAddKernelNode),
    _Call(GraphAddMemcpyNode), _Call(GraphAddMemcpyNode1D), _Call(GraphAddMemsetNode), _Call(GraphAddHostNode),
    _Call(GraphExecKernelNodeSetParams), _Call(GraphNodeGetType), _Call(IpcGetMemHandle), _Call(IpcOpenMemHandle),
    _Call(IpcCloseMemHandle), _Call(IpcGetEventHandle),
    _Call(IpcOpenEventHandle);

// A symbol may be of any class, which `...` would refuse.
#define HIP_RS_ON_SYMBOLS(name) template <class... _Args> _Name(Error_t) name(_Args&&...);
HIP_RS_ON_SYMBOLS(_Name(MemcpyToSymbol)) HIP_RS_ON_SYMBOLS(_Name(MemcpyToSymbolAsync))
HIP_RS_ON_SYMBOLS(_Name(MemcpyFromSymbol)) HIP_RS_ON_SYMBOLS(_Name(MemcpyFromSymbolAsync))

#undef _Call
#undef _Name
#undef HIP_RS_MAKE
#undef HIP_RS_PROPERTIES
#undef HIP_RS_POINTER_ATTRIBUTES
