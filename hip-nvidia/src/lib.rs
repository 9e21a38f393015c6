//! HIP's NVIDIA platform, over the CUDA driver.
