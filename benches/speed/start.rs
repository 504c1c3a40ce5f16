//! The time from a pipeline's start until its first 1080p frame has left the filter.

use crate::player::Outcome;
use crate::report::{ROUNDS, head, median};
use crate::run::{self, Case, OpenDevice};

pub fn print() -> Outcome {
    let row = |case: Case, rounds| -> Outcome {
        let times = (0..rounds).map(|_| Ok(run::first_frame(&case)?.as_secs_f64() * 1e3));
        let millis = median(times.collect::<Outcome<Vec<f64>>>()?);
        println!("| {} | {millis:.0} |", case.name);
        Ok(())
    };
    let unfiltered = Case {
        filter: "identity name=fx".into(),
        ..Case::new("The pipeline without a filter", "")
    };
    head(&["Start", "Milliseconds"]);
    row(unfiltered, ROUNDS)?;
    row(Case::new("`backend=cpu`", "backend=cpu"), ROUNDS)?;
    // Only one case can be the first in its process to load the driver.
    match std::env::var_os("BENCH_FIRST_IS_FILE") {
        Some(_) => row(Case::new("A file, as the first in its process", ""), 1)?,
        None => row(
            Case::new("A live source, as the first in its process", "").live(),
            1,
        )?,
    }
    row(Case::new("After the device has closed", ""), ROUNDS)?;
    let _open = OpenDevice::new()?;
    row(Case::new("Beside another element", ""), ROUNDS)
}
