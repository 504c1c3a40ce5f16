//! Black-box tests of the elements on the CPU back end. They need no Vulkan driver.

mod both;
mod cpu;
#[cfg(feature = "command")]
#[path = "../common/person.rs"]
mod person;
#[cfg(feature = "command")]
#[path = "../common/portrait.rs"]
mod portrait;
mod reference;
#[allow(dead_code, unused_imports, reason = "`on_gpu` uses all of it")]
mod support;

const BACKEND: &str = "cpu";
