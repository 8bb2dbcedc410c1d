//! Progress on stderr: a bar on a terminal, and in a log a line twice a minute.

use std::thread;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};

use crate::{news, terminal};

const BETWEEN_LINES: Duration = Duration::from_secs(30);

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
    if bar.is_hidden() && !news::is_for_the_window() {
        let bar = bar.downgrade();
        // Without a thread the log has no progress, and the run is none the worse.
        let _ = thread::Builder::new().spawn(move || write_lines(&bar, total, unit));
    }
    bar
}

/// Prints a line at each interval, for as long as the bar lives.
fn write_lines(bar: &WeakProgressBar, total: u64, unit: &str) {
    let mut printed = Instant::now();
    // The rate counts from the first progress, since the controls come before that, and a resumed run starts midway.
    let mut first = None;
    while let Some(done) = bar.upgrade().map(|bar| bar.position()) {
        if done > 0 {
            first.get_or_insert((Instant::now(), done));
        }
        if printed.elapsed() >= BETWEEN_LINES {
            printed = Instant::now();
            let lately = first.map(|(since, before)| (done.saturating_sub(before), since.elapsed()));
            terminal::say(line(done, total, unit, lately));
        }
        thread::sleep(Duration::from_secs(1));
    }
}

/// `lately` is how many were done in some stretch of time.
fn line(done: u64, total: u64, unit: &str, lately: Option<(u64, Duration)>) -> String {
    let estimate = match lately {
        Some((count @ 1.., took)) => {
            let seconds = took.as_secs_f64() * total.saturating_sub(done) as f64 / count as f64;
            format!("about {} left", HumanDuration(Duration::from_secs(seconds.min(u32::MAX.into()) as u64)))
        }
        _ => "no estimate yet".into(),
    };
    format!("{}/{} {unit}, {estimate}", HumanCount(done), HumanCount(total))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_follows_the_rate_since_the_first_progress() {
        let half_a_minute = Duration::from_secs(30);
        assert_eq!(
            line(600, 1000, "cases", Some((50, half_a_minute))),
            "600/1,000 cases, about 4 minutes left"
        );
        assert_eq!(line(600, 1000, "cases", Some((0, half_a_minute))), "600/1,000 cases, no estimate yet");
        assert_eq!(line(0, 9, "cases", None), "0/9 cases, no estimate yet");
    }
}
