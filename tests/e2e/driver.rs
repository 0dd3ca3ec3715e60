//! A driver of devices that do not exist, for the tests on real nodes. It prepares a claim by writing the
//! names of its devices to a file that is named after the claim's pod.

use std::collections::HashMap;
use std::env;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bytes::{BufMut, Bytes};
use h2::RecvStream;
use h2::server::SendResponse;
use k8s_openapi::api::resource::v1::ResourceClaim;
use prost::Message;
use tokio::net::{UnixListener, UnixStream};

const NAME: &str = "e2e.example.com";
const PREPARED: &str = "/prepared";

/// A gRPC message starts with a flag for compression and its length.
const PREFIX: usize = 5;

#[derive(Message)]
struct PluginInfo {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(string, repeated, tag = "4")]
    supported_versions: Vec<String>,
}

#[derive(Message)]
struct Request {
    #[prost(message, repeated, tag = "1")]
    claims: Vec<Claim>,
}

#[derive(Message)]
struct Claim {
    #[prost(string, tag = "1")]
    namespace: String,
    #[prost(string, tag = "2")]
    uid: String,
    #[prost(string, tag = "3")]
    name: String,
}

/// An empty entry is a success.
#[derive(Message)]
struct Response {
    #[prost(map = "string, message", tag = "1")]
    claims: HashMap<String, ()>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let socket =
        Path::new(&env::args().nth(1).context("give the kubelet's plugins_registry")?).join("e2e.sock");
    let listener = UnixListener::bind(socket)?;
    loop {
        let (stream, _) = listener.accept().await?;
        tokio::spawn(async { serve(stream).await.inspect_err(|error| eprintln!("{error:#}")) });
    }
}

async fn serve(stream: UnixStream) -> Result<()> {
    let mut connection = h2::server::handshake(stream).await?;
    while let Some((request, reply)) = connection.accept().await.transpose()? {
        tokio::spawn(async { respond(request, reply).await.inspect_err(|error| eprintln!("{error:#}")) });
    }
    Ok(())
}

async fn respond(mut request: http::Request<RecvStream>, mut reply: SendResponse<Bytes>) -> Result<()> {
    let mut body = Vec::new();
    while let Some(data) = request.body_mut().data().await {
        body.extend(data?);
    }
    let answer = answer(request.uri().path(), body.get(PREFIX..).context("no message")?).await?;
    let mut frame = vec![0];
    frame.put_u32(answer.len().try_into()?);
    frame.extend(answer);
    let head = http::Response::builder().header("content-type", "application/grpc").body(())?;
    let mut stream = reply.send_response(head, false)?;
    stream.send_data(frame.into(), false)?;
    Ok(stream.send_trailers(http::HeaderMap::from_iter([("grpc-status".parse()?, 0.into())]))?)
}

async fn answer(path: &str, message: &[u8]) -> Result<Vec<u8>> {
    match path.rsplit('/').next().unwrap_or_default() {
        "GetInfo" => {
            let supported_versions = vec!["v1.DRAPlugin".into()];
            Ok(PluginInfo { kind: "DRAPlugin".into(), name: NAME.into(), supported_versions }.encode_to_vec())
        }
        "NotifyRegistrationStatus" => Ok(Vec::new()),
        method @ ("NodePrepareResources" | "NodeUnprepareResources") => {
            let mut response = Response::default();
            for claim in Request::decode(message)?.claims {
                if method == "NodePrepareResources" {
                    prepare(&claim).await?;
                }
                response.claims.insert(claim.uid, ());
            }
            Ok(response.encode_to_vec())
        }
        _ => bail!("{path} is not served"),
    }
}

async fn prepare(claim: &Claim) -> Result<()> {
    let claims = kube::Api::<ResourceClaim>::namespaced(kube::Client::try_default().await?, &claim.namespace);
    let status = claims.get(&claim.name).await?.status.context("no status")?;
    let results =
        status.allocation.and_then(|allocation| allocation.devices?.results).context("no devices")?;
    let names: Vec<String> = results.into_iter().map(|result| result.device).collect();
    for pod in status.reserved_for.unwrap_or_default() {
        std::fs::write(Path::new(PREPARED).join(pod.name), names.join(" "))?;
    }
    Ok(())
}
