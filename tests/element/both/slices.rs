//! The Rust interface on plain slices.

use gstrustpostfx::{Error, Filter, Format, FrameInfo, Mode, Selection, Settings, YuvColors};

use crate::support::{
    Frame, Grid, ON_GPU, Padding, assert_matches, assert_matches_with_mask, filter,
};

const FORMATS: &[(Format, &str)] = &[
    (Format::Gray8, "GRAY8"),
    (Format::Gray16Le, "GRAY16_LE"),
    (Format::Rgb, "RGB"),
    (Format::Bgr, "BGR"),
    (Format::Rgba, "RGBA"),
    (Format::Bgra, "BGRA"),
    (Format::Rgbx, "RGBx"),
    (Format::Bgrx, "BGRx"),
    (Format::I420, "I420"),
    (Format::Y42b, "Y42B"),
    (Format::Y444, "Y444"),
    (Format::Nv12, "NV12"),
    (Format::Nv21, "NV21"),
    (Format::Yuy2, "YUY2"),
    (Format::Uyvy, "UYVY"),
    (Format::I42010Le, "I420_10LE"),
    (Format::P01010Le, "P010_10LE"),
];

fn new_filter(info: &FrameInfo, settings: Settings) -> Result<Filter, Error> {
    if ON_GPU {
        Filter::on_gpu(info, settings)
    } else {
        Filter::on_cpu(info, settings)
    }
}

fn settings(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    change(&mut settings);
    settings
}

/// Filters `frame` with this many bytes after each row, and checks that those keep their values.
fn apply(
    frame: &Frame,
    info: FrameInfo,
    bytes_after_row: usize,
    settings: Settings,
    selection: Option<&Selection>,
) -> Frame {
    let padding = Padding {
        bytes_after_row,
        bytes_before_plane: bytes_after_row,
        ..Padding::default()
    };
    // The planes must follow each other, so the first one's padding is left out of the slices.
    let input = frame.to_padded_buffer(padding);
    let meta = input.meta::<gst_video::VideoMeta>().unwrap();
    let strides = Vec::from_iter(meta.stride().iter().map(|&stride| stride as usize));
    let info = info.with_strides(&strides).unwrap();
    let source = input.map_readable().unwrap();
    assert_eq!(info.bytes(), source.len() - bytes_after_row);

    let mut output = input.copy_deep().unwrap();
    let mut target = output.make_mut().map_writable().unwrap();
    target.fill(0xa5);
    let from = &source[bytes_after_row..];
    let to = &mut target[bytes_after_row..];
    let mut filter = new_filter(&info, settings).unwrap();
    match selection {
        Some(selection) => filter.apply_within(from, to, selection).unwrap(),
        None => filter.apply(from, to).unwrap(),
    }
    for (plane, (&offset, &stride)) in meta.offset().iter().zip(&strides).enumerate() {
        let end = meta.offset().get(plane + 1).map_or(source.len(), |&at| at);
        for row in target[offset..end].chunks(stride) {
            let spare = &row[stride - bytes_after_row..];
            assert!(spare.iter().all(|&byte| byte == 0xa5), "{}", frame.caps);
        }
    }
    drop(target);
    Frame::from_buffer(&frame.caps, &output)
}

#[test]
fn every_format_at_any_size_and_stride_matches_the_reference() {
    let mut random = fastrand::Rng::with_seed(31);
    let effects = [
        ("sigma=1.7", settings(|s| s.sigma = 1.7)),
        ("sigma=9", settings(|s| s.sigma = 9.0)),
        ("mode=none", settings(|s| s.mode = Mode::None)),
        ("mode=sobel", settings(|s| s.mode = Mode::Sobel)),
        ("mode=pixelate", settings(|s| s.mode = Mode::Pixelate)),
        ("mode=median", settings(|s| s.mode = Mode::Median)),
    ];
    for &(format, name) in FORMATS {
        // A software GPU takes long to compile each effect.
        let count = if ON_GPU { 1 } else { effects.len() };
        for (text, settings) in random.choose_multiple(&effects, count) {
            let width = random.u32(1..150);
            let height = random.u32(1..40);
            let frame = Frame::pattern(name, (width, height), random.u64(..1000));
            let info = FrameInfo::new(format, width, height).unwrap();
            let padding = random.choice([0, 0, 1, 2, 64]).unwrap();
            let result = apply(&frame, info, padding, settings.clone(), None);
            assert_matches(text, &frame, &result);
        }
    }
}

