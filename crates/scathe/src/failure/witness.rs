//! Exit codes of `scathe witness`.

use scathe_generate::witness::WitnessError;

use super::Failure;

impl From<WitnessError> for Failure {
    fn from(error: WitnessError) -> Self {
        match error {
            WitnessError::Files(error) => error.into(),
            WitnessError::Judge(error) => error.into(),
        }
    }
}
