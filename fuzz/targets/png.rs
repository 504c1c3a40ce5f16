#![no_main]

use rustpostfx_fuzz::{ImageFormat, copy_image};

libfuzzer_sys::fuzz_target!(|data: &[u8]| copy_image(ImageFormat::Png, data));
