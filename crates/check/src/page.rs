//! The text of an HTML page, for quoting and comparing replies.

use std::sync::LazyLock;

use regex::Regex;

#[expect(clippy::expect_used, reason = "the patterns are constants")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?is)<!--.*?-->|<head\b.*?</head>|<script\b.*?(?:</script>|\z)|<style\b.*?(?:</style>|\z)|<[/!?a-z][^>]*>",
    )
});

/// An element that is marked as a message to the user.
static ALERT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)<[a-z][^>]*\b(?:class|id|role)\s*=\s*(?:["'][^"'>]*|[\w-]*)(?:error|alert|invalid|flash)"#)
});

fn is_page(body: &str) -> bool {
    body.trim_start().starts_with('<')
}

/// Returns what a reader would see of a body. One that is no page stays as it is.
pub fn text(body: &str) -> String {
    if is_page(body) { without_markup(body) } else { body.to_owned() }
}

/// Like [`text`], but from the page's error message on, since its menus would fill a quotation.
pub fn quotation(body: &str) -> String {
    let alert = if is_page(body) { ALERT.find(body) } else { None };
    let from_alert = alert.map(|alert| without_markup(&body[alert.start()..]));
    from_alert.filter(|text| !text.is_empty()).unwrap_or_else(|| text(body))
}

pub fn has_form(body: &str) -> bool {
    is_page(body) && body.to_ascii_lowercase().contains("<form")
}

fn without_markup(page: &str) -> String {
    let mut text = MARKUP.replace_all(page, " ").into_owned();
    let entities = [
        ("&nbsp;", " "),
        ("&quot;", "\""),
        ("&#x27;", "'"),
        ("&#39;", "'"),
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&amp;", "&"),
    ];
    for (entity, letter) in entities {
        text = text.replace(entity, letter);
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_quoted_from_its_error() {
        let page = "<!DOCTYPE html><head><title>T</title></head><script>a<b</script><nav>Home</nav>\
                    <ul class=\"errorlist\"><li>It&#x27;s too big</li></ul>";
        assert_eq!(text(page), "Home It's too big");
        assert_eq!(quotation(page), "It's too big");
        assert_eq!(quotation(r#"{"error": "a <b>"}"#), r#"{"error": "a <b>"}"#);
    }
}
