//! A PostgreSQL server of a test's own.

#![allow(dead_code, reason = "each tier uses a part")]

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    folder: TempDir,
    port: u16,
}

impl Postgres {
    pub fn start() -> Self {
        let (folder, port) =
            (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
        if folder.path().metadata().unwrap().uid() == 0 {
            chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let postgres = Self { folder, port };
        postgres.run(
            "initdb",
            &["--no-sync", "--auth=trust", "--username=bobbin", "--encoding=UTF8", "--locale=C"],
        );
        postgres.resume();
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://bobbin@127.0.0.1:{}/postgres", self.port)
    }

    /// With no checkpoint, and no word to its clients, so that it must recover.
    pub fn crash(&self) {
        self.run("pg_ctl", &["stop", "--mode=immediate"]);
    }

    pub fn resume(&self) {
        let settings = format!(
            "-p {} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off",
            self.port
        );
        self.run("pg_ctl", &["start", "--log=log", "-o", &settings]);
    }

    pub fn psql(&self, arguments: &[&str]) -> String {
        self.run(
            "psql",
            &[&["--quiet", "--tuples-only", "--set=ON_ERROR_STOP=1", &self.url()], arguments].concat(),
        )
    }

    /// Returns what it printed.
    pub fn run(&self, program: &str, arguments: &[&str]) -> String {
        let output = self.command(program).args(arguments).output();
        let output = output.unwrap_or_else(|error| panic!("PostgreSQL's {program} is needed: {error}"));
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn command(&self, program: &str) -> Command {
        // Debian keeps them off the PATH.
        let debians = glob::glob(&format!("/usr/lib/postgresql/*/bin/{program}")).unwrap().flatten().last();
        let mut command = Command::new(debians.unwrap_or(PathBuf::from(program)));
        command.current_dir(&self.folder).env("PGDATA", self.folder.path().join("data")).stdin(Stdio::null());
        if self.folder.path().metadata().unwrap().uid() == NOBODY {
            command.uid(NOBODY).gid(NOBODY).env("HOME", self.folder.path());
        }
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        drop(self.command("pg_ctl").args(["stop", "--mode=immediate"]).output());
    }
}
