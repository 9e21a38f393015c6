// The calls that the runtimes of HIP and CUDA share. They are only parsed, so most take any arguments. The including
// file defines `_Name(name)`, which adds its prefix, `_Call(name)`, which also adds the parameters, and HIP_RS_MAKE.

typedef void (*_Name(StreamCallback_t))(_Name(Stream_t), _Name(Error_t), void*);

_Name(Extent) HIP_RS_MAKE(Extent)(...);
_Name(Pos) HIP_RS_MAKE(Pos)(...);
_Name(PitchedPtr) HIP_RS_MAKE(PitchedPtr)(...);

// These keep their types, since programs take their addresses.
extern "C" {
const char *_Name(GetErrorString)(_Name(Error_t)), *_Name(GetErrorName)(_Name(Error_t));
_Name(Error_t) _Name(Free)(void*), _Name(FreeHost)(void*), _Name(StreamDestroy)(_Name(Stream_t)),
    _Name(EventDestroy)(_Name(Event_t));
}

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
    _Call(IpcCloseMemHandle), _Call(IpcGetEventHandle), _Call(IpcOpenEventHandle), _Call(DeviceGetCacheConfig),
    _Call(DeviceSetSharedMemConfig), _Call(FuncSetSharedMemConfig), _Call(DeviceGetMemPool), _Call(DeviceSetMemPool),
    _Call(MemPoolCreate), _Call(MemPoolDestroy), _Call(MemPoolSetAttribute), _Call(MemPoolGetAttribute),
    _Call(MemPoolSetAccess), _Call(MemPoolGetAccess), _Call(MemPoolExportToShareableHandle),
    _Call(MemPoolImportFromShareableHandle), _Call(MemPoolExportPointer), _Call(MemPoolImportPointer),
    _Call(StreamSetAttribute), _Call(StreamGetCaptureInfo), _Call(EventRecordWithFlags), _Call(GraphUpload),
    _Call(GraphAddMemAllocNode), _Call(GraphAddMemFreeNode), _Call(GraphAddChildGraphNode),
    _Call(GraphKernelNodeGetParams), _Call(GraphKernelNodeSetParams), _Call(DeviceGetGraphMemAttribute),
    _Call(DeviceGraphMemTrim), _Call(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags),
    _Call(OccupancyMaxPotentialBlockSizeVariableSMem);

// A symbol may be of any class, which `...` would refuse.
#define HIP_RS_ON_SYMBOLS(name) template <class... _Args> _Name(Error_t) name(_Args&&...);
HIP_RS_ON_SYMBOLS(_Name(MemcpyToSymbol)) HIP_RS_ON_SYMBOLS(_Name(MemcpyToSymbolAsync))
HIP_RS_ON_SYMBOLS(_Name(MemcpyFromSymbol)) HIP_RS_ON_SYMBOLS(_Name(MemcpyFromSymbolAsync))

#undef _Call
#undef _Name
#undef HIP_RS_MAKE
