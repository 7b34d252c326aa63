#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if text.starts_with(b"{") {
        retake_fuzz::import(text);
    }
});