#[test]
fn it_gives_the_same_samples_as_the_element_in_every_colorimetry() {
    let text = "mode=sobel edge-color=0xffff8020 background-color=0x60103080";
    let colored = settings(|s| {
        s.mode = Mode::Sobel;
        s.edge_color = 0xffff_8020;
        s.background_color = 0x6010_3080;
    });
    for (caps, height, colors) in [
        ("NV12", 576, None),
        ("NV12", 578, None),
        ("NV12,colorimetry=bt601", 578, Some(YuvColors::Bt601)),
        ("NV12,colorimetry=bt709", 20, Some(YuvColors::Bt709)),
        ("NV12,colorimetry=bt2020", 20, Some(YuvColors::Bt2020)),
        ("NV12,colorimetry=1:4:7:1", 20, Some(YuvColors::Bt601Full)),
        ("NV12,colorimetry=1:3:5:1", 20, Some(YuvColors::Bt709Full)),
    ] {
        let frame = Frame::pattern(caps, (30, height), 1);
        let mut info = FrameInfo::new(Format::Nv12, 30, height).unwrap();
        if let Some(colors) = colors {
            info = info.with_colors(colors);
        }
        let result = apply(&frame, info, 0, colored.clone(), None);
        let expected = filter(text, &frame.caps, frame.to_buffer());
        assert!(result.components == expected.components, "{caps} {height}");
    }
}

#[test]
fn boxes_and_masks_are_hidden_unless_the_strength_is_kept() {
    let frame = Frame::pattern("I420", (203, 97), 2);
    let info = FrameInfo::new(Format::I420, 203, 97).unwrap();
    let check = |text: &str, selection: &Selection, mask: Option<&Grid>| {
        let settings = Settings::default();
        let result = apply(&frame, info.clone(), 3, settings, Some(selection));
        assert_matches_with_mask(text, &frame, mask, &result);
    };
    let mut selection = Selection::default();
    selection.add_box(5, 5, 0, 10);
    check("mode=none", &selection, None);

    selection.add_box(-10, 20, 70, 30);
    let text = "regions=<<-10,20,70,30>>";
    check(text, &selection, None);
    selection.keep_strength = true;
    check(&format!("{text} sigma=3"), &selection, None);

    selection.keep_strength = false;
    selection.set_mask(3, 1, vec![0, 0, 255]).unwrap();
    let mask = Grid::new(3, 1, |x, _| if x == 2 { 255.0 } else { 0.0 });
    check(text, &selection, Some(&mask));

    selection.invert = true;
    selection.ellipses = true;
    selection.feather = 6.0;
    let text = format!("{text} invert-regions=true region-shape=ellipse feather=6");
    check(&text, &selection, Some(&mask));
}

#[test]
fn bad_input_is_an_error_and_the_filter_goes_on() {
    #[track_caller]
    fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, cause: &str) {
        let text = result.unwrap_err().to_string();
        assert!(text.contains(cause), "{text}");
    }
    assert_refused(FrameInfo::new(Format::Rgb, 0, 4), "no pixels");
    assert_refused(FrameInfo::new(Format::Rgb, u32::MAX, 4), "past the limit");
    let info = FrameInfo::new(Format::Gray8, 4, 2).unwrap();
    assert_refused(info.clone().with_strides(&[4, 4]), "1, not 2");
    assert_refused(info.clone().with_strides(&[3]), "rows take 4 bytes");
    assert_refused(info.clone().with_strides(&[usize::MAX]), "too large");
    let not_a_number = settings(|s| s.sigma = f64::NAN);
    assert_refused(new_filter(&info, not_a_number), "sigma=NaN");

    let mut filter = new_filter(&info, settings(|s| s.mode = Mode::Fill)).unwrap();
    let mut output = [9; 9];
    assert_refused(filter.apply(&[0; 7], &mut output), "input has 7 bytes");
    assert_refused(filter.apply(&[0; 8], &mut []), "output has 0 bytes");
    let no_blocks = settings(|s| s.block_size = 0);
    assert_refused(filter.set_settings(no_blocks), "block-size=0");
    let mut selection = Selection::default();
    assert_refused(selection.set_mask(2, 2, vec![0; 3]), "3 bytes");
    assert_refused(selection.set_mask(0, 2, Vec::new()), "0×2");
    selection.feather = -1.0;
    let result = filter.apply_within(&[0; 8], &mut output, &selection);
    assert_refused(result, "feather=-1");
    selection.feather = 0.0;
    for _ in 0..4097 {
        selection.add_box(i32::MIN, i32::MIN, u32::MAX, u32::MAX);
    }
    let result = filter.apply_within(&[0; 8], &mut output, &selection);
    assert_refused(result, "4096");

    // Another thread can take the filter, and bytes past the frame stay as they are.
    std::thread::scope(|scope| drop(scope.spawn(|| filter.apply(&[7; 8], &mut output).unwrap())));
    assert_eq!(output, [0, 0, 0, 0, 0, 0, 0, 0, 9]);
    let mut everything = Selection::default();
    everything.add_box(i32::MIN, i32::MIN, u32::MAX, u32::MAX);
    output.fill(9);
    filter
        .apply_within(&[7; 8], &mut output, &everything)
        .unwrap();
    assert_eq!(output[..8], [0; 8]);
    filter.set_settings(Settings::default()).unwrap();
    filter.apply(&[7; 8], &mut output).unwrap();
    assert_eq!(output[..8], [7; 8]);
}
