//! Any PowerShell gets a ruling, with no crash and no hang. The text is judged, never run.
#![no_main]

mod ruling;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ruling::check("powershell", bytes));
