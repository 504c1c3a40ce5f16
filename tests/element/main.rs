//! Tests of the element from outside, in one program so that they share a device.

mod blurs;
mod buffers;
mod edges;
mod fields;
mod formats;
mod kernels;
mod launch;
mod manual;
mod negotiation;
mod properties;
mod random;
mod reference;
mod support;
mod transfer;
