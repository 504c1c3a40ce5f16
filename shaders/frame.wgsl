// How read.wgsl, write.wgsl and convert.wgsl see frames; this file is put in front of each.

struct Component {
    channel: u32,
    // Bytes to the first sample of a row, and between samples.
    offset: u32,
    step: u32,
    plane: u32,
    size: vec2i,
    // Pixels from one sample to the next.
    subsampling: vec2i,
    @size(16) black: f32,
}

struct Plane {
    // The bytes of a row that one workgroup writes.
    span_bytes: u32,
    row_bytes: u32,
    // The rows of the field in the output.
    rows: u32,
    last_input_row: u32,
    // The first and the end of its entries in `components`.
    @size(16) components: vec2u,
}

struct Format {
    // Plane by plane, with alpha first.
    components: array<Component, 4>,
    planes: array<Plane, 4>,
    sample_bytes: u32,
    shift: u32,
    max_code: u32,
    // Whether the image's colour is multiplied by its alpha.
    premultiplied: u32,
    // The field's place among the rows of the frame.
    first_row: u32,
    row_step: u32,
    masked: u32,
    // Under a smaller alpha, premultiplied colour is written as black.
    min_alpha: f32,
    // The size of the field, and the block of its pixels whose largest mask value a chroma sample takes.
    pixels: vec2i,
    chroma_footprint: vec2i,
}

// Where each plane of a frame lies in its buffer, in bytes. A negative stride wraps around.
struct Placement {
    offsets: vec4u,
    strides: vec4u,
}

struct Placements {
    input: Placement,
    output: Placement,
}

@group(0) @binding(0) var<uniform> format: Format;
@group(1) @binding(0) var<storage> input: array<u32>;
var<immediate> placements: Placements;

fn frame_row(field_row: u32) -> u32 {
    return format.first_row + field_row * format.row_step;
}

// Where the four samples of a texel lie within their row.
fn sample_addresses(component: Component, texel: u32) -> vec4u {
    return component.offset + (4 * texel + vec4(0u, 1, 2, 3)) * component.step;
}

// A texel's samples as the input stores them. Past the end, the last sample and row repeat.
fn load_stored(component: Component, texel: vec2u) -> vec4u {
    let plane = component.plane;
    let row = min(frame_row(min(texel.y, u32(component.size.y - 1))), format.planes[plane].last_input_row);
    let last = component.offset + u32(component.size.x - 1) * component.step;
    let first_bytes = placements.input.offsets[plane] + row * placements.input.strides[plane]
        + min(sample_addresses(component, texel.x), vec4(last));
    var stored = vec4u();
    for (var byte = 0u; byte < format.sample_bytes; byte++) {
        let at = first_bytes + byte;
        let words = vec4(input[at.x / 4], input[at.y / 4], input[at.z / 4], input[at.w / 4]);
        stored |= ((words >> (at % 4 * 8)) & vec4(0xff)) << vec4(8 * byte);
    }
    return stored;
}

fn decode(stored: vec4u) -> vec4f {
    return vec4f((stored >> vec4(format.shift)) & vec4(format.max_code));
}
