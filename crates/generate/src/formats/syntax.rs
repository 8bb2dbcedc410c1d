//! The settings whose values are neither numbers nor words from a list: colours, dates, lengths of time and text.

const LONGEST_TEXT: usize = 1000;

/// Checks the text of the setting with this name. The error says what the setting takes.
pub(super) fn check(setting: &str, text: &str) -> Result<(), &'static str> {
    let (is_valid, allowed) = match setting {
        "background" | "foreground" => (colour(text).is_some(), "a colour such as cccccc or ccc"),
        "duration" | "change_interval" | "keyframe_interval" => {
            (milliseconds(text).is_some(), "a length of time such as 500ms, 10s or 1m30s, of at most 24h")
        }
        "created" | "modified" if matches!(text, "" | "none") => return Ok(()),
        "created" | "modified" | "start" => {
            (Moment::parse(text).is_some(), "a date such as 2024-02-29 or 2024-02-29T13:45:00+02:00")
        }
        _ => {
            let is_line = text.chars().count() <= LONGEST_TEXT && !text.contains(char::is_control);
            (is_line, "one line of at most 1000 characters")
        }
    };
    if is_valid { Ok(()) } else { Err(allowed) }
}

pub(super) fn colour(text: &str) -> Option<[u8; 3]> {
    let digits = text.trim().trim_start_matches('#').chars().map(|digit| Some(digit.to_digit(16)? as u8));
    match digits.collect::<Option<Vec<_>>>()?[..] {
        // As in CSS, `c` stands for `cc`.
        [r, g, b] => Some([r, g, b].map(|digit| 17 * digit)),
        [r1, r2, g1, g2, b1, b2] => Some([16 * r1 + r2, 16 * g1 + g2, 16 * b1 + b2]),
        _ => None,
    }
}

pub(super) fn milliseconds(text: &str) -> Option<u64> {
    let time = humantime::parse_duration(&text.trim().to_lowercase()).ok()?;
    u64::try_from(time.as_millis()).ok().filter(|time| (1..=24 * 3_600_000).contains(time))
}

/// A date from 1970 on, with or without a time and a zone.
pub(super) struct Moment {
    /// `YYYY-MM-DDThh:mm:ss`.
    pub local: String,
    /// Minutes east of UTC.
    pub zone: Option<i64>,
}

impl Moment {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_uppercase().replace(' ', "T");
        let text = if text.len() == "YYYY-MM-DD".len() { text + "T00:00:00" } else { text };
        let (local, zone) = text.split_at_checked("YYYY-MM-DDThh:mm:ss".len())?;
        humantime::parse_rfc3339_weak(local).ok()?;
        let zone = match zone.as_bytes() {
            [] => None,
            [b'Z'] => Some(0),
            [sign @ (b'+' | b'-'), _, _, b':', _, _] => {
                let hours = zone.get(1..3)?.parse::<u8>().ok().filter(|&hours| hours < 24)?;
                let minutes = zone.get(4..6)?.parse::<u8>().ok().filter(|&minutes| minutes < 60)?;
                let minutes = 60 * i64::from(hours) + i64::from(minutes);
                Some(if *sign == b'-' { -minutes } else { minutes })
            }
            _ => return None,
        };
        Some(Self { local: local.to_owned(), zone })
    }

    /// Seconds since 1970. With no zone it is in UTC.
    pub fn unix_time(&self) -> u64 {
        let local = humantime::parse_rfc3339_weak(&self.local).unwrap_or(std::time::UNIX_EPOCH);
        let seconds = local.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_secs();
        seconds.saturating_add_signed(-60 * self.zone.unwrap_or(0))
    }
}
