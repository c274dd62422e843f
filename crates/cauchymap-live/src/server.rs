//! The loopback server: one page from memory, the newest frame, and orders. It reads no file.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, HeaderName, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{StatusCode, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};

use crate::guard::{Guard, field};
use crate::link::Remote;

const HEADERS: [(HeaderName, &str); 4] = [
    (CACHE_CONTROL, "no-store"),
    (CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
    (REFERRER_POLICY, "same-origin"),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

/// Serves a page for a table of so many `rows` until the process ends, on a thread of its own. Returns the
/// address to open. With a `port` of 0, the system picks a free one.
pub fn serve(port: u16, page: String, rows: usize, remote: Remote) -> io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    listener.set_nonblocking(true)?;
    let guard = Guard::new(listener.local_addr()?.port())?;
    let (address, page) = (guard.address(), Html(Bytes::from(page)));
    // The longest order lists every row.
    let longest = DefaultBodyLimit::max(4096 + 12 * rows);
    let routes = Router::new()
        .route("/", get(page))
        .route("/frame", get(frame))
        .route("/command", post(command).layer(longest))
        .layer(from_fn_with_state(Arc::new(guard), guarded))
        .with_state(remote);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    // Without this, the end of each frame would wait for the browser to acknowledge the rest.
    let listener = axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
    std::thread::Builder::new()
        .spawn(move || runtime.block_on(axum::serve(listener, routes).into_future()))?;
    Ok(address)
}

async fn guarded(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    match guard.objection(request.uri(), request.headers()) {
        Some(objection) => (StatusCode::FORBIDDEN, HEADERS, objection).into_response(),
        None => (HEADERS, next.run(request).await).into_response(),
    }
}

/// A page asks for a frame when it has drawn the last, so a slow one sees fewer and nothing queues up for it.
async fn frame(State(remote): State<Remote>, uri: Uri) -> Result<Bytes, StatusCode> {
    let seen = field(&uri, "after").map_or(Ok(0), str::parse).map_err(|_| StatusCode::BAD_REQUEST)?;
    remote.frame_after(seen).await.map(Bytes::from_owner).ok_or(StatusCode::GONE)
}

async fn command(State(remote): State<Remote>, body: Bytes) -> Result<Vec<u8>, (StatusCode, String)> {
    let command =
        serde_json::from_slice(&body).map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
    let answer = remote.ask(command).await.ok_or((StatusCode::GONE, "the run has ended".into()))?;
    answer.map_err(|refusal| (StatusCode::CONFLICT, refusal))
}
