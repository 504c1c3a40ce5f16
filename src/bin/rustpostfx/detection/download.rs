//! Fetches a model from its hub into the user's cache.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io, thread};

use anyhow::{Context, Result, anyhow, ensure};
use detect::{HubFile, Model, Purpose};
use ureq::tls::{RootCerts, TlsConfig, TlsProvider};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT: Duration = Duration::from_secs(120);
/// The seconds before each new try at a hub that is busy or failing, unless it names its own.
const PAUSES: [u64; 4] = [1, 2, 4, 8];
const MAX_PAUSE: u64 = 30;

/// Returns the path of the model's file, which is fetched unless it is there and whole.
pub fn fetched(model: &Model) -> Result<PathBuf> {
    let path = model.path();
    if let Some(hub) = &model.hub
        && !fs::read(&path).is_ok_and(|file| has_hash(&file, hub))
    {
        let url = hub.url();
        let purpose = model.purpose;
        fetch_to(&path, hub, purpose).with_context(|| {
            format!(
                "There is no {purpose} model. Save {url} as {path:?}, or name a file with --{purpose}-model. Fetching it failed"
            )
        })?;
    }
    Ok(path)
}

fn has_hash(file: &[u8], hub: &HubFile) -> bool {
    glib::compute_checksum_for_data(glib::ChecksumType::Sha256, file)
        .is_some_and(|hash| hash == hub.sha256)
}

fn fetch_to(path: &Path, hub: &HubFile, purpose: Purpose) -> Result<()> {
    // This comes first, so that after a failed download the user can save the file there.
    path.parent().map(fs::create_dir_all).transpose()?;
    let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default();
    ensure!(
        !["1", "ON", "TRUE", "YES"].contains(&offline.trim().to_uppercase().as_str()),
        "HF_HUB_OFFLINE forbids it."
    );
    let _ = writeln!(
        io::stderr(),
        "Fetching the {purpose} model from {}",
        hub.url()
    );
    let file = fetch(hub)?;
    ensure!(
        has_hash(&file, hub),
        "The server's file does not have the SHA-256 hash {}.",
        hub.sha256
    );
    // GLib writes under another name and renames, so that no other run reads a part of the file.
    Ok(glib::file_set_contents(path, &file)?)
}

fn fetch(hub: &HubFile) -> Result<Vec<u8>> {
    let tls = TlsConfig::builder()
        .provider(TlsProvider::NativeTls)
        .root_certs(RootCerts::PlatformVerifier);
    let config = ureq::config::Config::builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(TIMEOUT));
    let agent = config.build().new_agent();
    let mut pauses = PAUSES.into_iter();
    loop {
        let mut response = agent.get(hub.url()).call().map_err(|cause| {
            anyhow!(
                "The hub cannot be reached ({cause}). Check the network connection and any proxy."
            )
        })?;
        let status = response.status();
        if status.is_success() {
            let body = response.body_mut().with_config().limit(hub.bytes + 1);
            return body.read_to_vec().map_err(|cause| match cause {
                ureq::Error::BodyExceedsLimit(_) => {
                    anyhow!("The server's file is too large to be the model.")
                }
                _ => anyhow!("The connection to the hub broke off ({cause})."),
            });
        }
        let may_pass = status.as_u16() == 429 || status.is_server_error();
        let pause = pauses.next().filter(|_| may_pass);
        let pause = pause.with_context(|| format!("The hub answers {status}."))?;
        let asked = response.headers().get("retry-after");
        let asked = asked.and_then(|seconds| seconds.to_str().ok()?.parse::<u64>().ok());
        let pause = asked.unwrap_or(pause).min(MAX_PAUSE);
        let _ = writeln!(
            io::stderr(),
            "The hub answers {status}. Trying again in {pause} s."
        );
        thread::sleep(Duration::from_secs(pause));
    }
}
