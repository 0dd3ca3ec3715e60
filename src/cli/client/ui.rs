//! `bobbin ui`.

use std::net::Ipv4Addr;

use anyhow::{Context, Result};
use tokio::net::TcpListener;

use super::Session;
use crate::engine::Kind;
use crate::operator::Selection;

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1 [default: any that is free]
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

pub async fn run(session: &Session, Args { port }: Args) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .with_context(|| format!("cannot listen on port {port}"))?;
    let mut reader = session.reader();
    if reader.read(Kind::Application).await.is_err() {
        reader.read(Selection::from(Kind::Application).within(&session.namespace)).await?;
    }
    reader
        .read_what_is_allowed(
            &[
                Kind::Config,
                Kind::Queue,
                Kind::Reservation,
                Kind::Ask,
                Kind::Node,
                Kind::Pod,
                Kind::Namespace,
            ],
            &session.namespace,
        )
        .await;
    crate::cli::print(&format!("http://{}/\n", listener.local_addr()?))?;
    Ok(crate::web::serve(listener, reader).await?)
}
