//! Asks GStreamer's demuxer for the caps of a track. It knows the names of all codecs.

use std::sync::mpsc;

use anyhow::{Context, Result};
use gst::prelude::*;

use crate::container::Container;
use crate::file::Source;
use crate::pipeline::{self, PATIENCE, Pipeline};

pub fn caps_of(source: &Source, container: Container, track: u64) -> Result<gst::Caps> {
    let file =
        gst::Element::make_from_uri(gst::URIType::Src, &pipeline::uri_of(&source.path)?, None)?;
    let demuxer = pipeline::make(match container {
        Container::Mp4 | Container::Mov => "qtdemux",
        Container::Matroska | Container::WebM => "matroskademux",
        Container::Avi => "avidemux",
    })?;
    // `avidemux` counts from 1.
    let number = track + u64::from(container == Container::Avi);
    let (sender, receiver) = mpsc::channel();
    let at_end = sender.clone();
    demuxer.connect_pad_added(move |_, pad| {
        if track_of(pad) == Some(number) {
            let _ = sender.send(pad.current_caps());
        }
    });
    demuxer.connect_no_more_pads(move |_| {
        let _ = at_end.send(None);
    });
    let pipeline = Pipeline::of(&[file, demuxer])?;
    pipeline.start(gst::State::Paused)?;
    loop {
        // Once it has its pads, the demuxer complains that they lead nowhere.
        let health = pipeline.read_messages(&Default::default());
        if let Ok(caps) = receiver.recv_timeout(PATIENCE.into()) {
            return caps
                .with_context(|| format!("GStreamer does not know the codec of track {track}."));
        }
        health.and(source.monitor.check())?;
    }
}

/// The ID of a stream ends in "/NUMBER", or for Matroska in "/NUMBER:UID".
fn track_of(pad: &gst::Pad) -> Option<u64> {
    pad.stream_id()?
        .rsplit('/')
        .next()?
        .split(':')
        .next()?
        .parse()
        .ok()
}
