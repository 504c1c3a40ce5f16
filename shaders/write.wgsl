// Rounds an image and packs it into a frame whose rows start at whole words. It fills the
// padding too, so that no byte of the frame keeps what was there before. Under a mask, it
// mixes the image with the input frame.
//
// The frame may be in host memory, where every access crosses the bus. So a workgroup puts one
// span of one row together in workgroup memory, and then writes each word once and in order.

const WORKGROUP = 128u;

// A span has a texel for each invocation: up to four pixels of eight bytes.
const MAX_SPAN_WORDS = WORKGROUP * 8;

// The channel of the x in RGBx, which no image has.
const PADDING = 4u;

@group(0) @binding(1) var source: Image;
@group(0) @binding(2) var mask: Image;
@group(2) @binding(0) var<storage, read_write> output: array<u32>;

var<workgroup> span: array<atomic<u32>, MAX_SPAN_WORDS>;

fn load_texel(component: Component, texel: vec2u) -> vec4f {
    if component.channel == PADDING {
        // Opaque, for anyone who takes it for alpha.
        return vec4(f32(format.max_code));
    }
    return load_clamped(source, component.channel, component.size, texel);
}

fn load_mask(component: Component, texel: vec2u) -> vec4f {
    let is_chroma = component.channel == 1 || component.channel == 2;
    let footprint = select(vec2(1), format.chroma_footprint, is_chroma);
    let row = min(texel.y, u32(component.size.y - 1));
    return reduce_blocks(mask, format.pixels, vec2(texel.x, row), component.subsampling, footprint, false);
}

fn encode(values: vec4f) -> vec4u {
    return vec4u(clamp(values + 0.5, vec4(0.0), vec4(f32(format.max_code)))) << vec4(format.shift);
}

// What to store for a texel in which the effect gives `values`.
fn blend(component: Component, texel: vec2u, values: vec4f) -> vec4u {
    if format.masked == 0 {
        return encode(values);
    }
    let opacity = load_mask(component, texel);
    let stored = load_stored(component, texel);
    // Not `mix`, which need not give exactly `values` at an opacity of one.
    let mixed = values + (1 - opacity) * (decode(stored) - values);
    return select(stored, encode(mixed), opacity > vec4(0.0));
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let plane = format.planes[group.z];
    let start = group.x * plane.span_bytes;
    if group.y >= plane.rows || start >= plane.row_bytes {
        return;
    }
    let bytes = min(plane.span_bytes, plane.row_bytes - start);
    for (var word = thread; word * 4 < bytes; word += WORKGROUP) {
        atomicStore(&span[word], 0);
    }
    workgroupBarrier();

    var scale = vec4(1.0);
    var is_transparent = vec4(false);
    for (var index = plane.components.x; index < plane.components.y; index++) {
        let component = format.components[index];
        let at = sample_addresses(component, thread);
        if at.x < bytes {
            let texel = vec2(start / (4 * component.step) + thread, group.y);
            let values = select(scale * load_texel(component, texel), vec4(component.black), is_transparent);
            if format.premultiplied != 0 && component.channel == ALPHA {
                is_transparent = values < vec4(format.min_alpha);
                scale = f32(format.max_code) / max(values, vec4(format.min_alpha));
            }
            let bits = select(vec4u(), blend(component, texel, values) << (at % 4 * 8), at < vec4(bytes));
            atomicOr(&span[at.x / 4], bits.x);
            atomicOr(&span[at.y / 4], bits.y);
            atomicOr(&span[at.z / 4], bits.z);
            atomicOr(&span[at.w / 4], bits.w);
        }
    }
    workgroupBarrier();

    let address = placements.output.offsets[group.z] + frame_row(group.y) * placements.output.strides[group.z] + start;
    for (var word = thread; word * 4 < bytes; word += WORKGROUP) {
        output[address / 4 + word] = atomicLoad(&span[word]);
    }
}
