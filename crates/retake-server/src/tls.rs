//! TLS, for connections to the server and from it to a bucket.

use std::sync::Arc;

use retake::{Error, ErrorKind, Result};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::error::caused_by;

pub(crate) fn acceptor(chain: &[u8], key: &[u8]) -> Result<TlsAcceptor> {
    let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<Vec<_>, _>>().ok();
    let chain = chain.filter(|chain| !chain.is_empty());
    let chain =
        chain.ok_or_else(|| Error::invalid("the TLS certificate is not a certificate in PEM"))?;
    let key = PrivateKeyDer::from_pem_slice(key)
        .map_err(|_| Error::invalid("the TLS key is not a private key in PEM"))?;
    let config = rustls::ServerConfig::builder_with_provider(crypto_provider())
        .with_safe_default_protocol_versions()
        .and_then(|config| config.with_no_client_auth().with_single_cert(chain, key));
    Ok(Arc::new(config.map_err(|e| caused_by(ErrorKind::Invalid, e).at("the TLS key"))?).into())
}

/// The one that the process has chosen, or else `ring`.
#[expect(deprecated, reason = "aws-lc, the alternative, is far heavier to build")]
pub(crate) fn crypto_provider() -> Arc<CryptoProvider> {
    let chosen = CryptoProvider::get_default().cloned();
    chosen.unwrap_or_else(|| Arc::new(rustls::crypto::ring::default_provider()))
}
