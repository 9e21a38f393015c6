//! A safe runtime for AMD's HIP.
