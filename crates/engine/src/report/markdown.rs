//! A page in Markdown, to paste into an issue. Whatever comes from a file or a program stays text in it.

use crate::report::escape;

const LONGEST_SLUG: usize = 60;

/// A page under way. In its prose, what stands between backticks is code, and nothing else is markup.
pub struct Page {
    title: String,
    body: String,
}

impl Page {
    /// Starts a page.
    pub fn new(title: &str) -> Self {
        Self { title: title.into(), body: String::new() }
    }

    /// Starts a section.
    pub fn heading(&mut self, words: &str) {
        self.body += &format!("\n## {}\n", prose(words));
    }

    /// Adds a paragraph.
    pub fn paragraph(&mut self, words: &str) {
        self.body += &format!("\n{}\n", prose(words));
    }

    /// Adds a list.
    pub fn list(&mut self, items: &[String]) {
        self.body += "\n";
        for item in items {
            self.body += &format!("- {}\n", prose(item));
        }
    }

    /// Adds lines that are shown as they are.
    pub fn block(&mut self, language: &str, lines: &[String]) {
        let text = lines.join("\n");
        let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        self.body += &format!("\n{fence}{language}\n{text}\n{fence}\n");
    }

    /// The title, as a part of a file's name.
    pub(super) fn slug(&self) -> String {
        let lower = self.title.to_ascii_lowercase();
        let words: Vec<_> = lower
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let mut slug = words.join("-");
        while slug.len() > LONGEST_SLUG {
            slug.truncate(slug.rfind('-').unwrap_or(LONGEST_SLUG));
        }
        slug
    }

    pub(super) fn text(&self) -> String {
        format!("# {}\n{}", prose(&self.title), self.body)
    }
}

/// Puts bytes between backticks, for the prose of a page.
pub fn code(bytes: impl AsRef<[u8]>) -> String {
    format!("`{}`", escape::short(bytes, 300).replace('`', "'"))
}

fn prose(words: &str) -> String {
    let words = words.replace(['\n', '\r'], " ");
    let pieces: Vec<_> = words.split('`').collect();
    let mut text = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        let is_code = index % 2 == 1 && index + 1 < pieces.len();
        if is_code && !piece.is_empty() {
            // Two spans that touch would make a longer run of backticks, which closes nothing.
            let gap = if text.ends_with('`') { " " } else { "" };
            text += &format!("{gap}`{piece}`");
            continue;
        }
        for letter in piece.chars() {
            if "\\*_[]<>#|~&!@$".contains(letter) || (text.is_empty() && "+-=".contains(letter)) {
                text.push('\\');
            }
            text.push(letter);
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_becomes_markup() {
        let mut page = Page::new(&format!("{} <b>", code("a`<img>")));
        page.paragraph("[x](y)\n# z `<i>");
        page.block("", &["```".into()]);
        assert_eq!(page.text(), "# `a'<img>` \\<b\\>\n\n\\[x\\](y) \\# z \\<i\\>\n\n````\n```\n````\n");
        assert_eq!(page.slug(), "a-img-b");
    }
}
