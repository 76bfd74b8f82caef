use std::io::Read;
use std::time::Duration;

const STRIDE: u64 = 64 * 1024;

/// The body at `address`, of at most `limit` bytes. `progress` hears the bytes so far and in all.
pub(crate) fn get(
    address: &str,
    limit: u64,
    timeout: Duration,
    progress: &mut dyn FnMut(u64, Option<u64>),
) -> Result<Vec<u8>, String> {
    let agent = ureq::Agent::config_builder()
        .timeout_resolve(Some(timeout / 4))
        .timeout_connect(Some(timeout / 4))
        .timeout_per_read(Some(timeout))
        .timeout_per_write(Some(timeout))
        .build()
        .new_agent();
    let body = agent.get(address).call().map_err(|error| error.to_string())?.into_body();
    let (total, mut reader, mut bytes) = (body.content_length(), body.into_reader(), Vec::new());
    while reader.by_ref().take(STRIDE).read_to_end(&mut bytes).map_err(|error| error.to_string())? > 0 {
        if bytes.len() as u64 > limit {
            return Err("it is larger than the published file".into());
        }
        progress(bytes.len() as u64, total);
    }
    Ok(bytes)
}
