//! Raw bindings to AMD's HIP, loaded at run time.
