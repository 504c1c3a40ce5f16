// How read.wgsl and write.wgsl see a frame; this file is put in front of both.

struct Component {
    channel: u32,
    // Bytes to the first sample of a row, and between samples.
    offset: u32,
    step: u32,
    plane: u32,
    @size(16) size: vec2i,
}

struct Plane {
    // What one workgroup writes.
    span_bytes: u32,
    row_bytes: u32,
    // Of the picture, which may be one field.
    rows: u32,
    // The bits of a word that belong to no component.
    filler: u32,
    // The first and the end of its entries in `components`.
    components: vec2u,
    @size(8) last_frame_row: u32,
}

struct Format {
    // Plane by plane, with alpha first.
    components: array<Component, 4>,
    planes: array<Plane, 4>,
    sample_bytes: u32,
    shift: u32,
    max_code: u32,
    // Whether the image's colour is multiplied by its alpha.
    weighted: u32,
    // The picture's place among the rows of the frame.
    first_row: u32,
    row_step: u32,
}

// Where each plane lies in `frame`, in bytes. A negative stride wraps around.
struct Placement {
    offsets: vec4u,
    strides: vec4u,
}

@group(0) @binding(0) var<uniform> format: Format;
var<immediate> placement: Placement;

fn row_address(plane: u32, row: u32) -> u32 {
    let frame_row = min(format.first_row + row * format.row_step, format.planes[plane].last_frame_row);
    return placement.offsets[plane] + frame_row * placement.strides[plane];
}

// Where the four samples of a texel lie within their row.
fn sample_addresses(component: Component, texel: u32) -> vec4u {
    return component.offset + (4 * texel + vec4(0u, 1, 2, 3)) * component.step;
}
