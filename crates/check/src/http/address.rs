//! Where a request goes.

use ureq::http::Uri;
use url::{Origin, Position, Url};

/// An `http` or `https` URL whose path and query are sent as they are written.
///
/// [`Url`] resolves `..` in a path, even in the spelling `%2E%2E`. A file of that name must reach the server as a
/// name, so `Url` reads only the origin, and [`Uri`], which changes nothing, carries the rest.
#[derive(Clone, Debug)]
pub(super) struct Address {
    uri: Uri,
    url: Url,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, String> {
        let written = text.parse::<Uri>().map_err(|error| error.to_string())?;
        if !matches!(written.scheme_str(), Some("http" | "https")) {
            return Err("it begins with neither http:// nor https://".into());
        }
        let mut url = Url::parse(text).map_err(|error| error.to_string())?;

        // The host is taken from `url`, so that the host that is contacted is the one that `origin` names.
        let query = written.query().map(|query| format!("?{query}")).unwrap_or_default();
        let sent = format!("{}{}{query}", &url[..Position::BeforePath], written.path());
        let uri = sent.parse::<Uri>().map_err(|error| error.to_string())?;

        // Encoded twice, the dots of a file's name stay a segment, and the folder's cookies still apply.
        url.set_path(&written.path().replace("%2E", "%252E"));
        Ok(Self { uri, url })
    }

    /// Returns the URL to send.
    pub fn uri(&self) -> &Uri {
        &self.uri
    }

    /// Returns the URL that cookies are matched against.
    pub fn for_cookies(&self) -> &Url {
        &self.url
    }

    /// Returns the URL that a relative reference in the response stands for.
    pub fn resolve(&self, reference: &str) -> Option<String> {
        Some(self.url.join(reference).ok()?.into())
    }

    /// Returns the scheme, host and port.
    pub fn origin(&self) -> Origin {
        self.url.origin()
    }

    /// Returns `host:port`, as a flow's `hosts` would name it.
    pub fn host_and_port(&self) -> String {
        let host = self.url.host_str().unwrap_or_default();
        format!("{host}:{}", self.url.port_or_known_default().unwrap_or_default())
    }
}

/// Returns the origins that a URL or a bare host names. A bare host stands for both schemes.
pub(super) fn origins_of(text: &str) -> Vec<Origin> {
    let urls = if text.contains("://") {
        vec![text.to_owned()]
    } else {
        vec![format!("http://{text}"), format!("https://{text}")]
    };
    urls.iter().filter_map(|url| Url::parse(url).ok()).map(|url| url.origin()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::http::message::percent_encoded;

    #[test]
    fn a_files_name_stays_one_segment_of_the_path() {
        for (name, segment) in [
            ("..", "%2E%2E"),
            (".", "%2E"),
            ("%2e%2e", "%252e%252e"),
            ("../a", "..%2Fa"),
            ("..\\a", "..%5Ca"),
            ("a\0.txt", "a%00.txt"),
        ] {
            let text = format!("http://localhost:1/files/{}?a='b'", percent_encoded(name));
            let sent = Address::parse(&text).unwrap().uri().to_string();
            assert_eq!(sent, format!("http://localhost:1/files/{segment}?a='b'"));
        }
    }

    #[test]
    fn an_origin_is_the_scheme_the_host_and_the_port() {
        let origin = |text| Address::parse(text).unwrap().origin();
        let base = origin("http://localhost/a");
        assert_eq!(origin("http://LOCALHOST:80/b"), base);
        for other in ["https://localhost:80/", "http://localhost:81/", "http://localhost@127.0.0.1/"] {
            assert_ne!(origin(other), base, "{other}");
        }
        assert_eq!(origins_of("localhost"), [base, origin("https://localhost:443")]);
    }

    #[test]
    fn what_is_no_http_url_is_refused() {
        for text in
            ["localhost:1", "ftp://localhost/", "http:///a", "http://localhost:99999/", "http://a\\@b/"]
        {
            assert!(Address::parse(text).is_err(), "{text}");
        }
    }
}
