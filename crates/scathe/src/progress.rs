//! The progress bar. It draws on stderr, and only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::news;

/// A bar that counts cases.
pub fn cases(total: u64) -> ProgressBar {
    bar(total, "cases", "{bar:32} {human_pos}/{human_len} cases, {eta} left  {msg}")
}

/// A bar that counts bytes.
pub fn bytes(total: u64) -> ProgressBar {
    bar(total, "bytes", "{bar:32} {bytes}/{total_bytes}, {eta} left  {msg}")
}

fn bar(total: u64, unit: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    if total == 0 {
        return ProgressBar::hidden();
    }
    let bar = ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear);
    news::report_progress(&bar, unit);
    bar
}
