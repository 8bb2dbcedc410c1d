//! Whether a browser would run an inline script of a response.

use content_security_policy::sandboxing_directive::SandboxingFlagSet;
use content_security_policy::{
    CheckResult, CspList, Element, InlineCheckType, PolicyDisposition, PolicySource,
};
use ureq::http::HeaderMap;

/// The tags by which a body of unknown type is taken for HTML, from the MIME Sniffing standard.
const HTML_TAGS: &str = "!doctype html head script iframe h1 div font table a style title b body br p";

pub(super) fn runs_script(headers: &HeaderMap, body: &str) -> bool {
    is_shown_as_page(headers, body) && is_allowed_by_policy(headers)
}

fn values(headers: &HeaderMap, name: &str) -> Vec<String> {
    headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()).collect()
}

/// Returns a header's value up to its parameters, in lower case.
fn essence(value: &str) -> String {
    value.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

fn is_shown_as_page(headers: &HeaderMap, body: &str) -> bool {
    // By RFC 6266 any disposition but `inline` is a download. Browsers pass over one that is only parameters.
    let disposition = values(headers, "content-disposition").first().map(|value| essence(value));
    if disposition.is_some_and(|kind| !kind.is_empty() && kind != "inline" && !kind.contains('=')) {
        return false;
    }

    // Of several types the last counts, by the Fetch standard.
    let types = values(headers, "content-type").join(",");
    let media_type = types.split(',').map(essence).rfind(|kind| kind.contains('/') && kind != "*/*");
    match media_type.as_deref() {
        None | Some("unknown/unknown" | "application/unknown") => {
            let options = values(headers, "x-content-type-options").join(",");
            let forbids_sniffing = essence(options.split(',').next().unwrap_or_default()) == "nosniff";
            !forbids_sniffing && is_sniffed_as_page(body)
        }
        Some(kind) => ["text/html", "text/xml", "application/xml"].contains(&kind) || kind.ends_with("+xml"),
    }
}

fn is_sniffed_as_page(body: &str) -> bool {
    let start: String = body.trim_ascii_start().chars().take(16).collect();
    let start = start.to_ascii_lowercase();
    let Some(rest) = start.strip_prefix('<') else { return false };
    let tag = rest.split([' ', '>']).next().unwrap_or_default();
    rest.starts_with("?xml") || rest.starts_with("!--") || HTML_TAGS.split(' ').any(|known| known == tag)
}

fn is_allowed_by_policy(headers: &HeaderMap) -> bool {
    // Each policy must allow the script, so each is asked alone.
    let policies = values(headers, "content-security-policy").join(",");
    policies.split(',').all(|policy| {
        let policy = CspList::parse(policy, PolicySource::Header, PolicyDisposition::Enforce);
        let sandbox = policy.get_sandboxing_flag_set_for_document();
        // Whoever uploads a file knows no nonce, and cannot match a hash.
        let (result, _) = policy.should_elements_inline_type_behavior_be_blocked(
            &Element { nonce: None },
            InlineCheckType::Script,
            "x",
        );
        result == CheckResult::Allowed
            && !sandbox.is_some_and(|flags| {
                flags.contains(SandboxingFlagSet::SANDBOXED_SCRIPTS_BROWSING_CONTEXT_FLAG)
            })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(lines: &[(&'static str, &str)], body: &str) -> bool {
        let mut headers = HeaderMap::new();
        for (name, value) in lines {
            headers.append(*name, value.parse().unwrap());
        }
        runs_script(&headers, body)
    }

    #[test]
    fn a_script_runs_only_in_what_is_shown_as_a_page() {
        let page = "<!DOCTYPE html><script></script>";
        for (kind, expected) in [
            ("text/html; charset=utf-8", true),
            ("image/svg+xml", true),
            ("application/unknown", true),
            ("*/*", true),
            ("text/plain; name=a.html", false),
            ("application/vnd.openxmlformats-officedocument.wordprocessingml.document", false),
        ] {
            assert_eq!(runs(&[("content-type", kind)], page), expected, "{kind}");
        }
        assert!(runs(&[], page) && !runs(&[], "<svg><script></script>"));
        assert!(!runs(&[("x-content-type-options", "nosniff")], page));
        assert!(!runs(&[("content-disposition", "Attachment; filename=a")], page));
    }

    #[test]
    fn a_script_runs_only_if_every_policy_allows_it() {
        for (policies, expected) in [
            (&["script-src 'unsafe-inline'"][..], true),
            (&["script-src-attr 'none'; script-src 'self' 'unsafe-inline'"], true),
            (&["img-src 'none'; sandbox allow-scripts"], true),
            (&["script-src 'nonce-abcd' 'unsafe-inline'"], false),
            (&["script-src 'unsafe-inline'; script-src-elem 'self'"], false),
            (&["default-src 'self'"], false),
            (&["sandbox"], false),
            (&["img-src *", "script-src 'none'"], false),
        ] {
            let lines: Vec<_> = policies.iter().map(|policy| ("content-security-policy", *policy)).collect();
            assert_eq!(runs(&lines, "<html>"), expected, "{policies:?}");
        }
    }
}
