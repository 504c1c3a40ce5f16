//! `rustpostfx devices`. It runs frames through the element, so that it reports what would happen.

use std::io;
use std::io::Write;

use anyhow::Result;
use gst::prelude::*;

use crate::effect::{Effect, Stats};
use crate::monitor::Monitor;
use crate::pipeline;
use crate::pipeline::Pipeline;
use crate::preview::camera;
use crate::preview::camera::Mode;

/// A buffer's memory is imported only when its pool reuses it, so one frame is not enough.
const TRIAL_FRAMES: i32 = 30;

pub fn run() -> Result<()> {
    let mut lines = vec!["Adapters:".to_owned()];
    let by_default = trial("backend", "auto")?;
    let element = Effect::default().element()?;
    let adapters: gst::Array = element.emit_by_name("list-adapters", &[]);
    for adapter in adapters.iter() {
        let adapter: gst::Structure = adapter.get()?;
        let name: &str = adapter.get("name")?;
        let kind: &str = adapter.get("kind")?;
        let api: &str = adapter.get("api")?;
        let state = match trial("adapter", name) {
            Ok(stats) if stats.is_zero_copy() => "zero-copy is available".into(),
            Ok(_) => "zero-copy is not available".into(),
            Err(error) => format!("does not work: {error:#}"),
        };
        let text = format!("{name}: {kind} on {api}, {state}");
        lines.push(entry(by_default.adapter() == name, text));
    }
    let cpu = format!("{}: needs no copy", trial("backend", "cpu")?.adapter());
    lines.push(entry(by_default.backend() == "cpu", cpu));

    lines.push("Cameras:".into());
    let cameras = camera::all();
    for (index, device) in cameras.iter().enumerate() {
        let path = camera::path_of(device).map_or(String::new(), |path| format!(" ({path})"));
        let mode = Mode::best(&device.caps().unwrap_or_else(gst::Caps::new_empty));
        let is_default = index == 0 && mode.is_ok();
        let mode = mode.map_or_else(|error| error.to_string(), |mode| mode.to_string());
        let text = format!("{}{path}: {mode}", device.display_name());
        lines.push(entry(is_default, text));
    }
    if cameras.is_empty() {
        lines.push(entry(false, "none".into()));
    }
    lines.push("* would be used. --adapter, --backend and --device choose another.".into());
    Ok(writeln!(io::stdout(), "{}", lines.join("\n"))?)
}

fn entry(is_default: bool, text: String) -> String {
    format!("{} {text}", if is_default { '*' } else { ' ' })
}

fn trial(property: &str, value: &str) -> Result<Stats> {
    let source = pipeline::make("videotestsrc")?;
    let filter = Effect::default().element()?;
    let sink = pipeline::app_sink()?;
    source.set_property("num-buffers", TRIAL_FRAMES);
    filter.set_property_from_str(property, value);
    let format = gst_video::VideoCapsBuilder::new().format(gst_video::VideoFormat::Nv12);
    let format = pipeline::caps_filter(&format.build())?;
    let pipeline = Pipeline::of(&[source, format, filter.clone(), sink.clone().upcast()])?;
    pipeline.start(gst::State::Playing)?;
    while pipeline.pull(&sink, &Monitor::default())?.is_some() {}
    Ok(Stats::of(&filter))
}
