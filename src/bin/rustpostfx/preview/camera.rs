//! Finds cameras, and the mode in which one plays smoothly.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt;

use anyhow::{Context, Result};
use frame::PerAxis;
use gst::prelude::*;

/// The lowest frame rate at which motion looks smooth.
const SMOOTH_RATE: f64 = 23.9;
const PREFERRED_RATE: i32 = 30;
/// Larger frames do not fit most screens.
const PREFERRED_SIZE: PerAxis<i32> = [1920, 1080];
/// The supported media types, ordered by the cost of decoding.
const ENCODINGS: [&str; 3] = ["video/x-raw", "image/jpeg", "video/x-h264"];

/// Lists the cameras, with the default one first.
pub fn all() -> Vec<gst::Device> {
    let monitor = gst::DeviceMonitor::new();
    monitor.add_filter(Some("Video/Source"), None);
    // The monitor is not started, since it would then find no cameras without udev, as in
    // containers.
    let mut cameras = Vec::from_iter(monitor.devices());
    cameras.sort_by_cached_key(|camera| {
        let is_default = camera
            .properties()
            .is_some_and(|all| all.get("is-default") == Ok(true));
        let is_usable = camera.caps().is_some_and(|caps| Mode::best(&caps).is_ok());
        let path = path_of(camera).unwrap_or_default();
        (!is_usable, !is_default, path.len(), path)
    });
    // PipeWire and V4L2 both list a device.
    let mut paths = HashSet::new();
    cameras.retain(|camera| path_of(camera).is_none_or(|path| paths.insert(path)));
    cameras
}

pub fn path_of(camera: &gst::Device) -> Option<String> {
    let properties = camera.properties()?;
    ["device.path", "api.v4l2.path"]
        .iter()
        .find_map(|name| properties.get(*name).ok())
}

/// An encoding, a size and a frame rate that a camera offers.
pub struct Mode {
    fields: gst::Structure,
    size: PerAxis<i32>,
    rate: f64,
    /// An index into [`ENCODINGS`].
    encoding: usize,
}

impl Mode {
    /// Picks the largest mode with a smooth frame rate, or else the fastest. Over USB, large modes
    /// often exist only as MJPEG.
    pub fn best(offered: &gst::Caps) -> Result<Self> {
        let in_memory = offered.iter_with_features().filter(|(_, features)| {
            features.is_any() || features.contains(gst::CAPS_FEATURE_MEMORY_SYSTEM_MEMORY)
        });
        let modes = in_memory.filter_map(|(fields, _)| Self::nearest(fields));
        modes
            .min_by_key(Self::cost)
            .context("The camera offers no raw, JPEG or H.264 video.")
    }

    fn nearest(offered: &gst::StructureRef) -> Option<Self> {
        let encoding = ENCODINGS.iter().position(|name| offered.has_name(name))?;
        let rates = gst::FractionRange::new(((SMOOTH_RATE * 10.0) as i32, 10), (i32::MAX, 1));
        let smooth = gst::Structure::builder(offered.name())
            .field("framerate", rates)
            .build();
        let mut fields = offered.intersect(&smooth).unwrap_or(offered.to_owned());
        fields.fixate_field_nearest_int("width", PREFERRED_SIZE[0]);
        fields.fixate_field_nearest_int("height", PREFERRED_SIZE[1]);
        if fields.has_field("framerate") {
            fields.fixate_field_nearest_fraction("framerate", PREFERRED_RATE);
        }
        let rate = fields
            .get::<gst::Fraction>("framerate")
            .unwrap_or(PREFERRED_RATE.into());
        Some(Self {
            size: [fields.get("width").ok()?, fields.get("height").ok()?],
            rate: f64::from(rate.numer()) / f64::from(rate.denom()),
            fields,
            encoding,
        })
    }

    fn cost(&self) -> impl Ord + use<> {
        let area = |[width, height]: PerAxis<i32>| i64::from(width) * i64::from(height);
        let pixels = area(self.size);
        let excess = (pixels - area(PREFERRED_SIZE)).max(0);
        let slowness = ((SMOOTH_RATE - self.rate).max(0.0) * 10.0) as u32;
        // A grey mode usually belongs to a laptop's infrared camera.
        let format: &str = self.fields.get("format").unwrap_or_default();
        let is_grey = format.starts_with("GRAY");
        (is_grey, slowness, excess, Reverse(pixels), self.encoding)
    }

    pub fn caps(&self) -> gst::Caps {
        let mut fields = self.fields.clone();
        // An unset pixel aspect ratio is fixated to a value that overflows in the scaler.
        if !fields.has_field("pixel-aspect-ratio") {
            fields.set("pixel-aspect-ratio", gst::Fraction::new(1, 1));
        }
        fields.into()
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [width, height] = self.size;
        let name = ["raw", "MJPEG", "H.264"][self.encoding];
        let encoding = self.fields.get("format").unwrap_or(name);
        write!(f, "{width}x{height} {encoding} at {:.0} fps", self.rate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(modes: &[(&str, i32, i32, &str)]) -> String {
        gst::init().unwrap();
        let caps = modes.iter().map(|(encoding, width, height, rates)| {
            format!("{encoding},width={width},height={height},framerate={rates}")
        });
        let caps = Vec::from_iter(caps).join(";").parse().unwrap();
        Mode::best(&caps).map_or_else(|error| error.to_string(), |mode| mode.to_string())
    }

    const RAW: &str = "video/x-raw,format=YUY2";
    const JPEG: &str = "image/jpeg";

    #[test]
    fn a_usb_camera_uses_mjpeg_for_its_largest_mode() {
        let modes = [
            (RAW, 1920, 1080, "5/1"),
            (RAW, 640, 480, "30/1"),
            (JPEG, 3840, 2160, "30/1"),
            (JPEG, 1920, 1080, "{60/1,30/1,15/1}"),
        ];
        assert_eq!(best(&modes), "1920x1080 MJPEG at 30 fps");
        let modes = [modes[1], (JPEG, 1920, 1080, "{60/1,15/1}")];
        assert_eq!(best(&modes), "1920x1080 MJPEG at 60 fps");
    }

    #[test]
    fn pixels_are_square_unless_the_camera_says_otherwise() {
        gst::init().unwrap();
        for (stated, ratio) in [("", (1, 1)), (",pixel-aspect-ratio=12/11", (12, 11))] {
            let offered = format!("{RAW},width=720,height=576{stated}")
                .parse()
                .unwrap();
            let caps = Mode::best(&offered).unwrap().caps();
            let chosen = caps.structure(0).unwrap().get("pixel-aspect-ratio");
            assert_eq!(chosen, Ok(gst::Fraction::from(ratio)));
        }
    }

    #[test]
    fn raw_wins_a_tie_and_speed_wins_among_slow_modes() {
        assert_eq!(
            best(&[(JPEG, 640, 480, "30/1"), (RAW, 640, 480, "30/1")]),
            "640x480 YUY2 at 30 fps"
        );
        assert_eq!(
            best(&[(RAW, 1280, 720, "10/1"), (RAW, 640, 480, "15/1")]),
            "640x480 YUY2 at 15 fps"
        );
    }

    #[test]
    fn a_jpeg_only_camera_is_used_and_a_bayer_only_camera_is_reported() {
        assert_eq!(
            best(&[(JPEG, 3840, 2160, "25/1")]),
            "3840x2160 MJPEG at 25 fps"
        );
        assert!(best(&[("video/x-bayer", 640, 480, "30/1")]).contains("offers no raw"));
    }
}
