//! Who may submit. In YARN a right on any ancestor is enough, while in Bobbin a queue's list stands alone.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::properties::{Setting, items};

/// Either lets a user submit.
pub const KEYS: [&str; 2] = ["acl_submit_applications", "acl_administer_queue"];

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Admitted {
    users: BTreeSet<String>,
    groups: BTreeSet<String>,
}

/// `None` is everybody.
pub type Access = Option<Admitted>;

/// With those whom one more list admits.
pub fn widened(access: Access, list: &Setting) -> Result<Access> {
    list.text()?;
    let (users, groups) = list.value.split_once(' ').unwrap_or((&list.value, ""));
    if [users, groups].iter().any(|half| half.trim() == "*") {
        return Ok(None);
    }
    let Some(mut admitted) = access else {
        list.note("restricts nothing, since another list here or above admits everybody. Root's two lists do unless they are set");
        return Ok(None);
    };
    if users.ends_with(',') && !groups.trim().is_empty() {
        list.note("the names after the first blank are groups, as Hadoop reads them");
    }
    if !list.value.trim().is_empty() {
        list.note("these may submit, if their applications set spec.user or spec.groups. Other rights come from RBAC");
    }
    admitted.users.extend(items(users).map(String::from));
    admitted.groups.extend(items(groups).map(String::from));
    Ok(Some(admitted))
}
