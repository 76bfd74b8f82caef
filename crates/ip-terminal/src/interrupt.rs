//! Ending tidily at Ctrl-C and the like.

use std::io;

/// From now on, a signal to stop first deletes what is half written, and then ends the process
/// as it would have.
///
/// # Errors
/// If the system refuses a handler or a thread.
#[cfg(unix)]
pub fn clean_up_on_signals() -> io::Result<()> {
    use std::sync::{Arc, atomic::AtomicBool};

    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    use signal_hook::{flag, iterator::Signals, low_level};

    // With a handler, passing the limit on a file's size is a failed write like any other.
    flag::register(SIGXFSZ, Arc::new(AtomicBool::new(false)))?;

    let stops = Vec::from_iter(
        [SIGHUP, SIGINT, SIGTERM]
            .into_iter()
            .filter(|&signal| !is_ignored(signal)),
    );
    let mut signals = Signals::new(&stops)?;
    for signal in stops {
        flag::register(signal, ip_data::stop_flag())?;
    }
    std::thread::Builder::new().spawn(move || {
        if let Some(signal) = signals.forever().next() {
            ip_data::abandon_writes();
            // It does not return for these signals.
            let _ = low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// Does nothing on this system.
///
/// # Errors
/// None.
#[cfg(not(unix))]
pub fn clean_up_on_signals() -> io::Result<()> {
    Ok(())
}

/// `nohup` and shells have a signal ignored so that a command outlives it.
#[cfg(unix)]
#[allow(unsafe_code, reason = "no safe call reads how a signal is handled")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: the struct holds only numbers and optional pointers, for which zero is valid.
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    // SAFETY: with no new action, the call only writes the present one into `action`.
    let status = unsafe { libc::sigaction(signal, std::ptr::null(), &mut action) };
    status == 0 && action.sa_sigaction == libc::SIG_IGN
}
