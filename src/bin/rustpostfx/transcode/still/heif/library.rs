//! The functions of libheif 1.15 and later, which is loaded when the first photo needs it.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::slice;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use libloading::Library;

pub const PACKAGE: &str = "libheif1";
const FILE_NAME: &str = if cfg!(windows) {
    "libheif.dll"
} else if cfg!(target_os = "macos") {
    "libheif.1.dylib"
} else {
    "libheif.so.1"
};

pub const COLORSPACE_RGB: c_int = 1;
pub const CHANNEL_INTERLEAVED: c_int = 10;

/// A context, an image handle, an image or an encoder.
pub type Object = *mut c_void;

/// Something that libheif has allocated, and that is released on drop.
pub struct Owned<T = c_void> {
    pub pointer: *mut T,
    release: unsafe extern "C" fn(*mut T),
}

impl<T> Owned<T> {
    /// An empty place, into which libheif writes a pointer that `release` frees.
    pub fn new(release: unsafe extern "C" fn(*mut T)) -> Self {
        Self {
            pointer: null_mut(),
            release,
        }
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if !self.pointer.is_null() {
            // SAFETY: libheif has allocated it, and nothing else releases it.
            unsafe { (self.release)(self.pointer) }
        }
    }
}

/// `heif_error`.
#[repr(C)]
#[must_use]
pub struct Verdict {
    code: c_int,
    subcode: c_int,
    message: *const c_char,
}

impl Verdict {
    pub const OK: Self = Self {
        code: 0,
        subcode: 0,
        message: c"Success".as_ptr(),
    };

    pub fn check(self) -> Result<()> {
        if self.code == 0 {
            return Ok(());
        }
        // SAFETY: Each error has a message, which lives until the next call to libheif.
        let message = unsafe { CStr::from_ptr(self.message) };
        bail!(
            "{}",
            message.to_string_lossy().trim_end().replace('\n', " ")
        )
    }
}

/// The first fields of `heif_color_profile_nclx`, which only libheif allocates.
#[repr(C)]
pub struct Nclx {
    version: u8,
    pub primaries: c_int,
    pub transfer: c_int,
    pub matrix: c_int,
    pub is_full_range: u8,
}

/// The first fields of `heif_encoding_options`, which only libheif allocates.
#[repr(C)]
pub struct EncodingOptions {
    version: u8,
    saves_alpha: u8,
    crops_with_grid: u8,
    pub saves_nclx_beside_icc: u8,
    pub nclx: *mut Nclx,
    pub omits_nclx: u8,
}

/// `heif_writer`.
#[repr(C)]
pub struct Sink {
    pub version: c_int,
    pub write: unsafe extern "C" fn(Object, *const u8, usize, *mut Vec<u8>) -> Verdict,
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        /// Each field is the function of that name with the prefix `heif_`.
        #[allow(non_snake_case)]
        pub struct Libheif {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        fn load() -> Result<Libheif, libloading::Error> {
            // SAFETY: The types are those of `heif.h`, and the library is never unloaded.
            unsafe {
                let library = Box::leak(Box::new(Library::new(FILE_NAME)?));
                let heif = Libheif {
                    $($name: *library.get(concat!("heif_", stringify!($name)).as_bytes())?,)*
                };
                // This loads the codecs. One that fails to load is missed when it is needed.
                let _ = (heif.init)(null_mut());
                Ok(heif)
            }
        }
    };
}

