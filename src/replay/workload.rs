//! A file to replay: a trace in the Standard Workload Format, or recorded history.

use std::io::Read;

use anyhow::{Context, Result, ensure};
use flate2::read::MultiGzDecoder;

use super::{RecordedHistory, Trace};

const MAX_BYTES: u64 = 256 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

#[derive(Debug)]
pub enum Workload {
    Trace(Trace),
    History(RecordedHistory),
}

impl Workload {
    /// The source may be gzipped.
    pub fn read(source: impl Read) -> Result<Self> {
        let text = text_of(source)?;
        let text = text.trim_start_matches('\u{feff}');
        ensure!(
            !text.starts_with("---"),
            "it is YAML, and neither a trace nor what `bobbin history -o json` prints"
        );
        match text.trim_start().starts_with(['{', '[']) {
            true => RecordedHistory::parse(text).map(Self::History),
            false => Trace::parse(text).map(Self::Trace),
        }
    }

    pub fn count_jobs(&self) -> usize {
        match self {
            Self::Trace(trace) => trace.jobs.len(),
            Self::History(history) => history.jobs.len(),
        }
    }

    /// How many were left out, and why.
    pub fn left_out(&self) -> (usize, &'static str) {
        match self {
            Self::Trace(trace) => (trace.left_out, "having no run time or no size"),
            Self::History(history) => (history.left_out, "never having run, or an incomplete record"),
        }
    }
}

pub(super) fn text_of(source: impl Read) -> Result<String> {
    let mut bytes = bounded(source)?;
    if bytes.starts_with(&GZIP_MAGIC) {
        bytes = bounded(MultiGzDecoder::new(&bytes[..])).context("it is gzipped, and cannot be unpacked")?;
    }
    // A trace's headers name people, in any encoding, and are only comments.
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn bounded(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    Ok(bytes)
}
