//! `bobbin import`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};

use crate::import::{Import, Properties, convert};
use crate::simulator::Script;
use crate::yaml;

const MAX_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// capacity-scheduler.xml, Ambari's key=value text or EMR's JSON, and yarn-site.xml if you have it;
    /// - is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(Args { files }: Args) -> anyhow::Result<ExitCode> {
    let mut properties = Properties::default();
    for file in &files {
        read(file).and_then(|text| properties.load(&text)).with_context(|| file.display().to_string())?;
    }
    let Import { manifests, notes } = convert(properties)?;
    let text: String = manifests.iter().map(yaml::manifest).collect();
    Script::parse(&text).context("the result would not be accepted")?;
    notes.iter().for_each(|note| eprintln!("{note}"));
    super::print(&text)?;
    Ok(ExitCode::SUCCESS)
}

pub fn read(file: &Path) -> anyhow::Result<String> {
    let source: Box<dyn Read> =
        if file == "-" { Box::new(std::io::stdin()) } else { Box::new(File::open(file)?) };
    let text = std::io::read_to_string(source.take(MAX_BYTES + 1))?;
    ensure!(text.len() as u64 <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    Ok(text)
}