functions! {
    init(Object) -> Verdict;
    get_version_number_minor() -> c_int;
    have_decoder_for_format(c_int) -> c_int;
    have_encoder_for_format(c_int) -> c_int;
    context_alloc() -> Object;
    context_free(Object);
    context_set_maximum_image_size_limit(Object, c_int);
    context_read_from_memory(Object, *const u8, usize, Object) -> Verdict;
    context_get_number_of_top_level_images(Object) -> c_int;
    context_get_primary_image_handle(Object, &mut Object) -> Verdict;
    context_get_encoder_for_format(Object, c_int, &mut Object) -> Verdict;
    context_encode_image(Object, Object, Object, *mut EncodingOptions, &mut Object) -> Verdict;
    context_add_exif_metadata(Object, Object, *const u8, c_int) -> Verdict;
    context_write(Object, &Sink, *mut Vec<u8>) -> Verdict;
    image_handle_release(Object);
    image_handle_get_ispe_width(Object) -> c_int;
    image_handle_get_ispe_height(Object) -> c_int;
    image_handle_get_luma_bits_per_pixel(Object) -> c_int;
    image_handle_has_alpha_channel(Object) -> c_int;
    image_handle_is_premultiplied_alpha(Object) -> c_int;
    image_handle_has_depth_image(Object) -> c_int;
    image_handle_get_number_of_thumbnails(Object) -> c_int;
    image_handle_get_number_of_auxiliary_images(Object, c_int) -> c_int;
    image_handle_get_number_of_metadata_blocks(Object, *const c_char) -> c_int;
    image_handle_get_list_of_metadata_block_IDs(Object, *const c_char, &mut u32, c_int) -> c_int;
    image_handle_get_metadata_size(Object, u32) -> usize;
    image_handle_get_metadata(Object, u32, *mut u8) -> Verdict;
    image_handle_get_raw_color_profile_size(Object) -> usize;
    image_handle_get_raw_color_profile(Object, *mut u8) -> Verdict;
    image_handle_get_nclx_color_profile(Object, &mut *mut Nclx) -> Verdict;
    decode_image(Object, &mut Object, c_int, c_int, Object) -> Verdict;
    image_create(c_int, c_int, c_int, c_int, &mut Object) -> Verdict;
    image_release(Object);
    image_add_plane(Object, c_int, c_int, c_int, c_int) -> Verdict;
    image_get_plane(Object, c_int, &mut c_int) -> *mut u8;
    image_get_width(Object, c_int) -> c_int;
    image_get_height(Object, c_int) -> c_int;
    image_get_bits_per_pixel(Object, c_int) -> c_int;
    image_get_bits_per_pixel_range(Object, c_int) -> c_int;
    image_get_nclx_color_profile(Object, &mut *mut Nclx) -> Verdict;
    image_set_nclx_color_profile(Object, *mut Nclx) -> Verdict;
    image_set_raw_color_profile(Object, *const c_char, *const u8, usize) -> Verdict;
    nclx_color_profile_alloc() -> *mut Nclx;
    nclx_color_profile_free(*mut Nclx);
    encoding_options_alloc() -> *mut EncodingOptions;
    encoding_options_free(*mut EncodingOptions);
    encoder_set_lossy_quality(Object, c_int) -> Verdict;
    encoder_set_parameter(Object, *const c_char, *const c_char) -> Verdict;
    encoder_release(Object);
}

impl Libheif {
    /// The rows of the interleaved plane, without their padding.
    ///
    /// # Safety
    ///
    /// `image` must hold a `heif_image`.
    pub unsafe fn rows<'a>(
        &self,
        image: &'a mut Owned,
    ) -> Result<impl Iterator<Item = &'a mut [u8]>> {
        let mut stride = 0;
        // SAFETY: The plane has `height` rows that begin `stride` bytes apart, and lives as long as
        // the image.
        unsafe {
            let plane = (self.image_get_plane)(image.pointer, CHANNEL_INTERLEAVED, &mut stride);
            ensure!(!plane.is_null(), "libheif gave no pixels.");
            let width = (self.image_get_width)(image.pointer, CHANNEL_INTERLEAVED) as usize;
            let height = (self.image_get_height)(image.pointer, CHANNEL_INTERLEAVED) as usize;
            let bits = (self.image_get_bits_per_pixel)(image.pointer, CHANNEL_INTERLEAVED) as usize;
            let row = move |y| {
                slice::from_raw_parts_mut(plane.add(y * stride as usize), width * bits / 8)
            };
            Ok((0..height).map(row))
        }
    }
}

/// The `heif_chroma` for RGB or RGBA, with samples of one byte or of two in big-endian order.
pub fn interleaved_chroma(is_deep: bool, has_alpha: bool) -> c_int {
    let without_alpha = if is_deep { 12 } else { 10 };
    without_alpha + c_int::from(has_alpha)
}

/// Changes a sample's depth. libheif keeps deep samples in their low bits.
pub fn rescale(sample: u16, from_bits: u8, to_bits: u8) -> u16 {
    let white = |bits: u8| (1u32 << bits) - 1;
    let scaled = (u32::from(sample) * white(to_bits) + white(from_bits) / 2) / white(from_bits);
    scaled.min(white(to_bits)) as u16
}

pub fn libheif() -> Result<&'static Libheif> {
    static LOADED: LazyLock<Result<Libheif, libloading::Error>> = LazyLock::new(load);
    LOADED.as_ref().with_context(|| {
        format!("HEIC and AVIF need libheif 1.15 or newer (usually in the package {PACKAGE})")
    })
}
