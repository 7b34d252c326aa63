#![no_main]

use retake_formats::Format;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if Format::detect(text) == Some(Format::Bvh) {
        retake_fuzz::import(text);
    }
});
