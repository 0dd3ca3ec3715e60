//! `bobbin server` in a sandbox, with a database that goes with it.

use std::net::Ipv4Addr;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use tokio::net::TcpListener;

use super::{RBAC, Sandbox, config};
use crate::history::DatabaseUrl;
use crate::server::{ADDRESS_BOOK, Authentication, Options, Server};

impl Sandbox {
    /// With the rights that the chart gives the server.
    pub fn server_kubeconfig(&self) -> PathBuf {
        self.plane.server_kubeconfig()
    }

    /// Returns its URL once it is recording. The command line finds it as it would the chart's.
    pub async fn start_server(&mut self) -> Result<String> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let options = Options {
            database: DatabaseUrl::Sqlite(self.kubeconfig().with_file_name("history.db")),
            retention: Options::RETENTION,
            authentication: Authentication::default(),
            tls: None,
            may_use_host: false,
        };
        let server = Server::open(config(self.server_kubeconfig()).await?, options).await?;
        let metrics = server.recorder_metrics();
        self.server.spawn(server.run(listener, std::future::pending()));
        let metadata = json!({"namespace": ADDRESS_BOOK.0, "name": ADDRESS_BOOK.1});
        let rule = json!({"apiGroups": [""], "resources": ["configmaps"], "resourceNames": [ADDRESS_BOOK.1], "verbs": ["get"]});
        let address = [
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"url": url}}),
            json!({"apiVersion": RBAC, "kind": "Role", "metadata": metadata, "rules": [rule]}),
            json!({
                "apiVersion": RBAC, "kind": "RoleBinding", "metadata": metadata, "roleRef": {"kind": "Role", "name": ADDRESS_BOOK.1},
                "subjects": [{"kind": "Group", "name": "system:authenticated"}],
            }),
        ];
        self.wait_for(&format!("/api/v1/namespaces/{}", ADDRESS_BOOK.0)).await?;
        for object in &address {
            self.create(object).await?;
        }
        self.wait_until("the server", async |_| metrics.has_recorded("")).await?;
        Ok(url)
    }
}
