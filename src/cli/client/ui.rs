//! `bobbin ui`.

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use super::Session;
use crate::model::Kind;
use crate::operator::Selection;
use crate::report::Wanted;

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Given a hub, fail if a member does not answer at the start
    #[arg(long)]
    strict: bool,
}

pub async fn run(session: &Session, Args { port, strict }: Args) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .with_context(|| format!("cannot listen on port {port}"))?;
    let needed = vec![Selection::from(Kind::Application).within(&session.namespace)];
    let fleet = session.fleet(Wanted { needed, optional: crate::web::kinds(), ..Wanted::default() }).await?;
    super::hub::warn_of(&fleet.silent(), strict)?;
    crate::cli::print(&format!("http://{}/\n", listener.local_addr()?))?;
    Ok(crate::web::serve(listener, fleet).await?)
}
