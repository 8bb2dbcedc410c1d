//! The rule that a total is the sum of its parts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Check, Context, Findings};
use crate::contracts::path::Operand;

/// A total equals the sum of some numbers. Code: SUM_MISMATCH.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SumEquals {
    total: Operand,
    /// The numbers to add, such as `{output: "$.lines[*].price"}`.
    of: Operand,
    /// A factor for each of them, such as `{output: "$.lines[*].quantity"}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    times: Option<Operand>,
    /// Further numbers to add, such as tax.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    plus: Vec<Operand>,
    /// Numbers to subtract, such as a discount.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    minus: Vec<Operand>,
    /// How far the total may be off, for rounding. Default: only by the error of binary arithmetic.
    #[serde(default)]
    #[schemars(range(min = 0))]
    tolerance: f64,
}

/// The numbers that an operand gives, whether one or a list.
fn numbers(operand: &Operand, context: &Context) -> Result<Vec<f64>, String> {
    let value = operand.read(context.output, context.state).ok_or_else(|| format!("{operand} is missing"))?;
    let values = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
    values
        .iter()
        .map(Value::as_f64)
        .collect::<Option<_>>()
        .ok_or_else(|| format!("{operand} is not a number"))
}

impl SumEquals {
    /// The total as it is stated, and the terms that should add up to it.
    fn terms(&self, context: &Context) -> Result<(f64, Vec<f64>), String> {
        let [total] = numbers(&self.total, context)?[..] else {
            return Err(format!("{} is not one number", self.total));
        };
        let mut terms = numbers(&self.of, context)?;
        if let Some(times) = &self.times {
            let factors = numbers(times, context)?;
            if factors.len() != terms.len() {
                return Err(format!(
                    "{} has {} numbers, and {times} has {}",
                    self.of,
                    terms.len(),
                    factors.len()
                ));
            }
            for (term, factor) in terms.iter_mut().zip(factors) {
                *term *= factor;
            }
        }
        for (operands, sign) in [(&self.plus, 1.0), (&self.minus, -1.0)] {
            for operand in operands {
                terms.extend(numbers(operand, context)?.into_iter().map(|number| sign * number));
            }
        }
        Ok((total, terms))
    }
}

impl Check for SumEquals {
    fn code(&self) -> &'static str {
        "SUM_MISMATCH"
    }

    fn validate(&self) -> Result<(), String> {
        if self.tolerance >= 0.0 { Ok(()) } else { Err("the tolerance cannot be negative".into()) }
    }

    fn check(&self, context: &Context, findings: &mut Findings) {
        let in_output =
            [&self.total, &self.of].into_iter().find(|operand| matches!(operand, Operand::Output(_)));
        let scope = in_output.map_or("$".into(), ToString::to_string);
        match self.terms(context) {
            Err(problem) => findings.undetermined(&scope, problem),
            Ok((total, terms)) => {
                let sum: f64 = terms.iter().sum();
                let magnitude: f64 = terms.iter().map(|term| term.abs()).sum();
                // Each addition can be off by one unit in the last place.
                let rounding = f64::EPSILON * magnitude * (terms.len() + 1) as f64;
                if !sum.is_finite() || (total - sum).abs() > self.tolerance + rounding {
                    findings.violated(
                        &scope,
                        format!("it is {total}, but the parts add up to {}", (sum * 1e9).round() / 1e9),
                    );
                }
            }
        }
    }
}
