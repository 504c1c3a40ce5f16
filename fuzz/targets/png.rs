#![no_main]

use rustpostfx_fuzz::{Still, copy_image};

libfuzzer_sys::fuzz_target!(|data: &[u8]| copy_image(Still::Png, data));
