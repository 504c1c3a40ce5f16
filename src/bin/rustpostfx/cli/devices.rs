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
    for (name, kind) in gstrustpostfx::describe_adapters() {
        let (stats, is_default) = (trial("adapter", &name), by_default.adapter() == name);
        let state = match stats {
            Ok(stats) if stats.is_zero_copy() => "zero-copy is available".into(),
            Ok(_) => "zero-copy is not available".into(),
            Err(error) => format!("does not work: {error:#}"),
        };
        lines.push(entry(is_default, format!("{name}: {kind}, {state}")));
    }
    let cpu = trial("backend", "cpu")?;
    lines.push(entry(
        by_default.backend() == "cpu",
        format!("{}: needs no copy", cpu.adapter()),
    ));

    lines.push("Cameras:".into());
    let cameras = camera::all();
    for (index, device) in cameras.iter().enumerate() {
        let path = camera::path_of(device)
            .map(|path| format!(" ({path})"))
            .unwrap_or_default();
        let mode = Mode::best(&device.caps().unwrap_or_else(gst::Caps::new_empty));
        let is_default = index == 0 && mode.is_ok();
        let mode = mode.map_or_else(|error| error.to_string(), |mode| mode.to_string());
        lines.push(entry(
            is_default,
            format!("{}{path}: {mode}", device.display_name()),
        ));
    }
    lines.extend(cameras.is_empty().then(|| entry(false, "none".into())));
    lines.push("* would be used. --adapter, --backend and --device choose another.".into());
    Ok(writeln!(io::stdout(), "{}", lines.join("\n"))?)
}

fn entry(is_default: bool, text: String) -> String {
    format!("{} {text}", if is_default { '*' } else { ' ' })
}

fn trial(property: &str, value: &str) -> Result<Stats> {
    let (source, filter, sink) = (
        pipeline::make("videotestsrc")?,
        Effect::default().element()?,
        pipeline::app_sink()?,
    );
    source.set_property("num-buffers", TRIAL_FRAMES);
    filter.set_property_from_str(property, value);
    let format = gst_video::VideoCapsBuilder::new().format(gst_video::VideoFormat::Nv12);
    let format = pipeline::caps_filter(&format.build())?;
    let pipeline = Pipeline::of(&[source, format, filter.clone(), sink.clone().upcast()])?;
    pipeline.start(gst::State::Playing)?;
    while pipeline.pull(&sink, &Monitor::default())?.is_some() {}
    Ok(Stats::of(&filter))
}
