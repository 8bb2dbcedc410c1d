//! Checks that controls vouch for every shard, and derives from them what cases are judged by.

use scathe_evidence::audit::{Control, Probe};
use scathe_evidence::{Memory, Shard};

use super::classify::{Oracle, decoded};
use super::plan::Frozen;
use super::rules::Rules;
use super::{protocol, runs, sight, transfer};
use crate::mismatch::{Result, shown};

/// What the controls of all shards showed.
pub(super) struct Controls {
    pub count: u64,
    pub accepts_noise: bool,
    pub oracle: Oracle,
}

impl Controls {
    pub fn check(frozen: &Frozen, rules: &Rules) -> Result<Self> {
        let ok_exits = frozen.spec.reading.ok_exits.clone();
        let oracle = Oracle {
            baseline: frozen.baseline_print,
            ok_exits,
            blind: false,
            is_protocol: frozen.spec.protocol.is_some(),
            older: None,
            can_rerun: false,
        };
        let mut controls = Self { count: 0, accepts_noise: false, oracle };
        let mut first_noise = None;
        for shard in frozen.folder.shards()? {
            let noise = controls
                .check_shard(frozen, rules, shard)
                .map_err(|fault| fault.about(format_args!("shard {shard}")))?;
            first_noise = first_noise.or(noise);
        }
        if let Some(noise) = &first_noise {
            controls.accepts_noise = controls.oracle.succeeded(&noise.reader)
                && noise.more_noise.iter().all(|run| controls.oracle.succeeded(run));
            // The protocol has no outcome for an acceptance that cannot be judged.
            if frozen.spec.protocol.is_none() {
                controls.oracle.blind = (rules.is_blind)(frozen, &controls.oracle, noise)?;
            }
            controls.check_others(frozen, noise)?;
        }
        Ok(controls)
    }

    /// The runs on the older subject and of the other readers are recorded with the control on noise.
    fn check_others(&mut self, frozen: &Frozen, noise: &Control) -> Result {
        let spec = &frozen.spec;
        ensure!(
            noise.older.is_some() == spec.has_older,
            "the control on the older subject is not as the plan says"
        );
        let passed = noise.against.iter().filter(|other| decoded(&other.run)).count();
        ensure!(passed == spec.against.len(), "not every other reader passed its control");
        if let Some(older) = &noise.older
            && sight::succeeded(frozen, &self.oracle, older)
        {
            self.oracle.older = older.output.sha256;
        }
        Ok(())
    }

    /// Checks that controls on the undamaged file enclose the shard's cases. Returns its first control on noise.
    fn check_shard(&mut self, frozen: &Frozen, rules: &Rules, shard: Shard) -> Result<Option<Control>> {
        let cases = shard.cases(frozen.folder.plan().cases);
        let cases = cases.end - cases.start;
        let mut undamaged = 0;
        let mut vouched_for = 0;
        let mut noise = None;
        for control in frozen.folder.shard_controls(shard)? {
            let control: Control = control?;
            self.count += 1;
            ensure!(control.shard == shard, "it holds a control of shard {}", control.shard);
            ensure!(
                control.after_cases <= cases,
                "a control ran after {} of its {cases} cases",
                control.after_cases
            );
            runs::check(frozen, &self.oracle, &control.reader, control.decoder.as_ref(), true)
                .map_err(|fault| fault.about("a control"))?;
            check_limits(frozen, &control)?;
            (rules.check_control)(&control)?;

            self.oracle.can_rerun |= transfer::check_control(frozen, &self.oracle, &control)?;
            if control.probe == Probe::Noise {
                noise.get_or_insert(control);
                continue;
            }
            check_passed(&self.oracle, &control)?;
            ensure!(undamaged > 0 || control.after_cases == 0, "no control ran before its first case");
            undamaged += 1;
            vouched_for = control.after_cases;
        }

        ensure!(undamaged >= 2, "it has fewer than two controls on the undamaged file");
        ensure!(vouched_for == cases, "no control ran after its last case");
        ensure!(noise.is_some() || frozen.spec.protocol.is_some(), "it has no control on noise");
        Ok(noise)
    }
}

fn check_passed(oracle: &Oracle, control: &Control) -> Result {
    let reader = &control.reader;
    let decoder = control.decoder.as_ref();
    ensure!(
        oracle.succeeded(reader),
        "the reader failed a control on the undamaged file ({})",
        reader.ending
    );
    ensure!(decoder.is_none_or(decoded), "the decoder failed a control on the undamaged file");
    let output = &decoder.unwrap_or(reader).output;
    ensure!(
        oracle.is_baseline(output),
        "the baseline is not the output that a control recorded, {}",
        shown(output)
    );
    Ok(())
}

fn check_limits(frozen: &Frozen, Control { limits, .. }: &Control) -> Result {
    if frozen.spec.protocol.is_some() {
        let due = protocol::limits(frozen.baseline.len());
        ensure!(
            *limits == due,
            "a control's limits are {}, and the protocol's are {}",
            shown(limits),
            shown(&due)
        );
    }
    let (Memory::AddressSpace(memory) | Memory::Resident(memory)) = limits.memory;
    let tuning = &frozen.spec.tuning;
    for (name, planned, used) in [
        ("time", tuning.timeout_ms, limits.timeout_ms),
        ("memory", tuning.memory_bytes, memory),
        ("file size", tuning.file_bytes, limits.file_bytes),
    ] {
        let planned = planned.unwrap_or(used);
        ensure!(planned == used, "a control's limit on {name} is {used}, and the plan's is {planned}");
    }
    Ok(())
}
