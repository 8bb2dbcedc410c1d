//! Turns specs into steps, and refuses those that would test nothing.

use crate::draw::Draw;
use crate::edit::{Edit, Insert};
use crate::edited::Edited;
use crate::error::DamageError;
use crate::parameter::ANY;
use crate::rng::Rng;
use crate::source::{Noise, Source};
use crate::spec::Spec;

/// How often a step is drawn before giving up: enough to find a useful position in a file that is 99% zeros.
const DRAWS: usize = 2000;

/// One damage as it was applied.
#[derive(Clone, Debug)]
pub struct Step {
    /// The damage with every value settled: it gives the same edits again under any seed.
    pub spec: Spec,
    /// Its edits, on the result of the steps before it.
    pub edits: Vec<Edit>,
}

impl Edited<'_> {
    /// Applies a chain. A step that changes nothing, or a last step that undoes the others, is drawn again
    /// if the seed had a say in it, and refused if not.
    pub fn damage(&mut self, chain: &[Spec], rng: &mut Rng) -> Result<Vec<Step>, DamageError> {
        let mut steps = Vec::new();
        for (index, spec) in chain.iter().enumerate() {
            let ends_chain = index > 0 && index + 1 == chain.len();
            steps.push(self.apply_step(spec, chain, ends_chain, rng)?);
        }
        Ok(steps)
    }

    /// Applies one damage of `chain`. `ends_chain` says that it is the last of several.
    fn apply_step(
        &mut self,
        spec: &Spec,
        chain: &[Spec],
        ends_chain: bool,
        rng: &mut Rng,
    ) -> Result<Step, DamageError> {
        let mut draws = 0;
        loop {
            let (step, used_seed) = self.draw(spec, rng)?;
            draws += 1;
            self.push(&step.edits)?;
            let refusal = if !self.last_step_changes_anything()? {
                DamageError::Idle(spec.to_string())
            } else if ends_chain && !self.changes_anything()? {
                DamageError::Cancels(chain.iter().map(Spec::to_string).collect::<Vec<_>>().join(" "))
            } else {
                return Ok(step);
            };

            self.pop();
            if !used_seed || draws == DRAWS {
                return Err(refusal);
            }
        }
    }

    /// Makes the edits of one damage, without applying them. Also returns whether the seed had a say.
    fn draw(&self, spec: &Spec, rng: &mut Rng) -> Result<(Step, bool), DamageError> {
        let mut draw = Draw::new(spec, spec.damage().parameters, &spec.values, self, self.donor, rng);
        if self.is_empty() && !spec.damage().fits_empty_file {
            return Err(draw.unfit("there is no byte to damage; use a larger file"));
        }
        let edits = (spec.damage().edits)(&mut draw)?;
        let mut settled = spec.clone();
        settled.values = draw.settled;
        Ok((Step { spec: settled, edits }, draw.used_seed))
    }
}

impl Spec {
    /// The length of the shortest file that this damage turns into one of exactly `after` bytes. `None` if there
    /// is no such length, or if it depends on the content, as it does for `line-ends`.
    pub fn length_before(&self, after: u64) -> Option<u64> {
        // No damage gives a shorter result for a longer file, so the lengths can be bisected.
        let mut low = 0;
        let mut high = ANY;
        while low < high {
            let middle = low + (high - low) / 2;
            if self.length_after(middle) >= Some(after) { high = middle } else { low = middle + 1 }
        }
        (self.length_after(low) == Some(after)).then_some(low)
    }

    /// The length that this damage gives any file of `len` bytes. `None` if it does not fit, or if the content matters.
    fn length_after(&self, len: u64) -> Option<u64> {
        let file = Noise { seed: 0, len };
        let mut edited = Edited::new(&file, None);
        let (step, _) = edited.draw(self, &mut Rng::new(0)).ok()?;
        if step.edits.is_empty() || step.edits.iter().any(|edit| matches!(edit.insert, Insert::LineEnds(_))) {
            return None;
        }
        edited.push(&step.edits).ok()?;
        Some(edited.len())
    }
}
