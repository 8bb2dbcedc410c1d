//! Keeps damage out of padding, where no reader would meet it.

use std::ops::{Range, RangeInclusive};

use scathe_damage::{DamageError, Edited, Fallback, Rng, Role, Source, Spec, Step};

use crate::formats::Plan;
use crate::lengths;

/// How often places are drawn. One may change nothing, or leave no room for a block.
const DRAWS: usize = 200;
/// A cut this far into the content is past the header of its pixels or pages.
const PAST_HEADER: u64 = 32;
/// A cut that takes this much of the content takes more than its end mark.
const BEFORE_TRAILER: u64 = 64;

/// The one step of a chain that shortens the file. The size asked for fixes its place, so it is the file that is
/// made to fit the cut.
#[derive(Clone, Copy)]
pub(crate) struct Cut {
    step: usize,
    keep: u64,
    /// Where that is in the whole file, before earlier steps add or drop blocks.
    offset: u64,
    /// The share that is missing. `None` if the user gave `keep` instead.
    percent: Option<u64>,
}

impl Cut {
    /// `None` if the chain has no cut, or if its place in the whole file cannot be told.
    pub fn of(chain: &[Spec], whole: u64) -> Option<Self> {
        let step = chain.iter().position(|spec| spec.damage().planning.role == Some(Role::Cut))?;
        if chain.iter().any(|spec| spec.damage().name == "line-ends") {
            return None;
        }
        let keep = lengths::after(&chain[..=step], whole)?;
        // Junk follows the file, and so moves none of its bytes.
        let mut shifting = chain[..step].to_vec();
        shifting.retain(|spec| spec.damage().name != "append-junk");
        let offset = (keep + whole).checked_sub(lengths::after(&shifting, whole)?)?;
        let is_placed = chain[step].value("keep").is_some();
        let percent = (!is_placed).then(|| chain[step].value("missing").unwrap_or(50));
        Some(Self { step, keep, offset, percent })
    }

    pub fn is_inside(self, plan: &Plan) -> bool {
        plan.content() == (0..plan.size()) || well_inside(plan.content()).contains(&self.offset)
    }

    /// A size for the whole file that may bring the cut inside, after `plan` has missed.
    pub fn better_size(self, plan: &Plan) -> u64 {
        let content = plan.content();
        // The share that is missing is taken from the content alone.
        let lost = (content.end - content.start) * self.percent.unwrap_or(50) / 100;
        let wanted = content.end - lost;
        // Some formats can move their content only by steps, so this keeps away from the edges.
        let inside = well_inside(content);
        let margin = ((inside.end() - inside.start()) / 4).min(8);
        let wanted = wanted.clamp(inside.start() + margin, inside.end() - margin);
        plan.size() - wanted + self.offset
    }
}

/// The places for a cut that leave some of the content and take some.
fn well_inside(content: Range<u64>) -> RangeInclusive<u64> {
    let third = (content.end - content.start).div_ceil(3);
    let first = content.start + PAST_HEADER.min(third);
    first..=(content.end - BEFORE_TRAILER.min(third)).max(first)
}

/// Whether a step, applied to the whole file, changes only bytes that a reader may pass over.
pub(crate) fn is_in_padding(step: &Step, plan: &Plan) -> bool {
    step.edits.iter().all(|edit| edit.remove > 0 && !plan.is_read(&(edit.offset..edit.offset + edit.remove)))
}

/// Applies a chain, drawing each place that it leaves open from within `content`. With `cut`, the file is cut there.
pub(crate) fn damage(
    whole: &dyn Source,
    chain: &[Spec],
    content: Range<u64>,
    cut: Option<Cut>,
    rng: &mut Rng,
) -> Result<(Vec<Step>, u64), DamageError> {
    let is_padded = content != (0..whole.len());
    let kept = cut.or_else(|| Cut::of(chain, whole.len())).map_or(u64::MAX, |cut| cut.offset);
    let content = content.start..content.end.min(kept);
    let is_padded = is_padded && !content.is_empty();
    let mut draw = 1;
    loop {
        let mut aimed = chain.to_vec();
        let mut is_drawn = false;
        if is_padded {
            for spec in &mut aimed {
                is_drawn |= place(spec, &content, draw > 1, rng)?;
            }
        }
        if let Some(cut) = cut {
            aimed[cut.step] = Spec::with(chain[cut.step].damage(), [("keep", cut.keep)])?;
        }
        let mut edited = Edited::new(whole, None);
        match edited.damage(&aimed, rng) {
            Ok(mut steps) => {
                if let Some(Cut { step, percent: Some(percent), .. }) = cut {
                    steps[step].spec = Spec::with(chain[step].damage(), [("missing", percent)])?;
                }
                return Ok((steps, edited.len()));
            }
            Err(error) if !is_drawn || draw == DRAWS => return Err(error),
            Err(_) => draw += 1,
        }
    }
}

/// Gives a step a place in the content, and says whether it needed one. A block that is longer than the content
/// begins with it, and if that has failed, ends with it.
fn place(
    spec: &mut Spec,
    content: &Range<u64>,
    has_failed: bool,
    rng: &mut Rng,
) -> Result<bool, DamageError> {
    let damage = spec.damage();
    let is_open = |key: &&str| spec.value(key).is_none() && damage.planning.role != Some(Role::Cut);
    let Some(position) = damage.planning.position.filter(is_open) else { return Ok(false) };
    let size = damage.parameters.iter().find(|parameter| Some(parameter.name) == damage.planning.size);
    let bytes = match size.map(|size| (spec.value(size.name), size.fallback)) {
        Some((Some(bytes), _) | (None, Fallback::Default(bytes))) => bytes,
        _ => 1,
    };
    let last = content.end.saturating_sub(bytes);
    if last < content.start {
        return spec.set(position, if has_failed { last } else { content.start }).map(|()| true);
    }
    // Blocks are aligned, as on a disk, wherever the content has room for that.
    let blocks = content.start.div_ceil(bytes)..=last / bytes;
    let offset =
        if blocks.is_empty() { rng.within(content.start..=last) } else { rng.within(blocks) * bytes };
    spec.set(position, offset).map(|()| true)
}
