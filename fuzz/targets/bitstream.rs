#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| rustpostfx_fuzz::copy_headers(data));
