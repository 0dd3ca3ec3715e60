//! Child processes that cannot outlive this one.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, bail};

/// What `scripts/install-tools` installs unless `$KUBERNETES_VERSION` says otherwise.
pub const DEFAULT_RELEASE: &str = "1.34.3";

/// Runs its arguments beside a watcher, which ends them both when standard input closes. The kernel
/// closes it however this process ends.
const TETHER: &str = r#"exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" 3<&-"#;

/// `$BOBBIN_TOOLS` or the cache, then `$PATH`.
pub fn search_path() -> anyhow::Result<OsString> {
    let variable = |name: &str| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let release = variable("KUBERNETES_VERSION").unwrap_or(DEFAULT_RELEASE.into());
    let cached = cache.map(|cache| cache.join(format!("bobbin/kubernetes-{}/bin", release.display())));
    let own = variable("BOBBIN_TOOLS").or(cached);
    let usual = std::env::var_os("PATH").unwrap_or_default();
    Ok(std::env::join_paths(own.into_iter().chain(std::env::split_paths(&usual)))?)
}

pub struct Process {
    pub name: &'static str,
    pub arguments: Vec<String>,
    child: Child,
    log: PathBuf,
}

impl Process {
    pub fn start(name: &'static str, arguments: &[String], folder: &Path) -> anyhow::Result<Self> {
        let program = std::env::split_paths(&search_path()?)
            .map(|folder| folder.join(name))
            .find(|file| file.is_file());
        let program = program
            .with_context(|| format!("{name} is not in $BOBBIN_TOOLS or $PATH; `make tools` installs it"))?;
        let log = folder.join(format!("{name}.log"));
        let output = File::create(&log)?;
        let mut command = shell(TETHER);
        command
            .arg(std::path::absolute(program)?)
            .args(arguments)
            .current_dir(folder)
            .stdout(output.try_clone()?)
            .stderr(output);
        Ok(Self { name, arguments: arguments.into(), child: command.spawn()?, log })
    }

    /// Removes `folder` if this process dies without having done so.
    pub fn janitor(folder: &Path) -> anyhow::Result<Self> {
        let child = shell(r#"read -r _; sleep 1; rm -rf -- "$1""#)
            .arg(folder)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { name: "sh", arguments: Vec::new(), child, log: PathBuf::new() })
    }

    pub fn check(&mut self) -> anyhow::Result<()> {
        let Some(status) = self.child.try_wait()? else { return Ok(()) };
        let log = std::fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<&str> = log.lines().collect();
        bail!(
            "{} stopped ({status}). Its log ends:\n{}",
            self.name,
            lines[lines.len().saturating_sub(10)..].join("\n")
        )
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the child is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// In a group of its own, out of the way of Ctrl-C.
fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, "bobbin-sandbox"]).stdin(Stdio::piped()).process_group(0);
    command
}
