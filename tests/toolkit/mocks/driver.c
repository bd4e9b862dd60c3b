// An NVIDIA driver with two H100s, and enough of cuBLAS and cuSOLVER for a batched solve. Copies
// work and kernels do nothing. It has only the functions that the driver of VERSION has, and keeps
// the real one's rules on stream capture. With GRACE, it reads pageable memory only at a wait.
typedef unsigned long size_t;
typedef struct { int device, is_green; } Context;
typedef struct { Context* context; int launches; } Stream;

void* memcpy(void*, const void*, size_t);

/// Room for any handle. It is never freed, so it does not come from the heap, where it would leak.
static void* new_handle(void) {
  static Stream handles[1 << 16];
  static _Atomic int count;
  return &handles[count++];
}

#ifndef GRACE
#define GRACE 0
#endif
#define SUCCEEDS(name) int name() { return 0; }
#define MAKES(name) int name(void** handle) { *handle = new_handle(); return 0; }
#define ANSWERS(name, type, value) int name(type* answer) { *answer = value; return 0; }

// Devices and contexts.

static Context primary[2] = {{0}, {1}};
static __thread Context* current;

SUCCEEDS(cuInit) SUCCEEDS(cuGetErrorName) SUCCEEDS(cuGetErrorString) SUCCEEDS(cuDeviceGetName)
ANSWERS(cuDriverGetVersion, int, VERSION)
ANSWERS(cuDeviceGetCount, int, 2)
ANSWERS(cuDeviceTotalMem_v2, size_t, 1ul << 36)
ANSWERS(cuCtxGetCurrent, Context*, current)
ANSWERS(cuCtxGetDevice, int, current->device)
int cuDeviceGet(int* device, int index) { *device = index; return 0; }
int cuDevicePrimaryCtxRetain(Context** context, int device) { *context = &primary[device]; return 0; }
int cuCtxSetCurrent(Context* context) { current = context; return 0; }
int cuDeviceGetAttribute(int* value, int which) {
  enum { processors = 16, cache = 38, major = 75, shared = 97, uses_host_page_tables = 100 };
  static const int values[256] = {[processors] = 132, [cache] = 50 << 20, [major] = 9,
                                  [shared] = 227 << 10, [uses_host_page_tables] = GRACE};
  *value = values[which];
  return 0;
}

// Capture.

enum { relaxed = 2, unsupported = 900, invalidated = 901 };
static Stream* captured;
static int is_invalidated;
static __thread int mode;

static int end_capture(void) { is_invalidated = 1; return unsupported; }
/// For the calls that are banned on all threads during a capture.
static int unsafe(void) { return captured && mode != relaxed ? end_capture() : 0; }
/// Lazuli must put nothing on a captured stream.
static int use(Stream* stream) { return captured && stream == captured ? end_capture() : 0; }

int cuThreadExchangeStreamCaptureMode(int* other) { int old = mode; mode = *other; *other = old; return 0; }
int cuStreamBeginCapture_v2(Stream* stream) { captured = stream; is_invalidated = 0; return 0; }
int cuStreamEndCapture() { captured = 0; return is_invalidated ? invalidated : 0; }
int cuStreamIsCapturing(Stream* stream, int* status) { *status = captured && stream == captured; return 0; }
int cuCtxSynchronize() { return captured ? end_capture() : 0; }

// Memory.

enum { arena_bytes = 64 << 20 };
static _Alignas(256) char arena[2][arena_bytes];
static size_t taken[2];
static int is_pageable_unread;

static int device_of(const char* data) {
  const size_t offset = (size_t)data - (size_t)arena;
  return offset < sizeof arena ? (int)(offset / arena_bytes) : -2;
}

SUCCEEDS(cuMemAllocHost_v2) SUCCEEDS(cuMemFreeHost) SUCCEEDS(cuMemGetInfo_v2)
SUCCEEDS(cuMemcpy2DAsync_v2) SUCCEEDS(cuMemsetD8Async)
int cuMemFree_v2() { return unsafe(); }
int cuMemAlloc_v2(char** data, size_t bytes) {
  *data = arena[current->device] + taken[current->device];
  taken[current->device] += (bytes + 255) / 256 * 256;
  return unsafe();
}
int cuMemcpyAsync(char* to, const char* from, size_t bytes, Stream* stream) {
  if (GRACE && device_of(from) < 0) is_pageable_unread = 1;
  memcpy(to, from, bytes);
  return use(stream);
}
int cuPointerGetAttributes(unsigned count, const int* which, int** answers, const char* data) {
  enum { type = 2, ordinal = 9, on_device = 2 };
  for (unsigned i = 0; i < count; ++i) {
    if (which[i] == type) *answers[i] = device_of(data) < 0 ? 0 : on_device;
    if (which[i] == ordinal) *answers[i] = device_of(data);
  }
  return 0;
}

