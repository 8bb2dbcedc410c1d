//! The cookies of one session. Each goes back only to the origin that set it, whatever its `Domain` says.

use std::cmp::Reverse;
use std::collections::HashMap;

use cookie_store::{CookieStore, RawCookie};
use percent_encoding::percent_decode_str;
use ureq::http::HeaderMap;
use url::Origin;

use crate::http::address::Address;

/// A store for each origin, since one store would share its cookies among all the ports of a host.
#[derive(Default)]
pub(super) struct Cookies(HashMap<Origin, CookieStore>);

impl Cookies {
    /// Keeps the cookies that a response from `address` sets, and drops those that it ends.
    pub fn store(&mut self, address: &Address, headers: &HeaderMap) {
        let store = self.0.entry(address.origin()).or_default();
        for line in headers.get_all("set-cookie").iter().filter_map(|value| value.to_str().ok()) {
            let Ok(mut cookie) = RawCookie::parse(line) else { continue };
            // A site under test often runs under another name than its settings say, and without TLS.
            cookie.unset_domain();
            cookie.set_secure(false);
            // The only error left is a cookie that had expired on arrival.
            let _ = store.insert_raw(&cookie, address.for_cookies());
        }
    }

    /// Returns a cookie's value, decoded as a page's script would decode it for a header. Of several cookies with
    /// that name, the one with the widest path is taken.
    pub fn get(&self, origin: &Origin, name: &str) -> Option<String> {
        let named = self.0.get(origin)?.iter_unexpired().filter(|cookie| cookie.name() == name);
        let cookie = named.min_by_key(|cookie| (cookie.path.len(), &cookie.path))?;
        Some(percent_decode_str(cookie.value()).decode_utf8_lossy().into_owned())
    }

    /// Returns the `Cookie` header of a request to `address`, if any cookie applies there.
    pub fn header(&self, address: &Address) -> Option<String> {
        let mut cookies = self.0.get(&address.origin())?.matches(address.for_cookies());
        if cookies.is_empty() {
            return None;
        }
        // The store keeps no order, and RFC 6265 puts longer paths first.
        cookies.sort_by_key(|cookie| (Reverse(cookie.path.len()), cookie.name()));
        let pairs: Vec<_> = cookies.iter().map(|cookie| cookie.stripped().to_string()).collect();
        Some(pairs.join("; "))
    }

    /// Returns the value of every cookie, expired or not, since a reply may quote any of them.
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.values().flat_map(CookieStore::iter_any).map(|cookie| cookie.value())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(cookies: &mut Cookies, url: &str, line: &str) {
        let mut headers = HeaderMap::new();
        headers.insert("set-cookie", line.parse().unwrap());
        cookies.store(&Address::parse(url).unwrap(), &headers);
    }

    fn sent(cookies: &Cookies, url: &str) -> Option<String> {
        cookies.header(&Address::parse(url).unwrap())
    }

    #[test]
    fn a_cookie_goes_back_to_its_origin_and_to_no_other() {
        let origins = [
            "http://localhost:1",
            "http://localhost:2",
            "https://localhost:1",
            "http://127.0.0.1:1",
            "http://[::1]:1",
            "http://site.test:1",
            "http://files.site.test:1",
        ];
        for origin in origins {
            let mut cookies = Cookies::default();
            set(&mut cookies, &format!("{origin}/login"), "id=\"a%20b\"; Domain=site.test; Secure; HttpOnly");
            for other in origins {
                let expected = (other == origin).then_some("id=\"a%20b\"");
                assert_eq!(sent(&cookies, other).as_deref(), expected, "from {origin} to {other}");
            }
        }
    }

    #[test]
    fn a_folders_cookie_goes_with_every_file_in_it_and_no_further() {
        let mut cookies = Cookies::default();
        set(&mut cookies, "http://localhost/login", "a=wide%21; Path=/");
        set(&mut cookies, "http://localhost/login", "a=narrow; Path=/files/");
        for name in ["a.txt", "%2E", "%2E%2E"] {
            let header = sent(&cookies, &format!("http://localhost/files/{name}"));
            assert_eq!(header.unwrap(), "a=narrow; a=wide%21", "{name}");
        }
        assert_eq!(sent(&cookies, "http://localhost/other").unwrap(), "a=wide%21");
        let origin = Address::parse("http://localhost").unwrap().origin();
        assert_eq!(cookies.get(&origin, "a").unwrap(), "wide!");
    }

    #[test]
    fn an_ended_cookie_is_not_sent_but_is_still_a_secret() {
        for end in ["Max-Age=0", "Max-Age=-1", "Expires=Thu, 01-Jan-1970 00:00:01 GMT"] {
            let mut cookies = Cookies::default();
            set(&mut cookies, "http://localhost/", "id=secret");
            set(&mut cookies, "http://localhost/", &format!("id=; {end}"));
            assert_eq!(sent(&cookies, "http://localhost/"), None, "{end}");
            assert_eq!(Vec::from_iter(cookies.values()), ["secret"]);
        }
    }
}
