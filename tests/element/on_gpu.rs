//! Black-box tests of the element on the GPU back end. They are one binary, to share a device.

mod both;
mod gpu;
mod reference;
mod support;

const BACKEND: &str = "gpu";
