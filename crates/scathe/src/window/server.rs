//! HTTP: connections, their limits, and the way from the gate to the routes.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

use super::reply::{Refusal, Reply};
use super::{Shared, routes};

/// Browsers send the cookies of every other server on this host too.
const LARGEST_HEAD: usize = 64 << 10;
/// The largest recipe, with room for JSON's escapes.
const LARGEST_BODY: usize = 2 << 20;
const TICK: Duration = Duration::from_millis(100);

pub fn serve(listener: std::net::TcpListener, shared: &Arc<Shared>, stop: &AtomicBool) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        while !stop.load(Ordering::Relaxed) {
            match timeout(TICK, listener.accept()).await {
                Ok(Ok((stream, _))) => drop(tokio::spawn(converse(stream, shared.clone()))),
                // Most likely out of descriptors, which idle connections give back when they time out.
                Ok(Err(_)) => sleep(TICK).await,
                Err(_) => {}
            }
        }
        Ok(())
    });
    runtime.shutdown_timeout(TICK);
    served
}

async fn converse(stream: TcpStream, shared: Arc<Shared>) {
    let service = service_fn(|request| async {
        Ok::<_, Infallible>(answer(request, shared.clone()).await.unwrap_or_else(Refusal::reply))
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).max_buf_size(LARGEST_HEAD);
    // A client that goes away, or speaks no HTTP, is nothing to tell the user.
    let _ = http.serve_connection(TokioIo::new(stream), service).await;
}

async fn answer(request: Request<Incoming>, shared: Arc<Shared>) -> Result<Reply, Refusal> {
    let (head, body) = request.into_parts();
    let admission = shared.gate.admit(&head)?;
    let too_large = || Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, "a request may be at most 2 MB");
    if body.size_hint().lower() > LARGEST_BODY as u64 {
        return Err(too_large());
    }
    let body = Limited::new(body, LARGEST_BODY).collect().await.map_err(|_| too_large())?.to_bytes();
    let routed = tokio::task::spawn_blocking(move || routes::answer(&shared, &head.method, admission, &body));
    routed.await.map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
}
