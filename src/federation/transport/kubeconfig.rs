//! A member's kubeconfig, from its Secret.

use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::api::core::v1::Secret;
use kube::config::Kubeconfig;

use crate::api::SecretReference;
use crate::model::{Key, Kind, Reply, Verb};
use crate::operator::Connection;

/// `None` if the hub does not answer, which says nothing of the Secret.
pub async fn read(
    hub: &Connection,
    SecretReference { namespace, name }: &SecretReference,
) -> Option<Result<String>> {
    let text = |json: &str| {
        let bytes = serde_json::from_str::<Secret>(json)?.data.and_then(|mut data| data.remove("kubeconfig"));
        Ok(String::from_utf8(
            bytes.with_context(|| format!("the Secret {namespace}/{name} has no key kubeconfig"))?.0,
        )?)
    };
    match hub.send(&Key::new(namespace, name).of(Kind::Secret), &Verb::Get).await {
        Reply::Done(json) => Some(text(&json)),
        reply if reply.is_put_off() => None,
        Reply::Refused { message, .. } => Some(Err(anyhow!(message))),
        Reply::Unknown(_) => None,
    }
}

pub async fn connect(text: &str, may_use_host: bool) -> Result<Connection> {
    // A parser's message can quote the text, and it would be shown in a status.
    let kubeconfig = Kubeconfig::from_yaml(text).ok().context("its Secret does not hold a kubeconfig")?;
    if let Some(field) = use_of_host(&kubeconfig).filter(|_| !may_use_host) {
        bail!(
            "its kubeconfig has {field}, which would run a command or read a file. That takes --allow-local-credentials"
        );
    }
    let config = kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await;
    Ok(Connection::new(config.context("its kubeconfig cannot be used")?)?)
}

/// Whoever can write the Secret could otherwise act as the router, or have its token sent to them.
fn use_of_host(kubeconfig: &Kubeconfig) -> Option<&'static str> {
    let clusters = kubeconfig.clusters.iter().flat_map(|named| &named.cluster);
    let users = kubeconfig.auth_infos.iter().flat_map(|named| &named.auth_info).flat_map(|user| {
        [
            ("exec", user.exec.is_some()),
            ("auth-provider", user.auth_provider.is_some()),
            ("tokenFile", user.token_file.is_some()),
            ("client-certificate", user.client_certificate.is_some()),
            ("client-key", user.client_key.is_some()),
        ]
    });
    let mut fields = clusters
        .map(|cluster| ("certificate-authority", cluster.certificate_authority.is_some()))
        .chain(users);
    fields.find_map(|(field, is_set)| is_set.then_some(field))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_that_runs_a_command_or_reads_a_file_is_found() {
        let found = |cluster: &str, user: &str| {
            let text = format!(
                "clusters: [{{name: c, cluster: {{{cluster}}}}}]\nusers: [{{name: u, user: {{{user}}}}}]"
            );
            use_of_host(&Kubeconfig::from_yaml(&text).unwrap())
        };
        assert_eq!(found("certificate-authority-data: AA==", "token: t, client-key-data: AA=="), None);
        assert_eq!(found("certificate-authority: ca.crt", ""), Some("certificate-authority"));
        for user in [
            "exec: {command: c}",
            "auth-provider: {name: gcp}",
            "tokenFile: f",
            "client-certificate: f",
            "client-key: f",
        ] {
            assert_eq!(found("", user), user.split(':').next());
        }
    }
}
