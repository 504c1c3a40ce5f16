//! Blurs a PNG, with no pipeline.
//!
//! ```sh
//! cargo run --release --example blur_png -- photo.png blurred.png
//! ```

use std::error::Error;

use gstrustpostfx::{Filter, Format, FrameInfo, Settings};
use image::RgbaImage;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, output] = &Vec::from_iter(std::env::args_os())[..] else {
        return Err("Usage: blur_png INPUT.png OUTPUT.png".into());
    };
    let photo = image::open(input)?.into_rgba8();
    let info = FrameInfo::new(Format::Rgba, photo.width(), photo.height())?;
    let mut settings = Settings::default();
    settings.sigma = 8.0;

    let mut blurred = RgbaImage::new(photo.width(), photo.height());
    Filter::on_cpu(&info, settings)?.apply(&photo, &mut blurred)?;
    Ok(blurred.save(output)?)
}