// Streams and events.

static int wait(void) { is_pageable_unread = 0; return unsafe(); }

/// A stream of a context of its own.
Stream* mock_stream(int device, int is_green) {
  Stream* stream = new_handle();
  stream->context = new_handle();
  *stream->context = (Context){device, is_green};
  return stream;
}
int mock_launches(Stream* stream) { return stream->launches; }

int cuStreamCreate(Stream** stream) {
  *stream = new_handle();
  (*stream)->context = current;
  return 0;
}
int cuStreamGetCtx(Stream* stream, Context** context) { *context = stream->context; return 0; }
#if VERSION >= 12040
int cuStreamGetGreenCtx(Stream* stream, Context** green) {
  *green = stream->context->is_green ? stream->context : 0;
  return 0;
}
#endif
SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuEventDestroy_v2) SUCCEEDS(cuLaunchHostFunc)
MAKES(cuEventCreate)
SUCCEEDS(cuEventElapsedTime)
#if VERSION >= 12080
SUCCEEDS(cuEventElapsedTime_v2)
#endif
int cuStreamQuery(Stream* stream) { return use(stream) | unsafe(); }
int cuStreamSynchronize(Stream* stream) { return use(stream) | wait(); }
int cuStreamWaitEvent(Stream* stream) { return use(stream); }
int cuEventRecord(void* event, Stream* stream) { return use(stream); }
int cuEventQuery() { return unsafe(); }
int cuEventSynchronize() { return wait(); }

// Kernels and graphs.

static int optimisation, nodes, edges;
int mock_optimisation(void) { return optimisation; }
int mock_nodes(void) { return nodes; }
int mock_edges(void) { return edges; }

int cuModuleLoadDataEx(void** module, const char* image, unsigned count, const int* options, const size_t* values) {
  enum { level = 7 };
  optimisation = count == 1 && options[0] == level ? (int)values[0] : 4;
  *module = new_handle();
  return unsafe();
}
int cuModuleUnload() { return unsafe(); }
MAKES(cuModuleGetFunction) MAKES(cuGraphCreate) MAKES(cuGraphInstantiateWithFlags)
SUCCEEDS(cuModuleGetGlobal_v2) SUCCEEDS(cuFuncSetAttribute) SUCCEEDS(cuGraphDestroy)
SUCCEEDS(cuGraphExecDestroy) SUCCEEDS(cuGraphExecKernelNodeSetParams_v2)
ANSWERS(cuFuncGetAttribute, int, 1024)
int cuLaunchKernelEx(const struct { unsigned sizes[7]; Stream* stream; }* launch) {
  ++launch->stream->launches;
  return use(launch->stream);
}
int cuGraphLaunch(void* graph, Stream* stream) { return use(stream); }
int cuGraphAddKernelNode_v2(void** node, void* graph, void* dependencies, size_t count) {
  ++nodes;
  edges += count;
  return 0;
}
#if VERSION >= 12030
int cuGraphAddDependencies_v2() { ++edges; return 0; }
#endif

// cuBLAS and cuSOLVER. By the time of the factorisation, the table of pointers has been freed.

MAKES(cublasCreate_v2) MAKES(cusolverDnCreate)
MAKES(cusolverDnCreateGesvdjInfo) MAKES(cusolverDnCreateSyevjInfo)
SUCCEEDS(cublasDestroy_v2) SUCCEEDS(cublasSetMathMode) SUCCEEDS(cublasSetStream_v2)
SUCCEEDS(cublasSetWorkspace_v2) SUCCEEDS(cublasGemmEx_64) SUCCEEDS(cublasGemmStridedBatchedEx_64)
SUCCEEDS(cusolverDnDestroy) SUCCEEDS(cusolverDnSetStream) SUCCEEDS(cublasSgetrsBatched)
SUCCEEDS(cusolverDnDestroyGesvdjInfo) SUCCEEDS(cusolverDnDestroySyevjInfo)
const char* cublasGetStatusString() { return "a copy has yet to read the host's memory"; }
int cublasSgetrfBatched() { return is_pageable_unread; }
