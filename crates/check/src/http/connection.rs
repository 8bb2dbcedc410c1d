//! The agent, and a connection that still hears a server which has stopped listening.

use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, NextTimeout, RustlsConnector, TcpConnector, Transport,
};
use ureq::{Agent, Error};

pub(super) fn agent(timeout: Duration, needs_tls: bool) -> Agent {
    let timeout = Some(timeout);
    let mut config = Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .max_idle_connections(0)
        .http_status_as_error(false)
        .allow_non_standard_methods(true)
        .user_agent(concat!("scathe/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
        .timeout_per_write(timeout)
        .timeout_recv_response(timeout)
        .timeout_recv_body(timeout);
    if needs_tls {
        config = config.tls_config(tls());
    }
    let connector = TcpConnector::default().chain(Patient).chain(RustlsConnector::default());
    Agent::with_parts(config.build(), connector, DefaultResolver::default())
}

/// Trusts what the system trusts, or `SSL_CERT_FILE`.
#[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and is built already")]
fn tls() -> TlsConfig {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::new_with_certs(&roots))
        .build()
}

/// A server refuses a large upload by answering 413 and hanging up. The failed write must not hide
/// that answer, so the rest of the request is dropped and the response is read.
#[derive(Debug)]
struct Patient;

#[derive(Debug)]
struct PatientTransport<T> {
    inner: T,
    /// Whether a write has failed, so that the server no longer reads the request.
    unheard: bool,
}

impl<T: Transport> Connector<T> for Patient {
    type Out = PatientTransport<T>;

    fn connect(&self, _: &ConnectionDetails, chained: Option<T>) -> Result<Option<Self::Out>, Error> {
        Ok(chained.map(|inner| PatientTransport { inner, unheard: false }))
    }
}

impl<T: Transport> Transport for PatientTransport<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.unheard = self.unheard || self.inner.transmit_output(amount, timeout).is_err();
        Ok(())
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.inner.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        !self.unheard && self.inner.is_open()
    }
}
