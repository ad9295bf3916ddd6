//! Feeds bytes to the decoder, the preprocessor, both dialects and the launch notation, and runs what compiles.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| warpscope::fuzz(bytes));
