//! hip-build as a build script sees it. The tests that always run use a shell script in place of clang.
#![cfg(unix)]

mod committed;
mod compilers;
mod debug_info;
mod formats;
mod outside;
mod results;
mod settings;
mod signatures;
mod staleness;
mod support;
mod targets;
mod units;
