//! Video frames as arrays of numbers, packed and unpacked with GStreamer's own format table.

use gst_video::{VideoFormat, VideoFrameFlags, VideoInfo, VideoInterlaceMode, VideoMeta};

#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    pub width: usize,
    pub height: usize,
    pub values: Vec<f64>,
}

impl Grid {
    pub fn new(width: usize, height: usize, mut value: impl FnMut(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(width * height);
        for y in 0..height {
            for x in 0..width {
                values.push(value(x, y));
            }
        }
        Self {
            width,
            height,
            values,
        }
    }

    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> f64 {
        self.values[y * self.width + x]
    }

    pub fn map(&self, mut change: impl FnMut(f64, usize, usize) -> f64) -> Self {
        Self::new(self.width, self.height, |x, y| change(self.at(x, y), x, y))
    }
}

/// How a buffer's layout differs from tightly packed planes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Padding {
    pub bytes_before_plane: usize,
    pub bytes_after_row: usize,
    pub extra_rows: u32,
    pub bottom_up: bool,
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub caps: gst::Caps,
    pub info: VideoInfo,
    pub components: Vec<Grid>,
    pub interlaced: bool,
}

impl Frame {
    /// `format` may be followed by more caps fields. `value` takes a component, x and y.
    pub fn new(
        format: &str,
        (width, height): (u32, u32),
        value: impl FnMut(usize, usize, usize) -> f64,
    ) -> Self {
        super::init();
        let caps =
            format!("video/x-raw,width={width},height={height},framerate=30/1,format={format}");
        Self::with_caps(caps.parse().unwrap(), value)
    }

    fn with_caps(caps: gst::Caps, mut value: impl FnMut(usize, usize, usize) -> f64) -> Self {
        let info = VideoInfo::from_caps(&caps).unwrap();
        let component = |c: u32| {
            let (width, height) = (info.comp_width(c as u8), info.comp_height(c as u8));
            Grid::new(width as usize, height as usize, |x, y| {
                value(c as usize, x, y)
            })
        };
        Self {
            components: (0..info.n_components()).map(component).collect(),
            interlaced: info.interlace_mode() == VideoInterlaceMode::Interleaved,
            caps,
            info,
        }
    }

    /// Large and small patches with noise on top, so that both narrow and wide filters change it.
    pub fn pattern(format: &str, size: (u32, u32), seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let blank = Self::new(format, size, |_, _, _| 0.0);
        let max = blank.max_code();
        let patches = |c: usize, side: usize| {
            let grid = &blank.components[c];
            Grid::new(
                grid.width.div_ceil(side),
                grid.height.div_ceil(side),
                |x, y| {
                    let cell = [c, x, y, side];
                    let key = cell
                        .iter()
                        .fold(seed, |key, &n| key * 31 % 1000003 + n as u64);
                    fastrand::Rng::with_seed(key).f64() - 0.5
                },
            )
        };
        let large = Vec::from_iter((0..blank.components.len()).map(|c| patches(c, 41)));
        let small = Vec::from_iter((0..blank.components.len()).map(|c| patches(c, 7)));
        blank.map(|_, c, x, y| {
            let patch = 0.5 + large[c].at(x / 41, y / 41) + 0.6 * small[c].at(x / 7, y / 7);
            let level = patch + 0.4 * (rng.f64() - 0.5);
            (level.clamp(0.0, 1.0) * max).round()
        })
    }

    /// `change` takes the old value, its component, x and y.
    pub fn map(&self, mut change: impl FnMut(f64, usize, usize, usize) -> f64) -> Self {
        let components = (self.components.iter().enumerate())
            .map(|(c, grid)| grid.map(|value, x, y| change(value, c, x, y)));
        Self {
            caps: self.caps.clone(),
            info: self.info.clone(),
            components: components.collect(),
            interlaced: self.interlaced,
        }
    }

    pub fn max_code(&self) -> f64 {
        f64::from((1u32 << self.info.comp_depth(0)) - 1)
    }

    /// How many pixels share one sample, horizontally and vertically.
    pub fn subsampling(&self, component: usize) -> (usize, usize) {
        let format = self.info.format_info();
        (
            1 << format.w_sub()[component],
            1 << format.h_sub()[component],
        )
    }

    pub fn from_buffer(caps: &gst::Caps, buffer: &gst::BufferRef) -> Self {
        let info = VideoInfo::from_caps(caps).unwrap();
        let (offsets, strides) = match buffer.meta::<VideoMeta>() {
            Some(meta) => (meta.offset().to_vec(), meta.stride().to_vec()),
            None => (info.offset().to_vec(), info.stride().to_vec()),
        };
        // Mapping the buffer itself would replace the textures of its planes with one copy.
        let memory = buffer.all_memory().unwrap();
        let bytes = memory.map_readable().unwrap();
        let places = Place::of_each_component(&info, &offsets, &strides);
        let bytes = bytes.as_slice();
        let is_8_bit = info.comp_depth(0) == 8;
        let unit = f64::from(1 << shift(&info));
        Self::with_caps(caps.clone(), |c, x, y| {
            let at = places[c].address(x, y);
            let stored = if is_8_bit {
                u16::from(bytes[at])
            } else {
                u16::from_le_bytes([bytes[at], bytes[at + 1]])
            };
            // Not masked: stray bits around a value must show up as a wrong value.
            f64::from(stored) / unit
        })
    }

