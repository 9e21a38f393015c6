//! A stand-in for AMD's kernel driver that executes on hip-sim.
