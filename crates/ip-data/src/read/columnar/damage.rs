//! The decoders of Parquet and Arrow panic on some damaged files. That becomes an error.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps the panic hook from printing a decoder's panic on a damaged file, which is returned as an
/// error in any case. A program calls it once; other panics are shown as before.
pub fn silence_decoder_panics() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |details| {
        if !IS_DECODING.get() {
            earlier(details);
        }
    }));
}

/// Runs a step of a decoder, which must not be used again if that fails.
pub(super) fn decode<T, E: Display>(step: impl FnOnce() -> Result<T, E>) -> Result<T, String> {
    IS_DECODING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(step));
    IS_DECODING.set(false);
    match outcome {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(_) => Err("its parts do not fit together".into()),
    }
}
