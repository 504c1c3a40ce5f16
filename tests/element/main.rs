//! Tests of the element from outside, in one program so that they share a device.

mod animation;
mod blurs;
mod buffers;
mod detector;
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
mod regions;
mod support;
mod transfer;
