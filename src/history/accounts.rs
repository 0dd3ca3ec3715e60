//! Accounts: who usage is booked to. Rights and most filters come down to a set of them.

use anyhow::Result;
use sqlx::AnyConnection;

use super::Database;
use super::sql::{Sql, args};
use crate::model::Kind;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Account {
    /// The member whose RBAC says who may see it, or empty for the server's own cluster.
    pub source: String,
    /// Given a hub, the member in which the work ran.
    pub cluster: String,
    pub namespace: String,
    pub queue: String,
    pub user: String,
    /// Lone pods have accounts of their own, since it takes another right to see them.
    pub of_pods: bool,
}

impl Account {
    pub fn kind(&self) -> Kind {
        if self.of_pods { Kind::Pod } else { Kind::Application }
    }

    /// For a transaction that writes. A new account is given the number after `last`.
    pub(super) async fn id(&self, last: &mut i64, connection: &mut AnyConnection) -> Result<i64> {
        let key =
            || args![&self.source, &self.cluster, &self.namespace, &self.queue, &self.user, self.of_pods];
        let find = "SELECT id FROM accounts WHERE (source, cluster, namespace, queue, user_name, of_pods) = ";
        if let Some((id,)) = Sql::new(find, args![]).list(key()).row(connection).await? {
            return Ok(id);
        }
        *last += 1;
        let row = args![*last].into_iter().chain(key());
        Sql::new("INSERT INTO accounts VALUES ", args![]).list(row).run(connection).await?;
        Ok(*last)
    }
}

impl Database {
    /// Each with its id.
    pub async fn accounts(&self) -> Result<Vec<(i64, Account)>> {
        let all = Sql::new(
            "SELECT id, source, cluster, namespace, queue, user_name, of_pods FROM accounts",
            args![],
        );
        let rows: Vec<(i64, _, _, _, _, _, i64)> = all.rows(&mut *self.connection().await?).await?;
        let each = rows.into_iter().map(|(id, source, cluster, namespace, queue, user, of_pods)| {
            (id, Account { source, cluster, namespace, queue, user, of_pods: of_pods > 0 })
        });
        Ok(each.collect())
    }
}
