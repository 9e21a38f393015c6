// The common parts of cuBLAS, cuBLASLt and NVTX, so that host code which calls them parses. It is never compiled.
#pragma once

#include <cuda_bf16.h>

#if !defined(__CUDACC_RTC__) || defined(HIP_RS_COMPLETE)

typedef struct cublasContext* cublasHandle_t;
typedef struct cublasLtContext* cublasLtHandle_t;
typedef struct _MatmulDescription* cublasLtMatmulDesc_t;
typedef struct _MatmulPreference* cublasLtMatmulPreference_t;
typedef struct _MatrixLayout* cublasLtMatrixLayout_t;
struct cublasLtMatmulAlgo_t {};

enum cublasStatus_t {
    CUBLAS_STATUS_SUCCESS, CUBLAS_STATUS_NOT_INITIALIZED, CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_INVALID_VALUE,
    CUBLAS_STATUS_ARCH_MISMATCH, CUBLAS_STATUS_MAPPING_ERROR, CUBLAS_STATUS_EXECUTION_FAILED,
    CUBLAS_STATUS_INTERNAL_ERROR, CUBLAS_STATUS_NOT_SUPPORTED, CUBLAS_STATUS_LICENSE_ERROR,
};
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasSideMode_t { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT };
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL };
enum cublasDiagType_t { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT };
enum cublasMath_t { CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH };
enum cublasGemmAlgo_t { CUBLAS_GEMM_DEFAULT, CUBLAS_GEMM_DEFAULT_TENSOR_OP };
enum cublasPointerMode_t { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasComputeType_t {
    CUBLAS_COMPUTE_16F, CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_COMPUTE_32F_FAST_16F,
    CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_32I,
};
enum cublasLtEpilogue_t {
    CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_RELU_BIAS,
    CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_BIAS, CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_GELU_AUX_BIAS,
    CUBLASLT_EPILOGUE_DGELU, CUBLASLT_EPILOGUE_BGRADA, CUBLASLT_EPILOGUE_BGRADB,
};
enum {
    CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB, CUBLASLT_MATMUL_DESC_EPILOGUE,
    CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUBLASLT_MATMUL_DESC_BIAS_POINTER, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE,
    CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER,
    CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
    CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
};
struct cublasLtMatmulHeuristicResult_t { cublasLtMatmulAlgo_t algo; size_t workspaceSize; };
#define cublasDataType_t cudaDataType_t

const char* cublasGetStatusString(...);
cublasStatus_t cublasCreate(...), cublasDestroy(...), cublasSetStream(...), cublasSetMathMode(...),
    cublasSetPointerMode(...), cublasSetWorkspace(...), cublasSetVector(...), cublasGetVector(...),
    cublasSetMatrix(...), cublasGetMatrix(...), cublasSaxpy(...), cublasDaxpy(...), cublasSdot(...), cublasDdot(...),
    cublasSscal(...), cublasDscal(...), cublasSnrm2(...), cublasDnrm2(...), cublasScopy(...), cublasDcopy(...),
    cublasSgemv(...), cublasDgemv(...), cublasSgeam(...), cublasHgemm(...), cublasSgemm(...), cublasDgemm(...),
    cublasGemmEx(...), cublasSgemmBatched(...), cublasGemmBatchedEx(...), cublasHgemmStridedBatched(...),
    cublasSgemmStridedBatched(...), cublasDgemmStridedBatched(...), cublasGemmStridedBatchedEx(...),
    cublasDgemmBatched(...), cublasSgemmEx(...), cublasDgeam(...), cublasSasum(...), cublasDasum(...),
    cublasIsamax(...), cublasIdamax(...), cublasSger(...), cublasDger(...), cublasSsyrk(...), cublasDsyrk(...),
    cublasStrsm(...), cublasDtrsm(...), cublasStrsmBatched(...), cublasDtrsmBatched(...), cublasGetStream(...),
    cublasGetMathMode(...), cublasGetVersion(...), cublasLtCreate(...), cublasLtDestroy(...), cublasLtMatmul(...),
    cublasLtMatmulAlgoGetHeuristic(...), cublasLtMatmulDescCreate(...), cublasLtMatmulDescDestroy(...),
    cublasLtMatmulDescSetAttribute(...), cublasLtMatmulPreferenceCreate(...), cublasLtMatmulPreferenceDestroy(...),
    cublasLtMatmulPreferenceSetAttribute(...), cublasLtMatrixLayoutCreate(...), cublasLtMatrixLayoutDestroy(...),
    cublasLtMatrixLayoutSetAttribute(...);

int nvtxRangePush(...), nvtxRangePushA(...), nvtxRangePop(...);
void nvtxMark(...), nvtxMarkA(...), nvtxNameCudaStreamA(...), nvtxNameCudaEventA(...);

#endif
