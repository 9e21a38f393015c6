//! Kernels that the workspace's tests share.
