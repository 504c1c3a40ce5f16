//! Watches a job.

pub mod interrupt;
