//! The packages that usually hold GStreamer's elements.

/// Returns the name of the Debian and Ubuntu package that has `element`.
pub fn package_of(element: &str) -> Option<String> {
    let suffix =
        match element {
            "appsrc" | "appsink" | "decodebin" | "playbin" | "videoconvertscale" | "videoscale"
            | "videotestsrc" | "overlaycomposition" | "theoradec" | "theoraenc"
            | "videoconvert" => "plugins-base",
            "qtdemux" | "matroskademux" | "avidemux" | "imagefreeze" | "videocrop"
            | "videoflip" | "v4l2src" | "jpegenc" | "vp8enc" | "vp8dec" | "vp9enc" | "vp9dec"
            | "v4l2sink" => "plugins-good",
            "h264parse" | "h265parse" | "mpeg4videoparse" | "openh264enc" | "x265enc"
            | "av1enc" | "av1dec" => "plugins-bad",
            "x264enc" => "plugins-ugly",
            "textoverlay" | "ximagesink" => "x",
            _ if element.starts_with("avenc_") || element.starts_with("avdec_") => "libav",
            _ => return None,
        };
    Some(format!("gstreamer1.0-{suffix}"))
}

/// The element's name, with its package if that is known.
pub fn with_package(element: &str) -> String {
    match package_of(element) {
        Some(package) => format!("{element} (usually in the package {package})"),
        None => element.into(),
    }
}
