//! The one list of jobs.

use scathe_engine::Job;

/// Every job that the command line can run.
#[cfg(feature = "cli")]
pub static JOBS: &[&dyn Job] =
    &[&scathe_genome::AUDIT, &scathe_durability::DurabilityJob, &CHECK, &scathe_mutate::MutateJob];

#[cfg(feature = "cli")]
static CHECK: scathe_check::CheckJob = scathe_check::CheckJob::new();

/// The library alone runs only audits.
#[cfg(not(feature = "cli"))]
pub static JOBS: &[&dyn Job] = &[&scathe_audit::AuditJob::USUAL];
