//! Frames straight from `avdec_h264`, which makes I420.

use gst::prelude::*;

use crate::player::{self, Outcome};
use crate::report::table;
use crate::run::{Case, HD};

pub fn print() -> Outcome {
    let (clip, (width, height)) = (tempfile::NamedTempFile::new()?, HD);
    let encoding: gst::Bin = (gst::parse::launch(&format!(
        "videotestsrc pattern=ball num-buffers=60 ! video/x-raw,format=I420,width={width},height={height} \
         ! x264enc speed-preset=ultrafast ! video/x-h264,stream-format=byte-stream ! filesink name=file"
    ))?.downcast()).map_err(|_| "The description is no pipeline")?;
    (encoding.by_name("file").ok_or("The pipeline has no file")?)
        .set_property("location", clip.path());
    player::play(encoding.upcast_ref())?;

    let case = |name: &str, settings: &str| Case {
        clip: Some(clip.path().into()),
        formats: ["I420"; 2],
        ..Case::new(name, settings)
    };
    let cases = [
        case("Decoding alone", "mode=none"),
        case("`sigma=2`", "sigma=2"),
        case("The same with `zero-copy=false`", "sigma=2 zero-copy=false"),
    ];
    table("1080p from `avdec_h264`", cases)
}
