//! The header that every job's summary.json begins with.
//!
//! This is a macro because serde cannot refuse unknown keys beside a flattened struct.

/// Declares a summary: the header, and then the job's own fields.
macro_rules! declare_summary {
    ($(#[$attribute:meta])* pub struct $name:ident { $($field:tt)* }) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            /// `scathe-summary`.
            pub format: String,
            /// The version of the stored format.
            pub version: u32,
            /// The plan's identity.
            pub plan_sha256: $crate::Sha256,
            /// The number of cases, in all lanes.
            pub cases: u64,
            $($field)*
        }
    };
}

pub(crate) use declare_summary;