    pub fn to_buffer(&self) -> gst::Buffer {
        self.encode(self.info.offset(), self.info.stride(), self.info.size())
    }

    /// In memory from GStreamer's own allocator.
    pub fn to_system_buffer(&self) -> gst::Buffer {
        let mut buffer = gst::Buffer::with_size(self.info.size()).unwrap();
        buffer
            .make_mut()
            .copy_from_slice(0, &self.to_buffer().map_readable().unwrap())
            .unwrap();
        buffer
    }

    /// A buffer with a video meta, which ends right after its last row.
    pub fn to_padded_buffer(&self, padding: Padding) -> gst::Buffer {
        let info = &self.info;
        let height = info.height() + padding.extra_rows;
        let (mut offsets, mut strides, mut size) = (vec![], vec![], 0);
        for plane in 0..info.n_planes() {
            let in_plane = (0..info.n_components() as u8).filter(|&c| info.comp_plane(c) == plane);
            let row_of = |c| info.comp_width(c) as usize * info.comp_pstride(c) as usize;
            let row_bytes = in_plane.clone().map(row_of).max().unwrap();
            let rows = in_plane.map(|c| info.format_info().scale_height(c, height));
            let stride = row_bytes + padding.bytes_after_row;
            let first = size + padding.bytes_before_plane;
            let last = first + stride * (rows.max().unwrap() as usize - 1);
            offsets.push(if padding.bottom_up { last } else { first });
            strides.push(stride as i32 * if padding.bottom_up { -1 } else { 1 });
            size = last + row_bytes;
        }
        let mut buffer = self.encode(&offsets, &strides, size);
        add_video_meta(&mut buffer, info, height, &offsets, &strides);
        buffer
    }

    fn encode(&self, offsets: &[usize], strides: &[i32], size: usize) -> gst::Buffer {
        // The padding is filled with junk, so that reading it gives a wrong result.
        let mut bytes: Vec<u8> = (0..size).map(|i| (i * 151) as u8).collect();
        let places = Place::of_each_component(&self.info, offsets, strides);
        let is_8_bit = self.info.comp_depth(0) == 8;
        let shift = shift(&self.info);
        for (grid, place) in self.components.iter().zip(places) {
            for y in 0..grid.height {
                for x in 0..grid.width {
                    let at = place.address(x, y);
                    let [low, high] = ((grid.at(x, y) as u16) << shift).to_le_bytes();
                    bytes[at] = low;
                    if !is_8_bit {
                        bytes[at + 1] = high;
                    }
                }
            }
        }
        gst::Buffer::from_mut_slice(bytes)
    }
}

/// Adds a video meta without the bindings' validation, as an element written in C can.
pub fn add_video_meta(
    to: &mut gst::Buffer,
    info: &VideoInfo,
    height: u32,
    offsets: &[usize],
    strides: &[i32],
) {
    use glib::translate::IntoGlib;
    // SAFETY: the buffer is writable, and both arrays have an entry for each plane.
    unsafe {
        gst_video::ffi::gst_buffer_add_video_meta_full(
            to.make_mut().as_mut_ptr(),
            VideoFrameFlags::empty().bits(),
            info.format().into_glib(),
            info.width(),
            height,
            offsets.len() as u32,
            offsets.as_ptr().cast(),
            strides.as_ptr().cast(),
        );
    }
}

fn shift(info: &VideoInfo) -> u32 {
    match info.format() {
        // These are stored in the high bits, but GStreamer 1.22's table gives a shift of 0.
        VideoFormat::Y210 | VideoFormat::Y212Le => 16 - info.comp_depth(0),
        _ => info.format_info().shift()[0],
    }
}

/// Where the samples of one component lie in a buffer, in bytes.
struct Place {
    first: usize,
    step: usize,
    stride: isize,
}

impl Place {
    fn of_each_component(info: &VideoInfo, offsets: &[usize], strides: &[i32]) -> Vec<Self> {
        let place = |c: u8| {
            let plane = info.comp_plane(c) as usize;
            let in_row = match (info.format(), c) {
                // GStreamer 1.22's table disagrees with its own converter on these.
                (VideoFormat::P01010le | VideoFormat::P012Le | VideoFormat::P016Le, 2) => 2,
                (VideoFormat::Vyuy, _) => [1, 2, 0][usize::from(c)],
                (VideoFormat::Y210 | VideoFormat::Y212Le, _) => [0, 2, 6][usize::from(c)],
                _ => info.comp_poffset(c) as usize,
            };
            Self {
                first: offsets[plane] + in_row,
                step: info.comp_pstride(c) as usize,
                stride: strides[plane] as isize,
            }
        };
        (0..info.n_components() as u8).map(place).collect()
    }

    #[inline(always)]
    fn address(&self, x: usize, y: usize) -> usize {
        (self.first as isize + y as isize * self.stride) as usize + x * self.step
    }
}
