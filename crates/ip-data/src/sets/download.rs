//! Fetching one file over HTTP.

use std::io::{self, Read};
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

use super::transfer::Transfer;

/// A reply that tells of its progress, and fails if it grows too long.
struct Body<'a, R> {
    reader: R,
    transfer: Transfer<'a>,
    limit: u64,
    progress: &'a mut dyn FnMut(Transfer),
}

impl<R: Read> Read for Body<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.transfer.received += count as u64;
        if self.transfer.received > self.limit {
            return Err(io::Error::other("it is larger than the published file"));
        }
        (self.progress)(self.transfer);
        Ok(count)
    }
}

/// The body at `address`, of at most `limit` bytes. Certificates are checked as the system does.
/// `ureq` takes any HTTP or SOCKS proxy from the environment.
pub(crate) fn open<'a>(
    address: &'a str,
    limit: u64,
    timeout: Duration,
    progress: &'a mut dyn FnMut(Transfer),
) -> Result<impl Read + 'a, String> {
    let agent = ureq::Agent::config_builder()
        .tls_config(
            TlsConfig::builder()
                .root_certs(RootCerts::PlatformVerifier)
                .build(),
        )
        .timeout_resolve(Some(timeout / 4))
        .timeout_connect(Some(timeout / 4))
        .timeout_per_read(Some(timeout))
        .timeout_per_write(Some(timeout))
        .build()
        .new_agent();
    let body = agent
        .get(address)
        .call()
        .map_err(|error| error.to_string())?
        .into_body();
    let file = address.rsplit('/').next().unwrap_or(address);
    let transfer = Transfer {
        file,
        received: 0,
        total: body.content_length(),
    };
    Ok(Body {
        reader: body.into_reader(),
        transfer,
        limit,
        progress,
    })
}
