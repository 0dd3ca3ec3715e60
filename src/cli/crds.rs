//! `bobbin crds`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;

use crate::{api, yaml};

#[derive(clap::Args)]
pub struct Args {
    /// Write one file for each into this folder
    #[arg(long, value_name = "FOLDER")]
    output_dir: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    for crd in api::crds() {
        let text = yaml::document(&crd)?;
        if let Some(folder) = &args.output_dir {
            let file = folder.join(format!("{}.yaml", crd.spec.names.plural));
            let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, text));
            written.with_context(|| format!("cannot write {}", file.display()))?;
        } else {
            super::print(&text)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
