//! Several sandboxes as a hub and its members, with the rights that the chart gives a router in each.

use std::path::PathBuf;

use anyhow::Result;
use k8s_openapi::ByteString;
use serde_json::{Value, json};

use super::control_plane::{ROUTER_USER, SERVER_USER};
use super::{LEASE_RULES, Sandbox, config, granted, lease_options};
use crate::federation::Service;
use crate::{api, yaml};

const HUB_RULES: &str = include_str!("../../charts/bobbin/files/hub-rules.yaml");
const SECRET_RULES: &str = include_str!("../../charts/bobbin/files/secret-rules.yaml");
const MEMBER_RULES: &str = include_str!("../../charts/bobbin/files/member-rules.yaml");

pub struct Federation {
    pub hub: Sandbox,
    /// `member-1`, `member-2` and so on.
    pub members: Vec<Sandbox>,
}

impl Federation {
    /// As yet with no nodes, operators or router, and no member joined.
    pub async fn start(members: usize) -> Result<Self> {
        let mut members = futures::future::try_join_all((0..=members).map(|_| Sandbox::start())).await?;
        let hub = members.remove(0);
        hub.create_all(granted("bobbin-hub", ROUTER_USER, &[HUB_RULES, SECRET_RULES, LEASE_RULES])?).await?;
        hub.create_all(granted("bobbin-hub-server", SERVER_USER, &[SECRET_RULES])?).await?;
        for member in &members {
            member.create_all(granted("bobbin-member", ROUTER_USER, &[MEMBER_RULES])?).await?;
        }
        let federation = Self { hub, members };
        federation.write_kubeconfig()?;
        Ok(federation)
    }

    pub fn member_name(index: usize) -> String {
        format!("member-{}", index + 1)
    }

    /// An administrator's, with a context for each cluster. The current one is `hub`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.hub.kubeconfig().with_file_name("federation-kubeconfig")
    }

    /// The Secret and the MemberCluster by which a hub reaches a member.
    pub fn membership(name: &str, kubeconfig: Vec<u8>) -> [Value; 2] {
        let secret = json!({"namespace": "default", "name": name});
        [
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": secret, "data": {"kubeconfig": ByteString(kubeconfig)}}),
            json!({"apiVersion": api::API_VERSION, "kind": "MemberCluster", "metadata": {"name": name}, "spec": {"kubeconfigSecret": secret}}),
        ]
    }

    pub async fn join_members(&self) -> Result<()> {
        for (index, member) in self.members.iter().enumerate() {
            for object in
                Self::membership(&Self::member_name(index), std::fs::read(member.router_kubeconfig())?)
            {
                self.hub.create(&object).await?;
            }
        }
        Ok(())
    }

    /// Returns once it leads. It takes the place of the hub's operator.
    pub async fn start_router(&mut self) -> Result<()> {
        self.hub.kill_operator().await?;
        let router = Service::new(config(self.hub.router_kubeconfig()).await?, lease_options(), false)?;
        self.hub.lead(router.health(), router.run(std::future::pending())).await
    }

    fn write_kubeconfig(&self) -> Result<()> {
        let members =
            self.members.iter().enumerate().map(|(index, member)| (Self::member_name(index), member));
        let (mut clusters, mut users, mut contexts) = (Vec::new(), Vec::new(), Vec::new());
        for (name, sandbox) in [("hub".into(), &self.hub)].into_iter().chain(members) {
            let own = Value::from(yaml::documents(&std::fs::read_to_string(sandbox.kubeconfig())?)?);
            clusters.push(json!({"name": name, "cluster": own[0]["clusters"][0]["cluster"]}));
            users.push(json!({"name": name, "user": own[0]["users"][0]["user"]}));
            contexts.push(json!({"name": name, "context": {"cluster": name, "user": name}}));
        }
        let all = json!({"apiVersion": "v1", "kind": "Config", "current-context": "hub", "clusters": clusters, "users": users, "contexts": contexts});
        Ok(std::fs::write(self.kubeconfig(), yaml::document(&all)?)?)
    }
}
