#![no_main]

use rustpostfx_fuzz::{Container, copy_video};

libfuzzer_sys::fuzz_target!(|data: &[u8]| copy_video(Container::Matroska, data));
