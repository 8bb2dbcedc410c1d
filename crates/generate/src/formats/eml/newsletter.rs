//! What a mailing list puts around a text. Lines end in `\n` here, and are short enough for quoted-printable.

use crate::formats::{Request, Setting};

pub(super) const LAYOUT: Setting = Setting::choice(
    "layout",
    &["simple", "newsletter"],
    "a newsletter has a title, a button, a footer and the headers of a list",
);

pub(super) const UNSUBSCRIBE: &str = "https://example.com/unsubscribe/user1";
const ARTICLE: &str = "https://example.com/news";

pub(super) fn is_wanted(request: &Request) -> bool {
    request.settings.word(&LAYOUT) == "newsletter"
}

/// The headers of a mailing list, from RFC 2919, 2369 and 8058.
pub(super) fn headers() -> String {
    format!(
        "List-Id: Harbour news <news.example.com>\nList-Unsubscribe: <{UNSUBSCRIBE}>\n\
         List-Unsubscribe-Post: List-Unsubscribe=One-Click\n"
    )
}

/// What comes before the prose, and after it.
pub(super) fn frame(is_html: bool) -> [String; 2] {
    if !is_html {
        return ["Harbour news\n\n".into(), format!("\nRead more: {ARTICLE}\nUnsubscribe: {UNSUBSCRIBE}\n")];
    }
    let before = r#"<html><head><title>Harbour news</title>
<style>h1{color:#246}.footer{font-size:12px}</style></head><body>
<table width="600" align="center" style="font-family:sans-serif">
<tr><td><h1>Harbour news</h1></td></tr>
<tr><td><p>
"#;
    let after = format!(
        r#"</p></td></tr>
<tr><td><a href="{ARTICLE}"
 style="background:#246;color:#fff;padding:8px">Read more</a></td></tr>
<tr><td class="footer">
<a href="{UNSUBSCRIBE}">Unsubscribe</a>
</td></tr></table></body></html>
"#
    );
    [before.into(), after]
}
