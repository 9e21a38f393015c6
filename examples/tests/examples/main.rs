//! The examples, run as their users do. `cargo test` builds them; with `--test examples`, build them first.

#[allow(dead_code, reason = "only the check itself is tested")]
#[path = "../../gemm/check.rs"]
mod check;
mod gemm;
mod short;
