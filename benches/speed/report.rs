//! Medians, and tables in Markdown.

use crate::player::Outcome;
use crate::run::{self, Case};

/// The cases take turns, so that a drift of the machine meets them all.
pub const ROUNDS: usize = 3;

fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let place = values.len().saturating_sub(1) * percent / 100;
    values.get(place).copied().unwrap_or(f64::NAN)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 50)
}

/// Each contender's median over the rounds. It is NaN for one that gave no figure.
pub fn medians<const N: usize>(round: impl Fn() -> Outcome<[Option<f64>; N]>) -> Outcome<[f64; N]> {
    let rounds: Vec<_> = (0..ROUNDS).map(|_| round()).collect::<Outcome<_>>()?;
    Ok(std::array::from_fn(|column| {
        median(rounds.iter().filter_map(|round| round[column]))
    }))
}

/// Prints the rates, and the first over the highest of `peers`. NaN leaves a cell empty.
pub fn comparison_row(name: &str, rates: &[f64], peers: &[f64]) {
    let cell = |value: f64, decimals| match value.is_nan() {
        true => String::new(),
        false => format!("{value:.decimals$}"),
    };
    let cells = Vec::from_iter(rates.iter().map(|&rate| cell(rate, 0))).join(" | ");
    let ratio = rates[0] / peers.iter().copied().fold(f64::NAN, f64::max);
    println!("| {name} | {cells} | {} |", cell(ratio, 1));
}

/// The first column is text, and the others are numbers.
pub fn head(columns: &[&str]) {
    println!("| {} |", columns.join(" | "));
    println!("|---|{}", "--:|".repeat(columns.len() - 1));
}

/// Times `cases`, and compares each with the first: live ones by latency, and others by rate.
pub fn table(title: &str, cases: impl IntoIterator<Item = Case>) -> Outcome {
    let mut cases: Vec<_> = cases.into_iter().map(|case| (case, Vec::new())).collect();
    for _ in 0..ROUNDS {
        for (case, rounds) in &mut cases {
            rounds.push(run::round(case)?);
        }
    }

    let relative = "Time over the first row's";
    head(&[
        title,
        "Frames/s",
        "Slowest round",
        "Staged in it, %",
        "Latency, µs",
        "99th percentile",
        relative,
    ]);
    let mut first = None;
    for (case, mut rounds) in cases {
        rounds.sort_by(|a, b| a.frames_per_second.total_cmp(&b.frames_per_second));
        let (slowest, staged) = (rounds[0].frames_per_second, rounds[0].staged * 100.0);
        let rate = median(rounds.iter().map(|round| round.frames_per_second));
        let latencies = rounds.iter().flat_map(|round| &round.latencies);
        let micros = latencies.map(|latency| latency.as_secs_f64() * 1e6);
        let [usual, high] = [50, 99].map(|percent| percentile(micros.clone(), percent));
        let time = if case.is_live { usual } else { rate.recip() };
        let (name, ratio) = (case.name, time / *first.get_or_insert(time));
        println!(
            "| {name} | {rate:.0} | {slowest:.0} | {staged:.0} | {usual:.0} | {high:.0} | {ratio:.2} |"
        );
    }
    Ok(())
}
