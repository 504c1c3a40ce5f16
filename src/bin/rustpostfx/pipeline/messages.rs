//! Carries errors and warnings through the bus, so that their receiver can still tell their types.

use std::sync::Arc;

use anyhow::{Error, anyhow};
use gst::prelude::*;
use parking_lot::Mutex;

use crate::monitor::Warning;

#[derive(Clone, glib::Boxed)]
#[boxed_type(name = "RustPostFxCommandError")]
struct PostedError(Arc<Mutex<Option<Error>>>);

#[derive(Clone, glib::Boxed)]
#[boxed_type(name = "RustPostFxCommandWarning")]
struct PostedWarning(Warning);

const POSTED: &str = "posted";

fn details(posted: impl Into<glib::Value> + Send) -> gst::Structure {
    gst::Structure::builder("details")
        .field(POSTED, posted)
        .build()
}

/// Posts `error` on the bus, which is how a streaming thread stops the pipeline.
pub fn fail(element: &impl IsA<gst::Element>, error: Error) {
    let text = format!("{error:#}");
    let message = gst::message::Error::builder(gst::LibraryError::Failed, &text)
        .details(details(PostedError(Arc::new(Mutex::new(Some(error))))))
        .src(element.as_ref());
    let _ = element.post_message(message.build());
}

pub fn warn(element: &gst::Element, warning: Warning) {
    let text = warning.to_string();
    let message = gst::message::Warning::builder(gst::StreamError::Failed, &text)
        .details(details(PostedWarning(warning)))
        .src(element);
    let _ = element.post_message(message.build());
}

pub fn error_in(message: &gst::message::Error) -> Error {
    if let Some(details) = message.details()
        && let Ok(PostedError(posted)) = details.get(POSTED)
        && let Some(error) = posted.lock().take()
    {
        return error;
    }
    let text = message.error().to_string();
    // The cause of a generic error is on the last line of its details.
    let debug = message.debug().unwrap_or_default();
    let Some(cause) = debug.lines().skip(1).last() else {
        return anyhow!(text);
    };
    let source = message.src().map(|source| source.name());
    anyhow!("{text} ({}: {cause})", source.unwrap_or_default())
}

pub fn warning_in(message: &gst::message::Warning) -> Warning {
    match message.details().map(|details| details.get(POSTED)) {
        Some(Ok(PostedWarning(warning))) => warning,
        _ => Warning::Element(message.error().to_string()),
    }
}
