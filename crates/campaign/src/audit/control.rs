//! The control: the reader on the undamaged file. Without it no case means anything.

use std::time::{Duration, SystemTime};

use scathe_damage::Noise;
use scathe_evidence::audit::{Control, Probe, input};
use scathe_evidence::{At, Ending, Extent, Limits, Shard};

use super::blind::is_blind;
use super::diagnosis::{require_same, require_success};
use super::frozen::Audit;
use super::plan::axis5;
use super::reference::Reference;
use super::stage::{Version, WHOLE};
use super::station::{Seen, Station};
use crate::error::Result;
use crate::limits::{Needs, first_limits};

/// The reader and, if there is one, the decoder, each in a folder of its own.
pub struct Stations<'a> {
    pub audit: &'a Audit<'a>,
    pub reader: Station<'a>,
    pub decoder: Option<Station<'a>>,
}

/// What both did with one file.
pub struct Probed {
    reader: Seen,
    decoder: Option<Seen>,
}

/// What the control established.
pub struct Calibration {
    pub limits: Limits,
    pub baseline: Reference,
    pub blind: bool,
    pub stderr_lines: usize,
}

/// Runs the controls of one shard.
pub struct Controls<'a> {
    stations: Stations<'a>,
    shard: Shard,
    limits: Limits,
    /// A clock in the output shows only once the second has changed.
    next_second: SystemTime,
    /// Those that passed, and are not yet in the journal.
    pub passed: Vec<Control>,
    /// Whether a warm worker's answer already proved to depend on the file before.
    pub saw_state: bool,
}

impl<'a> Stations<'a> {
    pub fn start(audit: &'a Audit, limits: Limits) -> Result<Self> {
        let decoder =
            audit.decoder.as_ref().map(|decoder| Station::start(audit, decoder, limits)).transpose()?;
        Ok(Self { audit, reader: Station::start(audit, &audit.reader, limits)?, decoder })
    }

    fn probe(&mut self, version: &Version) -> Result<Probed> {
        self.reader.stage(version, |_| Ok(()))?;
        let reader = self.reader.run_reader()?;
        let decoder = self
            .decoder
            .as_mut()
            .map(|decoder| decoder.stage(version, |_| Ok(())).and_then(|()| decoder.run()));
        Ok(Probed { reader, decoder: decoder.transpose()? })
    }

    /// Fails unless both succeed on the undamaged file, and the output is `expected` where that is known.
    pub fn control(&mut self, expected: Option<&Extent>) -> Result<Probed> {
        let audit = self.audit;
        let probed = self.probe(&Version::original(&*audit.files.target))?;
        if audit.spec.protocol.is_some() && expected.is_none() {
            axis5::check_size(
                "the reader's output",
                probed.reader.run.output.bytes,
                0,
                axis5::MOST_OUTPUT_BYTES,
            )?;
        }
        require_success(audit, "reader", &probed.reader, &audit.spec.reading.ok_exits)?;
        probed.decoder.iter().try_for_each(|decoder| require_success(audit, "decoder", decoder, &[]))?;
        expected
            .map_or(Ok(()), |expected| require_same(audit, expected, &probed.compared().answer.output))?;
        Ok(probed)
    }
}

impl Probed {
    fn compared(&self) -> &Seen {
        self.decoder.as_ref().unwrap_or(&self.reader)
    }
}

