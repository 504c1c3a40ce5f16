//! Writes a muxer's output to a file that is already open. `filesink` would open it by its name,
//! which another run may have taken over.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::sync::mpsc;
use std::sync::mpsc::Receiver;

use anyhow::{Context, Result};
use gst::prelude::*;
use parking_lot::Mutex;
use remux::file;
use remux::file::WRITING;

use crate::pipeline;

pub struct MuxerSink {
    _pad: gst::Pad,
    /// Gets the first error, or `Ok` when all is written.
    pub outcome: Receiver<Result<()>>,
}

impl MuxerSink {
    pub fn new(muxer: &gst::Element, file: &File) -> Result<Self> {
        let (sender, outcome) = mpsc::channel();
        let state = std::sync::Arc::new(Mutex::new(BufWriter::new(file::rewound(file)?)));
        let (writer, errors) = (state.clone(), sender.clone());
        let pad = gst::Pad::builder(gst::PadDirection::Sink)
            .chain_function(move |_, _, buffer| {
                let written = (buffer.map_readable().context(WRITING))
                    .and_then(|data| writer.lock().write_all(&data).context(WRITING));
                written.map(|()| gst::FlowSuccess::Ok).map_err(|error| {
                    let _ = errors.send(Err(error));
                    gst::FlowError::Error
                })
            })
            .event_function(move |_, _, event| {
                let outcome = match event.view() {
                    gst::EventView::Eos(_) => Some(state.lock().flush()),
                    // Muxers go back to fill in their headers.
                    gst::EventView::Segment(event) => {
                        (event.segment().downcast_ref::<gst::format::Bytes>())
                            .and_then(|segment| segment.start())
                            .and_then(|start| state.lock().seek(SeekFrom::Start(*start)).err())
                            .map(Err)
                    }
                    _ => None,
                };
                outcome.is_none_or(|outcome| sender.send(outcome.context(WRITING)).is_ok())
            })
            .query_function(|pad, _, query| match query.view_mut() {
                gst::QueryViewMut::Seeking(query) if query.format() == gst::Format::Bytes => {
                    query.set(true, gst::format::Bytes::ZERO, gst::format::Bytes::NONE);
                    true
                }
                _ => gst::Pad::query_default(pad, gst::Object::NONE, query),
            })
            .build();
        pad.set_active(true)?;
        pipeline::pad(muxer, "src")?.link(&pad)?;
        Ok(Self { _pad: pad, outcome })
    }
}
