//! From a hub to its members, by the caller's own kubeconfig contexts.

use anyhow::{Context, Result, bail};

use super::Session;
use crate::model::{Key, Kind, ReasonCode};
use crate::operator::{Connection, Whole, list};
use crate::report::{Fleet, Members, Wanted};

impl Session {
    pub(super) async fn fleet(&self, wanted: Wanted) -> Result<Fleet> {
        let wanted = Wanted { namespace: self.namespace.clone(), ..wanted };
        Fleet::read(self.connection.clone(), self.members().await, wanted).await
    }

    /// None unless this is a hub, whose chart lets everyone list them. Those that are lost are left out.
    pub(super) async fn members(&self) -> Members {
        let (listed, _) = list::<Whole>(&self.connection, &Kind::Member.into()).await.unwrap_or_default();
        for (name, _) in &self.access.member_context {
            if listed.iter().all(|Whole(target, _)| *target.key.name != **name) {
                drop(warn_of(&[format!("--member-context: there is no member {name}")], false));
            }
        }
        let each = listed.into_iter().filter(|Whole(_, member)| member["spec"]["state"] != "Lost").map(
            async |Whole(target, _)| {
                let connection =
                    self.connect_to(&target.key.name).await.map_err(|error| format!("{error:#}"));
                (target.key.name, connection)
            },
        );
        futures::future::join_all(each).await.into_iter().collect()
    }

    /// The session in which the application's pods and asks are, which is this one unless it was routed.
    pub(super) async fn at_home(&self, key: &Key) -> Result<Self> {
        let reader = self.read_application(key).await?;
        let Some(home) = reader.snapshot.home(key) else { return Ok(self.clone()) };
        let row = self.detail(&reader.snapshot, key)?.row;
        if ReasonCode::from(&*row.reason) == ReasonCode::EditRefused {
            warn_of(&[row.message], false)?;
        }
        let session = async {
            let session =
                Self { connection: self.connect_to(home).await?, member: Some(home.into()), ..self.clone() };
            session.connection.ping().await?;
            session.read_application(key).await.map(|_| session)
        };
        session.await.with_context(|| format!("{} is in {home}, where it cannot be read", key.name))
    }

    /// Returns once the router has given it a home, or it has ended.
    pub(super) async fn await_home(&self, key: &Key) -> Result<()> {
        let mut reader = self.read_application(key).await?;
        let mut feed = reader.follow();
        while reader.snapshot.home(key).is_none()
            && self.detail(&reader.snapshot, key)?.row.finished_at.is_none()
        {
            reader.snapshot.apply_all(feed.next().await);
        }
        Ok(())
    }

    /// With a warning, the hub's own record will do.
    pub(super) async fn at_home_or_hub(&self, key: &Key, is_strict: bool) -> Result<Self> {
        match self.at_home(key).await {
            Err(error) if !is_strict && self.read_application(key).await.is_ok() => {
                warn_of(&[format!("{error:#}")], false).map(|()| self.clone())
            }
            outcome => outcome,
        }
    }

    async fn connect_to(&self, member: &str) -> Result<Connection> {
        let mapped = self.access.member_context.iter().find(|(name, _)| name == member);
        let context = mapped.map_or(member, |(_, context)| context);
        let config = self.access.config_of(Some(context)).await;
        let config = config.with_context(|| {
            format!("your kubeconfig has no usable context {context}; see --member-context")
        })?;
        Ok(Connection::new(config)?.patient())
    }
}

pub fn warn_of(silent: &[String], is_strict: bool) -> Result<()> {
    if is_strict && !silent.is_empty() {
        bail!(silent.join("; "));
    }
    silent.iter().for_each(|line| crate::cli::colour::warning(line));
    Ok(())
}