impl<'a> Controls<'a> {
    /// Runs the undamaged file twice, in two folders, and then random bytes. The first run sets the limits.
    pub fn open(audit: &'a Audit, shard: Shard) -> Result<(Self, Calibration)> {
        let (spec, folder) = (&audit.spec, audit.folder);
        let truth = folder
            .plan()
            .inputs
            .contains_key(input::TRUTH)
            .then(|| Extent::of(folder.input(input::TRUTH)?).at(folder.path()));
        let truth = truth.transpose()?;
        let generous = match spec.protocol {
            Some(_) => axis5::limits(truth.as_ref().map_or(axis5::MOST_OUTPUT_BYTES, |truth| truth.len)),
            None => first_limits(&spec.tuning, audit.input_bytes()),
        };
        let mut stations = Stations::start(audit, generous)?;
        let first = stations.control(truth.as_ref())?;
        // A native reader prints bases alone, so there is no clock to wait for.
        let next_second = if spec.genome.is_some() { SystemTime::UNIX_EPOCH } else { next_second() };
        let mut needs = Needs::default();
        for (station, seen) in
            stations.decoder.iter().zip(&first.decoder).chain([(&stations.reader, &first.reader)])
        {
            needs.note(&seen.answer, station.judge.scratch().largest_file());
        }
        drop(stations);

        // The file stays readable after its folder is gone.
        let baseline = truth.unwrap_or_else(|| first.compared().answer.output.clone());
        let limits = match spec.protocol {
            Some(_) => axis5::limits(baseline.len),
            None => needs.limits(&spec.tuning),
        };
        let stderr_lines = first.reader.stderr_lines().at(folder.path())?;
        let mut controls = Self {
            stations: Stations::start(audit, limits)?,
            shard,
            limits,
            next_second,
            passed: Vec::new(),
            saw_state: false,
        };
        controls.note(Probe::Undamaged, first)?;
        controls.repeat(&baseline)?;

        let noise = if spec.protocol.is_none() { Some(controls.probe_noise(&baseline)?) } else { None };
        let baseline = Reference::measure(baseline).at(folder.path())?;
        let blind = is_blind(folder, spec, &baseline.content, baseline.measured, noise.as_ref())?;
        Ok((controls, Calibration { limits, baseline, blind, stderr_lines }))
    }

    /// The stations, for a caller that has one case to run.
    pub fn into_stations(self) -> Stations<'a> {
        self.stations
    }

    pub fn is_confined(&self) -> bool {
        self.stations.reader.judge.is_confined()
    }

    /// Runs the undamaged file again, in a fresh worker where the reader is a warm one.
    pub fn repeat(&mut self, baseline: &Extent) -> Result<()> {
        self.stations.reader.judge.refresh();
        let probed = self.stations.control(Some(baseline))?;
        self.note(Probe::Undamaged, probed)
    }

    /// How long until a clock would show a later second than it did in the first control.
    pub fn until_next_second(&self) -> Duration {
        self.next_second.duration_since(SystemTime::now()).unwrap_or_default().min(Duration::from_secs(2))
    }

    fn probe_noise(&mut self, baseline: &Extent) -> Result<Control> {
        let audit = self.stations.audit;
        // Of another length, so that an output that depends on the length alone still counts as depending.
        let noise = Noise { seed: 0, len: audit.files.target.len().min(1 << 20) + 37 };
        let noise = Version { content: &noise, damaged: vec![WHOLE] };
        let is_clean = |probed: &Probed| {
            let difference =
                probed.reader.answer.output.first_difference(baseline).at(audit.folder.path())?;
            Result::Ok(probed.reader.run.ending == Ending::exited(0) && difference.is_none())
        };
        let mut probed = self.stations.probe(&noise)?;
        // A warm worker has just read the undamaged file, and may be repeating a cached answer.
        if audit.reader.is_warm() && is_clean(&probed)? {
            self.stations.reader.judge.refresh();
            probed = self.stations.probe(&noise)?;
            self.saw_state = !is_clean(&probed)?;
        }
        self.note(Probe::Noise, probed)?;
        Ok(self.passed[self.passed.len() - 1].clone())
    }

    fn note(&mut self, probe: Probe, mut probed: Probed) -> Result<()> {
        self.stations
            .reader
            .in_scratch(probed.decoder.iter_mut().chain([&mut probed.reader]).try_for_each(Seen::hash))?;
        let system = rustix::system::uname();
        self.passed.push(Control {
            shard: self.shard,
            probe,
            after_cases: 0,
            reader: probed.reader.run,
            decoder: probed.decoder.map(|seen| seen.run),
            limits: self.limits,
            confined: self.is_confined(),
            platform: [system.sysname(), system.release(), system.machine()]
                .map(|part| part.to_string_lossy())
                .join(" "),
        });
        Ok(())
    }
}

fn next_second() -> SystemTime {
    let seconds = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
    // `time(2)` reads a coarse clock, which lags by a few milliseconds.
    SystemTime::UNIX_EPOCH + Duration::from_secs(seconds + 1) + Duration::from_millis(15)
}
