//! Times the element in real pipelines, beside the peers that are installed, and prints Markdown.
//!
//! ```sh
//! cargo bench                    # every table
//! cargo bench -- peers strength  # those with one of these words in their title
//! BENCH_PLUGIN=old/libgstrustpostfx.so cargo bench  # another build
//! ```

mod changing;
mod chart;
mod cpu;
mod decoder;
mod effects;
mod gl;
mod masks;
mod passes;
mod peers;
#[path = "../../examples/player/mod.rs"]
mod player;
mod report;
mod run;
mod slices;
mod start;
mod tables;

use player::Outcome;

type Table = (&'static str, fn() -> Outcome);

const TABLES: &[Table] = &[
    // First, while no driver is loaded.
    ("Time to the first frame", start::print),
    ("Beside its peers", peers::print),
    ("Other effects", effects::print),
    ("In GL memory", gl::print),
    ("By mode", tables::modes),
    ("By strength", tables::strengths),
    ("By format", tables::formats),
    ("By size and back end", tables::sizes),
    ("By transfer path", tables::transfer_paths),
    ("From a decoder", decoder::print),
    ("By frames in flight", tables::depths),
    ("Several streams", tables::streams),
    ("Live", tables::live),
    ("Regions and animation", changing::print),
    ("Masks", masks::print),
    ("GPU time by pass", passes::print),
    ("CPU threads", cpu::threads),
    ("CPU with a small box", cpu::small_region),
    ("From Rust", slices::print),
];

fn main() -> Outcome {
    gst::init()?;
    match std::env::var_os("BENCH_PLUGIN") {
        Some(path) => drop(gst::Plugin::load_file(path)?),
        None => gstrustpostfx::plugin_register_static()?,
    }
    // A thread keeps to its core, and the core that takes the GPU's interrupts is slow. Were
    // threads reused, the same cases would meet that core in every round.
    glib::ThreadPool::set_max_unused_threads(Some(0));

    // Cargo adds a flag of its own.
    let arguments = std::env::args().skip(1).filter(|word| word != "--bench");
    let words: Vec<String> = arguments.map(|word| word.to_lowercase()).collect();
    let names = |title: &str, word: &String| title.to_lowercase().contains(word);
    let titles = || TABLES.iter().map(|&(title, _)| title);
    if let Some(word) = (words.iter()).find(|word| !titles().any(|title| names(title, word))) {
        let titles = Vec::from_iter(titles()).join("; ");
        return Err(format!("No table has {word} in its title. The titles are: {titles}").into());
    }

    let mut open = None;
    for &(title, print) in TABLES {
        if title != TABLES[0].0 && open.is_none() {
            open = Some(run::OpenDevice::new()?);
        }
        if words.is_empty() || words.iter().any(|word| names(title, word)) {
            println!("## {title}\n");
            print()?;
            println!();
        }
    }
    if let Some(open) = open {
        println!("On {}, with {}.", open.name()?, gst::version_string());
    }
    Ok(())
}
