//! Progress bars on standard error. They draw nothing unless it is a terminal.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ip_data::Transfer;
use ip_nn::Progress;

use crate::output::note;

fn bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    ProgressBar::no_length()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}

/// An observer of training that shows a bar until it is dropped.
pub fn training(title: &str) -> impl FnMut(&Progress) -> ControlFlow<()> + Send + use<> {
    let bar = bar("{prefix} {wide_bar} {msg}, {eta} left").with_prefix(title.to_owned());
    let mut due = Instant::now();
    let mut has_warned = false;
    move |progress| {
        if let Some(cause) = progress.checkpoint_failure
            && !has_warned
        {
            has_warned = true;
            bar.suspend(|| {
                note(format_args!(
                    "A checkpoint cannot be written ({cause}). Training goes on, but may not resume if it is \
                     stopped. Checkpoints are kept in INDET_DATA, or else in your cache folder."
                ))
            });
        }
        // A step may take less time than a redraw.
        if Instant::now() >= due {
            due = Instant::now() + Duration::from_millis(100);
            bar.update(|state| {
                state.set_len(progress.steps as u64);
                state.set_pos(progress.step as u64);
            });
            bar.set_message(format!(
                "epoch {}/{}, loss {:.4}",
                progress.epoch, progress.epochs, progress.loss
            ));
        }
        ControlFlow::Continue(())
    }
}

/// An observer of downloads that shows a bar until it is dropped.
pub fn downloads() -> impl FnMut(Transfer) {
    let bar = bar("Downloading {msg} {wide_bar} {bytes} of {total_bytes}");
    move |transfer| {
        bar.set_message(transfer.file.to_owned());
        bar.set_length(transfer.total.unwrap_or(transfer.received));
        bar.set_position(transfer.received);
    }
}

/// Shows how many images have passed a convolutional trunk, until all have.
pub fn embedding(done: usize, total: usize) {
    static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);
    let mut shown = SHOWN.lock().expect("drawing does not panic");
    match done < total {
        true => shown
            .get_or_insert_with(|| counting("Images", total))
            .set_position(done as u64),
        false => *shown = None,
    }
}

/// A bar that counts up to `total` until it is dropped.
pub fn counting(title: &str, total: usize) -> ProgressBar {
    let bar = bar("{prefix} {wide_bar} {pos} of {len}, {elapsed}").with_prefix(title.to_owned());
    bar.set_length(total as u64);
    bar.enable_steady_tick(Duration::from_secs(1));
    bar
}
