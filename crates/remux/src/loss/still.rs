//! What an image loses when it is written again.

use serde::{Deserialize, Serialize};

/// A way in which a filtered image differs from its input, other than by the effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum StillLoss {
    #[error("The image now has {0} bits.")]
    Depth(u8),
    #[error("The image now has 16 bits: floating point cannot be filtered.")]
    FloatingPoint,
    #[error("The image is now RGB, with no colour profile: CMYK cannot be filtered.")]
    Cmyk,
    #[error("The image now has full chroma: its old subsampling cannot be written.")]
    Subsampling,
    #[error(
        "The image now has a wider pixel format: a palette, a colour key or fewer than 8 bits cannot hold the result."
    )]
    PixelFormat,
    #[error("The image now has 8-bit sRGB colours in place of its HDR or wide gamut.")]
    ColorSpace,
    #[error("The image is now JPEG. Its own format needs an encoder, from the package {package}.")]
    Format { package: String },
    #[error("Dropped: transparency.")]
    Transparency,
    #[error("Dropped: the colour profile.")]
    ColorProfile,
    #[error("Dropped: all pages and thumbnails after the first image.")]
    TiffPages,
    #[error("Dropped: the TIFF tags, such as place, time, device and author.")]
    TiffTags,
    #[error("Dropped: the image's XMP, IPTC or text metadata.")]
    Text,
    #[error("Dropped: the Exif data.")]
    Exif,
    #[error("Dropped: the Exif data, which is damaged.")]
    DamagedExif,
    #[error("Dropped: damaged Exif fields.")]
    DamagedExifFields,
    #[error("Dropped: the Exif field {0}.")]
    ExifField(String),
    /// A PNG chunk or a JPEG segment with this label.
    #[error("Dropped: the metadata \"{0}\".")]
    Metadata(String),
}
